"""A document is read as an earlier one of its layout was settled."""

import math
from dataclasses import replace

import pytest

from extraction.engines.invoices.record import SCHEMA as INVOICE
from extraction.engines.layouts import LayoutEngine
from extraction.fields.mentions import Mentions
from extraction.labels import Conventions
from extraction.layout import PageLayout, WordBox
from extraction.layouts.examples import Example
from extraction.layouts.reading import is_news, recall
from extraction.page.grid import Grid
from extraction.page.words import pages_of
from extraction.pipeline import Pipeline
from extraction.records.cells import cells_in, cells_of, record_of
from extraction.records.evidence import grounded
from extraction.records.schema import Schema
from extraction.spans import Document
from tests.vouchers import voucher

TEXT, NUMBER = {"type": ["string", "null"]}, {"type": ["number", "null"]}
DATE = TEXT | {"format": "date"}
ITEM = {"type": "object", "properties": {"what": TEXT, "each": NUMBER, "sum": NUMBER}}
SCHEMA = Schema.from_json(
    {
        "properties": {
            **dict.fromkeys(("firm", "client", "code"), TEXT),
            **dict.fromkeys(("from", "until"), DATE),
            "total": NUMBER,
            "crew": {"type": "array", "items": {"type": "string"}},
            "items": {"type": "array", "items": ITEM},
        }
    }
)
FORM = """{firm}
{title}

Booked for {client} under {code} with thanks
Period:\t{period}\tPrinted:\t01/01/2027
Crew:\t{crew}\tDepot:\tNorth
Contact:\t{contact}\tRoute:\tCoast

Wares\tList\tYours\tComes to
{rows}
\t\tTo settle\t{total}

Goods remain ours until paid.
Complaints within a week, please."""
FIRST = {
    "firm": "Halvorn Hire",
    "title": "Hire note",
    "client": "Fennick Hotels",
    "code": "H-17",
    "period": "13/03/2027 - 15/03/2027",
    "crew": "Ada Moss, Ben Lark",
    "contact": "Front desk",
    "rows": "Marquee\t12.00\t10.00\t30.00\nHeater\t8.00\t7.00\t14.00\nCarriage\t5.00\t5.00\t5.00",
    "total": "49.00",
}
NEXT = FIRST | {
    "firm": "Quorrin Events Ltd",
    "client": "Dunmere School Trust",
    "code": "Q-2027/9",
    "period": "04/05/2027 - 06/05/2027",
    "crew": "Cy Dunn, Di Fell, Ed Gale",
    "rows": "Stage\t90.00\t80.00\t80.00\nLamp\t4.00\t3.00\t9.00\nCable\t2.00\t1.00\t6.00\n"
    "Carriage\t7.00\t7.00\t7.00",
    "total": "102.00",
}


def page(values, **changes):
    return Document(FORM.format(**values | changes))


def example(document, record, schema=SCHEMA, **more):
    cells = grounded(schema, cells_of(schema, record), Mentions(document.text, Conventions()))
    return Example(
        document, {name: cells[name] for name in cells if name.split("[")[0] in record}, schema, **more
    )


def recalled(document, *examples):
    return recall(SCHEMA, Mentions(document.text, Conventions(), Grid(document)), examples).cells


def read(document, *examples):
    record = record_of(SCHEMA, recalled(document, *examples)).data
    return {name: value for name, value in record.items() if value}


def scanned(document, degrees, scale):
    """With the boxes that its words would have on a tilted page."""
    turn, words = math.radians(degrees), []
    for number, line in enumerate(pages_of(document)[0]):
        for word in line:
            x, y = 0.1 + scale * (word.left - turn * word.top), 0.1 + scale * (word.top + turn * word.left)
            edges = x, y, x + scale * (word.right - word.left), y + scale * word.height
            words.append(WordBox(word.start, word.end, number, *edges))
    return replace(document, pages=(0,), layout=(PageLayout(600, 600, tuple(words), 0),))


HEADER = {"firm": "Halvorn Hire", "client": "Fennick Hotels", "code": "H-17", "total": 49}
HEADER |= {"from": "2027-03-13", "until": "2027-03-15"}
NEXT_HEADER = {
    "firm": "Quorrin Events Ltd",
    "client": "Dunmere School Trust",
    "code": "Q-2027/9",
    "total": 102,
}
NEXT_HEADER |= {"from": "2027-05-04", "until": "2027-05-06"}


def test_values_are_read_from_the_new_page_inside_phrases_and_under_a_longer_table():
    assert read(page(NEXT), example(page(FIRST), HEADER)) == NEXT_HEADER


def test_a_tilted_smaller_scan_with_slips_has_the_same_layout():
    slipped = Document(page(NEXT).text.replace("To settle", "To sett1e").replace("Period", "Perlod"))
    assert read(scanned(slipped, 1.5, 0.8), example(page(FIRST), HEADER)) == NEXT_HEADER


def test_another_layout_is_not_read():
    assert recalled(Document(voucher(1)[0]["text"]), example(page(FIRST), HEADER)) == {}


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ("04/05/2027 - 06/05/2027", "to be agreed", {"from", "until"}),
        ("Period:\t04/05/2027 - 06/05/2027", "Depot:\t04/05/2027 - 06/05/2027", {"from", "until"}),
        ("\t\tTo settle\t102.00", "", {"total"}),
    ],
)
def test_a_value_is_left_out_if_its_label_is_gone_or_it_is_not_of_its_type(old, new, lost):
    found = read(Document(page(NEXT).text.replace(old, new)), example(page(FIRST), HEADER))
    assert found == {name: value for name, value in NEXT_HEADER.items() if name not in lost}


def test_the_next_label_is_not_taken_for_a_value_that_was_left_empty():
    taught = example(page(FIRST), {"client": "Front desk"})
    assert read(page(NEXT, contact="Night porter"), taught) == {"client": "Night porter"}
    assert read(page(NEXT, contact=""), taught) == {}


def test_a_list_may_grow_along_its_line_or_down_the_page():
    crew = ["Cy Dunn", "Di Fell", "Ed Gale"]
    taught = {"crew": ["Ada Moss", "Ben Lark"]}
    assert read(page(NEXT), example(page(FIRST), taught)) == {"crew": crew}

    def stacked(values, names):
        return Document(page(values, crew="\n\t".join(names)).text.replace("\tDepot:\tNorth", ""))

    assert read(stacked(NEXT, crew), example(stacked(FIRST, taught["crew"]), taught)) == {"crew": crew}


def test_the_latest_correction_wins_and_only_agreement_is_sure():
    wrong = example(page(FIRST), {"from": "2027-01-01"})
    right, again = (example(page(FIRST, code=code), {"from": "2027-03-13"}) for code in ("H-18", "H-19"))
    said = [
        recalled(page(NEXT), *own)["from"][0]
        for own in ([right], [right, wrong], [wrong, right], [again, right])
    ]
    assert [(one.value, one.confidence) for one in said] == [
        ("2027-05-04", 0.8),
        ("2027-05-04", 0.8),
        ("2027-01-01", 0.8),
        ("2027-05-04", 0.95),
    ]
    assert [is_news(again, others) for others in ([right], [right, right], [wrong, right])] == [
        True,
        False,
        True,
    ]


def test_a_table_keeps_the_persons_columns_and_leaves_out_the_row_that_they_removed():
    rows = [{"what": "Marquee", "each": 10, "sum": 30}, {"what": "Heater", "each": 7, "sum": 14}]
    assert read(page(NEXT), example(page(FIRST), {"items": rows}))["items"] == [
        {"what": "Stage", "each": 80, "sum": 80},
        {"what": "Lamp", "each": 3, "sum": 9},
        {"what": "Cable", "each": 1, "sum": 6},
    ]


def test_a_sign_is_turned_only_on_a_document_of_the_same_kind():
    refund = example(page(FIRST, title="Credit note"), {"total": -49})
    [same], [other] = (
        recalled(page(NEXT, title=title), refund)["total"] for title in ("Credit note", "Invoice")
    )
    assert [(one.value, one.confidence) for one in (same, other)] == [("-102", 0.8), ("102", 0.5)]
    [unsigned] = recalled(page(NEXT, title="Credit note"), example(page(FIRST), {"total": 49}))["total"]
    assert unsigned.confidence == 0.5


def test_what_nobody_verified_teaches_nothing():
    taught = example(page(FIRST), HEADER)
    cells = {
        name: [replace(one, status="auto_accepted") for one in own] for name, own in taught.cells.items()
    }
    assert recalled(page(NEXT), Example(page(FIRST), cells, SCHEMA)) == {}


def beside_the_invoices_engine(text, **taught):
    line, record = voucher(1)
    examples = [example(Document(line["text"]), record | taught.pop("record", {}), INVOICE, **taught)]
    plain = Pipeline.of(["invoices"], schema=INVOICE)
    engine, document = LayoutEngine(plain.setup, lambda _: examples), Document(text)
    result = replace(plain, engines=(*plain.engines, engine)).run(document)
    cells = cells_in(replace(document, spans=result.spans, fields=result.fields))
    return record_of(INVOICE, cells).data, {span.label: span for span in result.spans}


def test_a_corrected_place_leads_a_sure_engine_and_waits_while_the_rest_still_passes():
    line, record = voucher(2, rows=5)
    found, spans = beside_the_invoices_engine(line["text"], corrected={"date", "number"})
    assert found == record
    assert (spans["date"].engines, spans["date"].status) == (("layouts",), "needs_review")
    assert spans["date"].alternatives[0].text == "03 February 2027"
    assert (spans["total"].engines, spans["total"].status) == (("invoices",), "auto_accepted")


def test_a_value_that_a_person_rejected_is_left_out_again_but_one_at_another_place_is_not():
    first, text = voucher(1)[0]["text"], voucher(2)[0]["text"]
    rejected = first.index("VAT 20%\t") + 8
    taught = {"record": {"tax": None}, "refused": {"tax": [(rejected, first.index("\n", rejected))]}}
    assert beside_the_invoices_engine(text, **taught)[0]["tax"] is None
    found, _ = beside_the_invoices_engine(f"{text}\nDue date: 30 April 2027")
    assert found["due"] == "2027-04-30"
