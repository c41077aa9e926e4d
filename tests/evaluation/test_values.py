"""A project's evaluation, comparison and agreement go by the values of its fields."""

import json

import pytest

from extraction.labels import Label
from reviewapp.audit.models import Access
from reviewapp.cli import main
from reviewapp.exports.datasets.versions import freeze
from reviewapp.projects.setup import save_label
from reviewapp.review.models import Prediction
from tests.evaluation.prompts import RECORD, REGRESSIONS, SCHEMA, WORSE, lines
from tests.records.leases import TEXT, P, approve, decide, declare, send

KINDS = ("right", "wrong", "invented", "missed")
PAGE = "/projects/deals/quality/evaluation/"


def get(cast, path):
    reply = cast.api().get(P + path)
    assert reply.status_code == 200, reply.text
    return reply.json()


def counts(cast, query=""):
    scores = get(cast, f"/evaluation?{query}")["fields"]
    return tuple(scores[kind] for kind in KINDS)


def frozen(cast):
    return f"dataset={freeze(project=cast.project, user=cast.admin, name='gold').id}"


def run_of(cast, model):
    return next(run["id"] for run in get(cast, "/evaluation/runs") if run["model"] == model)


def offline(cast, tmp_path, capsys, gold="/exports/eval"):
    for name, path in (("gold", gold), ("found", "/exports/predictions")):
        (tmp_path / f"{name}.jsonl").write_bytes(cast.api().get(P + path).getvalue())
    capsys.readouterr()
    assert main(["evaluate", f"{tmp_path}/gold.jsonl", f"{tmp_path}/found.jsonl", "--fields", "--json"]) == 0
    return json.loads(capsys.readouterr().out)["fields"]


@pytest.fixture
def leases(cast):
    declare(cast, schema=SCHEMA)
    return cast


@pytest.fixture
def prompted(leases):
    leases.upload(*lines(), model="v1")
    for id in REGRESSIONS:
        assert approve(leases, id=id).status_code == 200
    leases.upload(*lines(*REGRESSIONS), model="v2")
    return leases


def test_all_six_regressions_are_listed_live_and_frozen(prompted, tmp_path, capsys):
    old = run_of(prompted, "v1")
    for against in ("", frozen(prompted)):
        assert counts(prompted, f"run={old}&{against}") == (78, 0, 0, 0)
        assert counts(prompted, against) == (73, 4, 2, 1)
        found = get(prompted, f"/evaluation/comparison?baseline={old}&{against}")
        assert (found["fields"]["worse"], found["fields"]["better"]) == (WORSE, [])
        capped = found["fields"]["labels"]["capped"]
        assert capped["gain"]["low"] < capped["gain"]["value"] == pytest.approx(-1 / 6)
        # Rows in another order are at the right places all the same.
        assert found["after"]["labels"]["parties[].name"]["exact"]["recall"] == 1
    assert Access.objects.filter(via="evaluation").exists()
    assert offline(prompted, tmp_path, capsys) == get(prompted, "/evaluation")["fields"]


def test_the_page_sets_two_runs_side_by_side_and_each_count_leads_to_its_values(prompted):
    browser = prompted.browser(prompted.auditor)
    page = browser.get(f"{PAGE}?baseline={run_of(prompted, 'v1')}").text
    assert all(words in page for words in ("Score before", "<bdi>Texas</bdi>", "<bdi>No</bdi>", "By label"))
    assert "examples/?kind=wrong&amp;label=law&amp;values=on" in browser.get(PAGE).text
    listed = browser.get(f"{PAGE}examples/?kind=wrong&label=law&values=on").text
    assert ("<bdi>Texas</bdi>" in listed, "<bdi>other</bdi>" in listed) == (True, False)
    assert get(prompted, "/evaluation/examples?kind=missed&values=true") == [
        {"id": "missed", "path": "/rent/tax", "kind": "missed", "expected": 20.2, "found": None}
    ]
    assert "values=true" in prompted.api().get(f"{P}/evaluation/examples?kind=invented").text


def test_a_choice_must_be_the_very_same_entry(leases):
    leases.upload({"id": "a", "text": TEXT, "record": RECORD | {"grade": "class-a"}})
    approve(leases, RECORD)
    assert counts(leases) == (12, 1, 0, 0)


def test_only_what_people_verified_of_an_unfinished_record_is_scored(leases, tmp_path, capsys):
    leases.upload({"id": "a", "text": TEXT, "record": RECORD})
    decide(leases, "capped", "adjust", value="yes")
    decide(leases, "parties[1].name", "accept")
    assert decide(leases, "parties", "accept").status_code == 200
    assert counts(leases) == counts(leases, frozen(leases)) == (1, 1, 0, 0)
    scores = offline(leases, tmp_path, capsys)
    assert tuple(scores[kind] for kind in KINDS) == (1, 1, 0, 0)


def test_a_frozen_dataset_follows_a_renamed_field(prompted, tmp_path, capsys):
    against = frozen(prompted)
    prompted.outcome(send(prompted, "PATCH", "/labels/law", {"name": "state"}))
    scores = get(prompted, f"/evaluation?{against}")["fields"]
    assert (scores["labels"]["state"]["right"], "law" in scores["labels"]) == (5, False)
    assert offline(prompted, tmp_path, capsys, "/datasets/gold/1/export")["f1"] == scores["f1"]


def test_our_guess_is_not_scored_as_the_imports(cast, tmp_path, capsys):
    save_label(
        project=cast.project, user=cast.admin, label=Label("Total", "", "money", field="one", required=True)
    )
    cast.upload({"id": "a", "text": "Acme. Total: $5", "spans": [{"text": "Acme", "label": "ORG"}]})
    assert "GUESSED" in Prediction.objects.get(label="Total").flags
    decide(cast, "Total", "accept")
    assert counts(cast) == (0, 0, 0, 1)
    assert get(cast, "/evaluation")["labels"]["Total"]["predicted"] == 0
    assert offline(cast, tmp_path, capsys)["predicted"] == 0


def test_a_runs_record_that_does_not_fit_is_exported_as_fields(leases, tmp_path, capsys):
    stated = {"capped": [{"value": "false"}], "law": [{"value": "Ohio"}]}
    leases.upload({"id": "a", "text": TEXT, "spans": [], "fields": stated})
    approve(leases, RECORD)
    assert json.loads(leases.api().get(f"{P}/exports/predictions").getvalue())["record"] is None
    assert offline(leases, tmp_path, capsys)["right"] == counts(leases)[0] == 2


ACCEPT, REJECT = {"action": "accept"}, {"action": "reject"}


def typed(value):
    return {"action": "adjust", "value": value}


@pytest.mark.parametrize(
    ("field", "first", "second", "same"),
    [
        ("law", typed("Ohio"), ACCEPT, 0),
        ("law", typed("Ohio"), typed("Utah"), 0),
        ("law", typed("Ohio"), typed("OHIO"), 1),
        ("law", ACCEPT, ACCEPT, 1),
        ("law", REJECT, ACCEPT, 0),
        ("capped", typed("yes"), ACCEPT, 0),
        ("capped", typed("no"), ACCEPT, 1),
        ("capped", typed(""), REJECT, 1),
    ],
)
def test_agreement_compares_values_by_field_and_pair(cast, field, first, second, same):
    types = {"law": {"type": "string"}, "capped": {"type": "boolean"}}
    declare(cast, schema={"type": "object", "properties": {field: types[field]}})
    cast.configure(double_review_rate=1)
    evidence = {"/law": {"quote": "Ohio apply, and not those of Texas"}}
    record = {field: {"law": "Texas", "capped": False}[field]}
    cast.upload({"id": "a", "text": TEXT, "record": record, "evidence": evidence})
    cast.decide(**first)
    cast.decide(user=cast.second, **second)
    [pair] = get(cast, "/quality")["agreement"]
    assert (pair["reviewers"], pair["same"]["value"]) == (["reviewer-a", "reviewer-b"], same)
    assert [(own["name"], own["same"]["value"]) for own in pair["fields"]] == [(field, same)]
    row = f'{field}</th><td>reviewer-a and reviewer-b</td><td class="number">{same:.1%}'
    assert row in cast.browser().get("/projects/deals/quality/").text
