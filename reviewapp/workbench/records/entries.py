"""From what a person entered on the record screen to the steps of an approval."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django.db import transaction

from extraction.errors import InputError
from extraction.fields.places import locate
from extraction.records.evidence import nearest_first
from extraction.records.names import field_of, in_words, is_column, number_of, rows_of
from extraction.records.rows import rows_among
from extraction.values.reader import MONEY_TYPES
from reviewapp.accounts.models import User
from reviewapp.documents.texts import lock_document
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Project
from reviewapp.review.answers import HANDLERS
from reviewapp.review.approvals import Step, failures_after, take_steps
from reviewapp.review.checks import call_up_spot_check
from reviewapp.review.currencies import currency_of
from reviewapp.review.decisions import hand_on
from reviewapp.review.guards import standing
from reviewapp.review.journal import Context, Journal
from reviewapp.review.models import Answer, Decision
from reviewapp.review.record_checks import Failures
from reviewapp.review.shapes import State, quote_in
from reviewapp.review.verdicts import Verdict, new_row
from reviewapp.workbench.options import parts_of
from reviewapp.workbench.payloads import Decided, Entered, Entry
from reviewapp.workbench.records import candidates
from reviewapp.workbench.records.card import failures_shown
from reviewapp.workbench.records.slots import OpenRecord, Slot

_VERIFIED, _REJECTED = Answer.Status.VERIFIED.value, Answer.Status.REJECTED.value
_NEW_ROW = re.compile(r"(.+?)\[\+(\d{1,4})\]")  # A row that the page has added, such as lines[+0].


@dataclass
class Outcome:
    entry: Entry
    slot: Slot
    state: State
    problem: str = ""  # It cannot be saved as it is.
    as_text: bool = False


class Entries:
    """What a record's entries come to. Working that out changes nothing."""

    def __init__(self, record: OpenRecord, entered: Entered) -> None:
        self.record = record
        self._by_answer = {slot.answer.id: slot for slot in record.slots if slot.stored}
        self._by_name = {slot.answer.label: slot for slot in record.slots if slot.stored}
        self._new_rows: dict[str, dict[str, int]] = defaultdict(dict)  # By table, and by the page's number.
        self._page_names: dict[str, str] = {}
        self.rows = list(dict.fromkeys([*map(self._stored_name, entered.rows), *record.rows]))
        self.outcomes = [self._outcome(entry) for entry in entered.entries]
        if len({id(one.slot) for one in self.outcomes}) < len(self.outcomes):
            raise InputError("Two entries are about the same answer.")
        self._share_currency()
        for outcome in (one for one in self.outcomes if not (one.problem or one.as_text)):
            if outcome.entry.is_edited or outcome.slot.item or outcome.slot.answer.own_status != _VERIFIED:
                outcome.problem = candidates.open_question(record, outcome.slot, outcome.state)

    @cached_property
    def steps(self) -> list[Step]:
        """A check or an objection that came since the page got the record is left for a visit of its own."""
        given = [
            Step(one.slot.stored, one.state)
            for one in self.outcomes
            if one.entry.visited or one.entry.is_edited or not self.record.needs_a_visit(one.slot)
        ]
        said = {step.answer.id for step in given if step.answer}
        unsaid = (State.of(own) for own in self.record.answers if own.id not in said)
        states = [*unsaid, *(step.state for step in given)]
        filled = set(rows_among(one.label for one in states if not one.is_blank and one.status != _REJECTED))
        return [step for step in given if step.answer or filled.issuperset(rows_of(step.state.label))]

    def failures(self) -> Failures:
        record = self.record
        return failures_after(record.journal, record.document, record.answers, self.steps)

    def as_shown(self) -> dict[str, Any]:
        failures = failures_shown(self.failures(), self.rows)
        for failure in failures:
            failure["cells"] = [self._page_names.get(name, name) for name in failure["cells"]]
        return {"readings": [self._reading(outcome) for outcome in self.outcomes], "failures": failures}

    def _reading(self, outcome: Outcome) -> dict[str, Any]:
        record, slot, state = self.record, outcome.slot, outcome.state
        is_open = outcome.problem and outcome.entry.is_edited and state.value is None
        readings = candidates.readings_of(record, slot, state) if is_open else ()
        return {
            "words": (outcome.problem and outcome.entry.value) or candidates.words_of(record, slot, state),
            "parts": () if state.status == _REJECTED else parts_of(state),
            "question": outcome.problem,
            "options": [candidates.as_shown(record, slot, one) for one in readings],
        }

    def _stored_name(self, name: str) -> str:
        """A new row gets a number that no row has had."""
        stored = name
        if new := _NEW_ROW.match(name):
            table, numbers = new[1], self._new_rows[new[1]]
            if new[2] not in numbers:
                numbers[new[2]] = number_of(new_row(self.record.document, table)) + len(numbers)
            stored = f"{table}[{numbers[new[2]]}]{name[new.end() :]}"
            self._page_names[stored] = name
        if is_column(stored) or "[+" in stored or not field_of(stored).startswith(tuple(self.record.fields)):
            raise ConflictError("The project's fields have changed since you saw the record.")
        return stored

    def _slot(self, entry: Entry) -> Slot:
        """Raises ConflictError unless it is as the person saw it."""
        record, name = self.record, self._stored_name(entry.name)
        if name not in record.fields:
            raise ConflictError("The project's fields have changed since you saw the record.")
        slot = self._by_answer.get(entry.answer or 0)
        if entry.answer is None:
            is_taken = name in self._by_name and record.fields[name].field == "one"
            is_in_a_lost_row = name == entry.name and not set(record.rows).issuperset(rows_of(name))
            if not (is_taken or is_in_a_lost_row):
                return record.empty_slot(name)
        elif slot and slot.answer.label == name and record.fingerprint(State.of(slot.answer)) == entry.seen:
            if slot.withheld:
                raise ConflictError(f"{in_words(name)}: {slot.withheld}")
            return slot
        latest = standing(record.document.decisions.filter(answer__label=name)).first()
        by = f" {latest.user.username} decided it." if latest and latest.user != record.journal.user else ""
        raise ConflictError(f"{in_words(name)} has changed since you saw it.{by}")

    def _outcome(self, entry: Entry) -> Outcome:
        slot = self._slot(entry)
        if entry.is_edited and slot.is_end and (slot.stored or slot.is_table):
            raise InputError("A new value of a list or a table is an entry of its own.")
        try:
            if entry.option:
                candidate = self._candidate(slot, entry)
                return Outcome(entry, slot, self._as_none(slot, candidate.state), as_text=candidate.as_text)
            return Outcome(entry, slot, self._as_none(slot, self._state(slot, entry)))
        except InputError as error:
            return Outcome(entry, slot, slot.kept, str(error))

    def _as_none(self, slot: Slot, state: State) -> State:
        """To say that there is none is to reject the value that is there."""
        if state.is_blank or state.status == _REJECTED:
            return State.of(slot.answer).with_status(_VERIFIED if slot.answer.is_blank else _REJECTED)
        return state

    def _state(self, slot: Slot, entry: Entry) -> State:
        if entry.none:
            return State.placeless(slot.answer.label, None, _VERIFIED)
        if entry.copies:
            if entry.copies not in self._by_answer:
                raise ConflictError("The row has changed since you saw it.")
            return replace(
                State.of(self._by_answer[entry.copies].answer), label=slot.answer.label, status=_VERIFIED
            )
        if entry.parts:
            return self._moved(slot, entry)
        if entry.value is not None:
            return self._typed(slot, entry.value, entry.near)
        return self._judge(slot, Verdict("accept"))

    def _candidate(self, slot: Slot, entry: Entry) -> candidates.Candidate:
        record = self.record

        def pool() -> Iterator[candidates.Candidate]:
            yield from candidates.candidates_of(record, slot)
            if entry.parts:
                moved = self._moved(slot, entry)
                yield from candidates.readings_of(record, slot, moved)
                yield candidates.Candidate(candidates.read_at(record, slot, entry.parts))

        for candidate in pool():
            if record.fingerprint(candidate.state) == entry.option:
                return candidate
        raise ConflictError(
            f"The candidates for {in_words(slot.answer.label)} have changed since you saw them."
        )

    def _moved(self, slot: Slot, entry: Entry) -> State:
        parts = entry.parts or ()
        start, end, value = parts[0][0], parts[-1][1], None
        if choices := self.record.schema.choices_of(slot.answer.label):
            value = choices.entry_for(quote_in(self.record.text, 0, start, end, parts))
        return self._judge(slot, Verdict("adjust", start, end, parts if len(parts) > 1 else (), value=value))

    def _typed(self, slot: Slot, typed: str, near: int | None) -> State:
        """It is read as if it stood in the document. In a row, its evidence is the nearest mention."""
        record, field = self.record, slot.field
        if field.shape.is_read and field.value_type:
            typed = record.reader.read_given(field.reads_as, typed).value or self._priced(slot, typed)
        state = self._judge(slot, Verdict("adjust", value=typed))
        if near is None or state.start in (None, slot.answer.start) or not field.shape.is_read:
            return state
        places = locate(field.shape, state.value or "", record.mentions) or [state.extent]
        start, end = nearest_first(places, near, (), record.text)[0]
        return replace(state, start=start, end=end)

    def _priced(self, slot: Slot, typed: str) -> str:
        """A bare figure is in the currency that the cell has, or else that all the record's amounts have."""
        if slot.field.reads_as not in MONEY_TYPES:
            return typed
        amounts = (
            own for own in self.record.answers if self.record.fields[own.label].reads_as in MONEY_TYPES
        )
        codes = {currency_of(slot.answer.value)} - {""} or {currency_of(own.value) for own in amounts} - {""}
        priced = self.record.reader.read_given(slot.field.reads_as, f"{typed} {min(codes, default='')}")
        return priced.value if len(codes) == 1 and priced.value else typed

    def _judge(self, slot: Slot, verdict: Verdict) -> State:
        record = self.record
        state = HANDLERS["cell"].outcome(record.journal, record.document, slot.answer, None, verdict)
        if state.value is None and state.start is not None and slot.item:
            return replace(state, value=candidates.read_at(record, slot, parts_of(state)).value)
        return state

    def _share_currency(self) -> None:
        """A currency that the text leaves open is asked for once."""
        record, code = self.record, ""
        amounts = [
            one for one in self.outcomes if one.state.start is not None and one.state.status == _VERIFIED
        ]
        for one in (one for one in amounts if one.entry.is_edited):
            own = currency_of(one.state.value)
            code = own if own and candidates.in_currency(record, one.slot, one.state, own) else code
        for one in (one for one in amounts if code and one.state.value is None and not one.as_text):
            one.state = replace(one.state, value=candidates.in_currency(record, one.slot, one.state, code))


@transaction.atomic
def decide_record(*, project: Project, user: User, sent: Decided, context: Context) -> Decision:
    """Approve what was entered, or hand the record on."""
    document = lock_document(project, -sent.item)
    journal = Journal(project, user, Decision.Source.QUEUE, context)
    if earlier := journal.earlier(sent.action, document_id=document.id):
        return earlier
    record = OpenRecord(journal, document)
    if sent.action == "approve":
        _approve(record, sent)
    elif sent.action in ("skip", "refer", "comment"):
        _hand_on(record, sent)
    else:
        raise InputError(f"A record is approved, skipped, referred or commented on, not {sent.action!r}.")
    if answered := next((decision for decision in journal.decisions if decision.item), None):
        call_up_spot_check(answered)
    journal.close()
    return journal.decisions[0]


def _approve(record: OpenRecord, sent: Decided) -> None:
    entries = Entries(record, sent)
    if problem := next((one for one in entries.outcomes if one.problem), None):
        raise InputError(f"{in_words(problem.slot.answer.label)}: {problem.problem}")
    steps, failed = entries.steps, entries.failures()
    excused = sent.excuses if sent.comment.strip() else ()
    if unexcused := [failure.message for key, failure in failed.items() if key not in excused]:
        raise InputError(f"A check fails: {unexcused[0]} Mend a value, or say why it is right.")
    take_steps(
        record.journal,
        record.document,
        steps,
        rows=entries.rows,
        excused=list(failed),
        is_whole=_is_whole(record, steps),
    )


def _is_whole(record: OpenRecord, steps: Sequence[Step]) -> bool:
    """Whether no answer is left that nobody has seen, and that nobody will be asked about."""
    said = {step.answer.id for step in steps if step.answer}
    left = (slot for slot in record.slots if slot.stored and slot.answer.id not in said)
    return all(slot.item or slot.answer.own_status == _VERIFIED for slot in left)


def _hand_on(record: OpenRecord, sent: Decided) -> None:
    """A comment stays with the chosen cell, and so that comes first."""
    slots = sorted(record.slots, key=lambda slot: slot.answer.id != sent.answer)
    if sent.action == "comment":
        hand_on(record.journal, record.document, slots[0].stored, slots[0].item, "comment")
        return
    asked = [(slot.stored, slot.item) for slot in slots if slot.item and not slot.withheld]
    if record.reading:
        asked.append((None, record.reading))
    if not asked:
        raise ConflictError("Nothing in this record waits for you any more.")
    for answer, item in asked:
        hand_on(record.journal, record.document, answer, item, sent.action)
