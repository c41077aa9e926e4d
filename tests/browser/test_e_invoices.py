"""E-invoices on the record screen, in Chromium."""

import os

import pytest
from playwright.sync_api import expect

from extraction.engines.invoices.record import RECORD
from tests.einvoices import IBAN, OTHER_IBAN, hybrid
from tests.servers import wait_for


@pytest.mark.parametrize(
    ("label", "iban"), [("In the e-invoice's XML", OTHER_IBAN), ("Printed on the page", IBAN)]
)
def test_a_person_takes_the_xmls_value_or_the_printed_one_with_a_key(stack, signed_in, label, iban):
    api, slug = stack.api, f"e-invoice-{iban[:2].lower()}"
    document = f"/projects/{slug}/documents/bill.pdf"
    project = {
        "slug": slug,
        "schema": RECORD,
        "engines": ["invoices"],
        "threshold": 0.9,
        "spot_check_rate": 0,
    }
    api.post("/projects", json=project).raise_for_status()
    api.post(f"/projects/{slug}/imports", files={"file": ("bill.pdf", hybrid(iban=OTHER_IBAN))})
    wait_for(lambda: api.get(document).is_success, "the import")
    stack.processed(slug)
    evidence = api.get(document).json()["evidence"]
    assert [pointer for pointer, own in evidence.items() if own["status"] != "auto_accepted"] == ["/iban"]

    page = signed_in(viewport={"width": 1280, "height": 800})
    page.goto(f"/projects/{slug}/review/")
    expect(page.get_by_label("IBAN", exact=True)).to_be_focused()
    expect(page.locator(".record-panel .notes")).to_contain_text(
        f"XML says {OTHER_IBAN}, but the printed page"
    )
    option = page.locator("#candidates button", has_text=label)
    expect(option).to_contain_text(iban)
    page.wait_for_selector("#stage[data-ready] .leaf[data-ready]", state="attached")
    page.wait_for_timeout(320)  # The screen ignores keys that were meant for the record before.
    if folder := os.environ.get("SPANREVIEW_TEST_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/record-e-invoice.png")
    page.keyboard.press(option.locator("kbd").inner_text())
    expect(page.get_by_label("IBAN", exact=True)).to_have_value(iban)
    page.keyboard.press("Enter")
    wait_for(lambda: api.get(document).json()["evidence"]["/iban"]["status"] == "verified", "the approval")
    assert api.get(document).json()["record"]["iban"] == iban


@pytest.mark.parametrize("changes", [{}, {"number": "RE-2027/015"}])
def test_enter_stops_at_each_warning_even_where_the_record_opens(stack, signed_in, changes):
    api, slug = stack.api, f"e-invoice-warned-{len(changes)}"
    document = f"/projects/{slug}/documents/bill.pdf"
    project = {"slug": slug, "schema": RECORD, "engines": ["invoices"], "threshold": 0.9}
    api.post("/projects", json=project | {"spot_check_rate": 0}).raise_for_status()
    api.post(f"/projects/{slug}/imports", files={"file": ("bill.pdf", hybrid(iban=OTHER_IBAN, **changes))})
    wait_for(lambda: api.get(document).is_success, "the import")
    stack.processed(slug)

    page = signed_in(viewport={"width": 1280, "height": 800})
    page.goto(f"/projects/{slug}/review/")
    page.wait_for_selector("#stage[data-ready] .leaf[data-ready]", state="attached")
    for stop, name in enumerate([*changes, "IBAN"]):
        page.wait_for_timeout(320)  # A shorter stay is no visit.
        page.keyboard.press("Enter")
        expect(page.get_by_label(name, exact=True)).to_be_focused()
        expect(page.locator("#told")).to_contain_text("Read the warning")
        expect(page.locator(".is-warned.is-owed")).to_have_count(len(changes) + 1 - stop)
    expect(page.locator(".record-panel .warns")).to_contain_text("this is a known fraud")
    expect(page.locator(".is-warned")).to_have_count(len(changes) + 1)
    if folder := os.environ.get("SPANREVIEW_TEST_SCREENSHOTS"):
        page.screenshot(path=f"{folder}/record-warning.png")
    assert api.get(document).json()["evidence"]["/iban"]["status"] == "needs_review"
    page.wait_for_timeout(320)
    page.keyboard.press("Enter")
    wait_for(lambda: api.get(document).json()["evidence"]["/iban"]["status"] == "verified", "the approval")
