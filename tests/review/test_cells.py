"""A cell holds a value, "none" or nothing yet, with or without evidence."""

import csv
import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import IntegrityError, connection, transaction

from reviewapp.cli import main
from reviewapp.review.models import Answer
from tests.cast import marked

P = "/api/v1/projects/deals"
LEASE = "Acme and Bolt agree. This lease follows the laws of Ohio (a state), and not those of Texas."


class Sheet:
    def __init__(self, cast, admin):
        self.cast, self.admin, self.api = cast, admin, admin.api
        cast.project.labels.all().delete()

    def define(self, name, **settings):
        assert self.admin.ask("PUT", f"/labels/{name}", {"field": "one"} | settings).status_code == 200
        self.cast.work()

    def cells(self, label, document="a"):
        """The value and status of each of the field's cells that stands."""
        cells = self.api.get(f"{P}/documents/{document}").json()["cells"]
        return [(x["value"], x["status"]) for x in cells if x["label"] == label and x["status"] != "rejected"]

    def known(self, table):
        file = SimpleUploadedFile("known.csv", table.encode())
        return self.cast.outcome(self.api.post(f"{P}/known-values", {"file": file}))

    def item(self):
        reply = self.admin.ask("POST", "/queue/next")
        return reply.json() if reply.status_code == 200 else None

    def answer(self, action, **verdict):
        path = f"/api/v1/items/{self.item()['id']}/decision"
        reply = self.admin.ask("POST", path, {"action": action} | verdict)
        assert reply.status_code == 200, reply.text
        self.cast.work()
        return reply.json()

    def lines(self, export):
        return [json.loads(line) for line in self.admin.export(f"/exports/{export}").splitlines()]


@pytest.fixture
def sheet(cast, admin):
    return Sheet(cast, admin)


@pytest.fixture
def lease(sheet):
    """Ohio is proposed as the law, and waits."""
    sheet.define("Law")
    sheet.cast.upload(marked(LEASE, "Ohio", label="Law", id="a"))
    return sheet


def test_a_given_value_that_is_not_in_the_text_waits_and_no_guess_takes_its_place(sheet):
    sheet.define("Law")
    sheet.cast.upload({"id": "a", "text": LEASE, "fields": {"Law": [{"value": "Delaware", "span": None}]}})
    assert sheet.cells("Law") == [("Delaware", "needs_review")]
    assert "NOT_IN_TEXT" in sheet.item()["reasons"]
    sheet.answer("accept")
    [value] = sheet.lines("records")[0]["fields"]["Law"]
    assert (value["value"], value["span"]) == ("Delaware", None)


def both_in_one_cell(sheet):
    sheet.known("id,Law\na,Ohio | Texas")


def with_another_field(sheet):
    sheet.answer("accept")
    sheet.define("State")
    sheet.known("id,State\na,Texas")


def merging_two_fields(sheet):
    with_another_field(sheet)
    sheet.admin.do("PATCH", "/labels/State", {"name": "Law"})


def restoring_a_field_that_was_added_again(sheet):
    sheet.answer("accept")
    removed = sheet.admin.do("DELETE", "/labels/Law")
    sheet.define("Law")
    sheet.known("id,Law\na,Texas")
    sheet.admin.restore(removed)


@pytest.mark.parametrize(
    "clash",
    [both_in_one_cell, merging_two_fields, restoring_a_field_that_was_added_again],
)
def test_two_verified_values_for_one_cell_go_to_review_with_both(lease, clash):
    lease.define("Other", field="")
    clash(lease)
    assert [status for _, status in lease.cells("Law")] == ["needs_review"]
    item = lease.item()
    values = [item["cell"]["value"], *(option["value"] for option in item["options"])]
    assert {"Ohio", "Texas"} <= set(values)
    if (at := values.index("Texas")) == 0:
        lease.answer("accept")
    else:
        lease.answer("choose", alternative=at - 1)
    assert lease.cells("Law") == [("Texas", "verified")]


@pytest.mark.parametrize("confidence", [0.5, 0.99])
def test_a_known_value_that_is_not_in_the_text_is_asked_about_with_the_guess_beside_it(sheet, confidence):
    sheet.define("Law")
    sheet.cast.upload(marked(LEASE, "Ohio", label="Law", id="a", confidence=confidence))
    sheet.known("id,Law\na,Delaware")
    item = sheet.item()
    assert (item["cell"]["value"], "NOT_IN_TEXT" in item["reasons"]) == ("Delaware", True)
    assert [option["text"] for option in item["options"]].count("Ohio") == 1
    sheet.answer("choose", alternative=0)
    assert (sheet.cells("Law"), sheet.item()) == ([("Ohio", "verified")], None)


@pytest.mark.parametrize("waiting", ["false", "true"])
@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_a_half_answered_set_is_as_it_was_after_its_sheet_is_uploaded_again(sheet, format, waiting):
    sheet.define("Party", field="many")
    sheet.cast.upload(marked(LEASE, "Acme", "Bolt", label="Party", id="a"))
    sheet.answer("accept")
    before = sheet.cells("Party")
    file = SimpleUploadedFile(
        f"sheet.{format}", sheet.admin.export(f"/exports/sheet?format={format}&waiting={waiting}")
    )
    sheet.cast.outcome(sheet.api.post(f"{P}/known-values", {"file": file}))
    assert sheet.cells("Party") == before


def test_a_table_on_top_of_a_persons_answer_is_reported_and_changes_nothing(lease):
    lease.answer("accept")
    lease.known("id,Law\na,Texas")
    assert lease.cells("Law") == [("Ohio", "verified")]
    assert [issue["kind"] for issue in lease.lines("records")[0]["issues"]] == ["truth_conflict"]


def test_a_corrected_table_of_known_values_replaces_the_first(lease):
    lease.known("id,Law\na,Ohio")
    lease.known("id,Law\na,Texas")
    assert (lease.cells("Law"), lease.item()) == ([("Texas", "verified")], None)


@pytest.mark.parametrize("quote", ["the laws of Ohio", "follows the laws of Ohio (a"])
def test_moving_or_trimming_an_edge_keeps_a_value_that_was_not_read_from_the_quote(sheet, quote):
    sheet.define("Law")
    sheet.cast.upload(marked(LEASE, quote, label="Law", id="a", value="Ohio"))
    assert sheet.cells("Law") == [("Ohio", "needs_review")]
    sheet.answer("adjust", start=LEASE.index("This"), end=LEASE.index(" (a"))
    assert sheet.cells("Law") == [("Ohio", "verified")]


@pytest.mark.parametrize(("typed", "evidence"), [("Texas", ["Texas"]), ("Utah", [])])
def test_a_typed_value_is_a_correction_and_keeps_no_quote_that_contradicts_it(lease, typed, evidence):
    lease.answer("adjust", value=typed)
    [record] = lease.lines("records")
    assert [span["text"] for span in record["spans"]] == evidence
    assert [one["value"] for one in record["fields"]["Law"]] == [typed]
    assert [x["action"] for x in lease.api.get(f"{P}/decisions").json()["results"]] == ["adjust"]


@pytest.fixture
def empty(sheet):
    sheet.define("Total", value_type="money")
    sheet.cast.upload({"id": "a", "text": "Thank you for your visit."})
    return sheet


def test_an_empty_cell_is_none_only_once_someone_has_read_the_document(empty):
    assert (empty.cells("Total"), empty.lines("eval")) == ([(None, "auto_accepted")], [])
    empty.admin.do("POST", "/readings", {"document_id": "a"})
    assert empty.cells("Total") == [(None, "verified")]
    assert empty.lines("eval")[0]["fields"] == {"Total": []}


def test_an_inspection_asks_about_an_empty_cell_and_shows_no_word_as_its_value(empty):
    assert empty.admin.ask("POST", "/inspections", {"max_error": 0.5, "confidence": 0.8}).status_code == 201
    item = empty.item()
    assert (item["kind"], item["span"], item["cell"]["value"]) == ("cell", None, None)
    empty.answer("accept")
    assert (empty.cells("Total"), empty.cast.spans()) == ([(None, "verified")], [])


def test_rejecting_the_guesses_for_a_set_asks_whether_there_is_another(sheet):
    sheet.define("Party", field="many", required=True)
    sheet.cast.upload(marked(LEASE, "Ohio", "Texas", label="Party", id="a"))
    sheet.answer("reject")
    sheet.answer("reject")
    assert sheet.cells("Party") == [(None, "needs_review")]
    assert "Party" not in sheet.lines("eval")[0].get("fields", {})
    sheet.answer("adjust", value="Acme")
    assert sorted(sheet.cells("Party"), key=str) == [("Acme", "verified"), (None, "needs_review")]
    sheet.answer("accept")
    assert [one["value"] for one in sheet.lines("eval")[0]["fields"]["Party"]] == ["Acme"]


def test_a_new_field_is_filled_even_in_a_document_that_was_read_in_full(sheet):
    sheet.define("Total", value_type="money")
    sheet.cast.upload({"id": "a", "text": "Signed 3 May 2027."})
    sheet.admin.do("POST", "/readings", {"document_id": "a"})
    sheet.define("Signed", value_type="date")
    assert sheet.cells("Signed") == [("2027-05-03", "needs_review")]
    assert sheet.item()["cell"]["label"] == "Signed"


def test_a_sheet_marks_what_waits_and_uploading_it_again_verifies_none_of_that(lease, tmp_path, capsys):
    table = lease.admin.export("/exports/sheet?format=csv").decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(table))) == [["id", "Law"], ["a", "?"]]
    lease.known(table)
    assert lease.cells("Law") == [("Ohio", "needs_review")]
    found = tmp_path / "found.jsonl"
    line = marked(LEASE, "Ohio", label="Law", id="a", status="needs_review")
    line["spans"][0]["id"] = "s"
    line["fields"] = {"Law": [{"value": "Ohio", "span": "s", "status": "needs_review"}]}
    found.write_text(json.dumps(line))
    main(["convert", str(found), "--to", "sheet"])
    assert capsys.readouterr().out.splitlines()[1] == '"a","Ohio (?)"'


def test_picking_an_ambiguous_date_asks_which_day_it_is(sheet):
    sheet.define("Signed", value_type="date", description='After "Signed".')
    sheet.cast.upload({"id": "a", "text": "Signed 3 May 2027. Printed 12-01-19."})
    places = [option["text"] for option in sheet.item()["options"]]
    sheet.answer("choose", alternative=places.index("12-01-19"))
    assert sheet.cells("Signed") == [(None, "needs_review")]
    sheet.answer("adjust", value="2019-01-12")
    assert (sheet.cells("Signed"), sheet.cast.spans()) == (
        [("2019-01-12", "verified")],
        [("12-01-19", "verified")],
    )


@pytest.fixture
def bill(sheet):
    """Its amounts name no currency."""
    for name in ("Net", "Total"):
        sheet.define(name, value_type="money")
    sheet.cast.upload({"id": "a", "text": "Net 100.00\nTotal 119.00"})
    return sheet


def test_an_unknown_currency_is_asked_once_for_a_document_and_undo_asks_again(bill):
    made = bill.answer("adjust", value="EUR")
    assert (bill.cells("Net"), bill.cells("Total")) == (
        [("100 EUR", "verified")],
        [("119 EUR", "needs_review")],
    )
    assert bill.admin.ask("POST", f"/api/v1/decisions/{made['id']}/undo").status_code == 200
    assert bill.cells("Net") == bill.cells("Total") == [(None, "needs_review")]


def test_a_known_amount_takes_the_currency_that_was_given_for_its_document(bill):
    bill.answer("adjust", value="GBP")
    bill.known("id,Total\na,119.00")
    assert (bill.cells("Total"), bill.lines("records")[0]["issues"]) == ([("119 GBP", "verified")], [])


@pytest.mark.parametrize(
    ("given", "mended"), [("", (None, "needs_review")), ("chf", ("119 CHF", "verified"))]
)
def test_amounts_that_the_old_default_made_dollars_are_mended_after_a_preview(sheet, given, mended):
    sheet.define("Total", value_type="money")
    sheet.cast.configure(currency="USD")
    texts = {"a": "Total 119.00", "b": "Total $119.00", "c": "Total 119.00 EUR"}
    sheet.cast.upload(*({"id": id, "text": text} for id, text in texts.items()))
    for _ in texts:
        sheet.answer("accept")
    sheet.cast.configure(currency=None)
    preview = sheet.admin.ask("POST", "/currency-mends?preview=true", {"currency": given}).json()
    assert [(x["document_id"], x["before"], x["after"]) for x in preview["mends"]] == [
        ("a", "119 USD", mended[0])
    ]
    done = sheet.admin.do("POST", "/currency-mends", {"currency": given})
    assert [sheet.cells("Total", id) for id in texts] == [
        [mended],
        [("119 USD", "verified")],
        [("119 EUR", "verified")],
    ]
    sheet.admin.ask("POST", f"/api/v1/decisions/{done['decision']}/undo")
    sheet.cast.work()
    assert sheet.cells("Total") == [("119 USD", "verified")]


def test_the_database_holds_a_field_of_one_value_to_one_cell(lease):
    second = Answer.objects.get(label="Law")
    second.id, second.start = None, second.start + 1
    with transaction.atomic():
        second.save()
        with pytest.raises(IntegrityError, match="one_value"):
            connection.check_constraints()
        transaction.set_rollback(True)
