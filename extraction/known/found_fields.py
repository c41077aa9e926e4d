"""The fields that some documents have values for, with the types that those values show."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from extraction.labels import BOOLEAN, NUMBER, Label
from extraction.records.names import is_column
from extraction.scoring.metrics.record_values import Value, values_in
from extraction.spans import Document

_FORMS = {
    "date": re.compile(r"\d{4}-\d\d-\d\d"),
    "money": re.compile(r"-?\d+(?:\.\d+)? [A-Z]{3}"),
    BOOLEAN: re.compile("true|false"),
}


def fields_in(documents: Iterable[Document]) -> list[Label]:
    """For reading a table beside predictions, where no schema says what its columns hold."""
    values: dict[str, list[Value]] = defaultdict(list)
    lists = set()
    for document in documents:
        for name, cell in values_in(document).columns():
            values[name] += cell.values
            if cell.is_list or is_column(name):
                lists.add(name)
    return [
        Label(name, value_type=_type_of(own), field="many" if name in lists else "one")
        for name, own in sorted(values.items())
    ]


def _type_of(values: Sequence[Value]) -> str:
    """That which most of them have."""
    counts = {kind: sum(bool(form.fullmatch(one.text)) for one in values) for kind, form in _FORMS.items()}
    counts[NUMBER] = sum(type(one.given) in (int, float) for one in values)
    return next((kind for kind, count in counts.items() if count > len(values) / 2), "")
