"""Keys per decision, and the time from key to paint: `python -m benchmarks.keys CORPUS --labels A,B=C`.

It starts Spanreview, imports the corpus's texts, and reviews the queue in Chromium as someone who knows the
corpus's spans and sees only what the page shows. `B=C` reads the corpus's label B as C. The predictions come
from an engine, or from a second span JSON Lines file.
"""

import argparse
import json
import os
import shutil
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from tests.servers import Stack, wait_for

Json = dict[str, Any]
Place = tuple[int, int]
Answer = tuple[str, Place]  # A document's id, and a span in it.

# From the key's own timestamp to the first task after the frame that shows the next item.
WATCH_PAINTS = """
window.paints = [];
addEventListener("keydown", ({ timeStamp }) => (window.pressedAt = timeStamp), true);
new MutationObserver(() => stage.dataset.ready && paints.push(performance.now() - pressedAt))
  .observe(stage, { attributeFilter: ["data-ready"] });
"""
_READING_MS = 160  # Just over the time within which the page takes a repeated key for a double press.


@dataclass
class Outcome:
    kind: str  # right, wrong edges, or rejected.
    keys: list[str]
    cpu_ms: float = 0  # Of the page's main thread, until the next item is painted.

    @property
    def presses(self) -> int:
        return len(self.keys) + sum("+" in key for key in self.keys)


class Reviewer:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.keys: list[str] = []

    def decide(self, card: Json, answer: Place | None) -> Outcome:
        self.keys = []
        offered = [option["parts"] for option in card["options"]]
        if answer is None:
            self.press("r")
            return Outcome("rejected", self.keys)
        if card["parts"] == [list(answer)]:
            self.press("Enter")
            return Outcome("right", self.keys)
        if [list(answer)] in offered:
            self.press(str(offered.index([list(answer)]) + 1))
        else:
            self.correct(card, answer)
        return Outcome("wrong edges", self.keys)

    def correct(self, card: Json, answer: Place) -> None:
        if answer[0] < card["shown"][0] or answer[1] > card["shown"][1]:
            self.press("c")
        wrong = [side for side in (0, 1) if self.pins(".handle")[side] != answer[side]]
        steps = {side: self.steps(card, side, answer[side]) for side in wrong}
        wrong.sort(key=lambda side: abs(steps[side] or 99))  # The last edge's letter also accepts.
        for side in wrong:
            last, count = side == wrong[-1], steps[side]
            if count and abs(count) <= (1 if last else 2):
                for _ in range(abs(count)):
                    self.nudge(side, "ArrowRight" if count > 0 else "ArrowLeft")
            elif self.jump(side, answer[side], accept=last):
                return
        self.press("Enter")

    def steps(self, card: Json, side: int, target: int) -> int | None:
        now, stops = self.pins(".handle")[side], [word[side] for word in card["passage"]["words"]]
        if target not in stops:
            return None
        return sum(now < stop <= target for stop in stops) or -sum(target <= stop < now for stop in stops)

    def jump(self, side: int, target: int, *, accept: bool) -> bool:
        """Gives whether the span was accepted on the way."""
        while (now := self.pins(".handle")[side]) != target:
            if abs(now - target) <= 2:
                self.nudge(side, "Period" if target > now else "Comma")
                continue
            self.press("be"[side])
            hints = self.pins(".hint")
            best = min(hints, key=lambda at: abs(at - target))
            if abs(best - target) >= abs(now - target):  # It is inside a word, or beyond the text on show.
                self.nudge(side, "Period" if target > now else "Comma")
                if self.pins(".handle")[side] == now:
                    self.press("c")
                    self.page.wait_for_timeout(500)
                continue
            letter = chr(ord("a") + hints.index(best))
            if accept and best == target:
                self.press(letter)
                return True
            self.press(f"Shift+{letter.upper()}")
        return False

    def nudge(self, side: int, key: str) -> None:
        active = self.page.locator("#stage").get_attribute("data-active") == ("start", "end")[side]
        self.press(key if active else f"Shift+{key}")

    def pins(self, selector: str) -> list[int]:
        places: list[int] = self.page.eval_on_selector_all(selector, "pins => pins.map(p => +p.dataset.at)")
        return places

    def press(self, key: str) -> None:
        if len(self.keys) > 200:
            raise RuntimeError("The page did not let the reviewer reach the answer.")
        self.keys.append(key)
        self.page.keyboard.press(key)


def read(path: Path, labels: dict[str, str]) -> dict[str, Json]:
    """Documents by id, with their continuous spans of those labels."""
    with path.open(encoding="utf-8") as lines:
        documents = [json.loads(line) for line in lines]
    for document in documents:
        kept = (span for span in document["spans"] if span["label"] in labels and not span.get("parts"))
        document["spans"] = [span | {"label": labels[span["label"]]} for span in kept]
    return {document["id"]: document for document in documents}


def answer_to(card: Json, document: Json) -> Place | None:
    """The corpus's span of this label that overlaps the item most."""
    start, end = card["parts"][0][0], card["parts"][-1][1]

    def overlap(place: Place) -> float:
        return (min(end, place[1]) - max(start, place[0])) / (max(end, place[1]) - min(start, place[0]))

    places = [(span["start"], span["end"]) for span in document["spans"] if span["label"] == card["label"]]
    return max((place for place in places if overlap(place) > 0), key=overlap, default=None)


def replay(page: Page, gold: dict[str, Json], most: int, delay: int) -> tuple[list[Outcome], set[Answer]]:
    page.goto("/projects/keys/review/")
    page.wait_for_selector("#stage[data-ready]")
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    conditions = {"offline": False, "latency": delay, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", conditions)
    network.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.evaluate(f"() => {{{WATCH_PAINTS}}}")

    def cpu_ms() -> float:
        metrics = network.send("Performance.getMetrics")["metrics"]
        return float(next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration") * 1000)

    reviewer, outcomes, expected = Reviewer(page), list[Outcome](), set[Answer]()
    while len(outcomes) < most:
        page.wait_for_selector("#stage[data-ready], .idle h2")
        if page.locator(".idle").count():
            break
        page.wait_for_timeout(_READING_MS)
        card = json.loads(page.locator(".item").get_attribute("data-card") or "")
        name = page.locator(".source").text_content() or ""
        answer = answer_to(card, gold[name])
        before = cpu_ms()
        outcomes.append(reviewer.decide(card, answer))
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        outcomes[-1].cpu_ms = cpu_ms() - before
        expected |= {(name, answer)} if answer else set()
    page.get_by_text("All saved").wait_for()
    return outcomes, expected


def report(outcomes: list[Outcome], paints: list[float], delay: int) -> None:
    print("| Items | Count | Keys | Keys, with Shift counted |\n| --- | ---: | ---: | ---: |")
    for kind in ("all", "right", "wrong edges", "rejected"):
        if chosen := [outcome for outcome in outcomes if kind in ("all", outcome.kind)]:
            keys = statistics.mean(len(outcome.keys) for outcome in chosen)
            presses = statistics.mean(outcome.presses for outcome in chosen)
            print(f"| {kind} | {len(chosen)} | {keys:.2f} | {presses:.2f} |")
    if len(paints) > 1:
        median, p95 = statistics.median(paints), statistics.quantiles(paints, n=20)[-1]
        print(f"\nKey to paint, with {delay} ms of network delay: median {median:.0f} ms, p95 {p95:.0f} ms.")
    costs = [outcome.cpu_ms for outcome in outcomes if len(outcome.keys) == 1]
    if len(costs) > 1:
        median, p95 = statistics.median(costs), statistics.quantiles(costs, n=20)[-1]
        print(f"The page's CPU time for a one-key decision: median {median:.0f} ms, p95 {p95:.0f} ms.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--labels", required=True)
    parser.add_argument("--engine", default="rules")
    parser.add_argument("--predictions", type=Path, help="use this file's spans instead of an engine's")
    parser.add_argument("--items", type=int, default=300, help="stop after this many")
    parser.add_argument("--delay", type=int, default=200, help="network delay in milliseconds")
    arguments = parser.parse_args()
    labels = {name.split("=")[0]: name.split("=")[-1] for name in arguments.labels.split(",")}
    gold = read(arguments.corpus, labels)
    texts = [{"id": name, "text": document["text"]} for name, document in gold.items()]
    lines = read(arguments.predictions, labels).values() if arguments.predictions else texts
    project = {"slug": "keys", "labels": sorted({*labels.values()}), "engines": [arguments.engine]}
    chromium = os.environ.get("SPANREVIEW_CHROMIUM") or shutil.which("chromium")
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder) / "data") as stack:
        stack.api.post("/projects", json=project | {"threshold": 0.9}).raise_for_status()
        file = ("corpus.jsonl", "\n".join(map(json.dumps, lines)))
        upload = stack.api.post("/projects/keys/imports", files={"file": file}).raise_for_status().json()
        wait_for(lambda: stack.api.get(f"/imports/{upload['id']}").json()["state"] != "running", "it", 900)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
            page = stack.page(browser, viewport={"width": 1366, "height": 768})
            outcomes, answers = replay(page, gold, arguments.items, arguments.delay)
            paints = page.evaluate("paints")
        stored = map(json.loads, stack.api.get("/projects/keys/exports/eval").content.splitlines())
        if answers != {(line["id"], (s["start"], s["end"])) for line in stored for s in line["spans"]}:
            raise SystemExit("The eval set differs from the answers that were given.")
    report(outcomes, paints, arguments.delay)


if __name__ == "__main__":
    main()
