import re
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.db.models import F
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from reviewapp.accounts.credentials import create_link
from reviewapp.accounts.models import Attempt, SignInLink

PASSWORD = "plum harbour lantern"


@pytest.fixture(autouse=True)
def _quick_hashes(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture
def reviewer(cast):
    cast.reviewer.set_password(PASSWORD)
    cast.reviewer.save()
    return cast.reviewer


def sign_in(password=PASSWORD, name="reviewer-a", **extra):
    return Client().post("/sign-in/", {"username": name, "password": password}, **extra).status_code


def is_signed_in(client):
    return client.get("/account/").status_code == 200


def test_a_link_works_once_and_pages_ask_for_a_password_until_one_is_set(cast):
    link, client = create_link(cast.reviewer), Client()
    assert client.post(f"{link}?next=/projects/deals/").url == "/projects/deals/"
    assert Client().get(link).status_code == 404
    assert "Set a password" in client.get("/").text
    assert client.post("/account/", {"password": "short", "again": "short"}).status_code == 422
    assert client.post("/account/", {"password": PASSWORD, "again": PASSWORD + "x"}).status_code == 422
    assert client.post("/account/", {"password": PASSWORD, "again": PASSWORD}).status_code == 302
    assert "Set a password" not in client.get("/").text
    assert sign_in() == 302


def test_a_preview_of_a_link_signs_nobody_in_and_leaves_it_working(cast):
    link, chat = create_link(cast.reviewer), Client(enforce_csrf_checks=True)
    assert "Sign in as reviewer-a" in chat.get(link).text
    assert (chat.head(link).status_code, chat.post(link).status_code, is_signed_in(chat)) == (200, 403, False)
    assert Client().post(link).status_code == 302


@pytest.mark.parametrize("target", ["https://example.org/", "//example.org", "/\\example.org", "/\n", "x"])
def test_a_link_leads_nowhere_but_this_site(cast, target):
    assert Client().post(create_link(cast.reviewer), query_params={"next": target}).url == "/"


def test_an_expired_or_replaced_link_does_not_work(cast):
    replaced, latest = create_link(cast.reviewer), create_link(cast.reviewer)
    assert Client().get(replaced).status_code == 404
    SignInLink.objects.update(expires_at=timezone.now())
    assert Client().get(latest).status_code == 404


def test_changing_a_password_needs_the_old_one_or_a_link_and_signs_other_browsers_out(cast, reviewer):
    new = {"password": "quince river compass", "again": "quince river compass"}
    other, by_link = cast.browser(reviewer), Client()
    assert other.post("/account/", new | {"current": "wrong"}).status_code == 422
    by_link.post(create_link(reviewer))
    assert by_link.post("/account/", new).status_code == 302
    assert (is_signed_in(by_link), is_signed_in(other)) == (True, False)
    assert by_link.post("/account/", new).status_code == 422
    assert (sign_in(), sign_in(new["password"])) == (200, 302)


def test_five_wrong_passwords_pause_that_name_at_that_address(reviewer):
    assert [sign_in("wrong") for _ in range(6)] == [200] * 5 + [429]
    assert sign_in() == sign_in(HTTP_X_FORWARDED_FOR="192.0.2.9") == 429
    assert sign_in(REMOTE_ADDR="192.0.2.1") == 302
    Attempt.objects.update(at=F("at") - timedelta(minutes=15))
    assert sign_in() == 302


def test_guesses_from_many_addresses_are_paused_whether_or_not_the_name_exists(cast):
    statuses = [sign_in(name="nobody", REMOTE_ADDR=f"192.0.2.{number}") for number in range(26)]
    assert statuses == [200] * 25 + [429]


def test_a_session_is_renewed_by_use_at_most_once_a_minute_and_ends_when_idle(cast):
    client = cast.browser(cast.reviewer)
    client.get("/account/", headers={"HX-Request": "true"})
    assert "renewed" not in client.session
    Session.objects.update(expire_date=timezone.now() + timedelta(seconds=30))
    assert is_signed_in(client)
    assert Session.objects.get().expire_date > timezone.now() + timedelta(minutes=59)
    with CaptureQueriesContext(connection) as queries:
        assert is_signed_in(client)
    assert not [query for query in queries if query["sql"].startswith("UPDATE")]
    Session.objects.update(expire_date=timezone.now())
    assert not is_signed_in(client)
    assert client.get("/account/", headers={"HX-Request": "true"})["HX-Refresh"] == "true"


def test_a_token_is_shown_once_and_only_its_owner_revokes_it(cast):
    browser = cast.browser(cast.reviewer)
    token = re.search(r'value="(sr_[\w-]+)"', browser.post("/account/tokens/", {"name": "nightly"}).text)[1]
    assert token not in browser.get("/account/").text
    api = Client(headers={"Authorization": f"Bearer {token}"})
    [listed] = api.get("/api/v1/tokens").json()
    assert (listed["name"], listed["hint"]) == ("nightly", token[:9])
    assert cast.api().delete(f"/api/v1/tokens/{listed['id']}").status_code == 404
    assert browser.post(f"/account/tokens/{listed['id']}/revoke/").status_code == 302
    assert api.get("/api/v1/tokens").status_code == 401


@pytest.mark.parametrize("by", ["page", "API"])
def test_a_reset_ends_the_old_password_and_its_sessions_and_tokens_at_once(cast, reviewer, by):
    browser, api = cast.browser(reviewer), cast.api(reviewer)
    assert api.get("/api/v1/projects").status_code == 200
    if by == "page":
        reply = cast.browser().post("/users/", {"action": "reset", "name": "reviewer-a", "epoch": 0})
    else:
        reply = cast.api().post("/api/v1/users/reviewer-a/reset")
    assert (is_signed_in(browser), sign_in(), api.get("/api/v1/projects").status_code) == (False, 200, 401)
    browser.post(re.search(r"/sign-in/[\w-]+/", reply.text)[0])
    browser.post("/account/", dict.fromkeys(["password", "again"], "another long password"))
    assert sign_in("another long password") == 302


def test_sending_the_reset_form_again_keeps_the_first_link(cast, reviewer):
    admin, form = cast.browser(), {"action": "reset", "name": "reviewer-a", "epoch": 0}
    link = re.search(r"/sign-in/[\w-]+/", admin.post("/users/", form).text)[0]
    assert "nothing was changed" in admin.post("/users/", form).text
    assert Client().post(link).status_code == 302
