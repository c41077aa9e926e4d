"""An admin's withdrawal of a frozen version. Its contents are kept, so it can be reinstated."""

from django.db.models.functions import Now

from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.errors import ConflictError
from reviewapp.exports.datasets.versions import lock_datasets
from reviewapp.exports.models import Dataset
from reviewapp.operations import lifecycle
from reviewapp.operations.models import Operation
from reviewapp.projects.models import Project


def start(
    *, project: Project, user: User, dataset: Dataset, withdrawn: bool, key: str | None = None
) -> Operation:
    _check(project, dataset, withdrawn)
    kind = "dataset.withdraw" if withdrawn else "dataset.reinstate"
    arguments = {"name": dataset.name, "version": dataset.version}
    return lifecycle.start(kind, project=project, user=user, arguments=arguments, key=key)


def set_withdrawn(*, project: Project, user: User, name: str, version: int, withdrawn: bool) -> None:
    """Call it in a transaction."""
    lock_datasets(project.id)
    dataset = project.datasets.get(name=name, version=version)
    _check(project, dataset, withdrawn)
    if bool(dataset.withdrawn_at) != withdrawn:
        Dataset.objects.filter(id=dataset.id).update(withdrawn_at=Now() if withdrawn else None)
        action = "dataset.withdrawn" if withdrawn else "dataset.reinstated"
        data = {"dataset": dataset.id, "name": name, "version": version}
        chain.append(project, action, actor=user.username, data=data)


def _check(project: Project, dataset: Dataset, withdrawn: bool) -> None:
    if dataset.erased:
        raise ConflictError("An erasure has withdrawn this version for good.")
    if withdrawn and (project.legal_hold or dataset.entries.filter(document__legal_hold=True).exists()):
        what = "The project" if project.legal_hold else "One of its documents"
        raise ConflictError(f"{what} is under a legal hold, so this version cannot be withdrawn.")
