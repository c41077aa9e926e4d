"""The registry of erasure. Each app says, in its module `erasure.py`, what becomes of each of its tables.

A test fails for a table that could hold a document's words, or point at a document, and is not named here.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, TypeVar

from django.db.models import Model

from reviewapp.accounts.models import User
from reviewapp.discovery import modules_named
from reviewapp.documents.models import Document
from reviewapp.projects.models import Project

ERASED_CAUSE = "It failed, and the cause was erased with one of its documents."
_TELLING = 8  # An id of fewer characters may as well be an ordinary word, unless it is in quotes.


@dataclass
class Erasing:
    """One transaction of an erasure. The project and the documents are locked, and still have their text."""

    project: Project
    user: User
    documents: list[Document]
    answers: list[dict[str, Any]] = field(default_factory=list)  # Their new states, for the erasure's event.
    # Called when every eraser has run. Whatever appends to the trail goes here, since its lock comes last.
    afterwards: list[Callable[[], object]] = field(default_factory=list)

    @property
    def ids(self) -> list[int]:
        return [document.id for document in self.documents]

    def is_named_in(self, message: str) -> bool:
        """Whether a message gives the id of one of the documents, with or without its file's extension."""
        own = {
            name for document in self.documents for name in (document.name, PurePosixPath(document.name).stem)
        }
        return any(
            (len(name) >= _TELLING and name in message) or repr(name) in message or f'"{name}"' in message
            for name in own
        )


Eraser = Callable[[Erasing], None]
ProjectEraser = Callable[[Project], None]
Function = TypeVar("Function", Eraser, ProjectEraser)

_ERASERS: list[tuple[str, Eraser]] = []  # Each with its module.
_PROJECT_ERASERS: list[tuple[str, ProjectEraser]] = []
_ACCOUNTED: dict[type[Model], str] = {}


def eraser(*models: type[Model]) -> Callable[[Eraser], Eraser]:
    """Register a function that removes from these tables all that they hold of the documents."""
    return _registrar(_ERASERS, models)


def project_eraser(*models: type[Model]) -> Callable[[ProjectEraser], ProjectEraser]:
    """Register a function that removes what belongs to no one document when a whole project is erased.

    It is called in a transaction before the documents are erased, and again after.
    """
    return _registrar(_PROJECT_ERASERS, models)


def _registrar(
    registry: list[tuple[str, Function]], models: tuple[type[Model], ...]
) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        registry.append((function.__module__, function))
        _ACCOUNTED.update(dict.fromkeys(models, function.__name__))
        return function

    return register


def nothing_to_erase(*models: type[Model], because: str) -> None:
    _ACCOUNTED.update(dict.fromkeys(models, because))


def erasers() -> list[Eraser]:
    return _in_order(_ERASERS)


def project_erasers() -> list[ProjectEraser]:
    return _in_order(_PROJECT_ERASERS)


def _in_order(registry: list[tuple[str, Function]]) -> list[Function]:
    """The highest app's first, so that each still finds what the apps below it hold."""
    order = [module.__name__ for module in modules_named("erasure")]
    return [function for _, function in sorted(registry, key=lambda entry: -order.index(entry[0]))]


def accounted_for() -> set[type[Model]]:
    modules_named("erasure")
    return set(_ACCOUNTED)
