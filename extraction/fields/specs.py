"""A field as it is named on the command line."""

from extraction.errors import InputError
from extraction.labels import VALUE_TYPES, Label


def parse_field(spec: str) -> Label:
    """From NAME[:TYPE][:many]."""
    name, *rest = (part.strip() for part in spec.split(":"))
    many = rest[-1:] == ["many"]
    kinds = [kind.lower() for kind in (rest[:-1] if many else rest) if kind.lower() not in ("", "text")]
    if not name or len(kinds) > 1 or not set(kinds) <= set(VALUE_TYPES):
        raise InputError(
            f"Write a field as NAME[:TYPE][:many], such as signed:date or party:many, not {spec!r}. "
            f"The types are {', '.join(VALUE_TYPES)}."
        )
    return Label(name, value_type="".join(kinds), field="many" if many else "one")
