"""The evaluation pages. Whatever needs SciPy is imported on first use, so that an idle server stays small."""

from dataclasses import replace
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from extraction.scoring.metrics.matches import Match
from extraction.spans import Document, quote
from reviewapp.audit.chain import log_access
from reviewapp.projects.access import AUDIT, Request, project_view
from reviewapp.projects.forms import cleaned
from reviewapp.projects.models import Project
from reviewapp.quality.evaluation.forms import ExamplesForm, ScopeForm
from reviewapp.quality.evaluation.link_scores import link_scores

PAGE = 50
_CONTEXT = 60
KINDS = {
    "start": "Wrong start",
    "end": "Wrong end",
    "both": "Both edges wrong",
    "label": "Wrong label",
    "spurious": "Spurious",
    "missed": "Missed",
    "exact": "Exactly right",
    "better": "Got better",
    "worse": "Got worse",
}


def _page(request: Request, project: Project, name: str, **context: Any) -> HttpResponse:
    return render(request, f"evaluation/{name}.html", {"project": project, "tab": "evaluation", **context})


@require_safe
@project_view(AUDIT)
def evaluation(request: Request, project: Project) -> HttpResponse:
    from extraction.scoring.metrics.scores import SCORES, look_up, score
    from reviewapp.quality.evaluation.marks import LATEST_DOCUMENTS, Scope, compare_runs, marked

    form = ScopeForm(project, request.GET)
    choice = dict(cleaned(form))
    baseline, earlier, comparison = choice.pop("baseline"), None, None
    scope = Scope(**choice)
    if baseline is None:
        report = score(marked(project, scope))
    else:
        before, after, comparison = compare_runs(project, replace(scope, run=baseline), scope)
        report, earlier = score(after), score(before)
    scores = [
        {
            "name": name.replace(".", " ").replace("_", " ").capitalize().replace("f1", "F1"),
            "value": look_up(report, name),
            "interval": report["intervals"][name],
            "before": earlier and look_up(earlier, name),
        }
        for name in SCORES
    ]
    labels = [
        (label, row, row["intervals"]["exact.f1"]) for label, row in [*report["labels"].items(), ("", report)]
    ]
    context = {"report": report, "scores": scores, "labels": labels, "comparison": comparison}
    context["links"] = link_scores(project) if scope == Scope() else None
    latest = scope.dataset is None and LATEST_DOCUMENTS
    return _page(request, project, "evaluation", form=form, latest=latest, **context)


@require_safe
@project_view(AUDIT)
def examples(request: Request, project: Project) -> HttpResponse:
    from reviewapp.quality.evaluation.marks import Scope, listed

    choice, wanted = dict(cleaned(ScopeForm(project, request.GET))), cleaned(ExamplesForm(request.GET))
    baseline, skip = choice.pop("baseline"), wanted["skip"] or 0
    found = listed(project, Scope(**choice), baseline, wanted["kind"], wanted["label"], skip, PAGE + 1)
    log_access(project, request.user.username, (c.document.line or 0 for c in found[:PAGE]), "evaluation")
    rows = [{"document": c.document, "sides": _sides(c.document, c.before, c.after)} for c in found[:PAGE]]
    more = skip + PAGE if len(found) > PAGE else None
    return _page(
        request, project, "examples", rows=rows, title=KINDS[wanted["kind"]], label=wanted["label"], more=more
    )


def _sides(document: Document, before: Match | None, after: Match | None) -> list[dict[str, str]]:
    text, either = document.text, after or before
    sides = {
        "Decided": either and either.gold,
        "Before": before and before.predicted,
        "Predicted": after and after.predicted,
    }
    spans = {name: span for name, span in sides.items() if span}
    start = max(min(span.start for span in spans.values()) - _CONTEXT, 0)
    end = max(span.end for span in spans.values()) + _CONTEXT
    return [
        {
            "name": name,
            "label": span.label,
            "left": text[start : span.start],
            "text": quote(text, span.start, span.end, span.parts),
            "right": text[span.end : end],
        }
        for name, span in spans.items()
    ]
