"""The card "Your own firm"."""

from typing import Any

from django import template

from reviewapp.projects.models import Project
from reviewapp.runs.own_firm import setting

register = template.Library()


@register.inclusion_tag("runs/own_firm.html")
def own_firm_card(project: Project) -> dict[str, Any]:
    if setting.ENGINE not in project.engines:
        return {}
    return {
        "project": project,
        "names": "\n".join(setting.told(project)),
        "noticed": setting.noticed(project),
    }
