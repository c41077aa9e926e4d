"""Training the classifiers of choices and of yes-or-no fields, from documents whose answers are known."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import rel_entr

from extraction.engines.learned.class_features import Class, Cues, Rows, Sentences, Spellings
from extraction.engines.learned.classifier import (
    PRIOR,
    YES_AND_NO,
    Classifier,
    ClassScorer,
    Judgement,
    Odds,
    answer_of,
    has_list,
)
from extraction.engines.learned.field_ranker import choice_groups
from extraction.engines.learned.field_trainer import Counts
from extraction.engines.learned.held_out import LEAST_PREDICTIONS, Outcome, is_supported
from extraction.engines.learned.word_features import Words
from extraction.labels import BOOLEAN, Label
from extraction.logit import fit_logit
from extraction.records.choices import ChoiceList
from extraction.spans import Document

_FOLDS = 5
_MOST_CLASSES = 100  # The commonest. Any other entry is found only where the text spells it.
_MOST_CUES = 200  # For each class.
_LEAST_STRENGTH = 3.84  # Of a cue, as a G statistic: chance alone gives that to one term in twenty.
_CUE_VARIANCE = 4.0
_BIAS_VARIANCE = 4.0
_SPELLING_VARIANCE = 0.3
_CALIBRATOR_VARIANCE = 0.3
_SENTENCE_BIAS = -3.0  # With no evidence, a sentence adds this little to its class's usual log odds.


@dataclass(frozen=True, slots=True)
class Example:
    """A document whose answer for one field is known."""

    document: Document
    sentences: Sentences
    spellings: Spellings
    known: dict[Class, np.ndarray]  # Each of its classes, with any sentences that were given as evidence.

    def quoted_terms(self, value: Class) -> np.ndarray:
        """Return the terms of a class's evidence, once for each sentence that has them."""
        return self.sentences.terms[np.isin(self.sentences.sentence_of, self.known.get(value, ()))]

    def right(self, rows: Rows) -> np.ndarray:
        """Any row of a known class is right, unless some are in its evidence. Then only those are."""
        right = np.zeros(len(rows.class_of), bool)
        for value, evidence in self.known.items():
            if value in rows.classes:
                own = rows.class_of == rows.classes.index(value)
                quoted = own & np.isin(rows.sentence_of, evidence)
                right |= quoted if quoted.any() else own
        return right


class TrainedClassifier(NamedTuple):
    classifier: Classifier
    counts: list[tuple[str | None, Counts]]  # Cross-validated, with the id of each document not `chosen`.
    outcomes: list[Outcome]  # Of its values in those documents, if it is supported.
    is_worse_than_its_list: bool  # The entry that a text names most is right more often.


def with_its_choices(field: Label, documents: Sequence[Document]) -> Label:
    """Give a choice that has no entries those that the documents have, each in its commonest spelling."""
    if not has_list(field):
        return field
    used = Counter(one.value for own in documents for one in (own.fields or {}).get(field.name, ()))
    by_spelling: dict[str, str] = {}
    for value, _ in used.most_common():
        by_spelling.setdefault(" ".join(value.casefold().split()), value)
    return replace(field, choices=tuple(sorted(by_spelling.values())))


def choices_of(field: Label, lists: Mapping[str, ChoiceList]) -> ChoiceList | None:
    """Return a choice's entries, and None for a yes or no."""
    if field.value_type == BOOLEAN:
        return None
    return (
        lists.get(field.name, ChoiceList({}))
        if has_list(field)
        else ChoiceList(dict.fromkeys(field.choices, ()))
    )


def example_of(
    field: Label, choices: ChoiceList | None, document: Document, words: Words, sentences: Sentences
) -> Example | None:
    """Return None if the document does not say, or gives a value that the field does not have."""
    given = (document.fields or {}).get(field.name)
    if given is None:
        return None
    spans = {span.id: span for span in document.spans or () if span.id}
    known: dict[Class, np.ndarray] = {}
    for one in given:
        value = choices.entry_for(one.value) if choices else one.value
        if value is None or not (choices or value in YES_AND_NO):
            return None
        # The place of a list's entry is mostly just its first mention, which nobody chose.
        span = None if has_list(field) else spans.get(one.span or "")
        known[value] = sentences.touching(span.start, span.end) if span else np.zeros(0, int)
    if not known and field.field == "one":
        known[None] = np.zeros(0, int)
    return Example(document, sentences, Spellings.of(field, choices, document.text, words), known)


def fit_classifier(
    field: Label,
    choices: ChoiceList | None,
    examples: Sequence[Example],
    chosen: Collection[str],
    report_progress: Callable[[], None],
) -> TrainedClassifier:
    """Every confidence is fitted, and every answer is scored, by a scorer that never saw its document."""
    texts: dict[str, int] = {}  # Copies of a text share a fold.
    folds = np.array([texts.setdefault(one.document.text, len(texts)) for one in examples]) % _FOLDS
    terms = _Terms(examples)
    scorers = []
    for fold in range(_FOLDS):
        report_progress()
        scorers.append(_fit_scorer(field, examples, terms, folds != fold))
    held_out = [
        (scorers[fold].odds(field, one.sentences, one.spellings), one)
        for one, fold in zip(examples, folds, strict=True)
    ]
    calibrators = [
        _fit_calibrator(field, [held_out[row] for row in np.flatnonzero(folds != fold)])
        for fold in range(_FOLDS)
    ]
    answered = [
        (one, answer_of(field, choices, odds.judgements(field, calibrators[fold])))
        for (odds, one), fold in zip(held_out, folds, strict=True)
        if one.document.id not in chosen
    ]
    marks = [
        (judgement, _is_right(judgement, answer, one), number)
        for number, (one, answer) in enumerate(answered)
        for judgement in answer
    ]
    wholly_right = sum(
        bool(answer) and _values(answer) == one.known.keys() - {None} for one, answer in answered
    )
    commonest = max(Counter(frozenset(one.known) for one, _ in answered).values(), default=0)
    table = np.array([(judgement.confidence, right, number) for judgement, right, number in marks], float)
    # Always giving the commonest answer can be well calibrated too, but would let every exception through.
    supported = len(answered) >= LEAST_PREDICTIONS and wholly_right > commonest and is_supported(*table.T)
    classifier = Classifier(
        replace(field, patterns=(), terms=(), required=False),
        _fit_scorer(field, examples, terms, np.ones(len(examples), bool)),
        _fit_calibrator(field, held_out),
        supported,
    )
    return TrainedClassifier(
        classifier,
        [(one.document.id, counted(one.known.keys() - {None}, _values(answer))) for one, answer in answered],
        [(judgement.confidence, right) for judgement, right, _ in marks if supported and judgement.value],
        has_list(field) and wholly_right < sum(_is_named_most(field, one) for one, _ in answered),
    )


def counted(known: Collection[Class], given: Collection[Class]) -> Counts:
    return Counts(len(known), len(given), sum(value in known for value in given))


def _values(answer: Sequence[Judgement]) -> set[Class]:
    return {judgement.value for judgement in answer} - {None}


def _is_right(judgement: Judgement, answer: Sequence[Judgement], example: Example) -> bool:
    """With no value, it says that the document has none but the answer's."""
    if judgement.value is None:
        return example.known.keys() - {None} <= _values(answer)
    return judgement.value in example.known


def _is_named_most(field: Label, example: Example) -> bool:
    """Return whether a list's own matching gives the right answer."""
    named = Counter(example.spellings.entries).most_common(1 if field.field == "one" else None)
    return {entry for entry, _ in named} == example.known.keys() - {None}


class _Terms:
    """Which documents have each term, from which the cues of any subset of them are chosen."""

    def __init__(self, examples: Sequence[Example]) -> None:
        self._examples = examples
        terms, counts = np.unique(
            np.concatenate([np.unique(one.sentences.terms) for one in examples]), return_counts=True
        )
        self._terms = terms[counts > 1]
        self._in_sentences = self._table([one.sentences.terms for one in examples])
        self._in_documents = self._in_sentences.sign()
        self._sentence_counts = np.array([len(one.sentences.edges) for one in examples])
        self._in_quotes: dict[Class, csr_array] = {}

    def cues(self, classes: Sequence[Class], taken: np.ndarray) -> tuple[Cues, np.ndarray]:
        """Return the terms that go most clearly with each class, and how surely each is more than chance."""
        terms, class_of, strengths = [np.zeros(0, np.uint64)], [np.zeros(0, int)], [np.zeros(0)]
        by_chance = 2 * np.log(len(self._terms) + 2)  # About the strongest of so many terms that say nothing.
        for index, value in enumerate(classes):
            has_class = np.array([value in one.known for one in self._examples])
            inside, outside = taken & has_class, taken & ~has_class
            if value is None or not outside.any():  # No value is what is left when nothing speaks for one.
                continue
            of_documents = _strength(
                inside @ self._in_documents, inside.sum(), outside @ self._in_documents, outside.sum()
            )
            strength = np.maximum(of_documents, self._strength_in_quotes(value, inside, outside))
            best = np.argsort(-strength, kind="stable")[:_MOST_CUES]
            best = best[strength[best] >= _LEAST_STRENGTH]
            terms.append(self._terms[best])
            class_of.append(np.full(len(best), index))
            strengths.append(strength[best])
        sureness = np.concatenate(strengths) / (np.concatenate(strengths) + by_chance)
        return Cues(classes, np.concatenate(terms), np.concatenate(class_of)), sureness

    def _strength_in_quotes(self, value: Class, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
        """Compare a class's evidence with other documents' sentences, which tells more than whole texts."""
        if value not in self._in_quotes:
            quoted = [np.unique(one.quoted_terms(value)) for one in self._examples]
            self._in_quotes[value] = self._table(quoted)
        quotes = self._in_quotes[value]
        return _strength(
            inside @ quotes,
            (inside & (quotes.sum(axis=1) > 0)).sum(),
            outside @ self._in_sentences,
            outside @ self._sentence_counts,
        )

    def _table(self, of_each: Sequence[np.ndarray]) -> csr_array:
        """Return documents x terms, with how often each is listed."""
        terms = np.concatenate(of_each)
        rows = np.repeat(np.arange(len(of_each)), [len(own) for own in of_each])
        is_kept = np.isin(terms, self._terms)
        places = rows[is_kept], np.searchsorted(self._terms, terms[is_kept])
        return csr_array((np.ones(is_kept.sum()), places), (len(of_each), len(self._terms)))


def _strength(inside: np.ndarray, inside_of: int, outside: np.ndarray, outside_of: int) -> np.ndarray:
    """Return each term's G statistic from its counts, or 0 unless it recurs inside and is commoner there."""
    strength = np.zeros(len(inside))
    is_likelier = (inside > 1) & (inside * outside_of > outside * inside_of)
    share = (inside + outside)[is_likelier] / (inside_of + outside_of)
    for count, total in ((inside[is_likelier], inside_of), (outside[is_likelier], outside_of)):
        expected = total * share
        strength[is_likelier] += 2 * (rel_entr(count, expected) + rel_entr(total - count, total - expected))
    return strength


def _fit_scorer(
    field: Label, all_examples: Sequence[Example], terms: _Terms, taken: np.ndarray
) -> ClassScorer:
    examples = [one for one, is_taken in zip(all_examples, taken, strict=True) if is_taken]
    uses = Counter(value for one in examples for value in one.known)
    classes = [value for value, _ in uses.most_common(_MOST_CLASSES)]
    counts = np.array([uses[value] for value in classes], float)
    # The odds are against a document that lacks the entry, or else against a class that was not learned.
    against = len(examples) - counts if field.field == "many" else uses.total() - counts.sum()
    usual = np.log(counts / (against + 1))
    cues, sureness = terms.cues(classes, taken)
    weights = np.zeros(cues.width, np.float32)
    weights[: cues.first_cue] = np.concatenate([usual, usual + _SENTENCE_BIAS])
    variance = np.full(cues.width, _SPELLING_VARIANCE)
    variance[: cues.first_cue] = _BIAS_VARIANCE
    variance[cues.first_cue : cues.first_bucket] = _CUE_VARIANCE * sureness**2
    rows = [cues.rows(one.sentences, one.spellings) for one in examples]
    if any(own.classes for own in rows):
        table = vstack([own.table for own in rows], format="csr")
        used = np.unique(table.indices)
        scale = np.sqrt(variance[used]).astype(np.float32)  # Parameters of one variance are fitted sooner.
        weights[used] += scale * fit_logit(
            csr_array(table[:, used] * scale),
            np.concatenate([one.right(own) for one, own in zip(examples, rows, strict=True)]),
            groups=_groups(field, [own.class_of for own in rows]),
            offset=table @ weights,
        )
    return ClassScorer(cues, weights, usual)


def _fit_calibrator(field: Label, held_out: Sequence[tuple[Odds, Example]]) -> np.ndarray:
    if not any(odds.classes for odds, _ in held_out):
        return PRIOR
    table = np.concatenate([odds.features for odds, _ in held_out])
    right = np.array([value in one.known for odds, one in held_out for value in odds.classes])
    groups = _groups(field, [np.arange(len(odds.classes)) for odds, _ in held_out])
    return PRIOR + fit_logit(table, right, groups=groups, offset=table @ PRIOR, variance=_CALIBRATOR_VARIANCE)


def _groups(field: Label, class_of: Sequence[np.ndarray]) -> np.ndarray:
    """Return the group of each row of these documents. In a set, each entry is a question of its own."""
    most = max(own.max(initial=0) for own in class_of) + 1
    return np.concatenate([number * most + choice_groups(field, own) for number, own in enumerate(class_of)])
