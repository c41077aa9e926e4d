"""A correction on the record screen reaches the record that the page had already fetched, in Chromium."""

import json
import re

from playwright.sync_api import expect

from extraction.engines.invoices.record import RECORD
from tests.servers import wait_for
from tests.vouchers import voucher


def test_the_next_record_comes_up_as_the_last_was_corrected(stack, signed_in):
    api, sales = stack.api, [voucher(number) for number in (1, 2)]
    project = {"slug": "corrected", "schema": RECORD, "engines": ["invoices"], "threshold": 1}
    api.post("/projects", json=project | {"spot_check_rate": 0}).raise_for_status()
    lines = "".join(json.dumps(line) + "\n" for line, _ in sales)
    api.post("/projects/corrected/imports", files={"file": ("vouchers.jsonl", lines)}).raise_for_status()
    wait_for(lambda: api.get("/projects/corrected/documents/v2").is_success, "the import")
    stack.processed("corrected")

    page = signed_in(viewport={"width": 1280, "height": 800})
    page.goto("/projects/corrected/review/")
    page.wait_for_selector("#stage[data-ready]")
    day = page.get_by_label("date", exact=True)
    day.click()
    page.keyboard.type(sales[0][1]["date"])
    page.keyboard.press("Tab")
    expect(page.locator("#stage .edited")).to_be_visible()
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#stage")).to_contain_text("K-102")
    expect(day).to_have_value(re.compile("^(15 March 2027|2027-03-15)$"))
