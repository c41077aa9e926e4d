from reviewapp.documents.doubtful_ranges import pipeline_input
from reviewapp.documents.models import Document, Problem
from tests.einvoices import IBAN, OTHER_IBAN, hybrid, printed_pdf


def stored_ibans():
    documents = Document.objects.exclude(state="removed").order_by("id")
    e_invoices = {own.name: pipeline_input(own).e_invoice for own in documents}
    return {name: own and own.values["iban"] for name, own in e_invoices.items()}


def test_the_same_page_with_other_xml_is_no_duplicate(cast):
    for data in (hybrid(), hybrid(), hybrid(iban=OTHER_IBAN)):
        cast.upload(name="bill.pdf", data=data)
    assert "the e-invoice inside this one says something else" in Problem.objects.get().message
    cast.upload(name="again.pdf", data=hybrid(iban=OTHER_IBAN))
    assert stored_ibans() == {"bill.pdf": IBAN, "again.pdf": OTHER_IBAN}


def test_a_document_that_was_stored_without_its_xml_can_be_replaced(cast):
    cast.upload(name="bill.pdf", data=printed_pdf())
    cast.upload(name="bill.pdf", data=hybrid())
    assert "--replace" in Problem.objects.get().message
    assert stored_ibans() == {"bill.pdf": None}
    cast.upload(name="bill.pdf", data=hybrid(), replace=True)
    assert stored_ibans() == {"bill.pdf": IBAN}


def test_erasure_removes_what_the_xml_says(cast):
    cast.upload(name="bill.pdf", data=hybrid())
    cast.api().delete("/api/v1/projects/deals/documents/bill.pdf")
    assert Document.objects.values_list("state", "e_invoice").get() == ("erased", {})
