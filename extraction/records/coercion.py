"""A record as its writer meant it. Models write `"780.30"` for a number, and `"eur"` for `EUR`."""

import re
from typing import Any

from extraction.labels import BOOLEAN, INTEGER, NUMBER
from extraction.records.cells import as_json
from extraction.records.schema import YES_OR_NO, Schema
from extraction.records.shapes import Shape
from extraction.values.comparison import number_meant
from extraction.values.figures import written

_DAY_AT_MIDNIGHT = re.compile(r"(\d{4}-\d\d-\d\d)[T ]00:00(?::00(?:\.0+)?)?(?:Z|\+00:00)?")


def as_meant(schema: Schema, record: Any) -> Any:
    """With each value that can mean only one thing of its field's type in that type. Others stay as given."""
    return _meant(schema, schema.root, "", record)


def _meant(schema: Schema, shape: Shape, name: str, given: Any) -> Any:
    if shape.kind == "group" and isinstance(given, dict):
        parts = ((own, part) for own, part in shape.named_parts(name) if part.key in given)
        return given | {part.key: _meant(schema, part, own, given[part.key]) for own, part in parts}
    if shape.kind == "table" and isinstance(given, list):
        [(column, part)] = shape.named_parts(name)
        return [_meant(schema, part, column, row) for row in given]
    if shape.kind == "set" and isinstance(given, list):
        return [_value(schema, shape, name, member) for member in given]
    return _value(schema, shape, name, given) if shape.kind == "value" else given


def _value(schema: Schema, shape: Shape, name: str, given: Any) -> Any:
    if shape.value_type == BOOLEAN and type(given) in (str, int):
        answer = YES_OR_NO.get(str(given).strip().casefold())
        return given if answer is None else answer == "true"
    if not isinstance(given, str):
        return given
    if shape.value_type in (INTEGER, NUMBER) and (number := number_meant(given)) is not None:
        meant = as_json(written(number), shape.value_type, may_be_text=shape.may_be_text)
        return given if shape.value_type == INTEGER and not isinstance(meant, int) else meant
    if shape.choices and (choices := schema.choices_of(name)):
        return choices.entry_for(given) or given
    if shape.value_type == "date" and (day := _DAY_AT_MIDNIGHT.fullmatch(given)):
        return day[1]
    return given
