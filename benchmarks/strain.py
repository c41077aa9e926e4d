"""Work that comes on top of other work: `python -m benchmarks.strain [CORPUS.jsonl]`.

It times a re-run and ground truth against a first import, reviewers while another project trains on the
corpus or reads a scan, deciding straight after a large import, and a warm start.
"""

import argparse
import statistics
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks import site
from benchmarks.versus import capacity, ours
from benchmarks.versus.measuring import Latency, Reviewer, report, review, seconds
from extraction.formats import ReadOptions, read_path
from extraction.spans import Document
from tests.servers import Stack

SHAPES = {"one document of 5,556 spans": (1, 5_556), "2,000 documents of 5 spans": (2_000, 5)}
SCANNED_PAGES = 150
LARGE_IMPORT = 198_000


def second_passes(stack: Stack, slug: str, documents: list[dict[str, Any]]) -> dict[str, float]:
    def timed(project: str, path: str, **body: Any) -> float:
        def work() -> None:
            stack.api.post(f"/projects/{slug}-{project}/{path}", json=body or None).raise_for_status()
            ours.await_idle(stack)

        return seconds(work)

    for project in ("rules", "imported"):
        site.new_project(stack.api, f"{slug}-{project}")
    first = timed("rules", "documents", documents=documents, ignore_spans=True)
    again = timed("rules", "rerun")
    predictions = timed("imported", "documents", documents=documents)
    truth = timed("imported", "documents", documents=documents, truth=True)
    return {"a re-run": again / first, "ground truth over predictions": truth / predictions}


def reruns(stack: Stack) -> None:
    second_passes(stack, "warm", list(site.invoices(1_000)))
    for number, (shape, size) in enumerate(SHAPES.items()):
        turns = [second_passes(stack, f"p{number}-{turn}", list(site.invoices(*size))) for turn in range(3)]
        for work in turns[0]:
            ratio = statistics.median(turn[work] for turn in turns)
            report(f"{work}, {shape}: {ratio:.2f} times the first pass")


def neighbours(stack: Stack, corpus: Path | None) -> None:
    api, tokens = stack.api, site.reviewer_tokens(stack, 8)
    team = [Reviewer(stack.port, f"Bearer {token}", "busy") for token in tokens]
    site.new_project(api, "busy", len(team))
    site.new_project(api, "small")
    ours.load(stack, "busy", site.as_lines(site.invoices(3_000)))

    def beside(name: str, work: Callable[[], object]) -> None:
        ours.await_idle(stack)
        idle = review(team, lambda count: count < 50, pause=0.5)
        with ThreadPoolExecutor() as pool:
            long = pool.submit(seconds, work)
            small = pool.submit(capacity.small_import, stack, name)
            during = review(team, lambda count: count < 1 or not long.done(), pause=0.5)
        report(f"8 reviewers, idle: {idle}; during {name}: {during}; {during.over(idle)}")
        report(f"  it took {long.result():.0f} s; 10 documents sent 5 s into it took {small.result():.1f} s")

    def read_scan() -> None:
        site.new_project(api, "scans")
        upload = api.post("/projects/scans/imports", files={"file": ("long.tiff", pages)})
        site.await_import(api, upload.raise_for_status().json()["id"], every=1)

    def train() -> None:
        api.patch("/projects/corpus", json={"engines": ["learned"]}).raise_for_status()
        operation = site.finished(api, api.post("/projects/corpus/models"))
        if operation["state"] != "done":
            raise RuntimeError(f"Training failed: {operation}")

    pages = site.scan(SCANNED_PAGES, "long")
    beside("OCR", read_scan)
    if corpus is None:
        return report("Training is left out: name a corpus.")
    gold = (entry for entry in read_path(corpus, ReadOptions(truth=True)) if isinstance(entry, Document))
    site.new_project(api, "corpus", labels=sorted({span.label for each in gold for span in each.spans or ()}))
    file, options = {"file": (corpus.name, corpus.read_bytes())}, {"truth": True, "complete": True}
    site.await_import(api, api.post("/projects/corpus/imports", files=file, data=options).json()["id"])
    beside("training", train)


def after_an_import(few: Stack, many: Stack) -> None:
    """Nothing is vacuumed or waited for: the workers are still indexing when the decisions begin."""
    teams = []
    for stack in (few, many):
        (token,) = site.reviewer_tokens(stack, 1)
        site.new_project(stack.api, "grown", 1)
        ours.load(stack, "grown", site.as_lines(site.invoices(2_000)))
        teams.append([Reviewer(stack.port, f"Bearer {token}", "grown")])
        review(teams[-1], lambda count: count < 50)
    ours.load(many, "grown", site.as_lines(site.invoices(LARGE_IMPORT, prefix="large")))
    turns = [[review(team, lambda count: count < 100).milliseconds for team in teams] for _ in range(5)]
    small, large = (Latency([each for turn in turns for each in turn[side]]) for side in (0, 1))
    report(f"decide and fetch after {LARGE_IMPORT:,} more documents: {small} against {large}")
    report(f"  ratio {large.over(small)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, nargs="?", help="span JSON Lines to train on")
    corpus = parser.parse_args().corpus
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder) / "data") as stack:
        reruns(stack)
        neighbours(stack, corpus)
        stack.stop()
        report(f"a warm start: {seconds(stack.start):.1f} s")
        capacity.memory(stack, "after that start")
        with Stack(Path(folder) / "large") as large:
            after_an_import(stack, large)


if __name__ == "__main__":
    main()
