"""References, tax numbers and currencies as types of value, and what a failed check digit leaves."""

import pytest

from extraction.errors import InputError
from extraction.labels import Conventions, Label
from extraction.records.shapes import read_shape
from extraction.values import check_typed_value, read_value


@pytest.mark.parametrize("printed", ["RE-2027/014", "9314110911/00/M/00/N", "42", "0042", "F 2027 17", "a.1"])
def test_a_reference_is_what_is_printed_less_its_hash(printed):
    assert read_value("reference", printed).value == printed
    assert check_typed_value("reference", f"#{printed}") == printed


@pytest.mark.parametrize(
    ("printed", "value"),
    [
        ("DE 136 695 976", "DE136695976"),
        ("FR 60 421 938 861", "FR60421938861"),
        ("nl8104.33.941.b.01", "NL810433941B01"),
        ("ATU72706128", "ATU72706128"),
        ("CHE-107.787.577 MWST", "CHE107787577"),
        ("CHE-107.787.577", "CHE107787577"),
        ("BE 0403.019.261", "BE0403019261"),
        ("ES B-58378431", "ESB58378431"),
        ("IT00743110157", "IT00743110157"),
        ("GB 980 7806 84", "GB980780684"),
        ("EL094259216", "EL094259216"),
        ("EU372001951", "EU372001951"),
    ],
)
def test_a_vat_number_keeps_its_country_and_loses_its_marks(printed, value):
    reading = read_value("tax_id", printed)
    assert (reading.value, reading.problem, reading.note) == (value, None, "")


def test_a_tax_number_of_no_country_says_that_it_was_not_checked():
    reading = read_value("tax_id", "12-3456789")
    assert (reading.value, reading.problem) == ("123456789", None)
    assert "not tested" in reading.note
    assert read_value("tax_id", "see above").value is None


@pytest.mark.parametrize(
    ("kind", "printed", "value"),
    [
        ("tax_id", "DE 123 456 789", "DE123456789"),
        ("tax_id", "DE 1366 9597", "DE13669597"),
        ("iban", "GB82 WEST 1234 5698 7654 33", "GB82WEST12345698765433"),
        ("iban", "DE89 3704 0044 0532 0130", "DE893704004405320130"),
    ],
)
def test_a_wrong_check_digit_can_be_kept_as_printed_but_not_mistyped(kind, printed, value):
    reading = read_value(kind, printed)
    assert reading.value == value
    assert reading.problem
    assert check_typed_value(kind, value, printed) == value
    with pytest.raises(InputError, match="Type a"):
        check_typed_value(kind, value)


@pytest.mark.parametrize(
    ("printed", "code"),
    [("€", "EUR"), ("eur", "EUR"), ("(CHF)", "CHF"), ("Swiss francs", "CHF"), ("US$", "USD"), ("5 €", "EUR")],
)
def test_a_currency_is_an_iso_code(printed, code):
    assert check_typed_value("currency", printed) == code


def test_a_shared_sign_is_read_as_it_is_in_an_amount():
    assert read_value("currency", "$").value == "USD"
    assert read_value("currency", "$", Conventions(currency="CAD")).value == "CAD"
    assert read_value("currency", "kr").choices == ("SEK", "NOK", "DKK", "ISK")
    assert read_value("currency", "total").values == ()


@pytest.mark.parametrize("kind", ["number", "reference", "tax_id", "currency"])
def test_a_new_type_is_asked_for_and_never_implied_by_a_name(kind):
    assert Label.named(kind.title()).value_type == ""
    shape = read_shape({"type": "object", "properties": {"a": {"type": "string", "x-type": kind}}})
    assert [own.value_type for own in shape.parts] == [kind]
