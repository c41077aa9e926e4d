"""A few words of a document around a span, as a row of a list shows them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db import connection

from extraction.text.words import grapheme_boundaries

AROUND = 48  # Characters shown on each side of a span.
_LONGEST_QUOTE = 160

Place = tuple[int, int, int]  # A document's id, a start and an end.


class Snippets:
    """The text around some places, read once for each document."""

    def __init__(self, places: Iterable[Place]) -> None:
        edges: dict[int, list[int]] = defaultdict(list)
        for document_id, start, end in places:
            edges[document_id] += (max(start - 2 * AROUND, 0), end + 2 * AROUND)
        starts, ends = [min(own) for own in edges.values()], [max(own) for own in edges.values()]
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT id, name, a, substr(text, a + 1, b - a) FROM documents_document "
                "JOIN unnest(%s::bigint[], %s::int[], %s::int[]) AS wanted (id, a, b) USING (id)",
                [list(edges), starts, ends],
            )
            rows = cursor.fetchall()
        self.names: dict[int, str] = {row[0]: row[1] for row in rows}
        self.texts: dict[int, tuple[int, str]] = {row[0]: row[2:] for row in rows}

    def slice(self, document_id: int, start: int, end: int) -> str:
        offset, text = self.texts[document_id]
        return text[max(start - offset, 0) : max(end - offset, 0)]

    def snippet(self, document_id: int, parts: Sequence[Sequence[int]]) -> list[tuple[bool, str]]:
        """Stretches of text, each marked or not."""
        before = self.slice(document_id, parts[0][0] - 2 * AROUND, parts[0][0])
        after = self.slice(document_id, parts[-1][1], parts[-1][1] + 2 * AROUND)
        pieces = [(False, _tail(before, AROUND))]
        for index, (start, end) in enumerate(parts):
            if index:
                pieces.append((False, shortened(self.slice(document_id, parts[index - 1][1], start), AROUND)))
            pieces.append((True, shortened(self.slice(document_id, start, end))))
        return [*pieces, (False, _head(after, AROUND))]


def shortened(text: str, most: int = _LONGEST_QUOTE) -> str:
    return text if len(text) <= most else _head(text, most // 2) + _tail(text, most // 2)[1:]


def _head(text: str, size: int) -> str:
    if len(text) <= size:
        return text
    cut = max(text.rfind(" ", size // 2, size), 0) or grapheme_boundaries(text[:size])[-2]
    return f"{text[:cut]}…"


def _tail(text: str, size: int) -> str:
    if len(text) <= size:
        return text
    text = text[-size:]
    cut = text.find(" ", 0, size // 2) + 1 or grapheme_boundaries(text)[1]
    return f"…{text[cut:]}"
