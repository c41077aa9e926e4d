"""Fields, labels and engines, as a page says them."""

from django import template

from extraction.records import names
from reviewapp.projects.models import Project

register = template.Library()

_ENGINES = {
    "rules": "Built-in rules",
    "patterns": "Your patterns and terms",
    "ner": "Name finder",
    "llm": "Language model",
    "learned": "Learning from reviewers",
    "layouts": "Remembered layouts",
    "import": "An uploaded file",
}


@register.filter("in_words")
def path_in_words(name: str) -> str:
    """A name that is no path stays as its user wrote it."""
    return names.in_words(name) if "." in name or "[" in name else name


@register.filter
def label_word(project: Project) -> str:
    """What its users call the thing that a value is of."""
    if not project.has_fields:
        return "label"
    return "field or label" if project.has_mentions else "field"


@register.filter
def engine_title(name: str) -> str:
    """A plug-in goes by its own name."""
    return _ENGINES.get(name, name)
