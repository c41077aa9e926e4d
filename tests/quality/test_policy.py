import pytest

from extraction.labels import Label
from reviewapp.audit.models import Event
from reviewapp.projects.setup import save_label
from reviewapp.quality.tasks import watch
from reviewapp.review.decisions import decide_answer
from reviewapp.review.journal import Context
from reviewapp.review.models import Item, Span
from reviewapp.review.verdicts import Verdict
from tests.cast import marked

POLICY = "/api/v1/projects/deals/policy"


def payments(count, confidence, first=0, word="Pay"):
    return [
        marked(f"{word} ${n + 1} today.", f"${n + 1}", confidence=confidence, id=f"{word}-{n}")
        for n in range(first, first + count)
    ]


def certify(cast, max_error=0.1, user=None, **body):
    return cast.api(user).post(POLICY, {"max_error": max_error, **body}, content_type="application/json")


def policy_of(cast):
    return cast.api().get(POLICY).json()


def look_again(cast):
    watch()
    cast.work()


def everywhere(cast, decision):
    reply = cast.api().post(f"/api/v1/decisions/{decision.id}/everywhere")
    assert cast.outcome(reply)["state"] == "done"


def mistakes(count, confidence):
    return [marked(f"See page $0 of {n}.", "$0", confidence=confidence) for n in range(count)]


def decide(cast, count, action="accept"):
    for _ in range(count):
        cast.decide(action)


@pytest.fixture
def certified(cast):
    cast.upload(*payments(40, 0.8))
    decide(cast, 40)
    cast.upload(*payments(20, 0.8, 40))
    assert certify(cast).json()["certified"]
    cast.work()
    return cast


def test_a_certified_threshold_is_audited_releases_waiting_items_and_routes_new_spans(certified):
    policy = certified.api().get(POLICY).json()
    assert (policy["certified"], policy["threshold"], policy["max_error"]) == (True, 0.8, 0.1)
    assert Event.objects.filter(action="policy.changed").count() == 1
    certified.upload(*payments(1, 0.85, 100), *payments(1, 0.7, 101))
    assert (certified.counts()["auto_accepted"], certified.counts()["open_items"]) == (21, 1)
    assert certify(certified).json()["certified"]


def test_without_evidence_the_policy_stays_and_a_sample_is_queued_once(cast):
    cast.upload(*payments(200, 0.95))
    outcome = certify(cast).json()
    assert (outcome["certified"], cast.seen_by(cast.admin).policy.version) == (False, 1)
    assert "threshold" not in outcome
    assert 29 <= outcome["decisions_needed"] == outcome["queued"] == cast.counts()["open_items"] < 80
    assert certify(cast).json()["queued"] == 0
    assert not Item.objects.filter(sampled=False).exists()
    decide(cast, outcome["queued"])
    assert certify(cast).json()["certified"]


def test_reviewing_only_doubtful_spans_does_not_certify_the_unchecked_ones(cast):
    cast.upload(*payments(40, 0.5), *payments(100, 0.99, 100))
    decide(cast, 40)
    assert not certify(cast).json()["certified"]


def test_bulk_accepts_are_not_evidence(cast):
    cast.upload(*payments(60, 0.8))
    decide(cast, 60)
    Span.objects.update(settled="bulk")
    outcome = certify(cast).json()
    assert (outcome["certified"], outcome["evidence"]) == (False, 0)


def test_a_preview_changes_nothing(cast):
    cast.upload(*payments(50, 0.95))
    events = Event.objects.count()
    outcome = cast.api(cast.auditor).get(f"{POLICY}/preview?max_error=0.1").json()
    assert (outcome["certified"], cast.counts()["open_items"], Event.objects.count()) == (False, 0, events)


def test_spot_checks_that_contradict_the_promise_suspend_it(certified):
    certified.configure(spot_check_rate=1)
    certified.upload(*payments(12, 0.95, 100))
    decide(certified, 6)
    watch()
    certified.work()
    assert certified.seen_by(certified.admin).policy.certified
    decide(certified, 6, "reject")
    watch()
    certified.work()
    page = certified.browser().get("/projects/deals/quality/").content.decode()
    assert "random checks were wrong" in page
    certified.upload(*payments(1, 0.99, 200))
    assert certified.spans()[-1][1] == "needs_review"


def test_decisions_on_an_earlier_model_count_for_the_new_one_only_in_the_test_split(cast):
    cast.upload(*payments(60, 0.8), model="v1")
    decide(cast, 60)
    assert certify(cast).json()["certified"]
    cast.upload(*payments(60, 0.8), *payments(1, 0.99, 100), model="v2")
    assert "does not cover" in policy_of(cast)["suspension"]
    assert cast.spans()[-1][1] == "needs_review"
    decide(cast, 1)
    held_out = sum(one.split == "test" for one in cast.project.document_set.order_by("id")[:60])
    outcome = certify(cast).json()
    assert (outcome["certified"], outcome["evidence"]) == (False, held_out + 1)


def test_a_threshold_set_by_hand_is_uncertified(certified):
    browser = certified.browser()
    page = browser.post("/projects/deals/quality/policy/by-hand/", {"threshold": 0.6}, follow=True)
    assert "A threshold of 0.6 was set by hand" in page.content.decode()
    refused = browser.post("/projects/deals/quality/policy/by-hand/", {"threshold": 0.6, "learned": "on"})
    assert refused.status_code == 422


def test_only_an_admin_certifies(cast):
    statuses = [certify(cast, user=user).status_code for user in (cast.reviewer, cast.auditor, cast.outsider)]
    assert statuses == [403, 403, 404]
    assert certify(cast).json()["decisions_needed"] > 0


@pytest.mark.parametrize(
    "body", [{"max_error": 0}, {"max_error": 2}, {"confidence": 95}, {"confidense": 0.9}]
)
def test_a_bad_target_is_refused(cast, body):
    assert certify(cast, **body).status_code == 422


def test_errors_found_in_bulk_count_against_a_certificate(cast):
    cast.upload(*mistakes(20, 0.8), *payments(50, 0.8))
    everywhere(cast, cast.decide("reject"))
    decide(cast, 50)
    outcome = certify(cast).json()
    assert (outcome["certified"], outcome["promising"]) == (False, False)


def test_errors_found_in_bulk_later_suspend_it(certified):
    certified.upload(*mistakes(20, 0.95))
    asked = {"project": certified.seen_by(certified.admin), "user": certified.admin, "context": Context()}
    everywhere(
        certified, decide_answer(answer_id=Span.objects.latest("id").id, verdict=Verdict("reject"), **asked)
    )
    look_again(certified)
    assert "rejected 20 of 40 accepted answers" in policy_of(certified)["suspension"]


def test_accepted_spans_that_it_does_not_cover_are_counted_first_and_are_back_before_the_reply(cast):
    cast.configure(spot_check_rate=1)
    cast.upload(*payments(80, 0.95), *payments(40, 0.91, 100))
    decide(cast, 80)
    decide(cast, 40, "reject")
    cast.configure(spot_check_rate=0)
    other = marked("Ask Acme.", "Acme", label="ORG", confidence=0.99)
    cast.upload(*payments(5, 0.95, 200), *payments(3, 0.91, 300), other)
    preview = cast.api().get(f"{POLICY}/preview?max_error=0.1").json()
    outcome = certify(cast).json()
    assert (outcome["threshold"], preview["to_return"], outcome["returned"]) == (0.95, 4, 4)
    assert preview["evidence"] == outcome["evidence"] == 80
    assert [status for _, status in cast.spans()[-9:]] == ["auto_accepted"] * 5 + ["needs_review"] * 4
    assert cast.api().get("/api/v1/projects/deals/replay").json()["matches"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"date_order": "dmy"}, "the order of dates"),
        ({"currency": "CAD"}, "the currency"),
        (Label("MONEY", value_type=""), "the labels"),
    ],
)
def test_a_change_that_can_alter_a_span_suspends_it_at_once(certified, change, cause):
    if isinstance(change, Label):
        save_label(project=certified.project, user=certified.admin, label=change)
    else:
        certified.configure(**change)
    assert cause in policy_of(certified)["suspension"]
    assert not certify(certified).json()["certified"]


def test_new_terms_suspend_a_certificate_of_the_engines(cast):
    cast.configure(threshold=1)
    cast.upload(*({"text": f"Pay ${n + 1}00."} for n in range(50)))
    decide(cast, 50)
    assert certify(cast).json()["certified"]
    save_label(project=cast.project, user=cast.admin, label=Label("ORG", terms=("Acme",)))
    assert "the patterns or terms" in policy_of(cast)["suspension"]


def test_a_change_that_cannot_alter_a_span_keeps_it(certified):
    certified.configure(name="Deals", spot_check_rate=0.5, hide_scores=True)
    save_label(project=certified.project, user=certified.admin, label=Label("ORG", "A company."))
    assert policy_of(certified)["certified"]


def test_spot_checks_are_dealt_among_an_older_backlog(cast):
    cast.upload(*payments(30, 0.5))
    cast.configure(spot_check_rate=1)
    cast.upload(*payments(10, 0.95, 100))
    reasons = [cast.decide().item.reason for _ in range(12)]
    assert 3 <= reasons.count("spot_check") <= 4


def test_routing_again_puts_right_a_mistyped_threshold_in_both_directions(cast):
    cast.upload(*payments(2, 0.8))
    cast.configure(threshold=0.09)
    cast.upload(*payments(3, 0.5, 100))
    cast.configure(threshold=0.7)
    route = "/api/v1/projects/deals/reroute"
    assert cast.api().get(f"{route}/preview").json() == {"to_return": 3, "to_release": 2, "estimated": False}
    assert cast.outcome(cast.api().post(route))["result"] == {"returned": 3, "released": 2}
    assert [status for _, status in cast.spans()] == ["auto_accepted"] * 2 + ["needs_review"] * 3
    assert b"already where" in cast.browser().get("/projects/deals/quality/policy/apply/").content


def test_routing_again_while_suspended_says_what_it_does_and_does_it(certified):
    certified.configure(date_order="dmy")
    page = "/projects/deals/quality/policy/apply/"
    assert b"Go back to review</dt><dd>20<" in certified.browser().get(page).content
    certified.browser().post(page)
    certified.work()
    assert (certified.counts()["auto_accepted"], certified.counts()["open_items"]) == (0, 20)


def test_certifying_can_be_an_operation(certified):
    body, prefer = {"max_error": 0.2}, {"Prefer": "respond-async"}
    reply = certified.api().post(POLICY, body, content_type="application/json", headers=prefer)
    assert certified.outcome(reply)["result"]["certified"]
    assert policy_of(certified)["max_error"] == 0.2
