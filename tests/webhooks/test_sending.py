import json
from datetime import timedelta

import pytest
from django.db.models.functions import Now
from django.utils import timezone
from standardwebhooks import Webhook

from reviewapp import addresses
from reviewapp.audit.models import Event
from reviewapp.webhooks import deliveries, tasks
from reviewapp.webhooks.models import Delivery, Endpoint
from tests.cast import marked

ROOT = "/api/v1/projects/deals"
PAGE = "/projects/deals/settings/webhooks/"
NOTE = marked("Pay $5 now.", "$5", id="patient-7", confidence=1)


def add(cast, server, **options):
    reply = cast.api().post(f"{ROOT}/webhooks", {"url": server.url, **options}, "application/json")
    assert reply.status_code == 201, reply.json()
    return reply.json() | {"path": f"{ROOT}/webhooks/{reply.json()['id']}"}


def send():
    for endpoint_id in tasks.owed():
        deliveries.serve(endpoint_id)


def later():
    Endpoint.objects.update(free_at=Now())
    Delivery.objects.update(due_at=Now())
    send()


def log(cast, hook, **query):
    return cast.api(cast.auditor).get(f"{hook['path']}/deliveries", query).json()["results"]


def test_a_receiver_gets_the_feeds_changes_signed(cast, receiver, django_assert_num_queries):
    hook = add(cast, server := receiver())
    cast.upload(NOTE)
    send()
    got = [Webhook(hook["secret"]).verify(request.body, request.headers) for request in server.requests]
    assert got == cast.api().get(f"{ROOT}/changes").json()["changes"]
    assert (server.types, got[0]["data"]["span"]["text"]) == (["span.accepted", "document.finished"], "$5")
    assert [row["webhook_id"] for row in log(cast, hook)] == [
        r.headers["webhook-id"] for r in server.requests
    ]
    assert tasks.owed() == []
    with django_assert_num_queries(1):
        tasks.dispatch()


def test_types_and_backfill_choose_what_is_sent(cast, receiver, monkeypatch):
    monkeypatch.setattr(deliveries, "_BATCH", 2)
    cast.upload(*(marked(f"Pay $5 to {n}.", "$5", confidence=1) for n in range(3)))
    add(cast, new := receiver())
    add(cast, old := receiver(), backfill=True, types=["document.finished"])
    send()
    assert (new.types, old.types) == ([], ["document.finished"] * 3)


def test_a_refused_message_is_retried_with_its_id_and_holds_up_no_other(cast, receiver):
    hook = add(cast, server := receiver(500))
    cast.upload(NOTE)
    send()
    assert [row["state"] for row in log(cast, hook)] == ["pending", "delivered"]
    assert tasks.owed() == []
    later()
    first, _, again = server.requests
    assert (again.headers["webhook-id"], again.body) == (first.headers["webhook-id"], first.body)
    assert [attempt["status"] for attempt in log(cast, hook)[0]["attempts"]] == [500, 200]


def test_waits_grow_until_the_message_fails_and_a_replay_sends_it(cast, receiver):
    hook = add(cast, receiver(*[503] * 12), types=["span.accepted"])
    cast.upload(NOTE)
    for wait in deliveries.BACKOFF:
        began = timezone.now()
        later()
        assert wait <= (Delivery.objects.get().due_at - began).total_seconds() < 1.2 * wait + 20
    later()
    assert len(log(cast, hook, state="failed")[0]["attempts"]) == 12
    assert cast.api().post(f"{hook['path']}/replay").json() == {"deliveries": 1}
    send()
    assert [row["state"] for row in log(cast, hook)] == ["delivered"]


@pytest.mark.parametrize(("script", "attempts"), [([500] * 20, 3), ([(429, {"Retry-After": "120"})], 1)])
def test_a_receiver_in_trouble_gets_a_rest(cast, receiver, script, attempts):
    add(cast, server := receiver(*script))
    cast.upload(*(marked(f"Pay $5 to {n}.", "$5", confidence=1) for n in range(5)))
    send()
    send()
    assert len(server.requests) == attempts
    server.script.clear()
    later()
    assert Delivery.objects.filter(state="delivered").count() == 10


def test_410_pauses_the_webhook_and_resuming_loses_nothing(cast, receiver):
    hook = add(cast, server := receiver(410))
    cast.upload(NOTE)
    send()
    cast.upload(marked("Pay $6.", "$6", confidence=1))
    later()
    assert (len(server.requests), Endpoint.objects.get().active) == (1, False)
    cast.api().patch(hook["path"], {"active": True}, "application/json")
    send()
    assert [row["state"] for row in log(cast, hook)] == ["delivered"] * 4


def test_a_sender_that_dies_after_sending_is_followed_by_another(cast, receiver, monkeypatch):
    add(cast, server := receiver(), types=["span.accepted"])
    cast.upload(NOTE)
    with monkeypatch.context() as broken:
        broken.setattr(deliveries, "_next_state", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            send()
    assert tasks.owed() == []
    later()
    assert len(server.requests) == 2
    assert len({request.headers["webhook-id"] for request in server.requests}) == 1


def test_after_a_rotation_both_secrets_verify_for_a_day(cast, receiver):
    hook = add(cast, server := receiver())
    secrets = [cast.api().post(f"{hook['path']}/secret").json()["secret"], hook["secret"]]
    for _ in range(2):
        cast.api().post(f"{hook['path']}/ping")
        send()
        Endpoint.objects.update(rotated_at=Now() - timedelta(hours=25))
    soon, late = server.requests
    assert [Webhook(secret).verify(soon.body, soon.headers)["type"] for secret in secrets] == ["ping"] * 2
    assert len(late.headers["webhook-signature"].split()) == 1
    assert Webhook(secrets[0]).verify(late.body, late.headers)


@pytest.mark.parametrize("tried", [True, False])
def test_after_an_erasure_only_the_withdrawal_is_sent(cast, receiver, tried):
    hook = add(cast, server := receiver(*[500] * 2 * tried))
    cast.upload(NOTE)
    if tried:
        send()
        server.requests.clear()
    assert not [word for word in ("$5", "5 USD", "patient-7") if word in str(list(Delivery.objects.values()))]
    cast.api().delete(f"{ROOT}/documents/patient-7")
    later()
    [data] = [json.loads(request.body)["data"] for request in server.requests]
    assert (server.types, data["document_id"], data["span"]["text"]) == (["span.withdrawn"], None, None)
    cancelled = log(cast, hook, state="cancelled")[0]
    assert cast.api().post(f"{hook['path']}/deliveries/{cancelled['id']}/replay").status_code == 409


def test_the_log_calls_a_document_removed_until_it_is_erased(cast, receiver):
    hook = add(cast, server := receiver(), types=["span.accepted", "span.withdrawn"])
    cast.upload(NOTE)
    asked = cast.api().post(f"{ROOT}/removals", {"documents": ["patient-7"]}, "application/json")
    removal = cast.outcome(asked)["result"]["removal"]
    send()
    assert server.types == ["span.accepted", "span.withdrawn"]
    assert {json.loads(request.body)["data"]["document_id"] for request in server.requests} == {"patient-7"}
    page = cast.browser().get(f"{PAGE}{hook['id']}/").text
    assert (page.count("patient-7"), page.count("(removed)"), page.count("Erased")) == (2, 2, 0)

    cast.outcome(cast.api().post(f"{ROOT}/removals/{removal}/erase"))
    page = cast.browser().get(f"{PAGE}{hook['id']}/").text
    assert (page.count("patient-7"), page.count("(removed)"), page.count("Erased")) == (0, 0, 2)


def test_old_deliveries_leave_the_log_unless_they_failed(cast, receiver):
    hook = add(cast, receiver())
    cast.upload(NOTE)
    send()
    Delivery.objects.update(created_at=Now() - timedelta(days=31))
    Delivery.objects.filter(type="span.accepted").update(state="failed")
    cast.api().post(f"{hook['path']}/ping")
    send()
    assert [row["type"] for row in log(cast, hook)] == ["span.accepted", "ping"]


def test_secrets_reach_no_trail_log_or_auditor(cast, receiver, caplog):
    hook = add(cast, receiver(500))
    cast.upload(NOTE)
    send()
    auditor, page = cast.browser(cast.auditor), f"{PAGE}{hook['id']}/"
    seen = [*Event.objects.values_list("payload", flat=True), caplog.text, str(log(cast, hook))]
    seen += [
        cast.api(cast.auditor).get(f"{ROOT}/webhooks").text,
        auditor.get(PAGE).text,
        auditor.get(page).text,
    ]
    assert "HTTP 500" in seen[-1]
    assert not [text for text in seen if hook["secret"][6:] in text or "hush" in text]
    assert hook["secret"] not in cast.api().get(f"{ROOT}/webhooks").text
    assert auditor.post(page, {"action": "rotate"}).status_code == 403
    assert cast.api(cast.auditor).post(f"{hook['path']}/secret").status_code == 403


def test_the_page_adds_tests_replays_changes_and_removes(cast, receiver, monkeypatch):
    browser, server = cast.browser(), receiver()
    shown = browser.post(PAGE, {"url": server.url, "types": ["span.accepted"]}).text
    endpoint = Endpoint.objects.get()
    assert endpoint.secret in shown
    page = f"{PAGE}{endpoint.id}/"
    browser.post(page, {"action": "ping"})
    send()
    browser.post(page, {"action": "replay", "delivery": Delivery.objects.get().id})
    send()
    assert server.types == ["ping", "ping"]
    assert browser.get(page, {"state": "delivered"}).text.count("HTTP 200") == 2
    browser.post(page, {"url": server.url, "types": ["span.changed"]})
    assert Endpoint.objects.get().types == ["span.changed"]
    monkeypatch.delenv(addresses.ALLOW)
    for path in (PAGE, page):
        refused = browser.post(path, {"url": server.url + "2", "types": ["span.changed"]})
        assert (refused.status_code, addresses.ALLOW in refused.text) == (422, True)
    browser.post(page, {"action": "remove"})
    assert not Endpoint.objects.exists()
    actions = (
        Event.objects.filter(action__startswith="webhook")
        .order_by("sequence")
        .values_list("action", flat=True)
    )
    assert [action[8:] for action in actions] == ["added", "pinged", "replayed", "changed", "removed"]
