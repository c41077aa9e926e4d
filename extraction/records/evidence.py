"""Finding the evidence for a record's values: by a value's quote if it has one, and else in any spelling."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from extraction.checks.claimed_values import type_fault
from extraction.fields.mentions import Mentions, Place
from extraction.fields.places import locate, value_at, verbatim
from extraction.labels import BOOLEAN, CHOICE, INTEGER, NUMBER, Label
from extraction.records.cells import Cells, Stated
from extraction.records.names import field_of, rows_of
from extraction.records.schema import Schema
from extraction.spans import NOT_IN_TEXT, Flag
from extraction.values.figures import decimal_of, written

_SHOWN = 80  # Characters of a value in a note.


def grounded(schema: Schema, cells: Cells, mentions: Mentions) -> dict[str, list[Stated]]:
    """The same values, in their types' own form, each at its place or flagged. None is replaced."""
    found: dict[str, list[tuple[Stated, Sequence[Place]]]] = {}
    for name, values in cells.items():
        if name in schema.labels:
            found[name] = [_ground(schema, name, one, mentions) for one in values]
    anchors = _anchors(found, mentions.text)
    return {
        name: [_placed(one, places, anchors.get(_row(name)), mentions.text) for one, places in own]
        for name, own in found.items()
    }


def _ground(schema: Schema, name: str, stated: Stated, mentions: Mentions) -> tuple[Stated, Sequence[Place]]:
    """With the places that could be its evidence, the likeliest first."""
    if stated.value is None:
        return replace(stated, start=None, end=None), ()
    label, quoted = schema.labels[name], _quoted(stated, mentions)
    stated, spellings = _in_its_form(schema, label, stated)
    if (
        label.value_type == BOOLEAN or label.choices
    ):  # A class is no quotation, so its own word proves nothing.
        is_lost = stated.quote.strip() and not quoted
        return (_flagged(stated, NOT_IN_TEXT, "Its quote is not in the text.") if is_lost else stated), quoted
    if quoted and not label.value_type and _says(mentions.text[slice(*quoted[0])], stated.value or ""):
        return stated, quoted
    places = list(_mentions_of(label, spellings, mentions))
    if holding := [quote for quote in quoted if any(a < quote[1] and quote[0] < b for a, b in places)]:
        return _typed(label, stated, places, mentions), holding
    shown = f"“{(stated.value or '')[:_SHOWN]}”"
    if not places:
        return _flagged(stated, NOT_IN_TEXT, f"{shown} is not in the text, and may be invented."), quoted
    if quoted:
        return _flagged(stated, Flag.CHECK_FAILED, f"Its quote does not say {shown}."), quoted
    if stated.quote.strip():
        stated = _flagged(stated, Flag.INEXACT_MATCH, "Its quote is not in the text, but its value is.")
    return _typed(label, stated, places, mentions), places


def _quoted(stated: Stated, mentions: Mentions) -> Sequence[Place]:
    """Offsets count only if they hold the quote."""
    text, start, end, quote = mentions.text, stated.start, stated.end, stated.quote.strip()
    if start is not None and end is not None and 0 <= start < end <= len(text):
        there = text[start:end]
        if there.strip() and (not quote or there.split() == quote.split()):
            return [(start, end)]
    return (list(verbatim(quote, text)) or list(mentions.spelled(quote))) if quote else ()


def _says(quote: str, value: str) -> bool:
    return next(verbatim(value.strip(), quote), None) is not None


def _in_its_form(schema: Schema, label: Label, stated: Stated) -> tuple[Stated, list[str]]:
    """With the ways in which the text may spell it."""
    value = stated.value or ""
    if (choices := schema.choices_of(label.name)) is not None:
        if entry := choices.entry_for(value):
            return replace(stated, value=entry), list(dict.fromkeys((value, *choices.spellings(entry))))
        return _flagged(stated, Flag.CHECK_FAILED, f"“{value[:_SHOWN]}” is not in the list."), [value]
    if label.value_type in (INTEGER, NUMBER) and (number := decimal_of(value)) is not None:
        return replace(stated, value=written(number)), [written(number)]
    if label.value_type == BOOLEAN and value not in ("true", "false"):
        return _flagged(stated, Flag.CHECK_FAILED, f"“{value[:_SHOWN]}” is neither yes nor no."), []
    if label.reads_as and (fault := type_fault(value, label.reads_as)):
        return _flagged(stated, Flag.CHECK_FAILED, fault), [value]
    return stated, [value]


def _mentions_of(label: Label, spellings: Sequence[str], mentions: Mentions) -> Iterator[Place]:
    is_words = label.value_type in ("", CHOICE)
    for spelling in spellings:
        # Most values stand as they are given, and looking for them so costs next to nothing.
        exact = list(verbatim(spelling.strip(), mentions.text)) if is_words else []
        yield from exact or locate(replace(label, value_type="") if is_words else label, spelling, mentions)


def _typed(label: Label, stated: Stated, places: Sequence[Place], mentions: Mentions) -> Stated:
    if label.value_type in ("", CHOICE, INTEGER, NUMBER, "clause") or Flag.CHECK_FAILED in stated.flags:
        return stated
    if value := value_at(label, stated.value or "", places[0], mentions):
        return replace(stated, value=value)
    return _flagged(stated, Flag.AMBIGUOUS_VALUE, "Neither it nor the text settles how it is to be read.")


def _flagged(stated: Stated, flag: str, note: str) -> Stated:
    flags = tuple(dict.fromkeys((*stated.flags, flag)))
    return replace(stated, flags=flags, notes=f"{stated.notes} {note}".strip())


def _row(name: str) -> str:
    return next(reversed(list(rows_of(name))), "") if "[" in name else ""


def _anchors(found: dict[str, list[tuple[Stated, Sequence[Place]]]], text: str) -> dict[str, int]:
    """Where each row stands: at its rarest value, on a line with most of its others. Rows that are alike take
    those places in turn."""
    of_row: dict[str, list[Sequence[Place]]] = {}
    rarest: dict[str, tuple[str, Sequence[Place]]] = {}
    for name, own in found.items():
        for _, places in own if (row := _row(name)) else ():
            of_row.setdefault(row, []).append(places)
            if places and (row not in rarest or len(places) < len(rarest[row][1])):
                rarest[row] = field_of(name), places
    anchors, taken = {}, set()
    for row, (column, places) in rarest.items():
        if len(places) > 1:
            lines = Counter(line for own in of_row[row] for line in {text.rfind("\n", 0, a) for a, _ in own})
            ranked = sorted(places, key=lambda one: (-lines[text.rfind("\n", 0, one[0])], one))
        else:
            ranked = list(places)
        place = next((one for one in ranked if (column, one) not in taken), places[0])
        taken.add((column, place))
        anchors[row] = place[0]
    return anchors


def _placed(stated: Stated, places: Sequence[Place], near: int | None, text: str) -> Stated:
    if not places:
        return replace(stated, start=None, end=None, quote="")
    start, end = places[0] if near is None else min(places, key=lambda place: _distance(text, place[0], near))
    return replace(stated, start=start, end=end, quote=text[start:end])


def _distance(text: str, one: int, other: int) -> tuple[bool, int]:
    """A row's own line comes first."""
    return text.find("\n", min(one, other), max(one, other)) >= 0, abs(one - other)
