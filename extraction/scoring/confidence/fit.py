"""Fits the learned confidence, falling back to plain calibration and then to the raw score."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from extraction.scoring.confidence import features
from extraction.scoring.confidence.regression import regress
from extraction.scoring.confidence.scorer import Scorer
from extraction.scoring.metrics.diagnostics import calibration_error
from extraction.scoring.weights import Floats
from extraction.spans import Span

MIN_TO_CALIBRATE = 50
MIN_TO_LEARN = 150
MIN_OF_EACH = 10  # Right spans, wrong spans, documents, and spans of an engine.
_FOLDS = 5
_ENOUGH = 1_000  # Held-out decisions that settle which kind is best, given enough right and wrong ones.
_ENOUGH_OF_EACH = 100
_MAX_WEIGHTS = 10_000
_TREES = 80
_TREE_FEATURES = 300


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
        return scorer.chance(self.source, self.features, self.label, self.sketch)


def examples(
    document: Hashable, text: str, spans: Sequence[Span], right: Sequence[bool | None]
) -> list[Example]:
    """`spans` are all of a document's predictions, and `right` is None for the undecided ones."""
    return [
        Example(document, features.source(span), span.confidence, found, outcome, span.label, span.sketch)
        for span, found, outcome in zip(spans, features.describe(text, spans), right, strict=True)
    ]


def fit(decided: Sequence[Example]) -> dict[str, Any]:
    """Plain JSON for `Scorer.from_data`. Its `kind` is learned, calibrated or raw, and `reason` says why.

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
    folds = np.array([fold_of[e.document] for e in rows])
    count = next((count for count in range(1, _FOLDS) if _is_enough(right[folds < count])), _FOLDS)
    held_out = {"raw": np.array([0.5 if e.raw is None else e.raw for e in rows])}
    for kind in ("calibrated", "learned") if len(rows) >= MIN_TO_LEARN else ("calibrated",):
        held_out[kind] = _cross_validate(kind, rows, folds.tolist(), count)
    tested = folds < count
    data["held_out"] = {kind: _measures(scores[tested], right[tested]) for kind, scores in held_out.items()}
    data["reason"] = "On held-out documents, nothing fitted was better than the raw score."
    for kind in held_out:
        if data["held_out"][kind]["brier"] < 0.98 * data["held_out"][data["kind"]]["brier"]:
            data |= {"kind": kind, "reason": f"On held-out documents, the {kind} score was the best."}
    return data if data["kind"] == "raw" else data | _train(data["kind"], rows)


def _is_enough(right: np.ndarray) -> bool:
    return bool(len(right) >= _ENOUGH and min(right.sum(), (~right).sum()) >= _ENOUGH_OF_EACH)


def _cross_validate(kind: str, rows: list[Example], folds: list[int], count: int) -> Floats:
    """Only the rows of the first `count` folds are scored. Each fold costs a fit."""
    scores = np.zeros(len(rows))
    for fold in range(count):
        train = [example for example, place in zip(rows, folds, strict=True) if place != fold]
        test = [index for index, place in enumerate(folds) if place == fold]
        if len({example.right for example in train}) == 1:  # One fold holds every error.
            scores[test] = bool(train[0].right)
            continue
        scorer = Scorer.from_data(_train(kind, train))
        chances = [rows[index].scored_by(scorer) for index in test]
        scores[test] = [0.5 if chance is None else chance for chance in chances]
    return scores


def _score_only(example: Example) -> features.Features:
    """Platt scaling, for each engine."""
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

    columns = DictVectorizer()
    table = columns.fit_transform([e.features if kind == "learned" else _score_only(e) for e in rows])
    names, right = columns.feature_names_, np.array([e.right for e in rows], dtype=bool)
    # A name that one document repeats is mostly right or wrong every time, so its mentions count for less.
    weight = np.exp([-0.5 * e.features.get("repeats", 0.0) for e in rows])
    weight /= weight.mean()
    sketches = [e.sketch for e in rows]
    if kind == "learned" and any(sketches):
        # Sketches tell mentions apart, and say much of what the named features would.
        line = regress(table, right, np.ones(len(rows)), 0.125, sketches, [e.label for e in rows])
    else:
        line = regress(table, right, weight, 0.25 if kind == "learned" else 10)
    largest = np.argsort(-np.abs(line.weights), kind="stable")[:_MAX_WEIGHTS]
    return {
        "features": features.VERSION,
        "sources": sorted({e.source for e in rows}),
        "bias": round(line.bias, 4),
        "weights": {names[index]: round(float(line.weights[index]), 4) for index in largest},
        "sketch": line.sketch,
        "trees": _forest(table, names, right, weight) if kind == "learned" else [],
    }


def _forest(table: Any, names: list[str], right: np.ndarray, weight: Floats) -> list[Any]:
    """Extremely randomised trees on the commoner features. They find the interactions that a line misses."""
    from sklearn.ensemble import ExtraTreesClassifier

    common = np.argsort(-table.getnnz(axis=0), kind="stable")[:_TREE_FEATURES]
    forest = ExtraTreesClassifier(
        _TREES, min_samples_split=4, max_leaf_nodes=200, max_depth=30, random_state=0
    )
    forest.fit(table[:, common].astype(np.float32).toarray(), right, weight)

    def nested(tree: Any) -> Any:
        left, other, chances = tree.children_left.tolist(), tree.children_right.tolist(), tree.value[:, 0, 1]
        feature, cut = tree.feature.tolist(), tree.threshold.tolist()

        def node(at: int) -> Any:
            if left[at] < 0:
                return round(float(chances[at]), 2)
            return [names[common[feature[at]]], round(cut[at], 3), node(left[at]), node(other[at])]

        return node(0)

    return [nested(estimator.tree_) for estimator in forest.estimators_]
