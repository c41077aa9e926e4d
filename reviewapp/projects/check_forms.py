"""The common checks, each as a form that writes its rule from the fields that are chosen."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from django import forms

from extraction.errors import InputError
from extraction.labels import BOOLEAN, INTEGER, NUMBER, TABLE, Label
from extraction.records.checks import LONGEST_RULE, name_in_rule, read_checks
from extraction.records.names import in_words, is_column
from extraction.records.schema import Schema

_FAULT = re.compile(r"\(/x-checks/\d+\), (?:at character (\d+): )?(.*)", re.DOTALL)


def _is_number(label: Label) -> bool:
    return label.field == "one" and label.value_type in (INTEGER, NUMBER, "money", "percent")


def _is_number_in_row(label: Label) -> bool:
    return _is_number(label) and is_column(label.name)


def _is_single(label: Label) -> bool:
    return label.field == "one" and not is_column(label.name)


def _is_single_number(label: Label) -> bool:
    return _is_number(label) and _is_single(label)


def _is_date(label: Label) -> bool:
    return label.field == "one" and label.value_type == "date"


def _is_yes_or_no(label: Label) -> bool:
    return label.field == "one" and label.value_type == BOOLEAN


@dataclass(frozen=True)
class Slot:
    title: str
    takes: Callable[[Label], bool]
    joined_by: str = ""  # If it takes several fields.


@dataclass(frozen=True)
class CommonCheck:
    title: str
    rule: str  # With a place for each slot.
    slots: Mapping[str, Slot]
    needs: str


COMMON = {
    "sum": CommonCheck(
        "A sum equals a total",
        "{parts} == {total}",
        {"parts": Slot("Add up", _is_single_number, " + "), "total": Slot("The total", _is_single_number)},
        "numbers or amounts that are in no table",
    ),
    "column": CommonCheck(
        "A column adds up to a field",
        "sum({column}) == {total}",
        {"column": Slot("The column", _is_number_in_row), "total": Slot("Adds up to", _is_single_number)},
        "a table with a column of numbers, and a number outside it",
    ),
    "product": CommonCheck(
        "Quantity times price is the amount, in each row",
        "{quantity} * {price} == {amount}",
        {name: Slot(f"The {name}", _is_number_in_row) for name in ("quantity", "price", "amount")},
        "a table with columns of numbers",
    ),
    "dates": CommonCheck(
        "One date is not before another",
        "{later} >= {earlier}",
        {"later": Slot("This date", _is_date), "earlier": Slot("Is not before", _is_date)},
        "two fields that are dates",
    ),
    "needed": CommonCheck(
        "A value is needed when the answer is yes",
        "implies({condition}, present({value}))",
        {
            "condition": Slot("When this is yes", _is_yes_or_no),
            "value": Slot("This needs a value", lambda label: label.value_type != TABLE),
        },
        "a field that is yes or no",
    ),
    "unique": CommonCheck(
        "No two documents are alike",
        "unique({key})",
        {"key": Slot("No two documents share all of", _is_single, ", ")},
        "a field of one value",
    ),
    "usual": CommonCheck(
        "A value is the usual one, such as a supplier's IBAN",
        "usual({value}, {keys})",
        {
            "value": Slot("This value", _is_single),
            "keys": Slot("Is as in earlier documents that share any of", _is_single, ", "),
        },
        "two fields of one value",
    ),
}


class RuleForm(forms.Form):
    """A valid one has a `rule` that can be read. Otherwise `fault` may have the rule, parted at its error."""

    rule = ""
    fault: tuple[str, str] | None = None

    def __init__(self, schema: Schema, sent: Mapping[str, Any], prefix: str) -> None:
        super().__init__(sent if sent.get("add") == prefix else None, prefix=prefix)
        self._labels = schema.labels

    def written(self) -> str:
        return str(self.cleaned_data["typed"])

    def clean(self) -> None:
        if self.errors:
            return
        self.rule = " ".join(self.written().split())
        try:
            read_checks([self.rule], self._labels)
        except InputError as error:
            found = _FAULT.search(str(error))
            at, fault = found.groups() if found else (None, str(error))
            if not at:
                raise forms.ValidationError(f"The rule {fault}") from None
            self.fault = self.rule[: int(at) - 1], self.rule[int(at) - 1 :]
            raise forms.ValidationError(f"At character {at}: {fault}") from None


class TypedRuleForm(RuleForm):
    typed = forms.CharField(
        label="The rule",
        max_length=LONGEST_RULE,
        help_text="Such as net + tax == total, or count(parties) >= 2.",
        widget=forms.TextInput({"spellcheck": "false", "autocomplete": "off"}),
    )


class CommonCheckForm(RuleForm):
    def __init__(self, schema: Schema, sent: Mapping[str, Any], prefix: str) -> None:
        super().__init__(schema, sent, prefix)
        self.check, self.is_possible = COMMON[prefix], True
        for name, slot in self.check.slots.items():
            choices = [(x.name, in_words(x.name)) for x in schema.labels.values() if slot.takes(x)]
            self.is_possible &= bool(choices)
            if slot.joined_by:
                boxes = forms.CheckboxSelectMultiple
                self.fields[name] = forms.MultipleChoiceField(label=slot.title, choices=choices, widget=boxes)
            else:
                self.fields[name] = forms.ChoiceField(label=slot.title, choices=[("", "Choose…"), *choices])

    def written(self) -> str:
        given, slots = self.cleaned_data, self.check.slots
        chosen = {name: given[name] if slot.joined_by else [given[name]] for name, slot in slots.items()}
        names = [name for own in chosen.values() for name in own]
        if len(set(names)) < len(names):
            raise forms.ValidationError("Choose each field only once.")
        parts = {name: slots[name].joined_by.join(map(name_in_rule, own)) for name, own in chosen.items()}
        return self.check.rule.format(**parts)
