"""Measures the learned engine on a corpus, beside spaCy's NER if that is installed.

    python -m benchmarks.learning TRAIN DEV [--sizes 50,0] [--draws 3] [--spacy]

A size of 0 is all of TRAIN. With no DEV, a fifth of TRAIN is held out. Scores are exact F1 without near
misses, and times are CPU seconds.
"""

import argparse
import random
import resource
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from extraction.engines.learned import train
from extraction.formats import ReadOptions, read_path
from extraction.scoring.metrics.diagnostics import calibration_error
from extraction.spans import Document, Flag, Span

Predictor = Callable[[str], list[Span]]
_SPACY_PASSES = 30


@dataclass(frozen=True)
class Measure:
    f1: float
    training: float
    characters_a_second: float
    found: list[tuple[Document, list[Span]]]


def read(path: str) -> list[Document]:
    return [entry for entry in read_path(path, ReadOptions(truth=True)) if isinstance(entry, Document)]


def place(span: Span) -> tuple[int, int, str]:
    return span.start, span.end, span.label


def measure(learn: Callable[[], Predictor], dev: Sequence[Document]) -> Measure:
    began = time.process_time()
    predict = learn()
    trained = time.process_time()
    found = [(d, [span for span in predict(d.text) if Flag.NEAR_MISS not in span.flags]) for d in dev]
    speed = sum(len(d.text) for d in dev) / (time.process_time() - trained)
    right = sum(len({*map(place, spans)} & {*map(place, d.spans or ())}) for d, spans in found)
    total = sum(len(spans) + len(d.spans or ()) for d, spans in found)
    return Measure(2 * right / total, trained - began, speed, found)


def spacy_ner(documents: Sequence[Document], seed: int) -> Predictor:
    import spacy
    from spacy.training import Example
    from spacy.util import filter_spans, fix_random_seed, minibatch

    fix_random_seed(seed)
    nlp, examples = spacy.blank("en"), []
    nlp.add_pipe("ner")
    for document in documents:
        gold = nlp.make_doc(document.text)
        spans = (
            gold.char_span(s.start, s.end, s.label, alignment_mode="expand") for s in document.spans or ()
        )
        gold.ents = filter_spans(span for span in spans if span)
        examples.append(Example(nlp.make_doc(document.text), gold))
    optimiser = nlp.initialize(lambda: examples)
    for _ in range(_SPACY_PASSES if len(documents) < 500 else _SPACY_PASSES // 2):
        random.shuffle(examples)
        for batch in minibatch(examples, 8):
            nlp.update(batch, drop=0.2, sgd=optimiser)
    return lambda text: [Span(e.start_char, e.end_char, e.label_) for e in nlp(text).ents]


def confidences(found: Sequence[tuple[Document, list[Span]]]) -> str:
    rows, mended = [], []
    for document, spans in found:
        gold = {place(span) for span in document.spans or ()}
        for span in spans:
            rows.append((span.confidence or 0, place(span) in gold))
            touches = any(a < span.end and span.start < b and label == span.label for a, b, label in gold)
            if touches and place(span) not in gold:
                mended.append(
                    any((a.start, a.end, a.label or span.label) in gold for a in span.alternatives[:5])
                )
    score, right = np.array(sorted(rows, key=lambda row: -row[0])).T
    passing = np.flatnonzero(np.cumsum(1 - right) <= 0.05 * np.arange(1, len(right) + 1))
    return (
        f"calibration error {calibration_error(score, right):.3f}; "
        f"{(passing.max(initial=-1) + 1) / len(right):.1%} pass at 5% error in hindsight; "
        f"five alternatives mend {np.mean(mended):.1%} of {len(mended)} wrong edges"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("dev", nargs="?")
    parser.add_argument("--sizes", default="0")
    parser.add_argument("--draws", type=int, default=3, help="of each size but the whole")
    parser.add_argument("--encoder", default="")
    parser.add_argument("--spacy", action="store_true")
    arguments = parser.parse_args()
    pool = read(arguments.train)
    dev = read(arguments.dev) if arguments.dev else pool[::5]
    pool = pool if arguments.dev else [document for number, document in enumerate(pool) if number % 5]
    learners: dict[str, Callable[[Sequence[Document], int], Predictor]] = {
        "learned": lambda taught, seed: train(taught, encoder=arguments.encoder, seed=seed).model.predict
    }
    if arguments.spacy:
        learners["spaCy"] = spacy_ner
    for size in map(int, arguments.sizes.split(",")):
        draws = [random.Random(n).sample(pool, size) for n in range(arguments.draws)] if size else [pool]
        for name, learner in learners.items():
            runs = [measure(lambda: learner(taught, seed), dev) for seed, taught in enumerate(draws)]  # noqa: B023
            f1, seconds, speed = np.mean([(r.f1, r.training, r.characters_a_second) for r in runs], axis=0)
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
            print(f"{name}, {len(draws[0]):,} documents: F1 {f1:.3f}; trained in {seconds:.0f} s; ", end="")
            print(f"{speed:,.0f} characters a second; {peak:.0f} MB so far", flush=True)
            if name == "learned" and not size:
                print(f"  {confidences(runs[0].found)}", flush=True)


if __name__ == "__main__":
    main()
