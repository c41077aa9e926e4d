"""Finding a value in its document, however it is written there."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from extraction.fields.guesses import cue_scores, follows_a_cue
from extraction.fields.mentions import Mentions, Place, key_of
from extraction.labels import INTEGER, NUMBER, Conventions, Label
from extraction.spans import Candidate, Document, Fields, FieldValue, Span, Status
from extraction.text.words import is_word_edge
from extraction.values.comparison import amounts_in, same_amount
from extraction.values.figures import decimal_of, iso_date, numbers_in, written
from extraction.values.languages import ENGLISH
from extraction.values.marks import marks_agree

_NUMBER_WORD = re.compile(
    r"zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w{3,5}ty|hundred|thousand",
    re.IGNORECASE,
)
_MOST_NUMBER_WORDS = 4
_JOINED = re.compile(r"[A-Z\d][-/][A-Z\d]")
_CENTS = re.compile(r"[.,]\d\d\Z")


def locate(field: Label, value: str, mentions: Mentions) -> list[Place]:
    """Every mention of the value, however it is written. The likeliest to be the one meant comes first."""
    if field.value_type == "money" and amounts_in(value):
        places = _of_amount(field, value, mentions)
    elif field.value_type in (INTEGER, NUMBER):
        places = _of_number(value, mentions)
    else:
        places = _of_value(field, value, mentions)
    if len(places) < 2:
        return places
    scores = cue_scores(field, mentions.text, places, [value] * len(places))
    return [place for _, place in sorted(zip(scores, places, strict=True), key=lambda pair: -pair[0])]


def value_at(field: Label, value: str, place: Place, mentions: Mentions) -> str | None:
    """The typed form of a value that was located here. Each may settle what the other leaves open."""
    if field.value_type == NUMBER and (number := decimal_of(value)) is not None:
        return written(number)
    own = mentions.reader.read_given(field.reads_as, value)
    if field.value_type != "money":
        there = mentions.read(field, place).value
        return there if there in own.choices else own.value
    agreed = [meaning for meaning in mentions.read(field, place).values if same_amount(meaning, value)]
    if len(agreed) == 1:
        return agreed[0]
    return own.value if not agreed or own.value in agreed else None


def _of_amount(field: Label, value: str, mentions: Mentions) -> list[Place]:
    text = mentions.text
    others = [place for place, own in mentions.typed("money") if own and not same_amount(value, own)]

    def states_it(place: Place) -> bool:
        meanings = mentions.read(field, place).values or [text[slice(*place)]]
        if not any(same_amount(value, meaning) for meaning in meanings):
            return False
        # As `$1.2` is a part of `$1.2 million`.
        return not any(start <= place[0] and place[1] <= end for start, end in others)

    if places := list(filter(states_it, mentions.of(field))):
        return places
    # A figure with no cents and no sign is no candidate. It may be a room or an order, unless the field's own
    # words stand just before it.
    spellings = {value, *(f"{number:f}" for number, _ in amounts_in(value))}
    places = sorted({place for words in spellings for place in mentions.spelled(words) if states_it(place)})
    return [place for place in places if _CENTS.search(text, *place) or follows_a_cue(field, text, place[0])]


def _of_number(value: str, mentions: Mentions) -> list[Place]:
    """As a figure, whose sign may be said in other ways, or else in words."""
    numbers = [written(number)] if (number := decimal_of(value)) is not None else numbers_in(value)
    for wanted in (*numbers, *(number.lstrip("-") for number in numbers)):
        if places := mentions.figures.get(wanted):
            return places
    words, places = [place for place in mentions.words if _NUMBER_WORD.fullmatch(mentions.text, *place)], []
    for first, (start, _) in enumerate(words):
        for _, end in words[first : first + _MOST_NUMBER_WORDS]:
            if end - start < 60 and set(mentions.reader.read(NUMBER, start, end).values) & set(numbers):
                places.append((start, end))
                break
    amounts = (place for place, own in mentions.typed("money") if own and same_amount(own, value))
    return places or list(amounts) or [place for place, own in mentions.typed(NUMBER) if own in numbers]


def _spelled_date(value: str, mentions: Mentions) -> Iterator[Place]:
    """The usual ways to write a day out, which ragged text such as `15t h day` hides from the rules."""
    if (day := iso_date(value)) is None:
        return
    ending = "th" if 4 <= day.day % 30 <= 20 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    month = list(ENGLISH.months)[day.month - 1].title()
    for number, name in product((f"{day.day}", f"{day.day}{ending}", f"{day.day:02}"), (month, month[:3])):
        for words in (
            f"{number} {name}",
            f"{number} of {name}",
            f"{number} day of {name}",
            f"{name} {number}",
        ):
            yield from mentions.spelled(f"{words} {day.year}", ragged=True)


def verbatim(quoted: str, text: str) -> Iterator[Place]:
    """Never inside a word or a number, where `$5` would be found in `$50`."""
    at = text.find(quoted) if quoted else -1
    while at >= 0:
        if is_word_edge(text, at) and is_word_edge(text, at + len(quoted)):
            yield at, at + len(quoted)
        at = text.find(quoted, at + len(quoted))


def _is_cut(text: str, place: Place) -> bool:
    """As `RE-2027` is in `RE-2027/014`."""
    start, end = place
    return bool((start > 1 and _JOINED.match(text, start - 2)) or _JOINED.match(text, end - 1))


def _of_value(field: Label, value: str, mentions: Mentions) -> list[Place]:
    own = mentions.reader.read_given(field.reads_as, value)
    wanted = {key_of(field, value, own), *(f"={choice}" for choice in own.choices)}

    def states_it(place: Place) -> bool:
        rivals = mentions.read(field, place).choices
        shared = wanted & {mentions.key(field, place), *(f"={choice}" for choice in rivals)}
        is_read = any(key.startswith("=") for key in shared)
        return is_read or (bool(shared) and marks_agree(value, mentions.text[slice(*place)]))

    places = list(filter(states_it, mentions.of(field))) if field.value_type else []
    places = places or list(mentions.spelled(value))
    if field.value_type == "reference":
        places = [place for place in places if not _is_cut(mentions.text, place)]
    if not places and field.value_type == "date" and own.value:
        places = sorted(set(_spelled_date(own.value, mentions)))
    if not (places or field.value_type):
        places = list(filter(states_it, mentions.of(field)))
    return places


def placed_values(
    document: Document, fields: Sequence[Label], conventions: Conventions
) -> tuple[list[Candidate], Fields]:
    """The values that a document gives for these fields with no span of that label: those that stand in its
    text, where they stand, and those that do not, which wait for review."""
    placed: list[Candidate] = []
    unplaced: dict[str, tuple[FieldValue, ...]] = {}
    if not document.fields:
        return placed, unplaced
    mentions, spans = Mentions(document.text, conventions), {span.id: span for span in document.spans or ()}
    for field in fields:
        for one in document.fields.get(field.name, ()):
            span = spans.get(one.span) if one.span else None
            places = [(span.start, span.end)] if span else locate(field, one.value, mentions)
            if not places:
                value = mentions.reader.read_given(field.reads_as, one.value).value or one.value
                waiting = FieldValue(value, None, one.confidence, Status.NEEDS_REVIEW)
                unplaced[field.name] = (*unplaced.get(field.name, ()), waiting)
            elif not (span and span.label == field.name and span.confidence is not None):
                placed.append(Candidate(*places[0], field.name, confidence=one.confidence))
    return placed, unplaced


def with_claimed_values(document: Document) -> Sequence[Span]:
    """The document's spans. One that has no value takes that of the field that names it, to be checked."""
    claims = {(name, one.span): one.value for name, own in (document.fields or {}).items() for one in own}
    return [
        replace(span, value=claims[span.label, span.id])
        if span.id and span.value is None and claims.get((span.label, span.id), span.text) != span.text
        else span
        for span in document.spans or ()
    ]
