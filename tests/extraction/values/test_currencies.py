"""An amount's currency comes from its sign, its document or a person's choice, and from nowhere else."""

import pytest

from extraction import extract
from extraction.fields.mentions import Mentions
from extraction.fields.places import locate, value_at
from extraction.labels import Conventions, Label
from extraction.scoring.metrics.fields import same_value
from extraction.values.reader import ValueReader

TOTAL = Label("Total", value_type="money", field="one")


def read(text, figure, currency=None):
    start = text.rindex(figure)
    return ValueReader(text, Conventions(currency=currency)).read("amount", start, start + len(figure))


@pytest.mark.parametrize(
    ("text", "figure", "value"),
    [
        ("Brutto 104,00 €", "104,00", "104 EUR"),
        ("Total: RM 12.50", "12.50", "12.50 MYR"),
        ("Total 390.00 EUR", "390.00", "390 EUR"),
        ("Paid $5.00, or 4,60\u00a0€ at today's rate", "4,60", "4.60 EUR"),
        ("5,00 USD 4,60 EUR", "5,00", "5 USD"),
        ("$10.00 €9.00", "10.00", "10 USD"),
        ("$10.00 €9.00", "9.00", "9 EUR"),
        ("Refund\t-$75.87", "75.87", "-75.87 USD"),
        ("Währung:\tGBP\nSumme 163,16", "163,16", "163.16 GBP"),
        ("Menge\tEinzel/€\nSumme 20,00", "20,00", "20 EUR"),
        ("Total R 1,500.00\nWe also accept USD", "1,500.00", "1500 ZAR"),
        ("Total Fr. 250.00\nEUR account: 4", "250.00", "250 CHF"),
        ("Total 1.500,00 TL", "1.500,00", "1500 TRY"),
        ("Total N$1,500.00", "1,500.00", "1500 NAD"),
        ("Währung: GBP\nSteuer in EUR\t183,14\nSumme 163,16", "163,16", "163.16 GBP"),
        ("Währung: GBP\nSteuer in EUR\t183,14", "183,14", "183.14 EUR"),
        ("Montant EUR HT\n29.99", "29.99", "29.99 EUR"),
        ("Total (RM)\n12.50", "12.50", "12.50 MYR"),
        ("Deposit CHF 20.00\nTotal 80.00", "80.00", "80 CHF"),
        ("Subtotal $90.00\nTotal 99.00", "99.00", "99 USD"),
        ("All prices are in Australian dollars.\nTax $9.00\nTotal 99.00", "99.00", "99 AUD"),
    ],
)
def test_a_figure_takes_its_own_sign_or_else_its_documents_currency(text, figure, value):
    assert read(text, figure).value == value
    if "$" not in text:
        assert read(text, figure, currency="SEK").value == value


@pytest.mark.parametrize(
    "text", ["Total 12.50", "Kedai Buku Sdn BHD 4471-X\nTotal 12.50", "Euro Car Parts\nCAD work\nTotal 12.50"]
)
def test_a_figure_in_a_document_with_no_currency_takes_only_one_that_was_chosen(text):
    assert (read(text, "12.50").values, read(text, "12.50", "NOK").value) == ((), "12.50 NOK")


@pytest.mark.parametrize("chosen", [None, "EUR", "SEK"])
def test_a_figure_in_a_document_with_two_currencies_is_asked_about(chosen):
    reading = read("Fare £20.00, hotel 90,00 €.\nTotal 112.00", "112.00", chosen)
    assert (reading.value, reading.choices) == (None, ("112 EUR", "112 GBP"))


@pytest.mark.parametrize("chosen", [None, "CZK"])
@pytest.mark.parametrize(
    "aside", ["For information: 100.00 EUR", "Bank charges for USD transfers are yours.", "EUR rate 25"]
)
def test_a_currency_that_is_only_mentioned_settles_nothing(aside, chosen):
    reading = read(f"Total 2500.00\n{aside}", "2500.00", chosen)
    assert (reading.value, bool(reading.open_question)) == (None, True)


@pytest.mark.parametrize(
    ("text", "chosen", "value"),
    [
        ("All amounts are in Egyptian pounds. The fee is £500.", None, "500 EGP"),
        ("The fee is £500.", "EGP", "500 EGP"),
        ("The fee is £500.", "EUR", "500 GBP"),
        ("Currency: TWD\n總計 1500元", None, "1500 TWD"),
        ("香港 總數 1500元", None, None),
        ("Total C$1,500 Managua, Nicaragua", None, None),
        ("The fee is 50 cents in Dublin.", None, None),
        ("Amount (AUD)\n$500.00", "USD", None),
        ("Amount due (CAD) $500.00", "USD", "500 CAD"),
        ("Total in Canadian dollars: $500.00", None, "500 CAD"),
        ("Total $1,500 (CAD)", None, "1500 CAD"),
        ("Total RMB ¥1,500", None, "1500 CNY"),
    ],
)
def test_every_sign_that_several_currencies_share_follows_its_document(text, chosen, value):
    [span] = extract(text, labels=["MONEY"], conventions=Conventions(currency=chosen)).spans
    assert span.value == value


def test_where_only_a_place_points_to_another_dollar_usd_comes_first_and_the_place_is_named():
    reading = read("Ship to Kowloon.\nTotal $4.11", "$4.11")
    assert (reading.choices, "“Kowloon”" in reading.open_question) == (("4.11 USD", "4.11 HKD"), True)


@pytest.mark.parametrize(
    ("known", "text"),
    [
        ("12.00", "Room 12, Total $99.00"),
        ("150", "Order 150. Total $9.00"),
        ("19.00", "Total VAT 19.00% of €119.00"),
        ("1.2", "Total $1.2 million"),
    ],
)
def test_a_known_amount_lands_on_no_other_kind_of_number(known, text):
    assert locate(TOTAL, known, Mentions(text, Conventions())) == []


def test_a_dollar_invoice_is_never_read_in_the_projects_euros():
    assert not [x for x in read("Tax $9.00\nTotal 99.00", "99.00", "EUR").values if x.endswith("EUR")]


def dollars(text, currency=None):
    found = extract(text, labels=["MONEY"], conventions=Conventions(currency=currency)).spans
    [span] = [span for span in found if span.text == "$950"]
    return span.value, span.status


@pytest.mark.parametrize(
    "more",
    [
        "The flat is in Sydney.",
        "Write to Main Street, K1A 0B1.",
        "ABN 51 824 753 556",
        "See www.example.co.nz for more.",
        "Call +65 6123 4567.",
        "The office is in Hong Kong.",
        "Prices include GST.",
        "A deposit of C$200 is due.",
        "A deposit of 200.00 AUD is due.",
        "Some of our debt is denominated in Canadian dollars.",
        "The flat is in Barbados.",
        "Write to Main Street, Oakville, ON.",
        "Moneda: Peso Mexicano",
        "The fee is 500 Jamaican dollars.",
        "Amounts in brackets are in Canadian dollars.",
        "Prices can also be shown in Australian dollars.",
        "Prices are not in Canadian dollars.",
        "Last year all prices were in Canadian dollars.",
        "Prices are not quoted in US dollars. Toronto.",
    ],
)
def test_a_bare_dollar_goes_to_review_where_the_document_points_to_another(more):
    assert dollars(f"The rent is $950 and is due. \n\n{more}") == (None, "needs_review")


@pytest.mark.parametrize(
    ("more", "chosen", "code"),
    [
        ("The flat is in Santa Fe, New Mexico.", None, "USD"),
        ("The flat is in London, and a deposit of €200 is due.", None, "USD"),
        ("All amounts are in Canadian dollars.", None, "CAD"),
        ("All amounts are in Canadian dollars.", "USD", "CAD"),
        ("Currency: NZD", "EUR", "NZD"),
        ("Currency: CAD. A deposit of US$200 is due.", None, "CAD"),
        ("This invoice is in CAD.", "USD", "CAD"),
        ("All amounts are in Jamaican dollars.", None, "JMD"),
        ("Write to Vancouver, WA 98660.", None, "USD"),
        ("The flat is in Sydney. All prices in USD.", None, "USD"),
        ("The flat is in Sydney.", "AUD", "AUD"),
        ("References to dollars in this lease are to Australian dollars.", None, "AUD"),
    ],
)
def test_a_bare_dollar_is_accepted_where_it_is_settled(more, chosen, code):
    assert dollars(f"The rent is $950 and is due. \n\n{more}", chosen) == (f"950 {code}", "auto_accepted")


@pytest.mark.parametrize("words", ["10 business days", "ten (10) working days", "8 working hours"])
def test_working_time_is_given_no_length_in_the_calendar(words):
    [span] = extract(f"Reply within {words}.", labels=["DURATION"]).spans
    assert (span.text, span.value) == (words, None)


@pytest.mark.parametrize("field", [TOTAL, Label("Total", field="one")], ids=["money", "untyped"])
@pytest.mark.parametrize(
    ("known", "text", "places"),
    [
        ("12.00", "Call 555 1200 now.", []),
        ("1.50", "Order 150 is late.", []),
        ("12,000", "Total 120.00", []),
        ("-120.00", "Total 120.00", []),
        ("120.00", "Credit -120.00", []),
        ("-120.00", "Credit -120.00", ["-120.00"]),
        ("120.00", "Total 120,00", ["120,00"]),
        ("1,200", "Total 1,200 only", ["1,200"]),
    ],
)
def test_a_known_amount_is_found_only_where_that_amount_stands(field, known, text, places):
    assert [text[a:b] for a, b in locate(field, known, Mentions(text, Conventions()))] == places


@pytest.mark.parametrize(
    ("known", "text", "value"),
    [
        ("104", "Brutto 104,00 €", "104 EUR"),
        ("104.00 EUR", "Brutto 104,00", "104 EUR"),
        ("104.00", "Brutto 104,00", None),
        ("950 AUD", "Sydney\nTotal $950.00", "950 AUD"),
        ("950", "Sydney\nTotal $950.00", None),
    ],
)
def test_a_known_amount_and_its_document_settle_the_currency_between_them(known, text, value):
    mentions = Mentions(text, Conventions())
    assert {value_at(TOTAL, known, place, mentions) for place in locate(TOTAL, known, mentions)} == {value}


def test_a_known_amount_is_not_found_in_another_currency():
    assert locate(TOTAL, "150 EUR", Mentions("Total $150.00", Conventions())) == []


@pytest.mark.parametrize(
    ("known", "value", "same"),
    [
        ("$1.50", "150 USD", False),
        ("$12,000", "120 USD", False),
        ("-120 USD", "120 USD", False),
        ("€150", "150 USD", False),
        ("1.5%", "15%", False),
        ("1.5 mg", "15 mg", False),
        ("5", "5%", False),
        ("(120.00)", "120.00", False),
        ("007", "7", False),
        ("1.200,50 €", "1200.50 EUR", True),
        ("12.5", "12.50 MYR", True),
        ("$5", "5 CAD", True),
        ("12/03/2018", "12.03.2018", True),
        ("INV-100", "inv 100", True),
        ("24 months", "P2Y", True),
    ],
)
def test_scores_compare_numbers_as_numbers(known, value, same):
    assert same_value(known, value) is same
