"""Accuracy and speed of the `rules` engine: `python -m benchmarks.rules CORPORA [--half even|odd]`.

CORPORA is a folder of span JSON Lines files. docs/reference/performance.md names them and their sources.
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

from extraction.pipeline import Pipeline
from extraction.spans import Document, Span, Status

Gold = dict[str, Any]


@dataclass(frozen=True)
class Task:
    name: str
    file: str
    label: str
    is_gold: Callable[[Gold, str], bool] = lambda span, text: True
    value: str | None = None


def _is_dose(span: Gold, text: str) -> bool:
    return span["label"] == "Treatment.Dosage" and any(map(str.isdigit, text[span["start"] : span["end"]]))


TASKS = (
    Task("money", "recognizers_currency", "MONEY"),
    Task("percentages", "recognizers_percent", "PERCENT"),
    Task("dates, GUM", "gum_dates", "DATE"),
    Task(
        "dates, Recognizers", "recognizers_datetime", "DATE", lambda s, _: s["label"] in ("date", "daterange")
    ),
    Task("durations", "recognizers_datetime", "DURATION", lambda s, _: s["label"] == "duration"),
    Task("governing law", "cuad", "CLAUSE", lambda s, _: s["label"] == "Governing Law", "governing_law"),
    Task("assignment", "cuad", "CLAUSE", lambda s, _: s["label"] == "Anti-Assignment", "assignment"),
    Task("dosages, PHEE dev", "phee_dev", "DOSAGE", _is_dose),
    Task("dosages, PHEE train", "phee_train_dosage", "DOSAGE", _is_dose),
)
WARM_UP = "Neither party may assign this Agreement for $5, 5% or 5 mg within 2 days of 3 May 2027."
HOSTILE = (
    "1",
    "1 ",
    "1,",
    "1.",
    "1-",
    "(",
    "(1",
    " ",
    "\n",
    ".",
    "@",
    "a@",
    "a.",
    "$",
    "one ",
    "May ",
    "not assign ",
)


def load(path: Path) -> list[Gold]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def pair(gold: list[tuple[int, int]], spans: list[Span]) -> list[tuple[tuple[int, int], Span]]:
    """Match one to one: exact matches first, then the largest overlaps."""
    overlaps = [
        ((start, end) == (span.start, span.end), min(end, span.end) - max(start, span.start), g, s)
        for g, (start, end) in enumerate(gold)
        for s, span in enumerate(spans)
        if start < span.end and span.start < end
    ]
    pairs: dict[int, int] = {}
    for _, _, g, s in sorted(overlaps, reverse=True):
        if g not in pairs and s not in pairs.values():
            pairs[g] = s
    return [(gold[g], spans[s]) for g, s in pairs.items()]


def count(task: Task, documents: list[Gold], pipeline: Pipeline) -> Counter[str]:
    counts: Counter[str] = Counter()
    for document in documents:
        text = document["text"]
        gold = sorted({(s["start"], s["end"]) for s in document["spans"] if task.is_gold(s, text)})
        spans = [
            span
            for span in pipeline.run(Document(text)).spans
            if span.label == task.label and task.value in (None, span.value)
        ]
        accepted = [span for span in spans if span.status == Status.AUTO_ACCEPTED]
        counts.update(gold=len(gold), proposed=len(spans), accepted=len(accepted))
        for edges, span in pair(gold, spans):
            exact = edges == (span.start, span.end)
            offered = exact or edges in [(a.start, a.end) for a in span.alternatives[:3]]
            counts.update(
                found=1, exact=int(exact), offered=int(offered), safe=int(exact and span in accepted)
            )
    return counts


def row(name: str, c: Counter[str]) -> str:
    ratios = (
        (2 * c["exact"], c["gold"] + c["proposed"]),
        (c["found"], c["gold"]),
        (c["found"], c["proposed"]),
        (c["offered"], c["found"]),
        (c["accepted"], c["proposed"]),
        (c["safe"], c["accepted"]),
    )
    return f"| {name} | {c['gold']} | " + " | ".join(f"{a / b:.2f}" if b else "-" for a, b in ratios) + " |"


def cpu_seconds(run: Callable[[str], object], texts: list[str]) -> float:
    started = time.process_time()
    for text in texts:
        run(text)
    return time.process_time() - started


def report_accuracy(corpora: Path, half: slice, pipeline: Pipeline) -> None:
    print("| Task | Gold | Exact F1 | Found | Precision | Offered | Accepted | Accepted and exact |")
    print("| --- " * 8 + "|")
    clauses: Counter[str] = Counter()
    for task in TASKS:
        counts = count(task, load(corpora / f"{task.file}.jsonl")[half], pipeline)
        print(row(task.name, counts))
        if task.label == "CLAUSE":
            clauses += counts
    print(row("both clause types", clauses))


def page_of_figures(seed: int) -> str:
    draw = Random(seed).randint
    return "\n".join(
        f"{row}\tItem {draw(1000, 99999)}\t{draw(1, 28):02}/{draw(1, 12):02}/2027\t{draw(1, 99)}"
        f"\t{draw(1, 99999) / 100:.2f}\t{draw(1, 9999999) / 100:,.2f}\t${draw(1, 999999) / 100:,.2f}"
        for row in range(1, 61)
    )


def report_speed(corpora: Path, pipeline: Pipeline) -> None:
    engine = pipeline.engines[0]
    warm_up = cpu_seconds(engine.run, [WARM_UP])
    print(f"First call, which loads the grammars and the sentence model: {warm_up:.2f} CPU s")
    for name in ("cuad", "gum_dates", "uner_en_ewt_dev", "phee_dev"):
        texts = [document["text"] for document in load(corpora / f"{name}.jsonl")]
        size = sum(len(text.encode()) for text in texts) / 1e6
        # One pass, so that no value is remembered from an earlier one.
        routed = size / cpu_seconds(lambda text: pipeline.run(Document(text)), texts)
        print(f"{name}: {routed:.2f} MB per CPU s, with checks and routing")
    pages = [page_of_figures(seed) for seed in range(20)]
    each = cpu_seconds(engine.run, pages) / len(pages)
    print(f"A page of 60 rows with seven figures each: {1000 * each:.0f} CPU ms")
    for piece in HOSTILE:
        small, large = (cpu_seconds(engine.run, [piece * (size // len(piece))]) for size in (10_000, 100_000))
        print(f"{piece!r} repeated: {large:.3f} CPU s for 100 kB, {large / small:.0f} times that for 10 kB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--half", choices=("even", "odd"), help="score every other document, counted from 0")
    parser.add_argument("--only", choices=("accuracy", "speed"))
    arguments = parser.parse_args()
    pipeline = Pipeline.of(["rules"])
    if arguments.only != "accuracy":
        report_speed(arguments.corpora, pipeline)
    if arguments.only != "speed":
        half = slice(arguments.half == "odd", None, 2 if arguments.half else 1)
        report_accuracy(arguments.corpora, half, pipeline)


if __name__ == "__main__":
    main()
