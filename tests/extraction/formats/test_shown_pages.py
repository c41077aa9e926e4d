"""PDF pages that show something other than what their text layer holds."""

import io
import zlib

import pytest
from PIL import Image, ImageDraw

from extraction.errors import EngineError
from extraction.formats import ReadOptions, read
from extraction.formats.documents.pdf import typed_pages
from extraction.formats.source import Source
from extraction.layout import boxes_of
from tests.extraction.formats.test_text_layer import FONTS, at, document, is_doubted, pdf
from tests.pictures import FONT, drawn, joined

pytestmark = pytest.mark.slow

LETTER = at(20, 270, "Dear Ms Ortiz, your charges are below.") + at(20, 30, "Yours sincerely")


def placed(picture, x, y, width):
    """The operators that draw a picture with its bottom left corner at a point."""
    content = zlib.compress(picture.convert("L").tobytes()).hex()
    size = f"/W {picture.width}/H {picture.height}"
    height = width * picture.height / picture.width
    return f"q {width} 0 0 {height} {x} {y} cm BI{size}/BPC 8/CS/G/F[/AHx/Fl] ID {content}> EI Q "


def cropped(text):
    picture = Image.new("L", (round(FONT.getlength(text)) + 4, 32), "white")
    ImageDraw.Draw(picture).text((2, 0), text, "black", FONT)
    return picture


def logo():
    picture = Image.new("L", (200, 120), "white")
    ImageDraw.Draw(picture).ellipse((5, 5, 80, 110), "grey")
    ImageDraw.Draw(picture).text((85, 20), "AB", "black", FONT.font_variant(size=76))
    return picture


def pages(data):
    return typed_pages(Source(io.BytesIO(data), "a.pdf", ReadOptions()))


def stream(content, entries=""):
    return f"<<{entries}/Length {len(content)}>>stream\n{content}\nendstream"


@pytest.mark.parametrize("rotation", [0, 90, 180])
def test_a_picture_of_text_is_read_in_its_place(rotation):
    table = drawn(["Water $48.20", "Total $179.95"], (300, 160))
    found = document(LETTER + placed(table, 40, 120, 120), page=f"/Rotate {rotation}")
    assert (
        found.text == "Dear Ms Ortiz, your charges are below.\n\nWater $48.20\nTotal $179.95\nYours sincerely"
    )
    assert (found.doubts, found.issues, found.escalated) == ((), (), False)
    start = found.text.index("Water")
    [box] = boxes_of(found.text, found.pages, found.layout, [(start, start + 5)])
    box = box.turned(-rotation // 90)
    assert (box.left, box.top) == pytest.approx((56 / 400, 132 / 300), abs=0.02)


@pytest.mark.parametrize("y", [280, 150, 10])
def test_a_picture_of_one_amount_goes_into_its_line_wherever_that_is(y):
    content = at(20, y, "Please pay") + at(135, y, "by Friday") + placed(cropped("$179.95"), 82, y - 3, 48)
    assert document(content).text == "Please pay $179.95 by Friday"


@pytest.mark.parametrize(("shape", "doubted"), [((2, 11, 22, 13), True), ((4, 4, 20, 20), False)])
def test_a_small_picture_before_a_figure_is_doubted_if_it_may_be_a_minus(shape, doubted):
    picture = Image.new("L", (24, 24), "white")
    ImageDraw.Draw(picture).rectangle(shape, "black")
    found = document(LETTER + placed(picture, 29, 149, 10) + at(40, 150, "$88.10"))
    assert is_doubted(found, "$88.10") == doubted


def test_a_picture_that_is_stored_in_strips_is_read_as_one():
    picture = cropped("IBAN DE89 3704 0044")
    strips = [picture.crop((0, top, picture.width, top + 8)) for top in (24, 16, 8, 0)]
    content = "".join(placed(strip, 20, 150 + 4 * n, picture.width / 2) for n, strip in enumerate(strips))
    assert "IBAN DE89 3704 0044" in document(LETTER + content).text


def test_a_logo_in_a_letterhead_needs_no_ocr_and_one_elsewhere_raises_no_alarm():
    assert not pages(pdf(LETTER + placed(logo(), 320, 250, 70)))[0].scanned
    found = document(LETTER + placed(logo(), 100, 100, 200))
    assert (found.doubts, found.issues, found.escalated) == ((), (), False)


def test_a_footer_that_returns_on_each_page_is_read_once():
    page = pdf(LETTER + placed(cropped("IBAN DE89 3704 0044 0532 0130 00"), 150, 10, 200))
    assert [page.scanned for page in pages(joined(page, page))] == [True, False]


def test_typed_text_is_kept_where_its_picture_cannot_be_read(monkeypatch):
    def refuse(*arguments):
        raise EngineError("There is no ONNX Runtime.")

    monkeypatch.setattr("extraction.ocr.lines.networks", refuse)
    found = document(LETTER + placed(cropped("Total $179.95"), 40, 120, 90))
    assert (found.text[:13], found.escalated) == ("Dear Ms Ortiz", True)
    assert "needs OCR" in found.issues[0].message


def test_a_scan_with_a_stamp_on_it_is_read_with_the_stamp():
    scan = placed(drawn(["Total due $1,234.56"], (800, 600)), 0, 0, 400)
    stamp = stream(at(5, 15, "PAID"), f"/Subtype/Form/BBox[0 0 100 40]/Resources<<{FONTS}>>")
    note = "<</Type/Annot/Subtype/Stamp/F 4/Rect[280 20 380 60]/AP<</N 9 0 R>>>>"
    found = document(scan, page=f"/Annots[{note}]", more=[stamp])
    assert (found.text, found.issues) == ("Total due $1,234.56\n\nPAID", ())


def misnamed(content, shift):
    """A page whose Times font names each character as the one so many places on."""
    names = "".join(f"<{code:02x}><{33 + (code - 33 + shift) % 94:04x}>" for code in range(33, 127))
    table = f"begincmap 1 begincodespacerange<00><ff>endcodespacerange 94 beginbfchar{names}endbfchar endcmap"
    data = pdf(content, more=[stream(table)]).replace(b"/Times-Roman", b"/Times-Roman/ToUnicode 9 0 R")
    [found] = read(io.BytesIO(data), "a.pdf")
    return found


@pytest.mark.parametrize("shift", [1, 3, 13, -15, -29, 47])
def test_a_text_layer_of_gibberish_gives_way_to_what_the_page_shows(shift):
    lines = ["Statement of account for the north depot", "The balance of $1,480.25 is due in June"]
    content = at(20, 200, lines[0], font="T") + at(20, 180, lines[1], font="T")
    assert misnamed(content, shift).text == "\n".join(lines)


def test_one_line_of_gibberish_among_sound_ones_is_enough():
    line = "The balance of $1,480.25 falls due on the first of June"
    assert line in misnamed(LETTER + at(20, 180, line, font="T"), -15).text


def test_odd_text_that_the_page_does_show_is_kept_exactly():
    content = at(20, 200, "Key: xQzJ kWxZ vQjX zKqW xJvZ qXzK") + at(20, 180, "Fee") + at(120, 180, "$5")
    assert pages(pdf(content))[0].suspect
    found = document(content)
    assert (found.text, found.doubts) == ("Key: xQzJ kWxZ vQjX zKqW xJvZ qXzK\nFee\t$5", ())


@pytest.mark.parametrize(
    ("rules", "doubted"),
    [
        ("47.3 190 m 47.3 220 l S", False),
        ("47 190 0.5 30 re f", False),
        ("10 190 m 10 220 l 47.3 190 m 47.3 220 l 10 190 m 90 190 l S", False),
        ("10 190 37.3 30 re S", False),
        ("", True),
    ],
    ids=["line", "thin box", "grid", "frame", "no rule"],
)
def test_the_figures_of_two_tight_cells_stay_apart(rules, doubted):
    found = document(at(20, 200, "$120") + at(47.9, 200, "45") + rules)
    assert (found.text, is_doubted(found, "$120")) == ("$120\t45", doubted)


def test_a_phrase_that_runs_over_a_rule_and_a_figure_in_two_pieces_stay_whole():
    assert document(at(20, 200, "16 mg") + "35 190 m 35 220 l S").text == "16 mg"
    found = document(at(20, 200, "$120") + at(46.7, 200, "45"))
    assert (found.text, found.doubts) == ("$12045", ())


@pytest.mark.parametrize(
    ("value", "drawing", "packet", "is_redrawn", "shown", "doubted"),
    [
        ("$950.00", "$100.00", "", True, "$950.00", False),
        ("$950.00", "$100.00", "", False, "$100.00", True),
        ("$1,000.00", "$100.00", "", False, "$100.00", True),
        ("$100.00", "$100.00", "950", False, "$100.00", True),
        ("1950.5", "$1,950.50", "1950.50", False, "$1,950.50", False),
        ("2027-05-03", "03.05.2027", "", False, "03.05.2027", False),
    ],
)
def test_a_hybrid_forms_answer_is_current_or_doubted(value, drawing, packet, is_redrawn, shown, doubted):
    widget = (
        f"<</Subtype/Widget/FT/Tx/T(a)/V({value})/F 4/DA(/F 12 Tf)/Rect[150 195 300 215]/AP<</N 10 0 R>>>>"
    )
    form = f"/NeedAppearances {str(is_redrawn).lower()}/Fields[9 0 R]/DR<<{FONTS}>>/XFA 11 0 R"
    more = [
        widget,
        stream(at(2, 5, drawing), f"/Subtype/Form/BBox[0 0 150 20]/Resources<<{FONTS}>>"),
        stream(f"<xfa:datasets><xfa:data><a>{packet}</a></xfa:data></xfa:datasets>"),
    ]
    found = document(
        at(20, 200, "Claimed:"), page="/Annots[9 0 R]", catalog=f"/AcroForm<<{form}>>", more=more
    )
    assert (found.text, is_doubted(found, shown)) == (f"Claimed:\t{shown}", doubted)


def test_chinese_whose_font_is_not_in_the_file_is_kept_on_any_machine():
    font = "/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[9 0 R]"
    glyphs = (
        "<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light"
        "/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>/FontDescriptor<</Flags 6>>>>"
    )
    text = "合计金额".encode("utf-16-be").hex()
    content = f"q 10 150 m 310 150 l 310 250 l 5 250 l h W n BT/T 12 Tf 20 200 Td<{text}>Tj ET Q " + at(
        20, 180, "$5"
    )
    data = pdf(content, more=[glyphs]).replace(b"/Subtype/Type1/BaseFont/Times-Roman", font.encode())
    [found] = read(io.BytesIO(data), "a.pdf")
    assert (found.text, found.issues) == ("合计金额\n$5", ())
