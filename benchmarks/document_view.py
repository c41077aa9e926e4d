"""Times a long document, and the lists of a large project: `python -m benchmarks.document_view CORPUS`.

The corpus's texts are joined into one document of a million characters with a span every 200, which is opened
in Chromium. Then the lists are fetched before and after SQL adds `--spans` spans, half of them in the queue.
"""

import argparse
import json
import os
import re
import shutil
import statistics
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
from playwright.sync_api import Page, sync_playwright

from reviewapp.runtime.environment import embedded_database_url
from tests.servers import Stack

LENGTH, SPANS, RUNS = 1_000_000, 5_000, 7
ROOT = "/projects/long/"
LISTS = (
    "queue/",
    "queue/?label=DATE&min=0.4&engine=rules",
    "queue/?q=absent",
    "queue/accept/?label=DATE",
    "queue/team/",
    "documents/",
    "documents/?q=absent",
    "documents/spans/",
    "documents/spans/?status=rejected",
    "documents/spans/?q=absent",
)

# From the start of the navigation to the first task after the frame that shows the spans.
_TIMER = """
const note = () => (window.shownAt = performance.now());
new MutationObserver(() => requestAnimationFrame(() => setTimeout(note)))
  .observe(document, { subtree: true, attributeFilter: ["data-ready"] });
"""
_FILL = """
INSERT INTO documents_document (project_id, upload_id, name, text, length, digest, salt, state)
SELECT 1, 1, 'filler-' || n, repeat('The buyer shall pay $100 on delivery.   ', 5), 200, '', '', 'done'
FROM generate_series(1, {documents}) n;
INSERT INTO review_prediction
    (id, document_id, run_id, start, "end", parts, label, flags, notes, alternatives, engines)
SELECT id * 5 + n + 10000, id, 1, 40 * n + 20, 40 * n + 24, '[]', (ARRAY['MONEY', 'DATE'])[1 + n % 2],
    '[]', '', '[]', '["rules"]'
FROM documents_document, generate_series(0, 4) n WHERE id > 1;
INSERT INTO review_answer (project_id, document_id, start, "end", label, status, prediction_id, confidence)
SELECT 1, document_id, start, "end", label, (ARRAY['needs_review', 'auto_accepted'])[1 + id % 2], id, random()
FROM review_prediction WHERE document_id > 1;
INSERT INTO review_item (project_id, document_id, answer_id, reason, position)
SELECT 1, document_id, id, 'doubt', start FROM review_answer
WHERE document_id > 1 AND status = 'needs_review';
ANALYZE;
"""


def long_document(corpus: Path) -> str:
    texts = "\n\n".join(json.loads(line)["text"] for line in corpus.read_bytes().splitlines())
    text = (texts * (LENGTH // len(texts) + 1))[:LENGTH]
    word = re.compile(r"(?<!\w)\w+")
    found = (word.search(text, at) for at in range(0, LENGTH, LENGTH // SPANS))
    spans = [
        {"start": match.start(), "end": match.end(), "label": "TERM", "confidence": (0.5, 0.99)[n % 2]}
        for n, match in enumerate(found)
        if match
    ]
    return json.dumps({"id": "long", "text": text, "spans": spans})


def cpu_ms() -> float:
    """Used so far by the server, the database and the browser. It holds where the machine is busy."""
    total = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total * 1000


def opening(page: Page, address: str) -> float:
    page.goto(address)
    return float(page.wait_for_function("window.shownAt").json_value())


def fetching(page: Page, address: str) -> float:
    began = time.perf_counter()
    if not page.request.get(address, timeout=0).ok:
        raise SystemExit(f"{address} failed.")
    return (time.perf_counter() - began) * 1000


def accepting(page: Page) -> float:
    page.goto(f"{ROOT}queue/accept/?label=DATE")
    with page.expect_navigation(timeout=120_000):
        page.click(".confirm .primary", timeout=120_000)
    return float(page.evaluate("performance.getEntriesByType('navigation')[0].responseEnd"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--spans", type=int, default=1_000_000)
    arguments = parser.parse_args()
    chromium = os.environ.get("SPANREVIEW_CHROMIUM") or shutil.which("chromium")
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder) / "data") as stack:
        stack.api.post(
            "/projects", json={"slug": "long", "labels": ["TERM", "MONEY", "DATE"], "threshold": 0.9}
        ).raise_for_status()
        file = ("long.jsonl", long_document(arguments.corpus))
        stack.api.post(f"{ROOT}imports", files={"file": file}).raise_for_status()
        spans = stack.processed("long")["spans"]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
            page = stack.page(browser, viewport={"width": 1366, "height": 768})
            page.add_init_script(_TIMER)
            used = cpu_ms()
            times = [opening(page, f"{ROOT}documents/1/?at={LENGTH * n // RUNS}") for n in range(RUNS)]
            print(f"{LENGTH:,} characters, {spans:,} spans: first {times[0]:.0f} ms, ", end="")
            print(f"median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")
            print(f"CPU time for each, in all processes: {(cpu_ms() - used) / RUNS:.0f} ms", flush=True)
            if not arguments.spans:
                return
            before = [statistics.median(fetching(page, ROOT + path) for _ in range(3)) for path in LISTS]
            with psycopg.connect(embedded_database_url(stack.home), autocommit=True) as database:
                database.execute(_FILL.format(documents=arguments.spans // 5))
            print(f"{'Median of 3, in ms':45}{spans:>10,}{spans + arguments.spans:>12,}")
            for path, small in zip(LISTS, before, strict=True):
                large = statistics.median(fetching(page, ROOT + path) for _ in range(3))
                print(f"{path:45}{small:10.0f}{large:12.0f}", flush=True)
            print(f"Accepting a full preview: {accepting(page):.0f} ms")


if __name__ == "__main__":
    main()
