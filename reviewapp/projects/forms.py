"""The forms of a project's settings. reviewapp.projects.setup does the checking that the API shares."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.utils.text import slugify

from extraction.engines import engine_class, engine_names
from extraction.errors import EngineError, InputError
from extraction.fields.templates import TEMPLATES, Template
from extraction.labels import VALUE_TYPES, Label
from reviewapp.errors import ConflictError

_ENGINES = {
    "rules": "Rules for dates, amounts, doses and clauses",
    "ner": "A model of names, which runs on this computer",
    "llm": "A language model, on a server that you name",
    "learned": "A model that learns from your reviewers",
}


@contextmanager
def refusals_shown_on(form: forms.BaseForm) -> Iterator[None]:
    """The form comes back with the cause, and with all that was typed."""
    try:
        yield
    except (InputError, EngineError, ConflictError) as error:
        form.add_error(None, str(error))


def _share(label: str, help_text: str, *, required: bool = True) -> forms.FloatField:
    return forms.FloatField(label=label, help_text=help_text, min_value=0, max_value=1, required=required)


def _lines(label: str, help_text: str) -> forms.CharField:
    widget = forms.Textarea({"rows": 3, "spellcheck": "false"})
    return forms.CharField(label=label, help_text=help_text, required=False, widget=widget)


def _short_name(name: str) -> str:
    """A name in another alphabet leaves nothing for an address, so it gets a few digits of its hash."""
    return slugify(name)[:60] or f"project-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


class NewProjectForm(forms.Form):
    name = forms.CharField(max_length=200, widget=forms.TextInput({"autofocus": True}))
    template = forms.ChoiceField(
        required=False,
        label="What are the documents?",
        widget=forms.RadioSelect,
        initial="",
        choices=[
            *((name, f"{own.title}. {own.summary}") for name, own in TEMPLATES.items()),
            ("", "Something else. Choose what to find below."),
        ],
    )
    slug = forms.CharField(
        required=False,
        label="Short name (optional)",
        help_text="It stands in the project's addresses. Left empty, it follows the name.",
    )
    engines = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple,
        required=False,
        initial=["rules"],
        label="Find with",
    )
    labels = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, required=False)
    more_labels = forms.CharField(
        required=False,
        label="Labels of your own",
        help_text="With commas between them. Guidelines, patterns and terms come later, under Settings.",
    )

    def __init__(self, data: Any = None) -> None:
        known = {name: engine_class(name).default_labels for name in engine_names()}
        super().__init__(data, initial={"labels": known["rules"]})
        labels = dict.fromkeys(label for labels in known.values() for label in labels)
        for field, names in (("engines", known), ("labels", labels)):
            titles = _ENGINES if field == "engines" else {}
            self.fields[field].choices = [(x, titles.get(x, x)) for x in names]  # type: ignore[attr-defined]

    @property
    def chosen_template(self) -> Template | None:
        return TEMPLATES.get(self.cleaned_data["template"])

    def arguments(self) -> dict[str, Any]:
        given = self.cleaned_data
        named = {"slug": given["slug"] or _short_name(given["name"]), "name": given["name"]}
        if template := self.chosen_template:
            return named | {"engines": template.engines, "labels": template.labels}
        names = dict.fromkeys([*given["labels"], *(name.strip() for name in given["more_labels"].split(","))])
        return named | {
            "engines": list(
                dict.fromkeys([*given["engines"], *["learned"] * bool(given["more_labels"].strip())])
            ),
            "labels": [Label.named(name) for name in names if name],
        }


class SettingsForm(forms.Form):
    name = forms.CharField(max_length=200)
    threshold = _share(
        "Threshold",
        "Left empty, each source of answers earns its own, by random checks against the limit under Quality. "
        "A number, such as 0.9, accepts the answers of every source from that confidence on, unchecked.",
        required=False,
    )
    spot_check_rate = _share(
        "Spot checks", "The share of automatically accepted spans that a reviewer checks: 0.02 is 2%."
    )
    document_check_rate = _share(
        "Document checks",
        "The share of documents, from 0 to 1, that are read in full, which measures recall.",
    )
    double_review_rate = _share(
        "Double reviews", "The share of items, from 0 to 1, that two people answer independently."
    )
    hide_scores = forms.BooleanField(
        required=False,
        label="Hide scores and reasons from reviewers",
        help_text="Spot checks then get the same care as other items.",
    )
    keep_originals = forms.BooleanField(
        required=False,
        label="Keep the original files",
        help_text="Reviewers then see each span on its page. It applies to later uploads.",
    )
    date_order = forms.ChoiceField(
        required=False,
        label="03/04/2027 means",
        choices=[("", "Ask a reviewer each time"), ("dmy", "3 April"), ("mdy", "March 4")],
    )
    currency = forms.CharField(
        required=False,
        empty_value=None,
        label="Currency, where a document does not say",
        help_text="A code such as EUR or CAD, for a figure with no sign and for a sign that several "
        "currencies share. Left empty, a reviewer is asked, and a bare $ is USD unless the document points "
        "to another dollar.",
    )

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        for field in self.fields.values():
            field.show_hidden_initial = True

    def changes(self) -> dict[str, Any]:
        """Only what was changed on the page, so that an older tab puts nothing back."""
        unknown = (name for name in self.fields if f"initial-{name}" not in self.data)
        return {name: self.cleaned_data[name] for name in (*self.changed_data, *unknown)}


class LabelForm(forms.Form):
    name = forms.CharField(max_length=100)
    field = forms.ChoiceField(
        required=False,
        label="It means",
        widget=forms.RadioSelect,
        initial="",
        choices=[
            ("", "Every mention, such as every date"),
            ("one", "One particular value of the document, such as its effective date"),
            ("many", "A set of values of the document, such as its parties"),
        ],
        help_text="The last two make it a field, which is a column of the sheet.",
    )
    required = forms.BooleanField(required=False, label="Every document has this field")
    description = _lines(
        "Guideline", "What to mark, and where its edges lie. Reviewers and language models read it."
    )
    value_type = forms.ChoiceField(
        required=False,
        choices=[("", "None"), *((name, name) for name in VALUE_TYPES)],
        help_text="Spans get a typed value and that type's checks, and the rules engine looks for them.",
    )
    patterns = _lines("Patterns", "Regular expressions, one a line.")
    terms = _lines("Terms", "Words or phrases, one a line.")

    def spec(self) -> Label:
        given = self.cleaned_data
        patterns, terms = (
            tuple(filter(str.strip, given[name].splitlines())) for name in ("patterns", "terms")
        )
        words = (given["name"], given["description"], given["value_type"], patterns, terms)
        return Label(*words, field=given["field"], required=given["required"])


def cleaned(form: forms.Form) -> dict[str, Any]:
    """For forms whose fields the browser has already checked."""
    if not form.is_valid():
        raise InputError(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
    return form.cleaned_data
