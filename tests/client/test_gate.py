"""The client's gate and the evaluation page, on a real server."""

import pytest
from pydantic import BaseModel, Field
from spanreview_client import Client, GateError, MisfitError, RefusedError

from tests.client.test_client import address
from tests.evaluation.prompts import REGRESSIONS, SCHEMA, WORSE, lines


@pytest.fixture(scope="module")
def project(stack):
    stack.api.post("/projects", json={"slug": "prompts", "schema": SCHEMA}).raise_for_status()
    project = Client(*address(stack)).project("prompts")
    project.push(lines(), model="v1", progress=False)
    for id in REGRESSIONS:
        stack.api.post("/projects/prompts/approvals", json={"document_id": id}).raise_for_status()
    project.push(lines(*REGRESSIONS), model="v2", progress=False)
    return project


@pytest.mark.parametrize("regression", REGRESSIONS)
def test_the_gate_fails_on_each_regression_and_names_its_field(project, regression):
    project.push(lines(regression), model=regression, progress=False)
    field = REGRESSIONS[regression][1][0][0].rpartition("/")[2]
    with pytest.raises(GateError, match=rf"{field}:fields\.f1 is 0\.\d+, under the 0\.99"):
        project.gate(0.99, model=regression)


def test_right_values_pass_and_a_baseline_gives_what_got_worse(project):
    assert project.gate(1, model="v1")["fields"]["right"] == 78
    report = project.gate({"fields.f1": 0.9, "signed:fields.recall": 1}, model="v2", baseline="v1")
    assert (report["fields"]["worse"], report["comparison"]["before"]["fields"]["f1"]) == (WORSE, 1)


def test_a_prompt_whose_records_were_refused_does_not_pass_on_the_rest(project):
    right, *others = lines()
    with pytest.raises(RefusedError, match="The document 'flipped': the record does not fit"):
        project.push([right, *(one | {"record": {"law": 5}} for one in others)], model="few", progress=False)
    with pytest.raises(GateError, match="5 of the 6 gold documents have no predictions"):
        project.gate(0.99, model="few")
    assert project.gate(0.99, model="few", shared_only=True)["documents"] == 1


def test_a_models_own_validators_name_the_records_that_they_refuse(project):
    class Lease(BaseModel):
        law: str = Field(max_length=3)

    with pytest.raises(MisfitError, match="The document 'wrong-value'") as refusal:
        project.records(Lease)
    assert (list(refusal.value.errors), refusal.value.records) == (list(REGRESSIONS), {})


def test_the_page_shows_what_got_worse(project, stack, signed_in, tmp_path):
    runs = {run["model"]: str(run["id"]) for run in stack.api.get("/projects/prompts/evaluation/runs").json()}
    page = signed_in()
    page.goto("/projects/prompts/quality/evaluation/")
    page.select_option("[name=run]", runs["v2"])
    page.select_option("[name=baseline]", runs["v1"])
    page.get_by_role("button", name="Score").click()
    row = page.get_by_role("row").filter(has=page.get_by_role("link", name="wrong-value"))
    row.wait_for()
    assert row.get_by_role("cell").all_inner_texts() == ["law", "Ohio", "Ohio", "Texas"]
