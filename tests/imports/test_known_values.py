"""A table of known values: its preview, its matching, and taking it in."""

import io
import json
from datetime import timedelta

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from reviewapp.documents.models import Piece
from reviewapp.imports.known_values import operations, plans
from reviewapp.imports.models import WaitingTable
from reviewapp.imports.tasks import forget_tables
from reviewapp.review.models import Answer, Item
from tests.cast import marked

API, PAGE = "/api/v1/projects/deals", "/projects/deals/sheet/known/"
TEXT = "Acme Ltd bills Bolt plc; Cole Inc. pays. Dated 3 May 2027, for 7 years. Total 1.234,50 €. No. "


class Office:
    def __init__(self, cast):
        self.cast, self.api = cast, cast.api()
        cast.project.labels.all().delete()

    def define(self, name, **settings):
        reply = self.api.put(f"{API}/labels/{name}", {"field": "one"} | settings, "application/json")
        assert reply.status_code == 200

    def propose(self, id, *quotes, label="Seller", confidence=0.5):
        self.cast.upload(marked(TEXT + id, *quotes, label=label, id=id, confidence=confidence))

    def decide(self, id, action="accept", label="Seller"):
        item = Item.objects.filter(document__name=id, answer__label=label, state="open").order_by("position")[
            0
        ]
        reply = self.api.post(
            f"/api/v1/spans/{item.answer_id}/decision", {"action": action}, "application/json"
        )
        assert reply.status_code == 200, reply.text

    def send(self, table, name="known.csv", **form):
        file = SimpleUploadedFile(name, table.encode() if isinstance(table, str) else table)
        return self.api.post(f"{API}/known-values", {"file": file, **form})

    def preview(self, table, name="known.csv"):
        done = self.cast.outcome(self.send(table, name, preview=True))
        assert done["state"] == "done", done
        self.path = f"{API}/known-values/{done['result']['table']}"
        return self.shown()

    def shown(self):
        return self.api.get(self.path).json()

    def rematch(self, **matching):
        return self.cast.outcome(self.api.put(f"{self.path}/matching", matching, "application/json"))

    def confirm(self, shown):
        return self.api.post(f"{self.path}/confirm", {"digest": shown["digest"]}, "application/json")

    def cells(self, label="Seller"):
        """By document, the values that stand."""
        own = (
            Answer.objects.filter(label=label).exclude(status__in=("rejected", "retired")).exclude(value=None)
        )
        found = {}
        for answer in own.order_by("start"):
            found.setdefault(answer.document.name, []).append((answer.value, answer.status))
        return found


def everything():
    return list(Answer.objects.order_by("id").values())


@pytest.fixture
def office(cast):
    office = Office(cast)
    office.define("Seller")
    return office


def test_every_conflict_is_shown_and_what_is_shown_is_what_happens(office):
    for id in ("person", "guess", "earlier", "same"):
        office.propose(id, "Acme Ltd")
    office.propose("accepted", "Acme Ltd", confidence=0.99)
    office.decide("person")
    office.cast.outcome(office.send("id,Seller\nearlier,Cole Inc."))
    before = everything()
    rows = "".join(f"{id}.pdf,Bolt plc\n" for id in ("guess", "accepted", "earlier", "person", "stranger"))
    shown = office.preview(f"Scan,Vendor\n{rows}same,ACME LTD\n")
    assert [(x["document"], x["with"], x["stands"], x["after"]) for x in shown["conflicts"]] == [
        ("person", "person", ["Acme Ltd"], ["Acme Ltd"]),
        ("earlier", "imported", ["Cole Inc."], ["Bolt plc"]),
        ("accepted", "accepted", ["Acme Ltd"], ["Bolt plc"]),
        ("guess", "proposed", ["Acme Ltd"], ["Bolt plc"]),
    ]
    assert (shown["rows_left"], shown["counts"]["agrees"]) == ([{"row": 6, "id": "stranger.pdf"}], 1)
    assert everything() == before

    stood = office.cells()
    result = office.cast.outcome(office.confirm(shown))["result"]
    expected = {x["document"]: [(x["after"][0], "verified")] for x in shown["conflicts"]}
    assert (office.cells(), result["kept"]) == (expected | {"same": [("Acme Ltd", "verified")]}, 1)
    assert not WaitingTable.objects.exists()
    office.cast.outcome(office.api.delete(f"/api/v1/imports/{result['import']}"))
    assert office.cells() == stood


def test_a_set_keeps_what_people_said_and_gains_the_rest(office):
    office.define("Party", field="many")
    office.propose("a", "Acme Ltd", "Bolt plc", label="Party")
    office.decide("a", "accept", "Party")
    office.decide("a", "reject", "Party")
    shown = office.preview("id,Party 1,Party 2\na,Bolt plc,Cole Inc.\n")
    [conflict] = shown["conflicts"]
    office.cast.outcome(office.confirm(shown))
    assert (
        conflict["after"] == [value for value, _ in office.cells("Party")["a"]] == ["Acme Ltd", "Cole Inc."]
    )


@pytest.mark.parametrize("when", ["before it is confirmed", "while it is taken in"])
def test_a_conflict_that_was_not_shown_stops_all_of_it_and_is_shown(office, monkeypatch, when):
    for id in "ab":
        office.propose(id, "Acme Ltd")
    shown = office.preview("id,Seller\na,Bolt plc\nb,Bolt plc\n")
    look = operations._look_for_all
    with monkeypatch.context() as patch:
        if when == "before it is confirmed":
            office.decide("a")
        else:
            patch.setattr(operations, "_look_for_all", lambda *given: office.decide("a") or look(*given))
        assert "nothing was taken in" in office.cast.outcome(office.confirm(shown))["error"]
    assert office.cells() == {"a": [("Acme Ltd", "verified")], "b": [("Acme Ltd", "needs_review")]}
    assert office.confirm(shown).status_code == 409
    renewed = office.shown()
    assert [conflict["with"] for conflict in renewed["conflicts"]] == ["person", "proposed"]
    office.cast.outcome(office.confirm(renewed))
    assert office.cells() == {"a": [("Acme Ltd", "verified")], "b": [("Bolt plc", "verified")]}


def test_a_reviewer_who_agrees_stops_nothing_and_confirming_twice_takes_it_in_once(office):
    office.propose("a", "Acme Ltd")
    shown = office.preview("id,Seller\na,Acme Ltd\n")
    office.decide("a")
    first, second = office.confirm(shown), office.confirm(shown)
    assert (first.json(), office.cast.outcome(first)["state"]) == (second.json(), "done")
    assert office.cast.project.imports.filter(name="known.csv").count() == 1


def test_the_worksheet_and_the_columns_are_guessed_and_a_program_can_choose_others(office):
    office.define("Signed", value_type="date")
    office.define("Total", value_type="money")
    for id in ("a.pdf", "b.pdf"):
        office.propose(id, "Acme Ltd")
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Kept by", "Accounts"])
    ledger = book.create_sheet("Ledger")
    ledger.append(["Ledger 2027"])
    ledger.append(["Beleg", "Who", "Signed on", "Signed", "Gross", "Currency"])
    ledger.append(["a", "Acme Ltd", "paper", "5/3/2027", 1234.5, "EUR"])
    ledger.append(["b", "Acme Ltd", "paper", "soon", "=1+1", "EUR"])
    book.save(file)
    shown = office.preview(file.getvalue(), "known.xlsx")
    matching = shown["matching"]
    assert [matching[key] for key in ("worksheet", "header_row", "id_column", "date_order")] == [
        "Ledger",
        2,
        "Beleg",
        "mdy",
    ]
    assert {name: field for name, field in matching["columns"].items() if field} == {
        "Who": "Seller",
        "Signed": "Signed",
        "Gross": "Total",
    }
    assert shown["columns"][4]["samples"][0]["values"] == ["1234.50 EUR"]
    assert [(x["row"], x["column"]) for x in shown["unreadable"]] == [(4, "Signed"), (4, "Gross")]

    assert "no field Buyer" in office.rematch(columns={"Who": "Buyer"})["error"]
    office.rematch(columns={"Who": None})
    assert office.confirm(shown).status_code == 409
    office.cast.outcome(office.confirm(office.shown()))
    assert office.cells("Signed")["a.pdf"] == [("2027-05-03", "verified")]
    assert office.cells("Total")["a.pdf"] == [("1234.50 EUR", "verified")]
    assert not Answer.objects.filter(label="Seller", settled="import").exists()
    assert not Answer.objects.filter(document__name="b.pdf", settled="import").exists()


def test_without_a_preview_no_column_is_guessed_but_a_matching_is_followed(office):
    office.propose("a", "Acme Ltd")
    table = "file,Vendor\na,Bolt plc\n"
    assert "is matched to a field" in office.cast.outcome(office.send(table))["error"]
    assert office.send(table, matching='{"colums": {}}').status_code == 422
    office.cast.outcome(office.send(table, matching=json.dumps({"columns": {"Vendor": "Seller"}})))
    assert office.cells() == {"a": [("Bolt plc", "verified")]}


def test_an_empty_cell_says_none_unless_it_is_said_to_be_unknown(office):
    office.propose("a", "Acme Ltd", confidence=0.99)
    [conflict] = office.preview("id,Seller\na,\n")["conflicts"]
    assert (conflict["stands"], conflict["table"]) == (["Acme Ltd"], [])
    office.rematch(empty="unknown")
    assert (office.shown()["conflicts"], office.shown()["counts"]["cells"]) == ([], 0)


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_the_projects_own_sheet_comes_back_without_changing_or_verifying_anything(office, format):
    office.define("Party", field="many")
    quotes = {"date": "3 May 2027", "duration": "7 years", "money": "1.234,50 €"}
    for kind in quotes:
        office.define(kind, value_type=kind)
    line = marked(TEXT, "Acme Ltd", label="Seller", id="=a")
    for label, quote in (*quotes.items(), ("Party", "Bolt plc; Cole Inc.")):
        line["spans"] += marked(TEXT, quote, label=label, confidence=0.99)["spans"]
    office.cast.upload(line)
    assert office.cells("money") == {"=a": [("1234.50 EUR", "auto_accepted")]}
    before = everything()
    sheet = office.api.get(f"{API}/exports/sheet?format={format}").getvalue()
    shown = office.preview(sheet, f"sheet.{format}")
    assert (shown["conflicts"], shown["unreadable"], shown["counts"]["agrees"] >= 3) == ([], [], True)
    assert office.cast.outcome(office.send(sheet, f"sheet.{format}"))["state"] == "done"
    assert everything() == before
    office.rematch(verify_agreeing=True)
    office.cast.outcome(office.confirm(office.shown()))
    assert office.cells("money") == {"=a": [("1234.50 EUR", "verified")]}


@pytest.mark.parametrize("how", ["discarded", "cancelled", "abandoned", "erased"])
def test_a_table_that_is_not_taken_in_is_deleted_with_its_preview(office, how):
    office.propose("a", "Acme Ltd")
    shown = office.preview("id,Seller\na,Bolt plc\n")
    forget_tables()
    assert Piece.objects.filter(kind="waitingtable").exists()
    if how == "discarded":
        assert office.api.delete(office.path).status_code == 204
    elif how == "cancelled":
        office.api.delete(f"/api/v1/operations/{office.confirm(shown).json()['operation']}")
    elif how == "abandoned":
        WaitingTable.objects.update(used_at=timezone.now() - timedelta(hours=25))
        forget_tables()
    else:
        office.api.delete(f"{API}/documents/a")
    assert (office.api.get(office.path).status_code, Piece.objects.filter(kind="waitingtable").count()) == (
        404,
        0,
    )


def test_no_request_reads_the_table_and_a_page_gives_the_workers_refusal(office, monkeypatch):
    office.propose("a", "Acme Ltd")
    browser = office.cast.browser()
    with monkeypatch.context() as patch:
        patch.delattr(plans, "read_worksheets")
        assert office.send("id,Seller\na,x").status_code == 202
        page = browser.post(PAGE, {"table": SimpleUploadedFile("secret.xlsx", b"no workbook")}).url
        assert "Reading the table" in browser.get(page).text
    office.cast.work()
    assert "the content is not XLSX" in browser.get(page, follow=True).text
    assert not WaitingTable.objects.exists()
    assert not office.cast.project.operations.filter(error__contains="secret").exists()


def test_choosing_another_worksheet_on_the_page_guesses_its_columns_afresh(office):
    office.propose("a", "Acme Ltd")
    book, file = openpyxl.Workbook(), io.BytesIO()
    sheets = {book.active: [["id", "Seller"], ["a", "Bolt plc"]]}
    sheets[book.create_sheet("Later")] = [["Mended"], ["Supplier", "File"], ["Cole Inc.", "a"]]
    for sheet, rows in sheets.items():
        for row in rows:
            sheet.append(row)
    book.save(file)
    browser = office.cast.browser()
    page = browser.post(PAGE, {"table": SimpleUploadedFile("k.xlsx", file.getvalue())}).url
    office.cast.work()
    form = {field.name: field.value() for field in browser.get(page).context["form"]}
    shown = office.cast.finish(page, form | {"worksheet": "Later"})
    assert [conflict["table"] for conflict in shown.context["conflicts"]] == [["Cole Inc."]]
    assert "was discarded" in office.cast.finish(page, {"discard": ""}).text


def test_a_page_takes_in_only_a_matching_that_it_has_shown(office):
    office.define("Buyer")
    office.propose("a", "Acme Ltd")
    browser = office.cast.browser()
    page = browser.post(PAGE, {"table": SimpleUploadedFile("k.csv", b"id,Vendor\na,Bolt plc\n<b>,x")}).url

    def press_confirm(**changes):
        office.cast.work()
        shown = browser.get(page)
        assert "<b>" not in shown.text
        form = {field.name: field.value() for field in shown.context["form"]}
        browser.post(page, form | changes | {"confirm": ""})
        office.cast.work()

    press_confirm(column_1="field:Buyer")
    assert not Answer.objects.filter(settled="import").exists()
    press_confirm()
    assert office.cells("Buyer") == {"a": [("Bolt plc", "verified")]}
    assert "1 value found" in browser.get(page, follow=True).text
