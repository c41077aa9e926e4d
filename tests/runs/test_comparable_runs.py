"""A run's predictions are stored once, replace their predecessor's, and can be scored from the exports."""

import json

import pytest

from extraction.labels import Label
from reviewapp.cli import main
from reviewapp.imports.uploads import import_lines
from reviewapp.operations.ledger import run_next
from reviewapp.operations.models import Job
from reviewapp.projects.setup import save_label
from reviewapp.review.models import Prediction, Span
from reviewapp.runs.batches import start_rerun
from tests.cast import marked

P = "/api/v1/projects/deals"
TEXT = "Pay $5, then $6, then $7."


def push(cast, *quotes, confidence=0.99, **options):
    return cast.upload(marked(TEXT, *quotes, confidence=confidence, id="a"), **options)


def rerun(cast):
    start_rerun(project=cast.project, user=cast.admin)
    cast.work()


def exported(cast, name, **query):
    return b"".join(cast.api().get(f"{P}/exports/{name}", query).streaming_content)


def predicted(cast, **query):
    lines = exported(cast, "predictions", **query).splitlines()
    return [[span["text"] for span in json.loads(line)["spans"]] for line in lines]


def run_of(cast, model):
    [run] = [run for run in cast.api().get(f"{P}/evaluation/runs").json() if run["model"] == model]
    return run["id"]


def texts(cast):
    return [text for text, _ in cast.spans()]


def test_a_rerun_that_changes_nothing_stores_nothing(cast):
    cast.configure(threshold=1)
    cast.upload({"text": "Pay USD 5 by 3/4/2027, and USD 6 later."})
    cast.decide("accept")
    cast.decide("reject")
    before = list(Prediction.objects.order_by("id").values()), list(Span.objects.order_by("id").values())
    score = cast.api().get(f"{P}/evaluation").json()
    rerun(cast)
    assert (
        list(Prediction.objects.order_by("id").values()),
        list(Span.objects.order_by("id").values()),
    ) == before
    assert cast.api().get(f"{P}/evaluation").json() == score


def test_predictions_that_an_earlier_release_stored_twice_count_once(cast):
    push(cast, "$5")
    twin = Prediction.objects.get()
    twin.id = None
    twin.save()
    assert predicted(cast) == [["$5"]]


def test_going_back_to_earlier_settings_makes_their_run_the_latest_again(cast):
    save_label(project=cast.project, user=cast.admin, label=Label("ORG", terms=("Acme",)))
    cast.upload({"text": "Acme and Globex."})
    for term in ("Globex", "Acme"):
        save_label(project=cast.project, user=cast.admin, label=Label("ORG", terms=(term,)))
        rerun(cast)
        assert (predicted(cast), texts(cast)) == ([[term]], [term])
    assert cast.project.runs.count() == 2


def test_a_named_model_replaces_only_unsettled_spans_and_only_in_its_documents(cast):
    push(cast, "$5", "$6", confidence=0.5, model="v1")
    cast.upload(marked("Pay $8.", "$8", confidence=0.99, id="b"), model="v1")
    cast.decide("accept")
    push(cast, "$7", model="v2")
    assert cast.spans() == [("$5", "verified"), ("$7", "auto_accepted"), ("$8", "auto_accepted")]
    assert cast.counts()["open_items"] == 0
    assert predicted(cast, run=run_of(cast, "v1")) == [["$5", "$6"], ["$8"]]
    assert predicted(cast, run=run_of(cast, "v2")) == [["$7"]]
    assert predicted(cast) == [["$7"], ["$8"]]


def test_predictions_with_no_name_still_add_to_those_before(cast):
    push(cast, "$5")
    push(cast, "$6")
    assert texts(cast) == ["$5", "$6"]


@pytest.mark.parametrize("first", ["v1", None])
def test_an_earlier_model_can_be_pushed_again_to_go_back(cast, first):
    push(cast, "$5", model=first)
    push(cast, "$6", model="v2")
    assert push(cast, "$5", model=first).imported == 1
    assert texts(cast) == (["$5"] if first else ["$5", "$6"])
    assert push(cast, "$5", model=first).duplicates == 1


def test_a_models_second_push_replaces_its_first_even_with_nothing(cast):
    push(cast, "$5", "$6", model="v1")
    push(cast, "$6", model="v1")
    assert (texts(cast), predicted(cast)) == (["$6"], [["$6"]])
    push(cast, model="v1")
    assert (texts(cast), predicted(cast)) == ([], [[]])


def test_a_file_that_brings_a_document_twice_keeps_both_lines(cast):
    cast.upload(marked(TEXT, "$5", id="a"), marked(TEXT, "$6", id="a"), model="v1")
    assert (texts(cast), predicted(cast)) == (["$5", "$6"], [["$5", "$6"]])


def test_the_later_push_wins_whichever_a_worker_takes_first(cast):
    for model, quote in (("v1", "$5"), ("v2", "$6")):
        line = json.dumps(marked(TEXT, quote, id="a")).encode()
        later = import_lines(project=cast.project, user=cast.admin, lines=[line], name="API", model=model)
    while Job.objects.filter(kind="read").update(turn=-2):
        run_next("work")
    later.jobs.update(turn=-1)
    cast.work()
    assert (texts(cast), cast.counts()["pending"]) == (["$6"], 0)


def test_an_engine_leaves_an_imported_prediction_as_it_is(cast):
    cast.upload(marked("Pay USD 5 million.", "USD 5"))
    rerun(cast)
    assert (texts(cast), predicted(cast)) == (["USD 5"], [["USD 5 million"]])
    cast.configure(engines=[])
    rerun(cast)
    assert texts(cast) == ["USD 5"]


def test_the_api_takes_a_model_and_an_id_prefix(cast):
    for prefix, text in (("may-", "Pay $5."), ("june-", "Pay $5 more.")):
        body = {"documents": [marked(text, "$5", id="1")], "model": " v1 ", "id_prefix": prefix}
        assert cast.api().post(f"{P}/documents", body, content_type="application/json").status_code == 202
    cast.work()
    assert sorted(cast.project.document_set.values_list("name", flat=True)) == ["june-1", "may-1"]
    assert predicted(cast, run=run_of(cast, "v1")) == [["$5"], ["$5"]]
    refused = cast.api().post(f"{P}/documents", body | {"truth": True}, content_type="application/json")
    assert (refused.status_code, "belongs to predictions" in refused.content.decode()) == (422, True)
    assert cast.api().get(f"{P}/exports/predictions", {"run": 10**9}).status_code == 404


def test_evaluate_on_the_exports_gives_the_pages_figures(cast, tmp_path, capsys):
    cast.upload(*(marked(f"Lot {n}: {TEXT}", "$5", "$6", "$7") for n in range(4)), model="v1")
    for action in ("accept", "reject", "accept", "reject", "accept"):
        cast.decide(action)
    cast.upload(marked(f"Lot 3: {TEXT}", "$5", "Lot"), truth=True, complete=True)
    Span.objects.filter(status="needs_review", start=11).update(status="rejected", settled="bulk")
    cast.decide("accept")
    files = []
    for name in ("eval", "predictions"):
        files.append(tmp_path / f"{name}.jsonl")
        files[-1].write_bytes(exported(cast, name))
    capsys.readouterr()
    assert main(["evaluate", *map(str, files), "--json"]) == 0
    offline, page = json.loads(capsys.readouterr().out), cast.api().get(f"{P}/evaluation").json()
    assert 0 < page["exact"]["f1"] < 1
    assert page.pop("left_out") == 0  # Only the site knows which documents a run went over.
    assert {name: offline[name] for name in page} == page
