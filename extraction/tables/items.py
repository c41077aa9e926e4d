"""Which lines of a table of amounts are its items, and which are totals, or parts of the item above.

Words and indents suggest it, and the sums that the document prints decide.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from statistics import median

from extraction.page.figures import figures_in
from extraction.page.grid import Grid
from extraction.tables.lines import Line

_OF_A_SUM = frozenset(["total", "subtotal", "carried", "net", "gross", "base", "due", "excluding"])
_AFTER_THE_ITEMS = frozenset(["tax", "paid", "withheld"])
_ADJUSTMENTS = frozenset(["discount", "shipping", "rounding"])
_FAR = 6.0  # In heights of a line. Further down, only a line with all its figures goes on with the table.


@dataclass(frozen=True)
class Items:
    lines: Sequence[Line]
    total: Decimal | None  # The last sum that is printed right under some of them.
    adds_up: bool


def items_of(lines: Sequence[Line], key: int, grid: Grid, decimal_mark: str) -> Items:
    priced = [line for line in lines if key in line.figures and not line.figures[key].is_percent]
    sections, sums = _sections(priced, lines, key)
    if not sections:
        return Items([], None, False)
    for count in range(len(sections), 0, -1):
        own = [line for section in sections[:count] for line in section]
        printed = _printed_beside(own, grid, decimal_mark)
        for chosen in _readings(own):
            if _is_among(sum_of(chosen, key), printed, len(chosen)):
                return Items(chosen, sum_of(chosen, key), True)
    fullest = max(map(_fullness, sections[0]))
    like_the_first = [own for own in sections[1:] if fullest > 1 and max(map(_fullness, own)) >= fullest]
    return Items(
        [line for own in (sections[0], *like_the_first) for line in own], next(iter(sums), None), False
    )


def sum_of(lines: Sequence[Line], column: int) -> Decimal:
    return sum((line.figures[column].number for line in lines if column in line.figures), Decimal(0))


def _sections(
    priced: Sequence[Line], lines: Sequence[Line], key: int
) -> tuple[list[list[Line]], list[Decimal]]:
    """The runs of items between sums, and those sums, the last first. A gap ends a run too."""
    sections: list[list[Line]] = [[]]
    sums: list[Decimal] = []
    above = dict(zip(map(id, lines[1:]), lines, strict=False))
    for line in priced:
        run, upper = sections[-1], above.get(id(line))
        is_after_a_sum = len(sections) > 1 and not run
        if _is_a_sum(line, run, key) or (is_after_a_sum and line.label & _ADJUSTMENTS and not _is_full(line)):
            if run:
                sums.insert(0, line.figures[key].number)
                sections.append([])
        elif _is_full(line):
            run.append(line)
        elif line.figures[key].is_money and (line.words or (upper and upper.gap_to(line) < 1)):
            is_far = run and upper and upper.gap_to(line) > _FAR
            sections += [[line]] if is_far else []
            run += [] if is_far else [line]
    return [section for section in sections if section], sums


def _is_a_sum(line: Line, run: Sequence[Line], key: int) -> bool:
    """An item may be called "Total care" or "Tax advice", but then it has a quantity or a price too."""
    is_the_sum = bool(run) and line.figures[key].number == sum_of(run, key)
    if line.label & _OF_A_SUM and (is_the_sum or "unknown" not in line.label or not _is_full(line)):
        return True
    if line.label & _AFTER_THE_ITEMS and ("unknown" not in line.label or "percent" in line.label):
        return not (run and _fullness(line) > 2 and _fullness(line) >= _fullness(run[-1]))
    return is_the_sum and len(run) > 1 and not line.words


def _fullness(line: Line) -> int:
    return sum(not figure.is_percent for figure in line.figures.values())


def _is_full(line: Line) -> bool:
    return _fullness(line) > 1


def _readings(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    """All of them, and then without those that may only break an item down, or sum some up."""
    yield lines
    lefts = {
        id(line): max(line.words, key=lambda piece: len(piece.text)).left for line in lines if line.words
    }
    if lefts:
        margin = min(lefts.values()) + 0.5 * lines[0].row[0].height
        yield [line for line in lines if lefts.get(id(line), 0) <= margin]
        yield [line for line in lines if lefts.get(id(line), 1) > margin]
    usual = median(map(_fullness, lines))
    yield [line for line in lines if _fullness(line) >= usual]
    yield [line for line in lines if _fullness(line) == max(map(_fullness, lines))]
    for count in range(len(lines) - 1, max(len(lines) - 5, 0), -1):
        if _is_full(lines[count]) and not lines[count].label:
            break
        yield lines[:count]


def _printed_beside(items: Sequence[Line], grid: Grid, decimal_mark: str) -> set[Decimal]:
    """The document's amounts outside the run of these items, but for the sums among them."""
    rows = (*grid.rows[: items[0].number], *grid.rows[items[-1].number + 1 :])
    figures = (figure for row in rows for phrase in row for figure in figures_in(phrase, decimal_mark))
    return {abs(figure.number) for figure in figures if figure.is_money}


def _is_among(total: Decimal, printed: set[Decimal], count: int) -> bool:
    """Amounts that were rounded one by one may be a cent off their sum."""
    cents = [0] if count < 3 else [0, 1, -1]
    return bool(count and total) and any(abs(total) + Decimal(off) / 100 in printed for off in cents)
