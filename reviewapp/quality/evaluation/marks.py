"""Marks a run's predictions against people's decisions: today's, or those frozen in a dataset."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from django.http import Http404

from extraction import spans as values
from extraction.errors import InputError
from extraction.scoring.metrics.comparison import Change, Comparison, compare
from extraction.scoring.metrics.matches import ERRORS
from extraction.scoring.metrics.scores import Marked, mark
from reviewapp.documents.texts import documents_of
from reviewapp.exports.contents import eval_entries
from reviewapp.exports.datasets.references import answered_fields
from reviewapp.exports.models import Dataset, Entry
from reviewapp.projects.models import Project, Renaming
from reviewapp.review.models import Decision, Span
from reviewapp.review.shapes import as_parts
from reviewapp.runs.predictions import latest_passes, predictions_of

LATEST_DOCUMENTS = 2_000
_LATEST_CHARACTERS = 10_000_000
_LATEST_ROWS = 50_000
_BATCH = 100
_JUDGED = (Span.Status.VERIFIED, Span.Status.REJECTED)

# A document, its verified and its rejected spans, whether it is complete, and the fields that were answered.
Gold = tuple[int, list[values.Span], list[values.Span], bool, list[str]]


@dataclass(frozen=True)
class Scope:
    run: int | None = None  # None: the latest run over each document.
    engine: str = ""
    dataset: int | None = None  # None: today's decisions on the documents decided most recently.
    split: str = ""
    complete: bool = False  # Only documents that were read in full.


def marked(project: Project, scope: Scope) -> Iterator[Marked]:
    """Each gold document that the run went over. Its `line` is the document's row id."""
    if scope.run is not None and not project.runs.filter(id=scope.run).exists():
        raise Http404("The project has no such run.")
    removed = project.renamings.filter(new="").exclude(old__in=project.labels.values("name"))
    gone = set(removed.values_list("old", flat=True))
    for gold in (
        _frozen(project, scope.dataset, scope.split)
        if scope.dataset is not None
        else _live(project, scope.split)
    ):
        ids = [document for document, _, _, complete, _ in gold if complete or not scope.complete]
        predicted = predictions_of(latest_passes(ids, scope.run, scope.engine))
        stored = documents_of(project).filter(id__in=predicted).values_list("id", "name", "text")
        texts = {document: (name, text) for document, name, text in stored}
        for document, verified, rejected, complete, fields in gold:
            if document in texts:
                name, text = texts[document]
                truth = values.Document(
                    text, name, spans=(*verified,), rejected=(*rejected,), complete=complete, line=document
                )
                truth = replace(truth, fields=dict.fromkeys(fields, ()))
                own = (row for row in predicted[document] if not scope.engine or scope.engine in row.engines)
                yield mark(truth, [_span(vars(row)) for row in own if row.label not in gone])


def compare_runs(
    project: Project, before: Scope, after: Scope
) -> tuple[list[Marked], list[Marked], Comparison]:
    """On the documents that both runs went over."""
    old = {d.document.line: d for d in marked(project, before)}
    new = [d for d in marked(project, after) if d.document.line in old]
    shared = [old[d.document.line] for d in new]
    return shared, new, compare(shared, new)


def listed(
    project: Project, scope: Scope, baseline: int | None, kind: str, label: str, skip: int, limit: int
) -> list[Change]:
    """The errors of one kind (each as `after`), or what got "better" or "worse" since the baseline."""
    changes: Iterable[Change]
    if baseline is None:
        if kind not in ERRORS:
            raise InputError("Choose a baseline run to see what got better or worse.")
        documents: Iterable[Marked] = marked(project, scope)
    else:
        _, documents, comparison = compare_runs(project, replace(scope, run=baseline), scope)
    if kind in ERRORS:
        changes = (Change(d.document, None, m) for d in documents for m in d.matches if m.kind == kind)
    else:
        changes = comparison.better if kind == "better" else comparison.worse
    fitting = (c for c in changes if (m := c.after or c.before) and label in ("", m.span.label))
    return list(islice(fitting, min(skip, 10**9), min(skip, 10**9) + limit))


def _span(row: Any) -> values.Span:
    return values.Span(
        row["start"], row["end"], row["label"], as_parts(row.get("parts") or ()), row.get("value")
    )


def _frozen(project: Project, dataset: int, split: str) -> Iterator[list[Gold]]:
    """Its labels are read by their present names, which are those of the predictions."""
    frozen = Dataset.objects.filter(project=project, id=dataset, withdrawn_at=None).first()
    if frozen is None:
        raise Http404("The project has no such dataset, or it has been withdrawn.")
    while frozen.replaces:  # A replacement has the labels of the version that was frozen.
        frozen = frozen.replaces
    renamings = Renaming.since(project.id, frozen.created_at)

    def spans(marks: list[dict[str, Any]]) -> list[values.Span]:
        renamed = (mark | {"label": Renaming.follow(renamings, mark["label"])} for mark in marks)
        return [_span(mark) for mark in renamed if mark["label"]]

    def answered(entry: Entry) -> list[str]:
        return [Renaming.follow(renamings, name) for name in answered_fields(entry.beyond)]

    entries = Entry.objects.filter(dataset=dataset).order_by("document")
    entries = entries.filter(split=split) if split else entries
    last = 0
    while batch := list(entries.filter(document__gt=last)[:_BATCH]):
        yield [(e.document_id, spans(e.spans), spans(e.rejected), e.complete, answered(e)) for e in batch]
        last = batch[-1].document_id


def _live(project: Project, split: str) -> Iterator[list[Gold]]:
    """The eval set as it is exported, so that `evaluate` on the exports gives the same figures."""
    entries = eval_entries(project, _latest_documents(project, split))
    while batch := list(islice(entries, _BATCH)):
        yield [
            (id, [*(gold.spans or ())], [*(gold.rejected or ())], bool(gold.complete), [*(gold.fields or ())])
            for id, gold in batch
        ]


def _latest_documents(project: Project, split: str) -> list[int]:
    decided = Decision.objects.filter(project=project).order_by("-id").values_list("document", flat=True)
    spans = Span.objects.filter(project=project).order_by("-id")
    sources = [
        decided,
        *(spans.filter(status=status).values_list("document", flat=True) for status in _JUDGED),
        documents_of(project).filter(complete=True).order_by("-id").values_list("id", flat=True),
    ]
    recent = list(dict.fromkeys(id for source in sources for id in source[:_LATEST_ROWS]))[:LATEST_DOCUMENTS]
    known = documents_of(project).only("length", "digest").in_bulk(recent)
    ids: list[int] = []
    characters = 0
    for document in (known[document] for document in recent if document in known):
        if split not in ("", document.split):
            continue
        characters += document.length
        if characters > _LATEST_CHARACTERS and ids:
            break
        ids.append(document.id)
    return ids
