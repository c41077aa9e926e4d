import io
import json
import subprocess
import sys
from dataclasses import replace
from email.message import EmailMessage
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageDraw, ImageFilter, TiffImagePlugin

from extraction.errors import InputError
from extraction.formats import ReadOptions, document_from_json, document_to_json, limits, read
from extraction.formats.documents import scans
from extraction.layout import Box, PageLayout, WordBox, boxes_of
from extraction.pipeline import Pipeline
from tests.pictures import INVOICE, drawn, joined, place_of, saved, typed_pdf

TEXT = "\n".join(INVOICE)


def load(data, name, **options):
    [document] = read(io.BytesIO(data), name, ReadOptions(**options))
    return document


def extracted(document):
    return replace(document, spans=Pipeline.of(["rules"]).run(document).spans)


def assert_boxes_the_amount(document, turn=0):
    [[box]] = [span.boxes for span in extracted(document).spans if span.text == "$1,250.00"]
    left, top, right, bottom = place_of("$1,250.00")
    box = box.turned(turn)
    assert (box.left, box.right) == pytest.approx((left, right), abs=0.01)
    assert top - 0.06 < box.top < top + 0.01
    assert bottom - 0.01 < box.bottom < bottom + 0.06


def black_on_nothing():
    page = Image.new("RGBA", drawn().size)
    page.putalpha(drawn().convert("L").point(lambda value: 255 - value))
    return saved(page)


def photo_held_sideways():
    (notes := Image.Exif())[0x0112] = 6
    return saved(drawn().rotate(90, expand=True), "JPEG", exif=notes)


FILES = {
    "a.png": lambda: saved(drawn()),
    "transparent.png": black_on_nothing,
    "sixteen-bits.png": lambda: saved(
        Image.fromarray(np.asarray(drawn().convert("L")).astype("uint16") * 250)
    ),
    "photo.JPG": photo_held_sideways,
    "photo.heic": (Path(__file__).parent / "fixtures" / "invoice.heic").read_bytes,
    "misnamed.txt": lambda: saved(drawn().convert("CMYK"), "JPEG"),
    "fax.tif": lambda: saved(drawn().resize((1440, 260)).convert("1", dither=0), "TIFF", dpi=(200, 100)),
    "a.pdf": lambda: saved(drawn(), "PDF"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_scan_gives_its_text_and_each_span_its_box(name):
    document = load(FILES[name](), name)
    assert (document.text, document.escalated) == (TEXT, False)
    assert_boxes_the_amount(document)


@pytest.mark.parametrize("turn", [1, 2, 3])
def test_a_page_that_was_fed_any_way_up_is_read_and_boxed_as_it_lies(turn):
    document = load(saved(drawn().rotate(90 * turn, expand=True)), "a.png")
    assert (document.text, document.layout[0].turn) == (TEXT, turn)
    assert_boxes_the_amount(document, turn)


def test_a_slanted_table_is_read_row_by_row():
    rows = [("Paper", "$12.50"), ("Blue ink", "$8.00"), ("Delivery", "$3.25"), ("Total", "$23.75")]
    cells = [
        (x, 60 + 40 * n, cell) for n, row in enumerate(rows) for x, cell in zip((40, 560), row, strict=True)
    ]
    page = drawn(cells, (720, 300)).rotate(4, Image.Resampling.BICUBIC, fillcolor="white")
    assert load(saved(page), "a.png").text == "\n".join(map("\t".join, rows))


def test_two_columns_are_read_one_after_the_other():
    left = ["The buyer shall pay the", "price within thirty days", "of the day of delivery."]
    right = ["The seller shall mend any", "fault that is found in", "the first twelve months."]
    title = "Terms that apply to every sale of goods"
    lines = [(x, 90 + 36 * n, line) for x, side in ((30, left), (400, right)) for n, line in enumerate(side)]
    text = load(saved(drawn([(130, 20, title), *lines], (780, 230))), "a.png").text
    assert text == "\n\n".join((title, "\n".join(left), "\n".join(right)))


def test_a_smudged_digit_goes_to_review_and_a_clear_date_does_not():
    page = drawn()
    left, top, right, bottom = (
        round(edge * side) for edge, side in zip(place_of("250"), page.size * 2, strict=True)
    )
    digit = (left + 15, top - 3, right - 15, bottom + 3)
    page.paste(page.crop(digit).filter(ImageFilter.GaussianBlur(4)), digit)
    spans = {span.label: span for span in extracted(load(saved(page), "a.png")).spans}
    assert (spans["DATE"].status, spans["MONEY"].status) == ("auto_accepted", "needs_review")
    assert "OCR is unsure" in spans["MONEY"].notes


def test_only_the_scanned_page_among_typed_ones_goes_through_ocr():
    file = joined(typed_pdf("First, a typed page."), saved(drawn(), "PDF"), typed_pdf("Last, another."))
    told = []
    document = load(file, "a.pdf", on_page=lambda *progress: told.append(progress))
    assert document.text == f"First, a typed page.\n\n{TEXT}\n\nLast, another."
    assert told == [("a.pdf", 1, 1)]
    assert {box.page for span in extracted(document).spans for box in span.boxes} == {2}


def test_a_page_with_no_legible_text_escalates_and_a_blank_one_does_not():
    blank, stained = drawn([]), drawn([])
    ImageDraw.Draw(stained).ellipse((200, 60, 500, 200), "grey")
    document = load(saved(drawn(["Pay $5 now"]), "TIFF", blank, stained), "a.tiff")
    assert (document.text[:10], len(document.pages), document.escalated) == ("Pay $5 now", 3, True)
    [issue] = document.issues
    assert issue.message.startswith("Page 3 could not be read")


def test_pages_can_be_read_elsewhere_and_handed_back():
    file = joined(typed_pdf("A typed page."), saved(drawn(), "PDF"))
    assert load(file, "a.pdf", scans={}).original.unread == (2,)
    document = load(file, "a.pdf", scans={2: scans.unread_page(2, "it took too long")})
    assert (document.text.strip(), document.escalated) == ("A typed page.", True)


def test_bad_and_oversized_images_are_refused_with_their_cause(monkeypatch):
    with pytest.raises(InputError, match="damaged or was cut short"):
        load(saved(drawn())[:2000], "a.png")
    with pytest.raises(InputError, match="damaged or was cut short"):
        load(b"Not a picture", "a.jpg")
    with pytest.raises(InputError, match="80,000,000 pixels"):
        load(saved(Image.new("1", (9_000, 9_000))), "a.png")
    monkeypatch.setattr(limits, "MAX_SCANNED_PAGES", 2)
    with pytest.raises(InputError, match="limit of 2 scanned pages"):
        load(saved(drawn(), "TIFF", drawn(), drawn()), "a.tif")


def test_a_typed_pdf_loads_nothing_of_ocr(tmp_path):
    (tmp_path / "a.pdf").write_bytes(typed_pdf("A typed page."))
    script = "import sys, extraction.formats as f; list(f.read_path(sys.argv[1])); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.pdf"], text=True).split()
    assert not {"cv2", "onnxruntime", "extraction.ocr"} & set(loaded)


def test_a_span_has_a_box_for_each_line_and_page_and_may_end_inside_a_word():
    first = PageLayout(9, 9, (WordBox(0, 4, 0, 0.1, 0.1, 0.5, 0.2), WordBox(5, 7, 1, 0.1, 0.3, 0.3, 0.4)))
    second = PageLayout(9, 9, (WordBox(9, 11, 0, 0.6, 0.1, 0.8, 0.2),))
    assert boxes_of("1234\n56\n\n78", (0, 9), (first, second), [(2, 10)]) == (
        Box(1, 0.3, 0.1, 0.5, 0.2),
        Box(1, 0.1, 0.3, 0.3, 0.4),
        Box(2, 0.6, 0.1, 0.7, 0.2),
    )


def test_boxes_and_layout_come_back_from_json_lines():
    document = extracted(load(saved(drawn()), "a.png"))
    for kept in (document, replace(document, layout=())):
        record = json.loads(json.dumps(document_to_json(kept)))
        again = document_to_json(extracted(document_from_json(record)))
        assert again.get("layout") == record.get("layout")
        for before, after in zip(record["spans"], again["spans"], strict=True):
            assert after["boxes"] == [pytest.approx(box, abs=2e-4) for box in before["boxes"]]
    with pytest.raises(InputError, match='"layout" must have'):
        document_from_json(document_to_json(document) | {"pages": [0, 5]})
    assert document_from_json({"text": "a", "layout": "wide"}).meta == {"layout": "wide"}


@pytest.mark.parametrize("place", [0, 1])
def test_a_tiffs_thumbnail_is_no_page(place):
    frames = [(drawn(["Pay $5 now"]), 0), (drawn(["Pay $7 later"]), 2)]
    frames.insert(place, (drawn(["Pay $5 now"]).reduce(4), 1))
    with TiffImagePlugin.AppendingTiffWriter(file := io.BytesIO()) as tiff:
        for picture, kind in frames:
            picture.save(tiff, "TIFF", tiffinfo={ExifTags.Base.NewSubfileType: kind})
            tiff.newFrame()
    document = load(file.getvalue(), "a.tif")
    assert (document.text, len(document.pages)) == ("Pay $5 now\n\nPay $7 later", 2)


def test_an_attached_picture_with_no_text_gives_a_notice():
    photo = Image.linear_gradient("L").resize((2400, 1800))
    message = EmailMessage()
    message["From"] = "ann@example.com"
    message.set_content("A photo is attached.")
    message.add_attachment(saved(photo), "image", "png", filename="photo.png")
    _, notice = read(io.BytesIO(message.as_bytes()), "a.eml")
    assert (notice.message, notice.refused) == ("no text was found in this picture.", False)
