"""A table's headings: the rows that hold them, the columns that they make, and what each column is for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from extraction.page.figures import figures_in, only_figure
from extraction.page.grid import Grid, Phrase, Row
from extraction.page.terms import UNKNOWN, Kinds, folded, terms_for
from extraction.tables.pieces import cut_at, pieces_in

AMOUNT, UNIT_PRICE, QUANTITY, DESCRIPTION = "amount", "unit_price", "quantity", "description"
OF_FIGURES = frozenset([AMOUNT, UNIT_PRICE, QUANTITY, "discount", "tax", "position"])

_SUMS = frozenset(["amount", "total", "subtotal", "net", "gross", "base"])
_MOST_WORDS = 6  # Of one line of a heading.
_MOST_LINES = 3  # Above a heading's main line, and below it.
_FIRST_ROWS = 8

IsNamed = Callable[[str], bool]  # Whether these words name a field, or are otherwise known as a heading.


@dataclass(frozen=True)
class Column:
    heading: str
    left: float
    right: float

    @cached_property
    def uses(self) -> dict[str, float]:
        return uses_of(self.heading)

    @cached_property
    def holds_figures(self) -> bool:
        return bool(self.uses) and self.uses.keys() <= OF_FIGURES


@dataclass(frozen=True)
class Headings:
    columns: Sequence[Column]
    first: int  # The rows of the grid that it takes.
    last: int
    is_known: bool  # By its words. Otherwise it only looks like headings.
    words: str  # Those of its main line, which are the same wherever it is printed again.


@lru_cache(maxsize=1024)
def uses_of(heading: str) -> dict[str, float]:
    """What a column with this heading, or a field with this name, may hold, with how likely that is."""
    kinds = terms_for("tables").kinds(heading)
    is_with_or_without = kinds & {"including", "excluding", "net", "gross", "base"}
    if "discount" in kinds and not is_with_or_without:
        return {"discount": 1}
    if "percent" in kinds or ("tax" in kinds and not is_with_or_without):
        return {"tax": 1}
    if "code" in kinds or ("number" in kinds and kinds & {"item", UNKNOWN} and "description" not in kinds):
        return {"code": 1} | ({DESCRIPTION: 0.8} if "description" in kinds else {})
    uses = _of_money(kinds) or ({QUANTITY: 1.0} if "quantity" in kinds else {})
    if kinds & {"description", "item"} and not (uses and "description" not in kinds and "item" in kinds):
        uses[DESCRIPTION] = 1.0 if "description" in kinds else 0.8
    if uses:
        return uses
    if kinds - {"filler"} == {"number"}:
        return {"position": 1}
    return next(({use: 1.0} for use in ("date", "position", "unit") if use in kinds), {})


def _of_money(kinds: Kinds) -> dict[str, float]:
    """Where a table has a figure both before tax and with it, the one before is meant."""
    is_before, is_with = kinds & {"net", "excluding", "subtotal", "base"}, kinds & {"gross", "including"}
    lean = 0.1 if is_before else -0.1 if is_with else 0
    if "unit" in kinds and kinds & {"price", *_SUMS} and "total" not in kinds:
        return {UNIT_PRICE: 1 + lean}
    if "price" in kinds and not kinds & {"total", "subtotal"}:
        return {UNIT_PRICE: 0.8 + lean, AMOUNT: 0.5 + lean}
    if kinds & {*_SUMS, "including", "excluding"} and kinds & {*_SUMS, "tax"} and "quantity" not in kinds:
        return {AMOUNT: 0.9 + lean, UNIT_PRICE: 0.3}
    return {}


def headings_at(grid: Grid, number: int, decimal_mark: str, is_named: IsNamed) -> Headings | None:
    """The headings whose main line is this row of the grid, if it is one."""
    pieces = pieces_in(grid.rows[number], grid)
    if len(pieces) < 2 or not all(_could_head(piece, decimal_mark) for piece in pieces):
        return None
    if 0 < sum(piece.text.endswith(":") for piece in pieces) < len(pieces) - 1:
        return None  # Labels with their values.
    known = [piece for piece in pieces if _is_known(piece) or is_named(piece.text)]
    is_known = len(known) >= max(2, 0.4 * len(pieces))
    if not (is_known or _looks_like_headings(pieces, grid.rows[number + 1 : number + 4])):
        return None
    first = _furthest(grid, number, -1, decimal_mark)
    last = _furthest(grid, number, 1, decimal_mark)
    sample = _fullest_row(grid, last + 1, decimal_mark)
    band = (piece for row in grid.rows[first : last + 1] for piece in pieces_in(row, grid))
    parts = [part for piece in band for part in _parted(piece, sample, grid, decimal_mark)]
    columns = _stacked(parts, number)
    if len(columns) < 2:
        return None
    unheaded = [
        piece for piece in sample if piece.right < columns[0].left and not only_figure(piece, decimal_mark)
    ]
    if unheaded and not any(DESCRIPTION in column.uses for column in columns) and columns[0].holds_figures:
        columns.insert(0, Column("", unheaded[0].left, unheaded[-1].right))
    return Headings(columns, first, last, is_known, folded("".join(piece.text for piece in pieces)))


def _could_head(piece: Phrase, decimal_mark: str) -> bool:
    has_money = any(figure.is_money for figure in figures_in(piece, decimal_mark))
    is_figures = sum(map(str.isdigit, piece.text)) > 3 or piece.text.isdigit()
    return len(piece.words) <= _MOST_WORDS and not (has_money or is_figures)


def _is_known(piece: Phrase) -> bool:
    unknown = [term for term in terms_for("tables").of(piece.text) if term.kinds == {UNKNOWN}]
    is_a_value = piece.text[0].isdigit() or ":" in piece.text[:-1]
    return bool(uses_of(piece.text)) and len(unknown) <= 1 and not is_a_value


def _looks_like_headings(pieces: Sequence[Phrase], below: Sequence[Row]) -> bool:
    """Three short phrases with no digit, over a row that has about as many, and digits."""
    if len(pieces) < 3 or any(c.isdigit() or c == ":" for piece in pieces for c in piece.text):
        return False
    full = (row for row in below if len(row) >= max(3, len(pieces) - 2))
    return any(c.isdigit() for row in full for phrase in row for c in phrase.text)


def _furthest(grid: Grid, number: int, step: int, decimal_mark: str) -> int:
    """A heading's other lines are level with part of its main one, or close to it and made of its terms."""
    for _ in range(_MOST_LINES):
        if not 0 <= number + step < len(grid.rows):
            break
        own, other = grid.rows[number], grid.rows[number + step]
        upper, lower = (own, other) if step > 0 else (other, own)
        gap = (min(one.top for one in lower) - max(one.bottom for one in upper)) / own[0].height
        is_close = own[0].page == other[0].page and gap < 0.7
        if not (is_close and all(_could_head(one, decimal_mark) for one in other)):
            break
        kinds = [terms_for("tables").kinds(one.text) for one in other]
        is_of_terms = 2 * sum(bool(own) and UNKNOWN not in own for own in kinds) >= len(kinds)
        is_a_title = len(other) == 1 and kinds[0] & {"description", "item"}
        if gap > -0.15 and (is_a_title or not is_of_terms):
            break
        number += step
    return number


def _fullest_row(grid: Grid, start: int, decimal_mark: str) -> list[Phrase]:
    rows = [pieces_in(row, grid) for row in grid.rows[start : start + _FIRST_ROWS]]
    return max(rows, key=lambda row: sum(bool(only_figure(one, decimal_mark)) for one in row), default=[])


def _parted(heading: Phrase, sample: Sequence[Phrase], grid: Grid, decimal_mark: str) -> list[Phrase]:
    """Two headings that stand as close as two words are told apart by the figures under them."""
    under = [piece for piece in sample if piece.overlap(heading.left, heading.right) > 0]
    cuts = set()
    for one, other in pairwise(under if len(heading.words) > 1 else ()):
        is_another = only_figure(other, decimal_mark) or _opens_with_a_count(heading)
        if only_figure(one, decimal_mark) and is_another:
            starts = [(abs(word.left - one.right), at) for at, word in enumerate(heading.words) if at]
            cuts.add(min(starts)[1])
    return cut_at(heading, sorted(cuts), grid)


def _opens_with_a_count(heading: Phrase) -> bool:
    return bool(uses_of(heading.text.split()[0]).keys() & {"position", QUANTITY})


def _stacked(parts: Sequence[Phrase], main: int) -> list[Column]:
    """Lines that stand over one another are one heading. A line that spans several is left out."""
    stacks: list[list[Phrase]] = []
    for part in sorted(parts, key=lambda part: abs(part.row - main)):
        homes = [
            own for own in stacks if own[0].row != part.row and part.overlap(own[0].left, own[0].right) > 0
        ]
        if len(homes) == 1:
            homes[0].append(part)
        elif not homes:
            stacks.append([part])
    columns = (
        Column(
            " ".join(part.text for part in sorted(stack, key=lambda part: part.row)),
            min(part.left for part in stack),
            max(part.right for part in stack),
        )
        for stack in stacks
    )
    return sorted(columns, key=lambda column: column.left)
