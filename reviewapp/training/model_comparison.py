"""Scoring a newly trained model beside the one in use."""

from collections.abc import Callable, Sequence

from extraction.engines.learned.class_trainer import counted
from extraction.engines.learned.encodings import Encodings
from extraction.engines.learned.field_trainer import Case, answered
from extraction.engines.learned.held_out import HeldOut
from extraction.engines.learned.model import LearnedModel
from extraction.engines.learned.span_trainer import TrainingResult
from extraction.records.schema import Schema
from extraction.scoring.metrics.fields import shares_of
from extraction.scoring.metrics.scores import mark, score
from extraction.spans import Flag, Span
from reviewapp.training.subprocess_training import Comparison, TrainingRequest

_MOST_COMPARED = 100  # Documents with fields.


def compare_spans(
    request: TrainingRequest, predictions: Sequence[HeldOut], cache: Encodings
) -> Comparison | None:
    """On the dev split if it was held out, or else on the documents read in full that are new to both."""
    in_use, dev = request.in_use, {document.id for document in request.held_out}
    if in_use is None:
        return None
    fair = [
        held
        for held in predictions
        if held.document.id not in in_use.trained_on | request.chosen
        and (held.document.id in dev if dev else held.document.complete)
    ]
    old = LearnedModel.load(in_use.data)

    def f1(found: Callable[[HeldOut], Sequence[Span]]) -> float:
        marks = [
            mark(held.document, [s for s in found(held) if Flag.NEAR_MISS not in s.flags]) for held in fair
        ]
        return score(marks)["exact"]["f1"] or 0.0

    def found_by_old(held: HeldOut) -> list[Span]:
        return list(old.predict(held.document.text, cache=cache))

    return Comparison(f1(lambda held: held.spans), f1(found_by_old), len(fair)) if fair else None


def compare_fields(request: TrainingRequest, result: TrainingResult, cache: Encodings) -> Comparison | None:
    """For a project of fields: on the latest documents that are new to the model in use."""
    if (in_use := request.in_use) is None:
        return None
    old, known = LearnedModel.load(in_use.data), in_use.trained_on | request.chosen
    now = [label for label in request.labels if label.field]
    fields = [
        field
        for field in old.fields
        if field.is_read and any(x.name == field.name and x.is_read for x in now)
    ]
    schema = Schema.from_labels(now).with_lists(request.lists.get)
    fair = [d for d in request.train if d.id not in known and d.fields][-_MOST_COMPARED:]
    counts = []
    for case in (Case.of(document, fields, request.conventions) for document in fair):
        rankings = old.rank(case.mentions, case.known, cache)
        for field in (field for field in fields if (case.id, field.name) in result.cells):
            counts.append(
                (*result.cells[case.id, field.name], *answered(field, case, rankings[field.name].choices))
            )
    for document in fair:
        for name, cell in old.judge(document.text, schema).items():
            if (document.id, name) in result.cells:
                right = [one.value for one in (document.fields or {})[name]]
                given = [one.value for one in cell if one.value is not None]
                counts.append((*result.cells[document.id, name], *counted(right, given)))
    if not counts:
        return None
    totals = [sum(column) for column in zip(*counts, strict=True)]
    new, current = (shares_of(*own)["f1"] or 0.0 for own in (totals[:3], totals[3:]))
    return Comparison(new, current, len(fair))
