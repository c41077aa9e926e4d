"""A project's pipeline, and the run that stands for its settings."""

import hashlib
from collections.abc import Callable
from dataclasses import replace

import orjson
from django.db import connection
from django.db.models import Exists, OuterRef, Q

from extraction import spans
from extraction.engines import engine_class
from extraction.engines.base import Engine
from extraction.pipeline import Pipeline
from extraction.records.cells import Cells, with_record
from extraction.records.names import ByField, outside_tables, rows_of
from extraction.records.schema import Schema
from reviewapp.db.tables import storable
from reviewapp.documents.models import ABSENT, Document, Import
from reviewapp.projects.language_model.server_setup import server_in_force
from reviewapp.projects.models import Project
from reviewapp.projects.schemas import schema_of
from reviewapp.projects.trust import IMPORT
from reviewapp.review.models import Decision, Span
from reviewapp.review.records import cells_by_document
from reviewapp.review.shapes import current
from reviewapp.runs.layouts.examples import layout_engine
from reviewapp.runs.models import Reply, Run

MOST_EXAMPLES = 20
LONGEST_EXAMPLE = 1_500

# By an engine's name: what an app above this one makes of it in a project, such as giving it a model.
OWN_ENGINES: dict[str, Callable[[Project, Engine], Engine]] = {}


def pipeline_of(project: Project, *, engines: bool = True) -> Pipeline:
    """It flags no source as unproven: the router does that, so that a new policy needs no new run."""
    names = project.engines if engines else {}
    remote = any(engine_class(name).remote for name in names)
    examples, server = (few_shot_examples(project), server_in_force()) if remote else ([], None)
    stored = list(project.labels.all())
    labels = [label.spec for label in stored]
    pipeline = Pipeline.of(
        names,
        labels,
        project.conventions,
        project.policy.usual_threshold,
        examples,
        server=server,
        link_types=[kind.spec for kind in project.link_types.all()],
        attributes=[attribute.spec for attribute in project.attributes.all()],
        schema=schema_of(project, labels),
    )
    own = (OWN_ENGINES[e.name](project, e) if e.name in OWN_ENGINES else e for e in pipeline.engines)
    value_types = ByField((label.name, label.reads_as) for label in stored)
    remembered = layout_engine(project, pipeline.setup) if engines else []
    return replace(pipeline, engines=(*own, *remembered), value_types=value_types)


def engine_run(project: Project, pipeline: Pipeline) -> Run:
    run = unsaved_run(project, pipeline)
    defaults = {"engines": run.engines, "settings": run.settings}
    return project.runs.get_or_create(fingerprint=run.fingerprint, defaults=defaults)[0]


def unsaved_run(project: Project, pipeline: Pipeline) -> Run:
    versions = {engine.name: engine.version for engine in pipeline.engines}
    settings = {
        "engines": {engine.name: engine.settings for engine in pipeline.engines},
        "labels": {label.name: label.value_type for label in pipeline.setup.labels or ()},
        "conventions": {"date_order": project.date_order, "currency": project.currency},
    }
    if pipeline.fields:
        settings["fields"] = {
            own.name: [own.field, own.required, own.description, *own.choices] for own in pipeline.fields
        }
    fingerprint = hashlib.sha256(orjson.dumps([versions, settings], option=orjson.OPT_SORT_KEYS)).hexdigest()
    return Run(fingerprint=fingerprint, engines=versions, settings=settings)


def import_run(upload: Import) -> Run:
    """All imports that name the same model are one run. Any other import is a run by itself."""
    model = upload.options.get("model")
    fingerprint = hashlib.sha256(f"model {model}".encode()).hexdigest() if model else f"import {upload.id}"
    defaults = {"engines": {IMPORT: model or ""}, "settings": {}, "upload": None if model else upload}
    return upload.project.runs.get_or_create(fingerprint=fingerprint, defaults=defaults)[0]


def few_shot_examples(project: Project) -> list[spans.Document]:
    """Short documents that a person read in full or approved, and settled, from the train split alone. The
    oldest come first, so that the prompt stays the same as more are reviewed."""
    approved = Decision.objects.filter(document=OuterRef("id"), action="approve")
    short = Document.objects.filter(project=project, length__lte=LONGEST_EXAMPLE)
    read = short.filter(Q(complete=True) | Exists(approved))
    settled = read.exclude(state__in=ABSENT).exclude(answers__status=Span.Status.NEEDS_REVIEW)
    chosen = [own for own in settled.order_by("id")[: 2 * MOST_EXAMPLES] if own.split == "train"]
    schema = schema_of(project)
    cells = cells_by_document([document.id for document in chosen]) if schema else {}
    examples = []
    for document in chosen:
        example = spans.Document(
            document.text, spans=_verified_spans(document) if document.complete else None
        )
        if schema and _is_verified(schema, cells[document.id]):
            example = with_record(example, schema, cells[document.id])
        if example.spans is not None or example.record is not None:
            examples.append(example)
    return examples[:MOST_EXAMPLES]


def _verified_spans(document: Document) -> tuple[spans.Span, ...]:
    verified = Span.within(document).filter(status=Span.Status.VERIFIED).select_related("prediction")
    return tuple(current(span, document.text) for span in verified.order_by("start"))


def _is_verified(schema: Schema, cells: Cells) -> bool:
    """A record with a field that nobody has checked would teach a model its own answer, or a false null."""
    rows = {row for name, own in cells.items() if any(one.value for one in own) for row in rows_of(name)}
    names = [*outside_tables(schema.labels), *(name for row in rows for name in schema.cells_of_row(row))]
    statuses = ({one.status for one in cells.get(name, ())} for name in names)
    return all(own == {Span.Status.VERIFIED} for own in statuses)


class StoredReplies:
    """A document's ReplyStore. Its threads take turns on the worker's own connection."""

    def __init__(self, document: Document) -> None:
        connection.ensure_connection()
        self.document_id, self.postgres = document.id, connection.connection
        self.known = dict(Reply.objects.filter(document=document).values_list("key", "reply"))

    def get(self, key: str) -> str | None:
        return self.known.get(key)

    def put(self, key: str, reply: str) -> None:
        self.known[key] = reply
        # The lock makes it wait for an erasure under way, which must not be followed by a quotation.
        with self.postgres.cursor() as cursor:
            cursor.execute(
                "INSERT INTO runs_reply (document_id, key, reply) SELECT id, %s, %s FROM documents_document "
                "WHERE id = %s AND state NOT IN ('removed', 'erased') FOR SHARE ON CONFLICT DO NOTHING",
                [key, storable(reply), self.document_id],
            )
