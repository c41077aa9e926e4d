"""What a slot could hold: the numbered candidates, and whatever in the text matches some typed words."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from extraction.errors import InputError
from extraction.fields.guesses import guess
from extraction.fields.mentions import Place
from extraction.fields.places import locate
from extraction.fields.sheet import value_in_words
from extraction.labels import BOOLEAN, INTEGER, NUMBER
from extraction.records.evidence import nearest_first
from extraction.records.names import rows_of
from extraction.spans import FROM_PAGE, FROM_XML, Parts, page_at
from extraction.text.words import is_word_edge
from extraction.values.comparison import plain, same_amount
from extraction.values.figures import decimal_of, numbers_in
from extraction.values.meaning import UNREAD, Reading
from extraction.values.reader import MONEY_TYPES
from extraction.values.wording import decimals_of
from reviewapp.review.candidates import entries_for
from reviewapp.review.currencies import lacks_currency
from reviewapp.review.journal import said_in
from reviewapp.review.models import Answer
from reviewapp.review.shapes import State, as_parts, quote_in
from reviewapp.review.verdicts import offered, rivals_of, typed_value
from reviewapp.workbench.options import MOST, as_alternative, other_readings, parts_of, rival_answers
from reviewapp.workbench.payloads import Sought
from reviewapp.workbench.records.slots import OpenRecord, Slot

_VERIFIED, _REJECTED = Answer.Status.VERIFIED.value, Answer.Status.REJECTED.value
_LONGEST_SEARCHED = 200_000  # Characters. In a longer text, only the very words that are typed are found.
_MOST_HITS = 40
_BEFORE, _AFTER, _LONGEST = 32, 16, 160  # Characters that are shown.
_UNREADABLE = "These words give no value for this field."
_USUAL_CURRENCIES = ("EUR", "USD", "GBP")
_CODE_TYPES = ("reference", "iban", "tax_id")
_JOINT = r"[-‐‑/_]"  # What holds the pieces of a word such as BB/26/41 together.
_AFTER_A_JOINT = re.compile(rf"(?<=[^\W_]{_JOINT})")
_FURTHER_PIECES = re.compile(rf"(?:(?:{_JOINT}|(?<={_JOINT})|\.(?=\d))[^\W_]++)*+")
_E_INVOICE_SIDES = {FROM_XML: "In the e-invoice's XML", FROM_PAGE: "Printed on the page"}


@dataclass(frozen=True, slots=True)
class Candidate:
    state: State
    reason: str = ""
    confidence: float | None = None
    as_text: bool = False  # Its words are kept with no value.
    is_a_side: bool = False  # A reviewer gave it in a dispute, which its reason says.


def candidates_of(record: OpenRecord, slot: Slot) -> list[Candidate]:
    """One for each value. A short list of choices comes first and whole, so each entry keeps its number."""
    if slot.is_table:
        return []
    own = slot.kept
    sides, readings = list(_sides(slot)), list(readings_of(record, slot, own))
    if not slot.field.shape.is_read:
        entries = entries_for(record.schema, slot.answer, lambda: record.text)
        listed = (Candidate(_with_value(own, entry["value"])) for entry in entries)
        return _distinct([*listed, *sides])
    confidence = slot.answer.confidence if record.project.shows_scores else None
    proposed = [] if own.is_blank or open_question(record, slot, own) else [Candidate(own, "", confidence)]
    found = _distinct([*sides, *readings, *proposed, *_alternatives(record, slot), *_guesses(record, slot)])
    return [] if found == proposed else _with_their_origins(slot, found)


def _with_their_origins(slot: Slot, candidates: list[Candidate]) -> list[Candidate]:
    """Where an e-invoice and its page disagree, each of the two values says whose it is."""
    if not (slot.stored and _E_INVOICE_SIDES.keys() & set(slot.answer.flags)):
        return candidates
    answers = (slot.answer, *rivals_of(slot.answer))
    origins = {x.value: said for x in answers for flag, said in _E_INVOICE_SIDES.items() if flag in x.flags}
    return [
        replace(one, reason=origins[one.state.value], confidence=None)
        if one.state.value in origins and not one.is_a_side
        else one
        for one in candidates
    ]


def open_question(record: OpenRecord, slot: Slot, state: State) -> str:
    """What must be settled before its words have a value."""
    if state.start is None or state.value is not None or state.status == _REJECTED:
        return ""
    reading = _read(record, slot, parts_of(state))
    if lacks_currency(slot.field.reads_as, reading):
        return "Which currency is this in? Choose it or type its code, once for this document."
    is_moved = state.place != State.of(slot.answer).place and reading.value is None
    return reading.open_question or reading.problem or (_UNREADABLE if is_moved else "")


def readings_of(record: OpenRecord, slot: Slot, state: State) -> Iterator[Candidate]:
    """The values that the words at its place can have."""
    if state.start is None:
        return
    reading, span = _read(record, slot, parts_of(state)), slot.answer.span
    is_own = span is not None and state.place == State.of(span).place
    values = other_readings(span, reading) if span and is_own else reading.choices
    if state.value is None and not values and lacks_currency(slot.field.reads_as, reading):
        values = tuple(filter(None, (in_currency(record, slot, state, code) for code in _USUAL_CURRENCIES)))
    yield from (Candidate(replace(state, value=value, typed=False)) for value in values[: MOST - 1])
    must_fit = record.schema.is_declared and slot.field.value_type in (INTEGER, NUMBER, "date")
    if open_question(record, slot, state) and not must_fit:
        yield Candidate(state, "Keeps the words as text, because the document does not tell.", as_text=True)


def read_at(record: OpenRecord, slot: Slot, parts: Parts) -> State:
    place = (parts[0][0], parts[-1][1], parts if len(parts) > 1 else ())
    return State(*place, slot.answer.label, _read(record, slot, parts).value, _VERIFIED)


def in_currency(record: OpenRecord, slot: Slot, state: State, code: str) -> str | None:
    """The value of an amount whose words leave only its currency open."""
    if not lacks_currency(slot.field.reads_as, _read(record, slot, parts_of(state))):
        return None
    with suppress(InputError):
        return typed_value(slot.field.reads_as, code, quote_in(record.text, 0, *state.extent, state.parts))
    return None


def matches_for(record: OpenRecord, slot: Slot, sought: Sought) -> tuple[list[Candidate], list[Candidate]]:
    """What states just the typed words, and what else they may mean. Of a value's mentions, one counts."""
    own, typed = slot.kept, sought.typed
    if choices := record.schema.choices_of(slot.answer.label):
        entries = [choices.entry_for(typed), *choices.containing(typed, MOST), *choices.near(typed)]
        found = _distinct(Candidate(_with_value(own, entry)) for entry in entries if entry)
        return (found[:1], found[1:]) if entries[0] else ([], found)
    if slot.field.value_type == BOOLEAN or slot.is_table:
        return [], []
    field, mentions, hits = slot.field.shape, record.mentions, list(_hits(record.text, typed))
    groups: list[list[Place]] = [hits]
    if len(record.text) <= _LONGEST_SEARCHED:
        begun = [place for place in mentions.of(field) if any(place[0] <= at < place[1] for at, _ in hits)]
        groups = [locate(field, typed, mentions), *([begun or hits] if field.value_type else [hits, begun])]
        if field.value_type in _CODE_TYPES:
            groups.insert(1, [x for x in mentions.of(field) if _begins_with(record.text, x, typed)])
    if not field.value_type or field.value_type in _CODE_TYPES:
        groups = [[_whole_word(record.text, place) for place in group] for group in groups]
    if sought.near is not None:
        taken = {place for group in groups for place in group if place[0] in sought.taken}
        groups = [nearest_first(group, sought.near, taken, record.text) for group in groups]
    places = islice(chain.from_iterable(groups), 3 * _MOST_HITS)
    states = [read_at(record, slot, (place,)) for place in places]
    meant = record.reader.read_given(slot.field.reads_as, typed)
    rivals = [Candidate(_with_value(own, value)) for value in meant.choices]
    readable = (state for state in states if not _read(record, slot, parts_of(state)).problem)
    found = _distinct([*map(Candidate, readable), *rivals])
    exact = [one for one in found if _says(record, slot, one.state, typed, meant)]
    return exact, [one for one in found if one not in exact]


def is_meant_as_typed(record: OpenRecord, slot: Slot, typed: str, others: Iterable[Candidate]) -> bool:
    """Whether the words are a whole number, date or the like. A code is not, if it begins one on the page."""
    value_type = slot.field.value_type if slot.field.shape.is_read else ""
    places = (one.state.extent for one in others if one.state.start is not None)
    if value_type in _CODE_TYPES and any(_begins_with(record.text, place, typed) for place in places):
        return False
    if value_type in ("money", "percent") and numbers_in(typed):
        return True
    # Of several readings, such as those of 03/04/2027, none is taken unasked.
    return bool(value_type and record.reader.read_given(slot.field.reads_as, typed).values)


def _begins_with(text: str, place: Place, typed: str) -> bool:
    """Spaces and marks aside, since a code is printed in groups of any length."""
    beginning = plain(typed)
    return bool(beginning) and plain(text[slice(*place)]).startswith(beginning)


def _whole_word(text: str, place: Place) -> Place:
    """`BB` and `BB/26` grow into `BB/26/41`. A piece from the middle stays as it is."""
    start, end = place
    rest = None if _AFTER_A_JOINT.match(text, start) else _FURTHER_PIECES.match(text, end, end + _LONGEST)
    return start, rest.end() if rest else end


def _says(record: OpenRecord, slot: Slot, state: State, typed: str, meant: Reading) -> bool:
    if state.start is None:
        return False
    quoted = quote_in(record.text, 0, *state.extent, state.parts)
    if slot.field.reads_as in MONEY_TYPES:
        return same_amount(state.value or quoted, meant.value or typed)
    is_same_text = quoted.casefold().split() == typed.casefold().split()
    return is_same_text or (meant.value is not None and state.value == meant.value)


def words_of(record: OpenRecord, slot: Slot, state: State) -> str:
    """Its value as the screen shows it, or else its quote."""
    if state.status == _REJECTED or state.is_blank:
        return ""
    quoted = "" if state.start is None else quote_in(record.text, 0, *state.extent, state.parts)
    if state.value is None:
        return quoted[:_LONGEST]
    number = decimal_of(state.value) if slot.field.value_type == NUMBER else None
    if number is not None and decimals_of(state.value, quoted) == 2:
        return f"{number:,.2f}"
    return value_in_words(slot.field.value_type, state.value)


def as_shown(record: OpenRecord, slot: Slot, candidate: Candidate) -> dict[str, Any]:
    state, text, pages = candidate.state, record.text, record.document.pages
    parts = () if state.status == _REJECTED else parts_of(state)
    shown: dict[str, Any] = {
        "key": record.fingerprint(state),
        "words": words_of(record, slot, state),
        "parts": parts,
        "reason": candidate.reason,
        "confidence": candidate.confidence,
        "asText": candidate.as_text,
    }
    if parts and slot.field.shape.is_read:
        start, end = state.extent
        before, after = text[max(start - _BEFORE, 0) : start], text[end : end + _AFTER]
        before = before.rpartition("\n")[2] if "\n" in before or start <= _BEFORE else f"…{before}"
        after = after.partition("\n")[0] if "\n" in after or len(after) < _AFTER else f"{after}…"
        shown["context"] = [before, text[start:end][:_LONGEST], after]
        shown["page"] = page_at(pages, start) if len(pages) > 1 else None
    return {name: value for name, value in shown.items() if value or name in ("words", "parts")}


def _read(record: OpenRecord, slot: Slot, parts: Parts) -> Reading:
    if not (parts and slot.field.shape.is_read):
        return UNREAD
    return record.reader.read(slot.field.reads_as, parts[0][0], parts[-1][1], parts)


def _at(record: OpenRecord, slot: Slot, parts: Parts) -> State:
    return as_alternative(record.project, slot.answer, read_at(record, slot, parts), slot.field.reads_as)


def _with_value(own: State, value: str | None) -> State:
    """The value that it has keeps its evidence."""
    return own if value == own.value else replace(State.placeless(own.label, value, _VERIFIED), typed=True)


def _sides(slot: Slot) -> Iterator[Candidate]:
    """What each reviewer said, once they disagree."""
    for decision in rival_answers(slot.item) if slot.item else ():
        state = replace(said_in(decision, slot.answer), label=slot.answer.label)
        yield Candidate(state, f"{decision.user.username} said so.", is_a_side=True)


def _alternatives(record: OpenRecord, slot: Slot) -> Iterator[Candidate]:
    name = slot.answer.label
    for row in offered(slot.answer, None) if slot.stored else ():
        confidence = row["confidence"] if record.project.shows_scores else None
        if row["start"] is None:
            yield Candidate(State.placeless(name, row["value"], _VERIFIED), row["rationale"], confidence)
        elif row.get("label") in (None, name):
            state = _at(record, slot, as_parts(row.get("parts", ())) or ((row["start"], row["end"]),))
            reason = row["rationale"] if "value" in row else ""
            yield Candidate(replace(state, value=row.get("value") or state.value), reason, confidence)


def _guesses(record: OpenRecord, slot: Slot) -> Iterator[Candidate]:
    """For a cell with no place, the likeliest mentions of its field that are not among its values."""
    answer = slot.answer
    is_wanted = answer.start is None and record.is_asked(slot) and not any(rows_of(answer.label))
    if not is_wanted or len(record.text) > _LONGEST_SEARCHED:
        return
    taken = {plain(own.value) for own in record.answers if own.label == answer.label and own.value}
    for choice in guess(slot.field.shape, record.mentions):
        state = _at(record, slot, ((choice.start, choice.end),))
        if plain(state.value or "") not in taken:
            yield Candidate(state)


def _distinct(candidates: Iterable[Candidate]) -> list[Candidate]:
    found: dict[object, Candidate] = {}
    for one in candidates:
        state = one.state
        key = None if state.is_blank or state.status == _REJECTED else state.value or state.place
        if (first := found.setdefault(key, one)) is not one and one.is_a_side:
            found[key] = replace(first, reason=f"{first.reason} {one.reason}".strip())
    return list(found.values())[:MOST]


def _hits(text: str, typed: str) -> Iterator[Place]:
    """The whole words in which the typed ones begin."""
    pattern = re.compile(r"\s+".join(map(re.escape, typed.split())), re.IGNORECASE)
    beginnings = (hit for hit in pattern.finditer(text) if is_word_edge(text, hit.start()))
    for hit in islice(beginnings, _MOST_HITS):
        ends = range(hit.end(), min(hit.end() + _LONGEST, len(text)))
        yield hit.start(), next((end for end in ends if is_word_edge(text, end)), ends.stop)
