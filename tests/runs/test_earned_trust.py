"""The confidence of a tagger, a language model or an import counts only once a person has said so."""

import json

import pytest
from django.urls import reverse

from extraction import extract
from extraction.merge import merge
from extraction.pipeline import Pipeline
from extraction.spans import Candidate, Document, Span
from reviewapp.exports.evidence.replay import replay
from reviewapp.review.models import Issue
from tests.cast import marked
from tests.scripted_llm import ScriptedLlm, boundaries, span

P = "/api/v1/projects/deals"
SURE = marked("Pay $5 now.", "$5", id="sure", confidence=0.99)


@pytest.fixture
def cast(cast):
    cast.configure(threshold=None)
    return cast


def shown(cast, name="sure"):
    return [
        (s["status"], s.get("flags", [])) for s in cast.api().get(f"{P}/documents/{name}").json()["spans"]
    ]


def set_threshold(cast, threshold):
    assert cast.api().patch(P, {"threshold": threshold}, "application/json").status_code == 200
    return cast.outcome(cast.api().post(f"{P}/reroute"))["result"]


def test_a_new_project_has_no_threshold_and_no_currency_unless_they_are_given(cast):
    def made(slug, **settings):
        body = {"slug": slug, "labels": ["MONEY"], **settings}
        reply = cast.api().post("/api/v1/projects", body, "application/json").json()
        return reply["threshold"], reply["set_by_hand"], reply["currency"]

    assert (made("a"), made("b", threshold=0.9, currency="eur")) == ((0.9, False, None), (0.9, True, "EUR"))


def test_an_import_waits_while_the_rules_accept(cast):
    cast.upload(SURE, {"id": "plain", "text": "Pay $6 now."})
    assert (shown(cast), shown(cast, "plain")) == ([("needs_review", ["UNPROVEN"])], [("auto_accepted", [])])
    assert cast.api(cast.reviewer).post(f"{P}/queue/next").json()["reasons"] == ["UNPROVEN"]
    [line] = cast.api().get(f"{P}/exports/predictions").getvalue().splitlines()[:1]
    assert json.loads(line)["spans"][0]["status"] == "needs_review"


def test_a_threshold_releases_it_with_no_new_run_and_clearing_that_takes_it_back(cast):
    cast.upload(SURE)
    assert (set_threshold(cast, 0.9)["released"], shown(cast)) == (1, [("auto_accepted", [])])
    assert (set_threshold(cast, None)["returned"], shown(cast)) == (1, [("needs_review", ["UNPROVEN"])])
    assert replay(cast.project).matches


def test_saving_other_settings_sets_no_threshold(cast):
    form = cast.browser().get("/projects/deals/settings/").context["form"]
    sent = {field.name: field.value() for field in form if field.value() not in (None, False)}
    sent |= dict.fromkeys(("spot_check_rate", "document_check_rate", "double_review_rate"), 0.1)
    assert cast.browser().post("/projects/deals/settings/", sent).status_code == 302
    project = cast.api().get(P).json()
    assert (project["spot_check_rate"], project["set_by_hand"], project["currency"]) == (0.1, False, None)


def test_what_waits_unproven_can_be_certified(cast):
    cast.upload(*(marked(f"Pay ${n} now.", f"${n}", confidence=0.95) for n in range(1, 61)))
    while cast.next():
        cast.decide("accept")
    assert cast.api().post(f"{P}/policy", {"max_error": 0.1}, "application/json").json()["certified"]
    cast.upload(SURE)
    assert shown(cast) == [("auto_accepted", [])]


def test_taking_back_a_later_import_does_not_accept_the_earlier_one(cast):
    cast.upload(SURE, model="v1")
    later = cast.upload(marked("Pay $5 now.", "$5 now", id="sure", confidence=0.99), model="v2")
    cast.outcome(cast.api().delete(f"/api/v1/imports/{later.id}"))
    assert shown(cast) == [("needs_review", ["UNPROVEN"])]


def test_an_imported_link_waits_too(cast):
    spans = [{"id": n, "text": n, "label": "ORG", "confidence": 0.99} for n in ("Acme", "Bolt")]
    links = [{"from": "Acme", "to": "Bolt", "label": "owns", "confidence": 0.99}]

    def statuses():
        return list(
            cast.project.answer_set.filter(kind="link").order_by("id").values_list("status", flat=True)
        )

    cast.upload({"text": "Acme owns Bolt.", "spans": spans, "relations": links})
    cast.configure(threshold=0.9)
    cast.upload({"text": "Acme still owns Bolt.", "spans": spans, "relations": links})
    assert statuses() == ["needs_review", "auto_accepted"]
    assert (set_threshold(cast, None)["links_returned"], statuses()) == (1, ["needs_review"] * 2)
    assert replay(cast.project).matches


@pytest.mark.parametrize("page", ["queue/", "review/"])
def test_the_pages_say_why_and_offer_an_admin_both_ways(cast, page):
    cast.upload(SURE)
    html = cast.browser().get(f"/projects/deals/{page}").text
    assert ("source stands</a>" in html, "set a threshold by hand</a>" in html) == (True, True)
    set_threshold(cast, 1)
    assert "set a threshold by hand" not in cast.browser().get(f"/projects/deals/{page}").text


def test_home_leaves_the_reasons_for_waiting_to_review(cast):
    cast.upload(SURE)
    html = cast.browser().get("/projects/deals/").text
    assert ("Start reviewing" in html, "set a threshold by hand" in html) == (True, False)


def test_a_language_models_confidence_counts_only_with_a_threshold(monkeypatch):
    text = "Pay Acme now."
    with ScriptedLlm(*[boundaries(span("Acme", 4, "ORG", 0.94))] * 2) as server:
        server.configure(monkeypatch)
        found = [extract(text, ["llm"], ["ORG"], threshold).spans[0] for threshold in (None, 0.9)]
    assert [(one.status, one.flags) for one in found] == [
        ("needs_review", ("UNPROVEN",)),
        ("auto_accepted", ()),
    ]


@pytest.mark.parametrize(("own", "first"), [(0.98, "rules"), (0.7, "llm")])
def test_a_model_that_agrees_neither_holds_the_rules_back_nor_lifts_their_doubt(own, first):
    proposals = {"rules": own, "llm": 0.99}
    [merged] = merge({name: [Candidate(0, 2, "MONEY", confidence=x)] for name, x in proposals.items()})
    assert (merged.engines[0], merged.confidence) == (first, 0.99)


@pytest.mark.parametrize(("engine", "status"), [("ner", "auto_accepted"), ("learned", "needs_review")])
def test_a_file_that_was_written_with_no_threshold_is_judged_afresh(engine, status):
    written = Span(0, 4, "ORG", confidence=0.99, flags=("UNPROVEN",), engines=(engine,))
    assert Pipeline.of([], threshold=0.9).run(Document("Acme", spans=(written,))).spans[0].status == status


def test_a_reviewer_takes_the_texts_value_in_place_of_a_wrong_one_with_one_key(cast):
    cast.upload(marked("Take 5 mg.", "5 mg", label="DOSAGE", confidence=0.95, value="50 mg"))
    assert "Keeps the edges, and sets the value." in cast.browser().get("/projects/deals/review/").text


def test_ground_truth_never_brings_a_value_that_is_none_of_its_type(cast):
    cast.upload(marked("On 3 May 2027.", "3 May 2027", label="DATE", value="2013-13-45", id="a"), truth=True)
    assert cast.api().get(f"{P}/documents/a").json()["spans"][0]["value"] == "2027-05-03"
    assert "2013-13-45" in Issue.objects.get().message


def test_a_moved_edge_takes_the_currency_that_a_far_part_of_the_document_gives(cast):
    text = "Currency: CAD\n" + "Words between. " * 900 + "Pay $5 million."
    cast.upload(marked(text, "$5", id="far"))
    cast.decide("adjust", end=len(text) - 1)
    assert cast.api().get(f"{P}/documents/far").json()["spans"][0]["value"] == "5000000 CAD"


def test_the_policy_page_sets_and_clears_the_threshold_and_offers_to_apply_it(cast):
    cast.upload(SURE)
    browser, page = cast.browser(), reverse("policy-by-hand", args=["deals"])
    browser.post(page, {"threshold": 0.9})
    assert "Apply it to them" in browser.get("/projects/deals/").text
    assert browser.post(page, {"threshold": ""}).url == reverse("reroute", args=["deals"])
    assert not cast.api().get(P).json()["set_by_hand"]


def test_a_currency_that_does_not_exist_is_refused(cast):
    assert cast.api().patch(P, {"currency": "XYZ"}, "application/json").status_code == 422
