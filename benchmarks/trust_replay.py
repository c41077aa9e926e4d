"""A corpus through a real project from nothing, with default settings and its gold as the reviewer.

    python -m benchmarks.trust_replay TRAIN DEV [--known TRAIN.csv DEV.csv] [--batch 75] [--plot FILE.svg]

TRAIN comes in batches. The reviewer reads in full each document in which nothing was accepted, and otherwise
answers only what the queue deals. A model is trained after each batch. DEV is imported last.

With `--known`, each column of the tables is a field of one value, and TRAIN and DEV may be folders of scans.
An answer is one key, and two more if something must be added, changed or typed.
"""

import argparse
import csv
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.site import await_import, finished, start_import
from extraction import formats
from extraction.labels import Conventions
from extraction.scoring.metrics.fields import same_value
from extraction.spans import Document
from extraction.values import read_value
from tests.servers import Stack

Json = dict[str, Any]
_ROOT = "/projects/replay"
_DAY_FIRST = Conventions(date_order="dmy")  # How the reviewer reads a date. The project is not told.


@dataclass(frozen=True)
class Point:
    """What became of one batch."""

    documents: int  # Done so far.
    answers: int
    accepted: int  # Without waiting for a person. A few of them were then checked at random.
    wrong: int  # Among those.
    keys: float  # For each document.
    stated: Json  # About the whole project.
    truly_wrong: int


class Replay:
    def __init__(self, stack: Stack, gold: list[Document], known: dict[str, dict[str, str]]) -> None:
        self.stack, self.known = stack, known
        self.places = {str(d.id): {(s.start, s.end, s.label) for s in d.spans or ()} for d in gold}
        self.texts = {str(document.id): document.text for document in gold}
        names = sorted({label for own in self.places.values() for *_, label in own})
        fields = [{"name": name, "field": "one"} for name in next(iter(known.values()), ())]
        self.send("/projects", {"slug": "replay", "labels": fields or names, "engines": ["learned"]})
        self.done: list[str] = []

    def send(self, path: str, body: Json | None = None) -> Any:
        reply = self.stack.api.post(path, json=body, timeout=300).raise_for_status()
        return reply.json() if reply.content else None

    def get(self, path: str) -> Any:
        return self.stack.api.get(f"{_ROOT}{path}", timeout=300).raise_for_status().json()

    def answers(self, name: str) -> list[Json]:
        """Its cells, or its spans but for near misses, which are only questions."""
        document = self.get(f"/documents/{name}")
        own = document["cells"] if self.known else document["spans"]
        return [one for one in own if "NEAR_MISS" not in one.get("flags", ()) and one["status"] != "rejected"]

    def is_right(self, name: str, answer: Json) -> bool:
        if not self.known:
            return (answer["start"], answer["end"], answer["label"]) in self.places[name]
        known, value = self.known[name][answer["label"]], answer["value"]
        quote = "" if answer["start"] is None else self.texts[name][answer["start"] : answer["end"]]
        return same_value(known, value, quote) if known and value else not (known or value or quote)

    def verdict(self, name: str, answer: Json) -> tuple[Json, int]:
        if self.is_right(name, answer):
            return {"action": "accept"}, 1
        if self.known:
            known = self.known[name][answer["label"]]
            return {"action": "adjust", "value": read_value("date", known, _DAY_FIRST).value or known}, 3
        own = self.get(f"/documents/{name}")["spans"]
        taken = {(one["start"], one["end"], one["label"]) for one in own if one["status"] != "rejected"}
        near = (
            p for p in sorted(self.places[name] - taken) if p[0] < answer["end"] and answer["start"] < p[1]
        )
        if better := next(near, None):
            return {"action": "adjust", "start": better[0], "end": better[1], "label": better[2]}, 3
        return {"action": "reject"}, 1

    def read_in_full(self, name: str) -> int:
        keys = 1
        for span in self.get(f"/documents/{name}")["spans"]:
            verdict, cost = self.verdict(name, span)
            is_made = self.stack.api.post(f"/spans/{span['id']}/decision", json=verdict).is_success
            keys += is_made * (cost - 1 + (verdict["action"] == "reject"))
        there = {(one["start"], one["end"], one["label"]) for one in self.get(f"/documents/{name}")["spans"]}
        for start, end, label in sorted(self.places[name] - there):
            added = {"document_id": name, "start": start, "end": end, "label": label}
            keys += 2 * self.stack.api.post(f"{_ROOT}/spans", json=added).is_success
        finished(self.stack.api, self.stack.api.post(f"{_ROOT}/readings", json={"document_id": name}))
        return keys

    def work_the_queue(self, checked: dict[int, bool]) -> Counter[str]:
        """Gives the keys by document, and notes whether each accepted answer that was dealt was right."""
        keys = Counter[str]()
        while item := self.send(f"{_ROOT}/queue/next"):
            name, answer = item["document_id"], item.get("cell") or item["span"]
            verdict, cost = self.verdict(name, answer) if answer else ({"action": "reject"}, 1)
            reply = self.stack.api.post(f"/items/{item['id']}/decision", json=verdict, timeout=300)
            if reply.status_code == 422:
                self.send(f"/items/{item['id']}/decision", {"action": "reject"})
            if answer and answer["status"] == "auto_accepted":
                checked[answer["id"]] = verdict["action"] == "accept"
            keys[name] += cost
        return keys

    def bring(self, batch: list[Document]) -> Point:
        names = [str(document.id) for document in batch]
        bare = (replace(document, spans=None, fields=None, complete=False) for document in batch)
        await_import(
            self.stack.api, start_import(self.stack.api, "replay", b"".join(formats.write(bare, "jsonl")))
        )
        self.stack.processed("replay")
        proposed = {name: self.answers(name) for name in names}
        unread = [
            name for name, own in proposed.items() if all(one["status"] != "auto_accepted" for one in own)
        ]
        keys, checked = sum(map(self.read_in_full, [] if self.known else unread)), dict[int, bool]()
        keys += self.work_the_queue(checked).total()
        self.done += names
        standing = {
            one["id"]: self.is_right(name, one)
            for name in self.done
            for one in self.answers(name)
            if one["status"] == "auto_accepted"
        }
        ids = {one["id"] for own in proposed.values() for one in own}
        accepted = [is_right for id, is_right in (standing | checked).items() if id in ids]
        figures = (len(self.done), len(ids), len(accepted), accepted.count(False), keys / len(batch))
        point = Point(*figures, self.get("/quality")["unreviewed"], list(standing.values()).count(False))
        print(
            row(point),
            f"{len(ids & checked.keys())} checked, threshold {self.get('/policy')['threshold']}",
            flush=True,
        )
        return point

    def train(self) -> None:
        finished(self.stack.api, self.stack.api.post(f"{_ROOT}/models"))
        self.stack.processed("replay")


def row(point: Point) -> str:
    batch = f"{point.documents} | {point.accepted} of {point.answers} | {point.wrong} | {point.keys:.1f}"
    said = f"at most {point.stated['at_most_wrong']} of {point.stated['count']:,}"
    return f"| {batch} | {said} | {point.truly_wrong} |"


def plot(points: list[Point]) -> str:
    """Three panels, each against the documents done."""
    curves = {
        "Accepted unseen, %": [100 * point.accepted / (point.answers or 1) for point in points],
        "Truly wrong among those, %": [100 * point.wrong / (point.accepted or 1) for point in points],
        "Keys a document": [point.keys for point in points],
    }
    parts = ['<rect width="720" height="210" fill="#fff"/><text x="310" y="203">Documents done</text>']
    for panel, (name, curve) in enumerate(curves.items()):
        left, top = 35 + 240 * panel, 100 if panel == 0 else 10 * (int(max(curve)) // 10 + 1)
        xs = [left + 185 * point.documents / points[-1].documents for point in points]
        parts.append(f'<text x="{left}" y="18">{name}</text>')
        for level in (0, top // 2, top):
            y = 165 - 130 * level / top
            parts.append(f'<path d="M{left} {y:.0f}h190" stroke="#ddd"/>')
            parts.append(f'<text x="{left - 26}" y="{y + 4:.0f}">{level}</text>')
        line = " ".join(f"{x:.0f},{165 - 130 * value / top:.0f}" for x, value in zip(xs, curve, strict=True))
        parts.append(f'<polyline points="{line}" fill="none" stroke="#c26a00" stroke-width="2"/>')
        parts += [
            f'<text x="{xs[at] - 10:.0f}" y="183">{points[at].documents}</text>'
            for at in (0, len(xs) // 2, -1)
        ]
    frame = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 210" style="font: 12px sans-serif">'
    return "\n".join([frame, *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("dev")
    parser.add_argument("--known", nargs=2, default=[], type=Path)
    parser.add_argument("--batch", type=int, default=75)
    parser.add_argument("--plot", type=Path)
    given = parser.parse_args()
    train, dev = (
        [d for d in formats.read_path(path, formats.ReadOptions(truth=True)) if isinstance(d, Document)]
        for path in (given.train, given.dev)
    )
    rows = (row for table in given.known for row in csv.DictReader(table.read_text().splitlines()))
    known = {row.pop("id"): row for row in rows}
    print("| Documents | Accepted | Wrong | Keys a document | The project's statement | Truly wrong |")
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder) / "data") as stack:
        replay, points = Replay(stack, [*train, *dev], known), []
        for start in range(0, len(train), given.batch):
            points.append(replay.bring(train[start : start + given.batch]))
            replay.train()
        points.append(replay.bring(dev))
    if given.plot:
        given.plot.write_text(plot(points))


if __name__ == "__main__":
    main()
