"""What a document's spans go back to when an import's predictions or truth are taken away.

A submission of predictions keeps `{"predictions": [ids]}` if it names a model. Any other import is a run by
itself, so its predictions are those of its run.
"""

from collections.abc import Sequence
from dataclasses import replace

from django.db.models import Q

from extraction.checks.routing import route
from reviewapp.documents.models import Document, Import, Submission
from reviewapp.projects.models import Policy
from reviewapp.review.models import Item, Prediction, Span
from reviewapp.review.shapes import State
from reviewapp.runs.models import IMPORT, Pass
from reviewapp.runs.pairs import match
from reviewapp.runs.predictions import predictions_of
from reviewapp.runs.store import Store


def status_on_return(policy: Policy, prediction: Prediction) -> str:
    """Only a plain threshold can judge a span by itself. Under any other policy it waits for review."""
    if policy.scorer or policy.certificate or policy.suspension or policy.distrusts(prediction.engines):
        return Span.Status.NEEDS_REVIEW.value
    return route(prediction.confidence, prediction.flags, policy.threshold).value


def fall_back(store: Store, document: Document, span: Span, prediction: Prediction | None) -> None:
    """Put an unsettled span on this prediction. With none, it is retired."""
    span.prediction = prediction
    if prediction is None or prediction.label not in store.labels:
        store.revise(document, span, replace(State.of(span), status=Span.Status.RETIRED.value))
        return
    policy = store.router.policy
    span.policy, span.confidence = policy, prediction.confidence
    span.unproven = policy.distrusts(prediction.engines)
    state = State.predicted(prediction, status_on_return(policy, prediction))
    store.revise(document, span, state, renumbered=True)


def withdraw_predictions(store: Store, document: Document, upload: Import) -> None:
    """The store's run is the import's. What a person has decided stays, with the prediction that they saw."""
    sent = _sent(document)
    others = [(source, ids) for source, ids in sent if source != upload]
    own = {i for source, ids in sent if source == upload for i in ids} - {i for _, ids in others for i in ids}
    fallbacks = {row.span_id: row for row in _standing(document, others)}
    for span in store.existing[document.id]:
        if span.prediction_id in own and not span.settled:
            fall_back(store, document, span, fallbacks.get(span.id))
        elif span.prediction_id in own and span.settled == Span.Settled.IMPORT:
            span.prediction = fallbacks.get(span.id)
            store.revise(document, span, State.of(span))
    decided = document.decisions.exclude(span=None).values("span")
    unseen = list(
        Prediction.objects.filter(id__among=own).exclude(span__in=decided).values_list("id", flat=True)
    )
    document.spans.filter(prediction__among=unseen).update(prediction=None)
    Prediction.objects.filter(id__among=unseen).delete()
    _forget_pass(store, document, upload, [ids for source, ids in others if _same_model(source, upload)])


def revive(store: Store, document: Document) -> bool:
    """Give a span again to each prediction that the import had displaced. Says whether there was one.

    The store needs room for the predictions that have no span, since they came to a document read in full.
    """
    if document.complete:
        return False
    retired = document.spans.filter(status=Span.Status.RETIRED, settled="", successors=[]).in_bulk()
    standing = [row for row in _standing(document, _sent(document)) if row.label in store.labels]
    latest = {row.span_id or State.predicted(row, "").place: row for row in standing}
    displaced = [row for row in latest.values() if row.span_id is None or row.span_id in retired]
    places = [State.predicted(row, status_on_return(store.router.policy, row)) for row in displaced]
    revived = False
    for row, state, rival in zip(displaced, places, match(places, store.existing[document.id]), strict=True):
        if rival and (rival.settled or row.span_id is None or State.of(rival).place == state.place):
            continue
        if row.span_id:
            fall_back(store, document, retired[row.span_id], row)
        else:
            store.add(document, state, "", row.id, row.confidence, store.router.policy.distrusts(row.engines))
        revived = True
    return revived


def _sent(document: Document) -> list[tuple[Import, list[int]]]:
    """Each import of predictions for the document, in order, with their ids."""
    stored = document.submissions.filter(truth=False, payload="").select_related("upload").order_by("id")
    return [(row.upload, _brought(row)) for row in stored]


def _standing(document: Document, sent: Sequence[tuple[Import, list[int]]]) -> list[Prediction]:
    """The latest word of the engines, and then that of the imports since the last one to name a model."""
    engines = document.passes.exclude(run__engines__has_key=IMPORT).order_by("id").last()
    by_engines = predictions_of({document.id: engines})[document.id] if engines else []
    first = max((place for place, (source, _) in enumerate(sent) if source.options.get("model")), default=0)
    ids = [i for _, each in sent[first:] for i in each]
    imported = Prediction.objects.filter(id__among=ids).defer("sketch").in_bulk()
    return [*by_engines, *(imported[i] for i in ids if i in imported)]


def _brought(submission: Submission) -> list[int]:
    if submission.kept:
        return list(submission.kept["predictions"])
    own = Prediction.objects.filter(document=submission.document_id, run__upload=submission.upload_id)
    return list(own.order_by("id").values_list("id", flat=True))


def _same_model(one: Import, other: Import) -> bool:
    return bool(one.options.get("model")) and one.options["model"] == other.options.get("model")


def _forget_pass(store: Store, document: Document, upload: Import, earlier: Sequence[list[int]]) -> None:
    """`earlier` is what other imports of the same run brought."""
    own = Pass.objects.filter(document=document, run=store.run)
    was_latest = own.filter(id=document.passes.order_by("-id").values("id")[:1]).exists()
    if earlier:
        own.update(first_prediction=min(earlier[-1], default=2**62))
    else:
        own.delete()
        document.issues.filter(run=store.run).delete()
    asked_before = Q(reason=Item.Reason.ESCALATED, created_at__lt=upload.created_at)
    if document.escalated and was_latest and not document.items.filter(asked_before).exists():
        store.change(document, escalated=False)
