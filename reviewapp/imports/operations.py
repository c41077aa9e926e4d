"""An import as an operation. Its jobs read the file and its scanned pages, and process its documents."""

from django.urls import reverse

from reviewapp.documents.models import Import
from reviewapp.operations import lifecycle
from reviewapp.operations.kinds import Receipt, operation_of_jobs
from reviewapp.operations.models import Operation

IMPORT = "import"


def _receipt(done: Operation) -> Receipt:
    return Receipt(url=reverse("imports", args=[done.project.slug]), link="See what came in")


operation_of_jobs(IMPORT, title="Import {import}", receipt=_receipt)


def fail_import(upload: Import) -> None:
    """The cause may quote the file, so only the import has it, where an erasure reaches."""
    own = lifecycle.running(upload.project, IMPORT).filter(arguments={"import": upload.id})
    own.update(error="The file could not be read to its end. The page Imports gives the cause.")
