"""Text as a person sees it, written down piece by piece, with what is doubtful and what was left out."""

import re
from dataclasses import dataclass, replace

from extraction.formats import limits
from extraction.formats.assembly import build
from extraction.formats.documents import scripts, symbols
from extraction.formats.problems import FileProblem
from extraction.formats.source import Source
from extraction.page.typesetting import CELL_LINE_END
from extraction.spans import LEFT_OUT, Document, Doubt, Issue

# Joiners and marks of direction matter in other scripts, so they go only from between Latin characters.
_INVISIBLE = re.compile(
    "[\xad\u200b\u2060-\u2064\ufeff]|(?<![^\0-\u024f\u20a0-\u20cf])[\u200c-\u200f]+(?![^\0-\u024f\u20a0-\u20cf])"
)
_TABS = re.compile(r" ?\t[ \t]*")
_BREAKS = re.compile(r"([\t\r\n]+)")
_LONGEST_MARK = 30  # More than this is a passage that sits high or low, and no mark.

EQUATION = "This is an equation, written out on one line."
FAINT = "This text is too small or too pale to see."
REVERSED = "This text is forced to run right to left, so it shows in another order."


@dataclass(frozen=True, slots=True)
class Look:
    """How a piece of text is shown."""

    hidden: bool = False
    struck: bool = False
    shift: int = 0  # 1 is raised, and -1 lowered.
    font: str = ""
    size: float = 0  # In any unit. 0 is unknown.
    doubt: str = ""


PLAIN = Look()


@dataclass(slots=True)
class _Row:
    """A table's row that is being written. Each column has a tab, so an empty cell keeps its place."""

    lead: str  # The white space before it.
    line_end: str  # Inside a cell.
    column: int = 0
    last_filled: int | None = None

    def gap(self, asked: str) -> str:
        """What to write before the next piece, in place of the white space that was asked for."""
        if self.last_filled is None:
            return self.lead + "\t" * self.column
        if self.last_filled < self.column:
            return "\t" * (self.column - self.last_filled)
        return self.line_end + "\t" * self.column if "\n" in asked else _TABS.sub("  ", asked)


class Transcript:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.gap = ""  # The white space before the next piece, if one comes.
        self.length = 0
        self.omissions: dict[str, None] = {}
        self._pieces: list[str] = []
        self._doubts: list[Doubt] = []
        self._marks: list[
            tuple[int, int, int]
        ] = []  # The start, end and shift of each raised or lowered run.
        self._awaiting = ""  # A doubt for the next piece, if it is on the same line.
        self._size = 0.0
        self._row: _Row | None = None

    @property
    def last(self) -> str:
        """The last character, unless a gap follows it."""
        return self._pieces[-1][-1] if self._pieces and not self.gap else ""

    def part(self, gap: str) -> None:
        """Ask for at least this gap: a space, a line end or an empty line."""
        if "\n" in gap:
            self._awaiting = ""
        if not self.gap or gap.count("\n") > self.gap.count("\n"):
            self.gap = gap

    @property
    def in_row(self) -> bool:
        return self._row is not None

    def begin_row(self, filled_cells: int) -> None:
        """Until the row ends, no tab or line end that is written moves its later cells."""
        self.part("\n")
        self._row = _Row(self.gap if self._pieces else "", CELL_LINE_END if filled_cells > 1 else "\n")

    def begin_cell(self, column: int) -> None:
        if self._row:
            self._row.column = column
            self.gap = "\n" if self._row.last_filled is None else "\t"

    def end_row(self) -> None:
        if row := self._row:
            is_only_first = row.last_filled == 0 < row.column  # With no tab, it would seem to span the table.
            self.gap = row.lead if row.last_filled is None else "\t" * is_only_first + "\n"
            self._row, self._awaiting = None, ""

    def write(self, text: str, look: Look = PLAIN) -> None:
        if look.hidden or look.struck:
            self._omit(text, look)
            return
        for piece in _BREAKS.split(text) if self._row else (text,):
            self._append(piece, look)

    def _append(self, text: str, look: Look) -> None:
        if not text.isascii():
            text = _INVISIBLE.sub("", text)
        if look.font and (signs := symbols.signs_of(look.font)) is not None:
            text = symbols.drawn(text, signs)
        if not text or text.isspace():
            self.gap += text
            return
        if text[0].isdigit() and self.last.isdigit() and not look.shift and look.size and self._size:
            is_after_mark = self._marks and self._marks[-1][1] == self.length
            if not is_after_mark and not 0.85 < look.size / self._size < 1.18:
                self.doubt(self.length, self.length, scripts.RESIZED)
        gap = self.gap if self._pieces else ""
        if self._row:
            gap, self._row.last_filled = self._row.gap(gap), self._row.column
        start = self.length + len(gap)
        self.length = start + len(text)
        if self.length > limits.MAX_DOCUMENT_CHARACTERS:
            limit = f"{limits.MAX_DOCUMENT_CHARACTERS:,}"
            raise self.source.unusable(f"its text is past the limit of {limit} characters. Split it.")
        self._pieces.append(gap + text)
        if self._awaiting:
            self.doubt(start, self.length - len(text.lstrip()), self._awaiting)
        if look.doubt:
            self.doubt(start, self.length, look.doubt)
        if look.shift:
            goes_on = self._marks and self._marks[-1][1:] == (start, look.shift)
            self._marks.append((self._marks.pop()[0] if goes_on else start, self.length, look.shift))
        self.gap, self._awaiting, self._size = "", "", look.size

    def _omit(self, text: str, look: Look) -> None:
        if not text.strip():
            self.gap = self.gap or " " * bool(text and not look.hidden)
        elif look.hidden:
            self.leave_out("Hidden text was left out.")
        else:
            self.gap = self.gap or " " * text[0].isspace()
            self.leave_out("Text that is struck through was left out.", "Text here is struck through.")
            self.gap = self.gap or " " * text[-1].isspace()

    def leave_out(self, message: str, reason: str = "") -> None:
        """With a `reason`, the words on both sides of this place are doubted, if they are on its line."""
        self.omissions[message] = None
        if reason:
            self.doubt_here(reason)

    def doubt_here(self, reason: str) -> None:
        if self._pieces and "\n" not in self.gap:
            self.doubt(self.length - self._pieces[-1].endswith(" "), self.length, reason)
        self._awaiting = reason

    def doubt(self, start: int, end: int, reason: str) -> None:
        earlier = self._doubts[-1] if self._doubts else None
        if earlier and earlier.reason == reason and earlier.start <= start <= earlier.end + 1:
            self._doubts[-1] = Doubt(earlier.start, max(end, earlier.end), reason)
        else:
            self._doubts.append(Doubt(start, end, reason))

    def add(self, other: Document) -> None:
        """Another document's text, as it is."""
        before = self.length
        self.write(other.text)
        start = self.length - len(other.text)
        is_moved = self.in_row and _BREAKS.search(other.text)
        for doubt in other.doubts:
            if is_moved:
                self.doubt(min(before + 1, self.length), self.length, doubt.reason)
            else:
                self.doubt(max(0, start + doubt.start), max(0, start + doubt.end), doubt.reason)
        self.omissions |= dict.fromkeys(issue.message for issue in other.issues)

    def finish(self) -> Document:
        """The text, its doubts and its issues. Nothing more may be written."""
        text = self._with_marks("".join(self._pieces))
        if not text.isascii():
            for sign in symbols.unreadable_signs(text):
                self.doubt(*sign.span(), symbols.UNKNOWN_SIGN)
            for forced in re.finditer("\u202e[^\u202c\n]*", text):
                self.doubt(*forced.span(), REVERSED)
        doubts = sorted(self._doubts, key=lambda doubt: doubt.start)
        if len(doubts) > limits.MAX_SPANS:
            doubts = [Doubt(0, len(text), "Much of this document may not read as it is shown.")]
        issues = tuple(Issue(LEFT_OUT, message) for message in self.omissions)
        return Document(text, doubts=tuple(doubts), issues=issues)

    def _with_marks(self, text: str) -> str:
        pieces: list[str] = []
        done = 0
        for start, end, shift in self._marks:
            before, after = text[max(0, start - 3) : start], text[end : end + 1]
            is_alone = before[-1:] in "\n\t" and after in f"{CELL_LINE_END}\t"
            if is_alone or end - start > _LONGEST_MARK:
                continue
            mark, is_doubtful = scripts.shifted(before, text[start:end], after, up=shift > 0)
            pieces += (text[done:start], mark)
            done = end
            if is_doubtful:
                self.doubt(start, end, scripts.BESIDE_A_FIGURE)
        return "".join(pieces) + text[done:]

    def document(self) -> Document | FileProblem:
        """The whole file's document."""
        shown = self.finish()
        built = build(self.source, {"id": self.source.id, "text": shown.text})
        if isinstance(built, FileProblem):
            return built
        return replace(built, doubts=shown.doubts, issues=shown.issues)
