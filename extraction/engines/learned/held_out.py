"""What a model's predictions on documents that it never saw say about it, and about people's decisions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.stats import poisson

from extraction.engines.learned.calibrator import LabelledShortlist, coverage
from extraction.engines.learned.decoding import ScoredSection
from extraction.engines.learned.shortlist import Shortlist
from extraction.scoring.metrics.diagnostics import calibration_error
from extraction.scoring.metrics.scores import mark, score
from extraction.spans import Document, Flag, Span

LEAST_PREDICTIONS, LEAST_DOCUMENTS = 30, 5  # Of one label, before its scores can be called supported.
_LEAST_REJECTIONS = 10
_CONFIDENT = 0.8
_LEEWAY = 0.03
_DISPUTED = 0.8


@dataclass(frozen=True, slots=True)
class Dispute:
    """A decision that the model, which did not learn from it, would have made otherwise."""

    kind: Literal["verified", "rejected", "unmarked"]  # What people did with the span.
    span: Span
    strength: float  # The model's chance that they were wrong.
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
        disputes = [d for d in _disputes(document, spans, sections, labels) if d.strength >= _DISPUTED]
        return cls(document, tuple(spans), tuple(sorted(disputes, key=lambda d: -d.strength)))


def shows_mistakes(documents: Sequence[Document]) -> bool:
    """Whether partly read documents are evidence. Marks alone can only ever agree with a prediction."""
    return sum(len(d.rejected or ()) for d in documents if d.complete is False) >= _LEAST_REJECTIONS


def label_shortlist(
    document: Document, edges: np.ndarray, spans: Shortlist, labels: Sequence[str]
) -> LabelledShortlist:
    """In a partly read document, a span is known only if it touches a decision on its label."""
    starts, ends = edges[spans.first, 0], edges[spans.last, 1]
    right, known = np.zeros(len(spans), bool), np.full(len(spans), document.complete is not False)
    for decided, verified in ((document.rejected, False), (document.spans, True)):
        for span in decided or ():
            if span.label in labels:
                alike = spans.label == labels.index(span.label)
                known |= alike & (starts < span.end) & (ends > span.start)
                right |= alike & (starts == span.start) & (ends == span.end) & (verified and not span.parts)
    if document.complete is False and len(spans):
        # What no model would suggest was decided only because it is right, and so is no fair sample.
        known &= coverage(spans, spans.features[:, 3]) >= 0.1
    return LabelledShortlist(spans, right, known)


def score_held_out(
    evidence: Sequence[HeldOut], labels: Sequence[str]
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """Scores as `spanreview evaluate --json` gives them, and the labels whose confidences hold up."""
    marked = [
        mark(held.document, [s for s in held.spans if Flag.NEAR_MISS not in s.flags], labels)
        for held in evidence
    ]
    cases = defaultdict(list)
    for number, document in enumerate(marked):
        for match in document.matches:
            if match.predicted:
                cases[match.predicted.label].append(
                    (match.predicted.confidence, match.kind == "exact", number)
                )
    tables = {label: np.array(rows, float).T for label, rows in cases.items()}
    scores = score(marked) | {"calibration_error": None}
    if tables:
        scores["calibration_error"] = calibration_error(*np.hstack(list(tables.values()))[:2])
    return scores, tuple(label for label in labels if label in tables and holds_up(*tables[label]))


def holds_up(confidence: np.ndarray, right: np.ndarray, document: np.ndarray) -> bool:
    """There are enough predictions, and the confident ones are not clearly wrong more often than they say."""
    if len(confidence) < LEAST_PREDICTIONS or len(set(document)) < LEAST_DOCUMENTS:
        return False
    confident = confidence >= _CONFIDENT
    allowed, wrong = (1 - confidence[confident] + _LEEWAY).sum(), (1 - right[confident]).sum()
    return bool(confident.sum() >= LEAST_PREDICTIONS / 3 and poisson.sf(wrong - 1, allowed) >= 0.01)


def _disputes(
    document: Document, found: Sequence[Span], sections: Sequence[ScoredSection], labels: Sequence[str]
) -> Iterator[Dispute]:
    chances = {
        (labels[kind], start, end): chance
        for section in sections
        for kind, start, end, chance in zip(
            section.spans.label.tolist(),
            section.edges[section.spans.first, 0].tolist(),
            section.edges[section.spans.last, 1].tolist(),
            section.chances.tolist(),
            strict=True,
        )
    }
    verified = [span for span in document.spans or () if span.label in labels]
    rejected = {(span.label, span.start, span.end): span for span in document.rejected or ()}
    exact = {(span.label, span.start, span.end) for span in verified}
    for guess in found:
        key, strength = (guess.label, guess.start, guess.end), guess.confidence or 0
        if key in exact or strength < _DISPUTED:
            continue
        touched = [span for span in verified if span.start < guess.end and guess.start < span.end]
        rivals = [
            s for s in touched if s.label == guess.label or (s.start, s.end) == (guess.start, guess.end)
        ]
        doubted = [s for s in rivals if chances.get((s.label, s.start, s.end), 0) < 1 - _DISPUTED]
        if key in rejected:
            yield Dispute("rejected", rejected[key], strength)
        elif doubted:
            yield Dispute("verified", doubted[0], strength, guess)
        elif not rivals and document.complete is not False:
            yield Dispute("unmarked", guess, strength)
