"""What an erasure does to the ledger."""

from reviewapp.documents.erasers import ERASED_CAUSE, Erasing, eraser, nothing_to_erase
from reviewapp.operations.models import Bookmark, Job, Operation

nothing_to_erase(Bookmark, because="It holds a number.")


@eraser(Operation)
def erase_errors(erasing: Erasing) -> None:
    """Its arguments and result hold only numbers and labels, but a refusal may have named a document."""
    failed = erasing.project.operations.exclude(error="").only("error")
    failed.filter(id__among=[one.id for one in failed if erasing.is_named_in(one.error)]).update(
        error=ERASED_CAUSE
    )


@eraser(Job)
def erase_causes(erasing: Erasing) -> None:
    failed = erasing.project.jobs.filter(state=Job.State.FAILED)
    erased = set(erasing.ids)
    about = [
        job.id for job in failed.only("payload") if erased.intersection(job.payload.get("documents", ()))
    ]
    failed.filter(id__among=about).update(failure=ERASED_CAUSE)
