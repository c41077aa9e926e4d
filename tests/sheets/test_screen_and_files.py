"""The sheet's page, its filters and its files agree."""

import json
from datetime import datetime
from urllib.parse import urlencode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from reviewapp.audit.models import Event
from reviewapp.workbench import sheet_page
from tests.cast import marked
from tests.records.leases import P, approve, declare, send
from tests.sheets.invoices import CHECK, ROOT, as_csv, as_workbook, invoice, rows_of, screen, set_up


def download(cast, query=""):
    return cast.browser().get(f"{ROOT}/sheet/export/?{query}")


def test_the_page_its_download_and_the_api_hold_the_same_rows_under_every_filter(cast):
    late, today = set_up(cast), timezone.now().date().isoformat()
    wanted = {
        "": "abcd",
        "q=April": "a",
        "q=20 may 2027": "b",
        "q=2 years": "b",
        "q=1,589.80 EUR": "a",
        "q=104.00": "c",
        "q=1,200.5": "b",
        "q=-233.47": "b",
        "q=müller": "a",
        "q=washers": "d",
        "q=yes&field=paid": "b",
        "q=true": "",
        "q=%25": "",
        "q=corner&field=total": "",
        "state=waiting": "cd",
        "state=waiting&field=seller": "c",
        "state=finished": "ab",
        "state=unexported&sort=total": "ba",
        "state=empty": "",
        f"import={late.id}": "d",
        "check=any": "d",
        urlencode({"check": CHECK}): "d",
        "check=schema": "",
        "dated=date&since=2027-04-03&until=2027-05-20": "ab",
        "dated=date&until=2026-12-31": "c",
        f"since={today}": "abcd",
        "until=2020-01-01": "",
        "sort=date&down=True": "dbac",
    }
    browser, api = cast.browser(), cast.api()
    for query, names in wanted.items():
        shown = [name for name, _ in screen(cast, query)]
        saved = [row["id"] for row in as_csv(browser.get(f"{ROOT}/sheet/export/?format=csv&{query}"))]
        fetched = [row["id"] for row in as_csv(api.get(f"{P}/exports/sheet?format=csv&{query}"))]
        assert (query, shown, saved, fetched) == (query, *[list(names)] * 3)
    assert not Event.objects.filter(payload__icontains="washers").exists()


def test_a_filter_that_names_nothing_is_refused_and_does_not_give_every_row(cast):
    set_up(cast)
    for query in ("state=done", "field=sum", "check=x", "dated=total", "sort=lines", "table=x", "since=May"):
        replies = (download(cast, query), cast.api().get(f"{P}/exports/sheet?{query}"))
        assert (query, *(reply.status_code for reply in replies)) == (query, 422, 422)


def test_an_import_that_brought_a_document_again_finds_it(cast):
    cast.api().put(f"{P}/labels/Total", {"field": "one"}, "application/json")
    cast.upload({"id": "a", "text": "One."}, {"id": "b", "text": "Two."})
    again = cast.upload({"id": "b", "text": "Two."}, name="again.jsonl")
    assert [name for name, _ in screen(cast, f"import={again.id}")] == ["b"]


def test_each_cell_says_its_value_and_its_state_and_leads_to_its_record(cast):
    set_up(cast)
    approve(cast, id="b", user=cast.reviewer)
    rows = dict(screen(cast))
    assert [(cell.words, cell.currency) for cell in rows["a"].values()] == [
        *((words, "") for words in ("Müller GmbH", "3 April 2027", "7 years", "no", "2.0")),
        ("1,589.80", "EUR"),
        ("1 row", ""),
    ]
    states = [rows[name][title].state for name, title in (("a", "total"), ("b", "total"), ("c", "seller"))]
    assert states == ["accepted", "verified", "waits"]
    assert (rows["d"]["total"].state, rows["d"]["lines"].state) == ("fails", "fails")
    assert "Verified by reviewer-a" in rows["b"]["total"].note
    *_, (name, line) = screen(cast, "table=lines")
    number = send(cast, "GET", "/documents/d").json()["number"]
    assert (name, line["amount"].link) == ("d", f"{ROOT}/review/?document={number}&field=lines%5B1%5D.amount")
    assert dict(screen(cast, user=cast.auditor))["d"]["total"].link.startswith(f"{ROOT}/documents/{number}/")


def test_a_page_past_the_end_gives_the_first(cast, monkeypatch):
    monkeypatch.setattr(sheet_page, "SIZE", 3)
    set_up(cast)
    assert [[name for name, _ in screen(cast, f"page={n}")] for n in (2, 9)] == [["d"], ["a", "b", "c"]]


def test_the_csv_opens_in_excel_and_has_the_words_of_the_screen(cast):
    set_up(cast)
    assert download(cast, "format=csv").getvalue().startswith(b'\xef\xbb\xbf"id"')
    _, credit, waiting, _ = as_csv(download(cast, "format=csv"))
    assert credit == {
        **{"id": "b", "seller": "Credit & Co", "date": "20 May 2027", "term": "2 years", "paid": "yes"},
        **{"weight": "1200.5", "total": "-233.47", "total currency": "EUR"},
        **{"lines[0].item": "Bolts", "lines[0].amount": "-233.47", "lines[0].amount currency": "EUR"},
        **{"lines[1].item": "", "lines[1].amount": "", "lines[1].amount currency": ""},
    }
    assert (waiting["seller"], waiting["total"]) == ("Corner Shop (?)", "104.00")
    assert as_csv(download(cast, "format=csv&table=lines&q=credit")) == [
        {"id": "b", "item": "Bolts", "amount": "-233.47", "amount currency": "EUR"}
    ]


def test_the_workbook_has_numbers_beside_their_currency_and_a_worksheet_for_each_table(cast):
    set_up(cast)
    book = as_workbook(download(cast))
    assert book.sheetnames == ["Sheet", "Sources", "lines"]
    assert list(book["Sheet"].values)[2] == (
        ("b", "Credit & Co", datetime(2027, 5, 20), "2 years", "yes", 1200.5, -233.47, "EUR")
    )
    assert rows_of(book["lines"])[-1] == {"id": "d", "item": "Washers", "amount": 6, "amount currency": "EUR"}
    assert (book["Sheet"]["G2"].number_format, book["Sheet"]["G5"].number_format) == (
        "#,##0.00",
        '#,##0.00" (?)"',
    )
    assert "lines[1].amount" in {row["field"] for row in rows_of(book["Sources"])}


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_a_download_is_read_back_as_the_same_known_values(cast, format):
    set_up(cast)
    before = as_csv(download(cast, "format=csv"))
    file = SimpleUploadedFile(f"sheet.{format}", download(cast, f"format={format}").getvalue())
    sent = {"file": file, "matching": json.dumps({"verify_agreeing": True})}
    assert cast.outcome(cast.api().post(f"{P}/known-values", sent))["state"] == "done"
    assert as_csv(download(cast, "format=csv")) == before
    credit = dict(screen(cast))["b"]
    assert {title: cell.state for title, cell in credit.items() if cell.state != "verified"} == {
        "lines": "accepted"
    }


def test_amounts_of_several_currencies_in_one_cell_keep_their_own(cast):
    fees = {"type": "array", "items": {"type": "string", "x-type": "money"}}
    declare(cast, schema={"properties": {"fees": fees}})
    for id, amounts in (("one", ["5 EUR", "7 EUR"]), ("two", ["5 EUR", "7 USD"])):
        cast.upload({"id": id, "text": " and ".join(amounts), "record": {"fees": amounts}}, truth=True)
    assert [(row["fees"], row["fees currency"]) for row in as_csv(download(cast, "format=csv"))] == [
        ("5.00 | 7.00", "EUR"),
        ("5.00 EUR | 7.00 USD", ""),
    ]


def test_a_field_named_id_is_in_every_file_beside_the_documents_own(cast):
    declare(cast, schema={"properties": {"id": {"type": "string"}}})
    cast.upload({"id": "a", "text": "Order RE-14", "record": {"id": "RE-14"}}, truth=True)
    wanted, line = {"id": "a", "id (field)": "RE-14"}, json.loads(download(cast, "format=jsonl").getvalue())
    assert wanted.items() <= line.items()
    assert as_csv(download(cast, "format=csv")) == rows_of(as_workbook(download(cast))["Sheet"]) == [wanted]


def test_the_search_finds_the_words_of_linked_spans(cast):
    send(cast, "PUT", "/relation-types/owes", {"from": ["ORG"], "to": ["MONEY"]})
    spans = [
        {"id": "o", "start": 0, "end": 4, "label": "ORG"},
        {"id": "m", "start": 10, "end": 12, "label": "MONEY"},
    ]
    links = [{"from": "o", "to": "m", "label": "owes"}]
    cast.upload({"id": "a", "text": "Acme owes $5.", "spans": spans, "relations": links}, truth=True)
    cast.upload({"id": "b", "text": "Acme is named, and not marked."})
    [(name, cells)] = screen(cast, "q=acme")
    assert (name, [cell.words for cell in cells.values()]) == ("a", ["Acme", "5.00"])
    assert [[name for name, _ in screen(cast, f"q={words}")] for words in ("5.00", "owes")] == [["a"], []]


@pytest.mark.parametrize("export", ["records", "eval"])
def test_excel_from_the_export_page_names_the_reviewer_and_links_to_the_public_address(
    cast, settings, export
):
    settings.PUBLIC_URL = "https://review.example.org"
    cast.upload(marked("Pay $5 or $6.", "$5", "$6", id="a"))
    cast.decide("accept")
    book = as_workbook(cast.browser().get(f"{ROOT}/exports/{export}/?format=xlsx&labels=MONEY"))
    assert rows_of(book["Sheet"]) == [{"id": "a", "MONEY": "5.00 | ?", "MONEY currency": "USD"}]
    source = rows_of(book["Sources"])[0]
    assert (source["quote"], source["reviewer"]) == ("$5", "reviewer-a")
    assert source["link"].startswith("https://review.example.org/projects/deals/documents/")


@pytest.mark.parametrize("format", ["conll", "tokens"])
def test_a_file_that_would_be_empty_is_refused_with_the_cause(cast, format):
    cast.upload(marked("Pay $5.", "$5", confidence=0.99))
    reply = cast.api().get(f"{P}/exports/records?format={format}")
    assert (reply.status_code, "read in full" in reply.json()["detail"]) == (422, True)
    assert not Event.objects.filter(action__startswith="export.").exists()


def test_a_check_that_was_overridden_stays_marked_and_found_until_it_holds(cast):
    set_up(cast)
    queries = ("check=any", urlencode({"check": CHECK}), "check=with-reason", "check=schema")

    def found():
        return ["".join(name for name, _ in screen(cast, query)) for query in queries]

    assert found() == ["d", "d", "", ""]
    approve(cast, id="d", despite="A fee is not listed.")
    assert found() == ["d", "d", "d", ""]
    assert [row["id"] for row in as_csv(download(cast, "format=csv&check=with-reason"))] == ["d"]
    cells = dict(screen(cast))["d"]
    assert [cells[name].state for name in ("seller", "total", "lines")] == [
        "verified",
        *["verified kept"] * 2,
    ]
    assert "although a check fails: The sum of the lines’ amount is 11" in cells["total"].note
    lines = [{"item": "Nuts", "amount": "5 EUR"}, {"item": "Washers", "amount": "7 EUR"}]
    approve(cast, invoice("d", "Dahl AS", "2027-06-01", "12 EUR", lines=lines)["record"], id="d")
    assert (found(), dict(screen(cast))["d"]["total"].state) == ([""] * 4, "verified")


def test_a_number_that_is_printed_with_cents_keeps_them(cast):
    declare(cast, schema={"properties": {name: {"type": "number"} for name in ("net", "year")}})
    cast.upload({"id": "a", "text": "Net 1,265.00 in 2027", "record": {"net": 1265, "year": 2027}})
    assert [cell.words for cell in dict(screen(cast))["a"].values()] == ["1,265.00", "2027"]
    _, *numbers = as_workbook(download(cast))["Sheet"][2]
    assert [(cell.value, cell.number_format[:7]) for cell in numbers] == [
        (1265, "#,##0.0"),
        (2027, "General"),
    ]
