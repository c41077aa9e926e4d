"""Reading e-invoices, alone and inside a PDF."""

import io
import zipfile
from dataclasses import replace
from email.message import EmailMessage

import pytest

from extraction.errors import InputError
from extraction.formats import ReadOptions, document_from_json, document_to_json, limits, read
from extraction.formats.pagetext import PageText
from extraction.layout import PageLayout
from tests.einvoices import LINES, RECORD, cii, hybrid, printed_pdf, tag, ubl, with_files, zugferd_1
from tests.pictures import drawn, saved

COLUMNS = ("description", "quantity", "unit_price", "amount")
VALUES = RECORD | {
    f"lines[{row}].{column}": value
    for row, line in enumerate(LINES)
    for column, value in zip(COLUMNS, line, strict=True)
}
TEXT = """\
Invoice

Number\tRE-2027/014
Date\t2027-05-13
Due date\t2027-06-14
Currency\tEUR

Seller\tHolzwerk Süd GmbH
Tax number\tDE136695976
\t201/113/40209

Buyer\tBolt plc

Quantity\tUnit price\tTax rate\tAmount\tDescription
4\t12.50\t19%\t50.00\tOak plank
10\t3.00\t19%\t30.00\tBrass hinge

Net\t80.00 EUR
Tax\t15.20 EUR
Total\t95.20 EUR

Tax rate\tBasis\tTax amount
19%\t80.00\t15.20

IBAN\tDE89370400440532013000

Notes\tThank you."""
OTHER_XML = "<?xml version='1.0'?><catalog><book>Emma</book></catalog>"


def items(data, name="bill.xml", **options):
    return list(
        read(io.BytesIO(data.encode() if isinstance(data, str) else data), name, ReadOptions(**options))
    )


def one(data, name="bill.xml", **options):
    [document] = items(data, name, **options)
    return document


def values(data, *names):
    return [one(data).e_invoice.values.get(name) for name in names]


def in_envelope():
    namespace = "http://www.unece.org/cefact/namespaces/StandardBusinessDocumentHeader"
    return f'<StandardBusinessDocument xmlns="{namespace}"><Header/>{ubl()}</StandardBusinessDocument>'


@pytest.mark.parametrize("write", [cii, zugferd_1, ubl, in_envelope])
def test_each_syntax_gives_one_text_in_which_each_value_has_its_place(write):
    document = one(write())
    assert (document.text, document.e_invoice.values) == (TEXT, VALUES)
    assert all(TEXT.startswith(value, document.e_invoice.starts[name]) for name, value in VALUES.items())


@pytest.mark.parametrize(
    ("declared", "saved_as"),
    [
        ("UTF-8", "utf-8-sig"),
        ("UTF-16", "utf-16"),
        ("UTF-16", "utf-16-be"),
        ("UTF-8", "utf-16"),
        ("UTF-16", "utf-8"),
        ("ISO-8859-1", "latin-1"),
        ("ISO-8859-1", "utf-8"),
        ("ISO-8859-2", "iso-8859-2"),
    ],
)
def test_any_encoding_is_read_whatever_the_file_is_called(declared, saved_as):
    seller = "Łódź Süd" if "8859-2" in declared else RECORD["seller"]
    xml = f'<?xml version="1.0" encoding="{declared}"?>\r\n<!-- <Order> -->{cii(seller=seller)}'
    for name in ("bill.XML", "bill"):
        assert one(xml.encode(saved_as), name).e_invoice.values == VALUES | {"seller": seller}


def test_a_credit_note_is_negative_once():
    names = ("net", "tax", "total", "lines[0].quantity", "lines[0].unit_price", "lines[0].amount", "due")
    expected = ["-80.00", "-15.20", "-95.20", "4", "12.50", "-50.00", "2027-06-14"]
    signed = {"net": "-80", "tax": "-15.2", "total": "-95.2", "lines": [("Oak plank", "4", "12.5", "-50")]}
    for xml in (cii(code="381"), ubl(root="CreditNote"), cii(code="381", **signed), cii(**signed)):
        assert values(xml, *names) == expected
    assert values(cii(code="389"), "total") == [
        "95.20"
    ]  # German calls a self-billed invoice a Gutschrift too.
    assert values(cii(code="381", tax="0.00"), "tax") == ["0.00"]


def test_totals_are_after_allowances_before_prepayments_and_in_the_invoices_currency():
    allowance = (
        tag("ChargeIndicator/u:Indicator", "false") + tag("ActualAmount", "5") + tag("Reason", "Loyalty")
    )
    sums = tag("LineTotalAmount", "85") + tag('TaxTotalAmount currencyID="PLN"', "65.36")
    sums += tag("TotalPrepaidAmount", "20") + tag("DuePayableAmount", "75.20")
    as_cii = cii(settlement=tag("SpecifiedTradeAllowanceCharge", allowance), sums=sums)
    allowance = (
        tag("b:ChargeIndicator", "false") + tag("b:AllowanceChargeReason", "Loyalty") + tag("b:Amount", "5")
    )
    more = tag("a:AllowanceCharge", allowance) + tag('a:TaxTotal/b:TaxAmount currencyID="PLN"', "65.36")
    sums = tag("b:LineExtensionAmount", "85") + tag("b:PrepaidAmount", "20") + tag("b:PayableAmount", "75.20")
    for xml in (as_cii, ubl(more=more, sums=sums), ubl(more=more, sums=sums, total="", net="")):
        assert one(xml).e_invoice.values == VALUES
        assert (
            "Sum of lines\t85.00 EUR\nAllowance\t-5.00 EUR\tLoyalty\n"
            "Net\t80.00 EUR\nTax\t15.20 EUR\n\t65.36 PLN\n"
            "Total\t95.20 EUR\nPrepaid\t20.00 EUR\nLeft to pay\t75.20 EUR\n"
        ) in one(xml).text


def test_a_price_per_hundred_becomes_the_price_of_one():
    screws = [("Screw", "400", "12.50", "50.00")]
    for xml in (
        cii(screws, price=tag("BasisQuantity", "100")),
        ubl(screws, price=tag("b:BaseQuantity", "100")),
    ):
        assert "400\t0.125\t19%\t50.00\tScrew\n\t\t\t\tPriced at 12.50 per 100\n" in one(xml).text
    assert values(cii(screws, price=tag("BasisQuantity", "0")), "lines[0].unit_price") == ["12.50"]


def test_what_the_xml_lacks_or_only_resembles_is_no_value():
    minimum = one(cii([], iban="", due="")).e_invoice
    assert (minimum.line_count, minimum.values.keys()) == (0, RECORD.keys() - {"iban", "due"})
    assert values(ubl(iban="5555-1234", tax_id=""), "iban", "tax_id") == [None, "201/113/40209"]
    group = tag("AssociatedDocumentLineDocument/LineStatusReasonCode", "GROUP")
    grouped = cii().replace("<SpecifiedTradeProduct>", f"{group}<SpecifiedTradeProduct>", 1)
    assert values(grouped, "lines[0].description", "lines[1].description") == ["Brass hinge", None]


def test_the_due_date_is_not_that_of_a_cash_discount():
    early = tag("SpecifiedTradePaymentTerms/DueDateDateTime/u:DateTimeString", "20270520")
    assert values(cii(settlement=early), "due") == ["2027-06-14"]
    assert values(ubl(due="2027-06-14+02:00"), "due") == ["2027-06-14"]


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        (OTHER_XML, "not an e-invoice.*--from text"),
        (ubl().replace("xsd:Invoice-2", "xsd:Other-2"), "not an e-invoice"),
        (cii()[:-200], "damaged or was cut short"),
        (cii(total="95,20"), r"line \d+: the e-invoice's GrandTotalAmount is not a number"),
        (ubl(total="NaN"), "TaxInclusiveAmount is not a number"),
        (ubl(date="2027-02-30"), "IssueDate is not a day"),
        (cii(number="", total=""), "neither a number nor a total"),
        ('<!DOCTYPE Invoice [<!ENTITY who "Acme">]>' + ubl(seller="&who;"), "DOCTYPE"),
        (ubl(seller="&who;"), "damaged"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_names_its_cause(xml, cause):
    with pytest.raises(InputError, match=cause):
        items(xml)


@pytest.mark.parametrize("limit", ["MAX_E_INVOICE_BYTES", "MAX_E_INVOICE_MARKUP"])
def test_an_e_invoice_past_a_limit_is_refused(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 20)
    with pytest.raises(InputError, match="limit of 20"):
        items(cii())


def test_other_xml_is_still_text_or_html_on_request_and_fails_no_zip():
    assert one(OTHER_XML, format="text").text == OTHER_XML
    assert one("<html><p>Emma</p></html>").text == "Emma"
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.xml", OTHER_XML)
        archive.writestr("b.xml", ubl())
    skipped, document = items(packed.getvalue(), "post.zip")
    assert (skipped.refused, skipped.skipped, document.text) == (False, True, TEXT)


def test_an_attached_e_invoice_is_read_by_its_content():
    mail, xml = EmailMessage(), '<?xml version="1.0" encoding="ISO-8859-1"?>' + cii()
    mail.set_content("Here it is.")
    mail.add_attachment(xml, subtype="xml", charset="iso-8859-1", filename="bill.xml")
    mail.add_attachment(xml.encode("latin-1"), maintype="application", subtype="xml")
    assert [own.e_invoice.values for own in items(mail.as_bytes(), "mail.eml")[1:]] == [VALUES, VALUES]


def test_a_pdf_keeps_its_page_and_carries_the_xml():
    document, printed = one(hybrid(seller=RECORD["seller"]), "bill.pdf"), one(printed_pdf(), "bill.pdf")
    assert (document.e_invoice.values, document.e_invoice.starts) == (VALUES, {})
    assert replace(document, e_invoice=None) == printed
    assert document.layout == printed.layout


def test_a_scan_carries_its_xml_once_its_pages_are_read():
    scan = with_files(saved(drawn(), "PDF"), {"ZUGFeRD-invoice.xml": zugferd_1()})
    assert one(scan, "bill.pdf", scans={}).original.unread == (1,)
    document = one(scan, "bill.pdf", scans={1: PageText("Total 95,20", PageLayout(1, 1), scanned=True)})
    assert (document.text, document.e_invoice.values, document.issues) == ("Total 95,20", VALUES, ())


def test_other_attached_files_are_still_said_to_be_left_out():
    for files in ({"data.xml": OTHER_XML}, {"data.xml": OTHER_XML, "ours.xml": ubl()}):
        document = one(with_files(printed_pdf(), files), "bill.pdf")
        assert [issue.message for issue in document.issues] == [
            "The files attached to the PDF were left out."
        ]
        assert bool(document.e_invoice) == ("ours.xml" in files)


@pytest.mark.parametrize("xml", [cii()[:-200], OTHER_XML, ""], ids=["cut", "other", "empty"])
def test_a_broken_xml_gives_a_notice_and_the_page_is_read(xml):
    notice, document = items(with_files(printed_pdf(), {"factur-x.xml": xml}), "bill.pdf")
    assert not notice.refused
    assert "only its pages were read" in notice.message
    assert document.e_invoice is None
    assert "RE-2027/014" in document.text
    assert ["e-invoice was left out" in issue.message for issue in document.issues] == [True]


def test_json_lines_keep_it_and_check_it():
    for document in (one(cii()), one(hybrid(), "bill.pdf")):
        assert document_from_json(document_to_json(document)).e_invoice == document.e_invoice
    assert document_from_json({"text": "a", "e_invoice": True}).meta == {"e_invoice": True}
    for wrong in (
        {"values": {"total": "much"}},
        {"values": {"colour": "red"}},
        {"values": {"total": "5"}, "starts": {"total": 0}},
        {"values": {"total": "5"}, "lookalikes": {"lines": ["much"]}},
    ):
        with pytest.raises(InputError, match="e_invoice"):
            document_from_json({"text": "Total 5", "e_invoice": wrong})
