from datetime import timedelta

import pytest
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from extraction.errors import InputError
from reviewapp.audit.models import Event
from reviewapp.errors import ConflictError
from reviewapp.review import new_spans, queue
from reviewapp.review.decisions import mark_read
from reviewapp.review.journal import Context
from reviewapp.review.models import Decision, Item, Span
from reviewapp.review.undo import undo
from tests.cast import marked

TEXT = "Revenue was $1.2 million, and costs $300."
MILLION = {"alternatives": [{"start": 12, "end": 24, "confidence": 0.4, "rationale": "With its scale."}]}


def undo_as(cast, user, decision):
    return undo(project=cast.seen_by(user), user=user, decision_id=decision.id, context=Context())


def test_choosing_an_alternative_moves_the_span_and_reads_its_value_again(cast):
    cast.upload(marked(TEXT, "$1.2", **MILLION))
    span = cast.decide("choose", alternative=0).span
    assert (cast.spans(), span.value) == ([("$1.2 million", "verified")], "1200000 USD")
    assert (span.prediction.start, span.prediction.end) == (12, 16)
    assert cast.next() is None


@pytest.mark.parametrize(
    ("verdict", "cause"),
    [
        ({"action": "adjust", "end": 99}, "ends past the text"),
        ({"action": "adjust", "start": 16, "end": 12}, "end after its start"),
        ({"action": "adjust", "start": 7, "end": 8}, "only white space"),
        ({"action": "adjust", "label": "PRICE"}, "no label 'PRICE'"),
        ({"action": "adjust"}, "give its start"),
        ({"action": "accept", "end": 24}, "use adjust"),
        ({"action": "choose", "alternative": 1}, "The span has 1"),
    ],
)
def test_an_invalid_verdict_names_its_cause_and_stores_nothing(cast, verdict, cause):
    cast.upload(marked(TEXT, "$1.2", **MILLION))
    with pytest.raises(InputError, match=cause):
        cast.decide(**verdict)
    assert (cast.spans(), cast.counts()["decisions"]) == ([("$1.2", "needs_review")], 0)


def test_two_reviewers_never_hold_the_same_item(cast):
    cast.upload(marked(TEXT, "$1.2", "$300"))
    mine, theirs = cast.next(), cast.next(cast.second)
    assert (mine.span.text, theirs.span.text, cast.next(cast.third)) == ("$1.2", "$300", None)
    assert cast.next().item.id == mine.item.id
    with pytest.raises(ConflictError, match="reviewer-a holds"):
        cast.decide(user=cast.second, item=mine.item)


def test_an_abandoned_lease_returns_to_the_queue_and_the_late_answer_says_who_decided(cast):
    cast.upload(marked(TEXT, "$1.2"))
    item = cast.next().item
    Item.objects.update(lease_ends=timezone.now() - timedelta(hours=1))
    cast.decide("adjust", user=cast.second, end=24)
    with pytest.raises(ConflictError, match="reviewer-b already adjusted this as MONEY 12-24"):
        cast.decide(item=item)


def test_a_repeated_key_returns_the_first_decision(cast):
    cast.upload(marked(TEXT, "$1.2"))
    item = cast.next().item
    assert cast.decide(item=item, key="k").id == cast.decide(item=item, key="k").id
    assert Decision.objects.count() == Event.objects.filter(action="decision.accept").count() == 1


def test_a_skipped_item_goes_to_someone_else_until_it_is_brought_back(cast):
    cast.upload(marked(TEXT, "$1.2"))
    cast.decide("skip")
    assert cast.next() is None
    cast.decide("skip", user=cast.second)
    assert queue.bring_back_skipped(project=cast.project, user=cast.reviewer) == 1
    assert (cast.next().span.text, cast.counts()["decisions"]) == ("$1.2", 0)


def test_undo_goes_back_through_several_decisions_and_restores_the_value(cast):
    cast.upload(marked(TEXT, "$1.2", "$300"))
    first, second = cast.decide("adjust", end=24), cast.decide("reject")
    undo_as(cast, cast.reviewer, second)
    undo_as(cast, cast.reviewer, first)
    assert cast.spans() == [("$1.2", "needs_review"), ("$300", "needs_review")]
    assert (cast.next().span.value, cast.counts()["open_items"]) == ("1.20 USD", 2)
    with pytest.raises(ConflictError, match="Nothing is left to undo"):
        undo_as(cast, cast.reviewer, first)


def test_two_reviewers_who_agree_settle_a_span_without_seeing_each_other(cast):
    cast.configure(double_review_rate=1)
    cast.upload(marked(TEXT, "$1.2"))
    cast.decide("adjust", end=24)
    assert (cast.next(), cast.next(cast.second).span.text) == (None, "$1.2")
    cast.decide("adjust", user=cast.second, end=24)
    assert cast.spans() == [("$1.2 million", "verified")]


def test_a_disagreement_goes_to_a_third_person(cast):
    cast.configure(double_review_rate=1)
    cast.upload(marked(TEXT, "$1.2"))
    cast.decide("adjust", end=24)
    cast.decide("accept", user=cast.second)
    assert (cast.spans(), cast.next(), cast.next(cast.second)) == ([("$1.2", "needs_review")], None, None)
    cast.decide("reject", user=cast.third)
    assert cast.spans() == [("$1.2", "rejected")]


def test_a_referred_item_waits_for_an_admin(cast):
    cast.upload(marked(TEXT, "$1.2"))
    cast.decide("refer", comment="Which currency?")
    assert cast.next(cast.second) is None
    assert cast.decide(user=cast.admin).span.status == "verified"


def test_a_split_retires_the_span_names_its_successors_and_can_be_undone(cast):
    cast.upload(marked("Pay $5 $6 now.", "$5 $6"))
    old, pieces = Span.objects.get(), [new_spans.NewSpan(4, 6, "MONEY"), new_spans.NewSpan(7, 9, "MONEY")]
    by = {"project": cast.seen_by(cast.reviewer), "user": cast.reviewer, "context": Context()}
    split = new_spans.split_span(span_id=old.id, version=1, pieces=pieces, **by)
    assert (cast.spans(), len(split.span.successors)) == ([("$5", "verified"), ("$6", "verified")], 2)
    undo_as(cast, cast.reviewer, split)
    assert (cast.spans(), cast.next().span.text) == ([("$5 $6", "needs_review")], "$5 $6")


def test_reading_a_document_in_full_verifies_what_was_accepted_automatically(cast):
    cast.upload(marked(TEXT, "$300", confidence=0.99))
    by = {"project": cast.seen_by(cast.reviewer), "user": cast.reviewer, "context": Context()}
    read = mark_read(document_id=Span.objects.get().document_id, **by)
    assert (cast.spans(), read.document.complete) == ([("$300", "verified")], True)
    undo_as(cast, cast.reviewer, read)
    assert (cast.spans(), Span.objects.get().document.complete) == ([("$300", "auto_accepted")], False)


def test_a_decision_is_not_stored_if_its_audit_event_cannot_be(cast):
    cast.upload(marked(TEXT, "$1.2"))
    with connection.cursor() as cursor:
        cursor.execute("UPDATE audit_head SET sequence = sequence - 1")
    with pytest.raises(DatabaseError):
        cast.decide()
    assert (cast.spans(), Decision.objects.count()) == ([("$1.2", "needs_review")], 0)


@pytest.mark.parametrize("table", ["review_decision", "audit_event"])
@pytest.mark.parametrize("statement", ["UPDATE {} SET action = 'x'", "DELETE FROM {}", "TRUNCATE {} CASCADE"])
def test_the_database_refuses_to_change_history(db, table, statement):
    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        connection.cursor().execute(statement.format(table))


def test_a_span_corrected_onto_another_is_merged_into_it_and_undo_parts_them(cast):
    cast.upload(marked(TEXT, "$1.2", "$1.2 million"))
    merged = cast.decide("adjust", end=24)
    assert (cast.spans(), cast.next()) == ([("$1.2 million", "verified")], None)
    undo_as(cast, cast.reviewer, merged)
    assert sorted(cast.spans()) == [("$1.2", "needs_review"), ("$1.2 million", "needs_review")]


def test_adding_a_rejected_span_again_changes_that_answer(cast):
    cast.upload(marked(TEXT, "$1.2"))
    rejection = cast.decide("reject")
    by = {"project": cast.seen_by(cast.second), "user": cast.second, "context": Context()}
    new_spans.add_span(document_id=rejection.document_id, new=new_spans.NewSpan(12, 16, "MONEY"), **by)
    assert cast.spans() == [("$1.2", "verified")]
    with pytest.raises(ConflictError, match="reviewer-b already accepted"):
        undo_as(cast, cast.reviewer, rejection)


def test_undoing_a_skip_leaves_the_item_with_whoever_holds_it_now(cast):
    cast.upload(marked(TEXT, "$1.2"))
    skip = cast.decide("skip")
    theirs = cast.next(cast.second).item
    undo_as(cast, cast.reviewer, skip)
    assert cast.decide(user=cast.second, item=theirs).span.status == "verified"


def test_a_key_that_is_reused_for_another_decision_is_refused(cast):
    cast.upload(marked(TEXT, "$1.2", "$300"))
    skipped = cast.decide("skip", key="k").item
    for item in (skipped, cast.next().item):
        with pytest.raises(InputError, match="already used"):
            cast.decide(item=item, key="k")


def test_an_answer_never_lands_on_edges_that_moved_after_they_were_shown(cast):
    cast.upload(marked(TEXT, "$1.2", id="a"))
    shown = cast.next().item
    cast.upload(marked(TEXT, "$1.2 million", id="a"))
    with pytest.raises(ConflictError):
        cast.decide(item=shown)
    assert cast.next().span.text == "$1.2 million"
