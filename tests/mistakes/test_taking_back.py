"""Taking back an import, and removing documents."""

import io
import random

import pytest

from reviewapp.documents.models import Document
from reviewapp.exports.datasets.versions import freeze
from reviewapp.imports.uploads import ImportOptions, start_import
from reviewapp.operations.ledger import run_next
from reviewapp.removal.holds import set_hold
from tests.cast import marked
from tests.erasure.test_erasing import MARKER, tables_holding

TEXT = "Pay $5 million now, USD 6 soon and $7 later."
FIRST = marked(TEXT, "$5", "$7", id="a")
SECRET = marked(f"{MARKER} owes $8.", "$8", id="b")


def test_the_project_is_as_it_was_and_the_ids_are_free(cast, admin):
    cast.upload(FIRST)
    before = admin.sees()
    wrong = cast.upload(
        marked("Wrong column.", "Wrong", label="TYPO", id="b"), {"id": "c", "text": "USD 9"}, add_labels=True
    )
    assert admin.take_back(wrong)["documents"] == 2
    assert admin.sees() == before
    assert admin.ask("DELETE", f"/api/v1/imports/{wrong.id}").status_code == 409
    assert cast.upload(SECRET).imported == 1


LATER = {
    "predictions": (marked(TEXT, "$5 million", "soon", id="a", confidence=0.99), {}),
    "another model": (marked(TEXT, "now", "$7 later", id="a"), {"model": "v2"}),
    "the same model": (marked(TEXT, "now", id="a"), {"model": "v1"}),
    "truth": (marked(TEXT, "$5 million", "now", id="a"), {"truth": True}),
    "all the truth": (marked(TEXT, "soon", id="a"), {"truth": True, "complete": True}),
    "a bad reply": ({"id": "a", "text": TEXT, "output": "{{{"}, {}),
}


@pytest.mark.parametrize("later", LATER)
def test_what_it_replaced_in_an_earlier_document_comes_back(cast, admin, later):
    cast.upload({"id": "a", "text": TEXT})
    cast.upload(FIRST, model="v1")
    before = admin.sees()
    line, options = LATER[later]
    upload = cast.upload(line, **options)
    assert admin.sees() != before
    assert admin.take_back(upload)["staying"] == 1
    assert admin.sees() == before
    assert cast.upload(line, **options).imported == 1


@pytest.mark.parametrize("seed", range(60))
def test_taking_back_imports_in_any_order_leaves_the_first(cast, admin, seed):
    chance = random.Random(seed)
    cast.upload(FIRST, model="v1")
    before = admin.sees()
    uploads = [cast.upload(line, **options) for line, options in chance.sample(list(LATER.values()), 4)]
    for upload in chance.sample(uploads, 4):
        admin.take_back(upload)
    assert admin.sees() == before


def test_a_document_stays_while_another_import_needs_it_and_so_does_a_decision(cast, admin):
    first = cast.upload(FIRST)
    cast.decide()
    second = cast.upload(marked(TEXT, "soon", id="a"), truth=True)
    admin.take_back(first)
    assert cast.spans() == [("$5", "verified"), ("soon", "verified")]
    assert admin.take_back(second)["documents"] == 1


def test_an_import_under_way_is_stopped_and_restoring_it_finishes_the_work(cast, admin):
    file = io.BytesIO(b"Pay USD 5.")
    upload = start_import(
        project=cast.project, user=cast.admin, file=file, name="a.txt", options=ImportOptions()
    )
    run_next("work")
    upload.jobs.update(turn=9)
    removed = admin.take_back(upload)
    assert (cast.counts()["documents"], cast.spans()) == (0, [])
    admin.restore(removed)
    assert (cast.counts()["pending"], cast.spans()) == (0, [("USD 5", "auto_accepted")])


def test_removed_documents_come_back_with_their_decisions_and_frozen_datasets_never_change(cast, admin):
    cast.upload(FIRST, SECRET)
    cast.decide()
    freeze(project=cast.project, user=cast.admin, name="gold")
    before, frozen = admin.sees(), admin.export("/datasets/gold/1/export")
    preview = admin.ask("POST", "/removals?preview=true", {"documents": ["a"]}).json()
    assert (preview["decisions"], preview["datasets"]) == ({"reviewer-a": 1}, ["gold, version 1"])

    removed = admin.do("POST", "/removals", {"documents": ["a"]})
    assert (cast.spans(), cast.counts()["open_items"]) == ([("$8", "needs_review")], 1)
    assert admin.export("/datasets/gold/1/export") == frozen
    last = admin.ask("GET", "/changes").json()["changes"][-1]
    assert (last["type"], last["data"]["document_id"]) == ("span.withdrawn", "a")
    admin.restore(removed)
    assert admin.sees() == before
    assert [row["state"] for row in admin.ask("GET", "/removals").json()["results"]] == ["restored"]


def test_a_restored_document_meets_the_project_as_it_is_now(cast, admin):
    cast.upload(marked(TEXT, "USD 6", id="a", confidence=0.92), SECRET)
    removed = admin.do("POST", "/removals", {"documents": ["a", "b"]})
    admin.do("PATCH", "/labels/MONEY", {"name": "SUM"})
    cast.configure(threshold=0.95)
    cast.upload({"id": "b", "text": "Another."})
    assert admin.restore(removed)["left"] == 1
    assert cast.next().item.span.label == "SUM"
    assert cast.spans() == [("USD 6", "needs_review")]


@pytest.mark.parametrize("how", ["the removal", "the id"])
def test_erasure_reaches_a_removed_document(cast, admin, how):
    cast.upload(SECRET, FIRST)
    cast.decide()
    freeze(project=cast.project, user=cast.admin, name="gold")
    removal = admin.do("POST", "/removals", {"documents": ["b"]})
    if how == "the id":
        assert admin.ask("DELETE", "/documents/b").status_code == 200
        assert admin.restore(removal)["documents"] == 0
    else:
        admin.do("POST", f"/removals/{removal['removal']}/erase")
    assert tables_holding(MARKER) == set()


def test_a_hold_or_an_unknown_id_stops_all_of_it(cast, admin):
    upload = cast.upload(FIRST, SECRET)
    assert "'z'" in admin.ask("POST", "/removals", {"documents": ["a", "z"]}).json()["detail"]
    set_hold(project=cast.project, user=cast.admin, held=True, document_id=Document.objects.get(name="b").id)
    assert admin.ask("POST", "/removals", {"documents": ["a", "b"]}).status_code == 409
    assert admin.ask("DELETE", f"/api/v1/imports/{upload.id}").status_code == 409
    assert "under a legal hold" in cast.browser().get(f"/projects/deals/imports/{upload.id}/take-back/").text
    assert cast.counts()["documents"] == 2


def test_the_page_removes_the_matches_that_it_showed_and_no_later_one(cast):
    cast.upload(FIRST, SECRET)
    page = "/projects/deals/documents/remove/?all&q=million"
    preview = cast.browser().get(page)
    cast.upload({"text": "Another million."})
    assert "Removed 1 document, with 2 values." in cast.finish(page, {"last": preview.context["last"]}).text
    assert "Restore" in cast.browser().get("/projects/deals/settings/removed/").text
    assert cast.counts()["documents"] == 2


def test_a_withdrawn_version_keeps_its_bytes(cast, admin):
    cast.upload(FIRST, SECRET, truth=True)
    dataset = freeze(project=cast.project, user=cast.admin, name="gold")
    frozen = admin.export("/datasets/gold/1/export")
    admin.do("DELETE", "/datasets/gold/1")
    assert admin.ask("GET", "/datasets/gold/1/export").status_code == 409
    assert (
        "gold was withdrawn"
        in cast.browser().get(f"/projects/deals/quality/evaluation/?dataset={dataset.id}").text
    )
    cast.finish("/projects/deals/exports/datasets/gold/1/", {"reinstate": ""})
    assert admin.export("/datasets/gold/1/export") == frozen
    admin.do("DELETE", "/datasets/gold/1")
    admin.ask("DELETE", "/documents/b")
    assert [bool(row["withdrawn_at"]) for row in admin.ask("GET", "/datasets").json()] == [True, True]
    assert admin.ask("POST", "/datasets/gold/1/reinstate").status_code == 409
