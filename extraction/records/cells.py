"""From a record to its cells, and back. A cell holds text: yes is `true`, and a number is a plain decimal."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from extraction.errors import InputError
from extraction.labels import BOOLEAN, INTEGER, NUMBER
from extraction.layout import Box
from extraction.records.names import number_of, rows_of, table_of
from extraction.records.schema import Schema, pointer_step
from extraction.records.shapes import Json, Shape
from extraction.spans import GUESSED, UNPROVEN, Document, Flag, Span, Status, is_failed_call, page_at
from extraction.values.figures import decimal_of, written

MOST_VALUES = 20_000  # Of one record.
_FORMS: dict[str, tuple[Any, str]] = {
    "group": (dict, "an object"),
    "value": (str | int | float, "a single value"),
}
_FORMS |= dict.fromkeys(("set", "table"), (list, "a list"))
_WAITING = Status.NEEDS_REVIEW.value


@dataclass(frozen=True, slots=True)
class Stated:
    """One value of a cell, with its evidence. With no value, it says that there is none, or no other."""

    value: str | None
    status: str = ""
    confidence: float | None = None
    start: int | None = None
    end: int | None = None
    quote: str = ""
    page: int | None = None
    boxes: Sequence[Box] = ()
    flags: Sequence[str] = ()
    notes: str = ""
    # An engine read it at this very place, so nobody need look for its evidence. Only then has it `others`.
    is_placed: bool = False
    others: Sequence[tuple[int, int]] = ()  # The places of the runners-up.

    @property
    def has_an_objection(self) -> bool:
        """Whether a flag speaks against it, and does not merely doubt it."""
        return bool(set(self.flags) - {GUESSED, Flag.AMBIGUOUS_VALUE})


Cells = Mapping[str, Sequence[Stated]]  # By each cell's name. Of one that is not there, nothing is known.


@dataclass
class Record:
    data: Json = field(default_factory=dict)
    evidence: dict[str, Json] = field(default_factory=dict)  # By JSON Pointer.
    cells: dict[str, str] = field(default_factory=dict)  # The name of each pointer's cell.

    def if_it_fits(self, schema: Schema) -> Json | None:
        """None if it does not, as while a value that the schema needs is still to be found."""
        return self.data if next(schema.misfits(self.data), None) is None else None


def cells_of(
    schema: Schema, record: Any, evidence: Mapping[str, Any] | None = None
) -> dict[str, list[Stated]]:
    """What a record says. A null whose evidence says that it waits for review says nothing.

    Raises InputError for a record of another shape, or for malformed evidence.
    """
    cells: dict[str, list[Stated]] = {}
    if is_failed_call(record, evidence):
        return cells
    for count, (name, pointer, value) in enumerate(_walk(schema.root, "", "", record)):
        stated = _with_evidence(value, (evidence or {}).get(pointer), pointer)
        if count >= MOST_VALUES:
            raise InputError(f"the record has more than the limit of {MOST_VALUES:,} values.")
        if value is not None or stated.status != _WAITING:
            cells.setdefault(name, []).append(stated)
    return cells


def cells_in(document: Document) -> dict[str, list[Stated]]:
    """What a document's `fields` say, with the places of their spans."""
    spans = {span.id: span for span in document.boxed(document.spans or ()) if span.id}
    cells: dict[str, list[Stated]] = {}
    for name, values in (document.fields or {}).items():
        own = cells[name] = []
        for one in (one for one in values if one.status is not Status.REJECTED):
            said = Stated(one.value, one.status or "", one.confidence, flags=one.flags, notes=one.notes)
            own.append(at_span(said, spans[one.span], document.pages) if one.span in spans else said)
        own.append(Stated(None))
    return cells


def at_span(stated: Stated, span: Span, pages: Sequence[int]) -> Stated:
    confidence = span.confidence if stated.confidence is None else stated.confidence
    page = page_at(pages, span.start) if pages else None
    place = (span.start, span.end, span.text, page, span.boxes, span.flags)
    return Stated(stated.value, stated.status or span.status, confidence, *place)


def record_of(schema: Schema, cells: Cells, *, counting: Collection[str] | None = None) -> Record:
    """With `counting`, only the values of those statuses are given. Any other is null, and waits."""
    writer = _Writer(cells, counting)
    writer.record.data = writer.write(schema.root, "", "")
    return writer.record


def with_record(
    document: Document, schema: Schema, cells: Cells, counting: Collection[str] | None = None
) -> Document:
    record = record_of(schema, cells, counting=counting)
    return replace(document, record=record.if_it_fits(schema), evidence=record.evidence)


def as_cell(value: Any) -> str | None:
    """A JSON value as a cell holds it."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return written(Decimal(repr(value)))
    return None if value is None or not value.strip() else str(value)


def as_json(value: str, value_type: str, *, may_be_text: bool = False) -> Any:
    """One that is not of its type stays text, and so does not fit.

    With `may_be_text`, so does a number that has more digits than a float holds.
    """
    if value_type == BOOLEAN:
        return {"true": True, "false": False}.get(value, value)
    if value_type in (INTEGER, NUMBER) and (number := decimal_of(value)) is not None:
        if number == number.to_integral_value() and abs(number) < 2**63:
            return int(number)
        return value if may_be_text and Decimal(repr(float(number))) != number else float(number)
    return value


def _walk(shape: Shape, name: str, pointer: str, value: Any) -> Iterator[tuple[str, str, str | None]]:
    """Each value with its cell and its pointer. A set or a table ends with the word that it has no more."""
    wanted, form = _FORMS[shape.kind]
    if shape.kind == "set" and not isinstance(value, list | dict | None):
        value = [value]
    if value is not None and not isinstance(value, wanted):
        raise InputError(f"the record{f' at {pointer}' if pointer else ''} must be {form}.")
    if shape.kind == "value":
        yield name, pointer, as_cell(value)
    elif shape.kind == "group":
        for own, part in shape.named_parts(name):
            yield from _walk(part, own, pointer + pointer_step(part.key), (value or {}).get(part.key))
    else:
        for at, member in enumerate(value or ()):
            own, part = next(shape.named_parts(name, at)) if shape.parts else (name, Shape("value"))
            yield from (one for one in _walk(part, own, f"{pointer}/{at}", member) if shape.parts or one[2])
        yield name, pointer, None


def _with_evidence(value: str | None, given: Any, pointer: str) -> Stated:
    if given is None:
        return Stated(value)
    given = {"quote": given} if isinstance(given, str) else given
    if not isinstance(given, dict):
        raise InputError(f'the evidence for {pointer} must be an object, such as {{"quote": "..."}}.')
    confidence, quote, start, end = (given.get(key) for key in ("confidence", "quote", "start", "end"))
    if confidence is not None and not (type(confidence) in (int, float) and 0 <= confidence <= 1):
        raise InputError(f"the confidence for {pointer} must be a number from 0 to 1.")
    if not isinstance(quote, str | None) or not {type(start), type(end)} <= {int, type(None)}:
        raise InputError(
            f"in the evidence for {pointer}, a quote is text, and start and end are whole numbers."
        )
    listed = given["flags"] if isinstance(given.get("flags"), list) else ()
    flags = tuple(str(flag) for flag in listed if flag != UNPROVEN)  # Who is trusted is decided here.
    return Stated(value, str(given.get("status") or ""), confidence, start, end, quote or "", flags=flags)


class _Writer:
    def __init__(self, cells: Cells, counting: Collection[str] | None) -> None:
        self.record, self._cells, self._counting = Record(), cells, counting
        self._rows: dict[str, set[int]] = defaultdict(set)
        self._filled = [name for name, own in cells.items() if any(one.value is not None for one in own)]
        for row in (row for name in self._filled if "[" in name for row in rows_of(name)):
            self._rows[table_of(row)].add(number_of(row))

    def write(self, shape: Shape, name: str, pointer: str) -> Any:
        if shape.kind == "group":
            return self._group(shape, name, pointer)
        own = self._cells.get(name, ())
        values = [one for one in own if one.value is not None]
        if shape.kind == "value":
            return self._value(shape, name, pointer, next(iter(values or own), None))
        if shape.kind == "set":
            counted = enumerate(one for one in values if self._counts(one))
            members = [self._value(shape, name, f"{pointer}/{at}", one) for at, one in counted]
        else:
            rows = (next(shape.named_parts(name, row)) for row in sorted(self._rows[name]))
            members = [self.write(part, row, f"{pointer}/{at}") for at, (row, part) in enumerate(rows)]
        whole = next((one for one in own if one.value is None), None)
        self._note(name, pointer, whole if all(map(self._counts, values)) else None)
        is_known = members or (whole is not None and self._counts(whole))
        return members if is_known or not shape.nullable else None

    def _group(self, shape: Shape, name: str, pointer: str) -> Json | None:
        data = {}
        for own, part in shape.named_parts(name):
            value = self.write(part, own, pointer + pointer_step(part.key))
            if value is not None or part.nullable or part.is_needed:
                data[part.key] = value
        may_go = shape.nullable or not shape.is_needed
        return (
            None if may_go and name and not any(own.startswith(f"{name}.") for own in self._filled) else data
        )

    def _value(self, shape: Shape, name: str, pointer: str, stated: Stated | None) -> Any:
        if stated is None or not self._counts(stated):
            self._note(name, pointer, None)
            return None
        self._note(name, pointer, stated)
        if stated.value is not None:
            return as_json(stated.value, shape.value_type, may_be_text=shape.may_be_text)
        is_empty_text = not (shape.nullable or shape.value_type) and shape.is_needed
        return "" if is_empty_text and stated.status != _WAITING else None

    def _counts(self, stated: Stated) -> bool:
        return self._counting is None or stated.status in self._counting

    def _note(self, name: str, pointer: str, stated: Stated | None) -> None:
        self.record.cells[pointer] = name
        if stated is None or not self._counts(stated):
            self.record.evidence[pointer] = {"status": _WAITING}
            return
        said: Json = {"status": str(stated.status or Status.AUTO_ACCEPTED)}
        if stated.confidence is not None:
            said["confidence"] = stated.confidence
        if stated.start is not None:
            said |= {"start": stated.start, "end": stated.end, "quote": stated.quote}
        known: Json = {"page": stated.page, "boxes": [box._asdict() for box in stated.boxes]}
        known["flags"] = [str(flag) for flag in stated.flags]
        self.record.evidence[pointer] = said | {key: value for key, value in known.items() if value}
