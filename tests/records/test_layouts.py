"""A project reads the next document of a layout as a person corrected the last."""

import json
import re

import pytest

from extraction.engines.invoices.record import RECORD
from reviewapp.documents.models import Document
from reviewapp.exports.evidence.replay import replay
from reviewapp.projects.policies import revise_policy, with_threshold
from reviewapp.review.checks import in_front
from reviewapp.review.filters import open_items
from reviewapp.runs.batches import start_rerun
from reviewapp.runs.models import Call, Layout, Pass
from reviewapp.runs.tasks import watch_layouts
from tests.records.leases import approve, declare, document, send, undo, waiting
from tests.records.screen import Screen
from tests.scripted_llm import ScriptedLlm, answer
from tests.servers import wait_for
from tests.vouchers import voucher
from tests.workbench.test_workbench import call, cards


@pytest.fixture
def cast(cast):
    cast.configure(engines={"invoices": {}})
    declare(cast, schema=RECORD)
    yield cast
    assert replay(cast.project).matches


def follow(cast):
    watch_layouts()
    cast.work()


def upload(cast, *numbers):
    cast.upload(*(voucher(number, rows=1 + number % 4)[0] for number in numbers))
    follow(cast)


def right(number):
    return voucher(number, rows=1 + number % 4)[1]


def correct(cast, number, **changes):
    reply = approve(cast, right(number) | changes, f"v{number}")
    assert reply.status_code == 200, reply.text
    return reply


def is_right(cast, number):
    return document(cast, f"v{number}")["record"]["date"] == right(number)["date"]


def test_waiting_and_later_documents_are_read_as_one_was_corrected_until_that_is_undone(cast):
    upload(cast, 1, 2)
    assert not is_right(cast, 2)
    reply = correct(cast, 1)
    cast.upload(voucher(3, rows=4)[0])
    assert document(cast, "v3")["record"] == right(3)
    follow(cast)
    assert document(cast, "v2")["record"] == right(2)
    assert waiting(cast, "v2") & {"/date", "/total"} == {"/date"}
    undo(cast, reply)
    cast.upload(voucher(4, rows=1)[0])
    assert not is_right(cast, 4)
    follow(cast)
    assert not any(is_right(cast, number) for number in (1, 2, 3))


def test_imported_truth_teaches_and_a_renamed_field_goes_on(cast):
    line, record = voucher(1)
    cast.upload(line | {"record": record}, truth=True)
    follow(cast)
    renamed = send(cast, "PATCH", "/labels/date", {"name": "booked"})
    assert renamed.status_code in (200, 202), renamed.text
    cast.work()
    upload(cast, 2)
    assert document(cast, "v2")["record"]["booked"] == right(2)["date"]


def test_a_removed_example_teaches_again_once_restored_and_an_erased_one_leaves_nothing(cast):
    upload(cast, 1, 2)
    correct(cast, 1)
    follow(cast)

    def remove():
        return cast.outcome(send(cast, "POST", "/removals", {"documents": ["v1"]}))["result"]["removal"]

    removal = remove()
    follow(cast)
    assert not is_right(cast, 2)
    send(cast, "POST", f"/removals/{removal}/restore")
    cast.work()
    follow(cast)
    assert is_right(cast, 2)
    erased = send(cast, "POST", f"/removals/{remove()}/erase")
    assert erased.status_code in (200, 202), erased.text
    cast.work()
    assert [row.document.name for row in Layout.objects.all()] == ["v2"]
    follow(cast)
    assert not is_right(cast, 2)


def test_what_someone_holds_is_left_until_it_is_dealt_again(cast):
    upload(cast, 1, 2, 3, 4)
    screen = Screen(cast)
    first, second = screen.cards
    assert (first["alike"], second["alike"]) == ([], [first["document"]])
    correct(cast, 4)
    follow(cast)
    assert [is_right(cast, number) for number in (1, 2, 3)] == [False, False, True]
    [dealt] = cards("".join(call(screen.client, "more", held=[first["id"]]).json()["cards"]))
    assert dealt["id"] == second["id"]
    assert [is_right(cast, number) for number in (1, 2)] == [False, True]


def test_documents_with_the_statements_checks_are_read_again_and_home_counts_those(committing, monkeypatch):
    cast = committing
    monkeypatch.setattr(Document, "split", "train")
    cast.configure(engines={"invoices": {}})
    declare(cast, schema=RECORD)
    revise_policy(project=cast.project, user=cast.admin, spot_check_rate=0.02, **with_threshold(None))
    upload(cast, *range(1, 24))
    assert in_front(cast.project).count() > 50
    page = " ".join(cast.browser().get("/projects/deals/").text.split())
    said = re.search(
        r"Review has (\d+) questions: (\d+) values wait, and (\d+) accepted ones were drawn", page
    )
    assert int(said[1]) == int(said[2]) + int(said[3]) == open_items(cast.project).count()
    assert "at random to show that at most 5% of the rest are wrong" in page
    correct(cast, 1)
    follow(cast)
    assert all(is_right(cast, number) for number in range(2, 24))


def test_a_corrected_invoice_leaves_the_signs_of_a_credit_note_alone(cast, monkeypatch):
    monkeypatch.setattr(Document, "split", "train")
    note = voucher(2)[0]
    cast.upload(note | {"text": note["text"].replace("\n\n", "\nCredit note\n", 1)})
    lines = document(cast, "v2")["record"]["lines"]
    upload(cast, 1)
    correct(cast, 1)
    follow(cast)
    start_rerun(project=cast.project, user=cast.admin)
    cast.work()
    assert is_right(cast, 2)
    assert (lines[0]["amount"], document(cast, "v2")["record"]["lines"]) == (-24, lines)
    assert not any(pointer.startswith("/lines") for pointer in waiting(cast, "v2"))


def test_a_document_is_never_read_from_its_own_answers(cast):
    upload(cast, 1)
    correct(cast, 1)
    follow(cast)
    start_rerun(project=cast.project, user=cast.admin)
    cast.work()
    engines = {name for own in Document.objects.get().predictions.all() for name in own.engines}
    assert "layouts" not in engines
    assert is_right(cast, 1)


def test_no_document_of_the_test_split_is_read_from_another(cast, monkeypatch):
    monkeypatch.setattr(Document, "split", "test")
    upload(cast, 1, 2)
    correct(cast, 1)
    follow(cast)
    assert not is_right(cast, 2)


def test_approvals_that_teach_nothing_new_have_nothing_read_again(cast, monkeypatch):
    monkeypatch.setattr(Document, "split", "train")
    upload(cast, *range(1, 8))
    passes = []
    for number in range(1, 7):
        correct(cast, number)
        follow(cast)
        passes.append(Pass.objects.filter(document__name="v7").latest("id").id)
    assert len(set(passes)) == 2
    assert is_right(cast, 7)


def test_far_down_the_queue_a_document_waits_for_twice_as_many_lessons(cast, monkeypatch):
    monkeypatch.setattr(Document, "split", "train")
    monkeypatch.setattr("reviewapp.runs.layouts.rereading._NEAREST", 1)
    monkeypatch.setattr("reviewapp.runs.layouts.learning.is_news", lambda *_: True)
    upload(cast, *range(1, 10))
    read = []
    for number in range(1, 8):
        correct(cast, number)
        follow(cast)
        read.append(Layout.objects.get(document__name="v9").lessons_read)
    assert read == [1, 2, 3, 3, 3, 6, 6]
    assert Layout.objects.get(document__name="v8").lessons_read == 7


def test_what_a_language_model_had_wrongly_accepted_comes_back_and_it_is_not_asked_again(
    committing, monkeypatch
):
    cast, day = committing, {"type": ["string", "null"], "format": "date"}
    with ScriptedLlm(json.dumps({"date": answer("2027-02-03", "03 February 2027")})) as server:
        server.configure(monkeypatch)
        cast.configure(engines={"llm": {}})
        declare(cast, schema={"properties": {"date": day}})
        monkeypatch.setattr(Document, "split", "train")
        upload(cast, 1, 2)
        asked = len(server.requests), Call.objects.count()
        assert approve(cast, {"date": right(1)["date"]}, "v1").status_code == 200
        follow(cast)
        assert is_right(cast, 2)
        assert waiting(cast, "v2") == {"/date"}
        assert (len(server.requests), Call.objects.count()) == asked


def test_real_workers_read_the_next_document_after_an_approval(stack):
    api, (first, record), (second, wanted) = stack.api, voucher(1), voucher(2, rows=5)
    project = {"slug": "vouchers", "schema": RECORD, "engines": ["invoices"], "spot_check_rate": 0}
    api.post("/projects", json=project).raise_for_status()
    lines = "".join(json.dumps(line) + "\n" for line in (first, second))
    api.post("/projects/vouchers/imports", files={"file": ("vouchers.jsonl", lines)}).raise_for_status()
    address = "/projects/vouchers/documents/v2"
    wait_for(lambda: api.get(address).is_success, "the import")
    stack.processed("vouchers")
    assert api.get(address).json()["record"] != wanted
    api.post("/projects/vouchers/approvals", json={"document_id": "v1", "record": record}).raise_for_status()
    wait_for(lambda: api.get(address).json()["record"] == wanted, "the second reading")
