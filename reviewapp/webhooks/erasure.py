"""What an erasure does to webhooks. No delivery stores text, so there is none to remove."""

from reviewapp.documents.erasers import Erasing, eraser, project_eraser
from reviewapp.projects.models import Project
from reviewapp.webhooks.changes import WITHDRAWALS
from reviewapp.webhooks.models import Delivery, Endpoint


@eraser(Delivery)
def cancel_deliveries(erasing: Erasing) -> None:
    """Cancel what is still owed about the documents, except withdrawals, which a receiver needs."""
    owed = Delivery.objects.filter(document__among=erasing.ids, state__in=["pending", "failed"])
    owed.exclude(type__in=WITHDRAWALS).update(state=Delivery.State.CANCELLED)


@project_eraser(Endpoint)
def remove_endpoints(project: Project) -> None:
    list(project.endpoints.select_for_update())  # So that no sender adds a delivery meanwhile.
    project.endpoints.all().delete()
