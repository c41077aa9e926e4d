"""What the Models page shows: the learning curve, what more labelling would bring, and disputed decisions."""

import math
from collections.abc import Sequence
from typing import Any

from reviewapp.accounts.models import User
from reviewapp.audit.chain import log_access
from reviewapp.documents.snippets import Snippets
from reviewapp.documents.texts import documents_of
from reviewapp.projects.models import Project
from reviewapp.projects.plots import Plot, Series
from reviewapp.review.models import Span
from reviewapp.training.models import ModelVersion

_USUAL = 0.14  # The share of errors that twice the documents remove, on the corpora that were measured.
_MOST_LABELS, _MOST_DISPUTES = 4, 30
_DID = {"verified": "Verified", "rejected": "Rejected", "unmarked": "Left unmarked"}


def f1_of(scores: dict[str, Any] | None) -> float | None:
    """Of the spans, or else of the fields. A field's own scores are such a row too."""
    own = scores or {}
    rows = (own.get("exact"), own.get("fields"), own)
    return next((row["f1"] for row in rows if row and row.get("f1") is not None), None)


def _by_label(version: ModelVersion) -> dict[str, Any]:
    return {**version.scores.get("labels", {}), **version.scores.get("fields", {}).get("labels", {})}


def learning_curve(versions: Sequence[ModelVersion]) -> Plot:
    by_label = _by_label(versions[-1])
    labels = sorted(by_label, key=lambda label: -by_label[label]["gold"])
    columns = {"All labels": [f1_of(version.scores) for version in versions]}
    columns |= {name: [f1_of(_by_label(v).get(name)) for v in versions] for name in labels}
    drawn = list(columns.items())[: 1 if len(labels) < 2 else 1 + _MOST_LABELS]
    return Plot(
        "Learning curve",
        "The score on documents that each version did not learn from.",
        "It appears once enough documents have been read in full to set some aside for a test.",
        ["Documents", *columns],
        [
            [f"{version.documents:,}", *("–" if f1 is None else f"{f1:.3f}" for f1 in scores)]
            for version, *scores in zip(versions, *columns.values(), strict=True)
        ],
        [Series(name, list(enumerate(scores))) for name, scores in drawn],
        "Documents learned from",
        [f"{version.documents:,}" for version in versions],
        shares=True,
    )


def projection(versions: Sequence[ModelVersion]) -> dict[str, Any] | None:
    """The F1 to expect from twice the documents: halfway between this project's slope and the usual one."""
    points = [(v.documents, f1) for v in versions if (f1 := f1_of(v.scores)) is not None and f1 < 1]
    if not points:
        return None
    (size, f1), gain = points[-1], _USUAL
    if earlier := next((point for point in reversed(points) if point[0] <= size / 2), None):
        own = 1 - ((1 - f1) / (1 - earlier[1])) ** (1 / math.log2(size / earlier[0]))
        gain = (min(max(own, 0), 0.4) + _USUAL) / 2
    return {"more": size, "now": f1, "then": f1 + gain * (1 - f1)}


def disputes(project: Project, user: User, version: ModelVersion) -> list[dict[str, Any]]:
    """The strongest that still stand: one whose decision has been changed since is left out."""
    documents = documents_of(project).filter(id__among={row["document"] for row in version.disputes})
    present = set(documents.values_list("id", flat=True))
    spans = Span.objects.filter(document__among=present, status__in=("verified", "rejected"))
    statuses = {(s.document_id, s.start, s.end, s.label): s.status for s in spans}
    rows = [
        row
        for row in version.disputes
        if row["document"] in present
        and statuses.get((row["document"], *row["span"]), "unmarked") == row["kind"]
    ][:_MOST_DISPUTES]
    places = [
        (row["document"], *place[:2]) for row in rows for place in (row["span"], row["instead"]) if place
    ]
    texts = Snippets(places)
    log_access(project, user.username, texts.names, "search")
    return [
        row
        | {"did": _DID[row["kind"]], "snippet": texts.snippet(row["document"], [row["span"][:2]])}
        | {"preferred": row["instead"] and texts.slice(row["document"], *row["instead"][:2])}
        for row in rows
    ]
