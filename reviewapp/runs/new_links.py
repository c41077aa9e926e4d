"""Guessing the links that a new or wider kind of link allows, in documents that were processed without it."""

from extraction import spans
from extraction.links import nearest_partners
from reviewapp.documents.models import Document
from reviewapp.review.models import GONE, Answer, Prediction
from reviewapp.runs.new_fields import save_guessing_run
from reviewapp.runs.predictions import Proposal
from reviewapp.runs.store import Store

NewLinks = dict[str, list[list[str]]]  # By kind, the pairs of labels that it could not join before.


def guess_links(store: Store, document: Document, new_links: NewLinks) -> int:
    """Join each span to its nearest partner, unless it has ever had a link of that kind. Gives how many."""
    if not new_links or document.state != Document.State.DONE:
        return 0
    answers, kinds = store.writer.everything(document.id), store.writer.definitions.link_types
    # A field that was filled a moment ago has a prediction that is not stored yet.
    stored = Prediction.objects.filter(document=document).values_list("id", "flags")
    near_misses = {id for id, flags in stored if spans.Flag.NEAR_MISS in flags}
    ends = [answer for answer in answers if _can_be_linked(answer, near_misses)]
    text = Document.objects.values_list("text", flat=True).get(id=document.id)
    places = [spans.Span(end.start or 0, end.end or 0, end.label) for end in ends]
    linked = {(link.label, link.target_id) for link in answers if link.target_id}
    count = 0
    for name in sorted(new_links.keys() & kinds.keys()):
        for pairing in nearest_partners(text, kinds[name].spec, places):
            source, target = ends[pairing.source], ends[pairing.target]
            if [source.label, target.label] in new_links[name] and (name, target.id) not in linked:
                save_guessing_run(store)
                link = Proposal(
                    name, None, pairing.confidence, ("rules",), (spans.GUESSED,), source.id, target.id
                )
                store.suggest_link(document, link)
                count += 1
    return count


def _can_be_linked(answer: Answer, near_misses: set[int]) -> bool:
    if answer.start is None or answer.status in GONE or answer.removal_id:
        return False
    return bool(answer.settled) or answer.prediction_id not in near_misses
