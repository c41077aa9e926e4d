import io
import json
from datetime import timedelta

import pytest
from django.utils import timezone

from extraction.engines import engine_class
from reviewapp.documents.models import Document
from reviewapp.imports.uploads import ImportOptions, progress, start_import
from reviewapp.operations import ledger
from reviewapp.operations.models import Job
from reviewapp.runs import process_job
from reviewapp.runs.batches import retry_failed


def read_only(cast, *texts):
    """Import texts, and do the reading but none of the processing."""
    data = "\n".join(json.dumps({"text": text}) for text in texts).encode()
    file, options = io.BytesIO(data), ImportOptions()
    upload = start_import(project=cast.project, user=cast.admin, file=file, name="a.jsonl", options=options)
    while upload.jobs.filter(kind="read").exists():
        ledger.run_next("work")
    return upload


def test_a_job_whose_worker_went_silent_is_done_once_by_another(cast):
    read_only(cast, "Pay USD 5.")
    stalled = ledger._claim("work")
    Job.objects.update(heartbeat=timezone.now() - timedelta(hours=1))
    ledger.sweep()
    cast.work()
    with pytest.raises(ledger.SupersededError):
        process_job.run(stalled)
    assert (len(cast.spans()), Job.objects.count()) == (1, 0)


def test_only_the_document_that_crashes_is_set_aside_and_it_can_be_retried(cast, monkeypatch):
    rules = engine_class("rules")
    sound = rules.run
    monkeypatch.setattr(
        rules, "run", lambda self, text, replies=None: 1 / 0 if "6" in text else sound(self, text)
    )
    upload = read_only(cast, "Pay USD 5.", "Pay USD 6.", "Pay USD 7.")
    cast.work()
    aside = Document.objects.get(state="failed")
    assert (aside.text, "ZeroDivisionError" in aside.failure) == ("Pay USD 6.", True)
    assert (len(cast.spans()), progress(upload).state) == (2, "failed")
    cast.upload({"text": "Pay USD 6.", "spans": []})
    assert cast.counts()["failed"] == 1  # Spans that arrive for it do not hide the failure.
    monkeypatch.undo()
    assert retry_failed(project=cast.project, user=cast.admin) == 1
    cast.work()
    assert (len(cast.spans()), progress(upload).state) == (3, "done")


def test_a_small_import_does_not_wait_for_a_large_one(cast):
    large = read_only(cast, *(f"Note {n}" for n in range(1000)))
    small = read_only(cast, "Pay USD 5.")
    ledger.run_next("work")
    assert (progress(small).state, progress(large).state) == ("done", "running")


def test_a_document_is_pending_until_every_job_for_it_is_done(cast):
    for line in ({"id": "a", "text": "Pay USD 5."}, {"id": "a", "text": "Pay USD 5.", "spans": []}):
        file = io.BytesIO(json.dumps(line).encode())
        start_import(
            project=cast.project, user=cast.admin, file=file, name="a.jsonl", options=ImportOptions()
        )
    while Job.objects.count() > 1:
        ledger.run_next("work")
    assert cast.counts()["pending"] == 1
    cast.work()
    assert cast.counts()["pending"] == 0
