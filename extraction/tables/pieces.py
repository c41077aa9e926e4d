"""In a table, cells can stand closer than the phrases of a page do."""

from collections.abc import Sequence
from itertools import pairwise

from extraction.page.grid import Grid, Phrase, Row

_WIDE = 1.8  # In the document's usual spaces.
_LEAST_GAP = 0.45  # In heights of the line.


def pieces_in(row: Row, grid: Grid) -> list[Phrase]:
    """Its phrases, cut wherever a gap is clearly more than a space."""
    return [piece for phrase in row for piece in _pieces_of(phrase, grid)]


def _pieces_of(phrase: Phrase, grid: Grid) -> list[Phrase]:
    widest = max(_WIDE * grid.usual_space, _LEAST_GAP) * phrase.height
    gaps = enumerate((other.left - one.right for one, other in pairwise(phrase.words)), 1)
    return cut_at(phrase, [at for at, gap in gaps if gap > widest], grid)


def cut_at(phrase: Phrase, cuts: Sequence[int], grid: Grid) -> list[Phrase]:
    """Before each of these words."""
    if not cuts:
        return [phrase]
    edges = pairwise([0, *cuts, len(phrase.words)])
    return [Phrase.of(phrase.words[start:end], grid.text, phrase.page, phrase.row) for start, end in edges]


def evidence_of(parts: Sequence[tuple[int, int]], text: str) -> tuple[int, int]:
    """As far as the parts follow one another in the text."""
    for one, other in pairwise(parts):
        if other[0] < one[1] or text[one[1] : other[0]].strip():
            return parts[0][0], one[1]
    return parts[0][0], parts[-1][1]
