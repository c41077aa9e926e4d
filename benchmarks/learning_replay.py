"""A corpus through a real project from nothing, with its gold spans as the reviewer.

    python -m benchmarks.learning_replay TRAIN DEV [--documents 320] [--pause SECONDS] [--plot FILE.svg]

The documents come at random, as in the stream. A model is trained whenever their
number has doubled. Confirming a document is one key, and each span that must be added, removed or changed is
two more. At the end DEV is imported as new documents, and what was accepted there is inspected at 5%.

Suggestions are made in the background, so they need a `--pause` in each document, as a person would leave.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.site import finished
from extraction.formats import ReadOptions, read_path
from extraction.spans import Document
from tests.servers import Stack

Json = dict[str, Any]
Place = tuple[int, int, str]

_STRETCH = 40  # Documents that make one point of the curve.
_COLOURS = {"By hand": "#777", "Random order": "#c26a00"}


def place(span: Json, label: str = "") -> Place:
    return span["start"], span["end"], span.get("label") or label


class Replay:
    def __init__(self, stack: Stack, slug: str, corpus: list[Document]) -> None:
        self.stack, self.slug, self.root = stack, slug, f"/projects/{slug}"
        self.gold: dict[str, set[Place]] = {}
        self.suggested: Counter[str] = Counter()  # By what the reviewer did with them.
        labels = sorted({span.label for document in corpus for span in document.spans or ()})
        self.send("/projects", {"slug": slug, "labels": labels, "engines": ["learned"], "spot_check_rate": 0})
        self.add(corpus)

    def send(self, path: str, body: Json | None = None) -> Any:
        reply = self.stack.api.post(path, json=body, timeout=120).raise_for_status()
        return reply.json() if reply.content else None

    def get(self, path: str) -> Any:
        return self.stack.api.get(path).raise_for_status().json()

    def add(self, corpus: list[Document]) -> None:
        self.gold |= {str(d.id): {(s.start, s.end, s.label) for s in d.spans or ()} for d in corpus}
        self.send(f"{self.root}/documents", {"documents": [{"id": d.id, "text": d.text} for d in corpus]})
        self.stack.processed(self.slug)

    def operate(self, path: str, body: Json | None = None) -> None:
        finished(self.stack.api, self.stack.api.post(path, json=body))

    def annotate(self, name: str, pause: float) -> int:
        """Gives the keys that it took. Words that recur are marked once, and the rest after the pause."""
        missing = set(self.gold[name])
        document = self.get(f"{self.root}/documents/{name}")
        changes = self.decide(document["spans"], missing)
        by_words = {(document["text"][a:b], label): (a, b, label) for a, b, label in sorted(missing)}
        changes += self.mark(name, set(by_words.values()))
        missing -= set(by_words.values())
        time.sleep(pause)
        waiting = self.get(f"{self.root}/spans?document_id={name}&status=needs_review")["results"]
        changes += self.decide(waiting, missing)
        changes += self.mark(name, missing)
        for span in self.get(f"{self.root}/spans?document_id={name}&status=needs_review")["results"]:
            action = "accept" if place(span) in self.gold[name] else "reject"
            self.stack.api.post(f"/spans/{span['id']}/decision", json={"action": action})
        self.operate(f"{self.root}/readings", {"document_id": name})
        return 1 + 2 * changes

    def decide(self, spans: list[Json], missing: set[Place]) -> int:
        """Gives how many were changed or removed, and takes those that were found out of `missing`."""
        right, changes = missing & set(map(place, spans)), 0
        for span in spans:
            offers = [place(other, span["label"]) for other in span["alternatives"]]
            better = next((offer for offer in offers if offer in missing - right), None)
            verdict: Json = {"action": "accept" if place(span) in right else "reject"}
            if place(span) not in right and better:
                verdict = {"action": "adjust", "start": better[0], "end": better[1], "label": better[2]}
            if self.stack.api.post(f"/spans/{span['id']}/decision", json=verdict).is_success:
                missing.discard(better if verdict["action"] == "adjust" else place(span))
                changes += verdict["action"] != "accept"
                self.suggested[verdict["action"]] += "SEEN_BEFORE" in span["flags"]
        return changes

    def mark(self, name: str, places: set[Place]) -> int:
        for start, end, label in places:
            # It is refused where the same span has been suggested meanwhile.
            added = {"document_id": name, "start": start, "end": end, "label": label}
            self.stack.api.post(f"{self.root}/spans", json=added)
        return len(places)

    def run(self, count: int, pause: float) -> dict[str, int]:
        """The keys for each document, in order."""
        order, keys = random.Random(0).sample(sorted(self.gold), count), {}
        for done, name in enumerate(order, 1):
            keys[name] = self.annotate(name, pause)
            if done == count or (done % 10 == 0 and (done // 10).bit_count() == 1):
                self.operate(f"{self.root}/models")
        return keys

    def worth_of_suggestions(self, keys: dict[str, int]) -> str:
        """Without them, each right one would have been added by hand, and no wrong one removed."""
        right, changed, wrong = (self.suggested[action] for action in ("accept", "adjust", "reject"))
        total = sum(keys.values())
        return (
            f"Of the suggestions, {right} were right, {changed} were changed and {wrong} were removed. "
            f"A document took {total / len(keys):.1f} keys, and would have taken "
            f"{(total + 2 * (right - wrong)) / len(keys):.1f} without them."
        )

    def inspect(self, corpus: list[Document]) -> str:
        self.add(corpus)
        spans = {str(d.id): self.get(f"{self.root}/documents/{d.id}")["spans"] for d in corpus}
        offered = sum(
            len(self.gold[name] & {place(x, s["label"]) for s in own for x in (s, *s["alternatives"])})
            for name, own in spans.items()
        )
        found = [s for own in spans.values() for s in own if "NEAR_MISS" not in s["flags"]]
        accepted = sum(span["status"] == "auto_accepted" for span in found) / len(found)
        path = f"{self.root}/inspections/{self.send(f'{self.root}/inspections', {'max_error': 0.05})['id']}"
        while (inspection := self.get(path))["state"] == "open":
            item = self.send(f"{self.root}/queue/next")
            is_right = place(item["span"]) in self.gold[item["document_id"]]
            self.send(f"/items/{item['id']}/decision", {"action": "accept" if is_right else "reject"})
        return (
            f"In new documents {offered / sum(len(self.gold[name]) for name in spans):.1%} of "
            f"gold spans are offered, and {accepted:.1%} of spans accepted. "
            f"An inspection at 5%: {inspection['state']}, with {inspection['wrong']} of "
            f"{inspection['checked']} checks wrong."
        )


def means(keys: list[int]) -> list[float]:
    return [sum(keys[at : at + _STRETCH]) / _STRETCH for at in range(0, len(keys), _STRETCH)]


def plot(curves: dict[str, list[float]]) -> str:
    top, count = 5 * (int(max(map(max, curves.values()))) // 5 + 1), len(curves["By hand"])
    xs, parts = [70 + 400 * n / max(count - 1, 1) for n in range(count)], []
    for level in range(0, top + 1, 5):
        y = 240 - 200 * level / top
        parts.append(f'<path d="M50 {y:.0f}H480" stroke="#ddd"/><text x="25" y="{y + 4:.0f}">{level}</text>')
    parts += [f'<text x="{x - 10:.0f}" y="258">{(n + 1) * _STRETCH}</text>' for n, x in enumerate(xs)]
    for row, (name, curve) in enumerate(curves.items()):
        points = " ".join(f"{x:.0f},{240 - 200 * keys / top:.0f}" for x, keys in zip(xs, curve, strict=True))
        parts.append(f'<polyline points="{points}" fill="none" stroke="{_COLOURS[name]}" stroke-width="2"/>')
        parts.append(f'<text x="490" y="{90 + 20 * row}" fill="{_COLOURS[name]}">{name}</text>')
    parts.append('<text x="20" y="20">Keys a document</text><text x="220" y="278">Documents done</text>')
    frame = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 590 290" style="font: 12px sans-serif">'
    return "\n".join([frame, '<rect width="590" height="290" fill="#fff"/>', *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("dev")
    parser.add_argument("--documents", type=int, default=320, help=f"a multiple of {_STRETCH}")
    parser.add_argument("--pause", type=float, default=0, help="seconds to wait for suggestions")
    parser.add_argument("--plot", type=Path)
    given = parser.parse_args()
    train, dev = (
        [d for d in read_path(path, ReadOptions(truth=True)) if isinstance(d, Document)]
        for path in (given.train, given.dev)
    )
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder) / "data") as stack:
        replay = Replay(stack, "random", train)
        keys = replay.run(given.documents, given.pause)
        print(replay.worth_of_suggestions(keys), flush=True)
        curves = {"By hand": means([1 + 2 * len(replay.gold[name]) for name in keys])}
        curves["Random order"] = means(list(keys.values()))
        print(replay.inspect(dev))
    for name, curve in curves.items():
        print(f"| {name} | {' | '.join(f'{keys:.1f}' for keys in curve)} |")
    if given.plot:
        given.plot.write_text(plot(curves))


if __name__ == "__main__":
    main()
