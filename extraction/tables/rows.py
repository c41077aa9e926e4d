"""A table's rows. One row may take several lines, with its figures at their top, middle or foot."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from extraction.page.figures import Figure
from extraction.page.grid import Phrase
from extraction.tables.lines import Line

# Gaps, in heights of a line.
_WRAPPED = 0.7  # At most, between the lines of one cell.
_CLEARLY_MORE = 0.25
_IN_A_ROW = 1.6  # At most, between any two lines of a row.
_IN_A_TABLE = 3.0


@dataclass(frozen=True)
class TableRow:
    main: Line  # That with its amount, or else its first.
    lines: Sequence[Line]

    def figure(self, column: int) -> Figure | None:
        near = (
            line
            for line in self.lines
            if abs(line.number - self.main.number) <= 2 and _touch(line, self.main)
        )
        return self.main.figures.get(column) or next(
            (x.figures[column] for x in near if column in x.figures), None
        )

    def words(self, column: int) -> list[list[Phrase]]:
        """The cell's pieces, line by line."""
        return [line.cells[column] for line in self.lines if column in line.cells]


def first_lines(lines: Sequence[Line], columns: int) -> list[Line]:
    """In a table with no amounts, a row begins with a line that fills half the columns, and is no mere
    wrapping of the one above. The table ends at a wide gap, or at a line of prose."""
    found: list[Line] = []
    gaps = [upper.gap_to(lower) for upper, lower in pairwise(lines)]
    for line, gap in zip(lines, [0.0, *gaps], strict=False):
        is_full = len(line.cells) >= max(2, columns / 2)
        is_past_the_foot = bool(found) and line.page > found[-1].page
        if found and not is_past_the_foot and gap > _IN_A_TABLE and not (is_full and gap < 2 * _IN_A_TABLE):
            rest = [own for own in lines if own.page == line.page + 1]
            if not (rest and len(rest[0].cells) >= len(found[-1].cells)):
                break
            return found + first_lines([own for own in lines if own.page > line.page], columns)
        if is_full and not (found and gap < _WRAPPED and _goes_on(line, found[-1])):
            found.append(line)
        elif not found and line.number > lines[0].number + 2:
            break
    return found


def _goes_on(line: Line, first: Line) -> bool:
    """A wrapped line has fewer cells than its row's first, and none where that has a figure."""
    is_thinner = len(line.cells) < len(first.cells) and not line.figures.keys() & first.figures.keys()
    return is_thinner and (bool(first.figures) or min(line.cells) > min(first.cells))


def with_their_lines(
    mains: Sequence[Line], lines: Sequence[Line], priced: Sequence[Line] = ()
) -> list[TableRow]:
    """Each of `mains` with the lines that belong to it. None of `priced` belongs to another."""
    order = {id(line): at for at, line in enumerate(lines)}
    stops = sorted({order[id(line)] for line in (*mains, *priced)})
    firsts = {at: _first_of(lines, at, stops) for at in stops}
    is_top_aligned = 2 * sum(firsts[order[id(main)]] < order[id(main)] for main in mains) < len(mains)
    for main in mains if is_top_aligned else ():
        if main.words and not _touch(lines[max(order[id(main)] - 1, 0)], main):
            firsts[order[id(main)]] = order[id(main)]  # What stands above it heads a section.
    rows = []
    for main in mains:
        at = order[id(main)]
        following = bisect_right(stops, at)
        end = firsts[stops[following]] if following < len(stops) else len(lines)
        pairs = takewhile(lambda pair: pair[0].gap_to(pair[1]) < _IN_A_ROW, pairwise(lines[at:end]))
        rows.append(TableRow(main, [*lines[firsts[at] : at + 1], *(lower for _, lower in pairs)]))
    return rows


def _first_of(lines: Sequence[Line], at: int, stops: Sequence[int]) -> int:
    """A row begins above its figures if the lines there are close to them, and further from the row before."""
    earlier = bisect_left(stops, at)
    floor = stops[earlier - 1] + 1 if earlier else 0
    first = at
    while first > floor and lines[first - 1].gap_to(lines[first]) < _WRAPPED:
        first -= 1
    if first == at:
        return at
    if first > floor or not earlier or lines[first - 1].gap_to(lines[first]) >= _WRAPPED:
        return first
    # No gap parts it from the row before. The widest does, if one is clearly wider.
    gaps = {own: lines[own - 1].gap_to(lines[own]) for own in range(floor, at + 1)}
    widest = max(gaps, key=gaps.__getitem__)
    if gaps[widest] > gaps[at] + _CLEARLY_MORE:
        return widest
    has_no_words = not any(sum(map(str.isalpha, piece.text)) > 3 for piece in lines[at].words)
    return at - 1 if has_no_words and stops[0] > 0 else at


def _touch(one: Line, other: Line) -> bool:
    upper, lower = sorted((one, other), key=lambda line: line.number)
    return upper.gap_to(lower) < (0 if upper.words and lower.words else _WRAPPED)
