"""Any schema's list is filled from a table, by the rules alone."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.pipeline import Pipeline
from extraction.records.cells import cells_in, record_of
from extraction.records.schema import Schema
from extraction.spans import Document, Status
from tests.extraction.pages import drawn

TEXT, NUMBER = {"type": ["string", "null"]}, {"type": ["number", "null"]}
ITEMS = {"description": TEXT, "qty": NUMBER, "unitPrice": NUMBER, "total": NUMBER}
HEADINGS = "Description                     Qty    Unit price      Amount"


def read(document, columns=ITEMS):
    rows = {"type": "array", "items": {"type": "object", "properties": columns}}
    schema = Schema.from_json({"type": "object", "properties": {"rows": rows}})
    result = Pipeline.of(["rules"], schema=schema).run(document)
    cells = cells_in(replace(document, spans=result.spans, fields=result.fields))
    return [tuple(row.values()) for row in record_of(schema, cells).data.get("rows", [])], result


@pytest.mark.parametrize("make", [drawn, lambda page: drawn(page, by_columns=True), Document])
def test_rows_that_add_up_pass_unseen_with_their_places(make):
    document = make(f"""
{HEADINGS}
Oak boards                       12         14.50      174.00
Brass screws, box                 2          6.25       12.50
                                         Subtotal      186.50
                                          VAT 20%       37.30
                                            Total      223.80
""")
    rows, result = read(document)
    assert rows == [("Oak boards", 12, 14.5, 174), ("Brass screws, box", 2, 6.25, 12.5)]
    assert {span.status for span in result.spans} == {Status.AUTO_ACCEPTED}
    assert [span.text for span in result.spans if span.label == "rows[1].total"] == ["12.50"]


def test_rows_that_do_not_add_up_say_so_and_wait():
    rows, result = read(
        drawn(f"""
{HEADINGS}
Oak boards                       12         14.50      174.00
Brass screws                      2          6.25       12.50
                                            Total      196.50
""")
    )
    amounts = [span for span in result.spans if span.label.endswith("total")]
    assert [row[3] for row in rows] == [174, 12.5]
    assert {span.notes for span in amounts} == {
        "The rows add up to 186.5, but the total under them is 196.5."
    }
    assert {span.status for span in amounts} == {Status.NEEDS_REVIEW}
    assert "rows" in result.unsure


def test_a_table_runs_over_pages_with_sections_wrapped_lines_and_parts():
    first = f"""
{HEADINGS}
Removal of the old kitchen and    1        400.00      400.00
disposal
Worktop                           2        150.00      300.00
  incl. levy                                             4.00
                                         Subtotal      700.00
Sink                              1         90.00       90.00
                                  Carried forward      790.00




Pine Court Ltd, Leeds                                  Page 1
"""
    second = f"""
Invoice 14                                             Page 2

{HEADINGS}
                                  Brought forward      790.00
Tax advice                        1         60.00       60.00
                                            Total      850.00
"""
    rows, _ = read(drawn(first, second))
    assert [(row[0], row[3]) for row in rows] == [
        ("Removal of the old kitchen and disposal", 400),
        ("Worktop", 300),
        ("Sink", 90),
        ("Tax advice", 60),
    ]


def test_a_sections_sum_may_stand_over_it():
    page = f"""
{HEADINGS}
                                                       250.00
Design                            2         50.00      100.00
Build                             3         50.00      150.00
                                            Total      250.00
"""
    assert read(drawn(page))[0] == [("Design", 2, 50, 100), ("Build", 3, 50, 150)]


def test_each_row_may_have_a_small_table_of_its_own():
    inner = "    Date         Hours     Rate\n    2027-05-03       {}    50.00"
    page = f"""
{HEADINGS}
Design                            2         50.00      100.00
{inner.format(2)}
Build                             3         50.00      150.00
{inner.format(3)}
                                            Total      250.00
"""
    assert read(drawn(page))[0] == [("Design", 2, 50, 100), ("Build", 3, 50, 150)]


@pytest.mark.parametrize(
    "headings",
    [
        "Bezeichnung     Einzelpreis   Menge     Gesamt",
        "Désignation         P.U. HT     Qté    Montant",
        "Omschrijving          Prijs  Aantal     Bedrag",
        "Concepto             Precio    Uds.    Importe",
        "Descrizione          Prezzo    Q.tà    Importo",
        "Thing                  Foo      Bar        Baz",
        "",
    ],
)
def test_columns_are_matched_in_any_language_or_by_arithmetic(headings):
    page = f"""
{headings}
Alpha                  2,50       4      10,00
Beta               1.200,00       2   2.400,00
                              Total   2.410,00
"""
    assert read(drawn(page))[0] == [("Alpha", 4, 2.5, 10), ("Beta", 2, 1200, 2400)]


def test_a_statement_keeps_the_rows_of_both_its_sides():
    page = """
Datum         Text                      Soll       Haben
01.11.2027    Alter Kontostand                  5.000,00
02.11.2027    Miete                 1.200,00
13.11.2027    Zahlung Schulte                   2.148,75
"""
    columns = {"Datum": TEXT | {"format": "date"}, "Text": TEXT, "Soll": NUMBER, "Haben": NUMBER}
    assert read(drawn(page), columns)[0] == [
        ("2027-11-01", "Alter Kontostand", None, 5000),
        ("2027-11-02", "Miete", 1200, None),
        ("2027-11-13", "Zahlung Schulte", None, 2148.75),
    ]


MEDICINES = {
    "drug": TEXT | {"description": 'It stands under "Medicine".'},
    "dose": TEXT | {"x-type": "dosage"},
    "started": TEXT | {"format": "date"},
    "route": {"enum": ["oral", "topical", None]},
}
EXPECTED = [
    ("Metformin", "500 mg", "2027-05-03", "oral"),
    ("Hydrocortisone cream", "10 mg", "2027-06-14", "topical"),
]


def test_a_table_with_no_amounts_is_matched_by_name_description_and_type():
    page = """
Current medication

Route      Medicine           Dose       Since
Oral       Metformin          500 mg     3 May 2027
Topical    Hydrocortisone     10 mg      14 June 2027
           cream
The patient was told to come back in six weeks, or sooner.
"""
    rows, result = read(drawn(page), MEDICINES)
    assert rows == EXPECTED
    assert {span.status for span in result.spans} == {Status.NEEDS_REVIEW}  # Nothing bears them out.


def test_so_is_a_table_of_tabs():
    text = (
        "Route\tMedicine\tDose\tSince\nOral\tMetformin\t500 mg\t3 May 2027\n"
        "Topical\tHydrocortisone cream\t10 mg\t14 June 2027\nSigned\n"
    )
    assert read(Document(text), MEDICINES)[0] == EXPECTED


def test_a_table_about_something_else_fills_nothing():
    rows, result = read(
        drawn("Room     Floor     Seats\nA12          1        30\nB7           2        12"), MEDICINES
    )
    assert not rows
    assert "rows" in result.unsure


CELLS = st.sampled_from(
    ["Qty", "Amount", "Description", "Total", "VAT 5%", "1", "2 x", "0.00", "4.50", "-", "", "$"]
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.lists(CELLS, max_size=5), max_size=7), st.sampled_from([" ", "  ", "      "]))
def test_every_value_stands_where_it_says(lines, gap):
    page = "\n".join(gap.join(cells) for cells in lines)
    for document in (drawn(page), Document(page.replace("  ", "\t"))):
        for span in read(document)[1].spans:
            assert span.text == document.text[span.start : span.end] != ""
