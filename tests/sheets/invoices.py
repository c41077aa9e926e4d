"""A project of invoices, and its sheet as a page and as files."""

import csv
import io

import openpyxl

from tests.records.leases import declare, pointers

ROOT = "/projects/deals"
MONEY = {"type": ["string", "null"], "x-type": "money"}
LINE = {"type": "object", "properties": {"item": {"type": "string"}, "amount": MONEY}}
SCHEMA = {
    "type": "object",
    "properties": {
        "seller": {"type": ["string", "null"]},
        "date": {"type": ["string", "null"], "format": "date"},
        "term": {"type": ["string", "null"], "x-type": "duration"},
        "paid": {"type": ["boolean", "null"]},
        "weight": {"type": ["number", "null"]},
        "total": MONEY,
        "lines": {"type": "array", "items": LINE},
    },
}
CHECK = "sum(lines.amount) == total"


def invoice(id, seller="Müller GmbH", date="2027-04-03", total="1589.80 EUR", doubted=(), **more):
    lines = [{"item": "Bolts", "amount": total}]
    record = {"seller": seller, "date": date, "term": "P7Y", "paid": False, "weight": 2, "total": total}
    record |= {"lines": lines} | more
    items = " ".join(f"{line['item']} {line['amount']}." for line in record["lines"])
    term = {"P7Y": "7 years", "P2Y": "2 years"}[record["term"]]
    text = f"{seller}\nDate {date}. For {term}. Weight {record['weight']}.\n{items}\nTotal {total}\n{id}"
    sure = {pointer: {"confidence": 0.5 if pointer in doubted else 0.99} for pointer in pointers(record)}
    return {"id": id, "text": text, "record": record, "evidence": sure}


def set_up(cast):
    """`a` and `b` are finished, the seller of `c` waits, and `d`, of a later import, fails the check."""
    declare(cast, CHECK, schema=SCHEMA)
    cast.upload(
        invoice("a"),
        invoice("b", "Credit & Co", "2027-05-20", "-233.47 EUR", term="P2Y", paid=True, weight=1200.5),
        invoice("c", "Corner Shop", "2026-12-31", "104 USD", doubted=["/seller"]),
    )
    lines = [{"item": "Nuts", "amount": "5 EUR"}, {"item": "Washers", "amount": "6 EUR"}]
    return cast.upload(invoice("d", "Dahl AS", "2027-06-01", "12 EUR", lines=lines), name="late.jsonl")


def screen(cast, query="", user=None):
    """Each line's name, with its cells by their titles."""
    page = cast.browser(user).get(f"{ROOT}/sheet/?{query}").context
    titles = [head.title for head in page["heads"]]
    return [(row.name, dict(zip(titles, row.cells, strict=True))) for row in page["rows"]]


def as_csv(reply):
    assert reply.status_code == 200, reply.text
    return list(csv.DictReader(io.StringIO(reply.getvalue().decode("utf-8-sig"))))


def as_workbook(reply):
    assert reply.status_code == 200, reply.text
    return openpyxl.load_workbook(io.BytesIO(reply.getvalue()))


def rows_of(worksheet):
    titles, *rows = worksheet.values
    return [dict(zip(titles, row, strict=True)) for row in rows]
