from django import template

from reviewapp.projects.models import Project

register = template.Library()


@register.filter
def has_links_or_attributes(project: Project) -> bool:
    return project.link_types.exists() or project.attributes.exists()
