"""Tables of known values, as people save them."""

import io
import json
import tracemalloc
from datetime import date

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from extraction.errors import InputError
from extraction.formats import limits
from extraction.known import guessing, names, titles
from extraction.known.files import KnownTable
from extraction.labels import Conventions, Label
from extraction.records.lists import read_list
from extraction.spans import Document
from reviewapp.cli import main

FIELDS = [
    Label("Party", field="many"),
    Label("Address", field="one"),
    Label("Signed", value_type="date", field="one"),
    Label("Total", value_type="money", field="one"),
    Label("Term", value_type="duration", field="one"),
    Label("Rate", value_type="percent", field="one"),
    Label("Weight", value_type="number", field="one"),
    Label("Paid", value_type="boolean", field="one"),
]


def read(data, name="known.csv", told=None):
    data = data.encode() if isinstance(data, str) else data
    table = KnownTable(io.BytesIO(data), name, FIELDS, tell=(told if told is not None else []).append)
    return {id: row.values for id, row in table.rows(FIELDS).items()}


def workbook(*rows, change=lambda book: None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "saved",
    [
        "id,Party\na.pdf,Zoë | B\nb.pdf,\n",
        "\ufeffID;Party\r\na.pdf;Zoë|B\r\n;\r\nb.pdf;\r\n",
        'Our contracts\t\nid\tParty\n a.pdf \t"Zoë | B "\nb.pdf\n'.encode("utf-16"),
        'sep=;\nDatei;Party\na.pdf;"Zoë; B"\nb.pdf;-\n'.encode("cp1252"),
        'Report,,,\nSigned:,today,,\n,,,\nNo,Scan,party,Notes\n1,a.pdf,"Zoë\r\nB",late\n2,b.pdf,,\n',
        "id,Party\na.pdf,Zoë\nid,Party\na.pdf,B\nb.pdf,\n",
    ],
)
def test_a_table_is_read_as_people_save_it(saved):
    assert read(saved) == {"a.pdf": {"Party": ("Zoë", "B")}, "b.pdf": {"Party": ()}}


def test_a_row_matches_its_document_without_folder_or_extension():
    found = names.match(["a.pdf", "b.pdf", "c"], ["2024/A.PDF", "b.docx", "x/c.pdf", "y/c.pdf"])
    assert found == {"2024/A.PDF": "a.pdf", "b.docx": "b.pdf"}


@pytest.mark.parametrize(
    ("column", "cells", "values"),
    [
        ("Signed", ["5/3/2027", "5/23/2027"], ["2027-05-03", "2027-05-23"]),
        ("Signed", ["5/3/2027 0:00", "23/3/2027"], ["2027-03-05", "2027-03-23"]),
        ("Signed", ["03.05.2027", "3. 5. 2027", "3.5.2027 г."], ["2027-05-03"] * 3),
        ("Signed", ["46510", "46510,5", "2027. 05. 03.", "20270503", "3 May 2027"], ["2027-05-03"] * 5),
        ("Total", ["1.234,50 €", "1.234 €", "(5,00)"], ["1234.50 EUR", "1234 EUR", "-5"]),
        ("Total", ["1 234,50", "'-233,47 EUR"], ["1234.5", "-233.47 EUR"]),
        ("Total", ["14.022,75-", "２２,５"], ["-14022.75", "22.5"]),
        ("Total", ["CHF 1'234.50", "R 12.00"], ["1234.50 CHF", "12 ZAR"]),
        ("Term", ["7 years", "1 year 6 months", "10 business days"], ["P7Y", "P1Y6M", "10 business days"]),
        ("Rate", ["12,5 %", "19"], ["12.5%", "19%"]),
        ("Weight", ["1,250", "0,5"], ["1.25", "0.5"]),
        ("Weight", ["1,250", "0.5", "1.255"], ["1250", "0.5", "1.255"]),
        ("Paid", ["yes", "FALSCH", "VRAI"], ["true", "false", "true"]),
        ("Address", ["1 High St\nLeeds; UK", '=""007""'], ["1 High St Leeds; UK", "007"]),
    ],
)
def test_a_column_shows_how_its_values_are_written(column, cells, values):
    rows = read(f"id;{column}\n" + "".join(f'{n};"{cell}"\n' for n, cell in enumerate(cells)))
    assert [row[column] for row in rows.values()] == [(value,) for value in values]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("x,Party\na,1\n", 'no "id" column'),
        ("id,Address\na,1\na,2\n", "line 3.*another value"),
        ("id,Total\na,1,200\nb,2\nc,3\n", "line 2.*more cells than the header"),
        ("id,Total,Notes\na,1,200,\nb,2,\n", "line 2.*more cells than the header"),
        ("id,Signed\na,5/3/2027\n", "either way round.*--date-order"),
        ("id;Weight\na;1.250\n", "thousands or for decimals"),
        ("%PDF-1.7", "not a table"),
        ("\n", "is empty"),
    ],
)
def test_a_table_that_is_unclear_is_refused_with_the_cause(saved, cause):
    with pytest.raises(InputError, match=cause):
        read(saved)


def test_the_documents_settle_the_order_of_dates_that_the_table_leaves_open():
    texts = {"a": "Signed 3 May 2027.", "b": "Printed 1 February 2027, signed 2 January 2027."}
    table = KnownTable(io.BytesIO(b"id,Signed\na,5/3/2027\nb,1/2/2027\n"), "known.csv")
    documents = [Document(text, id) for id, text in texts.items()]
    known = table.onto(documents, [FIELDS[2]], Conventions("dmy"))
    assert [own.fields["Signed"][0].value for own in known] == ["2027-05-03", "2027-01-02"]


def test_a_merged_cell_stands_in_each_row_that_it_covers():
    def merge(book):
        for cells in ("A1:C1", "B3:B4", "A5:A6", "B7:C7"):
            book.active.merge_cells(cells)

    rows = [["Leases"], ["id", "Address", "Party"], ["a", "Leeds", "X"], ["b", None, "Y"]]
    rows += [["c", "York", "X"], [None, None, "Z"], ["d", "Hull"]]
    assert read(workbook(*rows, change=merge), "known.xlsx") == {
        "a": {"Address": ("Leeds",), "Party": ("X",)},
        "b": {"Address": ("Leeds",), "Party": ("Y",)},
        "c": {"Address": ("York",), "Party": ("X", "Z")},
        "d": {"Address": ("Hull",)},
    }


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("=1+2", "no saved result"), ("#N/A", "error"), ("1.23457E+11", "cut this long number")],
)
def test_a_cell_that_has_lost_its_value_never_says_that_there_is_none(cell, cause):
    told = []
    rows = read(workbook(["id", "Total"], ["a", cell], ["b", None]), "known.xlsx", told)
    assert rows == {"a": {}, "b": {"Total": ()}}
    assert 'line 2, column "Total"' in told[0]
    assert cause in told[0]


@pytest.mark.parametrize(
    ("column", "stored", "format", "value"),
    [
        ("Signed", date(2027, 5, 3), "m/d/yy", "2027-05-03"),
        ("Signed", date(2027, 5, 3), "d mmmm yyyy", "2027-05-03"),
        ("Signed", date(2027, 5, 1), "mmm-yy", "2027-05"),
        ("Signed", 46510, "General", "2027-05-03"),
        ("Total", 1234.5, "#,##0", "1234.5"),
        ("Total", 10 / 3, '#,##0.00 "€"', "3.33 EUR"),
        ("Total", -5, '#,##0.00 "EUR";(#,##0.00 "EUR")', "-5 EUR"),
        ("Total", 0, '#,##0.00;-#,##0.00;"-"', "0"),
        ("Rate", 0.125, "0%", "12.5%"),
        ("Weight", 1.255, "0.0", "1.255"),
        ("Address", 7, "000", "007"),
        ("Paid", True, "General", "true"),
    ],
)
def test_a_workbook_gives_what_it_stores_with_what_its_format_means(column, stored, format, value):
    def style(book):
        book.active["B2"].number_format = format

    assert read(workbook(["id", column], ["a", stored], change=style), "k.xlsx") == {"a": {column: (value,)}}


def test_serial_dates_are_counted_from_the_workbooks_own_year():
    saved = workbook(
        ["id", "Signed"], ["a", 45048], change=lambda book: setattr(book, "epoch", CALENDAR_MAC_1904)
    )
    assert read(saved, "known.xlsx") == {"a": {"Signed": ("2027-05-03",)}}


def test_an_amount_takes_the_currency_beside_it_and_a_waiting_cell_says_nothing():
    saved = (
        "\ufeffid,Total,Total currency\na,-233.47,EUR\nb,1.234,KWD\nc,5.00 USD,EUR\nd,?,\ne,5.00 (?),EUR\n"
    )
    totals = [row.get("Total") for row in read(saved).values()]
    assert totals == [("-233.47 EUR",), ("1.2340 KWD",), ("5 USD",), None, None]


def test_a_first_worksheet_of_notes_is_passed_over():
    def add_notes(book):
        notes = book.create_sheet("Read me", 0)
        for row in (["Column", "Meaning"], ["id", "The file"], ["Total", "With tax"]):
            notes.append(row)

    assert read(workbook(["id", "Total"], ["a", 5], change=add_notes), "k.xlsx") == {"a": {"Total": ("5",)}}


def test_a_stray_cell_in_the_last_column_takes_no_room():
    def stray(book):
        book.active["XFD1"] = book.active["XFD9"] = "x"

    saved = workbook(["id", "Address"], *([f"d{n}", "Leeds"] for n in range(500)), change=stray)
    tracemalloc.start()
    counts = len(read(saved, "known.xlsx")), len(read_list(io.BytesIO(saved), "list.xlsx"))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (counts, peak < 20_000_000) == ((500, 500), True)


def test_merged_cells_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 12)
    rows = [["id", "Address"], ["a", "Leeds"], *([name] for name in "bcdefg")]
    with pytest.raises(InputError, match="limit of 12 filled cells"):
        read(workbook(*rows, change=lambda book: book.active.merge_cells("B2:B8")), "known.xlsx")


@pytest.mark.parametrize(
    ("encoding", "seller"),
    [
        ("cp1252", "Müller"),
        ("cp1250", "Dvořák"),
        ("cp1251", "Ромашка"),
        ("cp932", "山田商事"),
        ("cp949", "한국상사"),
    ],
)
def test_the_documents_show_in_which_code_page_a_table_was_saved(encoding, seller):
    saved = f"id;Seller\na;{seller}\n".encode(encoding)
    assert guessing.guess_encoding(saved, lambda: f"Invoice of {seller}.") == encoding


@pytest.mark.parametrize(
    ("title", "field", "is_alike"),
    [
        ("Vendor name", "seller", True),
        ("Total (EUR)", "total", True),
        ("Party 2", "Party", True),
        ("Efective date", "effective_date", True),
        ("Due date", "date", False),
        ("Seller's phone", "seller", False),
        ("lines[0].amount", "total", False),
    ],
)
def test_a_title_suggests_a_field(title, field, is_alike):
    assert (titles.likeness(title, field) >= titles.LIKELY) is is_alike


def test_evaluate_reads_a_column_as_the_predictions_show_its_type(tmp_path, capsys):
    record = {"signed": "2027-05-03", "parties": ["Acme", "Bolt"], "total": 1234.5}
    found, known = tmp_path / "found.jsonl", tmp_path / "known.csv"
    found.write_text(json.dumps({"id": "a.pdf", "text": "x", "record": record}))
    known.write_text('File;Signed;Parties;Total;Notes\na;46510;"Acme; Bolt";1.234,50;late\n')
    command = ["evaluate", str(known), str(found), "--fields", "--json"]
    assert main(command) == 0
    printed = capsys.readouterr()
    assert (json.loads(printed.out)["fields"]["f1"], "left out: Notes" in printed.err) == (1, True)
    assert main([*command, "--fail-under", "1"]) == 1  # It may be a field that the model has dropped.
