"""A record's schema: its fields as labels, the checks between them, and whether a record fits it."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from functools import cached_property, partial
from typing import Any, NamedTuple

from extraction.errors import InputError
from extraction.labels import CHOICE, TABLE, Label
from extraction.records.checks import Check, read_checks
from extraction.records.choices import ChoiceList
from extraction.records.names import ByField, field_of, in_words, is_column
from extraction.records.shapes import MOST_DEPTH, Json, Shape, read_shape
from extraction.values.figures import decimal_of

MOST_BYTES = 500_000
_FEW = 12  # Entries, which a message names in full.
YES_OR_NO = dict.fromkeys(("true", "t", "yes", "y", "on", "1"), "true")
YES_OR_NO |= dict.fromkeys(("false", "f", "no", "n", "off", "0"), "false")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DURATION = re.compile(r"-?P(?!$)(?:\d+[YMWD])*(?:T(?:\d+(?:\.\d+)?[HMS])+)?")


class Misfit(NamedTuple):
    pointer: str  # The JSON Pointer of the value at fault.
    message: str


@dataclass(frozen=True)
class Schema:
    root: Shape
    checks: tuple[Check, ...] = ()
    given: Json | None = field(
        default=None, compare=False
    )  # As its user wrote it, for as long as that holds.
    is_declared: bool = True  # Someone gave it. Otherwise it only describes labels that are fields.
    # The uploaded list of a choice, by the field's name.
    lists: Callable[[str], ChoiceList | None] = field(default=lambda name: None, compare=False)

    @classmethod
    def from_json(cls, given: Any) -> "Schema":
        """From a JSON Schema. Raises InputError, with the path of what cannot be served."""
        try:
            size = len(json.dumps(given, allow_nan=False))
        except (RecursionError, ValueError):
            raise InputError(f"The schema is not plain JSON, nested at most {MOST_DEPTH} deep.") from None
        if size > MOST_BYTES:
            raise InputError(f"A schema has at most {MOST_BYTES:,} bytes. Upload a long list of choices.")
        root = read_shape(given)
        labels = {name: shape.label(name) for name, shape in root.fields()}
        schema = cls(root, read_checks(given.get("x-checks", []), labels), given)
        schema._validator  # noqa: B018 (it refuses a limit that is malformed)
        return schema

    @classmethod
    def from_example(cls, record: Any, *others: Json) -> "Schema":
        """One that the records fit, and in which every value may be missing."""
        if not isinstance(record, dict) or not record:
            raise InputError('An example record is an object with its fields, such as {"total": 12.5}.')
        return cls.from_json(_like([record, *others], 0) | {"type": "object"})

    @classmethod
    def from_labels(cls, labels: Sequence[Label]) -> "Schema":
        return cls(Shape("group", nullable=False), is_declared=False).following(labels)

    def following(self, labels: Sequence[Label]) -> "Schema":
        """With exactly these labels' fields, which may have been added, changed or removed one by one."""
        wanted = {label.name: replace(label, patterns=(), terms=()) for label in labels if label.field}
        if wanted == self.labels:
            return self
        root = _following(self.root, "", wanted) or replace(self.root, parts=())
        for name in wanted.keys() - dict(root.fields()).keys():
            if not is_column(name) and wanted[name].value_type != TABLE:
                root = _with_field(root, "", wanted[name], list(wanted))
        fields = {name: shape.label(name) for name, shape in root.fields()}
        checks = read_checks([check.rule for check in self.checks], fields, leniently=True)
        return replace(self, root=root, checks=checks, given=None)

    def renamed(self, old: str, new: str) -> "Schema":
        """With a field, and the checks that name it, under a new name. Another field of that name stays."""
        if old not in self.labels:
            return self
        root = self.root if new in self.labels else _renamed(self.root, "", old, new)
        fields = {name: shape.label(name) for name, shape in root.fields()}
        checks = read_checks([check.renamed({old: new}) for check in self.checks], fields, leniently=True)
        return replace(self, root=root, checks=checks, given=None)

    def judged(self, name: str, words: str) -> str:
        """What a person's words mean for a choice or a yes or no. Raises InputError if they are neither."""
        if (choices := self.choices_of(name)) is None:
            if (answer := YES_OR_NO.get(words.strip().casefold())) is None:
                raise InputError(f"{in_words(name)} is yes or no, and not “{words[:80]}”.")
            return answer
        if (entry := choices.entry_for(words.strip())) is None:
            is_short = 0 < len(choices.entries) <= _FEW
            offered = ", ".join(choices.entries if is_short else choices.near(words))
            hint = f" It has: {offered}." if is_short else f" Near it are: {offered}." if offered else ""
            raise InputError(f"“{words[:80]}” is not in the list of {in_words(name)}.{hint}")
        return entry

    def cells_of_row(self, row: str) -> list[str]:
        """Those that every row of its table has."""
        inside = (name.removeprefix(field_of(row)) for name in self.shapes if name.startswith(field_of(row)))
        return [row + rest for rest in inside if not is_column(rest)]

    def with_lists(self, lists: Callable[[str], ChoiceList | None]) -> "Schema":
        """A copy, which shares all that has been worked out."""
        other = copy(self)
        vars(other).update(lists=lists, labels=self.labels, _validator=self._validator)
        return other

    @cached_property
    def shapes(self) -> ByField[Shape]:
        return ByField(self.root.fields())

    @cached_property
    def labels(self) -> ByField[Label]:
        return ByField((name, shape.label(name)) for name, shape in self.shapes.items())

    def choices_of(self, name: str) -> ChoiceList | None:
        """For a field that is a choice, or one of its cells."""
        label = self.labels.get(name)
        if label is None or label.value_type != CHOICE:
            return None
        return self._own_lists[label.name] if label.choices else self.lists(label.name) or ChoiceList({})

    def as_json(self) -> Json:
        rules = {"x-checks": [check.rule for check in self.checks]} if self.checks else {}
        return self.given or self.root.as_json() | rules

    def misfits(self, record: Any) -> Iterator[Misfit]:
        yield from self._invalid(record)
        if self._has_numbers_as_text:
            yield from _no_numbers(self.root, record, "")

    def check_fit(self, record: Any) -> None:
        """It lets text that is no number stand for a Decimal, which a reviewer can then mend."""
        if misfit := next(self._invalid(record), None):
            where = f" at {misfit.pointer}" if misfit.pointer else ""
            raise InputError(f"the record does not fit the schema{where}: {misfit.message}.")

    def _invalid(self, record: Any) -> Iterator[Misfit]:
        try:
            errors = [] if self._validator.is_valid(record) else list(self._validator.iter_errors(record))
        except ValueError:  # It holds what JSON cannot, or is nested without end.
            yield Misfit("", "it is not plain JSON")
            return
        for error in errors:
            path = [*error.instance_path, *([error.kind.property] if error.kind.name == "required" else [])]
            yield Misfit("".join(map(pointer_step, path)), error.message[:300])

    @cached_property
    def _has_numbers_as_text(self) -> bool:
        return any(shape.may_be_text for shape in self.shapes.values())

    @cached_property
    def _own_lists(self) -> dict[str, ChoiceList]:
        return {name: ChoiceList(dict.fromkeys(own.choices, ())) for name, own in self.labels.items()}

    @cached_property
    def _validator(self) -> Any:
        """It is given what was understood of the schema, so no `$ref` can make it fetch anything."""
        import jsonschema_rs

        # As Pydantic writes them: a time may lack its zone, and a duration may have parts of a second.
        formats: dict[str, Callable[[str], bool]] = {
            "date-time": partial(_is_iso, datetime, _DATE),
            "time": partial(_is_iso, time, re.compile(r"\d\d:\d\d")),
            "duration": lambda text: bool(_DURATION.fullmatch(text)),
        }
        try:
            own = self.root.as_json()
            return jsonschema_rs.Draft202012Validator(own, formats=formats, validate_formats=True)
        except jsonschema_rs.ValidationError as error:
            where = "".join(map(pointer_step, error.instance_path))
            raise InputError(f"The schema at {where} is malformed: {error.message[:200]}.") from None


def pointer_step(key: str | int) -> str:
    return "/" + str(key).replace("~", "~0").replace("/", "~1")


def _is_iso(kind: type[datetime] | type[time], opening: re.Pattern[str], text: str) -> bool:
    try:
        kind.fromisoformat(text.upper())
    except ValueError:
        return False
    return bool(opening.match(text))


def _no_numbers(shape: Shape, given: Any, pointer: str) -> Iterator[Misfit]:
    """A Decimal may be given as text, but not as any."""
    if shape.kind == "group" and isinstance(given, dict):
        for part in shape.parts:
            yield from _no_numbers(part, given.get(part.key), pointer + pointer_step(part.key))
    elif shape.kind == "table" and isinstance(given, list):
        for at, row in enumerate(given):
            yield from _no_numbers(shape.parts[0], row, f"{pointer}/{at}")
    elif shape.may_be_text and isinstance(given, str) and decimal_of(given) is None:
        yield Misfit(pointer, f"“{given[:80]}” is not a plain number, such as 1200.5")


def _like(examples: Sequence[Any], depth: int) -> Json:
    """The schema of a value, from those that stand in its place."""
    known = [one for one in examples if one is not None]
    if depth > MOST_DEPTH:
        raise InputError(f"The example is nested more than {MOST_DEPTH} deep.")
    if known and all(isinstance(one, dict) for one in known):
        keys = dict.fromkeys(key for one in known for key in one)
        properties = {key: _like([one.get(key) for one in known], depth + 1) for key in keys}
        return {"type": ["object", "null"], "properties": properties}
    if known and all(isinstance(one, list) for one in known):
        item = _like([member for one in known for member in one], depth + 1)
        return {"type": ["array", "null"], "items": item | {"type": item["type"][0]}}
    if known and all(isinstance(one, bool) for one in known):
        return {"type": ["boolean", "null"]}
    if known and all(type(one) in (int, float) for one in known):
        return {"type": ["number", "null"]}  # One whole number does not say that all are.
    is_date = known and all(isinstance(one, str) and _DATE.fullmatch(one) for one in known)
    return {"type": ["string", "null"]} | ({"format": "date"} if is_date else {})


def _following(shape: Shape, name: str, labels: Mapping[str, Label]) -> Shape | None:
    """None if nothing of it is left."""
    if shape.kind in ("group", "table"):
        parts = tuple(filter(None, (_following(part, own, labels) for own, part in shape.named_parts(name))))
        is_gone = shape.kind == "table" and (name not in labels or labels[name].value_type != TABLE)
        return replace(shape, parts=parts) if parts and not is_gone else None
    if (label := labels.get(name)) is None:
        return None
    if replace(label, description=shape.description) == shape.label(name):
        return replace(shape, description=label.description)
    return Shape.of(label, shape.key)


def _renamed(group: Shape, name: str, old: str, new: str) -> Shape:
    """Only within its group. Otherwise `following` moves it."""
    prefix, parts = f"{name}." if name else "", []
    for own, part in group.named_parts(name):
        if own == old and new.startswith(prefix):
            part = replace(part, key=new.removeprefix(prefix))
        parts.append(_renamed(part, own, old, new) if part.kind == "group" else part)
    return replace(group, parts=tuple(parts))


def _with_field(group: Shape, name: str, label: Label, order: Sequence[str]) -> Shape:
    """In the group that its name begins with, if there is one. It may be left out of a record."""
    for at, (own, part) in enumerate(group.named_parts(name)):
        if part.kind == "group" and label.name.startswith(f"{own}."):
            grown = _with_field(part, own, label, order)
            return replace(group, parts=(*group.parts[:at], grown, *group.parts[at + 1 :]))
    new = replace(Shape.of(label, label.name.removeprefix(f"{name}." if name else "")), is_needed=False)
    grown = replace(group, parts=(*group.parts, new))
    ranked = sorted(grown.named_parts(name), key=lambda pair: order.index(next(pair[1].fields(pair[0]))[0]))
    return replace(group, parts=tuple(part for _, part in ranked))
