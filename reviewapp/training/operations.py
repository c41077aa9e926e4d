"""Training a model, and putting a version to use, as operations."""

from django.db.models import Max
from django.urls import reverse
from django.utils import timezone

from extraction.errors import InputError
from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.operations import lifecycle
from reviewapp.operations.kinds import Receipt, Result, operation
from reviewapp.operations.models import Operation
from reviewapp.operations.work import Work
from reviewapp.projects.models import Project
from reviewapp.training import versions
from reviewapp.training.course import Course, course_of
from reviewapp.training.engine import learns, present_names
from reviewapp.training.models import Lesson, ModelVersion, Study
from reviewapp.training.schooling import Assignment, Incumbent, school
from reviewapp.training.stored_encodings import StoredEncodings

TRAIN, ACTIVATE = "model.train", "model.activate"


def _require_learning(project: Project) -> None:
    if not learns(project):
        raise InputError(
            "The project does not learn. Turn on the engine `learned`, with no model file named."
        )


def start_training(*, project: Project, user: User, key: str | None = None) -> Operation:
    _require_learning(project)
    return lifecycle.start(TRAIN, project=project, user=user, key=key)


def start_activating(*, project: Project, user: User, number: int, key: str | None = None) -> Operation:
    versions.usable(versions.find_version(project, number))
    _require_learning(project)
    return lifecycle.start(ACTIVATE, project=project, user=user, arguments={"version": number}, key=key)


def _receipt(done: Operation) -> Receipt:
    result = done.result
    outcome = "is in use." if result["active"] else f"is not in use. {result['held_back']}"
    return Receipt(
        f"Version {result['version']} {outcome}",
        reverse("models", args=[done.project.slug]),
        "See the models",
    )


def _result(version: ModelVersion) -> Result:
    return {"version": version.version, "active": version.active, "held_back": version.held_back}


@operation(TRAIN, title="Train a model", receipt=_receipt, in_steps=True, lane="io")
def train(work: Work) -> Result:
    """If nothing has changed since the latest version, that one is the result."""
    project = work.project
    work.wait_for(lifecycle.running(project, TRAIN, ACTIVATE).filter(id__lt=work.operation.id))
    if "version" not in work.checkpoint:
        _require_learning(project)
        began = timezone.now()
        last_lesson = Lesson.objects.filter(project=project).aggregate(last=Max("id", default=0))["last"]
        Study.objects.filter(project=project).update(changes=0, urgent=False)
        course, latest = course_of(project), versions.versions_of(project).last()
        if latest and latest.lessons == course.digest and not latest.retired:
            return _result(latest)
        graduate = school(
            _assignment(project, course),
            StoredEncodings(project.id),
            lambda share: work.progress(int(100 * share), 100),
        )
        with work.step(binding=True):
            project = Project.objects.select_for_update(no_key=True).get(id=project.id)
            version = versions.store(project, course, graduate, began, last_lesson)
            version.held_back = versions.why_hold_back(project, graduate.contest)
            version.save(update_fields=["held_back"])
            data = {name: getattr(version, name) for name in ("version", "digest", "documents", "held_back")}
            chain.append(project, "model.trained", actor=work.owner.username if work.owner else "", data=data)
            if not version.held_back:
                versions.activate(version, work.owner)
            work.checkpoint["version"] = version.version
    return _result(versions.find_version(project, work.checkpoint["version"]))


def _assignment(project: Project, course: Course) -> Assignment:
    incumbent = None
    if in_use := project.versions.filter(active=True).first():
        seen = frozenset(map(str, in_use.trained_on))
        incumbent = Incumbent(bytes(in_use.data or b""), seen, present_names(in_use))
    return Assignment(**vars(course), incumbent=incumbent)


@operation(ACTIVATE, title="Put version {version} of the model to use", receipt=_receipt)
def activate(work: Work, version: int) -> Result:
    found = versions.find_version(work.project, version)
    versions.activate(found, work.owner)
    return _result(found)
