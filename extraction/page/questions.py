"""A form's check boxes, each with its caption, gathered under the questions that they answer."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise

from extraction.page.formwords import Wording, after_first_word, yes_or_no
from extraction.page.grid import Grid, Phrase

_BOX = r"[☐☑☒□▢◻❏❐❑❒⊠⌧]\ufe0f?|\[(?: {0,2}[xX✓✔✗✘] {0,2}|[ \xa0_]{1,3})\]"
_ANY_BOX = re.compile(rf"{_BOX}|\( \)|[◉⦿]")
# These are also bullets or numbers in a list, so each counts only beside its other half.
_PAIRS = (("( )", r"\([ xX]\)"), ("◉", "[○◉]"), ("⦿", "[○⦿]"))
_LOOSE_MARK = re.compile("[■✓✔✗✘]")
_TICKED = re.compile("[☑☒⊠⌧◉⦿xX■✓✔✗✘]")
_LETTER = re.compile(r"[^\W_]")
_NUMBERING = re.compile(r"\(?\w{1,2}[.)](?:\d{1,2}[.)]?)*(?:\s+|$)")
_FILLER = " \t\xa0._…-–/|"
_MOST_BOXES = 3_000
_MOST_ROWS_UP = 80  # To a column's heading.
_MOST_HEADINGS = 12
_MOST_LINES = 4  # Of one caption or question.


@dataclass(frozen=True, slots=True)
class Item:
    """A box, or the words between two boxes."""

    text: str
    start: int
    end: int
    left: float
    right: float
    phrase: Phrase
    is_box: bool = False

    def overlaps(self, left: float, right: float) -> bool:
        return self.left < right and left < self.right


@dataclass
class Option:
    box: Item
    caption: Item | None
    words: str = ""  # Its caption with any later lines.
    is_unsure: bool = False  # Its caption may be its neighbour's, or it a bullet, or something lies over it.

    @property
    def is_ticked(self) -> bool:
        return bool(_TICKED.search(self.box.text))

    @cached_property
    def answer(self) -> bool | None:
        return yes_or_no(self.caption.text) if self.caption else None

    @cached_property
    def wording(self) -> Wording:
        """Without the yes or no that it begins with."""
        return Wording.of(self.words if self.answer is None else after_first_word(self.words))


@dataclass
class Question:
    item: Item | None
    words: str = ""
    options: list[Option] = field(default_factory=list)

    @cached_property
    def wording(self) -> Wording:
        return Wording.of(self.words)

    def is_closed_to(self, option: Option) -> bool:
        """Whether a box in a later row, with no question of its own, cannot be one more of its answers."""
        pair = [own for own in self.options if own.answer is not None]
        if any(own.answer is option.answer for own in pair):
            return True
        return bool(pair) and option.box.left < pair[0].box.left - 2 * option.box.phrase.height


def has_boxes(text: str) -> bool:
    return bool(_ANY_BOX.search(text))


def questions_in(grid: Grid) -> list[Question]:
    return _Form(grid).questions()


class _Form:
    def __init__(self, grid: Grid) -> None:
        self.grid, text = grid, grid.text
        paired = (pattern for half, pattern in _PAIRS if half in text)
        self._sign = re.compile("|".join([_BOX, *paired, _LOOSE_MARK.pattern]))
        self._items: dict[int, list[Item]] = {}
        self._question_of: dict[int, Question] = {}  # By the start of a box, a caption or a question.

    def questions(self) -> list[Question]:
        signs = (found.start() for found in self._sign.finditer(self.grid.text))
        phrases = [phrase for start in signs if (phrase := self.grid.phrase_at(start))]
        if len(phrases) > _MOST_BOXES:
            return []
        for row in sorted({phrase.row for phrase in phrases}):
            self._read_row(row)
        return list({id(own): own for own in self._question_of.values()}.values())

    def _row(self, number: int) -> list[Item]:
        if number not in self._items:
            self._items[number] = [item for phrase in self.grid.rows[number] for item in self._split(phrase)]
        return self._items[number]

    def _split(self, phrase: Phrase) -> Iterator[Item]:
        text, done = self.grid.text, phrase.start
        for sign in self._sign.finditer(text, phrase.start, phrase.end + 4):  # Wide brackets are two phrases.
            if sign.start() < phrase.end:
                yield from self._words(phrase, done, sign.start())
                yield replace(self._item(phrase, *sign.span()), is_box=True)
                done = sign.end()
        yield from self._words(phrase, done, phrase.end)

    def _words(self, phrase: Phrase, start: int, end: int) -> Iterator[Item]:
        text = self.grid.text
        start = end - len(text[start:end].lstrip(_FILLER))
        end = start + len(text[start:end].rstrip(_FILLER))
        numbering = _NUMBERING.match(text, start, end + 1)
        if numbering and (start == phrase.start) and yes_or_no(numbering[0]) is None:
            start = min(numbering.end(), end)
        if _LETTER.search(text, start, end):
            yield self._item(phrase, start, end)

    def _item(self, phrase: Phrase, start: int, end: int) -> Item:
        first = phrase.words[bisect_right(phrase.words, start, key=lambda word: word.end)]
        last = phrase.words[bisect_left(phrase.words, end, key=lambda word: word.start) - 1]
        left = first.left + (first.right - first.left) * (start - first.start) / (first.end - first.start)
        right = last.right - (last.right - last.left) * max(0, last.end - end) / (last.end - last.start)
        return Item(self.grid.text[start:end], start, end, left, right, phrase)

    def _cut(self, item: Item, at: int) -> tuple[Item | None, Item | None]:
        before = self._words(item.phrase, item.start, item.start + at)
        return next(before, None), next(self._words(item.phrase, item.start + at, item.end), None)

    def _read_row(self, number: int) -> None:
        items = self._row(number)
        if self._read_under_headings(items):
            return
        asked = self._text_astride(items[0]) if items[0].is_box else None
        last: Question | None = None
        runs = _runs(items)
        if self._has_question_last(runs):
            runs.reverse()
        for run in runs:
            if not any(item.is_box for item in run):
                asked = run[0] if last or asked is None or len(run[0].text) > len(asked.text) else asked
                continue
            for lead, option in self._captioned(run):
                last = self._join(option, lead or asked, last)
                asked = None

    def _has_question_last(self, runs: list[list[Item]]) -> bool:
        """As in "☒ Yes ☐ No   Smoker", unless the question stands above and this is a remark."""
        if len(runs) != 2 or not runs[0][0].is_box or len(runs[1]) != 1:
            return False
        above = self._text_above(runs[0][0])
        is_asked = above and above.text.endswith(("?", ":")) and above.start not in self._question_of
        return not is_asked and all(item.is_box or yes_or_no(item.text) is not None for item in runs[0])

    def _read_under_headings(self, items: list[Item]) -> bool:
        """Read a row of a grid, whose boxes have their captions at the heads of their columns."""
        boxes = [item for item in items if item.is_box]
        are_bare = any(one.is_box and other.is_box for one, other in pairwise(items))
        if not are_bare and (len(boxes) > 1 or boxes[0].text != boxes[0].phrase.text):
            return False
        options = [Option(box, self._heading(box)) for box in boxes]
        if not are_bare and options[0].answer is None:
            return False
        runs = [list(run) for _, run in groupby(items, key=lambda item: item.is_box)]
        by_box = {option.box.start: option for option in options}
        side = 1 if items[0].is_box else -1  # Of the boxes, on which the questions stand.
        for at, run in enumerate(runs):
            if run[0].is_box:
                beside = runs[at + side] if at + side < len(runs) else []
                asked = max(beside, key=lambda item: len(item.text), default=None)
                question = self._question(asked or self._text_astride(run[0]) or self._text_above(run[0]))
                for box in run:
                    self._add(question, by_box[box.start], is_headed=True)
        return True

    def _heading(self, box: Item) -> Item | None:
        reach, row = box.phrase.height / 2, box.phrase.row
        for number in range(row - 1, max(-1, row - _MOST_ROWS_UP), -1):
            items = self._row(number)
            over = [item for item in items if item.overlaps(box.left - reach, box.right + reach)]
            if not over or any(item.is_box for item in items):
                continue
            item = min(over, key=lambda own: abs(own.left + own.right - box.left - box.right))
            words = [
                self._item(item.phrase, word.start, word.end) for word in item.phrase.words[:_MOST_HEADINGS]
            ]
            nearest = min(words, key=lambda own: abs(own.left + own.right - box.left - box.right))
            if yes_or_no(nearest.text) is not None and sum(yes_or_no(w.text) is not None for w in words) > 1:
                return nearest  # Headings that stand close are one phrase.
            if len(words) <= 3 and item.phrase.page == box.phrase.page:
                return item
            if yes_or_no(item.text) is not None:  # A grid may go on overleaf.
                return item
        return None

    def _captioned(self, run: list[Item]) -> Iterator[tuple[Item | None, Option]]:
        """Each box of a run with its caption, after the words that begin a question there, if any."""
        is_before, is_unsure = _captions_come_first(run)
        lead = None if is_before or run[0].is_box else run[0]
        for at, box in enumerate(run):
            if not box.is_box:
                continue
            beside = at - 1 if is_before else at + 1
            caption = run[beside] if 0 <= beside < len(run) else None
            following = None
            if caption and is_before and (cut := _end_of_question(caption.text)):
                lead, caption = self._cut(caption, cut)
            elif caption and beside + 1 < len(run) and (cut := _start_of_question(caption.text)):
                caption, following = self._cut(caption, cut)
            yield lead, Option(box, caption, is_unsure=is_unsure)
            lead = following

    def _join(self, option: Option, lead: Item | None, on_the_left: Question | None) -> Question:
        """Add a box to its question. `lead` are the words before it that are no box's caption."""
        answers = [own.answer for own in on_the_left.options] if on_the_left else []
        is_other_half = option.answer is not None and answers == [not option.answer]
        if on_the_left and is_other_half:
            question = on_the_left
        elif lead:
            question = self._question(lead)
        else:
            above = self._text_above(option.box, option.caption)
            is_own = above and (above.start in self._question_of or above.text.endswith(("?", ":")))
            if above and on_the_left and on_the_left.item and above.phrase.row < on_the_left.item.phrase.row:
                is_own = False  # It belongs to an earlier question.
            question = on_the_left if on_the_left and not is_own else self._question(above)
            is_below = question.options and question.options[0].box.phrase.row < option.box.phrase.row
            if is_below and question is not on_the_left and question.is_closed_to(option):
                question = Question(None)
        self._add(question, option, is_headed=False)
        return question

    def _question(self, item: Item | None) -> Question:
        """That which these words ask, or are part of."""
        if item is None:
            return Question(None)
        if item.start not in self._question_of:
            lines = [*reversed(list(self._wrapped(item, -1))), item, *self._wrapped(item, 1)]
            question = Question(item, " ".join(line.text for line in lines))
            self._question_of |= dict.fromkeys((line.start for line in lines), question)
        return self._question_of[item.start]

    def _add(self, question: Question, option: Option, *, is_headed: bool) -> None:
        lines = [option.caption] if option.caption else []
        if option.caption and not is_headed and option.caption.left > option.box.left:
            lines += self._wrapped(option.caption, 1, is_indented=True)
        elif option.caption and not is_headed:
            lines[:0] = reversed(list(self._wrapped(option.caption, -1)))
        option.words = " ".join(line.text for line in lines)
        option.is_unsure |= bool(_LOOSE_MARK.fullmatch(option.box.text)) or self._is_covered(option.box)
        question.options.append(option)
        for item in [option.box] if is_headed else [option.box, *lines]:
            self._question_of[item.start] = question

    def _is_covered(self, box: Item) -> bool:
        """As when a cross is typed onto a scan, whose box OCR finds empty."""
        own, middle = box.phrase, (box.left + box.right) / 2
        rows = range(max(0, own.row - 1), min(own.row + 2, len(self.grid.rows)))
        return any(
            other is not own
            and other.left < middle < other.right
            and abs(other.top + other.bottom - own.top - own.bottom) < min(own.height, other.height)
            for number in rows
            for other in self.grid.rows[number]
        )

    def _text_astride(self, box: Item) -> Item | None:
        """The first of two lines to its left, between which it stands half-way."""
        row = box.phrase.row
        if not 0 < row < len(self.grid.rows) - 1:
            return None
        for upper in reversed(self._row(row - 1)):
            if not upper.is_box and upper.right < box.left and (lower := self._next_line(upper, 1)):
                is_astride = (
                    lower.phrase.row > row and lower.phrase.top - upper.phrase.bottom < box.phrase.height / 2
                )
                return upper if is_astride else None
        return None

    def _text_above(self, box: Item, caption: Item | None = None) -> Item | None:
        """The nearest box or words over it, or else a question further to the left."""
        phrase = box.phrase
        left, right = min(box.left, (caption or box).left), max(box.right, (caption or box).right)
        for number in range(phrase.row - 1, max(-1, phrase.row - _MOST_LINES), -1):
            items = self._row(number)
            near = [item for item in items if item.overlaps(left, right)]
            near = near or [item for item in items if item.overlaps(left - 4 * phrase.height, right)]
            if not (near or any(item.is_box for item in items)):
                near = [item for item in items if item.right < left and item.text.endswith(("?", ":"))][-1:]
            if near:
                other = near[0].phrase
                is_near = other.page == phrase.page and phrase.top - other.bottom < 3.5 * phrase.height
                return next((item for item in near if item.is_box), near[0]) if is_near else None
        return None

    def _wrapped(self, item: Item, step: int, *, is_indented: bool = False) -> Iterator[Item]:
        """The lines that carry on the same sentence, above or below."""
        for _ in range(_MOST_LINES):
            other = self._next_line(item, step)
            if other is None:
                return
            upper, lower = (item, other) if step > 0 else (other, item)
            has_ended = self.grid.text[upper.end - 1 : upper.end + 1].strip().endswith((".", "?", "!", ":"))
            is_aligned = abs(upper.left - lower.left) < upper.phrase.height / 2
            is_hanging = is_indented and is_aligned and not lower.text.endswith(("?", ":"))
            runs_on = not has_ended and (lower.text[0].islower() or (is_aligned and len(upper.text) > 50))
            if not (is_hanging or runs_on):
                return
            yield (item := other)

    def _next_line(self, item: Item, step: int) -> Item | None:
        """Boxes may stand half-way between the two lines of their question, in a row of their own."""
        phrase = item.phrase
        for number in (phrase.row + step, phrase.row + 2 * step):
            items = self._row(number) if 0 <= number < len(self.grid.rows) else []
            if over := [other for other in items if other.overlaps(item.left, item.right)]:
                other = over[0].phrase
                gap = max(other.top - phrase.bottom, phrase.top - other.bottom)
                is_free = not any(own.is_box for own in items) and over[0].start not in self._question_of
                return (
                    over[0] if is_free and other.page == phrase.page and gap < 0.8 * phrase.height else None
                )
        return None


def _runs(items: Sequence[Item]) -> list[list[Item]]:
    """A row, cut wherever words follow words."""
    runs: list[list[Item]] = []
    for item in items:
        if runs and (item.is_box or runs[-1][-1].is_box):
            runs[-1].append(item)
        else:
            runs.append([item])
    return runs


def _captions_come_first(run: list[Item]) -> tuple[bool, bool]:
    """Whether each caption stands left of its box, and whether that is a guess."""
    first, last = run[0], run[-1]
    if first.is_box or last.is_box:
        return not first.is_box, first.is_box and last.is_box and len(run) > 1
    if yes_or_no(last.text) is not None and not last.text.endswith("?"):
        return False, False
    if yes_or_no(first.text.split()[-1]) is not None:
        return True, False
    if first.text.endswith(("?", ":")) or last.text.endswith(("?", ":")):
        return last.text.endswith(("?", ":")), first.text.endswith(":") and last.text.endswith(":")
    gaps = [after.left - before.right for before, after in pairwise(run)]
    before, after = sum(gaps[::2]), sum(gaps[1::2])
    return before < after, max(before, after) < 1.8 * min(before, after)


def _end_of_question(words: str) -> int:
    """Where the caption begins in "Smoker? Yes". 0 if all of it is a caption."""
    if asked := re.match(r".*[?:]\s+(?=\w)", words):
        return asked.end()
    *before, last = words.split()
    return len(words) - len(last) if before and len(last) > 1 and yes_or_no(last) is not None else 0


def _start_of_question(words: str) -> int:
    """Where the next question begins in "No Married?". 0 if none does."""
    first, *rest = words.split()
    return len(first) if rest and words.endswith(("?", ":")) and yes_or_no(first) is not None else 0
