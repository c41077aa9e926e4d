"""The `learned` engine: a model that was trained on the user's own labels."""

from collections.abc import Sequence
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from extraction.engines.base import Engine, Findings, Option, ReplyStore, Setup
from extraction.errors import EngineError
from extraction.labels import Conventions, Label
from extraction.records.making import Joins
from extraction.records.schema import Schema
from extraction.spans import Issue, Span

if TYPE_CHECKING:
    from extraction.engines.learned.encodings import EncodingCache, Encodings
    from extraction.engines.learned.model import LearnedModel
    from extraction.engines.learned.trainer import train
    from extraction.fields.answers import Ranking
    from extraction.fields.mentions import Mentions

__all__ = ["EncodingCache", "LearnedEngine", "LearnedModel", "train"]

_LAZY_MODULES = {"EncodingCache": "encodings", "LearnedModel": "model", "train": "trainer"}
_DECODER_VERSION = 2  # Raise it whenever the same model could give a text other spans.


def version_of(digest: str | None) -> str:
    """Return the engine's version when it runs the model of this digest."""
    return f"{_DECODER_VERSION}:{digest[:16] if digest else 'untrained'}"


def is_version_of(version: str, digest: str) -> bool:
    """Return whether this version of the engine ran the model of this digest, in whichever release."""
    return version.partition(":")[2] == digest[:16]


class LearnedEngine(Engine):
    name = "learned"
    summary = "A local model that learns what you want to find from what people have decided."
    options = (
        Option(
            "model",
            "",
            "A folder or zip that `spanreview train` wrote, or that a project exported.",
            names_files=True,
        ),
        Option(
            "encoder",
            "",
            "english, multilingual, none, a name on the model hub, or a folder.",
            names_files=True,
            built_in=("english", "multilingual", "none"),
        ),
        Option("near_miss", 0.1, "Review unmarked spans that are at least this probable.", bounds=(0.01, 1)),
    )

    def __init__(
        self, setup: Setup, model: "LearnedModel | None" = None, cache: "Encodings | None" = None
    ) -> None:
        """A `model` that is given here is used as it is, whatever the options `model` and `encoder` say."""
        super().__init__(setup)
        self.model = model
        self._cache = cache
        self._encoder = ""
        if model is None and (path := self.settings["model"].strip()):
            from extraction.engines.learned.model import LearnedModel

            self.model = LearnedModel.load(path)
            self._encoder = self.settings["encoder"].strip()

    @property
    def version(self) -> str:
        return version_of(self.model.digest if self.model else None)

    def run(self, text: str, replies: ReplyStore | None = None) -> Findings:
        if self.model is None:
            raise EngineError(
                "The learned engine needs a model. Make one with `spanreview train`, "
                "and name it with --option learned.model=MODEL."
            )
        asked = None if self.setup.labels is None else [label.name for label in self.setup.labels]
        known = [*self.model.labels, *(field.name for field in self.model.fields)]
        if asked is not None and set(asked).isdisjoint(known):
            message = f"The model finds {', '.join(known) or 'no labels'}, and none of those was asked for."
            return Findings(issues=(Issue("no_labels", message),))
        found = self.model.predict(
            text, asked, near_miss=self.settings["near_miss"], cache=self._cache, encoder=self._encoder
        )
        return Findings(tuple(found), cells=self.model.judge(text, self._schema) or None)

    @cached_property
    def _schema(self) -> Schema:
        """Where nobody gave one, that of the model's own fields."""
        if self.setup.schema:
            return self.setup.schema
        labels = self.setup.labels
        return Schema.from_labels([x for x in self.fields if labels is None or Label.named(x.name) in labels])

    @property
    def fields(self) -> tuple[Label, ...]:
        return self.model.fields if self.model else ()

    @property
    def conventions(self) -> Conventions | None:
        """The conventions under which the model's fields were learned."""
        return self.model.conventions if self.model else None

    def rank(self, mentions: "Mentions") -> dict[str, "Ranking"]:
        names = [label.name for label in (self.fields if self.setup.labels is None else self.setup.labels)]
        return self.model.rank(mentions, names, self._cache, self._encoder) if self.model else {}

    def join(self, text: str, spans: Sequence[Span], replies: ReplyStore | None = None) -> Joins:
        return self.model.join(text, spans) if self.model else Joins(spans)


def __getattr__(name: str) -> Any:
    """Import on first use, so that a page that only lists the engines does not load SciPy."""
    if name in _LAZY_MODULES:
        return getattr(import_module(f"{__name__}.{_LAZY_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
