"""A stored document settles how its values are read, and a wrong check digit can be kept as printed."""

import pytest

from extraction.values.reader import ValueReader
from reviewapp.documents.models import Document
from reviewapp.documents.value_readers import conventions_in, read_stored
from tests.records.leases import approve, decide, declare, document, waiting

SCHEMA = {
    "type": "object",
    "properties": {
        "day": {"type": ["string", "null"], "format": "date"},
        "count": {"type": ["number", "null"]},
        "vat": {"type": ["string", "null"], "x-type": "tax_id"},
    },
}
TEXT = (
    "Rechnung über 12,50 € und CHF 7,00"
    + "\n" * 200
    + "Seit 2010 am 03.04.2027: 1.234 Stück, DE 123 456 789, DE 999 888 777, 80,00"
)


def place(words):
    return {"start": TEXT.index(words), "end": TEXT.index(words) + len(words)}


@pytest.fixture
def cast(committing):
    declare(committing, schema=SCHEMA)
    record = {"day": "2010-01-01", "count": 80, "vat": "DE123456789"}
    evidence = {f"/{name}": {"confidence": 0.99} for name in record}
    committing.upload({"id": "a", "text": TEXT, "record": record, "evidence": evidence})
    return committing


def test_a_wrong_check_digit_waits_for_a_person(cast):
    assert "/vat" in waiting(cast)
    assert "CHECK_FAILED" in document(cast)["evidence"]["/vat"]["flags"]


def test_a_moved_edge_is_read_by_what_the_whole_document_settles(cast):
    decide(cast, "day", "adjust", **place("03.04.2027"))
    decide(cast, "count", "adjust", **place("1.234"))
    decide(cast, "vat", "accept")
    assert document(cast)["record"] == {"day": "2027-04-03", "count": 1234, "vat": "DE123456789"}
    assert not waiting(cast)


def test_a_wrong_check_digit_is_approved_only_where_it_is_printed(cast):
    record = {"day": "2027-04-03", "count": 80}
    assert "wrong check digit" in approve(cast, record | {"vat": "DE123456780"}).text
    assert approve(cast, record | {"vat": "DE999888777"}).status_code == 200
    assert document(cast)["record"]["vat"] == "DE999888777"


def test_every_reader_takes_the_currency_that_a_person_gave(cast):
    Document.objects.filter(project=cast.project).update(currency="CHF")
    stored, edges = Document.objects.get(project=cast.project), tuple(place("80,00").values())
    whole = ValueReader(TEXT, conventions_in(cast.project, stored))
    assert whole.read("amount", *edges).value == "80 CHF"
    assert read_stored(cast.project, stored.id, "amount", (edges,)).value == "80 CHF"
