"""Measures the learned confidence, pooled over five folds split by document.

python -m benchmarks.confidence GOLD [PREDICTED] [--splits 5]

Without PREDICTED it runs the tagger, as a project would. No file holds the tagger's sketches.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score

from extraction.formats import read_path
from extraction.labels import Label
from extraction.pipeline import Pipeline
from extraction.scoring.confidence.fit import Example, examples, fit
from extraction.scoring.confidence.scorer import Scorer
from extraction.scoring.metrics.diagnostics import best_in_hindsight, calibration_error
from extraction.scoring.metrics.matches import Match, match
from extraction.spans import Document, Flag


def load(gold_path: str, predicted_path: str | None) -> Iterator[tuple[Document, list[Match]]]:
    """Each document's predictions of the gold's labels, matched with the gold, in reading order."""
    gold = [d for d in read_path(gold_path) if isinstance(d, Document)]
    labels = {span.label for document in gold for span in document.spans or ()}
    if predicted_path:
        predicted = {d.id: d.spans or () for d in read_path(predicted_path) if isinstance(d, Document)}
    else:
        tagger = Pipeline.of(["ner"], [Label.named(label) for label in sorted(labels)], threshold=0.9)
        predicted = {d.id: tagger.run(Document(d.text)).spans for d in gold}
    for document in gold:
        spans = [s for s in predicted[document.id] if s.label in labels and Flag.NEAR_MISS not in s.flags]
        yield document, [m for m in match(document.spans or (), spans) if m.predicted]


def described(document: Document, matches: list[Match]) -> list[Example]:
    spans = [m.predicted for m in matches if m.predicted]
    return examples(document.id, document.text, spans, [m.kind == "exact" for m in matches])


def held_out(documents: list[list[Example]], seed: int) -> dict[str, list[float]]:
    documents = random.Random(seed).sample(documents, len(documents))
    columns = defaultdict(list)
    for fold in range(5):
        model = fit([e for i, document in enumerate(documents) if i % 5 != fold for e in document])
        scorer = Scorer.from_data(model)
        for e in (e for document in documents[fold::5] for e in document):
            learned = e.scored_by(scorer)
            columns["right"].append(float(bool(e.right)))
            columns["raw"].append(e.raw or 0.0)
            columns["learned"].append((e.raw or 0.0) if learned is None else learned)
    return columns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold")
    parser.add_argument("predicted", nargs="?", help="from `spanreview extract GOLD --ignore-spans`")
    parser.add_argument("--splits", type=int, default=5, help="how many random splits to average over")
    arguments = parser.parse_args()
    documents = [described(*pair) for pair in load(arguments.gold, arguments.predicted)]
    if not any(example.sketch for document in documents for example in document):
        print("These predictions have no sketches. To measure the tagger with them, leave out PREDICTED.")
    splits = [held_out(documents, seed) for seed in range(arguments.splits)]
    print(f"{len(splits[0]['right'])} predictions, {np.mean(splits[0]['right']):.1%} of them right")
    print("| Score | Calibration error | AUROC | Coverage at 10% error | At 5% |\n" + "| --- " * 5 + "|")
    for kind in ("raw", "learned"):
        measures = np.array(
            [
                [calibration_error(s[kind], s["right"]), roc_auc_score(s["right"], s[kind])]
                + [best_in_hindsight(s[kind], s["right"], rate)[0] for rate in (0.10, 0.05)]
                for s in splits
            ]
        )
        cells = [f"{column.mean():.3f} ({column.min():.3f} to {column.max():.3f})" for column in measures.T]
        print(f"| {kind} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
