"""Archiving a project, and erasing it."""

from collections import Counter

from django.db import transaction
from django.db.models.functions import Now
from django.utils import timezone

from reviewapp.accounts.models import Invitation, User
from reviewapp.audit import chain
from reviewapp.documents.erasers import project_erasers
from reviewapp.documents.texts import stored_documents
from reviewapp.errors import ConflictError
from reviewapp.imports import unread_files
from reviewapp.operations import lifecycle
from reviewapp.operations.models import Operation
from reviewapp.operations.work import Work
from reviewapp.projects.models import Project
from reviewapp.removal.impacts import Impact, impact_on, refuse_if_held
from reviewapp.removal.removals import erase_all

ERASE = "project.erase"


@transaction.atomic
def set_archived(*, project: Project, user: User, archived: bool) -> None:
    if not archived and lifecycle.running(project, ERASE).exists():
        raise ConflictError("The project is being erased.")
    unchanged = Project.objects.filter(id=project.id, archived_at__isnull=archived)
    if unchanged.update(archived_at=Now() if archived else None):
        chain.append(project, "project.archived" if archived else "project.unarchived", actor=user.username)
    project.refresh_from_db(fields=["archived_at"])


def preview(project: Project) -> Impact:
    return impact_on(project, stored_documents(project))


def start_erasing(*, project: Project, user: User, key: str | None = None) -> Operation:
    if earlier := lifecycle.running(project, ERASE).filter(owner=user).first():
        return earlier
    refuse_if_held(project, stored_documents(project))
    return lifecycle.start(ERASE, project=project, user=user, key=key)


def erase(work: Work) -> Counter[str]:
    """It is archived first, so that nothing is added while its documents are erased."""
    project = work.project
    if "begun" not in work.checkpoint:
        with work.step(binding=True):
            _lock_unless_held(project)
            work.checkpoint["begun"] = True
            Project.objects.filter(id=project.id, archived_at=None).update(archived_at=Now())
            chain.append(project, "project.erasing", actor=work.user.username)
    unread_files.stop_reading(project)
    lifecycle.stop_all(project, but=work.operation)
    with work.step():
        _erase_the_rest(project)
    counts = erase_all(work, stored_documents(project))
    with work.step():
        if not _erase_the_rest(project).erased_at:
            chain.append(project, "project.erased", actor=work.user.username, data=counts)
            _leave_only_the_trail(project)
    project.refresh_from_db()
    return counts


def _lock_unless_held(project: Project) -> Project:
    current = Project.objects.select_for_update(no_key=True).get(id=project.id)
    refuse_if_held(project, stored_documents(project))
    return current


def _erase_the_rest(project: Project) -> Project:
    current = _lock_unless_held(project)
    for erase_own in project_erasers():
        erase_own(project)
    return current


def _leave_only_the_trail(project: Project) -> None:
    """The short name is free again. A person cannot choose one that begins with an underscore."""
    for rows in (project.labels, project.renamings, project.memberships):
        rows.all().delete()
    Invitation.objects.filter(project_id=project.id).delete()
    Project.objects.filter(id=project.id).update(
        slug=f"_{project.id}-{project.slug}"[:60],
        name=f"{project.slug} (erased)",
        engines={},
        erased_at=timezone.now(),
    )
