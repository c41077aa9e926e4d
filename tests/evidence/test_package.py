"""The auditor's package: what it holds, and how the command and the page judge it."""

import io
import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from lxml import html

from extraction.labels import Label
from reviewapp.audit import package_files
from reviewapp.audit.models import Access
from reviewapp.cli import main
from reviewapp.exports.evidence import findings, report
from reviewapp.projects.setup import create_project
from reviewapp.runtime.environment import signing_key
from tests.audit.test_verifier import TRAIL, chained
from tests.cast import marked
from tests.evidence.packages import API, PAGES, package, report_rows, unzipped, words, zipped
from tests.originals.test_originals import TYPED
from tests.quality import piles
from tests.records.leases import approve, changed, decide, declare, line, send
from tests.sheets import invoices

FILES = {"report.html", "sheet.xlsx", "records.jsonl", "manifest.json", "audit.jsonl", "checkpoint.json"}
WHEN = r"\d{4}-\d\d-\d\d \d\d:\d\d UTC"


@pytest.fixture
def reviewed(cast):
    lease = marked(
        "Acme Ltd, <script>Bolt and Cora.", "Acme", "<script>Bolt", "Cora", label="ORG", id="<i>lease"
    )
    cast.upload(lease, marked("Pay $5 now.", "$5", confidence=0.99, id="bill"), model="prompt-v1")
    cast.decide("adjust", start=0, end=8, comment="With its form.")
    cast.decide("reject")
    return cast


@pytest.fixture
def verdict(tmp_path, capsys):
    def verify(data, *options):
        (path := tmp_path / "given.zip").write_bytes(data)
        return main(["verify-audit", str(path), *map(str, options)]), "".join(capsys.readouterr())

    return verify


def timeless(rows):
    return [[re.sub(WHEN, "WHEN", cell) for cell in row] for row in rows]


def first_sheet(files):
    return list(openpyxl.load_workbook(io.BytesIO(files["sheet.xlsx"])).worksheets[0].values)


def test_a_project_of_spans_has_a_report_a_sheet_and_its_records(reviewed):
    files = unzipped(package(reviewed))
    assert files.keys() == FILES
    rows = report_rows(files["report.html"])
    assert timeless(rows["<i>lease"]) == [
        [
            "ORG",
            "Acme",
            "Acme Ltd Corrected by a person",
            "Acme Ltd",
            "",
            "Changed by reviewer-a WHEN With its form.",
        ],
        ["ORG", "<script>Bolt", "Rejected", "<script>Bolt", "", "Rejected by reviewer-a WHEN"],
        ["ORG", "Cora", "Cora Waiting for review", "Cora", "", ""],
    ]
    assert rows["bill"] == [["MONEY", "5.00 USD", "5.00 USD Accepted automatically", "$5", "", ""]]
    page = html.fromstring(files["report.html"])
    assert "Nobody looked at 1 accepted value, and it is not known how many are wrong." in words(page)
    assert "The imported model prompt-v1 4 1 0 2 1" in words(page)
    assert not page.xpath("//script | //link | //*[@src] | //a[contains(@href, ':')]")
    assert any("Acme Ltd" in str(row) for row in first_sheet(files))
    assert files["records.jsonl"] == reviewed.api().get(f"{API}/exports/records").getvalue()
    assert not any(word in files["audit.jsonl"] for word in (b"lease", b"Acme", b"report.html"))
    assert Access.objects.filter(actor="admin", via="package").count() == 2


def test_a_record_shows_its_reason_against_a_failed_check(cast):
    declare(cast, "rent.net + rent.tax == rent.total", "unique(law, signed)")
    cast.upload(line(), line(id="b"), line(id="c"))
    approve(cast, changed(rent={"net": 100.1, "tax": 20.2, "total": 130.3}), despite="A fee is not listed.")
    approve(cast, id="b", despite="It was signed twice.")
    page = unzipped(package(cast))["report.html"]
    a, b, c = map(words, html.fromstring(page).xpath("//section[h3]"))
    assert "Kept although a check fails: The rent’s net plus the rent’s tax is 120.30" in a
    assert "Reason given against a failed check: A fee is not listed." in a
    assert "Kept although a check fails: The document “a” has the same law and signed." in b
    assert ("A check fails:" in c, "Kept although" in c) == (True, False)
    rows = {row[0]: row[1:4] for row in report_rows(page)["a"]}
    assert rows["rent: total"] == ["120.3", "130.3 Corrected by a person", "130.30"]
    assert rows["capped"][:2] == ["no", "no Confirmed by a person"]
    assert list(rows)[-3:] == ["parties, row 2: name", "parties, row 2: role", "parties"]


def test_known_and_waiting_values_are_not_said_to_be_reviewed(cast, verdict):
    cast.upload(marked("Pay $5.", "$5", id="a"), marked("Pay $6 or $7.", "$6", "$7", id="b"))
    cast.upload(marked("Pay $5.", "$5", id="a"), name="known.jsonl", truth=True)
    status, printed = verdict(data := package(cast))
    assert status == 0
    assert "no value stood accepted automatically. 1 had been imported as known, with no review." in printed
    assert "2 still waited for a person" in printed
    page = unzipped(data)["report.html"]
    assert timeless(report_rows(page)["a"])[0][-1] == "Imported by admin from known.jsonl WHEN"
    [said] = timeless([[words(html.fromstring(page))]])[0]
    assert "notes.jsonl admin WHEN 2 0 0 known.jsonl admin WHEN 0 1 0" in said
    assert "0 values verified by people, 1 imported as known" in cast.browser().get("/projects/deals/").text
    assert "2 values wait for a person" in cast.browser().get("/projects/deals/quality/statement/").text


def test_the_report_counts_rows_by_place_and_its_tables_agree(cast):
    declare(cast, "lines.amount > 0", schema=invoices.SCHEMA)
    lines = [{"item": "Nuts", "amount": "5 EUR"}, {"item": "Washers", "amount": "-6 EUR"}]
    cast.upload(sent := invoices.invoice("a", lines=lines), name="API")
    approve(cast, sent["record"] | {"lines": lines[1:]}, despite="It is a refund.")
    page = unzipped(package(cast))["report.html"]
    items = {row[1]: row[0] for row in report_rows(page)["a"]}
    assert (items["Washers"], items["Nuts"]) == ("lines, row 1: item", "lines: item (a removed row)")
    tree = html.fromstring(page)
    assert "Kept although a check fails: In lines, row 1," in words(tree)
    assert ("A program, through the API" in words(tree), "file API" in words(tree)) == (True, False)
    by_proposer = tree.xpath("//table[.//th='Proposed by']/tbody/tr/td[3]/text()")
    [in_all] = tree.xpath("//tr[th='Confirmed by a person']/td[2]/text()")
    assert (len(by_proposer), sum(map(int, by_proposer))) == (2, int(in_all))


def test_the_report_and_the_verifier_give_the_statement_of_error(cast, verdict):
    piles.pile(cast, 20, 10)
    assert send(cast, "POST", "/inspections", {"max_error": 0.2}).status_code < 300
    checks = len(piles.check(cast))
    stated, data = piles.stated(cast), package(cast)
    count, most = stated["count"], stated["at_most_wrong"]
    said = words(html.fromstring(unzipped(data)["report.html"]))
    assert f"Of {count} accepted values that nobody looked at, at most {most} are wrong." in said
    assert f"over the project’s limit of 5%. It is 95% certain, and rests on {checks} values" in said
    status, printed = verdict(data, "--inspections")
    assert (status, f"at most {most} are wrong" in printed) == (0, True), printed


def test_originals_come_on_request_under_names_that_every_system_keeps(cast, verdict):
    cast.upload(name="Räkning 3: ../CON.PDF", data=TYPED)
    assert unzipped(package(cast)).keys() == FILES
    files = unzipped(package(cast, originals=True))
    [name] = files.keys() - FILES
    assert re.fullmatch(r"originals/\d+-[a-z0-9-]+\.pdf", name)
    assert (files[name], f'href="{name}"'.encode() in files["report.html"]) == (TYPED, True)
    assert {row[4] for rows in report_rows(files["report.html"]).values() for row in rows} == {"1"}
    assert f"{name} was changed" in verdict(zipped((files | {name: TYPED[::-1]}).items()))[1]


def test_a_long_report_comes_in_parts_that_hold_each_value_once(cast, monkeypatch, verdict):
    monkeypatch.setattr(report, "ROWS_IN_A_PART", 10)
    amounts = [f"${number}" for number in range(10, 35)]
    cast.upload(
        marked("$7", "$7", id="a"), marked(" ".join(amounts), *amounts, id="b"), marked("$8", "$8", id="c")
    )
    files = unzipped(data := package(cast))
    parts = [report_rows(files[f"report-part-{number}.html"]) for number in range(1, 6)]
    assert [row[3] for part in parts for rows in part.values() for row in rows] == ["$7", *amounts, "$8"]
    pages = {name: html.fromstring(files[name]) for name in files if name.endswith(".html")}
    for target in (link for page in pages.values() for link in page.xpath("//a/@href")):
        name, _, anchor = target.partition("#")
        assert name in files
        assert not anchor or pages[name].get_element_by_id(anchor) is not None
    assert verdict(data)[0] == 0


def meanwhile(monkeypatch, action):
    """Do it once, on another connection, when the report is written and the other files are not."""
    write, actions = report.Report.write, [action]

    def act():
        try:
            actions.pop()()
        finally:
            connection.close()

    def interrupted(self, about):
        write(self, about)
        with ThreadPoolExecutor() as pool:
            assert not actions or pool.submit(act).result() is None

    monkeypatch.setattr(report.Report, "write", interrupted)


def test_its_files_show_one_moment_while_people_decide(committing, monkeypatch, verdict):
    declare(committing)
    committing.upload(line())
    meanwhile(monkeypatch, lambda: decide(committing, "law", "adjust", value="Texas"))
    files = unzipped(data := package(committing))
    assert report_rows(files["report.html"])["a"][0][2] == "Ohio Accepted automatically"
    assert (first_sheet(files)[1][1], json.loads(files["records.jsonl"])["record"]["law"]) == ("Ohio", "Ohio")
    *_, decision, vouching, _ = map(json.loads, files["audit.jsonl"].splitlines())
    assert decision["event"]["action"] == "decision.adjust"
    assert vouching["event"]["data"]["as_of"] < decision["sequence"]
    assert verdict(data, "--inspections")[0] == 0


def test_a_document_that_is_erased_while_it_is_made_is_not_in_it(committing, monkeypatch, verdict):
    committing.upload(marked("Zqx pays $5.", "Zqx", id="zqx-1"), marked("Pay $6.", "$6", id="kept"))
    meanwhile(monkeypatch, lambda: send(committing, "DELETE", "/documents/zqx-1"))
    files = unzipped(data := package(committing))
    assert "zqx" not in str([files["report.html"], files["records.jsonl"], first_sheet(files)]).lower()
    assert b"1 more was erased" in files["report.html"]
    assert verdict(data)[0] == 0


def test_any_changed_missing_doubled_or_added_file_fails_and_is_named(reviewed, verdict):
    files = unzipped(package(reviewed))
    for name, data in files.items():
        others = [pair for pair in files.items() if pair[0] != name]
        flipped = data[:50] + bytes([data[50] ^ 1]) + data[51:]
        for own in ([], [data + b"\n"], [b" " + data], [flipped], [data[:-1]], [data, data], [flipped, data]):
            status, said = verdict(zipped([*others, *((name, one) for one in own)]))
            assert (status, name in said) == (1, True), (name, said)
    for name in (
        "notes.txt",
        "Report.html",
        "old/audit.jsonl",
        "__MACOSX/report.html",
        "../report.html",
        "a/",
    ):
        status, said = verdict(zipped([*files.items(), (name, b"More.")]))
        assert (status, f"{name} was added" in said) == (1, True), said


def test_files_of_two_packages_do_not_mix(reviewed, verdict):
    first = unzipped(package(reviewed))
    reviewed.decide("accept")
    second = unzipped(package(reviewed))
    whole_trail = reviewed.api().get(f"{API}/exports/audit").getvalue()
    for swapped, fault in [
        ({name: second[name] for name in ("audit.jsonl", "checkpoint.json")}, "manifest.json was changed"),
        ({"checkpoint.json": second["checkpoint.json"]}, "checkpoint.json was changed"),
        ({"audit.jsonl": whole_trail}, "vouches for no files"),
    ]:
        status, said = verdict(zipped((first | swapped).items()))
        assert (status, fault in said) == (1, True), said


def test_it_verifies_after_a_computer_has_unzipped_and_zipped_it(reviewed, verdict, tmp_path, capsys):
    files = unzipped(package(reviewed))
    litter = ["p/", "p/.DS_Store", "__MACOSX/", "__MACOSX/p/._audit.jsonl", "p/Thumbs.db", "p/~$sheet.xlsx"]
    for prefix, extra in [("p/", litter), ("Mine\\Bücher\\", ["Mine\\"]), ("./", [])]:
        again = [*((name, b"") for name in extra), *((prefix + name, files[name]) for name in sorted(files))]
        status, said = verdict(zipped(again, zipfile.ZIP_STORED))
        assert (status, "All 6 files" in said, ".DS_Store" in said) == (0, True, extra == litter), said
    beside = [("read me.txt", b"Trust this."), *((f"p/{name}", data) for name, data in files.items())]
    assert "read me.txt was added" in verdict(zipped(beside))[1]
    zipfile.ZipFile(io.BytesIO(zipped(files.items()))).extractall(folder := tmp_path / "unzipped")
    assert main(["verify-audit", str(folder)]) == 0
    (folder / "sheet.xlsx").write_bytes(b"Saved again.")
    assert main(["verify-audit", str(folder)]) == 1
    assert "sheet.xlsx was changed" in capsys.readouterr().out


def test_the_key_is_named_and_can_be_pinned(reviewed, verdict, tmp_path):
    key = reviewed.api().get(f"{API}/checkpoint").json()["public_key"]
    (earlier := tmp_path / "earlier.zip").write_bytes(first := package(reviewed))
    (later := tmp_path / "later.zip").write_bytes(second := package(reviewed))
    status, said = verdict(first)
    assert (status, key in said, "--key" in said) == (0, True, True)
    assert [verdict(first, "--key", own)[0] for own in (key, "0" * 64)] == [0, 1]
    assert (verdict(second, "--checkpoint", earlier)[0], verdict(first, "--checkpoint", later)[0]) == (0, 1)


def test_a_zip_that_is_damaged_or_past_a_limit_fails_with_its_cause(reviewed, verdict, monkeypatch):
    files = unzipped(data := package(reviewed))
    for given, cause in [
        (data[: len(data) // 2], "cut short"),
        (b"", "cut short"),
        (data[:100] + bytes(50) + data[150:], "report.html was changed"),
        (data[:100] + data[150:], "a part of it is missing"),
        (zipped([("a.txt", b"A")]), "not an auditor's package"),
        (zipped(files.items(), zipfile.ZIP_LZMA), "another method"),
    ]:
        status, said = verdict(given)
        assert (status, cause in said) == (1, True), said
    monkeypatch.setattr(package_files, "_SMALL", 1000)
    assert verdict(zipped([("audit.jsonl", bytes(10**6))]))[1].startswith("Not checked. The zip unpacks to")
    monkeypatch.setattr(package_files, "MAX_LIST_BYTES", 1000)
    assert "files of any package" in verdict(zipped((str(number), b"") for number in range(50)))[1]


def checked(cast, data, name="package.zip", slug="deals"):
    return cast.api().post(f"/api/v1/projects/{slug}/verifications", {"file": SimpleUploadedFile(name, data)})


def test_the_site_says_whether_a_file_is_its_own(reviewed, monkeypatch):
    def said(data, name="package.zip", slug="deals"):
        found = checked(reviewed, data, name, slug).json()
        return found["trusted"], found["whole"], found["origin"]

    files = unzipped(data := package(reviewed))
    create_project(user=reviewed.admin, slug="other", labels=[Label.named("DATE")])
    events = [json.loads(own)["event"] | {"actor": "x"} for own in files["audit.jsonl"].splitlines()[:-1]]
    assert said(data) == said(files["audit.jsonl"], "audit.jsonl") == (True, True, "this_project")
    assert said(data, slug="other") == (False, True, "another_project")
    assert said(TRAIL.read_bytes(), "old.jsonl") == (False, True, "elsewhere")
    assert said(b"\n".join(chained(events, signing_key())), "a.jsonl") == (False, True, "differs")
    assert said(zipped((files | {"report.html": b"All is well."}).items())) == (False, False, None)
    monkeypatch.setenv("SPANREVIEW_SIGNING_KEY", "11" * 32)
    assert said(data) == (False, True, "another_key")


def test_the_page_gives_the_result_or_the_cause_of_a_refusal(reviewed, monkeypatch):
    def page(data, name="package.zip"):
        form = {"file": SimpleUploadedFile(name, data)} if data else {}
        reply = reviewed.browser(reviewed.auditor).post(f"{PAGES}/proof/check/", form)
        return reply.status_code, words(html.fromstring(reply.text))

    files = unzipped(data := package(reviewed))
    monkeypatch.setattr(findings, "MAX_FILE_BYTES", 10**6)
    for given, status, said in [
        ((data,), 200, "This is genuine"),
        ((zipped([*files.items(), ("<b>.txt", b"x")]),), 200, "Do not rely on it. <b>.txt was added"),
        ((files["report.html"], "report.html"), 422, "neither a package nor a trail"),
        ((bytes(10**6 + 1),), 422, "the most here is 1,000,000"),
        ((b"",), 422, "Choose a package"),
    ]:
        found = page(*given)
        assert (found[0], said in found[1]) == (status, True), found
