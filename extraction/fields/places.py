"""Finding a value in its document, however it is written there."""

from collections.abc import Iterator, Sequence

from extraction.fields.guesses import cue_scores
from extraction.fields.mentions import Mentions, Place, key_of
from extraction.labels import Conventions, Label
from extraction.spans import Candidate, Document
from extraction.values import read_value


def locate(field: Label, value: str, mentions: Mentions) -> list[Place]:
    """Every mention of the value, however it is written. The likeliest to be the one meant comes first."""
    conventions = mentions.conventions
    wanted = {key_of(field, value, conventions)}
    wanted |= {f"={choice}" for choice in read_value(field.reads_as, value, conventions).choices}
    places = []
    if field.value_type:
        for place in mentions.of(field):
            rivals = read_value(field.reads_as, mentions.text[slice(*place)], conventions).choices
            if wanted & {mentions.key(field, place), *(f"={choice}" for choice in rivals)}:
                places.append(place)
    places = places or list(mentions.spelled(value))
    if not (places or field.value_type):
        places = [place for place in mentions.of(field) if mentions.key(field, place) in wanted]
    scores = cue_scores(field, mentions.text, places, [value] * len(places))
    return [place for _, place in sorted(zip(scores, places, strict=True), key=lambda pair: -pair[0])]


def placed_values(
    document: Document, fields: Sequence[Label], conventions: Conventions
) -> Iterator[Candidate]:
    """The values that a document gives for these fields with no span of that label, where they stand."""
    if not document.fields:
        return
    mentions, spans = Mentions(document.text, conventions), {span.id: span for span in document.spans or ()}
    for field in fields:
        for one in document.fields.get(field.name, ()):
            span = spans.get(one.span) if one.span else None
            places = [(span.start, span.end)] if span else locate(field, one.value, mentions)
            if places and not (span and span.label == field.name and span.confidence is not None):
                yield Candidate(*places[0], field.name, confidence=one.confidence)
