"""The faults of `benchmarks.faults`, during OCR, training, operations and decisions on fields.

python -m benchmarks.faults_sheet [--clients 4] [--rounds 2] [--seed 1]
"""

import argparse
import json
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx

from benchmarks import site
from benchmarks.faults import FAULTS, persist, read_trail, review, wait
from tests.servers import Stack

SLUG = "sheet"
ROOT = f"/projects/{SLUG}"
KNOWN, BILLS, PAGES = 40, 150, 6  # Bills with a known total; other bills and scanned pages for each fault.
TOTAL = {"name": "Total", "value_type": "money", "field": "one"}


def run(folder: Path, clients: int, rounds: int, seed: int) -> dict[str, Any]:
    dice, stop, done = random.Random(seed), threading.Event(), Counter[str]()
    faults = [fault for _ in range(rounds) for fault in dice.sample(sorted(FAULTS), len(FAULTS))]
    with (
        Stack(folder / "data", env={"SPANREVIEW_HEARTBEAT_SECONDS": "1"}) as stack,
        ThreadPoolExecutor(clients) as pool,
    ):
        api, tokens = stack.api, site.reviewer_tokens(stack, clients)
        site.new_project(api, SLUG, clients, labels=[TOTAL], engines=["rules", "learned"], threshold=1)
        known = [bill | {"spans": [_total_of(bill)]} for bill in site.invoices(KNOWN, 3, "known")]
        body = {"documents": known, "truth": True, "complete": True}
        site.await_import(api, api.post(f"{ROOT}/documents", json=body).raise_for_status().json()["id"])
        reviewers = [pool.submit(review, stack.client(t), stop, SLUG, may_clash=True) for t in tokens]
        operations = []
        try:
            for number, fault in enumerate(faults):
                operations += _begin_work(api, f"bill-{number}")
                time.sleep(dice.uniform(0.5, 6))
                done[fault] += bool(FAULTS[fault](stack))
                wait(stack.healthy)
                wait(lambda: _is_idle(api))
        finally:
            stop.set()
        acknowledged = [decision for reviewer in reviewers for decision in reviewer.result()]
        wait(lambda: _is_idle(api))
        promises = _promises(stack, folder, len(faults), operations, acknowledged)
    violations = [f"Not true: {promise}." for promise, kept in promises.items() if not kept]
    counted = {"operations": len(operations), "acknowledged": len(acknowledged)}
    return {"faults": dict(done), **counted, "violations": violations}


def _total_of(bill: dict[str, Any]) -> dict[str, Any]:
    return {"start": bill["spans"][-1]["start"], "end": bill["spans"][-1]["end"], "label": "Total"}


def _begin_work(api: httpx.Client, name: str) -> list[int]:
    """Gives the operations that the server took on."""

    def post(path: str, **content: Any) -> Any:
        return persist(lambda: api.post(f"{ROOT}/{path}", **content)).raise_for_status().json()

    post("documents", json={"documents": list(site.invoices(BILLS, 3, name)), "ignore_spans": True})
    post("imports", files={"file": (f"{name}.tiff", site.scan(PAGES, name))})
    return [post(path)["operation"] for path in ("models", "reroute")]


def _get(api: httpx.Client, path: str) -> Any:
    return persist(lambda: api.get(path)).raise_for_status().json()


def _is_idle(api: httpx.Client) -> bool:
    lists = (_get(api, f"{ROOT}/{name}?limit=1000")["results"] for name in ("imports", "operations"))
    running = any(row["state"] == "running" for rows in lists for row in rows)
    return not running and not _get(api, ROOT)["counts"]["pending"]


def _promises(
    stack: Stack, folder: Path, faults: int, operations: list[int], acknowledged: list[tuple[int, int]]
) -> dict[str, bool]:
    api = stack.api
    counts, models = _get(api, ROOT)["counts"], _get(api, f"{ROOT}/models")["results"]
    records = [json.loads(line) for line in api.get(f"{ROOT}/exports/records").text.splitlines()]
    scans = [record["text"] for record in records if "tiff" in record["id"]]
    audited, trail_promises = read_trail(stack, folder, SLUG)
    answers, ended = Counter(audited), Counter(_get(api, f"/operations/{n}")["state"] for n in operations)
    return {
        f"every document was processed ({counts})": (counts["documents"], counts["failed"])
        == (KNOWN + faults * (BILLS + 1), 0),
        "each scanned page is there once": [text.count("Harbour") for text in scans] == [PAGES] * faults,
        f"every operation was done ({ended})": set(ended) == {"done"},
        "one model is in use": sum(model["active"] for model in models) == 1,
        "every acknowledged decision is there once": {answers[each] for each in acknowledged} == {1}
        and len({item for _, item in acknowledged}) == len(acknowledged),
        "no field of one value has two": all(len({s["value"] for s in r["spans"]}) <= 1 for r in records),
        **trail_promises,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("clients", 4), ("rounds", 2), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    with tempfile.TemporaryDirectory() as folder:
        report = run(Path(folder), **vars(parser.parse_args()))
    print(json.dumps(report, indent=2))
    return 1 if report["violations"] else 0


if __name__ == "__main__":
    sys.exit(main())
