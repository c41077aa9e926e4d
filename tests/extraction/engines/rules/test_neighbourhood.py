"""A match is accepted only where all that stands beside it is understood."""

import random
import re

import pytest

from extraction import extract
from extraction.labels import Conventions
from extraction.values import read_value


def accepted(text, **options):
    return [(s.text, s.value) for s in extract(text, **options).spans if s.status == "auto_accepted"]


def unmarked(example):
    """The text without its «…», and what they held."""
    return example.replace("«", "").replace("»", ""), example[example.index("«") + 1 : example.index("»")]


@pytest.mark.parametrize(
    ("example", "value"),
    [
        ("Give «15 mg·kg⁻¹» as a bolus.", "15 mg/kg"),
        ("Infuse «5 µg ⋅ kg⁻¹ ⋅ min⁻¹» now.", "5 mcg/kg/min"),
        ("Give «75 mg m−2» now.", "75 mg/m2"),
        ("The deposit is «CHF 2´400.00».", "2400 CHF"),
        ("It bears «7 and 1/4%».", "7.25%"),
        ("It bears «7 and three-quarters percent».", "7.75%"),
        ("He served «a year and 3 months».", "P1Y3M"),
        ("It ran «an hour and 45 minutes».", "PT1H45M"),
        ("It took «three hours and a quarter».", "PT3.25H"),
        ("It took «3 weeks and a day».", "P3W1D"),
        ("It took «one hour and half».", "PT1.5H"),
        ("It took «five and half minutes».", "PT5.5M"),
        ("It took «one and a quarter of an hour».", "PT1.25H"),
        ("It costs «a dollar and 35 cents».", "1.35 USD"),
        ("Lunch was «12 ringgit and 50 sen».", "12.50 MYR"),
        ("Pay «Nine Hundred Dollars and 25/100» to her.", "900.25 USD"),
        ("Write to «sean.o’hara@example.org» now.", "sean.o'hara@example.org"),
    ],
)
def test_a_compound_is_read_whole(example, value):
    text, whole = unmarked(example)
    assert accepted(text) == [(whole, value)]


@pytest.mark.parametrize(
    "example",
    [
        "Give «10 mg for every kilogram» of body weight.",
        "Give «30 mg/kg body weight/day» for the infection.",
        "Give «3 mg of iron per kg».",
        "«Per kilogram, give 10 mg».",
        "Inject «0. 25 mg» slowly.",
        "Inject «O.5 mg» slowly.",
        "Sale price «$249. 99» with delivery",
        "Total «2.415, 60 €»",
        "Total due «$3 ,450.00»",
        "Bread roll «,65 €»",
        "A «$75-plus million» fund.",
        "The price is «EUR 3 (three) million».",
        "Revenue reached **«$4.8** billion».",
        "It reported «€3,4 miljarder».",
        "It reported «Rp 5 juta».",
        "Revenue reached «$4.8\u200b billion».",
        "The bond pays «5¹/2%» until it matures.",
        "Sale price: «$19⁹⁹» each",
        "It is «$20 and 43c».",
        "It is «$20 and 43 cents».",
        "The fee is «$800 in Australian dollars».",
        "It costs «800 $ CA».",
        "It costs «TT $800».",
        "It costs «$4 per 100».",
        "Net income\t«($99\t)»",
        "Depreciation «($500)»\nTotal",
        "It fell by «- 5%».",
        "It is «±5%».",
        "Admitted «12 March 1530 hrs» with pain.",
        "Signed on «21 st June 2020».",
        "Signed on «March 3. 2020».",
        "In «March 12 people» left.",
        "Delivered at «34+2 weeks».",
        "It took «1 hour and thirty».",
        "See «Table 1 %» of patients",
        "It meets on the «second Tuesday» of the month.",
        "It was sold for «CAN $750,000».",
        "It lost money, or «($0.20)» per share.",
        "Sales fell in «the first quarter of last year».",
        "He got «2 years less a day».",
        "It ends in «November this year».",
        "Give «1 mg a minute».",
        "It costs «$5 Jamaican».",
        "Email «ann@mail.exam ple.com» now.",
        "Email «north- \nclaims@example.org».",
    ],
)
def test_a_stray_neighbour_sends_a_match_to_review_with_the_longer_reading(example):
    text, whole = unmarked(example)
    spans = extract(text).spans
    assert {span.status for span in spans} == {"needs_review"}
    assert whole in [alternative.text for span in spans for alternative in span.alternatives]


@pytest.mark.parametrize(
    "example",
    [
        "The fee is «$4,800» and is due now.",
        "Rent is «$950» per month.",
        "Rent is «$950»/month.",
        "Interest is «8%» per annum.",
        "It costs **«$40»** in all.",
        "It opened in «2019».[12] It grew.",
        "Notice is «30 days» (see 4.2).",
        "Give «30 days»' notice.",
        "Widget\t3\t«$45.00»\t2",
        '{"due": "«2027-05-03»", "n": 4}',
        "17,«2027-05-03»,4",
        "1) «25 mg» of sertraline",
        "Of 200 patients, «5%» of 40 left.",
        "总价«$500»整。",
    ],
)
def test_an_ordinary_neighbour_is_no_cause_for_doubt(example):
    text, whole = unmarked(example)
    assert [written for written, _ in accepted(text)] == [whole]


@pytest.mark.parametrize(
    "text",
    [
        "It starts at 14.30 hrs in room 4.",
        "Upgrade to version 2024.10.15 of it.",
        "Costs are in 2006 US dollars.",
        "The mean age was 54 years.",
        "One day you will know.",
        "She scored The Tomorrow People.",
        "Her INR 2.5 was in range.",
        'Then run echo "$1" again.',
        "(In thousands)\nCash\t$1,204",
        "Item\t£'000\nCash\t£1,204",
    ],
)
def test_a_match_that_its_setting_may_change_goes_to_review(text):
    assert [span.status for span in extract(text).spans] == ["needs_review"]


def test_a_stated_currency_that_is_the_projects_own_is_no_cause_for_doubt():
    text = "The fee is $800. All amounts are in Canadian dollars."
    assert accepted(text, conventions=Conventions(currency="CAD")) == [("$800", "800 CAD")]


def test_cards_side_by_side_are_both_found():
    assert len(accepted("Cards: 4111111111111111 5555555555554444")) == 2


@pytest.mark.parametrize(
    ("value_type", "text", "value"),
    [("money", "$19⁹⁹", None), ("dosage", "10⁶ IU", None), ("money", "$20 and 43 cents", "20.43 USD")],
)
def test_a_longer_reading_has_its_own_value_or_none(value_type, text, value):
    assert read_value(value_type, text).value == value


VALUES = [
    *("$249.99", "$3,450.00", "$1,250,000", "£3.5bn", "€2.415,60", "1.837,32 €", "USD 4,800", "-$52.10"),
    *("twenty-five dollars", "12 dollars and 50 cents", "75 million euros", "$4.8 billion", "CA$1,200"),
    *("12.75%", "0.5%", "-3.25%", "7 1/4%", "twenty-five percent", "125 basis points"),
    *("0.25 mg", "1,500 mg", "12.5 mg/kg", "250 mcg/kg/day", "10 mg/5 mL"),
    *("120 days", "2.5 years", "forty-five days", "2 hours and 30 minutes", "three and a half weeks"),
    *("21 June 2020", "June 21, 2020", "21st June 2020", "2020-06-21", "21/06/2020"),
]
SENTENCES = ["The dose or sum was {} in the end.", "Dose or sum: {}", "It was agreed ({}) by both.", "{}."]
INSERTED = [" ", "  ", "\n", " \r\n", "-\n", "\u00a0", "\u200b", "\u00ad", "\u2060", "\u200e", "\ufeff"]
MARKUP = [("**", "**"), ("_", "_"), ("<b>", "</b>"), ("<sup>", "</sup>"), ("", "[1]"), ("", "*"), ("", "²")]
RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def damaged(value, choose):
    """The value as a scan, a PDF or a web page may leave it."""
    piece = choose(list(re.finditer(r"\d+|[^\W\d]+", value)))
    head, tail, at = value[: piece.start()], value[piece.end() :], choose(range(1, len(value)))
    opening, closing = choose(MARKUP)
    return choose(
        [
            value[:at] + choose(INSERTED) + value[at:],
            value[:at] + choose(INSERTED) + value[at:],
            head + opening + piece[0] + closing + tail,
            head + piece[0].translate(RAISED) + tail,
        ]
    )


def misreads(value, seed, count):
    choose = random.Random(seed).choice
    [whole] = extract(SENTENCES[0].format(value)).spans
    assert whole.text == value
    texts = {choose(SENTENCES).format(damaged(value, choose)) for _ in range(count)}
    return [(text, found) for text in sorted(texts) for found in accepted(text) if found[1] != whole.value]


@pytest.mark.parametrize("value", VALUES)
def test_a_damaged_value_is_read_rightly_or_goes_to_review(value):
    assert misreads(value, seed=value, count=150) == []


@pytest.mark.parametrize(
    ("text", "accepted"),
    [
        ("There was a 21-bp deletion in the exon.", []),
        ("The interest rate is 25 bps in all.", ["25 bps"]),
        ("It maps near other 2p markers of the gene DM20 in mice.", []),
        ("The dividend is 2p in all.", ["2p"]),
        ("It is found in 50% -70% of patients.", ["50%"]),
        ("It ends twelve\nPage 6\nmonths from the start.", []),
        ("as they may require.\n11.10\tDays. Any period counts.", []),
    ],
)
def test_what_may_be_no_value_at_all_is_not_accepted(text, accepted):
    found = extract(text, labels=["MONEY", "PERCENT", "DURATION"]).spans
    assert [span.text for span in found if span.status == "auto_accepted"] == accepted
