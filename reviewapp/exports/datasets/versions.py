"""Making a version of a dataset. docs/reference/datasets.md defines its hash."""

import hashlib
import json
import re
import secrets
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import orjson
from django.db import connection, transaction
from django.db.models import Max

from extraction import spans as values
from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.db.tables import copy_rows, reserve_ids, storable
from reviewapp.documents.models import Document
from reviewapp.exports.contents import eval_entries
from reviewapp.exports.datasets.references import frozen_references
from reviewapp.exports.models import SPLITS, Dataset, Entry
from reviewapp.operations import lifecycle
from reviewapp.operations.models import Operation
from reviewapp.projects.models import Project
from reviewapp.projects.schemas import schema_of
from reviewapp.review.models import Span

MAX_DESCRIPTION = 5_000
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,59}")
_BATCH = 500

_HASH = """
SELECT encode(sha256(convert_to(coalesce(string_agg(digest, '' ORDER BY digest), ''), 'UTF8')), 'hex')
FROM datasets_entry WHERE dataset_id = %s
"""
_SPLITS = """
SELECT split, count(*), count(*) FILTER (WHERE complete), sum(jsonb_array_length(spans)),
       sum(jsonb_array_length(rejected))
FROM datasets_entry WHERE dataset_id = %s GROUP BY 1
"""
_LABELS = """
SELECT span->>'label', split, span->>'settled', count(*)
FROM datasets_entry, jsonb_array_elements(spans) span WHERE dataset_id = %s GROUP BY 1, 2, 3
"""
_COUNTED = ("documents", "complete", "spans", "rejected")


def start_freezing(
    *, project: Project, user: User, name: str, description: str, complete_only: bool, key: str | None = None
) -> Operation:
    _check_wording(name, description)
    arguments = {"name": name, "description": storable(description), "complete_only": complete_only}
    return lifecycle.start("dataset.freeze", project=project, user=user, arguments=arguments, key=key)


@transaction.atomic
def freeze(
    *,
    project: Project,
    user: User,
    name: str,
    description: str = "",
    complete_only: bool = False,
    progress: Callable[[int], None] = lambda done: None,
) -> Dataset:
    """Store the eval set as the next version of `name`."""
    _check_wording(name, description)
    lock_datasets(project.id)
    [dataset_id] = reserve_ids(Dataset, 1)
    digested = (
        (
            document_id,
            _digest(document),
            document.spans,
            document.rejected,
            frozen_references(document),
            document.complete,
        )
        for document_id, document in eval_entries(project)
        if document.complete or not complete_only
    )
    done = 0
    while batch := list(islice(digested, _BATCH)):
        columns = "dataset_id document_id split spans rejected beyond complete digest"
        copy_rows(Entry, columns, list(_rows(dataset_id, batch)))
        progress(done := done + len(batch))
    if not Entry.objects.filter(dataset=dataset_id).exists():
        missing = "No document has been read in full" if complete_only else "Nobody has decided a span"
        raise InputError(f"{missing} yet, so there is nothing to freeze.")
    guidelines = dict(project.labels.values_list("name", "description"))
    schema = json.dumps(found.as_json()) if (found := schema_of(project)) else ""
    about = {"description": storable(description), "guidelines": guidelines, "schema": schema}
    dataset = close(dataset_id, project, user, name, **about)
    chain.append(project, "dataset.frozen", actor=user.username, data=audited(dataset))
    return dataset


def _check_wording(name: str, description: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(
            "A dataset's name has up to 60 lower-case letters, digits, dots, hyphens and underscores, "
            "and begins with a letter or digit, such as contracts-2027."
        )
    if len(description) > MAX_DESCRIPTION:
        raise InputError(f"The description is longer than {MAX_DESCRIPTION:,} characters.")


def lock_datasets(project_id: int) -> None:
    """Freezing and erasure take turns, so that no new version holds a document that is being erased."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('datasets'), %s::int)", [project_id])


def close(dataset_id: int, project: Project, user: User, name: str, **fields: Any) -> Dataset:
    """Write the dataset whose entries are in place. From then on the database refuses more."""
    with connection.cursor() as cursor:
        cursor.execute(_HASH, [dataset_id])
        content_hash = cursor.fetchone()[0]
    latest = project.datasets.filter(name=name).aggregate(version=Max("version", default=0))["version"]
    return project.datasets.create(
        id=dataset_id,
        name=name,
        version=latest + 1,
        content_hash=content_hash,
        salt=secrets.token_hex(16),
        summary=_summary(dataset_id),
        created_by=user,
        **fields,
    )


def audited(dataset: Dataset) -> dict[str, Any]:
    """The hash is sealed, or it would confirm a guess at a text after that had been erased."""
    return {
        "dataset": dataset.id,
        "name": dataset.name,
        "version": dataset.version,
        "entries": dataset.summary["total"]["documents"],
        "content_hash": chain.seal(dataset.salt, dataset.content_hash),
    }


def describe(dataset: Dataset) -> dict[str, Any]:
    """As the API gives it."""
    own = ("id", "name", "version", "description", "withdrawn_at", "created_at")
    return (
        {name: getattr(dataset, name) for name in own}
        | dataset.summary
        | {
            "content_hash": dataset.content_hash or None,
            "replaces": dataset.replaces and dataset.replaces.version,
            "replaced_by": dataset.replacement.version if hasattr(dataset, "replacement") else None,
            "created_by": dataset.created_by.username,
        }
    )


def _digest(document: values.Document) -> str:
    def marks(spans: Iterable[values.Span] | None) -> list[str]:
        return sorted(orjson.dumps([s.start, s.end, s.label, s.parts, s.value]).decode() for s in spans or ())

    line = [document.id, document.text, document.complete, marks(document.spans), marks(document.rejected)]
    return hashlib.sha256(orjson.dumps([*line, *frozen_references(document)])).hexdigest()


def _rows(dataset_id: int, batch: list[Any]) -> Iterator[tuple[Any, ...]]:
    ids = [document_id for document_id, *_ in batch]
    documents = Document.objects.only("digest").in_bulk(ids)
    unseen = Span.objects.filter(document__in=ids, settled__in=[Span.Settled.BULK, Span.Settled.IMPORT])
    places = unseen.values_list("document", "start", "end", "label", "status", "settled")
    settled = {row[:-1]: row[-1] for row in places}

    def stored(document_id: int, spans: Iterable[values.Span]) -> str:
        marks = [
            {"start": s.start, "end": s.end, "label": s.label, "parts": s.parts, "value": s.value}
            | {"settled": settled.get((document_id, s.start, s.end, s.label, s.status), "person")}
            for s in spans
        ]
        return orjson.dumps(marks).decode()

    for document_id, digest, spans, rejected, beyond, complete in batch:
        marks = (stored(document_id, spans), stored(document_id, rejected), orjson.dumps(beyond).decode())
        yield dataset_id, document_id, documents[document_id].split, *marks, complete, digest


def _summary(dataset_id: int) -> dict[str, Any]:
    splits = {split: dict.fromkeys(_COUNTED, 0) for split in SPLITS}
    labels: dict[str, dict[str, int]] = {}
    settled = {"person": 0, "bulk": 0, "import": 0}
    with connection.cursor() as cursor:
        cursor.execute(_SPLITS, [dataset_id])
        splits |= {split: dict(zip(_COUNTED, counts, strict=True)) for split, *counts in cursor}
        cursor.execute(_LABELS, [dataset_id])
        for label, split, how, count in cursor:
            labels.setdefault(label, dict.fromkeys(SPLITS, 0))[split] += count
            settled[how] += count
    total = {name: sum(counts[name] for counts in splits.values()) for name in _COUNTED}
    return {"total": total, "splits": splits, "labels": labels, "settled": settled}
