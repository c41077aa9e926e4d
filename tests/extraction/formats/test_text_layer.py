import io

import numpy as np
import pypdfium2
import pytest

from extraction.checks.doubts import DoubtIndex
from extraction.formats import ReadOptions, read
from extraction.formats.documents.pdf import typed_pages
from extraction.formats.source import Source

FONTS = "/Font<</F 5 0 R/S 6 0 R/T 7 0 R>>"
PICTURE = "q 400 0 0 300 0 0 cm BI/W 1/H 1/BPC 8/CS/G/F/AHx ID EE> EI Q "


def pdf(content, page="", catalog="", more=()):
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1/MediaBox[0 0 400 300]>>",
        f"<</Type/Page/Parent 2 0 R/Resources<<{FONTS}/Properties<</Off 8 0 R>>>>/Contents 4 0 R{page}>>",
        f"<</Length {len(content)}>>stream\n{content}\nendstream",
        *(f"<</Type/Font/Subtype/Type1/BaseFont/{name}>>" for name in ("Helvetica", "Symbol", "Times-Roman")),
        "<</Type/OCG/Name(Draft)>>",
        *more,
    ]
    body = "".join(f"{n} 0 obj\n{item}\nendobj\n" for n, item in enumerate(objects, 1))
    return f"%PDF-1.7\n{body}trailer<</Root 1 0 R>>".encode("latin-1")


def at(x, y, text, size=12, font="F"):
    return f"BT/{font} {size} Tf {x} {y} Td({text})Tj ET "


def line(operators):
    return f"BT/F 12 Tf 20 200 Td {operators} ET "


def document(*args, **kwargs):
    [found] = [item for item in read(io.BytesIO(pdf(*args, **kwargs)), "a.pdf") if hasattr(item, "text")]
    return found


def is_doubted(found, quote):
    start = found.text.index(quote)
    return bool(DoubtIndex(found.doubts).reasons(start, start + len(quote)))


@pytest.mark.parametrize(
    ("content", "text", "doubted"),
    [
        (line("(Pay $640)Tj/F 8 Tf 4 Ts(1)Tj/F 12 Tf 0 Ts( now)Tj"), "Pay $640¹ now", "$640"),
        (line("(Now $24)Tj/F 8 Tf(95)Tj"), "Now $2495", "$2495"),
        (line("(Give 10)Tj 4 Ts(6)Tj 0 Ts( IU)Tj"), "Give 10⁶ IU", "10"),
        (line("(Add 10)Tj/F 8 Tf 4 Ts(-3)Tj/F 12 Tf 0 Ts( g)Tj"), "Add 10⁻³ g", "10"),
        (line("/F 8 Tf 4 Ts(1)Tj/F 12 Tf 0 Ts(50 mg)Tj"), "¹50 mg", "50 mg"),
        (line("(On the 4)Tj/F 8 Tf 4 Ts(th)Tj/F 12 Tf 0 Ts( of May)Tj"), "On the 4th of May", None),
        (line("(CO)Tj/F 8 Tf -2 Ts(2)Tj/F 12 Tf 0 Ts( rose)Tj"), "CO2 rose", None),
        (at(20, 200, "Pay $5") + at(20, 180, "Later") + at(57.5, 204, "2", 8), "Pay $5²\nLater", "$5"),
        (line("(Give 50 )Tj/S 12 Tf(m)Tj/F 12 Tf(g)Tj"), "Give 50 µg", None),
        (line("(Sales were )Tj/T 12 Tf(2)Tj/F 12 Tf(18%)Tj"), "Sales were 218%", "218%"),
        (line("14 TL(Pay $5 mil-)Tj(lion now)'"), "Pay $5 million now", "$5"),
        (line("14 TL(In twenty-)Tj(five days)'"), "In twenty-five days", "twenty-five"),
        (line("14 TL(A million or $5 mil-)Tj(lion)'"), "A million or $5 million", None),
        (line("14 TL(Give 10-)Tj(20 mg)'"), "Give 10-\n20 mg", None),
        (line("(Pay $5 mil-)Tj"), "Pay $5 mil-", "$5"),
        (line("[($)-300(1)-300(,)-300(2)-300(5)-300(0)]TJ"), "$1,250", "$1,250"),
        (line("(Rate it 1 2 3 4 5)Tj"), "Rate it 1 2 3 4 5", None),
        (at(20, 200, "$100") + at(120, 200, "200"), "$100\t200", None),
        (at(20, 200, "In 30 60 days") + "33 204 m 47 204 l S", "In 30 60 days", "30"),
        (at(20, 200, "In 30 days") + "33 198 m 47 198 l S", "In 30 days", None),
        (at(30, 200, "$45.10") + "22 204 m 28 204 l S", "$45.10", "$45.10"),
        (at(30, 200, "45.10") + "62 203.5 6 1 re f", "45.10", "45.10"),
        (at(30, 200, "$45.10") + "".join(f"{x} 203.5 4 1 re f " for x in (8, 16, 24)), "$45.10", None),
        (at(30, 200, "$45.10") + "20 200 8 8 re S", "☐ $45.10", None),
        (at(20, 200, "$500") + at(21, 200, "$750"), "$500 $750", "$750"),
        ("0 0 400 300 re f 1 g " + at(20, 200, "White on black $5"), "White on black $5", None),
        (at(20, 200, "Pay $1000") + "1 g 71 195 20 20 re f", "Pay $1000", "$1000"),
    ],
)
def test_a_page_reads_as_it_shows(content, text, doubted):
    found = document(content)
    assert found.text.replace("μ", "µ") == text
    assert is_doubted(found, doubted) if doubted else not found.doubts
    assert not found.issues


@pytest.mark.parametrize(
    "hidden",
    [
        "q 3 Tr " + at(20, 100, "$990") + "Q",
        "q 1 g " + at(20, 100, "$990") + "Q",
        at(20, 100, "$990") + "q 1 g 10 90 60 30 re f Q",
        "18 96 40 15 re f " + at(20, 100, "$990"),
        "q 0 0 10 10 re W n " + at(20, 100, "$990") + "Q",
        "/OC/Off BDC " + at(20, 100, "$990") + "EMC",
        at(20, -50, "$990"),
        at(20, 200, "$990") + "q 1 g 10 190 60 30 re f Q",
    ],
    ids=["unpainted", "white", "covered", "blacked out", "clipped", "layer", "off the page", "replaced"],
)
def test_text_that_does_not_show_is_left_out_with_an_issue(hidden):
    layers = "/OCProperties<</OCGs[8 0 R]/D<</OFF[8 0 R]>>>>"
    found = document(f"{hidden} {at(20, 200, '$150')}", catalog=layers)
    assert (found.text, found.doubts) == ("$150", ())
    assert "does not show" in found.issues[0].message


def test_a_forms_answers_stand_beside_their_questions_also_with_no_stored_appearance():
    widget = "<</Type/Annot/Subtype/Widget/FT/Tx/T({0})/V({0})/F {1}/DA(/F 12 Tf 0 g)/Rect[150 {2} 300 {3}]>>"
    fields = [widget.format("$2,480", 4, 196, 212), widget.format("4 May", 4, 166, 182)]
    found = document(
        at(20, 200, "Amount:") + at(20, 170, "Date:") + at(20, 140, "Signed"),
        page="/Annots[10 0 R 9 0 R 11 0 R]",
        catalog=f"/AcroForm<</NeedAppearances true/Fields[9 0 R 10 0 R 11 0 R]/DR<<{FONTS}>>>>",
        more=[*fields, widget.format("$1", 2, 96, 112)],
    )
    assert found.text == "Amount:\t$2,480\nDate:\t4 May\nSigned"
    assert found.layout[0].words[1].left == pytest.approx(150 / 400, abs=0.01)


def test_a_strike_out_is_doubted_and_a_comment_is_named():
    note = "<</Type/Annot/Subtype/StrikeOut/Rect[33 197 47 210]/Contents(Make it 60)>>"
    found = document(at(20, 200, "In 30 days or 5 weeks"), page=f"/Annots[{note}]")
    assert (is_doubted(found, "30 days"), is_doubted(found, "5 weeks")) == (True, False)
    assert [issue.message for issue in found.issues] == ["The comments on page 1 were left out."]


def test_a_page_whose_crop_box_misses_it_is_named():
    file = io.BytesIO(pdf("1 g " + at(20, 200, "$5"), page="/CropBox[0 2000 400 2300]"))
    [page] = typed_pages(Source(file, "a.pdf", ReadOptions()))
    assert (page.text, page.issues[0].message) == ("", "Page 1 is cropped to nothing.")


def across(rows):
    return "".join(
        at(20 + 190 * x, 250 - 14 * y, cell, 10) for y, row in enumerate(rows) for x, cell in enumerate(row)
    )


def test_columns_drawn_across_the_page_are_read_one_after_the_other_and_a_table_by_rows():
    left = ["The buyer shall pay a fee of $5", "million on the day of closing", "and nothing after that."]
    right = ["The seller keeps the stock for 3", "months from the same day", "at its own cost."]
    assert document(across(zip(left, right, strict=True))).text == "\n".join(left + right)
    table = [("Fee for the year", "$5"), ("Fee for the month", "$6"), ("Fee for the day", "$7")]
    assert document(across(table)).text == "\n".join(map("\t".join, table))


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("turn", ["1 0 0 1 0 0", "0 1 -1 0 350 0", "-1 0 0 -1 400 300", "0 -1 1 0 0 300"])
def test_boxes_hold_the_ink_of_a_rotated_and_cropped_page(rotation, turn):
    content = f"{turn} cm " + at(100, 200, "Pay $5 now") + at(100, 170, "or later")
    page = f"/Rotate {rotation}/CropBox[30 20 380 290]"
    found = document(content, page=page)
    [layout] = found.layout
    assert found.text == "Pay $5 now\nor later"
    assert [(found.text[w.start : w.end], w.line) for w in layout.words][2:4] == [("now", 0), ("or", 1)]
    ink = (
        pypdfium2.PdfDocument(pdf(content, page=page))[0].render(2, grayscale=True).to_numpy().squeeze() < 128
    )
    height, width = ink.shape
    assert (layout.width, layout.height) == (width / 2, height / 2)
    for word in layout.words:
        box = np.s_[
            int(word.top * height) : int(word.bottom * height) + 1,
            int(word.left * width) : int(word.right * width) + 1,
        ]
        assert ink[box].mean() > 0.05
        ink[box] = False
    assert not ink.any()


@pytest.mark.parametrize(
    ("content", "scanned"),
    [
        (PICTURE, True),
        (PICTURE + at(9, 9, "Scanned by a phone"), True),
        ("", False),
        (at(9, 9, "Typed"), False),
    ],
)
def test_a_page_is_for_ocr_when_it_shows_more_than_its_text(content, scanned):
    [page] = typed_pages(Source(io.BytesIO(pdf(content)), "a.pdf", ReadOptions()))
    assert page.scanned is scanned


@pytest.mark.parametrize(
    "content", [PICTURE + "3 Tr " + at(20, 200, "Pay $5"), at(20, 200, "Pay $5") + PICTURE]
)
def test_another_programs_ocr_is_kept_but_doubted(content):
    found = document(content)
    assert (found.text, is_doubted(found, "$5")) == ("Pay $5", True)


def test_a_name_in_large_type_does_not_run_the_two_lines_beside_it_together():
    content = (
        at(20, 240, "Pine Court", 26) + at(250, 252, "Invoice no: 14", 10) + at(250, 240, "Date: 3 May", 10)
    )
    assert document(content).text.split("\t")[-1] == "Invoice no: 14\nDate: 3 May"


def test_a_font_that_claims_a_great_height_does_not_join_its_lines():
    descriptor = (
        "/FontDescriptor<</FontName/Tall/Flags 32/Ascent 3100/Descent -2400/FontBBox[0 -2400 900 3100]>>"
    )
    font = f"<</Type/Font/Subtype/Type1/BaseFont/Tall/Encoding/WinAnsiEncoding{descriptor}>>"
    rows = at(20, 200, "Item 1") + at(200, 200, "19.90") + at(20, 180, "Item 2") + at(200, 180, "100.00")
    tall = pdf(rows, more=[font]).replace(b"/F 5 0 R", b"/F 9 0 R")
    [found] = [item for item in read(io.BytesIO(tall), "a.pdf") if hasattr(item, "text")]
    assert found.text == "Item 1\t19.90\nItem 2\t100.00"
