"""The annotation stream in Chromium, against a real server."""

import json

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.servers import wait_for

ROOT = "/projects/stream"


def test_sentences_go_by_with_one_key_each_and_marked_words_come_suggested(stack, signed_in):
    project = {"slug": "stream", "labels": ["DRUG"], "engines": {"learned": {"encoder": "none"}}}
    stack.api.post("/projects", json=project).raise_for_status()
    documents = [{"text": f"Aspirin was given to patient {number}."} for number in range(12)]
    stack.api.post(f"{ROOT}/documents", json={"documents": documents}).raise_for_status()
    stack.processed("stream")
    page, errors = signed_in(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(f"{ROOT}/annotate/")
    page.wait_for_selector("#paper[data-ready]")
    page.evaluate("window.loadedOnce = true")
    page.keyboard.press("i")
    page.keyboard.press("Enter")
    wait_for(lambda: stack.api.get(ROOT).json()["counts"]["needs_review"] == 11, "the suggestions")

    def confirm():
        expect(page.locator(".tag")).to_have_count(1)
        text = page.locator("#text").text_content()
        page.wait_for_timeout(200)
        page.keyboard.press("Space")
        expect(page.locator("#text")).not_to_have_text(text)
        return text

    first = confirm()
    page.keyboard.press("u")
    expect(page.locator("#text")).to_have_text(first)
    assert not Axe().run(page, options={"runOnly": ["wcag2a", "wcag2aa"]}).violations_count
    for _ in range(11):
        confirm()
    assert page.evaluate("window.loadedOnce")
    expect(page.locator(".tag")).to_have_count(1)
    page.wait_for_timeout(200)
    page.keyboard.press("Space")
    expect(page.get_by_text("No document is left")).to_be_visible()
    wait_for(lambda: stack.api.get(ROOT).json()["counts"]["verified"] == 12, "the last save")
    lines = [json.loads(line) for line in stack.api.get(f"{ROOT}/exports/eval").text.splitlines()]
    assert [(line["complete"], line["spans"][0]["text"]) for line in lines] == [(True, "Aspirin")] * 12
    assert errors == []
