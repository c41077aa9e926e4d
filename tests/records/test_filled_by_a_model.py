"""The `llm` engine fills a project's schema, and that of `extract`."""

import json

import pytest

from reviewapp.documents.models import Document
from reviewapp.exports.evidence.replay import replay
from reviewapp.runs.batches import start_rerun
from reviewapp.runs.models import Call
from tests.extraction.engines.llm.test_filling_a_schema import FILLER, QUOTED, RIGHT, by_chunk
from tests.records.leases import (
    PARTY,
    RECORD,
    SCHEMA,
    TEXT,
    approve,
    changed,
    decide,
    declare,
    document,
    finished,
    pointers,
    send,
    undo,
    waiting,
)
from tests.scripted_llm import ScriptedLlm, answer
from tests.servers import spanreview

LEASE = {"id": "a", "text": TEXT}


@pytest.fixture
def server(monkeypatch):
    with ScriptedLlm(RIGHT) as scripted:
        scripted.configure(monkeypatch)
        yield scripted


@pytest.fixture
def cast(committing, server):
    declare(committing)
    committing.configure(engines={"llm": {"chunk_size": 300}})
    yield committing
    assert replay(committing.project).matches


def rerun(cast):
    start_rerun(project=cast.project, user=cast.admin)
    cast.work()


def test_extract_prints_the_record_that_the_model_filled(server, tmp_path):
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    (tmp_path / "a.txt").write_text(TEXT)
    arguments = ("extract", tmp_path / "a.txt", "--schema", tmp_path / "schema.json", "--engine", "llm")
    done = spanreview(tmp_path, *map(str, arguments), **server.environment)
    line = json.loads(done.stdout)
    assert (line["record"], line["evidence"]["/law"]["quote"]) == (RECORD, "laws of Ohio")
    assert line["evidence"]["/law"]["flags"] == ["UNPROVEN"]


def test_a_document_gets_its_record_and_a_rerun_keeps_decisions_and_pays_nothing(cast, server):
    cast.upload(LEASE)
    assert finished(cast) == {"a": RECORD}
    assert decide(cast, "law", "adjust", value="Texas").status_code == 200
    rerun(cast)
    assert (finished(cast), len(server.requests)) == ({"a": changed(law="Texas")}, 1)
    assert list(Call.objects.order_by("id").values_list("span_count", "cached")) == [(12, False), (12, True)]


def test_a_required_value_that_the_model_does_not_find_holds_the_record_back(cast, server):
    server.steps = [json.dumps(QUOTED | {"capped": None})]
    cast.upload(LEASE)
    assert (waiting(cast), finished(cast), len(server.requests)) == ({"/capped"}, {}, 1)


@pytest.mark.parametrize("is_approved", [False, True])
def test_a_new_field_is_filled_by_a_rerun_that_the_server_starts(cast, server, is_approved):
    cast.upload(LEASE)
    if is_approved:
        approve(cast, changed(law="Texas"))
    server.steps = [json.dumps(QUOTED | {"surety": answer("Cora Inc")})]
    declare(cast, schema=SCHEMA | {"properties": SCHEMA["properties"] | {"surety": {"type": "string"}}})
    assert document(cast)["record"] == changed(law="Texas" if is_approved else "Ohio", surety="Cora Inc")


@pytest.mark.parametrize("is_approved", [False, True])
def test_a_new_column_is_filled_too(cast, server, is_approved):
    cast.upload(LEASE)
    if is_approved:
        approve(cast)
    server.steps = [
        json.dumps(QUOTED | {"parties": [x | {"is_firm": answer(True, "")} for x in QUOTED["parties"]]})
    ]
    party = PARTY | {"properties": PARTY["properties"] | {"is_firm": {"type": "boolean"}}}
    declare(cast, schema=SCHEMA | {"$defs": {"Party": party}})
    assert document(cast)["record"]["parties"] == [x | {"is_firm": True} for x in RECORD["parties"]]


@pytest.mark.parametrize(
    ("field", "requests"),
    [
        ({"description": "The state that is not chosen."}, 2),
        ({"enum": ["Texas", "Utah"]}, 2),
        ({"title": "A"}, 1),
    ],
)
def test_a_field_that_changes_is_asked_again_and_decisions_stay(cast, server, field, requests):
    cast.upload(LEASE)
    assert decide(cast, "rent.total", "adjust", value="130.30").status_code == 200
    server.steps = [json.dumps(QUOTED | {"law": answer("Texas")})]
    law = {"type": ["string", "null"], "description": "Whose law applies."} | field
    for _ in range(2):
        declare(cast, schema=SCHEMA | {"properties": SCHEMA["properties"] | {"law": law}})
    record = document(cast)["record"]
    assert (len(server.requests), record["rent"]["total"]) == (requests, 130.3)
    assert record["law"] == ("Texas" if requests == 2 else "Ohio")


def test_a_sure_model_is_unproven_where_nobody_has_set_a_threshold(cast, server):
    cast.configure(threshold=None)
    server.steps = [RIGHT.replace("0.95", "1")]
    cast.upload(LEASE)
    evidence = document(cast)["evidence"]
    assert {(*evidence[at].get("flags", ()), evidence[at]["status"]) for at in pointers(RECORD)} == {
        ("UNPROVEN", "needs_review")
    }
    assert finished(cast) == {}


def test_rivals_with_no_quote_wait_too(cast, server):
    server.steps = by_chunk(Acme=QUOTED, Utah={"capped": answer(True, "")})
    cast.upload({"id": "a", "text": f"{TEXT} {FILLER}The laws of Utah apply."})
    assert (waiting(cast), finished(cast)) == ({"/capped"}, {})
    cast.decide("adjust", value="true")
    assert (finished(cast), cast.next()) == ({"a": changed(capped=True)}, None)


def test_rival_values_stand_on_one_review_item(cast, server):
    server.steps = by_chunk(Acme=QUOTED, Utah={"law": answer("Utah")})
    cast.upload({"id": "a", "text": f"{TEXT} {FILLER}The laws of Utah apply."})
    assert (waiting(cast), finished(cast)) == ({"/law"}, {})
    item = send(cast, "POST", "/queue/next", user=cast.reviewer).json()
    offered = [item["cell"]["value"], *(option["value"] for option in item["options"])]
    assert (offered, item["reasons"]) == (["Ohio", "Utah"], ["RIVAL_VALUE"])
    cast.decide("adjust", value="Utah")
    rerun(cast)
    assert (finished(cast), cast.next()) == ({"a": changed(law="Utah")}, None)


@pytest.mark.parametrize("has_other_labels", [False, True])
def test_approved_records_of_the_train_split_are_the_examples(cast, server, has_other_labels):
    cast.upload(*({"id": f"d{n}", "text": f"{TEXT} {n}"} for n in range(10)))
    if has_other_labels:
        send(cast, "PUT", "/labels/ORG", {"description": "A firm"})
    kept, undone, *_ = (own for own in Document.objects.order_by("id") if own.split == "train")
    approve(cast, changed(law="Texas"), id=kept.name)
    undo(cast, approve(cast, id=undone.name))
    server.requests.clear()
    cast.upload(LEASE)
    request = next(own for own in server.requests if "logprobs" in own)
    _, question, reply, _ = (message["content"] for message in request["messages"])
    assert (question, json.loads(reply)["law"]) == (kept.text, answer("Texas", confidence=0.85))
