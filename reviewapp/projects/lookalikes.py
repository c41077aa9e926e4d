"""Labels that differ only in case, spacing or punctuation, and so are probably meant to be one."""

import re
import unicodedata
from collections.abc import Iterable

from reviewapp.projects.models import Label, Project


def _gist(name: str) -> str:
    return re.sub(r"[\s_.-]+", "", unicodedata.normalize("NFKC", name).casefold())


def lookalike_among(names: Iterable[str], name: str) -> str | None:
    return next((other for other in names if other != name and _gist(other) == _gist(name)), None)


def lookalike_pairs(project: Project) -> list[tuple[Label, Label]]:
    """Each later label, with the first one that it resembles."""
    first: dict[str, Label] = {}
    pairs = ((label, first.setdefault(_gist(label.name), label)) for label in project.labels.all())
    return [(label, other) for label, other in pairs if label is not other]


def warning(name: str, other: str) -> str:
    return f"The labels {name} and {other} look alike, but are separate. If they mean the same, merge them."
