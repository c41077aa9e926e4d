"""Finding a dataset, and giving it out as a file."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.template.loader import render_to_string
from django.utils.http import content_disposition_header

from extraction import spans as values
from extraction.errors import InputError
from extraction.records.cells import cells_in, with_record
from extraction.records.rows import renumbered, rows_among
from extraction.records.schema import Schema
from extraction.spans import Status, quote
from reviewapp.accounts.models import User
from reviewapp.errors import ConflictError
from reviewapp.exports.contents import BATCH_CHARACTERS
from reviewapp.exports.datasets.references import with_references
from reviewapp.exports.downloads import download_unchanged
from reviewapp.exports.models import SPLITS, Dataset, Entry
from reviewapp.projects.models import Project
from reviewapp.review.shapes import as_parts
from reviewapp.runs.batches import groups


def datasets_of(project: Project) -> QuerySet[Dataset]:
    return project.datasets.select_related("created_by", "replaces", "replacement").order_by(
        "name", "-version"
    )


def find_dataset(project: Project, name: str, version: int) -> Dataset:
    if "\0" not in name and (dataset := datasets_of(project).filter(name=name, version=version).first()):
        return dataset
    raise Http404("The project has no such dataset, or no such version of it.")


def download_dataset(dataset: Dataset, user: User, split: str, format: str) -> StreamingHttpResponse:
    """An empty `split` means all of them."""
    if split and split not in SPLITS:
        raise InputError(f"The splits are {', '.join(SPLITS)}.")
    _require_standing(dataset)
    name = "-".join(filter(None, (dataset.name, f"v{dataset.version}", split)))
    frozen = documents(dataset, split)
    if dataset.schema:
        frozen = map(partial(_with_record, Schema.from_json(json.loads(dataset.schema))), frozen)
    return download_unchanged(dataset.project, user, name, frozen, format)


def download_card(dataset: Dataset) -> HttpResponse:
    _require_standing(dataset)
    card = render_to_string("datasets/card.md", {"dataset": dataset, **card_tables(dataset)})
    name = f"{dataset.project.slug}-{dataset.name}-v{dataset.version}.md"
    headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
    return HttpResponse(card, content_type="text/markdown; charset=utf-8", headers=headers)


def card_tables(dataset: Dataset) -> dict[str, Any]:
    """In order, which jsonb does not keep."""
    summary = dataset.summary
    splits = [(split, summary["splits"][split]) for split in SPLITS]
    labels = [
        (label, summary["labels"].get(label, dict.fromkeys(SPLITS, 0)), dataset.guidelines.get(label, ""))
        for label in sorted({*summary["labels"], *dataset.guidelines})
    ]
    return {"splits": [*splits, ("all", summary["total"])], "labels": labels}


def documents(dataset: Dataset, split: str = "") -> Iterator[values.Document]:
    entries = dataset.entries.filter(**{"split": split} if split else {}).order_by("document_id")
    last = 0
    while sizes := dict(entries.filter(document__gt=last).values_list("document", "document__length")[:1000]):
        for ids in groups(sizes, BATCH_CHARACTERS):
            yield from map(frozen_document, entries.filter(document__in=ids).select_related("document"))
        last = max(sizes)
    # An erasure during the download breaks it off, so that a part is not taken for the whole.
    dataset.refresh_from_db()
    _require_standing(dataset)


def _with_record(schema: Schema, document: values.Document) -> values.Document:
    cells = {
        name: [replace(one, status=Status.VERIFIED) for one in own]
        for name, own in cells_in(document).items()
    }
    return with_record(document, schema, renumbered(cells, rows_among(cells)))


def _require_standing(dataset: Dataset) -> None:
    if hasattr(dataset, "replacement"):
        version = dataset.replacement.version
        raise ConflictError(f"This version held a document that was erased. Version {version} replaces it.")
    if dataset.erased:
        raise ConflictError("This version was erased with its project.")
    if dataset.withdrawn_at:
        raise ConflictError("This version was withdrawn. An admin can reinstate it.")


def frozen_document(entry: Entry) -> values.Document:
    document = entry.document
    frozen = values.Document(
        document.text,
        document.name,
        json.loads(document.meta),
        tuple(_span(document.text, mark, Status.VERIFIED) for mark in entry.spans),
        rejected=tuple(_span(document.text, mark, Status.REJECTED) for mark in entry.rejected),
        complete=entry.complete,
        pages=tuple(document.pages),
    )
    return with_references(frozen, entry.beyond)


def _span(text: str, mark: dict[str, Any], status: Status) -> values.Span:
    start, end, parts = mark["start"], mark["end"], as_parts(mark["parts"])
    quoted = quote(text, start, end, parts)
    return values.Span(start, end, mark["label"], parts, mark["value"], text=quoted, status=status)
