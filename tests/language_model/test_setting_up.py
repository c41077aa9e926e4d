"""The only server is a scripted one on loopback, and names resolve through a table."""

import socket

import pytest

from reviewapp import addresses
from reviewapp.audit.models import Event
from reviewapp.documents.models import Document
from reviewapp.projects.language_model.guard import ALLOW
from reviewapp.projects.models import SavedServer
from tests.scripted_llm import KEY, ScriptedLlm, boundaries, span

PAGE, API, JSON = "/language-model/", "/api/v1/language-model", "application/json"
BILL = {"text": "Acme Ltd will pay $1,200 soon."}


@pytest.fixture(autouse=True)
def names(monkeypatch):
    known = {"model.test": ["127.0.0.1"], "other.test": ["127.0.0.1"]}

    def resolve(host, port):
        if host not in known:
            raise socket.gaierror
        return known[host]

    monkeypatch.setattr(addresses, "resolve", resolve)
    monkeypatch.setenv(ALLOW, "127.0.0.1")
    return known


@pytest.fixture
def server():
    with ScriptedLlm(boundaries(span("$1,200", 18, "MONEY"))) as running:
        running.url = running.environment["SPANREVIEW_LLM_URL"].replace("127.0.0.1", "model.test")
        yield running


def form(server, **changes):
    return {"url": server.url, "model": "scripted", "key": KEY, "timeout": 30, "concurrency": 2} | changes


def tried(cast):
    return cast.api().post(f"{API}/trial").json()


def test_a_server_is_tried_saved_and_used_with_no_restart(cast, server):
    admin = cast.browser()
    cast.configure(engines={"llm": {}})
    assert "It works" in admin.post(f"{PAGE}trial/", form(server)).text
    assert not SavedServer.objects.exists()
    assert "Saved" in admin.post(PAGE, form(server, key=f" {KEY}\n"), follow=True).text
    cast.upload(BILL)
    assert cast.spans() == [("$1,200", "auto_accepted")]
    assert cast.project.runs.get().engines["llm"].startswith("scripted@")
    assert "model.test" in Event.objects.get(action="settings.language_model").payload


def test_the_key_is_stored_encrypted_and_never_shown(cast, server):
    admin, api = cast.browser(), cast.api()
    cast.configure(engines={"llm": {}})
    shown = [
        api.put(API, form(server), JSON).text,
        api.get(API).text,
        admin.get(PAGE).text,
        admin.post(PAGE, form(server, timeout=0)).text,
        str(list(SavedServer.objects.values())),
        str(list(Event.objects.values())),
    ]
    assert [text for text in shown if KEY in text] == []
    assert api.get(API).json() == {"source": "saved", "url": server.url, "model": "scripted", "has_key": True}


def test_the_saved_key_is_kept_for_its_own_server_and_sent_to_no_other(cast, server):
    admin = cast.browser()
    admin.post(PAGE, form(server))
    assert admin.post(PAGE, form(server, key="", timeout=9)).status_code == 302
    assert tried(cast)["works"]
    elsewhere = form(server, key="", url=server.url.replace("model.test", "other.test"))
    for path in (PAGE, f"{PAGE}trial/"):
        assert "for another server" in admin.post(path, elsewhere).text
    assert len(server.requests) == 1
    assert admin.post(PAGE, elsewhere | {"no_key": "on"}).status_code == 302
    assert SavedServer.objects.get().encrypted_key == ""


def test_a_private_address_needs_the_operators_leave_when_saved_and_at_each_request(
    cast, server, monkeypatch
):
    cast.api().put(API, form(server), JSON)
    monkeypatch.delenv(ALLOW)
    refusal = cast.api().put(API, form(server), JSON)
    assert (refusal.status_code, ALLOW in refusal.text) == (422, True)
    assert ALLOW in tried(cast)["problems"][0]
    assert server.requests == []


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"url": "model.test/v1"}, "in the form http"),
        ({"url": "http://me:secret@model.test/v1"}, "no password"),
        ({"url": "http://unknown.test/v1"}, "was not found"),
        ({"url": "http://999.1.1.1/v1"}, "cannot be read"),
        ({"model": " "}, "the model's name"),
        ({"key": "one\ntwo"}, "one line"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(cast, server, changes, cause):
    reply = cast.api().put(API, form(server, **changes), JSON)
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


def test_a_failed_trial_names_the_field_and_no_variable(cast, server):
    said = cast.browser().post(f"{PAGE}trial/", form(server, key="sk-wrong-key-000")).text
    assert "did not accept the key. Check the API key" in said
    assert "sk-wrong" not in said


def test_the_environment_wins(cast, server, monkeypatch):
    cast.api().put(API, form(server), JSON)
    monkeypatch.setenv("SPANREVIEW_LLM_MODEL", "operators")
    monkeypatch.setenv("SPANREVIEW_LLM_KEY", "sk-for-the-operators-address-only")
    assert tried(cast)["works"]
    assert server.requests[-1]["model"] == "operators"
    with ScriptedLlm(boundaries()) as operators:
        operators.configure(monkeypatch)
        assert "found nothing" in tried(cast)["problems"][0]
    assert (len(server.requests), len(operators.requests)) == (1, 1)
    assert cast.api().put(API, form(server), JSON).status_code == 409
    assert "cannot be changed here" in cast.browser().get(PAGE).text


def test_after_a_change_of_the_secret_key_the_api_key_is_asked_for_again(cast, server, settings):
    cast.api().put(API, form(server), JSON)
    settings.SECRET_KEY = "another" * 8
    assert "enter it again" in tried(cast)["problems"][0]
    assert cast.api().put(API, form(server), JSON).status_code == 200
    assert tried(cast)["works"]


def test_with_the_server_removed_documents_are_set_aside_and_can_be_retried(cast, server):
    cast.configure(engines={"llm": {}})
    cast.api().put(API, form(server), JSON)
    cast.browser().post(PAGE, {"remove": ""})
    cast.upload(BILL)
    assert "under Language model" in Document.objects.get().failure
    cast.api().put(API, form(server), JSON)
    cast.api().post("/api/v1/projects/deals/retry")
    cast.work()
    assert len(cast.spans()) == 1
