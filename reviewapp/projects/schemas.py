"""A project's schema. Its fields are labels, so every project of fields has one, given or not.

What was given is kept for all that a label cannot say: nesting, what may be null, limits and checks. Where a
label has since been added, changed or removed by itself, the schema follows it.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial

from extraction.labels import CHOICE, Label
from extraction.records.choices import ChoiceList
from extraction.records.schema import Schema
from reviewapp.db.rows import query
from reviewapp.projects.models import Project, StoredList, StoredSchema

_DIGEST = "SELECT digest FROM projects_storedschema WHERE project_id = %s"


def schema_of(project: Project, labels: Sequence[Label] | None = None) -> Schema | None:
    """None if the project has no fields. `labels` are its own, for a caller that has them at hand."""
    if labels is None:
        labels = [label.spec for label in project.labels.exclude(field="")]
    fields = tuple(replace(label, patterns=(), terms=()) for label in labels if label.field)
    if not fields:
        return None
    schema = _parsed(project.id, next((digest for (digest,) in query(_DIGEST, project.id)), ""), fields)
    has_lists = any(label.value_type == CHOICE and not label.choices for label in fields)
    return schema.with_lists(cache(partial(list_of, project.id))) if has_lists else schema


def store_schema(project: Project, schema: Schema) -> str:
    """Gives its digest. The caller makes the labels its fields."""
    text = json.dumps(schema.as_json())
    digest = hashlib.sha256(text.encode()).hexdigest()
    StoredSchema.objects.update_or_create(project=project, defaults={"text": text, "digest": digest})
    return digest


def list_of(project_id: int, field: str) -> ChoiceList | None:
    stored = StoredList.objects.filter(project=project_id, field=field).values_list("id", "digest").first()
    return _loaded(*stored) if stored else None


@lru_cache(maxsize=32)
def _parsed(project_id: int, digest: str, fields: tuple[Label, ...]) -> Schema:
    if not digest:
        return Schema.from_labels(fields)
    text = StoredSchema.objects.values_list("text", flat=True).get(project=project_id)
    return Schema.from_json(json.loads(text)).following(fields)


@lru_cache(maxsize=4)
def _loaded(id: int, digest: str) -> ChoiceList:
    return ChoiceList(json.loads(StoredList.objects.values_list("entries", flat=True).get(id=id)))
