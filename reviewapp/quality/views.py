"""The quality pages. Whatever needs SciPy is imported on first use, so that an idle server stays small."""

from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from extraction.scoring.metrics.matches import Match
from extraction.spans import Document, quote
from reviewapp.audit.chain import log_access
from reviewapp.db.paging import page_of
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_view
from reviewapp.projects.models import Project
from reviewapp.quality import calllog, dashboard, samples, summaries
from reviewapp.quality.forms import (
    ByHandForm,
    CallsForm,
    DrawForm,
    ExamplesForm,
    ScopeForm,
    TargetForm,
    cleaned,
)
from reviewapp.quality.templatetags.quality import level
from reviewapp.runs.models import Call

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
    return render(request, f"quality/{name}.html", {"project": project, "page": name, **context})


@require_safe
@project_view(AUDIT)
def overview(request: Request, project: Project) -> HttpResponse:
    figures = summaries.figures(project)
    plots = dashboard.plots(figures) if "acceptance" in figures else []
    return _page(request, project, "dashboard", figures=figures, plots=plots, form=DrawForm())


@require_POST
@project_view(MANAGE)
def draw_documents(request: Request, project: Project) -> HttpResponse:
    count = samples.queue_documents(project=project, user=request.user, **cleaned(DrawForm(request.POST)))
    messages.success(request, f"Documents queued to be read in full: {count:,}.")
    return redirect("quality", project.slug)


@require_safe
@project_view(AUDIT)
def policy(request: Request, project: Project) -> HttpResponse:
    current = summaries.describe_policy(project.policy)
    context: dict[str, Any] = {"form": TargetForm(request.GET if "max_error" in request.GET else None)}
    if context["form"].is_valid():
        from reviewapp.quality.certificates import preview

        found = preview(project, *context["form"].shares()).as_json()
        context |= {"preview": found, "plot": dashboard.trade_off(found["trade_off"], found["max_error"])}
    by_hand = ByHandForm(initial={"threshold": current["threshold"], "learned": current["score"] != "raw"})
    history = project.policies.defer("scorer").select_related("created_by").order_by("-version")[:PAGE]
    return _page(request, project, "policy", policy=current, by_hand=by_hand, history=history, **context)


@require_POST
@project_view(MANAGE)
def certify(request: Request, project: Project) -> HttpResponse:
    from reviewapp.quality import certificates

    max_error, confidence = TargetForm(request.POST).shares()
    outcome = certificates.certify(
        project=project,
        user=request.user,
        max_error=max_error,
        confidence=confidence,
        release="release" in request.POST,
    )
    if outcome["certified"]:
        released = "Waiting items that pass it are being released." if outcome["releasing"] else ""
        messages.success(request, f"The threshold {level(outcome['threshold'])} is certified. {released}")
    else:
        queued = f"Spans newly drawn to the front of the queue: {outcome['queued']:,}."
        messages.warning(request, f"No threshold can be certified yet, so the policy is unchanged. {queued}")
    return redirect("policy", project.slug)


@require_POST
@project_view(MANAGE)
def set_by_hand(request: Request, project: Project) -> HttpResponse:
    from reviewapp.quality import certificates

    made = certificates.set_by_hand(project=project, user=request.user, **cleaned(ByHandForm(request.POST)))
    messages.success(request, f"The threshold is {level(made.threshold)}, uncertified.")
    return redirect("policy", project.slug)


@require_safe
@project_view(AUDIT)
def evaluation(request: Request, project: Project) -> HttpResponse:
    from extraction.scoring.metrics.scores import SCORES, look_up, score
    from reviewapp.quality.evaluation import LATEST_DOCUMENTS, Scope, compare_runs, marked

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
    latest = scope.dataset is None and LATEST_DOCUMENTS
    return _page(request, project, "evaluation", form=form, latest=latest, **context)


@require_safe
@project_view(AUDIT)
def examples(request: Request, project: Project) -> HttpResponse:
    from reviewapp.quality.evaluation import Scope, listed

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


@require_safe
@project_view(AUDIT)
def calls(request: Request, project: Project) -> HttpResponse:
    choice = cleaned(CallsForm(request.GET))
    page = page_of(calllog.calls(project, **choice), "-id", request.GET.get("after", ""))
    form = CallsForm(initial={"validation": choice["validation"]})
    return _page(request, project, "calls", rows=page.rows, page=page, form=form)


@require_safe
@project_view(AUDIT)
def call(request: Request, project: Project, id: int) -> HttpResponse:
    found = calllog.calls(project).filter(id=id).first()
    if found is None:
        raise Http404("The project has no such call.")
    output, document = Call.objects.values_list("output", "document").get(id=id)
    log_access(project, request.user.username, [document], "call")
    facts = [
        (name.removesuffix("_id").replace("_", " ").capitalize(), value) for name, value in found.items()
    ]
    return _page(request, project, "call", id=id, facts=facts[1:], output=output, document=document)


@require_safe
@project_view(AUDIT)
def export_calls(request: Request, project: Project) -> StreamingHttpResponse:
    validation = cleaned(CallsForm(request.GET))["validation"]
    return calllog.export(project, request.user, request.GET.get("format", "jsonl"), validation)
