"""Invoices that say only who sent them, and into which account."""

from reviewapp.review.models import Issue
from tests.records.leases import document, line

TEXT = {"type": ["string", "null"]}
SCHEMA = {"properties": {"seller": TEXT, "tax_id": TEXT, "iban": TEXT | {"x-type": "iban"}}}
RULE = "usual(iban, seller, tax_id)"
OLD, NEW, THIRD = "DE89370400440532013000", "GB82WEST12345698765432", "NL91ABNA0417164300"
REASON = "They confirmed it by phone."


def invoice(id, iban=OLD, seller="Acme GmbH", tax_id="DE136695976"):
    record = {"seller": seller, "tax_id": tax_id, "iban": iban}
    return line(record, id) | {"text": "\n".join([id, *filter(None, record.values())])}


def held(cast):
    """The ids of the documents that fail a check once the workers are done."""
    cast.work()
    return " ".join(
        sorted(Issue.objects.filter(kind="check_failed").values_list("document__name", flat=True))
    )


def failed(cast, id):
    return [issue["message"] for issue in document(cast, id)["issues"] if issue["kind"] == "check_failed"]
