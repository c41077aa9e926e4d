"""Telling a worksheet that is one document, such as an invoice or a form, from a table of documents."""

from collections.abc import Iterator, Sequence
from itertools import islice
from statistics import median

_HEAD = 60  # The rows by which it is told.
_MOST_ROWS = 500  # A longer sheet is a table, whatever stands above its titles.
_MOST_TITLES = 3  # The lone cells that may stand above a table.
_PROSE = 15  # Words. A column whose usual cell has so many holds texts.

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
    has_labels = _has_labels(rows)
    if _has_prose(body) or not (has_labels or _has_letterhead(rows[:header])):
        return False
    rows += islice(unread, _MOST_ROWS + 1 - _HEAD)
    has_foot = len(rows[-1]) <= max(2, widest / 2)  # Such as a total, or a place to sign.
    return len(rows) <= _MOST_ROWS and (has_labels or has_foot or header > 2 * _MOST_TITLES)


def _has_prose(body: Sequence[Row]) -> bool:
    columns = body[0] if len(body) > 1 else ()
    return any(median(len(row.get(column, "").split()) for row in body) >= _PROSE for column in columns)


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
