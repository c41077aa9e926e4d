"""Follows tutorial.md in Chromium on a fresh site, and takes its pictures: `python docs/screenshots.py`.

It needs the `test` extra. It fails where a page no longer does what the tutorial says.
"""

import io
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Literal

from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent))

from tests.servers import Stack, use_link, wait_for  # noqa: E402

INVOICES = sorted((DOCS.parent / "reviewapp/demo/invoices").iterdir())
NOTE = (
    "Continue ramipril 5 mg, and start metformin at 500 mg with meals.\n"
    "She should also keep taking the aspirin that she buys herself,\nwhich is 75 mg."
)
WIDTH, HEIGHT = 1180, 720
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


def download(page: Page, role: Literal["link", "button"], name: str) -> Path:
    with page.expect_download() as started:
        page.get_by_role(role, name=name).click()
    print(started.value.suggested_filename)
    return started.value.path()


def add_the_files(page: Page, stack: Stack) -> None:
    page.get_by_role("button", name="Invoices and receipts").click()
    see(page, "Add your files")
    stack.api.patch("/projects/invoices", json={"spot_check_rate": 0})  # So that each run looks the same.
    page.get_by_label("Files", exact=True).set_input_files(INVOICES)
    wait_for(lambda: stack.processed("invoices")["documents"] == len(INVOICES), "the invoices")
    page.reload()
    see(page, "Start reviewing")
    picture(page, "home", height=480)


def review_the_invoices(page: Page, stack: Stack) -> None:
    number = stack.api.get("/projects/invoices/documents/paper.pdf").json()["number"]
    page.goto(f"{stack.url}/projects/invoices/review/?document={number}&field=total")
    page.wait_for_selector("#stage[data-ready] .leaf[data-ready]")
    picture(page, "record")
    open_tab(page, "Home")
    page.get_by_role("link", name="Start reviewing").click()
    source, done = page.locator("#stage[data-ready] .source"), page.get_by_text("All is reviewed")
    expect(source).to_be_visible()
    while not done.is_visible():
        name = source.inner_text()
        press(page, "Enter")
        expect(source.filter(has_not_text=name).or_(done)).to_be_visible()
    download(page, "link", "Download for Excel")
    open_tab(page, "Documents")
    picture(page, "sheet", height=360)


def make_the_package(page: Page, stack: Stack) -> None:
    open_tab(page, "Export")
    picture(page, "exports", height=560)
    print(stack.command("verify-audit", download(page, "button", "Download the package")).stdout)


def review_the_demo(page: Page) -> None:
    for name in ("Spanreview", "Demo", "Review"):
        open_tab(page, name)
    see(page, "Start bisoprolol")
    picture(page, "review")
    press(page, "1")
    see(page, "3 February 2027")
    press(page, "1")
    see(page, "Includes the route and the frequency.")
    press(page, "ArrowRight", "ArrowRight", "Enter")
    see(page, "February 2027 has no day 29.")
    press(page, "r")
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
        Stack(Path(folder) / "data") as stack,
        sync_playwright() as playwright,
    ):
        # Grey antialiasing makes smaller files.
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        use_link(page, re.findall(r"http\S+/sign-in/\S+", stack.log)[0])
        add_the_files(page, stack)
        review_the_invoices(page, stack)
        make_the_package(page, stack)
        stack.stop()
        stack.arguments = ("--demo",)
        stack.start().processed("demo")
        review_the_demo(page)
        check_the_rest(page, stack)
        draw_links(page, stack)


if __name__ == "__main__":
    main()
