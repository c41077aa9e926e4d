"""The one statement, in a project whose threshold was set by hand."""

import json

import pytest
from django.utils import timezone

from extraction.labels import Label
from reviewapp.projects.setup import save_label
from reviewapp.review.models import Answer, Check, Span
from tests.cast import marked
from tests.quality.piles import P, check, get, holds, lines, page, pile, send, stated, verified


@pytest.fixture
def cast(committing):
    return committing


def ask(cast):
    return send(cast, "POST", "/quality/span-checks").json()["queued"]


@pytest.fixture
def checked(cast):
    pile(cast, 60, each=10)
    ask(cast)
    check(cast)
    assert holds(cast)
    return cast


def test_it_is_not_known_until_the_checks_that_it_names_are_made(cast):
    assert stated(cast) == {"count": 0, "at_most_wrong": 0, "checks_needed": 0}
    pile(cast, 100, each=10)
    needed = stated(cast)["checks_needed"]
    assert (stated(cast)["at_most_wrong"], needed <= 100) == (None, True)
    assert f"Not known: check {needed} more." in page(cast)
    assert [ask(cast), ask(cast), len(check(cast))] == [needed, 0, needed]
    said = stated(cast)
    assert (said["count"], said["checks_needed"], holds(cast)) == (1000 - needed, 0, True)
    assert (
        f"Of {said['count']} answers that nobody looked at, at most {said['at_most_wrong']} are wrong."
        in page(cast)
    )


def test_an_error_brings_more_checks_by_itself(cast):
    pile(cast, 100, each=10)
    first = ask(cast)
    cast.decide("reject")
    assert (len(check(cast)) > first, holds(cast)) == (True, True)


def test_the_api_the_page_the_exports_and_the_trail_say_the_same(checked, tmp_path, capsys):
    pile(checked, 7)
    said = stated(checked)
    for export in ("records", "sheet"):
        if (reply := checked.api().get(f"{P}/exports/{export}")).status_code == 200:
            assert json.loads(reply.headers["Spanreview-Unreviewed"]) == said
    assert f" {said['at_most_wrong']} " in page(checked, "quality/statement/")
    assert verified(checked, tmp_path, capsys) == (
        0,
        [
            f"Of {said['count']} values that stood accepted automatically at the export, at most "
            f"{said['at_most_wrong']} are wrong, with 95% confidence.",
        ],
    )


def test_an_auditor_notices_a_check_that_no_decision_bears_out(cast, tmp_path, capsys):
    pile(cast, 60, each=10)
    ask(cast)
    Check.objects.update(outcome="right", answered_at=timezone.now())
    status, said = verified(cast, tmp_path, capsys)
    assert (status, "The trail has no decision for" in said[0]) == (1, True)


def test_a_new_import_weakens_it_at_once_and_a_bad_one_is_called_bad(checked):
    checked.configure(spot_check_rate=0.05)
    pile(checked, 1000, bad=0.3)
    assert (holds(checked), get(checked, "/quality")["acceptance"]["error"]["value"]) == (False, None)
    check(checked)
    error = get(checked, "/quality")["acceptance"]["error"]
    assert error["low"] < 300 / 1510 < error["high"]
    assert (holds(checked), "Over your limit" in page(checked)) == (False, True)


def test_taking_the_new_import_back_brings_it_back(checked):
    before, later = stated(checked), pile(checked, 200, bad=0.3)
    checked.outcome(send(checked, "DELETE", f"/api/v1/imports/{later.id}"))
    assert stated(checked) == before


def test_what_was_out_of_sight_during_the_checks_is_not_covered_by_them(cast):
    pile(cast, 60, each=10)
    hidden = pile(cast, 100, bad=1)
    removal = cast.outcome(send(cast, "DELETE", f"/api/v1/imports/{hidden.id}"))["result"]["removal"]
    ask(cast)
    check(cast)
    assert holds(cast)
    cast.outcome(send(cast, "POST", f"/removals/{removal}/restore"))
    assert not holds(cast)


@pytest.mark.parametrize("erased", [False, True])
def test_removing_the_documents_in_which_errors_showed_cleans_nothing(cast, erased):
    pile(cast, 800, bad=0.15)
    ask(cast)
    check(cast)
    names = list(Span.objects.filter(status="rejected").values_list("document__name", flat=True))
    for name in names if erased else ():
        send(cast, "DELETE", f"/documents/{name}")
    if not erased:
        cast.outcome(send(cast, "POST", "/removals", {"documents": names}))
    assert (len(names) > 5, holds(cast)) == (True, False)


def test_skipping_the_hard_checks_gains_nothing(cast):
    pile(cast, 800, bad=0.15)
    ask(cast)
    for _ in range(300):
        if shown := cast.next():
            cast.decide("skip" if shown.text.startswith("bad") else "accept")
    assert not holds(cast)


def test_a_rename_keeps_it_and_a_run_that_moves_the_spans_does_not(cast):
    sent = lines(60, each=10)
    cast.upload(*sent, model="v1")
    ask(cast)
    check(cast)
    before = stated(cast)
    cast.upload(*sent, model="v2")
    cast.outcome(send(cast, "PATCH", "/labels/MONEY", {"name": "Sum"}))
    assert stated(cast) == before
    moved = [
        line | {"spans": [s | {"label": "Sum", "start": s["start"] + 1} for s in line["spans"]]}
        for line in sent
    ]
    cast.upload(*moved, model="v3")
    assert stated(cast)["at_most_wrong"] is None


def test_it_covers_cells_blanks_links_and_attributes(cast):
    for label in (Label("Law", field="one"), Label("Party", field="many")):
        save_label(project=cast.project, user=cast.admin, label=label)
    spans = [
        {"id": "a", "text": "Acme", "label": "ORG", "confidence": 0.99, "attributes": {"big": True}},
        {"id": "b", "text": "Bolt", "label": "ORG", "confidence": 0.99},
        {"id": "c", "text": "Cora", "label": "Party", "confidence": 0.99},
    ]
    links = [{"from": "a", "to": "b", "label": "owns", "confidence": 0.99}]
    cast.upload(
        {
            "id": "d",
            "text": "Acme owns Bolt, says Cora.",
            "spans": spans,
            "relations": links,
            "fields": {"Law": []},
        }
    )
    accepted = Answer.objects.filter(status="auto_accepted")
    assert stated(cast)["count"] == ask(cast) == accepted.count() >= 6
    assert {(one.kind, one.is_blank) for one in accepted} == {
        ("span", False),
        ("cell", False),
        ("cell", True),
        ("link", False),
    }
    send(cast, "POST", "/spans", {"document_id": "d", "start": 0, "end": 4, "label": "Party"})
    while shown := cast.next():
        is_law = shown.item.answer.label == "Law"
        cast.decide("adjust" if is_law else "accept", **({"value": "Ohio"} if is_law else {}))
    wrong = Check.objects.filter(outcome="wrong").values_list("answer__label", flat=True)
    assert (sorted(wrong), stated(cast)["count"]) == (["Law", "Party"], 0)


def test_a_value_that_a_reviewer_supplies_is_an_error(cast):
    cast.upload(marked("Ask Acme.", "Acme", label="ORG", confidence=0.99))
    ask(cast)
    cast.decide("accept", value="Acme Ltd")
    assert Check.objects.get().outcome == "wrong"


def test_labels_and_whole_records_have_figures_with_intervals(cast):
    pile(cast, 300)
    pile(cast, 150, label="ORG", bad=1)
    ask(cast)
    check(cast)
    figures = get(cast, "/quality")
    assert [row["error"]["value"] for row in figures["acceptance"]["labels"]] == [0, 1]
    clean = 1 - Span.objects.filter(label="ORG", status="auto_accepted").count() / 450
    assert figures["whole_records"]["low"] < clean < figures["whole_records"]["high"]


@pytest.mark.parametrize("limit", [0, 1, 5, None, "two"])
def test_a_limit_must_be_a_share(cast, limit):
    assert send(cast, "PATCH", "", {"max_error": limit}).status_code == 422
    assert get(cast)["max_error"] == 0.05


def test_the_limit_is_set_on_the_page_by_an_admin_alone(checked):
    address = "/projects/deals/quality/limit/"
    assert checked.browser(checked.auditor).post(address, {"percent": 2}).status_code == 403
    checked.browser().post(address, {"percent": 2})
    assert (get(checked)["max_error"], stated(checked)["checks_needed"] > 0) == (0.02, True)


@pytest.mark.parametrize("drawn_meanwhile", [False, True])
def test_an_undone_reading_is_covered_again_unless_it_missed_a_draw(checked, drawn_meanwhile):
    checked.configure(max_error=0.1)  # So that the reading calls for no draw.
    before, name = stated(checked), Span.objects.filter(status="auto_accepted")[0].document.name
    read = checked.outcome(send(checked, "POST", "/readings", {"document_id": name}))["result"]
    if drawn_meanwhile:
        send(checked, "POST", "/inspections", {"max_error": 0.5})
    send(checked, "POST", f"/api/v1/decisions/{read['decision']}/undo")
    assert stated(checked)["at_most_wrong"] == before["at_most_wrong"] + read["spans"] * drawn_meanwhile
