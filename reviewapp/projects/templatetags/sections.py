"""The tabs of a project, as far as the user's role reaches."""

from typing import Any

from django import template

from reviewapp.projects.access import AUDIT, DECIDE, READ
from reviewapp.projects.models import Project

register = template.Library()

_SECTIONS = (
    ("Overview", "", READ),
    ("Review", "review/", DECIDE),
    ("Annotate", "annotate/", DECIDE),
    ("Queue", "queue/", READ),
    ("Sheet", "sheet/", READ),
    ("Documents", "documents/", READ),
    ("Imports", "imports/", AUDIT),
    ("Quality", "quality/", AUDIT),
    ("Models", "models/", AUDIT),
    ("Exports", "exports/", AUDIT),
    ("Audit", "audit/", AUDIT),
    ("Operations", "operations/", AUDIT),
    ("Settings", "settings/", AUDIT),
)


@register.simple_tag
def sections(project: Project, path: str) -> list[dict[str, Any]]:
    root = f"/projects/{project.slug}/"
    return [
        {
            "title": title,
            "path": root + part,
            "current": path.startswith(root + part) if part else path == root,
        }
        for title, part, roles in _SECTIONS
        if project.role in roles and _is_of_use(project, title)
    ]


def _is_of_use(project: Project, title: str) -> bool:
    return title != "Sheet" or project.shows_scores
