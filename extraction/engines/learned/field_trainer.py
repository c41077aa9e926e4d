"""Training the rankers of fields, from documents whose values are known, with or without their places."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from extraction.engines.learned.field_candidates import Candidates, candidates_of
from extraction.engines.learned.field_ranker import PRIOR, FieldRanker, TopValues, choice_groups, tags_of
from extraction.engines.learned.hashed_features import BUCKETS, fit_buckets
from extraction.engines.learned.held_out import Outcome, is_supported
from extraction.engines.learned.word_features import Words, read_words
from extraction.fields.answers import FOUND
from extraction.fields.mentions import Choice, Mentions, Place
from extraction.fields.places import locate
from extraction.labels import Conventions, Label
from extraction.logit import fit_logit
from extraction.spans import Document, Span

_FOLDS = 5
_MENTION_VARIANCE = 0.3
_RERANKER_VARIANCE = 0.3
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
    mentions: Mentions
    words: Words
    known: dict[str, dict[str, list[Place]]]  # By field and value: its mentions, if it has any.

    @classmethod
    def of(cls, document: Document, fields: Sequence[Label], conventions: Conventions) -> "Case":
        mentions = Mentions(document.text, conventions)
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
        return cls(document.id, mentions, read_words(document.text), known)

    def is_example_of(self, field: Label) -> bool:
        """Return whether it teaches the field. A value that is nowhere in the text teaches nothing."""
        values = self.known.get(field.name)
        return values is not None and (not values or any(values.values()))

    def right_keys(self, field: Label) -> set[str]:
        values = self.known[field.name]
        return {self.mentions.key(field, place) for places in values.values() for place in places}

    def as_document(self) -> Document:
        """Return the document that the tagger learns from, with spans on each value's first mentions."""
        spans = [
            Span(*place, name)
            for name, values in self.known.items()
            for places in values.values()
            for place in places[:_MOST_TAGGED]
        ]
        return Document(self.mentions.text, self.id, spans=tuple(spans))

    def missing_values(self) -> Iterator[tuple[str, str]]:
        """Yield the field's name and the value for each known value that is nowhere in the text."""
        for name, values in self.known.items():
            yield from ((name, value) for value, places in values.items() if not places)


def _within_quote(field: Label, quote: Place, located: Sequence[Place], mentions: Mentions) -> list[Place]:
    """Return where a value stands in its evidence, which may say more, as "laws of Ohio" does for Ohio."""
    inside = [(start, end) for start, end in located if quote[0] <= start and end <= quote[1]]
    says_more = all(mentions.key(field, place) != mentions.key(field, quote) for place in inside)
    return inside if inside and says_more else [quote]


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
    cases = []
    tags = []
    candidates = []
    for case, spans in tagged_cases:
        if case.is_example_of(field):
            report_progress()
            cases.append(case)
            tags.append(tags_of(spans, field.name))
            candidates.append(candidates_of(field, case.mentions, case.words, tags[-1]))
    right = [case.right_keys(field) for case in cases]
    folds = np.arange(len(cases)) % _FOLDS
    fold_weights = []
    for fold in range(_FOLDS):
        report_progress()
        training = np.flatnonzero(folds != fold) if len(cases) > 1 else range(len(cases))
        fold_weights.append(_fit_mentions(field, [(candidates[row], right[row]) for row in training]))
    top_values = [
        TopValues.of(candidates[row], fold_weights[fold], tags[row]) for row, fold in enumerate(folds)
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
    stored_field = replace(field, patterns=(), terms=(), required=False)
    ranker = FieldRanker(
        stored_field, np.mean(fold_weights, axis=0), _fit_reranker(field, examples), supported
    )
    return ranker, counts, [(confidence, is_right) for confidence, is_right, _ in answers if supported]


def answered(field: Label, case: Case, choices: Sequence[Choice]) -> Counts:
    """Count how well a ranking answers one field of one document."""
    known = len(case.known[field.name])
    given = _given(field, choices)
    right = case.right_keys(field)
    return Counts(known, len(given), min(known, sum(choice.key in right for choice in given)))


def _given(field: Label, choices: Sequence[Choice]) -> list[Choice]:
    """Return the choices that would be the field's answer."""
    if field.field == "one":
        choices = choices[:1]
    return [choice for choice in choices if choice.confidence >= FOUND]


def _fit_mentions(field: Label, examples: Sequence[tuple[Candidates, set[str]]]) -> np.ndarray:
    """Return the weights of the mentions' features. Each example comes with the keys of its right values."""
    features = []
    groups = []
    right = []
    group_count = 0
    for candidates, keys in examples:
        is_right = np.array([key in keys for key in candidates.keys], bool)[candidates.values]
        if len(is_right) and (is_right.any() or not keys):
            own_groups = choice_groups(field, candidates.values)
            features.append(candidates.features)
            groups.append(group_count + own_groups)
            right.append(is_right)
            group_count += own_groups.max() + 1
    if not features:
        return np.zeros(BUCKETS, np.float32)
    return fit_buckets(
        np.concatenate(features), np.concatenate(right), _MENTION_VARIANCE, np.concatenate(groups)
    )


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
