"""A record beside its page, in Chromium."""

import json
import os

import pytest
from playwright.sync_api import expect

from tests.browser.test_records import is_accessible
from tests.pictures import typed_pdf
from tests.servers import wait_for

LINES = ["Hosting 2 10.00 20.00", "Repair of the 1 5.00 5.00", "main door", "Freight 3 4.00 12.00"]
PRINTED = ["Acme GmbH to Bolt plc", "Issued 3 May 2027, due 9 June 2027", *LINES, "Net 37.00 Total 44.40"]
NUMBER = {"type": ["number", "null"]}
ROW = {
    "properties": {"item": {"type": ["string", "null"]}, "count": NUMBER, "amount": NUMBER},
    "type": "object",
}
SCHEMA = {
    "properties": {
        "seller": {"type": ["string", "null"]},
        "date": {"type": ["string", "null"], "format": "date"},
        "paid": {"type": "boolean"},
        "kind": {"enum": ["invoice", "credit note"]},
        "net": NUMBER,
        "tags": {"type": "array", "items": {"type": "string"}},
        "lines": {"type": "array", "items": ROW},
    },
    "x-checks": ["sum(lines.amount) == net"],
}
ROWS = [("Hosting", 2, 20), ("Repair of the", 1, 5), ("Freight", 3, 12)]
RIGHT = {"seller": "Acme GmbH", "date": "2027-05-03", "paid": False, "kind": "invoice", "net": 37, "tags": []}


def bill(rows=ROWS, **values):
    return RIGHT | {"lines": [dict(zip(ROW["properties"], row, strict=True)) for row in rows]} | values


class Desk:
    def __init__(self, stack, signed_in, slug):
        self.stack, self.signed_in, self.root, self.slug = stack, signed_in, f"/projects/{slug}", slug
        self.errors = []

    def open(self, *records, sure=(), viewport=(1280, 800), **options):
        """Each record's document is a PDF. The values that are `sure` are accepted automatically."""
        api, names = self.stack.api, [f"{name}.pdf" for name in "abc"[: len(records)]]
        api.post(
            "/projects", json={"slug": self.slug, "schema": SCHEMA, "threshold": 0.9, "spot_check_rate": 0}
        )
        for name in names:
            api.post(f"{self.root}/imports", files={"file": (name, typed_pdf(*PRINTED, f"Copy {name}"))})
            wait_for(lambda name=name: api.get(f"{self.root}/documents/{name}").is_success, name)
        self.stack.processed(self.slug)
        evidence = {pointer: {"confidence": 0.99} for pointer in sure}
        pushed = [{"id": id, "record": x, "evidence": evidence} for id, x in zip(names, records, strict=True)]
        api.post(f"{self.root}/documents", json={"documents": pushed}).raise_for_status()
        self.stack.processed(self.slug)
        self.page = self.signed_in(viewport=dict(zip(("width", "height"), viewport, strict=True)), **options)
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.goto(f"{self.root}/review/")
        self.shows(names[0])
        return self.page

    def shows(self, name):
        expect(self.page.locator("#stage[data-ready] .source")).to_have_text(name)
        self.page.wait_for_selector(".leaf[data-ready]", state="attached")
        self.page.wait_for_timeout(320)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def value(self, title):
        return self.page.get_by_label(title, exact=True)

    def column(self, title):
        return self.page.locator(f"tr:not(.removed) [aria-label$=': {title}']").evaluate_all(
            "x => x.map(y => y.value)"
        )

    def saved(self, name="a.pdf"):
        expect(self.page.locator("#saving")).to_have_text("All saved")
        return self.stack.api.get(f"{self.root}/documents/{name}").json()

    def approved(self):
        self.press("Enter")
        expect(self.page.locator("#last")).to_contain_text("Approved")
        return self.saved()["record"]

    def look(self, name):
        is_accessible(self.page)
        if folder := os.environ.get("SPANREVIEW_TEST_SCREENSHOTS"):
            self.page.screenshot(path=f"{folder}/record-{name}.png")


@pytest.fixture
def desk(stack, signed_in, request):
    made = Desk(stack, signed_in, request.node.name[5:40].replace("_", "-").strip("-"))
    yield made
    assert made.errors == []


def test_one_key_approves_a_record_and_one_brings_it_back(desk):
    page = desk.open(bill(), bill(), sure=["/seller", "/net"])
    expect(desk.value("date")).to_be_focused()
    desk.look("plain")
    desk.press("Enter")
    desk.shows("b.pdf")
    evidence = desk.saved()["evidence"]
    assert [evidence[at]["status"] for at in ("/date", "/lines/2/amount", "/net")] == [
        *["verified"] * 2,
        "auto_accepted",
    ]
    desk.press("Control+z")
    desk.shows("a.pdf")
    assert desk.saved()["evidence"]["/date"]["status"] == "needs_review"
    desk.press("Tab", "Tab", "Tab")
    expect(desk.value("net")).not_to_be_focused()
    desk.value("net").click()
    page.wait_for_timeout(700)
    desk.press("Enter")
    desk.shows("b.pdf")
    assert desk.saved()["evidence"]["/net"]["status"] == "verified"
    desk.press("?")
    desk.look("keys")


def test_a_value_is_found_typed_picked_mended_dragged_or_removed(desk):
    page = desk.open(bill(seller="Acme", date="2027-06-09", net=44.4, tags=["door"]), color_scheme="dark")
    desk.press("Shift+ArrowRight")
    expect(desk.value("seller")).to_have_value("Acme GmbH")
    desk.press("Tab")
    page.keyboard.type("3 m")
    expect(page.locator("#candidates b").first).to_have_text("3 May 2027")
    desk.look("finding")
    desk.press("Enter", "Tab", "y", "2")
    expect(desk.value("net")).to_be_focused()
    expect(page.locator(".record-panel .bad")).to_contain_text("is 37")
    [word] = [w for w in page.request.get(page.locator(".leaf img").get_attribute("src")[:-8]).json()["words"]
              if desk.saved()["text"][w[0] : w[1]] == "37"]  # fmt: skip
    leaf = page.locator(".leaf").bounding_box()
    x, y = leaf["x"] + word[3] * leaf["width"], leaf["y"] + (word[4] + word[6]) / 2 * leaf["height"]
    page.mouse.move(x + 2, y)
    page.mouse.down()
    page.mouse.move(x + 40, y, steps=3)
    page.mouse.up()
    expect(page.locator(".is-failing")).to_have_count(0)
    desk.press("Tab", "Delete", "ArrowDown")
    page.keyboard.type("urgent")
    desk.press("Enter")
    assert desk.approved() == bill(paid=True, kind="credit note", tags=["urgent"])


def test_rows_are_joined_split_added_and_removed_and_a_column_follows_its_first_correction(desk):
    prices = [("Hosting", 2, 10), ("Repair of the", 1, 5), ("main door", None, None), ("Freight", 3, 4)]
    page = desk.open(bill(prices))
    desk.value("lines, row 2: item").click()
    desk.press("Alt+j")
    assert desk.column("item") == ["Hosting", "Repair of the main door", "Freight"]
    desk.press("Alt+x")
    assert desk.column("item") == ["Hosting", "Repair of the", "main door", "Freight"]
    desk.press("Control+z", "ArrowUp", "ArrowRight", "ArrowRight")
    page.keyboard.type("20")
    expect(page.locator("#candidates b").first).to_have_text("20.00")
    page.wait_for_timeout(300)
    desk.press("Enter")
    expect(page.locator(".alike")).to_contain_text("Do the same in 2 other rows")
    desk.look("column")
    desk.press("Alt+c")
    expect(page.locator(".is-failing")).to_have_count(0)
    desk.press("Alt+i")
    page.keyboard.type("Gift")
    desk.press("Tab", "Alt+i", "Alt+k")
    rows = [ROWS[0], ("Gift", None, None), ("Repair of the main door", 1, 5), ROWS[2]]
    assert desk.approved() == bill(rows)


def test_a_typed_figure_stays_as_typed_and_an_undo_raises_no_alarm(desk):
    page = desk.open(bill(), bill())
    desk.value("lines, row 1: count").click()
    page.keyboard.type("44")
    expect(page.locator("#candidates b")).to_have_text(["44", "44.40"])
    page.wait_for_timeout(300)
    desk.press("Enter")
    expect(page.locator("#unapproved")).to_be_visible()
    desk.press("Enter")
    desk.shows("b.pdf")
    desk.press("Control+z")
    desk.shows("a.pdf")
    expect(desk.value("lines, row 1: count")).to_have_value("44")
    expect(page.locator("#told p")).to_be_empty()
    assert desk.approved()["lines"][0]["count"] == 44
    page.goto(f"{desk.root}/review/?document={desk.saved('b.pdf')['number']}")
    desk.shows("b.pdf")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()


def test_enter_takes_the_match_that_has_yet_to_come_and_the_approval_waits_for_it(desk):
    page, held = desk.open(bill()), []
    page.route("**/find/", lambda route: held.append(route))
    desk.press("Tab")
    with page.expect_request("**/find/"):
        page.keyboard.type("9 Ju")
        desk.press("Enter", "Enter")
    expect(desk.value("date")).to_have_value("9 Ju")
    page.unroute("**/find/")  # This lets the held requests go.
    expect(page.locator("#last")).to_contain_text("Approved")
    assert desk.saved()["record"]["date"] == "2027-06-09"


def test_tab_goes_round_all_that_waits_before_it_leaves_the_record(desk):
    page = desk.open(bill([], net=0), sure=["/paid", "/kind"])
    expect(desk.value("seller")).to_be_focused()
    desk.value("net").click()
    reached = []
    while page.locator(".whole-record :focus").count() and len(reached) < 20:
        reached.append(page.locator(":focus").get_attribute("aria-label"))
        desk.press("Tab")
    assert "date" in reached
    expect(page.locator(".bar .primary")).to_be_focused()


def test_a_failed_check_asks_for_a_reason(desk):
    page = desk.open(bill(net=44.4))
    desk.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("should be the same as net")
    desk.look("reason")
    page.keyboard.type("The net has the tax in it.")
    assert desk.approved()["net"] == 44.4


def test_edits_that_the_server_refuses_come_back_with_the_record(desk):
    page = desk.open(bill(), sure=["/seller", "/net"])
    desk.press("Tab", "y")
    cells = desk.saved()["cells"]
    kind = next(cell["id"] for cell in cells if cell["label"] == "kind")
    desk.stack.api.post(f"/spans/{kind}/decision", json={"action": "adjust", "value": "credit note"})
    desk.press("Enter")
    expect(page.locator("#notices")).to_contain_text("kind has changed since you saw it")
    expect(desk.value("kind")).to_have_value("credit note")
    expect(desk.value("paid")).to_have_value("yes")
    assert "Acme" not in json.dumps(page.evaluate("({...localStorage})"))
    desk.shows("a.pdf")
    assert desk.approved()["paid"] is True
    expect(page.locator("#notices .notice")).to_have_count(0)


def test_on_a_phone_nothing_is_approved_before_it_was_on_the_screen(desk):
    page = desk.open(bill(), viewport=(390, 760), has_touch=True, is_mobile=True)
    desk.look("phone")
    approve = page.locator(".bar .primary")
    approve.tap()
    expect(page.locator("#told")).to_contain_text("not on the screen yet")
    assert desk.saved()["evidence"]["/seller"]["status"] == "needs_review"
    desk.look("phone-2")
    for _ in range(5):
        page.wait_for_timeout(400)
        if page.locator(".whole-record").count():
            approve.tap()
    assert desk.saved()["evidence"]["/lines/2/amount"]["status"] == "verified"
