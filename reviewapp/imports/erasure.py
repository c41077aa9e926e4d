"""What imports keep of a document: a file's name, and notes on its lines.

The file itself is gone by then, since an erasure waits until it is read: see unread_files.
"""

import re
from pathlib import PurePosixPath

from django.db.models import Q, QuerySet

from reviewapp.documents.erasers import ERASED_CAUSE, Erasing, eraser, project_eraser
from reviewapp.documents.files import delete_files
from reviewapp.documents.models import ABSENT, Claim, Document, Import, Problem, Submission
from reviewapp.projects.models import Project

ERASED = "[erased]"
_IN_A_MAILBOX = re.compile(r"(?P<file>.+)/[0-9a-f]{12}")
_FILE_OF_NOTE = re.compile(r"(?P<file>[^/]+)/message \d+/")
_QUOTATION = re.compile(r"""(?<!\w)(?:"([^"]{6,})"|“([^”]{6,})”|'([^']{6,})')""")


@eraser(Import, Problem)
def erase_names_and_notes(erasing: Erasing) -> None:
    said = "\n".join(f"{document.name}\n{document.meta}\n{document.text}" for document in erasing.documents)
    imports = Import.objects.filter(project=erasing.project)
    own = {document.upload_id for document in erasing.documents}
    own.update(Submission.objects.filter(document__among=erasing.ids).values_list("upload", flat=True))
    own.update(Claim.objects.filter(document__among=erasing.ids).values_list("upload", flat=True))
    names = _names_in_files(erasing, imports.filter(id__in=own))
    _erase_mailbox_notes(Problem.objects.filter(upload__in=imports), erasing)
    _erase_notes(Problem.objects.filter(upload__in=imports), names, said)
    others = Document.objects.exclude(id__among=erasing.ids).exclude(state__in=ABSENT)
    for upload in imports.filter(Q(id__in=own) | _holds_any("name", names) | ~Q(failure="")).order_by("id"):
        # A file of many documents keeps its name, unless it is named for one of these.
        alone = upload.id in own and not others.filter(upload=upload).exists()
        if alone or any(_is_named(upload.name, name) for name in names):
            upload.problems.filter(source__startswith=upload.name).update(source=ERASED)
            upload.name, upload.failure = ERASED, upload.failure.replace(upload.name, ERASED)
        upload.failure = _without(upload.failure, said)
        if erasing.is_named_in(upload.failure):
            upload.failure = ERASED_CAUSE
        upload.save(update_fields=["name", "failure"])


def _names_in_files(erasing: Erasing, uploads: QuerySet[Import]) -> list[str]:
    """The documents' ids, also without the prefix that an import gave them."""
    prefixes = {"", *(upload.options.get("id_prefix") or "" for upload in uploads)}
    return list(
        {document.name.removeprefix(prefix) for document in erasing.documents for prefix in prefixes} - {""}
    )


def _erase_mailbox_notes(problems: QuerySet[Problem], erasing: Erasing) -> None:
    """A note names a message by its number, which no document has. So those on the whole mailbox go."""
    ids = (_IN_A_MAILBOX.fullmatch(document.name) for document in erasing.documents)
    mailboxes = {found["file"] for found in ids if found}
    if not mailboxes:
        return
    inside = problems.filter(source__regex=r"/message \d+/")
    files = {id: _FILE_OF_NOTE.search(source) for id, source in inside.values_list("id", "source")}
    own = [id for id, found in files.items() if found and any(x.endswith(found["file"]) for x in mailboxes)]
    problems.filter(id__among=own).update(source=ERASED, message=ERASED)


def _erase_notes(problems: QuerySet[Problem], names: list[str], said: str) -> None:
    for problem in problems.filter(_holds_any("source", names) | Q(message__regex="[\"“']")).iterator():
        source, message = problem.source, _without(problem.message, said)
        if any(f"/{name}/" in f"/{source}" for name in names):
            # It is about an attachment that was not read, and no document has its words.
            source = message = ERASED
        elif any(_is_named(source, name) for name in names):
            source = ERASED
        if (source, message) != (problem.source, problem.message):
            problems.filter(id=problem.id).update(source=source, message=message)


@project_eraser()
def erase_imports(project: Project) -> None:
    delete_files(project.imports.all())
    Problem.objects.filter(upload__project=project).delete()
    project.imports.update(name=ERASED, failure="", options={}, added_labels=[])


def _holds_any(field: str, names: list[str]) -> Q:
    return Q(*((f"{field}__contains", name) for name in names), _connector=Q.OR)


def _is_named(path: str, name: str) -> bool:
    """Whether a file, perhaps inside an archive, is named for a document."""
    if name not in path:
        return False
    stem = path.removesuffix(PurePosixPath(path).suffix)
    pattern = rf"(?:^|[/:] ?){re.escape(name)}\Z"
    return bool(re.search(pattern, path) or re.search(pattern, stem)) or len(name) >= 8


def _without(message: str, said: str) -> str:
    def blank(quotation: re.Match[str]) -> str:
        words = quotation[quotation.lastindex or 0].strip("….")
        return ERASED if words in said else quotation[0]

    return _QUOTATION.sub(blank, message)
