"""The numbered options of an item: rival answers, readings of its value, and alternatives."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from django.db.models import QuerySet

from extraction.spans import Flag, Parts
from extraction.values.meaning import Reading
from extraction.values.reader import ValueReader
from extraction.values.wording import in_words
from reviewapp.projects.models import Project
from reviewapp.review.guards import standing
from reviewapp.review.journal import said_in
from reviewapp.review.models import Answer, Decision, Item, Span
from reviewapp.review.queue import Showing
from reviewapp.review.shapes import State, as_parts
from reviewapp.review.verdicts import keeps_value

MOST = 9  # One for each digit.
_LONGEST = {"same": 44, "added": 120, "removed": 120, "gap": 24}


@dataclass(frozen=True, slots=True)
class Option:
    request: dict[str, Any]  # What the page sends to take it. It quotes nothing: see saver.js.
    parts: Parts
    label: str
    value: str | None
    reason: str
    difference: list[tuple[str, str]]
    confidence: float | None = None
    rejects: bool = False

    @property
    def shown_value(self) -> str:
        value = self.value or ""
        return in_words(value) if value.startswith("P") else value  # A date stays short.


def parts_of(place: Any) -> Parts:
    """Nothing for a state with no place."""
    if place.start is None:
        return ()
    return tuple((start, end) for start, end in place.parts) or ((place.start, place.end),)


def rival_answers(item: Item) -> QuerySet[Decision]:
    """The answers of a double review. They stay hidden until both are in, or an admin is asked."""
    if item.stage not in (Item.Stage.DISPUTED, Item.Stage.REFERRED):
        return Decision.objects.none()
    answers = standing(Decision.objects.filter(answer=item.answer_id, item=item, resolves=False))
    return answers.select_related("user", "remark").order_by("id")


def options(
    project: Project, showing: Showing, span: Span, value_types: dict[str, str], reader: ValueReader
) -> list[Option]:
    own, found = parts_of(span), []

    def read(parts: Parts, label: str) -> Reading:
        return reader.read(value_types.get(label, ""), parts[0][0], parts[-1][1], parts)

    for decision in rival_answers(showing.item):
        state = said_in(decision, span)
        parts, rejects = parts_of(state), state.status == Span.Status.REJECTED
        verb = "accepted it" if _same(state, span) else "changed it to this"
        if rejects:
            verb = "rejected it"
        found.append(
            Option(
                {"action": "side", "answer": decision.id},
                parts,
                state.label,
                None if rejects else state.value,
                f"{decision.user.username} {verb}.",
                _difference(showing, own, () if rejects else parts),
                rejects=rejects,
            )
        )
    for index, value in enumerate(other_readings(span, read(own, span.label))):
        request = {"action": "accept", "reading": index}
        reads = [("same", in_words(value))]
        found.append(Option(request, own, span.label, value, "Keeps the edges, and sets the value.", reads))
    for index, row in enumerate(showing.options):
        request, label = {"action": "choose", "alternative": index}, row.get("label") or span.label
        parts = as_parts(row.get("parts", ())) or ((row["start"], row["end"]),)
        meant = row.get("value") or _value_at(project, span, parts, label, value_types, read(parts, label))
        confidence = row["confidence"] if project.shows_scores else None
        found.append(
            Option(
                request, parts, label, meant, row["rationale"], _difference(showing, own, parts), confidence
            )
        )
    return found


def _value_at(
    project: Project, span: Span, parts: Parts, label: str, value_types: dict[str, str], reading: Reading
) -> str | None:
    moved = State(parts[0][0], parts[-1][1], parts if len(parts) > 1 else (), label, reading.value, "")
    return as_alternative(project, span, moved, value_types.get(label, "")).value


def as_alternative(project: Project, answer: Answer, moved: State, value_type: str) -> State:
    """An answer's state at another place, which may only be other evidence for the value that it has."""
    has_its_own = answer.typed or "rules" not in (answer.prediction.engines if answer.prediction else ())
    if has_its_own and keeps_value(project, answer, moved, value_type):
        return replace(moved, value=answer.value, typed=answer.typed)
    return moved


def other_readings(span: Span, reading: Reading) -> tuple[str, ...]:
    """What its text can mean, where it has no value, or came with one that failed its check."""
    if span.value is None:
        return reading.choices
    return reading.values if Flag.CHECK_FAILED in span.flags and span.value not in reading.values else ()


def _same(state: State, span: Span) -> bool:
    return (parts_of(state), state.label, state.value) == (parts_of(span), span.label, span.value)


def _difference(showing: Showing, before: Parts, after: Parts) -> list[tuple[str, str]]:
    """Stretches of text, each the `same` in both, `added`, `removed`, or a `gap` that is in neither."""
    kinds = {(True, True): "same", (False, True): "added", (True, False): "removed", (False, False): "gap"}
    pieces = []
    for start, end in pairwise(sorted({edge for part in (*before, *after) for edge in part})):
        kind = kinds[any(a <= start < b for a, b in before), any(a <= start < b for a, b in after)]
        text, half = showing.slice(start, end), _LONGEST[kind] // 2
        if len(text) > 2 * half + 10:
            text = f"{text[:half].rsplit(' ', 1)[0]} … {text[-half:].split(' ', 1)[-1]}"
        pieces.append((kind, text))
    return pieces
