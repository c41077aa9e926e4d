"""Fields, links and attributes in Chromium, against a real server."""

import json

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.cast import marked
from tests.servers import wait_for

TEXT = "Effective 3 May 2027. " + "Words between. " * 300 + "It ends on 9 June 2028 at noon."


def is_accessible(page):
    found = Axe().run(page, options={"runOnly": ["wcag2a", "wcag2aa"]})
    assert not found.violations_count, found.generate_report()


def prepared(stack, signed_in, slug, labels):
    stack.api.post(
        "/projects", json={"slug": slug, "labels": labels, "threshold": 0.9, "spot_check_rate": 0}
    ).raise_for_status()
    page, errors = signed_in(), []
    page.on("pageerror", lambda error: errors.append(error))
    return page, errors, f"/projects/{slug}"


def test_one_key_picks_a_far_candidate_and_another_is_tried_and_mended(stack, signed_in):
    field = {"name": "Effective date", "value_type": "date", "field": "one"}
    page, errors, root = prepared(stack, signed_in, "cells", [field])
    stack.api.post(f"{root}/documents", json={"documents": [{"id": id, "text": TEXT + id} for id in "abc"]})
    stack.processed("cells")
    page.goto(f"{root}/review/")

    def on_show(name):
        expect(page.locator("#stage[data-ready] .source")).to_have_text(name)
        page.wait_for_timeout(200)

    on_show("a")
    expect(page.get_by_role("heading", name="Which is the effective date?")).to_be_visible()
    is_accessible(page)
    page.keyboard.press("2")
    on_show("b")
    for key, words in (("Shift+2", "9 June 2028"), ("Escape", "3 May 2027"), ("Shift+2", "9 June 2028")):
        page.keyboard.press(key)
        expect(page.locator(".passage mark")).to_have_text(words)
    for key in ("ArrowUp", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    on_show("c")
    page.keyboard.press("r")
    wait_for(lambda: stack.api.get(root).json()["counts"]["open_items"] == 0, "the saves")
    page.goto(f"{root}/sheet/")
    expect(page.locator("tbody td bdi")).to_have_text(["9 June 2028", "2028-06", "None"])
    is_accessible(page)
    first = next(stack.api.get(f"{root}/exports/sheet?format=jsonl").iter_lines())
    page.goto(json.loads(first)["_sources"]["Effective date"][0]["link"])
    expect(page.locator("#quote")).to_have_text("9 June 2028")
    expect(page.locator("#fields .verified")).to_contain_text("9 June 2028")
    assert errors == []


def test_a_link_takes_two_keys_and_an_attribute_two(stack, signed_in):
    page, errors, root = prepared(
        stack, signed_in, "doses", [{"name": "Drug", "terms": ["aspirin", "codeine"]}, "DOSAGE"]
    )
    stack.api.put(f"{root}/relation-types/dose", json={"from": ["Drug"], "to": ["DOSAGE"]}).raise_for_status()
    stack.api.put(f"{root}/attributes/negated", json={"label": "Drug"}).raise_for_status()
    stack.api.post(
        f"{root}/documents", json={"documents": [{"id": "a", "text": "Give aspirin, not codeine, 5 mg."}]}
    )
    stack.processed("doses")
    page.goto(f"{root}/review/")
    expect(page.locator("#stage[data-ready] h2.question")).to_have_text(
        "Is this link right? “codeine” dose → “5 mg”"
    )
    is_accessible(page)
    page.keyboard.press("r")
    expect(page.locator("#last")).to_have_text("Rejected “codeine → 5 mg”")
    expect(page.locator("#saving")).to_have_text("All saved")
    page.goto(f"{root}/documents/{stack.api.get(f'{root}/documents/a').json()['number']}/")
    page.wait_for_selector("#paper.linked[data-ready]")
    for key in "jc1":
        page.keyboard.press(key)
    expect(page.locator("#link-list li > span")).to_have_text("“aspirin” dose → “5 mg”")
    expect(page.locator("#arcs path")).to_have_count(1)
    for key in "jy1":
        page.keyboard.press(key)
    expect(page.locator("#described")).to_have_text("negated: yes")
    is_accessible(page)
    for key in "uu":
        page.keyboard.press(key)
    expect(page.locator("#arcs path")).to_have_count(0)
    assert [span["attributes"] for span in stack.api.get(f"{root}/documents/a").json()["spans"]] == [{}] * 3
    assert errors == []


def test_a_set_is_closed_only_by_enter_and_a_typed_value_is_reported_as_typed(stack, signed_in):
    page, errors, root = prepared(stack, signed_in, "parties", [{"name": "Party", "field": "many"}])
    line = marked("Acme Ltd agrees with the undersigned.", "Acme Ltd", label="Party", id="a")
    stack.api.post(f"{root}/documents", json={"documents": [line]})
    stack.processed("parties")
    page.goto(f"{root}/review/")
    page.wait_for_selector("#stage[data-ready]")
    page.keyboard.press("Enter")
    question = page.locator("#stage[data-ready] h2.question")
    expect(question).to_have_text("Is that every party?")
    page.keyboard.press("r")
    expect(page.locator("#told")).to_contain_text("If one is missing")
    page.keyboard.press("v")
    page.keyboard.type("Bolt GmbH")
    page.keyboard.press("Enter")
    expect(page.locator("#last")).to_have_text("Saved “Bolt GmbH”")
    expect(page.locator("#stage[data-ready] .answers")).to_contain_text("Acme Ltd; Bolt GmbH")
    is_accessible(page)
    page.keyboard.press("Enter")
    expect(page.locator("#last")).to_have_text("Accepted “Party: no other”")
    expect(page.locator("#saving")).to_have_text("All saved")
    values = stack.api.get(f"{root}/documents/a").json()["fields"]["Party"]
    assert ([one["value"] for one in values], errors) == (["Acme Ltd", "Bolt GmbH"], [])
