"""From the first sign-in on an empty site to a sheet of one's own three invoices."""

import re
from importlib import resources

from openpyxl import load_workbook
from playwright.sync_api import expect

from tests.servers import Stack, wait_for

INVOICES = sorted((resources.files("reviewapp") / "demo" / "invoices").iterdir())
MOST = 15


class Newcomer:
    """Someone who counts every click and key."""

    def __init__(self, page):
        self.page, self.actions = page, 0

    def click(self, role, name):
        self.page.get_by_role(role, name=name).click(timeout=120_000)
        self.actions += 1

    def choose_files(self, files):
        """One click opens the system's dialog, one chooses each file, and one more confirms."""
        with self.page.expect_file_chooser() as dialog:
            self.page.get_by_label("Files", exact=True).click()
        dialog.value.set_files(files)
        self.actions += len(files) + 2

    def approve_what_waits(self):
        """Their order depends on which was read first."""
        source, done = (
            self.page.locator("#stage[data-ready] .source"),
            self.page.get_by_text("All is reviewed"),
        )
        expect(source).to_be_visible()
        while not done.is_visible():
            name = source.inner_text()
            self.approve()
            expect(source.filter(has_not_text=name).or_(done)).to_be_visible()

    def approve(self):
        """A question that the document leaves open takes a correction, which is not counted."""
        page = self.page
        page.wait_for_timeout(320)
        if page.locator(".record-panel .asks").count():
            page.keyboard.press("1")
        page.keyboard.press("Enter")
        self.actions += 1


def are_read(stack):
    counts = stack.api.get("/projects/invoices").json()["counts"]
    return (counts["documents"], counts["pending"]) == (len(INVOICES), 0)


def test_a_newcomer_has_their_sheet_within_15_clicks_and_keys(browser, tmp_path):
    with Stack(tmp_path / "data") as stack, browser.new_context(base_url=stack.url) as context:
        page = context.new_page()
        newcomer = Newcomer(page)
        page.goto(stack.link("admin"))
        newcomer.click("button", "Sign in as")
        newcomer.click("button", "Invoices")
        expect(page.get_by_role("heading", name="Add your files")).to_be_visible()
        # A spot check takes a key or two more, and is drawn at random.
        stack.api.patch("/projects/invoices", json={"spot_check_rate": 0}).raise_for_status()
        newcomer.choose_files(INVOICES)
        wait_for(lambda: are_read(stack), "the invoices", timeout=300)
        expect(page.get_by_role("heading", name=re.compile("waits? for you"))).to_be_visible(timeout=180_000)
        newcomer.click("link", "Start reviewing")
        newcomer.approve_what_waits()
        with page.expect_download() as started:
            newcomer.click("link", "Download for Excel")
        started.value.save_as(tmp_path / "sheet.xlsx")

    book = load_workbook(tmp_path / "sheet.xlsx")
    titles, *rows = book["Sheet"].values
    totals = {row[0]: (row[titles.index("total")], row[titles.index("currency")]) for row in rows}
    assert totals == {
        "catering-scan.jpg": (367.2, "USD"),
        "freight.pdf": (1366.2, "USD"),
        "paper.pdf": (474.78, "EUR"),
    }
    assert book["lines"].max_row == 1 + 7
    assert newcomer.actions <= MOST
