"""Who proposed an answer, in the words of someone who did not set the project up."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from extraction.engines.learned import version_of
from reviewapp.documents.models import BY_API
from reviewapp.projects.models import Project
from reviewapp.projects.trust import IMPORT
from reviewapp.runs.models import Run
from reviewapp.runs.sources import Source


class Proposers:
    """It reads each of a project's runs once."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._names: dict[tuple[int, str], str] = {}

    def of(self, run_id: int, engines: Sequence[str] = ()) -> str:
        """Of a prediction that this run made, with these of its engines."""
        key = (run_id, engines[0] if engines else "")
        if key not in self._names:
            run = Run.objects.select_related("upload").get(id=run_id)
            source = Source.of(run, engines)
            if run.is_import and not run.model and run.upload:
                name = run.upload.name
                self._names[key] = "a program, through the API" if name == BY_API else f"the file {name}"
            else:
                self._names[key] = self.named(source.engine, source.version)
        return self._names[key]

    def all_named(self, engines: Mapping[str, str]) -> list[str]:
        """A learned model that is yet to be trained proposes nothing."""
        at_work = (pair for pair in engines.items() if pair != ("learned", version_of(None)))
        return [self.named(engine, version) for engine, version in at_work]

    def named(self, engine: str, version: str) -> str:
        name = "the built-in rules" if engine == "rules" else Source(0, engine, version).name
        if not engine:
            return "no model"
        if engine == IMPORT or not version:
            return name
        if engine == "llm":
            model, _, prompt = version.rpartition("@")
            return f"{name} {model} with the prompt {prompt}"
        if engine == "learned" and (number := self._learned.get(version.partition(":")[2])):
            return f"version {number} of {name}"
        return f"{name} ({version})"

    @cached_property
    def _learned(self) -> dict[str, int]:
        """The number of each model version, by the part of an engine's version that names it."""
        versions = self._project.versions.order_by("version").values_list("digest", "version")
        return {version_of(digest).partition(":")[2]: number for digest, number in versions}
