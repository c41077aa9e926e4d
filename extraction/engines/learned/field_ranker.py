"""Ranking a document's values for a field. Cues score each mention, and a reranker weighs each value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from extraction.engines.learned.bundle import ModelPart
from extraction.engines.learned.field_candidates import Candidates, candidates_of
from extraction.engines.learned.finder import numbers
from extraction.engines.learned.softmax import BUCKETS
from extraction.engines.learned.word_features import Words
from extraction.fields.answers import Ranking
from extraction.fields.guesses import MOST_CHOICES
from extraction.fields.mentions import Choice, Mentions, Place
from extraction.labels import VALUE_TYPES, Conventions, Label
from extraction.logit import choice_probabilities
from extraction.spans import Span

# The reranker's features in the order of a model's file, each with the weight from which it starts. It stays
# near those weights while documents are few.
_PRIOR_WEIGHTS = {
    "bias": 0.0,
    "cue_score": 0.5,
    "behind_best_cue_score": 0.2,
    "is_first": 0.0,
    "tagger_odds": 0.2,
    "tagger_total": 0.0,
    "behind_best_guess": 0.3,
    "mentions": 0.0,
    "is_tagged": 0.0,
    "is_variant": -1.0,
    "is_third_or_later": -1.0,
    "is_second": 0.0,
    "position": 0.0,
}
PRIOR = np.array(list(_PRIOR_WEIGHTS.values()))
_TOP_VALUES = 12  # From the cues. The tagger and the untrained guess add a few of their own.

Tags = Mapping[Place, float]  # The tagger's chance for a place.


def tags_of(spans: Sequence[Span], name: str) -> dict[Place, float]:
    own = [span for span in spans if span.label == name]
    others = {(one.start, one.end): one.confidence or 0.0 for span in own for one in span.alternatives}
    return others | {(span.start, span.end): span.confidence or 0.0 for span in own}


@dataclass(frozen=True, slots=True)
class TopValues:
    keys: list[str]
    places: list[Place]
    table: np.ndarray

    @classmethod
    def of(cls, candidates: Candidates, scores: np.ndarray, tags: Tags) -> "TopValues":
        """`scores` are the mentions'. A value has the evidence of all its mentions."""
        if not len(scores):
            return cls([], [], np.zeros((0, len(PRIOR))))
        values = candidates.values
        tagged = np.array([tags.get((start, end), 0.0) for start, end in candidates.places.tolist()])
        cued = np.log(np.bincount(values, np.exp(np.clip(scores, -30, 30))))
        surest, guessed = np.zeros(len(cued)), np.full(len(cued), -9.0)
        np.maximum.at(surest, values, tagged)
        np.maximum.at(guessed, values, candidates.guessed)
        odds = np.log((surest + 0.005) / (1.005 - surest))
        best = [
            np.argsort(-x, kind="stable")[:n] for x, n in ((cued, _TOP_VALUES), (surest, 5), (guessed, 3))
        ]
        kept = np.unique(np.concatenate(best))
        blend = cued + odds / 2
        kept = kept[np.argsort(-blend[kept], kind="stable")]
        order = np.argsort(-(scores + tagged), kind="stable")
        shown = order[np.unique(values[order], return_index=True)[1]][kept]
        places = [(start, end) for start, end in candidates.places[shown].tolist()]
        keys = [candidates.keys[value] for value in kept]
        beaten = [
            [_alike(keys[n], places[n], keys[m], places[m]) for m in range(n)] for n in range(len(kept))
        ]
        is_variant = np.array([any(row) for row in beaten])
        ahead = np.cumsum(~is_variant) - ~is_variant
        features = {
            "bias": np.ones(len(kept)),
            "cue_score": np.clip(cued[kept], -10, 10),
            "behind_best_cue_score": np.maximum(cued[kept] - cued.max(), -10),
            "is_first": ahead == 0,
            "tagger_odds": odds[kept],
            "tagger_total": np.log1p(np.bincount(values, tagged)[kept]),
            "behind_best_guess": np.maximum(guessed[kept] - guessed.max(), -5),
            "mentions": np.log(np.bincount(values)[kept]),
            "is_tagged": surest[kept] > 0,
            "is_variant": is_variant,
            "is_third_or_later": ahead >= 2,
            "is_second": ahead == 1,
            "position": np.log1p(candidates.places[shown, 0] / 1000),
        }
        return cls(keys, places, np.column_stack([features[name] for name in _PRIOR_WEIGHTS]).astype(float))

    def groups(self, field: Label) -> np.ndarray:
        """The values of a field of one compete. Those of a field of many stand or fall alone."""
        return np.arange(len(self.keys)) * (field.field == "many")

    def choices(self, field: Label, reranker: np.ndarray) -> list[Choice]:
        chances = (
            choice_probabilities(self.table @ reranker, self.groups(field)) if self.keys else np.zeros(0)
        )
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
    reranker: np.ndarray
    supported: bool

    def rank(self, mentions: Mentions, words: Words, tagged: Sequence[Span]) -> Ranking:
        tags = tags_of(tagged, self.field.name)
        candidates = candidates_of(self.field, mentions, words, tags)
        top_values = TopValues.of(candidates, self.weights[candidates.cues].sum(axis=1), tags)
        return Ranking(top_values.choices(self.field, self.reranker), self.supported)


def rankers_to_part(rankers: Sequence[FieldRanker], conventions: Conventions) -> ModelPart:
    fields = [
        {"name": r.field.name, "type": r.field.value_type, "values": r.field.field, "supported": r.supported}
        | {"description": r.field.description}
        for r in rankers
    ]
    arrays: dict[str, np.ndarray] = {
        "weights": np.array([ranker.weights for ranker in rankers], np.float16),
        "judges": np.array([ranker.reranker for ranker in rankers], np.float32),
    }
    settings: dict[str, object] = {"fields": fields, "date_order": conventions.date_order}
    settings |= {"currency": conventions.currency, "currency_chosen": conventions.currency is not None}
    return ModelPart(settings, arrays)


def rankers_from_part(part: ModelPart) -> tuple[list[FieldRanker], Conventions]:
    """Raises KeyError, TypeError or ValueError for a part that does not hold together."""
    listed = part.settings["fields"]
    weights, rerankers = (
        numbers(part, "weights", len(listed), BUCKETS),
        numbers(part, "judges", len(listed), len(PRIOR)),
    )
    rankers = []
    for entry, own, reranker in zip(listed, weights, rerankers, strict=True):
        if entry["type"] not in ("", *VALUE_TYPES) or entry["values"] not in ("one", "many"):
            raise ValueError("an unknown kind of field")
        field = Label(str(entry["name"]), str(entry["description"]), entry["type"], field=entry["values"])
        rankers.append(FieldRanker(field, own, reranker, entry["supported"] is True))
    if part.settings["date_order"] not in ("", "dmy", "mdy"):
        raise ValueError("an unknown order of dates")
    currency = part.settings["currency"]
    # A model that does not say whether its currency was chosen has USD where nobody chose one.
    is_chosen = part.settings.get("currency_chosen", currency != "USD")
    return rankers, Conventions(part.settings["date_order"], str(currency) if is_chosen else None)
