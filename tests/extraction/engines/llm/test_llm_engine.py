import json
import logging
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from extraction.engines.base import Setup
from extraction.engines.llm import LlmEngine, client
from extraction.errors import EngineError
from extraction.labels import Label
from extraction.spans import Document, Span
from tests.scripted_llm import KEY, ScriptedLlm, boundaries, completion, failure, span

TEXT = "Pay $60 now."
RIGHT = boundaries(span("$60", 4, "MONEY"))
LONG = " ".join(f"Invoice  number {n} comes to ${n}5 in all." for n in range(1, 21))


class Store(dict):
    put = dict.__setitem__


@pytest.fixture
def server(monkeypatch):
    with ScriptedLlm(RIGHT) as scripted:
        scripted.configure(monkeypatch)
        yield scripted


@pytest.fixture
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr(client.time, "sleep", slept.append)
    return slept


def engine(examples=(), **options):
    return LlmEngine(Setup((Label("MONEY", "An amount owed"),), options=options, examples=examples))


def amounts(request, delay=0):
    found = re.finditer(r"\$\d+", request["messages"][-1]["content"])
    return completion(boundaries(*(span(m[0], m.start(), "MONEY") for m in found)), delay=delay)


def test_a_call_sends_a_strict_schema_and_is_logged_without_the_text(server, caplog):
    caplog.set_level(logging.DEBUG)
    example = Document("Fee: $5", spans=(Span(5, 7, "MONEY"),))
    found = engine((example,), risk="high").run(TEXT)
    [request], [call] = server.requests, found.calls
    system, question, answer, text = (message["content"] for message in request["messages"])
    assert request["response_format"]["json_schema"]["strict"]
    assert all(words in system for words in ("An amount owed", "risk level is high"))
    assert (question, text, '"$5"' in answer) == ("Fee: $5", TEXT, True)
    assert (call.validation, call.span_count, call.mean_confidence, call.prompt_tokens) == (
        "valid",
        1,
        0.95,
        120,
    )
    assert "llm_call" in caplog.text
    assert not any(secret in caplog.text for secret in (KEY, "$60"))
    assert engine((example,)).version == engine().version != engine(risk="high").version


def test_an_invalid_reply_is_corrected_once(server):
    server.steps = [boundaries(span("$600", 4, "MONEY")), RIGHT]
    found = engine().run(TEXT)
    assert '"$600"' in server.requests[1]["messages"][-1]["content"]
    assert ([c.retries for c in found.calls], found.escalated, found.issues) == ([0, 1], False, ())


@pytest.mark.parametrize(
    ("step", "validations", "flags"),
    [
        (boundaries(span("$60", 4, "MONEY"), span("$7", 0, "MONEY")), ["invalid"] * 2, [("SALVAGED",)]),
        (completion(RIGHT[:-2], "length"), ["cut_off"] * 2, [("SALVAGED",)]),
        (completion(None, refusal="No."), ["refused"], []),
    ],
)
def test_a_reply_that_stays_unusable_escalates(server, step, validations, flags):
    server.steps = [step]
    found = engine().run(TEXT)
    assert found.escalated
    assert ([c.validation for c in found.calls], [c.flags for c in found.candidates]) == (validations, flags)


def test_transport_retries_wait_as_told_and_are_not_the_correction(server, waits):
    server.steps = [failure(429, headers={"Retry-After": 7}), failure(503), "{", RIGHT]
    found = engine().run(TEXT)
    assert (waits[0], [c.transport_retries for c in found.calls], found.escalated) == (7, [0, 0, 2, 0], False)


def test_a_server_without_response_format_is_asked_without_it_from_then_on(server):
    server.steps = [lambda request: failure(400, "Unknown field") if "response_format" in request else RIGHT]
    llm = engine()
    assert llm.run(TEXT).candidates == llm.run(TEXT).candidates != ()
    assert ["response_format" in request for request in server.requests] == [True, True, False, False]


@pytest.mark.parametrize("key", ["sk-wrong-secret", "sk-wrong\nsecret"])
def test_a_wrong_key_fails_the_run_without_showing_it(server, monkeypatch, key):
    monkeypatch.setenv("SPANREVIEW_LLM_KEY", key)
    with pytest.raises(EngineError, match="SPANREVIEW_LLM_KEY") as raised:
        engine().run(TEXT)
    assert "secret" not in str(raised.value)


def test_a_server_that_is_down_fails_the_run(monkeypatch, waits):
    with ScriptedLlm(RIGHT) as stopped:
        stopped.configure(monkeypatch)
    with pytest.raises(EngineError, match="cannot be reached"):
        engine().run(TEXT)


def test_spans_of_overlapping_chunks_appear_once_at_the_original_offsets(server):
    server.steps = [amounts]
    found = engine(chunk_size=400).run(LONG)
    assert sum(call.span_count for call in found.calls) > 20
    assert [(c.start, c.end) for c in found.candidates] == [m.span() for m in re.finditer(r"\$\d+", LONG)]


def test_a_timeout_keeps_the_finished_chunks_and_a_rerun_pays_only_for_the_rest(server, monkeypatch):
    monkeypatch.setenv("SPANREVIEW_LLM_TIMEOUT", "1")
    server.steps = [lambda request: amounts(request, delay=30 * ("$205" in str(request)))]
    store = Store()
    found = engine(chunk_size=400).run(LONG, store)
    assert (found.escalated, [i.kind for i in found.issues]) == (True, ["timeout"])
    assert {c.flags for c in found.candidates} == {()}
    server.steps, server.requests = [amounts], []
    assert len(engine(chunk_size=400).run(LONG, store).candidates) == 20
    assert len(server.requests) == 1


def test_concurrency_is_bounded_across_engines(server, monkeypatch):
    monkeypatch.setenv("SPANREVIEW_LLM_CONCURRENCY", "2")
    server.steps = [lambda request: amounts(request, delay=0.05)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: engine(chunk_size=400).run(LONG), range(3)))
    assert server.most_at_once == 2


def test_cane_confidence_is_agreement_between_samples_or_unknown(server):
    server.steps = ["`$60` is a MONEY"] * 4 + ["`$60 now` is a MONEY"]
    assert engine(format="cane", variant="base").run(TEXT).candidates[0].confidence is None
    [found] = engine(format="cane", variant="base", samples=4).run(TEXT).candidates
    assert (found.confidence, found.start_confidence, found.end_confidence) == (0.75, 1, 0.75)
    assert (found.flags, [(a.end, a.confidence) for a in found.alternatives]) == (
        ("FUZZY_END",),
        [(11, 0.25)],
    )


def test_examples_show_no_certainty_for_a_model_to_copy(server):
    spans = (Span(0, 2, "MONEY"), Span(8, 10, "MONEY"), Span(14, 16, "MONEY"))
    engine((Document("$1, pay $2 or $3.", spans=spans),)).run(TEXT)
    shown = json.loads(server.requests[0]["messages"][2]["content"])["extractions"]
    assert [extraction["boundary_confidence"] for extraction in shown] == [0.94, 0.81, 0.87]


def test_an_issue_that_quotes_a_chunks_offsets_says_where_the_chunk_starts(server):
    server.steps = [boundaries(span("Invoice", 1, "MONEY"))]
    issue = engine(chunk_size=200, repair_offsets=False).run(LONG).issues[-1]
    first, last = map(int, re.search(r"shown characters (\d+)-(\d+)", issue.message).groups())
    assert (issue.kind, last, LONG[first : first + 7]) == ("text_mismatch", len(LONG), "Invoice")
    assert 0 < first == issue.candidates[0][0]
