"""Working off the operations that migrations left, which need the code and the tables of the day."""

from extraction.errors import InputError
from reviewapp.operations import ledger
from reviewapp.operations.kinds import UPGRADE
from reviewapp.operations.models import Job, Operation


def finish_upgrade() -> None:
    """Call it while nobody else can migrate. An operation that was cut short or failed is resumed."""
    owed = Operation.objects.filter(kind__startswith=f"{UPGRADE}.")
    Job.objects.filter(lane=UPGRADE).delete()
    for operation in owed.exclude(state=Operation.State.DONE).order_by("id"):
        owed.filter(id=operation.id).update(state=Operation.State.RUNNING, error="")
        Job.objects.create(
            project_id=operation.project_id, operation=operation, kind="operation", lane=UPGRADE
        )
        while ledger.run_function_of(operation):
            pass
        operation.refresh_from_db()
        if operation.result is None:
            raise InputError(
                f"The upgrade of the project {operation.project.slug} did not finish. {operation.error}"
            )
    Job.objects.filter(operation__in=owed).update(operation=None)
    owed.delete()
