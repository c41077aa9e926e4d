"""The forms of a project's settings. reviewapp.projects.setup does the checking that the API shares."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from django import forms
from django.utils.text import slugify

from extraction.engines import engine_class, engine_names
from extraction.errors import EngineError, InputError
from extraction.fields.templates import TEMPLATES
from extraction.labels import VALUE_TYPES, Label
from extraction.records.schema import MOST_BYTES, Schema
from reviewapp.errors import ConflictError
from reviewapp.projects.models import Project

_ENGINES = {
    "rules": "Rules for dates, amounts, doses and clauses",
    "invoices": "A reader of invoices and receipts, for the fields of their template",
    "ner": "A model of names, which runs on this computer",
    "llm": "A language model, on a server that you name",
    "learned": "A model that learns from your reviewers",
}
_LABELS = {
    "DATE": "Date",
    "DURATION": "Length of time",
    "MONEY": "Amount of money",
    "PERCENT": "Percentage",
    "DOSAGE": "Dose",
    "CLAUSE": "Contract clause",
    "CARD": "Card number",
    "IPV4": "IP address",
    "EMAIL": "Email address",
    "PER": "Person",
    "ORG": "Organisation",
    "LOC": "Place",
    "MISC": "Other name",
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


def lines_field(label: str, help_text: str) -> forms.CharField:
    widget = forms.Textarea({"rows": 3, "spellcheck": "false"})
    return forms.CharField(label=label, help_text=help_text, required=False, widget=widget)


def lines_in(text: str) -> tuple[str, ...]:
    return tuple(filter(str.strip, text.splitlines()))


def _schema_in(text: bytes) -> Schema:
    """From a JSON Schema, or else from one example record."""
    if len(text) > MOST_BYTES:
        raise InputError(f"A schema or an example has at most {MOST_BYTES:,} bytes.")
    try:
        given = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"This is not JSON. Line {error.lineno}, character {error.colno}: {error.msg}."
        ) from None
    except (ValueError, RecursionError):
        raise InputError("This is not JSON in UTF-8, or it is nested too deep.") from None
    if not isinstance(given, dict):
        return Schema.from_example(given)
    has_properties = isinstance(given.get("properties"), dict) and given.get("type", "object") == "object"
    is_schema = has_properties or given.get("type") == "object" or given.keys() & {"$schema", "$ref", "$defs"}
    return Schema.from_json(given) if is_schema else Schema.from_example(given)


def _short_name(name: str) -> str:
    """A name in another alphabet leaves nothing for an address, so it gets a few digits of its hash."""
    return slugify(name)[:60] or f"project-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def _unused_names(slug: str, title: str) -> dict[str, str]:
    """The second project from a template is "Contracts 2"."""
    taken = set(Project.objects.filter(slug__startswith=slug).values_list("slug", flat=True))
    if slug not in taken:
        return {"slug": slug, "name": title}
    number = next(n for n in count(2) if f"{slug}-{n}" not in taken)
    return {"slug": f"{slug}-{number}", "name": f"{title} {number}"}


class NewProjectForm(forms.Form):
    name = forms.CharField(max_length=200, required=False, widget=forms.TextInput({"required": True}))
    # A template has a button of its own, and needs nothing else.
    template = forms.ChoiceField(
        required=False, widget=forms.HiddenInput, choices=[(name, name) for name in TEMPLATES]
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
    labels = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple, required=False, label="Find every"
    )
    more_labels = forms.CharField(
        required=False,
        label="Other things to find",
        help_text="With commas between them. Guidelines, patterns and terms come later, under Settings.",
    )
    schema = lines_field(
        "Or start from a JSON Schema or an example record",
        "Paste it here. Its fields take the place of the choices above, and can be changed under Settings.",
    )
    schema_file = forms.FileField(required=False, label="Or upload it as a file")

    def __init__(self, data: Any = None, files: Any = None) -> None:
        known = {name: engine_class(name).default_labels for name in engine_names()}
        super().__init__(data, files, initial={"labels": known["rules"]})
        labels = dict.fromkeys(label for labels in known.values() for label in labels)
        for field, names in (("engines", known), ("labels", labels)):
            titles = _ENGINES if field == "engines" else _LABELS
            self.fields[field].choices = [(x, titles.get(x, x)) for x in names]  # type: ignore[attr-defined]

    def clean(self) -> None:
        given = self.cleaned_data
        file, self._schema = given.get("schema_file"), None
        if given.get("name") == "" and not given.get("template"):
            self.add_error("name", "Give the project a name.")
        if given.get("template") or not (file or given.get("schema")):
            return
        try:
            if file and given.get("schema"):
                raise InputError("Paste it or upload it, but not both.")
            self._schema = _schema_in(file.read(MOST_BYTES + 1) if file else given["schema"].encode())
        except InputError as error:
            self.add_error("schema_file" if file else "schema", str(error))

    def arguments(self) -> dict[str, Any]:
        """A template brings its own labels and engines, and a schema takes the place of the labels."""
        given = self.cleaned_data
        if not given["name"]:
            return _unused_names(given["slug"] or given["template"], TEMPLATES[given["template"]].title)
        named = {"slug": given["slug"] or _short_name(given["name"]), "name": given["name"]}
        if given["template"]:
            return named
        if self._schema:
            return named | {
                "schema": self._schema,
                "engines": list(dict.fromkeys([*given["engines"], "learned"])),
            }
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
        "Leave it empty, and random checks settle what can be accepted within your limit under Quality. "
        "A number, such as 0.9, accepts every value that is found with that confidence or more, unchecked.",
        required=False,
    )
    spot_check_rate = _share(
        "Spot checks",
        "The least share of automatically accepted values that a reviewer checks: 0.02 is 2%. Unless it is 0 "
        "or you set a threshold, more are drawn to show that your limit under Quality holds: about 90 at "
        "first for 5%, and fewer later.",
    )
    document_check_rate = _share(
        "Document checks",
        "The share of documents, from 0 to 1, that are read in full, to see what is missed.",
    )
    double_review_rate = _share(
        "Double reviews", "The share of questions, from 0 to 1, that two people answer independently."
    )
    hide_scores = forms.BooleanField(
        required=False,
        label="Hide scores and reasons from reviewers",
        help_text="Spot checks then get the same care as other questions.",
    )
    keep_originals = forms.BooleanField(
        required=False,
        label="Keep the original files",
        help_text="Reviewers then see each value on its page. It applies to later uploads.",
    )
    date_order = forms.ChoiceField(
        required=False,
        label="03/04/2027 means",
        choices=[("", "Ask a reviewer"), ("dmy", "3 April"), ("mdy", "March 4")],
        help_text="This holds where a document does not show its own order of day and month.",
    )
    currency = forms.CharField(
        required=False,
        empty_value=None,
        label="Currency, where a document does not say",
        help_text="A code such as EUR or CAD, for a figure with no sign and for a sign that several "
        "currencies share. Left empty, a reviewer is asked, and a bare $ is USD unless the document points "
        "to another dollar.",
    )

    field_order = ["name", "currency", "date_order", "keep_originals", "double_review_rate", "hide_scores"]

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
    description = lines_field(
        "Guideline", "What to mark, and where it starts and ends. Reviewers and language models read it."
    )
    value_type = forms.ChoiceField(
        required=False,
        choices=[("", "None"), *((name, name) for name in VALUE_TYPES)],
        help_text="The built-in rules then look for such values, check them and write them in one form.",
    )
    patterns = lines_field("Patterns", "Regular expressions, one a line.")
    terms = lines_field("Terms", "Words or phrases, one a line.")

    def spec(self) -> Label:
        given = self.cleaned_data
        patterns, terms = lines_in(given["patterns"]), lines_in(given["terms"])
        return Label(given["name"], given["description"], given["value_type"], patterns, terms)


def cleaned(form: forms.Form) -> dict[str, Any]:
    """For forms whose fields the browser has already checked."""
    if not form.is_valid():
        raise InputError(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
    return form.cleaned_data
