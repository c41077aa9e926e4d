import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.errors import InputError
from extraction.labels import VALUE_TYPES, Conventions
from extraction.values import Reading, check_typed_value, read_value

VALUES = [
    ("date", "3 May 2027", "2027-05-03"),
    ("date", "Monday, May 3rd, 2027.", "2027-05-03"),
    ("date", "the twenty-first day of June, 2027", "2027-06-21"),
    ("date", "30 June\r\n2027", "2027-06-30"),
    ("date", "Sept. 9, 2027", "2027-09-09"),
    ("date", "03-MAY-27", "2027-05-03"),
    ("date", "2027-05-03T10:00:00Z", "2027-05-03"),
    ("date", "25/12/2027", "2027-12-25"),
    ("date", "12/25/2027", "2027-12-25"),
    ("date", "2027年3月5日", "2027-03-05"),
    ("date", "March 2027", "2027-03"),
    ("date", "1998", "1998"),
    ("date", "the 1950s", "1950/1959"),
    ("date", "Q3 2027", "2027-07/2027-09"),
    ("date", "3–5 May 2027", "2027-05-03/2027-05-05"),
    ("date", "29 February 2028", "2028-02-29"),
    ("duration", "thirty (30) days", "P30D"),
    ("duration", "one hundred and eighty days", "P180D"),
    ("duration", "12-month", "P12M"),
    ("duration", "2 hours and 30 minutes", "PT2H30M"),
    ("duration", "half an hour", "PT0.5H"),
    ("duration", "a year and a half", "P1.5Y"),
    ("money", "$1,200.", "1200 USD"),
    ("money", "$1,200.00", "1200 USD"),
    ("money", "$1,200.5", "1200.50 USD"),
    ("money", "$1.2 million", "1200000 USD"),
    ("money", "€1.200,50", "1200.50 EUR"),
    ("money", "1 200,50 €", "1200.50 EUR"),
    ("money", "CHF 1'200", "1200 CHF"),
    ("money", "£3.5bn", "3500000000 GBP"),
    ("money", "C$40", "40 CAD"),
    ("money", "$40 AUD", "40 AUD"),
    ("money", "₹1,20,000", "120000 INR"),
    ("money", "$(1,200)", "-1200 USD"),
    ("money", "50 cents", "0.50 USD"),
    ("money", "half a million Swiss francs", "500000 CHF"),
    ("money", "two dollars and five cents", "2.05 USD"),
    ("money", "Five Thousand Dollars ($5,000)", "5000 USD"),
    ("percent", "12.50 per cent", "12.5%"),
    ("percent", "five percent (5%)", "5%"),
    ("percent", "five (5%)", "5%"),
    ("percent", "one and one-half percent", "1.5%"),
    ("percent", "2½%", "2.5%"),
    ("percent", "−3%", "-3%"),
    ("percent", "10 to 15%", "10-15%"),
    ("percent", "25 basis points", "0.25%"),
    ("dosage", "5mg", "5 mg"),
    ("dosage", "0.50 milligrams PO b.i.d.", "0.5 mg oral twice daily"),
    ("dosage", "250 µg/kg/d", "250 mcg/kg/day"),
    ("dosage", "1-2 tabs q6h prn", "1-2 tablets every 6 hours as needed"),
    ("dosage", "875/125 mg", "875/125 mg"),
    ("clause", "This Agreement is governed by the laws of Ireland.", "governing_law"),
    ("clause", "Neither party may assign this Agreement.", "assignment"),
    ("clause", "Either party may terminate this Agreement on notice.", "termination"),
    ("clause", "The term renews automatically.", "renewal"),
    ("clause", "The Supplier's liability shall not exceed the fees.", "liability"),
    ("clause", "The Maker appoints the Seller as its exclusive distributor.", "exclusivity"),
    ("card", "4111 1111 1111 1111", "4111111111111111"),
    ("iban", "gb82 west 1234 5698 7654 32", "GB82WEST12345698765432"),
    ("ipv4", "192.0.2.1", "192.0.2.1"),
    ("email", "Billing@Example.COM", "Billing@example.com"),
]


@pytest.mark.parametrize(("value_type", "text", "value"), VALUES)
def test_a_text_has_its_value_and_typing_that_value_changes_nothing(value_type, text, value):
    reading = read_value(value_type, text)
    assert (reading.value, reading.problem, reading.open_question) == (value, None, None)
    assert check_typed_value(value_type, value) == value


@pytest.mark.parametrize(
    ("value_type", "text", "cause"),
    [
        ("date", "29 February 2027", "February 2027 has no day 29"),
        ("date", "April 31", "April has no day 31"),
        ("date", "2027-13-01", "no month 13"),
        ("date", "31/02/2027", "no day 31"),
        ("date", "Friday, 3 May 2027", "is a Monday"),
        ("card", "4111 1111 1111 1112", "Luhn"),
        ("card", "4111 1111", "12 to 19"),
        ("iban", "GB82 WEST 1234 5698 7654 33", "mod-97"),
        ("iban", "GB82 WEST 1234 5698 7654", "has 22 characters"),
        ("ipv4", "192.0.2.256", "0 to 255"),
        ("email", "a..b@example.com", "not well formed"),
    ],
)
def test_a_failed_check_says_why(value_type, text, cause):
    assert cause in read_value(value_type, text).problem
    with pytest.raises(InputError, match=cause):
        check_typed_value(value_type, text)


@pytest.mark.parametrize(
    ("value_type", "text", "choices"),
    [
        ("date", "03/04/2027", ("2027-04-03", "2027-03-04")),
        ("duration", "thirty (60) days", ("P30D", "P60D")),
        ("money", "€1.200", ("1.20 EUR", "1200 EUR")),
        ("money", "¥500", ("500 JPY", "500 CNY")),
        ("money", "Five Thousand Dollars ($500)", ("5000 USD", "500 USD")),
        ("percent", "five percent (6%)", ("5%", "6%")),
    ],
)
def test_rival_values_are_left_to_a_person(value_type, text, choices):
    reading = read_value(value_type, text)
    assert (reading.value, reading.choices) == (None, choices)
    assert reading.open_question
    assert tuple(check_typed_value(value_type, choice) for choice in choices) == choices


def test_conventions_settle_what_the_text_leaves_open():
    assert read_value("date", "03/04/2027", Conventions(date_order="dmy")).value == "2027-04-03"
    assert read_value("date", "03/04/2027", Conventions(date_order="mdy")).value == "2027-03-04"
    assert read_value("money", "$5", Conventions(currency="CAD")) == Reading(
        "5 CAD", note="“$” is read as CAD."
    )
    assert read_value("money", "$5", Conventions(currency="")).open_question


def test_dollars_never_become_euros():
    assert "5 USD" in read_value("money", "$5", Conventions(currency="EUR")).choices


@pytest.mark.parametrize(("value_type", "text"), [("date", "next week"), ("money", "a lot"), ("", "$5")])
def test_text_with_no_absolute_value_raises_no_doubt(value_type, text):
    assert read_value(value_type, text) == Reading(None)


def test_a_typed_amount_needs_its_currency():
    with pytest.raises(InputError, match=r"such as 1200\.50 USD"):
        check_typed_value("money", "1200")


PIECES = [
    *"019.,-/()$€% ½٣ſİ",
    "00",
    "2027",
    "May",
    "five",
    "half",
    "million",
    "mg",
    "days",
    "to",
    "GB82",
    "st",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=20))
def test_reading_never_raises(text):
    for value_type in VALUE_TYPES:
        reading = read_value(value_type, text)
        assert reading.value is None or not reading.open_question
