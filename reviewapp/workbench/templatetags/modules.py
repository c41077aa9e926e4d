"""A page's scripts. Naming every module at once saves the browser a round trip for each level of imports."""

import posixpath
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from django import template
from django.contrib.staticfiles import finders
from django.templatetags.static import static
from django.utils.html import format_html_join

register = template.Library()

_IMPORT = re.compile(r'^(?:import |\} from )[^"\n]*"(\.[^"]+)";$', re.MULTILINE)


@cache
def imported_by(*entries: str) -> tuple[str, ...]:
    """The entries, and every module that they need, as paths under static/."""
    found = list(entries)
    for path in found:
        source = Path(str(finders.find(path))).read_text(encoding="utf-8")
        for relative in _IMPORT.findall(source):
            needed = posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))
            if needed not in found:
                found.append(needed)
    return tuple(found)


@register.simple_tag
def modules(*named: str | Sequence[str]) -> str:
    entries = [path for own in named for path in ([own] if isinstance(own, str) else own)]
    needed = ((static(path),) for path in imported_by(*entries)[len(entries) :])
    links = format_html_join("", '<link rel="modulepreload" href="{}">', needed)
    return links + format_html_join(
        "", '<script type="module" src="{}"></script>', ((static(e),) for e in entries)
    )
