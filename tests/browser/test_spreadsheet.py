"""The sheet in Chromium: its layout, its keys, its filters and its batches."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_records import is_accessible
from tests.sheets.invoices import CHECK, SCHEMA, invoice

ROOT = "/projects/bills"
SELLER = "A seller whose name goes on for far longer than any column of a sheet could be wide"


@pytest.fixture(scope="module")
def bills(stack):
    settings = {"slug": "bills", "schema": SCHEMA | {"x-checks": [CHECK]}, "threshold": 0.9}
    stack.api.post("/projects", json=settings | {"spot_check_rate": 0}).raise_for_status()
    documents = [invoice(f"bill-{n}", SELLER, total=f"{7 * n + 1}.50 EUR") for n in range(101)]
    documents.append(invoice("doubted", "Corner Shop", doubted=["/seller"]))
    stack.api.post(f"{ROOT}/documents", json={"documents": documents}).raise_for_status()
    stack.processed("bills")


def place(page):
    return page.evaluate(
        "[document.activeElement.closest('tr').cells[0].innerText, document.activeElement.innerText]"
    )


def test_keys_move_under_a_fixed_header_and_enter_opens_the_cell(bills, signed_in):
    page = signed_in(viewport={"width": 800, "height": 800})
    page.goto(f"{ROOT}/sheet/")
    heights = page.evaluate("[...document.querySelectorAll('tbody tr')].map(row => row.offsetHeight)")
    assert (len(heights), max(heights) < 32) == (100, True)
    for key in ("ArrowDown", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    assert place(page) == ["bill-1", "3 April 2027"]
    expect(page.locator("#sheet-cell")).to_contain_text("Accepted automatically")
    page.keyboard.press("PageDown")
    assert int(place(page)[0].removeprefix("bill-")) > 10
    page.keyboard.press("Control+End")
    assert place(page) == ["bill-99", "1 row"]
    for fixed in (":focus", "tbody tr:last-child th", "thead th:last-of-type"):
        expect(page.locator(fixed)).to_be_in_viewport(ratio=0.95)
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")

    page.keyboard.press("ArrowDown")
    expect(page.locator("#sheet-count")).to_contain_text("101–102 of 102")
    expect(page.locator("tbody tr:first-child :focus")).to_have_text("1 row")
    for key in ("Home", "ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile(r"/review/\?document=\d+&field=seller"))
    page.go_back()
    expect(page.locator(":focus")).to_have_text("Corner Shop")


def test_typing_filters_the_rows_and_the_download(bills, signed_in):
    page = signed_in(viewport={"width": 1280, "height": 800})
    page.goto(f"{ROOT}/sheet/")
    page.get_by_role("searchbox").fill("corner")
    expect(page.locator("tbody th")).to_have_text(["doubted"])
    with page.expect_download() as saved:
        page.get_by_role("link", name="Download as CSV").click()
    rows = csv.DictReader(saved.value.path().read_text("utf-8-sig").splitlines())
    assert [row["seller"] for row in rows] == ["Corner Shop (?)"]
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        is_accessible(page)


def test_a_batch_is_made_and_fetched(bills, signed_in):
    page = signed_in()
    page.goto(f"{ROOT}/exports/batches/")
    page.get_by_role("button", name="Make batch 1").click()
    with page.expect_download() as saved:
        page.get_by_role("link", name="Download for Excel").click()
    assert saved.value.suggested_filename == "bills-batch-1.xlsx"
    is_accessible(page)
    page.get_by_role("link", name="All batches").click()
    expect(page.get_by_role("row", name="Batch 1")).to_contain_text("No change")
    is_accessible(page)
