"""A value that comes with a span is checked against its type and its quote."""

import pytest

from extraction.formats import document_from_json
from extraction.pipeline import Pipeline
from extraction.spans import Document, Span


def imported(label, quote, value):
    text = f"Here: {quote}"
    brought = Span(6, len(text), label, value=value, confidence=0.95, text=quote)
    [span] = Pipeline.of([], threshold=0.9).run(Document(text, spans=(brought,))).spans
    return span


@pytest.mark.parametrize(
    ("label", "quote", "value"),
    [
        ("DOSAGE", "5 mg", "50 mg"),
        ("dose", "5 mg", "50 mg"),
        ("DOSAGE", "5 mg", "plenty"),
        ("DATE", "next week", "2013-13-45"),
        ("DATE", "3 May 2027", "2027-03-05"),
        ("DATE", "3 May", "2027-06-09"),
        ("DATE", "03/04/2027", "2027-05-06"),
        ("MONEY", "€150", "150 USD"),
        ("MONEY", "$1.50", "150"),
        ("MONEY", "104,00", "104 USD"),
        ("Total", "$1.50", "150 USD"),
        ("MONEY", "R 1,500.00", "9 EUR"),
        ("MONEY", "1.500,00 TL", "1500 USD"),
        ("MONEY", "500 Gulden und mehr", "900 USD"),
        ("MONEY", "a small fee", "500 USD"),
        ("DATE", "Christmas 2020", "1999-07-01"),
        ("DURATION", "3 Wochen", "P5W"),
        ("PERCENT", "1.5%", "15%"),
        ("DURATION", "10 business days", "P10D"),
        ("IBAN", "GB82 WEST 1234 5698 7654 32", "GB82WEST12345698765433"),
        ("EMAIL", "a@example.org", "b@example.org"),
    ],
)
def test_a_wrong_value_waits_as_it_came_with_the_reason(label, quote, value):
    span = imported(label, quote, value)
    assert (span.status, span.flags, span.value) == ("needs_review", ("CHECK_FAILED",), value)
    assert "value" in span.notes


@pytest.mark.parametrize(
    ("label", "quote", "value", "kept"),
    [
        ("DOSAGE", "5mg", "5 mg", "5 mg"),
        ("DATE", "3 May 2027", "May 3, 2027", "2027-05-03"),
        ("DATE", "03/04/2027", "2027-04-03", "2027-04-03"),
        ("DATE", "3 May", "2027-05-03", "2027-05-03"),
        ("DATE", "next Tuesday", "2027-05-04", "2027-05-04"),
        ("MONEY", "$1,200", "1200.00", "1200 USD"),
        ("MONEY", "¥500", "500 JPY", "500 JPY"),
        ("DURATION", "2 years", "P24M", "P2Y"),
        ("DURATION", "two weeks", "P14D", "P2W"),
        ("DURATION", "3 Wochen", "P3W", "P3W"),
        ("DATE", "3 May 55", "1955-05-03", "1955-05-03"),
        ("PERCENT", "15%", "15", "15%"),
        ("EMAIL", "Ann@example.org", "ann@example.org", "Ann@example.org"),
        ("DOSAGE", "5 mg", "", "5 mg"),
        ("ORG", "Acme", "Q42", "Q42"),
        ("dose", "5mg", "5 mg", "5 mg"),
    ],
)
def test_a_value_that_agrees_is_accepted_in_its_types_form(label, quote, value, kept):
    span = imported(label, quote, value)
    assert (span.status, span.value) == ("auto_accepted", kept)


def test_a_value_that_repeats_an_ambiguous_quote_settles_nothing():
    span = imported("DATE", "03/04/2027", "03/04/2027")
    assert (span.value, span.flags) == (None, ("AMBIGUOUS_VALUE",))


def test_a_fields_value_is_checked_against_the_span_that_it_names():
    line = {
        "text": "Take 5 mg.",
        "spans": [{"id": "s", "text": "5 mg", "label": "DOSAGE", "confidence": 0.95}],
        "fields": {"DOSAGE": [{"value": "50 mg", "span": "s"}]},
    }
    [span] = Pipeline.of([], threshold=0.9).run(document_from_json(line)).spans
    assert (span.value, span.flags) == ("50 mg", ("CHECK_FAILED",))
