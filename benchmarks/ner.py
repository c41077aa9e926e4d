"""The tagger's accuracy and speed, against the usual decoding and against the `transformers` pipeline.

python -m benchmarks.ner CORPUS.jsonl [--peer PYTHON] [--labels PER,ORG,LOC] [--threads N]
"""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from extraction.engines.ner.folders import DEFAULT_MODEL, identify, locate
from extraction.engines.ner.tagger import load_tagger
from extraction.labels import Label
from extraction.pipeline import Pipeline
from extraction.spans import Document, Flag, Span
from extraction.text.sentences import split_sentences

Key = tuple[int, int, int, str]  # Document, start, end, label.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="span JSON Lines with gold spans")
    parser.add_argument("--labels", default="PER,ORG,LOC")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--threads", default="1")
    parser.add_argument("--peer", metavar="PYTHON", help="an interpreter that has torch and transformers")
    arguments = parser.parse_args()
    os.environ["SPANREVIEW_NER_THREADS"] = arguments.threads
    labels = arguments.labels.split(",")
    records = [json.loads(line) for line in arguments.corpus.read_bytes().splitlines() if line.strip()]
    texts = [record["text"] for record in records]
    gold = {
        (i, s["start"], s["end"], s["label"]) for i, record in enumerate(records) for s in record["spans"]
    }
    gold = {key for key in gold if key[3] in labels}

    def report(name: str, found: set[Key], cpu: float = 0, wall: float = 0) -> None:
        found = {key for key in found if key[3] in labels}
        right, size = len(found & gold), sum(map(len, texts))
        scores = f"P {right / max(1, len(found)):.3f}  R {right / len(gold):.3f}"
        speed = f"  {size / cpu:,.0f} characters per CPU s, {size / wall:,.0f} per s" if cpu else ""
        print(f"{name:<40}{scores}  F1 {2 * right / (len(found) + len(gold)):.3f}{speed}", flush=True)

    pipeline = Pipeline.of(
        {"ner": {"model": arguments.model}}, [Label(label) for label in labels], threshold=0.9
    )
    pipeline.run(Document("Load the model first."))
    cpu, wall = time.process_time(), time.perf_counter()
    spans = [(i, span) for i, text in enumerate(texts) for span in pipeline.run(Document(text)).spans]
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    best = [(i, span) for i, span in spans if Flag.NEAR_MISS not in span.flags]
    report("ner, near misses aside", _keys(best), cpu, wall)
    missed = _keys(spans) - _keys(best)
    print(f"  near misses: {len(missed)}, of which {len(missed & gold)} are exactly right")
    ranks = list(_ranks(gold - _keys(best), best))
    shares = ", ".join(f"{sum(r < n for r in ranks) / max(1, len(ranks)):.0%}" for n in (1, 3, 5, 7))
    print(f"  wrong edges: {len(ranks)}; the right span is among the first 1, 3, 5, 7 alternatives: {shares}")
    report("first-subword argmax, fp32", set(_usual_decoding(texts, arguments.model)))
    for way in ("sentences", "sentences, batches of 16", "documents") if arguments.peer else ():
        report(f"transformers, {way}", *_peer(arguments, texts, way))


def _keys(spans: list[tuple[int, Span]]) -> set[Key]:
    return {(index, span.start, span.end, span.label) for index, span in spans}


def _ranks(unmatched: set[Key], spans: list[tuple[int, Span]]) -> Iterator[float]:
    """For each gold span that was found with a wrong edge, its place among the alternatives."""
    for document, start, end, label in unmatched:
        near = [s for i, s in spans if i == document and s.label == label and s.start < end and start < s.end]
        places = [
            place
            for span in near
            for place, a in enumerate(span.alternatives)
            if (a.start, a.end, a.label) == (start, end, None)
        ]
        if near:
            yield min(places, default=float("inf"))


def _usual_decoding(texts: list[str], model: str) -> Iterator[Key]:
    """Sentence by sentence, each word takes its first subword's likeliest tag."""
    tagger = load_tagger(model, identify(model), "fp32")
    for index, text in enumerate(texts):
        for sentence in split_sentences(text):
            tagging = tagger.tag(sentence.text)
            found: list[tuple[int, int, str]] = []
            previous = "O"
            for (start, end), column in zip(tagging.words, tagging.probabilities.argmax(axis=1), strict=True):
                tag = tagger.tags[column]
                if tag.startswith("I-") and tag[2:] == previous[2:]:
                    found[-1] = (found[-1][0], end, tag[2:])
                elif tag != "O":
                    found.append((start, end, tag[2:]))
                previous = tag
            yield from ((index, sentence.start + a, sentence.start + b, label) for a, b, label in found)


def _peer(arguments: argparse.Namespace, texts: list[str], way: str) -> tuple[set[Key], float, float]:
    if way == "documents":
        pieces = [(index, 0, text) for index, text in enumerate(texts)]
    else:
        pieces = [(i, s.start, s.text) for i, text in enumerate(texts) for s in split_sentences(text)]
        pieces.sort(key=lambda piece: len(piece[2]))  # So that the peer's batches need little padding.
    job = {
        "folder": str(locate(arguments.model)),
        "threads": int(arguments.threads),
        "batch": 16 if "batches" in way else 1,
        "texts": [text for _, _, text in pieces],
    }
    command = [arguments.peer, "-P", str(Path(__file__).with_name("ner_peer.py"))]
    reply = json.loads(subprocess.check_output(command, input=json.dumps(job), text=True))
    found = {
        (index, offset + start, offset + end, label)
        for (index, offset, _), spans in zip(pieces, reply["spans"], strict=True)
        for start, end, label in spans
    }
    return found, reply["cpu"], reply["wall"]


if __name__ == "__main__":
    main()
