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
from extraction.scoring.certificate.plan import propose
from extraction.scoring.certificate.reach import Reach
from extraction.scoring.certificate.stock import NO_SCORE, Stock
from extraction.scoring.confidence import corrections
from extraction.scoring.confidence.fit import Example, fit
from extraction.scoring.confidence.scorer import Scorer
from extraction.scoring.metrics.diagnostics import best_in_hindsight
from extraction.scoring.metrics.matches import Match
from extraction.spans import Alternative, Document
from extraction.text.words import word_spans

Corpus = list[tuple[Document, list[Match]]]
RATES = (0.02, 0.05, 0.10, 0.20)


Unflagged = tuple[int, list[Example]]  # A document's length, and the spans that a threshold could accept.


def unflagged(document: Document, matches: list[Match]) -> Unflagged:
    spans = [m.predicted for m in matches if m.predicted]
    pairs = zip(described(document, matches), spans, strict=True)
    return len(document.text), [example for example, span in pairs if not span.flags]


def stock_of(documents: list[Unflagged], model: dict) -> tuple[Stock, dict[int, Example]]:
    """Decided in full, and scored by `model`."""
    examples, scorer = [example for _, own in documents for example in own], Scorer.from_data(model)
    sizes = [len(own) for _, own in documents]
    document, length = np.repeat(np.arange(len(sizes)), sizes), np.repeat([n for n, _ in documents], sizes)
    raw = np.array([NO_SCORE if e.raw is None else e.raw for e in examples])
    learned = np.array([e.scored_by(scorer) for e in examples], dtype=float)
    right = np.array([e.right for e in examples], dtype=bool)
    places = (np.arange(len(raw)), document, np.zeros_like(document), length)
    stock = Stock(
        *places, raw, np.where(np.isnan(learned), raw, learned), right, ~right, np.zeros_like(right)
    )
    return stock, dict(enumerate(examples))


def acceptance(corpus: Corpus, splits: int) -> None:
    """Two thirds of the documents are reviewed in full. Each policy is then measured on the other third."""
    documents = [(unflagged(document, matches), len(matches)) for document, matches in corpus]
    results: dict[str, list[tuple[float, float, int]]] = defaultdict(list)
    for seed in range(splits):
        order = random.Random(seed).sample(documents, len(documents))
        cut = len(order) * 2 // 3
        past, future = ([document for document, _ in part] for part in (order[:cut], order[cut:]))
        total = sum(count for _, count in order[cut:])

        def apply(
            model: dict, threshold: float, reach: Reach | None = None, future: list[Unflagged] = future
        ) -> tuple[int, int]:
            stock = stock_of(future, model)[0]
            stock = stock.within(reach) if reach else stock
            return int((stock.score >= threshold).sum()), int(stock.wrong[stock.score >= threshold].sum())

        results["Fixed threshold of 0.9"].append((*apply({}, 0.9), total))
        stock, examples = stock_of(past, {})
        learned = stock_of(future, fit(list(examples.values())))[0]
        for rate in RATES:
            proposal = propose(stock, rate, decided=list(examples), describe=examples.copy)
            found = proposal.certificate
            taken = apply(proposal.model, found.threshold, found.reach) if found else (0, 0)
            results[f"Certified at {rate:.0%}"].append((*taken, total))
            share, error = best_in_hindsight(learned.score.tolist(), learned.right.tolist(), rate)
            count = share * len(learned)
            results[f"Best in hindsight at {rate:.0%}"].append((count, count * error, total))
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
