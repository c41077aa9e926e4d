"""Training the rankers of fields, from documents whose values are known, with or without their places."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from extraction.engines.learned.field_candidates import FIELD_BUCKETS, CandidateReader, Candidates
from extraction.engines.learned.field_ranker import (
    LOOKS,
    PRIOR,
    FieldRanker,
    TopValues,
    as_read,
    choice_groups,
    tags_of,
)
from extraction.engines.learned.hashed_features import fit_buckets
from extraction.engines.learned.held_out import Outcome, is_supported
from extraction.engines.learned.spellings import names_among
from extraction.fields.answers import FOUND
from extraction.fields.mentions import Choice, Mentions, Place
from extraction.fields.places import locate
from extraction.labels import Conventions, Label
from extraction.logit import fit_logit
from extraction.page.grid import Grid
from extraction.spans import Document, Span
from extraction.values.comparison import same_words

_FOLDS = 5
_MENTION_VARIANCE = 1.0
_RERANKER_VARIANCE = 0.2
# The untrained guess counts for as much as so many documents, within these bounds on its weight.
_GUESS_DOCUMENTS = 3
_LEAST_GUESS_WEIGHT, _MOST_GUESS_WEIGHT = 0.35, 1.0
_CONTENDERS = 60  # Of a document's values, so many best guesses are all learned from, and the rest sampled.
_FEWEST_ALIKE = 5  # Known values, to tell what a field of text looks like.
_MOST_MISSED = 0.1  # Of the known values. If more are no candidates, a tagger must find them.
_SENTENCE = 10  # Words in a phrase.
_MOST_TAGGED = 3  # Mentions of one value that the tagger learns from. Later ones are mostly in passing.


class Counts(NamedTuple):
    """How many values of a field are known, how many a model gave, and how many of those were right."""

    known: int
    given: int
    right: int


@dataclass(frozen=True, slots=True)
class Case:
    """A document with known values."""

    id: str | None
    reader: CandidateReader
    known: dict[str, dict[str, list[Place]]]  # By field and value: its mentions, if it has any.

    @classmethod
    def of(cls, document: Document, fields: Sequence[Label], conventions: Conventions) -> "Case":
        mentions = Mentions(document.text, conventions, Grid(document))
        for field in fields:  # All at once, since the rules remember only the last text that they read.
            mentions.of(field)
            if not field.value_type:
                mentions.of_type("reference")
        given = document.fields or {}
        spans = {span.id: span for span in document.spans or () if span.id}

        def places(field: Label, value: str, span: Span | None) -> list[Place]:
            located = locate(field, value, mentions)
            own = _within_quote(field, (span.start, span.end), located, mentions) if span else []
            return list(dict.fromkeys([*own, *located]))

        known = {
            field.name: {
                one.value: places(field, one.value, spans.get(one.span or "")) for one in given[field.name]
            }
            for field in fields
            if field.name in given
        }
        return cls(document.id, CandidateReader(mentions), known)

    @property
    def mentions(self) -> Mentions:
        return self.reader.mentions

    def is_example_of(self, field: Label) -> bool:
        """Return whether it teaches the field. A value that is nowhere in the text teaches nothing."""
        values = self.known.get(field.name)
        return values is not None and (not values or any(values.values()))

    def right_keys(self, field: Label) -> set[str]:
        values = self.known[field.name]
        return {self.mentions.key(field, place) for places in values.values() for place in places}

    def as_document(self, fields: Sequence[Label]) -> Document:
        """Return the document that the tagger learns from, with spans on each value's first mentions."""
        spans = [
            Span(*place, field.name)
            for field in fields
            for places in self.placed(field)
            for place in places[:_MOST_TAGGED]
        ]
        return Document(self.mentions.text, self.id, spans=tuple(spans))

    def placed(self, field: Label) -> list[list[Place]]:
        """Return the mentions of each known value that has any."""
        return [places for places in self.known.get(field.name, {}).values() if places]

    def missing_values(self) -> Iterator[tuple[str, str]]:
        """Yield the field's name and the value for each known value that is nowhere in the text."""
        for name, values in self.known.items():
            yield from ((name, value) for value, places in values.items() if not places)


def _within_quote(field: Label, quote: Place, located: Sequence[Place], mentions: Mentions) -> list[Place]:
    """Return where a value stands in its evidence, which may say more, as "laws of Ohio" does for Ohio."""
    inside = [(start, end) for start, end in located if quote[0] <= start and end <= quote[1]]
    says_more = all(mentions.key(field, place) != mentions.key(field, quote) for place in inside)
    return inside if inside and says_more else [quote]


def needs_a_tagger(field: Label, cases: Sequence[Case]) -> bool:
    """Return whether the values are text in sentences, or are often no candidates at all.

    A tagger and its encoder cost several times all the rest, and add nothing on forms or to typed values.
    """
    field = as_read(field, _looks_like(field, cases))
    found = _are_found(field, cases)
    if found.count(False) > max(1, _MOST_MISSED * len(found)):
        return True
    in_sentences = sum(
        any(
            len(phrase.words) >= _SENTENCE
            for phrase in filter(None, map(case.mentions.grid.phrase_at, starts))
        )
        for case in cases
        for starts in ([start for start, _ in places] for places in case.placed(field))
    )
    return not field.value_type and 2 * in_sentences > len(found)


def _looks_like(field: Label, cases: Sequence[Case]) -> str:
    """Return the value type of nearly all the known values of a field of text, if there is one."""
    for value_type in () if field.value_type else LOOKS:
        found = _are_found(as_read(field, value_type), cases)
        spared = min(len(found) / 8, 1 + len(found) / 50)  # Such as one that a scan garbled.
        if len(found) >= _FEWEST_ALIKE and found.count(False) <= spared:
            return value_type
    return ""


def _are_found(field: Label, cases: Sequence[Case]) -> list[bool]:
    """Return whether each known value that is in its text is among the field's mentions."""
    found = []
    for case in cases:
        mentions = set(case.mentions.of(field))
        found += [not mentions.isdisjoint(places) for places in case.placed(field)]
    return found


def fit_ranker(
    field: Label,
    tagged_cases: Sequence[tuple[Case, Sequence[Span]]],
    chosen: Collection[str],
    report_progress: Callable[[], None],
) -> tuple[FieldRanker, list[tuple[str | None, Counts]], list[Outcome]]:
    """Return a field's ranker, the id and cross-validated counts of each document that is not `chosen`, and
    the outcomes of its answers in those, if it is supported.

    Each case comes with the spans of a tagger that never saw it.
    """
    looks_like = _looks_like(field, [case for case, _ in tagged_cases])
    stored_field = replace(field, patterns=(), terms=(), required=False)
    field = as_read(field, looks_like)
    cases = []
    tags = []
    candidates = []
    for case, spans in tagged_cases:
        if case.is_example_of(field):
            report_progress()
            cases.append(case)
            tags.append(tags_of(spans, field.name))
            candidates.append(case.reader.candidates(field, tags[-1]))
    right = [case.right_keys(field) for case in cases]
    guess_weight = min(max(_GUESS_DOCUMENTS / max(len(cases), 1), _LEAST_GUESS_WEIGHT), _MOST_GUESS_WEIGHT)
    lessons = [
        _lesson(field, own, keys, case.placed(field) if looks_like else (), guess_weight)
        for case, own, keys in zip(cases, candidates, right, strict=True)
    ]
    folds = np.arange(len(cases)) % _FOLDS
    fold_weights = []
    for fold in range(_FOLDS):
        report_progress()
        training = np.flatnonzero(folds != fold) if len(cases) > 1 else range(len(cases))
        fold_weights.append(_fit_mentions([lesson for row in training if (lesson := lessons[row])]))
    top_values = [
        TopValues.of(candidates[row], fold_weights[fold], guess_weight, tags[row])
        for row, fold in enumerate(folds)
    ]
    examples = list(zip(top_values, right, strict=True))
    fold_rerankers = [
        _fit_reranker(field, [examples[row] for row in np.flatnonzero(folds != fold)])
        for fold in range(_FOLDS)
    ]
    answers = []
    counts = []
    for row, case in enumerate(cases):
        if case.id not in chosen:
            choices = top_values[row].choices(field, fold_rerankers[folds[row]])
            answers += [
                (choice.confidence, choice.key in right[row], row) for choice in _given(field, choices)
            ]
            counts.append((case.id, answered(field, case, choices)))
    supported = bool(answers) and is_supported(*np.array(answers, float).T)
    known_values = (value for case, _ in tagged_cases for value in case.known.get(field.name, ()))
    ranker = FieldRanker(
        stored_field,
        np.mean(fold_weights, axis=0),
        _fit_reranker(field, examples),
        supported,
        guess_weight,
        looks_like,
        () if field.value_type else names_among(known_values),
    )
    return ranker, counts, [(confidence, is_right) for confidence, is_right, _ in answers if supported]


def answered(field: Label, case: Case, choices: Sequence[Choice]) -> Counts:
    """Count how well a ranking answers one field of one document."""
    known = len(case.known[field.name])
    given = _given(field, choices)
    keys, text = case.right_keys(field), case.mentions.text
    right = sum(
        choice.key in keys
        or any(same_words(value, text[choice.start : choice.end]) for value in case.known[field.name])
        for choice in given
    )
    return Counts(known, len(given), min(known, right))


def _given(field: Label, choices: Sequence[Choice]) -> list[Choice]:
    """Return the choices that would be the field's answer."""
    if field.field == "one":
        choices = choices[:1]
    return [choice for choice in choices if choice.confidence >= FOUND]


class _Lesson(NamedTuple):
    """The mentions of one document that are learned from."""

    features: np.ndarray
    offsets: np.ndarray  # Each one's score before any learning.
    groups: np.ndarray
    right: np.ndarray


def _lesson(
    field: Label, candidates: Candidates, keys: set[str], quotes: Sequence[list[Place]], guess_weight: float
) -> _Lesson | None:
    """Of a long document's unlikely values, every so many stands for all. `keys` are the right values.

    Where the answer is text, its `quotes` also have the right edges: a date without the time that follows it.
    """
    values, (starts, ends) = candidates.values, candidates.places.T
    right = np.array([key in keys for key in candidates.keys], bool)[values]
    for start, end in (place for places in quotes for place in places):
        if (is_quote := (starts == start) & (ends == end)).any():
            right &= is_quote | (ends <= start) | (end <= starts)
    if not len(right) or (keys and not right.any()):
        return None
    best_guess = np.full(len(candidates.keys), -np.inf)
    np.maximum.at(best_guess, values, candidates.guess_scores)
    contends = best_guess >= np.sort(best_guess)[-_CONTENDERS:][0]
    for start, end in candidates.places[right]:
        contends[values[(starts < end) & (start < ends)]] = True
    step = max(1, len(contends) // (2 * _CONTENDERS))
    kept = contends[values] | (values % step == 0)
    offsets = guess_weight * candidates.guess_scores + np.where(contends[values], 0, np.log(step))
    return _Lesson(candidates.features[kept], offsets[kept], choice_groups(field, values)[kept], right[kept])


def _fit_mentions(lessons: Sequence[_Lesson]) -> np.ndarray:
    """Return the weights of the mentions' features."""
    if not lessons:
        return np.zeros(FIELD_BUCKETS, np.float32)
    features, offsets, own_groups, right = map(np.concatenate, zip(*lessons, strict=True))
    documents = np.repeat(np.arange(len(lessons)), [len(lesson.right) for lesson in lessons])
    _, groups = np.unique(documents * (own_groups.max() + 1) + own_groups, return_inverse=True)
    return fit_buckets(features, right, _MENTION_VARIANCE, groups, offsets, FIELD_BUCKETS)


def _fit_reranker(field: Label, examples: Sequence[tuple[TopValues, set[str]]]) -> np.ndarray:
    """Return the reranker's weights. Each example comes with the keys of its right values."""
    examples = [(values, keys) for values, keys in examples if values.keys]
    if not examples:
        return PRIOR
    most_values = max(len(values.keys) for values, _ in examples)
    groups = [
        number * most_values + choice_groups(field, np.arange(len(values.keys)))
        for number, (values, _) in enumerate(examples)
    ]
    right = np.array([key in keys for values, keys in examples for key in values.keys])
    table = np.concatenate([values.features for values, _ in examples])
    return PRIOR + fit_logit(
        table, right, groups=np.concatenate(groups), offset=table @ PRIOR, variance=_RERANKER_VARIANCE
    )
