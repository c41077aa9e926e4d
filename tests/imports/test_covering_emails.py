"""An email that only carries an invoice is no row of the sheet."""

import pytest

from extraction.labels import Label
from reviewapp.documents.texts import documents_of
from reviewapp.projects.setup import create_project
from reviewapp.projects.templates import from_template
from tests.emails import attach, email
from tests.pictures import typed_pdf

NOTE = "Dear Sir or Madam,\n\nplease find our invoice attached.\n\nKind regards\nAcme GmbH"
INVOICE = "Acme GmbH, invoice of 4 March 2027. Total: 104,00 EUR"


@pytest.fixture
def invoices(cast):
    cast.project = from_template("invoices", user=cast.admin, slug="invoices")
    return cast


def carrying(body, text=INVOICE, name="invoice.pdf"):
    message = email(body)
    attach(message, name, typed_pdf(text), "application/pdf")
    return message


def added(cast, message, name="a.eml", **options):
    upload = cast.upload(data=bytes(message), name=name, **options)
    return sorted(documents_of(cast.project).values_list("name", flat=True)), upload


@pytest.mark.parametrize("body", [NOTE, "", "Our invoice for €104.00 is attached. Call 555 1200 about it."])
def test_a_covering_email_is_left_out_with_a_notice(invoices, body):
    names, upload = added(invoices, carrying(body))
    assert names == ["a.eml/invoice.pdf"]
    assert (upload.imported, upload.refused) == (1, 0)
    assert "only carries its attachments" in upload.problems.get().message


def test_uploading_it_again_with_the_option_adds_the_email(invoices):
    message = bytes(carrying(NOTE))
    added(invoices, message)
    assert added(invoices, message, keep_emails=True)[0] == ["a.eml", "a.eml/invoice.pdf"]


def test_an_email_that_is_itself_the_invoice_stays(invoices):
    terms = carrying("Your receipt. Total: $12.50", "These terms apply to every order.", "terms.pdf")
    assert added(invoices, terms)[0] == ["a.eml", "a.eml/terms.pdf"]


def test_an_email_stays_if_nothing_that_it_carries_can_be_read(invoices):
    message = email(NOTE)
    attach(message, "invoice.dwg", b"\x01\x02\x03\x00")
    assert added(invoices, message)[0] == ["a.eml"]


def test_a_forwarded_covering_email_is_left_out_too(invoices):
    forward = email("For your records.")
    forward.add_attachment(carrying(NOTE), filename="sent.eml")
    assert added(invoices, forward)[0] == ["a.eml/sent.eml/invoice.pdf"]


def test_each_email_of_a_mailbox_is_judged_by_its_own_attachments(invoices):
    messages = (email("Thank you for your order."), carrying(NOTE), email("We have moved."))
    mailbox = b"".join(b"From a@example.com Thu Mar  4 09:30:00 2027\n" + bytes(x) + b"\n" for x in messages)
    added(invoices, mailbox, name="inbox.mbox")
    texts = documents_of(invoices.project).order_by("id").values_list("text", flat=True)
    assert [text.split()[0] for text in texts] == ["Thank", "Acme", "We"]


@pytest.mark.parametrize("label", [Label.named("MONEY"), Label("urgent", value_type="boolean", field="one")])
def test_a_project_that_marks_or_sorts_emails_keeps_them(cast, label):
    cast.project = create_project(user=cast.admin, slug="mail", labels=[label], engines=["rules", "learned"])
    assert added(cast, carrying(NOTE))[0] == ["a.eml", "a.eml/invoice.pdf"]
