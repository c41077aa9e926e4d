"""A label can be added again while it is removed. Restoring it then brings back spans that have twins."""

from collections.abc import Collection, Sequence

from reviewapp.documents.models import Document
from reviewapp.review.inheritance import retire_for
from reviewapp.review.models import GONE, Answer
from reviewapp.review.shapes import State
from reviewapp.review.standing import same_value
from reviewapp.runs.store import Store


def retire_twins(store: Store, document: Document, returning: Collection[int]) -> None:
    """What nobody has settled gives way to what somebody has. Otherwise the later of the two stands."""
    answers = [own for own in store.writer.in_play(document.id) if not own.owner_id] if returning else []
    back = [answer for answer in answers if answer.id in returning]
    labels = {answer.label for answer in back}
    others = [answer for answer in answers if answer.id not in returning and answer.label in labels]
    _give_way(store, others, to=[answer for answer in back if answer.settled])
    _give_way(store, back, to=[own for own in others if own.settled or own.status not in GONE])

    places = {State.of(own).key: own for own in others if own.settled and own.status != Answer.Status.RETIRED}
    for answer in (own for own in back if own.settled and own.status != Answer.Status.RETIRED):
        twin = places.get(State.of(answer).key)
        if twin and not answer.is_blank and not _are_rivals(answer, twin):
            loser, kept = sorted(
                (answer, twin), key=lambda own: (own.settled != Answer.Settled.IMPORT, own.id)
            )
            retire_for(store.writer, loser, kept)


def _give_way(store: Store, answers: Sequence[Answer], to: Sequence[Answer]) -> None:
    unsettled = [own for own in answers if not (own.settled or own.is_blank or own.status in GONE)]
    for answer, owner in zip(unsettled, store.owners([State.of(own) for own in unsettled], to), strict=True):
        if owner:
            retire_for(store.writer, answer, owner)


def _are_rivals(one: Answer, other: Answer) -> bool:
    """Two verified values for one cell both stay, and a person chooses between them."""
    return one.single and one.status == other.status == Answer.Status.VERIFIED and not same_value(one, other)
