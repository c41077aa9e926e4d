"""Training a whole model: its spans, its fields, and its links and attributes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from extraction.engines.learned.bundle import ModelPart
from extraction.engines.learned.encodings import Encodings, text_digest
from extraction.engines.learned.field_ranker import rankers_to_part
from extraction.engines.learned.field_trainer import Case, Counts, fit_ranker
from extraction.engines.learned.held_out import HeldOut, Outcome, score_held_out
from extraction.engines.learned.linker import fit_linker
from extraction.engines.learned.model import FIELD_TAGS, FIELDS, LINKS, SPANS, LearnedModel
from extraction.engines.learned.span_trainer import Progress, TrainingResult, stage_of, train_spans
from extraction.errors import InputError
from extraction.labels import Conventions, Label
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
    conventions: Conventions = _DEFAULT_CONVENTIONS,
    encoder: str = "",
    seed: int = 0,
    cache: Encodings | None = None,
    progress: Progress = lambda share: None,
) -> TrainingResult:
    """Learn what the documents hold. The same documents and seed, in any order, give the same model.

    Where `complete` is False, only a document's `spans` and `rejected` are known. `fields` are learned from
    the documents' values, which need no place. `held_out` documents' spans are scored and never learned from;
    all other scores are cross-validated. `chosen` holds the ids of documents that were picked for their
    doubt, which teach but are no evidence. `progress` is called often with the share that is done, and
    cancels by raising. Raises InputError if there is nothing to learn.
    """
    if not 0 <= seed < 2**63:
        raise InputError(f"The seed is a whole number from 0, not {seed}.")
    if len(fields) > MOST_FIELDS:
        raise InputError(f"A model learns up to {MOST_FIELDS} fields, not {len(fields)}. Choose some.")
    training = sorted(documents, key=lambda document: (text_digest(document.text), document.id or ""))
    names = {field.name for field in fields}
    filled = [
        field for field in fields if any((document.fields or {}).get(field.name) for document in training)
    ]
    if names:
        present = {span.label for document in training for span in document.spans or ()}
        wanted = sorted(present) if labels is None else labels
        labels = [label for label in wanted if label in present and label not in names]
    if names and not (labels or filled):
        raise InputError(
            f"There is nothing to learn from: no document has a value for {', '.join(sorted(names))}."
        )
    options: dict[str, Any] = {"chosen": chosen, "encoder": encoder, "seed": seed, "cache": cache}
    parts: dict[str, ModelPart] = {}
    predictions: tuple[HeldOut, ...] = ()
    scores, _ = score_held_out([], ())
    document_count = 0
    outcomes: list[Outcome] = []
    notes: list[str] = []
    counts: dict[str, list[tuple[str | None, Counts]]] = {}
    spans_share = 0.0  # Of the progress.
    if labels or not filled:
        spans_share = 0.5 if filled else 1.0
        learned = train_spans(
            training, held_out=held_out, labels=labels, progress=stage_of(progress, 0, spans_share), **options
        )
        parts |= learned.model.parts
        scores = learned.scores
        predictions = learned.predictions
        document_count = learned.documents
        notes += learned.notes
        outcomes += learned.outcomes
    if filled:
        with_values = [document for document in training if document.fields and document.text.strip()]
        cases = [Case.of(document, filled, conventions) for document in with_values]
        stage = stage_of(progress, spans_share, 1)
        field_parts, counts, of_fields = _train_fields(cases, filled, conventions, options, stage)
        parts |= field_parts
        outcomes += of_fields
        scores = scores | {"fields": _field_scores(counts)}
        document_count = max(document_count, len(cases))
        notes += _missing_value_notes(cases)
    notes += [
        f"No document has a value for {field.name}, so it was not learned."
        for field in fields
        if field not in filled
    ]
    if linker := fit_linker(training):
        parts[LINKS] = linker.to_part()
    progress(1)
    cells = {(id, name): cell for name, by_document in counts.items() for id, cell in by_document}
    return TrainingResult(
        LearnedModel(parts), scores, predictions, document_count, tuple(notes), cells, outcomes
    )


def _train_fields(
    cases: Sequence[Case],
    fields: Sequence[Label],
    conventions: Conventions,
    options: dict[str, Any],
    progress: Progress,
) -> tuple[dict[str, ModelPart], dict[str, Any], list[Outcome]]:
    """Return the parts for fields, each field's cross-validated counts, and the outcomes of their answers.

    A tagger finds mentions that no rule would, and says how much each looks like the field.
    """
    marked = [case.as_document() for case in cases]
    if not any(document.spans for document in marked):
        name, value = next(pair for case in cases for pair in case.missing_values())
        raise InputError(
            f"None of the known values is in its document, such as {value!r} for {name}. "
            "Check that the ids match, and that a field of dates or amounts has that type."
        )
    tagger = train_spans(marked, progress=stage_of(progress, 0, 0.7), **options)
    unseen = {held.document.text: held.spans for held in tagger.predictions}
    tagged = [(case, unseen.get(case.mentions.text, ())) for case in cases]
    rankers = []
    counts = {}
    outcomes = []
    for number, field in enumerate(fields):
        report_progress = partial(progress, 0.7 + 0.3 * number / len(fields))
        ranker, counts[field.name], own = fit_ranker(field, tagged, options["chosen"], report_progress)
        rankers.append(ranker)
        outcomes += own
    parts = {FIELDS: rankers_to_part(rankers, conventions), FIELD_TAGS: tagger.model.parts[SPANS]}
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
