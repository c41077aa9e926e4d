"""One answer for a whole document: the spans on the screen are right, and there are no others."""

from collections.abc import Sequence

from django.db import transaction

from reviewapp.accounts.models import User
from reviewapp.documents.models import Document
from reviewapp.documents.texts import lock_document
from reviewapp.projects.models import Project
from reviewapp.review.answers import settle
from reviewapp.review.answers.reading import complete, open_reading
from reviewapp.review.answers.span import Settlement
from reviewapp.review.decisions import apply_verdict
from reviewapp.review.guards import conflict, open_item
from reviewapp.review.journal import Context, Journal, unborn
from reviewapp.review.models import Decision, Item, Span
from reviewapp.review.new_spans import NewSpan
from reviewapp.review.shapes import State
from reviewapp.review.verdicts import Verdict, verified_state

_UNSETTLED = (Span.Status.NEEDS_REVIEW, Span.Status.AUTO_ACCEPTED)


@transaction.atomic
def confirm_document(
    *, project: Project, user: User, document_id: int, shown: Sequence[NewSpan], context: Context
) -> Decision:
    """What was shown is what is saved, even if a run has changed the spans since. One undo takes it back.

    It never overrules a person: an answer that differs from the screen is a conflict.
    """
    document = lock_document(project, document_id)
    journal = Journal(project, user, Decision.Source.DOCUMENT, context)
    if earlier := journal.earlier("complete", document_id=document.id):
        return earlier
    missing: dict[object, NewSpan] = {(new.start, new.end, new.parts, new.label): new for new in shown}
    wanted = set(missing)
    live = Span.within(document).exclude(status=Span.Status.RETIRED).select_related("prediction")
    spans = list(live.order_by("start", "id"))
    standing = {State.of(span).place for span in spans if span.status != Span.Status.REJECTED}
    for span in spans:
        place = State.of(span).place
        missing.pop(place, None)
        if span.status in _UNSETTLED:
            _answer(journal, document, span, "accept" if place in wanted else "reject")
        elif (place in standing) != (place in wanted):
            raise conflict(span.decisions.all(), "Ground truth was imported for it since you saw it.")
    for new in missing.values():
        state = verified_state(journal, document, new.start, new.end, new.parts, new.label, None)
        settle(Settlement(journal, "add", document, unborn(document, state), None, state))
    complete(journal, document, open_reading(document))
    journal.close()
    return journal.decisions[0]


def _answer(journal: Journal, document: Document, span: Span, action: str) -> None:
    """A span that waits for someone else stays in the queue."""
    item = open_item(span)
    others = (Item.Stage.DISPUTED, Item.Stage.REFERRED)
    if not (item and (item.stage in others or journal.user.id in item.answered_by)):
        apply_verdict(journal, document, span, item, Verdict(action))
