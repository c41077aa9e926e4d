"""A link: it leads from one span to another. Choosing another partner rejects it, and verifies that link."""

from dataclasses import replace

from extraction.errors import InputError
from reviewapp.documents.models import Document
from reviewapp.errors import ConflictError
from reviewapp.review.answers.span import Settlement, SpanHandler
from reviewapp.review.guards import check_unbound, open_item
from reviewapp.review.journal import Journal, unborn
from reviewapp.review.models import GONE, Answer, Item
from reviewapp.review.rulings import share_ruling
from reviewapp.review.shapes import State
from reviewapp.review.verdicts import Verdict, chosen


class LinkHandler(SpanHandler):
    def outcome(
        self, journal: Journal, document: Document, answer: Answer, item: Item | None, verdict: Verdict
    ) -> State:
        if verdict.action == "reject":
            return State.of(answer).with_status(Answer.Status.REJECTED)
        if verdict.action == "adjust":
            raise InputError("A link is accepted or rejected. To give it another partner, choose one.")
        state = State.of(answer).with_status(Answer.Status.VERIFIED)
        return (
            replace(state, owner=chosen(answer, item, verdict)["span"])
            if verdict.action == "choose"
            else state
        )

    def settle(self, settlement: Settlement) -> None:
        link, state = settlement.answer, settlement.state
        if state.key == State.of(link).key:
            settlement.record()
            return
        if Answer.objects.filter(id__in=[state.owner, state.target], status__in=GONE).exists():
            raise ConflictError("That span has been rejected, split or merged since. Look at it again.")
        settlement.record(State.of(link).with_status(Answer.Status.REJECTED))
        other = link_for(settlement.document, state)
        check_unbound(settlement.journal, other)
        waiting = open_item(other)
        if waiting is None or waiting.stage in (Item.Stage.ONLY, Item.Stage.FIRST) or settlement.item:
            settlement.record_other("accept", other, state, waiting or share_ruling(settlement.item, other))


def link_for(document: Document, state: State) -> Answer:
    """The row of the link with these ends and this kind. There is never more than one."""
    links = Answer.objects.filter(owner=state.owner, target=state.target, label=state.label)
    return links.select_related("prediction").first() or unborn(document, state)
