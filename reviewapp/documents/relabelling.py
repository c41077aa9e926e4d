"""What a field's new name does to the project's schema and lists, which are in an app below this one."""

import json

from extraction.records.schema import Schema
from reviewapp.documents.relabellers import settings_relabeller
from reviewapp.projects.models import Project, StoredSchema
from reviewapp.projects.schemas import store_schema


@settings_relabeller
def follow_field(project: Project, old: str, new: str) -> None:
    """What names a removed field is left as it is, for when that is restored."""
    if not new:
        return
    if not project.lists.filter(field=new).exists():
        project.lists.filter(field=old).update(field=new)
    for text in StoredSchema.objects.filter(project=project).values_list("text", flat=True):
        store_schema(project, Schema.from_json(json.loads(text)).renamed(old, new))
