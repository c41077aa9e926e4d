"""The dashboard's figures on how right the spans are."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from django.db.models import Count, Exists, F, OuterRef, Q

from extraction.scoring.certificate.trade_offs import trade_off
from extraction.scoring.metrics import diagnostics
from extraction.scoring.metrics.estimates import Estimate, ratio, weighted_share
from extraction.scoring.weights import Case, Evidence
from reviewapp.projects.counts import Counts
from reviewapp.projects.models import Project
from reviewapp.quality.population import Population, Row
from reviewapp.quality.samples import MIN_CHECKS
from reviewapp.review.models import Decision, Item, Span

MIN_DECISIONS = MIN_CHECKS
_UNCHECKED = 0.05  # The share of accepted spans that may be of kinds which no spot check has reached.


def _case(spans: Population, row: Row, score: float) -> Case:
    wrong = None if row.right is None else not row.right
    return Case(row.document, score, wrong, 1.0, row.raw, row.label, spans.count(row), spans.group(row))


def _enough(estimate: Estimate, least: int = MIN_DECISIONS) -> Estimate:
    return (
        estimate if estimate.count >= least and estimate.low is not None else Estimate(count=estimate.count)
    )


def _like_those_standing(spans: Population, project: Project) -> list[Row]:
    """Checks of spans that an earlier policy or model accepted say nothing of those that stand today."""
    rows = [row for row in spans.rows if row.accepted and not row.volunteered]
    standing = [row for row in rows if row.kept is None]
    if not standing:
        return rows
    engines = dict(project.runs.values_list("id", "engines"))
    learned = set(project.policies.filter(scorer__isnull=False).values_list("id", flat=True))
    thresholds: dict[int | None, float] = dict(project.policies.values_list("id", "threshold"))
    kinds: dict[Hashable, float] = {}

    def kind(row: Row) -> Hashable:
        return str(engines.get(row.run)), row.policy in learned

    for row in standing:
        kinds[kind(row)] = min(kinds.get(kind(row), 1.0), thresholds.get(row.policy, 0.0))
    if project.policy.certified:  # What it does not cover went back to review, whichever policy took it.
        kinds = {key: max(lowest, project.policy.threshold) for key, lowest in kinds.items()}
    return [row for row in rows if row.kept is None or (row.score or 0.0) >= kinds.get(kind(row), 2.0)]


def acceptance(project: Project, spans: Population, tally: Counts) -> dict[str, Any]:
    """The error of what was accepted automatically, from random checks alone, and so of the records."""
    rows = _like_those_standing(spans, project)
    # Checks may have been drawn label by label, so each label's stand for its own spans alone.
    cases = [_case(spans, row, row.score or 0.0) for row in rows]
    evidence = Evidence.of([replace(case, group=(case.group, case.label)) for case in cases])
    seen = evidence.decided
    error = weighted_share(
        zip(evidence.document[seen], evidence.wrong[seen], evidence.weight[seen], strict=True)
    )
    unchecked = evidence.count[evidence.share == 0].sum() > _UNCHECKED * evidence.count.sum()
    error = Estimate(count=error.count) if unchecked else _enough(error)
    unseen, verified = tally.of("span", "auto_accepted"), tally.of("span", "verified")
    part = unseen / (unseen + verified or 1)
    value, low, high = (
        None if bound is None else bound * part for bound in (error.value, error.low, error.high)
    )
    everything = sum(map(spans.count, spans.rows))
    by_label = defaultdict(list)
    for row, weight in zip(rows, evidence.weight.tolist(), strict=True):
        if row.right is not None:
            by_label[row.label].append((row.document, not row.right, weight))
    return {
        "share": sum(spans.count(row) for row in spans.rows if row.accepted) / everything
        if everything
        else None,
        "error": asdict(error),
        "records_error": asdict(Estimate(value, low, high, error.count)),
        "spot_checks_wrong": int(evidence.wrong.sum()),
        "labels": [
            {"label": label, "share": share, "error": asdict(_enough(weighted_share(by_label[label])))}
            for label, share in _accepted_by_label(spans).items()
        ],
    }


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
