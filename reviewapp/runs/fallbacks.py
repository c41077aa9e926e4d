"""Making a document's unsettled answers what the predictions that still stand say.

Taking an import back deletes nothing. So this one step serves to take it back and to restore it, in any
order. A submission of predictions keeps `{"predictions": [ids]}` if it names a model. Any other import is a
run by itself, so its predictions are those of its run.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from reviewapp.documents.models import Document, Import, Submission
from reviewapp.projects.trust import IMPORT
from reviewapp.review.models import Answer, Issue, Item, Prediction
from reviewapp.review.shapes import State
from reviewapp.runs import setups
from reviewapp.runs.models import NO_END, Pass, Run
from reviewapp.runs.predictions import predictions_of
from reviewapp.runs.store import Store

_RETIRED = Answer.Status.RETIRED.value
_ISSUE = ("kind", "message", "line", "raw", "candidates", "label")


@dataclass(frozen=True, slots=True)
class _Sent:
    id: int  # Of its submission.
    upload: Import
    predictions: list[int]
    kept: dict[str, Any]

    @property
    def model(self) -> str | None:
        return self.upload.options.get("model")


def fall_back(store: Store, answer: Answer, prediction: Prediction | None) -> None:
    """Put an unsettled answer on this prediction. With none, it is retired."""
    answer.prediction = prediction
    if prediction is None or not (answer.owner_id or prediction.label in store.writer.definitions.labels):
        answer.status = _RETIRED
        return
    router = store.router
    answer.policy = router.policy
    answer.confidence = prediction.learned_confidence if router.scorer else prediction.confidence
    status, answer.source, answer.unproven = router.route(
        router.run(prediction.run_id), answer.confidence, prediction
    )
    State.predicted(prediction, status, answer).write_to(answer)
    store.writer.renumber(answer)


def standing_predictions(document: Document) -> list[Prediction]:
    return _standing(document, _sent(document))


def restate_predictions(store: Store, document: Document) -> None:
    """What a person has decided stays, with the prediction that they saw."""
    sent = _sent(document)
    standing = _standing(document, sent)
    imported = {id for one in sent for id in one.predictions}
    # A prediction that came to a document read in full names no answer, and may have been given one since.
    wanted = {row.answer_id: row for row in standing}
    unattached = {row.id for row in standing if row.answer_id is None}
    answers = [own for own in store.writer.everything(document.id) if not own.removal_id]
    for answer in (own for own in answers if own.status != _RETIRED and own.settled in ("", "import")):
        prediction = wanted.get(answer.id)
        is_imported = answer.prediction_id in imported or (
            prediction is not None and prediction.id in imported
        )
        if is_imported and prediction != answer.prediction and answer.prediction_id not in unattached:
            if answer.settled:
                answer.prediction = prediction
            else:
                fall_back(store, answer, prediction)
    _revive(store, document, standing, answers)


def _revive(
    store: Store, document: Document, standing: Sequence[Prediction], answers: Sequence[Answer]
) -> None:
    """Give an answer to each prediction that was displaced, or came to a document read in full."""
    retired = {
        own.id: own for own in answers if own.status == _RETIRED and not own.settled and not own.successors
    }
    latest = {row.answer_id or State.predicted(row, "").place: row for row in standing}
    displaced = [row for row in latest.values() if row.answer_id is None or row.answer_id in retired]
    states = [State.predicted(row, "", retired.get(row.answer_id or 0)) for row in displaced]
    rivals = store.owners(states, store.writer.in_play(document.id))
    for row, state, rival in zip(displaced, states, rivals, strict=True):
        if rival and (
            rival.settled or rival.single or row.answer_id is None or State.of(rival).key == state.key
        ):
            continue
        if document.complete and state.start is not None and state.label not in store.fields:
            continue
        if row.answer_id:
            fall_back(store, retired[row.answer_id], row)
        elif state.label in store.writer.definitions.labels:
            fall_back(store, store.writer.add(document, state), row)


def restate_passes(store: Store, document: Document) -> None:
    """Have each run of imports count for the document as far as its imports still stand."""
    by_run: dict[object, list[_Sent]] = defaultdict(list)
    for one in _sent(document):
        by_run[one.model or one.upload.id].append(one)
    for sent in by_run.values():
        run, standing = (
            setups.import_run(sent[0].upload),
            [one for one in sent if not one.upload.taken_back_at],
        )
        own = Pass.objects.filter(document=document, run=run).first()
        if standing:
            ids, is_last = standing[-1].predictions, standing[-1] is sent[-1]
            reach = {
                "first_prediction": min(ids, default=NO_END),
                "last_prediction": NO_END if is_last else max(ids, default=0),
            }
            if own is None or not is_last or own.last_prediction != NO_END:
                Pass.objects.update_or_create(document=document, run=run, defaults=reach)
            if own is None:
                _bring_back_issues(store, document, run, sent)
        elif own:
            _put_away_issues(store, document, own, sent[-1])
            own.delete()


def _put_away_issues(store: Store, document: Document, own: Pass, sent: _Sent) -> None:
    """A run with no standing import has no issues or escalation. Its last submission keeps them."""
    issues = document.issues.filter(run=own.run_id)
    kept = {"predictions": sent.predictions, "issues": list(issues.order_by("id").values(*_ISSUE))}
    asked_before = Q(reason=Item.Reason.ESCALATED, created_at__lt=sent.upload.created_at)
    was_latest = not document.passes.filter(id__gt=own.id).exists()
    is_its_doing = document.escalated and was_latest and not document.items.filter(asked_before).exists()
    Submission.objects.filter(id=sent.id).update(kept=kept | {"escalated": is_its_doing})
    issues.delete()
    if is_its_doing:
        store.change(document, escalated=False)


def _bring_back_issues(store: Store, document: Document, run: Run, sent: Sequence[_Sent]) -> None:
    for one in (one for one in sent if "issues" in one.kept):
        Issue.objects.bulk_create(Issue(document=document, run=run, **issue) for issue in one.kept["issues"])
        Submission.objects.filter(id=one.id).update(kept={"predictions": one.predictions})
        if one.kept["escalated"]:
            store.route_document(document, escalated=True)


def _sent(document: Document) -> list[_Sent]:
    """Each import of predictions for the document, in order, whether or not it has been taken back."""
    stored = document.submissions.filter(truth=False, payload="").select_related("upload").order_by("id")
    return [_Sent(row.id, row.upload, _brought(row), row.kept or {}) for row in stored]


def _standing(document: Document, sent: Sequence[_Sent]) -> list[Prediction]:
    """The latest word of the engines, and then that of the imports since the last one to name a model."""
    engines = document.passes.exclude(run__engines__has_key=IMPORT).order_by("id").last()
    by_engines = predictions_of({document.id: engines}, placeless=True)[document.id] if engines else []
    sent = [one for one in sent if not one.upload.taken_back_at]
    first = max((place for place, one in enumerate(sent) if one.model), default=0)
    ids = [id for one in sent[first:] for id in one.predictions]
    imported = Prediction.objects.filter(id__among=ids).defer("sketch").in_bulk()
    return [*by_engines, *(imported[id] for id in ids if id in imported)]


def _brought(submission: Submission) -> list[int]:
    if submission.kept:
        return list(submission.kept["predictions"])
    own = Prediction.objects.filter(document=submission.document_id, run__upload=submission.upload_id)
    return list(own.order_by("id").values_list("id", flat=True))
