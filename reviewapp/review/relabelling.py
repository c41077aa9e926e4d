"""What a label's new name does to spans and predictions."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import pgtrigger

from reviewapp.db.tables import update_rows
from reviewapp.documents.relabellers import Relabelling, relabeller, settings_relabeller
from reviewapp.projects.models import Project
from reviewapp.review.models import Issue, Item, Prediction, Span
from reviewapp.review.shapes import State, audited

RETIRED = Span.Status.RETIRED.value


@relabeller
def relabel_spans(change: Relabelling) -> None:
    """Of two spans that would be the same, one is retired in favour of the other."""
    spans = Span.objects.filter(document__among=change.documents)
    spans.filter(label=change.old, status=RETIRED).update(label=change.new)
    places = defaultdict(list)
    for span in spans.filter(label__in=[change.old, change.new]).exclude(status=RETIRED).order_by("id"):
        places[span.document_id, *State.of(span).place[:3]].append(span)
    changed = []
    for rivals in places.values():
        if any(span.label == change.old for span in rivals):
            kept = max(rivals, key=lambda span: _claim(span, change.new))
            changed += [
                _revised(change, span, kept)
                for span in rivals
                if span is not kept or span.label == change.old
            ]
    update_rows(Span, ["label", "status", "settled", "successors", "version"], changed)
    retired = [span.id for span in changed if span.status == RETIRED]
    waiting = Item.objects.filter(span__among=retired, state=Item.State.OPEN)
    waiting.update(state=Item.State.WITHDRAWN, holder=None, lease_ends=None)
    change.merged += len(retired)


def _claim(span: Span, new: str) -> tuple[bool, ...]:
    """A span rejected under the old label may have been rejected for that label, so it gives way."""
    rejected, own = span.status == Span.Status.REJECTED, span.label == new
    by_hand = span.settled == Span.Settled.PERSON
    return (
        span.status == Span.Status.VERIFIED,
        rejected and own,
        not rejected,
        by_hand,
        bool(span.settled),
        own,
    )


def _revised(change: Relabelling, span: Span, kept: Span) -> Span:
    was = span.status
    change.changed += span.label == change.old
    span.label = change.new
    if span is not kept:
        span.status, span.settled, span.successors = RETIRED, "", [kept.id]
    # A waiting span keeps its version, so that the answer of a reviewer who is looking at it still counts.
    if span.status != Span.Status.NEEDS_REVIEW:
        span.version += 1
        change.spans.append(audited(span, change.documents[span.document_id].salt) | {"was": was})
    return span


@relabeller
def relabel_predictions(change: Relabelling) -> None:
    """This is the one change that a prediction ever takes, so that it can still be compared with its span."""
    named = [{"label": change.old}]
    predictions = Prediction.objects.filter(document__among=change.documents)
    offering = list(predictions.filter(alternatives__contains=named).only("alternatives"))
    suggesting = list(Item.objects.filter(document__among=change.documents, suggested__contains=named))
    _rename_in(change, (row.alternatives for row in offering))
    _rename_in(change, (row.suggested or [] for row in suggesting))
    with pgtrigger.ignore("review.Prediction:no_change"):
        predictions.filter(label=change.old).update(label=change.new)
        update_rows(Prediction, ["alternatives"], offering)
    update_rows(Item, ["suggested"], suggesting)
    Issue.objects.filter(document__among=change.documents, label=change.old).update(label=change.new)


def _rename_in(change: Relabelling, lists: Iterable[list[dict[str, Any]]]) -> None:
    for alternatives in lists:
        for alternative in alternatives:
            if alternative.get("label") == change.old:
                alternative["label"] = change.new


@settings_relabeller
def forget_corrections(project: Project, old: str, new: str) -> None:
    """They name labels, and are learned again."""
    Project.objects.filter(id=project.id).update(corrections=[])
