"""The setup that a certificate is bound to: everything that can change what is predicted."""

import hashlib
from dataclasses import dataclass
from datetime import datetime

import orjson
from django.db.models import Max, Q

from extraction.errors import EngineError, InputError
from reviewapp.audit.models import Event
from reviewapp.projects.models import Project
from reviewapp.runs import setups
from reviewapp.runs.models import Run


@dataclass(frozen=True, slots=True)
class SetupInUse:
    digest: str
    engines: dict[str, str]
    runs: frozenset[int]
    since: datetime | None  # Earlier predictions of these runs were checked under other settings.


def digest_of(run: Run) -> str:
    """Imports that name no model share one, since nothing tells them apart."""
    return hashlib.sha256(orjson.dumps([run.engines, run.settings], option=orjson.OPT_SORT_KEYS)).hexdigest()


def setup_in_use(project: Project) -> SetupInUse | None:
    """That of the latest run. None if there is none, or if the engines have changed since."""
    runs = list(project.runs.annotate(last=Max("passes__id")).exclude(last=None).order_by("last"))
    if not runs:
        return None
    latest = runs[-1]
    digest = digest_of(latest) if latest.is_import else _of_the_engines(project)
    same = [run for run in runs if digest_of(run) == digest]
    if not digest or not same:
        return None
    since = _last_change_of_values(project) if latest.is_import else None
    return SetupInUse(digest, same[0].engines, frozenset(run.id for run in same), since)


def _of_the_engines(project: Project) -> str | None:
    try:
        return digest_of(setups.unsaved_run(project, setups.pipeline_of(project)))
    except (EngineError, InputError):
        return None  # They cannot run, so nothing that they once predicted says what they will.


def _last_change_of_values(project: Project) -> datetime | None:
    """An import's run holds no settings, but they decide how its values are read and checked."""
    conventions = Q(payload__contains='"date_order":') | Q(payload__contains='"currency":')
    changes = Q(conventions, action="settings.changed")
    changes |= Q(action="label.saved", payload__contains='"retyped":true')
    return Event.objects.filter(changes, project_id=project.id).aggregate(at=Max("at"))["at"]
