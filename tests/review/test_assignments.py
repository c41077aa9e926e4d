"""Documents that are given to a person are dealt to that person alone."""

import json

import pytest
from django.db import connection

from reviewapp.audit.models import Event
from reviewapp.projects import members
from reviewapp.review import checks, queue
from reviewapp.review.models import Answer, Assignment, Item
from reviewapp.training.stream import next_document
from tests.cast import marked

API, PAGES = "/api/v1/projects/deals", "/projects/deals"


def bills(cast, *names, quotes=("$5",), **fields):
    cast.upload(*(marked(f"Bill {name}: pay $5, $6 or $7.", *quotes, id=name, **fields) for name in names))


def assign(cast, user, *documents, status=200):
    body = {"user": user} | ({"documents": documents} if documents else {})
    reply = cast.api().post(f"{API}/assignments", body, content_type="application/json")
    assert reply.status_code == status, reply.text
    return reply.json()


def assigned(cast, query=""):
    rows = cast.api(cast.reviewer).get(f"{API}/assignments{query}").json()["results"]
    return {row["document_id"]: row["user"] for row in rows}


def dealt(cast, user):
    """The documents of all that the queue would deal this person. Their leases are given back."""
    showings = queue.lease(project=cast.seen_by(user), user=user, count=50)
    Item.objects.update(holder=None, lease_ends=None)
    return [shown.document_name for shown in showings]


def test_a_person_gets_their_own_documents_first_and_never_another_persons(cast):
    bills(cast, "a", "b", "c")
    assert assign(cast, "reviewer-a", "c") == {"assigned": {"reviewer-a": 1}}
    assign(cast, "reviewer-b", "a")
    assert cast.api(cast.reviewer).post(f"{API}/queue/next").json()["document_id"] == "c"
    assert dealt(cast, cast.reviewer) == ["b", "c"]
    assert dealt(cast, cast.second) == ["a", "b"]
    assert dealt(cast, cast.third) == dealt(cast, cast.admin) == ["b"]
    assert assigned(cast) == {"c": "reviewer-a", "a": "reviewer-b"}
    assert assigned(cast, "?user=reviewer-b") == {"a": "reviewer-b"}


def test_a_filter_does_not_reach_into_another_persons_documents(cast):
    bills(cast, "a")
    assign(cast, "reviewer-a", "a")
    among = Item.objects.filter(document__name="a")
    assert queue.lease(project=cast.seen_by(cast.second), user=cast.second, among=among) == []
    assert len(queue.lease(project=cast.seen_by(cast.reviewer), user=cast.reviewer, among=among)) == 1


def test_what_is_found_later_goes_to_the_same_person(cast):
    bills(cast, "a", confidence=0.99)
    assign(cast, "reviewer-a", "a")
    bills(cast, "a", quotes=("$6",))
    assert (dealt(cast, cast.second), dealt(cast, cast.reviewer)) == ([], ["a"])


def test_random_checks_that_anyone_may_answer_come_before_ones_own_documents(cast):
    bills(cast, "a", "b", "c")
    assign(cast, "reviewer-a", "a")
    assign(cast, "reviewer-b", "c")
    Item.objects.filter(document__name__in=["b", "c"]).update(priority=checks.FIRST, sampled=True)
    assert cast.next().document_name == "b"
    cast.decide()
    assert dealt(cast, cast.reviewer) == ["a"]


def test_an_item_that_someone_had_open_moves_at_once(cast):
    bills(cast, "a")
    item = cast.next(cast.second).item
    assign(cast, "reviewer-a", "a")
    assert queue.renew(project=cast.seen_by(cast.second), user=cast.second, item_ids=[item.id]) == set()
    assert cast.next(cast.reviewer).item.id == item.id


def test_an_answer_that_was_on_its_way_is_still_saved(cast):
    bills(cast, "a")
    item = cast.next(cast.second).item
    assign(cast, "reviewer-a", "a")
    cast.decide(user=cast.second, item=item)
    assert cast.spans() == [("$5", "verified")]


def test_the_second_opinion_and_the_dispute_go_to_others(cast):
    cast.configure(double_review_rate=1)
    bills(cast, "a")
    assign(cast, "reviewer-a", "a")
    assert dealt(cast, cast.second) == []
    cast.decide("accept")
    assert (dealt(cast, cast.reviewer), dealt(cast, cast.second)) == ([], ["a"])
    cast.decide("reject", cast.second)
    assert (dealt(cast, cast.reviewer), dealt(cast, cast.third)) == ([], ["a"])


def test_a_referral_goes_to_an_admin_and_its_undo_brings_it_back(cast):
    bills(cast, "a")
    assign(cast, "reviewer-a", "a")
    referral = cast.decide("refer")
    assert (dealt(cast, cast.reviewer), dealt(cast, cast.admin)) == ([], ["a"])
    assert cast.api(cast.reviewer).post(f"/api/v1/decisions/{referral.id}/undo").status_code == 200
    assert (dealt(cast, cast.reviewer), dealt(cast, cast.admin)) == (["a"], [])


def test_a_skipped_item_stays_with_its_person(cast):
    bills(cast, "a")
    assign(cast, "reviewer-a", "a")
    cast.decide("skip")
    assert dealt(cast, cast.reviewer) == dealt(cast, cast.second) == []
    assert "You skipped 1 question" in cast.browser(cast.reviewer).get(f"{PAGES}/").text
    queue.bring_back_skipped(project=cast.project, user=cast.reviewer)
    assert dealt(cast, cast.reviewer) == ["a"]


def test_an_undo_reopens_an_item_for_the_person_who_has_its_document_now(cast):
    bills(cast, "a")
    decision = cast.decide()
    assign(cast, "reviewer-b", "a")
    assert cast.api(cast.reviewer).post(f"/api/v1/decisions/{decision.id}/undo").status_code == 200
    Item.objects.update(holder=None)
    assert (dealt(cast, cast.reviewer), dealt(cast, cast.second)) == ([], ["a"])


@pytest.mark.parametrize("how", ["removed", "made an auditor", "deactivated"])
def test_the_documents_of_someone_who_leaves_go_back_to_anyone(cast, how):
    bills(cast, "a")
    assign(cast, "reviewer-a", "a")
    who = {"user": cast.admin, "member": cast.reviewer}
    if how == "removed":
        members.remove_member(project=cast.project, **who)
    elif how == "made an auditor":
        members.set_role(project=cast.project, role="auditor", **who)
    else:
        members.set_active(active=False, **who)
    assert dealt(cast, cast.second) == ["a"]
    assert Event.objects.filter(action="assignment.ended", actor="admin").count() == 1


def test_sharing_out_evens_both_the_documents_and_the_work_and_leaves_the_finished(cast):
    bills(cast, "done", confidence=0.99)
    bills(cast, "a", "b", quotes=("$5", "$6", "$7"))
    bills(cast, "c", "d")
    assert assign(cast, ["reviewer-b", "reviewer-a"]) == {"assigned": {"reviewer-a": 2, "reviewer-b": 2}}
    assert len(dealt(cast, cast.reviewer)) == len(dealt(cast, cast.second)) == 4
    assert "done" not in assigned(cast)


def test_each_change_enters_the_trail_once_and_can_be_taken_back(cast):
    bills(cast, "a")
    for user in ("reviewer-a", "reviewer-a", None, None):
        assign(cast, user, "a")
    events = Event.objects.filter(action__startswith="assignment").order_by("sequence")
    said = [(event.action, json.loads(event.payload)["data"], len(event.documents)) for event in events]
    assert said == [("assignment.made", {"member": "reviewer-a"}, 1), ("assignment.ended", {}, 1)]
    assert (assigned(cast), dealt(cast, cast.second)) == ({}, ["a"])


@pytest.mark.parametrize(
    ("user", "documents", "cause"),
    [
        ("auditor", ["a"], "not an active reviewer"),
        ("outsider", ["a"], "not an active reviewer"),
        ("nobody", ["a"], "not an active reviewer"),
        ([], ["a"], "at least one user"),
        ("reviewer-a", ["a", "z"], "no document with the id 'z'"),
    ],
)
def test_a_bad_request_names_its_cause_and_assigns_nothing(cast, user, documents, cause):
    bills(cast, "a")
    assert cause in assign(cast, user, *documents, status=422)["detail"]
    assert assigned(cast) == {}


def test_a_restored_document_is_still_its_persons_and_an_erased_one_is_nobodys(cast):
    bills(cast, "a")
    assign(cast, "reviewer-a", "a")
    removing = cast.api().post(f"{API}/removals", {"documents": ["a"]}, content_type="application/json")
    removal = cast.outcome(removing)["result"]["removal"]
    assert assigned(cast) == {}
    cast.outcome(cast.api().post(f"{API}/removals/{removal}/restore"))
    assert (dealt(cast, cast.second), dealt(cast, cast.reviewer)) == ([], ["a"])
    assert cast.api().delete(f"{API}/documents/a").status_code == 200
    assert not Assignment.objects.exists()


def test_the_stream_deals_ones_own_documents_first_and_never_another_persons(cast):
    bills(cast, "a", "b", "c")
    assign(cast, "reviewer-a", "c")
    assign(cast, "reviewer-b", "a")
    ids = dict(Answer.objects.values_list("document__name", "document"))
    seen = []
    while document_id := next_document(project=cast.project, user=cast.reviewer, besides=seen):
        seen.append(document_id)
    assert seen == [ids["c"], ids["b"]]


def test_an_admin_assigns_what_a_filter_shows_and_each_person_sees_what_is_left(cast):
    bills(cast, "north-1", "north-2", "south")
    admin, page = cast.browser(), f"{PAGES}/documents/assign/?all&q=north"
    shown = admin.get(page)
    assert "Assign 2 documents" in shown.text
    last = shown.context["form"].initial["last"]
    bills(cast, "north-3")
    assert "Tick at least one person" in admin.post(page, {"last": last}).text
    done = admin.post(page, {"people": [cast.reviewer.id], "last": last}, follow=True)
    assert "Assigned: 2 to reviewer-a." in done.text
    cast.decide()
    assert "<b>1</b> of 2 documents left" in cast.browser(cast.reviewer).get(f"{PAGES}/").text

    def listed(query):
        return [row["document"].name for row in admin.get(f"{PAGES}/documents/?{query}").context["rows"]]

    assert listed(f"assignee={cast.reviewer.id}&state=unfinished") == ["north-2"]
    assert listed("assignee=0") == ["south", "north-3"]
    admin.post(page, {"release": "", "last": last})
    assert assigned(cast) == {}


def test_dealing_reads_none_of_the_items_that_are_someone_elses(cast):
    bills(cast, "theirs", "free")
    assign(cast, "reviewer-b", "theirs")
    theirs = Item.objects.get(document__name="theirs")
    place = {"project": cast.project, "document_id": theirs.document_id, "reason": "doubt"}
    Item.objects.bulk_create(Item(position=n, **place) for n in range(3000))
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE review_item")
        before = _rows_read(cursor)
        assert cast.next().document_name == "free"
        assert _rows_read(cursor) - before < 50


def _rows_read(cursor):
    cursor.execute(
        "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'review_item'"
    )
    return cursor.fetchone()[0]
