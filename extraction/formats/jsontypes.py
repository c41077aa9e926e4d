"""The values in a JSON object, checked and made storable. Messages name the key, and quote no document."""

import math
import re
from typing import Any

import orjson

from extraction.errors import InputError
from extraction.formats import limits

Json = dict[str, Any]

UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # JSON can carry these, and a database cannot store them.


def whole_number(value: Any, name: str) -> int:
    if type(value) is int:
        return value
    if isinstance(value, str | float):
        try:
            if float(value).is_integer() and abs(float(value)) < 2**53:
                return int(float(value))
        except ValueError:
            pass
    raise InputError(f'"{name}" is missing.' if value in (None, "") else f'"{name}" must be a whole number.')


def confidence(value: Any, name: str) -> float | None:
    if type(value) is float and 0 <= value <= 1:
        return value
    if value is None or value == "":
        return None
    if type(value) in (float, int, str):
        try:
            number = float(value)
        except (ValueError, OverflowError):
            pass
        else:
            if 0 <= number <= 1:
                return number
            if math.isnan(number):
                return None
    raise InputError(f'"{name}" must be a number from 0 to 1.')


def string(value: Any, name: str) -> str | None:
    """Numbers pass as strings, since ids, labels and values are often written as numbers."""
    if value is None or isinstance(value, str):
        return value
    if type(value) is float and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if type(value) in (int, float):
        return str(value) if value == value else None
    raise InputError(f'"{name}" must be a string.')


def label(value: Any) -> str:
    name = (value if type(value) is str else string(value, "label") or "").strip()
    if not name:
        raise InputError('"label" is missing.')
    if len(name) > limits.MAX_LABEL_CHARACTERS:
        raise InputError(f"the label is longer than the limit of {limits.MAX_LABEL_CHARACTERS} characters.")
    return name


def boolean(value: Any, name: str) -> bool | None:
    if value is None or isinstance(value, bool):
        return value
    raise InputError(f'"{name}" must be true or false.')


def array(value: Any, name: str) -> list[Any]:
    if value is None:
        return []
    if isinstance(value, list | tuple):
        return list(value)
    raise InputError(f'"{name}" must be a list.')


def mapping(value: Any, name: str) -> Json:
    if value is None:
        return {}
    if isinstance(value, dict):
        return value
    raise InputError(f'"{name}" must be an object.')


def objects(value: Any, name: str) -> list[Json]:
    items = array(value, name)
    for item in items:
        if not isinstance(item, dict):
            raise InputError(f'"{name}" must be a list of objects.')
    return items


def strings(value: Any, name: str) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) else array(value, name)
    for item in items:
        if not isinstance(item, str):
            raise InputError(f'"{name}" must be a list of strings.')
    return tuple(items)


def pairs(value: Any, name: str) -> tuple[tuple[int, int], ...]:
    items = array(value, name)
    if not all(isinstance(item, list | tuple) and len(item) == 2 for item in items):
        raise InputError(f'"{name}" must be a list of [start, end] pairs.')
    return tuple((whole_number(start, name), whole_number(end, name)) for start, end in items)


def key_like(record: Json, name: str) -> str | None:
    """The record's own spelling of a key, whatever its letter case."""
    if name in record:
        return name
    wanted = name.strip().casefold()
    return next((key for key in record if key.strip().casefold() == wanted), None)


def rest(record: Json, *taken: str | None) -> Json:
    """What another tool's record holds besides the fields named: its metadata."""
    meta = {key: value for key, value in record.items() if key not in taken}
    if isinstance(meta.get("meta"), dict):
        inner = meta.pop("meta")
        return meta | inner
    return meta


def needs_cleaning(value: Any) -> bool:
    """A quick test that errs towards yes."""
    try:
        return b"\\u0000" in orjson.dumps(value)
    except TypeError:
        return True


def clean(value: Any, replaced: list[str], depth: int = 0) -> Any:
    """A copy with U+FFFD for each NUL and lone surrogate, and null for NaN. `replaced` gets the former."""
    if isinstance(value, str):
        if found := UNSTORABLE.search(value):
            replaced.append(found[0])
            return UNSTORABLE.sub("\ufffd", value)
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, int):
        return value if -(2**63) <= value < 2**64 else str(value)
    if value is None:
        return None
    if depth >= limits.MAX_NESTING:
        raise InputError(too_deep())
    if isinstance(value, dict):
        return {clean(str(key), replaced): clean(item, replaced, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [clean(item, replaced, depth + 1) for item in value]
    return clean(str(value), replaced)


def too_deep() -> str:
    return f"values are nested more than {limits.MAX_NESTING} deep, which is the limit. Flatten them."
