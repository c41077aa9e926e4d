import json
import re

import jsonschema_rs
import pytest

from extraction.engines.base import Setup
from extraction.engines.llm import LlmEngine
from extraction.labels import Label
from extraction.pipeline import Pipeline
from extraction.records.cells import cells_in, record_of
from extraction.records.choices import ChoiceList
from extraction.records.schema import Schema
from extraction.spans import Document
from tests.extraction.engines.llm.test_llm_engine import Store
from tests.records.leases import CORA, RECORD, SCHEMA, TEXT, changed
from tests.scripted_llm import ScriptedLlm, answer, boundaries, completion, failure, span, with_logprobs

LEASE = Schema.from_json(SCHEMA)
LINE = {"properties": {"item": {"type": "string"}, "count": {"type": "integer"}}}
ORDER = Schema.from_json({"properties": {"lines": {"type": "array", "items": LINE}}})
FILLER = "Nothing of note is said in this sentence. " * 8
QUOTED = {
    "law": answer("Ohio", "laws of Ohio"),
    "capped": answer(False, ""),
    "signed": answer("2027-05-03", "3 May 2027"),
    "rent": {"net": answer(100.1, "100.10"), "tax": answer(20.2, "20.20"), "total": answer(120.3, "120.30")},
    "uses": [answer("store"), answer("office")],
    "parties": [{"name": answer(x["name"]), "role": answer(x["role"], "")} for x in RECORD["parties"]],
}
RIGHT = json.dumps(QUOTED)


@pytest.fixture
def server(monkeypatch):
    with ScriptedLlm(RIGHT) as scripted:
        scripted.configure(monkeypatch)
        yield scripted


def run(text=TEXT, schema=LEASE, labels=None, store=None, examples=(), **options):
    return Pipeline.of({"llm": options}, labels, threshold=0.9, examples=examples, schema=schema).run(
        Document(text), store
    )


def record(result, schema=LEASE):
    return record_of(schema, cells_in(Document("", spans=result.spans, fields=result.fields)))


def values(result, name):
    return [one.value for one in result.fields[name]]


def by_chunk(**replies):
    """The reply for the first of these words that the chunk has."""

    def reply(request):
        chunk = request["messages"][1]["content"]
        own = next((own for word, own in replies.items() if word in chunk), {})
        return json.dumps(own) if isinstance(own, dict) else own

    return [reply]


def test_the_request_describes_the_schema_and_its_strict_form_takes_the_reply_and_nulls(server):
    result = run()
    [request], [call] = server.requests, result.calls
    asked = ("law", "Whose law applies.", "parties[].role", '"tenant", "landlord"', "YYYY-MM-DD")
    assert all(words in request["messages"][0]["content"] for words in asked)
    strict = request["response_format"]["json_schema"]["schema"]
    nothing = dict.fromkeys(QUOTED) | {"rent": dict.fromkeys(QUOTED["rent"]), "uses": [], "parties": []}
    fits = [jsonschema_rs.is_valid(strict, reply) for reply in (QUOTED, nothing, QUOTED | {"x": 1}, {})]
    assert fits == [True, True, False, False]
    assert (call.validation, call.span_count, call.mean_confidence) == ("valid", 12, pytest.approx(0.95))
    assert {own["status"] for own in record(result).evidence.values()} == {"auto_accepted"}


@pytest.mark.parametrize(
    ("reply", "quote"),
    [
        (RIGHT, "laws of Ohio"),
        (json.dumps(RECORD), "Ohio"),
        (json.dumps({"record": RECORD, "evidence": {"/law": {"quote": "laws of Ohio"}}}), "laws of Ohio"),
        (json.dumps(RECORD | {"evidence": {"/law": {"quote": "laws of Ohio"}}}), "laws of Ohio"),
        (json.dumps({"record": RECORD, "evidence": {"law": "laws of Ohio"}}), "laws of Ohio"),
        (json.dumps({"record": QUOTED}), "laws of Ohio"),
        (json.dumps(changed(uses={"value": RECORD["uses"]}, law={"value": "Ohio", "quote": None})), "Ohio"),
        (f"<think>Hm.</think>\nHere it is:\n```json\n{RIGHT}\n```", "laws of Ohio"),
    ],
)
def test_each_shape_of_reply_gives_the_same_record(server, reply, quote):
    server.steps = [reply]
    result = run()
    assert (record(result).data, record(result).evidence["/law"]["quote"]) == (RECORD, quote)
    assert (len(server.requests), result.issues) == (1, ())


def test_an_invented_quote_is_noticed_in_evidence_that_is_keyed_by_path(server):
    server.steps = [json.dumps(RECORD | {"evidence": {"parties[1].name": "Bolt and Sons"}}), RIGHT]
    run()
    assert '/parties/1/name has the quote "Bolt and Sons"' in server.requests[1]["messages"][-1]["content"]


def test_fields_may_be_named_as_the_parts_of_a_reply_are(server):
    given = {"record": {"value": "Ohio", "quote": "Texas"}, "evidence": "office"}
    schema, server.steps = Schema.from_example(given), [json.dumps(given)]
    assert record(run(schema=schema), schema).data == given


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ({"capped": "perhaps"}, "/capped"),
        ({"signed": "soon"}, "/signed"),
        ({"parties": [CORA | {"role": "surety"}]}, "/parties/0/role"),
        ({"parties": [{"who": "Acme Ltd", "role": "tenant"}]}, "/parties/0/name"),
        ({"rent": [1]}, "/rent must be an object"),
        ({"law": answer("Ohio", "the Ohio code")}, '/law has the quote "the Ohio code"'),
        ({"law": answer("Ohio", confidence=95)}, "/law has the confidence 95"),
    ],
)
def test_the_one_correction_names_the_path_at_fault(server, wrong, named):
    server.steps = [json.dumps(QUOTED | wrong), RIGHT]
    result = run()
    assert named in server.requests[1]["messages"][-1]["content"]
    assert (record(result).data, result.escalated, result.issues) == (RECORD, False, ())


@pytest.mark.parametrize(
    "reply", ["", "No.", "[]", boundaries(), '{"law": NaN}', '{"law":' * 5000, RIGHT * 2]
)
def test_a_reply_that_is_no_record_escalates_and_nothing_is_accepted(server, reply):
    server.steps = [reply]
    result = run()
    assert (result.escalated, [call.validation for call in result.calls]) == (True, ["invalid"] * 2)
    assert not [one for own in result.fields.values() for one in own if one.status == "auto_accepted"]


def test_a_reply_that_stays_wrong_keeps_its_values_as_flagged(server):
    server.steps = [json.dumps(QUOTED | {"law": answer("Utah"), "uses": []})]
    result = run()
    evidence = record(result).evidence
    assert (result.escalated, record(result).data) == (True, changed(law="Utah", uses=[]))
    assert evidence["/signed"]["flags"] == ["SALVAGED"]
    assert "NOT_IN_TEXT" in evidence["/law"]["flags"]
    assert "uses" in result.unsure


def test_a_reply_that_is_cut_off_keeps_the_values_that_are_whole(server):
    bare = json.dumps(RECORD)
    server.steps = [completion(bare[: bare.index("20.2") + 2], "length")]
    result = run()
    assert (result.escalated, values(result, "rent.net"), values(result, "rent.tax")) == (True, ["100.1"], [])
    assert {"rent.tax", "parties"} <= result.unsure


def test_a_correction_that_drops_a_sound_row_escalates_with_both(server):
    server.steps = [json.dumps(changed(capped="perhaps")), json.dumps(changed(parties=RECORD["parties"][1:]))]
    result = run()
    assert (result.escalated, record(result).data["parties"]) == (True, RECORD["parties"])
    assert result.issues[-1].kind == "correction_lost"


def test_chunks_join_with_each_value_at_the_place_where_it_was_read(server):
    text = (
        f"Ohio  is   far. {FILLER}First, Acme Ltd rents a store. {FILLER}Last, ACME LTD has a Store in Ohio."
    )
    server.steps = by_chunk(
        First={"uses": ["store"], "parties": [{"name": "Acme Ltd", "role": "tenant"}]},
        Last={"law": answer("Ohio"), "uses": ["Store"], "parties": [{"name": "ACME LTD", "role": None}]},
    )
    result = run(text, chunk_size=200)
    joined = record(result)
    assert (joined.data["uses"], joined.data["parties"]) == (["store"], RECORD["parties"][:1])
    assert (joined.evidence["/law"]["start"], result.escalated) == (text.rindex("Ohio"), False)


@pytest.mark.parametrize(
    ("name", "first", "last", "kept"),
    [
        ("law", answer("Ohio", confidence=0.91), answer("Texas"), ["Texas", "Ohio"]),
        ("capped", answer(False, ""), answer(True, "is capped"), ["true"]),
        ("capped", answer(False, "no cap"), answer(True, "is capped"), ["false", "true"]),
        ("capped", False, True, ["false", "true"]),
        ("signed", answer("2027-05-03", "3 May 2027"), None, ["2027-05-03"]),
    ],
)
def test_rival_values_all_wait_but_a_silent_no_is_no_rival(server, name, first, last, kept):
    server.steps = by_chunk(Ohio={name: first}, Texas={name: last})
    result = run(f"In Ohio on 3 May 2027 there is no cap. {FILLER}In Texas it is capped.", chunk_size=200)
    flags = [one.flags for one in (*result.spans, *result.fields[name]) if one.flags]
    assert (values(result, name), flags) == (kept, [("RIVAL_VALUE",)] * 2 if len(kept) > 1 else [])


@pytest.mark.parametrize("is_quoted", [True, False])
def test_rows_in_the_overlap_count_once_and_rows_that_are_alike_all_count(server, is_quoted):
    lines = [{"item": ("Nut", "Bolt", "Bolt")[n % 3], "count": 1 + n % 2} for n in range(90)]

    def reply(request):
        found = re.findall(r"(\w+) times (\d)", request["messages"][1]["content"])
        said = answer if is_quoted else lambda value: value
        return json.dumps({"lines": [{"item": said(item), "count": said(int(n))} for item, n in found]})

    server.steps = [reply]
    text = "\n\n".join(f"{line['item']} times {line['count']}." for line in lines)
    result = run(text, ORDER, chunk_size=400)
    assert sum(call.span_count for call in result.calls) > 180
    assert record(result, ORDER).data == {"lines": lines}


def test_a_chunk_that_times_out_leaves_the_others_values_but_no_sure_blank(server, monkeypatch):
    monkeypatch.setenv("SPANREVIEW_LLM_TIMEOUT", "1")
    server.steps = by_chunk(Ohio={"law": answer("Ohio")}, Texas=completion("{}", delay=30))
    result = run(f"In Ohio. {FILLER}In Texas.", chunk_size=200)
    assert (result.escalated, result.fields["law"][0].status) == (True, "auto_accepted")
    assert "signed" in result.unsure


def test_samples_vote_on_each_value(server):
    server.steps = [json.dumps(RECORD)] * 3 + [
        json.dumps(changed(law="Texas", parties=[CORA, *RECORD["parties"]]))
    ]
    result = run(samples=4)
    assert [(one.value, one.confidence) for one in result.fields["law"]] == [("Ohio", 0.75), ("Texas", 0.25)]
    names = {one.text: one.confidence for one in result.spans if one.label.endswith(".name")}
    assert names == {"Acme Ltd": 1, "Bolt plc": 1, "Cora Inc": 0.25}


def test_logprobs_lower_a_confidence_and_are_stored_with_the_reply(server):
    reply = json.dumps({"uses": [answer("café")], "law": answer("Ohio"), "signed": None}, ensure_ascii=False)
    server.steps, store = [with_logprobs(f"Voilà: {reply}", Ohio=0.6, null=0.5)], Store()
    paid, stored = (run("A café in Ohio.", store=store) for _ in range(2))
    assert [paid.fields[name][0].confidence for name in ("uses", "law")] == [0.95, 0.6]
    assert (stored.fields, len(server.requests)) == (paid.fields, 1)
    assert stored.unsure & {"signed", "capped"} == {"signed"}
    assert "logprob" not in paid.calls[0].response


@pytest.mark.parametrize(
    "refusal", [failure(403, "No logprobs from this model."), failure(400, "Bad field.")]
)
def test_a_server_without_logprobs_still_gets_the_strict_schema(server, refusal):
    server.steps = [lambda request: refusal if "logprobs" in request else RIGHT]
    assert record(run()).data == RECORD
    assert [request["response_format"]["type"] for request in server.requests] == ["json_schema"] * 2


def test_an_uploaded_list_is_not_sent_and_the_words_become_its_entry(server):
    schema = Schema.from_json({"properties": {"seller": {"type": "string", "x-type": "choice"}}})
    schema = schema.with_lists(lambda name: ChoiceList({"Acme Holdings": ["Acme Ltd"]}))
    server.steps = [json.dumps({"seller": answer("Acme Ltd")})]
    assert values(run(schema=schema), "seller") == ["Acme Holdings"]
    assert "Holdings" not in json.dumps(server.requests)


def test_labels_that_are_not_fields_are_asked_for_as_spans(server):
    marks = boundaries(span("Cora Inc", TEXT.index("Cora"), "ORG"))
    server.steps = [lambda request: marks if "extractions" in request["messages"][0]["content"] else RIGHT]
    result = run(labels=[Label("ORG")])
    assert (record(result).data, result.spans[0].text, len(server.requests)) == (RECORD, "Cora Inc", 2)
    assert sum("Whose law" in request["messages"][0]["content"] for request in server.requests) == 1


@pytest.mark.parametrize(("value_type", "asked"), [("money", "extractions"), ("boolean", "record")])
def test_fields_with_no_declared_schema_are_a_record_only_if_spans_cannot_answer_them(
    server, value_type, asked
):
    run(schema=None, labels=[Label("paid", value_type=value_type, field="one")])
    assert server.requests[0]["response_format"]["json_schema"]["name"] == asked


def test_the_version_follows_the_schema():
    def version(**field):
        schema = Schema.from_json({"properties": {"a": {"type": "string"} | field}})
        return LlmEngine(Setup(schema=schema)).version

    others = [
        version(description="A name"),
        version(enum=["x"]),
        version(type="number"),
        version(maxLength=3),
    ]
    assert (len({version(), *others}), version(title="Unseen")) == (5, version())


def test_an_example_is_a_reply_that_would_have_passed(server):
    run(examples=[Document(TEXT, record=RECORD, evidence={"/law": {"quote": "laws of Ohio"}})])
    server.steps = [server.requests[0]["messages"][2]["content"]]
    copied = record(run())
    assert (copied.data, copied.evidence["/law"]["quote"]) == (RECORD, "laws of Ohio")
    assert copied.evidence["/law"]["status"] == "needs_review"
