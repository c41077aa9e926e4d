"""What an erasure does to the ledger."""

from reviewapp.documents.erasers import Erasing, eraser, nothing_to_erase
from reviewapp.operations.models import Job, Operation

nothing_to_erase(Operation, because="Its arguments, result and cause hold ids, labels and counts.")


@eraser(Job)
def erase_causes(erasing: Erasing) -> None:
    failed = erasing.project.jobs.filter(state=Job.State.FAILED)
    erased = set(erasing.ids)
    about = [
        job.id for job in failed.only("payload") if erased.intersection(job.payload.get("documents", ()))
    ]
    failed.filter(id__among=about).update(
        failure="It failed, and the cause was erased with one of its documents."
    )
