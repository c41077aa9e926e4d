"""One handler for each kind of answer: what a verdict means for it, and what follows once that is settled.

Leases, double review, rulings, referral and undo are the same for all, and are in the modules above this
folder. The reading of a whole document has no row of its own, and is in `reading`.
"""

from reviewapp.review.answers.cell import CellHandler
from reviewapp.review.answers.link import LinkHandler
from reviewapp.review.answers.span import Settlement, SpanHandler

HANDLERS = {"span": SpanHandler(), "cell": CellHandler(), "link": LinkHandler()}


def settle(settlement: Settlement) -> None:
    """Record it by the handler of the kind that the answer is about to have."""
    answer, state = settlement.answer, settlement.state
    is_same_kind = state.start is None or (state.label == answer.label and answer.status != "retired")
    kind = answer.kind if is_same_kind else settlement.journal.definitions.kind_of(state.label)
    HANDLERS[kind].settle(settlement)
