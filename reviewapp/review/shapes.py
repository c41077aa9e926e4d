"""Between the stored rows and the library's values."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from extraction import spans as values
from extraction.spans import Alternative, Parts, Status, quote
from reviewapp.audit.chain import seal
from reviewapp.review.models import Issue, Prediction, Span

_STATUSES = {status.value: status for status in Status}


def as_parts(parts: Iterable[Sequence[int]]) -> Parts:
    return tuple((start, end) for start, end in parts)


@dataclass(frozen=True, slots=True)
class State:
    """All of a span that a decision can change."""

    start: int
    end: int
    parts: Parts
    label: str
    value: str | None
    status: str

    @classmethod
    def of(cls, span: Span | values.Span) -> "State":
        return cls(span.start, span.end, as_parts(span.parts), span.label, span.value, str(span.status))

    @classmethod
    def from_json(cls, data: dict[str, Any], value: str | None) -> "State":
        return cls(data["start"], data["end"], as_parts(data["parts"]), data["label"], value, data["status"])

    @classmethod
    def predicted(cls, prediction: Prediction, status: str) -> "State":
        place = (prediction.start, prediction.end, as_parts(prediction.parts), prediction.label)
        return cls(*place, prediction.value, status)

    @property
    def place(self) -> tuple[int, int, Parts, str]:
        return self.start, self.end, self.parts, self.label

    def as_json(self) -> dict[str, Any]:
        """Without the value, which may quote the document."""
        parts = [list(part) for part in self.parts]
        return {
            "start": self.start,
            "end": self.end,
            "parts": parts,
            "label": self.label,
            "status": self.status,
        }

    def audited(self, span_id: int, version: int, document_id: int, salt: str) -> dict[str, Any]:
        """An entry for an audit event's `spans`."""
        identity = {"id": span_id, "version": version, "document": document_id}
        return self.as_json() | identity | {"value": seal(salt, self.value)}

    def write_to(self, span: Span) -> None:
        span.start, span.end, span.parts = self.start, self.end, [list(part) for part in self.parts]
        span.label, span.value, span.status = self.label, self.value, self.status


def audited(span: Span, salt: str) -> dict[str, Any]:
    return State.of(span).audited(span.id, span.version, span.document_id, salt)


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
    return _value(State.of(span), span.prediction, span.confidence, span.flags, text, offset)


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
        state.start,
        state.end,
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
        quote_in(text, offset, state.start, state.end, state.parts),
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
