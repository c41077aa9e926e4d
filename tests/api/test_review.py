import io
import json

import pytest

from reviewapp.audit.models import Event
from tests.cast import marked

TEXT = "It grew. Revenue was $1.2 million. Costs fell."
RIVAL = {"alternatives": [{"start": 21, "end": 33, "confidence": 0.4, "rationale": "With its scale."}]}


def post(client, path, body=None, **headers):
    return client.post(f"/api/v1{path}", body or {}, content_type="application/json", headers=headers)


def export(cast, name):
    response = cast.api().get(f"/api/v1/projects/deals/exports/{name}")
    return [json.loads(line) for line in b"".join(response.streaming_content).splitlines()]


def test_a_project_needs_only_a_slug_and_labels(cast):
    made = post(cast.api(), "/projects", {"slug": "notes", "labels": ["DATE"]})
    defaults = {"name": "notes", "engines": ["rules"], "threshold": 0.9, "spot_check_rate": 0.02}
    assert (made.status_code, made.json().items() >= defaults.items()) == (201, True)
    assert post(cast.api(), "/projects", {"slug": "notes", "labels": ["DATE"]}).status_code == 409


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"slug": "a b"}, "A short name (slug) is"),
        ({"labels": []}, "at least one label"),
        ({"threshold": 2}, "threshold"),
        ({"treshold": 0.5}, "treshold"),
        ({"engines": ["magic"]}, "magic"),
        ({"engines": {"rules": {"speed": 1}}}, "speed"),
        ({"name": "a\0"}, "NUL"),
        ({"labels": [{"name": "ID", "patterns": ["("]}]}, "pattern"),
    ],
)
def test_a_bad_project_is_refused_with_its_cause(cast, change, cause):
    refused = post(cast.api(), "/projects", {"slug": "notes", "labels": ["DATE"]} | change)
    assert (refused.status_code, cause in refused.json()["detail"]) == (422, True)


def test_an_import_reports_its_state_and_its_bad_lines(cast):
    file = io.BytesIO(json.dumps(marked(TEXT, "$1.2")).encode() + b"\n{broken\n")
    file.name = "notes.jsonl"
    started = cast.api().post("/api/v1/projects/deals/imports", {"file": file})
    path = f"/api/v1/imports/{started.json()['id']}"
    assert (started.status_code, cast.api().get(path).json()["state"]) == (202, "running")
    assert cast.api().get("/api/v1/projects/deals").json()["counts"]["pending"] == 1
    cast.work()
    report = cast.api().get(path).json()
    assert (report["state"], report["imported"], [error["line"] for error in report["errors"]]) == (
        "done",
        1,
        [2],
    )
    assert cast.api(cast.outsider).get(path).status_code == 404


def test_an_item_is_leased_decided_and_exported(cast):
    cast.upload(marked(TEXT, "$1.2", id="q1", **RIVAL), marked("Pay $5.", "$5", id="q2", confidence=0.99))
    reviewer = cast.api(cast.reviewer)
    item = post(reviewer, "/projects/deals/queue/next").json()
    assert (item["kind"], item["document_id"], item["span"]["alternatives"][0]["text"]) == (
        "span",
        "q1",
        "$1.2 million",
    )
    assert item["sentence"] == {"start": 9, "end": 34, "text": "Revenue was $1.2 million."}
    path, choice = f"/items/{item['id']}/decision", {"action": "choose", "alternative": 0}
    assert post(reviewer, path, {"action": "adjust", "end": 999}).status_code == 422
    first = post(reviewer, path, choice, Idempotency_Key="k")
    assert (first.status_code, first.json()) == (
        200,
        post(reviewer, path, choice, Idempotency_Key="k").json(),
    )
    assert post(cast.api(cast.second), path, choice).status_code == 409
    assert post(reviewer, "/projects/deals/queue/next").status_code == 204
    records = [(span["text"], span["status"]) for line in export(cast, "records") for span in line["spans"]]
    assert records == [("$1.2 million", "verified"), ("$5", "auto_accepted")]
    [truth] = export(cast, "eval")
    assert (truth["id"], truth["spans"][0]["value"], truth["rejected"], truth["complete"]) == (
        "q1",
        "1200000 USD",
        [],
        False,
    )
    assert Event.objects.filter(action="export.finished").count() == 2


def test_a_missed_span_is_added_and_the_decision_undone(cast):
    cast.upload({"id": "q1", "text": TEXT, "spans": []})
    reviewer = cast.api(cast.reviewer)
    added = post(
        reviewer, "/projects/deals/spans", {"document_id": "q1", "start": 21, "end": 33, "label": "MONEY"}
    )
    assert cast.spans() == [("$1.2 million", "verified")]
    assert (post(reviewer, f"/decisions/{added.json()['id']}/undo").status_code, cast.spans()) == (200, [])


def test_hidden_scores_make_a_spot_check_look_like_any_item(cast):
    cast.configure(hide_scores=True, spot_check_rate=1)
    cast.upload(marked(TEXT, "$1.2", confidence=0.99, **RIVAL))
    item = post(cast.api(cast.reviewer), "/projects/deals/queue/next").json()
    span = item["span"]
    assert (item["reasons"], span["status"], span["confidence"]) == ([], "needs_review", None)
    assert [(rival["text"], rival["confidence"]) for rival in span["alternatives"]] == [
        ("$1.2 million", None)
    ]


def test_conll_takes_only_documents_that_were_read_in_full(cast):
    cast.upload(marked("Pay $5.", "$5", confidence=0.99))
    cast.upload(marked("Owe $6.", "$6"), truth=True, complete=True)
    response = cast.api().get("/api/v1/projects/deals/exports/records?format=conll")
    words = b"".join(response.streaming_content).split()
    assert (b"Owe" in words, b"Pay" in words) == (True, False)


def test_a_decision_can_bring_the_next_item_and_a_retry_brings_the_same(cast):
    cast.upload(marked("Pay $5 or $6.", "$5", "$6"))
    reviewer, body = cast.api(cast.reviewer), {"action": "accept", "next": True}
    first = post(reviewer, "/projects/deals/queue/next").json()
    reply, again = (post(reviewer, f"/items/{first['id']}/decision", body, Idempotency_Key="k") for _ in "12")
    second = reply.json()["next"]
    assert again.json() == reply.json()
    assert (second["span"]["text"], second) == ("$6", post(reviewer, "/projects/deals/queue/next").json())
    assert post(reviewer, f"/items/{second['id']}/decision", body).json()["next"] is None


@pytest.mark.parametrize("documents", [1, 300])
@pytest.mark.parametrize(("every", "deciding"), [(2**63, 11), (1, 12)], ids=["plain", "calling-up"])
def test_the_hot_paths_make_a_fixed_number_of_queries(
    cast, django_assert_max_num_queries, monkeypatch, documents, every, deciding
):
    # Whether a decision also looks for a spot check to call up would otherwise depend on its id.
    monkeypatch.setattr("reviewapp.review.checks._EVERY", every)
    cast.upload(*(marked(f"Pay $5 or $6 for lot {n}.", "$5", "$6") for n in range(documents)))
    reviewer = cast.api(cast.reviewer)
    with django_assert_max_num_queries(6):
        item = post(reviewer, "/projects/deals/queue/next").json()
    with django_assert_max_num_queries(deciding):
        post(reviewer, f"/items/{item['id']}/decision", {"action": "accept"}, Idempotency_Key="k")
    with django_assert_max_num_queries(7):
        assert reviewer.get("/api/v1/projects/deals").json()["counts"]["decisions"] == 1
    with django_assert_max_num_queries(26):
        assert len(export(cast, "records")) == documents
