"""A full disk, a slow pattern, and requests that come twice or late."""

import errno
import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile, TemporaryUploadedFile
from django.utils import timezone

from extraction.engines import patterns
from extraction.engines.base import Setup
from extraction.labels import Label
from reviewapp import addresses
from reviewapp.imports import read_job
from reviewapp.operations import ledger
from reviewapp.operations.models import Job
from reviewapp.projects.members import open_invitations
from tests.cast import marked

P = "/projects/deals"


def no_room(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_an_import_waits_for_room_however_long_and_then_goes_on(cast, monkeypatch):
    with monkeypatch.context() as full:
        full.setattr(read_job, "run", no_room)
        upload = cast.upload({"text": "Pay $5."})
        for _ in range(ledger.MAX_ATTEMPTS + 2):
            Job.objects.update(heartbeat=timezone.now() - timedelta(hours=1))
            ledger.sweep()
            cast.work()
        waiting = cast.api().get(f"/api/v1/imports/{upload.id}").json()
        assert (waiting["state"], "is full" in waiting["notices"][0]["message"]) == ("running", True)
        assert "is full" in cast.browser().get(f"{P}/imports/").text
    Job.objects.update(heartbeat=timezone.now() - timedelta(hours=1))
    ledger.sweep()
    cast.work()
    done = cast.api().get(f"/api/v1/imports/{upload.id}").json()
    assert (done["state"], done["imported"], done["notices"]) == ("done", 1, [])


def test_an_upload_to_a_full_disk_names_it(cast, monkeypatch, settings):
    settings.FILE_UPLOAD_MAX_MEMORY_SIZE = 1
    monkeypatch.setattr(TemporaryUploadedFile, "__init__", no_room)
    client = cast.api()
    client.raise_request_exception = False
    reply = client.post(f"/api/v1{P}/imports", {"file": SimpleUploadedFile("a.txt", b"Pay $5.")})
    assert (reply.status_code, "is full" in reply.json()["detail"]) == (507, True)


def test_a_pattern_that_ran_out_of_time_gets_little_of_it_again_and_still_matches(monkeypatch):
    budgets, search = [], patterns._search
    monkeypatch.setattr(patterns, "_search", lambda *asked: budgets.append(asked[2]) or search(*asked))
    engine = patterns.PatternEngine(Setup((Label("X", patterns=(r"(a|aa)+\1$",)),)))
    found = [engine.run(text) for text in ("a" * 60 + "!", "a" * 60 + "!", "aa")]
    assert [(one.escalated, len(one.candidates)) for one in found] == [(True, 0), (True, 0), (False, 1)]
    assert budgets[1] < budgets[0] / 20


def test_a_label_has_a_limit_of_patterns(cast):
    reply = cast.api().put(f"/api/v1{P}/labels/X", {"patterns": ["a"] * 3_000}, "application/json")
    assert "at most 200 patterns" in reply.json()["detail"]


@pytest.mark.parametrize(
    ("page", "form", "count"),
    [
        (
            f"{P}/settings/webhooks/",
            {"url": "https://a.test/", "types": "span.accepted"},
            lambda c: c.project.endpoints,
        ),
        (f"{P}/settings/members/invite/", {"role": "reviewer"}, lambda c: open_invitations(c.project)),
        (f"{P}/exports/datasets/", {"name": "gold"}, lambda c: c.project.operations),
        ("/account/tokens/", {}, lambda c: c.admin.tokens),
    ],
)
def test_a_form_that_is_sent_twice_is_acted_on_once(cast, monkeypatch, page, form, count):
    monkeypatch.setattr(addresses, "resolve", lambda host, port: ["127.0.0.1"])
    monkeypatch.setenv(addresses.ALLOW, "127.0.0.1")
    browser = cast.browser()
    replies = [browser.post(page, form | {"csrfmiddlewaretoken": token}, follow=True) for token in "aab"]
    assert ([reply.status_code for reply in replies], count(cast).count()) == ([200] * 3, 2)


def test_an_older_settings_tab_puts_back_nothing_that_it_did_not_change(cast):
    page = cast.browser().get(f"{P}/settings/").text
    shown = dict(re.findall(r'<input type="(?:hidden|text|number)" name="([\w-]+)" value="([^"]*)"', page))
    cast.configure(threshold=0.99)
    cast.browser().post(f"{P}/settings/", shown | {"name": "Renamed", "keep_originals": "on"})
    project = cast.seen_by(cast.admin)
    assert (project.name, project.policy.threshold) == ("Renamed", 0.99)


def test_marking_words_that_were_suggested_meanwhile_accepts_the_suggestion(cast):
    cast.upload(marked("Pay $5.", "$5"))
    page, sent = (
        f"{P}/documents/{cast.project.imports.get().documents.get().id}/decision/",
        {"parts": [[4, 6]]},
    )
    for _ in range(2):
        body = sent | {"action": "add", "label": "MONEY"}
        reply = cast.browser().post(page, body, "application/json", headers={"Idempotency-Key": "k"})
        assert (reply.status_code, cast.spans()) == (200, [("$5", "verified")])
