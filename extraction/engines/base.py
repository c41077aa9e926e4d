"""What an engine is: a class that is set up once and then turns texts into candidates."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from extraction.checks.routing import DEFAULT_THRESHOLD
from extraction.errors import EngineError, InputError
from extraction.labels import Conventions, Label
from extraction.links import AttributeType, LinkType
from extraction.spans import Candidate, Document, Issue

if TYPE_CHECKING:
    from extraction.engines.llm.server import ServerSettings
    from extraction.page.grid import Grid
    from extraction.records.cells import Cells
    from extraction.records.schema import Schema


@dataclass(frozen=True, slots=True)
class Option:
    """A setting that users may change, described so that a form can be built from it."""

    name: str
    default: str | bool | int | float
    help: str
    choices: tuple[str, ...] = ()
    bounds: tuple[float, float] | None = None
    names_files: bool = False  # A path or a download. In a project, only a site admin sets such an option,
    built_in: tuple[str, ...] = ()  # unless it is to its default or to one of these.

    def check(self, value: object) -> None:
        kind = type(self.default)
        if type(value) is not kind and not (kind is float and type(value) is int):
            raise InputError(f"The option {self.name} takes a value like {self.default!r}, not {value!r}.")
        if self.choices and value not in self.choices:
            raise InputError(f"The option {self.name} is one of {', '.join(self.choices)}, not {value!r}.")
        if self.bounds and isinstance(value, int | float) and not self.bounds[0] <= value <= self.bounds[1]:
            raise InputError(f"The option {self.name} is from {self.bounds[0]} to {self.bounds[1]}.")


@dataclass(frozen=True, slots=True)
class Call:
    """The log of one request to a model."""

    prompt_version: str
    model: str
    input_length: int
    span_count: int = 0
    mean_confidence: float | None = None
    fuzzy_count: int = 0
    below_threshold: int = 0
    validation: str = "valid"  # Or: repaired, invalid, refused, cut_off, prompt_cut, timeout, error.
    retries: int = 0  # 1 for the correction.
    transport_retries: int = 0
    latency_ms: int = 0
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cached: bool = False
    # The fields without a repr quote documents, so they never go to a log.
    output: str = field(default="", repr=False)  # The model's raw reply.
    status: int | None = None  # The HTTP status, if an answer came.
    finish_reason: str = ""  # In the server's own word.
    cost: float | None = None  # Where the server reports one.
    example_count: int = 0  # Each is two messages of the request, after the first, and quotes its document.
    request: str = field(default="", repr=False)  # The JSON that was sent.
    response: str = field(default="", repr=False)  # The body that came back.


class CallError(EngineError):
    """A model's server failed the run. `calls` are the requests made for the document until then."""

    def __init__(self, message: str, calls: tuple[Call, ...] = ()) -> None:
        super().__init__(message)
        self.calls = calls


class ReplyStore(Protocol):
    """Keeps the replies that were paid for. It may be called from several threads."""

    def get(self, key: str) -> str | None: ...

    def put(self, key: str, reply: str) -> None: ...


@dataclass(frozen=True, slots=True)
class Setup:
    labels: tuple[Label, ...] | None = None  # None: all that the engine knows.
    conventions: Conventions = field(default_factory=Conventions)
    threshold: float = DEFAULT_THRESHOLD
    options: Mapping[str, Any] = field(default_factory=dict)
    examples: tuple[Document, ...] = ()  # Verified texts with their spans, for a prompt.
    server: "ServerSettings | None" = None  # A language model's. None: the environment names it.
    link_types: tuple[LinkType, ...] = ()  # Where no engine knows one, the nearest partners are proposed.
    attributes: tuple[AttributeType, ...] = ()
    schema: "Schema | None" = None  # Of the labels that are fields, if there are any.


@dataclass(frozen=True, slots=True)
class Findings:
    candidates: tuple[Candidate, ...] = ()
    issues: tuple[Issue, ...] = ()
    calls: tuple[Call, ...] = ()
    escalated: bool = False  # The candidates are not the whole answer: a person must read the document.
    # Its word on some cells of the record, for which the pipeline finds the evidence. Several values in a
    # cell of one value are rivals.
    cells: "Cells | None" = None


class Engine(ABC):
    """Making an engine is quick and raises InputError for a bad setup. Models load in `run`."""

    name: ClassVar[str]
    summary: ClassVar[str] = ""
    options: ClassVar[tuple[Option, ...]] = ()
    default_labels: ClassVar[tuple[str, ...]] = ()
    remote: ClassVar[bool] = False  # It waits on a server, so workers keep it apart from other work.

    def __init__(self, setup: Setup) -> None:
        known = {option.name: option for option in self.options}
        for name, value in setup.options.items():
            if name not in known:
                raise InputError(
                    f"The engine {self.name} has no option {name!r}. It has: {', '.join(known) or 'none'}."
                )
            known[name].check(value)
        self.setup = setup
        self.settings: dict[str, Any] = {o.name: o.default for o in self.options} | dict(setup.options)

    @property
    @abstractmethod
    def version(self) -> str:
        """Names the model, prompt or grammar. It changes whenever the same text could get other spans."""

    @abstractmethod
    def run(self, text: str, replies: ReplyStore | None = None) -> Findings:
        """Raises EngineError where it cannot run at all."""

    def run_on_grid(self, grid: "Grid", replies: ReplyStore | None = None) -> Findings:
        """What the pipeline calls. An engine that wants a document's layout overrides this too."""
        return self.run(grid.text, replies)
