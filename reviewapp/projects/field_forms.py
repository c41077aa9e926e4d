"""The form of one field, group or table."""

from dataclasses import replace
from typing import Any

from django import forms

from extraction.labels import BOOLEAN, CHOICE, INTEGER, NUMBER
from extraction.records.shapes import LONGEST_NAME, Shape
from reviewapp.projects.field_edits import Edit
from reviewapp.projects.forms import lines_field, lines_in

TYPES = {
    "text": "Text",
    CHOICE: "A choice from a list",
    BOOLEAN: "Yes or no",
    NUMBER: "A number",
    INTEGER: "A whole number",
    "date": "A date",
    "duration": "A length of time",
    "money": "An amount of money",
    "currency": "A currency",
    "percent": "A percentage",
    "reference": "A reference, such as an invoice's number",
    "tax_id": "A VAT or tax number",
    "dosage": "A dose",
    "clause": "A clause",
    "card": "A card number",
    "iban": "An IBAN",
    "ipv4": "An IP address",
    "email": "An email address",
}
CONTAINERS = {"group": "A group of fields", "table": "A table, with rows and columns"}


def _check_name(name: str) -> None:
    if not name.isprintable() or set(name) & set("[]"):
        raise forms.ValidationError("A name is one line, without square brackets.")


class FieldForm(forms.Form):
    version = forms.CharField(required=False, widget=forms.HiddenInput)
    name = forms.CharField(max_length=LONGEST_NAME, validators=[_check_name])
    holds = forms.ChoiceField(label="It holds", choices=[*TYPES.items(), *CONTAINERS.items()])
    members = lines_field(
        "Its fields or columns", "One name a line. Each starts as text, which you can change."
    )
    entries = lines_field("Entries", "One a line.")
    upload = forms.FileField(
        required=False,
        label="Or upload the list",
        help_text="CSV or XLSX, with a row of titles. The first column has the entries, and any others "
        "have their other spellings. It takes the place of the entries above.",
    )
    is_list = forms.BooleanField(required=False, label="It is a list, with any number of values")
    is_required = forms.BooleanField(required=False, label="It is needed: ask a person if nothing is found")
    description = lines_field("Guideline", "What belongs here. Reviewers and language models read it.")
    patterns = lines_field("Patterns", "Regular expressions that find it, one a line.")
    terms = lines_field("Terms", "Words or phrases that it may be, one a line.")

    def __init__(self, data: Any, files: Any, *, shape: Shape | None, initial: dict[str, Any]) -> None:
        """`shape` is the one that is changed, or None for a new one."""
        super().__init__(data, files, initial=initial)
        self._shape = shape
        if shape is None:
            return
        self.initial = dict(self.initial) | {
            "holds": shape.value_type or "text",
            "entries": "\n".join(shape.choices),
            "is_list": shape.kind == "set",
            "is_required": shape.is_required,
            "description": shape.description,
        }
        self.fields["holds"].choices = list(TYPES.items())  # type: ignore[attr-defined]
        kept = (
            {"version", "description"}
            if shape.kind in CONTAINERS
            else self.fields.keys() - {"name", "members"}
        )
        self.fields = {name: field for name, field in self.fields.items() if name in kept}

    def clean_members(self) -> list[str]:
        if self.cleaned_data.get("holds") not in CONTAINERS:
            return []
        names = _distinct(self.cleaned_data["members"])
        if not names:
            raise forms.ValidationError("Name at least one.")
        for name in names:
            _check_name(name)
        return names

    def edit(self) -> Edit:
        given = self.cleaned_data
        description = given["description"].replace("\r\n", "\n")
        if self._shape and self._shape.kind in CONTAINERS:
            return Edit(replace(self._shape, description=description))
        if given["holds"] in CONTAINERS:
            return Edit(replace(self._container(), key=given["name"], description=description))
        file = given["upload"] if given["holds"] == CHOICE else None
        shape = replace(self._value(has_upload=bool(file)), description=description)
        return Edit(
            shape, lines_in(given["patterns"]), lines_in(given["terms"]), file and (file.file, file.name)
        )

    def _container(self) -> Shape:
        """What is new may be left out of a record, so that the records of before still fit."""
        parts = tuple(Shape("value", name, is_needed=False) for name in self.cleaned_data["members"])
        if self.cleaned_data["holds"] == "group":
            return Shape("group", parts=parts, is_needed=False)
        return Shape("table", parts=(Shape("group", parts=parts, nullable=False),), is_needed=False)

    def _value(self, *, has_upload: bool) -> Shape:
        given = self.cleaned_data
        shape = self._shape or Shape("value", given["name"], is_needed=False)
        value_type = "" if given["holds"] == "text" else given["holds"]
        kind: Any = "set" if given["is_list"] else "value"
        if (kind, value_type) != (shape.kind, shape.value_type):  # Its limits were for what it held before.
            shape = replace(shape, kind=kind, value_type=value_type, limits={}, item_limits={})
        if shape.is_required and not given["is_required"]:
            limits = {name: limit for name, limit in shape.limits.items() if name != "minItems"}
            shape = replace(shape, nullable=shape.nullable or kind == "value", limits=limits)
        choices = shape.choices
        if value_type != CHOICE or has_upload:
            choices = ()
        elif _distinct(given["entries"]) != _distinct("\n".join(choices)):
            choices = tuple(_distinct(given["entries"]))
        return replace(shape, choices=choices, is_required=given["is_required"])


def _distinct(lines: str) -> list[str]:
    return list(dict.fromkeys(map(str.strip, lines_in(lines))))
