"""In a file with no pages, each cell of a table comes out under its heading and beside its label."""

import io

import openpyxl
import pytest

from extraction.errors import InputError
from extraction.formats import FileProblem, ReadOptions, preview, read
from extraction.page.grid import Grid
from tests.extraction.formats.test_as_shown import check, load, p, run, word


def grid_of(data, name):
    return Grid(load(data, name)[0][0])


def rows(grid):
    return [[phrase.text for phrase in row] for row in grid.rows]


def headings(grid, text):
    """All that stands over a phrase, from the top down."""
    [phrase] = [one for one in grid.phrases if one.text == text]
    over = [
        one for row in grid.rows[: phrase.row] for one in row if one.overlap(phrase.left, phrase.right) > 0
    ]
    return [one.text for one in over]


def tc(*paragraphs, properties=""):
    inner = "".join(one if one.startswith("<w:tbl") else p(one) for one in paragraphs or [""])
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{inner}</w:tc>"


def tr(*cells, properties=""):
    inner = "".join(cell if cell.startswith("<w:tc") else tc(cell) for cell in cells)
    return f"<w:tr><w:trPr>{properties}</w:trPr>{inner}</w:tr>"


def tbl(*inner):
    return f"<w:tbl>{''.join(inner)}</w:tbl>"


HTML_ITEMS = """<table>
<thead><tr><th></th><th>Item</th><th>Qty</th><th>Amount</th></tr></thead>
<tfoot><tr><td colspan="3">Total</td><td>17.00</td></tr></tfoot>
<tbody><tr><td rowspan="2">Office</td><td><p>Ink</p>black<br>refill</td><td>2</td><td>12.00</td></tr>
<tr><td>Paper</td><td>1</td><td>5.00</td></tr>
<tr><td colspan="4">Services</td></tr>
<tr><td>&nbsp;</td><td>Delivery</td><td></td><td>0.00</td></tr></tbody></table>"""
WORD_ITEMS = tbl(
    tr("", "Item", "Qty", "Amount"),
    tr(
        tc("Office", properties='<w:vMerge w:val="restart"/>'),
        tc("Ink", run("black") + "<w:r><w:br/></w:r>" + run("refill")),
        "2",
        "12.00",
    ),
    tr(tc(properties="<w:vMerge/>"), "<w:r><w:tab/></w:r>" + run("Paper"), "1", "5.00"),
    tr(tc("Services", properties='<w:gridSpan w:val="4"/>')),
    tr("Delivery", "", "0.00", properties='<w:gridBefore w:val="1"/>'),
    tr(tc("Total", properties='<w:gridSpan w:val="3"/>'), "17.00"),
)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.html", HTML_ITEMS),
        ("framed.html", f"<table><tr><td>&nbsp;<td><table><tr><td>{HTML_ITEMS}</table><td></table>"),
        ("a.docx", word(WORD_ITEMS)),
        ("framed.docx", word(tbl(tr("", tc(WORD_ITEMS, ""))))),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_empty_and_merged_cells_and_those_of_several_lines_keep_their_columns(name, data):
    grid = grid_of(data, name)
    assert rows(grid) == [
        ["Item", "Qty", "Amount"],
        ["Office", "Ink", "2", "12.00"],
        ["black"],
        ["refill"],
        ["Paper", "1", "5.00"],
        ["Services"],
        ["Delivery", "0.00"],
        ["Total", "17.00"],
    ]
    assert headings(grid, "17.00") == ["Amount", "12.00", "5.00", "0.00"]
    assert headings(grid, "Delivery") == ["Item", "Ink", "black", "refill", "Paper"]
    assert headings(grid, "1") == ["Qty", "2"]
    assert "Ink black refill 2" in " ".join(grid.text.split())


def test_labels_in_one_cell_stand_beside_their_values_in_the_next():
    grid = grid_of(
        "<table><tr><td>Acme<br>Mill Lane<br>Leeds<td>Number<br>Date<td>A-7<br>3 May</table>", "a.html"
    )
    assert rows(grid) == [["Acme", "Number", "A-7"], ["Mill Lane", "Date", "3 May"], ["Leeds"]]


def test_a_table_beside_an_address_follows_it():
    facts = "<table><tr><td>Number<td>A-7<tr><td>Date<td>3 May</table>"
    [document], _ = load(f"<table><tr><td>Acme<br>Leeds<td>{facts}</table>", "a.html")
    check(document, "Acme\nLeeds\n\nNumber\tA-7\nDate\t3 May")


def test_a_small_table_inside_a_cell_is_that_cells_text():
    inner = "<table><tr><td>No. 4<td>Ink</table>"
    page = f"<table><tr><th>Item<th>Qty<th>Amount<tr><td>{inner}<td>2<td><table><tr><td>12.00</table></table>"
    document = word(tbl(tr("Item", "Qty", "Amount"), tr(tc(tbl(tr("No. 4", "Ink")), ""), "2", "12.00")))
    for grid in (grid_of(page, "a.html"), grid_of(document, "a.docx")):
        assert grid.text == "Item\tQty\tAmount\nNo. 4  Ink\t2\t12.00"


def test_a_heading_that_is_merged_over_a_picture_and_a_description_stands_over_the_description():
    page = '<table><tr><th colspan="2">Item<th>Amount<tr><td><img width="1"><td>Ink<td>12.00</table>'
    assert headings(grid_of(page, "a.html"), "Ink") == ["Item"]


def test_an_email_that_makes_a_table_of_each_row_shares_their_columns():
    lines = [("Item", "Qty", "Amount"), ("Ink for the office printer", "2", "12.00")]
    page = "".join(f"<table><tr><td>{'<td>'.join(cells)}</table>" for cells in lines)
    assert headings(grid_of(page, "a.html"), "12.00") == ["Amount"]


def test_the_paragraphs_of_a_frame_stay_paragraphs():
    check(load("<table><tr><td></td><td><p>Dear Jo<p>Pay $5</table>", "a.html")[0][0], "Dear Jo\n\nPay $5")


def test_rows_and_cells_that_only_a_style_makes_are_a_table_too():
    style = "<style>.r{display:table-row} .r div{display:table-cell}</style>"
    page = "<div class=r><div></div><div>Net</div></div><div class=r><div>Ink</div><div>5</div></div>"
    check(load(style + page, "a.html")[0][0], "\tNet\nInk\t5")


@pytest.mark.parametrize(
    "text",
    [
        "| | Item | Amount |\n|-|:--|--:|\n| 1 | Ink for the printer | 12.00 |\n|| **Total** | 17.00 |\n",
        "No | Item | Amount\r\n--- | --- | ---\r\n1 | Ink for the printer | 12.00\r\n| | Total | 17.00\r\n",
        "+--+---+\n|No|Item|Amount|\n+==+===+\n|1|Ink for the printer|12.00|\n+--+---+\n||Total|17.00|",
        "No  Item                 Amount\n--  -------------------  ------\n"
        "1   Ink for the printer   12.00\n    Total                 17.00",
    ],
    ids=["markdown", "no outer bars", "drawn", "spaces"],
)
def test_a_table_that_is_typed_has_its_cells(text):
    grid = grid_of(f"Invoice\n\n{text}", "a.md")
    assert rows(grid)[2:] == [["1", "Ink for the printer", "12.00"], ["Total", "17.00"]]
    assert headings(grid, "17.00") == ["Amount", "12.00"]
    assert headings(grid, "Total")[-2:] == ["Item", "Ink for the printer"]


def test_bars_in_a_footer_make_no_table():
    assert rows(grid_of("Acme | Leeds\nTel 1 | Fax 2", "a.txt")) == [["Acme | Leeds"], ["Tel 1 | Fax 2"]]


def workbook(*lines):
    book = openpyxl.Workbook()
    for cells in lines:
        book.active.append(cells)
    book.save(file := io.BytesIO())
    return file


def documents(file, **options):
    return [one for one in read(file, "a.xlsx", ReadOptions(**options)) if not isinstance(one, FileProblem)]


INVOICE = [
    ["Acme Ltd", None, None, "INVOICE"],
    ["Mill Lane", None, "Number", "A-7"],
    [],
    ["Item", "Qty", "Price", "Amount"],
    ["Ink\nblack", 2, 6, 12],
    [None, None, "Total", 12.5],
]


def test_an_invoice_made_in_excel_is_one_document_and_no_column_is_asked_for():
    assert preview(workbook(*INVOICE), "a.xlsx") is None
    [document], [notice] = load(workbook(*INVOICE).getvalue(), "a.xlsx")
    assert (document.id, notice.refused, "one document" in notice.message) == ("a.xlsx", False, True)
    assert rows(Grid(document))[3:] == [["Ink", "2", "6", "12"], ["black"], ["Total", "12.5"]]
    assert headings(Grid(document), "12.5") == ["INVOICE", "A-7", "Amount", "12"]


def test_a_letterhead_that_is_nearly_as_wide_as_the_table_is_not_taken_for_its_titles():
    assert (
        len(documents(workbook(["Acme Ltd", None, "Date", "3 May"], [None, None, "No", "7"], *INVOICE[2:])))
        == 1
    )


@pytest.mark.parametrize(
    "lines",
    [[["Name:", "Jo Ames"], ["Smoker:", "No"]], [["Claim"], ["Policy", "P-12"], ["Name", "Jo Ames"]]],
)
def test_a_form_of_labels_and_values_is_one_document(lines):
    assert [one.text for one in documents(workbook(*lines))] == ["\n".join(map("\t".join, lines))]


@pytest.mark.parametrize(
    "lines",
    [
        [["Ref", "Note"], ["a", "Pay $5"], ["b", "Call Jo"]],
        [["Notes"], ["March"], ["Ref", "Note", "By"], ["a", "Pay $5", "Jo"]],
        [["Notes"], ["Case", None, "Staff"], ["Ref", "Note", "By"], ["a", "Pay $5", "Jo"]],
        [["From:", "Jo"], ["On:", "3 May"], ["Ref", "Note", "By"], *[["a", "Pay it now. " * 6, "Jo"]] * 3],
        [["From:", "Jo"], ["On:", "3 May"], ["Ref", "Note", "By"], *[["a", "Pay $5", "Jo"]] * 600],
    ],
    ids=["plain", "under titles", "grouped titles", "of prose", "long"],
)
def test_what_may_be_a_table_of_documents_is_asked_for_its_column_unless_told_otherwise(lines):
    assert preview(workbook(*lines), "a.xlsx")
    with pytest.raises(InputError, match='no "text" column'):
        documents(workbook(*lines))
    assert len(documents(workbook(*lines), format="text")) == 1


HOURS = [["Datum", "Mitarbeiter", "Projekt", "Stunden", "Betrag"], *[["02.11.", "Jo", "Aufmaß", 2, 90]] * 3]
TITLE, CLIENT, SUM = ["Stundennachweis"], ["Kunde:", "Schulte KG"], ["Summe", None, None, 6, 270]


@pytest.mark.parametrize("lines", [[TITLE, CLIENT, [], *HOURS, SUM], [TITLE, *HOURS, SUM], [CLIENT, *HOURS]])
def test_a_timesheet_is_one_document(lines):
    assert preview(workbook(*lines), "a.xlsx") is None
    assert len(documents(workbook(*lines))) == 1


def test_a_label_above_a_table_of_documents_is_not_its_header():
    file = workbook(CLIENT, ["Ref", "Note", "Hours"], *[["a", "Pay $5 by the third of May", 2]] * 2)
    assert preview(file, "a.xlsx").columns == ("Ref", "Note", "Hours")


def test_a_workbook_that_is_no_table_is_told_how_to_be_one_document():
    lines = [["Ref", "Note"], ["a", "Pay $5", "Jo"]]
    [problem] = read(workbook(*lines), "a.xlsx", ReadOptions(text_column="Note"))
    assert problem.message.startswith("the row goes on past the last column that has a title")
    assert problem.message.endswith("as one document, use --from text.")
    with pytest.raises(InputError, match="as one document, use --from text"):
        documents(workbook(*lines))


def test_a_column_that_is_named_makes_even_an_invoice_a_table():
    assert [one.text for one in documents(workbook(*INVOICE), text_column="Amount")] == ["12", "12.5"]
