"""Peak memory of an import and of exports, at two sizes: `python -m benchmarks.streaming [CORPUS]`.

Each size gets a fresh `spanreview up`. The documents are the paragraphs of CORPUS (by default the demo
documents), repeated and numbered. The figure is the highest resident size that any one process of a kind
reached, as Linux records it, so no peak falls between samples.
"""

import argparse
import csv
import json
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import psutil

from extraction import formats
from extraction.formats.annotations.brat import zipped
from extraction.spans import Document
from tests.servers import ROOT, Stack

TARGET = 1.5
WORKER, WEB = "--queues=work", "gunicorn"  # In their command lines.
LABELS = ["DATE", "DURATION", "MONEY", "PERCENT", "DOSAGE"]


def paragraphs(corpus: Path) -> list[str]:
    texts = (entry.text for entry in formats.read_path(corpus) if isinstance(entry, Document))
    return [part for text in texts for part in text.split("\n\n") if len(part) > 80]


def processes(stack: Any, role: str) -> Iterator[psutil.Process]:
    """Those whose command line holds `role`."""
    for process in psutil.Process(stack.process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if role in " ".join(process.cmdline()):
                yield process


def peak_megabytes(stack: Any, role: str) -> float:
    peaks: list[int] = []
    for process in processes(stack, role):
        with suppress(FileNotFoundError):
            peaks += map(int, re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text()))
    return max(peaks) / 1024


def save(texts: list[str], count: int, source: Path) -> None:
    rows = ((f"d{n}", f"{text}\nCopy {n}.") for n, text in enumerate(islice(cycle(texts), count)))
    if source.suffix == ".zip":
        source.write_bytes(b"".join(zipped((f"{id}.txt", text.encode()) for id, text in rows)))
        return
    with source.open("w", encoding="utf-8", newline="") as file:
        if source.suffix == ".csv":
            csv.writer(file).writerows([("id", "text"), *rows])
        else:
            file.writelines(json.dumps({"id": id, "text": text}) + "\n" for id, text in rows)


def measure(source: Path, count: int, export_formats: list[str]) -> dict[str, float]:
    with Stack(source.parent / "data") as stack, source.open("rb") as upload:
        api = stack.api
        api.post("/projects", json={"slug": "bench", "labels": LABELS, "threshold": 0.9}).raise_for_status()
        started = api.post("/projects/bench/imports", files={"file": upload}).raise_for_status().json()
        while (result := api.get(f"/imports/{started['id']}").json())["state"] == "running":
            time.sleep(2)
        assert (result["state"], result["imported"]) == ("done", count), result
        found = {"import, worker": peak_megabytes(stack, WORKER), "upload, web": peak_megabytes(stack, WEB)}
        cpu = sum(sum(process.cpu_times()[:4]) for process in processes(stack, WORKER))
        print(f"{count:,} documents imported: {cpu:.0f} CPU s in the workers", flush=True)
        for format in export_formats:
            with api.stream("GET", "/projects/bench/exports/records", params={"format": format}) as reply:
                size = sum(map(len, reply.raise_for_status().iter_bytes()))
            found[f"export as {format}, web"] = peak_megabytes(stack, WEB)
            print(f"{count:,} documents as {format}: {size / 1e6:.0f} MB", flush=True)
        spans = api.get("/projects/bench").json()["counts"]["spans"]
        print(f"{count:,} documents: {source.stat().st_size / 1e6:.0f} MB in, {spans:,} spans", flush=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path, default=ROOT / "reviewapp" / "demo")
    parser.add_argument("--sizes", nargs=2, type=int, default=[10_000, 100_000])
    parser.add_argument("--formats", nargs="*", choices=formats.WRITERS, default=["jsonl", "csv"])
    parser.add_argument("--upload", choices=["jsonl", "csv", "zip"], default="jsonl")
    arguments = parser.parse_args()
    texts, results = paragraphs(arguments.corpus), []
    for count in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder).chmod(0o755)  # Under root, Postgres runs as another user.
            save(texts, count, source := Path(folder, f"documents.{arguments.upload}"))
            results.append(measure(source, count, arguments.formats))
    small, large = results
    for step in small:
        ratio = large[step] / small[step]
        verdict = "" if ratio <= TARGET else f"  over the target of {TARGET}"
        print(f"{step:28}{small[step]:6.0f} MiB{large[step]:6.0f} MiB{ratio:6.2f} times{verdict}")


if __name__ == "__main__":
    main()
