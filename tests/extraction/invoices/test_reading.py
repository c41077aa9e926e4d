"""The `invoices` engine, with no training."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.engines.base import Engine, Findings
from extraction.engines.invoices.record import SCHEMA
from extraction.fields.answers import Ranking
from extraction.fields.mentions import Choice
from extraction.formats import read_path
from extraction.labels import Label
from extraction.pipeline import Pipeline
from extraction.records.cells import cells_in, record_of
from extraction.records.checking import failures
from extraction.spans import Document, Flag, Status
from tests.extraction.pages import drawn

SPECIMENS = Path(__file__).parent / "specimens"
RECORDS = {
    Path(line["id"]).stem: line["record"]
    for line in map(json.loads, (SPECIMENS / "records.jsonl").read_text("utf-8").splitlines())
}


class Read:
    def __init__(self, document, pipeline=None):
        document = drawn(document) if isinstance(document, str) else document
        self.result = (pipeline or Pipeline.of(["invoices"], schema=SCHEMA)).run(document)
        cells = cells_in(replace(document, spans=self.result.spans, fields=self.result.fields))
        self.record, self.failed = record_of(SCHEMA, cells).data, failures(SCHEMA, cells)
        self.waiting = {span.label for span in self.result.spans if span.status is Status.NEEDS_REVIEW}
        self.waiting |= self.result.unsure

    def __call__(self, *names):
        return tuple(self.record[name] for name in names)


def assert_right(found, expected):
    assert {**found, "lines": None} == {**expected, "lines": None, "tax_id": found["tax_id"]}
    assert (found["tax_id"] or "") == "".join(filter(str.isalnum, expected["tax_id"] or ""))
    for row, right in zip(found["lines"], expected["lines"], strict=True):
        assert row["description"].startswith(right["description"])
        assert {**row, "description": ""} == {**right, "description": ""}


@pytest.mark.parametrize("name", RECORDS)
def test_a_specimen_as_html(name):
    [document] = read_path(SPECIMENS / f"{name}.html")
    assert_right(Read(document).record, RECORDS[name])


ITEMS = """
Description                     Qty    Unit price      Amount
Oak boards                       10         60.00      600.00
Fitting                           4        100.00      400.00
"""


def invoice(head="", totals="Subtotal  1,000.00\nVAT 20%  200.00\nTotal  £1,200.00", foot=""):
    aligned = "\n".join(
        f"{words:>49}{amount:>12}" for words, amount in (x.split("  ") for x in totals.split("\n"))
    )
    return f"""Pine Court Ltd                         Invoice no:   RE-2027/014
12 Hill Road                           Date:         3 May 2027
Leeds LS1 4AB                          Order no:     7781

Bill to
Harbour Cafe Ltd
3 Quay Street
Hull HU1 2CD
{head}
{ITEMS}
{aligned}

{foot}"""


@pytest.mark.parametrize("order", [{}, {"by_columns": True}, {"tilt": 0.02}])
def test_a_plain_invoice_needs_no_touch(order):
    read = Read(drawn(invoice(foot="IBAN GB82 WEST 1234 5698 7654 32\nPlease pay by 2 June 2027."), **order))
    assert read("seller", "number", "date", "due") == (
        "Pine Court Ltd",
        "RE-2027/014",
        "2027-05-03",
        "2027-06-02",
    )
    assert read("currency", "net", "tax", "total", "iban") == (
        "GBP",
        1000,
        200,
        1200,
        "GB82WEST12345698765432",
    )
    assert not read.failed
    assert not {name for name in read.waiting if "[]" not in name}


@pytest.mark.parametrize(
    ("totals", "expected"),
    [
        (
            "Subtotal  1,000.00\nVAT  200.00\nTotal  1,200.00\nDeposit paid  500.00\nAmount due  700.00",
            (1000, 200, 1200),
        ),
        (
            "Subtotal  1,000.00\nTax  200.00\nTotal  1,200.00\nPrevious balance  50.00\nTotal due  1,250.00",
            (1000, 200, 1200),
        ),
        ("Net  1,000.00\nVAT 20%  120.00\nVAT 5%  20.00\nTotal  1,140.00", (1000, 140, 1140)),
        ("Subtotal  1,000.00\nCGST 9%  90.00\nSGST 9%  90.00\nTotal  1,180.00", (1000, 180, 1180)),
        ("Subtotal  1,000.00\nMoms 25%  250.00\nTotal  1,250.00", (1000, 250, 1250)),
        ("Total  1,000.00\nIncl. VAT 25%  200.00\nNet  800.00", (800, 200, 1000)),
        ("Subtotal  1,000.00\nDiscount  -100.00\nTotal  900.00", (900, None, 900)),
        ("Net  1,000.00\nVAT  81.02\nTotal  1,081.02\nRounding  -0.02\nCash  1,081.00", (1000, 81.02, 1081)),
    ],
)
def test_arithmetic_chooses_among_the_amounts(totals, expected):
    read = Read(invoice(totals=totals))
    assert read("net", "tax", "total") == expected
    assert [line["amount"] for line in read.record["lines"]] == [600, 400]


def test_a_total_that_is_misprinted_is_given_as_printed_and_waits():
    read = Read(invoice(totals="Subtotal  1,000.00\nVAT 20%  200.00\nTotal  1,100.00"))
    assert read("net", "tax", "total") == (1000, 200, 1100)
    assert {"net", "tax", "total"} <= read.waiting
    assert [failure.rule for failure in read.failed] == ["net + tax == total"]


def test_the_buyers_numbers_are_not_the_sellers():
    debit = "We will collect it by direct debit from GB82 WEST 1234 5698 7654 32."
    assert Read(invoice("VAT no: GB980780684", foot=debit))("tax_id", "iban") == (None, None)


def test_a_wrong_check_digit_is_kept_and_flagged():
    read = Read(invoice(foot="IBAN: GB82 WEST 1234 5698 7654 33"))
    [span] = (span for span in read.result.spans if span.label == "iban")
    assert (span.value, span.flags) == ("GB82WEST12345698765433", (Flag.CHECK_FAILED,))


def test_the_day_for_a_discount_is_not_the_due_date():
    terms = "Zahlbar bis 02.06.2027 ohne Abzug, 2% Skonto bis 13.05.2027."
    assert Read(invoice(foot=terms))("due") == ("2027-06-02",)


def test_an_order_of_day_and_month_that_nothing_settles_waits():
    read = Read("Pine Court Ltd\n\nInvoice date: 08/05/2027\nDue date: 09/04/2027\n\nTotal   40.00")
    assert read("date", "due") == (
        "2027-08-05",
        "2027-09-04",
    )  # The other way round, it is due before its date.
    assert {"date", "due"} <= read.waiting


def test_a_credit_note_is_negative_however_it_is_printed():
    read = Read("Credit note\n\n" + invoice())
    assert read("net", "tax", "total") == (-1000, -200, -1200)
    assert [(line["unit_price"], line["amount"]) for line in read.record["lines"]] == [
        (60, -600),
        (100, -400),
    ]
    assert "total" in read.waiting


@pytest.mark.parametrize(
    ("printed", "seller"),
    [
        ("Global Customer Solutions GmbH", "Global Customer Solutions GmbH"),
        ("All services are sold by Pine Court, Inc.", "Pine Court, Inc."),
        ("Tannenhof Holzbau\nGmbH & Co. KG", "Tannenhof Holzbau GmbH & Co. KG"),
        ("3 Pines S.A. de C.V. | Calle Mayor 5 | 37000 León", "3 Pines S.A. de C.V."),
        ("© 2027 dennenhof b.v.", "dennenhof b.v."),
    ],
)
def test_a_sellers_name_has_its_own_edges(printed, seller):
    assert Read(f"{printed}\n\nTotal   40.00")("seller") == (seller,)


def objections(read):
    return {span.label: span.notes for span in read.result.spans if Flag.CHECK_FAILED in span.flags}


@pytest.mark.parametrize("title", ["Pro forma invoice", "Proforma-Rechnung", "Facture pro forma"])
def test_a_pro_forma_invoice_is_not_booked_unseen(title):
    assert f"calls itself “{title}”" in objections(Read(f"{title}\n\n{invoice()}"))["total"]


def test_nor_is_a_quotation_though_an_invoice_may_name_one():
    assert (
        "Quotation"
        in objections(Read("Quotation\n\n" + invoice().replace("Invoice no", "Number    ")))["total"]
    )
    assert not objections(Read(invoice("\nQuotation 17\nPurchase order")))


def test_a_second_invoice_in_the_file_is_named():
    both = drawn(invoice(), invoice().replace("014", "015"))
    assert "another invoice too, RE-2027/015" in objections(Read(both))["number"]
    assert not objections(Read(drawn(invoice(), invoice())))


def test_totals_that_stand_under_the_tables_columns_are_no_lines():
    read = Read("""
Désignation              Qté      PU HT    TVA      Total HT
Machine expresso           1   1 000,00   20 %      1 000,00
                              Honoraires            1 000,00
                                    Total HT      1 000,00 €
                                    TVA 5,5 %         9,90 €
                                    TVA 20 %        164,00 €
                                    Total TTC     1 173,90 €
""")
    assert read("net", "tax", "total") == (1000, 173.9, 1173.9)
    assert [line["amount"] for line in read.record["lines"]] == [1000]


def test_our_own_firm_is_never_the_seller():
    page = "Harbour Cafe Ltd\n3 Quay Street\nHull HU1 2CD\n\n\nPine Court Ltd\n12 Hill Road\nLeeds LS1 4AB"
    untold = Read(page)
    assert untold("seller") == ("Harbour Cafe Ltd",)
    assert "seller" in untold.waiting
    told = Pipeline.of({"invoices": {"us": "Harbour Café; GB980780684"}}, schema=SCHEMA)
    assert Read(page, told)("seller") == ("Pine Court Ltd",)


def test_it_fills_a_project_that_has_only_some_of_the_fields():
    fields = [Label("Seller", field="one"), Label("Total", value_type="money", field="one")]
    result = Pipeline.of(["invoices"], fields).run(drawn(invoice()))
    assert {name: own[0].value for name, own in result.fields.items()} == {
        "Seller": "Pine Court Ltd",
        "Total": "1200 GBP",
    }


def test_a_field_that_was_renamed_is_still_filled():
    schema = SCHEMA.renamed("seller", "Lieferant")
    result = Pipeline.of(["invoices"], schema=schema).run(drawn(invoice()))
    assert [(one.value, one.status) for one in result.fields["Lieferant"]] == [
        ("Pine Court Ltd", Status.AUTO_ACCEPTED)
    ]


def test_tables_with_headings_of_their_own_make_the_lines_together():
    read = Read("""
Pine Court Ltd

Material                Qty       Price      Amount
Oak boards               10       60.00      600.00

Work done             Hours        Rate        Fee
Fitting                   4      100.00      400.00

                               Subtotal    1,000.00
                                VAT 20%      200.00
                                  Total    1,200.00
""")
    assert [(line["description"], line["amount"]) for line in read.record["lines"]] == [
        ("Oak boards", 600),
        ("Fitting", 400),
    ]


def test_a_period_or_a_delivery_does_not_pass_as_the_date():
    read = Read("Pine Court Ltd\n\nService period\n1 March 2027 - 15 March 2027\n\nLeeds, 20 March 2027")
    assert read("date") == ("2027-03-20",)
    assert "date" in read.waiting


class Model(Engine):
    """As a learned model is to the pipeline."""

    name, version, fields = "learned", "1", ()

    def __init__(self, setup, words, confidence, supported):
        super().__init__(setup)
        self.said = words, confidence, supported

    def run(self, text, replies=None):
        return Findings()

    def rank(self, mentions):
        words, confidence, supported = self.said
        place = mentions.text.index(words), mentions.text.index(words) + len(words)
        choice = Choice(*place, mentions.key(SCHEMA.labels["seller"], place), confidence)
        return {"seller": Ranking([choice], supported)}


@pytest.mark.parametrize(
    ("page", "model", "seller", "flags"),
    [
        ("Harbour Cafe\n\nPine Court", (0.95, True), "Pine Court", ()),
        ("Harbour Cafe\n\nPine Court", (0.6, False), "Harbour Cafe", ()),
        ("Seller: Harbour Cafe Ltd\n\nPine Court", (0.8, True), "Harbour Cafe Ltd", ()),
        (
            "Seller: Harbour Cafe Ltd\n\nPine Court",
            (0.95, True),
            "Harbour Cafe Ltd",
            (Flag.ENGINES_DISAGREE,),
        ),
    ],
)
def test_a_guess_gives_way_to_a_surer_model_and_a_sure_reading_is_disputed(page, model, seller, flags):
    plain = Pipeline.of(["invoices"], schema=SCHEMA)
    read = Read(page, replace(plain, engines=(*plain.engines, Model(plain.setup, "Pine Court", *model))))
    assert [(span.text, span.flags) for span in read.result.spans if span.label == "seller"] == [
        (seller, flags)
    ]


WORDS = st.sampled_from(
    [
        "Invoice",
        "No.",
        "Date",
        "Total",
        "VAT",
        "Net",
        "Qty",
        "Amount",
        "Description",
        "Bill to:",
        "Credit note",
        "Acme",
        "Ltd",
        "GmbH & Co. KG",
        "IBAN",
        "due",
        "03/04/2027",
        "1",
        "0.00",
        "5,00",
        "-5.00",
        "€",
        "$",
        "(",
        "DE136695976",
        "DE02120300000000202051",
        "20%",
        "\n",
        "\n",
        "\n",
        "   ",
        "   ",
        ":",
        ",",
    ]
)


@settings(max_examples=120, derandomize=True, deadline=None)
@given(st.lists(WORDS, max_size=40))
def test_any_page_gives_a_record_that_fits_with_values_that_stand_where_they_say(words):
    for document in (drawn(" ".join(words)), Document(" ".join(words))):
        read = Read(document)
        assert all(span.text == document.text[span.start : span.end] != "" for span in read.result.spans)
        assert not [
            one for one in SCHEMA.misfits(read.record) if one.pointer not in ("/date", "/due", "/total")
        ]
