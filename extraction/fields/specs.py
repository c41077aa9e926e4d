"""A field as it is named on the command line."""

from extraction.errors import InputError
from extraction.labels import BOOLEAN, CHOICE, INTEGER, VALUE_TYPES, Label

_TYPES = (*VALUE_TYPES, INTEGER, BOOLEAN, CHOICE)


def parse_field(spec: str) -> Label:
    """From NAME[:TYPE][:many]."""
    name, *rest = (part.strip() for part in spec.split(":"))
    many = rest[-1:] == ["many"]
    kinds = [kind.lower() for kind in (rest[:-1] if many else rest) if kind.lower() not in ("", "text")]
    if not name or len(kinds) > 1 or not set(kinds) <= set(_TYPES):
        raise InputError(
            f"Write a field as NAME[:TYPE][:many], such as signed:date or party:many, not {spec!r}. "
            f"The types are {', '.join(_TYPES)}."
        )
    if many and kinds == [BOOLEAN]:
        raise InputError(f"A yes or no has one value. Write {name}:{BOOLEAN}, not {spec!r}.")
    return Label(name, value_type="".join(kinds), field="many" if many else "one")
