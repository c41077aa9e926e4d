"""Ranking a document's values for a field. Cues score each mention, and a judge weighs each value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from extraction.engines.learned.bundle import ModelPart
from extraction.engines.learned.choosing import BUCKETS, shares
from extraction.engines.learned.field_cues import Lineup, line_up
from extraction.engines.learned.finder import numbers
from extraction.engines.learned.traits import Words
from extraction.fields.answers import Ranking
from extraction.fields.guesses import MOST_CHOICES
from extraction.fields.mentions import Choice, Mentions, Place
from extraction.labels import VALUE_TYPES, Conventions, Label
from extraction.spans import Span

# Where the judge starts, and stays while documents are few. The order is that of `Finalists.table`.
PRIOR = np.array([0.0, 0.5, 0.2, 0.0, 0.2, 0.0, 0.3, 0.0, 0.0, -1.0, -1.0, 0.0, 0.0])
_FINALISTS = 12  # From the cues. The tagger and the untrained guess add a few of their own.

Tags = Mapping[Place, float]  # The tagger's chance for a place.


def tags_of(spans: Sequence[Span], name: str) -> dict[Place, float]:
    own = [span for span in spans if span.label == name]
    others = {(one.start, one.end): one.confidence or 0.0 for span in own for one in span.alternatives}
    return others | {(span.start, span.end): span.confidence or 0.0 for span in own}


@dataclass(frozen=True, slots=True)
class Finalists:
    keys: list[str]
    places: list[Place]
    table: np.ndarray

    @classmethod
    def of(cls, lineup: Lineup, scores: np.ndarray, tags: Tags) -> "Finalists":
        """`scores` are the mentions'. A value has the evidence of all its mentions."""
        if not len(scores):
            return cls([], [], np.zeros((0, len(PRIOR))))
        values = lineup.values
        tagged = np.array([tags.get((start, end), 0.0) for start, end in lineup.places.tolist()])
        cued = np.log(np.bincount(values, np.exp(np.clip(scores, -30, 30))))
        surest, guessed = np.zeros(len(cued)), np.full(len(cued), -9.0)
        np.maximum.at(surest, values, tagged)
        np.maximum.at(guessed, values, lineup.guessed)
        odds = np.log((surest + 0.005) / (1.005 - surest))
        best = [np.argsort(-x, kind="stable")[:n] for x, n in ((cued, _FINALISTS), (surest, 5), (guessed, 3))]
        kept = np.unique(np.concatenate(best))
        blend = cued + odds / 2
        kept = kept[np.argsort(-blend[kept], kind="stable")]
        order = np.argsort(-(scores + tagged), kind="stable")
        shown = order[np.unique(values[order], return_index=True)[1]][kept]
        places = [(start, end) for start, end in lineup.places[shown].tolist()]
        keys = [lineup.keys[value] for value in kept]
        beaten = [
            [_alike(keys[n], places[n], keys[m], places[m]) for m in range(n)] for n in range(len(kept))
        ]
        is_variant = np.array([any(row) for row in beaten])
        ahead = np.cumsum(~is_variant) - ~is_variant
        columns = [
            np.ones(len(kept)),
            np.clip(cued[kept], -10, 10),
            np.maximum(cued[kept] - cued.max(), -10),
            ahead == 0,
            odds[kept],
            np.log1p(np.bincount(values, tagged)[kept]),
            np.maximum(guessed[kept] - guessed.max(), -5),
            np.log(np.bincount(values)[kept]),
            surest[kept] > 0,
            is_variant,
            ahead >= 2,
            ahead == 1,
            np.log1p(lineup.places[shown, 0] / 1000),
        ]
        return cls(keys, places, np.column_stack(columns).astype(float))

    def groups(self, field: Label) -> np.ndarray:
        """The values of a field of one compete. Those of a field of many stand or fall alone."""
        return np.arange(len(self.keys)) * (field.field == "many")

    def choices(self, field: Label, judge: np.ndarray) -> list[Choice]:
        chances = shares(self.table @ judge, self.groups(field)) if self.keys else np.zeros(0)
        found: list[Choice] = []
        for row in np.argsort(-chances, kind="stable").tolist():
            key, place, chance = self.keys[row], self.places[row], float(chances[row])
            if field.field == "many":  # "Acme" beside "Acme Ltd" is no second party.
                rivals = (c.confidence for c in found if _alike(key, place, c.key, (c.start, c.end)))
                chance = min([chance, *((1 - rival) / 3 for rival in rivals)])
            found.append(Choice(place[0], place[1], key, round(chance, 6)))
        return sorted(found, key=lambda choice: -choice.confidence)[:MOST_CHOICES]


def _alike(key: str, place: Place, other_key: str, other: Place) -> bool:
    is_text = not key.startswith("=")
    return (place[0] < other[1] and other[0] < place[1]) or (
        is_text and (key in other_key or other_key in key)
    )


@dataclass(frozen=True, slots=True)
class FieldRanker:
    field: Label
    weights: np.ndarray
    judge: np.ndarray
    supported: bool

    def rank(self, mentions: Mentions, words: Words, tagged: Sequence[Span]) -> Ranking:
        tags = tags_of(tagged, self.field.name)
        lineup = line_up(self.field, mentions, words, tags)
        finalists = Finalists.of(lineup, self.weights[lineup.cues].sum(axis=1), tags)
        return Ranking(finalists.choices(self.field, self.judge), self.supported)


def rankers_to_part(rankers: Sequence[FieldRanker], conventions: Conventions) -> ModelPart:
    fields = [
        {"name": r.field.name, "type": r.field.value_type, "values": r.field.field, "supported": r.supported}
        | {"description": r.field.description}
        for r in rankers
    ]
    arrays: dict[str, np.ndarray] = {
        "weights": np.array([ranker.weights for ranker in rankers], np.float16),
        "judges": np.array([ranker.judge for ranker in rankers], np.float32),
    }
    settings: dict[str, object] = {"fields": fields, "date_order": conventions.date_order}
    settings |= {"currency": conventions.currency, "currency_chosen": conventions.currency is not None}
    return ModelPart(settings, arrays)


def rankers_from_part(part: ModelPart) -> tuple[list[FieldRanker], Conventions]:
    """Raises KeyError, TypeError or ValueError for a part that does not hold together."""
    listed = part.settings["fields"]
    weights, judges = (
        numbers(part, "weights", len(listed), BUCKETS),
        numbers(part, "judges", len(listed), len(PRIOR)),
    )
    rankers = []
    for entry, own, judge in zip(listed, weights, judges, strict=True):
        if entry["type"] not in ("", *VALUE_TYPES) or entry["values"] not in ("one", "many"):
            raise ValueError("an unknown kind of field")
        field = Label(str(entry["name"]), str(entry["description"]), entry["type"], field=entry["values"])
        rankers.append(FieldRanker(field, own, judge, entry["supported"] is True))
    if part.settings["date_order"] not in ("", "dmy", "mdy"):
        raise ValueError("an unknown order of dates")
    currency = part.settings["currency"]
    # A model that does not say whether its currency was chosen has USD where nobody chose one.
    is_chosen = part.settings.get("currency_chosen", currency != "USD")
    return rankers, Conventions(part.settings["date_order"], str(currency) if is_chosen else None)
