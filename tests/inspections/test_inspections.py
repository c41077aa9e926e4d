import json

import pytest

from reviewapp import cli
from reviewapp.exports.evidence.replay import replay
from reviewapp.quality.inspections import opening
from reviewapp.review.journal import Context
from reviewapp.review.models import Item, Span
from reviewapp.review.undo import undo
from tests.cast import marked

API = "/api/v1/projects/deals"


@pytest.fixture(autouse=True)
def _same_seed(monkeypatch):
    monkeypatch.setattr(opening.secrets, "token_hex", lambda size: "5eed")


def pile(cast, documents, each=1, confidence=0.99, label="MONEY", name="good"):
    lines = []
    for number in range(documents):
        quotes = [f"${n}0" for n in range(100, 100 + each)]
        lines.append(
            marked(f"{name} {number}: {', '.join(quotes)}.", *quotes, confidence=confidence, label=label)
        )
    cast.upload(*lines)


def start(cast, max_error=0.02):
    reply = cast.api().post(f"{API}/inspections", {"max_error": max_error}, content_type="application/json")
    assert reply.status_code == 201, reply.text
    return reply.json()


def work_through(cast, inspection):
    """Spans in documents named bad are wrong."""
    api, last = cast.api(), None
    while inspection["state"] == "open":
        for _ in range(min(inspection["checks_left"], 25)):
            shown = cast.next()
            last = cast.decide("reject" if shown.text.startswith("bad") else "accept", item=shown.item)
        inspection = api.get(f"{API}/inspections/{inspection['id']}").json()
    return inspection, last


def recount(cast, tmp_path, capsys):
    (tmp_path / "trail.jsonl").write_bytes(cast.api().get(f"{API}/exports/audit").getvalue())
    status = cli.main(["verify-audit", str(tmp_path / "trail.jsonl"), "--inspections"])
    return status, capsys.readouterr().out.splitlines()[-1]


def marked_in_export(cast):
    lines = cast.api().get(f"{API}/exports/records").getvalue().splitlines()
    return [span.get("inspection") for line in lines for span in json.loads(line)["spans"]]


def test_a_flawless_pile_of_few_documents_passes_2_percent_and_an_auditor_recomputes_it(
    cast, tmp_path, capsys
):
    cast.upload(marked("The backlog has $1.", "$1"))
    pile(cast, 40, each=100)
    passed, _ = work_through(cast, start(cast))
    assert (passed["state"], passed["population"], passed["wrong"]) == ("passed", 4000, 0)
    assert passed["checked"] <= 220
    assert cast.next().text == "The backlog has $1."
    pile(cast, 1, name="later")
    marks = marked_in_export(cast)
    assert (marks.count(passed["id"]), marks[-1]) == (4000 - passed["checked"], None)
    assert recount(cast, tmp_path, capsys) == (
        0,
        f"Inspection {passed['id']} holds: 0 of {passed['checked']} checks were wrong, so at most 2% of "
        "4,000 spans were, with 95% confidence.",
    )
    assert replay(cast.project).matches
    assert (
        "At most 2% were wrong"
        in cast.browser(cast.auditor).get(f"/projects/deals/quality/inspections/{passed['id']}/").text
    )
    assert "It does not cover 1 of the" in cast.browser().get("/projects/deals/quality/").text


def test_it_ends_with_the_deciding_check_and_an_undo_opens_it_again(committing):
    cast = committing
    pile(cast, 200)
    opened = start(cast, 0.2)
    for _ in range(opened["checks_left"]):
        last = cast.decide()
    assert (cast.project.inspections.get().state, cast.next()) == ("passed", None)
    undo(project=cast.seen_by(cast.reviewer), user=cast.reviewer, decision_id=last.id, context=Context())
    assert cast.project.inspections.get().state == "open"
    assert not any(marked_in_export(cast))
    cast.decide("reject")
    assert cast.next() is not None


def test_a_failure_offers_what_the_sample_supports(cast, tmp_path, capsys):
    pile(cast, 30, each=20)
    pile(cast, 10, each=20, confidence=0.91, label="ORG", name="bad")
    failed, _ = work_through(cast, start(cast, 0.05))
    assert failed["state"] == "failed"
    assert not Item.objects.filter(state="open").exists()
    offers = {offer["key"].split(":")[0]: offer for offer in reversed(failed["offers"])}
    assert (offers["limit"]["checks_left"], offers["limit"]["max_error"] > 0.25) == (0, True)
    assert (offers["without"]["without_label"], offers["threshold"]["population"]) == ("ORG", 600)

    def take(offer):
        address = f"{API}/inspections/{failed['id']}/offers"
        return cast.api().post(address, {"key": offer["key"]}, content_type="application/json").json()

    assert take(offers["limit"])["state"] == "passed"
    narrower, _ = work_through(cast, take(offers["threshold"]))
    assert (narrower["state"], take(offers["threshold"])["id"]) == ("passed", narrower["id"])
    assert recount(cast, tmp_path, capsys)[0] == 0
    cast.finish(f"/projects/deals/quality/inspections/{narrower['id']}/", {"return": ""})
    assert not Span.objects.filter(label="ORG", status="auto_accepted").exists()


def test_trying_again_on_the_same_spans_takes_more_checks(cast):
    pile(cast, 30, each=20)
    pile(cast, 10, each=20, name="bad")
    first = start(cast, 0.05)
    assert start(cast, 0.05)["id"] == first["id"]
    work_through(cast, first)
    assert start(cast, 0.05)["checks_left"] > 1.5 * first["checks_left"]


def test_marking_a_document_read_or_erasing_it_never_helps_a_pass(cast):
    pile(cast, 2, each=100)
    opened = start(cast, 0.1)
    first = cast.project.imports.get().documents.first()
    cast.outcome(
        cast.api().post(f"{API}/readings", {"document_id": first.name}, content_type="application/json")
    )
    assert cast.api().get(f"{API}/inspections/{opened['id']}").json()["checked"] == 0
    cast.api().delete(f"{API}/documents/{first.name}")
    assert cast.api().get(f"{API}/inspections/{opened['id']}").json()["state"] == "failed"


def test_errors_found_in_bulk_refute_a_pass(cast):
    pile(cast, 100, each=4)
    passed, _ = work_through(cast, start(cast, 0.1))
    span = Span.objects.filter(status="auto_accepted").first()
    rejected = cast.api().post(
        f"/api/v1/spans/{span.id}/decision", {"action": "reject"}, content_type="application/json"
    )
    cast.outcome(cast.api().post(f"/api/v1/decisions/{rejected.json()['id']}/everywhere"))
    now = cast.api().get(f"{API}/inspections/{passed['id']}").json()
    assert (now["state"], "more than the limit allows" in now["cause"]) == ("failed", True)
    assert not any(marked_in_export(cast))


def test_cancelling_empties_the_queue_and_an_empty_pile_is_refused(cast):
    assert (
        cast.api()
        .post(f"{API}/inspections", {"max_error": 0.02}, content_type="application/json")
        .status_code
        == 422
    )
    pile(cast, 50)
    opened = start(cast)
    assert cast.api().delete(f"{API}/inspections/{opened['id']}").json()["state"] == "cancelled"
    assert cast.next() is None


def test_the_dashboard_says_how_many_checks_are_missing_and_draws_them_once(cast):
    pile(cast, 60)
    pile(cast, 30, label="ORG", name="bad")
    browser = cast.browser()
    assert "Draw the 40 missing checks" in browser.get("/projects/deals/quality/").text
    assert [cast.api().post(f"{API}/quality/span-checks").json()["queued"] for _ in range(2)] == [40, 0]
    while shown := cast.next():
        cast.decide("reject" if shown.text.startswith("bad") else "accept")
    figures = cast.api().get(f"{API}/quality").json()["acceptance"]
    assert [row["error"]["value"] for row in figures["labels"]] == [0, 1]
    assert figures["error"]["value"] == pytest.approx(1 / 3, abs=0.02)
    assert "Start an inspection" in browser.get("/projects/deals/quality/").text
