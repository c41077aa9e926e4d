"""GET /metrics: Prometheus's view of each project that the token's user may audit."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from reviewapp.accounts.credentials import user_for_token
from reviewapp.projects.access import projects_of
from reviewapp.projects.counts import counts
from reviewapp.projects.models import Project
from reviewapp.quality import summaries

_TALLIES = {
    "document": ("documents", "Documents, by state.", "state"),
    "span": ("spans", "Spans, by status.", "status"),
    "item": ("items", "Review items, by state.", "state"),
    "decision": ("decisions_total", "Decisions, by action.", "action"),
}
_UNREVIEWED = {
    "count": "Answers that stand accepted unseen.",
    "at_most_wrong": "How many of them can be wrong, at 95% confidence.",
    "checks_needed": "Random checks that it takes to show that they hold the limit.",
}
_CALLS = {
    "calls": "Model calls",
    "failures": "Replies that failed validation",
    "retries": "Corrections asked for",
    "transport_retries": "Requests sent again",
    "prompt_tokens": "Prompt tokens",
    "completion_tokens": "Completion tokens",
}

Sample = tuple[str, str, dict[str, str], float | None]  # Name, help, labels, value.


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    user = user_for_token(token) if scheme.lower() == "bearer" else None
    if user is None:
        message = "Send Authorization: Bearer TOKEN, with the token of an auditor or an admin.\n"
        return HttpResponse(message, "text/plain", status=401, headers={"WWW-Authenticate": "Bearer"})
    registry = CollectorRegistry(auto_describe=False)
    registry.register(_Collector([project for project in projects_of(user) if project.can_audit]))  # type: ignore[arg-type]
    return HttpResponse(generate_latest(registry), CONTENT_TYPE_LATEST)


class _Collector:
    def __init__(self, projects: list[Project]) -> None:
        self.projects = projects

    def collect(self) -> Iterator[Any]:
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

        families: dict[str, Any] = {}
        for project in self.projects:
            for name, text, labels, value in _samples(project):
                if value is None:
                    continue
                if name not in families:
                    family = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
                    families[name] = family(f"spanreview_{name}", text, labels=["project", *labels])
                families[name].add_metric([project.slug, *labels.values()], float(value))
        yield from families.values()


def _samples(project: Project) -> Iterator[Sample]:
    tally, figures = counts(project.id), summaries.figures(project)
    for kind, state in sorted({key[:2] for key in tally.tally} | {("item", "open"), ("document", "pending")}):
        name, text, label = _TALLIES[kind]
        yield name, text, {label: state}, tally.of(kind, state)
    for state, count in project.jobs.values_list("state").annotate(count=Count("id")):
        yield "jobs", "Jobs that are owed, by state.", {"state": state}, count
    policy = figures["policy"]
    yield "policy_threshold", "The threshold in force.", {}, policy["threshold"]
    yield "policy_certified", "1 if the threshold is certified.", {}, policy["certified"]
    yield "policy_suspended", "1 if automatic acceptance is suspended.", {}, bool(policy["suspension"])
    for name, text in _UNREVIEWED.items():
        yield f"unreviewed_{name}", text, {}, figures["unreviewed"][name]
    if "acceptance" not in figures:
        return
    yield "accepted_ratio", "The share of spans accepted automatically.", {}, figures["acceptance"]["share"]
    yield (
        "confidence_drift",
        "1 if an engine's scores have shifted.",
        {},
        bool(figures["confidence"]["drift"]),
    )
    for bound in ("value", "low", "high"):
        error = figures["acceptance"]["error"][bound]
        yield (
            "accepted_error_ratio",
            "The error of accepted spans, from spot checks.",
            {"bound": bound},
            error,
        )
        yield "recall_ratio", "Recall, from document checks.", {"bound": bound}, figures["recall"][bound]
    for row in figures["calls"]["versions"]:
        labels = {"model": row["model"], "prompt_version": row["prompt_version"]}
        for name, text in _CALLS.items():
            yield f"recent_{name}", f"{text}, in the latest calls.", labels, row[name]
        for name, quantile in (("median_ms", "0.5"), ("p95_ms", "0.95")):
            seconds = None if row[name] is None else row[name] / 1000
            yield (
                "recent_latency_seconds",
                "Latency of the latest calls.",
                labels | {"quantile": quantile},
                seconds,
            )
