"""Follows tutorial.md in Chromium on a fresh demo, and takes its pictures: `python docs/screenshots.py`.

It needs the `test` extra. It fails where a page no longer does what the tutorial says.
"""

import io
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent))

from tests.servers import Stack, use_link  # noqa: E402

TEXT = "Pay $4,500 by 3 May 2027, and the rest on completion day."
NOTE = (
    "Continue ramipril 5 mg, and start metformin at 500 mg with meals.\n"
    "She should also keep taking the aspirin that she buys herself,\nwhich is 75 mg."
)
WIDTH, HEIGHT = 1180, 680
READING_MS = 400  # The pages take a quicker key for a double press.


def press(page: Page, *keys: str) -> None:
    for key in keys:
        page.wait_for_timeout(READING_MS)
        page.keyboard.press(key)


def see(page: Page, words: str) -> None:
    expect(page.get_by_role("main")).to_contain_text(words)


def picture(page: Page, name: str, height: int = HEIGHT) -> None:
    """Saved with a palette, which makes the file a third of the size."""
    page.wait_for_timeout(READING_MS)
    image = Image.open(io.BytesIO(page.screenshot(animations="disabled"))).convert("RGB")
    image = image.crop((0, 0, WIDTH, height))
    image.quantize(256, Image.Quantize.MAXCOVERAGE).save(DOCS / "images" / f"{name}.png", optimize=True)


def open_tab(page: Page, name: str) -> None:
    page.get_by_role("link", name=name, exact=True).first.click()


def review(page: Page) -> None:
    see(page, "Start bisoprolol")
    picture(page, "review")
    press(page, "1")
    see(page, "3 February 2027")
    press(page, "1")
    see(page, "Includes the route and the frequency.")
    press(page, "ArrowRight", "ArrowRight")
    expect(page.get_by_text("5 mg oral", exact=True)).to_have_count(2)  # The span's, and an alternative's.
    picture(page, "edge")
    press(page, "Enter")
    see(page, "February 2027 has no day 29.")
    press(page, "r")
    see(page, "Includes the route.")
    press(page, "u")
    see(page, "February 2027 has no day 29.")
    press(page, "r")
    see(page, "All saved")


def add_a_text(page: Page) -> None:
    open_tab(page, "Imports")
    page.get_by_label("Text", exact=True).fill(TEXT)
    page.get_by_label("Id (optional)").fill("my-note")
    page.get_by_role("button", name="Add the text").click()
    expect(page.get_by_role("row").filter(has_text="Pasted text")).to_contain_text("Done")
    open_tab(page, "Documents")
    page.get_by_role("link", name="my-note").click()
    see(page, "completion day")
    press(page, "/")
    page.keyboard.type("completion day")
    press(page, "Enter")
    see(page, "Not added")
    picture(page, "document")
    press(page, "Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Choose the label")
    with page.expect_response(lambda reply: reply.request.method == "POST"):
        press(page, "1")
    press(page, "f")
    expect(page.get_by_role("dialog")).to_contain_text("Mark as read in full?")
    with page.expect_response(lambda reply: reply.request.method == "POST"):
        press(page, "Enter")
    see(page, "All saved")


def check_the_rest(page: Page, stack: Stack) -> None:
    open_tab(page, "Quality")
    page.get_by_role("spinbutton").first.fill("20")
    page.get_by_role("button", name="Set the limit").click()
    see(page, "Not known")
    needed = stack.api.get("/projects/demo/quality").json()["unreviewed"]["checks_needed"]
    page.locator("#statement button").click()
    see(page, "A spot check")
    press(page, *["Enter"] * needed)
    see(page, "All saved")
    open_tab(page, "Quality")
    see(page, "Within your limit")
    picture(page, "quality", height=620)


def download(page: Page, button: str) -> Path:
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    print(started.value.suggested_filename)
    return started.value.path()


def take_the_results(page: Page, stack: Stack) -> None:
    open_tab(page, "Exports")
    picture(page, "exports", height=430)
    assert "5 mg once daily" in download(page, "Download the records").read_text()
    print(stack.command("verify-audit", download(page, "Download the audit trail"), "--inspections").stdout)


def fill_the_sheet(page: Page, stack: Stack) -> None:
    stack.processed("demo-invoices")
    for name in ("Spanreview", "Demo invoices", "Review"):
        open_tab(page, name)
    see(page, "Which is the seller?")
    press(page, "1")
    see(page, "Which is the date?")
    press(page, "1")
    see(page, "Which is the total?")
    expect(page.get_by_text("Fetching the page")).to_be_hidden()
    picture(page, "field")
    press(page, "1", "1", "1")
    see(page, "All saved")
    open_tab(page, "Sheet")
    picture(page, "sheet", height=560)


def train(page: Page) -> None:
    open_tab(page, "Review")
    see(page, "Which is the total?")
    press(page, "1", "1", "1", "1")
    see(page, "The queue is empty")
    see(page, "All saved")
    open_tab(page, "Models")
    page.get_by_role("button", name="Train now").click()
    see(page, "Version 1 is in use.")


def draw_links(page: Page, stack: Stack) -> None:
    drugs = {"name": "Drug", "terms": ["ramipril", "metformin", "aspirin"]}
    stack.api.post("/projects", json={"slug": "notes", "name": "Notes", "labels": [drugs, "DOSAGE"]})
    stack.api.put("/projects/notes/relation-types/dose", json={"from": ["Drug"], "to": ["DOSAGE"]})
    stack.api.post("/projects/notes/documents", json={"documents": [{"id": "visit-3", "text": NOTE}]})
    stack.processed("notes")
    number = stack.api.get("/projects/notes/documents/visit-3").json()["number"]
    page.goto(f"{stack.url}/projects/notes/documents/{number}/")
    press(page, "j", "c", "1")
    see(page, "All saved")
    picture(page, "links", height=600)


def main() -> None:
    chromium = os.environ.get("SPANREVIEW_CHROMIUM") or shutil.which("chromium")
    expect.set_options(timeout=60_000)
    with (
        tempfile.TemporaryDirectory() as folder,
        Stack(Path(folder) / "data", "--demo") as stack,
        sync_playwright() as playwright,
    ):
        # Grey antialiasing makes smaller files.
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        use_link(page, re.findall(r"http\S+/sign-in/\S+", stack.log)[0])
        review(page)
        add_a_text(page)
        check_the_rest(page, stack)
        take_the_results(page, stack)
        fill_the_sheet(page, stack)
        train(page)
        draw_links(page, stack)


if __name__ == "__main__":
    main()
