"""The parts of a schema, and reading and writing them as JSON Schema."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn

from extraction.errors import InputError
from extraction.labels import BOOLEAN, CHOICE, INTEGER, NUMBER, TABLE, VALUE_TYPES, Label

Json = dict[str, Any]

MOST_DEPTH = 8
MOST_FIELDS = 500
LONGEST_NAME = 85  # With the numbers of its rows, a cell's name still fits in a label's 100 characters.

_LIMITS = frozenset(
    [
        "minimum",
        "maximum",
        "exclusiveMinimum",
        "exclusiveMaximum",
        "multipleOf",
        "minLength",
        "maxLength",
        "pattern",
        "format",
        "minItems",
        "maxItems",
        "uniqueItems",
    ]
)
_READ = frozenset(
    ["type", "enum", "const", "properties", "required", "additionalProperties", "items", "description"]
)
_REMARKS = frozenset(
    [
        "title",
        "default",
        "examples",
        "deprecated",
        "readOnly",
        "writeOnly",
        "$comment",
        "$schema",
        "$id",
        "$defs",
    ]
)
_JSON_TYPES = {"boolean": BOOLEAN, "integer": INTEGER, "number": NUMBER, "string": ""}


@dataclass(frozen=True)
class Shape:
    """A value, a set of words, a group of fields, or a table, whose one part is the shape of its rows."""

    kind: Literal["value", "set", "group", "table"]
    key: str = ""  # In its group.
    description: str = ""
    value_type: str = ""
    choices: tuple[str, ...] = ()  # A choice with none has an uploaded list.
    nullable: bool = True
    is_needed: bool = True  # Its group must have the key.
    is_required: bool = False  # A person is asked if nothing is found for it.
    parts: tuple["Shape", ...] = ()
    limits: Mapping[str, Any] = field(default_factory=dict)  # JSON Schema's, such as `minimum`.
    item_limits: Mapping[str, Any] = field(default_factory=dict)  # For each member of a set.

    @property
    def may_be_text(self) -> bool:
        """For a number, as Pydantic's Decimal is."""
        return "string" in self.limits.get("type", ())

    def named_parts(self, name: str, row: int | None = None) -> Iterator[tuple[str, "Shape"]]:
        if self.kind == "table":
            return iter([(f"{name}[{'' if row is None else row}]", self.parts[0])])
        return ((f"{name}.{part.key}" if name else part.key, part) for part in self.parts)

    def fields(self, name: str = "") -> Iterator[tuple[str, "Shape"]]:
        """Each that has cells, with its name. A table's one cell says that it has no other rows."""
        if self.kind != "group":
            yield name, self
        for own, part in self.named_parts(name):
            yield from part.fields(own)

    def label(self, name: str) -> Label:
        value_type = TABLE if self.kind == "table" else self.value_type
        how: Literal["one", "many"] = "one" if self.kind == "value" else "many"
        is_required = self.is_required and self.kind != "table"
        return Label(
            name, self.description, value_type, field=how, required=is_required, choices=self.choices
        )

    @classmethod
    def of(cls, label: Label, key: str) -> "Shape":
        kind: Literal["value", "set"] = "value" if label.field == "one" else "set"
        shape = (kind, key, label.description, label.value_type, label.choices)
        return cls(*shape, nullable=kind == "value", is_required=label.required)

    def as_json(self) -> Json:
        """With no `$ref`, and nothing that was not understood."""
        if self.kind == "group":
            own: Json = {"type": "object", "properties": {part.key: part.as_json() for part in self.parts}}
            own["required"] = [part.key for part in self.parts if part.is_needed]
        elif self.kind == "table":
            own = {"type": "array", "items": self.parts[0].as_json()}
        elif self.kind == "set":
            own = {"type": "array", "items": self._value_as_json() | dict(self.item_limits)}
        else:
            own = self._value_as_json()
        own |= self.limits
        if self.nullable:
            own["type"] = [*_listed(own["type"]), "null"]
            own |= {"enum": [*own["enum"], None]} if "enum" in own else {}
        if self.is_required and (self.nullable or self.kind == "set"):
            own["x-required"] = True
        return own | ({"description": self.description} if self.description else {})

    def _value_as_json(self) -> Json:
        if self.value_type in (BOOLEAN, INTEGER, NUMBER):
            return {"type": self.value_type}
        if self.choices:
            return {"type": "string", "enum": list(self.choices)}
        return {"type": "string"} | ({"x-type": self.value_type} if self.value_type else {})


def read_shape(schema: Any) -> Shape:
    """Raises InputError, with the path of what cannot be served."""
    root = _Reader(schema).read(schema, "", ())
    if root.kind != "group":
        _refuse("", 'must be an object with "properties"')
    names = [name for name, _ in root.fields()]
    for name in names:
        if len(name) > LONGEST_NAME:
            raise InputError(f"The schema's field {name} has a path of over {LONGEST_NAME} characters.")
        if names.count(name) > 1:
            raise InputError(f"The schema has two fields with the path {name}. Rename one.")
    return root


class _Reader:
    def __init__(self, root: Any) -> None:
        self._root, self._count = root, 0

    def read(
        self, given: Any, path: str, through: tuple[str, ...], key: str = "", needed: bool = True
    ) -> Shape:
        """`through` has the `$ref`s that led here."""
        if path.count("/properties/") + path.count("/items") > MOST_DEPTH:
            _refuse(path, f"is nested more than {MOST_DEPTH} deep")
        own, nullable, through = self._resolved(given, path, through)
        if unknown := [name for name in own if name not in _LIMITS | _READ | _REMARKS and name[:2] != "x-"]:
            _refuse(path, f'has "{unknown[0][:40]}", which Spanreview cannot serve')
        types, description = _types_of(own, path), own.get("description", "")
        if not isinstance(description, str) or "\0" in description:
            _refuse(path, 'has a "description" that is not plain text')
        nullable = (nullable or "null" in types) and bool(path)
        limits = {name: own[name] for name in own if name in _LIMITS}
        common: Json = {"key": key, "description": description, "nullable": nullable, "is_needed": needed}
        is_marked = own.get("x-required") is True
        if (types := types - {"null"}) == {"object"}:
            closed = {"additionalProperties": False} if own.get("additionalProperties") is False else {}
            return Shape("group", parts=self._parts(own, path, through), limits=closed, **common)
        self._count += 1
        if self._count > MOST_FIELDS:
            raise InputError(f"A schema has at most {MOST_FIELDS} fields.")
        if types != {"array"}:
            value_type, choices, more = _value_of(own, types, path)
            common["is_required"] = is_marked or (needed and not nullable)
            return Shape("value", value_type=value_type, choices=choices, limits=limits | more, **common)
        item = self.read(own.get("items"), f"{path}/items", through)
        if item.kind in ("set", "table"):
            _refuse(f"{path}/items", "is a list in a list. Put the inner one in an object")
        # Words are a set. Figures may come twice, so each has a row.
        if item.kind == "group" or item.value_type in (BOOLEAN, INTEGER, NUMBER):
            return Shape("table", parts=(item,), limits=limits, **common)
        self._count -= 1
        common |= {
            "description": description or item.description,
            "limits": limits,
            "item_limits": item.limits,
        }
        is_required = is_marked or bool(limits.get("minItems"))
        return Shape(
            "set", value_type=item.value_type, choices=item.choices, is_required=is_required, **common
        )

    def _parts(self, own: Json, path: str, through: tuple[str, ...]) -> tuple[Shape, ...]:
        properties, needed = own.get("properties"), own.get("required", [])
        if isinstance(own.get("additionalProperties"), dict) and own["additionalProperties"]:
            _refuse(path, 'has keys that are not fixed ("additionalProperties"). Make it a list of objects')
        if not isinstance(properties, dict) or not properties:
            _refuse(path, 'is an object with no "properties". Name its fields')
        if not isinstance(needed, list) or not all(
            isinstance(key, str) and key in properties for key in needed
        ):
            _refuse(path, 'has a "required" that is not a list of its properties')
        for key in properties:
            if not key or key != key.strip() or not key.isprintable() or set(key) & set("[]"):
                _refuse(path, f"has the field {key[:40]!r}. A name is one line, without brackets")
        return tuple(
            self.read(part, f"{path}/properties/{key}", through, key, key in needed)
            for key, part in properties.items()
        )

    def _resolved(
        self, given: Any, path: str, through: tuple[str, ...]
    ) -> tuple[Json, bool, tuple[str, ...]]:
        """Without `$ref` and `anyOf`, and whether those let it be null."""
        nullable = False
        for _ in range(4 * MOST_DEPTH):
            if not isinstance(given, dict):
                _refuse(path, 'must be an object that gives a "type"')
            wrapper = next((name for name in ("$ref", "anyOf", "oneOf", "allOf") if name in given), None)
            if wrapper is None:
                return {name: given[name] for name in given if name != "definitions"}, nullable, through
            if wrapper == "$ref":
                inner, through = self._target(given[wrapper], path, through), (*through, given[wrapper])
            else:
                inner, allows_null = _only_option(given[wrapper], path)
                nullable |= allows_null
            given = inner | {name: value for name, value in given.items() if name != wrapper}
        _refuse(path, "is wrapped too many times")

    def _target(self, reference: Any, path: str, through: tuple[str, ...]) -> Json:
        if reference == "#" or reference in through:
            _refuse(path, "contains itself, so it has no fixed depth")
        steps = reference.split("/") if isinstance(reference, str) else []
        known = self._root.get(steps[1]) if steps[:2] in (["#", "$defs"], ["#", "definitions"]) else None
        target = known.get("/".join(steps[2:])) if isinstance(known, dict) else None
        if not isinstance(target, dict):
            _refuse(path, f'has a "$ref" to {str(reference)[:80]}, which is not among its own "$defs"')
        return target


def _only_option(options: Any, path: str) -> tuple[Json, bool]:
    if not isinstance(options, list) or not all(isinstance(option, dict) for option in options):
        _refuse(path, "has options that are not a list of objects")
    real = [option for option in options if option.get("type") != "null"]
    types = [option.get("type") for option in real]
    if len(real) > 1 and all(one in ("number", "integer", "string") for one in types) and "number" in types:
        # As Pydantic writes a Decimal.
        limits = {name: own for name, own in real[types.index("number")].items() if name in _LIMITS}
        return limits | {"type": sorted(set(map(str, types)))}, len(real) < len(options)
    if len(real) != 1:
        _refuse(path, "may be of several types. Give it one, with or without null")
    return real[0], len(real) < len(options)


def _types_of(own: Json, path: str) -> set[str]:
    if "type" in own and all(isinstance(one, str) for one in _listed(own["type"])):
        return set(_listed(own["type"]))
    if "properties" in own:
        return {"object"}
    if not (listed := _enum_of(own, path)):
        _refuse(path, 'has no "type"')
    names = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
    return {names.get(type(one), "object") for one in listed}


def _value_of(own: Json, types: set[str], path: str) -> tuple[str, tuple[str, ...], Json]:
    """Its value type, its choices, and any further limits."""
    listed, named = [one for one in _enum_of(own, path) if one is not None], own.get("x-type", "")
    if named == NUMBER and types == {"string"}:
        types = {"number", "string"}  # As for an exact decimal, which may come in quotes.
    if "number" in types and types <= {"number", "integer", "string"} and len(types) > 1:
        return NUMBER, (), {"type": ["number", "string"]} if "string" in types else {}
    if len(types) != 1 or not types <= _JSON_TYPES.keys():
        _refuse(path, f"has the type {' or '.join(sorted(types))[:80] or 'null'}. Give it one of JSON's")
    if named not in ("", "text", CHOICE, *VALUE_TYPES):
        _refuse(path, f'has an "x-type" that is not one of {", ".join((*VALUE_TYPES, CHOICE))}')
    if value_type := _JSON_TYPES[types.pop()]:
        return value_type, (), {"enum": listed} if listed else {}
    if not all(isinstance(one, str) and one.strip() and "\0" not in one for one in listed):
        _refuse(path, 'has an "enum" with an entry that is empty, or is not text')
    if listed:
        return CHOICE, tuple(dict.fromkeys(listed)), {}
    return named.replace("text", "") or ("date" if own.get("format") == "date" else ""), (), {}


def _enum_of(own: Json, path: str) -> list[Any]:
    listed = [own["const"]] if "const" in own else own.get("enum")
    if listed is not None and not (isinstance(listed, list) and listed):
        _refuse(path, 'has an "enum" that is not a list of entries')
    return listed or []


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _refuse(path: str, fault: str) -> NoReturn:
    raise InputError(f"The schema{f' at {path}' if path else ''} {fault}.")
