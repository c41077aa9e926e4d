import csv
import io

import pytest
from django.test import Client

from reviewapp.operations.models import Job
from reviewapp.quality import population, summaries
from reviewapp.quality.tasks import watch
from reviewapp.review.journal import Context
from reviewapp.review.new_spans import NewSpan, add_span
from tests.cast import marked

QUALITY = "/api/v1/projects/deals/quality"
PAGES = ["", "policy/", "policy/?max_error=2&confidence=95", "evaluation/", "calls/"]


def payments(count, confidence, first=0):
    return [
        marked(f"Pay ${n + 1} to Acme.", f"${n + 1}", confidence=confidence)
        for n in range(first, first + count)
    ]


def figures(cast):
    return cast.api().get(QUALITY).json()


@pytest.mark.parametrize("page", PAGES)
def test_pages_open_empty_for_an_auditor_and_not_for_others(cast, page):
    users = (cast.auditor, cast.reviewer, cast.outsider)
    assert [cast.browser(u).get(f"/projects/deals/quality/{page}").status_code for u in users] == [
        200,
        403,
        404,
    ]


def test_the_error_rate_comes_from_spot_checks_alone(cast):
    cast.upload(*payments(20, 0.3))
    for _ in range(20):
        cast.decide("reject")
    cast.configure(spot_check_rate=1)
    cast.upload(*payments(60, 0.95, 100))
    for n in range(19):
        cast.decide("reject" if n < 3 else "accept")
    assert figures(cast)["acceptance"]["error"] == {"value": None, "low": None, "high": None, "count": 19}
    for _ in range(11):
        cast.decide()
    found = figures(cast)
    error = found["acceptance"]["error"]
    assert error["low"] < error["value"] == pytest.approx(0.1)
    assert found["acceptance"]["share"] == 0.75
    assert found["acceptance"]["records_error"]["value"] == pytest.approx(0.1 * 30 / 57)
    assert [band["right"]["value"] for band in found["calibration"]["reliability"]] == [0, pytest.approx(0.9)]
    assert found["pace"]["days"][-1] | {"day": ""} == {
        "day": "",
        "open_items": 30,
        "decisions": 50,
        "bulk": 0,
        "seconds": None,
    }
    assert cast.browser().get("/projects/deals/quality/").content.count(b'role="img"') == 4


def test_recall_comes_from_random_documents_read_in_full(cast):
    cast.upload(*payments(30, 0.95, 10))
    assert figures(cast)["recall"]["value"] is None
    drawn = cast.api().post(f"{QUALITY}/document-checks", {"size": 20}, content_type="application/json")
    assert drawn.json() == {"queued": 20}
    for n in range(20):
        item, project = cast.next().item, cast.seen_by(cast.reviewer)
        if n < 5:
            missed = NewSpan(11, 15, "ORG")
            add_span(
                project=project,
                user=cast.reviewer,
                document_id=item.document_id,
                new=missed,
                context=Context(),
            )
        cast.decide(item=item)
    found = figures(cast)
    assert (found["recall"]["value"], found["recall"]["documents"]) == (pytest.approx(20 / 25), 20)


def test_a_shift_in_confidence_raises_a_drift_alert(cast):
    cast.upload(*payments(300, 0.95))
    assert figures(cast)["confidence"]["drift"] == []
    cast.upload(*payments(100, 0.6, 300))
    assert b"Something has changed." in cast.browser().get("/projects/deals/quality/").content


def test_agreement_counts_the_two_blind_answers(cast):
    cast.configure(double_review_rate=1)
    cast.upload(*payments(4, 0.5))
    for action in ("accept", "accept", "accept", "reject"):
        cast.decide()
        cast.decide(action, cast.second)
    cast.decide(user=cast.third)
    (pair,) = figures(cast)["agreement"]
    assert (pair["reviewers"], pair["same"]["value"]) == (["reviewer-a", "reviewer-b"], 0.75)


def test_a_large_project_is_sampled_by_a_worker(cast, monkeypatch):
    monkeypatch.setattr(summaries, "SMALL", 100)
    monkeypatch.setattr(population, "MAX_UNDECIDED", 150)
    cast.upload(*payments(400, 0.95), *payments(200, 0.5, 400))
    assert figures(cast)["acceptance"] is None
    assert b"being worked out" in cast.browser().get("/projects/deals/quality/").content
    cast.work()
    found = figures(cast)
    assert (found["sampled"], found["stale"]) == (True, False)
    assert found["acceptance"]["share"] == pytest.approx(2 / 3, abs=0.2)


def test_a_repeated_correction_becomes_the_first_alternative(cast):
    cast.upload(
        *(marked(f"Ask the {n} Group.", f"the {n} Group", label="ORG") for n in ("Acme", "Bolt", "Core"))
    )
    for _ in range(2):
        cast.decide("adjust", start=8, end=18)
    watch()
    cast.work()
    first = cast.next().span.alternatives[0]
    assert (first.text, first.rationale) == ("Core Group", "Reviewers dropped a leading “the” 2 times.")
    watch()
    assert not Job.objects.exists()


def test_the_call_log_is_browsed_and_exported_without_replies(cast):
    reply = "`Acme` is ORG"
    cast.upload({"id": "=1+1", "text": "Ask Acme.", "output": reply})
    browser = cast.browser(cast.auditor)
    (call,) = cast.api().get("/api/v1/projects/deals/calls").json()
    assert f"calls/{call['id']}/" in browser.get("/projects/deals/quality/calls/").content.decode()
    assert reply in browser.get(f"/projects/deals/quality/calls/{call['id']}/").content.decode()
    exported = b"".join(
        browser.get("/projects/deals/quality/calls/export/?format=csv").streaming_content
    ).decode()
    assert [row["document_name"] for row in csv.DictReader(io.StringIO(exported))] == ["'=1+1"]
    assert "Acme" not in exported
    assert b"Calls by model and prompt" in browser.get("/projects/deals/quality/").content


def test_metrics_need_a_token_and_show_only_what_it_may_audit(cast):
    cast.upload(*payments(3, 0.5))
    assert Client().get("/metrics").status_code == 401
    assert cast.api(cast.reviewer).get("/metrics").content == b""
    assert (
        b'spanreview_items{project="deals",state="open"} 3.0'
        in cast.api(cast.auditor).get("/metrics").content
    )
