"""Scores the values of fields against known ones, without regard to case, punctuation or place."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from extraction.fields.mentions import plain
from extraction.fields.sheet import row_of
from extraction.labels import Conventions
from extraction.spans import Document, Status
from extraction.values import read_value


def shares_of(gold: int, predicted: int, matched: int) -> dict[str, Any]:
    return {
        "precision": matched / predicted if predicted else None,
        "recall": matched / gold if gold else None,
        "f1": 2 * matched / (gold + predicted) if gold + predicted else None,
        "gold": gold,
        "predicted": predicted,
        "matched": matched,
    }


def same_value(known: str, value: str, quoted: str = "") -> bool:
    """`2 years` is `P2Y`. `quoted` is the text that the value was read from."""
    if _comparable(known) in (_comparable(value), _comparable(quoted or value)):
        return True
    conventions = Conventions(currency=value[-3:] if value[-3:].isalpha() and value[-3:].isupper() else "")
    readings = (read_value(kind, known, conventions) for kind in ("date", "duration", "amount", "percent"))
    return any(reading.value == value for reading in readings)


def _comparable(text: str) -> str:
    """In a figure, the decimal point is no mere punctuation: 1.50 is not 150."""
    figure = text.strip().replace(",", "")
    return figure if figure.replace(".", "", 1).removeprefix("-").isdigit() else plain(text)


def score_fields(
    pairs: Iterable[tuple[Document, Document]], names: Collection[str] | None = None
) -> dict[str, Any]:
    """`pairs` are gold documents, each with its predictions. A field counts where the gold speaks of it."""
    counts: dict[str, Counter[str]] = {}
    for gold, predicted in pairs:
        cells = row_of(predicted).cells
        for name, values in (gold.fields or {}).items():
            if names is not None and name not in names:
                continue
            left = [one.value for one in values if one.status is not Status.REJECTED]
            found = cells.get(name, [])
            count = counts.setdefault(name, Counter())
            count.update(gold=len(left), predicted=len(found))
            for one in found:
                if (
                    known := next((x for x in left if same_value(x, one.value, one.quote)), None)
                ) is not None:
                    left.remove(known)
                    count["matched"] += 1

    def scores(count: Counter[str]) -> dict[str, Any]:
        return shares_of(count["gold"], count["predicted"], count["matched"])

    return scores(sum(counts.values(), Counter())) | {
        "labels": {name: scores(counts[name]) for name in counts}
    }
