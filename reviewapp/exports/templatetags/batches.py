"""What a page that offers to make a batch needs to know."""

import uuid
from typing import Any

from django import template

from reviewapp.exports.sheet.batches import MOST_ROWS, batches_of
from reviewapp.exports.sheet.selection import unexported_documents
from reviewapp.projects.models import Project

register = template.Library()


@register.simple_tag
def next_batch(project: Project) -> dict[str, Any]:
    ready, latest = unexported_documents(project).count(), list(batches_of(project)[:5])
    number = latest[0].number + 1 if latest else 1
    size = min(ready, MOST_ROWS)
    return {"number": number, "ready": ready, "size": size, "key": uuid.uuid4().hex, "earlier": latest}
