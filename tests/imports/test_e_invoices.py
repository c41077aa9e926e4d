from extraction.engines.invoices.record import RECORD
from reviewapp.documents.doubtful_ranges import pipeline_input
from reviewapp.documents.models import Document, Problem
from reviewapp.projects.models import Project
from reviewapp.runs.batches import start_rerun
from tests.einvoices import IBAN, OTHER_IBAN, cii, hybrid, printed_pdf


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


def test_an_xml_alone_needs_no_review_and_a_disagreement_outlasts_a_rerun(cast):
    api, project = cast.api(), {"slug": "bills", "schema": RECORD, "engines": ["invoices"]}
    api.post("/api/v1/projects", project, content_type="application/json")
    cast.project = Project.objects.get(slug="bills")
    cast.upload(name="alone.xml", data=cii(number="RE-9").encode())
    cast.upload(name="bill.pdf", data=hybrid(iban=OTHER_IBAN))
    start_rerun(project=cast.project, user=cast.admin)
    cast.work()
    for name, waiting in (("alone.xml", []), ("bill.pdf", ["/iban"])):
        shown = api.get(f"/api/v1/projects/bills/documents/{name}").json()
        assert [at for at, own in shown["evidence"].items() if own["status"] == "needs_review"] == waiting
        assert (shown["record"]["total"], len(shown["record"]["lines"])) == (95.2, 2)
