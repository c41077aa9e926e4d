"""The parts that need no Label Studio: memory, reviewing during an import, and the workers."""

import json
import subprocess
import time
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.site import as_lines, await_import, invoices, new_project, reviewer_tokens, start_import
from benchmarks.versus import ours
from benchmarks.versus.measuring import Reviewer, family, megabytes, report, review, seconds
from extraction.engines.ner.folders import DEFAULT_MODEL, locate
from extraction.text.sentences import split_sentences
from tests.servers import ROOT, Stack

Key = tuple[int, int, int, str]  # Document, start, end, label.
LABELS = ["PER", "ORG", "LOC"]
_FOUND = """
SELECT d.name::int, p.start, p."end", p.label FROM review_prediction p
JOIN documents_document d ON d.id = p.document_id WHERE d.upload_id = %s AND NOT p.flags ? 'NEAR_MISS'
"""


def memory(stack: Stack, when: str) -> None:
    time.sleep(10)  # The workers finish starting after the site answers.
    processes = family(stack.process.pid)
    report(f"idle memory, {when}: {megabytes(processes):.0f} MB PSS in {len(processes)} processes")


def busy(stack: Stack, sizes: Namespace) -> None:
    """Eight quick reviewers, and a large import into their own project, whose audit chain it shares."""
    tokens = reviewer_tokens(stack, 8)
    team = [Reviewer(stack.port, f"Bearer {token}", "busy") for token in tokens]
    new_project(stack.api, "busy", len(team))
    new_project(stack.api, "small")
    ours.load(stack, "busy", as_lines(invoices(2_000)))
    idle = review(team, lambda count: count < sizes.decisions // len(team), pause=0.5)
    report(f"8 reviewers, idle: {idle}")

    upload = start_import(stack.api, "busy", as_lines(invoices(sizes.large, prefix="large")))
    with ThreadPoolExecutor() as pool:
        watch = partial(await_import, stack.api, upload, every=1)  # As often as the imports page asks.
        large, little = pool.submit(seconds, watch), pool.submit(small_import, stack, "invoice")
        during = review(team, lambda count: count < 1 or not large.done(), pause=0.5)
    report(f"8 reviewers, during an import of {sizes.large:,} documents: {during}; {during.over(idle)}")
    report(f"  it took {large.result():.1f} s; 10 documents sent 5 s into it took {little.result():.1f} s")


def small_import(stack: Stack, prefix: str) -> float:
    """The seconds that ten documents take, in the project `small`, once other work is under way."""
    time.sleep(5)
    return seconds(ours.load, stack, "small", as_lines(invoices(10, prefix=prefix)))


def workers(folder: Path, sizes: Namespace, parts: list[str]) -> None:
    """Each worker has one thread: left to itself, a lone worker would give the tagger both cores."""
    corpus = sizes.corpus.read_bytes().splitlines() if sizes.corpus else []
    records = [json.loads(line) for line in corpus if line.strip()][: sizes.documents]
    if not records:
        report("The tagger is left out: give --corpus.")
    took: dict[str, dict[int, float]] = {}
    for count in (1, 2) if "workers" in parts else (2,):
        one_thread = {"SPANREVIEW_NER_THREADS": "1"}
        with Stack(folder / f"workers-{count}", "--workers", str(count), env=one_thread) as stack:
            times = _quick_work(stack, sizes.documents) if "workers" in parts else {}
            if records:
                times["ner"], found = _tag(stack, [record["text"] for record in records])
        for work, each in times.items():
            took.setdefault(work, {})[count] = each
            gain = f", {took[work][1] / each:.2f} times one worker" if len(took[work]) == 2 else ""
            report(f"{work}, {count} worker(s): {each:.2f} s{gain}")
    if records and "ner" in parts:
        _compare_taggers(records, took["ner"][2], found, sizes.transformers)


def _quick_work(stack: Stack, count: int) -> dict[str, float]:
    new_project(stack.api, "quick", labels=["MONEY", "DATE", "DURATION", "PERCENT"])
    texts = [{"id": each["id"], "text": each["text"]} for each in invoices(count + 1_000, prefix="bare")]
    ours.load(stack, "quick", as_lines(texts[count:]))  # Every worker imports its modules.
    return {
        "rules": seconds(ours.load, stack, "quick", as_lines(texts[:count])),
        "predictions": seconds(ours.load, stack, "quick", as_lines(invoices(count))),
    }


def _tag(stack: Stack, texts: list[str]) -> tuple[float, set[Key]]:
    new_project(stack.api, "ner", labels=LABELS, engines=["ner"])
    for upload in [
        start_import(stack.api, "ner", as_lines([{"text": f"Gate {n}, Oslo."}])) for n in range(6)
    ]:
        await_import(stack.api, upload)  # Every worker loads the model.
    start = time.perf_counter()
    upload = ours.load(stack, "ner", as_lines([{"id": str(n), "text": text} for n, text in enumerate(texts)]))
    took = time.perf_counter() - start
    with ours.database(stack) as connection:
        return took, set(connection.execute(_FOUND, [upload]))


def _compare_taggers(records: list[Any], took: float, found: set[Key], python: str | None) -> None:
    gold = {(n, s["start"], s["end"], s["label"]) for n, each in enumerate(records) for s in each["spans"]}
    texts = [record["text"] for record in records]

    def figures(keys: set[Key], wall: float) -> str:
        right, given = ({key for key in side if key[3] in LABELS} for side in (gold, keys))
        f1 = 2 * len(right & given) / (len(right) + len(given))
        return f"{sum(map(len, texts)) / wall:,.0f} characters a second, F1 {f1:.3f}"

    report(f"ner in 2 workers: {figures(found, took)}")
    if not python:
        return report("The transformers pipeline is left out: give --transformers.")
    sentences = [(n, s.start, s.text) for n, text in enumerate(texts) for s in split_sentences(text)]
    for way, pieces, batch in (
        ("whole documents", [(n, 0, text) for n, text in enumerate(texts)], 1),
        ("sentences in batches of 16", sentences, 16),
    ):
        keys, wall = _transformers(python, sorted(pieces, key=lambda piece: len(piece[2])), batch)
        report(f"transformers, {way}: {figures(keys, wall)}; ours {wall / took:.2f} times as fast")


def _transformers(python: str, pieces: list[tuple[int, int, str]], batch: int) -> tuple[set[Key], float]:
    """Two processes of one thread, as our workers are. Loading the model is not timed."""

    def run(share: list[tuple[int, int, str]]) -> tuple[set[Key], float]:
        texts = [text for _, _, text in share]
        job = {"folder": str(locate(DEFAULT_MODEL)), "threads": 1, "batch": batch, "texts": texts}
        command = [python, "-P", str(ROOT / "benchmarks" / "ner_peer.py")]
        reply = json.loads(subprocess.check_output(command, input=json.dumps(job), text=True))
        pairs = zip(share, reply["spans"], strict=True)
        return {(n, at + a, at + b, tag) for (n, at, _), spans in pairs for a, b, tag in spans}, reply["wall"]

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(run, (pieces[0::2], pieces[1::2]))
    return first[0] | second[0], max(first[1], second[1])
