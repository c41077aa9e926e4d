"""Training a whole model: its spans, its fields, and its links and attributes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from extraction.engines.learned.bundle import ModelPart
from extraction.engines.learned.class_features import Sentences
from extraction.engines.learned.class_trainer import (
    TrainedClassifier,
    choices_of,
    example_of,
    fit_classifier,
    with_its_choices,
)
from extraction.engines.learned.classifier import classifiers_to_part
from extraction.engines.learned.encodings import Encodings, text_digest
from extraction.engines.learned.field_ranker import rankers_to_part
from extraction.engines.learned.field_trainer import Case, Counts, fit_ranker, needs_a_tagger
from extraction.engines.learned.held_out import HeldOut, Outcome, score_held_out
from extraction.engines.learned.linker import fit_linker
from extraction.engines.learned.model import CLASSES, FIELD_TAGS, FIELDS, LINKS, SPANS, LearnedModel
from extraction.engines.learned.span_trainer import Progress, TrainingResult, stage_of, train_spans
from extraction.engines.learned.word_features import read_words
from extraction.errors import InputError
from extraction.labels import TABLE, Conventions, Label
from extraction.records.choices import ChoiceList
from extraction.records.names import field_of, is_column
from extraction.scoring.metrics.fields import shares_of
from extraction.spans import Document

MOST_FIELDS = 50
_DEFAULT_CONVENTIONS = Conventions()


def train(
    documents: Iterable[Document],
    *,
    held_out: Iterable[Document] = (),
    chosen: Collection[str] = (),
    labels: Sequence[str] | None = None,
    fields: Sequence[Label] = (),
    lists: Mapping[str, ChoiceList] | None = None,
    conventions: Conventions = _DEFAULT_CONVENTIONS,
    encoder: str = "",
    seed: int = 0,
    cache: Encodings | None = None,
    progress: Progress = lambda share: None,
) -> TrainingResult:
    """Learn what the documents hold. The same documents and seed, in any order, give the same model.

    Where `complete` is False, only a document's `spans` and `rejected` are known. `fields` are learned from
    the documents' values, which need no place, except for tables and their columns. `lists` has the uploaded
    lists of choices by their fields' names, and a choice with no entries at all has those that the documents
    give it. `held_out` documents' spans are scored and never learned from; all other scores are
    cross-validated. `chosen` holds the ids of documents that were picked for their doubt, which teach but are
    no evidence. `progress` is called often with the share that is done, and cancels by raising. Raises
    InputError if there is nothing to learn.
    """
    if not 0 <= seed < 2**63:
        raise InputError(f"The seed is a whole number from 0, not {seed}.")
    names = {field.name for field in fields}
    fields = [field for field in fields if not is_column(field.name) and field.value_type != TABLE]
    if (count := sum(field.is_read for field in fields)) > MOST_FIELDS:
        raise InputError(f"A model learns up to {MOST_FIELDS} fields, not {count}. Choose some.")
    training = sorted(documents, key=lambda document: (text_digest(document.text), document.id or ""))
    with_values = [document for document in training if document.fields and document.text.strip()]
    answered = [
        field for field in fields if any((document.fields or {}).get(field.name) for document in with_values)
    ]
    filled = [field for field in answered if field.is_read]
    judged = [field for field in answered if not field.is_read]
    if names:
        present = {span.label for document in training for span in document.spans or ()}
        wanted = sorted(present) if labels is None else labels
        labels = [label for label in wanted if label in present and field_of(label) not in names]
    if names and not (labels or answered):
        if not fields:
            raise InputError("There is nothing to learn from: the columns of a table are not learned.")
        lacking = ", ".join(sorted(field.name for field in fields))
        raise InputError(f"There is nothing to learn from: no document has a value for {lacking}.")
    options: dict[str, Any] = {"chosen": chosen, "encoder": encoder, "seed": seed, "cache": cache}
    parts: dict[str, ModelPart] = {}
    predictions: tuple[HeldOut, ...] = ()
    scores, _ = score_held_out([], ())
    document_count = 0
    outcomes: list[Outcome] = []
    notes: list[str] = []
    counts: dict[str, list[tuple[str | None, Counts]]] = {}
    classes_share = 0.0  # Of the progress.
    if judged:
        classes_share = 0.2 if labels or filled else 1.0
        stage = stage_of(progress, 0, classes_share)
        trained, notes = _train_classes(with_values, judged, lists or {}, chosen, stage)
        if not (trained or labels or filled):
            raise InputError(f"There is nothing to learn. {' '.join(notes)}")
        if trained:
            parts[CLASSES] = classifiers_to_part([own.classifier for own in trained])
        counts |= {own.classifier.field.name: own.counts for own in trained}
        outcomes += [outcome for own in trained for outcome in own.outcomes]
    progress_of_rest = stage_of(progress, classes_share, 1)
    spans_share = 0.0  # Of the rest.
    if labels or not answered:
        spans_share = 0.5 if filled else 1.0
        stage = stage_of(progress_of_rest, 0, spans_share)
        learned = train_spans(training, held_out=held_out, labels=labels, progress=stage, **options)
        parts |= learned.model.parts
        scores = learned.scores
        predictions = learned.predictions
        document_count = learned.documents
        notes += learned.notes
        outcomes += learned.outcomes
    if filled:
        cases = [Case.of(document, filled, conventions) for document in with_values]
        if CLASSES not in parts or any(case.placed(field) for case in cases for field in filled):
            stage = stage_of(progress_of_rest, spans_share, 1)
            field_parts, field_counts, of_fields = _train_fields(cases, filled, conventions, options, stage)
            parts |= field_parts
            counts |= field_counts
            outcomes += of_fields
        notes += _missing_value_notes(cases)
    if counts:
        in_order = {field.name: counts[field.name] for field in fields if field.name in counts}
        scores = scores | {"fields": _field_scores(in_order)}
        document_count = max(document_count, len(with_values))
    notes += [
        f"No document has a value for {field.name}, so it was not learned."
        for field in fields
        if field not in answered
    ]
    if linker := fit_linker(training):
        parts[LINKS] = linker.to_part()
    progress(1)
    cells = {(id, name): cell for name, by_document in counts.items() for id, cell in by_document}
    return TrainingResult(
        LearnedModel(parts), scores, predictions, document_count, tuple(notes), cells, outcomes
    )


def _train_classes(
    documents: Sequence[Document],
    fields: Sequence[Label],
    lists: Mapping[str, ChoiceList],
    chosen: Collection[str],
    progress: Progress,
) -> tuple[list[TrainedClassifier], list[str]]:
    """Return the classifiers of choices and yes-or-no fields, and notes on what was not learned."""
    read = []
    for document in documents:
        progress(0)
        words = read_words(document.text)
        read.append((document, words, Sentences.of(words)))
    trained = []
    notes = []
    for number, field in enumerate(fields):
        report_progress = partial(progress, number / len(fields))
        field = field if field.name in lists else with_its_choices(field, documents)
        choices = choices_of(field, lists)
        examples = []
        for document, words, sentences in read:
            report_progress()
            if example := example_of(field, choices, document, words, sentences):
                examples.append(example)
        if strange := sum(field.name in (document.fields or {}) for document in documents) - len(examples):
            notes.append(
                f"Documents whose {field.name} is none of its choices, and was not learned: {strange}."
            )
        if not any(example.known.keys() - {None} for example in examples):
            continue
        own = fit_classifier(field, choices, examples, chosen, report_progress)
        if own.is_worse_than_its_list:
            notes.append(f"{field.name} is left to its list, whose own matching was right more often.")
        else:
            trained.append(own)
    return trained, notes


def _train_fields(
    cases: Sequence[Case],
    fields: Sequence[Label],
    conventions: Conventions,
    options: dict[str, Any],
    progress: Progress,
) -> tuple[dict[str, ModelPart], dict[str, Any], list[Outcome]]:
    """Return the parts for fields, each field's cross-validated counts, and the outcomes of their answers.

    For the fields that need one, a tagger finds mentions that no rule would, and says how likely each is.
    """
    if not any(case.placed(field) for case in cases for field in fields):
        name, value = next(pair for case in cases for pair in case.missing_values())
        raise InputError(
            f"None of the known values is in its document, such as {value!r} for {name}. "
            "Check that the ids match, and that a field of dates or amounts has that type."
        )
    parts = {}
    unseen = {}
    if to_tag := [field for field in fields if needs_a_tagger(field, cases)]:
        marked = [case.as_document(to_tag) for case in cases]
        tagger = train_spans(marked, progress=stage_of(progress, 0, 0.7), **options)
        parts[FIELD_TAGS] = tagger.model.parts[SPANS]
        unseen = {held.document.text: held.spans for held in tagger.predictions}
        progress = stage_of(progress, 0.7, 1)
    tagged = [(case, unseen.get(case.mentions.text, ())) for case in cases]
    rankers = []
    counts = {}
    outcomes = []
    for number, field in enumerate(fields):
        report_progress = partial(progress, number / len(fields))
        ranker, counts[field.name], own = fit_ranker(field, tagged, options["chosen"], report_progress)
        rankers.append(ranker)
        outcomes += own
    parts[FIELDS] = rankers_to_part(rankers, conventions)
    return parts, counts, outcomes


def _field_scores(counts: Mapping[str, Sequence[tuple[str | None, Counts]]]) -> dict[str, Any]:
    def scores_of(cells: Sequence[Counts]) -> dict[str, Any]:
        return shares_of(
            sum(cell.known for cell in cells),
            sum(cell.given for cell in cells),
            sum(cell.right for cell in cells),
        )

    by_field = {name: [cell for _, cell in by_document] for name, by_document in counts.items()}
    overall = scores_of([cell for cells in by_field.values() for cell in cells])
    return overall | {"labels": {name: scores_of(cells) for name, cells in by_field.items()}}


def _missing_value_notes(cases: Sequence[Case]) -> list[str]:
    """Say which documents lack a known value. A note is kept with its model, so it quotes none of them."""
    lacking: dict[str, list[str]] = {}
    for case in cases:
        for name, _ in case.missing_values():
            lacking.setdefault(name, []).append(case.id or "one with no id")
    return [
        f"Known values of {name} that are not in their document, and were not learned: {len(ids)}, "
        f"in {', '.join(dict.fromkeys(ids))}."
        for name, ids in lacking.items()
    ]
