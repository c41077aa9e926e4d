"""Training the rankers of fields, from documents whose values are known, with or without their places."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from extraction.engines.learned.field_candidates import Candidates, candidates_of
from extraction.engines.learned.field_ranker import PRIOR, FieldRanker, TopValues, tags_of
from extraction.engines.learned.held_out import holds_up
from extraction.engines.learned.softmax import BUCKETS, fit_cues
from extraction.engines.learned.word_features import Words, read_words
from extraction.fields.answers import FOUND
from extraction.fields.mentions import Choice, Mentions, Place
from extraction.fields.places import locate
from extraction.labels import Conventions, Label
from extraction.logit import fit_logit
from extraction.spans import Document, Span

_FOLDS = 5
_CUE_VARIANCE, _RERANKER_VARIANCE = 0.3, 0.3
_MOST_TAGGED = 3  # Mentions of one value that the tagger learns from. Later ones are mostly in passing.

Counts = tuple[int, int, int]  # Values that are known, that were given, and that were right.


@dataclass(frozen=True, slots=True)
class Case:
    """A document with known values."""

    id: str | None
    mentions: Mentions
    words: Words
    known: dict[str, dict[str, list[Place]]]  # By field and value: its mentions, if it has any.

    @classmethod
    def of(cls, document: Document, fields: Sequence[Label], conventions: Conventions) -> "Case":
        mentions, given = Mentions(document.text, conventions), document.fields or {}
        spans = {span.id: span for span in document.spans or () if span.id}

        def places(field: Label, value: str, span: Span | None) -> list[Place]:
            own = [(span.start, span.end)] if span else []
            return list(dict.fromkeys([*own, *locate(field, value, mentions)]))

        known = {
            field.name: {v.value: places(field, v.value, spans.get(v.span or "")) for v in given[field.name]}
            for field in fields
            if field.name in given
        }
        return cls(document.id, mentions, read_words(document.text), known)

    def is_example_of(self, field: Label) -> bool:
        """A value that is nowhere in the text says nothing of what is there."""
        values = self.known.get(field.name)
        return values is not None and (not values or any(values.values()))

    def right_keys(self, field: Label) -> set[str]:
        return {self.mentions.key(field, place) for own in self.known[field.name].values() for place in own}

    def marked(self) -> Document:
        """As the tagger learns from it."""
        spans = [
            Span(*place, name)
            for name, values in self.known.items()
            for own in values.values()
            for place in own[:_MOST_TAGGED]
        ]
        return Document(self.mentions.text, self.id, spans=tuple(spans))

    def unfound(self) -> Iterator[tuple[str, str]]:
        return ((name, value) for name, own in self.known.items() for value, at in own.items() if not at)


def fit_ranker(
    field: Label,
    cases: Sequence[tuple[Case, Sequence[Span]]],
    chosen: Collection[str],
    report_progress: Callable[[], None],
) -> tuple[FieldRanker, list[tuple[str | None, Counts]]]:
    """Each case comes with what a tagger that never saw it found. Also gives cross-validated counts."""
    cases = [pair for pair in cases if pair[0].is_example_of(field)]
    tags = [tags_of(spans, field.name) for _, spans in cases]
    right = [case.right_keys(field) for case, _ in cases]
    all_candidates = []
    for (case, _), own in zip(cases, tags, strict=True):
        report_progress()
        all_candidates.append(candidates_of(field, case.mentions, case.words, own))
    folds = np.arange(len(cases)) % _FOLDS
    members = []
    for fold in range(_FOLDS):
        report_progress()
        others = np.flatnonzero(folds != fold) if len(cases) > 1 else range(len(cases))
        members.append(_fit_cues(field, [(all_candidates[n], right[n]) for n in others]))
    top_values = [
        TopValues.of(candidates, members[fold][candidates.cues].sum(axis=1), own)
        for candidates, fold, own in zip(all_candidates, folds, tags, strict=True)
    ]
    examples = list(zip(top_values, right, strict=True))
    rerankers = [
        _fit_reranker(field, [examples[n] for n in np.flatnonzero(folds != k)]) for k in range(_FOLDS)
    ]
    fair = [n for n, (case, _) in enumerate(cases) if case.id not in chosen]
    choices = {n: top_values[n].choices(field, rerankers[folds[n]]) for n in fair}
    answers = [(c.confidence, c.key in right[n], n) for n in fair for c in _given(field, choices[n])]
    cells = [(cases[n][0].id, answered(field, cases[n][0], choices[n])) for n in fair]
    supported = bool(answers) and holds_up(*np.array(answers, float).T)
    spec = replace(field, patterns=(), terms=(), required=False)
    return FieldRanker(spec, np.mean(members, axis=0), _fit_reranker(field, examples), supported), cells


def answered(field: Label, case: Case, choices: Sequence[Choice]) -> Counts:
    known, given, right = len(case.known[field.name]), _given(field, choices), case.right_keys(field)
    return known, len(given), min(known, sum(choice.key in right for choice in given))


def _given(field: Label, choices: Sequence[Choice]) -> list[Choice]:
    return [choice for choice in choices[: 1 if field.field == "one" else None] if choice.confidence >= FOUND]


def _fit_cues(field: Label, cases: Sequence[tuple[Candidates, set[str]]]) -> np.ndarray:
    cues, groups, right, count = [], [], [], 0
    for candidates, keys in cases:
        is_right = np.array([key in keys for key in candidates.keys], bool)[candidates.values]
        if len(is_right) and (is_right.any() or not keys):
            own = candidates.values * (field.field == "many")
            cues.append(candidates.cues)
            groups.append(count + own)
            right.append(is_right)
            count += own.max() + 1
    if not cues:
        return np.zeros(BUCKETS, np.float32)
    return fit_cues(np.concatenate(cues), np.concatenate(groups), np.concatenate(right), _CUE_VARIANCE)


def _fit_reranker(field: Label, cases: Sequence[tuple[TopValues, set[str]]]) -> np.ndarray:
    cases = [pair for pair in cases if pair[0].keys]
    if not cases:
        return PRIOR
    groups = [100 * number + top_values.groups(field) for number, (top_values, _) in enumerate(cases)]
    right = np.array([key in keys for top_values, keys in cases for key in top_values.keys])
    table = np.concatenate([top_values.table for top_values, _ in cases])
    return PRIOR + fit_logit(
        table, right, groups=np.concatenate(groups), offset=table @ PRIOR, variance=_RERANKER_VARIANCE
    )
