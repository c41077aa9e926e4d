"""The learned engine as a project runs it: with the version in use, under the labels' present names."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from extraction.engines.base import Engine, Findings, ReplyStore, Setup
from extraction.engines.learned import LearnedEngine, version_of
from extraction.errors import EngineError
from extraction.fields.answers import Ranking
from extraction.fields.mentions import Mentions
from extraction.records import Joins
from extraction.spans import Candidate, Span
from reviewapp.projects.models import Project, Renaming
from reviewapp.training.models import ModelVersion
from reviewapp.training.stored_encodings import StoredEncodings

if TYPE_CHECKING:
    from extraction.engines.learned import LearnedModel


def learns(project: Project) -> bool:
    """A project that names a model's file runs that one, and trains none."""
    return "learned" in project.engines and not project.engines["learned"].get("model")


def present_names(version: ModelVersion) -> dict[str, str]:
    """What each of its labels is called now. Those that were removed are left out."""
    renamings = Renaming.since(version.project_id, version.created_at)
    return {label: name for label in version.labels if (name := Renaming.follow(renamings, label))}


@lru_cache(maxsize=2)
def loaded(version_id: int, digest: str) -> "LearnedModel":
    from extraction.engines.learned import LearnedModel

    data = ModelVersion.objects.filter(id=version_id).values_list("data", flat=True).first()
    if data is None:
        raise EngineError("An erasure has retired the model version that was in use. Try again.")
    return LearnedModel.load(bytes(data))


def with_version_in_use(project: Project, engine: Engine) -> Engine:
    if not learns(project):
        return engine
    in_use = project.versions.filter(active=True).only("project", "digest", "labels", "created_at").first()
    return ProjectEngine(engine.setup, in_use)


class ProjectEngine(LearnedEngine):
    """Until a version is in use, it finds nothing."""

    def __init__(self, setup: Setup, stored: ModelVersion | None) -> None:
        super().__init__(setup)
        self.stored = stored
        wanted = {label.name: label for label in setup.labels or ()}
        self.names = (
            {old: new for old, new in present_names(stored).items() if new in wanted} if stored else {}
        )
        self._labels = tuple(replace(wanted[new], name=old) for old, new in self.names.items())

    @property
    def version(self) -> str:
        return version_of(self.stored.digest if self.stored else None)

    def run(self, text: str, replies: ReplyStore | None = None) -> Findings:
        if not (self.stored and self.names):
            return Findings()
        found = self._in_use(self.stored).run(text)
        return replace(found, candidates=tuple(map(self._renamed, found.candidates)))

    def rank(self, mentions: Mentions) -> dict[str, Ranking]:
        rankings = self._in_use(self.stored).rank(mentions) if self.stored else {}
        return {self.names[name]: ranking for name, ranking in rankings.items()}

    def join(self, text: str, spans: Sequence[Span], replies: ReplyStore | None = None) -> Joins:
        if self.stored is None:
            return Joins(spans)
        old = {new: name for name, new in self.names.items()}
        joins = self._in_use(self.stored).join(
            text, [replace(s, label=old.get(s.label, s.label)) for s in spans]
        )
        described = zip(spans, joins.spans, strict=True)
        return replace(joins, spans=[replace(span, attributes=own.attributes) for span, own in described])

    def _in_use(self, stored: ModelVersion) -> LearnedEngine:
        model, cache = loaded(stored.id, stored.digest), StoredEncodings(stored.project_id)
        return LearnedEngine(replace(self.setup, labels=self._labels), model, cache)

    def _renamed(self, found: Candidate) -> Candidate:
        others = tuple(replace(one, label=self.names.get(one.label or "")) for one in found.alternatives)
        return replace(found, label=self.names[found.label], alternatives=others)
