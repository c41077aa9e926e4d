"""Ranking a document's values for a field. A linear model scores mentions, and a reranker values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from extraction.checks.doubts import DoubtIndex
from extraction.engines.learned.bundle import ModelPart
from extraction.engines.learned.field_candidates import FIELD_BUCKETS, CandidateReader, Candidates
from extraction.engines.learned.hashed_features import BUCKETS
from extraction.engines.learned.spellings import known_spelling
from extraction.fields.answers import Ranking
from extraction.fields.guesses import MOST_CHOICES
from extraction.fields.mentions import Choice, Mentions, Place
from extraction.labels import INTEGER, NUMBER, VALUE_TYPES, Conventions, Label
from extraction.logit import choice_probabilities
from extraction.spans import Document, Span

# The reranker's features in the order of a model's file, each with the weight from which it starts. It stays
# near those weights while documents are few.
_PRIOR_WEIGHTS = {
    "bias": 0.0,
    "mention_score": 0.5,
    "behind_best_mention_score": 0.2,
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
# How many values reach the reranker from the mentions' scores, the tagger and the untrained guess.
_TOP_SCORED = 12
_TOP_TAGGED = 5
_TOP_GUESSED = 3
LOOKS = ("date", "money", "reference")

Tags = Mapping[Place, float]  # The tagger's probability for a place.


def tags_of(spans: Sequence[Span], name: str) -> dict[Place, float]:
    """Return the tagger's probability for each span of one field, and for each of their alternatives."""
    own = [span for span in spans if span.label == name]
    others = {(one.start, one.end): one.confidence or 0.0 for span in own for one in span.alternatives}
    return others | {(span.start, span.end): span.confidence or 0.0 for span in own}


@dataclass(frozen=True, slots=True)
class TopValues:
    """A field's likeliest values in one document, each with its best mention and the reranker's features."""

    keys: list[str]
    places: list[Place]
    features: np.ndarray

    @classmethod
    def of(cls, candidates: Candidates, weights: np.ndarray, guess_weight: float, tags: Tags) -> "TopValues":
        """Score the mentions with `weights`, and give each value the evidence of all its mentions."""
        values = candidates.values
        if not len(values):
            return cls([], [], np.zeros((0, len(PRIOR))))
        mention_scores = weights[candidates.features].sum(axis=1) + guess_weight * candidates.guess_scores
        tagged = np.array([tags.get((start, end), 0.0) for start, end in candidates.places.tolist()])
        scores = np.log(np.bincount(values, np.exp(np.clip(mention_scores, -30, 30))))
        best_tag = np.zeros(len(scores))
        np.maximum.at(best_tag, values, tagged)
        best_guess = np.full(len(scores), -9.0)
        np.maximum.at(best_guess, values, candidates.guess_scores)
        tagger_odds = np.log((best_tag + 0.005) / (1.005 - best_tag))
        tops = [_top(scores, _TOP_SCORED), _top(best_tag, _TOP_TAGGED), _top(best_guess, _TOP_GUESSED)]
        kept = np.unique(np.concatenate(tops))
        kept = kept[_top((scores + tagger_odds / 2)[kept])]
        mention_order = _top(mention_scores + tagged)
        _, first_of_value = np.unique(values[mention_order], return_index=True)
        best_places = candidates.places[mention_order[first_of_value][kept]]
        places = [(start, end) for start, end in best_places.tolist()]
        keys = [candidates.keys[value] for value in kept]
        is_variant = np.array(
            [
                any(_are_variants(keys[row], places[row], keys[above], places[above]) for above in range(row))
                for row in range(len(kept))
            ]
        )
        distinct_ahead = np.cumsum(~is_variant) - ~is_variant
        features = {
            "bias": np.ones(len(kept)),
            "mention_score": np.clip(scores[kept], -10, 10),
            "behind_best_mention_score": np.maximum(scores[kept] - scores.max(), -10),
            "is_first": distinct_ahead == 0,
            "tagger_odds": tagger_odds[kept],
            "tagger_total": np.log1p(np.bincount(values, tagged)[kept]),
            "behind_best_guess": np.maximum(best_guess[kept] - best_guess.max(), -5),
            "mentions": np.log(np.bincount(values)[kept]),
            "is_tagged": best_tag[kept] > 0,
            "is_variant": is_variant,
            "is_third_or_later": distinct_ahead >= 2,
            "is_second": distinct_ahead == 1,
            "position": np.log1p(best_places[:, 0] / 1000),
        }
        return cls(keys, places, np.column_stack([features[name] for name in _PRIOR_WEIGHTS]).astype(float))

    def choices(self, field: Label, reranker: np.ndarray) -> list[Choice]:
        """Return the values with the reranker's probabilities, the likeliest first."""
        if not self.keys:
            return []
        groups = choice_groups(field, np.arange(len(self.keys)))
        probabilities = choice_probabilities(self.features @ reranker, groups)
        found: list[Choice] = []
        for row in _top(probabilities).tolist():
            key = self.keys[row]
            start, end = self.places[row]
            probability = float(probabilities[row])
            if field.field == "many":  # "Acme" beside "Acme Ltd" is no second party.
                for likelier in found:
                    if _are_variants(key, (start, end), likelier.key, (likelier.start, likelier.end)):
                        probability = min(probability, (1 - likelier.confidence) / 3)
            found.append(Choice(start, end, key, round(probability, 6)))
        return sorted(found, key=lambda choice: -choice.confidence)[:MOST_CHOICES]


def choice_groups(field: Label, values: np.ndarray) -> np.ndarray:
    """Return each value's group. Those of a field of one compete, and those of a field of many do not."""
    return values if field.field == "many" else np.zeros_like(values)


def _top(scores: np.ndarray, count: int | None = None) -> np.ndarray:
    """Return the indices of the highest scores, or of all of them, from the highest down."""
    return np.argsort(-scores, kind="stable")[:count]


def _are_variants(key: str, place: Place, other_key: str, other_place: Place) -> bool:
    """Return whether two mentions overlap, or one's text holds the other's."""
    start, end = place
    other_start, other_end = other_place
    if start < other_end and other_start < end:
        return True
    is_text = not key.startswith("=")
    return is_text and (key in other_key or other_key in key)


@dataclass(frozen=True, slots=True)
class FieldRanker:
    field: Label
    weights: np.ndarray  # For the mentions' hashed features.
    reranker: np.ndarray
    supported: bool
    guess_weight: float  # What a mention's untrained score adds to its learned one.
    looks_like: str  # For a field of text: one of LOOKS, if nearly all its known values were of that type.
    names: tuple[str, ...]  # For any other field of text: its known values that are words.

    def rank(self, reader: CandidateReader, tagged: Sequence[Span]) -> Ranking:
        tags = tags_of(tagged, self.field.name)
        candidates = reader.candidates(
            as_read(self.field, self.looks_like), tags, text_only=len(self.weights) == BUCKETS
        )
        top_values = TopValues.of(candidates, self.weights, self.guess_weight, tags)
        choices = top_values.choices(self.field, self.reranker)
        return Ranking(self._respelled(choices, reader.mentions.grid.document), self.supported)

    def _respelled(self, choices: Sequence[Choice], document: Document) -> list[Choice]:
        """Only text that its reader doubted gets a known spelling, so a person sees each such change."""
        doubts = DoubtIndex(document.doubts)
        return [
            replace(choice, spelling=known_spelling(document.text[choice.start : choice.end], self.names))
            if doubts.reasons(choice.start, choice.end)
            else choice
            for choice in choices
        ]


def as_read(field: Label, looks_like: str) -> Label:
    """Return the field whose mentions are ranked. Its answer stays text if the field has no type."""
    return replace(field, value_type=field.value_type or looks_like)


def pooled_ranking(field: Label, mentions: Mentions, rankings: Sequence[Ranking]) -> Ranking:
    """Return one ranking for a field that was renamed, or that several trained fields were merged into.

    A value keeps its highest confidence. Its key is made again, as a field's name can change how it is read.
    """
    choices = [choice for ranking in rankings for choice in ranking.choices]
    by_key: dict[str, Choice] = {}
    for choice in sorted(choices, key=lambda choice: -choice.confidence):
        key = mentions.key(field, (choice.start, choice.end))
        by_key.setdefault(key, replace(choice, key=key))
    return Ranking(list(by_key.values())[:MOST_CHOICES], all(ranking.supported for ranking in rankings))


def rankers_to_part(rankers: Sequence[FieldRanker], conventions: Conventions) -> ModelPart:
    """Lay the rankers out for a model's file, in whose format the rerankers are `judges`."""
    fields = [
        {
            "name": ranker.field.name,
            "description": ranker.field.description,
            "type": ranker.field.value_type,
            "values": ranker.field.field,
            "supported": ranker.supported,
            "guess_weight": ranker.guess_weight,
            "looks_like": ranker.looks_like,
            "names": list(ranker.names),
        }
        for ranker in rankers
    ]
    arrays: dict[str, np.ndarray] = {
        "weights": np.array([ranker.weights for ranker in rankers], np.float16),
        "judges": np.array([ranker.reranker for ranker in rankers], np.float32),
    }
    settings = {
        "fields": fields,
        "date_order": conventions.date_order,
        "currency": conventions.currency,
        "currency_chosen": conventions.currency is not None,
    }
    return ModelPart(settings, arrays, version=3)


def rankers_from_part(part: ModelPart) -> tuple[list[FieldRanker], Conventions]:
    """Read the rankers. Raises KeyError, TypeError or ValueError for a part that does not hold together."""
    listed = part.settings["fields"]
    weights = part.floats("weights", len(listed), FIELD_BUCKETS if part.version >= 3 else BUCKETS)
    rerankers = part.floats("judges", len(listed), len(PRIOR))
    rankers = []
    for entry, field_weights, reranker in zip(listed, weights, rerankers, strict=True):
        if entry["type"] not in ("", INTEGER, NUMBER, *VALUE_TYPES) or entry["values"] not in ("one", "many"):
            raise ValueError("an unknown kind of field")
        field = Label(str(entry["name"]), str(entry["description"]), entry["type"], field=entry["values"])
        guess_weight, looks_like = float(entry.get("guess_weight", 0)), entry.get("looks_like", "")
        if not 0 <= guess_weight <= 1 or looks_like not in ("", *LOOKS):
            raise ValueError("an unknown kind of ranker")
        supported = entry["supported"] is True
        names = tuple(map(str, entry.get("names", ())))
        rankers.append(
            FieldRanker(field, field_weights, reranker, supported, guess_weight, looks_like, names)
        )
    if part.settings["date_order"] not in ("", "dmy", "mdy"):
        raise ValueError("an unknown order of dates")
    currency = part.settings["currency"]
    # A model that does not say whether its currency was chosen has USD where nobody chose one.
    is_chosen = part.settings.get("currency_chosen", currency != "USD")
    return rankers, Conventions(part.settings["date_order"], str(currency) if is_chosen else None)
