"""Which spans go to review, and why. It needs no text, so it can be run again without the engines."""

from collections.abc import Collection, Sequence
from typing import Literal

from extraction.spans import FROM_PAGE, FROM_XML, GUESSED, NOT_IN_TEXT, RIVAL_VALUE, UNPROVEN, Flag, Status

Edge = Literal["start", "end"]

DEFAULT_THRESHOLD = 0.9
# Their confidence counts with no word from a person. A learned model flags the labels that it has not proven.
PROVEN_ENGINES = frozenset({"rules", "patterns", "invoices", "learned"})

_SURE = 0.9  # An edge below this is in doubt, whatever the other edge's confidence.
_GAP = 0.02  # Above it, an edge is named only if it is clearly the weaker one.
_EXPLANATIONS: dict[str, str] = {
    "low_confidence": "It is not sure enough to pass unseen.",
    "unknown_confidence": "Nothing says how sure it is.",
    Flag.FUZZY_START: "It may start somewhere else.",
    Flag.FUZZY_END: "It may end somewhere else.",
    Flag.OVERLAPPING_CANDIDATE: "It overlaps another value.",
    Flag.NEAR_MISS: "Perhaps missed: the model was unsure, and left it out.",
    Flag.TRIMMED: "An unmatched bracket or whitespace was trimmed from it.",
    Flag.RIVAL_OCCURRENCE: "The same words occur elsewhere, and the model may have meant those.",
    Flag.INEXACT_MATCH: "The quoted words differ a little from the text.",
    Flag.CHECK_FAILED: "It failed a check.",
    Flag.AMBIGUOUS_VALUE: "Its value can be read in more than one way.",
    Flag.ENGINES_DISAGREE: "Two ways of finding it disagree.",
    "SEEN_BEFORE": "A reviewer verified the same words elsewhere.",
    UNPROVEN: "The model that gave it has not yet proved reliable.",
    GUESSED: "No model has learned this field yet, so this is a guess from the words around it.",
    NOT_IN_TEXT: "This value was not found in the text, so it may be invented.",
    RIVAL_VALUE: "Another value competes with it.",
    FROM_XML: "The e-invoice's XML says this, and the printed page does not.",
    FROM_PAGE: "The printed page says this, and the e-invoice's XML does not.",
    Flag.SALVAGED: "It was salvaged from a reply that failed validation.",
    Flag.DOUBTFUL_TEXT: "The text here may not be what the file shows.",
}


def is_proven(engines: Sequence[str]) -> bool:
    """Whether a span's confidence counts where nobody has set a threshold. Its first engine speaks for it."""
    return bool(engines) and engines[0] in PROVEN_ENGINES


def as_unproven(flags: Sequence[str]) -> tuple[str, ...]:
    return tuple(flags) if UNPROVEN in flags else (*flags, UNPROVEN)


def route(confidence: float | None, flags: Collection[str], threshold: float) -> Status:
    """Only a span with no flag and a confidence at or above the threshold is accepted."""
    safe = confidence is not None and confidence >= threshold and not flags
    return Status.AUTO_ACCEPTED if safe else Status.NEEDS_REVIEW


def reasons(confidence: float | None, flags: Collection[str], threshold: float) -> list[str]:
    """The codes for why a span goes to review. There are none exactly when `route` accepts it."""
    codes = [str(flag) for flag in flags]
    if confidence is None:
        return ["unknown_confidence", *codes]
    return codes if confidence >= threshold else ["low_confidence", *codes]


def explain(code: str) -> str:
    """One plain sentence for a reviewer."""
    return _EXPLANATIONS.get(code) or f"Its source flagged it as {code}."


def doubtful_edges(
    start_confidence: float | None, end_confidence: float | None, flags: Collection[str]
) -> tuple[Edge, ...]:
    """The edges to point a reviewer at: the flagged ones, or else the weak ones."""
    start, end = Flag.FUZZY_START in flags, Flag.FUZZY_END in flags
    if not start and not end:
        start, end = _is_weak(start_confidence, end_confidence), _is_weak(end_confidence, start_confidence)
    edges: tuple[tuple[Edge, bool], ...] = (("start", start), ("end", end))
    return tuple(edge for edge, doubtful in edges if doubtful)


def _is_weak(confidence: float | None, other: float | None) -> bool:
    return confidence is not None and (
        confidence < _SURE or (other is not None and confidence < other - _GAP)
    )
