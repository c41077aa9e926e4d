"""Making a schema in Chromium."""

import json

from playwright.sync_api import expect

from tests.browser.test_records import is_accessible
from tests.records.leases import RECORD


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
