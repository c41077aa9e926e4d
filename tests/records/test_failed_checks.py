"""A failed check holds its record back until someone mends it or gives a reason."""

import pytest

from reviewapp.exports.evidence.replay import replay
from reviewapp.review.models import ComparedValue, Remark
from tests.records.leases import (
    RECORD,
    approve,
    changed,
    decide,
    declare,
    document,
    exported,
    finished,
    line,
    send,
    undo,
    waiting,
)

RENT = {"/rent/net", "/rent/tax", "/rent/total"}
WRONG = changed(rent={"net": 100.1, "tax": 20.2, "total": 130.3})


@pytest.fixture
def cast(committing):
    declare(committing, "rent.net + rent.tax == rent.total")
    yield committing
    assert replay(committing.project).matches


def failed(cast, id="a"):
    return [issue["message"] for issue in document(cast, id)["issues"] if issue["kind"] == "check_failed"]


def test_its_values_wait_until_one_is_mended(cast):
    cast.upload(line(WRONG))
    assert failed(cast) == [
        "The rent’s net plus the rent’s tax is 120.30, but should be the same as the rent’s total, "
        "which is 130.30."
    ]
    assert (waiting(cast), finished(cast)) == (RENT, {})
    made = decide(cast, "rent.total", "adjust", value="120.3")
    assert (failed(cast), finished(cast), cast.next()) == ([], {"a": RECORD}, None)
    undo(cast, made)
    assert (len(failed(cast)), waiting(cast), finished(cast)) == (1, RENT, {})


def test_a_decision_can_break_it_and_its_undo_mends_it(cast):
    cast.upload(line(evidence={"/rent/total": {"confidence": 0.5}}))
    for name in ("rent.net", "rent.tax"):
        decide(cast, name, "accept")
    made = decide(cast, "rent.total", "adjust", value="130.3")
    assert (waiting(cast), finished(cast), cast.counts()["open_items"]) == (RENT, {}, 1)
    undo(cast, made)
    assert (waiting(cast), cast.counts()["open_items"]) == ({"/rent/total"}, 1)


def test_keeping_all_its_values_takes_a_reason_which_holds_only_for_them(cast):
    cast.upload(line(WRONG))
    assert [decide(cast, f"rent.{name}", "accept").status_code for name in ("net", "tax", "total")] == [
        200,
        200,
        422,
    ]
    made = decide(cast, "rent.total", "accept", comment="A fee is not listed.")
    assert (failed(cast), finished(cast)) == ([], {"a": WRONG})
    undo(cast, made)
    assert finished(cast) == {}
    decide(cast, "rent.total", "accept", comment="A fee is not listed.")
    decide(cast, "rent.tax", "adjust", value="1")
    assert (len(failed(cast)), finished(cast)) == (1, {})


def test_an_approval_needs_a_reason_which_the_trail_keeps(cast):
    cast.upload(line())
    refused = approve(cast, WRONG)
    assert (refused.status_code, "130.30" in refused.text, finished(cast)) == (422, True, {"a": RECORD})
    made = approve(cast, WRONG, despite="A fee is not listed.")
    assert (finished(cast), Remark.objects.get(decision=made.json()["id"]).comment) == (
        {"a": WRONG},
        "A fee is not listed.",
    )
    undo(cast, made)
    assert finished(cast) == {"a": RECORD}


def test_a_new_check_reaches_finished_records_and_taking_it_out_lets_them_go(cast):
    cast.upload(line())
    approve(cast)
    declare(cast, "count(parties) > 2")
    assert (failed(cast), finished(cast)) == (["The count of parties is 2, but should be over 2."], {})
    declare(cast)
    assert (failed(cast), finished(cast)) == ([], {"a": RECORD})


@pytest.mark.parametrize("how", ["mended", "removed", "erased"])
def test_a_repeat_waits_until_the_first_is_out_of_its_way(cast, how):
    declare(cast, "unique(law, signed)")
    cast.upload(line(), line(id="b"), line(changed(law="Texas"), "c"))
    assert (sorted(finished(cast)), waiting(cast, "b")) == (["a", "c"], {"/law", "/signed"})
    assert "has the same law and signed" in approve(cast, id="b").text
    if how == "mended":
        decide(cast, "law", "adjust", value="Utah")
    elif how == "removed":
        send(cast, "POST", "/removals", {"documents": ["a"]})
    else:
        send(cast, "DELETE", "/documents/a")
    cast.work()
    assert ("b" in finished(cast), ComparedValue.objects.count()) == (True, 2 + (how == "mended"))


def test_a_bad_rule_is_refused_with_its_place(cast):
    reply = send(
        cast, "PUT", "/schema", {"properties": {"net": {"type": "number"}}, "x-checks": ["net > totl"]}
    )
    assert (reply.status_code, "at character 7: there is no field totl" in reply.text) == (422, True)


def test_a_reason_holds_through_every_renaming_of_its_fields(cast):
    def rename(old, new):
        cast.outcome(send(cast, "PATCH", f"/labels/{old}", {"name": new}))
        return {one["id"] for one in exported(cast, "/exports/records?finished=true", schema={})}

    cast.upload(line(WRONG), line(WRONG, "b"))
    made = approve(cast, despite="Tax is withheld.")
    assert rename("rent.total", "rent.Brutto") == {"a"}
    approve(cast, id="b", despite="Here too.")
    assert rename("rent.net", "rent.net sum") == rename("rent.Brutto", "rent.total") == {"a", "b"}
    undo(cast, made)
    assert (len(failed(cast)), failed(cast, "b")) == (1, [])
