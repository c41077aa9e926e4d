"""What the benchmarks that drive a running Spanreview share: documents, reviewers and imports."""

import json
import random
import time
from collections.abc import Iterator
from typing import Any

import httpx

from tests.pictures import INVOICE, drawn, saved
from tests.servers import Stack

_MAKE_REVIEWERS = """
from reviewapp.accounts.credentials import create_token
from reviewapp.accounts.models import User
for n in range({count}):
    print(create_token(User.objects.get_or_create(username=f"reviewer-{{n}}")[0]))
"""
_ITEMS = ("hosting", "freight", "licences", "repairs", "training", "storage", "insurance", "consulting")


def invoices(count: int, spans: int = 5, prefix: str = "invoice") -> Iterator[dict[str, Any]]:
    """Seeded lines of span JSON Lines, with one prediction a sentence. Every one of them needs review."""
    dice = random.Random(prefix)
    for number in range(count):
        text, found = f"Invoice {number}.", []
        for _ in range(spans):
            text += f" For {dice.choice(_ITEMS)} in the last quarter, the customer owes "
            amount = f"${dice.randrange(100, 99_999):,}"
            place = {"start": len(text), "end": len(text) + len(amount)}
            found.append(place | {"label": "MONEY", "confidence": round(dice.uniform(0.3, 0.89), 3)})
            text += f"{amount} before tax, payable on receipt."
        yield {"id": f"{prefix}-{number}", "text": text, "spans": found}


def as_lines(documents: Iterator[dict[str, Any]] | list[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(document) + "\n" for document in documents).encode()


def reviewer_tokens(stack: Stack, count: int) -> list[str]:
    """Makes reviewer-0 and so on, in one process rather than two commands for each."""
    made = stack.command("django", "shell", "-v0", "-c", _MAKE_REVIEWERS.format(count=count))
    tokens: list[str] = made.stdout.split()[-count:]
    return tokens


def new_project(api: httpx.Client, slug: str, reviewers: int = 0, **settings: Any) -> None:
    api.post(
        "/projects", json={"slug": slug, "labels": ["MONEY"], "threshold": 0.9} | settings
    ).raise_for_status()
    for number in range(reviewers):
        api.put(f"/projects/{slug}/members/reviewer-{number}", json={"role": "reviewer"}).raise_for_status()


def start_import(api: httpx.Client, slug: str, lines: bytes) -> int:
    reply = api.post(f"/projects/{slug}/imports", files={"file": ("documents.jsonl", lines)})
    return int(reply.raise_for_status().json()["id"])


def await_import(
    api: httpx.Client, import_id: int, timeout: float = 1800, every: float = 0.1
) -> dict[str, Any]:
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        state: dict[str, Any] = api.get(f"/imports/{import_id}").raise_for_status().json()
        if state["state"] != "running":
            return state
        time.sleep(every)
    raise TimeoutError(f"Import {import_id} was still running after {timeout} s.")


def finished(api: httpx.Client, started: httpx.Response) -> dict[str, Any]:
    """The operation that a request began, once it has ended."""
    address = f"/operations/{started.raise_for_status().json()['operation']}"
    while (operation := api.get(address).raise_for_status().json())["state"] == "running":
        time.sleep(0.2)
    return dict(operation)


def scan(pages: int, name: str) -> bytes:
    """A TIFF with a bill on each page."""
    first, *rest = (drawn([f"Bill {name}, page {n}", *INVOICE]) for n in range(pages))
    return bytes(saved(first, "TIFF", *rest, compression="tiff_deflate"))
