"""Getting a package, reading its report, and packing it again."""

import csv
import io
import json
import warnings
import zipfile

from lxml import html

from reviewapp.audit.verification import check_file

API, PAGES = "/api/v1/projects/deals", "/projects/deals/audit"


def package(cast, root=API, **query):
    reply = cast.api().get(f"{root}/exports/package", query)
    assert reply.status_code == 200, reply.text
    return reply.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    """`files` are pairs, so that a name can be there twice."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive, warnings.catch_warnings(action="ignore"):
        for name, data in files:
            archive.writestr(name, data)
    return packed.getvalue()


def words(element):
    return " ".join(" ".join(element.itertext()).split())


def report_rows(page):
    """By each document's name, its rows as lists of the cells' words."""
    return {
        words(section.find("h3")): [[words(cell) for cell in row] for row in section.iterfind(".//tbody/tr")]
        for section in html.fromstring(page).xpath("//section[h3]")
    }


def table(cast, root=API, **query):
    text = cast.api().get(f"{root}/exports/audit", {"format": "csv", **query}).getvalue().decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def sentences(cast, **query):
    """As the trail's page has them, the earliest first."""
    page = html.fromstring(cast.browser(cast.auditor).get(f"{PAGES}/", query).text)
    return [told.text_content() for told in page.xpath("//div[@class='told']/p[1]")][::-1]


def assert_all_agrees(cast, root=API):
    """Whatever has happened: the package verifies and holds the records, and each event has its sentence."""
    data = package(cast, root)
    whole = check_file(io.BytesIO(data), "package.zip")
    statement, is_sound = whole.statement(thorough=True)
    assert is_sound, statement
    files = unzipped(data)
    assert files["records.jsonl"] == cast.api().get(f"{root}/exports/records").getvalue()
    rows = [row for own in report_rows(files["report.html"]).values() for row in own]
    stated = json.loads(files["audit.jsonl"].splitlines()[-2])["event"]["data"]["unreviewed"]
    assert sum(row[2].endswith("Accepted automatically") for row in rows) == stated["count"]
    for row in table(cast, root):
        from_its_name = (f"{row['actor'] or 'Spanreview'}: ", " a decision, for ", " an answer", " a span")
        assert not any(mark in row["what_happened"] for mark in from_its_name), row
