"""Learns the corrections that reviewers keep making, and offers them on similar spans."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from extraction.scoring.confidence.fingerprints import fingerprint
from extraction.spans import Alternative
from extraction.text.words import word_spans

MIN_COUNT = 2
MIN_SHARE = 0.25  # Of the spans on which it could have been made; a rarer one would only be in the way.
MAX_CORRECTIONS = 500
_WORDS = 3
_REACH = 80


@dataclass(frozen=True, slots=True)
class ReviewedSpan:
    """A span as proposed and as a reviewer kept it, changed or not. `text` may be a window around it."""

    text: str
    proposed: tuple[int, int, str]
    kept: tuple[int, int, str]


class _Move(NamedTuple):
    kind: str  # drop_start, add_start, drop_end or add_end.
    words: str
    offset: int  # Where the edge goes.


def learn(outcomes: Iterable[ReviewedSpan]) -> list[dict[str, Any]]:
    """Plain data for `suggest`, the commonest first. It holds fingerprints and no words."""
    made: Counter[tuple[str, str, str, str]] = Counter()
    possible: Counter[tuple[str, str, str]] = Counter()
    for outcome in outcomes:
        (start, end, label), (kept_start, kept_end, kept_label) = outcome.proposed, outcome.kept
        for move in _moves(outcome.text, start, end):
            key = (label, move.kind, fingerprint(move.words))
            possible[key] += 1
            if move.offset == (kept_start if move.kind.endswith("start") else kept_end):
                made[*key, ""] += 1
        key = (label, "relabel", fingerprint(outcome.text[start:end]))
        possible[key] += 1
        if kept_label != label:
            made[*key, kept_label] += 1
    return [
        {"label": label, "kind": kind, "words": words, "to": to, "count": count}
        for (label, kind, words, to), count in made.most_common()
        if count >= max(MIN_COUNT, MIN_SHARE * possible[label, kind, words])
    ][:MAX_CORRECTIONS]


def suggest(
    corrections: list[dict[str, Any]], text: str, start: int, end: int, label: str
) -> list[Alternative]:
    """The corrections that fit this span, the commonest first. Offsets are into `text`."""
    known = {(c["kind"], c["words"]): c for c in reversed(corrections) if c["label"] == label}
    if not known:
        return []
    starts: list[tuple[int, _Move]] = []
    ends: list[tuple[int, _Move]] = []
    for move in _moves(text, start, end):
        if correction := known.get((move.kind, fingerprint(move.words))):
            (starts if move.kind.endswith("start") else ends).append((correction["count"], move))
    found = [(count, move.offset, end, label, _reason(move, count)) for count, move in starts]
    found += [(count, start, move.offset, label, _reason(move, count)) for count, move in ends]
    if starts and ends:
        (m, first), (n, last) = max(starts), max(ends)
        if first.offset < last.offset:  # Each is the habit at its edge, so both together come first.
            both = f"{_reason(first, m)} {_reason(last, n)}"
            found.append((m + n, first.offset, last.offset, label, both))
    if correction := known.get(("relabel", fingerprint(text[start:end]))):
        count, to = correction["count"], correction["to"]
        found.append((count, start, end, to, f"Reviewers changed this text to {to} {count} times."))
    return [
        Alternative(a, b, rationale=reason, text=text[a:b], label=None if to == label else to)
        for _, a, b, to, reason in sorted(found, key=lambda entry: -entry[0])
    ]


def _reason(move: _Move, count: int) -> str:
    action, edge = move.kind.split("_")
    verb = "dropped" if action == "drop" else "included"
    place = "leading" if edge == "start" else "trailing"
    return f"Reviewers {verb} a {place} “{move.words}” {count} times."


def _words(text: str, start: int, end: int) -> list[tuple[int, int]]:
    start = max(start, 0)
    return [(start + a, start + b) for a, b in word_spans(text[start:end])]


def _moves(text: str, start: int, end: int) -> Iterator[_Move]:
    """Every way to move one edge by a few words."""
    head = _words(text, start, min(end, start + _REACH))[: _WORDS + 1]
    tail = _words(text, max(start, end - _REACH), end)[-_WORDS - 1 :]
    for a, _ in head[1:]:
        yield _Move("drop_start", text[start:a].strip(), a)
    for _, b in tail[:-1]:
        yield _Move("drop_end", text[b:end].strip(), b)
    for a, _ in _words(text, start - _REACH, start)[-_WORDS:]:
        yield _Move("add_start", text[a:start].strip(), a)
    for _, b in _words(text, end, end + _REACH)[:_WORDS]:
        yield _Move("add_end", text[end:b].strip(), b)
