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
from reviewapp.training.engine import learns, present_zip
from reviewapp.training.models import JudgedPhrase, ModelVersion, TrainingNeed
from reviewapp.training.stored_encodings import StoredEncodings
from reviewapp.training.subprocess_training import ModelInUse, TrainingRequest, train_in_subprocess
from reviewapp.training.training_data import TrainingData, training_data_of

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
    earlier = Operation.objects.filter(state=Operation.State.RUNNING, kind=TRAIN, id__lt=work.operation.id)
    work.wait_for(earlier.filter(result__isnull=True))  # A site trains one model at a time.
    if "version" not in work.checkpoint:
        _require_learning(project)
        began = timezone.now()
        last_phrase = JudgedPhrase.objects.filter(project=project).aggregate(last=Max("id", default=0))[
            "last"
        ]
        TrainingNeed.objects.filter(project=project).update(changes=0, urgent=False)
        training_data, latest = training_data_of(project), versions.versions_of(project).last()
        if latest and latest.data_digest == training_data.digest and not latest.retired:
            return _result(latest)
        trained = train_in_subprocess(
            _request(project, training_data),
            StoredEncodings(project.id),
            lambda share: work.progress(int(100 * share), 100),
        )
        with work.step(binding=True):
            project = Project.objects.select_for_update(no_key=True).get(id=project.id)
            version = versions.store(project, training_data, trained, began, last_phrase)
            version.held_back = _chosen_since(work) or versions.why_hold_back(project, trained.comparison)
            version.save(update_fields=["held_back"])
            data = {name: getattr(version, name) for name in ("version", "digest", "documents", "held_back")}
            chain.append(project, "model.trained", actor=work.owner.username if work.owner else "", data=data)
            if not version.held_back:
                versions.activate(version, work.owner)
            work.checkpoint["version"] = version.version
    return _result(versions.find_version(project, work.checkpoint["version"]))


def _chosen_since(work: Work) -> str:
    """Why a training must not undo an admin's later choice of a version, if there was one."""
    later = work.project.operations.filter(kind=ACTIVATE, id__gt=work.operation.id)
    choice = (
        later.exclude(state__in=[Operation.State.FAILED, Operation.State.CANCELLED]).order_by("id").last()
    )
    return (
        f"An admin chose version {choice.arguments['version']} while it was being trained." if choice else ""
    )


def _request(project: Project, training_data: TrainingData) -> TrainingRequest:
    current = None
    if in_use := versions.versions_of(project).filter(active=True).first():
        seen = frozenset(map(str, in_use.trained_on))
        current = ModelInUse(present_zip(in_use), seen)
    return TrainingRequest(**vars(training_data), in_use=current)


@operation(ACTIVATE, title="Put version {version} of the model to use", receipt=_receipt)
def activate(work: Work, version: int) -> Result:
    found = versions.find_version(work.project, version)
    versions.activate(found, work.owner)
    return _result(found)
