import io
from random import Random

import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFont, ImageOps

from extraction.checks.doubts import DoubtIndex
from extraction.formats import read
from extraction.ocr.proofreading import STRUCK
from extraction.pipeline import Pipeline
from tests import spoiling
from tests.pictures import FONT, drawn, saved

pytestmark = pytest.mark.slow


def load(data):
    [document] = read(io.BytesIO(data), "a.png")
    return document


def is_doubted(document, quote):
    start = document.text.index(quote)
    return bool(DoubtIndex(document.doubts).reasons(start, start + len(quote)))


def spoiled(spoil, seed):
    random = Random(f"{spoil.__name__} {seed}")
    page = spoiling.Page(random, ImageFont.load_default(random.choice([20, 24, 28])))
    spoil(page)
    document = load(page.scanned())
    spans = Pipeline.of(["rules"]).run(document).spans
    return page, document, spans, {span.text for span in spans if span.status == "auto_accepted"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("spoil", spoiling.HARMFUL)
def test_each_value_of_a_spoiled_page_is_right_or_doubted(spoil, seed):
    page, document, spans, accepted = spoiled(spoil, seed)
    assert accepted <= page.true_values
    assert page.date in accepted
    is_right = not accepted.isdisjoint(page.true_values - {page.date})
    is_offered = any(span.label == "MONEY" and span.status == "needs_review" for span in spans)
    is_struck = any(doubt.reason == STRUCK for doubt in document.doubts)  # It may be past reading.
    assert is_right or is_offered or is_struck or document.escalated


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("spoil", spoiling.HARMLESS)
def test_each_value_of_a_clean_page_is_accepted(spoil, seed):
    page, document, _, accepted = spoiled(spoil, seed)
    assert (accepted, document.escalated) == (page.true_values, False)


def test_a_gap_before_two_digits_may_hide_a_point_except_at_the_end_of_an_iban():
    document = load(saved(drawn(["IBAN DE89 3704 0044 0532 0130 00", "PAID CASH 1280 91"], (700, 160))))
    assert (is_doubted(document, "0130 00"), is_doubted(document, "1280 91")) == (False, True)


def test_the_cells_of_a_scanned_table_make_no_value_together():
    rows = [
        ("Team", "Staff", "Month", "Units"),
        ("North", "12", "March", "2040"),
        ("Bolts", "7", "$450", "120"),
    ]
    cells = [(40 + 170 * x, 40 + 50 * y, cell) for y, row in enumerate(rows) for x, cell in enumerate(row)]
    document = load(saved(drawn(cells, (720, 220))))
    assert document.text == "\n".join(map("\t".join, rows))
    spans = Pipeline.of(["rules"]).run(document).spans
    assert "$450" in [span.text for span in spans]
    assert not any("\t" in span.text for span in spans)


def test_an_amount_that_reads_both_ways_up_is_right_or_doubted():
    page = drawn(["Expense claim for a visit", "Approved by the site manager"], (800, 200))
    page.paste(drawn(["$99"], (130, 110)).rotate(180), (600, 60))
    document = load(saved(page))
    assert "$99" in document.text or is_doubted(document, "66$")


def test_raised_cents_are_written_raised():
    page = drawn(["The lamp is now $24"], (560, 120))
    right = 40 + FONT.getlength("The lamp is now $24")
    ImageDraw.Draw(page).text((right, 42), "99", "black", FONT.font_variant(size=17))
    document = load(saved(page))
    assert (document.text, is_doubted(document, "$24")) == ("The lamp is now $24⁹⁹", True)


@pytest.mark.parametrize("shown", [ImageOps.grayscale, ImageOps.invert])
def test_a_minus_that_stands_apart_is_read_and_a_dashed_line_is_not(shown):
    cells = [(40, 40, "Refund"), (330, 40, "-"), (440, 40, "$45.10"), (40, 100, "Fee"), (440, 100, "$3.20")]
    page = drawn(cells, (600, 170))
    for left in range(110, 400, 14):
        ImageDraw.Draw(page).line((left, 118, left + 7, 118), "black", 2)
    document = load(saved(shown(page)))
    assert document.text.startswith("Refund\t-\t$45.10\n")
    assert (is_doubted(document, "$45.10"), is_doubted(document, "$3.20")) == (True, False)


def test_a_letter_with_an_accent_that_ocr_lacks_is_doubted():
    page = drawn(["Paid to Pham Minh in Hanoi"], (560, 120))
    x, y = 40 + FONT.getlength("Paid to Ph") + FONT.getlength("a") / 2, 40 + FONT.getbbox("a")[3] + 4
    ImageDraw.Draw(page).ellipse((x - 2, y - 2, x + 2, y + 2), "black")  # The Vietnamese ạ.
    document = load(saved(page))
    words = document.text.split()
    assert [is_doubted(document, word) for word in words] == [False, False, True, False, False, False]


def test_print_is_read_through_a_coloured_stamp():
    page, stamp = drawn(["Amount due $3,180.00 in all", "Thank you for the order"]), drawn([])
    ImageDraw.Draw(stamp).text((190, 25), "PAID", "#d02020", FONT.font_variant(size=60), stroke_width=2)
    document = load(saved(ImageChops.multiply(page, stamp)))
    assert document.text == "Amount due $3,180.00 in all\nThank you for the order\n\nPAID"
    assert (is_doubted(document, "$3,180.00"), is_doubted(document, "order")) == (True, False)


@pytest.mark.parametrize("turn", [1, 2, 3])
def test_a_slip_that_was_pasted_on_any_way_up_is_read_after_the_page(turn):
    claim = ["Expense claim for a visit", "Approved by the site manager", "The receipt is on the right"]
    slip = ["City Parking", "Fee $16.90"]
    page = drawn(claim, (800, 300))
    page.paste(drawn(slip, (240, 160)).rotate(90 * turn, Image.Resampling.NEAREST, expand=True), (520, 30))
    assert load(saved(page)).text == "\n".join([*claim, "", *slip])
