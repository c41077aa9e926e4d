"""A cell: a field's or an attribute's value, with or without evidence, or the word that there is none."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from extraction.checks.claimed_values import check_claim
from extraction.errors import InputError
from extraction.fields.mentions import Mentions
from extraction.fields.places import locate
from extraction.labels import TABLE
from extraction.records.cells import Stated
from extraction.records.evidence import grounded
from extraction.spans import Flag
from extraction.values.comparison import amounts_in, figures_in, plain
from extraction.values.reader import MONEY_TYPES
from reviewapp.documents.models import Document
from reviewapp.documents.texts import excerpt
from reviewapp.documents.value_readers import conventions_in, read_stored, reader_of, surroundings
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Attribute
from reviewapp.review.answers.span import Settlement, SpanHandler, answered_currency, merge_into, twin_of
from reviewapp.review.guards import check_unbound, open_item
from reviewapp.review.journal import Journal, unborn
from reviewapp.review.models import Answer, Decision, Item
from reviewapp.review.record_checks import standing_on
from reviewapp.review.rulings import share_ruling
from reviewapp.review.shapes import State, quote_in
from reviewapp.review.standing import same_value
from reviewapp.review.verdicts import (
    FREE_TEXT,
    Verdict,
    chosen,
    new_row,
    placed_outcome,
    rivals_of,
    typed_value,
)

_VERIFIED, _REJECTED = Answer.Status.VERIFIED.value, Answer.Status.REJECTED.value
_WAITING = Answer.Status.NEEDS_REVIEW.value


class CellHandler(SpanHandler):
    def outcome(
        self, journal: Journal, document: Document, answer: Answer, item: Item | None, verdict: Verdict
    ) -> State:
        if verdict.action == "reject":
            return State.of(answer).with_status(_VERIFIED if answer.is_blank else _REJECTED)
        return _as_judged(journal, answer, self._outcome(journal, document, answer, item, verdict))

    def _outcome(
        self, journal: Journal, document: Document, answer: Answer, item: Item | None, verdict: Verdict
    ) -> State:
        before = State.of(answer)
        if verdict.action == "choose" and (option := chosen(answer, item, verdict))["start"] is None:
            if option["value"] is not None and option["value"] == answer.value:
                return before.with_status(_VERIFIED)  # It keeps its evidence.
            return State.placeless(answer.label, option["value"], _VERIFIED, answer.owner_id)
        names_place = verdict.action == "choose" or (verdict.start, verdict.end, verdict.parts) != (None,) * 3
        if answer.start is None and not (names_place and not answer.owner_id):
            return _placeless_outcome(journal, document, answer, verdict)
        state = placed_outcome(journal, document, answer, item, verdict)
        is_only_typed = state.typed and state.place == before.place and state.value != before.value
        if is_only_typed and not _could_be_quoted(journal, answer, state):
            return _with_evidence(journal, document, state)
        return state

    def agree(self, one: State, other: State) -> bool:
        """Any mention of a value will do."""
        return (one.label, one.status) == (other.label, other.status) and same_value(one, other)

    def settle(self, settlement: Settlement) -> None:
        answer, state = settlement.answer, settlement.state
        if state.status == _REJECTED:
            was_shown = answer.status != _REJECTED
            settlement.record()
            if answer.single and was_shown:
                _say_none(settlement)
            return
        kept = answer
        if twin := twin_of(answer, state) or _listed_already(settlement):
            merge_into(
                twin,
                replace(settlement, state=State.of(twin).with_status(_VERIFIED))
                if state.start is None
                else settlement,
            )
            kept = twin
        elif _leaves_value_open(settlement):
            settlement.record(state.with_status(_WAITING), item_changes=_asked_again(settlement))
        else:
            settlement.record(document_changes=answered_currency(settlement) | _excuses(settlement))
        _displace(settlement, kept)


def _placeless_outcome(journal: Journal, document: Document, answer: Answer, verdict: Verdict) -> State:
    verified = State.of(answer).with_status(_VERIFIED)
    if verdict.label not in (None, answer.label):
        raise InputError("A cell with no place in the text cannot move to another field. Reject it instead.")
    if verdict.value is None and verdict.action == "adjust":
        raise InputError("To adjust this cell, give its value. An empty one says that there is none.")
    if verdict.value is None or verdict.value == answer.value:
        return verified
    if answer.owner:
        attribute = journal.definitions.attributes[answer.owner.label, answer.label]
        return replace(verified, value=attribute_value(attribute, verdict.value), typed=True)
    schema = journal.definitions.schema
    if schema and schema.labels[answer.label].value_type == TABLE and verdict.value.strip():
        # What is said to be missing from a table begins a new row.
        cells = schema.cells_of_row(new_row(document, answer.label))
        verified = replace(
            verified, label=next((x for x in cells if schema.labels[x].field == "one"), cells[0])
        )
    value = typed_value(journal.definitions.reads_as(verified.label), verdict.value)
    return _with_evidence(journal, document, replace(verified, value=value, typed=value is not None))


def _as_judged(journal: Journal, answer: Answer, state: State) -> State:
    """A choice's value is an entry of its list, and a yes or no is `true` or `false`."""
    field, schema = journal.definitions.fields.get(state.label), journal.definitions.schema
    if answer.owner_id or state.value is None or not (schema and field) or field.shape.is_read:
        return state
    return replace(state, value=schema.judged(state.label, state.value))


def _excuses(settlement: Settlement) -> dict[str, Any]:
    """Keeping the last cell of a failed check as it is takes a reason, which is the decision's comment."""
    journal, answer, document = settlement.journal, settlement.answer, settlement.document
    schema = journal.definitions.schema
    is_kept = settlement.state.value == answer.value and settlement.state.label == answer.label
    if settlement.for_the_record or not (is_kept and schema and schema.is_declared):
        return {}
    if not (failed := standing_on(answer)):
        return {}
    others = document.items.filter(state=Item.State.OPEN).exclude(answer=answer)
    asked = set(others.values_list("answer__label", flat=True))
    if not (last := [issue for issue in failed if asked.isdisjoint(issue.about["cells"])]):
        return {}
    if not journal.context.comment.strip():
        raise InputError(
            f"A check fails: {last[0].message} Mend a value, or say in a comment why it is right."
        )
    return {"excused": [*document.excused, *(issue.about["key"] for issue in last)]}


def attribute_value(attribute: Attribute, given: bool | str | None) -> str | None:
    """What a person gave for an attribute, as its cell holds it."""
    text = typed_value("", Attribute.stored(given)) if given is not None else None
    if text and attribute.kind == Attribute.Kind.YES_NO:
        text = {"yes": "true", "no": "false"}.get(text.lower(), text.lower())
    if text and not attribute.spec.takes(given if isinstance(given, bool) else attribute.read(text)):
        raise InputError(f"{attribute.name} is {attribute.spec.values_in_words}.")
    return text


def _could_be_quoted(journal: Journal, answer: Answer, state: State) -> bool:
    """Whether the words at its place could state a typed value. Text in doubt always could."""
    if not journal.definitions.labels[state.label].shape.is_read:
        return False
    if Flag.DOUBTFUL_TEXT in answer.flags:
        return True
    value, value_type = state.value or "", journal.definitions.reads_as(state.label)
    text, offset = surroundings(answer.document_id, *state.extent)
    quoted = quote_in(text, offset, *state.extent, state.parts)
    if value_type in FREE_TEXT:
        return plain(value) in plain(quoted) or plain(quoted) in plain(value)
    if value_type in MONEY_TYPES:
        return not figures_in(quoted).isdisjoint(abs(number) for number, _ in amounts_in(value))
    reader = reader_of(journal.project, answer.document_id, text, offset)
    reading = reader.read(value_type, *state.extent, state.parts)
    return check_claim(value, quoted, value_type, reading, reader)[1] is None


def _with_evidence(journal: Journal, document: Document, state: State) -> State:
    """A typed value at the likeliest place that states it, or with no place if the text has none."""
    field, places = journal.definitions.fields.get(state.label), []
    if field and state.value is not None:
        mentions = Mentions(
            excerpt(document.id, 0, document.length), conventions_in(journal.project, document)
        )
        if field.shape.is_read:
            places = locate(field.shape, state.value, mentions)
        elif schema := journal.definitions.schema:
            [found] = grounded(schema, {state.label: [Stated(state.value)]}, mentions)[state.label]
            places = [] if found.start is None or found.end is None else [(found.start, found.end)]
    start, end = places[0] if places else (None, None)
    return replace(state, start=start, end=end, parts=())


def _listed_already(settlement: Settlement) -> Answer | None:
    """The value of a set that one with no place of its own would repeat."""
    answer, state = settlement.answer, settlement.state
    if answer.single or state.is_blank or (state.start is not None and answer.start is not None):
        return None
    if state.start is not None and answer.status == Answer.Status.RETIRED:
        return None
    return next((other for other in rivals_of(answer) if same_value(other, state)), None)


def _leaves_value_open(settlement: Settlement) -> bool:
    state, journal = settlement.state, settlement.journal
    if state.start is None or state.value is not None or settlement.as_text:
        return False
    value_type, parts = journal.definitions.reads_as(state.label), state.parts or (state.extent,)
    return bool(read_stored(journal.project, settlement.document.id, value_type, parts).open_question)


def _asked_again(settlement: Settlement) -> dict[str, Any]:
    """The place is settled and the value is not, so the same person gets the item again."""
    lease_ends = timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)
    held = {"holder_id": settlement.journal.user.id, "lease_ends": lease_ends}
    return {"state": Item.State.OPEN, "stage": Item.Stage.ONLY, "answered_by": [], **held}


def _displace(settlement: Settlement, kept: Answer) -> None:
    """A field of one value keeps no other. A value added to a set refutes an unchecked "that is all"."""
    if settlement.journal.source == Decision.Source.BULK:
        return
    is_added = settlement.action == "add"
    if not (kept.single or is_added):
        return
    for rival in rivals_of(kept):
        if kept.single or (rival.is_blank and rival.status == Answer.Status.AUTO_ACCEPTED):
            _reject(settlement, rival)


def _say_none(settlement: Settlement) -> None:
    """Rejecting the value of a single cell says that there is none."""
    answer = settlement.answer
    rivals = rivals_of(answer)
    for rival in (rival for rival in rivals if not rival.is_blank):
        _reject(settlement, rival)
    none = State.placeless(answer.label, None, _VERIFIED, answer.owner_id)
    blank = next((rival for rival in rivals if rival.is_blank), None) or unborn(settlement.document, none)
    settlement.record_other("accept", blank, none, share_ruling(settlement.item, blank))


def _reject(settlement: Settlement, rival: Answer) -> None:
    """Going round by another place must not get past a ruling, a dispute or a second review."""
    journal, item = settlement.journal, open_item(rival)
    if rival.status != Answer.Status.RETIRED:
        check_unbound(journal, rival)
    if item and item.stage not in (Item.Stage.ONLY, Item.Stage.FIRST) and not journal.project.can_manage:
        raise ConflictError(
            f"{rival.label} is waiting for another reviewer or an admin. Answer it in Review."
        )
    settlement.record_other("reject", rival, State.of(rival).with_status(_REJECTED), item)
