"""Advice for whoever imports documents in the browser."""

import re

from django import template

from reviewapp.projects.language_model.server_setup import server_in_force
from reviewapp.projects.models import Project

register = template.Library()

_FIELDS = {
    "text-column": "Text field",
    "truth": "Values marked in the files are",
    "replace": "Replace documents that now read differently",
    "encoding": "Encoding",
    "from": "Format",
    "offsets": "Offsets count",
}
_FLAG = re.compile(r"(?<![\w-])--(?:(text-column|truth|replace|encoding)\b|(from|offsets) (\w+))")


@register.filter
def in_page_words(message: object) -> str:
    """The readers name the command line's flags, which the upload form has as fields."""

    def field(flag: re.Match[str]) -> str:
        name = _FIELDS[flag[1] or flag[2]]
        return f"the option “{name}: {flag[3]}”" if flag[3] else f"the option “{name}”"

    return _FLAG.sub(field, str(message))


@register.simple_tag
def unsought_labels(project: Project) -> list[str]:
    """Said only where no ready-made model runs: what one finds is not known until it has run."""
    if set(project.engines) - {"rules", "learned"} or project.engines.get("learned", {}).get("model"):
        return []
    return [x.name for x in project.labels.all() if not (x.field or x.value_type or x.patterns or x.terms)]


@register.filter
def lacks_a_server(project: Project) -> bool:
    return "llm" in project.engines and not server_in_force().url
