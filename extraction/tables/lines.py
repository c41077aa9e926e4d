"""One printed line of a table, with each of its pieces under a column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from extraction.page.figures import Figure, only_figure
from extraction.page.grid import Grid, Phrase, Row
from extraction.page.terms import UNKNOWN, Kinds, terms_for
from extraction.tables.headings import DESCRIPTION, Column
from extraction.tables.pieces import cut_at, pieces_in

# What a piece's place under a column costs, in heights of the line, beside its distance from the heading.
_MISFIT, _SECOND_FIGURE, _SECOND_PIECE = 5.0, 12.0, 1.0
_ONLY_A_SIGN = re.compile(r"[^\w%]*|[A-Z]{0,2}\$|EUR|USD|GBP|CHF|x")
_MOST_PIECES = 40


@dataclass(frozen=True)
class Line:
    row: Row
    cells: dict[int, list[Phrase]]  # By the column's index.
    figures: dict[int, Figure]  # Of the cells that are one.
    words: Sequence[Phrase]  # Its pieces that are no figures.
    is_prose: bool  # It runs on across columns, or is a line of a text that is outside its tables.
    misfit: float  # How badly it suits the columns.

    @property
    def page(self) -> int:
        return self.row[0].page

    @property
    def number(self) -> int:
        return self.row[0].row

    @cached_property
    def top(self) -> float:
        return min(phrase.top for phrase in self.row)

    @cached_property
    def bottom(self) -> float:
        return max(phrase.bottom for phrase in self.row)

    @property
    def is_crowded(self) -> bool:
        """Whether a figure has no column to itself."""
        return sum(map(len, self.cells.values())) > len(self.words) + len(self.figures)

    def emptied(self) -> "Line":
        """It only takes up room, as a line of a table within this one does."""
        return replace(self, cells={}, figures={}, words=(), is_prose=False)

    def gap_to(self, below: "Line") -> float:
        """In heights of a line."""
        height = min(self.row[0].height, below.row[0].height)
        return (below.top - self.bottom) / height if below.page == self.page else float("inf")

    @cached_property
    def label(self) -> Kinds:
        """The kinds of its words, if they are mostly terms, as those of a total are."""
        for piece in reversed(self.words):
            terms = [term for term in terms_for("tables").of(piece.text) if "filler" not in term.kinds]
            kinds = frozenset().union(*(term.kinds for term in terms))
            unknown = sum(term.kinds == {UNKNOWN} for term in terms)
            opens_with_a_sum = terms and terms[0].kinds & {"total", "subtotal", "carried", "tax"}
            if kinds - {UNKNOWN, "percent"} and (2 * unknown <= len(terms) or opens_with_a_sum):
                return kinds
        return frozenset()


def line_of(row: Row, columns: Sequence[Column], grid: Grid, decimal_mark: str) -> Line:
    pieces = [
        part
        for piece in pieces_in(row[:_MOST_PIECES], grid)
        for part in _cut_by(columns, piece, grid, decimal_mark)
        if not _ONLY_A_SIGN.fullmatch(part.text)
    ]
    figures = [only_figure(piece, decimal_mark) for piece in pieces]
    cells: dict[int, list[Phrase]] = {}
    found: dict[int, list[Figure]] = {}
    cost, places = _placed(pieces, figures, columns)
    for piece, figure, at in zip(pieces, figures, places, strict=True):
        cells.setdefault(at, []).append(piece)
        if figure:
            found.setdefault(at, []).append(figure)
    whole = {at: own[-1] for at, own in found.items() if len(cells[at]) == 1 or columns[at].holds_figures}
    words = [piece for piece, figure in zip(pieces, figures, strict=True) if not figure]
    return Line(
        row,
        cells,
        whole,
        words,
        len(row) == 1 and _is_prose(row[0], columns, grid),
        cost + len(columns) - len(cells),
    )


def _is_prose(phrase: Phrase, columns: Sequence[Column], grid: Grid) -> bool:
    if sum(phrase.overlap(column.left, column.right) > 0 for column in columns) > 1:
        return True
    around = grid.text[max(0, phrase.start - 1) : phrase.start] + grid.text[phrase.end : phrase.end + 1]
    return not grid.document.layout and not around.strip("\r\n")


def _cut_by(columns: Sequence[Column], piece: Phrase, grid: Grid, decimal_mark: str) -> list[Phrase]:
    """A piece that runs from one column into the next may be two cells, with only a space between them."""
    crossed = [column for column in columns if piece.overlap(column.left, column.right) > 0]
    if len(crossed) < 2 or len(piece.words) < 2 or only_figure(piece, decimal_mark):
        return [piece]
    cuts, words = set(), piece.words
    for before, column in pairwise(crossed):
        at = next((at for at, word in enumerate(words) if word.right > column.left), 0)
        if not at or grid.text[words[at].start] == "%":
            continue
        is_flush = abs(words[at].left - column.left) < 0.4 * piece.height
        under = [word for word in words[at:] if word.left < column.right] or words[at:]
        is_a_figure = column.holds_figures and _is_cell(Phrase.of(under, grid.text, 0), decimal_mark)
        if is_a_figure or (is_flush and DESCRIPTION not in before.uses):
            cuts.add(at)
    return cut_at(piece, sorted(cuts), grid)


def _is_cell(piece: Phrase, decimal_mark: str) -> bool:
    figure = only_figure(piece, decimal_mark)
    if figure is None or piece.text[0].isalpha() or figure.is_percent:
        return False
    return figure.decimals > 0 or len(piece.words) == 1


def _placed(
    pieces: Sequence[Phrase], figures: Sequence[Figure | None], columns: Sequence[Column]
) -> tuple[float, list[int]]:
    """The cheapest way to put the pieces under the columns in their order. A heading may be centred over
    figures that are flush right, so the nearest one is not always right."""
    ways: list[tuple[float, list[int]]] = [(0.0, [])] * len(columns)
    for number, (piece, figure) in enumerate(zip(pieces, figures, strict=True)):
        again = 0 if not number else _SECOND_FIGURE if figure and figures[number - 1] else _SECOND_PIECE
        earlier, further = (float("inf"), list[int]()), []
        for at, (column, (cost, way)) in enumerate(zip(columns, ways, strict=True)):
            so_far, chosen = min(earlier, (cost + again, way))
            further.append((so_far + _cost(piece, figure, column), [*chosen, at]))
            earlier = min(earlier, (cost, way))
        ways = further
    return min(ways)


def _cost(piece: Phrase, figure: Figure | None, column: Column) -> float:
    distance = max(0.0, -piece.overlap(column.left, column.right)) / piece.height
    out_of_line = min(abs(piece.left - column.left), abs(piece.right - column.right)) / piece.height
    if figure is None:
        is_misfit = column.holds_figures and sum(map(str.isalpha, piece.text)) > 3
    else:
        is_misfit = figure.decimals > 0 and column.uses.keys() <= {DESCRIPTION, "position"}
    return distance + 0.1 * min(out_of_line, 5) + _MISFIT * bool(is_misfit and column.uses)
