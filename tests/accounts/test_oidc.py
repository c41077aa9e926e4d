"""Against a provider of our own, on a local port."""

import base64
import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.test import Client
from joserfc import jwt
from joserfc.jwk import RSAKey

from reviewapp.accounts.models import User
from reviewapp.projects import members

KEY, OTHER_KEY = (RSAKey.generate_key(2048, {"kid": "1"}) for _ in range(2))


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        url = self.server.url
        endpoints = {"authorization_endpoint": f"{url}/authorize", "token_endpoint": f"{url}/token"}
        if self.path == "/keys":
            self.answer({"keys": [KEY.as_dict(private=False)]})
        else:
            self.answer({"issuer": url, "jwks_uri": f"{url}/keys"} | endpoints)

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        client = base64.b64decode(self.headers["Authorization"].split()[1])
        if (proof.decode(), client) != (self.server.challenge, b"spanreview:s3cret"):
            return self.answer({"error": "invalid_grant"}, 400)
        self.answer({"access_token": "a", "token_type": "Bearer"} | self.server.tokens)

    def answer(self, value, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider(cast, settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        chosen = {"issuer": server.url, "client_id": "spanreview", "client_secret": "s3cret", "sign_up": "1"}
        settings.OIDC = settings.OIDC | chosen
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def sign_in(provider, client, next="/account/", key=KEY, state=None, **claims):
    asked = dict(parse_qsl(urlsplit(client.get("/oidc/", {"next": next}).url).query))
    now = int(time.time())
    usual = {"iss": provider.url, "aud": "spanreview", "sub": "42", "iat": now, "exp": now + 60}
    usual |= {"nonce": asked["nonce"], "preferred_username": "reviewer-z"}
    provider.challenge = asked["code_challenge"]
    provider.tokens = (
        {"id_token": jwt.encode({"alg": "RS256", "kid": "1"}, usual | claims, key)} if key else {}
    )
    return client.get("/oidc/callback/", {"code": "c", "state": state or asked["state"]})


def name_of(client):
    response = client.get("/account/")
    return response.context["user"].username if response.status_code == 200 else None


def test_it_is_off_until_configured(cast):
    assert Client().get("/oidc/").status_code == 404
    assert "/oidc/" not in Client().get("/sign-in/").text


def test_a_person_is_known_by_their_subject_and_cannot_make_a_password(provider):
    first, second = Client(), Client()
    assert "Sign in with single sign-on" in first.get("/sign-in/").text
    assert sign_in(provider, first).url == "/account/"
    sign_in(provider, second, preferred_username="renamed")
    assert name_of(first) == name_of(second) == "reviewer-z"
    assert first.get("/projects/deals/").status_code == 404
    assert first.post("/account/", dict.fromkeys(["password", "again"], "plum harbour x")).status_code == 403


def test_a_name_at_the_provider_takes_over_no_user(provider):
    sign_in(provider, client := Client(), preferred_username="Admin")
    assert name_of(client) == "Admin-2"


@pytest.mark.parametrize(
    "fault",
    [
        {"key": OTHER_KEY},
        {"key": None},
        {"state": "x"},
        {"nonce": "x"},
        {"aud": "x"},
        {"iss": "x"},
        {"exp": 1},
    ],
    ids=["signature", "no token", "state", "nonce", "audience", "issuer", "expired"],
)
def test_a_bad_answer_signs_nobody_in(provider, fault):
    client = Client()
    assert sign_in(provider, client, **fault).status_code == 403
    assert name_of(client) is None


def test_by_default_a_newcomer_needs_an_invitation(cast, provider, settings):
    settings.OIDC = settings.OIDC | {"sign_up": ""}
    client = Client()
    assert sign_in(provider, client).status_code == 403
    link = members.invite(project=cast.project, user=cast.admin, role="auditor")
    assert sign_in(provider, client, next=link).url == link
    client.post(link)
    assert cast.seen_by(User.objects.get(username="reviewer-z")).role == "auditor"


def test_a_user_connects_their_account_and_deactivation_still_holds(cast, provider):
    browser = cast.browser(cast.reviewer)
    assert "/oidc/" in browser.post("/oidc/connect/")["Refresh"]
    sign_in(provider, browser)
    sign_in(provider, later := Client())
    assert name_of(browser) == name_of(later) == "reviewer-a"
    members.set_active(member=cast.reviewer, user=cast.admin, active=False)
    assert sign_in(provider, Client()).status_code == 403


def test_a_provider_that_is_down_gets_a_clear_message(provider):
    provider.shutdown()
    provider.server_close()
    assert "Single sign-on failed (ConnectionError)" in Client().get("/oidc/").text


def test_a_mismatch_of_the_issuer_shows_the_one_that_was_found(provider):
    provider.url = "https://login.provider.test/{tenantid}/v2.0"
    refusal = Client().get("/oidc/").text
    assert provider.url in refusal
    assert "id in place of {tenantid}" in refusal
