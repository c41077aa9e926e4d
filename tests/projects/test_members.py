import json
import re
from urllib.parse import urlsplit

import pytest
from django.test import Client

from reviewapp.accounts.credentials import create_link
from reviewapp.accounts.models import User
from reviewapp.audit.models import Event
from reviewapp.projects import members
from tests.cast import marked

API, JSON = "/api/v1/projects/deals", "application/json"
NEWCOMER = {"name": "reviewer-z", "password": "plum harbour lantern", "again": "plum harbour lantern"}


def trail():
    events = [
        json.loads(event.payload) for event in Event.objects.filter(sequence__gt=1).order_by("sequence")
    ]
    return [(event["action"], event["data"].get("member"), event["data"].get("role")) for event in events]


def test_each_change_of_role_takes_effect_at_once_and_enters_the_trail(cast):
    admin, theirs = cast.api(), cast.api(cast.outsider)
    seen = [theirs.get(f"{API}/members").status_code]
    for role in ("reviewer", "reviewer", "auditor"):
        assert admin.put(f"{API}/members/outsider", {"role": role}, JSON).json()["role"] == role
        seen.append(theirs.get(f"{API}/members").status_code)
    assert admin.delete(f"{API}/members/outsider").status_code == 204
    assert [*seen, theirs.get(f"{API}/members").status_code] == [404, 403, 403, 200, 404]
    assert trail() == [
        ("member.added", "outsider", "reviewer"),
        ("member.changed", "outsider", "auditor"),
        ("member.removed", "outsider", None),
    ]


@pytest.mark.parametrize(
    ("name", "role", "status"),
    [("nobody", "admin", 404), ("%00", "admin", 404), ("outsider", "owner", 422), ("admin", "reviewer", 422)],
)
def test_a_bad_membership_is_refused(cast, name, role, status):
    assert cast.api().put(f"{API}/members/{name}", {"role": role}, JSON).status_code == status


def test_an_invitation_lets_one_newcomer_join(cast):
    page = cast.browser().post("/projects/deals/settings/members/invite/", {"role": "reviewer"}).text
    link, client = re.search(r"/join/[\w-]+/", page)[0], Client()
    assert "already a user named admin" in client.post(link, NEWCOMER | {"name": "ADMIN"}).text
    assert client.post(link, NEWCOMER).url == "/projects/deals/"
    assert client.get("/projects/deals/").status_code == 200
    assert Client().post(link, NEWCOMER | {"name": "another"}).status_code == 404
    assert trail() == [("invitation.created", None, "reviewer"), ("member.added", "reviewer-z", "reviewer")]


def test_a_member_who_tries_an_invitation_keeps_their_role_and_leaves_it_open(cast):
    link = urlsplit(cast.api().post(f"{API}/invitations", {"role": "auditor"}, JSON).json()["link"]).path
    for user in (cast.admin, cast.reviewer, cast.outsider):
        assert cast.browser(user).post(link).status_code == 302
    assert [cast.seen_by(user).role for user in (cast.reviewer, cast.outsider)] == ["reviewer", "auditor"]


def test_an_invitation_ends_when_revoked_or_when_its_maker_is_no_longer_an_admin(cast):
    maker = cast.member("manager", "admin")
    first, second = (members.invite(project=cast.project, user=maker, role="admin") for _ in range(2))
    latest = cast.api().get(f"{API}/invitations").json()[0]["id"]
    assert cast.api().delete(f"{API}/invitations/{latest}").status_code == 204
    assert [Client().get(link).status_code for link in (first, second)] == [200, 404]
    members.set_role(project=cast.project, user=cast.admin, member=maker, role="reviewer")
    assert Client().get(first).status_code == 404


@pytest.mark.parametrize("how", ["deactivated", "demoted", "removed"])
def test_an_invitation_stays_ended_when_its_maker_is_an_admin_again(cast, how):
    maker = cast.member("manager", "admin")
    ours = {"project": cast.project, "user": cast.admin, "member": maker}
    link = members.invite(project=cast.project, user=maker, role="admin")
    kept = members.invite(project=cast.project, user=cast.admin, role="admin")
    if how == "deactivated":
        for active in (False, True):
            members.set_active(member=maker, user=cast.admin, active=active)
    else:
        members.set_role(**ours, role="auditor") if how == "demoted" else members.remove_member(**ours)
        members.set_role(**ours, role="admin")
    assert [Client().get(path).status_code for path in (link, kept)] == [404, 200]
    assert ("invitation.revoked", None, None) in trail()


def test_deactivation_ends_every_way_in_for_good_and_keeps_the_history(cast):
    cast.upload(marked("Pay $5 now.", "$5"))
    decision = cast.decide()
    browser, api, link = cast.browser(cast.reviewer), cast.api(cast.reviewer), create_link(cast.reviewer)
    for active in (False, True):
        assert (
            cast.api().patch("/api/v1/users/reviewer-a", {"active": active}, JSON).json()["active"] is active
        )
        assert (api.get("/api/v1/tokens").status_code, Client().get(link).status_code) == (401, 404)
        page = cast.browser().get(f"/projects/deals/audit/spans/{decision.answer_id}/")
        assert "reviewer-a accepted it" in page.text
    assert browser.get("/account/").status_code == 302
    assert trail()[-2:] == [
        ("member.deactivated", "reviewer-a", None),
        ("member.activated", "reviewer-a", None),
    ]


def test_the_last_site_admin_cannot_be_deactivated(cast):
    assert cast.api().patch("/api/v1/users/admin", {"active": False}, JSON).status_code == 422


@pytest.mark.parametrize(
    ("name", "status"), [("é.b@x", 200), ("", 422), ("..", 422), ("a b", 422), ("Admin", 422)]
)
def test_the_users_page_makes_a_user_with_a_link(cast, name, status):
    response = cast.browser().post("/users/", {"action": "add", "name": name})
    assert response.status_code == status
    assert User.objects.filter(username=name, links__isnull=False).exists() == (status == 200)
