import pytest

from reviewapp.audit.models import Access
from reviewapp.documents.models import Document
from reviewapp.exports.datasets.versions import freeze
from reviewapp.review.decisions import mark_read
from reviewapp.review.journal import Context
from tests.cast import marked

EVALUATION = "/api/v1/projects/deals/evaluation"
TEXT = "Pay Acme Ltd, not Bolt."


@pytest.fixture
def reviewed(cast):
    cast.upload(marked(TEXT, "Acme", "Bolt", label="ORG", id="deal"))
    cast.decide("adjust", start=4, end=12)
    cast.decide("reject")
    return cast


def test_predictions_are_scored_against_decisions_and_errors_link_to_examples(reviewed):
    report = reviewed.api().get(EVALUATION).json()
    assert (report["exact"]["f1"], report["overlap"]["precision"], report["partly_read"]) == (0, 0.5, 1)
    assert (report["errors"]["end"], report["errors"]["spurious"]) == (1, 1)
    browser = reviewed.browser(reviewed.auditor)
    assert b"examples/?kind=end&amp;label=ORG" in browser.get("/projects/deals/quality/evaluation/").content
    page = browser.get("/projects/deals/quality/evaluation/examples/?kind=end&label=ORG").content
    assert b"<mark>Acme Ltd</mark>" in page
    assert b"<mark>Acme</mark>" in page
    assert Access.objects.filter(actor="auditor", via="evaluation").exists()


def test_each_document_is_in_one_split(reviewed):
    reports = [reviewed.api().get(f"{EVALUATION}?split={split}").json() for split in ("train", "dev", "test")]
    assert sorted(report["documents"] for report in reports) == [0, 0, 1]


@pytest.mark.parametrize("query", ["complete=true", "engine=ner"])
def test_a_scope_leaves_other_documents_out(reviewed, query):
    assert reviewed.api().get(f"{EVALUATION}?{query}").json()["documents"] == 0


def test_two_runs_are_compared_on_a_frozen_dataset(reviewed):
    mark_read(
        project=reviewed.project,
        user=reviewed.admin,
        document_id=Document.objects.get().id,
        context=Context(),
    )
    dataset = freeze(project=reviewed.project, user=reviewed.admin, name="gold")
    reviewed.upload(marked(TEXT, "Acme Ltd", "Pay", label="ORG", id="deal"))
    first, second = (run["id"] for run in reviewed.api().get(f"{EVALUATION}/runs").json())
    query = f"dataset={dataset.id}&baseline={first}&run={second}"
    found = reviewed.api().get(f"{EVALUATION}/comparison?{query}").json()
    assert (found["better"], found["worse"], found["exact_f1_gain"]["value"]) == (2, 1, pytest.approx(2 / 3))
    (worse,) = reviewed.api().get(f"{EVALUATION}/examples?{query}&kind=worse").json()
    assert (worse["before"], worse["after"]["predicted"]["text"]) == (None, "Pay")
    assert b"kind=better" in reviewed.browser().get(f"/projects/deals/quality/evaluation/?{query}").content


@pytest.mark.parametrize("query", ["run=999999", "dataset=999999"])
def test_a_run_or_dataset_outside_the_project_is_not_found(cast, query):
    assert cast.api().get(f"{EVALUATION}?{query}").status_code == 404
