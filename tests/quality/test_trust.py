"""With no threshold set by hand, a source earns trust by the sample, and loses it by the sample."""

import pytest

from extraction.labels import Label
from reviewapp.exports.evidence.replay import replay
from reviewapp.projects.setup import save_label
from reviewapp.review.models import Answer, Span
from tests.quality.piles import check, get, holds, lines, page, pile, send, stated


@pytest.fixture
def cast(committing):
    committing.configure(threshold=None, spot_check_rate=0.02)
    return committing


def until_trusted(cast):
    return check(cast, until=lambda: cast.seen_by(cast.admin).policy.certified)


@pytest.fixture
def trusted(cast):
    cast.first = pile(cast, 60, each=10, model="v1")
    until_trusted(cast)
    return cast


def statuses(upload):
    return set(Span.objects.filter(document__upload=upload, settled="").values_list("status", flat=True))


@pytest.mark.parametrize(
    ("limit", "documents", "each", "most"), [(0.05, 3, 300, 100), (0.05, 130, 1, 100), (0.02, 50, 10, 240)]
)
def test_a_flawless_source_earns_trust_from_any_number_of_documents(cast, limit, documents, each, most):
    cast.configure(max_error=limit)
    upload = pile(cast, documents, each=each, confidence=0.8)
    assert (statuses(upload), "On trial" in page(cast)) == ({"needs_review"}, True)
    assert len(until_trusted(cast)) <= most
    policy = get(cast, "/policy")
    assert (statuses(upload), policy["threshold"], policy["max_error"]) == ({"auto_accepted"}, 0.8, limit)
    assert replay(cast.project).matches


def test_the_statement_holds_the_moment_that_the_rest_are_accepted(trusted):
    assert (holds(trusted), trusted.next(), "Trusted" in page(trusted)) == (True, None, True)


def test_a_source_at_twice_the_limit_earns_nothing_and_the_page_says_why(cast):
    pile(cast, 1000, bad=0.1)
    assert len(check(cast)) < 500
    assert (cast.counts()["auto_accepted"], "found an error. That is too many" in page(cast)) == (0, True)


def test_the_threshold_is_the_lowest_that_the_evidence_supports(cast):
    sure, fair = pile(cast, 60, each=10), pile(cast, 40, each=10, confidence=0.75)
    poor, doubted = pile(cast, 300, confidence=0.55, bad=0.5), pile(cast, 5, confidence=0.3)
    check(cast)
    assert [statuses(one) for one in (sure, fair)] == [{"auto_accepted"}] * 2
    assert [statuses(one) for one in (poor, doubted)] == [{"needs_review"}] * 2
    assert (get(cast, "/policy")["threshold"], holds(cast)) == (0.7, True)


def test_a_source_with_no_confidence_can_earn_trust_too(cast):
    upload = pile(cast, 40, each=10, confidence=None)
    until_trusted(cast)
    assert statuses(upload) == {"auto_accepted"}


def test_later_documents_are_accepted_at_once_and_checks_go_on(trusted):
    later = pile(trusted, 60, each=10, model="v1")
    needed = stated(trusted)["checks_needed"]
    assert (statuses(later), holds(trusted)) == ({"auto_accepted"}, False)
    assert (0 < len(check(trusted)) <= needed, holds(trusted)) == (True, True)


def test_when_the_evidence_turns_the_source_goes_back_to_review(trusted):
    later = pile(trusted, 1000, bad=0.3, model="v1")
    made = check(trusted, until=lambda: not trusted.seen_by(trusted.admin).policy.certified)
    assert len(made) < 60
    assert statuses(later) == statuses(trusted.first) == {"needs_review"}
    assert "went back to review" in get(trusted, "/policy")["suspension"]
    assert "random checks were wrong, and your limit is 5%" in page(trusted)
    check(trusted)
    assert statuses(pile(trusted, 1, model="v1")) == {"needs_review"}

    removal = trusted.outcome(send(trusted, "DELETE", f"/api/v1/imports/{later.id}"))["result"]["removal"]
    until_trusted(trusted)
    assert statuses(trusted.first) == {"auto_accepted"}

    trusted.outcome(send(trusted, "POST", f"/removals/{removal}/restore"))
    assert statuses(later) == {"needs_review"}


def test_checks_that_a_lower_limit_called_for_leave_the_queue_when_it_is_raised(trusted):
    before = stated(trusted)
    trusted.configure(max_error=0.03)
    send(trusted, "POST", "/quality/span-checks")
    assert trusted.counts()["open_items"] > 20
    trusted.configure(max_error=0.05)
    assert (trusted.counts()["open_items"], stated(trusted)) == (0, before)


def test_the_page_says_that_skipped_checks_hold_a_trial_up(cast):
    pile(cast, 60, each=10)
    for _ in range(10):
        cast.decide("skip")
    check(cast)
    assert "Skipped checks hold it up, and there are 10." in page(cast)


def test_undoing_the_rejections_that_turned_it_gives_the_trust_back(trusted):
    pile(trusted, 60, each=10, model="v1")
    made = [trusted.decide("reject") for _ in range(4)]
    assert trusted.counts()["auto_accepted"] == 0
    for decision in reversed(made):
        send(trusted, "POST", f"/api/v1/decisions/{decision.id}/undo")
    check(trusted)
    assert (get(trusted, "/policy")["certified"], statuses(trusted.first)) == (True, {"auto_accepted"})


def test_the_rules_lose_their_default_trust_in_the_same_way(cast):
    cast.upload(*({"text": f"{'bad' if n % 3 else 'good'} {n}: Pay $1,200."} for n in range(400)))
    assert cast.counts()["auto_accepted"] == 400
    check(cast)
    assert (cast.counts()["auto_accepted"], "Answers from the rules went back" in page(cast)) == (0, True)


def test_trust_ends_with_the_import_that_held_its_evidence(trusted):
    trusted.outcome(send(trusted, "DELETE", f"/api/v1/imports/{trusted.first.id}"))
    assert not get(trusted, "/policy")["certified"]
    assert statuses(pile(trusted, 40, bad=0.4, model="v1")) == {"needs_review"}


def test_a_new_model_earns_its_own_and_the_old_one_keeps_its(trusted):
    new = pile(trusted, 40, each=10, model="v2")
    assert (statuses(new), "must earn trust of its own" in get(trusted, "/policy")["suspension"]) == (
        {"needs_review"},
        True,
    )
    assert statuses(pile(trusted, 1, model="v1")) == {"auto_accepted"}
    check(trusted)
    assert (statuses(new), holds(trusted)) == ({"auto_accepted"}, True)


def test_a_new_model_that_says_the_same_reuses_the_checks(cast):
    sent = lines(60, each=10)
    upload = cast.upload(*sent, model="v1")
    until_trusted(cast)
    cast.upload(*sent, model="v2")
    assert (statuses(upload), cast.next()) == ({"auto_accepted"}, None)
    assert get(cast, "/policy")["certificate"]["engines"] == {"import": "v2"}


def test_a_model_that_only_drops_the_errors_that_were_found_earns_nothing(cast):
    sent = lines(800, bad=0.15)
    cast.upload(*sent, model="v1")
    check(cast)
    found = set(Span.objects.filter(status="rejected").values_list("document__name", flat=True))
    cast.upload(*(line | {"spans": []} if line["id"] in found else line for line in sent), model="v2")
    check(cast)
    assert cast.counts()["auto_accepted"] == 0


def test_a_new_label_waits_for_its_own_checks(trusted):
    new = pile(trusted, 200, label="ORG", bad=0.5, model="v1")
    check(trusted)
    assert (statuses(new), statuses(trusted.first)) == ({"needs_review"}, {"auto_accepted"})


def test_a_lower_limit_has_to_be_earned_and_a_threshold_by_hand_takes_its_place(trusted):
    trusted.configure(max_error=0.02)
    assert statuses(later := pile(trusted, 60, each=10, model="v1")) == {"needs_review"}
    check(trusted)
    assert (statuses(later), holds(trusted, 0.02)) == ({"auto_accepted"}, True)
    trusted.configure(threshold=1)
    assert statuses(pile(trusted, 1, model="v1")) == {"needs_review"}


def test_an_imports_empty_cells_wait_and_are_accepted_with_it(cast):
    save_label(project=cast.project, user=cast.admin, label=Label("Law", field="one"))
    cast.upload(*(line | {"fields": {"Law": []}} for line in lines(200)))
    blanks = Answer.objects.filter(label="Law", settled="")
    assert set(blanks.values_list("status", flat=True)) == {"needs_review"}
    until_trusted(cast)
    assert set(blanks.values_list("status", flat=True)) == {"auto_accepted"}


def test_a_small_import_is_simply_reviewed(cast):
    pile(cast, 70)
    assert not cast.next().item.sampled


def test_imports_that_come_before_anyone_reviews_share_one_trial(cast):
    uploads = [pile(cast, 20, each=10) for _ in range(4)]
    assert len(until_trusted(cast)) <= 100
    assert [statuses(upload) for upload in uploads] == [{"auto_accepted"}] * 4
