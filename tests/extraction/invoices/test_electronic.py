"""Holding an e-invoice's XML against what was read on its page."""

import io

import pytest

from extraction.engines.invoices.electronic import with_e_invoice
from extraction.engines.invoices.reading import read_invoice
from extraction.fields.mentions import Mentions
from extraction.formats import read
from extraction.labels import Conventions
from extraction.page.grid import Grid
from extraction.records.cells import Stated
from extraction.spans import FROM_PAGE, FROM_XML, GUESSED, Document, Flag
from extraction.values.reader import ValueReader
from tests.einvoices import IBAN, LINES, OTHER_IBAN, PAGE, cii, printed_pdf, tag, with_files

TEXT = "\n".join(PAGE)
PRINTED_IBAN = "DE89 3704 0044 0532 0130 00"


def at(quote, value, *flags, text=TEXT):
    start = text.index(quote)
    return [Stated(value, start=start, end=start + len(quote), quote=quote, flags=flags, is_placed=True)]


def row(number, description, amount, *flags, text=TEXT):
    return {
        f"lines[{number}].description": at(description, description, *flags, text=text),
        f"lines[{number}].amount": at(f"{amount},00", amount, *flags, text=text),
    }


def settled(document, printed):
    return with_e_invoice(printed, Grid(document), ValueReader(document.text, Conventions()))


def compared(printed=None, text=TEXT, **changes):
    pdf = with_files(printed_pdf(), {"factur-x.xml": cii(**{"seller": PAGE[0]} | changes)})
    [document] = read(io.BytesIO(pdf), "bill.pdf")
    return settled(Document(text, e_invoice=document.e_invoice), printed or {})


def doubted(cells):
    return {name: [(one.value, one.flags[0]) for one in own] for name, own in cells.items() if own[0].flags}


def test_with_no_e_invoice_the_page_stands():
    printed = {"total": at("95,20", "95.2")}
    assert settled(Document(TEXT), printed) is printed


def test_an_xml_alone_is_doubted_only_for_a_check_digit():
    [document] = read(io.BytesIO(cii(iban=IBAN[:-1] + "1", due="").encode()), "bill.xml")
    cells = settled(document, {"due": at("2027-05-13", "2027-05-13", text=document.text)})
    assert doubted(cells) == {"iban": [(IBAN[:-1] + "1", Flag.CHECK_FAILED)]}
    assert [cells[name][0].value for name in ("due", "total", "lines[1].amount")] == [None, "95.2", "30"]
    assert cells["lines[1].amount"][0].quote == "30.00"


def test_an_xml_with_no_due_date_has_the_one_that_its_terms_name():
    terms = "Zahlbar innerhalb 30 Tagen netto bis 14.06.2027, 3% Skonto innerhalb 10 Tagen bis 23.05.2027"
    xml = cii(due="", settlement=tag("SpecifiedTradePaymentTerms/Description", terms))
    [document] = read(io.BytesIO(xml.encode()), "bill.xml")
    printed = read_invoice(Mentions(document.text, Conventions(), Grid(document)), [])
    assert [(one.value, one.start) for one in settled(document, printed)["due"]] == [
        ("2027-06-14", document.text.index("14.06.2027"))
    ]


def test_values_are_found_on_the_page_where_its_reader_missed_them_or_guessed():
    cells = compared({"total": at("80,00", "80", GUESSED)})
    assert doubted(cells) == {}
    quotes = [cells[name][0].quote for name in ("total", "due", "iban", "number", "lines[1].unit_price")]
    assert quotes == ["95,20", "14.06.2027", PRINTED_IBAN, "RE-2027/014", "3,00"]


def test_another_iban_in_the_xml_is_put_to_a_person_with_both_values():
    cells = compared({"iban": at(PRINTED_IBAN, IBAN)}, iban=OTHER_IBAN)
    assert doubted(cells) == {"iban": [(IBAN, FROM_PAGE), (OTHER_IBAN, FROM_XML)]}
    sentence = f"The e-invoice's XML says {OTHER_IBAN}, but the printed page says {IBAN}."
    assert all(one.notes.startswith(sentence) for one in cells["iban"])


def test_one_of_several_printed_accounts_is_no_disagreement():
    cells = compared({"iban": at(PRINTED_IBAN, IBAN)}, f"{TEXT}\nIBAN {OTHER_IBAN}", iban=OTHER_IBAN)
    assert (doubted(cells), cells["iban"][0].quote) == ({}, OTHER_IBAN)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("total", "95.3"),
        ("total", "0"),
        ("tax", "19"),
        ("net", "10"),
        ("due", "2027-06-15"),
        ("number", "014-B"),
    ],
)
def test_a_value_that_is_not_printed_waits_though_the_page_reader_found_none(name, value):
    assert doubted(compared(**{name: value})) == {name: [(value, FROM_XML)]}


def test_a_value_that_is_printed_as_something_else_waits():
    cells = compared({"total": at("95,20", "95.2")}, total="80.00")
    assert doubted(cells) == {"total": [("80", FROM_XML), ("95.2", FROM_PAGE)]}


def test_a_credit_note_in_the_xml_needs_one_on_the_page():
    assert "total" in doubted(compared(code="381"))
    assert doubted(compared(text=f"Credit note\n{TEXT}", code="381")) == {}


def test_the_amount_left_to_pay_does_not_contradict_the_total():
    text, sums = f"{TEXT}\nTo pay 75,20", tag("TotalPrepaidAmount", "20") + tag("DuePayableAmount", "75.20")
    cells = compared({"total": at("75,20", "75.2", text=text)}, text, sums=sums)
    assert (doubted(cells), cells["total"][0].value) == ({}, "95.2")


def test_a_seller_may_be_shortened_or_a_logo_but_not_another():
    printed = {"seller": at(PAGE[0], PAGE[0])}
    assert doubted(compared(printed, seller="Holzwerk Nord")) == doubted(compared(seller="Eiche AG")) == {}
    assert list(doubted(compared(printed, seller="Eiche AG"))) == ["seller"]


def test_what_only_the_page_has_is_kept_as_it_was_read():
    printed = row(0, "Oak plank", "50", GUESSED) | {"due": at("14.06.2027", "2027-06-14", GUESSED)}
    cells = compared(printed, lines=[], due="")
    assert {name: cells[name] for name in printed} == printed


def test_lines_are_compared_with_their_own_rows():
    printed = row(0, "Brass hinge", "30") | {"lines[0].colour": at("Brass", "Brass")}
    cells = compared(printed, lines=[LINES[0], ("Brass hinge", "10", "3.00", "50.00")])
    assert doubted(cells) == {"lines[1].amount": [("30", FROM_PAGE), ("50", FROM_XML)]}
    assert (cells["lines[0].amount"][0].quote, cells["lines[1].colour"][0].value) == ("50,00", "Brass")


def test_a_line_that_is_printed_once_does_not_vouch_for_two():
    assert "lines[2].amount" in doubted(compared(lines=[*LINES, LINES[1]]))


def test_a_printed_line_that_the_xml_lacks_waits_unless_it_is_a_charge_there():
    printed = row(0, "Oak plank", "50") | row(1, "Brass hinge", "30")
    assert doubted(compared(printed, lines=LINES[:1]))["lines[1].amount"] == [("30", FROM_PAGE)]
    charge = tag("ChargeIndicator/u:Indicator", "true") + tag("ActualAmount", "30")
    cells = compared(printed, lines=LINES[:1], settlement=tag("SpecifiedTradeAllowanceCharge", charge))
    assert "lines[1].amount" not in cells


def test_a_price_may_be_printed_per_hundred_or_before_its_discount():
    cells = compared(lines=LINES[:1], price=tag("BasisQuantity", "100"))
    assert (doubted(cells), cells["lines[0].unit_price"][0].value) == ({}, "12.5")
    printed = row(0, "Oak plank", "50") | {"lines[0].unit_price": at("12,50", "12.5")}
    net_price = [("Oak plank", "4", "11.25", "50.00")]
    assert list(doubted(compared(printed, lines=net_price))) == ["lines[0].unit_price"]
    assert doubted(compared(printed, TEXT.replace("12,50     ", "12,50  10%"), lines=net_price)) == {}
