"""The answers that a form's ticked boxes give to the fields that are a yes or no, or a choice."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from extraction.checks.doubts import DoubtIndex
from extraction.labels import BOOLEAN, Label
from extraction.page.formwords import FieldWords, Fit, Wording, yes_or_no
from extraction.page.grid import Grid
from extraction.page.questions import Item, Option, Question, has_boxes, questions_in
from extraction.records.cells import Cells, Stated
from extraction.records.names import is_column
from extraction.records.schema import Schema
from extraction.spans import GUESSED, RIVAL_VALUE, Flag
from extraction.values.comparison import comparable

_SURE, _UNSURE = 0.97, 0.5
_AS_GOOD = 0.2  # How far behind the best fit another still competes with it.
_LONGEST_EVIDENCE = 300  # Characters.
_LONGEST_ENTRY = 3  # Words. A longer caption is a statement.
_FEWEST_FOR_A_BLANK = 3  # So many boxes with no tick may be a form that nobody filled in, or bullets.

_REMARK = re.compile(r"[(:]| [-–—] ")  # What follows an entry, such as its price.

Caveat = tuple[str, str]  # A flag and its note.

_LOOSE = GUESSED, "The words at this box fit the field only in part."
_NEGATED = (
    Flag.AMBIGUOUS_VALUE,
    "The words at this box, or the field's, say “not”, so it may mean the opposite.",
)
_RIVAL = Flag.AMBIGUOUS_VALUE, "Another box fits this field as well."
_SHARED = Flag.AMBIGUOUS_VALUE, "This box fits another field as well."
_SEVERAL = RIVAL_VALUE, "More than one of these boxes is ticked."
_UNANSWERED = Flag.AMBIGUOUS_VALUE, "None of the boxes that would answer this is ticked."
_UNLISTED = Flag.AMBIGUOUS_VALUE, "A box is ticked that is not among this field's choices."
_WHOSE = Flag.AMBIGUOUS_VALUE, "It is not certain what this box shows, or which words belong to it."
_BLANK = Flag.AMBIGUOUS_VALUE, "No box in this document is ticked, so it may not have been filled in."


@dataclass(frozen=True, slots=True)
class _Match:
    """Some boxes that may be a field's, and what they say."""

    score: float
    question: Question
    options: Sequence[Option]
    values: Sequence[tuple[str, Option]]  # Each with the box that gives it.
    caveats: tuple[Caveat, ...] = ()
    is_opposite: bool = False
    is_complete: bool = True  # Each of a choice's entries has its box.

    def doubted(self, caveat: Caveat) -> "_Match":
        return replace(self, caveats=(*self.caveats, caveat))


def ticked(schema: Schema, grid: Grid) -> Cells:
    """A field that no box fits is left out. Whatever is not plain is flagged."""
    fields = [
        label
        for name, label in schema.labels.items()
        if (label.value_type == BOOLEAN or label.choices) and not is_column(name)
    ]
    if not fields or not has_boxes(grid.text):
        return {}
    questions = questions_in(grid)
    matches = {}
    for label in fields:
        words = FieldWords(label.name, label.description)
        if label.choices:
            found = [match for own in questions if (match := _as_choice(label, words, own))]
        else:
            found = [match for own in questions for match in _as_yes_or_no(words, own)]
        if found:
            matches[label.name] = _best(found)
    options = [option for question in questions for option in question.options]
    is_blank = len(options) >= _FEWEST_FOR_A_BLANK and not any(option.is_ticked for option in options)
    doubts = DoubtIndex(grid.document.doubts)
    return {
        name: _stated(schema.labels[name], match.doubted(_BLANK) if is_blank else match, doubts)
        for name, match in _unshared(matches, schema)
    }


def _as_yes_or_no(words: FieldWords, question: Question) -> Iterator[_Match]:
    asked = question.wording
    pair = [option for option in question.options if option.answer is not None]
    if pair:
        # "Yes, send me the newsletter" needs no question.
        tails = [option.wording for option in pair if option.answer]
        fit = max((words.fit(own) for own in (asked, *tails)), key=lambda own: own.score)
        if fit.found:
            yield _of_pair(fit, question, pair)
    for option in question.options:
        if option.answer is not None:
            continue
        fit = words.fit(option.wording, asked)
        if asked.is_negated and not _is_asked(question):  # The line before may have nothing to do with it.
            fit = replace(fit, is_opposite=words.fit(option.wording).is_opposite)
        if not fit.found and len(question.options) == 1 and _is_asked(question):  # "Terms: ☒ I agree".
            fit = words.fit(Wording.of(f"{question.words} {option.words}"))
        if fit.found:
            value = _as_cell(option.is_ticked != fit.is_opposite)
            yield _Match(fit.score, question, [option], [(value, option)], _caveats(fit), fit.is_opposite)


def _of_pair(fit: Fit, question: Question, pair: list[Option]) -> _Match:
    chosen = [option for option in pair if option.is_ticked]
    values = [(_as_cell(option.answer != fit.is_opposite), option) for option in chosen[:1]]
    match = _Match(fit.score, question, pair, values, _caveats(fit))
    later = question.options[question.options.index(pair[0]) :]
    others = [
        own for own in later if own.answer is None and len(own.words.split()) <= _LONGEST_ENTRY
    ]  # As "Not known".
    if chosen and len(chosen) + sum(own.is_ticked for own in others) > 1:
        return match.doubted(_SEVERAL)
    if len(pair) > 2:
        return match.doubted(_RIVAL)
    return match if chosen else match.doubted(_UNANSWERED)


def _as_cell(is_so: bool) -> str:
    return "true" if is_so else "false"


def _caveats(fit: Fit) -> tuple[Caveat, ...]:
    return (_LOOSE,) * (not fit.is_close) + (_NEGATED,) * fit.is_negated


def _as_choice(label: Label, words: FieldWords, question: Question) -> _Match | None:
    entries = [(option, *_entry_for(option.words, label.choices)) for option in question.options]
    named = [(option, entry, is_exact) for option, entry, is_exact in entries if entry]
    fit = words.fit(question.wording)
    is_telling = len(named) > 1 and any(option.answer is None for option, *_ in named)
    if not (is_telling or (named and fit.found)):
        return None
    values = [(entry, option) for option, entry, _ in named if option.is_ticked]
    match = _Match(fit.score + len(named) / len(label.choices), question, question.options, values)
    match = replace(match, is_complete=len(named) >= len(label.choices))
    is_loose = (_is_asked(question) or fit.found or not is_telling) and not (
        fit.is_close or fit.explained == 1
    )
    if is_loose or not all(is_exact for option, _, is_exact in named if option.is_ticked):
        match = match.doubted(_LOOSE)
    if fit.is_negated:
        match = match.doubted(_NEGATED)
    listed = [option.box for option, *_ in named]
    if any(option.is_ticked and not entry and _is_among(option, listed) for option, entry, _ in entries):
        return match.doubted(_UNLISTED)
    if len(values) > 1 and label.field == "one":
        return match.doubted(_SEVERAL)
    return match if values else match.doubted(_UNANSWERED)


def _is_among(option: Option, boxes: Sequence[Item]) -> bool:
    """Whether it is one more in their list, and no statement that happens to follow it."""
    box = option.box
    is_aligned = any(abs(other.left - box.left) < box.phrase.height for other in boxes)
    is_short = len(_REMARK.split(option.words)[0].split()) <= _LONGEST_ENTRY
    return box.phrase.row <= boxes[-1].phrase.row or (is_aligned and is_short)


def _is_asked(question: Question) -> bool:
    """Whether its words are meant for its boxes, and are not just the line before them."""
    is_beside = question.item is not None and question.item.phrase.row == question.options[0].box.phrase.row
    return is_beside or question.words.endswith(("?", ":"))


def _entry_for(caption: str, entries: Sequence[str]) -> tuple[str, bool]:
    """The entry that a caption names, if any, and whether it says no more than that but for a remark."""
    said = {comparable(caption), comparable(_REMARK.split(caption)[0])} - {""}
    if same := [entry for entry in entries if comparable(entry) in said]:
        return max(same, key=len), True
    if (answer := yes_or_no(caption)) is not None:
        return next((entry for entry in entries if yes_or_no(entry) is answer), ""), True
    wording = Wording.of(caption)
    within = [
        entry
        for entry, own in zip(entries, map(Wording.of, entries), strict=True)
        if own.topic and all(map(wording.has, own.topic)) and own.is_negated == wording.is_negated
    ]
    return max(within, key=len, default=""), False


def _best(matches: list[_Match]) -> _Match:
    best, *others = sorted(matches, key=lambda match: (-round(match.score, 2), len(match.caveats)))
    for other in others:
        # "☐ I agree ☒ I do not agree" says one thing twice.
        is_converse = other.question is best.question and other.is_opposite != best.is_opposite
        if is_converse and other.values[0][0] != best.values[0][0]:
            return best.doubted(_SEVERAL if best.options[0].is_ticked else _UNANSWERED)
        if not is_converse and best.score - other.score < _AS_GOOD:
            return best.doubted(_RIVAL)
    return best


def _unshared(matches: dict[str, _Match], schema: Schema) -> Iterator[tuple[str, _Match]]:
    """A box answers the field that it fits best, though a choice and a yes or no may well share it."""
    claims: dict[tuple[int, bool], list[float]] = {}
    keys = {
        name: (own.options[0].box.start, not schema.labels[name].choices) for name, own in matches.items()
    }
    for name, match in matches.items():
        claims.setdefault(keys[name], []).append(match.score)
    for name, match in matches.items():
        scores = claims[keys[name]]
        if max(scores) - match.score < _AS_GOOD:
            is_shared = sum(max(scores) - score < _AS_GOOD for score in scores) > 1
            yield name, match.doubted(_SHARED) if is_shared else match


def _stated(label: Label, match: _Match, doubts: DoubtIndex) -> list[Stated]:
    caveats = [*match.caveats, *(_WHOSE for option in match.options if option.is_unsure)]
    for option in match.options:
        caveats += (
            (Flag.DOUBTFUL_TEXT, reason) for reason in doubts.reasons(option.box.start, option.box.end)
        )
    flags = tuple(dict.fromkeys(flag for flag, _ in caveats))
    notes = " ".join(dict.fromkeys(note for _, note in caveats))
    none = Stated(None, confidence=_UNSURE if flags else _SURE, flags=flags, notes=notes, is_placed=True)
    stated = []
    for value, option in match.values:
        start, end = _evidence(match, option)
        stated.append(replace(none, value=value, start=start, end=end))
    if stated and label.field == "one":
        return stated
    return [*stated, none if match.is_complete else replace(none, confidence=_UNSURE)]


def _evidence(match: _Match, option: Option) -> tuple[int, int]:
    """The box with its caption, and the question of a mere yes or no, if the text has them together."""
    start, end = option.box.start, option.box.end
    caption = option.caption
    is_beside = caption is not None and caption.phrase.row == option.box.phrase.row
    needs_question = option.answer is not None or not is_beside
    for item in (caption if is_beside else None, match.question.item if needs_question else None):
        if item and max(end, item.end) - min(start, item.start) <= _LONGEST_EVIDENCE:
            start, end = min(start, item.start), max(end, item.end)
    return start, end
