"""A span: a label on a place in the text. The other kinds build on its handler."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from reviewapp.documents.models import Document
from reviewapp.documents.value_readers import read_stored
from reviewapp.review.currencies import currency_of, lacks_currency
from reviewapp.review.guards import check_unbound, open_item
from reviewapp.review.inheritance import pass_on
from reviewapp.review.journal import DONE, Journal
from reviewapp.review.models import GONE, Answer, Item, Span
from reviewapp.review.shapes import State
from reviewapp.review.verdicts import Verdict, placed_outcome


@dataclass(frozen=True, slots=True)
class Settlement:
    """A verdict that needs no other reviewer, on its way into the journal."""

    journal: Journal
    action: str
    document: Document
    answer: Answer
    item: Item | None
    state: State
    item_changes: dict[str, Any] = field(default_factory=DONE.copy)
    as_text: bool = False  # See Verdict, for this and the next.
    for_the_record: bool = False

    def record(self, state: State | None = None, **more: Any) -> None:
        arguments: dict[str, Any] = {"state": state or self.state, "item_changes": self.item_changes} | more
        self.journal.record(self.action, self.document, self.answer, self.item, **arguments)

    def record_other(
        self, action: str, other: Answer, state: State, item: Item | None = None, **more: Any
    ) -> None:
        """For what follows from it. The other answer's open item is closed too."""
        item = item or open_item(other)
        self.journal.record(action, self.document, other, item, state=state, item_changes=DONE, **more)


class SpanHandler:
    def outcome(
        self, journal: Journal, document: Document, answer: Answer, item: Item | None, verdict: Verdict
    ) -> State:
        """The state that a verdict to accept, adjust, choose or reject asks for."""
        if verdict.action == "reject":
            return State.of(answer).with_status(Answer.Status.REJECTED)
        return placed_outcome(journal, document, answer, item, verdict)

    def agree(self, one: State, other: State) -> bool:
        """Whether two reviewers said the same."""
        return one == other

    def settle(self, settlement: Settlement) -> None:
        if twin := twin_of(settlement.answer, settlement.state):
            merge_into(twin, settlement)
        else:
            settlement.record(document_changes=answered_currency(settlement))


def twin_of(answer: Answer, state: State) -> Span | None:
    """Another live span that this one would repeat, were it moved or revived to `state`."""
    is_where_it_was = state.place == State.of(answer).place and answer.status not in GONE
    if state.start is None or state.status in GONE or is_where_it_was:
        return None
    return span_at(answer.document_id, state, besides=[answer.id])


def span_at(document_id: int, state: State, besides: Collection[int]) -> Span | None:
    """A live span with the same edges and label."""
    start, end = state.extent
    there = Span.objects.filter(document=document_id, start=start, end=end)
    others = there.exclude(id__in=besides).exclude(status__in=GONE)
    return next((other for other in others if State.of(other).place == state.place), None)


def merge_into(twin: Answer, settlement: Settlement) -> None:
    """The records must not hold a thing twice, so the verdict goes to the one that is there."""
    journal, answer, state = settlement.journal, settlement.answer, settlement.state
    retired = State.of(answer).with_status(Answer.Status.RETIRED)
    changes: dict[str, Any] = {
        "answer_changes": {"successors": [twin.id]},
        "item_changes": settlement.item_changes,
    }
    if answer.status != Answer.Status.RETIRED:
        journal.record("merge", settlement.document, answer, settlement.item, state=retired, **changes)
    waiting = open_item(twin)
    is_vouched_for = twin.status == Answer.Status.VERIFIED and twin.settled != Answer.Settled.IMPORT
    if not is_vouched_for or (state.typed and state.value != twin.value):
        check_unbound(journal, twin)
        if waiting is None or waiting.stage == Item.Stage.ONLY:
            settlement.record_other("accept", twin, state, waiting)
    pass_on(journal, settlement.document, [answer], [twin])


def answered_currency(settlement: Settlement) -> dict[str, str]:
    """The change to the document, if this verdict names a currency that its text left open."""
    state, journal = settlement.state, settlement.journal
    if (
        settlement.answer.value == state.value
        or state.start is None
        or not (code := currency_of(state.value))
    ):
        return {}
    if code == settlement.document.currency or not (state.typed or settlement.answer.value is None):
        return {}
    value_type = journal.definitions.reads_as(state.label)
    reading = read_stored(journal.project, settlement.document.id, value_type, state.parts or (state.extent,))
    return {"currency": code} if lacks_currency(value_type, reading) else {}
