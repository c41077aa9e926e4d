"""Starting, watching and cancelling operations, with a correction applied everywhere as the long work."""

from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from reviewapp.audit.models import Event
from reviewapp.exports.evidence.replay import replay
from reviewapp.exports.models import Dataset
from reviewapp.operations import ledger, work
from reviewapp.operations.models import Job
from reviewapp.review import bulk, operations
from reviewapp.review.models import Decision
from tests.cast import marked
from tests.servers import Stack, wait_for

API = "/api/v1/projects/deals"
ASYNC = {"Prefer": "wait=5, respond-async"}
LOTS = [marked(f"Lot {n} is $1.2 million.", "$1.2", id=f"lot-{n}") for n in range(151)]


def freeze(cast, name="gold", **headers):
    return cast.api().post(f"{API}/datasets", {"name": name}, "application/json", headers=headers)


@pytest.fixture
def decided(cast):
    cast.upload(LOTS[0])
    cast.decide()
    return cast


@pytest.fixture
def rejecting(cast):
    """The address of an operation that will reject 150 spans, in two steps."""
    cast.upload(*LOTS)
    reply = cast.api(cast.reviewer).post(f"/api/v1/decisions/{cast.decide('reject').id}/everywhere")
    return reply["Location"]


def after_one_step(monkeypatch, event):
    give_way = work.Work.give_way
    monkeypatch.setattr(
        work.Work, "give_way", lambda self: event() if self.operation.done else give_way(self)
    )


def test_a_released_route_starts_an_operation_only_when_asked_and_gives_the_same_result(decided):
    at_once, later = freeze(decided), decided.outcome(freeze(decided, **ASYNC))
    assert (at_once.status_code, later["kind"], later["state"]) == (201, "dataset.freeze", "done")
    assert later["result"] == decided.api().get(f"{API}/datasets/gold/2").json()
    assert later["result"]["content_hash"] == at_once.json()["content_hash"]
    replayed = decided.outcome(decided.api().get(f"{API}/replay", headers=ASYNC))
    assert replayed["result"] == decided.api().get(f"{API}/replay").json()


def test_a_repeated_key_starts_nothing_more(decided):
    headers = ASYNC | {"Idempotency-Key": "once"}
    assert freeze(decided, **headers).json() == freeze(decided, **headers).json()
    assert freeze(decided, "silver", **headers).status_code == 422
    decided.work()
    assert Dataset.objects.count() == 1


def test_a_refusal_becomes_the_cause(cast):
    failed = cast.outcome(freeze(cast, **ASYNC))
    assert (failed["state"], failed["result"]) == ("failed", None)
    assert "nothing to freeze" in failed["error"]
    assert not Job.objects.exists()


def test_one_that_is_cancelled_before_it_begins_changes_nothing(decided):
    address = freeze(decided, **ASYNC)["Location"]
    assert decided.api(decided.auditor).delete(address).status_code == 403
    assert decided.api().delete(address).json()["state"] == "cancelled"
    decided.work()
    assert not Dataset.objects.exists()
    assert "Nothing was changed" in decided.browser().get(f"{address.removeprefix('/api/v1')}/").text


def test_one_that_is_cancelled_on_the_way_keeps_its_finished_steps(cast, rejecting, monkeypatch):
    after_one_step(monkeypatch, lambda: cast.api().delete(rejecting))
    cast.work()
    seen = cast.api(cast.reviewer).get(rejecting).json()
    assert (seen["state"], seen["done"], seen["total"]) == ("cancelled", 100, 150)
    assert cast.counts()["rejected"] == 101
    assert cast.api(cast.second).get(rejecting).status_code == 404


def test_another_worker_goes_on_where_a_dead_one_stopped(cast, rejecting, monkeypatch):
    def die():
        raise OperationalError

    with monkeypatch.context() as dying:
        after_one_step(dying, die)
        dying.setattr(ledger.connection, "close", lambda: None)
        cast.work()
    assert cast.counts()["rejected"] == 101
    Job.objects.update(heartbeat=timezone.now() - timedelta(hours=1))
    ledger.sweep()
    cast.work()
    seen = cast.api().get(rejecting).json()
    assert (seen["state"], seen["done"], seen["result"]["spans"]) == ("done", 150, 150)
    assert Event.objects.filter(action="decision.reject").count() == 151
    assert cast.api().delete(rejecting).status_code == 409


def test_one_undo_takes_back_a_correction_that_was_applied_everywhere(cast, rejecting):
    cast.work()
    first = cast.api().get(rejecting).json()["result"]["decision"]
    undo = f"/api/v1/decisions/{first}/undo"
    assert cast.api(cast.second).post(undo, headers=ASYNC).status_code == 403
    assert cast.outcome(cast.api(cast.reviewer).post(undo, headers=ASYNC))["result"]["spans"] == 150
    assert (cast.counts()["rejected"], cast.counts()["open_items"]) == (1, 150)
    assert "Nothing is left" in cast.outcome(cast.api().post(undo, headers=ASYNC))["error"]
    assert replay(cast.project).matches


def test_a_page_undoes_by_key_a_correction_that_is_still_being_applied(cast, monkeypatch):
    monkeypatch.setattr(operations, "MANY", 10)
    cast.upload(*LOTS)
    browser = cast.browser(cast.reviewer)
    browser.post(f"/projects/deals/queue/apply/{cast.decide('reject').id}/", {"everywhere": "", "key": "all"})

    def undo():
        body, key = {"action": "undo", "of": "all"}, {"Idempotency-Key": "u"}
        reply = browser.post("/projects/deals/review/decision/", body, "application/json", headers=key)
        assert reply.status_code == 200, reply.text

    after_one_step(monkeypatch, undo)
    cast.work()
    undo()  # As after a lost reply.
    assert Decision.objects.filter(action="undo").count() == 100
    assert (cast.counts()["rejected"], cast.counts()["open_items"]) == (1, 150)
    assert replay(cast.project).matches


def test_the_preview_offers_every_match_when_they_are_more_than_a_page(cast, monkeypatch):
    monkeypatch.setattr(bulk, "MOST", 2)
    cast.upload(*LOTS[:5], marked("It is $1.2 millionaire.", "$1.2"))
    page = f"/projects/deals/queue/apply/{cast.decide('adjust', end=21).id}/"
    assert "every match" in cast.browser().get(page).text
    assert "4 values adjusted in bulk" in cast.finish(page, {"everywhere": ""}).text
    assert cast.spans() == [("$1.2 million", "verified")] * 5 + [("$1.2", "needs_review")]


def test_reading_a_document_and_undoing_that_take_a_few_statements(cast, django_assert_max_num_queries):
    prices = [f"${n}.50" for n in range(300)]
    cast.upload(marked(" or ".join(prices), *prices, id="list", confidence=0.99))
    api = cast.api(cast.reviewer)
    reply = api.post(f"{API}/readings", {"document_id": "list"}, "application/json")
    with django_assert_max_num_queries(40):
        cast.work()
    assert cast.outcome(reply)["result"]["spans"] == cast.counts()["verified"] == 300
    with django_assert_max_num_queries(40):
        api.post(f"/api/v1/decisions/{Decision.objects.get(action='complete').id}/undo")
    assert cast.counts()["auto_accepted"] == 300
    assert replay(cast.project).matches


def test_an_operation_survives_a_restart(tmp_path):
    with Stack(tmp_path / "data") as stack:
        stack.api.post("/projects", json={"slug": "deals", "labels": ["MONEY"], "spot_check_rate": 0})
        stack.api.post(
            "/projects/deals/documents",
            json={"documents": [marked(f"Lot {n} is $5.", "$5") for n in range(1500)]},
        )
        stack.processed("deals")
        item = stack.api.post("/projects/deals/queue/next").json()
        decision = stack.api.post(f"/items/{item['id']}/decision", json={"action": "reject"}).json()
        started = stack.api.post(f"/decisions/{decision['id']}/everywhere").json()
        address = f"/operations/{started['operation']}"
        stack.stop()
        stack.start()
        wait_for(lambda: stack.api.get(address).json()["state"] == "done", "the operation")
        assert stack.api.get(address).json()["result"]["spans"] == 1499
        assert stack.api.get("/projects/deals/replay").json()["matches"]
