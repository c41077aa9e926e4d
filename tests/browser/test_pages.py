"""The page beside the text, in Chromium."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.places import box_of
from tests.pictures import drawn, place_of, saved


@pytest.fixture
def project(stack, request):
    """It has one invoice, which was scanned on its side, and every span waits for review."""
    slug = f"pages-{request.node.name[-20:].replace('_', '-')}"
    stack.api.post("/projects", json={"slug": slug, "labels": ["DATE", "MONEY", "ORG"], "threshold": 1})
    file = ("invoice.png", saved(drawn().rotate(90, expand=True)))
    stack.api.post(f"/projects/{slug}/imports", files={"file": file}).raise_for_status()
    stack.processed(slug)
    return slug


def on_screen(page, words):
    """The left, middle height and right of some words, on a picture that is as wide as their page."""
    leaf = box_of(page.locator(".leaf"))
    left, top, right, bottom = place_of(words)
    middle = leaf["y"] + (top + bottom) / 2 * leaf["height"]
    return leaf["x"] + left * leaf["width"], middle, leaf["x"] + right * leaf["width"]


def assert_boxed(page, words):
    (left, middle, right), box = on_screen(page, words), box_of(page.locator(".boxed.chosen"))
    assert (box["x"], box["y"] + box["height"] / 2, box["x"] + box["width"]) == pytest.approx(
        (left, middle, right), abs=6
    )


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def verified(stack, page, slug):
    expect(page.locator("#saving")).to_have_text("All saved")
    spans = stack.api.get(f"/projects/{slug}/spans?status=verified").json()["results"]
    return {span["text"]: span["value"] for span in spans}


def test_the_crop_is_fetched_ahead_and_its_box_follows_the_edges(stack, signed_in, project):
    page, fetched = signed_in(), []
    page.on("response", lambda reply: "/crop/" in reply.url and fetched.append(reply.url))
    page.goto(f"/projects/{project}/review/", wait_until="networkidle")
    page.wait_for_selector("#stage[data-ready] .crop[data-ready]")
    assert len(fetched) == 2
    assert_boxed(page, "4 March 2027")
    page.keyboard.press("ArrowLeft")
    assert_boxed(page, "4 March")
    page.keyboard.press("Escape")
    assert not Axe().run(page).violations_count
    first = page.locator("#stage").get_attribute("data-ready")
    page.keyboard.press("Enter")
    page.wait_for_selector(f"#stage[data-ready]:not([data-ready='{first}'])")
    assert_boxed(page, "$1,250.00")
    page.keyboard.press("v")
    page.locator("dialog[open] input").fill("7250 USD")
    page.keyboard.press("Enter")
    expect(page.locator("dialog[open]")).to_have_count(0)
    page.keyboard.press("Enter")
    assert verified(stack, page, project) == {"4 March 2027": "2027-03-04", "$1,250.00": "7250 USD"}
    assert len(fetched) == 2


def test_spans_are_added_and_corrected_on_a_zoomed_page(stack, signed_in, project):
    page = signed_in()
    [document] = stack.api.get(f"/projects/{project}/documents").json()["results"]
    page.goto(f"/projects/{project}/documents/{document['number']}/")
    page.wait_for_selector(".leaf[data-ready]")
    expect(page.locator(".boxed.needs_review")).to_have_count(2)
    page.keyboard.press("-")
    left, middle, right = on_screen(page, "Harbour Freight Services")
    drag(page, (left + 3, middle), (right - 3, middle))
    page.click("#labels button[value=ORG]")
    assert_boxed(page, "Harbour Freight Services")
    left, middle, right = on_screen(page, "$1,250.00")
    page.mouse.click((left + right) / 2, middle)
    drag(page, (right, middle), (on_screen(page, "bank")[2], middle))
    assert_boxed(page, "$1,250.00 by bank")
    assert not Axe().run(page).violations_count
    page.keyboard.press("Enter")
    assert set(verified(stack, page, project)) == {"Harbour Freight Services", "$1,250.00 by bank"}
    page.keyboard.press("t")
    expect(page.locator("#pages")).to_be_hidden()
