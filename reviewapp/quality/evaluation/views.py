"""The evaluation pages. Whatever needs SciPy is imported on first use, so that an idle server stays small."""

from itertools import islice
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from extraction.records.names import in_words
from extraction.scoring.metrics.fields import VALUE_ERRORS
from extraction.scoring.metrics.matches import Match
from extraction.spans import Document, quote
from reviewapp.audit.chain import log_access
from reviewapp.projects.access import AUDIT, Request, project_view
from reviewapp.projects.forms import cleaned
from reviewapp.projects.models import Project
from reviewapp.quality.evaluation.forms import ExamplesForm, ScopeForm
from reviewapp.quality.evaluation.link_scores import link_scores

PAGE = 50
_WORSE_SHOWN = 20
_CONTEXT = 60
KINDS = {
    "start": "Wrong start",
    "end": "Wrong end",
    "both": "Both edges wrong",
    "label": "Wrong label",
    "spurious": "Spurious",
    "missed": "Missed",
    "wrong": "Wrong value",
    "invented": "Invented",
    "exact": "Exactly right",
    "better": "Got better",
    "worse": "Got worse",
}


def _page(request: Request, project: Project, name: str, **context: Any) -> HttpResponse:
    return render(request, f"evaluation/{name}.html", {"project": project, **context})


@require_safe
@project_view(AUDIT)
def evaluation(request: Request, project: Project) -> HttpResponse:
    from extraction.scoring.metrics.scores import SCORES, look_up
    from reviewapp.quality.evaluation.cases import changed_values
    from reviewapp.quality.evaluation.marks import LATEST_DOCUMENTS, Scope, marked, marked_twice
    from reviewapp.quality.evaluation.reports import comparison_of, report_of

    form = ScopeForm(project, request.GET)
    choice = dict(cleaned(form))
    baseline, earlier, comparison, worse = choice.pop("baseline"), None, None, []
    scope = Scope(**choice)
    if baseline is None:
        report = report_of(project, marked(project, scope))
    else:
        before, after, left_out = marked_twice(project, baseline, scope)
        comparison = comparison_of(project, before, after, left_out)
        report, earlier = comparison["after"], comparison["before"]
        worse = list(islice(changed_values(before, after, "worse"), _WORSE_SHOWN))
        log_access(project, request.user.username, (case.document.line or 0 for case in worse), "evaluation")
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
    context: dict[str, Any] = {"report": report, "scores": scores, "labels": labels, "comparison": comparison}
    if (fields := (comparison or report).get("fields")) and fields["labels"]:
        context |= {"fields": fields, "field_rows": _field_rows(fields), "cases": worse}
    context["links"] = link_scores(project) if scope == Scope() else None
    latest = scope.dataset is None and LATEST_DOCUMENTS
    return _page(request, project, "evaluation", form=form, latest=latest, **context)


@require_safe
@project_view(AUDIT)
def examples(request: Request, project: Project) -> HttpResponse:
    from reviewapp.quality.evaluation.cases import listed_spans, listed_values
    from reviewapp.quality.evaluation.marks import Scope

    choice, wanted = dict(cleaned(ScopeForm(project, request.GET))), cleaned(ExamplesForm(request.GET))
    baseline, skip = choice.pop("baseline"), wanted["skip"] or 0
    asked = (project, Scope(**choice), baseline, wanted["kind"], wanted["label"], skip, PAGE + 1)
    cases, changes = (listed_values(*asked), []) if wanted["values"] else ([], listed_spans(*asked))
    documents = [case.document for case in cases] + [change.document for change in changes]
    log_access(project, request.user.username, (own.line or 0 for own in documents[:PAGE]), "evaluation")
    rows = [{"document": c.document, "sides": _sides(c.document, c.before, c.after)} for c in changes[:PAGE]]
    label = in_words(wanted["label"]) if wanted["values"] else wanted["label"]
    context = {"rows": rows, "cases": cases[:PAGE], "more": skip + PAGE if len(documents) > PAGE else None}
    return _page(request, project, "examples", title=KINDS[wanted["kind"]], label=label, **context)


def _field_rows(fields: dict[str, Any]) -> list[tuple[str, dict[str, Any], list[tuple[str, int]]]]:
    rows = [*fields["labels"].items(), ("", fields)]
    return [(name, row, [(kind, row[kind]) for kind in VALUE_ERRORS]) for name, row in rows]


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
