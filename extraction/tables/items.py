"""Which lines of a table of amounts are its items, and which are totals, or parts of the item above.

Words and indents suggest it, and the sums that the document prints decide.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import pairwise
from statistics import median

from extraction.page.figures import figures_in
from extraction.page.grid import Grid
from extraction.page.terms import UNKNOWN, terms_for
from extraction.tables.lines import Line

_OF_A_SUM = frozenset(["total", "subtotal", "carried", "net", "gross", "base", "due", "excluding"])
_AFTER_THE_ITEMS = frozenset(["tax", "paid", "withheld"])
_ADJUSTMENTS = frozenset(["discount", "shipping", "rounding"])
_FAR = 6.0  # In heights of a line. So far down, a line begins another run.
_APART = 8.0  # In heights of a line. So far to the right of the descriptions, words are a total's.
_UNDER_A_HEADING = 4  # Rows, in which its sums may stand.
_MOST_STRAYS = 4  # Lines at a table's end that are no items, though nothing says so.
_MOST_NOTES = 12  # Lines, under one item.
_CENT = Decimal("0.01")


@dataclass(frozen=True)
class Items:
    lines: Sequence[Line]
    total: Decimal | None  # Their sum, or else what is printed under them in its place.
    adds_up: bool


@dataclass
class _Section:
    """A run of items, up to a sum or a gap."""

    lines: list[Line] = field(default_factory=list)
    sum: Decimal = Decimal(0)
    printed: Decimal | None = None  # The sum that closes it.

    @property
    def is_full(self) -> bool:
        return any(map(_is_full, self.lines))


def items_of(lines: Sequence[Line], key: int, sums: Mapping[Decimal, Sequence[int]]) -> Items:
    """`key` is the column of the amounts, and `sums` is what `printed_sums` gives."""
    if not (sections := _sections(lines, key)):
        return Items([], None, False)
    first = sections[0]
    sections[1:] = [section for section in sections[1:] if section.sum]
    # After a sum, the table goes on only with rows like the first, or with some that have a sum of their own.
    sections[1:] = [
        x for x in sections[1:] if x.is_full or x.printed == x.sum or (x.printed and not first.is_full)
    ]
    counts = range(len(sections), 0, -1)
    for count in dict.fromkeys((*counts[:_MOST_STRAYS], *counts[-_MOST_STRAYS:])):
        own = [line for section in sections[:count] for line in section.lines]
        for chosen in filter(None, _readings(own)):
            total = round(sum((line.figures[key].number for line in chosen), Decimal(0)), 2)
            if total == sections[count - 1].printed or _is_printed(total, chosen, own, sums):
                return Items(chosen, total, True)
    kept = [first, *(section for section in sections[1:] if section.is_full)]
    return Items([line for section in kept for line in section.lines], kept[-1].printed, False)


def printed_sums(grid: Grid, decimal_mark: str) -> dict[Decimal, list[int]]:
    """The amounts that stand beside the word for a sum or under it, each with its rows."""
    found: dict[Decimal, list[int]] = defaultdict(list)
    named = -_UNDER_A_HEADING - 1
    for number, row in enumerate(grid.rows):
        if any(terms_for("tables").kinds(phrase.text) & (_OF_A_SUM | {"amount"}) for phrase in row):
            named = number
        for phrase in row if number - named <= _UNDER_A_HEADING else ():
            for figure in figures_in(phrase, decimal_mark):
                found[abs(figure.number)] += [number] if figure.is_money else []
    return dict(found)


def _sections(lines: Sequence[Line], key: int) -> list[_Section]:
    sections, so_far = [_Section()], Decimal(0)
    for upper, line in pairwise([None, *lines]):
        if line is None or (figure := line.figures.get(key)) is None or figure.is_percent:
            continue
        run = sections[-1]
        if run.lines and _is_part_of_an_item(line, run.lines[0]):
            continue
        is_the_sum = bool(figure.number) and figure.number in (run.sum, so_far)
        is_an_adjustment = len(sections) > 1 and not run.lines and _is_an_adjustment(line)
        if is_an_adjustment or _is_a_sum(line, run.lines, is_the_sum=is_the_sum):
            if run.lines:
                run.printed = figure.number
                sections.append(_Section())
            continue
        gap = upper.gap_to(line) if upper else 0
        if not (_is_full(line) or (figure.is_money and (line.words or (gap < 1 and figure.number)))):
            continue
        is_far = upper and upper.page == line.page and gap > _FAR
        if run.lines and (is_far or line.number > run.lines[-1].number + _MOST_NOTES):
            sections.append(run := _Section())
        run.lines.append(line)
        run.sum, so_far = run.sum + figure.number, so_far + figure.number
    return [section for section in sections if section.lines]


def _is_a_sum(line: Line, run: Sequence[Line], *, is_the_sum: bool) -> bool:
    """An item may be called "Total care" or "Tax advice", but then it has a quantity or a price too."""
    is_like_an_item = _is_full(line) and (not run or _fullness(line) >= min(_fullness(run[-1]), 3))
    if line.label & {"total", "subtotal", "carried"} and UNKNOWN not in line.label:
        return True
    if line.label & _OF_A_SUM and (is_the_sum or not is_like_an_item or _fullness(line) < 3):
        return UNKNOWN not in line.label or is_the_sum or not _is_full(line)
    if line.label & _AFTER_THE_ITEMS and (UNKNOWN not in line.label or "percent" in line.label):
        return not (is_like_an_item and _fullness(line) > 2)
    if not (is_the_sum and run) or _is_full(line):
        return False
    stands_apart = (
        not (line.words and run[-1].words) or _left(line) > _left(run[-1]) + _APART * line.row[0].height
    )
    return (
        len(run) > 2 or (len(run) > 1 and _is_full(run[-1])) or (stands_apart and bool(line.words or run[1:]))
    )


def _is_part_of_an_item(line: Line, first: Line) -> bool:
    """Such as the tax on it, or "incl. levy"."""
    terms = terms_for("tables").of(line.words[0].text) if line.words else ()
    is_included = terms and "including" in terms[0].kinds and "tax" not in line.label
    return bool(is_included or (line.label & _AFTER_THE_ITEMS and _is_indented(line, first)))


def _is_indented(line: Line, item: Line) -> bool:
    return bool(line.words and item.words) and 0.5 < (_left(line) - _left(item)) / item.row[0].height < 3


def _left(line: Line) -> float:
    return max(line.words, key=lambda piece: len(piece.text)).left


def _is_an_adjustment(line: Line) -> bool:
    """Of the sum above it, such as a discount, freight or a levy at some rate."""
    has_a_rate = any("%" in piece.text for piece in line.words) and not _is_full(line)
    return bool(line.label & _ADJUSTMENTS) or has_a_rate


def _fullness(line: Line) -> int:
    return sum(not figure.is_percent for figure in line.figures.values())


def _is_full(line: Line) -> bool:
    return _fullness(line) > 1


def _readings(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    """All of them, and then without those that may only break an item down, or sum some up."""
    yield lines
    lefts = {id(line): _left(line) for line in lines if line.words}
    if lefts:
        margin = min(lefts.values()) + 0.5 * lines[0].row[0].height
        yield [line for line in lines if line.words and lefts[id(line)] <= margin]
        yield [line for line in lines if lefts.get(id(line), 0) > margin]
    for least in (median(map(_fullness, lines)), max(map(_fullness, lines))):
        yield [line for line in lines if _fullness(line) >= least]
    for count in range(len(lines) - 1, max(len(lines) - 1 - _MOST_STRAYS, 0), -1):
        if _is_full(lines[count]) and not lines[count].label:
            break
        yield lines[:count]


def _is_printed(
    total: Decimal, chosen: Sequence[Line], among: Sequence[Line], sums: Mapping[Decimal, Sequence[int]]
) -> bool:
    """Outside the lines that they are `among`. Amounts that were each rounded may be a cent off their sum."""
    near = [total] if len(chosen) < 3 else [total, total + _CENT, total - _CENT]
    rows = (row for own in near for row in sums.get(abs(own), ()))
    return bool(total) and any(not among[0].number <= row <= among[-1].number for row in rows)
