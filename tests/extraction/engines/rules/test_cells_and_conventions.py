"""A value ends at the edge of its cell, and a word or a year with two meanings needs its neighbours."""

import pytest

from extraction import extract


def found(text):
    return [span.text for span in extract(text).spans]


def accepted(text):
    return [span.text for span in extract(text).spans if span.status == "auto_accepted"]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (
            "1\tWeb\t4,1176 €\t4,12 €\n2\tDomain\t0,8403 €\t0,84 €\n3\tBackup\t8,32 €",
            ["4,12 €", "0,84 €", "8,32 €"],
        ),
        ("1\tInk\t2,5000 £\t2,50 £\r\n2\tPen\t1,1111 EUR\t1,11 EUR\r\n3\tPad", ["2,50 £", "1,11 EUR"]),
        ("No\tItem\tPrice in $\n1\tInk\t5", []),
        ("Item\tPrice\tEUR\n10\tInk\t5", []),
        ("Month\tOrders\tUnits\nMarch\t14\t1980\nApril\t22\t2045", []),
        ("Rank\tMonth\tUnits\n3\tMay\t2011\n4\tJune\t1999", []),
        ("Ink\t14\nMarch 2027\t$5", ["$5"]),
        ("7\tMarch 2027\t$5", ["March 2027", "$5"]),
        ("1\tMarch 14, 2027\t$5", ["March 14, 2027", "$5"]),
        ("Ink\t5\nmg\tunit", []),
        ("2\tDays Inn\t$90", ["$90"]),
        ("Late News 10p\t10p-11p\t$90", ["$90"]),
        ("Seats\t12\n%\tshare", []),
    ],
)
def test_a_value_ends_at_the_edge_of_its_cell(text, values):
    assert accepted(text) == values
    assert not any("\t" in quote or "\n" in quote for quote in found(text))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Revenue\t$\t1,200\nCosts\tnone", "$\t1,200"),
        ("Total EUR\t104.50", "EUR\t104.50"),
        ("Total\t104,50\t€\n2\tcopies", "104,50\t€"),
        ("Notice\t30\tdays", "30\tdays"),
        ("Signed on March 14,\t2027 in Leeds.", "March 14,\t2027"),
        ("1.\tThe fee is due on 14 March\n2027 at the latest.", "14 March\n2027"),
        ("The fee of USD\n1,200 is due.", "USD\n1,200"),
    ],
)
def test_a_unit_in_its_own_cell_and_wrapped_prose_are_still_read_whole(text, value):
    assert accepted(text) == [value]


@pytest.mark.parametrize(
    "text",
    [
        "March     14     1980\nApril     22     2045",
        "March  14  1980",
        "March\n14\n1980",
        "Price in €\n1 Ink",
        "1   Web   4,1176 €\n2   Domain",
        "Your closing balance is $64.20 cr",
        "Your balance is £64.20CR.",
        "Closing balance Rs 64.20 cr",
        "Rs 1,064.20 cr",
        "It stands at 64.20 cr USD.",
        "It stands at 64,20 € cr",
        "It stands at $64.20 dr",
        "O aluguel custa R$ 8 mil por mês.",
        "The rent is R$ 8 mil a month.",
        "Cuesta $8 mil al mes.",
        "Son 8 mil euros.",
        "€8mil",
        "Der Bund hat Schulden von 1 Billion Euro.",
        "La dette est de 3 billions EUR.",
        "Harga rumah Rp 5M.",
        "Umsatz: €250T",
        "Preço: R$ 2 bi",
        "Cena 5 tys. zł lub €5 tys.",
        "تاریخ فاکتور 1402/11/08",
        "Invoice date: 08/11/1445",
        "Date: 1403-02-15",
        "Date: 2081/04/15",
        "Dated 15/03/2016 E.C.",
        "ቀን 15/03/2016",
        "วันที่ 15/03/70",
        "日期 2567年3月15日",
        "民國 12/05/23",
        "Rebate - $18.40",
        "Goodwill – £10.00",
        "Gutschrift - 18,40 €",
        "Subtotal $50\nFee refund - $5 for May",
        "Growth - 5%",
        "Rebate — $18.40",
        "Rebate -     $18.40",
        "Rebate $18.40 -",
        "Saldo 64,20 € S",
        "14th\tMarch\t1980",
    ],
)
def test_what_its_neighbours_do_not_settle_is_not_accepted(text):
    assert [quote for quote in accepted(text) if quote != "$50"] == []


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("The film earned ₹64 cr in India.", "₹64 cr"),
        ("They sold the house for $8 mil in cash.", "$8 mil"),
        ("It raised $5m.", "$5m"),
        ("$2B", "$2B"),
        ("O aluguel custa R$ 800,00.", "R$ 800,00"),
        ("تاریخ فاکتور 2024/01/28", "2024/01/28"),
        ("It was fought on 14 October 1066.", "14 October 1066"),
        ("The lease ends on 31 December 2099.", "31 December 2099"),
        ("Rebate -$18.40", "-$18.40"),
        ("Rebate: $18.40", "$18.40"),
        ("Cleaning fee - $18.40", "$18.40"),
        ("Adults - $18 each", "$18"),
    ],
)
def test_what_its_neighbours_settle_is_accepted(text, value):
    assert accepted(text) == [value]


def test_a_credit_is_not_proposed_in_crores():
    [span] = extract("Your closing balance is $64.20 cr").spans
    assert (span.text, span.value) == ("$64.20", "64.20 USD")


@pytest.mark.parametrize(
    "cards",
    [
        ["4111 1111 1111 1111", "5555 5555 5555 4444"],
        ["4111-1111-1111-1111", "5555-5555-5555-4444"],
        ["4111 1111 1111 1111", "3782 822463 10005", "4012 8888 8888 1881"],
        ["4111 1111 1111 1111", "5555 5555 5555 4444", "4012 8888 8888 1881"],
    ],
)
def test_cards_side_by_side_are_each_found(cards):
    assert accepted(f"On file: {' '.join(cards)}.") == cards


def test_a_card_beside_one_that_fails_its_check_goes_to_review_and_a_longer_number_is_no_card():
    text = "On file: 4111 1111 1111 1112 5555 5555 5555 4444."
    assert (found(text), accepted(text)) == (["4111 1111 1111 1112", "5555 5555 5555 4444"], [])
    assert found("Parcel 4111 1111 1111 1111 2222 3333.") == []
