"""All that led to a span's present state."""

from dataclasses import dataclass
from typing import Any

import orjson
from django.db.models import Q
from django.http import Http404

from extraction.checks.routing import as_unproven, explain, reasons
from extraction.records.names import in_words
from extraction.spans import page_at
from reviewapp.accounts.models import User
from reviewapp.audit.models import Event
from reviewapp.documents.models import Document
from reviewapp.documents.texts import excerpt
from reviewapp.exports.evidence.proposers import Proposers
from reviewapp.exports.evidence.wording import Entry, Reader, states_of
from reviewapp.projects.models import Project
from reviewapp.review import shapes
from reviewapp.review.candidates import ends_of
from reviewapp.review.models import Answer, Decision, Item, Prediction, Span

CONTEXT = 160  # Characters on each side.
MAX_CALLS = 20
_VERBS = {
    "accept": "Accepted it",
    "adjust": "Adjusted it",
    "choose": "Chose an alternative",
    "reject": "Rejected it",
    "skip": "Skipped it",
    "refer": "Referred it to an admin",
    "comment": "Commented",
    "add": "Added it",
    "split": "Split a span",
    "merge": "Merged spans",
    "undo": "Undid a decision",
}
_WHOLE_DOCUMENT = (
    "documents.added",
    "documents.removed",
    "documents.restored",
    "document.erased",
    "decision.approve",
)
_PLACES = {"queue": "in the queue", "document": "in the document", "bulk": "in bulk"}


@dataclass(frozen=True)
class Surroundings:
    """The stretch of a document that holds every version of a span."""

    text: str
    offset: int

    def cut(self, start: int, end: int) -> str:
        return self.text[max(start - self.offset, 0) : end - self.offset]

    def quoted(self, place: dict[str, Any] | None) -> dict[str, Any] | None:
        if not place:
            return None
        if place["start"] is None:
            return place
        pieces = place["parts"] or [(place["start"], place["end"])]
        return place | {"text": " … ".join(self.cut(*piece) for piece in pieces) if self.text else ""}


def story(*, project: Project, user: User, span_id: int) -> dict[str, Any]:
    spans = Answer.objects.filter(project=project).select_related("document", "policy__created_by")
    span = spans.defer("document__text", "document__meta", "policy__scorer").filter(id=span_id).first()
    if span is None:
        raise Http404("The project has no such span.")
    document = span.document
    erased = document.state == Document.State.ERASED
    predictions = list(document.predictions.filter(answer=span).select_related("run").order_by("id"))
    decisions = list(span.decisions.select_related("user", "remark", "undone_by", "policy").order_by("id"))
    window = Surroundings("", 0) if erased else _window(span, predictions, decisions)
    reader, proposers = Reader(project, user, via="evidence"), Proposers(project)
    if not erased:
        reader.log([document.id])
    told = [_decision(decision, window) for decision in decisions]
    routed = next((prediction for prediction in predictions if prediction.id == span.prediction_id), None)
    return {
        "span": span,
        "document": document,
        "name": in_words(span.label),
        "page": page_at(document.pages, span.start) if document.pages and span.start is not None else None,
        "erased": erased,
        "removed": document.state == Document.State.REMOVED,
        "passage": _passage(span, window),
        "verdict": _verdict(span, decisions, erased),
        "predictions": [_prediction(prediction, span, window, proposers) for prediction in predictions],
        "reasons": _reasons(span, routed),
        "threshold": span.policy and span.policy.threshold_for(span.source, span.label),
        "is_earned": span.policy and span.policy.earned_threshold(span.source, span.label) is not None,
        "items": span.document.items.filter(answer=span).order_by("id"),
        "decisions": told,
        "predecessors": document.answers.filter(successors__contains=[span.id]).values_list("id", flat=True),
        "events": _events(span, predictions, reader),
    }


def _window(span: Answer, predictions: list[Prediction], decisions: list[Decision]) -> Surroundings:
    places = [vars(span), *map(vars, predictions), *(a for p in predictions for a in p.alternatives)]
    places += [place for d in decisions for place in (d.before.get("span"), d.after) if place]
    places = [place for place in (*places, *map(vars, ends_of(span))) if place["start"] is not None]
    if not places:
        return Surroundings("", 0)
    start = max(min(place["start"] for place in places) - CONTEXT, 0)
    return Surroundings(
        excerpt(span.document_id, start, max(place["end"] for place in places) + CONTEXT), start
    )


def _passage(answer: Answer, window: Surroundings) -> list[tuple[str, bool]]:
    """The text around its place, or around its spans, in pieces that are each marked or not."""
    spans = [answer.span] if answer.span else ends_of(answer)
    parts = sorted(tuple(part) for span in spans for part in span.parts or [(span.start, span.end)])
    if not parts:
        return []
    pieces, at = [], parts[0][0] - CONTEXT
    for start, end in parts:
        pieces += [(window.cut(at, max(at, start)), False), (window.cut(max(at, start), end), True)]
        at = max(at, end)
    before = "…" if parts[0][0] > CONTEXT else ""
    after = "…" if at + CONTEXT < answer.document.length else ""
    return [(before, False), *pieces, (window.cut(at, at + CONTEXT) + after, False)]


def _verdict(span: Answer, decisions: list[Decision], erased: bool) -> str:
    """The answer in one sentence."""
    if span.document.state == Document.State.REMOVED:
        return "Its document was removed from the project. An admin can restore it."
    if erased:
        return "Its document was erased. The decisions and events remain, and quote nothing."
    if span.removal_id:
        return "Its label was removed from the project. An admin can restore it."
    if span.overridden and span.status == Span.Status.RETIRED:
        return "It is not a record while a span that it rests on is gone, or another value fills its cell."
    standing = [d for d in decisions if d.resolves and not d.undoes_id and not hasattr(d, "undone_by")]
    if standing:
        last = standing[-1]
        return (
            f"{last.user.username} {_VERBS.get(last.action, last.action).lower()} {_PLACES[last.source]}, "
            f"on {last.created_at:%Y-%m-%d at %H:%M} UTC."
        )
    if span.settled == Span.Settled.IMPORT:
        return "An admin imported it as ground truth. Nobody has reviewed it here."
    if span.status == Span.Status.AUTO_ACCEPTED and span.policy and span.confidence is not None:
        return (
            f"Policy {span.policy.version} accepted it: it had no flag, and its confidence of "
            f"{span.confidence:.3f} reached the threshold of {span.policy.threshold:.3f}. No person has "
            "verified it."
        )
    if span.status == Span.Status.AUTO_ACCEPTED:
        return "Nothing was found for it, and no person has looked."
    if span.status == Span.Status.RETIRED:
        return "It is not a record: a later run no longer found it, or the decision that made it was undone."
    return "It is waiting for a reviewer, and is not yet a record."


def _reasons(span: Answer, routed: Prediction | None) -> list[str]:
    """Why the policy did not accept it."""
    if routed is None or span.policy is None:
        return []
    was_held = span.unproven and span.items.filter(reason=Item.Reason.DOUBT).exists()
    flags = as_unproven(routed.flags) if was_held else routed.flags
    threshold = span.policy.threshold_for(span.source, span.label)
    found = [explain(code) for code in reasons(span.confidence, flags, threshold)]
    return [*found, "Automatic acceptance was suspended."] if span.policy.holds_all else found


def _prediction(
    prediction: Prediction, span: Answer, window: Surroundings, proposers: Proposers
) -> dict[str, Any]:
    said = (
        prediction if prediction.start is None else shapes.predicted(prediction, window.text, window.offset)
    )
    calls = span.document.calls.filter(run=prediction.run_id).order_by("id")
    return {
        "row": prediction,
        "said": said,
        "proposer": proposers.of(prediction.run_id, prediction.engines),
        "engines": proposers.all_named(prediction.run.engines),
        "routed": prediction.id == span.prediction_id,
        "checks": [(flag, explain(flag)) for flag in prediction.flags],
        "calls": calls[:MAX_CALLS],
        "more_calls": max(calls.count() - MAX_CALLS, 0),
    }


def _decision(decision: Decision, window: Surroundings) -> dict[str, Any]:
    before, after = decision.before.get("span"), decision.after
    return {
        "row": decision,
        "moved": after and any(before[name] != after[name] for name in ("start", "end", "parts", "label")),
        "verb": _VERBS.get(decision.action, decision.action),
        "place": _PLACES[decision.source],
        "before": window.quoted(before),
        "after": window.quoted(after),
        "remark": getattr(decision, "remark", None),
        "undone": hasattr(decision, "undone_by"),
    }


def _events(span: Answer, predictions: list[Prediction], reader: Reader) -> list[Entry]:
    """The events of the span, its runs and its document, with the state in which each left it."""
    events = Event.objects.filter(project_id=span.project_id, documents__contains=[span.document_id])
    found = []
    mentions = "|".join([f'"(id|span|cell|link)":{span.id}', *(f'"run":{p.run_id}' for p in predictions)])
    wanted = Q(payload__regex=f"({mentions})[,}}]") | Q(action__in=_WHOLE_DOCUMENT)
    for event in events.filter(wanted).order_by("sequence"):
        said = orjson.loads(event.payload)
        is_changed = any(state["id"] == span.id for state in states_of(said))
        if is_changed or said["data"].get("span", span.id) == span.id:
            found.append(event)
    return reader.entries(found, only=span.id)
