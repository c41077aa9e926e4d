"""The client's gate and the evaluation page, on a real server."""

import pytest
from spanreview_client import Client, GateError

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


def test_the_page_shows_what_got_worse(project, stack, signed_in, tmp_path):
    runs = {run["model"]: str(run["id"]) for run in stack.api.get("/projects/prompts/evaluation/runs").json()}
    page = signed_in()
    page.goto("/projects/prompts/quality/evaluation/")
    page.select_option("[name=run]", runs["v2"])
    page.select_option("[name=baseline]", runs["v1"])
    page.get_by_role("button", name="Score").click()
    row = page.get_by_role("row").filter(has=page.get_by_role("link", name="wrong-value"))
    row.wait_for()
    page.screenshot(path="/tmp/w/scores-page.png", full_page=True)  # TEMP
    assert row.get_by_role("cell").all_inner_texts() == ["law", "Ohio", "Ohio", "Texas"]
