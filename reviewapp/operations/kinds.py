"""The kinds of operation. An app registers its own with `@operation`, in its module `operations.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from reviewapp.discovery import modules_named
from reviewapp.operations.models import Operation

# The lane of what a migration leaves to be done by the code of the day. An upgrade works it off before it
# ends.
UPGRADE = "upgrade"

Result = dict[str, Any]
Function = TypeVar("Function", bound=Callable[..., Result])


@dataclass(frozen=True)
class Receipt:
    """What the page says of an operation that is done."""

    text: str = "It is done."
    url: str = ""  # Of the page that shows what came of it.
    link: str = "See the result"
    follow: bool = False  # The owner is taken straight to `url`.


@dataclass(frozen=True)
class OperationKind:
    function: Callable[..., Result]
    title: str | Callable[[Operation], str]
    receipt: Callable[[Operation], Receipt] | None
    in_steps: bool
    lane: str
    clean_up: Callable[[Operation], object] | None

    def title_of(self, operation: Operation) -> str:
        return self.title(operation) if callable(self.title) else self.title.format_map(operation.arguments)

    def abandon(self, operation: Operation) -> None:
        if self.clean_up:
            self.clean_up(operation)

    def receipt_of(self, operation: Operation) -> Receipt:
        return self.receipt(operation) if self.receipt else Receipt()


_KINDS: dict[str, OperationKind] = {}


def operation(
    name: str,
    *,
    title: str | Callable[[Operation], str],
    receipt: Callable[[Operation], Receipt] | None = None,
    in_steps: bool = False,
    lane: str = "work",
    clean_up: Callable[[Operation], object] | None = None,
) -> Callable[[Function], Function]:
    """Register `function(work, **arguments)`, which returns the operation's result.

    The function runs in one transaction, so it takes effect once or not at all. With `in_steps` it runs
    outside any, writes inside `work.step()`, and is called again after a crash: see `Work`.

    `clean_up` is called when the operation is cancelled or has failed, in the transaction that says so.

    `name` is stored, so it never changes. `title` may name arguments, as in "Remove the label {name}".
    """

    def register(function: Function) -> Function:
        _KINDS[name] = OperationKind(function, title, receipt, in_steps, lane, clean_up)
        return function

    return register


def operation_of_jobs(name: str, *, title: str, receipt: Callable[[Operation], Receipt]) -> None:
    """Register a kind with nothing to do but its jobs: see `lifecycle.start_jobs`."""
    operation(name, title=title, receipt=receipt)(lambda work, **arguments: arguments)


def kind_named(name: str) -> OperationKind:
    modules_named("operations")
    return _KINDS[name]
