"""Changing a project's schema, and the list of one of its choices."""

import hashlib
import json
from dataclasses import replace
from typing import BinaryIO

from django.db import transaction

from extraction.errors import InputError
from extraction.labels import CHOICE
from extraction.records.lists import read_list
from extraction.records.schema import Schema
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.errors import ConflictError
from reviewapp.projects import policies
from reviewapp.projects.models import Project
from reviewapp.projects.schemas import schema_of, store_schema
from reviewapp.projects.setup import store_label
from reviewapp.projects.signals import definitions_changed


@transaction.atomic
def change_schema(*, project: Project, user: User, schema: Schema) -> None:
    """It starts the operation by which the documents follow.

    A field is known by its path. The cells of one that the schema no longer has go out of sight, with what
    people decided, and come back if it does.
    """
    Project.objects.select_for_update(no_key=True).get(id=project.id)  # Before the trail, as a policy does.
    if project.renamings.filter(ended_at=None).exists():
        raise ConflictError("A label is being renamed or removed. Change the schema when that has ended.")
    before = {label.name: label for label in project.labels.all()}
    gone = [name for name, label in before.items() if label.field and name not in dict(schema.labels)]
    project.labels.filter(name__in=gone).delete()
    for name, label in schema.labels.items():
        own = before[name].spec if name in before else label
        store_label(project, replace(label, patterns=own.patterns, terms=own.terms))
    data = {"digest": store_schema(project, schema), "removed": gone, "checks": len(schema.checks)}
    data["added"] = [name for name in schema.labels if name not in before]
    definitions_changed.send(Project, project=project, user=user)
    chain.append(project, "schema.changed", actor=user.username, data=data)
    policies.guard_settings(project)


def save_list(*, project: Project, user: User, field: str, file: BinaryIO, name: str) -> int:
    """Give a choice its entries, in place of any that it had. Gives how many there are."""
    schema = schema_of(project)
    label = dict(schema.labels).get(field) if schema else None
    if schema is None or label is None or label.value_type != CHOICE:
        raise InputError(f"The project has no field {field[:100]!r} that is a choice.")
    entries = read_list(file, name)
    text = json.dumps(entries)
    digest = hashlib.sha256(text.encode()).hexdigest()
    with transaction.atomic():
        Project.objects.select_for_update(no_key=True).get(id=project.id)
        stored = {"entries": text, "size": len(entries), "digest": digest}
        project.lists.update_or_create(field=field, defaults=stored)
        if label.choices:
            labels = [replace(own, choices=()) if own is label else own for own in schema.labels.values()]
            change_schema(project=project, user=user, schema=schema.following(labels))
        else:
            definitions_changed.send(Project, project=project, user=user)
        data = {"label": field, "entries": len(entries), "digest": digest}
        chain.append(project, "choices.saved", actor=user.username, data=data)
    return len(entries)
