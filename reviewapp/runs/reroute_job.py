"""The job that applies the policy in force to a batch of documents."""

from django.db import transaction

from reviewapp.accounts.models import User
from reviewapp.audit import chain
from reviewapp.documents.texts import lock_documents
from reviewapp.operations.ledger import add_jobs, finishing
from reviewapp.operations.models import Job
from reviewapp.projects.models import Project
from reviewapp.runs import rerouting
from reviewapp.runs.batches import QUICK_CHARACTERS, groups


@transaction.atomic
def reroute(project: Project, user: User | None, *, back: bool = False, forward: bool = True) -> None:
    """Have the workers accept the waiting spans that the policy accepts, return those that it does not, or
    both."""
    statuses = [rerouting.ACCEPTED] * back + [rerouting.WAITING]
    sizes = dict(rerouting.with_spans(project, *statuses).order_by("id").values_list("id", "length"))
    directions = {"back": back, "forward": forward}
    add_jobs(
        [
            Job(project=project, kind="reroute", payload={"documents": ids, **directions}, turn=turn)
            for turn, ids in enumerate(groups(sizes, QUICK_CHARACTERS))
        ]
    )
    if forward:
        chain.append(project, "policy.release_requested", actor=user.username if user else "")


def run(job: Job) -> None:
    back, forward = job.payload.get("back", False), job.payload.get("forward", True)
    with finishing(job):
        documents = lock_documents(job.project, job.payload["documents"])
        rerouting.route_again(job.project, documents, back=back, forward=forward)
