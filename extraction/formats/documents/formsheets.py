"""Telling a worksheet that is one document, such as an invoice or a form, from a table of documents."""

from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import median

from extraction.values.languages import in_any_language

_HEAD = 60  # The rows by which it is told.
_MOST_ROWS = 500  # A longer sheet is a table, whatever stands above its titles.
_MOST_TITLES = 3  # The lone cells that may stand above a table.
_PROSE = 15  # Words. A column whose usual cell has so many holds texts.
_NAME = 3  # Words. A column whose usual cell has more may hold short texts.

Row = dict[int, str]  # Its filled cells, by column.


def is_form(filled_rows: Iterator[list[str]]) -> bool:
    """Where it may be either, it is a table, and its user is asked for the text column."""
    unread = ({n: cell.strip() for n, cell in enumerate(cells) if cell.strip()} for cells in filled_rows)
    rows = list(islice(unread, _HEAD))
    widest = max(map(len, rows))
    # A letterhead's row may be nearly as wide as the table under it, but has gaps where that has columns.
    header = next(
        at
        for at, row in enumerate(rows)
        if len(row) == widest
        or (len(row) > 0.7 * widest and all(row.keys() >= below.keys() for below in rows[at + 1 : at + 4]))
    )
    body = [row for row in rows[header + 1 :] if len(row) > widest / 2]
    has_labels, above = _has_labels(rows), rows[:header]
    if _has_column_of(_PROSE, body) or not (has_labels or above):
        return False
    rows += islice(unread, _MOST_ROWS + 1 - _HEAD)
    if len(rows) > _MOST_ROWS:
        return False
    has_sum = len(rows[-1]) < widest and _is_a_sum(rows[-1])
    if has_labels or has_sum or (any(map(_is_labelled, above)) and _is_a_ledger(body)):
        return True
    has_foot = len(rows[-1]) <= max(2, widest / 2)  # Such as a total, or a place to sign.
    return _has_letterhead(above) and (has_foot or header > 2 * _MOST_TITLES)


def _has_column_of(words: int, body: Sequence[Row]) -> bool:
    columns = body[0] if len(body) > 1 else ()
    return any(median(len(row.get(column, "").split()) for row in body) >= words for column in columns)


def _is_a_sum(row: Row) -> bool:
    first, *others = row.values()
    words = first.lower().rstrip(":").split() or [""]
    return len(words) <= _NAME and words[0] in in_any_language("headings") and _has_figure(others)


def _is_labelled(row: Row) -> bool:
    return len(row) > 1 and row[min(row)].endswith(":")


def _is_a_ledger(body: Sequence[Row]) -> bool:
    """Each row has a figure after its first cell, which may be an id, and no column has texts."""
    has_figures = bool(body) and all(_has_figure(list(row.values())[1:]) for row in body)
    return has_figures and not _has_column_of(_NAME + 1, body)


def _has_figure(cells: Sequence[str]) -> bool:
    return any(_has_digit(cell) and not any(map(str.islower, cell)) for cell in cells)


def _has_letterhead(above: Sequence[Row]) -> bool:
    return len(above) > _MOST_TITLES or (len(above) > 1 and any(len(row) > 1 for row in above))


def _has_labels(rows: Sequence[Row]) -> bool:
    """Whether values stand beside their labels, and not under titles."""
    pairs = [list(row.values()) for row in rows if len(row) > 1]
    if len(pairs) < 2:
        return False
    if 2 * sum(cells[0].endswith(":") for cells in pairs) > len(pairs):
        return True
    are_worded = all(len(cells) == 2 and not _has_digit(cells[0]) for cells in pairs)
    return are_worded and _has_digit(pairs[0][1])  # The first pair is no row of titles.


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))
