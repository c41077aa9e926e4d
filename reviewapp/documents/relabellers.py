"""The registry of label changes. An app that stores a label's name says, in its module `relabelling.py`,
what becomes of it when the label is renamed, merged or removed.

What can never be changed, such as a decision, keeps the old name, and is read through `Renaming.follow`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from reviewapp.discovery import modules_named
from reviewapp.documents.models import Document
from reviewapp.projects.models import Project


@dataclass
class Relabelling:
    """One transaction of a rename or a merge. The documents are locked."""

    project: Project
    old: str
    new: str
    documents: dict[int, Document]
    merges: bool = False  # The new name is that of another label.
    answers: list[dict[str, Any]] = field(default_factory=list)  # Their new states, for the event.
    changed: int = 0  # Spans, the waiting ones too, of which the trail says nothing.
    merged: int = 0  # Spans that gave way to another at the same place.


Relabeller = Callable[[Relabelling], None]
SettingsRelabeller = Callable[[Project, str, str], None]

_RELABELLERS: list[Relabeller] = []
_SETTINGS_RELABELLERS: list[SettingsRelabeller] = []


def relabeller(function: Relabeller) -> Relabeller:
    """Register a function that gives the new name to what an app holds of some documents."""
    _RELABELLERS.append(function)
    return function


def settings_relabeller(function: SettingsRelabeller) -> SettingsRelabeller:
    """Register `function(project, old, new)` for what belongs to no document. `new` is empty for a removal.

    It is called once, with the project locked, when the project's labels have just changed.
    """
    _SETTINGS_RELABELLERS.append(function)
    return function


def relabel(change: Relabelling) -> Relabelling:
    modules_named("relabelling")
    for function in _RELABELLERS:
        function(change)
    return change


def relabel_settings(project: Project, old: str, new: str) -> None:
    modules_named("relabelling")
    for function in _SETTINGS_RELABELLERS:
        function(project, old, new)
