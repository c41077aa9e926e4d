"""Marks a run's predictions against people's decisions: today's, or those frozen in a dataset."""

from collections import defaultdict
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
from reviewapp.datasets.models import Dataset, Entry
from reviewapp.documents.texts import documents_of
from reviewapp.projects.models import Project
from reviewapp.review.models import Decision, Prediction, Span
from reviewapp.review.shapes import as_parts
from reviewapp.runs.models import Pass

LATEST_DOCUMENTS = 2_000
_LATEST_CHARACTERS = 10_000_000
_BATCH = 100
_PLACE = ("start", "end", "label", "parts", "value")

Gold = tuple[int, list[values.Span], list[values.Span], bool]  # Document, verified, rejected, complete.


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
    for gold in (
        _frozen(project, scope.dataset, scope.split)
        if scope.dataset is not None
        else _live(project, scope.split)
    ):
        ids = [document for document, _, _, complete in gold if complete or not scope.complete]
        passes = Pass.objects.filter(document__in=ids).order_by("id")
        if scope.run is not None:
            passes = passes.filter(run=scope.run)
        if scope.engine:
            passes = passes.filter(run__engines__has_key=scope.engine)
        runs = dict(passes.values_list("document", "run"))
        predicted = defaultdict(list)
        for row in Prediction.objects.filter(document__in=runs).values("document", "run", "engines", *_PLACE):
            if row["run"] == runs[row["document"]] and (not scope.engine or scope.engine in row["engines"]):
                predicted[row["document"]].append(_span(row))
        stored = documents_of(project).filter(id__in=runs).values_list("id", "name", "text")
        texts = {document: (name, text) for document, name, text in stored}
        for document, verified, rejected, complete in gold:
            if document in texts:
                name, text = texts[document]
                truth = values.Document(
                    text, name, spans=(*verified,), rejected=(*rejected,), complete=complete, line=document
                )
                yield mark(truth, predicted[document])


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
    if not Dataset.objects.filter(project=project, id=dataset, withdrawn_at=None).exists():
        raise Http404("The project has no such dataset, or an erasure has withdrawn it.")
    entries = Entry.objects.filter(dataset=dataset).order_by("document")
    entries = entries.filter(split=split) if split else entries
    last = 0
    while batch := list(entries.filter(document__gt=last)[:_BATCH]):
        yield [(e.document_id, [*map(_span, e.spans)], [*map(_span, e.rejected)], e.complete) for e in batch]
        last = batch[-1].document_id


def _live(project: Project, split: str) -> Iterator[list[Gold]]:
    latest = Decision.objects.filter(project=project).exclude(source=Decision.Source.BULK).order_by("-id")
    recent = list(dict.fromkeys(latest.values_list("document", flat=True)[:20_000]))[:LATEST_DOCUMENTS]
    imported = Span.objects.filter(project=project, status="verified", settled=Span.Settled.IMPORT)
    truths = imported.order_by("-id").values_list("document", flat=True)[:20_000]
    recent = list(dict.fromkeys([*recent, *truths]))[:LATEST_DOCUMENTS]
    known = documents_of(project).only("length", "complete", "digest").in_bulk(recent)
    ids: list[int] = []
    characters = 0
    for document in (known[document] for document in recent if document in known):
        if split not in ("", document.split):
            continue
        characters += document.length
        if characters > _LATEST_CHARACTERS and ids:
            break
        ids.append(document.id)
    ids.sort()
    for batch in (ids[index : index + _BATCH] for index in range(0, len(ids), _BATCH)):
        spans: dict[tuple[int, str], list[values.Span]] = defaultdict(list)
        for row in Span.objects.filter(document__in=batch).values("document", "status", "settled", *_PLACE):
            unseen = row["settled"] == Span.Settled.BULK and not known[row["document"]].complete
            spans[row["document"], "bulk" if unseen else row["status"]].append(_span(row))
        gold = [
            (
                d,
                spans[d, "verified"],
                spans[d, "rejected"],
                known[d].complete and not spans[d, "needs_review"],
            )
            for d in batch
        ]
        yield [entry for entry in gold if any(entry[1:])]
