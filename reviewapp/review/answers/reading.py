"""The reading of a whole document: a person vouches for what stands in it, and that nothing is missing."""

from extraction.errors import InputError
from extraction.records.names import outside_tables
from reviewapp.documents.models import Document
from reviewapp.errors import ConflictError
from reviewapp.review.journal import DONE, Journal, unborn
from reviewapp.review.models import GONE, Answer, Item
from reviewapp.review.shapes import State

_VERIFIED = Answer.Status.VERIFIED.value


def open_reading(document: Document) -> Item | None:
    return document.items.filter(answer=None, state=Item.State.OPEN).first()


def decide_reading(journal: Journal, document: Document, item: Item, action: str) -> None:
    if action == "accept":
        complete(journal, document, item)
    elif action == "reject":
        journal.record("dismiss", document, item=item, item_changes=DONE)
    else:
        raise InputError("A whole document is accepted (read in full), rejected (not read), or skipped.")


def complete(journal: Journal, document: Document, item: Item | None) -> None:
    """Verify the spans and fields that were accepted automatically, and the blanks. Links and attributes are
    not read with the text, so they stay as they are."""
    if document.state == Document.State.PENDING:
        raise ConflictError("The document is still being processed. Try again when its spans are there.")
    items = {own.answer_id: own for own in document.items.filter(state=Item.State.OPEN).exclude(answer=None)}
    live = list(document.answers.filter(owner=None).exclude(status__in=GONE).order_by("start", "id"))
    vouched = [answer for answer in live if _is_vouched_for(answer, items.get(answer.id))]
    for name, field in outside_tables(journal.definitions.fields).items():
        if not any(answer.label == name and (answer.is_blank or field.field == "one") for answer in live):
            vouched.append(unborn(document, State.placeless(name, None, _VERIFIED)))
    journal.expect(1 + len(vouched))
    journal.record("complete", document, item=item, item_changes=DONE, document_changes={"complete": True})
    for answer in vouched:
        state = State.of(answer).with_status(_VERIFIED)
        journal.record("accept", document, answer, items.get(answer.id), state=state, item_changes=DONE)


def _is_vouched_for(answer: Answer, item: Item | None) -> bool:
    """A spot check, and whatever is with two reviewers or an admin, gets a look of its own in the queue."""
    if item is None:
        return answer.status == Answer.Status.AUTO_ACCEPTED
    return answer.is_blank and not answer.overridden and not item.sampled and item.stage in ("only", "first")
