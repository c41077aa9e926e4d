"""Removals are marks, so they can be made and lifted in any order, with other work in between."""

import io
import json
import zipfile
from itertools import permutations

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from reviewapp.cli import main
from reviewapp.documents.models import Document
from tests.cast import marked
from tests.mistakes.conftest import API

NOTE = "Take aspirin, and never heparin."
ORDERS = list(permutations(range(2)))


@pytest.mark.parametrize("back", ORDERS)
@pytest.mark.parametrize("away", ORDERS)
def test_two_imports_that_added_a_label_come_back_with_their_decisions(cast, admin, away, back):
    lines = [marked(f"{NOTE} {n}", "aspirin", "heparin", label="Drug", id=f"d{n}") for n in range(2)]
    uploads = [cast.upload(line, name=f"{line['id']}.jsonl", add_labels=True) for line in lines]
    for action in ("accept", "reject") * 2:
        cast.decide(action)
    before = admin.sees()
    removals = {n: admin.take_back(uploads[n]) for n in away}
    for n in back:
        admin.restore(removals[n])
    assert admin.sees() == before
    cast.upload(marked(lines[0]["text"], "heparin", label="Drug", id="d0", confidence=0.99), model="later")
    assert cast.spans() == [("aspirin", "verified"), ("heparin", "rejected")] * 2


def test_decisions_on_a_restored_label_win_over_the_spans_of_the_one_that_was_added_again(cast, admin):
    cast.upload({"id": "a", "text": "Pay $5 now and $6 later."})
    for span, action in zip(
        admin.api.get(f"{API}/spans").json()["results"], ("accept", "reject"), strict=True
    ):
        admin.ask("POST", f"/api/v1/spans/{span['id']}/decision", {"action": action})
    removed = admin.do("DELETE", "/labels/MONEY")
    admin.ask("PUT", "/labels/MONEY", {"value_type": "money"})
    admin.ask("POST", "/rerun")
    cast.work()
    assert cast.spans() == [("$5", "auto_accepted"), ("$6", "auto_accepted")]
    admin.restore(removed)
    assert cast.spans() == [("$5", "verified"), ("$6", "rejected")]


def test_taking_back_a_file_leaves_the_documents_that_its_mended_copy_also_brought(cast, admin):
    lines = [json.dumps({"id": f"d{n}", "text": f"Pay ${n}."}) for n in range(6)]
    first = cast.upload(data="\n".join([*lines[:5], "{oops"]).encode())
    second = cast.upload(data="\n".join(lines).encode())
    admin.take_back(first)
    assert cast.counts()["documents"] == 6
    admin.take_back(second)
    assert cast.counts()["documents"] == 0


def test_truth_that_was_taken_back_does_not_return_with_its_label(cast, admin):
    cast.upload({"id": "a", "text": NOTE})
    truth = cast.upload(marked(NOTE, "heparin", label="ORG", id="a"), truth=True)
    removed = admin.do("DELETE", "/labels/ORG")
    admin.take_back(truth)
    admin.restore(removed)
    assert cast.spans() == []


def test_a_frozen_dataset_scores_the_same_after_a_rename(cast, admin, tmp_path, capsys):
    cast.upload(marked(NOTE, "aspirin", label="ORG", id="a"))
    cast.decide("accept")
    assert admin.ask("POST", "/datasets", {"name": "gold"}).status_code == 201
    frozen = admin.export("/datasets/gold/1/export")
    admin.do("PATCH", "/labels/ORG", {"name": "Firm"})
    admin.do("PATCH", "/labels/Firm", {"name": "Drug"})
    assert admin.export("/datasets/gold/1/export") == frozen
    (tmp_path / "gold.jsonl").write_bytes(frozen)
    (tmp_path / "found.jsonl").write_bytes(admin.export("/exports/predictions"))
    main(["evaluate", str(tmp_path / "gold.jsonl"), str(tmp_path / "found.jsonl"), "--json"])
    report = json.loads(capsys.readouterr().out)
    assert (list(report["labels"]), report["exact"]["f1"]) == (["Drug"], 1)


def test_a_sheet_that_is_exported_during_a_rename_keeps_the_column(cast, admin):
    admin.ask("PUT", "/labels/Drug", {"field": "one"})
    cast.upload(marked(NOTE, "aspirin", label="Drug", id="a", confidence=0.99))
    streamed = admin.api.get(f"{API}/exports/sheet?format=csv")
    admin.do("PATCH", "/labels/Drug", {"name": "Medicine"})
    assert streamed.getvalue().decode("utf-8-sig").splitlines()[1] == '"a","aspirin"'


def test_the_same_bytes_are_one_document_under_any_name(cast):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("notes/a.txt", NOTE)
    uploads = [
        cast.upload(name=name, data=data)
        for name, data in [
            ("notes.zip", packed.getvalue()),
            ("a.txt", NOTE.encode()),
            ("b.txt", NOTE.encode()),
        ]
    ]
    assert [(upload.imported, upload.duplicates) for upload in uploads] == [(1, 0), (0, 1), (0, 1)]


def test_pasted_spaces_make_no_document(cast):
    reply = cast.finish("/projects/deals/imports/", {"text": "   "})
    assert (cast.counts()["documents"], cast.project.imports.count(), reply.status_code < 500) == (0, 0, True)


@pytest.mark.parametrize("how", ["removed", "taken back"])
def test_known_values_do_not_bring_back_a_document_and_erasing_its_removal_erases_it(cast, admin, how):
    admin.ask("PUT", "/labels/Drug", {"field": "one"})
    upload = cast.upload({"id": "a", "text": NOTE})
    table = SimpleUploadedFile("known.csv", b"id,Drug\na,aspirin")
    admin.api.post(f"{API}/known-values", {"file": table})
    removed = (
        admin.do("POST", "/removals", {"documents": ["a"]}) if how == "removed" else admin.take_back(upload)
    )
    assert (cast.counts()["documents"], cast.spans()) == (0, [])
    admin.do("POST", f"/removals/{removed['removal']}/erase")
    assert not Document.objects.filter(text__contains="aspirin").exists()


def test_a_removed_document_is_not_called_erased_and_an_erasure_names_its_removed_copy(cast, admin):
    cast.upload(marked(NOTE, "aspirin", label="ORG", id="a"))
    span = cast.decide("accept").answer_id
    admin.do("POST", "/removals", {"documents": ["a"]})
    for page in ("audit/", f"audit/spans/{span}/"):
        text = cast.browser().get(f"/projects/deals/{page}", follow=True).text
        assert ("removed" in text, "erased" in text.partition("<tbody")[2]) == (True, False)
    cast.upload({"id": "a", "text": NOTE + " Again."})
    again = Document.objects.get(state="done")
    assert "1 removed copy" in cast.browser().get(f"/projects/deals/documents/{again.id}/erase/").text
    admin.ask("DELETE", "/documents/a")
    assert not Document.objects.filter(text__contains="aspirin").exists()


@pytest.mark.parametrize("truth", [False, True])
def test_an_undo_does_not_bring_back_what_was_taken_back_after_the_decision(cast, admin, truth):
    cast.upload({"id": "a", "text": NOTE})
    upload = cast.upload(marked(NOTE, "heparin", label="ORG", id="a", confidence=0.99), truth=truth)
    [span] = admin.api.get(f"{API}/spans").json()["results"]
    made = admin.ask("POST", f"/api/v1/spans/{span['id']}/decision", {"action": "reject"}).json()
    removal = admin.take_back(upload)
    assert admin.ask("POST", f"/api/v1/decisions/{made['id']}/undo").status_code == 200
    assert cast.spans() == []
    admin.restore(removal)
    assert cast.spans() == [("heparin", "verified" if truth else "auto_accepted")]


def test_a_span_that_a_person_moved_onto_imported_truth_outlasts_that_truth(cast, admin):
    cast.upload(marked(NOTE, "aspirin", label="ORG", id="a"))
    truth = cast.upload(marked(NOTE, "heparin", label="ORG", id="a"), truth=True)
    cast.decide("adjust", start=NOTE.index("heparin"), end=NOTE.index("."))
    admin.take_back(truth)
    assert cast.spans() == [("heparin", "verified")]


def test_a_waiting_span_with_a_persons_link_is_still_asked_about_after_a_surer_model(cast, admin):
    def predicted(confidence):
        return marked(NOTE, "aspirin", "heparin", label="ORG", id="a", confidence=confidence)

    cast.upload(predicted(0.5))
    admin.ask("PUT", "/relation-types/not", {"from": ["ORG"], "to": ["ORG"]})
    first, second = (span["id"] for span in admin.api.get(f"{API}/spans").json()["results"])
    admin.ask("POST", "/relations", {"from": first, "to": second, "label": "not"})
    cast.upload(predicted(0.99), model="surer")
    assert cast.spans() == [("aspirin", "needs_review"), ("heparin", "needs_review")]
    for span in (first, second):
        admin.ask("POST", f"/api/v1/spans/{span}/decision", {"action": "accept"})
    assert [link["status"] for link in json.loads(admin.export("/exports/eval"))["relations"]] == ["verified"]
