"""The `llm` and `ner` engines as projects use them."""

import json

from reviewapp.documents.models import Document
from reviewapp.imports.uploads import progress
from reviewapp.review.models import Item
from reviewapp.runs.batches import retry_failed, start_rerun
from reviewapp.runs.models import Call
from tests.cast import marked
from tests.scripted_llm import KEY, ScriptedLlm, boundaries, completion, failure, span
from tests.servers import Stack, wait_for

FIVE = boundaries(span("$5", 4, "MONEY"))


def test_a_call_is_logged_and_a_rerun_does_not_pay_for_it_again(cast, monkeypatch):
    with ScriptedLlm(FIVE) as server:
        server.configure(monkeypatch)
        cast.configure(engines=["llm"])
        cast.upload({"text": "Pay $5."})
        start_rerun(project=cast.project, user=cast.admin)
        cast.work()
    assert (cast.spans(), len(server.requests)) == ([("$5", "auto_accepted")], 1)
    assert list(Call.objects.order_by("id").values_list("model", "cached")) == [
        ("scripted", False),
        ("scripted", True),
    ]


def test_a_wrong_key_fails_the_run_with_its_cause_floods_nobody_and_can_be_retried(cast, monkeypatch):
    with ScriptedLlm(FIVE) as server:
        server.configure(monkeypatch)
        monkeypatch.setenv("SPANREVIEW_LLM_KEY", "sk-wrong-key-000")
        cast.configure(engines=["llm"])
        upload = cast.upload(*({"text": f"Pay $5 for lot {n}."} for n in range(5)))
        failed = progress(upload)
        assert (failed.state, cast.counts()["failed"], Item.objects.count()) == ("failed", 5, 0)
        assert "key" in failed.failure.lower()
        assert "sk-wrong" not in failed.failure
        monkeypatch.setenv("SPANREVIEW_LLM_KEY", KEY)
        retry_failed(project=cast.project, user=cast.admin)
        cast.work()
    assert (progress(upload).state, len(cast.spans())) == ("done", 5)


def test_one_refused_document_is_escalated_and_the_rest_go_on(cast, monkeypatch):
    refusal = failure(403, "The input was flagged by moderation.")
    with ScriptedLlm(lambda request: refusal if "lot 1" in str(request) else FIVE) as server:
        server.configure(monkeypatch)
        cast.configure(engines=["llm"])
        upload = cast.upload(*({"text": f"Pay $5 for lot {n}."} for n in range(3)))
    assert (progress(upload).state, cast.spans()) == ("done", [("$5", "auto_accepted")] * 2)
    assert [item.document.text for item in Item.objects.filter(reason="escalated")] == ["Pay $5 for lot 1."]


def test_verified_examples_reach_the_prompt_from_the_train_split_alone(cast, monkeypatch):
    cast.upload(*(marked(f"Lot {n} costs $9.", "$9") for n in range(30)), truth=True, complete=True)
    with ScriptedLlm(FIVE) as server:
        server.configure(monkeypatch)
        cast.configure(engines={"llm": {"examples": 20}})
        cast.upload({"text": "Pay $5."})
    prompt = json.dumps(server.requests[0])
    splits = {document.split: False for document in Document.objects.filter(complete=True)}
    splits |= {
        document.split: True for document in Document.objects.filter(complete=True) if document.text in prompt
    }
    assert splits == {"train": True, "dev": False, "test": False}


def test_real_workers_run_the_tagger_while_a_slow_language_model_is_waited_for(tmp_path):
    def submit(slug, engine, labels, texts):
        stack.api.post(
            "/projects", json={"slug": slug, "labels": labels, "engines": [engine]}
        ).raise_for_status()
        lines = "\n".join(json.dumps({"text": text}) for text in texts)
        stack.api.post(f"/projects/{slug}/imports", files={"file": ("a.jsonl", lines)}).raise_for_status()

    with ScriptedLlm(completion(FIVE, delay=600)) as server:
        with Stack(tmp_path / "data", env=server.environment | {"SPANREVIEW_LLM_TIMEOUT": "900"}) as stack:
            submit("slow", "llm", ["MONEY"], [f"Pay $5 for lot {n}." for n in range(12)])
            wait_for(lambda: len(server.requests) >= 4, "the first calls")
            submit("names", "ner", ["LOC"], ["The train runs from Lisbon to Madrid."])
            assert stack.processed("names")["spans"] == 2
            assert (stack.api.get("/projects/slow").json()["counts"]["pending"], server.most_at_once) == (
                12,
                4,
            )
            server.steps[:] = [FIVE]
            server._closing.set()
            assert stack.processed("slow")["spans"] == 12
        assert KEY not in stack.log
