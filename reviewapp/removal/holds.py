"""Legal holds, on a whole project or on one document. A hold blocks erasure and nothing else."""

from django.db import transaction

from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.documents.models import Document
from reviewapp.documents.texts import lock_document
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Project


@transaction.atomic
def set_hold(*, project: Project, user: User, held: bool, document_id: int | None = None) -> None:
    if document_id is None:
        changed = Project.objects.filter(id=project.id, legal_hold=not held).update(legal_hold=held)
    else:
        lock_document(project, document_id)
        changed = Document.objects.filter(id=document_id, legal_hold=not held).update(legal_hold=held)
    if changed:
        chain.append(
            project,
            "hold.placed" if held else "hold.released",
            actor=user.username,
            data={"scope": "project" if document_id is None else "document"},
            documents=[] if document_id is None else [document_id],
        )


def require_no_hold(project: Project, document: Document) -> None:
    if project.legal_hold or document.legal_hold:
        what = "The project" if project.legal_hold else "The document"
        raise ConflictError(f"{what} is under a legal hold, so nothing was erased. An admin can release it.")
