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
from extraction.records.making import Joins
from extraction.spans import Span
from reviewapp.projects.models import Project, Renaming
from reviewapp.training.models import ModelVersion
from reviewapp.training.stored_encodings import StoredEncodings

if TYPE_CHECKING:
    from extraction.engines.learned import LearnedModel


def learns(project: Project) -> bool:
    """A project that names a model's file runs that one, and trains none."""
    return "learned" in project.engines and not project.engines["learned"].get("model")


def present_names(version: ModelVersion) -> dict[str, str]:
    """What each of its labels is called now. One that was removed has no name."""
    renamings = Renaming.since(version.project_id, version.created_at)
    return {label: Renaming.follow(renamings, label) for label in version.labels}


@lru_cache(maxsize=2)
def _loaded(version_id: int, digest: str, names: tuple[tuple[str, str], ...]) -> "LearnedModel":
    from extraction.engines.learned import LearnedModel

    model = LearnedModel.load(_stored_zip(version_id))
    changed = {old: new for old, new in names if old != new}
    return model.renamed(changed) if changed else model


def present_zip(version: ModelVersion) -> bytes:
    """The model under its labels' present names. Until one is renamed, these are the stored bytes."""
    names = present_names(version)
    if all(old == new for old, new in names.items()):
        return _stored_zip(version.id)
    return _loaded(version.id, version.digest, tuple(names.items())).to_bytes()


def _stored_zip(version_id: int) -> bytes:
    data = ModelVersion.objects.filter(id=version_id).values_list("data", flat=True).first()
    if data is None:
        raise EngineError("An erasure has retired the model version that was in use. Try again.")
    return bytes(data)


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
        self._names = present_names(stored) if stored else {}
        self.labels = tuple(label for label in setup.labels or () if label.name in self._names.values())

    @property
    def version(self) -> str:
        return version_of(self.stored.digest if self.stored else None)

    def run(self, text: str, replies: ReplyStore | None = None) -> Findings:
        return self._in_use(self.stored).run(text) if self.stored and self.labels else Findings()

    def rank(self, mentions: Mentions) -> dict[str, Ranking]:
        return self._in_use(self.stored).rank(mentions) if self.stored else {}

    def join(self, text: str, spans: Sequence[Span], replies: ReplyStore | None = None) -> Joins:
        return self._in_use(self.stored).join(text, spans) if self.stored else Joins(spans)

    def _in_use(self, stored: ModelVersion) -> LearnedEngine:
        model = _loaded(stored.id, stored.digest, tuple(self._names.items()))
        cache = StoredEncodings(stored.project_id)
        return LearnedEngine(replace(self.setup, labels=self.labels), model, cache)
