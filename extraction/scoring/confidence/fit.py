"""Fits the learned confidence, falling back to plain calibration and then to the raw score."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from extraction.scoring.confidence import features
from extraction.scoring.confidence.forest import fit_forest
from extraction.scoring.confidence.regression import regress
from extraction.scoring.confidence.scorer import Scorer
from extraction.scoring.metrics.diagnostics import calibration_error
from extraction.scoring.weights import Floats
from extraction.spans import Span

MIN_TO_CALIBRATE = 50
MIN_TO_LEARN = 150
MIN_OF_EACH = 10  # Right spans, wrong spans, documents, and spans of an engine.
_FOLDS = 5
# So many held-out decisions, with so many right ones and so many wrong ones, settle which kind is best.
_ENOUGH_HELD_OUT = 1_000
_ENOUGH_OF_EACH = 100
_BRIER_TO_BEAT = 0.98  # A kind replaces a simpler one if its Brier score is under this share of the other's.
_MAX_WEIGHTS = 10_000
# The prior variance of a feature's weight. Sketches say much of what the named features would.
_PLATT_VARIANCE = 10
_LEARNED_VARIANCE = 0.25
_VARIANCE_BESIDE_SKETCHES = 0.125


@dataclass(frozen=True, slots=True)
class Example:
    """What fitting needs of a span, without the document's text."""

    document: Hashable
    source: str
    raw: float | None
    features: features.Features
    right: bool | None
    label: str = ""
    sketch: bytes = b""

    def scored_by(self, scorer: Scorer) -> float | None:
        return scorer.probability(self.source, self.features, self.label, self.sketch)


def examples(
    document: Hashable, text: str, spans: Sequence[Span], right: Sequence[bool | None]
) -> list[Example]:
    """Describe all of a document's predictions. `right` is None for the undecided ones."""
    return [
        Example(document, features.source(span), span.confidence, found, outcome, span.label, span.sketch)
        for span, found, outcome in zip(spans, features.describe(text, spans), right, strict=True)
    ]


def fit(decided: Sequence[Example]) -> dict[str, Any]:
    """Return JSON for `Scorer.from_data`. Its `kind` is learned, calibrated or raw, and `reason` says why.

    The kinds are compared on documents held out in turn, and the simpler one wins unless it is beaten.
    """
    seen = Counter(example.source for example in decided if example.right is not None)
    sources = sorted(source for source, count in seen.items() if count >= MIN_OF_EACH)
    rows = [example for example in decided if example.right is not None and example.source in sources]
    right = np.array([example.right for example in rows], dtype=bool)
    documents = {example.document: None for example in rows}
    data: dict[str, Any] = {"kind": "raw", "decisions": len(rows), "documents": len(documents)}
    if len(rows) < MIN_TO_CALIBRATE or min(right.sum(), (~right).sum(), len(documents)) < MIN_OF_EACH:
        return data | {
            "reason": f"Calibration needs {MIN_TO_CALIBRATE} decisions in {MIN_OF_EACH} documents, with "
            f"{MIN_OF_EACH} spans found right and {MIN_OF_EACH} found wrong."
        }
    fold_of = {document: index % _FOLDS for index, document in enumerate(documents)}
    folds = np.array([fold_of[example.document] for example in rows])
    tested_folds = _folds_needed(right, folds)
    is_tested = folds < tested_folds
    held_out = {"raw": np.array([0.5 if example.raw is None else example.raw for example in rows])}
    held_out["calibrated"] = _cross_validate("calibrated", rows, folds, tested_folds)
    if len(rows) >= MIN_TO_LEARN:
        held_out["learned"] = _cross_validate("learned", rows, folds, tested_folds)
    measures = {kind: _measures(scores[is_tested], right[is_tested]) for kind, scores in held_out.items()}
    best = "raw"
    for kind in measures:
        if measures[kind]["brier"] < _BRIER_TO_BEAT * measures[best]["brier"]:
            best = kind
    data |= {"kind": best, "held_out": measures}
    if best == "raw":
        return data | {"reason": "On held-out documents, nothing fitted was better than the raw score."}
    return data | {"reason": f"On held-out documents, the {best} score was the best."} | _train(best, rows)


def _folds_needed(right: np.ndarray, folds: np.ndarray) -> int:
    """Return how many folds hold enough decisions to compare the kinds. Each one costs a fit."""
    for count in range(1, _FOLDS):
        tested = right[folds < count]
        if len(tested) >= _ENOUGH_HELD_OUT and min(tested.sum(), (~tested).sum()) >= _ENOUGH_OF_EACH:
            return count
    return _FOLDS


def _cross_validate(kind: str, rows: list[Example], folds: np.ndarray, tested_folds: int) -> Floats:
    """Score the rows of the first `tested_folds` folds, each by a model fitted on the other folds."""
    scores = np.zeros(len(rows))
    for fold in range(tested_folds):
        train = [rows[index] for index in np.flatnonzero(folds != fold)]
        test = np.flatnonzero(folds == fold)
        if len({example.right for example in train}) == 1:  # One fold holds every error.
            scores[test] = bool(train[0].right)
            continue
        scorer = Scorer.from_data(_train(kind, train))
        probabilities = [rows[index].scored_by(scorer) for index in test]
        scores[test] = [0.5 if probability is None else probability for probability in probabilities]
    return scores


def _platt_features(example: Example) -> features.Features:
    """Keep only the features that give each engine a Platt scaling of its own."""
    names = (f"raw:{example.source}", f"engine:{example.source}", "unscored")
    return {name: example.features[name] for name in names if name in example.features}


def _measures(scores: Floats, right: np.ndarray) -> dict[str, float]:
    from sklearn.metrics import roc_auc_score

    return {
        "brier": float(np.mean((scores - right) ** 2)),
        "auroc": float(roc_auc_score(right, scores)),
        "calibration_error": calibration_error(scores, right),
    }


def _train(kind: str, rows: list[Example]) -> dict[str, Any]:
    from sklearn.feature_extraction import DictVectorizer

    vectorizer = DictVectorizer()
    table = vectorizer.fit_transform(
        [example.features if kind == "learned" else _platt_features(example) for example in rows]
    )
    right = np.array([example.right for example in rows], dtype=bool)
    sample_weights = _sample_weights(rows)
    sketches = [example.sketch for example in rows]
    if kind == "calibrated":
        regression = regress(table, right, sample_weights, _PLATT_VARIANCE)
    elif any(sketches):
        # Sketches tell the mentions of one name apart, so each mention counts in full.
        labels = [example.label for example in rows]
        regression = regress(table, right, np.ones(len(rows)), _VARIANCE_BESIDE_SKETCHES, sketches, labels)
    else:
        regression = regress(table, right, sample_weights, _LEARNED_VARIANCE)
    names = vectorizer.feature_names_
    largest = np.argsort(-np.abs(regression.weights), kind="stable")[:_MAX_WEIGHTS]
    return {
        "features": features.VERSION,
        "sources": sorted({example.source for example in rows}),
        "bias": round(regression.bias, 4),
        "weights": {names[index]: round(float(regression.weights[index]), 4) for index in largest},
        "sketch": regression.sketch,
        "trees": fit_forest(table, names, right, sample_weights) if kind == "learned" else [],
    }


def _sample_weights(rows: list[Example]) -> Floats:
    """Give less weight to a name that one document repeats, as it is mostly right or wrong every time."""
    weights: Floats = np.exp([-0.5 * example.features.get("repeats", 0.0) for example in rows])
    return weights / weights.mean()
