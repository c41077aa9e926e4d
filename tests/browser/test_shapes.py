"""Records of any shape in Chromium: making a schema, and reviewing its cells."""

import json

from playwright.sync_api import expect

from tests.browser.test_records import is_accessible
from tests.records.leases import RECORD, SCHEMA, changed, line


def leases(stack, signed_in, slug, *lines):
    schema = SCHEMA | {"x-checks": ["rent.net + rent.tax == rent.total"]}
    settings = {"slug": slug, "schema": schema, "threshold": 0.9, "spot_check_rate": 0}
    stack.api.post("/projects", json=settings).raise_for_status()
    stack.api.post(f"/projects/{slug}/documents", json={"documents": lines}).raise_for_status()
    stack.processed(slug)
    page, errors = signed_in(viewport={"width": 1280, "height": 800}), []
    page.on("pageerror", lambda error: errors.append(error))
    return page, errors, f"/projects/{slug}"


def asked(page, question):
    expect(page.locator("#stage[data-ready] h2.question")).to_have_text(question)
    page.wait_for_timeout(200)


def test_an_admin_starts_from_an_example_and_adds_a_column_and_checks(stack, signed_in):
    page = signed_in(viewport={"width": 1280, "height": 800})
    page.goto("/new-project/?own")
    page.get_by_label("Name", exact=True).fill("Shaped")
    page.get_by_label("Or start from a JSON Schema").fill(json.dumps(RECORD))
    is_accessible(page)
    page.get_by_role("button", name="Create the project").click()
    page.goto("/projects/shaped/settings/labels/")
    page.get_by_role("link", name="Add a column to parties").click()
    page.get_by_label("Name", exact=True).fill("kind")
    expect(page.get_by_label("Entries")).to_be_hidden()
    page.get_by_label("It holds").select_option(label="A choice from a list")
    page.get_by_label("Entries").fill("firm\nperson")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Add a check").click()
    page.get_by_label("The rule").fill("rent.net + tax == rent.total")
    page.get_by_role("button", name="Add the rule").click()
    expect(page.get_by_role("alert")).to_contain_text("At character 12: there is no field tax")
    page.get_by_text("A sum equals a total").click()
    for name in ("rent: net", "rent: tax"):
        page.get_by_role("checkbox", name=name).check()
    page.get_by_label("The total").select_option(label="rent: total")
    is_accessible(page)
    page.get_by_role("button", name="Add the check").click()
    expect(page.locator(".tree")).to_contain_text("One of: firm, person")
    is_accessible(page)
    page.get_by_role("link", name="parties: kind").click()
    page.get_by_text("Remove it…").click()
    is_accessible(page)
    schema = stack.api.get("/projects/shaped/schema").json()
    assert schema["properties"]["parties"]["items"]["properties"]["kind"]["enum"] == ["firm", "person", None]
    assert schema["x-checks"] == ["rent.net + rent.tax == rent.total"]


def test_a_choice_and_a_yes_or_no_each_take_one_key(stack, signed_in):
    evidence = {
        "/capped": {"confidence": 0.5},
        "/parties/1/role": {"confidence": 0.5, "quote": "from Bolt plc"},
    }
    page, errors, root = leases(stack, signed_in, "keyed", line(evidence=evidence))
    for name, question, said in (
        ("capped", "Capped: yes or no?", "Saved “yes”"),
        ("parties[].role", "Is “landlord” the role (parties, row 2)?", "Saved “tenant”"),
    ):
        page.goto(f"{root}/review/?label={name}")
        asked(page, question)
        is_accessible(page)
        page.keyboard.press("1")
        expect(page.locator("#last")).to_have_text(said)
        expect(page.locator("#saving")).to_have_text("All saved")
    record = stack.api.get(f"{root}/documents/a").json()["record"]
    assert (record["capped"], record["parties"][1]["role"], errors) == (True, "tenant", [])
    page.goto(f"{root}/sheet/")
    is_accessible(page)


def test_a_table_asks_whether_those_are_all_its_rows(stack, signed_in):
    page, errors, root = leases(stack, signed_in, "rowed", line(evidence={"/parties": {"confidence": 0.5}}))
    page.goto(f"{root}/queue/")
    is_accessible(page)
    page.get_by_role("link", name="Say whether a row is missing").click()
    asked(page, "Are those all the rows of parties?")
    expect(page.locator(".so-far li")).to_have_text(
        ["name Acme Ltd · role tenant", "name Bolt plc · role landlord"]
    )
    is_accessible(page)
    page.keyboard.press("v")
    page.keyboard.type("Cora Inc")
    page.keyboard.press("Enter")
    expect(page.locator("#stage .so-far li")).to_have_count(3)
    assert errors == []


def test_keeping_the_last_value_of_a_failed_check_asks_for_a_reason(stack, signed_in):
    wrong = changed(rent={"net": 100.1, "tax": 20.2, "total": 130.3})
    page, errors, root = leases(stack, signed_in, "failing", line(wrong), line(wrong, id="b"))
    first, second = (stack.api.get(f"{root}/documents/{id}").json()["number"] for id in "ab")
    page.goto(f"{root}/review/?document={first}")
    for name, key in (("net", "Enter"), ("tax", "1"), ("total", "Enter")):
        asked(page, f"Which is the {name} (rent)?")
        expect(page.locator(".record")).to_contain_text("is 120.30, but should be")
        page.keyboard.press(key)
    page.keyboard.press("Escape")
    is_accessible(page)
    page.keyboard.press("1")
    page.keyboard.type("A fee is added.")
    is_accessible(page)
    page.keyboard.press("Enter")
    expect(page.locator("#stage .idle")).to_be_visible()
    expect(page.locator("#saving")).to_have_text("All saved")

    page.goto(f"{root}/documents/{second}/")
    expect(page.locator("#fields .notice")).to_contain_text("A check fails.")
    is_accessible(page)
    for value in ("100.1", "20.2", "130.3"):
        page.locator("#fields").get_by_role("link", name=value).click()
        page.wait_for_timeout(500)
        page.keyboard.press("Enter")
        expect(page.locator("#saving")).to_have_text("All saved")
    page.get_by_label("Why the values are right").fill("A fee is added.")
    page.keyboard.press("Enter")
    expect(page.locator("#fields .notice")).to_have_count(0)
    assert (stack.api.get(root).json()["counts"]["open_items"], errors) == (0, [])
