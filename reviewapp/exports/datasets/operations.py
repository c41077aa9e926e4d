from typing import Any

from django.urls import reverse

from reviewapp.exports.datasets import versions, withdrawals
from reviewapp.operations.kinds import Receipt, Result, operation
from reviewapp.operations.models import Operation
from reviewapp.operations.work import Work


def _frozen(done: Operation) -> Receipt:
    name, version = done.result["name"], done.result["version"]
    url = reverse("dataset", args=[done.project.slug, name, version])
    return Receipt(f"Version {version} of {name} is saved.", url, "See the dataset", follow=True)


@operation("dataset.freeze", title="Save the dataset {name}", receipt=_frozen)
def freeze_dataset(work: Work, **options: Any) -> Result:
    dataset = versions.freeze(project=work.project, user=work.user, progress=work.progress, **options)
    return versions.describe(dataset)


def _changed(done: Operation) -> Receipt:
    url = reverse("dataset", args=[done.project.slug, done.result["name"], done.result["version"]])
    return Receipt(url=url, link="See the dataset", follow=True)


@operation("dataset.withdraw", title="Withdraw version {version} of {name}", receipt=_changed)
@operation("dataset.reinstate", title="Reinstate version {version} of {name}", receipt=_changed)
def withdraw_dataset(work: Work, name: str, version: int) -> Result:
    withdrawn = work.operation.kind == "dataset.withdraw"
    withdrawals.set_withdrawn(
        project=work.project, user=work.user, name=name, version=version, withdrawn=withdrawn
    )
    return {"name": name, "version": version}
