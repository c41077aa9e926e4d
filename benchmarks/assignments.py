"""What it costs to deal an item when nearly all of a large queue is someone else's.

Two projects are asked in turn. In the large one, SQL has made the documents that another person is given.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx
import psycopg

from benchmarks import site
from reviewapp.runtime.environment import embedded_database_url
from tests.servers import Stack, sign_in

RUNS, ITEMS_EACH = 60, 10
_FILL = """
WITH added AS (
    INSERT INTO documents_document (project_id, upload_id, name, text, length, digest, salt, state)
    SELECT project_id, id, 'filler-' || n, 'Pay $5.', 7, '', '', 'done'
    FROM documents_import, generate_series(1, %s) n WHERE id = %s RETURNING id, project_id
)
INSERT INTO review_item (project_id, document_id, reason, position, priority)
SELECT project_id, id, 'doubt', n, -1 FROM added, generate_series(1, %s) n
"""


def milliseconds(request: Callable[[], httpx.Response]) -> float:
    began = time.perf_counter()
    request().raise_for_status()
    return (time.perf_counter() - began) * 1000


def compare(title: str, request: Callable[[str], httpx.Response]) -> None:
    pairs = [[milliseconds(partial(request, slug)) for slug in ("small", "large")] for _ in range(RUNS)]
    small, large = map(statistics.median, zip(*pairs, strict=True))
    print(f"{title}: {small:.1f} ms in the small project, {large:.1f} ms in the large one", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=10_000)
    count = parser.parse_args().documents
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder) / "data") as stack:
        site.reviewer_tokens(stack, 1)
        for slug in ("small", "large"):
            site.new_project(stack.api, slug, reviewers=1)
            upload = site.start_import(stack.api, slug, site.as_lines(site.invoices(10)))
            site.await_import(stack.api, upload)
        with psycopg.connect(embedded_database_url(stack.home), autocommit=True) as database:
            database.execute(_FILL, [count, upload, ITEMS_EACH])
            database.execute("ANALYZE")
        body = {"user": "reviewer-0", "documents": [f"filler-{n + 1}" for n in range(count)]}
        took = milliseconds(lambda: stack.api.post("/projects/large/assignments", json=body, timeout=600))
        print(f"Assigning {count:,} documents with {count * ITEMS_EACH:,} items: {took / 1000:.1f} s")
        compare("The next item, at once", lambda slug: stack.api.post(f"/projects/{slug}/queue/next"))
        with psycopg.connect(embedded_database_url(stack.home), autocommit=True) as database:
            database.execute("VACUUM ANALYZE review_item")  # Postgres soon does this by itself.
        compare("After a vacuum", lambda slug: stack.api.post(f"/projects/{slug}/queue/next"))
        with httpx.Client(base_url=stack.url) as browser:
            sign_in(browser, stack.link("admin"))
            compare("Home", lambda slug: browser.get(f"/projects/{slug}/"))


if __name__ == "__main__":
    main()
