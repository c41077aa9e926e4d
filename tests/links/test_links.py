"""Links and attributes in a project."""

import io
import json

import openpyxl
import pytest

from reviewapp.exports.evidence.replay import replay
from reviewapp.review.models import Answer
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

    def changes(self, cursor=""):
        return [change["type"] for change in self.api.get(f"{P}/changes?cursor={cursor}").json()["changes"]]

    def decide(self, span, user=None, **verdict):
        return self.cast.api(user).post(f"/api/v1/spans/{span}/decision", verdict, "application/json")

    def attributes(self, export="records"):
        record = json.loads(self.api.get(f"{P}/exports/{export}").getvalue() or '{"spans": []}')
        return {span["text"]: span["attributes"] for span in record["spans"] if span.get("attributes")}

    def records(self):
        record = json.loads(self.api.get(f"{P}/exports/records").getvalue())
        texts = {span.get("id"): span["text"] for span in record["spans"]}
        assert replay(self.cast.project).matches
        return [(texts[link["from"]], texts[link["to"]]) for link in record.get("relations", ())]


@pytest.fixture
def notes(cast):
    return Notes(cast)


def test_the_nearest_partner_is_proposed_as_an_item_and_a_number_picks_another(notes):
    [proposed] = notes.document()["relations"]
    assert (proposed["from"], proposed["status"], notes.records()) == (notes.drug, "needs_review", [])
    assert notes.api.get(f"{P}/exports/records?finished=true").getvalue() == b""
    assert "document.finished" not in notes.changes()
    page = notes.cast.browser().get("/projects/deals/review/").text
    assert "Is this link right? “aspirin plus codeine” dose → “5 mg”" in page

    item = notes.send("post", "queue/next", {})
    assert (item["kind"], item["link"]["id"]) == ("link", proposed["id"])
    assert [(option["text"], option["span_id"]) for option in item["options"]] == [("warfarin", notes.other)]
    assert notes.cast.next(notes.cast.second) is None
    made = notes.cast.decide("choose", notes.cast.admin, alternative=0)
    assert (notes.records(), notes.cast.counts()["open_items"]) == ([("warfarin", "5 mg")], 0)
    assert (notes.undo(made.id), notes.records(), notes.cast.counts()["open_items"]) == (200, [], 1)


def split_the_drugs(notes):
    pieces = [{"start": 5, "end": 12, "label": "Drug"}, {"start": 18, "end": 25, "label": "Drug"}]
    return notes.api.post(f"/api/v1/spans/{notes.drug}/split", {"pieces": pieces}, "application/json").json()[
        "id"
    ]


def test_after_a_split_each_piece_is_asked_about_its_link_and_one_answer_settles_no_other(notes):
    notes.link(notes.drug)
    split_the_drugs(notes)
    assert [link["status"] for link in notes.document()["relations"]] == ["needs_review"] * 2
    notes.cast.decide("reject")
    assert [link["status"] for link in notes.document()["relations"]] == ["rejected", "needs_review"]
    notes.cast.decide("accept")
    assert notes.records() == [("codeine", "5 mg")]


def test_a_link_leaves_with_an_end_and_comes_back_with_it(notes):
    notes.link(notes.drug)
    split = split_the_drugs(notes)
    rejection = notes.decide(notes.dose, action="reject").json()["id"]
    assert (notes.records(), notes.cast.counts()["open_items"]) == ([], 0)
    assert [notes.undo(id) for id in (rejection, split)] == [200, 200]
    assert (notes.records(), notes.cast.counts()["open_items"]) == ([("aspirin plus codeine", "5 mg")], 0)


def test_a_new_label_that_cannot_have_the_link_says_so(notes):
    notes.link(notes.drug)
    reply = notes.decide(notes.drug, action="adjust", label="ORG").json()
    assert (reply["notice"].startswith("The label ORG does not allow dose"), notes.records()) == (True, [])
    notes.decide(notes.drug, action="adjust", label="Drug")
    assert notes.records() == [("aspirin plus codeine", "5 mg")]


def test_a_quote_that_is_not_found_says_that_its_links_went_with_it(notes):
    spans = [{"id": "d", "text": "heparin", "label": "Drug"}, {"id": "x", "text": "5 mg", "label": "DOSAGE"}]
    notes.cast.upload(
        {"id": "b", "text": TEXT, "spans": spans, "relations": [{"from": "d", "to": "x", "label": "dose"}]}
    )
    [issue] = notes.api.get(f"{P}/documents/b").json()["issues"]
    assert "Its links were left out" in issue["message"]


@pytest.mark.parametrize(
    ("second", "merged", "waiting"), [(None, True, 0), (True, True, 0), (False, None, 1)]
)
def test_a_merge_keeps_the_attributes_of_both_spans_and_asks_where_they_differ(
    notes, second, merged, waiting
):
    notes.link(notes.drug)
    notes.send("patch", f"spans/{notes.other}/attributes", {"attributes": {"negated": True}})
    if second is not None:
        notes.send("patch", f"spans/{notes.drug}/attributes", {"attributes": {"negated": second}})
    body = {"start": 5, "end": 44, "label": "Drug", "others": [notes.other]}
    assert notes.api.post(f"/api/v1/spans/{notes.drug}/merge", body, "application/json").status_code == 200
    assert notes.attributes().get(TEXT[5:44], {}).get("negated") == merged
    assert (len(notes.records()), notes.cast.counts()["open_items"]) == (1, waiting)


def test_an_attribute_is_reviewed_and_no_later_model_changes_it(notes):
    def push(negated, confidence, model):
        span = {"text": "rash", "label": "Drug", "confidence": confidence, "attributes": {"negated": negated}}
        notes.cast.upload({"id": "a", "text": "No rash.", "spans": [span]}, model=model)

    notes.api.delete(f"{P}/documents/a")
    push(True, 0.5, "first")
    assert "negated: yes" in notes.cast.browser(notes.cast.reviewer).get("/projects/deals/review/").text
    notes.cast.decide("accept")
    push(False, 0.99, "second")
    assert (notes.attributes(), notes.cast.next().item.kind) == ({}, "cell")
    notes.cast.decide("choose", alternative=0)
    push(False, 0.99, "third")
    assert notes.attributes() == notes.attributes("eval") == {"rash": {"negated": True}}
    book = openpyxl.load_workbook(io.BytesIO(notes.api.get(f"{P}/exports/sheet").getvalue()))
    assert list(book["Drug"].values) == [("id", "Drug", "negated"), ("a", "rash", "yes")]


def test_what_a_person_verified_is_in_the_eval_set_though_its_spans_were_accepted_automatically(notes):
    notes.cast.decide("accept")
    notes.send("patch", f"spans/{notes.other}/attributes", {"attributes": {"negated": True}})
    gold = json.loads(notes.api.get(f"{P}/exports/eval").getvalue())
    assert ([link["status"] for link in gold["relations"]], notes.attributes("eval")) == (
        ["verified"],
        {"warfarin": {"negated": True}},
    )


def test_the_pieces_of_a_split_are_found_by_their_attribute(notes):
    notes.send("patch", f"spans/{notes.drug}/attributes", {"attributes": {"negated": True}})
    split_the_drugs(notes)
    found = notes.api.get(f"{P}/spans?attribute=negated").json()["results"]
    assert [span["text"] for span in found] == ["aspirin", "codeine"]


def test_a_kind_of_link_that_is_removed_takes_its_links_and_items_along_until_it_is_back(notes):
    assert notes.api.delete(f"{P}/relation-types/dose").status_code == 204
    assert (notes.document()["relations"], notes.cast.counts()["open_items"]) == ([], 0)
    notes.send("put", "relation-types/dose", {"from": ["Drug"], "to": ["DOSAGE"]})
    assert (len(notes.document()["relations"]), notes.cast.counts()["open_items"]) == (1, 1)


def test_a_kind_of_link_that_is_added_or_widened_later_is_proposed_once_and_overrules_nobody(notes):
    def links(kind):
        found = (link for link in notes.document()["relations"] if link["label"] == kind)
        return [(link["from"], link["to"], link["status"]) for link in found]

    notes.send("put", "relation-types/of", {"from": ["DOSAGE"], "to": ["MONEY"]})
    assert links("of") == []
    wider = {"from": ["DOSAGE"], "to": ["MONEY", "Drug"]}
    notes.send("put", "relation-types/of", wider)
    assert links("of") == [(notes.dose, drug, "needs_review") for drug in (notes.drug, notes.other)]
    assert (notes.cast.counts()["open_items"], notes.records()) == (3, [])

    notes.send("post", "relations", {"from": notes.dose, "to": notes.other, "label": "of", "joined": False})
    decided = links("of")
    assert notes.api.delete(f"{P}/relation-types/of").status_code == 204
    notes.send("put", "relation-types/of", wider)
    assert (links("of"), notes.cast.counts()["open_items"], notes.records()) == (decided, 2, [])


def test_hidden_scores_are_hidden_for_links_too(notes):
    notes.cast.configure(hide_scores=True)
    api, browser = notes.cast.api(notes.cast.reviewer), notes.cast.browser(notes.cast.reviewer)
    assert api.post(f"{P}/queue/next").json()["reasons"] == []
    assert api.get(f"{P}/documents/a").json()["relations"][0]["confidence"] is None
    assert "Confidence" not in browser.get("/projects/deals/review/").text


def test_an_undo_never_overwrites_a_later_answer(notes):
    first, second = notes.link(notes.drug), notes.link(notes.drug, joined=False)
    assert [notes.undo(id) for id in (first, second, first)] == [409, 200, 200]
    assert notes.document()["relations"][0]["status"] == "needs_review"


def test_a_link_that_its_kind_does_not_allow_is_refused(notes):
    refusal = notes.send("post", "relations", {"from": notes.drug, "to": notes.other, "label": "dose"}, 422)
    assert "leads from Drug to another span, of DOSAGE" in refusal["detail"]


def test_replay_notices_a_link_that_was_changed_behind_the_trail(notes):
    Answer.objects.filter(kind="link").update(status="verified")
    assert "no event made it" in replay(notes.cast.project).differences[0].message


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
    assert not Answer.objects.exclude(value=None).exists()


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


def test_the_feed_carries_a_link_and_then_says_that_its_document_has_finished(notes):
    cursor = notes.api.get(f"{P}/changes").json()["cursor"]
    made = notes.link(notes.drug)
    first, *_ = notes.api.get(f"{P}/changes?cursor={cursor}").json()["changes"]
    assert (first["data"]["link"]["from"], first["data"]["link"]["to"]) == (notes.drug, notes.dose)
    assert notes.changes(cursor) == ["link.accepted", "span.changed", "span.changed", "document.finished"]
    notes.undo(made)
    assert notes.changes(cursor)[-1] == "link.withdrawn"


def test_a_dispute_about_a_link_is_ruled_on_and_the_ruling_holds(cast):
    cast.configure(double_review_rate=1)
    notes = Notes(cast)
    cast.decide("choose", cast.reviewer, alternative=0)
    assert (notes.records(), cast.next(cast.reviewer)) == ([], None)
    cast.decide("accept", cast.second)
    page = cast.browser(cast.third).get("/projects/deals/review/").text
    assert (notes.records(), "Two reviewers disagreed" in page, "reviewer-b said so" in page) == (
        [],
        True,
        True,
    )
    ruling = cast.decide("choose", cast.third, alternative=0)
    assert notes.records() == [("warfarin", "5 mg")]
    assert notes.api.get(f"{P}/evaluation").json()["relations"]["precision"] == 0

    for source, joined in ((notes.drug, True), (notes.other, False)):
        body = {"from": source, "to": notes.dose, "label": "dose", "joined": joined}
        assert cast.api(cast.second).post(f"{P}/relations", body, "application/json").status_code == 409
    assert (notes.undo(ruling.id), notes.records()) == (200, [])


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
