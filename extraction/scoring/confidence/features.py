"""What the learned confidence knows about a span: named numbers, with every word fingerprinted.

The numbers are scaled to about one. A larger scale lets the penalised regression lean on a feature sooner.
A span's own words tell how they were decided before, which helps where words recur and spans have no sketch.
"""

import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from extraction.scoring.confidence.fingerprints import fingerprint
from extraction.spans import Span

Features = dict[str, float]

# A stored model means nothing under other features: raise this with any change to them, and add a migration
# that suspends the policies which hold one, or their thresholds would be compared with raw scores.
VERSION = 1
_TOKEN = re.compile(r"\w+|\n|[^\w\s]")
_CONTEXT = 40  # Characters that are read on each side of a span.
_MAX_GAP = 6  # Characters between a span and its neighbour.


def source(span: Span) -> str:
    """Return the engine whose score the span carries."""
    return span.engines[0] if span.engines else ""


def log_odds(probability: float) -> float:
    probability = min(max(probability, 1e-5), 1 - 1e-5)
    return math.log(probability / (1 - probability))


def describe(text: str, spans: Sequence[Span], among: Sequence[Span] | None = None) -> list[Features]:
    """Return the features of each span of one document. `among` is all its spans, if `spans` is a part."""
    context = _DocumentContext(text, among or spans)
    described = []
    for span in spans:
        found = _scores(span) | _alternatives(span) | _wording(text, span) | _form(text, span)
        found |= context.features_of(span)
        described.append({sys.intern(name): float(value) for name, value in found.items() if value})
    return described


def _scores(span: Span) -> Features:
    engine = source(span)
    found: Features = {f"label:{span.label}": 1, f"engine:{engine}": 1, "engines": len(span.engines[1:])}
    found |= {f"flag:{fingerprint(flag)}": 1 for flag in span.flags}
    if span.confidence is None:
        return found | {"unscored": 1}
    found[f"raw:{engine}:{span.label}"] = log_odds(span.confidence) / 3
    edges = {"raw": span.confidence, "start": span.start_confidence, "end": span.end_confidence}
    for name, confidence in edges.items():
        if confidence is not None:
            found[f"{name}:{engine}"] = log_odds(confidence) / 3
            found[f"plain:{name}:{engine}"] = 2 * confidence - 2
    return found


def _alternatives(span: Span) -> Features:
    """Describe where the probability went that the engine withheld from this span."""
    mass = dict.fromkeys(("label", "earlier", "later", "shorter"), 0.0)
    for alternative in span.alternatives:
        if alternative.label:
            kind = "label"
        elif alternative.start < span.start:
            kind = "earlier"
        elif alternative.end > span.end:
            kind = "later"
        else:
            kind = "shorter"
        mass[kind] += alternative.confidence or 0.0
    mass["nothing"] = 1 - (span.confidence or 0.0) - sum(mass.values())
    return {f"rival:{kind}": (log_odds(probability) - log_odds(0)) / 8 for kind, probability in mass.items()}


def _character_class(character: str) -> str:
    if character.isupper():
        return "^"
    if character.isalpha():
        return "a"
    if character.isdigit():
        return "9"
    return character


def _shape(word: str) -> str:
    runs = [kind for kind, _ in groupby(map(_character_class, word[:12]))]
    return fingerprint("".join(runs[:4]).replace("\n", "¶"))


def _surroundings(text: str, span: Span) -> tuple[str, str]:
    """Return the text just before a span and the text just after it."""
    return text[max(0, span.start - _CONTEXT) : span.start], text[span.end : span.end + _CONTEXT]


def _wording(text: str, span: Span) -> Features:
    label = span.label
    words = text[span.start : span.end]
    left, right = _surroundings(text, span)
    inside = _TOKEN.findall(words) or [""]
    before = (_TOKEN.findall(left) or [""])[-1]
    after = (_TOKEN.findall(right) or [""])[0]
    found: Features = {f"words:{min(len(inside), 4)}": 1, f"words:{label}:{min(len(inside), 3)}": 0.8}
    for place, word in (("before", before), ("first", inside[0]), ("last", inside[-1]), ("after", after)):
        found[f"shape:{place}:{_shape(word)}"] = 0.6
        found[f"word:{place}:{fingerprint(word)}"] = 1.5
    for place, word in (("before", before), ("after", after)):
        found[f"shape:{place}:{label}:{_shape(word)}"] = 0.8
        found[f"word:{place}:{label}:{fingerprint(word)}"] = 1.2
    found |= {f"word:in:{fingerprint(word)}": 1.5 / math.sqrt(len(inside)) for word in inside[:12]}
    found |= {f"ending:{length}:{fingerprint(words[-length:])}": 1 for length in (1, 2, 3)}
    found[f"text:{label}:{fingerprint(words)}"] = 2
    if words.isupper():
        found[f"capitals:{label}"] = 0.8
    return found


def _form(text: str, span: Span) -> Features:
    words = text[span.start : span.end]
    left, right = _surroundings(text, span)
    around = f"{left} {right}".split() or [""]
    return {
        "capitals": words.isupper(),
        "lower": words.islower(),
        "length": math.log(span.end - span.start) - 2,
        "short": len(words) <= 3,
        "parts": bool(span.parts),
        "punctuated": any(not c.isalnum() and c != " " for c in words),
        "digits": any(c.isdigit() for c in words),
        "joined:left": bool(left[-1:].strip()),
        "joined:right": bool(right[:1].strip()),
        "cut:left": left[-1:].isalnum(),
        "cut:right": right[:1].isalnum(),
        "around:capitals": 2 * fmean(word[:1].isupper() for word in around),
        "around:digits": 3 * fmean(any(c.isdigit() for c in word) for word in around),
    }


def _mean_log_odds(spans: Sequence[Span]) -> float:
    return fmean([log_odds(span.confidence) for span in spans if span.confidence is not None] or [0.0])


class _DocumentContext:
    """What the document's other spans say: the same words elsewhere, the neighbours, and all together."""

    def __init__(self, text: str, spans: Sequence[Span]) -> None:
        self.text = text
        mentions = defaultdict(list)
        for span in spans:
            mentions[text[span.start : span.end].casefold()].append(span)
        self.repeats = {
            words: (Counter(span.label for span in same), _mean_log_odds(same))
            for words, same in mentions.items()
        }
        self.labels = Counter(span.label for span in spans)
        self.mean_confidence = fmean(
            [span.confidence for span in spans if span.confidence is not None] or [0.9]
        )
        ordered = sorted(spans, key=lambda span: (span.start, span.end, span.label))
        self.by_start = {span.start: span for span in ordered}
        self.by_end = {span.end: span for span in ordered}

    def features_of(self, span: Span) -> Features:
        labels, mean_log_odds = self.repeats[self.text[span.start : span.end].casefold()]
        found = {
            "repeats": math.log(labels[span.label]),
            "repeats:other": 1 - labels[span.label] / labels.total(),
            "repeats:raw": mean_log_odds / 3,
            "document:raw": 3 * (self.mean_confidence - 0.9),
            "document:spans": 0.3 * math.log(self.labels.total()),
            "document:length": 0.2 * math.log(len(self.text) + 1) - 1.2,
            "document:label": 0.6 * self.labels[span.label] / self.labels.total(),
            "document:place": 0.6 * span.start / (len(self.text) + 1),
        }
        for side, edges, edge, step in (
            ("left", self.by_end, span.start, -1),
            ("right", self.by_start, span.end, 1),
        ):
            gap = next((gap for gap in range(_MAX_GAP + 1) if edge + step * gap in edges), None)
            if gap is not None:
                other = edges[edge + step * gap]
                found[f"neighbour:{side}:touches"] = gap <= 1
                found[f"neighbour:{side}:{'same' if other.label == span.label else 'other'}"] = 1
                found[f"neighbour:{side}:raw"] = _mean_log_odds([other]) / 5
        return found
