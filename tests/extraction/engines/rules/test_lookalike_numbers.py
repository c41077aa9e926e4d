"""A piece of a number has a value that looks sound, so it must never be accepted unseen."""

import pytest

from extraction import extract
from extraction.values import read_value


def spans_at(example):
    """The text that the example has in «…», and the spans that touch it."""
    start, end = example.index("«"), example.index("»") - 1
    text = example.replace("«", "").replace("»", "")
    return text[start:end], [s for s in extract(text).spans if s.start < end and start < s.end]


@pytest.mark.parametrize(
    ("example", "value"),
    [
        ("growth |«-3.2%»|", "-3.2%"),
        ("Fewer than <«.5%» failed.", "0.5%"),
        ("Mortality was «0·5%».", "0.5%"),
        ("The «6⅜%» notes", "6.375%"),
        ("The «5 1/16%» notes", "5.0625%"),
        ("It rose «5 and a half percent».", "5.5%"),
        ("Pay «10% (ten percent)» of sales.", "10%"),
        ("Own «fifty-one (51%) percent».", "51%"),
        ("Add «1/10 of 1%» a day.", "0.1%"),
        ("The margin was «5%» (3%).", "5%"),
        ("Margin\t«12.5\t%»", "12.5%"),
        ("Debt of «$1.2T».", "1200000000000 USD"),
        ("Umsatz: «3,2 Mio. €» im Jahr", "3200000 EUR"),
        ("It cost «2 and a half million dollars».", "2500000 USD"),
        ("It cost «a million and a half dollars».", "1500000 USD"),
        ("Pay «One Million, Five Hundred Thousand Dollars».", "1500000 USD"),
        ("Pay «$100 Australian dollars».", "100 AUD"),
        ("Pay «J$500».", "500 JMD"),
        ("Pay «$A100».", "100 AUD"),
        ("A change of «+$5».", "5 USD"),
        ("Qty 3 «USD 45.00»", "45 USD"),
        ("Widget 3 «€ 45,00» € 135,00", "45 EUR"),
        ("Rent «100 €» 200 €", "100 EUR"),
        ("Year 2023 «$ 45»", "45 USD"),
        ("Dated «2024\u201103\u201115».", "2024-03-15"),
        ("Dated «15. 3. 2024».", "2024-03-15"),
        ("Am «3. März 2025» bezahlt", "2025-03-03"),
        ("Valid «2024-01-01/2024-12-31».", "2024-01-01/2024-12-31"),
        ("Results for «H1 2024».", "2024-01/2024-06"),
        ("For «3 and a half years».", "P3.5Y"),
        ("Wait «a quarter of an hour».", "PT0.25H"),
        ("Run time «1h 30m».", "PT1H30M"),
        ("Give B12 «500 mcg».", "500 mcg"),
        ("Give «2·5 mg».", "2.5 mg"),
        ("Give «10 mg per 5 mL».", "10 mg/5 mL"),
        ("Give «5 mU».", "5 mIU"),
        ("Card «4111–1111–1111–1111»", "4111111111111111"),
        ("IBAN«DE89370400440532013000»", "DE89370400440532013000"),
        ("To «DE89  3704  0044  0532  0130  00»", "DE89370400440532013000"),
    ],
)
def test_the_whole_is_accepted_with_its_value(example, value):
    whole, spans = spans_at(example)
    assert [(s.text, s.value, s.status) for s in spans] == [(whole, value, "auto_accepted")]


@pytest.mark.parametrize(
    "example",
    [
        "Margins of «20%–25%» are usual.",
        "A margin of «–1.8%».",
        "Sales  1,204  «(8.1%)»",
        "A «60/40%» split.",
        "It was «12.3±4.5%».",
        "It rose «point five percent».",
        "Net income «($2,500)».",
        "A loss of «($1.2) million».",
        "Balance «$300.00 CR»",
        "Balance «$1,250.00-»",
        "Discount: «- $50.00»",
        "Pay «$100 Canadian».",
        "Pay «₹5L».",
        "Pay «12€50».",
        "Pay «$5,000 (five thousand dollars)».",
        "Between «$5 and 10 million».",
        "It cost «3 million 200 thousand dollars».",
        "Plan C «$50»",
        "Held on «3 and 4 May 2027».",
        "Held «March-April 2024».",
        "In «March» 1500 people left.",
        "Table 3 «May 2024»",
        "Day 1 «100 mg» was given.",
        "Give «5 x 10^6 IU».",
        "Give «10/20/40 mg».",
        "Give Step 2 - «10 mg».",
        "Write to «a&b@example.com».",
        "Write to «a@example.com»Phone: 5",
        "• «Either party may terminate this Agreement on notice»\n• Fees are fixed.",
        "Fees are due monthly\n«This Agreement is governed by Irish law.»",
    ],
)
def test_a_doubtful_piece_goes_to_review_and_the_right_edges_are_offered(example):
    whole, spans = spans_at(example)
    assert {s.status for s in spans} == {"needs_review"}
    assert whole in [each.text for s in spans for each in (s, *s.alternatives)]


@pytest.mark.parametrize(
    "example",
    [
        "DOB: «23/07/61»",
        "Sort code «20-10-15»",
        "See Section «10.13.12».",
        "Invoice INV-«2024-03-15»",
        "It won by «1850» votes.",
        "Seen at 14:«30 hrs».",
        "Open until «1830 hrs».",
        "Aged «65 years» or older.",
        "Let x = «10 %» 3.",
        "Urine protein was «300 mg/24 h».",
        "AST «45 IU»",
        "Mozilla/5.0 Chrome/«119.0.0.0»",
        "«21.3.4.1» Scope",
        "«Markets are governed by the law of supply and demand.»",
        "«The court found that he was not liable.»",
        "«The battery automatically extends its life.»",
    ],
)
def test_what_may_be_something_else_is_not_accepted(example):
    assert "auto_accepted" not in [s.status for s in spans_at(example)[1]]


@pytest.mark.parametrize(
    ("value_type", "text", "choices"),
    [
        ("dosage", "1.000 mg", ("1 mg", "1000 mg")),
        ("duration", "1.000 hours", ("PT1H", "PT1000H")),
        ("percent", "3,125 %", ("3.125%", "3125%")),
        ("percent", "(8.1%)", ("-8.1%", "8.1%")),
        ("money", "$1.500", ("1.50 USD", "1500 USD")),
        ("money", "1,459 €", ("1459 EUR", "1.459 EUR")),
        ("money", "($2,500)", ("-2500 USD", "2500 USD")),
        ("money", "$5,000 (six thousand dollars)", ("5000 USD", "6000 USD")),
    ],
)
def test_a_mark_with_two_meanings_leaves_the_value_open(value_type, text, choices):
    reading = read_value(value_type, text)
    assert (reading.value, reading.choices) == (None, choices)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("$100 Canadian", "100 CAD"),
        ("$100 (CAD)", "100 CAD"),
        ("12€50", "12.50 EUR"),
        ("$1,250.00-", "-1250 USD"),
        ("- $50.00", "-50 USD"),
    ],
)
def test_an_offered_amount_has_its_value(text, value):
    assert read_value("money", text).value == value


@pytest.mark.parametrize(
    "example",
    ["Issued on25 «October 2027».", "The fee is1 «250 EUR».", "TOTAL12 «500.00 USD»", "Give1 «500 mg» now."],
)
def test_a_figure_that_has_run_into_the_word_before_it_may_be_part_of_the_value(example):
    _, spans = spans_at(example)
    assert [span.status for span in spans] == ["needs_review"]
