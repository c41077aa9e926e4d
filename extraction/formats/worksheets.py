"""A table that holds no documents, as the cells that have something in them. An empty cell costs nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice

HEAD = 30  # The rows in which a header is looked for.
_TITLES_TRIED = 100  # In each of them.


@dataclass(frozen=True, slots=True)
class Content:
    """What is in one cell."""

    text: str  # As it is displayed.
    number: str = ""  # What a workbook stores for it, with a decimal point.
    day: str = ""  # The same as an ISO date, if it is formatted as one.
    fault: str = ""  # Why it has no value, though it is not empty.


Cells = dict[int, Content]  # By column, from 1.


@dataclass(frozen=True, slots=True)
class Worksheet:
    name: str  # Empty for CSV.
    rows: dict[int, Cells]  # By line, in order. Empty rows are left out.
    from_1904: bool = False  # The year from which its dates are counted.
    separator: str = ""  # Of CSV.
    widths: dict[int, int] = field(default_factory=dict)  # Of CSV: how many cells each line has.

    def header_line(self, is_expected: Callable[[str], bool] = lambda title: False) -> int:
        """The row with the most titles that are expected, or else the first that is as wide as a header."""
        head = {
            line: [content.text for content in cells.values() if content.text]
            for line, cells in islice(self.rows.items(), HEAD)
        }
        widths = sorted(map(len, head.values()))
        widest = widths[-2] if len(widths) > 3 else widths[-1]  # One row may have stray cells.
        wide = [line for line, texts in head.items() if len(texts) > widest / 2] or list(head)
        expected = {line: sum(map(is_expected, texts[:_TITLES_TRIED])) for line, texts in head.items()}
        # A lone title proves little in a narrow row, such as "Date: | 3 May" above the table.
        candidates = [line for line in head if line in wide or expected[line] > 1]
        return max(candidates, key=expected.__getitem__)

    def overfull_lines(self, header: int) -> set[int]:
        """The lines of a CSV in which a separator inside a value has moved the cells that follow it."""
        if not self.widths:
            return set()
        width = self.widths[header]
        below = [line for line in self.rows if line > header]
        # Some programs end every row but the header with a separator.
        usual = max(width, min((self.widths[line] for line in below), default=0))
        return {
            line
            for line in below
            if max(self.rows[line]) > width or (self.widths[line] > usual and width in self.rows[line])
        }
