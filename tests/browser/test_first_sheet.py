"""From the first sign-in on an empty site to a sheet of one's own three invoices."""

from importlib import resources

from openpyxl import load_workbook
from playwright.sync_api import expect

from tests.servers import Stack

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

    def approve(self, name):
        """A question that the document leaves open takes a correction, which is not counted."""
        page = self.page
        expect(page.locator("#stage[data-ready] .source")).to_have_text(name)
        page.wait_for_timeout(320)
        if page.locator(".record-panel .asks").count():
            page.keyboard.press("1")
        page.keyboard.press("Enter")
        self.actions += 1


def test_a_newcomer_has_their_sheet_within_15_clicks_and_keys(browser, tmp_path):
    with Stack(tmp_path / "data") as stack, browser.new_context(base_url=stack.url) as context:
        page = context.new_page()
        newcomer = Newcomer(page)
        page.goto(stack.link("admin"))
        newcomer.click("button", "Sign in as")
        newcomer.click("button", "Invoices")
        expect(page.get_by_role("heading", name="Add your files")).to_be_visible()
        newcomer.choose_files(INVOICES)
        expect(page.get_by_role("heading", name="3 documents wait for you")).to_be_visible(timeout=180_000)
        newcomer.click("link", "Start reviewing")
        for document in stack.api.get("/projects/invoices/documents").json()["results"]:
            newcomer.approve(document["id"])
        with page.expect_download() as started:
            newcomer.click("link", "Download for Excel")
        started.value.save_as(tmp_path / "sheet.xlsx")

    _, *rows = load_workbook(tmp_path / "sheet.xlsx").worksheets[0].iter_rows(values_only=True)
    assert sorted(row[0] for row in rows) == [file.name for file in INVOICES]
    assert all(any(row[1:]) for row in rows)
    assert newcomer.actions <= MOST
