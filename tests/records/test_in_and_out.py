"""A record goes in, is reviewed, and comes out in the same shape."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from reviewapp.exports.evidence.replay import replay
from reviewapp.review.models import Decision, Prediction
from tests.records.leases import (
    CORA,
    RECORD,
    SCHEMA,
    TEXT,
    P,
    approve,
    cell,
    changed,
    decide,
    declare,
    document,
    exported,
    finished,
    line,
    send,
    undo,
    waiting,
)


@pytest.fixture
def cast(committing):
    declare(committing)
    yield committing
    assert replay(committing.project).matches


def test_a_sure_record_passes_and_comes_out_as_it_went_in(cast):
    cast.upload(line(evidence={"/law": {"quote": "laws of Ohio", "confidence": 0.95}}))
    assert (finished(cast), document(cast)["record"], cast.next()) == ({"a": RECORD}, RECORD, None)
    evidence = exported(cast)[0]["evidence"]
    start = TEXT.index("laws of Ohio")
    place = {"start": start, "end": start + 12, "quote": "laws of Ohio"}
    assert evidence["/law"] == {"status": "auto_accepted", "confidence": 0.95, **place}
    assert evidence["/capped"] == {"status": "auto_accepted", "confidence": 0.99}
    assert [evidence[at]["quote"] for at in ("/signed", "/rent/net")] == ["3 May 2027", "100.10"]
    assert exported(cast, "/exports/predictions")[0]["record"] == RECORD
    [change] = (x for x in send(cast, "GET", "/changes").json()["changes"] if "record" in x["data"])
    assert (change["type"], change["data"]["record"]) == ("document.finished", RECORD)


def test_an_invented_value_waits_and_no_guess_takes_its_place(cast):
    cast.upload(line(changed(law="Utah")))
    assert (document(cast)["record"]["law"], waiting(cast), finished(cast)) == ("Utah", {"/law"}, {})
    assert document(cast)["evidence"]["/law"]["flags"] == ["NOT_IN_TEXT"]
    assert exported(cast)[0]["record"] == changed(law=None)
    assert {engine for row in Prediction.objects.all() for engine in row.engines} == {"import"}


def test_a_record_whose_required_value_waits_is_not_given_as_one(cast):
    cast.upload(line(confidence=0.5))
    assert (exported(cast)[0]["record"], exported(cast)[0]["evidence"]["/capped"]) == (
        None,
        {"status": "needs_review"},
    )
    while shown := cast.next():
        cast.decide("accept", item=shown.item)
    assert finished(cast) == {"a": RECORD}


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (changed(capped="perhaps"), "at /capped"),
        (changed(signed="2027-13-45"), "at /signed"),
        (changed(parties=[{"name": "Acme Ltd", "role": "owner"}]), "at /parties/0/role"),
        (changed(parties=[{"name": "Acme Ltd"}]), "at /parties/0/role"),
        ({"other": 1}, "none of the schema's fields"),
    ],
)
def test_a_record_that_does_not_fit_is_refused_by_its_path(cast, record, cause):
    upload = cast.upload(line(record), line(id="b"))
    assert (cause in upload.problems.get().message, list(finished(cast))) == (True, ["b"])


def test_a_models_reply_is_taken_as_its_record(cast):
    cast.upload({"id": "a", "text": TEXT, "output": RECORD})
    assert document(cast)["record"] == RECORD


def test_a_record_for_a_document_that_is_there_replaces_the_guesses_and_no_engine_runs_again(cast):
    cast.upload({"id": "a", "text": TEXT})
    assert {"/capped", "/parties", "/law"} <= waiting(cast)
    sent = line(record := changed(law=None, uses=[]))
    del sent["text"]
    upload = cast.upload(sent, sent | {"id": "unknown"})
    assert "no document of its id" in upload.problems.get().message
    send(cast, "POST", "/rerun")
    cast.work()
    assert finished(cast) == {"a": record}


def test_an_approval_mends_adds_and_removes_in_one_step_that_can_be_undone(cast):
    cast.upload(line(confidence=0.5))
    before = document(cast)
    right = changed(law="Texas", capped=True, uses=["office", "shed"], parties=[RECORD["parties"][1], CORA])
    right["rent"]["tax"] = None
    made = approve(cast, right)
    assert (made.status_code, finished(cast), cast.next()) == (200, {"a": right}, None)
    evidence = document(cast)["evidence"]
    assert {own["status"] for own in evidence.values()} == {"verified"}
    assert (evidence["/law"]["quote"], exported(cast, "/exports/eval")[0]["record"]) == ("Texas", right)
    count = Decision.objects.count()
    undo(cast, approve(cast, right))
    assert Decision.objects.count() == count + 2
    undo(cast, made)
    assert [document(cast)[part] for part in ("record", "evidence")] == [RECORD, before["evidence"]]
    assert (approve(cast).status_code, finished(cast)) == (200, {"a": RECORD})


def test_an_approval_must_fit_the_schema(cast):
    cast.upload(line(confidence=0.5))
    refused = approve(cast, changed(capped=None))
    assert (refused.status_code, "/capped" in refused.text, Decision.objects.count()) == (422, True, 0)
    assert approve(cast, user=cast.auditor).status_code == 403


def test_a_choice_takes_only_its_entries_and_a_yes_or_no_only_those(cast):
    cast.upload(line())
    for name, value in (("parties[0].role", "owner"), ("capped", "perhaps"), ("rent.net", "much")):
        assert decide(cast, name, "adjust", value=value).status_code == 422
    for name, value in (("parties[0].role", "Landlord"), ("capped", "yes"), ("rent.net", "1.234")):
        assert decide(cast, name, "adjust", value=value).status_code == 200
    record = finished(cast)["a"]
    assert (record["parties"][0]["role"], record["capped"], record["rent"]["net"]) == (
        "landlord",
        True,
        1.234,
    )


def test_a_new_prompt_that_gives_the_rows_in_another_order_overrides_no_decision(cast):
    cast.upload(line(), model="v1")
    decide(cast, "parties[0].role", "adjust", value="landlord")
    cast.upload(line(changed(parties=[CORA, *reversed(RECORD["parties"])])), model="v2")
    acme = {"name": "Acme Ltd", "role": "landlord"}
    assert finished(cast)["a"]["parties"] == [acme, RECORD["parties"][1], CORA]
    approve(cast, changed(parties=[acme]))
    cast.upload(line(changed(parties=[{"name": "store", "role": "tenant"}, CORA])), model="v3")
    assert finished(cast)["a"]["parties"] == [acme]


def test_a_row_goes_with_its_last_value_and_a_new_one_asks_for_the_rest(cast):
    cast.upload(line())
    decide(cast, "parties[0].role", "reject")
    assert finished(cast) == {}  # The schema needs a role.
    decide(cast, "parties[0].name", "reject")
    assert finished(cast)["a"]["parties"] == RECORD["parties"][1:]
    start = TEXT.index("Cora")
    send(
        cast,
        "POST",
        "/spans",
        {"document_id": "a", "start": start, "end": start + 8, "label": "parties[].name"},
    )
    assert waiting(cast) == {"/parties/1/role"}
    cast.decide("adjust", value="tenant")
    assert finished(cast)["a"]["parties"] == [RECORD["parties"][1], CORA]


def test_a_row_can_be_added_by_answering_whether_that_is_all(cast):
    cast.upload(line())
    assert decide(cast, "parties", "adjust", value="Cora Inc").status_code == 200
    assert (waiting(cast), cell(cast, "parties[2].name")["value"]) == (
        {"/parties/2/role", "/parties"},
        "Cora Inc",
    )


def test_a_record_can_be_ground_truth_and_taken_back(cast):
    cast.upload(line(changed(parties=[CORA, *RECORD["parties"]], law="Texas")))
    truth = cast.upload({"id": "a", "record": RECORD}, truth=True)
    assert exported(cast, "/exports/eval")[0]["record"] == finished(cast)["a"] == RECORD
    send(cast, "POST", "/datasets", {"name": "gold"})
    frozen = exported(cast, "/datasets/gold/1/export")[0]["record"]
    assert frozen | {"uses": sorted(frozen["uses"])} == changed(uses=["office", "store"])
    cast.outcome(send(cast, "DELETE", f"/api/v1/imports/{truth.id}"))
    assert [document(cast)["record"][key] for key in ("law", "parties")] == [
        "Texas",
        [CORA, *RECORD["parties"]],
    ]


def test_an_export_imported_as_truth_verifies_nothing_that_waited(cast):
    cast.upload(line(changed(law="Utah")))
    cast.upload(*exported(cast), truth=True)
    assert waiting(cast) == {"/law"}


def test_changing_the_schema_keeps_what_was_decided_and_asks_for_what_is_new(cast):
    cast.upload(line())
    approve(cast, changed(law="Texas"))
    properties = {name: own for name, own in SCHEMA["properties"].items() if name != "law"}
    party = SCHEMA["$defs"]["Party"]
    party = party | {"properties": party["properties"] | {"is_firm": {"type": "boolean"}}}
    declare(
        cast, schema={"$defs": {"Party": party}, "properties": properties | {"renews": {"type": "boolean"}}}
    )
    assert ("law" in document(cast)["record"], document(cast)["spans"][0]["status"]) == (False, "verified")
    assert waiting(cast) == {"/renews", "/parties/0/is_firm", "/parties/1/is_firm"}
    declare(cast)
    assert (finished(cast), send(cast, "GET", "/schema").json()) == ({"a": changed(law="Texas")}, SCHEMA)


def test_the_schema_follows_a_label_that_is_renamed_or_added(cast):
    declare(cast, "rent.net < rent.total")
    cast.upload(line())
    cast.outcome(send(cast, "PATCH", "/labels/rent.net", {"name": "rent.before tax"}))
    send(cast, "PUT", "/labels/Term", {"field": "one", "value_type": "duration"})
    schema = send(cast, "GET", "/schema").json()
    assert schema["x-checks"] == ["`rent.before tax` < rent.total"]
    assert schema["properties"]["Term"] == {"type": ["string", "null"], "x-type": "duration"}
    assert document(cast)["record"]["rent"] == {"before tax": 100.1, "tax": 20.2, "total": 120.3}
    assert send(cast, "PATCH", "/labels/parties[].name", {"name": "who"}).status_code == 422


def test_a_choices_list_can_be_an_uploaded_table_with_other_spellings(cast):
    schema = {"properties": {"seller": {"type": ["string", "null"], "x-type": "choice"}}}
    declare(cast, schema=schema)
    table = SimpleUploadedFile("firms.csv", b"name,also\nAcme Limited,Acme Ltd | ACME\nBolt PLC,\n")
    assert cast.api().post(f"{P}/choices/seller", {"file": table}).json() == {"entries": 2}
    cast.upload(
        line({"seller": "Acme Ltd"}), line({"seller": "Bolt pcl"}, "b"), {"id": "c", "text": "To ACME."}
    )
    assert [document(cast, id)["record"]["seller"] for id in "abc"] == [
        "Acme Limited",
        "Bolt pcl",
        "Acme Limited",
    ]
    assert [waiting(cast, id) for id in "abc"] == [set(), {"/seller"}, {"/seller"}]
    assert "is not in the list of seller" in decide(cast, "seller", "accept", "b").text


def test_a_project_can_be_made_from_a_schema_an_example_or_a_template(committing):
    def made(slug, **how):
        reply = send(committing, "POST", "/api/v1/projects", {"slug": slug, **how})
        return reply.json()["labels"] if reply.status_code == 201 else reply.text

    assert made("a", schema=SCHEMA)[-3:] == ["parties", "parties[].name", "parties[].role"]
    assert (made("b", example=RECORD), "lines[].amount" in made("c", template="invoices")) == (
        made("d", schema=SCHEMA),
        True,
    )
    assert "net + tax == total" in send(committing, "GET", "/api/v1/projects/c/schema").json()["x-checks"]
    assert "/properties/x" in made("e", schema={"properties": {"x": {"type": "object"}}})
    assert send(committing, "GET", "/schema").status_code == 404


def test_the_sheet_has_a_column_for_each_field_and_a_table_for_each_list_of_objects(cast):
    cast.upload(line())
    [row] = map(json.loads, cast.api().get(f"{P}/exports/sheet?format=jsonl").getvalue().splitlines())
    assert (row["rent.net"], [party["name"] for party in row["_tables"]["parties"]]) == (
        "100.1",
        ["Acme Ltd", "Bolt plc"],
    )
    assert cast.api().get(f"{P}/exports/sheet").getvalue()[:2] == b"PK"
