"""What pages and the sheet cost in the browser: `python -m benchmarks.pages`.

It times a key press to the next item with and without its crop, the first and the last page of a PDF of 400
pages, and the sheet after SQL has grown it to 100,000 documents.
"""

import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import psycopg
from playwright.sync_api import Page, sync_playwright

from benchmarks.keys import WATCH_PAINTS
from reviewapp.runtime.environment import embedded_database_url
from tests.pictures import joined, typed_pdf
from tests.servers import Stack

PAGES, ROWS = 400, 100_000
_GROW = """
WITH made AS (
    INSERT INTO documents_document (project_id, upload_id, name, text, length, digest, salt, state)
    SELECT project_id, upload_id, 'copy ' || n, text, length, digest, salt, state
    FROM documents_document, generate_series(1, %s) n WHERE name = 'bill' RETURNING id, project_id
)
INSERT INTO review_answer (project_id, document_id, kind, single, start, "end", label, value, status)
SELECT project_id, id, 'cell', true, 0, 5, label, abs(hashint8(id)) %% 9999 || ' USD',
    CASE WHEN id %% 10 = 0 THEN 'needs_review' ELSE 'auto_accepted' END
FROM made, unnest(ARRAY['Net', 'Tax', 'Total']) label
"""


def milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(7):
        began = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - began))
    return median(times)


def key_to_paint(page: Page, slug: str) -> float:
    page.goto(f"/projects/{slug}/review/", wait_until="networkidle")
    page.evaluate(f"() => {{{WATCH_PAINTS}}}")
    for _ in range(20):
        page.wait_for_timeout(700)
        page.keyboard.press("Enter")
    return float(median(page.evaluate("paints")))


def time_pages(stack: Stack, page: Page) -> None:
    words = ["These words only fill the page, as a contract's do."] * 8
    pdf = joined(*(typed_pdf(f"The fee is ${number}5 in all.", *words) for number in range(1, PAGES + 1)))
    for slug, keeps in (("text", False), ("crops", True)):
        project = {"slug": slug, "labels": ["MONEY"], "threshold": 1, "keep_originals": keeps}
        stack.api.post("/projects", json=project)
        stack.api.post(f"/projects/{slug}/imports", files={"file": ("long.pdf", pdf)})
        stack.processed(slug)
        print(f"Key to next item, {slug}: {key_to_paint(page, slug):.0f} ms")
    number = stack.api.get("/projects/crops/documents").json()["results"][0]["number"]

    def show(leaf: int) -> None:
        page.goto(f"/projects/crops/documents/{number}/?page={leaf}")
        page.wait_for_selector("#paper[data-ready]")
        page.request.get(f"/projects/crops/documents/{number}/pages/{leaf}/picture/").body()

    for leaf in (1, PAGES):
        print(f"Page {leaf}, with its picture: {milliseconds(partial(show, leaf)):.0f} ms")


def time_the_sheet(stack: Stack, page: Page) -> None:
    labels = [{"name": name, "value_type": "money", "field": "one"} for name in ("Net", "Tax", "Total")]
    stack.api.post("/projects", json={"slug": "sheet", "labels": labels})
    stack.api.post("/projects/sheet/documents", json={"documents": [{"id": "bill", "text": "Total $5"}]})
    stack.processed("sheet")
    with psycopg.connect(embedded_database_url(stack.home), autocommit=True) as database:
        database.execute(_GROW, [ROWS])
        database.execute("ANALYZE")
    filters = ("state=waiting", "state=unexported", "state=empty", "q=no+such+words")
    for query in ("", "page=1000", "sort=Total&down=True", *filters):
        spent = milliseconds(
            partial(page.request.get, f"/projects/sheet/sheet/?{query}", fail_on_status_code=True)
        )
        print(f"The sheet of {ROWS:,} documents, ?{query}: {spent:.0f} ms")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Stack(Path(folder) / "data") as stack,
        sync_playwright() as driver,
    ):
        page = stack.page(
            driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        )
        time_pages(stack, page)
        time_the_sheet(stack, page)


if __name__ == "__main__":
    main()
