"""Scores the values of fields against known ones, by what they mean and not where they stand."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from extraction.fields.sheet import row_of
from extraction.spans import Document, Status
from extraction.values import read_value
from extraction.values.comparison import amounts_in, same_amount, same_typed, same_words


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
    if amounts_in(known) and amounts_in(value):
        return same_amount(known, value)
    if same_words(known, value) or (quoted and same_words(known, quoted)):
        return True
    readings = (read_value(kind, known).value for kind in ("date", "duration", "percent"))
    return any(reading and same_typed(reading, value) for reading in readings)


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
