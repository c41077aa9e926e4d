"""Between the stored rows and the library's values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from extraction import spans as values
from extraction.spans import Alternative, Parts, Status, quote
from reviewapp.audit.chain import seal
from reviewapp.review.models import Answer, Issue, Prediction, Span

_STATUSES = {status.value: status for status in Status}


def as_parts(parts: Iterable[Sequence[int]]) -> Parts:
    return tuple((start, end) for start, end in parts)


@dataclass(frozen=True, slots=True)
class State:
    """All of an answer that a run or a decision can say."""

    start: int | None
    end: int | None
    parts: Parts
    label: str
    value: str | None
    status: str
    typed: bool = field(default=False, compare=False)
    owner: int | None = None
    target: int | None = None

    @classmethod
    def of(cls, answer: Answer) -> "State":
        """With the answer's own status."""
        place = (answer.start, answer.end, as_parts(answer.parts), answer.label)
        return cls(
            *place, answer.value, str(answer.own_status), answer.typed, answer.owner_id, answer.target_id
        )

    @classmethod
    def shown(cls, answer: Answer) -> "State":
        """With the status that everyone reads."""
        state = cls.of(answer)
        return replace(state, status=str(answer.status)) if answer.overridden else state

    @classmethod
    def placeless(
        cls, label: str, value: str | None, status: str, owner: int | None = None, target: int | None = None
    ) -> "State":
        return cls(None, None, (), label, value, str(status), owner=owner, target=target)

    @classmethod
    def from_json(cls, data: dict[str, Any], value: str | None) -> "State":
        place = (data["start"], data["end"], as_parts(data["parts"]), data["label"])
        return cls(
            *place, value, data["status"], data.get("typed", False), data.get("owner"), data.get("target")
        )

    @classmethod
    def predicted(cls, prediction: Prediction, status: str, answer: Answer | None = None) -> "State":
        """Only its `answer` knows the ends of a link, or the span of an attribute."""
        place = (prediction.start, prediction.end, as_parts(prediction.parts), prediction.label)
        ends = (answer.owner_id, answer.target_id) if answer else (None, None)
        return cls(*place, prediction.value, status, False, *ends)

    @property
    def place(self) -> tuple[int | None, int | None, Parts, str]:
        return self.start, self.end, self.parts, self.label

    @property
    def extent(self) -> tuple[int, int]:
        """The start and the end, for a state that is known to have a place."""
        assert self.start is not None
        assert self.end is not None
        return self.start, self.end

    @property
    def key(self) -> tuple[Any, ...]:
        """What tells it from a document's other answers."""
        return self.place if self.start is not None else (self.label, self.value, self.owner, self.target)

    @property
    def is_blank(self) -> bool:
        return self.start is None and self.value is None and self.target is None

    def with_status(self, status: str) -> "State":
        return replace(self, status=str(status))

    def as_json(self) -> dict[str, Any]:
        """Without the value, which may quote the document."""
        parts = [list(part) for part in self.parts]
        said = {
            "start": self.start,
            "end": self.end,
            "parts": parts,
            "label": self.label,
            "status": self.status,
        }
        if self.typed:
            said["typed"] = True
        if self.owner:
            said |= {"owner": self.owner, "target": self.target}
        return said

    def write_to(self, answer: Answer) -> None:
        """The ends of a link and the span of an attribute never change."""
        answer.start, answer.end, answer.parts = self.start, self.end, [list(part) for part in self.parts]
        answer.label, answer.value, answer.typed = self.label, self.value, self.typed
        answer.status, answer.overridden = self.status, ""


def trail_entries(answer: Answer, now: State, before: State | None, salt: str) -> list[dict[str, Any]]:
    """What an event says of an answer's change. One that gains or loses its place leaves one of the event's
    two lists, and enters the other."""
    if before is None:
        return [_entry(answer, now, salt)]
    if (before.start is None) == (now.start is None):
        return [_entry(answer, now, salt) | {"was": before.status}]
    left = _entry(answer, before.with_status(Answer.Status.RETIRED), salt) | {"was": before.status}
    return [left, _entry(answer, now, salt)]


def _entry(answer: Answer, state: State, salt: str) -> dict[str, Any]:
    entry = state.as_json()
    entry.update(
        id=answer.id, version=answer.version, document=answer.document_id, value=seal(salt, state.value)
    )
    if state.start is None:
        entry["kind"] = "link" if state.target else "cell"
    return entry


def alternatives_to_json(alternatives: Iterable[Alternative]) -> list[dict[str, Any]]:
    return [
        {"start": a.start, "end": a.end, "confidence": a.confidence, "rationale": a.rationale}
        | ({"label": a.label} if a.label else {})
        | ({"parts": a.parts} if a.parts else {})
        for a in alternatives
    ]


def quote_in(text: str, offset: int, start: int, end: int, parts: Parts) -> str:
    """A span's text, from the document's text from `offset` on."""
    return quote(text, start - offset, end - offset, tuple((a - offset, b - offset) for a, b in parts))


def alternatives_from_json(
    stored: Iterable[dict[str, Any]], text: str, offset: int = 0
) -> tuple[Alternative, ...]:
    """`text` is the document's from `offset` on."""
    found = []
    for row in stored:
        start, end, parts = row["start"], row["end"], as_parts(row.get("parts", ()))
        quoted = quote_in(text, offset, start, end, parts)
        found.append(
            Alternative(start, end, row["confidence"], row["rationale"], quoted, row.get("label"), parts)
        )
    return tuple(found)


def predicted(prediction: Prediction, text: str, offset: int = 0) -> values.Span:
    """A prediction as its run gave it, with its raw scores."""
    state = State.predicted(prediction, Status.NEEDS_REVIEW)
    return _value(
        state,
        prediction,
        prediction.confidence,
        prediction.flags,
        text,
        offset,
        bytes(prediction.sketch or b""),
    )


def current(span: Span, text: str, offset: int = 0) -> values.Span:
    """A span that is not retired, as it stands. It keeps its prediction's scores after a decision."""
    return _value(State.shown(span), span.prediction, span.confidence, span.flags, text, offset)


def _value(
    state: State,
    said: Prediction | None,
    confidence: float | None,
    flags: Iterable[str],
    text: str,
    offset: int,
    sketch: bytes = b"",
) -> values.Span:
    return values.Span(
        *state.extent,
        state.label,
        state.parts,
        state.value,
        confidence,
        said.start_confidence if said else None,
        said.end_confidence if said else None,
        tuple(flags),
        said.notes if said else "",
        alternatives_from_json(said.alternatives, text, offset) if said else (),
        tuple(said.engines) if said else (),
        quote_in(text, offset, *state.extent, state.parts),
        Status(state.status),
        sketch=sketch,
    )


def packed(span: values.Span) -> tuple[Any, ...]:
    """A span as a JSON array with no quoted text, which is quick to write and to read."""
    place = (span.start, span.end, span.label, span.parts, span.value)
    scores = (span.confidence, span.start_confidence, span.end_confidence)
    return (
        *place,
        *scores,
        span.flags,
        span.notes,
        alternatives_to_json(span.alternatives),
        span.engines,
        span.status,
    )


def unpacked(row: list[Any], text: str) -> values.Span:
    start, end, label, parts, value, *scores, flags, notes, alternatives, engines, status = row
    parts = as_parts(parts) if parts else ()
    return values.Span(
        start,
        end,
        label,
        parts,
        value,
        scores[0],
        scores[1],
        scores[2],
        tuple(flags) if flags else (),
        notes or "",
        alternatives_from_json(alternatives, text) if alternatives else (),
        tuple(engines) if engines else (),
        quote(text, start, end, parts),
        _STATUSES[status],
    )


def issue_value(issue: Issue) -> values.Issue:
    candidates = as_parts(issue.candidates)
    return values.Issue(issue.kind, issue.message, issue.line, issue.raw, candidates, issue.label or None)
