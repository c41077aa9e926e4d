"""Each kind of answer here is one that Ollama, Gemini, OpenRouter, OpenAI or Azure gives."""

import json
import logging
import re

import pytest

from extraction.engines.base import CallError, Setup
from extraction.engines.llm import LlmEngine, client
from extraction.engines.llm.completions import lost_part_of
from extraction.errors import EngineError
from extraction.labels import Label
from extraction.spans import Document, Span
from tests.scripted_llm import AZURE_PATH, KEY, Response, ScriptedLlm, boundaries, completion, failure, span

TEXT = "The deposit is $800, the rent is $950 and the fee is $75."
AMOUNTS = [span(m[0], m.start(), "MONEY") for m in re.finditer(r"\$\d+", TEXT)]
WHOLE = boundaries(*AMOUNTS)
CANE = "Entities:\n`$800` is a MONEY\n`$950` is a MONEY\n`$75` is a MONEY"
FIRST_LINE = "Entities:\n`$800` is a MONEY"
NOWHERE = span("$1", 0, "MONEY")


class Store(dict):
    put = dict.__setitem__


@pytest.fixture
def server(monkeypatch):
    with ScriptedLlm(WHOLE) as scripted:
        scripted.configure(monkeypatch)
        yield scripted


@pytest.fixture
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr(client.time, "sleep", slept.append)
    return slept


def run(text=TEXT, store=None, examples=(), cane=False, **options):
    options |= {"format": "cane", "variant": "base"} if cane else {}
    return LlmEngine(Setup((Label("MONEY"),), options=options, examples=examples)).run(text, store)


def quotes(found):
    return sorted(TEXT[c.start : c.end] for c in found.candidates)


def choice(**fields):
    return Response({"choices": [fields]})


@pytest.mark.parametrize(
    "step",
    [
        *(completion(FIRST_LINE, reason) for reason in ("length", "error", "abort", "a_new_reason", None)),
        completion(FIRST_LINE, "content_filter: RECITATION"),
        completion(FIRST_LINE, "MAX_TOKENS"),
        choice(message={"content": FIRST_LINE}, finish_reason="stop", error={"code": 502}),
    ],
)
def test_a_reply_cut_short_is_escalated_with_its_spans_and_never_stored(server, step):
    server.steps, store = [step], Store()
    found = run(store=store, cane=True)
    assert (found.escalated, quotes(found), store) == (True, ["$800"], {})


@pytest.mark.parametrize("reply", [WHOLE[:-30], "", '<think>So far I have {"extractions": []} and'])
def test_a_broken_reply_that_the_server_calls_finished_is_not_stored_either(server, reply):
    server.steps, store = [reply], Store()
    assert (run(store=store).escalated, store) == (True, {})


@pytest.mark.parametrize(
    "step", [completion(WHOLE, "eos_token"), completion(WHOLE, None), choice(message={"content": WHOLE})]
)
def test_other_ways_to_finish_are_taken_for_whole(server, step):
    server.steps, store = [step], Store()
    found = run(store=store)
    assert (found.escalated, len(found.candidates), len(store)) == (False, 3, 1)


@pytest.mark.parametrize(
    "correction",
    [boundaries(), boundaries(AMOUNTS[2]), completion(None, refusal="No."), failure(413)],
)
def test_a_correction_never_loses_good_spans(server, correction):
    server.steps, store = [boundaries(*AMOUNTS, NOWHERE), correction], Store()
    found = run(store=store)
    assert (found.escalated, quotes(found), len(store)) == (True, ["$75", "$800", "$950"], 1)


def test_what_a_forgetful_correction_adds_is_kept_too(server):
    server.steps = [boundaries(*AMOUNTS[:2], NOWHERE), boundaries(AMOUNTS[2])]
    found = run()
    assert quotes(found) == ["$75", "$800", "$950"]
    assert "left out 2 of its spans" in found.issues[-1].message


def test_a_correction_may_drop_one_of_two_spans_that_overlap(server):
    server.steps = [boundaries(*AMOUNTS, span("is $75", 50, "MONEY")), WHOLE]
    found = run()
    assert (found.escalated, quotes(found)) == (False, ["$75", "$800", "$950"])


@pytest.mark.parametrize(("counted", "cut"), [(2050, True), (4096, True), (4900, False), (120, False)])
def test_a_prompt_that_the_server_cut_is_escalated_and_not_stored(server, counted, cut):
    server.steps, store = [completion(boundaries(), prompt_tokens=counted)], Store()
    found = run("Nothing is owed for this one item. " * 500, store, chunk_size=20_000)
    assert (found.escalated, not store) == (cut, cut)
    assert [(i.kind, "chunk_size" in i.message) for i in found.issues] == [("prompt_cut", True)] * cut


@pytest.mark.parametrize("counted", [1024, 1026, 2049, 3076, 4100])
def test_a_whole_prompt_that_counts_just_over_a_window_is_not_taken_for_cut(counted):
    prompt = "Confidential information remains protected. " * (counted // 5)  # Five tokens each.
    assert not lost_part_of([prompt[: 6 * counted]], counted)
    assert lost_part_of([prompt * 2], counted)


def test_examples_that_the_server_dropped_do_no_harm(server):
    examples = (Document("Fee: $5. " + "More words. " * 150, spans=(Span(5, 7, "MONEY"),)),) * 3
    server.steps = [completion(WHOLE, prompt_tokens=520)]
    assert not run(examples=examples).escalated


@pytest.mark.parametrize(
    "step",
    [
        choice(finish_reason="content_filter: PROHIBITED_CONTENT"),
        failure(400, "Invalid prompt.", "invalid_prompt"),
        failure(400, "The response was filtered.", "content_filter"),
        Response({"error": {"code": 403, "message": "No.", "metadata": {"flagged_input": "..."}}}, 403),
        Response({"error": {"code": 403, "message": "This model requires moderation."}}),
    ],
)
def test_a_refused_text_is_escalated_after_one_request(server, step):
    server.steps, store = [step], Store()
    found = run(store=store)
    assert ([i.kind for i in found.issues], found.escalated, store) == (["refused"], True, {})
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (failure(403, "Not allowed."), "may not use this model"),
        (Response([{"error": {"code": 400, "message": "API key not valid."}}], 400), "not accept the key"),
    ],
)
def test_a_refused_key_fails_the_run_at_once(server, step, cause):
    server.steps = [step]
    with pytest.raises(EngineError, match=cause):
        run()
    assert len(server.requests) == 1


def test_a_wait_given_in_the_body_is_kept(server, waits):
    server.steps = [Response([{"error": {"code": 429, "details": [{"retryDelay": "8s"}]}}], 429), WHOLE]
    assert (len(run().candidates), waits) == (3, [8])


def test_an_error_inside_a_200_is_retried_and_then_named(server, waits):
    server.steps = [Response({"error": {"code": 429, "message": "The provider is busy."}})]
    with pytest.raises(CallError, match="rate limit") as raised:
        run()
    assert [(call.validation, call.status) for call in raised.value.calls] == [("error", 200)] * 4


@pytest.mark.parametrize(
    ("reply", "cane"),
    [
        ("I see `$800` is a price.\n</think>\n\n" + CANE, True),
        ('None would be {"extractions": []}.\n</think>\n' + WHOLE, False),
        ('{"extractions": []} is a draft.</think>' + WHOLE, False),
        ("[THINK]Three amounts.[/THINK]" + WHOLE, False),
    ],
)
def test_reasoning_is_left_out_however_it_was_opened(server, reply, cane):
    server.steps = [reply]
    found = run(cane=cane)
    assert (len(found.candidates), found.escalated, len(server.requests)) == (3, False, 1)


def test_a_quoted_end_of_reasoning_is_only_text(server):
    server.steps = [boundaries(span("</think>", 2, "MONEY"))]
    assert len(run("A </think> tag").candidates) == 1


@pytest.mark.parametrize("path", [AZURE_PATH, AZURE_PATH.replace("/chat/completions", "")])
def test_an_azure_deployment_is_asked_with_its_version_and_key(server, monkeypatch, path):
    monkeypatch.setenv("SPANREVIEW_LLM_URL", server.environment["SPANREVIEW_LLM_URL"].replace("/v1", path))
    assert len(run().candidates) == 3


def test_any_other_query_is_refused_since_it_may_hold_a_key(server, monkeypatch):
    url = server.environment["SPANREVIEW_LLM_URL"] + "?api-version=1&key=secret"
    monkeypatch.setenv("SPANREVIEW_LLM_URL", url)
    with pytest.raises(EngineError, match="no query but"):
        run()


def test_every_request_is_a_call_with_what_was_sent_and_came_back(server, waits, caplog):
    caplog.set_level(logging.DEBUG)
    server.steps = [failure(500, f"Lost {KEY} and $800."), completion(WHOLE, cost=0.0021)]
    failed, answered = calls = run().calls
    assert [(c.status, c.validation, c.cost) for c in calls] == [(500, "error", None), (200, "valid", 0.0021)]
    assert [json.loads(call.request) for call in calls] == server.requests
    assert "Lost [key] and $800." in failed.response
    assert json.loads(answered.response)["choices"][0]["message"]["content"] == answered.output == WHOLE
    assert caplog.text.count("llm_call") == 2
    assert not any(secret in caplog.text + repr(calls) for secret in (KEY, "$800"))


def test_a_cost_in_a_gateways_header_is_read(server):
    server.steps = [Response(completion(WHOLE).body, headers={"x-litellm-response-cost": "1.5e-05"})]
    assert run().calls[0].cost == 0.000015
