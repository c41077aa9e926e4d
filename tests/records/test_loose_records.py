"""Records as models and Pydantic really write them, and calls that gave none."""

import json
from datetime import datetime, time, timedelta
from decimal import Decimal
from typing import Literal

import pytest
from pydantic import BaseModel, ConfigDict, Field

from reviewapp.removal import label_changes
from reviewapp.review.models import Decision, Issue
from tests.records.leases import approve, decide, declare, document, send, undo, waiting


class Row(BaseModel):
    item: str
    quantity: int


class Bill(BaseModel):
    model_config = ConfigDict(json_schema_extra={"x-checks": ["net + tax == total"]})
    number: str = "INV-1-2"
    net: Decimal | None = None
    tax: Decimal | None = Field(None, ge=0)
    total: Decimal | None = None
    weight: float | None = None
    paid: bool | None = None
    currency: Literal["EUR", "USD"] | None = None
    sent: datetime | None = None
    opens: time | None = None
    lasts: timedelta | None = None
    rows: list[Row] = []


SCHEMA = Bill.model_json_schema() | {"required": ["number"]}
TEXT = "INV-1-2, not INV-12\nbolts 1\nnuts 2\nNet €1,250.50, tax 10, total 1,260.50. It weighs 780.30."


@pytest.fixture
def cast(committing):
    declare(committing, schema=SCHEMA)
    return committing


def line(id="a", **values):
    return {"id": id, "text": f"{TEXT} {id}", "record": {"number": "INV-1-2"} | values}


def issues(cast, id="a"):
    return [issue["message"] for issue in document(cast, id)["issues"]]


def record(cast):
    return document(cast)["record"]


def bill(cast):
    [one] = map(json.loads, send(cast, "GET", "/exports/records?finished=true").getvalue().splitlines())
    return Bill.model_validate_json(json.dumps(one["record"]))


def scores(cast, path="/evaluation"):
    return send(cast, "GET", path).json()


def test_what_pydantic_takes_is_taken_and_comes_back_as_the_same_object(cast):
    loose = {"weight": "780.30", "paid": "false", "rows": [{"item": "bolts", "quantity": "1"}]}
    loose |= {"net": "12345678901234567890.123", "tax": "6.5025E+2", "sent": "2027-05-03T14:30:00"}
    loose |= {"opens": "09:30:00", "lasts": "PT1.5S"}
    assert not cast.upload(line(currency="eur", **loose)).problems.exists()
    assert approve(cast).status_code == 200
    assert bill(cast) == Bill(currency="EUR", **loose)
    assert approve(cast, line(weight="5", paid="yes")["record"]).status_code == 200
    assert bill(cast) == Bill(weight=5, paid=True)


@pytest.mark.parametrize("net", ["1,250.50", "€1,250.50", "1.250,50"])
def test_a_decimal_in_another_spelling_is_a_number_for_the_checks(cast, net):
    cast.upload(line(net=net, tax=10, total=10))
    assert (record(cast)["net"], "net plus tax is 1,260.50" in approve(cast).text) == (1250.5, True)


@pytest.mark.parametrize("net", ["N/A", "NaN", "Infinity", "1,250"])
def test_a_decimal_that_is_no_number_waits_and_cannot_be_approved(cast, net):
    cast.upload(line(net=net))
    assert (record(cast)["net"], "/net" in waiting(cast)) == (net, True)
    for refused in (approve(cast, despite="It is so."), approve(cast, line(net=net)["record"])):
        assert (refused.status_code, "is not a plain number" in refused.text) == (422, True)


def test_a_decimals_limits_hold(cast):
    assert "at /tax" in cast.upload(line(tax="-1")).problems.get().message


def test_an_approval_with_a_key_that_the_schema_lacks_is_refused(cast):
    cast.upload(line(net=1250.5))
    refused = approve(cast, line(nett=1250.5, rows=[{"item": "nuts", "quantity": 2, "qty": 2}])["record"])
    assert (refused.status_code, Decision.objects.count()) == (422, 0)
    assert "/nett, /rows/*/qty" in refused.text


def test_required_text_that_came_empty_can_be_approved_as_it_stands(cast):
    cast.upload(line(number=""))
    assert (approve(cast).status_code, bill(cast).number) == (200, "")


def test_a_check_that_fails_on_an_empty_table_holds_that_table_back(cast):
    declare(cast, "count(rows.quantity) >= 1", schema=SCHEMA)
    cast.upload(line(rows=[]))
    assert ("/rows" in waiting(cast), issues(cast)) == (
        True,
        ["The count of the rows’ quantity is 0, but should be at least 1."],
    )
    assert (approve(cast).status_code, approve(cast, despite="None.").status_code) == (422, 200)
    assert bill(cast).rows == []


def test_a_repeat_names_the_other_document_and_stores_nothing_of_it(cast):
    declare(cast, "unique(number)", schema=SCHEMA)
    cast.upload(line("first.pdf"), line("other", number="INV-12"), line(number="inv 1–2"))
    said = "The document “first.pdf” has the same number."
    assert (issues(cast), issues(cast, "other"), said in approve(cast).json()["detail"]) == ([said], [], True)
    assert "first.pdf" not in str(list(Issue.objects.values()))


def test_a_value_is_called_invented_only_while_it_is_not_settled(cast):
    cast.upload(line(number="INV-777"), model="v1")
    [said] = issues(cast)
    made = approve(cast, line()["record"])
    exported = json.loads(send(cast, "GET", "/exports/records").getvalue())
    assert (issues(cast), exported["issues"]) == ([], [])
    undo(cast, made)
    assert issues(cast) == [said]
    approve(cast, line()["record"])
    cast.upload(line(number="INV-888", rows=[{"item": "screws", "quantity": 9}]), model="v2")
    assert issues(cast) == []


def test_a_failed_call_waits_for_a_person_and_its_values_count_as_missed(cast):
    cast.upload(line(), line("b") | {"record": None}, model="v1")
    assert (issues(cast, "b"), "/net" in waiting(cast, "b")) == (
        ["The model gave no record for this document."],
        True,
    )
    for id in "ab":
        approve(cast, line()["record"], id)
    assert (issues(cast, "b"), scores(cast)["fields"]["missed"]) == ([], 1)
    cast.upload({"id": "a", "record": None}, {"id": "b", "record": None}, model="v2")
    assert (scores(cast)["fields"]["missed"], scores(cast)["left_out"]) == (2, 0)
    assert (
        "cannot be ground truth"
        in cast.upload({"id": "a", "record": None}, truth=True).problems.get().message
    )


def test_a_null_record_means_nothing_to_a_project_with_no_schema(committing):
    committing.upload({"id": "a", "text": "Pay $5.", "record": None})
    found = document(committing)
    assert ([span["text"] for span in found["spans"]], found["meta"]) == (["$5"], {})


def test_gold_documents_that_a_run_lacks_are_counted(cast):
    cast.upload(*map(line, "abc"), model="v1")
    for id in "abc":
        approve(cast, id=id)
    cast.upload(line(), line("b", paid="perhaps"), model="v2")
    old, new = (run["id"] for run in scores(cast, "/evaluation/runs") if run["model"])
    alone = scores(cast, f"/evaluation?run={new}")
    compared = scores(cast, f"/evaluation/comparison?run={old}&baseline={new}")["after"]
    assert [(report["documents"], report["left_out"]) for report in (alone, compared)] == [(1, 2), (1, 2)]
    page = cast.browser().get(f"/projects/deals/quality/evaluation/?run={new}&baseline={old}")
    assert "2 reviewed documents are left out" in page.text


def test_a_record_is_whole_while_a_field_is_being_renamed(cast, monkeypatch):
    cast.upload(line())
    approve(cast)
    seen, relabel = [], label_changes.relabel

    def look_and_relabel(change):
        seen.append(record(cast)["ref"])
        relabel(change)

    monkeypatch.setattr(label_changes, "relabel", look_and_relabel)
    cast.outcome(send(cast, "PATCH", "/labels/number", {"name": "ref"}))
    assert (seen, record(cast)["ref"]) == (["INV-1-2"], "INV-1-2")


def test_a_partly_reviewed_row_is_known_by_its_other_cells(cast):
    rows = [{"item": "bolts", "quantity": 2}, {"item": "nuts", "quantity": 1}]
    cast.upload(line(rows=rows), model="v1")
    decide(cast, "rows[0].quantity", "adjust", value="1")
    found = scores(cast)["fields"]["labels"]["rows[].quantity"]
    assert (found["right"], found["wrong"], found["missed"]) == (0, 1, 0)
    page = cast.browser().get("/projects/deals/quality/evaluation/examples/?kind=wrong&values=on")
    assert "rows, row 1: quantity" in page.text
