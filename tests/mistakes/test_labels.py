"""Renaming, merging and removing a label."""

import io
import json

import pytest

from extraction.labels import Label
from reviewapp.documents.models import Document
from reviewapp.exports.datasets.versions import freeze
from reviewapp.imports.uploads import ImportOptions, start_import
from reviewapp.projects.setup import save_label
from reviewapp.removal.holds import set_hold
from reviewapp.review.models import Item, Prediction, Span
from tests.cast import marked

PAGES = "/projects/deals/settings/labels/"
TEXT = "Acme pays Bolt $5, and Cork $6."


def labelled():
    spans = Span.objects.exclude(status="retired").order_by("start", "id")
    return [(TEXT[span.start : span.end], span.label, span.status) for span in spans]


def orgs(*quotes, label="ORG", **fields):
    return marked(TEXT, *quotes, label=label, id="a", **fields)


def undo(admin, decision):
    return admin.ask("POST", f"/api/v1/decisions/{decision.id}/undo")


def test_a_renamed_label_keeps_its_spans_decisions_and_scores(cast, admin):
    cast.upload(orgs("Acme", "Bolt", "Cork"))
    cast.decide()
    relabelled = cast.decide("adjust", label="DATE")
    dataset = freeze(project=cast.project, user=cast.admin, name="gold")
    frozen, cursor = admin.export("/datasets/gold/1/export"), admin.ask("GET", "/changes").json()["cursor"]
    scores = admin.ask("GET", f"/evaluation?dataset={dataset.id}").json()["labels"]["ORG"]

    assert admin.do("PATCH", "/labels/ORG", {"name": "Party/Org"}) == {"spans": 2, "merged": 0}
    assert [label for _, label, _ in labelled()] == ["Party/Org", "DATE", "Party/Org"]
    assert admin.export("/datasets/gold/1/export") == frozen
    assert admin.ask("GET", f"/evaluation?dataset={dataset.id}").json()["labels"]["Party/Org"] == scores
    [change] = admin.ask("GET", f"/changes?cursor={cursor}").json()["changes"]
    assert (change["type"], change["data"]["span"]["label"]) == ("span.changed", "Party/Org")
    assert undo(admin, relabelled).json()["span"]["label"] == "Party/Org"
    admin.do("PATCH", "/labels/Party/Org", {"name": "ORG"})
    assert set(Prediction.objects.values_list("label", flat=True)) == {"ORG"}


def test_two_reviewers_still_agree_across_a_rename(cast, admin):
    cast.configure(double_review_rate=1)
    cast.upload(orgs("Acme"))
    cast.decide()
    admin.do("PATCH", "/labels/ORG", {"name": "PARTY"})
    cast.decide(user=cast.second)
    assert labelled() == [("Acme", "PARTY", "verified")]


def test_a_merge_keeps_one_span_at_each_place_and_prefers_a_verified_one(cast, admin):
    save_label(project=cast.project, user=cast.admin, label=Label("org", terms=("Dune",)))
    assert "org and ORG look alike" in admin.ask("GET", "").json()["warnings"][0]
    assert "Merge org into ORG" in cast.browser().get(PAGES).text
    cast.upload(orgs("Acme", "Bolt", "Cork", label="org"))
    cast.decide()
    cast.decide("reject")
    cast.upload(orgs("Acme", "Bolt"))
    assert admin.do("PATCH", "/labels/org", {"name": "ORG"}) == {"spans": 3, "merged": 2}
    assert labelled() == [
        ("Acme", "ORG", "verified"),
        ("Bolt", "ORG", "needs_review"),
        ("Cork", "ORG", "needs_review"),
    ]
    assert Item.objects.filter(state="open").count() == 2
    assert cast.project.labels.get(name__iexact="org").terms == ["Dune"]


def test_a_removed_label_can_be_restored_with_all_that_was_decided(cast, admin):
    cast.upload(orgs("Acme", "Bolt"), marked(TEXT, "$5", id="a"))
    cast.upload(orgs("Cork", confidence=0.99))
    decision, before = cast.decide(), admin.sees()
    preview = admin.ask("DELETE", "/labels/ORG?preview=true").json()
    assert (preview["spans"], preview["records"], preview["decisions"]) == (3, 2, {"reviewer-a": 1})
    assert admin.sees() == before

    removed = admin.do("DELETE", "/labels/ORG")
    assert (labelled(), cast.counts()["open_items"]) == ([("$5", "MONEY", "needs_review")], 1)
    assert undo(admin, decision).status_code == 409
    admin.restore(removed)
    assert admin.sees() == before
    assert undo(admin, decision).status_code == 200


def test_a_rename_waits_for_the_import_before_it_and_reaches_its_truth(cast, admin):
    file = io.BytesIO(json.dumps(orgs("Acme")).encode())
    start_import(
        project=cast.project, user=cast.admin, file=file, name="a.jsonl", options=ImportOptions(truth=True)
    )
    admin.do("PATCH", "/labels/ORG", {"name": "PARTY"})
    admin.take_back(cast.upload(marked(TEXT, "$5", id="a"), truth=True))
    assert labelled() == [("Acme", "PARTY", "verified")]


def test_the_tagger_follows_a_rename(cast, admin):
    type(cast.project).objects.update(engines={"ner": {"rename": "LOC=ORG, PER=DATE"}})
    admin.do("PATCH", "/labels/ORG", {"name": "PLACE"})
    admin.do("PATCH", "/labels/MONEY", {"name": "SUM"})
    assert cast.project.engines["ner"]["rename"] == "LOC=PLACE, PER=DATE, MONEY=SUM"


@pytest.mark.parametrize(
    ("method", "label", "body", "status", "words"),
    [
        ("PATCH", "org", {"name": "A"}, 404, "no such label"),
        ("PATCH", "DATE", {"name": "DATE"}, 422, "already called"),
        ("PATCH", "DATE", {"name": ""}, 422, "1 to 100"),
        ("PATCH", "ORG", {"name": "A"}, 409, "legal hold"),
        ("DELETE", "ORG", None, 409, "legal hold"),
    ],
)
def test_a_refusal_names_its_cause(cast, admin, method, label, body, status, words):
    cast.upload(orgs("Acme"))
    set_hold(project=cast.project, user=cast.admin, held=True, document_id=Document.objects.get().id)
    reply = admin.ask(method, f"/labels/{label}", body)
    assert (reply.status_code, words in reply.text) == (status, True)


def test_the_page_shows_whose_decisions_it_touches_and_a_second_click_adds_nothing(cast):
    cast.upload(orgs("Acme"))
    cast.decide()
    page = f"{PAGES}{cast.project.labels.get(name='ORG').id}/rename/?name=DATE"
    preview = cast.browser().get(page)
    assert "Merge ORG into DATE?" in preview.text
    assert "1 by reviewer-a" in preview.text
    for _ in range(2):
        assert "The label is now DATE, on 1 value." in cast.finish(page, {"key": preview.context["key"]}).text
    assert cast.project.operations.filter(kind__startswith="label").count() == 1
