"""How many known values are in the text that OCR reads, and at what cost, beside two other readers.

    python -m benchmarks.scans RECEIPTS [--output FOLDER]

RECEIPTS has tables of known values, each with an `id` column and beside a folder of the same name that holds
the scans. RapidOCR's own pipeline runs the same networks, with its default settings but on one thread, as
ours do. Tesseract is measured if it is on the PATH. The readers take turns on each scan.
"""

import argparse
import csv
import os
import re
import resource
import shutil
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from extraction.formats import read_path, write
from extraction.spans import Document


@dataclass
class Tally:
    pages: int = 0
    seconds: float = 0
    known: Counter[str] = field(default_factory=Counter)
    read: Counter[str] = field(default_factory=Counter)  # Its letters and digits stand together, in order.
    spaced: int = 0  # Its words and punctuation are right too.

    def add(self, values: dict[str, str], text: str, seconds: float) -> None:
        self.pages += 1
        self.seconds += seconds
        for name, value in values.items():
            self.known[name] += 1
            self.read[name] += _letters(value) in _letters(text)
            self.spaced += " ".join(value.upper().split()) in " ".join(text.upper().split())

    def __str__(self) -> str:
        by_field = ", ".join(f"{name} {self.read[name] / count:.1%}" for name, count in self.known.items())
        total = self.known.total()
        return (
            f"{self.read.total() / total:.1%} of {total} values ({by_field}); {self.spaced / total:.1%} with "
            f"their spaces and punctuation; {self.seconds / self.pages:.2f} CPU s a page"
        )


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).upper()


def _ours(path: Path) -> tuple[Document, float]:
    started = time.process_time()
    [document] = (item for item in read_path(path) if isinstance(item, Document))
    return document, time.process_time() - started


@cache
def _rapidocr_pipeline() -> Any:
    from rapidocr import RapidOCR

    one_thread = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
    return RapidOCR(params={"Global.log_level": "error", **one_thread})


def _rapidocr(path: Path) -> tuple[str, float]:
    started = time.process_time()
    text = "\n".join(_rapidocr_pipeline()(str(path)).txts or ())
    return text, time.process_time() - started


def _doubted_words(document: Document) -> int:
    words = (word for page in document.layout for word in page.words)
    return sum(any(d.start < word.end and word.start < d.end for d in document.doubts) for word in words)


def _tesseract(path: Path) -> tuple[str, float]:
    before, command = os.times(), ["tesseract", str(path), "-", "--psm", "6"]
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    text = subprocess.run(command, capture_output=True, text=True, env=environment, check=True).stdout
    after = os.times()
    return text, after.children_user + after.children_system - before.children_user - before.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("receipts", type=Path)
    parser.add_argument("--output", type=Path, help="keep what was read here, as span JSON Lines")
    arguments = parser.parse_args()
    ours, rapidocr, tesseract = Tally(), Tally(), Tally()
    helper = ProcessPoolExecutor(1, get_context("spawn"))  # So that its memory does not count as ours.
    words = doubts = escalated = 0
    for table in sorted(arguments.receipts.glob("*.csv")):
        documents = []
        for row in csv.DictReader(table.read_text(encoding="utf-8").splitlines()):
            path = table.with_suffix("") / row.pop("id")
            values = {name: value for name, value in row.items() if value}
            document, seconds = _ours(path)
            documents.append(document)
            ours.add(values, document.text, seconds)
            words += sum(len(page.words) for page in document.layout)
            doubts += _doubted_words(document)
            escalated += document.escalated
            rapidocr.add(values, *helper.submit(_rapidocr, path).result())
            if shutil.which("tesseract"):
                tesseract.add(values, *_tesseract(path))
        if arguments.output:
            arguments.output.mkdir(parents=True, exist_ok=True)
            (arguments.output / f"{table.stem}.jsonl").write_bytes(b"".join(write(documents, "jsonl")))
    helper.shutdown()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"Spanreview: {ours}; {peak:.0f} MB at most")
    print(f"  {doubts / words:.1%} of words are in doubt, and {escalated} of {ours.pages} pages escalated")
    print(f"RapidOCR: {rapidocr}")
    if tesseract.pages:
        print(f"Tesseract: {tesseract}")


if __name__ == "__main__":
    main()
