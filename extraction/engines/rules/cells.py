"""A value ends at the edge of its cell.

Readers put a tab between cells and a line end between rows. A grammar takes either for a space, as it must in
wrapped prose, so a match that runs over an edge is tried again with the edges closed. Where the layout only
suggests an edge, as in columns that are lined up with spaces, the match goes to review.
"""

import re
from functools import cached_property

from extraction.engines.rules.proposal import Proposal, before
from extraction.values.money import SIGN_OR_CODE

_WALL = "|"  # No grammar reads across it.
_DOUBTED = 0.7
_REACH = 300  # How far along a line a tab is looked for.

_GAP = re.compile(r"\s{2,}|[\t\n]")
# The tab after a paragraph's number or bullet parts no cells.
_LIST_MARKER = re.compile(r"\s*(?:\(?\w{1,4}[.)]|\d+(?:\.\d+)+\.?|[•·▪●*-])\x20*\t")
_FIGURE_THEN_SIGN = re.compile(rf"\d[.,]?[-–]?\x20?{SIGN_OR_CODE}\Z")
_CLOSES_A_CELL = re.compile(r"\x20*(?:[\t\r\n]|\Z)")
_ROW_NUMBER = re.compile(r"\d{1,4}[.)]?[\x20\t]+(?![a-z])")
# These tie the parts of a date together, as in the blanks of a form: "this 3rd day of May, 2027".
_TIES_A_DATE = re.compile(r"\w,\s+\d{4}\Z|\s(?:of|de)\s|[年년]", re.IGNORECASE)


class Cells:
    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def closed(self) -> str:
        """The text with a mark in place of each tab, line end and wide gap. Its offsets are the same."""
        return _GAP.sub(lambda gap: _WALL * len(gap[0]), self._text)

    def crosses_an_edge(self, value_type: str, found: Proposal) -> bool:
        """Whether the match must be tried again. One that may cross an edge is doubted here."""
        text = self._text
        gaps = list(_GAP.finditer(text, found.start, found.end))
        if not gaps:
            return False
        if value_type in ("card", "iban"):  # Their check digits show whether they are whole.
            return False
        is_tied = value_type == "date" and _TIES_A_DATE.search(text, found.start, found.end)
        for gap in gaps:
            if value_type == "money" and self._takes_anothers_sign(found, gap):
                return True
            if "\n" in gap[0]:
                if is_between_rows(text, *gap.span()):
                    return True
            elif "\t" in gap[0] and not is_tied and (value_type == "date" or not self._is_unit(found, gap)):
                return True
        if not is_tied and self._may_cross(value_type, found, gaps):
            found.sure = min(found.sure, _DOUBTED)
            found.note = found.note or "Its parts may be in different cells of a table."
        return False

    def _takes_anothers_sign(self, found: Proposal, gap: re.Match[str]) -> bool:
        """As the `€ 2` of `4,1176 €  2` would."""
        sign = before(_FIGURE_THEN_SIGN, self._text, gap.start(), 8)
        return bool(sign and sign.start() < found.start)

    def _is_unit(self, found: Proposal, gap: re.Match[str]) -> bool:
        """A table may give a unit a cell of its own, and a currency may end the label of a row."""
        text = self._text
        left, right = text[found.start : gap.start()], text[gap.end() : found.end]
        if not any(map(str.isdigit, left)):
            return True
        is_figure = not any(map(str.isalpha, left))
        return is_figure and not any(map(str.isdigit, right)) and bool(_CLOSES_A_CELL.match(text, found.end))

    def _may_cross(self, value_type: str, found: Proposal, gaps: list[re.Match[str]]) -> bool:
        text = self._text
        for gap in gaps:
            if "\n" not in gap[0]:
                if value_type == "date" and len(gap[0]) > 2:
                    return True
            elif _is_row(_line_before(text, gap.start())) or _is_row(_line_after(text, gap.end())):
                return True
            elif value_type == "money" and _is_whole_line(text, found.start, gap.start()):
                return True  # Prose does not wrap after one word, but a table of one column does.
            elif value_type == "money" and text[gap.end() : found.end].isdigit():
                return bool(_ROW_NUMBER.match(text, gap.end()))
        return value_type == "date" and len(gaps) > 1


def is_between_rows(text: str, start: int, end: int) -> bool:
    """Whether the white space from `start` to `end` has a row of a table on both sides."""
    return "\n" in text[start:end] and _is_row(_line_before(text, start)) and _is_row(_line_after(text, end))


def _line_before(text: str, at: int) -> str:
    return text[max(0, at - _REACH) : at].rpartition("\n")[2]


def _line_after(text: str, at: int) -> str:
    return text[at : at + _REACH].partition("\n")[0]


def _is_whole_line(text: str, start: int, end: int) -> bool:
    return _line_before(text, end).strip() == text[start:end]


def _is_row(line: str) -> bool:
    marker = _LIST_MARKER.match(line)
    return "\t" in line[marker.end() if marker else 0 :].strip()
