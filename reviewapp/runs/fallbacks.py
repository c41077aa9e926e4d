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
    if policy.scorer or policy.certificate or policy.suspension:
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
    state = State.predicted(prediction, status_on_return(policy, prediction))
    store.revise(document, span, state, renumbered=True)


def withdraw_predictions(store: Store, document: Document, upload: Import) -> None:
    """The store's run is the import's. What a person has decided stays, with the prediction that they saw."""
    predictions = document.predictions.defer("sketch").in_bulk()
    sent = document.submissions.filter(truth=False, payload="").select_related("upload").order_by("id")
    own = {i for row in sent if row.upload_id == upload.id for i in _brought(row)}
    others = [(row, _brought(row)) for row in sent if row.upload_id != upload.id]
    own -= {i for _, ids in others for i in ids}
    # The latest word of the engines, and over it that of the imports since the last one to name a model.
    engines = document.passes.exclude(run__engines__has_key=IMPORT).order_by("id").last()
    by_engines = predictions_of({document.id: engines}, predictions)[document.id] if engines else []
    named = [place for place, (row, _) in enumerate(others) if row.upload.options.get("model")]
    imported = [predictions[i] for _, ids in others[max(named, default=0) :] for i in ids if i in predictions]
    fallbacks = {row.span_id: row for row in (*by_engines, *imported)}

    for span in store.existing[document.id]:
        if span.prediction_id in own and not span.settled:
            fall_back(store, document, span, fallbacks.get(span.id))
        elif span.prediction_id in own and span.settled == Span.Settled.IMPORT:
            span.prediction = fallbacks.get(span.id)
            store.revise(document, span, State.of(span))
    if upload.options.get("model") and not document.complete:
        _revive(store, document, imported)
    decided = set(document.decisions.values_list("span", flat=True))
    unseen = [i for i in own if i in predictions and (predictions[i].span_id or 0) not in decided]
    document.spans.filter(prediction__among=unseen).update(prediction=None)
    Prediction.objects.filter(id__among=unseen).delete()
    _forget_pass(store, document, upload, [ids for row, ids in others if _same_model(row.upload, upload)])


def _brought(submission: Submission) -> list[int]:
    if submission.kept:
        return list(submission.kept["predictions"])
    own = Prediction.objects.filter(document=submission.document_id, run__upload=submission.upload_id)
    return list(own.order_by("id").values_list("id", flat=True))


def _same_model(one: Import, other: Import) -> bool:
    return bool(one.options.get("model")) and one.options["model"] == other.options.get("model")


def _revive(store: Store, document: Document, imported: Sequence[Prediction]) -> None:
    """Bring back the spans that the import's model had replaced, unless their place is taken."""
    latest = {row.span_id: row for row in imported if row.span_id}
    retired = list(
        document.spans.filter(id__among=latest, status=Span.Status.RETIRED, settled="", successors=[])
    )
    live = [span for span in store.existing[document.id] if span.status != Span.Status.RETIRED]
    places = [State.predicted(latest[span.id], "") for span in retired]
    for span, place, rival in zip(retired, places, match(places, live), strict=True):
        if rival is None or not (rival.settled or State.of(rival).place == place.place):
            fall_back(store, document, span, latest[span.id])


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
