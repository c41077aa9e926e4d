"""Leaving out an email that only carries its attachments, which would else be a row of the sheet."""

from collections.abc import Iterable, Iterator, Sequence

from extraction import formats, spans
from extraction.errors import InputError
from extraction.formats.documents.mail.forms import amounts_in, figures_in
from extraction.labels import BOOLEAN, CHOICE
from reviewapp.imports.admission import Entry
from reviewapp.projects.models import Project

LONGEST = 5_000  # Characters. A longer body is a document in its own right.
_LOOKED_AT = 50  # Of an email's attachments.
_MAIL = ("email", "msg")
_LEFT_OUT = (
    "this email only carries its attachments, so they were added and its own text was left out. To add that "
    "too, upload it again with the option “Keep covering emails” (keep_emails)."
)


def reads_values(project: Project) -> bool:
    """A project that only sorts its documents into classes may well be about the emails themselves."""
    return project.labels.exclude(field="").exclude(value_type__in=(BOOLEAN, CHOICE)).exists()


def without_covering_emails(entries: Iterable[Entry]) -> Iterator[Entry]:
    """A notice takes each one's place, so that a retry counts the same entries."""
    family: list[Entry] = []  # An email, and what has come from inside it so far.
    try:
        for entry in entries:
            if family and (len(family) > _LOOKED_AT or not _belongs(entry, family[0])):
                yield from _judged(family)
                family = []
            if family or _is_email(entry):
                family.append(entry)
            else:
                yield entry
    except InputError:
        yield from _judged(family)  # What came before the fault is kept.
        raise
    yield from _judged(family)


def _is_email(entry: Entry) -> bool:
    return isinstance(entry, spans.Document) and entry.reader.partition("/")[0] in _MAIL


def _belongs(entry: Entry, email: Entry) -> bool:
    """A notice may stand between two attachments."""
    if not (isinstance(entry, spans.Document) and isinstance(email, spans.Document)):
        return True
    return (entry.id or "").startswith(f"{email.id}/")


def _judged(family: Sequence[Entry]) -> Iterator[Entry]:
    """A forwarded email in the family is judged by its own attachments."""
    documents = [entry for entry in family if isinstance(entry, spans.Document)]
    for entry in family:
        attached = [document for document in documents if _belongs(document, entry)]
        if isinstance(entry, spans.Document) and _is_email(entry) and _only_covers(entry, attached):
            yield formats.FileProblem(entry.source, None, _LEFT_OUT, refused=False)
        else:
            yield entry


def _only_covers(email: spans.Document, attached: Sequence[spans.Document]) -> bool:
    """One that names an amount which its attachments lack may be the invoice, with its terms attached."""
    if not attached or email.escalated or len(email.text) > LONGEST:
        return False
    known = set().union(*(figures_in(document.text) for document in attached))
    unknown = [amount for amount in amounts_in(email.text) if not figures_in(amount) <= known]
    # A scan has no text yet, and a note may well quote its total.
    has_scan = any(document.original and document.original.unread for document in attached)
    return len(unknown) <= (1 if has_scan else 0)
