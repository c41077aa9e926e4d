"""Cards, lists, the sheet and the trail, for records with groups, rows, numbers and choices."""

import csv
import io
import re
from html import unescape

import pytest
from django.utils.html import strip_tags
from openpyxl import load_workbook

from tests.records.leases import approve, changed, declare, document, line, send
from tests.records.screen import Screen

ROOT = "/projects/deals"
WRONG = changed(rent={"net": 100.1, "tax": 20.2, "total": 130.3})


@pytest.fixture
def cast(committing):
    declare(committing, "rent.net + rent.tax == rent.total")
    return committing


def words(html):
    return " ".join(unescape(strip_tags(html)).split())


def page(cast, path, user=None):
    return words(cast.browser(user).get(ROOT + path).text)


def panel(cast, user=None):
    return words(
        cast.browser(user).get(f"{ROOT}/documents/{document(cast)['number']}/fields/").json()["html"]
    )


def doubted(*pointers, **said):
    return {pointer: {"confidence": 0.5, **said} for pointer in pointers}


@pytest.mark.parametrize("quote", ["", "with Cora Inc as its surety"])
def test_a_yes_or_no_has_the_same_options_on_the_screen_and_in_the_api(cast, quote):
    cast.upload(line(evidence=doubted("/capped", quote=quote)))
    assert Screen(cast, cast.admin).options("capped") == ["yes", "no"]
    item = send(cast, "POST", "/queue/next").json()
    assert [option["value"] for option in item["options"]] == ["true", "false"]
    send(cast, "POST", f"/api/v1/items/{item['id']}/decision", {"action": "choose", "alternative": 1})
    said = document(cast)["evidence"]["/capped"]
    assert (said["status"], said.get("quote") or "") == ("verified", quote)


def test_a_cell_says_why_it_is_flagged(cast):
    cast.upload(line(changed(uses=["garage"])))
    assert "“garage” is not in the text" in Screen(cast).slot("uses")["warning"]


def test_a_failed_check_stands_on_its_cells_and_its_document_when_scores_are_hidden(cast):
    cast.configure(hide_scores=True)
    cast.upload(line(WRONG))
    screen = Screen(cast)
    assert (screen.card["failures"][0]["cells"][0], screen.slot("rent.net")["notes"]) == ("rent.net", [])
    assert "A check fails. The rent’s net plus the rent’s tax is 120.30" in panel(cast, cast.reviewer)


def test_the_document_shows_rows_and_cells_with_no_place(cast):
    cast.upload(line())
    shown = panel(cast)
    assert re.search("capped ?no, accepted automatically No place in the text", shown)
    assert re.search("parties, row 2 name ?Bolt plc.*role ?landlord", shown)


def test_lists_are_filtered_by_a_column_or_by_one_of_its_cells(cast):
    cast.upload(line(evidence=doubted("/parties/0/name", "/parties/1/name", "/capped")))
    for path in ("/queue/", "/documents/spans/"):
        both, one = (page(cast, f"{path}?label=parties[{row}].name") for row in ("", "1"))
        assert "row 1: name" in both
        assert "row 2: name" in both
        assert "row 1: name" not in one
        assert "row 2: name" in one
    assert "cappedno" in page(cast, "/queue/")


def test_the_sheet_sorts_numbers_and_finds_rows_and_words(cast):
    other = changed(capped=True, rent={"net": 20.2, "tax": 100.1, "total": 120.3}, parties=[])
    cast.upload(line(), line(other, id="b"))

    def names(query):
        return [row.name for row in cast.browser().get(f"{ROOT}/sheet/?{query}").context["rows"]]

    assert names("sort=rent.net") == ["b", "a"]
    assert (names("q=bolt"), names("q=yes&field=capped")) == (["a"], ["b"])
    assert names("field=parties[].name&state=empty") == ["b"]


def test_the_files_have_numbers_words_and_rows(cast):
    cast.upload(line())
    approve(cast, changed(rent={"net": -100.1, "tax": -20.2, "total": -120.3}))
    files = {x: cast.browser().get(f"{ROOT}/sheet/export/?format={x}").getvalue() for x in ("csv", "xlsx")}
    [row] = csv.DictReader(io.StringIO(files["csv"].decode("utf-8-sig")))
    assert (row["capped"], row["rent.net"], row["parties[1].name"]) == ("no", "-100.1", "Bolt plc")
    book = load_workbook(io.BytesIO(files["xlsx"]))
    first = dict(zip(*book["Sheet"].values, strict=True))
    assert (first["capped"], first["rent.net"]) == ("no", -100.1)
    assert list(book["parties"].values)[2] == ("a", "Bolt plc", "landlord")


def test_the_trail_words_a_new_schema_and_an_approval(cast):
    cast.upload(line())
    approve(cast)
    declare(cast, schema={"properties": {"law": {"type": "string"}, "term": {"type": "string"}}})
    shown = page(cast, "/audit/")
    assert "approved the whole record" in shown
    assert "admin changed the fields: added term; removed capped, signed," in shown
