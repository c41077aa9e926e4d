"""The header's sign of running work."""

from typing import Any

from django import template

from reviewapp.accounts.models import User
from reviewapp.operations.lifecycle import is_busy
from reviewapp.projects.models import Project

register = template.Library()


@register.inclusion_tag("operations/sign.html")
def running_sign(project: Project, user: User) -> dict[str, Any]:
    return {"project": project, "is_busy": is_busy(project, user)}
