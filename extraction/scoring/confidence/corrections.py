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
_MAX_WORDS = 3  # By which a correction moves an edge.
_REACH = 80  # Characters from an edge in which those words are looked for.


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

    @property
    def moves_start(self) -> bool:
        return self.kind.endswith("start")


class _Suggestion(NamedTuple):
    times_made: int
    start: int
    end: int
    label: str
    reason: str


def learn(outcomes: Iterable[ReviewedSpan]) -> list[dict[str, Any]]:
    """Return plain data for `suggest`, the commonest first. It holds fingerprints and no words."""
    made: Counter[tuple[str, str, str, str]] = Counter()
    possible: Counter[tuple[str, str, str]] = Counter()
    for outcome in outcomes:
        start, end, label = outcome.proposed
        kept_start, kept_end, kept_label = outcome.kept
        for move in _moves(outcome.text, start, end):
            key = (label, move.kind, fingerprint(move.words))
            possible[key] += 1
            if move.offset == (kept_start if move.moves_start else kept_end):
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
    """Return the corrections that fit this span, the commonest first. Offsets are into `text`."""
    known = {(c["kind"], c["words"]): c for c in reversed(corrections) if c["label"] == label}
    if not known:
        return []
    starts: list[tuple[int, _Move]] = []
    ends: list[tuple[int, _Move]] = []
    for move in _moves(text, start, end):
        if correction := known.get((move.kind, fingerprint(move.words))):
            same_edge = starts if move.moves_start else ends
            same_edge.append((correction["count"], move))
    found = [_Suggestion(count, move.offset, end, label, _reason(move, count)) for count, move in starts]
    found += [_Suggestion(count, start, move.offset, label, _reason(move, count)) for count, move in ends]
    if starts and ends:
        start_count, start_move = max(starts)
        end_count, end_move = max(ends)
        if start_move.offset < end_move.offset:
            # Each is the commonest at its edge, so both together come first.
            reason = f"{_reason(start_move, start_count)} {_reason(end_move, end_count)}"
            found.append(
                _Suggestion(start_count + end_count, start_move.offset, end_move.offset, label, reason)
            )
    if correction := known.get(("relabel", fingerprint(text[start:end]))):
        reason = f"Reviewers changed this text to {correction['to']} {correction['count']} times."
        found.append(_Suggestion(correction["count"], start, end, correction["to"], reason))
    return [
        Alternative(
            suggestion.start,
            suggestion.end,
            rationale=suggestion.reason,
            text=text[suggestion.start : suggestion.end],
            label=None if suggestion.label == label else suggestion.label,
        )
        for suggestion in sorted(found, key=lambda suggestion: -suggestion.times_made)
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
    """Yield every way to move one edge by a few words."""
    head = _words(text, start, min(end, start + _REACH))[: _MAX_WORDS + 1]
    tail = _words(text, max(start, end - _REACH), end)[-_MAX_WORDS - 1 :]
    for word_start, _ in head[1:]:
        yield _Move("drop_start", text[start:word_start].strip(), word_start)
    for _, word_end in tail[:-1]:
        yield _Move("drop_end", text[word_end:end].strip(), word_end)
    for word_start, _ in _words(text, start - _REACH, start)[-_MAX_WORDS:]:
        yield _Move("add_start", text[word_start:start].strip(), word_start)
    for _, word_end in _words(text, end, end + _REACH)[:_MAX_WORDS]:
        yield _Move("add_end", text[end:word_end].strip(), word_end)
