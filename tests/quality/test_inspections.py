import pytest

from reviewapp.exports.evidence.replay import replay
from reviewapp.review.models import Item, Span
from tests.cast import marked
from tests.quality.piles import check, get, holds, marks_in_export, pile, send, stated, verified


@pytest.fixture
def cast(committing):
    return committing


def start(cast, max_error=0.02):
    reply = send(cast, "POST", "/inspections", {"max_error": max_error})
    assert reply.status_code == 201, reply.text
    return reply.json()


def now(cast, inspection):
    return get(cast, f"/inspections/{inspection['id']}")


def work_through(cast, inspection):
    check(cast)
    return now(cast, inspection)


def test_a_flawless_pile_of_few_documents_passes_2_percent_and_an_auditor_recomputes_it(
    cast, tmp_path, capsys
):
    cast.upload(marked("The backlog has $1.", "$1"))
    pile(cast, 40, each=100)
    opened = start(cast)
    passed = work_through(cast, opened)
    assert (passed["state"], passed["population"], passed["wrong"]) == ("passed", 4000, 0)
    assert opened["checks_left"] == passed["checked"] <= 220
    assert cast.next().text == "The backlog has $1."
    pile(cast, 1)
    marks = marks_in_export(cast)
    assert (marks.count(passed["id"]), marks[-1]) == (4000 - passed["checked"], None)
    status, said = verified(cast, tmp_path, capsys)
    assert (status, said[-1]) == (
        0,
        f"Inspection {passed['id']} holds: 0 of {passed['checked']} checks were wrong, so at most 2% of "
        "4,000 spans were, with 95% confidence.",
    )
    assert replay(cast.project).matches


def test_it_ends_with_the_deciding_check_and_an_undo_opens_it_again(cast):
    pile(cast, 200)
    opened = start(cast, 0.2)
    last = check(cast)[-1]
    assert (cast.project.inspections.get().state, cast.next()) == ("passed", None)
    send(cast, "POST", f"/api/v1/decisions/{last.id}/undo")
    assert now(cast, opened)["state"] == "open"
    assert not any(marks_in_export(cast))
    cast.decide("reject")
    assert cast.next() is not None


def test_undone_checks_stop_counting_though_a_later_inspection_exists(cast):
    pile(cast, 200)
    first = start(cast, 0.2)
    made = check(cast)
    assert start(cast, 0.5)["state"] == "passed"
    for decision in made[:10]:
        send(cast, "POST", f"/api/v1/decisions/{decision.id}/undo")
    assert (now(cast, first)["state"], first["id"] in marks_in_export(cast)) == ("failed", False)
    assert not holds(cast, 0.2)


def test_a_failure_offers_what_the_sample_supports(cast, tmp_path, capsys):
    pile(cast, 30, each=20)
    pile(cast, 10, each=20, confidence=0.91, label="ORG", bad=1)
    failed = work_through(cast, start(cast, 0.05))
    assert failed["state"] == "failed"
    assert not Item.objects.filter(state="open").exists()
    offers = {offer["key"].split(":")[0]: offer for offer in reversed(failed["offers"])}
    assert (offers["limit"]["checks_left"], offers["limit"]["max_error"] > 0.25) == (0, True)
    assert (offers["without"]["without_label"], offers["threshold"]["population"]) == ("ORG", 600)

    def take(offer):
        return send(cast, "POST", f"/inspections/{failed['id']}/offers", {"key": offer["key"]}).json()

    assert take(offers["limit"])["state"] == "passed"
    narrower = work_through(cast, take(offers["threshold"]))
    assert (narrower["state"], take(offers["threshold"])["id"]) == ("passed", narrower["id"])
    assert (verified(cast, tmp_path, capsys)[0], holds(cast)) == (0, False)


@pytest.mark.parametrize("way", ["after a failure", "after skipping and cancelling", "with more documents"])
def test_trying_again_takes_more_checks(cast, way):
    pile(cast, 40, each=20, bad=0.25)
    first = start(cast, 0.05)
    assert start(cast, 0.05)["id"] == first["id"]
    if way == "after skipping and cancelling":
        for _ in range(40):
            cast.decide("skip" if cast.next().text.startswith("bad") else "accept")
        send(cast, "DELETE", f"/inspections/{first['id']}")
    else:
        work_through(cast, first)
        pile(cast, 4 if way == "with more documents" else 0, each=20)
    assert work_through(cast, start(cast, 0.05))["state"] != "passed"
    assert not holds(cast)


def test_marking_a_document_read_or_erasing_it_never_helps_a_pass(cast):
    pile(cast, 2, each=100)
    opened = start(cast, 0.1)
    first = cast.project.imports.get().documents.first()
    cast.outcome(send(cast, "POST", "/readings", {"document_id": first.name}))
    assert now(cast, opened)["checked"] == 0
    send(cast, "DELETE", f"/documents/{first.name}")
    assert now(cast, opened)["state"] == "failed"


def test_errors_found_in_bulk_refute_a_pass_before_the_next_export(cast):
    pile(cast, 100, each=4)
    passed = work_through(cast, start(cast, 0.1))
    span = Span.objects.filter(status="auto_accepted").first()
    rejected = send(cast, "POST", f"/api/v1/spans/{span.id}/decision", {"action": "reject"})
    cast.outcome(send(cast, "POST", f"/api/v1/decisions/{rejected.json()['id']}/everywhere"))
    assert not any(marks_in_export(cast))
    refuted = now(cast, passed)
    assert (refuted["state"], "more than the limit allows" in refuted["cause"]) == ("failed", True)
    assert stated(cast)["at_most_wrong"] is None


@pytest.mark.parametrize("taken", ["label", "import"])
def test_a_pass_does_not_stand_over_the_bad_rest_of_its_pile(cast, taken):
    good = pile(cast, 95, each=10)
    pile(cast, 40, label="ORG", bad=0.1)
    assert work_through(cast, start(cast, 0.05))["state"] == "passed"
    cast.outcome(send(cast, "DELETE", "/labels/MONEY" if taken == "label" else f"/api/v1/imports/{good.id}"))
    assert (holds(cast), any(marks_in_export(cast))) == (False, False)


def test_cancelling_empties_the_queue_and_an_empty_pile_is_refused(cast):
    assert send(cast, "POST", "/inspections", {"max_error": 0.02}).status_code == 422
    pile(cast, 50)
    opened = start(cast)
    assert send(cast, "DELETE", f"/inspections/{opened['id']}").json()["state"] == "cancelled"
    assert cast.next() is None
