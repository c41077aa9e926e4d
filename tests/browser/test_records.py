"""Fields, links and attributes in Chromium, against a real server."""

import json

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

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


def test_a_far_candidate_is_picked_tried_and_mended_and_the_sheet_leads_back_to_it(stack, signed_in):
    field = {"name": "Effective date", "value_type": "date", "field": "one"}
    page, errors, root = prepared(stack, signed_in, "cells", [field])
    stack.api.post(f"{root}/documents", json={"documents": [{"id": id, "text": TEXT + id} for id in "abcd"]})
    stack.processed("cells")
    page.goto(f"{root}/review/")
    for name, keys in zip(
        "abcd", (["2"], ["2", "Alt+ArrowRight"], ["Delete"], [*"2 May 2030", "Enter"]), strict=True
    ):
        expect(page.locator("#stage[data-ready] .source")).to_have_text(name)
        page.wait_for_timeout(320)
        for key in keys:
            page.keyboard.press(key)
        if name == "a":
            expect(page.locator(".record-text mark")).to_be_in_viewport()
            is_accessible(page)
        page.keyboard.press("Enter")
    wait_for(lambda: stack.api.get(root).json()["counts"]["open_items"] == 0, "the saves")
    records = [stack.api.get(f"{root}/documents/{id}").json()["record"] for id in "abcd"]
    assert [record["Effective date"] for record in records] == ["2028-06-09", "2028-06", None, "2030-05-02"]
    page.goto(f"{root}/sheet/")
    page.get_by_text("9 June 2028").click()
    expect(page.get_by_label("Effective date")).to_have_value("9 June 2028")
    page.wait_for_selector("#stage[data-ready]")
    for key in ("Delete", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Back to the sheet")).to_be_enabled()
    page.keyboard.press("Enter")
    expect(page.locator("tbody td bdi")).to_have_text(["None", "2028-06", "None", "2 May 2030"])
    first = list(stack.api.get(f"{root}/exports/sheet?format=jsonl").iter_lines())[1]
    page.goto(json.loads(first)["_sources"]["Effective date"][0]["link"])
    expect(page.locator("#quote")).to_have_text("June 2028")
    expect(page.locator("#fields .verified")).to_contain_text("2028-06")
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
