"""A table's rows. One row may take several lines, with its figures at their top, middle or foot."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby, pairwise, takewhile

from extraction.page.figures import Figure
from extraction.page.grid import Phrase
from extraction.tables.lines import Line

# Gaps, in heights of a line.
_WRAPPED = 0.7  # At most, between the lines of one cell.
_CLEARLY_MORE = 0.25
_IN_A_ROW = 1.6  # At most, between any two lines of a row.
_IN_A_TABLE = 2.5
_MARGIN = 4  # Lines, of a page's head or foot.


@dataclass(frozen=True)
class TableRow:
    main: Line  # That with its amount, or else its first.
    lines: Sequence[Line]

    def figure(self, column: int) -> Figure | None:
        """It may stand higher or lower than the amount, but not in a note."""
        others = (
            line for line in self.lines if not (line.words and self.main.words) or _overlap(line, self.main)
        )
        return next((line.figures[column] for line in (self.main, *others) if column in line.figures), None)

    def words(self, column: int) -> list[list[Phrase]]:
        """The cell's pieces, line by line."""
        return [line.cells[column] for line in self.lines if column in line.cells]


def is_product(count: Figure, price: Figure, amount: Figure, discounts: Iterable[Figure] = ()) -> bool:
    """But for rounding, and as it is or less one of the discounts, which may be a sum or a percentage."""
    product = abs(count.number * price.number)
    leeway = Decimal("0.011") + abs(count.number) / 2 / 10 ** max(price.decimals, 2)
    sizes = (abs(discount.number) for discount in discounts)
    reduced = (less for size in sizes for less in (product * (100 - size) / 100, product - size))
    return any(abs(own - abs(amount.number)) <= leeway for own in (product, *reduced))


def rows_without_amounts(lines: Sequence[Line], columns: int) -> list[TableRow]:
    """The table ends at a wide gap or a line of prose, unless that is a page's foot and the next goes on."""
    inside: list[Line] = []
    for _, group in groupby(lines, key=lambda line: line.page):
        own = list(group)
        start = next((at for at, line in enumerate(own[:_MARGIN]) if _is_full(line, columns)), None)
        if start is None or (inside and len(own[start].cells) < columns - 1):
            break
        run = [own[start], *(lower for _, lower in takewhile(_is_one_table, pairwise(own[start:])))]
        inside += run if inside else [*own[:start], *run]
        if len(own) - start - len(run) > _MARGIN:
            break
    mains: list[Line] = []
    for upper, line in zip([None, *inside], inside, strict=False):
        is_wrapped = mains and upper and upper.gap_to(line) < _WRAPPED and _goes_on(line, mains[-1])
        if _is_full(line, columns) and not is_wrapped and "total" not in line.label:
            mains.append(line)
    return with_their_lines(
        mains, inside, [line for line in inside if _is_full(line, columns) and "total" in line.label]
    )


def _is_full(line: Line, columns: int) -> bool:
    return len(line.cells) >= max(2, columns / 2) and not line.is_prose


def _is_one_table(pair: tuple[Line, Line]) -> bool:
    upper, lower = pair
    return not lower.is_prose and upper.gap_to(lower) < _IN_A_TABLE * (
        1 + (len(lower.cells) >= len(upper.cells) > 1)
    )


def _goes_on(line: Line, first: Line) -> bool:
    """A wrapped line has fewer cells than its row's first, and none where that has a figure."""
    is_thinner = len(line.cells) < len(first.cells) and not line.figures.keys() & first.figures.keys()
    return is_thinner and (bool(first.figures) or min(line.cells, default=0) > min(first.cells))


def with_their_lines(
    mains: Sequence[Line], lines: Sequence[Line], priced: Sequence[Line] = ()
) -> list[TableRow]:
    """Each of `mains` with the lines that belong to it. None of `priced` belongs to another."""
    order = {id(line): at for at, line in enumerate(lines)}
    stops = sorted({order[id(line)] for line in (*mains, *priced)})
    firsts = {at: _first_of(lines, at, stops) for at in stops}
    higher = [at for at in (order[id(main)] for main in mains) if firsts[at] < at]
    is_padded = all(
        lines[first - 1].gap_to(lines[first]) > _WRAPPED
        for first in (firsts[order[id(main)]] for main in mains)
        if first
    )
    for at in higher if 2 * len(higher) < len(mains) and not is_padded else ():
        if lines[at].words and not _overlap(lines[at - 1], lines[at]):
            firsts[at] = at  # Where the other rows begin at their figures, what is above heads a section.
    rows = []
    for main in mains:
        at = order[id(main)]
        following = bisect_right(stops, at)
        end = firsts[stops[following]] if following < len(stops) else len(lines)
        pairs = takewhile(lambda pair: pair[0].gap_to(pair[1]) < _IN_A_ROW, pairwise(lines[at:end]))
        rows.append(TableRow(main, [*lines[firsts[at] : at + 1], *(lower for _, lower in pairs)]))
    return rows


def _first_of(lines: Sequence[Line], at: int, stops: Sequence[int]) -> int:
    """A row begins above its figures if the lines there are nearer to them than to the row before."""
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


def _overlap(one: Line, other: Line) -> bool:
    return one.page == other.page and one.top < other.bottom and other.top < one.bottom
