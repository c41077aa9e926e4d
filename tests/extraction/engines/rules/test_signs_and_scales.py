"""A sign or a scale that stands apart from its figure sends it to review, and no amount is lost."""

import pytest

from extraction import extract
from extraction.values import read_value


def spans(text):
    return [(span.text, span.value, span.status == "auto_accepted") for span in extract(text).spans]


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("Here is the offer that they sent.\n\nPrecio: US$ 20 mil\n\nTell me about it.", "US$ 20 mil"),
        ("It is the best of the offers. Son $20 mil. Tell me about it.", "$20 mil"),
        ('They wrote to the bank, "vale $20 mil", and left.', "$20 mil"),
        ("Shoes\n- $14.00 gift card\nThanks", "$14.00"),
        ("- Shoes\n- $14.00 coupon", "$14.00"),
        ("Net income\t<$300.00>", "$300.00"),
        ("It came to <300.00 EUR> in all.", "300.00 EUR"),
        ("> The refund is -\n> $40.00 in all.", "$40.00"),
        ("> > The refund is −\r\n> > $40.00 in all.", "$40.00"),
        ("| Ink | - | $40.00 |", "$40.00"),
        ("|Ink|−|$40.00|", "$40.00"),
        ("Rent      $40     M\nFees", "$40"),
        ("| Rent | €40 | bn |", "€40"),
        ("Rent\t$4.5\tB\tpaid", "$4.5"),
        ("Ink\n$\n55", "$\n55"),
        ("Dated 1946-01-15 Saka", "1946-01-15"),
        ("Shaka era 1946-01-15", "1946-01-15"),
        ("Net EUR - 40.00", "EUR - 40.00"),
        ("Net $ – 40", "$ – 40"),
        ("残高はマイナス12,000円です", "12,000円"),
        ("残高は▲12,000円です", "12,000円"),
        ("合計は3万5000円です", "5000円"),
        ("港币500元", "500元"),
        ("全長5m円形", "5m円"),
        ("Sold for M $9.00", "$9.00"),
        ("Room S $9.00", "$9.00"),
    ],
)
def test_a_value_whose_sign_or_scale_is_open_is_found_and_goes_to_review(text, quote):
    assert [(found, is_accepted) for found, _, is_accepted in spans(text)] == [(quote, False)]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Hola.\nIt cost $8 mil in the end.", ["8000000 USD"]),
        ("Bought:\n- $14.00 for shoes\n- $9.00 for socks", ["14 USD", "9 USD"]),
        ("It costs <$300.00 in all.", ["300 USD"]),
        ("> The refund is\n> $40.00 in all.", ["40 USD"]),
        ("|---|---|\n| Ink | $40.00 |", ["40 USD"]),
        ("Rent      $40     Monthly", ["40 USD"]),
        ("Milk      $4.00     T", ["4 USD"]),
        ("Net € -40.00", ["-40 EUR"]),
        ("Payable in EUR - 30 days net", ["P30D"]),
        ("合計は12,000円です", ["12000 JPY"]),
        ("합계 ￦50,000 입니다", ["50000 KRW"]),
        ("Total €900.00\nDose", ["900 EUR"]),
        ("Total EUR 900.00\nDose", ["900 EUR"]),
        ("Total €900\nDays", ["900 EUR"]),
        (
            "Bolts\t450.00 €\t3 May 2026\nNuts\t1.50€\t2026-05-19",
            ["450 EUR", "2026-05-03", "1.50 EUR", "2026-05-19"],
        ),
        ("Size M $9.00\n\nPlan B $2.00", ["9 USD", "2 USD"]),
    ],
)
def test_a_clean_value_is_accepted(text, values):
    assert [(value, is_accepted) for _, value, is_accepted in spans(text)] == [(one, True) for one in values]


@pytest.mark.parametrize("text", ["<€40.00>", "EUR - 40.00"])
def test_a_mark_that_may_be_a_minus_gives_both_readings(text):
    assert read_value("money", text).choices == ("-40 EUR", "40 EUR")
