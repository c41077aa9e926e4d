"""Reading values in a stored document, of which only a part is at hand."""

from dataclasses import replace
from functools import lru_cache

from extraction.labels import Conventions, StatedCurrencies
from extraction.spans import Parts
from extraction.values.meaning import Reading
from extraction.values.reader import MARGIN, ValueReader
from reviewapp.db.rows import query
from reviewapp.documents.models import Document
from reviewapp.documents.texts import excerpt
from reviewapp.projects.models import Project


def reader_of(project: Project, document_id: int, text: str, offset: int) -> ValueReader:
    """`text` is the document's from `offset` on. The rest is fetched only if an amount is read."""
    return ValueReader(text, project.conventions, offset, lambda: _stated_currencies(document_id))


def conventions_in(project: Project, document: Document) -> Conventions:
    """The project's, with the currency that a person gave for this document."""
    return (
        replace(project.conventions, currency=document.currency) if document.currency else project.conventions
    )


def surroundings(document_id: int, start: int, end: int) -> tuple[str, int]:
    """The text that a reader needs for this place, and its offset."""
    offset = max(start - MARGIN, 0)
    return excerpt(document_id, offset, end + MARGIN), offset


def read_stored(project: Project, document_id: int, value_type: str, parts: Parts) -> Reading:
    start, end = parts[0][0], parts[-1][1]
    reader = reader_of(project, document_id, *surroundings(document_id, start, end))
    return reader.read(value_type, start, end, parts)


def _stated_currencies(document_id: int) -> StatedCurrencies:
    [(digest, answered)] = query("SELECT digest, currency FROM documents_document WHERE id = %s", document_id)
    stated = _scanned(document_id, digest)
    return replace(stated, declared=frozenset([answered])) if answered else stated


@lru_cache(maxsize=1024)
def _scanned(document_id: int, digest: str) -> StatedCurrencies:
    """A long text is read once, and not for each of its amounts. `digest` keeps the cache true to it."""
    from extraction.values.stated_currencies import stated_currencies

    [(text,)] = query("SELECT text FROM documents_document WHERE id = %s", document_id)
    return stated_currencies(text)
