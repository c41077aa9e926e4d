"""Keys for each document on the record screen, and the time from approving to the next page.

    python -m benchmarks.record_keys TRAIN TRAIN.csv DEV DEV.csv --field total:money --field seller

A project with default settings learns from TRAIN's table of known values. DEV is then reviewed in Chromium by
someone who knows its table, and who mends only what the screen asks about. TRAIN and DEV are folders, or
files that `spanreview convert` made of them.
"""

import argparse
import csv
import json
import shutil
import statistics
import tempfile
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from benchmarks.site import await_import, finished
from extraction.fields.specs import parse_field
from extraction.labels import Conventions, Label
from extraction.scoring.metrics.fields import same_value
from extraction.values import read_value
from tests.servers import Stack

Json = dict[str, Any]
_ROOT = "/projects/keys"
_LOOKING_MS = 200  # At a value, or at a list of matches.
_AT_A_DOCUMENT_MS = 1500  # Far less than a person takes.
_MOST_TYPED = 40

# From the key's own timestamp to the first task after a frame with the next record and its page's picture.
_WATCH = """() => {
    window.paints = [];
    addEventListener("keydown", ({ timeStamp }) => (window.pressedAt = timeStamp), true);
    const isPictured = () => !stage.querySelector(".leaf") || [...stage.querySelectorAll(".leaf")].some(
        (leaf) => leaf.querySelector(".chosen, .boxed") && leaf.querySelector("img").naturalWidth);
    const note = (from) => isPictured() || performance.now() - from > 2000
        ? paints.push(performance.now() - from)
        : requestAnimationFrame(() => setTimeout(() => note(from)));
    new MutationObserver(() => stage.dataset.ready && note(pressedAt))
        .observe(stage, { attributeFilter: ["data-ready"] });
}"""


class Reviewer:
    def __init__(self, page: Page, fields: dict[str, Label], conventions: Conventions) -> None:
        self.page, self.fields, self.conventions, self.keys = page, fields, conventions, 0

    def press(self, key: str) -> None:
        self.page.wait_for_timeout(_LOOKING_MS)
        self.page.keyboard.press(key)
        self.keys += 1 + ("+" in key[1:])

    def is_right(self, name: str, known: str, words: str, quote: str = "") -> bool:
        if not (known and words):
            return known == words
        value = read_value(self.fields[name].reads_as, words, self.conventions).value
        return same_value(self.meant(name, known), value or words, quote) or same_value(known, words, quote)

    def meant(self, name: str, known: str) -> str:
        is_date = self.fields[name].value_type == "date"
        return (is_date and read_value("date", known, self.conventions).value) or known

    def review(self, card: Json, known: dict[str, str]) -> None:
        for slot in (slot for slot in card["slots"] if slot["isAsked"]):
            name, text, offset = slot["name"], card["passage"]["text"], card["passage"]["offset"]
            quote = " ".join(text[start - offset : end - offset] for start, end in slot["parts"])
            if slot["question"] or not self.is_right(name, known[name], slot["words"], quote):
                self.go_to(card, name)
                self.mend(slot, known[name])
        for _ in range(len(card["slots"]) + 2):
            self.press("Enter")
            self.page.wait_for_timeout(_AT_A_DOCUMENT_MS // 3)
            if not self.page.locator(f"[data-item='{card['id']}']").count():
                return
        self.press("Alt+s")  # The table's own value cannot be read.

    def go_to(self, card: Json, name: str) -> None:
        doubted = [card["fields"][slot["name"]]["title"] for slot in card["slots"] if slot["isAsked"]]
        now = self.page.locator(".is-current input").get_attribute("aria-label") or ""
        steps = doubted.index(card["fields"][name]["title"]) - doubted.index(now)
        for _ in range(abs(steps)):
            self.press("Tab" if steps > 0 else "Shift+Tab")

    def mend(self, slot: Json, known: str) -> None:
        if not known:
            self.press("Delete")
            return
        for number, option in enumerate(slot["options"], 1):
            quote = option.get("context", ["", ""])[1]
            if not option.get("asText") and self.is_right(slot["name"], known, option["words"], quote):
                self.press(str(number))
                break
        else:
            self.type(slot["name"], known)
        self.page.wait_for_timeout(_AT_A_DOCUMENT_MS // 3)
        if self.page.locator(".record-panel .asks").count() and (way := self.shown(slot["name"], known)) >= 0:
            self.press(str(way + 1))

    def type(self, name: str, known: str) -> None:
        """Until the value is among the first matches, or else in full."""
        for count, character in enumerate(known.lstrip("$")[:_MOST_TYPED], 1):
            self.page.keyboard.type(character)
            self.keys += 1
            self.page.wait_for_timeout(2 * _LOOKING_MS if count > 1 else 0)
            if count > 1 and 0 <= (place := self.shown(name, known)) < 3:
                for _ in range(place):
                    self.press("ArrowDown")
                break
        self.press("Enter")

    def shown(self, name: str, known: str) -> int:
        """The place of the known value among the candidates, or -1."""
        offered = self.page.locator("#candidates b").all_text_contents()
        return next((place for place, words in enumerate(offered) if self.is_right(name, known, words)), -1)


def bring(stack: Stack, path: Path) -> None:
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    sent = (stack.api.post(f"{_ROOT}/imports", files={"file": (x.name, x.read_bytes())}) for x in files)
    for id in [reply.raise_for_status().json()["id"] for reply in sent]:
        await_import(stack.api, id)
    stack.processed("keys")


def teach(stack: Stack, documents: Path, table: Path) -> None:
    """Whatever the table leaves open is passed over, so that only DEV is reviewed."""
    bring(stack, documents)
    finished(
        stack.api, stack.api.post(f"{_ROOT}/known-values", files={"file": (table.name, table.read_bytes())})
    )
    finished(stack.api, stack.api.post(f"{_ROOT}/models"))
    stack.processed("keys")
    while (leased := stack.api.post(f"{_ROOT}/queue/next")).status_code == 200:
        stack.api.post(f"/items/{leased.json()['id']}/decision", json={"action": "skip"}).raise_for_status()


def work(reviewer: Reviewer, known: dict[str, dict[str, str]]) -> dict[str, int]:
    """Gives the keys by document. One that comes twice, as for a random check, counts both times."""
    page, keys = reviewer.page, dict.fromkeys(known, 0)
    page.goto(f"{_ROOT}/review/")
    page.evaluate(_WATCH)
    while True:
        page.wait_for_selector("#stage[data-ready], #stage .idle h2", timeout=300_000)
        page.wait_for_timeout(_AT_A_DOCUMENT_MS)
        if not page.locator(".whole-record").count():
            return keys
        card, before = json.loads(page.locator(".item").get_attribute("data-card") or ""), reviewer.keys
        if card["quote"] in known:
            reviewer.review(card, known[card["quote"]])
            keys[card["quote"]] += reviewer.keys - before
        else:
            reviewer.press("Alt+s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "train_table", "dev", "dev_table"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--field", action="append", required=True, type=parse_field)
    parser.add_argument("--date-order", default="")
    parser.add_argument("--currency")
    given = parser.parse_args()
    fields = {field.name: field for field in given.field}
    known = {row["id"]: row for row in csv.DictReader(given.dev_table.read_text().splitlines())}
    labels = [{"name": x.name, "value_type": x.value_type, "field": "one"} for x in fields.values()]
    settings = {
        "labels": labels,
        "engines": ["learned"],
        "date_order": given.date_order,
        "currency": given.currency,
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        Stack(Path(folder) / "data") as stack,
        sync_playwright() as driver,
    ):
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = stack.page(browser, viewport={"width": 1280, "height": 800})
        stack.api.post("/projects", json={"slug": "keys"} | settings).raise_for_status()
        teach(stack, given.train, given.train_table)
        bring(stack, given.dev)
        reviewer = Reviewer(page, fields, Conventions(given.date_order, given.currency))
        keys, paints = list(work(reviewer, known).values()), sorted(page.evaluate("paints"))
        records = {id: stack.api.get(f"{_ROOT}/documents/{id}").json() for id in known}
    right = [
        reviewer.is_right(
            name, known[id][name], own["record"][name] or "", own["evidence"][f"/{name}"].get("quote", "")
        )
        for id, own in records.items()
        for name in fields
    ]
    mean, median, slow = statistics.mean(keys), statistics.median(keys), paints[int(0.95 * len(paints))]
    print(f"{len(keys)} documents: {mean:.2f} keys each, and {median:.0f} at the median")
    print(f"{keys.count(0)} needed no key, and {keys.count(1)} needed one")
    print(f"{right.count(False)} of {len(right)} values then differ from the table")
    print(f"To the next record: {statistics.median(paints):.0f} ms at the median, and {slow:.0f} at p95")


if __name__ == "__main__":
    main()
