"""The stretch of each of many documents that covers some places in it, in one query."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db import connection

_EXCERPTS = """
SELECT d.id, d.name, d.salt, w.first, substr(d.text, w.first + 1, w.last - w.first)
FROM unnest(%s::bigint[], %s::int[], %s::int[]) w(id, first, last)
JOIN documents_document d ON d.id = w.id WHERE d.digest <> ''
"""


class Excerpt(NamedTuple):
    name: str
    salt: str
    offset: int  # Of `text` in the document.
    text: str


def excerpts(places: Iterable[tuple[int, int, int]], also: Iterable[int] = ()) -> dict[int, Excerpt]:
    """A place is (document, start, end). `also` names documents of which no text is needed.

    Erased documents are left out. Removed ones are not, since a receiver must know which one went.
    """
    bounds: dict[int, tuple[int, int]] = {}
    for document_id, start, end in places:
        first, last = bounds.get(document_id, (start, end))
        bounds[document_id] = (min(first, start), max(last, end))
    bounds = dict.fromkeys(also, (0, 0)) | bounds
    with connection.cursor() as cursor:
        edges = bounds.values()
        cursor.execute(_EXCERPTS, [list(bounds), [first for first, _ in edges], [last for _, last in edges]])
        return {document_id: Excerpt(*rest) for document_id, *rest in cursor}
