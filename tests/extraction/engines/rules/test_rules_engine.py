from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.labels import Label
from extraction.pipeline import extract


def found(text, labels=None):
    return [(span.label, span.text) for span in extract(text, labels=labels).spans]


def marked(example):
    """The span of the extraction that stands where the example has «…»."""
    start, end = example.index("«"), example.index("»") - 1
    spans = extract(example.replace("«", "").replace("»", "")).spans
    matching = [span for span in spans if (span.start, span.end) == (start, end)]
    assert matching, [span.text for span in spans]
    return matching[0]


@pytest.mark.parametrize(
    ("example", "label", "value"),
    [
        ("Pay «$1,200» by 3 May 2027.", "MONEY", "1200 USD"),
        ("Pay $1,200 by «3 May 2027».", "DATE", "2027-05-03"),
        ("It ends on «30 June\r\n2027» unless renewed.", "DATE", "2027-06-30"),
        ("合同于«2027年3月5日»生效。", "DATE", "2027-03-05"),
        ("Signed «2027-05-03».", "DATE", "2027-05-03"),
        ("Signed «03-May-2027».", "DATE", "2027-05-03"),
        ("Founded in «1998», it grew.", "DATE", "1998"),
        ("It shipped «last week».", "DATE", None),
        ("👍👍 Refund of «$40» sent.", "MONEY", "40 USD"),
        ("A balance of «-€5,50» remains.", "MONEY", "-5.50 EUR"),
        ("It cost «USD 2000» in all.", "MONEY", "2000 USD"),
        ("They lost «75 USD million».", "MONEY", "75000000 USD"),
        ("Give «thirty (30) days»' notice.", "DURATION", "P30D"),
        ("A «12-month» lease.", "DURATION", "P12M"),
        ("It took «2 hours and 30 minutes».", "DURATION", "PT2H30M"),
        ("A fee of «five percent (5%)» applies.", "PERCENT", "5%"),
        ("Of these, 12 («40%») agreed.", "PERCENT", "40%"),
        ("Take ibuprofen«200mg» now.", "DOSAGE", "200 mg"),
        ("Give «.5 mg/kg» now.", "DOSAGE", "0.5 mg/kg"),
        ("Card «4111 1111 1111 1111» 12/27.", "CARD", "4111111111111111"),
        ("Paid with «3782 822463 10005».", "CARD", "378282246310005"),
        ("To «BE68 5390 0754 7034» BIC GKCCBEBB.", "IBAN", "BE68539007547034"),
        ("To «GB82WEST12345698765432» today.", "IBAN", "GB82WEST12345698765432"),
        ("Reach «192.0.2.1»:8080.", "IPV4", "192.0.2.1"),
        ("Write to <«a.b+2027@example.co.uk»>.", "EMAIL", "a.b+2027@example.co.uk"),
        (
            "9.1 Governing Law. «This Agreement is governed by Irish law.» Courts sit.",
            "CLAUSE",
            "governing_law",
        ),
        (
            "18. ASSIGNMENT  «The Buyer may not\nassign this Agreement.»\n\n19. Notices",
            "CLAUSE",
            "assignment",
        ),
        ("**10.3** «Acme may terminate this Agreement on notice.»", "CLAUSE", "termination"),
        ("(a) «Acme Inc. may terminate this Agreement on notice.»", "CLAUSE", "termination"),
    ],
)
def test_a_plain_case_is_accepted_with_its_value(example, label, value):
    span = marked(example)
    assert (span.label, span.value, span.status, span.alternatives) == (label, value, "auto_accepted", ())


@pytest.mark.parametrize(
    ("example", "flag", "alternative"),
    [
        ("Take «5 mg» twice daily.", "FUZZY_END", "5 mg twice daily"),
        ("Sales were «$1.2 million».", "FUZZY_END", "$1.2"),
        ("Spend «$5»-7 million.", "FUZZY_END", "$5-7 million"),
        ("Growth of 10 to «12%».", "FUZZY_START", "10 to 12%"),
        ("Rest for «4 to 6 weeks».", "FUZZY_START", "6 weeks"),
        ("Built in the «1950s».", "FUZZY_START", "the 1950s"),
        ("It ran from «1947» to 1960.", "FUZZY_END", "from 1947 to 1960"),
        ("Logged «2027-05-03»T10:00Z.", "FUZZY_END", "2027-05-03T10:00Z"),
        (
            "«Either party may terminate this Agreement, provided that it has paid.»",
            "FUZZY_END",
            "Either party may terminate this Agreement",
        ),
        (
            "«A party may terminate this Agreement if:»\n\n(a) it is due; or\n\n(b) work stops.\n\nEnd",
            "FUZZY_END",
            "A party may terminate this Agreement if:\n\n(a) it is due; or\n\n(b) work stops.",
        ),
    ],
)
def test_a_doubtful_edge_goes_to_review_with_a_reasoned_alternative(example, flag, alternative):
    span = marked(example)
    assert span.status == "needs_review"
    assert flag in span.flags
    assert (span.end_confidence if flag == "FUZZY_END" else span.start_confidence) < 0.9
    assert span.alternatives[0].text == alternative
    assert span.alternatives[0].rationale


@pytest.mark.parametrize(
    "example",
    [
        "Due «30 February 2027».",
        "Due «31/04/2027».",
        "Use «4111 1111 1111 1112».",
        "Send to «GB82 WEST 1234 5698 7654 33» now.",
        "IBAN: «DE89 3704 0044 0532 0130» please.",
        "Block «192.168.1.300».",
    ],
)
def test_a_match_that_fails_its_check_is_proposed_but_not_accepted(example):
    span = marked(example)
    assert "CHECK_FAILED" in span.flags
    assert span.status == "needs_review"


@pytest.mark.parametrize(
    "text",
    [
        "You may march on, and prices may fall.",
        "Call 555-2019 or visit Suite 2010 at 1999 Harbour Street.",
        "See Section 10.2.3.4 of version 1.2.3.4.",
        "A 45-year-old with glucose of 110 mg/dL, who lost 20 pounds.",
        "We sold 500 units on the 5G network to 1500 people.",
        "Open https://example.com/a%20b and logo@2x.png a second time.",
        "See /find?from=12%2F31%2Fx&q=%20%3C12%2F",
        "Order 1234567890123 has shipped.",
        "The teacher will assign homework on the laws of motion.",
        "The Maker grants a non-exclusive licence.",
    ],
)
def test_a_lookalike_is_left_alone(text):
    assert found(text) == []


def test_a_label_gets_the_grammar_of_its_value_type():
    labels = [Label("DUE_DATE", value_type="date"), Label("MONEY")]
    assert found("Pay $2010 by 3 May 2027.", labels) == [("DUE_DATE", "3 May 2027")]


def test_two_labels_of_one_type_are_left_to_a_person():
    labels = [Label("START", value_type="date"), Label("END", value_type="date")]
    spans = extract("From 3 May 2027.", labels=labels).spans
    assert spans
    assert {span.status for span in spans} == {"needs_review"}


def test_a_duration_inside_a_date_is_kept_where_dates_are_not_wanted():
    assert found("It began two years ago.") == [("DATE", "two years ago")]
    assert found("It began two years ago.", ["DURATION"]) == [("DURATION", "two years")]


def test_every_demo_document_has_spans_to_accept_and_to_review():
    paths = list((Path(__file__).parents[4] / "reviewapp" / "demo").glob("*.txt"))
    assert paths
    for path in paths:
        statuses = {span.status for span in extract(path.read_text(encoding="utf-8")).spans}
        assert statuses == {"auto_accepted", "needs_review"}, path.name


PIECES = [
    *"015.,-/()$€%@:½٣İſ年👍\n",
    *[" "] * 6,
    *["\n\n", "2027", "4111 ", "GB82", "May", "five", "million", "mg", "days", "to", "the", "a.com", "daily"],
    *["may not assign this Agreement", "governed by law", "provided that", "The "],
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_every_span_and_alternative_is_a_slice_of_the_text(text):
    for span in extract(text).spans:
        for each in (span, *span.alternatives):
            assert each.text == text[each.start : each.end] != ""


@pytest.mark.parametrize(
    ("example", "value"),
    [
        ("Interest is «one-half of one percent (0.5%)» a month.", "0.5%"),
        ("Interest is «1/4 of 1%» a month.", "0.25%"),
        ("It rose «12\u00a0%».", "12%"),
        ("The yield fell «25bp».", "0.25%"),
        ("Pay within «30 (thirty) days».", "P30D"),
        ("Seen at «1 month, 3 days», 2 weeks.", "P1M3D"),
        ("Pay «5,000 (five thousand) euros».", "5000 EUR"),
        ("Pay «Ten Thousand and 50/100 Dollars».", "10000.50 USD"),
        ("It costs «20,- €».", "20 EUR"),
        ("It raised «£5 m» in all.", "5000000 GBP"),
        ("Give «30 mg kg-1» now.", "30 mg/kg"),
        ("Signed «Mar.3, 2027».", "2027-03-03"),
        ("Sales fell in «1Q27».", "2027-01/2027-03"),
    ],
)
def test_a_less_common_spelling_is_found_whole(example, value):
    assert marked(example).value == value


@pytest.mark.parametrize(
    ("example", "alternative"),
    [
        ("He took «20 mg» of prednisone once a day.", "20 mg of prednisone once a day"),
        ("Give «50 mg» (twice daily).", "50 mg (twice daily)"),
        ("Give 2 x «500 mg».", "2 x 500 mg"),
        ("Take up to «4 g».", "up to 4 g"),
        ("It was cut from «40 mg» to 20 mg.", "40 mg to 20 mg"),
        ("It was cut from 40 mg to «20 mg».", "40 mg to 20 mg"),
        ("Give «80 mg»/cycle.", "80 mg/cycle"),
        ("Pay «$1»,2000 now.", "$1,2000"),
        ("Signed «1 Jan» 27.", "1 Jan 27"),
        ("Signed 3. «May 2027».", "3. May 2027"),
        ("Seen at «1 year, 2 weeks» and later.", "1 year"),
    ],
)
def test_a_piece_of_something_longer_is_not_accepted(example, alternative):
    span = marked(example)
    assert (span.status, span.alternatives[0].text) == ("needs_review", alternative)


@pytest.mark.parametrize(
    "example",
    [
        "The patient held a «500 ml» bottle.",
        "It was tried in «2000» patients.",
        "Ask the nurse and «April» Jones.",
        "A «9600 bps» modem.",
        "IMEI «490154203237518».",
        "Tracking no. «4111111111111111».",
        "Clone «git@example.com»:team/code.git first.",
        "Open https://user:«word@example.com»/ now.",
    ],
)
def test_a_match_that_may_be_something_else_is_not_accepted(example):
    assert marked(example).status == "needs_review"


@pytest.mark.parametrize(
    ("example", "kind"),
    [
        ("The Supplier must not: a) «assign this Agreement»; or b) subcontract it.", "assignment"),
        ("The Supplier shall not:\na) «assign this Agreement»;\nb) sell the Goods.", "assignment"),
        ("«Either party may terminate this Agreement if the other»: a) fails; or b) ends.", "termination"),
    ],
)
def test_a_clause_with_bare_list_markers_keeps_its_cue_and_offers_the_sentence(example, kind):
    span, text = marked(example), example.replace("«", "").replace("»", "")
    assert (span.value, span.status, span.alternatives[0].text) == (kind, "needs_review", text)
    assert extract(text).issues == ()


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Tenant shall not sublet the Premises without Landlord's consent.", "assignment"),
        ("The Customer may not novate any of its rights under the Contract.", "assignment"),
        ("Neither this Agreement nor any right hereunder may be delegated by Distributor.", "assignment"),
        ("You can't transfer your rights under these Terms.", "assignment"),
        ("Vendor shall obtain Buyer's written consent before assigning this Order.", "assignment"),
        ("The rights granted herein are non-transferable.", "assignment"),
        ("Licensee is prohibited from assigning this License.", "assignment"),
        ("Distributor has no right to assign.", "assignment"),
        ("A change of control shall be deemed an assignment.", "assignment"),
        ("Licensee shall give prior notice of any assignment.", "assignment"),
        ("Upon any assignment, Seller shall notify Buyer.", "assignment"),
        ("Franchisee agrees not to sell, transfer or encumber the franchise without approval.", "assignment"),
        ("This Agreement is personal and cannot be transferred.", "assignment"),
        ("Either party may assign its rights to an affiliate upon written notice.", "assignment"),
        ("The laws of the State of New York govern this Agreement.", "governing_law"),
        ("California law applies to these Terms.", "governing_law"),
        ("This Contract is subject to Swiss law.", "governing_law"),
        ("Governing law: England and Wales.", "governing_law"),
        ("The substantive laws of Japan shall apply.", "governing_law"),
        ("All disputes shall be resolved under the laws of Ontario.", "governing_law"),
        ("The law applicable to this Agreement is French law.", "governing_law"),
        ("This Agreement binds the parties and their permitted assigns.", None),
        ("Processor shall not transfer Personal Data abroad without the consent of Controller.", None),
        ("Acme grants Customer a non-transferable license to use the Software.", None),
        ("You must comply with the laws of Ohio.", None),
    ],
)
def test_a_clause_is_known_however_it_is_worded(text, kind):
    spans = extract(text, labels=["CLAUSE"]).spans
    assert [(span.text, span.value) for span in spans] == ([(text, kind)] if kind else [])
