"""Finding the evidence for a record's values: by a value's quote if it has one, and else in any spelling."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from extraction.checks.claimed_values import type_fault
from extraction.fields.mentions import Mentions, Place
from extraction.fields.places import locate, value_at, verbatim
from extraction.labels import BOOLEAN, CHOICE, INTEGER, NUMBER, Label
from extraction.records.cells import Cells, Stated
from extraction.records.lookalikes import doubt_about, is_part_of_a_code, is_part_of_words
from extraction.records.names import field_of, rows_of
from extraction.records.schema import Schema
from extraction.spans import NOT_IN_TEXT, Flag
from extraction.values.comparison import number_meant
from extraction.values.figures import decimal_of, numbers_in, written

_SHOWN = 80  # Characters of a value in a note.

_Found = dict[str, list[tuple[Stated, Sequence[Place]]]]  # By cell, each value with its possible places.


def grounded(schema: Schema, cells: Cells, mentions: Mentions) -> dict[str, list[Stated]]:
    """The same values, in their types' own form, each at its place or flagged. None is replaced."""
    found: _Found = {}
    in_columns: dict[object, tuple[Stated, Sequence[Place]]] = {}

    def ground(name: str, one: Stated) -> tuple[Stated, Sequence[Place]]:
        """A value that many rows have is looked for once."""
        if one.is_placed:
            return one, () if one.start is None or one.end is None else [(one.start, one.end)]
        key = (field_of(name), one.value, one.quote, one.start, one.end, tuple(one.flags), one.notes)
        if earlier := in_columns.get(key):
            return replace(earlier[0], status=one.status, confidence=one.confidence), earlier[1]
        return in_columns.setdefault(key, _ground(schema, name, one, mentions))

    for name, values in cells.items():
        if name in schema.labels:
            found[name] = [ground(name, one) for one in values]
    in_rows = _places_in_rows(found, mentions.text)
    return {
        name: [
            _placed(one, in_rows.get((name, at)) or next(iter(places), None), mentions.text)
            for at, (one, places) in enumerate(own)
        ]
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
    if label.value_type in (INTEGER, NUMBER) and decimal_of(stated.value or "") is not None:
        meant = [place for place in places if any(_overlap(place, quote) for quote in quoted)]
        stated, places = _as_a_number(stated, meant or places, mentions)
    if holding := [quote for quote in quoted if any(_overlap(place, quote) for place in places)]:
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
    return any(not is_part_of_words(quote, place) for place in verbatim(value.strip(), quote))


def _overlap(one: Place, other: Place) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _as_a_number(stated: Stated, places: list[Place], mentions: Mentions) -> tuple[Stated, list[Place]]:
    """With the places that leave no doubt of it. If there are none, it is flagged."""
    doubts = [doubt_about(stated.value or "", mentions, place) for place in places]
    sound = [place for place, doubt in zip(places, doubts, strict=True) if not doubt]
    if places and not sound:
        return _flagged(stated, Flag.INEXACT_MATCH, doubts[0]), places
    return stated, sound


def _in_its_form(schema: Schema, label: Label, stated: Stated) -> tuple[Stated, list[str]]:
    """With the ways in which the text may spell it."""
    value = stated.value or ""
    if (choices := schema.choices_of(label.name)) is not None:
        if entry := choices.entry_for(value):
            return replace(stated, value=entry), list(dict.fromkeys((value, *choices.spellings(entry))))
        return _flagged(stated, Flag.CHECK_FAILED, f"“{value[:_SHOWN]}” is not in the list."), [value]
    if label.value_type in (INTEGER, NUMBER) and (number := number_meant(value)) is not None:
        return replace(stated, value=written(number)), [written(number)]
    if label.value_type in (INTEGER, NUMBER) and len(numbers := numbers_in(value.strip())) > 1:
        return _flagged(stated, Flag.CHECK_FAILED, f"“{value}” may be {' or '.join(numbers)}."), [value]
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
        places = exact or locate(replace(label, value_type="") if is_words else label, spelling, mentions)
        if is_words:
            places = [place for place in places if not is_part_of_words(mentions.text, place)]
        elif label.value_type in (INTEGER, NUMBER):
            places = [place for place in places if not is_part_of_a_code(mentions.text, place)]
        yield from places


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


def _anchors(found: _Found, text: str) -> dict[str, int]:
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


def _places_in_rows(found: _Found, text: str) -> dict[tuple[str, int], Place]:
    """For each value in a row, by its cell and its turn there, the place that is nearest to its row.

    A place serves twice only if the row's line has no other. Columns that are equal take theirs in order.
    """
    anchors, chosen, taken = _anchors(found, text), {}, set[Place]()
    equal: dict[tuple[str, str | None], list[tuple[str, int]]] = {}
    for name, own in found.items():
        row = _row(name)
        for at, (stated, places) in enumerate(own if row in anchors else ()):
            if places:
                chosen[name, at] = nearest_first(places, anchors[row], taken, text)[0]
                taken.add(chosen[name, at])
                if not stated.quote and stated.start is None:
                    equal.setdefault((row, stated.value), []).append((name, at))
    for cells in equal.values():
        chosen |= zip(cells, sorted(chosen[cell] for cell in cells), strict=True)
    return chosen


def nearest_first(places: Sequence[Place], anchor: int, taken: Collection[Place], text: str) -> list[Place]:
    """Those on the anchor's line come first, and among them those that no other cell has taken."""

    def distance(place: Place) -> tuple[bool, bool, int]:
        is_on_another_line = text.find("\n", min(place[0], anchor), max(place[0], anchor)) >= 0
        return is_on_another_line, place in taken, abs(place[0] - anchor)

    return sorted(places, key=distance)


def _placed(stated: Stated, place: Place | None, text: str) -> Stated:
    if place is None:
        return replace(stated, start=None, end=None, quote="")
    return replace(stated, start=place[0], end=place[1], quote=text[slice(*place)])
