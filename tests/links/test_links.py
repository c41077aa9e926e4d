"""Links and attributes in a project."""

import io
import json

import openpyxl
import pytest

from reviewapp.exports.evidence.replay import replay
from reviewapp.links.models import Description, Link
from reviewapp.review.journal import Context
from reviewapp.review.new_spans import NewSpan, split_span
from tests.contracts import prescription
from tests.scripted_llm import ScriptedLlm, boundaries, span

P = "/api/v1/projects/deals"
TEXT = "Give aspirin plus codeine 5 mg, not warfarin."


class Notes:
    def __init__(self, cast):
        self.cast, self.api = cast, cast.api()
        self.send("put", "labels/Drug", {})
        self.send("put", "relation-types/dose", {"from": ["Drug"], "to": ["DOSAGE"]})
        self.send("put", "attributes/negated", {"label": "Drug"})
        quotes = {"aspirin plus codeine": "Drug", "5 mg": "DOSAGE", "warfarin": "Drug"}
        spans = [{"text": quote, "label": label, "confidence": 0.99} for quote, label in quotes.items()]
        cast.upload({"id": "a", "text": TEXT, "spans": spans})
        self.drug, self.dose, self.other = (span["id"] for span in self.document()["spans"])

    def send(self, method, path, body, status=200):
        reply = getattr(self.api, method)(f"{P}/{path}", body, "application/json")
        assert reply.status_code == status, reply.text
        return reply.json()

    def document(self):
        return self.api.get(f"{P}/documents/a").json()

    def link(self, source, **more):
        return self.send("post", "relations", {"from": source, "to": self.dose, "label": "dose"} | more)[
            "decision_id"
        ]

    def undo(self, decision):
        return self.api.post(f"/api/v1/decisions/{decision}/undo").status_code

    def records(self):
        record = json.loads(self.api.get(f"{P}/exports/records").getvalue())
        texts = {span.get("id"): span["text"] for span in record["spans"]}
        assert replay(self.cast.project).matches
        return [(texts[link["from"]], texts[link["to"]]) for link in record.get("relations", ())]


@pytest.fixture
def notes(cast):
    return Notes(cast)


def test_the_nearest_partner_is_proposed_and_a_number_picks_another(notes):
    [proposed] = notes.document()["relations"]
    assert (proposed["from"], proposed["status"], notes.records()) == (notes.drug, "needs_review", [])
    assert notes.api.get(f"{P}/exports/records?finished=true").getvalue() == b""
    browser, page = notes.cast.browser(notes.cast.reviewer), "/projects/deals/links/"
    assert [name for _, name, _ in browser.get(page).context["offers"]] == [
        "aspirin plus codeine",
        "warfarin",
    ]
    form = {"key": "k", "link": proposed["id"], "kind": "dose", "source": notes.drug, "target": notes.dose}
    for _ in range(2):
        after = browser.post(page, form | {"partner": notes.other}, follow=True)
    assert (notes.records(), "No more links" in after.text) == ([("warfarin", "5 mg")], True)
    assert "belong to?" in browser.post(page, {"key": "u", "undo": after.context["last"]}, follow=True).text
    assert notes.records() == []


def test_a_link_follows_a_split_a_rejection_and_their_undoing(notes):
    notes.link(notes.drug)
    cast, pieces = notes.cast, [NewSpan(5, 12, "Drug"), NewSpan(18, 25, "Drug")]
    who = {"project": cast.seen_by(cast.admin), "user": cast.admin, "context": Context()}
    split = split_span(span_id=notes.drug, version=None, pieces=pieces, **who)
    assert notes.records() == [("aspirin", "5 mg"), ("codeine", "5 mg")]
    rejection = notes.api.post(
        f"/api/v1/spans/{notes.dose}/decision", {"action": "reject"}, "application/json"
    )
    assert notes.records() == []
    assert [notes.undo(id) for id in (rejection.json()["id"], split.id)] == [200, 200]
    assert notes.records() == [("aspirin plus codeine", "5 mg")]


def test_an_undo_never_overwrites_a_later_answer(notes):
    first, second = notes.link(notes.drug), notes.link(notes.drug, joined=False)
    assert [notes.undo(id) for id in (first, second, first)] == [409, 200, 200]
    assert notes.document()["relations"][0]["status"] == "needs_review"


def test_a_link_that_its_kind_does_not_allow_is_refused(notes):
    refusal = notes.send("post", "relations", {"from": notes.drug, "to": notes.other, "label": "dose"}, 422)
    assert "leads from Drug to another span, of DOSAGE" in refusal["detail"]


def test_replay_notices_a_link_that_was_changed_behind_the_trail(notes):
    Link.objects.update(status="verified")
    assert "is not as the trail has it" in replay(notes.cast.project).differences[0].message


def test_attributes_are_set_filtered_undone_and_erased(notes):
    path = f"spans/{notes.other}/attributes"
    assert "true or false" in notes.send("patch", path, {"attributes": {"negated": "x"}}, 422)["detail"]
    decisions = [
        notes.send("patch", path, {"attributes": {"negated": x}})["decision_id"] for x in (True, False)
    ]
    assert notes.api.get(f"{P}/spans?attribute=negated").json()["results"] == []
    assert notes.undo(decisions[1]) == 200
    found = notes.api.get(f"{P}/spans?attribute=negated=true").json()["results"]
    assert [(span["text"], span["attributes"]) for span in found] == [("warfarin", {"negated": True})]
    notes.api.delete(f"{P}/documents/a")
    assert not Description.objects.exists()


def test_links_survive_a_new_name_for_their_label_and_head_a_table(notes):
    notes.link(notes.drug)
    notes.cast.outcome(notes.api.patch(f"{P}/labels/Drug", {"name": "Medicine"}, "application/json"))
    book = openpyxl.load_workbook(io.BytesIO(notes.api.get(f"{P}/exports/sheet").getvalue()))
    assert list(book["Medicine"].values) == [
        ("id", "Medicine", "DOSAGE"),
        ("a", "aspirin plus codeine", "5 mg"),
    ]


def shape(line):
    places = {span["id"]: span["start"] for span in line["spans"]}
    links = sorted((places[link["from"]], places[link["to"]], link["label"]) for link in line["relations"])
    return links, [span.get("attributes") for span in line["spans"]]


def test_ground_truth_keeps_its_links_and_attributes_in_the_eval_set_and_a_frozen_version(cast):
    cast.upload(prescription(1), truth=True, complete=True, add_labels=True)
    cast.api().post(f"{P}/datasets", {"name": "gold"}, "application/json")
    for path in ("exports/eval", "datasets/gold/1/export"):
        assert shape(json.loads(cast.api().get(f"{P}/{path}").getvalue())) == shape(prescription(1))
    only = json.loads(cast.api().get(f"{P}/exports/eval?labels=Drug").getvalue())
    assert ({span["label"] for span in only["spans"]}, only["relations"]) == ({"Drug"}, [])


def test_a_predicted_link_is_not_accepted_while_an_end_is_in_doubt_and_no_import_undoes_an_answer(cast):
    line = prescription(1)
    line["relations"] = [link | {"confidence": 0.99} for link in line["relations"]]
    line["spans"] = [span | {"confidence": 0.99 if n else 0.5} for n, span in enumerate(line["spans"])]
    cast.upload(line, add_labels=True)

    def links():
        return cast.api().get(f"{P}/documents/p1").json()["relations"]

    assert [link["status"] for link in links()] == ["needs_review", "auto_accepted"]
    cast.decide("accept")
    answer = {name: links()[1][name] for name in ("from", "to", "label")} | {"joined": False}
    cast.api().post(f"{P}/relations", answer, "application/json")
    cast.upload(line, model="again")
    assert [link["status"] for link in links()] == ["auto_accepted", "rejected"]


def test_the_feed_says_again_that_a_document_has_finished_once_a_link_changes(notes):
    cursor = notes.api.get(f"{P}/changes").json()["cursor"]
    notes.link(notes.drug)
    assert [change["type"] for change in notes.api.get(f"{P}/changes?cursor={cursor}").json()["changes"]] == [
        "document.finished"
    ]


def test_in_double_review_two_alike_answers_or_a_third_settle_a_link(cast):
    cast.configure(double_review_rate=1)
    notes, page = Notes(cast), "/projects/deals/links/"
    [link] = notes.document()["relations"]
    form = {"link": link["id"], "kind": "dose", "source": notes.drug, "target": notes.dose}

    def answer(user, partner, key):
        return cast.browser(user).post(page, form | {"partner": partner, "key": key}, follow=True)

    answer(cast.reviewer, notes.other, "a")
    assert (notes.records(), answer(cast.reviewer, notes.other, "b").status_code) == ([], 409)
    assert ["belong to?" in cast.browser(user).get(page).text for user in (cast.reviewer, cast.second)] == [
        False,
        True,
    ]
    answer(cast.second, notes.drug, "c")
    assert (notes.records(), "Two reviewers disagreed" in cast.browser(cast.third).get(page).text) == (
        [],
        True,
    )
    last = answer(cast.third, notes.other, "d").context["last"]
    assert notes.records() == [("warfarin", "5 mg")]
    assert notes.api.get(f"{P}/evaluation").json()["relations"]["precision"] == 0
    assert (notes.undo(last), notes.records()) == (200, [])


def test_the_list_of_spans_filters_by_an_attribute(notes):
    notes.send("patch", f"spans/{notes.other}/attributes", {"attributes": {"negated": True}})
    assert (
        notes.cast.browser().get("/projects/deals/documents/spans/?attribute=negated").text.count("<mark>")
        == 1
    )


def test_a_language_model_is_asked_for_links_and_attributes_and_a_bad_reply_is_corrected(notes, monkeypatch):
    text, wrong = "No warfarin, but 5 mg.", {"links": [{"from": 2, "to": 1, "label": "dose"}]}
    right = {
        "links": [{"from": 1, "to": 2, "label": "dose"}],
        "attributes": [{"span": 1, "name": "negated", "value": True}],
    }
    found = boundaries(span("warfarin", 3, "Drug"), span("5 mg", 17, "DOSAGE"))
    with ScriptedLlm(found, json.dumps(wrong), json.dumps(right)) as server:
        server.configure(monkeypatch)
        notes.cast.configure(engines=["llm"])
        notes.cast.upload({"id": "b", "text": text})
    document = notes.api.get(f"{P}/documents/b").json()
    assert [(link["label"], link["status"]) for link in document["relations"]] == [("dose", "needs_review")]
    assert ([own["attributes"] for own in document["spans"]], document["issues"]) == (
        [{"negated": True}, {}],
        [],
    )
    assert len(notes.api.get(f"{P}/calls").json()) == 3
