"""Reading spans' attributes from their cells."""

from collections import defaultdict

from django.db.models import QuerySet

from reviewapp.projects.models import Project
from reviewapp.review.definitions import Definitions
from reviewapp.review.models import Answer


def attributes_in(project: Project, answers: QuerySet[Answer]) -> dict[int, dict[str, bool | str]]:
    """The attributes among these answers, keyed by the id of the span that they describe."""
    cells = answers.filter(kind=Answer.Kind.CELL, owner__isnull=False, value__isnull=False).order_by("id")
    definitions = Definitions(project)
    found: dict[int, dict[str, bool | str]] = defaultdict(dict)
    for span_id, label, name, value in cells.values_list("owner", "owner__label", "label", "value"):
        if attribute := definitions.attributes.get((label, name)):
            found[span_id or 0][name] = attribute.read(value or "")
    return found
