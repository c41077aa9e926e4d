import json

import pytest

from reviewapp.audit.models import Event
from reviewapp.errors import ConflictError
from reviewapp.exports.evidence.replay import replay
from reviewapp.review import bulk, new_spans
from reviewapp.review.journal import Context
from reviewapp.review.models import Span
from reviewapp.review.undo import undo
from tests.cast import marked


def by(cast, user):
    return {"project": cast.seen_by(user), "user": user, "context": Context()}


def answer(cast, user, span_id, **verdict):
    return cast.api(user).post(f"/api/v1/spans/{span_id}/decision", verdict, content_type="application/json")


@pytest.fixture
def dispute(cast):
    cast.configure(double_review_rate=1)
    cast.upload(marked("Pay $5 and $6 now.", "$5 and $6"))
    return Span.objects.get()


def test_an_outvoted_reviewer_cannot_overwrite_a_ruling_but_can_reopen_it(cast, dispute):
    cast.decide("reject")
    cast.decide("accept", cast.second)
    cast.decide("accept", cast.third)
    refused = answer(cast, cast.reviewer, dispute.id, action="reject")
    assert (refused.status_code, "reviewer-c settled" in refused.text) == (409, True)
    assert answer(cast, cast.reviewer, dispute.id, action="refer").status_code == 422
    assert answer(cast, cast.reviewer, dispute.id, action="refer", comment="Two sums.").status_code == 200
    assert (cast.spans(), cast.next(cast.third)) == ([("$5 and $6", "verified")], None)
    cast.decide("reject", cast.admin)
    assert answer(cast, cast.third, dispute.id, action="accept").status_code == 409
    new = new_spans.NewSpan(4, 13, "MONEY")
    with pytest.raises(ConflictError, match="admin settled"):
        new_spans.add_span(document_id=dispute.document_id, new=new, **by(cast, cast.second))


def test_in_a_team_of_two_the_admin_settles_their_own_dispute_and_the_trail_says_so(cast, dispute):
    cast.decide("reject")
    cast.decide("accept", cast.admin)
    assert cast.next(cast.admin) is None
    cast.project.memberships.exclude(user=cast.reviewer).delete()
    cast.decide("accept", cast.admin)
    assert cast.spans() == [("$5 and $6", "verified")]
    assert json.loads(Event.objects.latest("sequence").payload)["data"]["party_to_dispute"] is True


def test_a_split_in_double_review_needs_a_second_answer_and_is_undone_whole(cast, dispute):
    pieces = [new_spans.NewSpan(4, 6, "MONEY"), new_spans.NewSpan(11, 13, "MONEY")]
    split = new_spans.split_span(span_id=dispute.id, version=None, pieces=pieces, **by(cast, cast.reviewer))
    assert (cast.spans(), cast.next()) == ([("$5", "needs_review"), ("$6", "needs_review")], None)
    undo(decision_id=split.id, **by(cast, cast.reviewer))
    assert (cast.spans(), cast.counts()["open_items"]) == ([("$5 and $6", "needs_review")], 1)
    new_spans.split_span(span_id=dispute.id, version=None, pieces=pieces, **by(cast, cast.reviewer))
    cast.decide("accept", cast.second)
    cast.decide("reject", cast.second)
    assert (cast.spans()[0], cast.next(cast.third).item.stage) == (("$5", "verified"), "disputed")
    assert replay(cast.project).matches


def test_a_typed_value_reaches_the_verified_span_that_it_is_moved_onto(cast):
    cast.upload(marked("Pay $5 million.", "$5 million", "million"))
    cast.decide("accept")
    cast.decide("adjust", start=4, value="7 USD")
    assert Span.objects.get(status="verified").value == "7 USD"


def test_an_ambiguous_date_is_not_accepted_in_bulk_but_its_fix_applies_everywhere(cast):
    cast.upload(*(marked(f"Lot {n} is due on 03/04/2027.", "03/04/2027", label="DATE") for n in range(3)))
    with pytest.raises(ConflictError):
        bulk.accept_all(versions=dict(Span.objects.values_list("id", "version")), **by(cast, cast.admin))
    fix = cast.decide("accept", value="2027-04-03")
    cast.outcome(cast.api().post(f"/api/v1/decisions/{fix.id}/everywhere"))
    assert list(Span.objects.values_list("status", "value")) == [("verified", "2027-04-03")] * 3
