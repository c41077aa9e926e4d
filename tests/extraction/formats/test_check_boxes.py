"""Every reader writes a check box as ☐ or ☒ where it stands, and doubts one that it cannot tell."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter

from extraction.layout import PageLayout, WordBox, boxes_of
from extraction.spans import Document
from tests.extraction.formats.test_as_shown import check, load, p, run, word
from tests.extraction.formats.test_text_layer import at, document
from tests.extraction.test_ticks import YES_OR_NO, answers
from tests.pictures import drawn, saved

QUESTION = at(20, 200, "Smoker?") + at(116, 200, "Yes") + at(176, 200, "No")
FRAMES = "100 199 10 10 re S 160 199 10 10 re S "
TICK = "162 204 m 164.5 201 l 169 208 l S"
DINGBATS = "<</Type/Font/Subtype/Type1/BaseFont/ZapfDingbats>>"


def ring(x, y, radius):
    near = 0.55 * radius
    arcs = [
        (radius, near, near, radius, 0, radius),
        (-near, radius, -radius, near, -radius, 0),
        (-radius, -near, -near, -radius, 0, -radius),
        (near, -radius, radius, -near, radius, 0),
    ]
    curves = (" ".join(f"{step + (x, y)[n % 2]:.2f}" for n, step in enumerate(arc)) + " c " for arc in arcs)
    return f"{x + radius} {y} m {''.join(curves)}"


def by_sides(x):
    sides = ((x, 199, 10, 0.6), (x, 208.4, 10, 0.6), (x, 199, 0.6, 10), (x + 9.4, 199, 0.6, 10))
    return "".join("{} {} {} {} re f ".format(*side) for side in sides)


def doubted(found):
    return [found.text[doubt.start : doubt.end].strip() for doubt in found.doubts]


def pasted(x, *, is_crossed):
    pixels = np.full((24, 24), 255, np.uint8)
    pixels[:2] = pixels[-2:] = pixels[:, :2] = pixels[:, -2:] = 0
    if is_crossed:
        falling = np.abs(np.subtract.outer(range(24), range(24))) < 2
        pixels[falling | falling[::-1]] = 0
    return f"q 10 0 0 10 {x} 199 cm BI/W 24/H 24/BPC 8/CS/G/F/AHx ID {pixels.tobytes().hex()}> EI Q "


DRAWN = {
    "as pictures": pasted(100, is_crossed=False) + pasted(160, is_crossed=True),
    "ticked": FRAMES + TICK,
    "crossed": FRAMES + "160 199 m 170 209 l 160 209 m 170 199 l S",
    "crossed over its edges": FRAMES + "158 197 m 172 211 l S 158 211 m 172 197 l S",
    "with a typed cross": FRAMES + at(161.7, 200.5, "X", 10),
    "filled": FRAMES + "160 199 10 10 re f",
    "in one path": "100 199 10 10 re 160 199 10 10 re S " + TICK,
    "side by side": by_sides(100) + by_sides(160) + TICK,
    "round": f"{ring(105, 204, 5)} S {ring(165, 204, 5)} S {ring(165, 204, 2.5)} f",
    "white on blue": FRAMES + "0 0.4 1 rg 159.5 198.5 11 11 re f 1 G 1.5 w " + TICK,
    "on a tint": "q 0.85 g 10 190 300 30 re f 1 g 100 199 10 10 re B 160 199 10 10 re B Q " + TICK,
}


@pytest.mark.parametrize("name", DRAWN)
def test_a_box_that_a_pdf_draws_is_read(name):
    found = document(f"q {DRAWN[name]} Q {QUESTION}")
    assert (found.text.split(), found.doubts) == (["Smoker?", "☐", "Yes", "☒", "No"], ())
    start = found.text.index("☒")
    [box] = boxes_of(found.text, found.pages, found.layout, [(start, start + 1)])
    assert (box.left, box.top, box.right) == pytest.approx((160 / 400, 91 / 300, 170 / 400), abs=0.005)
    assert answers(found, smoker=YES_OR_NO) == {"smoker": "false"}


@pytest.mark.parametrize(
    "shapes",
    [
        "".join(f"{x} {y} 12 12 re S " for x in (88, 100) for y in (187, 199)),
        "104 202 4 4 re S",
        "100 199 10 10 re f",
        "0.8 g 100 199 10 10 re f",
        f"{ring(105, 204, 4)} S",
        "100 198 12 12 re S " + at(103, 200, "3"),
        "1.5 w 100 199 10 10 re S 103 202 4 4 re f",
        "".join(f"{x} 199 10 10 re S " for x in (78, 90, 102)),
        "300 20 10 10 re S",
    ],
    ids=["cells", "bullet", "solid", "tint", "ring", "number", "emblem", "for a date", "far from words"],
)
def test_other_squares_are_no_boxes(shapes):
    assert not set("☐☒") & set(document(f"q {shapes} Q {QUESTION}").text)


def test_a_box_that_is_blacked_out_beside_a_ticked_one_is_doubted():
    found = document(f"{FRAMES} 100 199 10 10 re f 220 199 10 10 re S {TICK} {QUESTION}")
    assert (found.text.split(), doubted(found)) == (["Smoker?", "☒", "Yes", "☒", "No", "☐"], ["☒"])


def test_boxes_half_way_between_two_lines_answer_their_question():
    words = [
        (102, 240, "Yes"),
        (160, 240, "No"),
        (20, 207, "Are you a"),
        (20, 193, "smoker?"),
        (20, 224, "Driver?"),
    ]
    boxes = "100 223 10 10 re S 160 223 10 10 re S " + at(101.7, 224.5, "X", 10) + FRAMES + TICK
    found = document(boxes + " " + "".join(at(*one) for one in words))
    assert answers(found, smoker=YES_OR_NO, driver=YES_OR_NO) == {"smoker": "false", "driver": "true"}


def test_a_cross_that_is_typed_onto_a_scans_empty_box_is_not_taken_for_no():
    places = [
        (0, 1, 0, 0.1, 0.1, 0.12, 0.12),
        (2, 8, 0, 0.13, 0.1, 0.2, 0.12),
        (9, 10, 1, 0.103, 0.1, 0.117, 0.12),
    ]
    page = PageLayout(100, 100, [WordBox(*place) for place in places])
    assert answers(Document("☐ Smoker\nX", pages=(0,), layout=(page,)), smoker=YES_OR_NO) == {
        "smoker": "false?"
    }


def form(*widgets, content=""):
    """Each widget is its left and its own entries. Objects 9 and 10 draw a star and nothing."""
    drawings = [
        f"<</Subtype/Form/BBox[0 0 12 12]/Resources<</Font<</Z {DINGBATS}>>>>/Length {len(own)}>>"
        f"stream\n{own}\nendstream"
        for own in ("BT/Z 9 Tf 2.3 2.8 Td(H)Tj ET", " ")
    ]
    fields = [
        f"<</Type/Annot/Subtype/Widget/FT/Btn/T(f{left})/F 4/Rect[{left} 198 {left + 12} 210]{own}>>"
        for left, own in widgets
    ]
    listed = " ".join(f"{11 + n} 0 R" for n in range(len(fields)))
    return document(
        content + QUESTION, f"/Annots[{listed}]", f"/AcroForm<</Fields[{listed}]>>", drawings + fields
    )


DRAWINGS = "/AP<</N<</On 9 0 R/Off 10 0 R>>>>"


@pytest.mark.parametrize("frames", ["", "99 198 12 12 re S 159 198 12 12 re S "], ids=["bare", "framed"])
@pytest.mark.parametrize("kind", [DRAWINGS, DRAWINGS + "/Ff 49152", ""], ids=["box", "radio", "undrawn"])
def test_a_forms_own_boxes_are_read(kind, frames):
    found = form((99, f"{kind}/AS/Off"), (159, f"{kind}/AS/On/V/On"), content=frames)
    assert (found.text.split(), found.doubts) == (["Smoker?", "☐", "Yes", "☒", "No"], ())


def test_a_box_that_stores_another_answer_than_it_shows_is_read_as_shown_and_doubted():
    found = form((99, f"{DRAWINGS}/AS/Off/V/On"))
    assert (found.text.split(), doubted(found)) == (["Smoker?", "☐", "Yes", "No"], ["☐"])


def test_a_pens_tick_in_a_printed_box_is_read():
    stroke = "<</Subtype/Ink/F 4/C[0 0 0.5]/Rect[158 197 172 211]/InkList[[162 204 164.5 201 169 208]]>>"
    found = document(FRAMES + QUESTION, "/Annots[9 0 R]", more=[stroke])
    assert found.text.split() == ["Smoker?", "☐", "Yes", "☒", "No"]


def signs(content):
    """A page with ZapfDingbats as its font Z."""
    own = f"<</Subtype/Form/BBox[0 0 400 300]/Resources<</Font<</Z {DINGBATS}>>>>/Length {len(content)}>>"
    stamp = "<</Type/Annot/Subtype/Stamp/F 4/Rect[0 0 400 300]/AP<</N 9 0 R>>>>"
    return document(QUESTION, "/Annots[10 0 R]", more=[f"{own}stream\n{content}\nendstream", stamp])


def test_a_box_from_a_font_of_signs_is_ticked_by_what_is_put_over_it():
    boxes = at(100, 199, "o", 14, "Z") + at(160, 199, "o", 14, "Z")
    for mark in (at(161.5, 201, "4", 9, "Z"), TICK):
        assert answers(signs(boxes + mark), smoker=YES_OR_NO) == {"smoker": "false"}


def test_a_tick_that_is_drawn_between_brackets_is_doubted():
    found = document(f"{at(159, 200, '[  ] Smoker')} {at(20, 100, '[  ] Driver')} {TICK}")
    assert answers(found, smoker=YES_OR_NO, driver=YES_OR_NO) == {"smoker": "false?", "driver": "false"}


def test_a_flattened_radio_button_is_read():
    buttons = f"{ring(105, 204, 5)} S {ring(165, 204, 5)} S {at(162.25, 201.55, 'l', 7, 'Z')}"
    assert signs(buttons).text.split() == ["Smoker?", "☐", "Yes", "☒", "No"]


def control(checked, shown):
    box = f'<w:checkbox><w:checked w:val="{checked}"/></w:checkbox>'
    return f"<w:sdt><w:sdtPr>{box}</w:sdtPr><w:sdtContent>{shown}</w:sdtContent></w:sdt>"


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        (control(1, run("☒")), ("☒ Smoker",)),
        (control(0, run("☐")), ("☐ Smoker",)),
        (control(1, run("l", '<w:rFonts w:ascii="Wingdings"/>')), ("☒ Smoker",)),
        (control(0, '<w:r><w:sym w:font="Wingdings 2" w:char="F099"/></w:r>'), ("☐ Smoker",)),
        (control(1, run("☐")), ("☐ Smoker", "☐")),
        ('<w:r><w:sym w:font="Wingdings 2" w:char="F052"/></w:r>', ("☑ Smoker",)),
        (run("x", '<w:rFonts w:ascii="Wingdings"/>'), ("☒ Smoker",)),
    ],
)
def test_words_boxes_are_read_whatever_signs_they_show(box, expected):
    check(load(word(p(box, " Smoker")), "a.docx")[0][0], *expected)


def test_a_web_forms_boxes_answer_its_questions():
    page = (
        "<table><tr><th><th>Yes<th>No<tr><td>Smoker<td><input type=radio><td><input type=radio checked>"
        "</table><label><input type=checkbox checked>Driver</label>"
    )
    found = answers(load(page, "a.html")[0][0], smoker=YES_OR_NO, driver=YES_OR_NO)
    assert found == {"smoker": "false", "driver": "true"}


STROKES = {
    "Driver": [],
    "Smoker": [[(3, 4), (24, 23)], [(23, 2), (4, 24)]],
    "Cyclist": [[(4, 13), (11, 22), (33, -7)]],
    "Student": [[(2, 3), (24, 5), (2, 9), (24, 12), (2, 16), (24, 19), (3, 23), (22, 2), (12, 24), (8, 2)]],
    "Veteran": [[(-12, 10), (5, 22), (-2, 34)]],
}


def scanned_form():
    page = drawn([(84, 40 + 50 * n, caption) for n, caption in enumerate(STROKES)], (720, 400))
    pen = ImageDraw.Draw(page)
    places = [(40, 44 + 50 * n) for n in range(len(STROKES))] + [(220, 294), (340, 294)]
    for (x, y), strokes in zip(places, [*STROKES.values(), [], STROKES["Smoker"]], strict=True):
        pen.rectangle((x, y, x + 26, y + 26), outline="black", width=2)
        for stroke in strokes:
            pen.line([(x + across, y + down) for across, down in stroke], "navy", 3)
    words = drawn(
        [(40, 290, "Married?"), (258, 290, "Yes"), (378, 290, "No"), (40, 340, "Group O or D")], page.size
    )
    return Image.fromarray(np.minimum(np.asarray(page), np.asarray(words)))


def photographed(page):
    tilted = np.asarray(
        page.rotate(3, Image.Resampling.BICUBIC, fillcolor="white").filter(ImageFilter.GaussianBlur(0.8))
    )
    light = np.linspace(0.65, 0.95, page.width)[None, :, None]
    noise = np.random.default_rng(1).normal(0, 4, tilted.shape)
    return Image.fromarray((tilted * light + noise).clip(0, 255).astype(np.uint8))


@pytest.mark.slow
@pytest.mark.parametrize("spoil", [Image.Image.copy, photographed], ids=["scan", "photo"])
def test_a_scans_boxes_are_read_and_a_scribble_or_a_stray_stroke_is_doubted(spoil):
    [found], _ = load(saved(spoil(scanned_form())), "a.png")
    assert " ".join(found.text.split()) == (
        "☐ Driver ☒ Smoker ☒ Cyclist ☒ Student ☒ Veteran Married? ☐ Yes ☒ No Group O or D"
    )
    fields = dict.fromkeys(map(str.lower, [*STROKES, "married"]), YES_OR_NO)
    assert list(answers(found, **fields).values()) == ["false", "true", "true", "true?", "true?", "false"]
