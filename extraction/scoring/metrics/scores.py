"""Scores predicted documents against gold ones: boundaries, overlap, edges and values, kept apart."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from extraction.labels import default_value_type
from extraction.records.names import field_of, rows_of, table_of
from extraction.scoring.metrics.estimates import Estimate, ratio
from extraction.scoring.metrics.matches import ERRORS, Match, match
from extraction.spans import Document, Span, quote
from extraction.values import read_value
from extraction.values.comparison import same_amount


@dataclass(frozen=True, slots=True)
class Marked:
    """A gold document with each of its spans, and each prediction, marked right or wrong."""

    document: Document
    matches: tuple[Match, ...]
    unjudged: int = 0  # Predictions on text that nobody read.


def mark(gold: Document, predicted: Sequence[Span], labels: Collection[str] | None = None) -> Marked:
    """Where `gold.complete` is False, a prediction counts only if it touches a verified or rejected span.

    A field that the gold answers is known in full, and any mention of its value is that value.
    The cells of a table count as their column, whatever their rows' numbers.
    """

    def wanted(spans: Sequence[Span] | None) -> list[Span]:
        return [span for span in spans or () if labels is None or span.label in labels]

    gold, predicted = replace(gold, spans=_by_column(gold.spans)), _by_column(predicted)
    answered = {field_of(name) for name in gold.fields or () if _outermost(name) in (gold.fields or ())}
    predicted = [_at_its_value(gold, span) if span.label in answered else span for span in predicted]
    matches = match(wanted(gold.spans), wanted(predicted))
    if gold.complete is not False:
        return Marked(gold, tuple(matches))
    spurious = [m.span for m in matches if m.kind == "spurious" and m.span.label not in answered]
    seen = [*wanted(_by_column(gold.rejected)), *wanted(gold.spans)]
    unknown = {id(m.predicted) for m in match(seen, spurious) if m.kind == "spurious"}
    return Marked(gold, tuple(m for m in matches if id(m.predicted) not in unknown), len(unknown))


def _by_column(spans: Sequence[Span] | None) -> tuple[Span, ...]:
    return tuple(replace(s, label=field_of(s.label)) if "[" in s.label else s for s in spans or ())


def _outermost(cell: str) -> str:
    """The table that a cell is in, which the gold names once it has all its rows, or else the cell itself."""
    return next(map(table_of, rows_of(cell)), cell)


def _at_its_value(gold: Document, span: Span) -> Span:
    if any((own.start, own.end, own.label) == (span.start, span.end, span.label) for own in gold.spans or ()):
        return span
    for own in gold.spans or ():
        if (
            own.label == span.label
            and (own.end <= span.start or span.end <= own.start)
            and same_value(gold.text, own, span)
        ):
            return replace(span, start=own.start, end=own.end, parts=own.parts)
    return span


def same_value(text: str, gold: Span, predicted: Span) -> bool:
    """Compares typed values, or else the words, ignoring case and the punctuation at the edges."""
    texts = [quote(text, span.start, span.end, span.parts) for span in (gold, predicted)]
    if texts[0] == texts[1] and gold.value in (None, predicted.value):
        return True
    values = [gold.value, predicted.value]
    if value_type := default_value_type(gold.label):
        values = [
            value or read_value(value_type, words).value or read_value(value_type, _bare(words)).value
            for value, words in zip(values, texts, strict=True)
        ]
    if None not in values or (gold.value and value_type):
        return values[0] == values[1] or same_amount(values[0] or "", values[1] or "")
    return _bare(texts[0]).casefold() == _bare(texts[1]).casefold()


def _bare(words: str) -> str:
    edges = "".join(c for c in set(words) if unicodedata.category(c)[0] == "P" and c not in "%-#")
    return " ".join(words.split()).strip(edges + " ")


def tally(marked: Marked) -> dict[str, Counter[str]]:
    """One document's counts by label. They add up over labels and documents."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for m in marked.matches:
        counts[m.span.label][m.kind] += 1
        if m.gold:
            counts[m.gold.label]["gold"] += 1
        if m.predicted:
            counts[m.predicted.label]["predicted"] += 1
        if m.found and m.gold and m.predicted:
            row = counts[m.gold.label]
            row["overlap"] += 1
            row["start_right"] += m.gold.start == m.predicted.start
            row["end_right"] += m.gold.end == m.predicted.end
            row["value_right"] += same_value(marked.document.text, m.gold, m.predicted)
    return counts


def score(documents: Iterable[Marked]) -> dict[str, Any]:
    """The report that `spanreview evaluate --json` prints. A score without data is None."""
    totals: list[Counter[str]] = []
    by_label: dict[str, list[Counter[str]]] = defaultdict(list)
    partly_read = unjudged = 0
    for marked in documents:
        totals.append(Counter())
        for label, counts in tally(marked).items():
            by_label[label].append(counts)
            totals[-1].update(counts)
        partly_read += marked.document.complete is False
        unjudged += marked.unjudged
    return _summary(totals) | {
        "documents": len(totals),
        "partly_read": partly_read,
        "unjudged": unjudged,
        "labels": {label: _summary(by_label[label]) for label in sorted(by_label)},
    }


def _summary(rows: list[Counter[str]]) -> dict[str, Any]:
    def column(name: str) -> list[float]:
        return [row[name] for row in rows]

    def interval(estimate: Estimate) -> list[float | None] | None:
        return None if estimate.low is None else [estimate.low, estimate.high]

    halves = [(row["gold"] + row["predicted"]) / 2 for row in rows]
    summary: dict[str, Any] = {"gold": sum(column("gold")), "predicted": sum(column("predicted"))}
    intervals: dict[str, Any] = {}
    for kind in ("exact", "overlap"):
        bases = {"precision": column("predicted"), "recall": column("gold"), "f1": halves}
        found = {name: ratio(column(kind), base) for name, base in bases.items()}
        summary[kind] = {name: e.value for name, e in found.items()} | {"matched": sum(column(kind))}
        intervals |= {f"{kind}.{name}": interval(e) for name, e in found.items()}
    for part in ("start", "end", "value"):
        estimate = ratio(column(f"{part}_right"), column("overlap"))
        summary[f"{part}_accuracy"] = estimate.value
        intervals[f"{part}_accuracy"] = interval(estimate)
    return summary | {"intervals": intervals, "errors": {kind: sum(column(kind)) for kind in ERRORS}}


SCORES = (
    *(f"{kind}.{name}" for kind in ("exact", "overlap") for name in ("precision", "recall", "f1")),
    *(f"{part}_accuracy" for part in ("start", "end", "value")),
)


def look_up(report: dict[str, Any], name: str) -> float | None:
    """One of SCORES, from a report or from one label's part of it."""
    kind, _, part = name.partition(".")
    value: float | None = report[kind][part] if part else report[kind]
    return value


def example(document: Document, found: Match) -> dict[str, Any]:
    """A match as plain data, with the text of both spans."""

    def side(span: Span | None) -> dict[str, Any] | None:
        if span is None:
            return None
        text = quote(document.text, span.start, span.end, span.parts)
        return {"start": span.start, "end": span.end, "label": span.label, "text": text}

    sides = {"gold": side(found.gold), "predicted": side(found.predicted)}
    return {"document": document.id, "kind": found.kind} | sides
