"""The whole job as a newcomer does it, in Chromium against real workers."""

import json

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.cast import marked

PASTED = "👍 Take 5 mg twice daily. The fee is USD 300, due on 3 May 2027."
UPLOADED = marked("Lots <b>one</b>\r\ncost $40 each, $50 or $60.", "$40", "$50", "$60", id="quote")


def press(page, shown, *keys):
    expect(page.locator(".text mark")).to_have_text([shown])
    for key in keys:
        page.wait_for_selector("#stage[data-ready]")
        page.keyboard.press(key)


def download(page, name, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name=f"Download the {name}").click()
    started.value.save_as(folder / name)
    return [json.loads(line) for line in (folder / name).read_bytes().splitlines()]


def test_documents_go_in_and_records_an_eval_set_and_a_whole_trail_come_out(stack, signed_in, tmp_path):
    page = signed_in()
    page.goto("/new-project/")
    page.get_by_text("Something else").click()
    page.get_by_label("Name", exact=True).fill("Whole job")
    page.get_by_role("button", name="Create the project").click()
    page.get_by_role("link", name="paste a text").click()
    stack.api.patch("/projects/whole-job", json={"spot_check_rate": 0}).raise_for_status()

    page.get_by_label("Text", exact=True).fill(PASTED)
    page.get_by_role("button", name="Add the text").click()
    expect(page.locator("#history .badge.done")).to_have_count(1, timeout=60_000)
    lines = f"{json.dumps(UPLOADED)}\n{{broken\n".encode()
    page.get_by_label("Files", exact=True).set_input_files(
        {"name": "quotes.jsonl", "mimeType": "", "buffer": lines}
    )
    expect(page.locator("#chosen-files")).to_have_text("quotes.jsonl: not added yet. Press Upload.")
    expect(page.get_by_role("button", name="Upload")).to_be_focused()
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#history .badge.done")).to_have_count(2, timeout=60_000)
    expect(page.locator("#history")).to_contain_text("quotes.jsonl, line 2")

    page.get_by_role("link", name="Start reviewing").click()
    press(page, "5 mg", "1")
    press(page, "$40", "ArrowRight", "Enter")
    press(page, "$50", "r")
    press(page, "$60", "Enter")
    expect(page.locator(".idle h2")).to_be_visible(timeout=30_000)
    expect(page.locator("#saving")).to_have_text("All saved", timeout=30_000)

    page.get_by_role("link", name="Export", exact=True).click()
    page.get_by_text("For programs and other tools").click()
    records, truth = download(page, "records", tmp_path), download(page, "decisions", tmp_path)
    assert [line["text"] for line in records] == [PASTED, UPLOADED["text"]]
    assert [
        (line["text"][s["start"] : s["end"]], s["status"]) for line in records for s in line["spans"]
    ] == [
        ("5 mg twice daily", "verified"),
        ("USD 300", "auto_accepted"),
        ("3 May 2027", "auto_accepted"),
        ("$40 each", "verified"),
        ("$60", "verified"),
    ]
    assert [[[span["text"] for span in line[kind]] for kind in ("spans", "rejected")] for line in truth] == [
        [["5 mg twice daily"], []],
        [["$40 each", "$60"], ["$50"]],
    ]
    events = [line["event"] for line in download(page, "audit trail", tmp_path) if "event" in line]
    assert sum(event["action"].startswith("decision.") for event in events) == 4
    assert stack.command("verify-audit", tmp_path / "audit trail", check=False).returncode == 0

    wcag = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}
    inside = (
        "",
        "imports/",
        "exports/",
        "exports/datasets/",
        "settings/",
        "settings/labels/",
        "settings/engines/",
        "settings/webhooks/",
    )
    for path in ("/", "/new-project/", *(f"/projects/whole-job/{part}" for part in inside)):
        page.goto(path)
        assert Axe().run(page, options=wcag).response["violations"] == [], path
