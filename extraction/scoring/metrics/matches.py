"""Pairs one document's predicted spans with its gold ones, one to one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from extraction.spans import Parts, Span

ERRORS = ("start", "end", "both", "label", "spurious", "missed")
_LARGEST_TABLE = 250_000


@dataclass(frozen=True, slots=True)
class Match:
    kind: str  # "exact", or one of ERRORS.
    gold: Span | None
    predicted: Span | None

    @property
    def span(self) -> Span:
        span = self.gold or self.predicted
        assert span is not None
        return span

    @property
    def found(self) -> bool:
        """The right thing was found, whatever its edges."""
        return self.kind in ("exact", "start", "end", "both")


def pieces(span: Span) -> Parts:
    return span.parts or ((span.start, span.end),)


def shared(one: Span, other: Span) -> int:
    """How many characters two spans have in common."""
    return sum(max(0, min(b, d) - max(a, c)) for a, b in pieces(one) for c, d in pieces(other))


def match(gold: Sequence[Span], predicted: Sequence[Span]) -> list[Match]:
    """Exact pairs first, then overlapping spans of one label, then overlapping spans of different labels."""
    waiting: dict[tuple[str, Parts], list[Span]] = defaultdict(list)
    for span in gold:
        waiting[span.label, pieces(span)].append(span)
    matches = []
    by_label: dict[str, tuple[list[Span], list[Span]]] = defaultdict(lambda: ([], []))
    for span in predicted:
        if twins := waiting.get((span.label, pieces(span))):
            matches.append(Match("exact", twins.pop(), span))
        else:
            by_label[span.label][1].append(span)
    for (label, _), spans in waiting.items():
        by_label[label][0].extend(spans)
    near = [m for golds, guesses in by_label.values() for m in _overlapping(golds, guesses)]
    matches += [m for m in near if m.found]
    missed = [m.span for m in near if m.kind == "missed"]
    matches += _overlapping(missed, [m.span for m in near if m.kind == "spurious"])
    return sorted(matches, key=lambda m: (m.span.start, m.span.end, m.span.label))


def _kind(gold: Span, predicted: Span) -> str:
    if gold.label != predicted.label:
        return "label"
    start, end = gold.start != predicted.start, gold.end != predicted.end
    return "both" if start == end else "start" if start else "end"  # Neither: the inner parts differ.


def _overlapping(gold: list[Span], predicted: list[Span]) -> Iterator[Match]:
    for golds, guesses in _clusters(gold, predicted):
        pairs = dict(_assign(golds, guesses))
        for index, span in enumerate(golds):
            guess = guesses[pairs[index]] if index in pairs else None
            yield Match(_kind(span, guess) if guess else "missed", span, guess)
        taken = set(pairs.values())
        yield from (Match("spurious", None, s) for index, s in enumerate(guesses) if index not in taken)


def _clusters(gold: list[Span], predicted: list[Span]) -> list[tuple[list[Span], list[Span]]]:
    """Runs of spans that touch, so that a long document is many small problems."""
    clusters: list[tuple[list[Span], list[Span]]] = []
    reach = 0
    sides = [(span, 0) for span in gold] + [(span, 1) for span in predicted]
    for span, side in sorted(sides, key=lambda entry: (entry[0].start, entry[0].end, entry[0].label)):
        if span.start >= reach:
            clusters.append(([], []))
        clusters[-1][side].append(span)
        reach = max(reach, span.end)
    return clusters


def _likeness(one: Span, other: Span) -> float:
    return shared(one, other) / (max(one.end, other.end) - min(one.start, other.start))


def _assign(gold: list[Span], predicted: list[Span]) -> list[tuple[int, int]]:
    """As many overlapping pairs as there can be, and of those the most alike."""
    if not gold or not predicted:
        return []
    if len(gold) * len(predicted) > _LARGEST_TABLE:
        return list(_in_order(gold, predicted))
    if len(gold) == 1 or len(predicted) == 1:
        best, i, j = max(
            (_likeness(g, p), -i, -j) for i, g in enumerate(gold) for j, p in enumerate(predicted)
        )
        return [(-i, -j)] if best else []
    from scipy.optimize import linear_sum_assignment

    table = [[(like := _likeness(g, p)) and like + len(gold) for p in predicted] for g in gold]
    rows, columns = linear_sum_assignment(table, maximize=True)
    return [(int(i), int(j)) for i, j in zip(rows, columns, strict=True) if table[i][j]]


def _in_order(gold: list[Span], predicted: list[Span]) -> Iterator[tuple[int, int]]:
    i = j = 0
    while i < len(gold) and j < len(predicted):
        if shared(gold[i], predicted[j]):
            yield i, j
            i, j = i + 1, j + 1
        elif gold[i].end <= predicted[j].end:
            i += 1
        else:
            j += 1
