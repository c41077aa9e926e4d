"""Counts the keys that learned corrections save on a corpus, with its gold spans as the reviewer.

python -m benchmarks.replay GOLD [PREDICTED]

Without PREDICTED it runs the tagger.
"""

import argparse
import random
from statistics import fmean

from benchmarks.confidence import load
from extraction.scoring.confidence import corrections
from extraction.scoring.metrics.matches import Match
from extraction.spans import Alternative, Document
from extraction.text.words import word_spans

Corpus = list[tuple[Document, list[Match]]]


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
    arguments = parser.parse_args()
    corpus = list(load(arguments.gold, arguments.predicted))
    effort(random.Random(0).sample(corpus, len(corpus)))


if __name__ == "__main__":
    main()
