"""A field's name, as a page says it."""

from django import template

from extraction.records import names

register = template.Library()


@register.filter("in_words")
def path_in_words(name: str) -> str:
    """A name that is no path stays as its user wrote it."""
    return names.in_words(name) if "." in name or "[" in name else name
