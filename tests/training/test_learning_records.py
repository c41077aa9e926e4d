"""A project with a schema learns its fields from true and approved records."""

import pytest

from reviewapp.documents.models import Document
from reviewapp.training.tasks import watch
from reviewapp.training.training_data import training_data_of
from tests.pictures import typed_pdf
from tests.records.contracts import CAP, SCHEMA, WHOLE, answers, contract, unanswered
from tests.records.leases import approve, declare, document, send

pytestmark = pytest.mark.slow


def learning(cast, schema):
    cast.configure(engines={"learned": {"encoder": "none"}})
    declare(cast, schema=schema)


def follow(cast):
    for _ in range(2):
        watch()
        cast.work()
    return send(cast, "GET", "/models").json()["results"]


def test_true_records_of_choices_alone_train_a_model_that_fills_old_and_new_documents(cast):
    learning(cast, SCHEMA)
    lines = [contract(number) for number in range(1000, 1008)]
    cast.upload(*map(unanswered, lines[:4]))
    cast.upload(*map(contract, range(90)), truth=True)
    [version] = follow(cast)
    assert (version["active"], version["scores"]["fields"]["f1"] > 0.9) == (True, True)
    assert cast.project.versions.get().outcomes
    cast.upload(*map(unanswered, lines[4:]))
    for line in lines:
        shown = document(cast, line["id"])
        assert answers(shown["record"]) == answers(line["record"])
        capped = shown["evidence"]["/capped"]
        assert (capped["status"], capped.get("quote", "")) == (
            "auto_accepted",
            CAP * line["record"]["capped"],
        )
    assert "Version 1 is in use" in cast.browser().get("/projects/deals/models/").text


def test_approvals_teach_it_and_its_first_answers_wait(cast):
    learning(cast, SCHEMA)
    lines = [contract(number) for number in range(25)]
    cast.upload(*map(unanswered, lines), {"id": "new", "text": f"{CAP} The rest is as usual."})
    for line in lines:
        assert approve(cast, line["record"], line["id"]).status_code == 200
    assert [version["active"] for version in follow(cast)] == [True]
    shown = document(cast, "new")
    capped = shown["evidence"]["/capped"]
    assert (shown["record"]["capped"], capped["status"], capped["flags"]) == (
        True,
        "needs_review",
        ["UNPROVEN"],
    )
    assert {own["status"] for own in shown["evidence"].values()} == {"needs_review"}


def test_a_project_trains_on_its_documents_layout(cast):
    learning(cast, {"properties": {"order": {"type": "string"}}})
    cast.upload(data=typed_pdf("Order", "AB-1234/56"), name="a.pdf")
    assert approve(cast, {"order": "AB-1234/56"}, "a.pdf").status_code == 200
    [taught] = training_data_of(cast.project).train
    [page] = taught.layout
    assert [taught.text[word.start : word.end] for word in page.words] == ["Order", "AB-1234/56"]


def test_a_successor_that_learned_wrong_answers_stays_out_of_use(cast):
    learning(cast, {"properties": {"capped": {"type": "boolean"}}})

    def upload(numbers, *, wrong=False):
        lines = [contract(number, filler=2) for number in numbers]
        cast.upload(*(x | {"record": {"capped": x["record"]["capped"] != wrong}} for x in lines), truth=True)

    upload(range(40))
    follow(cast)
    upload(range(40, 300), wrong=True)
    upload(range(300, 430))
    assert {version["version"]: version["active"] for version in follow(cast)} == {1: True, 2: False}
    assert "neither had seen" in cast.project.versions.get(version=2).held_back


def test_text_dates_and_nested_numbers_are_learned_beside_a_table(cast):
    learning(cast, WHOLE)
    cast.upload(*(contract(number, filler=3, whole=True) for number in range(60)), truth=True)
    [version] = follow(cast)
    learned = {"capped", "kind", "covers", "law", "signed", "rent.net"}
    assert set(version["scores"]["fields"]["labels"]) == learned
    lines = [contract(number, filler=3, whole=True) for number in range(1000, 1006)]
    cast.upload(*map(unanswered, lines))
    assert [answers(document(cast, x["id"])["record"]) for x in lines] == [
        answers(x["record"]) for x in lines
    ]


def test_a_renamed_field_is_still_judged_and_an_erasure_retires_the_model(cast):
    learning(cast, SCHEMA)
    cast.upload(*map(contract, range(30)), truth=True)
    follow(cast)
    cast.outcome(send(cast, "PATCH", "/labels/capped", {"name": "limited"}))
    cast.upload({"id": "new", "text": f"{CAP} The rest is as usual."})
    assert document(cast, "new")["record"]["limited"] is True
    gone = Document.objects.get(id=cast.project.versions.get().trained_on[0])
    assert send(cast, "DELETE", f"/documents/{gone.name}").status_code < 300
    follow(cast)
    first, second = cast.project.versions.order_by("version")
    assert (first.data, second.active, gone.id in second.trained_on) == (None, True, False)
    assert "limited" in second.labels


def test_classes_are_learned_in_a_group_and_not_in_a_table(cast):
    rows = {"type": "array", "items": SCHEMA}
    terms = SCHEMA | {"properties": SCHEMA["properties"] | {"earlier": rows}}
    learning(cast, {"properties": {"terms": terms, "drafts": rows}})

    def nested(record):
        return {"terms": record | {"earlier": [record]}, "drafts": [record]}

    def upload(numbers):
        cast.upload(*(x | {"record": nested(x["record"])} for x in map(contract, numbers)), truth=True)

    upload(range(20))
    follow(cast)
    upload(range(20, 30))
    _, version = sorted(follow(cast), key=lambda version: version["version"])
    assert set(version["scores"]["fields"]["labels"]) == {"terms.capped", "terms.kind", "terms.covers"}
    cast.upload({"id": "new", "text": f"{CAP} The rest is as usual."})
    assert document(cast, "new")["record"]["terms"]["capped"] is True
