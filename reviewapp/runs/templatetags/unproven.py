"""The notice about sources whose confidence does not count yet."""

from typing import Any

from django import template

from reviewapp.projects.models import Project
from reviewapp.review.models import Span
from reviewapp.runs.rerouting import unproven_connections

register = template.Library()


@register.inclusion_tag("runs/unproven.html")
def unproven_notice(project: Project, brief: bool = False) -> dict[str, Any]:
    """A `brief` one says only what needs an admin to act."""
    if not project.shows_scores:
        return {}
    spans = Span.objects.filter(project=project, unproven=True)
    waiting = spans.filter(status=Span.Status.NEEDS_REVIEW).exists()
    if project.policy.set_by_hand:
        return {"project": project, "waiting_from_before": waiting and project.can_manage}
    return {
        "project": project,
        "waiting": waiting and not brief,
        "accepted": spans.filter(status=Span.Status.AUTO_ACCEPTED).count(),
        "links": unproven_connections(project).count(),
    }
