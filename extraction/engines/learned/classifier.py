"""Judging a choice, or a yes or no, from a document's text.

A class's odds are the sum of those of all that speaks for it, so one sentence can decide a long document.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from extraction.engines.learned.bundle import ModelPart
from extraction.engines.learned.class_features import NO_SENTENCE, Class, Cues, Rows, Sentences, Spellings
from extraction.engines.learned.field_ranker import choice_groups
from extraction.fields.answers import FOUND
from extraction.fields.mentions import Place
from extraction.labels import BOOLEAN, CHOICE, Label
from extraction.logit import choice_probabilities
from extraction.records.cells import Stated
from extraction.records.choices import ChoiceList
from extraction.spans import UNPROVEN

YES_AND_NO = ("true", "false")
# The calibrator's features in the order of a model's file, each with the weight from which it starts.
_PRIOR_WEIGHTS = {"bias": 0.0, "log_odds": 0.8, "usual_log_odds": 0.2}
PRIOR = np.array(list(_PRIOR_WEIGHTS.values()))
_RARE = -3.0  # The usual log odds of an entry that is no learned class.
_CLEAR = 2 / 3  # A sentence is a class's evidence if it gives this share of its odds.


@dataclass(frozen=True, slots=True)
class Judgement:
    value: Class
    confidence: float
    evidence: Place | None = None


@dataclass(frozen=True, slots=True)
class Odds:
    """What a scorer makes of each class of one document."""

    classes: list[Class]
    features: np.ndarray  # The calibrator's.
    evidence: list[Place | None]

    def judgements(self, field: Label, calibrator: np.ndarray) -> list[Judgement]:
        if not self.classes:
            return []
        groups = choice_groups(field, np.arange(len(self.classes)))
        confidences = choice_probabilities(self.features @ calibrator, groups).round(6).tolist()
        return [Judgement(*own) for own in zip(self.classes, confidences, self.evidence, strict=True)]


@dataclass(frozen=True, slots=True)
class ClassScorer:
    cues: Cues
    weights: np.ndarray
    usual: np.ndarray  # Each class's log odds among the training documents.

    def odds(self, field: Label, sentences: Sentences, spellings: Spellings) -> Odds:
        rows = self.cues.rows(sentences, spellings)
        of_rows = np.exp(np.clip(rows.table @ self.weights, -30, 30).astype(float))
        totals = np.bincount(rows.class_of, of_rows, len(rows.classes))
        features = {
            "bias": np.ones(len(totals)),
            "log_odds": np.log(totals),
            "usual_log_odds": np.append(self.usual, np.full(len(totals) - len(self.usual), _RARE)),
        }
        evidence: list[Place | None] = []
        spelled: set[tuple[Class, int]] = set(
            zip(spellings.entries, spellings.sentences.tolist(), strict=True)
        )
        for index, value in enumerate(rows.classes):
            sentence = _deciding_sentence(rows, of_rows * (rows.class_of == index) / totals[index])
            # The evidence for an entry of an uploaded list has to spell it.
            is_shown = sentence != NO_SENTENCE and (not has_list(field) or (value, sentence) in spelled)
            start, end = sentences.edges[sentence].tolist() if is_shown else (0, 0)
            evidence.append((start, end) if is_shown else None)
        return Odds(rows.classes, np.column_stack([features[name] for name in _PRIOR_WEIGHTS]), evidence)


def _deciding_sentence(rows: Rows, shares: np.ndarray) -> int:
    """`shares` has each row's share of one class's odds."""
    by_sentence = np.bincount(rows.sentence_of - NO_SENTENCE, shares)
    return int(by_sentence.argmax()) + NO_SENTENCE if by_sentence.max() >= _CLEAR else NO_SENTENCE


@dataclass(frozen=True, slots=True)
class Classifier:
    field: Label
    scorer: ClassScorer
    calibrator: np.ndarray
    supported: bool

    def judgements(self, sentences: Sentences, spellings: Spellings) -> list[Judgement]:
        return self.scorer.odds(self.field, sentences, spellings).judgements(self.field, self.calibrator)

    def can_answer(self, field: Label) -> bool:
        """Return whether the field is still of the kind that was learned."""
        return (field.value_type, field.field) == (self.field.value_type, self.field.field)


def has_list(field: Label) -> bool:
    """Return whether it is a choice whose entries are an uploaded list."""
    return field.value_type == CHOICE and not field.choices


def answer_of(field: Label, choices: ChoiceList | None, judgements: Iterable[Judgement]) -> list[Judgement]:
    """Return the likeliest class, or for a set its likely entries and then the word that it has no others.

    A class that the field does not allow is left out, and its probability goes to no other.
    """
    allowed = choices.entries if choices else YES_AND_NO
    best: dict[Class, Judgement] = {}
    for one in sorted(judgements, key=lambda one: -one.confidence):
        if one.value in allowed or (one.value is None and not field.required):
            best.setdefault(one.value, one)
    if field.field == "one":
        return list(best.values())[:1]
    none_is_missed = np.prod([1 - one.confidence for one in best.values() if one.confidence < FOUND])
    found = [one for one in best.values() if one.confidence >= FOUND]
    return [*found, Judgement(None, round(float(none_is_missed), 6))]


def as_stated(judgement: Judgement, supported: bool) -> Stated:
    start, end = judgement.evidence or (None, None)
    flags = () if supported else (UNPROVEN,)
    return Stated(judgement.value, confidence=judgement.confidence, start=start, end=end, flags=flags)


def classifiers_to_part(classifiers: Sequence[Classifier]) -> ModelPart:
    """Lay the classifiers out for a model's file. Only the weights that are not zero are kept."""
    fields = []
    arrays: dict[str, np.ndarray] = {}
    for number, classifier in enumerate(classifiers):
        field, scorer = classifier.field, classifier.scorer
        fields.append(
            {
                "name": field.name,
                "description": field.description,
                "type": field.value_type,
                "values": field.field,
                "choices": list(field.choices),
                "classes": list(scorer.cues.classes),
                "supported": classifier.supported,
            }
        )
        used = np.flatnonzero(scorer.weights)
        own = {
            "terms": scorer.cues.terms,
            "term_classes": scorer.cues.class_of.astype(np.int32),
            "used": used.astype(np.int32),
            "weights": scorer.weights[used].astype(np.float32),
            "usual": scorer.usual.astype(np.float32),
            "calibrator": classifier.calibrator.astype(np.float32),
        }
        arrays |= {f"{number}.{name}": array for name, array in own.items()}
    return ModelPart({"fields": fields}, arrays, version=2)


def classifiers_from_part(part: ModelPart) -> list[Classifier]:
    """Read the classifiers. Raises KeyError, TypeError or ValueError for a part that is damaged."""
    classifiers = []
    for number, entry in enumerate(part.settings["fields"]):
        if entry["type"] not in (BOOLEAN, CHOICE) or entry["values"] not in ("one", "many"):
            raise ValueError("an unknown kind of field")
        name, description, choices = str(entry["name"]), str(entry["description"]), map(str, entry["choices"])
        field = Label(name, description, entry["type"], field=entry["values"], choices=tuple(choices))
        classes = [None if value is None else str(value) for value in entry["classes"]]
        terms = part.arrays[f"{number}.terms"].astype(np.uint64)
        cues = Cues(classes, terms, _indices(part, f"{number}.term_classes", len(classes)))
        if terms.shape != cues.class_of.shape or len(set(classes)) < len(classes):
            raise ValueError("the cues do not fit their classes")
        used = _indices(part, f"{number}.used", cues.width)
        weights = np.zeros(cues.width, np.float32)
        weights[used] = part.floats(f"{number}.weights", len(used))
        scorer = ClassScorer(cues, weights, part.floats(f"{number}.usual", len(classes)))
        calibrator = part.floats(f"{number}.calibrator", len(PRIOR))
        classifiers.append(Classifier(field, scorer, calibrator, entry["supported"] is True))
    return classifiers


def _indices(part: ModelPart, name: str, size: int) -> np.ndarray:
    indices = part.arrays[name].astype(int)
    if indices.ndim != 1 or not ((indices >= 0) & (indices < size)).all():
        raise ValueError(f"{name} has an index that is out of range")
    return indices
