"""A known supplier's new IBAN holds its invoice back."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from reviewapp.documents.texts import documents_of
from reviewapp.exports.evidence.replay import replay
from reviewapp.operations.ledger import run_next
from reviewapp.operations.models import Job
from reviewapp.review import compared_values
from reviewapp.review.models import ComparedValue
from reviewapp.review.record_checks import kept_with_a_reason
from tests.records.leases import approve, decide, declare, send, undo, waiting
from tests.records.suppliers import NEW, OLD, REASON, RULE, SCHEMA, THIRD, failed, held, invoice


@pytest.fixture
def cast(committing):
    declare(committing, RULE, schema=SCHEMA)
    yield committing
    assert replay(committing.project).matches


def take_back(cast, id):
    return cast.outcome(send(cast, "POST", "/removals", {"documents": [id]}))["result"]["removal"]


def test_a_new_iban_waits_and_says_what_to_do(cast):
    cast.upload(invoice("a"), invoice("b", NEW), invoice("c"), invoice("d", NEW, "Bolt plc", "GB123"))
    assert (held(cast), waiting(cast, "b")) == ("b", {"/iban"})
    assert failed(cast, "b") == [
        "This IBAN is new for this seller. The document “a” had a different one. "
        "Before you pay, check it with the supplier by a phone number that you already know."
    ]
    assert (approve(cast, id="b").status_code, decide(cast, "iban", "accept", "b").status_code) == (422, 422)
    decide(cast, "iban", "adjust", "b", value=OLD)
    assert held(cast) == ""


@pytest.mark.parametrize("confirmed", "bc")
def test_a_reason_makes_it_a_second_account_until_it_is_undone(cast, confirmed):
    cast.upload(invoice("a"), invoice("b", NEW))
    cast.upload(invoice("c", NEW))
    assert held(cast) == "b c"
    made = approve(cast, id=confirmed, despite=REASON)
    cast.upload(invoice("d", NEW), invoice("e"), invoice("f", THIRD))
    assert held(cast) == "f"
    assert len(kept_with_a_reason(cast.project, documents_of(cast.project))) == 1
    undo(cast, made)
    assert (waiting(cast, confirmed), held(cast)) == ({"/iban"}, "b c d f")


@pytest.mark.parametrize("field", ["iban", "seller"])
def test_a_second_account_stays_known_when_a_field_is_renamed(cast, field):
    cast.upload(invoice("a"), invoice("b", NEW), invoice("c", NEW), invoice("d", THIRD))
    made = approve(cast, id="b", despite=REASON)
    cast.outcome(send(cast, "PATCH", f"/labels/{field}", {"name": "other"}))
    assert held(cast) == "d"
    undo(cast, made)
    assert held(cast) == "b c d"


def test_a_reason_does_not_follow_the_iban_to_another_seller(cast):
    cast.upload(
        invoice("a", tax_id=None), invoice("b", THIRD, "Bolt plc", None), invoice("c", NEW, tax_id=None)
    )
    decide(cast, "iban", "accept", "c", comment=REASON)
    assert held(cast) == ""
    decide(cast, "seller", "adjust", "c", value="Bolt plc")
    assert held(cast) == "c"


def test_either_key_gives_the_supplier_away(cast):
    cast.upload(
        invoice("a"),
        invoice("b", NEW, "ACME G.m.b.H.", None),
        invoice("c", NEW, "Acme Trading", "DE 136-695-976"),
        invoice("d", NEW, "Acme Trading", None),  # Known only from an invoice that is held.
        invoice("e", OLD, "Acme Berlin"),
        invoice("f", None),
    )
    assert held(cast) == "b c d"
    assert failed(cast, "c")[0].startswith("This IBAN is new for this tax id.")


def test_mending_the_first_invoice_changes_what_is_usual(cast):
    cast.upload(invoice("a"), invoice("b", NEW), invoice("c"))
    made = decide(cast, "iban", "adjust", "a", value=NEW)
    assert held(cast) == "c"
    undo(cast, made)
    assert held(cast) == "b"


def test_a_restored_invoice_is_the_first_again(cast):
    cast.upload(invoice("a"), invoice("b", NEW), invoice("c"))
    removal = take_back(cast, "a")
    assert held(cast) == "c"
    send(cast, "POST", f"/removals/{removal}/restore")
    assert held(cast) == "b"


def test_nothing_is_left_of_an_erased_invoice(cast):
    cast.upload(invoice("a"), invoice("b"), invoice("c", NEW))
    send(cast, "DELETE", "/documents/a")
    assert (held(cast), "“b” had a different one" in failed(cast, "c")[0]) == ("c", True)
    send(cast, "DELETE", "/documents/b")
    assert (held(cast), set(ComparedValue.objects.values_list("document__name", flat=True))) == ("", {"c"})


@pytest.mark.parametrize("rule", [RULE, "unique(seller)"])
def test_an_invoice_that_went_while_the_check_was_off_holds_nothing_back(cast, rule):
    declare(cast, rule, schema=SCHEMA)
    cast.upload(invoice("a"), invoice("b", NEW))
    declare(cast, schema=SCHEMA)
    take_back(cast, "a")
    declare(cast, rule, schema=SCHEMA)
    assert held(cast) == ""


def queue_two_jobs(cast, monkeypatch):
    """One for an invoice with the old IBAN, and one for a later invoice with the new."""
    with monkeypatch.context() as patched:
        patched.setattr(type(cast), "work", lambda self: None)
        cast.upload(invoice("a"))
        cast.upload(invoice("b", NEW))
    while Job.objects.exclude(kind="process").exists():
        Job.objects.filter(kind="process").update(lane="io")
        run_next("work")
    Job.objects.update(lane="work")
    assert Job.objects.count() == 2


def test_the_order_of_import_counts_and_not_that_of_the_workers(cast, monkeypatch):
    queue_two_jobs(cast, monkeypatch)
    Job.objects.filter(id=Job.objects.earliest("id").id).update(turn=100)
    run_next("work")
    assert set(ComparedValue.objects.values_list("document__name", flat=True)) == {"b"}
    assert held(cast) == "b"


def test_of_two_workers_at_once_only_one_has_the_first_invoice(cast, monkeypatch):
    queue_two_jobs(cast, monkeypatch)
    both, lock = Barrier(2), compared_values._lock

    def lock_together(project):
        both.wait(60)
        lock(project)

    def work(_):
        try:
            return run_next("work")
        finally:
            connection.close()

    with monkeypatch.context() as patched, ThreadPoolExecutor(2) as pool:
        patched.setattr(compared_values, "_lock", lock_together)
        assert all(pool.map(work, "ab"))
    assert held(cast) == "b"
