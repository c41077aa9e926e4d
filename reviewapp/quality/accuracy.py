"""The dashboard's figures on how right the spans are."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

import numpy as np
from django.db.models import Count, Exists, F, OuterRef, Q

from extraction.scoring.metrics import diagnostics
from extraction.scoring.metrics.estimates import Estimate, ratio
from extraction.scoring.metrics.trade_offs import trade_off
from extraction.scoring.weights import Case
from reviewapp.db.rows import query
from reviewapp.projects.models import Project
from reviewapp.quality.population import Population, Row
from reviewapp.quality.statement import MIN_CHECKS
from reviewapp.review.models import Decision, Item, Span

MIN_DECISIONS = MIN_CHECKS
_UNSEEN_BY_DOCUMENT = """
SELECT unseen, count(*) FROM (
    SELECT count(*) AS unseen FROM review_answer WHERE project_id = %s AND status = 'auto_accepted'
    GROUP BY document_id
) documents GROUP BY 1
"""


def _case(spans: Population, row: Row, score: float) -> Case:
    wrong = None if row.right is None else not row.right
    return Case(row.document, score, wrong, 1.0, row.raw, row.label, spans.count(row), spans.group(row))


def _enough(estimate: Estimate, least: int = MIN_DECISIONS) -> Estimate:
    return (
        estimate if estimate.count >= least and estimate.low is not None else Estimate(count=estimate.count)
    )


def acceptance(spans: Population) -> dict[str, Any]:
    """The share of the predicted spans that was accepted automatically, in all and by label."""
    everything = sum(map(spans.count, spans.rows))
    accepted = sum(spans.count(row) for row in spans.rows if row.accepted)
    return {"share": accepted / everything if everything else None, "labels": _accepted_by_label(spans)}


def unseen_by_document(project: Project) -> list[tuple[int, int]]:
    """How many documents have one answer that stands accepted unseen, how many have two, and so on."""
    return sorted(query(_UNSEEN_BY_DOCUMENT, project.id, prepared=False))


def _accepted_by_label(spans: Population) -> dict[str, float]:
    sums: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for row in spans.rows:
        sums[row.label][0] += spans.count(row) * row.accepted
        sums[row.label][1] += spans.count(row)
    return {label: accepted / total for label, (accepted, total) in sorted(sums.items())}


def recall(project: Project) -> dict[str, Any]:
    """Of the true spans in documents drawn at random and read in full, the share that an engine proposed."""
    checks = Item.objects.filter(
        project=project, reason=Item.Reason.DOCUMENT_CHECK, state=Item.State.DONE, document__complete=True
    )
    chances = dict(checks.order_by("-id").values_list("document", "chance")[:2000])
    added = Exists(Decision.objects.filter(answer=OuterRef("id"), action="add"))
    rows = list(
        Span.objects.filter(document__in=chances, status=Span.Status.VERIFIED)
        .exclude(settled=Span.Settled.IMPORT)
        .values_list("document")
        .annotate(total=Count("id"), missed=Count("id", filter=Q(added)))
        .annotate(found=F("total") - F("missed"))
    )
    weight = np.array([1 / chances[row[0]] for row in rows])
    totals, found = np.array([row[1] for row in rows]), np.array([row[3] for row in rows])
    most = (weight * totals).sum() ** 2 / (weight**2 * totals).sum() if rows else None
    estimate = ratio(weight * found, weight * totals, int(totals.sum()), most)
    return asdict(_enough(estimate)) | {"documents": len(chances)}


def calibration(spans: Population) -> dict[str, Any]:
    """Reliability, and error against coverage, of the scores that spans were routed on."""
    scored = [(row, _case(spans, row, row.score)) for row in spans.rows if row.score is not None]
    decided = sum(row.right is not None for row, _ in scored)
    if decided < MIN_DECISIONS:
        return {"decisions": decided, "error": None, "reliability": [], "trade_off": []}
    bands = diagnostics.reliability([case for _, case in scored])
    scores, right, weights = zip(*((b.score, b.right.value or 0.0, b.weight) for b in bands), strict=True)
    eligible = [case for row, case in scored if row.unflagged]
    share = sum(case.count for case in eligible) / sum(map(spans.count, spans.rows))
    return {
        "decisions": decided,
        "error": diagnostics.calibration_error(scores, right, weights),
        "reliability": [
            {"low": b.low, "high": b.high, "score": b.score, "right": asdict(_enough(b.right, 5))}
            for b in bands
        ],
        "trade_off": [asdict(p) | {"coverage": p.coverage * share} for p in trade_off(eligible)],
    }


def confidence(project: Project, spans: Population) -> dict[str, Any]:
    """The engines' own scores by day and version, and whether the latest differ from those before."""
    versions = dict(project.runs.values_list("id", "engines"))
    by_day, by_engine = defaultdict(list), defaultdict(list)
    for row in sorted(spans.rows, key=lambda row: row.prediction):
        if row.drawn and row.raw is not None:
            by_day[row.day, row.engine, versions.get(row.run, {}).get(row.engine, "")].append(row.raw)
            by_engine[row.engine].append(row.raw)
    drifts = []
    for engine, scores in by_engine.items():
        cut = len(scores) - min(max(len(scores) // 5, 100), 300)
        earlier, recent = scores[: max(cut, 0)], scores[max(cut, 0) :]
        if diagnostics.drift(earlier, recent):
            drifts.append(
                {"engine": engine, "earlier": float(np.mean(earlier)), "recent": float(np.mean(recent))}
            )
    days = [
        {
            "day": day.isoformat(),
            "engine": engine,
            "version": version,
            "mean": float(np.mean(s)),
            "spans": len(s),
        }
        for (day, engine, version), s in sorted(by_day.items())
    ]
    return {"days": days[-180:], "drift": drifts}
