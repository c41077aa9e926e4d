from dataclasses import replace
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from extraction import spans
from extraction.checks.routing import explain, reasons
from extraction.engines import engine_class, engine_names
from extraction.engines.base import Option
from extraction.errors import EngineError, InputError
from reviewapp.operations import lifecycle
from reviewapp.projects.access import AUDIT, MANAGE, Request, project_view
from reviewapp.projects.models import Project
from reviewapp.projects.setup import check_model_names, update_project
from reviewapp.runs.operations import RERUN
from reviewapp.runs.setups import pipeline_of

LONGEST_TRIAL = 5_000


class EngineForm(forms.Form):
    """Built from the options that an engine declares, so that a plug-in gets its form too."""

    def __init__(self, name: str, project: Project, data: Any) -> None:
        self.engine = engine_class(name)
        super().__init__(data, prefix=name, initial=project.engines.get(name, {}))
        self.summary, self.known_labels = self.engine.summary, self.engine.default_labels
        self.is_on = f"{name}-on" in data if self.is_bound else name in project.engines
        for option in self.engine.options:
            self.fields[option.name] = _field(option)

    def options(self) -> dict[str, Any]:
        """Only what differs from the defaults, so that a better default reaches every project."""
        if not self.is_valid():
            name, [cause, *_] = next(iter(self.errors.items()))
            raise InputError(f"{self.prefix}, {name}: {cause}")
        given = ((option, self.cleaned_data[option.name]) for option in self.engine.options)
        return {option.name: value for option, value in given if value != option.default}


def _field(option: Option) -> forms.Field:
    common: dict[str, Any] = {"initial": option.default, "help_text": option.help}
    if option.choices:
        return forms.ChoiceField(choices=[(choice, choice) for choice in option.choices], **common)
    if isinstance(option.default, bool):
        return forms.BooleanField(required=False, **common)
    if isinstance(option.default, str):
        return forms.CharField(required=False, **common)
    return forms.IntegerField(**common) if isinstance(option.default, int) else forms.FloatField(**common)


def _forms(request: Request, project: Project) -> list[EngineForm]:
    data = request.POST if request.method == "POST" else None
    return [EngineForm(name, project, data) for name in engine_names()]


def _chosen(engine_forms: list[EngineForm]) -> dict[str, dict[str, Any]]:
    return {form.engine.name: form.options() for form in engine_forms if form.is_on}


@project_view(AUDIT, change=MANAGE)
def engines(request: Request, project: Project) -> HttpResponse:
    context: dict[str, Any] = {"project": project, "forms": _forms(request, project)}
    if request.method == "POST":
        try:
            update_project(project=project, user=request.user, engines=_chosen(context["forms"]))
        except (InputError, EngineError, PermissionDenied) as error:
            context["error"] = error
        else:
            messages.success(request, "Saved. To apply it to the documents that are here, search them again.")
            return redirect("engines", project.slug)
    context |= {"runs": project.runs.order_by("-id")[:20], "longest": LONGEST_TRIAL}
    return render(request, "runs/engines.html", context)


@require_POST
@project_view(MANAGE)
def trial(request: Request, project: Project) -> HttpResponse:
    """Runs the settings on the page, saved or not, and stores nothing."""
    text = request.POST.get("text", "").replace("\r\n", "\n")
    try:
        if not 0 < len(text) <= LONGEST_TRIAL:
            raise InputError(f"Give a text of up to {LONGEST_TRIAL:,} characters to try.")
        chosen = _chosen(_forms(request, project))
        check_model_names(request.user, project.engines, chosen)
        project.engines = chosen
        result = replace(pipeline_of(project), trusts_all=project.policy.set_by_hand).run(
            spans.Document(text)
        )
    except (InputError, EngineError, PermissionDenied) as error:
        return render(request, "runs/trial.html", {"error": error})
    threshold = project.policy.threshold
    rows = [
        (span, [explain(code) for code in reasons(span.confidence, span.flags, threshold)])
        for span in result.spans
    ]
    return render(request, "runs/trial.html", {"rows": rows, "result": result})


@require_POST
@project_view(MANAGE)
def rerun(request: Request, project: Project) -> HttpResponse:
    lifecycle.wait(lifecycle.start(RERUN, project=project, user=request.user))
    return redirect("project", project.slug)
