"""Import and review while Spanreview's own processes are killed, then check that nothing was lost or doubled.

    python -m benchmarks.faults [--documents 10000] [--clients 16] [--rounds 3] [--seed 1]

It starts an `up` of its own in a temporary folder, and signals only that one's children.
"""

import argparse
import json
import random
import signal
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import psutil
import redis

from benchmarks import site
from reviewapp.runtime import environment
from tests.servers import Stack

SLUG = "faults"
SPANS = 3
PATIENCE = 600  # Seconds for the system to come back, or to finish.


def persist(request: Callable[[], httpx.Response]) -> httpx.Response:
    """Repeat a request until the server answers it, as a careful client does."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if (response := request()).status_code < 500:
                return response
        time.sleep(0.3)
    raise TimeoutError("The server did not come back.")


def review(
    api: httpx.Client, stop: threading.Event, slug: str = SLUG, may_clash: bool = False
) -> list[tuple[int, int]]:
    """Gives the id of each acknowledged decision, with its item's.

    `may_clash` says that something else can change an item meanwhile, and the answer is then refused.
    """

    def decide(item_id: int) -> httpx.Response:
        key, verdict = {"Idempotency-Key": uuid.uuid4().hex}, {"action": random.choice(["accept", "reject"])}
        return persist(lambda: api.post(f"/items/{item_id}/decision", json=verdict, headers=key))

    acknowledged = []
    while not stop.wait(0.2):
        leased = persist(lambda: api.post(f"/projects/{slug}/queue/next")).raise_for_status()
        if leased.status_code == 200:
            item_id = leased.json()["id"]
            reply = decide(item_id)
            if not (may_clash and reply.status_code == 409):
                acknowledged.append((reply.raise_for_status().json()["id"], item_id))
    return acknowledged


def kill(stack: Stack, *words: str) -> int:
    """SIGKILL the stack's processes whose command line has all these words. Gives how many there were."""
    killed = 0
    for process in psutil.Process(stack.process.pid).children(recursive=True):
        with suppress(psutil.Error):
            if all(word in " ".join(process.cmdline()) for word in words):
                process.send_signal(signal.SIGKILL)
                killed += 1
    return killed


def wipe_redis(stack: Stack) -> int:
    with (
        suppress(redis.RedisError),
        redis.Redis.from_url(environment.embedded_redis_url(stack.home)) as client,
    ):
        client.flushall()
    return kill(stack, "valkey-server") + kill(stack, "redis-server")


FAULTS: dict[str, Callable[[Stack], int]] = {
    "workers killed": lambda stack: kill(stack, "worker", "work"),
    "web server killed": lambda stack: kill(stack, "gunicorn"),
    "Redis wiped and killed": wipe_redis,
    "Postgres killed": lambda stack: kill(stack, "bin/postgres"),
}


def run(folder: Path, documents: int, clients: int, rounds: int, seed: int = 1) -> dict[str, Any]:
    """Gives what happened, with `violations`: the promises that were broken."""
    dice, stop, done = random.Random(seed), threading.Event(), Counter[str]()
    lines = list(site.invoices(documents, SPANS))
    for line in lines[::2]:
        del line["spans"]  # Half go through the engines, which find the same spans.
    faults = [fault for _ in range(rounds) for fault in dice.sample(sorted(FAULTS), len(FAULTS))]
    with (
        Stack(folder / "data", env={"SPANREVIEW_HEARTBEAT_SECONDS": "1"}) as stack,
        ThreadPoolExecutor(clients) as pool,
    ):
        tokens = site.reviewer_tokens(stack, clients)
        site.new_project(stack.api, SLUG, clients)
        reviewers = [pool.submit(review, stack.client(token), stop) for token in tokens]
        try:
            # A file before each fault, so that every one of them strikes work in progress.
            for number, fault in enumerate(faults):
                upload = {"file": ("part.jsonl", site.as_lines(lines[number :: len(faults)]))}
                persist(partial(stack.api.post, f"/projects/{SLUG}/imports", files=upload)).raise_for_status()
                time.sleep(dice.uniform(0.2, 1.5))
                done[fault] += bool(FAULTS[fault](stack))
                wait(stack.healthy)
            wait(lambda: _is_finished(stack.api, documents))
        finally:
            stop.set()
        acknowledged = [decision for reviewer in reviewers for decision in reviewer.result()]
        violations = _violations(stack, folder, lines, acknowledged)
    return {"faults": dict(done), "acknowledged": len(acknowledged), "violations": violations}


def wait(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.5)


def _is_finished(api: httpx.Client, documents: int) -> bool:
    counts = persist(lambda: api.get(f"/projects/{SLUG}")).json()["counts"]
    return bool(counts["documents"] >= documents and not counts["pending"] and counts["decisions"])


def read_trail(stack: Stack, folder: Path, slug: str) -> tuple[list[tuple[int, int]], dict[str, bool]]:
    """Each decision that the trail records, with its item, and whether the trail keeps its promises."""
    trail = folder / "audit.jsonl"
    trail.write_bytes(persist(lambda: stack.api.get(f"/projects/{slug}/exports/audit")).content)
    events = [line["event"] for line in map(json.loads, trail.read_bytes().splitlines()) if "event" in line]
    audited = [
        (e["data"]["decision"], e["data"].get("item")) for e in events if e["action"].startswith("decision.")
    ]
    return audited, {
        "the trail verifies": stack.command("verify-audit", trail, check=False).returncode == 0,
        "the trail yields the records": stack.command("replay-audit", slug, check=False).returncode == 0,
    }


def _violations(
    stack: Stack, folder: Path, lines: list[dict[str, Any]], acknowledged: list[tuple[int, int]]
) -> list[str]:
    counts = persist(lambda: stack.api.get(f"/projects/{SLUG}")).json()["counts"]
    audited, trail_promises = read_trail(stack, folder, SLUG)
    records = persist(lambda: stack.api.get(f"/projects/{SLUG}/exports/records")).text.splitlines()
    places = Counter(
        (line["id"], span["start"]) for line in map(json.loads, records) for span in line["spans"]
    )
    promises = {
        "every document was processed": (counts["documents"], counts["pending"], counts["failed"])
        == (len(lines), 0, 0),
        "no span is lost or doubled": counts["spans"] == SPANS * len(lines) and set(places.values()) <= {1},
        "every acknowledged decision is there once": sorted(audited) == sorted(acknowledged)
        and counts["decisions"] == len({item for _, item in acknowledged}) == len(acknowledged),
        **trail_promises,
    }
    return [f"Not true: {promise}. Counts: {counts}" for promise, kept in promises.items() if not kept]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("documents", 10_000), ("clients", 16), ("rounds", 3), ("seed", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    with tempfile.TemporaryDirectory() as folder:
        report = run(Path(folder), **vars(parser.parse_args()))
    print(json.dumps(report, indent=2))
    return 1 if report["violations"] else 0


if __name__ == "__main__":
    sys.exit(main())
