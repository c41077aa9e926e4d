"""What a model's predictions on documents that it never saw say about it, and about people's decisions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.stats import poisson

from extraction.engines.learned.calibrator import LabelledShortlist, coverage
from extraction.engines.learned.decoding import NEAR_MISS, ScoredSection
from extraction.engines.learned.shortlist import Shortlist
from extraction.scoring.metrics.diagnostics import calibration_error
from extraction.scoring.metrics.scores import mark, score
from extraction.spans import Document, Flag, Span

# What a label needs before its scores can be called supported.
LEAST_PREDICTIONS = 30
LEAST_DOCUMENTS = 5
_LEAST_REJECTIONS = 10
_CONFIDENT = 0.8
_LEEWAY = 0.03  # By which the error rate of confident predictions may exceed the one that they state.
_DISPUTED = 0.8  # A decision is disputed from this probability on that it is wrong.

Outcome = tuple[
    float, bool | None
]  # A prediction's confidence, and whether it was right, if anyone has said.


@dataclass(frozen=True, slots=True)
class Dispute:
    """A decision that the model, which did not learn from it, would have made otherwise."""

    kind: Literal["verified", "rejected", "unmarked"]  # What people did with the span.
    span: Span
    strength: float  # The model's probability that they were wrong.
    instead: Span | None = None  # For a verified span: the edges or the label that the model prefers.


@dataclass(frozen=True, slots=True)
class HeldOut:
    """A document, and what a model that was not trained on it finds there."""

    document: Document
    spans: tuple[Span, ...]  # With near misses.
    disputes: tuple[Dispute, ...]

    @classmethod
    def of(cls, document: Document, sections: Sequence[ScoredSection], labels: Sequence[str]) -> "HeldOut":
        spans = [span for section in sections for span in section.suggest(document.text, labels, labels)]
        disputes = sorted(_disputes(document, spans, sections, labels), key=lambda dispute: -dispute.strength)
        return cls(document, tuple(spans), tuple(disputes))


def has_enough_rejections(documents: Sequence[Document]) -> bool:
    """Return whether partly read documents are evidence. Verified spans alone can only confirm a model."""
    partly_read = [document for document in documents if document.complete is False]
    return sum(len(document.rejected or ()) for document in partly_read) >= _LEAST_REJECTIONS


def label_shortlist(
    document: Document, edges: np.ndarray, spans: Shortlist, labels: Sequence[str]
) -> LabelledShortlist:
    """Mark the right spans. In a partly read document, only those that touch a decision are known."""
    starts = edges[spans.first, 0]
    ends = edges[spans.last, 1]
    right = np.zeros(len(spans), bool)
    known = np.full(len(spans), document.complete is not False)
    for decided, is_verified in ((document.rejected, False), (document.spans, True)):
        for span in decided or ():
            if span.label in labels:
                same_label = spans.label == labels.index(span.label)
                known |= same_label & (starts < span.end) & (ends > span.start)
                if is_verified and not span.parts:
                    right |= same_label & (starts == span.start) & (ends == span.end)
    if document.complete is False and len(spans):
        # What no model would suggest was decided only because it is right, and so is no fair sample.
        known &= coverage(spans, spans.feature("joint_probability")) >= NEAR_MISS
    return LabelledShortlist(spans, right, known)


def score_held_out(
    evidence: Sequence[HeldOut], labels: Sequence[str]
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """Return scores as `spanreview evaluate --json` gives them, and the labels that are supported."""
    marked = [
        mark(held.document, [span for span in held.spans if Flag.NEAR_MISS not in span.flags], labels)
        for held in evidence
    ]
    outcomes = defaultdict(list)  # By label: a confidence, whether it was right, and the document.
    for number, document in enumerate(marked):
        for match in document.matches:
            if match.predicted:
                outcomes[match.predicted.label].append(
                    (match.predicted.confidence, match.kind == "exact", number)
                )
    tables = {label: np.array(rows, float).T for label, rows in outcomes.items()}
    scores = score(marked) | {"calibration_error": None}
    if tables:
        confidence, right, _ = np.hstack(list(tables.values()))
        scores["calibration_error"] = calibration_error(confidence, right)
    return scores, tuple(label for label in labels if label in tables and is_supported(*tables[label]))


def outcomes_of(evidence: Sequence[HeldOut], labels: Sequence[str]) -> list[Outcome]:
    """What became of each prediction of these labels that no flag holds back."""
    outcomes: list[Outcome] = []
    for held in evidence:
        spans = [span for span in held.spans if span.label in labels and not span.flags]
        judged = [match for match in mark(held.document, spans, labels).matches if match.predicted]
        known = {match.predicted: match.kind == "exact" for match in judged}
        outcomes += [(span.confidence or 0.0, known.get(span)) for span in spans]
    return outcomes


def is_supported(confidence: np.ndarray, right: np.ndarray, document: np.ndarray) -> bool:
    """Return whether there are enough predictions, and the confident ones are not clearly overconfident."""
    if len(confidence) < LEAST_PREDICTIONS or len(set(document)) < LEAST_DOCUMENTS:
        return False
    confident = confidence >= _CONFIDENT
    allowed = (1 - confidence[confident] + _LEEWAY).sum()
    wrong = (1 - right[confident]).sum()
    return bool(confident.sum() >= LEAST_PREDICTIONS / 3 and poisson.sf(wrong - 1, allowed) >= 0.01)


def _disputes(
    document: Document, found: Sequence[Span], sections: Sequence[ScoredSection], labels: Sequence[str]
) -> Iterator[Dispute]:
    probabilities = {
        (labels[label], start, end): probability
        for section in sections
        for label, start, end, probability in zip(
            section.spans.label.tolist(),
            section.edges[section.spans.first, 0].tolist(),
            section.edges[section.spans.last, 1].tolist(),
            section.probabilities.tolist(),
            strict=True,
        )
    }
    verified = [span for span in document.spans or () if span.label in labels]
    rejected = {(span.label, span.start, span.end): span for span in document.rejected or ()}
    exact = {(span.label, span.start, span.end) for span in verified}
    for predicted in found:
        key = (predicted.label, predicted.start, predicted.end)
        strength = predicted.confidence or 0
        if key in exact or strength < _DISPUTED:
            continue
        touched = [span for span in verified if span.start < predicted.end and predicted.start < span.end]
        rivals = [
            span
            for span in touched
            if span.label == predicted.label or (span.start, span.end) == (predicted.start, predicted.end)
        ]
        doubted = [
            span
            for span in rivals
            if probabilities.get((span.label, span.start, span.end), 0) < 1 - _DISPUTED
        ]
        if key in rejected:
            yield Dispute("rejected", rejected[key], strength)
        elif doubted:
            yield Dispute("verified", doubted[0], strength, predicted)
        elif not rivals and document.complete is not False:
            yield Dispute("unmarked", predicted, strength)
