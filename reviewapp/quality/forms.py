from typing import Any

from django import forms

from extraction.errors import InputError
from extraction.scoring.metrics.matches import ERRORS
from reviewapp.datasets.models import Dataset
from reviewapp.projects.models import Project


def cleaned(form: forms.Form) -> dict[str, Any]:
    """For forms whose fields the browser has already checked."""
    if not form.is_valid():
        raise InputError(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
    return form.cleaned_data


class TargetForm(forms.Form):
    max_error = forms.FloatField(label="At most this % wrong", min_value=0.01, max_value=99, initial=2)
    confidence = forms.FloatField(label="With this % confidence", min_value=50, max_value=99.99, initial=95)

    def shares(self) -> tuple[float, float]:
        data = cleaned(self)
        return round(data["max_error"] / 100, 8), round(data["confidence"] / 100, 8)


class ByHandForm(forms.Form):
    threshold = forms.FloatField(min_value=0, max_value=1)
    learned = forms.BooleanField(
        required=False, label="Apply it to a confidence learned from the decisions so far"
    )
    release = forms.BooleanField(required=False, label="Also accept the waiting items that pass it")


class DrawForm(forms.Form):
    size = forms.IntegerField(label="Documents", min_value=1, max_value=1000, initial=20)


class ScopeForm(forms.Form):
    dataset = forms.TypedChoiceField(label="Against", coerce=int, empty_value=None, required=False)
    split = forms.ChoiceField(
        required=False, choices=[("", "All"), *((s, s) for s in ("train", "dev", "test"))]
    )
    run = forms.TypedChoiceField(coerce=int, empty_value=None, required=False)
    baseline = forms.TypedChoiceField(label="Compare with", coerce=int, empty_value=None, required=False)
    engine = forms.ChoiceField(required=False)
    complete = forms.BooleanField(label="Only documents read in full", required=False)

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(data)
        runs = list(project.runs.order_by("-id")[:200])
        named = [(run.id, f"{run}, {run.created_at:%Y-%m-%d}") for run in runs]
        datasets = Dataset.objects.filter(project=project, withdrawn_at=None).order_by("-id")
        choices = {
            "dataset": [
                ("", "The latest decisions"),
                *((d.id, f"{d.name}, version {d.version}") for d in datasets),
            ],
            "run": [("", "Each document's latest"), *named],
            "baseline": [("", "Nothing"), *named],
            "engine": [("", "All"), *sorted({(name, name) for run in runs for name in run.engines})],
        }
        for name, options in choices.items():
            self.fields[name].choices = options  # type: ignore[attr-defined]


class ExamplesForm(forms.Form):
    kind = forms.ChoiceField(choices=[(kind, kind) for kind in (*ERRORS, "better", "worse")])
    label = forms.CharField(required=False)
    skip = forms.IntegerField(required=False, min_value=0)


class CallsForm(forms.Form):
    RESULTS = ("valid", "repaired", "invalid", "refused", "cut_off", "timeout")

    validation = forms.ChoiceField(required=False, choices=[("", "Any"), *((r, r) for r in RESULTS)])
