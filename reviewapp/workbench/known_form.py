"""The form on which a table of known values is matched to a project's fields."""

from collections.abc import Iterator, Sequence
from typing import Any

from django import forms
from django.http import QueryDict

from extraction.known.cells import FIGURE_TYPES
from extraction.known.guessing import ENCODINGS
from extraction.known.matching import Matching
from reviewapp.imports.known_values.previews import Preview
from reviewapp.projects.models import Label
from reviewapp.projects.templatetags.fields import path_in_words

# What a column holds. The first two are followed by a field's name.
_FIELD, _CURRENCY, _EVERY_CURRENCY = "field:", "currency:", "currency"
_LAYOUT = ("encoding", "worksheet", "header_row")  # When one of these changes, so do the columns.
_AS_IT_SHOWS = ("", "As the table shows")


class MatchingForm(forms.Form):
    digest = forms.CharField(widget=forms.HiddenInput)
    worksheet = forms.ChoiceField(label="Worksheet")
    header_row = forms.TypedChoiceField(label="The titles are in", coerce=int)
    id_column = forms.ChoiceField(label="The document is named in", required=False)
    empty = forms.ChoiceField(
        label="An empty cell means",
        choices=[("none", "The document has none"), ("unknown", "I do not know")],
    )
    date_order = forms.ChoiceField(
        label="5/3/2027 is",
        required=False,
        choices=[_AS_IT_SHOWS, ("dmy", "5 March 2027"), ("mdy", "3 May 2027")],
    )
    decimal_mark = forms.ChoiceField(
        label="Numbers are written",
        required=False,
        choices=[_AS_IT_SHOWS, (".", "1,234.50"), (",", "1.234,50")],
    )
    encoding = forms.ChoiceField(label="Its letters are", choices=list(ENCODINGS.items()))
    verify_agreeing = forms.BooleanField(
        label="Mark accepted values as verified where the table agrees with them", required=False
    )

    def __init__(self, preview: Preview, fields: Sequence[Label], data: QueryDict | None = None) -> None:
        self._shown = shown = Matching(**preview["matching"])
        self._names = [column["name"] for column in preview["columns"]]
        self._amounts = [field.name for field in fields if field.value_type == "money"]
        roles = {f"column_{at}": self._role_of(name) for at, name in enumerate(self._names)}
        super().__init__(data, initial=preview["matching"] | roles | {"digest": preview["digest"]})
        choices = {
            "worksheet": [(name, name) for name in preview["worksheets"]],
            "header_row": [(own["row"], f"Row {own['row']}: {own['text'][:60]}") for own in _rows(preview)],
            "id_column": [("", "Choose a column")] * (not shown.id_column) + [(x, x) for x in self._names],
        }
        for name, own in choices.items():
            self.fields[name].choices = own  # type: ignore[attr-defined]
        types = {field.value_type for field in fields if field.name in shown.fields}
        is_asked = {
            "worksheet": len(preview["worksheets"]) > 1,
            "encoding": shown.encoding in ENCODINGS,
            "date_order": "date" in types,
            "decimal_mark": not types.isdisjoint(FIGURE_TYPES),
        }
        for name in (name for name, asked in is_asked.items() if not asked):
            del self.fields[name]
        role_choices = self._role_choices(fields)
        for key, name in zip(roles, self._names, strict=True):
            own_choices = (
                [("", "Names the document"), *role_choices[1:]] if name == shown.id_column else role_choices
            )
            self.fields[key] = forms.ChoiceField(label=name, required=False, choices=own_choices)

    def settings(self) -> Iterator[forms.BoundField]:
        """The choices that are about the whole table."""
        names = ("worksheet", "header_row", "id_column", "empty", "date_order", "decimal_mark", "encoding")
        return (self[name] for name in names if name in self.fields)

    def roles(self) -> list[forms.BoundField]:
        """One for each column."""
        return [self[f"column_{at}"] for at in range(len(self._names))]

    def matching(self) -> Matching:
        given: dict[str, Any] = {name: getattr(self._shown, name) for name in _LAYOUT} | self.cleaned_data
        layout = {name: given[name] for name in _LAYOUT}
        if any(name in self.changed_data for name in _LAYOUT):
            if "worksheet" in self.changed_data:
                layout["header_row"] = None
            return Matching(**layout, empty=given["empty"])
        roles = {name: given[f"column_{at}"] for at, name in enumerate(self._names)}
        currencies: dict[str, str | None] = dict.fromkeys(self._amounts)
        for name in (name for name, role in roles.items() if role == _EVERY_CURRENCY):
            currencies = dict.fromkeys(self._amounts, name)
        currencies |= {
            role.removeprefix(_CURRENCY): x for x, role in roles.items() if role.startswith(_CURRENCY)
        }
        return Matching(
            **layout,
            id_column=given["id_column"] or None,
            columns={
                x: role.removeprefix(_FIELD) if role.startswith(_FIELD) else None for x, role in roles.items()
            },
            currencies=currencies,
            date_order=given.get("date_order", ""),
            decimal_mark=given.get("decimal_mark", ""),
            empty=given["empty"],
            verify_agreeing=given["verify_agreeing"],
        )

    def _role_of(self, name: str) -> str:
        if field := self._shown.columns.get(name):
            return _FIELD + field
        owners = [field for field, column in self._shown.currencies.items() if column == name]
        return _EVERY_CURRENCY if len(owners) > 1 else _CURRENCY + owners[0] if owners else ""

    def _role_choices(self, fields: Sequence[Label]) -> list[tuple[str, Any]]:
        currencies = [(_CURRENCY + name, f"Currency of {path_in_words(name)}") for name in self._amounts]
        if len(currencies) > 1:
            currencies.insert(0, (_EVERY_CURRENCY, "Currency of every amount"))
        own = [(_FIELD + field.name, path_in_words(field.name)) for field in fields]
        return [("", "Leave out"), ("Fields", own), *([("Currencies", currencies)] if currencies else [])]


def _rows(preview: Preview) -> list[dict[str, Any]]:
    """Those that can be chosen as the header. A program may have chosen a later one."""
    header, rows = preview["matching"]["header_row"], preview["first_rows"]
    return rows if any(own["row"] == header for own in rows) else [*rows, {"row": header, "text": ""}]
