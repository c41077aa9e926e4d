"""A source is what earns trust: one engine in one version and setting, or the imports that name one model."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import orjson
from django.contrib.postgres.aggregates import ArrayAgg

from extraction.checks.routing import is_proven
from reviewapp.projects.models import Project
from reviewapp.projects.trust import IMPORT
from reviewapp.runs.models import Pass, Run

_NAMES = {
    "rules": "the rules",
    "patterns": "the patterns and terms",
    "invoices": "the invoice reader",
    "ner": "the name tagger",
    "llm": "the language model",
    "learned": "the learned model",
    "layouts": "the remembered layouts",
}


@dataclass(frozen=True)
class Source:
    key: int
    engine: str
    version: str
    runs: list[int] = field(default_factory=list, compare=False)

    @classmethod
    def of(cls, run: Run, engines: Sequence[str] = ()) -> "Source":
        """A span's first engine speaks for it. An empty cell has none, and is the word of the whole run."""
        own = sorted(run.engines, key=lambda name: (name not in ("learned", "llm"), name == "layouts", name))
        engine = IMPORT if run.is_import else next((name for name in (*engines[:1], *own) if name in own), "")
        version, settings = run.engines.get(engine, ""), dict(run.settings)
        settings["engines"] = settings.get("engines", {}).get(engine)
        digest = hashlib.sha256(
            orjson.dumps([engine, version, settings], option=orjson.OPT_SORT_KEYS)
        ).digest()
        return cls(int.from_bytes(digest[:6]), engine, version)

    @classmethod
    def all_of(cls, run: Run) -> list["Source"]:
        return [cls.of(run, [engine]) for engine in run.engines]

    @property
    def name(self) -> str:
        if self.engine == IMPORT:
            return f"the imported model {self.version}" if self.version else "imported predictions"
        return _NAMES.get(self.engine, f"the engine {self.engine}")

    @property
    def is_proven(self) -> bool:
        return is_proven([self.engine])


def sources_of(project: Project) -> dict[int, Source]:
    """Each with its runs."""
    found: dict[int, Source] = {}
    for engines, settings, ids in project.runs.values_list("engines", "settings").annotate(
        ids=ArrayAgg("id")
    ):
        for source in Source.all_of(Run(engines=engines, settings=settings)):
            found.setdefault(source.key, source).runs.extend(ids)
    return found


def sources_in_use(project: Project) -> list[Source]:
    """Those of the run that last went over a document."""
    passes = Pass.objects.filter(document__project=project).select_related("run")
    latest = passes.order_by("-id").first()
    return Source.all_of(latest.run) if latest else []
