"""Reading values in a stored document, of which only a part is at hand."""

from dataclasses import replace
from functools import lru_cache

from extraction.labels import Conventions, Settled
from extraction.spans import Parts
from extraction.values.meaning import Reading
from extraction.values.reader import MARGIN, ValueReader
from reviewapp.db.rows import query
from reviewapp.documents.models import Document
from reviewapp.documents.texts import excerpt
from reviewapp.projects.models import Project


def reader_of(project: Project, document_id: int, text: str, offset: int) -> ValueReader:
    """`text` is the document's from `offset` on. The rest is fetched only if a value depends on it."""
    return ValueReader(text, project.conventions, offset, lambda: _settled(document_id))


def conventions_in(project: Project, document: Document) -> Conventions:
    """For a reader that has the whole text, and so can settle all but what a person answered."""
    return (
        replace(project.conventions, settled=_settled(document.id))
        if document.currency
        else project.conventions
    )


def surroundings(document_id: int, start: int, end: int) -> tuple[str, int]:
    """The text that a reader needs for this place, and its offset."""
    offset = max(start - MARGIN, 0)
    return excerpt(document_id, offset, end + MARGIN), offset


def read_stored(project: Project, document_id: int, value_type: str, parts: Parts) -> Reading:
    start, end = parts[0][0], parts[-1][1]
    reader = reader_of(project, document_id, *surroundings(document_id, start, end))
    return reader.read(value_type, start, end, parts)


def _settled(document_id: int) -> Settled:
    """A currency that a person gave for the document counts as one that the document declares."""
    [(digest, answered)] = query("SELECT digest, currency FROM documents_document WHERE id = %s", document_id)
    settled = _scanned(document_id, digest)
    if not answered:
        return settled
    return replace(settled, currencies=replace(settled.currencies, declared=frozenset([answered])))


@lru_cache(maxsize=1024)
def _scanned(document_id: int, digest: str) -> Settled:
    """A long text is read once, and not for each of its values. `digest` keeps the cache true to it."""
    from extraction.values.settling import settle

    [(text,)] = query("SELECT text FROM documents_document WHERE id = %s", document_id)
    return settle(text)
