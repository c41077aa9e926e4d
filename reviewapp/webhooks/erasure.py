"""What an erasure does to webhooks. No delivery stores text, so there is none to remove."""

from reviewapp.documents.erasers import Erasing, eraser, nothing_to_erase
from reviewapp.webhooks.changes import WITHDRAWN
from reviewapp.webhooks.models import Delivery, Endpoint

nothing_to_erase(Endpoint, because="It holds an address and its secrets.")


@eraser(Delivery)
def cancel_deliveries(erasing: Erasing) -> None:
    """Cancel what is still owed about the documents, except withdrawals, which a receiver needs."""
    owed = Delivery.objects.filter(document__among=erasing.ids, state__in=["pending", "failed"])
    owed.exclude(type=WITHDRAWN).update(state=Delivery.State.CANCELLED)
