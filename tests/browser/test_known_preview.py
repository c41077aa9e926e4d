"""The preview of a table of known values, in a browser."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

TEXT = "Acme Ltd bills Bolt plc on 3 May 2027. Invoice "
TABLE = b"Scan;Vendor;Booked;Notes\na.pdf;Bolt plc;3.5.2027;x\nb.pdf;Acme Ltd;soon;y\nz.pdf;Cole;;\n"


def test_a_table_is_matched_previewed_and_taken_in(stack, signed_in):
    labels = [{"name": "Seller", "field": "one"}, {"name": "Paid", "value_type": "date", "field": "one"}]
    stack.api.post("/projects", json={"slug": "known", "labels": labels}).raise_for_status()
    span = {"start": 0, "end": 8, "label": "Seller", "confidence": 0.5}
    documents = [{"id": id, "text": TEXT + id, "spans": [span]} for id in "ab"]
    stack.api.post("/projects/known/documents", json={"documents": documents})
    stack.processed("known")
    page = signed_in()
    page.goto("/projects/known/sheet/known/")
    page.get_by_label("Your table").set_input_files(
        {"name": "t.csv", "mimeType": "text/csv", "buffer": TABLE}
    )
    page.get_by_role("button", name="Show the preview").click()
    expect(page.get_by_label("Vendor", exact=True)).to_have_value("field:Seller")
    expect(page.get_by_role("row", name="Replaces a guess")).to_contain_text("Bolt plc")

    booked = page.get_by_label("Booked", exact=True)
    booked.focus()
    booked.select_option(label="Paid")
    expect(page.get_by_role("row", name="Booked").first).to_contain_text("3 May 2027")
    expect(page.get_by_text("It is not a date.")).to_be_visible()
    expect(booked).to_be_focused()
    found = Axe().run(page, options={"runOnly": ["wcag2a", "wcag2aa"]})
    assert not found.violations_count, found.generate_report()

    page.get_by_role("button", name="Take in 3 values").click()
    expect(page.get_by_role("status")).to_contain_text("3 values found, in 2 documents.")
    record = stack.api.get("/projects/known/documents/a").json()["record"]
    assert record == {"Seller": "Bolt plc", "Paid": "2027-05-03"}
