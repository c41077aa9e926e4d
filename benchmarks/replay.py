"""Replays a corpus, with its gold spans standing in for the reviewer.

python -m benchmarks.replay GOLD [PREDICTED] [--splits 20]

Without PREDICTED it runs the tagger.
"""

import argparse
import random
from collections import defaultdict
from statistics import fmean

import numpy as np

from benchmarks.confidence import described, load
from extraction.scoring.certificate.plan import Observation, cases, propose
from extraction.scoring.confidence import corrections
from extraction.scoring.confidence.fit import fit
from extraction.scoring.metrics.diagnostics import best_in_hindsight
from extraction.scoring.metrics.matches import Match
from extraction.spans import Alternative, Document
from extraction.text.words import word_spans

Corpus = list[tuple[Document, list[Match]]]
RATES = (0.02, 0.05, 0.10, 0.20)


def observe(document: Document, matches: list[Match]) -> list[Observation]:
    spans = [m.predicted for m in matches if m.predicted]
    return [Observation(e, not s.flags) for e, s in zip(described(document, matches), spans, strict=True)]


def acceptance(corpus: Corpus, splits: int) -> None:
    """Two thirds of the documents are reviewed in full. Each policy is then measured on the other third."""
    documents = [observe(*pair) for pair in corpus]
    results: dict[str, list[tuple[float, float, int]]] = defaultdict(list)
    for seed in range(splits):
        order = random.Random(seed).sample(documents, len(documents))
        cut = len(order) * 2 // 3
        past, future = ([o for document in part for o in document] for part in (order[:cut], order[cut:]))

        def apply(
            model: dict, threshold: float, future: list[Observation] = future
        ) -> tuple[float, float, int]:
            accepted = [bool(case.wrong) for case in cases(future, model) if case.score >= threshold]
            return len(accepted), sum(accepted), len(future)

        results["Fixed threshold of 0.9"].append(apply({}, 0.9))
        learned = cases(future, fit([o.example for o in past]))
        for rate in RATES:
            proposal = propose(past, rate)
            threshold = proposal.certificate.threshold if proposal.certificate else 2.0
            results[f"Certified at {rate:.0%}"].append(apply(proposal.model, threshold))
            share, error = best_in_hindsight([c.score for c in learned], [not c.wrong for c in learned], rate)
            count = share * len(learned)
            results[f"Best in hindsight at {rate:.0%}"].append((count, count * error, len(future)))
    print("| Policy | Splits in which it accepts any | Coverage | Error |\n" + "| --- " * 4 + "|")
    for name, rows in results.items():
        accepted, wrong, spans = np.sum(rows, axis=0)
        error_text = f"{wrong / accepted:.1%}" if accepted else "n/a"
        used = sum(row[0] > 0 for row in rows)
        print(f"| {name} | {used} of {splits} | {accepted / spans:.1%} | {error_text} |")


def keys(text: str, found: Match, alternatives: list[Alternative]) -> int:
    """One key accepts, rejects or takes an alternative. Else: one a word moved, one to relabel, Enter."""
    gold, span = found.gold, found.predicted
    if gold is None or span is None or found.kind == "exact":
        return 1
    if (gold.start, gold.end, gold.label) in [
        (a.start, a.end, a.label or span.label) for a in alternatives[:9]
    ]:
        return 1
    gaps = (sorted((gold.start, span.start)), sorted((gold.end, span.end)))
    return sum(len(word_spans(text[a:b])) for a, b in gaps) + (gold.label != span.label) + 1


def effort(corpus: Corpus) -> None:
    """Every prediction is reviewed in order, and corrections are learned again after each document."""
    outcomes: list[corrections.ReviewedSpan] = []
    learned: list[dict] = []
    rows = []
    for document, matches in corpus:
        text, changed = document.text, False
        for found in matches:
            span, gold = found.predicted, found.gold
            assert span is not None
            offered = [
                *corrections.suggest(learned, text, span.start, span.end, span.label),
                *span.alternatives,
            ]
            rows.append((keys(text, found, list(span.alternatives)), keys(text, found, offered)))
            if gold:
                proposed, kept = ((s.start, s.end, s.label) for s in (span, gold))
                outcomes.append(corrections.ReviewedSpan(text, proposed, kept))
                changed |= proposed != kept
        learned = corrections.learn(outcomes) if changed else learned
    fifth = len(rows) // 5
    print("\n| Keys per decision | First fifth | Last fifth |\n" + "| --- " * 3 + "|")
    for column, name in enumerate(("The engine's alternatives", "With learned corrections")):
        first, last = (fmean(row[column] for row in part) for part in (rows[:fifth], rows[-fifth:]))
        print(f"| {name} | {first:.3f} | {last:.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold")
    parser.add_argument("predicted", nargs="?", help="from `spanreview extract GOLD --ignore-spans`")
    parser.add_argument("--splits", type=int, default=20)
    arguments = parser.parse_args()
    corpus = list(load(arguments.gold, arguments.predicted))
    acceptance(corpus, arguments.splits)
    effort(random.Random(0).sample(corpus, len(corpus)))


if __name__ == "__main__":
    main()
