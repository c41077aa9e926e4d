"""What a reviewer says about a span, and the state that follows from it."""

from dataclasses import dataclass, replace
from typing import Any

from extraction.errors import InputError
from extraction.spans import Parts, check_offsets
from extraction.values import check_typed_value
from reviewapp.documents.models import Document
from reviewapp.documents.value_readers import reader_of, surroundings
from reviewapp.projects.models import Project
from reviewapp.review.models import Item, Span
from reviewapp.review.shapes import State, as_parts, quote_in

ANSWERS = ("accept", "adjust", "choose", "reject")
ACTIONS = (*ANSWERS, "skip", "refer", "comment")
MAX_VALUE = 2_000


@dataclass(frozen=True, slots=True)
class Verdict:
    """Fields left at None stay as they are. A new start or end with no `parts` makes the span continuous."""

    action: str
    start: int | None = None
    end: int | None = None
    parts: Parts | None = None
    label: str | None = None
    value: str | None = None  # Typed by the reviewer. Otherwise it is read from the text.
    alternative: int | None = None
    version: int | None = None  # Of the span that the reviewer saw.

    def __post_init__(self) -> None:
        if self.action not in ACTIONS:
            raise InputError(f"The action is one of {', '.join(ACTIONS)}, not {self.action!r}.")


def offered(span: Span, item: Item | None) -> list[dict[str, Any]]:
    """The alternatives in the order that they are shown and numbered: the learned ones first."""
    learned = (item.suggested or []) if item else []
    taken = {(row["start"], row["end"]) for row in learned}
    own = span.prediction.alternatives if span.prediction else []
    return learned + [row for row in own if (row["start"], row["end"]) not in taken or "label" in row]


def answer(project: Project, document: Document, span: Span, item: Item | None, verdict: Verdict) -> State:
    """The state that one of ANSWERS asks for."""
    before = State.of(span)
    if verdict.action == "reject":
        return replace(before, status=Span.Status.REJECTED.value)
    if verdict.action == "choose":
        verdict = _chosen(offered(span, item), verdict)
    elif verdict.action == "adjust" and verdict == Verdict("adjust", version=verdict.version):
        raise InputError("To adjust a span, give its start, end, parts, label or value.")
    start, end, parts = _place(before, verdict)
    label = before.label if verdict.label is None else verdict.label
    moved = (start, end, parts, label) != before.place
    if moved and verdict.action == "accept":
        raise InputError("accept keeps the span as it is. To change its edges or label, use adjust.")
    if not moved and verdict.value in (None, before.value):
        return replace(before, status=Span.Status.VERIFIED.value)
    return verified_state(project, document, start, end, parts, label, verdict.value)


def verified_state(
    project: Project, document: Document, start: int, end: int, parts: Parts, label: str, value: str | None
) -> State:
    """Check edges and a label that a person gave, and read the value unless they typed one."""
    try:
        check_offsets(start, end, parts)
    except ValueError as error:
        raise InputError(f"{str(error).capitalize()}.") from None
    if end > document.length:
        raise InputError(
            f"The span {start}-{end} ends past the text, which has {document.length} characters."
        )
    value_types = {own.name: own.reads_as for own in project.labels.defer("patterns", "terms", "description")}
    if label not in value_types:
        raise InputError(f"The project has no label {label!r}. It has: {', '.join(value_types)}.")
    text, offset = surroundings(document.id, start, end)
    if quote_in(text, offset, start, end, parts).isspace():
        raise InputError(f"The span {start}-{end} holds only white space.")
    if value is None:
        value = (
            reader_of(project, document.id, text, offset).read(value_types[label], start, end, parts).value
        )
    elif len(value) > MAX_VALUE or "\0" in value:
        raise InputError(f"A value has at most {MAX_VALUE} characters, and no NUL.")
    elif not value.strip():
        value = None
    elif value_types[label]:
        value = check_typed_value(value_types[label], value)
    return State(start, end, parts if len(parts) > 1 else (), label, value, Span.Status.VERIFIED.value)


def _chosen(alternatives: list[dict[str, Any]], verdict: Verdict) -> Verdict:
    if verdict.alternative is None or not 0 <= verdict.alternative < len(alternatives):
        raise InputError(f"To choose, give an alternative's index from 0. The span has {len(alternatives)}.")
    row = alternatives[verdict.alternative]
    parts, label = as_parts(row.get("parts", ())), verdict.label or row.get("label")
    return replace(verdict, start=row["start"], end=row["end"], parts=parts, label=label)


def _place(before: State, verdict: Verdict) -> tuple[int, int, Parts]:
    outer = (verdict.parts[0][0], verdict.parts[-1][1]) if verdict.parts else (before.start, before.end)
    start = outer[0] if verdict.start is None else verdict.start
    end = outer[1] if verdict.end is None else verdict.end
    if verdict.parts is not None:
        return start, end, as_parts(verdict.parts)
    return start, end, before.parts if (start, end) == (before.start, before.end) else ()
