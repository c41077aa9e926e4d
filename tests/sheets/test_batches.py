"""Batches of finished rows: each row is handed over once, and what changes afterwards is listed."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from reviewapp.audit.models import Event
from reviewapp.exports.models import Batch
from reviewapp.exports.sheet import batches
from tests.erasure.test_erasing import tables_holding
from tests.records.leases import P, approve, decide, document, send, undo
from tests.sheets.invoices import ROOT, as_csv, as_workbook, invoice, rows_of, screen, set_up


@pytest.fixture
def billed(cast):
    set_up(cast)
    return cast


def make(cast):
    return send(cast, "POST", "/batches")


def fetched(cast, number, query=""):
    return as_csv(cast.api().get(f"{P}/batches/{number}/export?format=csv&{query}"))


def ids_in(cast, number):
    return [row["id"] for row in fetched(cast, number)]


def changes(cast, number=1):
    found = send(cast, "GET", f"/batches/{number}").json()["corrected"]
    return [(row["document_id"], *change.values()) for row in found for change in row["changes"]]


def test_each_finished_row_goes_in_one_batch(billed):
    first = make(billed).json()
    assert (first["number"], first["rows"], ids_in(billed, 1)) == (1, 2, ["a", "b"])
    refused = make(billed)
    assert (refused.status_code, "number 1" in refused.json()["detail"]) == (409, True)
    approve(billed, id="c")
    assert [name for name, _ in screen(billed, "state=unexported")] == ["c"]
    assert (make(billed).json()["number"], ids_in(billed, 2)) == (2, ["c"])
    assert [batch["number"] for batch in send(billed, "GET", "/batches").json()["results"]] == [1, 2]


def test_a_batch_is_the_sheet_of_its_rows_in_every_format(billed):
    make(billed)

    def both(format):
        paths = (f"batches/1/export?format={format}", f"exports/sheet?state=finished&format={format}")
        return [billed.api().get(f"{P}/{path}") for path in paths]

    for format in ("csv", "jsonl"):
        batch, sheet = both(format)
        assert batch.getvalue() == sheet.getvalue()
    batch, sheet = ([list(own.values) for own in as_workbook(reply)] for reply in both("xlsx"))
    assert batch == sheet


def test_a_batch_stays_as_it_was_and_lists_what_was_corrected_until_that_is_undone(billed):
    make(billed)
    before = fetched(billed, 1)
    approve(billed, id="b")  # To verify a value is not to correct it.
    lines = [{"item": "Screws", "amount": "1589.80 EUR"}]
    corrected = approve(billed, document(billed)["record"] | {"seller": "Miller Ltd", "lines": lines})
    assert changes(billed) == [
        ("a", "seller", "Müller GmbH", "Miller Ltd"),
        ("a", "lines[0].item", "Bolts", "Screws"),
    ]
    assert (fetched(billed, 1), make(billed).status_code) == (before, 409)
    assert [row["seller"] for row in fetched(billed, 1, "corrected=true")] == ["Miller Ltd"]
    assert "Miller Ltd" in billed.browser(billed.auditor).get(f"{ROOT}/exports/batches/1/").text
    undo(billed, corrected)
    assert changes(billed) == []


def test_a_value_that_waits_again_is_listed(billed):
    accepted = decide(billed, "seller", "accept", id="c")
    make(billed)
    undo(billed, accepted)
    assert changes(billed) == [("c", "seller", "Corner Shop", "Corner Shop (?)")]


def test_a_new_name_or_a_new_field_corrects_nothing(billed):
    make(billed)
    billed.outcome(send(billed, "PATCH", "/labels/seller", {"name": "vendor"}))
    send(billed, "PUT", "/labels/buyer", {"field": "one"})
    billed.work()
    assert (changes(billed), fetched(billed, 1)[0]["seller"]) == ([], "Müller GmbH")
    decide(billed, "vendor", "adjust", value="Miller Ltd")
    assert changes(billed) == [("a", "vendor", "Müller GmbH", "Miller Ltd")]


def test_a_batch_that_is_taken_back_frees_its_rows_and_not_its_number(billed):
    make(billed)
    assert [send(billed, "DELETE", "/batches/1").status_code for _ in range(2)] == [200, 200]
    assert (make(billed).json()["number"], ids_in(billed, 1), ids_in(billed, 2)) == (
        2,
        ["a", "b"],
        ["a", "b"],
    )
    told = Event.objects.filter(action__startswith="batch.").order_by("sequence")
    assert [(event.action, len(event.documents)) for event in told] == [
        ("batch.made", 2),
        ("batch.taken_back", 2),
        ("batch.made", 2),
    ]


def test_a_removed_document_leaves_its_batch_until_it_is_restored(billed):
    billed.upload(invoice("e"), name="extra.jsonl")
    make(billed)
    upload = billed.project.imports.get(name="extra.jsonl")
    removal = billed.outcome(send(billed, "DELETE", f"/api/v1/imports/{upload.id}"))["result"]["removal"]
    assert (ids_in(billed, 1), send(billed, "GET", "/batches/1").json()["removed"]) == (["a", "b"], ["e"])
    billed.outcome(send(billed, "POST", f"/removals/{removal}/restore"))
    assert (ids_in(billed, 1), changes(billed), make(billed).status_code) == (["a", "b", "e"], [], 409)


def test_erasure_reaches_every_batch(billed):
    billed.upload(invoice("e", "Zqxmarker Ltd"))
    make(billed)
    send(billed, "DELETE", "/batches/1")
    make(billed)
    assert "exports_batchrow" in tables_holding("Zqxmarker")
    assert send(billed, "DELETE", "/documents/e").status_code < 300
    assert not tables_holding("Zqxmarker")
    assert (ids_in(billed, 2), send(billed, "GET", "/batches/2").json()["erased"]) == (["a", "b"], 1)


def test_a_batch_keeps_the_statement_of_error_that_it_was_made_under(billed):
    stated = make(billed).json()["unreviewed"]
    approve(billed, id="a")

    def header(path):
        return json.loads(billed.api().get(P + path)["Spanreview-Unreviewed"])

    assert header("/batches/1/export") == stated
    assert header("/exports/sheet")["count"] < stated["count"]


def test_rows_past_the_limit_go_in_the_next_batch(billed, monkeypatch):
    monkeypatch.setattr(batches, "MOST_ROWS", 1)
    assert [ids_in(billed, make(billed).json()["number"]) for _ in range(2)] == [["a"], ["b"]]


def test_a_form_that_is_sent_twice_leads_to_the_one_batch(billed):
    browser = billed.browser()
    assert "Make batch 1" in browser.get(f"{ROOT}/exports/batches/").text
    first = browser.post(f"{ROOT}/exports/batches/", {"key": "k"})
    approve(billed, id="c")
    assert browser.post(f"{ROOT}/exports/batches/", {"key": "k"}).url == first.url
    assert [row["id"] for row in rows_of(as_workbook(browser.get(f"{first.url}export/"))["Sheet"])] == [
        "a",
        "b",
    ]


def test_of_two_people_at_once_one_gets_the_rows(committing):
    set_up(committing)
    clients = [committing.api(), committing.api(committing.member("manager", "admin"))]

    def ask(client):
        try:
            return client.post(f"{P}/batches").status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(ask, clients)) == [201, 409]
    assert list(Batch.objects.values_list("number", "size")) == [(1, 2)]


def test_erasing_the_project_leaves_no_batch(billed):
    make(billed)
    assert billed.outcome(send(billed, "DELETE", ""))["state"] == "done"
    assert not Batch.objects.exists()
