"""Word files, web pages, workbooks and CSV read as a person sees them, and say what they are unsure of."""

import io
import zipfile

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from extraction.checks.doubts import DoubtIndex
from extraction.errors import InputError
from extraction.formats import FileProblem, limits, preview, read
from tests.pictures import drawn, saved

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
SPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    f'xmlns:m="{OFFICE}/math" xmlns:r="{OFFICE}/relationships" xmlns:v="urn:schemas-microsoft-com:vml"'
)
STYLES = (
    '<w:style w:type="character" w:styleId="Up"><w:name w:val="Up"/>'
    '<w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style>'
    '<w:style w:type="character" w:styleId="Note"><w:name w:val="N"/><w:basedOn w:val="Up"/></w:style>'
    '<w:style w:type="paragraph" w:styleId="Draft"><w:name w:val="D"/><w:rPr><w:vanish/></w:rPr></w:style>'
)


def load(data, name):
    items = list(read(io.BytesIO(data.encode() if isinstance(data, str) else data), name))
    return [x for x in items if not isinstance(x, FileProblem)], [
        x for x in items if isinstance(x, FileProblem)
    ]


def check(document, text, doubted=None, left_out=None):
    assert document.text == text
    if doubted:
        start = text.index(doubted)
        assert DoubtIndex(document.doubts).reasons(start, start + len(doubted))
    else:
        assert not document.doubts
    assert [left_out in issue.message for issue in document.issues] == [True] * bool(left_out)


def relations(*links):
    listed = (f'<Relationship Id="{n}" Type="{OFFICE}/relationships/{k}" Target="{t}"/>' for n, k, t in links)
    return f'<Relationships xmlns="{PACKAGE}/relationships">{"".join(listed)}</Relationships>'


def word(body, parts=(), links=()):
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml"
    files = {
        "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types"><Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/word/styles.xml" ContentType="{kind}.styles+xml"/>'
        f'<Override PartName="/word/document.xml" ContentType="{kind}.document.main+xml"/></Types>',
        "_rels/.rels": relations(("d", "officeDocument", "word/document.xml")),
        "word/_rels/document.xml.rels": relations(("s", "styles", "styles.xml"), *links),
        "word/document.xml": f"<w:document {SPACES}><w:body>{body}</w:body></w:document>",
        "word/styles.xml": f"<w:styles {SPACES}>{STYLES}</w:styles>",
        **dict(parts),
    }
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def p(*pieces):
    return f"<w:p>{''.join(piece if piece.startswith('<') else run(piece) for piece in pieces)}</w:p>"


def field(code, result=None, form=""):
    def edge(kind, inner=""):
        return f'<w:r><w:fldChar w:fldCharType="{kind}">{inner}</w:fldChar></w:r>'

    code = code if code.startswith("<") else f"<w:r><w:instrText>{code}</w:instrText></w:r>"
    shown = "" if result is None else edge("separate") + run(result)
    return edge("begin", form and f"<w:ffData>{form}</w:ffData>") + code + shown + edge("end")


def row(*cells, properties=""):
    return f"<w:tr><w:trPr>{properties}</w:trPr>{''.join(f'<w:tc>{p(cell)}</w:tc>' for cell in cells)}</w:tr>"


def math(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


HALF = f"<m:oMath><m:f><m:num>{math(1)}</m:num><m:den>{math(2)}</m:den></m:f></m:oMath>"
POWER = f"<m:oMath><m:sSup><m:e>{math(10)}</m:e><m:sup>{math(6)}</m:sup></m:sSup></m:oMath>"
CHOICES = '<w:ddList><w:result w:val="1"/><w:listEntry w:val="30"/><w:listEntry w:val="60"/></w:ddList>'
BOX = (
    "<w:r><w:pict><v:shape><v:textbox><w:txbxContent>{}</w:txbxContent></v:textbox></v:shape></w:pict></w:r>"
)
WORD = [
    (p("50 ", '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>', "g"), "50 µg"),
    (
        p(run("\uf0b3", '<w:rFonts w:ascii="Symbol"/>'), "5 ", run("m", '<w:rFonts w:ascii="Symbol"/>'), "g"),
        "≥5 µg",
    ),
    (p("5 ", field('SYMBOL 109 \\f "Symbol"'), "g"), "5 µg"),
    (p('<w:r><w:sym w:font="MT Extra" w:char="F06D"/></w:r>', " 5%"), "\ufffd 5%", "5%"),
    (p("$27", run("1", '<w:rStyle w:val="Note"/>')), "$27¹", "$27"),
    (p("10", run("-", '<w:position w:val="6"/>'), run("3", '<w:position w:val="6"/>'), " g"), "10⁻³ g", "10"),
    (p(run("Pay $27", '<w:position w:val="6"/>')), "Pay $27"),
    (p(run("1", '<w:rStyle w:val="Up"/>'), "50 mg"), "¹50 mg", "50 mg"),
    (p("4", run("th", '<w:rStyle w:val="Up"/>'), " May"), "4th May"),
    (p("$24", run("95", '<w:sz w:val="12"/>')), "$2495", "$2495"),
    (p("$", run("35", "<w:vanish/>"), run("40", '<w:vanish w:val="0"/>')), "$40", None, "Hidden"),
    (p('<w:pPr><w:pStyle w:val="Draft"/></w:pPr>', "$35") + p("$40"), "$40", None, "Hidden"),
    (p("In ", run("30", "<w:dstrike/>"), "60 days"), "In 60 days", "60 days", "struck"),
    (
        p("$", "<w:del><w:r><w:delText>3</w:delText></w:r></w:del>", f"<w:ins>{run(4)}</w:ins>"),
        "$4",
        None,
        "Tracked",
    ),
    (p("<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>", "$5 ") + p("million"), "$5 million"),
    (p("$5", run("00", '<w:color w:val="FFFFFF"/>')), "$500", "$500"),
    (p("$1\u200b,0\xad00"), "$1,000"),
    (p("7", HALF, "%"), "7 1/2%", "7"),
    (p(POWER, " IU"), "10^6 IU", "6 IU"),
    (p(field("FORMDROPDOWN", form=CHOICES), " days"), "60 days"),
    (p(field("FORMCHECKBOX", form="<w:checkBox><w:checked/></w:checkBox>"), " $5"), "☒ $5"),
    (p("$", field("<w:r><w:instrText>IF </w:instrText></w:r>" + field("REF a", "9"), "50")), "$50"),
    (p("On ", field("DATE", "4 May 2020")), "On 4 May 2020", "4 May 2020"),
    (p("7", field("EQ \\f(1,2)"), "%"), "7\ufffd%", "7", "EQ"),
    (p("$5 ", BOX.format(p("Box 7")), "million"), "$5 million\n\nBox 7"),
    (p("5 ", "<w:r><w:pict><v:shape><v:imagedata/></v:shape></w:pict></w:r>", "g"), "5 g", "5 g", "picture"),
    (
        f"<w:tbl>{row('a', '', '$5')}{row('b', '$6', properties='<w:del/>')}</w:tbl>",
        "a\t\t$5",
        None,
        "Tracked",
    ),
    (p("$5", '<w:r><w:commentReference w:id="1"/></w:r>'), "$5", None, "Comments"),
]


@pytest.mark.parametrize("case", WORD, ids=lambda case: case[1])
def test_a_word_file_reads_as_it_shows(case):
    check(load(word(case[0]), "a.docx")[0][0], *case[1:])


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.html", "<p>$5<sup>1</sup>", ("Terms\n\n$5¹", "$5")),
        (
            "a.mht",
            "Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n=245",
            ("Terms\n\n$5",),
        ),
        ("a.docx", word(p("$5")), ("Terms\n\n$5",)),
        ("a.rtf", "{\\rtf1 $5}", ("Terms", None, "embedded part")),
    ],
    ids=["html", "mht", "docx", "rtf"],
)
def test_a_file_embedded_in_word_is_read_or_named(name, content, expected):
    file = word(p("Terms") + '<w:altChunk r:id="c"/>', {f"word/{name}": content}, [("c", "aFChunk", name)])
    check(load(file, "a.docx")[0][0], *expected)


def bound(shown, stored, settings="<w:text/>", path="/n:d[1]/n:fee[1]"):
    binding = (
        f"""<w:dataBinding w:prefixMappings="xmlns:n='urn:x'" w:xpath="{path}" w:storeItemID="{{A1}}"/>"""
    )
    control = (
        f"<w:sdt><w:sdtPr>{binding}{settings}</w:sdtPr><w:sdtContent>{run(shown)}</w:sdtContent></w:sdt>"
    )
    parts = {
        "customXml/item1.xml": '<d xmlns="urn:x"><fee>another store</fee></d>',
        "customXml/item2.xml": f'<d xmlns="urn:x"><fee>{stored}</fee></d>',
        "customXml/itemProps2.xml": '<datastoreItem itemID="{a1}"/>',
    }
    return word(f"<w:p>{run('It is ')}{control}</w:p>", parts)


DATE_PICKER = '<w:date w:fullDate="2027-05-03T00:00:00Z"/>'
DROP_DOWN = '<w:dropDownList><w:listItem w:displayText="$950" w:value="high"/></w:dropDownList>'


@pytest.mark.parametrize(
    ("control", "expected"),
    [
        (("$100", "$950"), ("It is $950", "$950")),
        (("$950", "$950"), ("It is $950",)),
        (("$100", "$950", "", "/n:d/n:other"), ("It is $100",)),
        (("$100", "$950", "", "//*[count(//*)]"), ("It is $100", "$100")),
        (("3 May 2027", "2027-05-03T00:00:00", DATE_PICKER), ("It is 3 May 2027",)),
        (("3 May 2027", "2027-06-09T00:00:00", DATE_PICKER), ("It is 2027-06-09", "2027-06-09")),
        (("$950", "high", DROP_DOWN), ("It is $950",)),
        (("$100", "high", DROP_DOWN), ("It is $950", "$950")),
        (("Type a fee", "", "<w:showingPlcHdr/>"), ("It is Type a fee",)),
    ],
)
def test_a_bound_control_shows_its_data_and_is_doubted_where_the_saved_text_differs(control, expected):
    check(load(bound(*control), "a.docx")[0][0], *expected)


def with_footer(picture):
    paragraph = p('<w:r><w:pict><v:imagedata r:id="p"/></w:pict></w:r>')
    parts = {
        "word/footer1.xml": f"<w:ftr {SPACES}>{paragraph}</w:ftr>",
        "word/_rels/footer1.xml.rels": relations(("p", "image", "media/image1.png")),
        "word/media/image1.png": picture,
    }
    return load(word(p(run("Pay $5.")), parts), "a.docx")[0][0]


@pytest.mark.slow
def test_a_footers_picture_is_read_unless_it_is_a_logo():
    bank = with_footer(saved(drawn(["IBAN DE89 3704 0044 0532 0130 00"], (620, 110))))
    assert bank.text.replace(" ", "") == "Pay$5.\n\nIBANDE89370400440532013000"
    check(with_footer(saved(drawn(["Harbour Freight"], (300, 110)))), "Pay $5.")
    check(with_footer(b"\1\0\0\0 a drawing"), "Pay $5.", left_out="header or footer")


def test_a_first_page_header_that_is_turned_off_is_left_out():
    body = p("$5") + '<w:sectPr><w:headerReference w:type="first" r:id="h"/></w:sectPr>'
    header = {"word/header1.xml": f"<w:hdr {SPACES}>{p('Offer: $9')}</w:hdr>"}
    check(
        load(word(body, header, [("h", "header", "header1.xml")]), "a.docx")[0][0], "$5", None, "turned off"
    )


PAGES = [
    ("<style>.p b{vertical-align:super}</style><p class=p>$24<b>95</b>", "$24⁹⁵", "$24"),
    ('$24<i style="position:relative;top:-.5em;font-size:70%">95</i>', "$24⁹⁵", "$24"),
    ("$24<small>95</small>", "$2495", "$2495"),
    ('<link rel=stylesheet href="">$24<span class=c>95</span>', "$2495", "$2495"),
    ("$1,<b>2</b>00", "$1,200"),
    ("7<sup>1</sup>/<sub>2</sub>%", "7¹/₂%", "7"),
    ("<s>$30</s> $20", "$20", "$20", "struck"),
    ("<style>.o{text-decoration:line-through}</style>$<span class=o>30</span>20", "$20", "$20", "struck"),
    ('<del style="text-decoration:none">$30</del>', "$30"),
    ("<style>#a{display:none!important}</style>$<b id=a style=display:inline>3</b>4", "$4", None, "Hidden"),
    ("<style>@media print{b{display:none}}</style>$<b>3</b>4", "$34"),
    ('$<b style="visibility:hidden">3<i style="visibility:visible">4</i></b>', "$4", None, "Hidden"),
    ('$<b style="font-size:0">3</b><b style="opacity:0">3</b>4', "$4", None, "Hidden"),
    ('<b style="position:absolute;left:-9999px">$9</b>$4', "$4", None, "Hidden"),
    ('$5<b style="color:#fff">00</b>', "$500", "$500"),
    ("<style>.n:before{content:'\\2212'}.n::after{content:attr(u)}</style><b class=n u=%>4.5</b>", "−4.5%"),
    ('<b style="display:flex"><i>$100</i><i>200 units</i></b>', "$100 200 units"),
    ('$100<i style="margin-left:1em">200 units</i>', "$100 200 units"),
    ('<div style="display:inline">$1</div><div style="display:inline">00</div>', "$100"),
    ("<button>$5</button><button>10</button>", "$5 10"),
    ("$1&#8203;,0&shy;0&zwnj;0", "$1,000"),
    ("5 <font face=Symbol>m</font>g", "5 µg", "5 µg"),
    ("$<bdo dir=rtl>21</bdo>", "$21", "$21"),
    ("$&#x202e;21&#x202c;", "$\u202e21\u202c", "21"),
    (
        "<input value=$5><input type=hidden value=9><select><option>30<option selected>60</select> days",
        "$5 60 days",
    ),
    ("7<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>%", "7 1/2%", "7"),
    ('5 <img src="data:,">g', "5 g", "5 g", "picture"),
    ("<ruby>10<rt>2</rt></ruby>0", "100"),
    ("<b>" * 3000 + "$5", "$5"),
]


@pytest.mark.parametrize("case", PAGES, ids=lambda case: case[0][:40])
def test_a_web_page_reads_as_it_shows(case):
    check(load(case[0], "a.html")[0][0], *case[1:])


@pytest.mark.parametrize(
    ("name", "data"), [("a.html", "<p>a" * 99), ("a.docx", word(p("a") * 99))], ids=[1, 2]
)
def test_too_much_markup_is_refused_with_its_cause(monkeypatch, name, data):
    monkeypatch.setattr(limits, "MAX_MARKUP", 90)
    with pytest.raises(InputError, match="limit of 90 tags"):
        load(data, name)


def workbook(*cells):
    """Each cell is a value and the attributes to give it."""
    book = openpyxl.Workbook()
    book.active.append(["text", "note"])
    for number, (value, attributes) in enumerate(cells, 2):
        for name, setting in attributes.items():
            setattr(book.active.cell(number, 1), name, setting)
        book.active.cell(number, 1).value = value
    return book


def read_book(book):
    book.save(buffer := io.BytesIO())
    return load(buffer.getvalue(), "a.xlsx")


NUMBERS = [
    (0.1 + 0.2, "General", "0.3"),
    (0.125, "0.0%", "12.5%"),
    (1234.5, '"$"#,##0.00', "$1,234.50"),
    (-1234.5, '"$"#,##0.00', "-$1,234.50"),
    (-1234.5, "#,##0.00_);[Red](#,##0.00)", "(1,234.50)"),
    (1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$ 1,234.50"),
    (0, '#,##0;-#,##0;"nil"', "nil"),
    (5, "[$€-2] 0.00", "€ 5.00"),
    (2.675, "0.00", "2.68"),
    (0.5, "#.##", ".5"),
    (42, "00000", "00042"),
    (5551234, "000\\-0000", "555-1234"),
    (25, '0" mg"', "25 mg"),
    (2_500_000, '0.0,,"M"', "2.5M"),
    (2500, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', "2.5K"),
    (12345, "0.00E+00", "1.23E+04"),
    (0.00012, "##0.0E+0", "120.0E-6"),
    (7.25, "# ?/?", "7 1/4"),
    (0.3, "?/8", "2/8"),
    (1.5, "[h]:mm", "36:00"),
    (0.0424, "[mm]:ss.0", "61:03.4"),
    (46145, "d mmmm yyyy", "3 May 2026"),
    (46145, "ddd, mmm\\-yy", "Sun, May-26"),
    (46145.75, "dd/mm/yyyy h:mm AM/PM", "03/05/2026 6:00 PM"),
    (46145, "mm-dd-yy", "2026-05-03"),
    (True, "General", "TRUE"),
    ("5", '@" mg"', "5 mg"),
]


def test_a_workbooks_numbers_read_as_they_are_displayed():
    documents, problems = read_book(
        workbook(*((value, {"number_format": code}) for value, code, _ in NUMBERS))
    )
    assert [document.text for document in documents] == [shown for _, _, shown in NUMBERS]
    assert not problems
    assert not any(document.doubts for document in documents)


def rich(before, text, after="", **font):
    return CellRichText(before, TextBlock(InlineFont(**font), text), after or " now")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ((rich("Pay $5", "1", vertAlign="superscript"), {}), ("Pay $5¹ now", "$5")),
        ((rich("In ", "30", "60 days", strike=True), {}), ("In 60 days", "60 days", "struck")),
        ((rich("50 ", "m", "g", rFont="Symbol"), {}), ("50 µg",)),
        (("Pay $5", {"font": Font(strike=True)}), ("Pay $5", "$5")),
        ((5000, {"number_format": "$0,"}), ("$5", "$5")),
        ((-25, {"number_format": '[>=1000]0.0,"K";[>0]0.0;0'}), ("-25", "-25")),
        ((46145, {"number_format": "ggge"}), ("46145", "46145")),
    ],
)
def test_a_cells_formatting_is_read_or_doubted(cell, expected):
    check(read_book(workbook(cell))[0][0], *expected)


def test_hidden_rows_and_formulas_with_no_result_are_named():
    book = workbook(("$5", {}), ("=1+1", {}))
    book.active.row_dimensions[2].hidden = True
    [document], notices = read_book(book)
    check(document, "$5", "$5")
    assert ["hidden rows" in notices[0].message, "no saved result" in notices[1].message] == [True, True]


def test_a_hidden_column_is_doubted():
    book = openpyxl.Workbook()
    for cells in (["id", "text"], ["a", "Pay $5"]):
        book.active.append(cells)
    book.active.column_dimensions.group("B", "D", hidden=True)
    book.save(file := io.BytesIO())
    [document], [notice] = load(file.getvalue(), "a.xlsx")
    check(document, "Pay $5", "$5")
    assert "hidden columns" in notice.message


def test_a_workbook_with_backslashes_in_its_names_and_empty_styles_is_read():
    workbook(("$5", {})).save(file := io.BytesIO())
    with zipfile.ZipFile(file) as usual, zipfile.ZipFile(odd := io.BytesIO(), "w") as archive:
        for name in usual.namelist():
            archive.writestr(name.replace("/", "\\"), usual.read(name).replace(b"<c ", b'<c s="" '))
    check(load(odd.getvalue(), "a.xlsx")[0][0], "$5")


def test_a_workbook_with_too_many_styles_is_refused_with_its_cause(monkeypatch):
    monkeypatch.setattr(limits, "MAX_STYLES", 1)
    with pytest.raises(InputError, match="limit of 1 styles"):
        read_book(workbook(("a", {})))


def test_a_preview_reads_only_the_head_of_a_workbook(monkeypatch):
    monkeypatch.setattr("extraction.formats.documents.xlsx._PREVIEW_BYTES", 100_000)
    workbook(*[("a" * 100, {})] * 2000).save(long := io.BytesIO())
    assert preview(long, "a.xlsx").columns == ("text", "note")
    workbook(*[("a" * 30_000, {})] * 9).save(wide := io.BytesIO())
    with pytest.raises(InputError, match="too large to preview"):
        preview(wide, "a.xlsx")


def test_a_row_whose_cells_have_moved_is_refused_and_one_that_may_be_cut_is_doubted():
    documents, [problem] = load("id,text,note\n1,Pay $1,200 by May,\n2,Pay $1,200\n3,Pay $5,ok\n", "a.csv")
    assert (problem.line, problem.refused) == (2, True)
    check(documents[0], "Pay $1", "$1")
    check(documents[1], "Pay $5")


def test_a_separator_at_the_end_of_every_row_is_no_fault():
    documents, problems = load('id,text,note\n1,"Pay $1,200",a,\n2,Pay $5,b,\n', "a.csv")
    assert ([(d.text, d.doubts) for d in documents], problems) == ([("Pay $1,200", ()), ("Pay $5", ())], [])


def test_rows_that_an_open_quote_joined_are_doubted_and_prose_over_several_lines_is_not():
    [joined], [notice] = load('id,text\n1,"Pay $5\n2,Pay $6 for 8"\n', "a.csv")
    assert (bool(joined.doubts), notice.line) == (True, 2)
    [prose], problems = load('id,text,n\n1,"Dear Sir,\nPay $1,200, or\nelse, $5",a\n', "a.csv")
    assert (prose.doubts, problems) == ((), [])


def test_a_row_of_separators_is_refused_and_its_neighbours_are_kept(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SEPARATORS", 50)
    documents, [problem] = load(f"id,text\n1,a\n{',' * 51}\n2,b\n", "a.csv")
    assert ([d.text for d in documents], problem.line, "separators" in problem.message) == (
        ["a", "b"],
        3,
        True,
    )


@pytest.mark.parametrize("layout", ['{{"text": "a"}}\n{}', '[{{"text": "a"}},\n{}]'])
def test_a_json_document_of_too_many_values_is_refused(monkeypatch, layout):
    monkeypatch.setattr(limits, "MAX_JSON_MARKS", 50)
    [document], [problem] = load(layout.format(f'{{"text": "b", "meta": {{"a": {[0] * 60}}}}}'), "a.json")
    assert (document.text, problem.line, "limit of 50 commas" in problem.message) == ("a", 2, True)
