"""Kinds of link and attribute, the pairs that could be joined, and a guess without training."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from extraction.spans import Span

MOST_PARTNERS = 8  # On each side of a span.
_FURTHEST = 600  # Characters between the two ends.
_BREAK = re.compile(r"[.;!?](?=\s)|\n")
_GUESS = 0.5


@dataclass(frozen=True, slots=True)
class LinkType:
    name: str
    sources: tuple[str, ...]  # Labels.
    targets: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class AttributeType:
    label: str
    name: str
    kind: str = "yes_no"  # Or: choice, text.
    choices: tuple[str, ...] = ()

    @property
    def values_in_words(self) -> str:
        return {"yes_no": "true or false", "choice": f"one of {', '.join(self.choices)}"}.get(
            self.kind, "a text"
        )

    def takes(self, value: object) -> bool:
        if self.kind == "yes_no":
            return isinstance(value, bool)
        return isinstance(value, str) and (value in self.choices or self.kind == "text")


@dataclass(frozen=True, slots=True)
class Pairing:
    """A proposed link, by its ends' numbers among the document's spans."""

    source: int
    target: int
    label: str
    confidence: float
    proven: bool = False  # Its confidence may be taken at its word.


def gap(one: Span, other: Span) -> tuple[int, int]:
    """The text between two spans. It is empty where they overlap."""
    left = min(one.end, other.end)
    return left, max(left, one.start, other.start)


def possible_pairs(kind: LinkType, spans: Sequence[Span]) -> Iterator[tuple[int, int]]:
    """Each target with the sources near it."""
    sources = sorted((span.start, n) for n, span in enumerate(spans) if span.label in kind.sources)
    for target, span in enumerate(spans):
        at = bisect_left(sources, (span.start, 0))
        for _, source in sources[max(0, at - MOST_PARTNERS) : at + MOST_PARTNERS] * (
            span.label in kind.targets
        ):
            left, right = gap(spans[source], span)
            if source != target and right - left <= _FURTHEST:
                yield source, target


def distance(text: str, one: Span, other: Span) -> tuple[int, int]:
    """The ends of sentences and lines between two spans, and then the characters."""
    left, right = gap(one, other)
    return len(_BREAK.findall(text, left, right + 1)), right - left


def nearest_partners(text: str, kind: LinkType, spans: Sequence[Span]) -> list[Pairing]:
    """Each target is joined to its nearest source."""
    nearest: dict[int, tuple[tuple[int, int], int]] = {}
    for source, target in possible_pairs(kind, spans):
        offer = distance(text, spans[source], spans[target]), source
        nearest[target] = min(nearest.get(target, offer), offer)
    return [Pairing(source, target, kind.name, _GUESS) for target, (_, source) in nearest.items()]
