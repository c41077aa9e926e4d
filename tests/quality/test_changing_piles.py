"""The statement and inspections stay true while what they speak of changes under them."""

import json

import pytest

from extraction.labels import Label
from reviewapp.audit.models import Event
from reviewapp.projects.setup import save_label
from reviewapp.quality.models import Inspection
from reviewapp.review.bulk import Correction, apply_all
from reviewapp.review.decisions import decide_answer
from reviewapp.review.journal import Context
from reviewapp.review.models import Answer, Check, Span
from reviewapp.review.verdicts import Verdict
from tests.quality.piles import P, check, get, lines, pile, send, verified


@pytest.fixture
def cast(committing):
    cast = committing
    cast.configure(max_error=0.2)
    return cast


def sample(cast):
    send(cast, "POST", "/quality/span-checks")
    check(cast)
    assert said(cast)["checks_needed"] == 0


def said(cast):
    return get(cast, "/quality")["unreviewed"]


def bound(cast):
    return said(cast)["at_most_wrong"] or said(cast)["count"]


def moved(sent):
    return [line | {"spans": [s | {"start": s["start"] + 1} for s in line["spans"]]} for line in sent]


@pytest.mark.parametrize("how", ["taken back", "moved", "sent back"])
def test_an_inspection_does_not_pass_because_its_pile_has_gone(cast, how, tmp_path, capsys):
    upload = cast.upload(*(sent := lines(100, each=10, bad=1, confidence=0.95)), model="v1")
    send(cast, "POST", "/inspections", {"max_error": 0.05})
    if how == "taken back":
        cast.outcome(send(cast, "DELETE", f"/api/v1/imports/{upload.id}"))
    elif how == "moved":
        cast.upload(*moved(sent), model="v2")
    else:
        cast.configure(threshold=0.99)
        cast.outcome(send(cast, "POST", "/reroute"))
    assert verified(cast, tmp_path, capsys)[1][-1] == "No inspection stands passed in this trail."
    assert Inspection.objects.get().state == "failed"


def test_an_inspection_outlasts_the_erasure_of_one_document(cast, tmp_path, capsys):
    pile(cast, 100, each=10)
    send(cast, "POST", "/inspections", {"max_error": 0.1})
    unchecked = Span.objects.exclude(document__in=Check.objects.values("document_id")).first()
    send(cast, "DELETE", f"/documents/{unchecked.document.name}")
    check(cast)
    assert (Inspection.objects.get().state, verified(cast, tmp_path, capsys)[0]) == ("passed", 0)


def test_a_link_and_an_attribute_are_not_covered_once_their_span_has_moved(cast):
    def documents(owner):
        spans = [
            {"id": "a", "text": owner, "label": "ORG", "confidence": 0.99, "attributes": {"big": True}},
            {"id": "b", "text": "Bolt", "label": "ORG", "confidence": 0.99},
        ]
        links = [{"from": "a", "to": "b", "label": "owns", "confidence": 0.99}]
        texts = (f"{n}: Acme Bank Holdings owns Bolt." for n in range(80))
        return [{"id": text, "text": text, "spans": spans, "relations": links} for text in texts]

    cast.upload(*documents("Acme Bank Holdings"), model="v1")
    sample(cast)
    cast.upload(*documents("Acme Bank"), model="v2")
    accepted = Answer.objects.filter(status="auto_accepted")
    changed = accepted.filter(owner__end__lt=15) | accepted.filter(end__lt=15)
    assert bound(cast) >= changed.count() > 150


def test_no_others_is_not_covered_once_an_undo_has_changed_its_set(cast):
    save_label(project=cast.project, user=cast.admin, label=Label("Party", field="many"))
    spans = [
        {"text": text, "label": label, "confidence": 0.99}
        for text, label in (("Acme", "Party"), ("Bolt", "ORG"))
    ]
    cast.upload(*({"id": f"d{n}", "text": f"{n}: Acme and Bolt.", "spans": spans} for n in range(100)))
    who = {"project": cast.seen_by(cast.admin), "user": cast.admin, "context": Context()}
    mislabelled = Span.objects.filter(label="ORG")
    first = decide_answer(answer_id=mislabelled[0].id, verdict=Verdict("adjust", label="Party"), **who)
    versions = dict(mislabelled.values_list("id", "version"))
    bulk = apply_all(correction=Correction.of(cast.project, first.id), versions=versions, **who)
    sample(cast)
    send(cast, "POST", f"/api/v1/decisions/{bulk.id}/undo")
    accepted = Answer.objects.filter(status="auto_accepted", document__in=mislabelled.values("document"))
    assert bound(cast) >= accepted.exclude(label="Party", start__isnull=False).count() > 150


def test_mentions_that_become_a_field_are_not_covered_as_its_values(cast):
    pile(cast, 200)
    sample(cast)
    send(cast, "PUT", "/labels/MONEY", {"field": "one"})
    cast.work()
    assert said(cast)["at_most_wrong"] is None


def test_an_export_holds_no_later_document_and_its_end_counts_later_changes(cast):
    cast.upload(*(sent := lines(20, each=10)), model="v1")
    sample(cast)
    reply = cast.api().get(f"{P}/exports/records")
    pile(cast, 50, bad=1)
    cast.upload(*moved(sent), model="v2")
    rows = [json.loads(line) for line in reply.getvalue().splitlines()]
    unseen = sum(span["status"] == "auto_accepted" for row in rows for span in row["spans"])
    at_the_end = json.loads(Event.objects.get(action="export.finished").payload)["data"]["unreviewed"]
    assert (len(rows), at_the_end["at_most_wrong"] >= unseen > 150) == (20, True)


def test_an_auditor_does_not_take_a_correction_for_a_kept_check(cast, tmp_path, capsys):
    pile(cast, 20, each=10)
    for _ in range(send(cast, "POST", "/quality/span-checks").json()["queued"]):
        item = cast.next().item
        cast.decide("adjust", item=item, start=item.answer.start + 1)
    Check.objects.exclude(outcome="").update(outcome="right")
    assert verified(cast, tmp_path, capsys)[0] == 1


def test_an_auditor_notices_errors_that_are_left_out(cast, tmp_path, capsys):
    pile(cast, 300, bad=0.1)
    send(cast, "POST", "/quality/span-checks")
    check(cast)
    assert Check.objects.filter(outcome="wrong").delete()[0]
    assert "leaves out" in verified(cast, tmp_path, capsys)[1][0]


def test_skipping_the_errors_does_not_flatter_the_estimates(cast):
    cast.configure(max_error=0.05)
    pile(cast, 800, bad=0.15)
    send(cast, "POST", "/quality/span-checks")
    while shown := cast.next():
        cast.decide("skip" if shown.text.startswith("bad") else "accept", item=shown.item)
    assert get(cast, "/quality")["acceptance"]["error"]["high"] >= 0.15
