"""Fields in a project: deciding them, the sheet, and known values."""

import io
import json
from datetime import datetime

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from reviewapp.cli import main
from reviewapp.exports.evidence.replay import replay
from reviewapp.projects.models import Project
from tests.contracts import agreement, table

P = "/api/v1/projects/deals"
TEXT = "Effective 3 May 2027. " + "Words between. " * 200 + "It ends on 9 June 2028."


def define(cast, name, **settings):
    assert cast.api().put(f"{P}/labels/{name}", settings, "application/json").status_code == 200


@pytest.fixture
def dated(cast):
    cast.project.labels.all().delete()
    define(cast, "Effective", value_type="date", field="one", required=True)
    cast.upload({"id": "a", "text": TEXT})
    return cast


def exported(cast, name, query=""):
    return [
        json.loads(line) for line in cast.api().get(f"{P}/exports/{name}?{query}").getvalue().splitlines()
    ]


def cell(cast):
    return exported(cast, "sheet", "format=jsonl")[0]["Effective"]


def test_a_guess_waits_and_is_in_no_file_until_one_key_picks_a_candidate(dated):
    assert (cell(dated), "fields" in exported(dated, "records")[0]) == (None, False)
    dated.decide("choose", alternative=0)
    [record] = exported(dated, "records")
    assert [(one["value"], one["span"]) for one in record["fields"]["Effective"]] == [
        ("2028-06-09", record["spans"][0]["id"])
    ]
    first, sources = openpyxl.load_workbook(io.BytesIO(dated.api().get(f"{P}/exports/sheet").getvalue()))
    assert list(first.values) == [("id", "Effective"), ("a", datetime(2028, 6, 9))]
    source = dict(zip(*sources.values, strict=True))
    assert (source["quote"], source["status"], source["reviewer"]) == (
        "9 June 2028",
        "verified",
        "reviewer-a",
    )
    assert dated.browser().get(source["link"]).status_code == 200


@pytest.mark.parametrize(
    ("verdict", "values"),
    [({"action": "reject"}, []), ({"action": "choose", "alternative": 0}, ["2028-06-09"])],
)
def test_no_run_asks_again_about_a_cell_that_was_answered(dated, verdict, values):
    dated.decide(**verdict)
    define(dated, "Effective", value_type="date", field="one", description='After "ends on".')
    dated.api().post(f"{P}/rerun")
    dated.work()
    assert dated.next() is None
    assert [one["value"] for one in exported(dated, "eval")[0]["fields"]["Effective"]] == values


def test_finding_another_value_displaces_the_one_that_stood_and_undo_brings_it_back(dated):
    dated.decide("accept")
    start = TEXT.index("9 June")
    body = {"document_id": "a", "start": start, "end": start + 11, "label": "Effective"}
    made = dated.api().post(f"{P}/spans", body, "application/json").json()
    assert dated.spans() == [("3 May 2027", "rejected"), ("9 June 2028", "verified")]
    assert dated.api().post(f"/api/v1/decisions/{made['id']}/undo").status_code == 200
    assert (cell(dated), replay(dated.project).matches) == ("2027-05-03", True)


def test_the_page_sorts_amounts_by_size_and_filters(cast):
    define(cast, "Total", value_type="money", field="one")
    cast.upload(
        *({"id": f"<{n}>", "text": f"Total ${n}.00"} for n in (100, 9, 20)), {"id": "none", "text": "Free."}
    )

    def shown(query):
        rows = cast.browser().get(f"/projects/deals/sheet/?{query}").context["rows"]
        return [row.name.strip("<>") for row in rows]

    assert (shown("sort=Total"), shown("sort=Total&down=True")) == (
        ["9", "20", "100", "none"],
        ["100", "20", "9", "none"],
    )
    cast.decide("accept")
    assert (shown("state=waiting"), shown("state=empty"), shown("q=20+usd")) == (
        ["9", "20"],
        ["none"],
        ["20"],
    )
    assert "<9>" not in cast.browser().get("/projects/deals/sheet/").text


def send_known(cast, text):
    return cast.api().post(f"{P}/known-values", {"file": SimpleUploadedFile("known.csv", text.encode())})


def test_known_values_are_found_marked_as_imported_and_taken_back(dated):
    dated.upload({"id": "b.pdf", "text": "Dated 1 May 2020."}, {"id": "c", "text": "Dated 2 May 2020."})
    result = dated.outcome(send_known(dated, "id,effective,Notes\na,2028-06-09,\nb,,\nc,1999-01-01,\nz,,\n"))[
        "result"
    ]
    assert (result["found"], len(result["unfound"]), result["rows_left"], result["columns_left"]) == (
        1,
        1,
        1,
        ["Notes"],
    )
    assert [status for _, status in dated.spans()] == ["rejected", "verified", "rejected"]
    assert dated.next().item.answer.value == "1999-01-01"
    assert exported(dated, "sheet", "format=jsonl")[0]["_sources"]["Effective"][0]["reviewer"] == "imported"
    dated.outcome(dated.api().delete(f"/api/v1/imports/{result['import']}"))
    assert [status for _, status in dated.spans()] == ["needs_review"] * 3
    assert "is matched to a field" in dated.outcome(send_known(dated, "id,x\na,1\n"))["error"]


def test_a_project_learns_its_fields_from_known_values(cast):
    cast.project.labels.all().delete()
    define(cast, "start", value_type="date", field="one")
    define(cast, "party", field="many")
    cast.configure(engines={"rules": {}, "learned": {"encoder": "none"}})
    made = [agreement(number) for number in range(60)]
    cast.upload(*({"id": row["id"], "text": text} for text, row in made))
    cast.outcome(send_known(cast, table([row for _, row in made[:52]])))
    assert cast.outcome(cast.api().post(f"{P}/models"))["state"] == "done"
    rows = exported(cast, "sheet", "format=jsonl")[52:]
    assert [{name: row[name] for name in ("id", "start", "party")} for row in rows] == [
        row for _, row in made[52:]
    ]
    assert cast.browser().get("/projects/deals/models/").context["versions"][0][1] > 0.95


@pytest.mark.parametrize("template", ["contracts", "invoices", "clinical", "names"])
def test_a_template_makes_a_project_with_guidelines(cast, template):
    assert cast.browser().post("/new-project/", {"name": "Ours", "template": template}).status_code == 302
    project = Project.objects.get(slug="ours")
    assert all(label.description for label in project.labels.all())
    assert (project.has_fields, project.link_types.exists()) == (
        template in ("contracts", "invoices"),
        template == "clinical",
    )


@pytest.mark.parametrize(("missed", "state"), [(0, "passed"), (30, "failed")])
def test_an_inspection_counts_a_wrongly_empty_cell_as_wrong(cast, tmp_path, missed, state):
    define(cast, "Due", value_type="date", field="one")
    lines = [{"text": f"Bill {n} is due on 3 May 2027.", "fields": {"Due": []}} for n in range(missed)]
    lines += [{"text": f"Bill {n} is paid.", "fields": {"Due": []}} for n in range(missed, 40)]
    cast.upload(*lines)
    opened = cast.api().post(f"{P}/inspections", {"max_error": 0.2}, "application/json").json()
    while shown := cast.next():
        found = {"action": "choose", "alternative": 0} if shown.options else {"action": "accept"}
        cast.decide(**found, item=shown.item)
        cast.work()
    ended = cast.api().get(f"{P}/inspections/{opened['id']}").json()
    assert (ended["population"], ended["state"], ended["wrong"] > 0) == (40, state, missed > 0)
    assert (cast.counts()["needs_review"], replay(cast.project).matches) == (0, True)
    (tmp_path / "trail.jsonl").write_bytes(cast.api().get(f"{P}/exports/audit").getvalue())
    assert main(["verify-audit", str(tmp_path / "trail.jsonl"), "--inspections"]) == 0


def test_evaluation_counts_a_wrong_choice_and_takes_any_mention_of_the_right_value(dated):
    dated.upload({"id": "b", "text": "Effective 3 May 2027, that is 2027-05-03."})
    dated.decide("choose", alternative=0)
    dated.decide("adjust", start=30, end=40)
    exact = dated.api().get(f"{P}/evaluation").json()["exact"]
    assert (exact["precision"], exact["recall"]) == (0.5, 0.5)
