from typing import Any

from django import forms

from extraction.scoring.metrics.fields import VALUE_ERRORS
from extraction.scoring.metrics.matches import ERRORS
from reviewapp.errors import ConflictError
from reviewapp.exports.models import Dataset
from reviewapp.projects.models import Project
from reviewapp.projects.templatetags.fields import engine_title


class ScopeForm(forms.Form):
    dataset = forms.TypedChoiceField(label="Against", coerce=int, empty_value=None, required=False)
    split = forms.ChoiceField(
        required=False, choices=[("", "All"), *((s, s) for s in ("train", "dev", "test"))]
    )
    run = forms.TypedChoiceField(coerce=int, empty_value=None, required=False)
    baseline = forms.TypedChoiceField(label="Compare with", coerce=int, empty_value=None, required=False)
    engine = forms.ChoiceField(label="Found by", required=False)
    complete = forms.BooleanField(label="Only documents read in full", required=False)

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(data)
        runs = list(project.runs.filter(upload__taken_back_at=None).order_by("-id")[:200])
        named = [(run.id, f"{run}, {run.created_at:%Y-%m-%d}") for run in runs]
        datasets = Dataset.objects.filter(project=project, withdrawn_at=None).order_by("-id")
        choices = {
            "dataset": [
                ("", "The latest decisions"),
                *((d.id, f"{d.name}, version {d.version}") for d in datasets),
            ],
            "run": [("", "Each document's latest"), *named],
            "baseline": [("", "Nothing"), *named],
            "engine": [
                ("", "All"),
                *sorted({(name, engine_title(name)) for run in runs for name in run.engines}),
            ],
        }
        for name, options in choices.items():
            self.fields[name].choices = options  # type: ignore[attr-defined]
        asked = data.get("dataset", "")
        withdrawn = project.datasets.exclude(withdrawn_at=None)
        if asked.isdecimal() and (gone := withdrawn.filter(id=asked[:19]).first()):
            later = (
                f" Version {gone.replacement.version} replaces it." if hasattr(gone, "replacement") else ""
            )
            raise ConflictError(
                f"Version {gone.version} of {gone.name} was withdrawn, so it cannot be scored against.{later}"
            )


class ExamplesForm(forms.Form):
    kind = forms.ChoiceField(choices=[(kind, kind) for kind in (*ERRORS, *VALUE_ERRORS, "better", "worse")])
    values = forms.BooleanField(required=False)
    label = forms.CharField(required=False)
    skip = forms.IntegerField(required=False, min_value=0)
