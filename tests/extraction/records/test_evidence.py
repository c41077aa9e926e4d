"""Each value of a record finds its evidence, or is flagged."""

import json

import pytest

from extraction.pipeline import Pipeline
from extraction.records.answers import admitted
from extraction.records.schema import Schema
from extraction.spans import Document
from reviewapp import cli

TYPES = {"text": {}, "date": {"format": "date"}, "money": {"x-type": "money"}, "term": {"x-type": "duration"}}
PROPERTIES = {name: {"type": ["string", "null"], **own} for name, own in TYPES.items()}
PROPERTIES |= {"number": {"type": ["number", "null"]}, "flag": {"type": ["boolean", "null"]}}
PROPERTIES |= {"class": {"enum": ["marketing", "licence", None]}}
ROW = {
    "properties": {"item": {"type": "string"}, "quantity": {"type": "integer"}, "price": {"type": "number"}}
}
SHAPE = {"properties": PROPERTIES | {"rows": {"type": "array", "items": ROW}}}
SCHEMA = Schema.from_json(SHAPE)


def run(text, record, evidence=None):
    document = admitted(Document(text, record=record, evidence=evidence), SCHEMA)
    return Pipeline.of(["rules"], schema=SCHEMA, threshold=0).run(document)


@pytest.mark.parametrize(
    ("field", "value", "quote", "text", "found", "flag"),
    [
        ("text", "Acme Ltd", None, "by ACME, LTD. today", "ACME, LTD", None),
        ("text", "Acme Ltd", None, "by Ac me  L td today", "Ac me  L td", None),
        ("text", "Ohio", "laws of Ohio", "Ohio Inc, by the laws\nof Ohio.", "laws\nof Ohio", None),
        ("text", "Ohio", "laws of Texas", "Ohio Inc, by the laws of Texas.", "laws of Texas", "CHECK_FAILED"),
        ("text", "Ohio", "laws of Texas", "By the laws of Texas.", "laws of Texas", "NOT_IN_TEXT"),
        ("text", "Ohio", "Ohio law", "By the laws of Ohio.", "Ohio", "INEXACT_MATCH"),
        ("text", "Ohio", None, "An Ohioan.", None, "NOT_IN_TEXT"),
        ("date", "2018-01-15", None, "this 15t h day of January 2018.", "15t h day of January 2018", None),
        ("date", "2018-01-15", None, "on Janu ary 1 5, 2018.", "Janu ary 1 5, 2018", None),
        ("date", "2027-05-03", "signed 3 May 2027", "It was signed 3 May 2027.", "signed 3 May 2027", None),
        ("date", "2027-05-03", None, "on 03/05/2027.", "03/05/2027", None),
        ("date", "2027-05-03", None, "on 13 May 2027.", None, "NOT_IN_TEXT"),
        ("number", 1200.5, None, "Pay 1.200,50 € now", "1.200,50", None),
        ("number", 1200000, None, "Pay $1.2 million now", "$1.2 million", None),
        ("number", -5, None, "A credit of 5.00", "5.00", None),
        ("number", 30, None, "within thirty days", "thirty", None),
        ("number", 1.5, None, "Order 150, at 11.5 or 1.55", None, "NOT_IN_TEXT"),
        ("number", 50, "5 mg", "Take 5 mg, not 50.", "5 mg", "CHECK_FAILED"),
        ("number", -250, None, "Total: 250.00", "250.00", "INEXACT_MATCH"),
        ("number", -250, "Total: 250.00", "Total: 250.00", "Total: 250.00", "INEXACT_MATCH"),
        ("number", -250, None, "Fee 250\nTotal: (250.00)", "250.00", None),
        ("number", -250, None, "Total: -€250.00", "250.00", None),
        ("number", -250, None, "CREDIT NOTE\nAcme\nTotal: 250.00", "250.00", None),
        ("number", 250, None, "Total: -€250.00", "250.00", "INEXACT_MATCH"),
        ("number", 1.2, None, "Pay $1.2 million now", "1.2", "INEXACT_MATCH"),
        ("number", 1.2, None, "Pay $1.2m now", "1.2", "INEXACT_MATCH"),
        ("number", 1.2, None, "It is 1.2m long", "1.2", None),
        ("number", 1.25, None, "Pay 1,250 dollars", "1,250", "INEXACT_MATCH"),
        ("number", 1250, None, "Pay 1,250 dollars", "1,250", None),
        ("number", 1.25, None, "1,250 kg zu 3,99", "1,250", None),
        ("number", 1250, None, "1.250 kg at 3.99", "1.250", "INEXACT_MATCH"),
        ("number", 5, None, "Signed 2027-05-03.", None, "NOT_IN_TEXT"),
        ("number", 2027, None, "Signed 2027-05-03.", "2027", None),
        ("number", 30, None, "Sent at 14:30.", None, "NOT_IN_TEXT"),
        ("number", 1, None, "Leeds LS1 4AB", None, "NOT_IN_TEXT"),
        ("number", 250, None, "Order A-250-B", None, "NOT_IN_TEXT"),
        ("number", 250, None, "Pay EUR250", "250", None),
        ("number", 20, None, "From 10-20 days", "20", None),
        ("text", "12 tablet", None, "Take 1/2 tablet.", None, "NOT_IN_TEXT"),
        ("text", "2 tablet", "1/2 tablet", "Take 1/2 tablet.", "1/2 tablet", "NOT_IN_TEXT"),
        ("text", "12 days", None, "In 1-2 days.", None, "NOT_IN_TEXT"),
        ("text", "INV-12-3", None, "See INV-1-23.", None, "NOT_IN_TEXT"),
        ("text", "INV-1", None, "See INV-1-23.", None, "NOT_IN_TEXT"),
        ("text", "ab@x.com", None, "To a.b@x.com.", None, "NOT_IN_TEXT"),
        ("text", "b@x.com", None, "To a.b@x.com.", None, "NOT_IN_TEXT"),
        ("text", "GB82WEST1234", None, "To GB82 WEST 12 34.", "GB82 WEST 12 34", None),
        ("money", "150 USD", None, "Pay €150.", None, "NOT_IN_TEXT"),
        ("term", "P2Y", None, "for two years.", "two years", None),
        ("class", "marketing", None, "They coordinate the marketing of it.", None, None),
        ("flag", False, None, "It is false.", None, None),
        ("flag", True, "is capped", "Liability is capped.", "is capped", None),
        ("flag", True, "is capped", "Liability has no limit.", None, "NOT_IN_TEXT"),
    ],
)
def test_a_value_is_found_or_flagged_and_never_replaced(field, value, quote, text, found, flag):
    result = run(text, {field: value}, quote and {f"/{field}": {"quote": quote}})
    [said] = result.fields[field]
    [(words, flags)] = [(span.text, span.flags) for span in result.spans] or [(None, said.flags)]
    assert (words, flags, said.value) == (found, (flag,) if flag else (), json.dumps(value).strip('"'))


def test_a_rows_values_are_found_on_its_own_line():
    text = "Order 2\nbolts 1\nnuts 2\nbolts 2"
    rows = [{"item": "bolts", "quantity": 1}, {"item": "nuts", "quantity": 2}]
    assert [span.start for span in run(text, {"rows": rows}).spans] == [8, 14, 16, 21]


@pytest.mark.parametrize("text", ["bolts 5 5\nnuts 5 5", "5 5 bolts\n5 5 nuts", "bolts\n5\n5\nnuts\n5\n5"])
def test_equal_values_of_a_row_each_have_their_own_place(text):
    rows = [{"item": item, "quantity": 5, "price": 5} for item in ("bolts", "nuts")]
    places = [span.start for span in run(text, {"rows": rows}).spans if span.text == "5"]
    assert places == [at for at, character in enumerate(text) if character == "5"]


def test_the_command_prints_records_and_holds_a_failing_one_back(tmp_path, capsys):
    (tmp_path / "schema.json").write_text(json.dumps(SHAPE | {"x-checks": ["number < 5"]}))
    sure = {"/number": {"confidence": 1}}
    lines = [{"text": "3 or 7", "record": {"number": n}, "evidence": sure} for n in (3, 7, "x")]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    status = cli.main(
        [
            "extract",
            str(tmp_path / "in.jsonl"),
            "--schema",
            str(tmp_path / "schema.json"),
            "--threshold",
            "0.9",
        ]
    )
    printed = capsys.readouterr()
    said = [
        (x["record"]["number"], x["evidence"]["/number"]["status"])
        for x in map(json.loads, printed.out.splitlines())
    ]
    assert (status, said) == (2, [(3, "auto_accepted"), (7, "needs_review")])
    assert "line 3: the record does not fit the schema at /number" in printed.err


def test_a_template_gives_a_record_too(tmp_path, capsys):
    (tmp_path / "a.txt").write_text("Acme Ltd\nInvoice date 3 May 2027\nTotal $12.50")
    assert cli.main(["extract", str(tmp_path / "a.txt"), "--template", "invoices"]) == 0
    record = json.loads(capsys.readouterr().out)["record"]
    wanted = {"seller": "Acme Ltd", "date": "2027-05-03", "currency": "USD", "total": 12.5}
    assert record == record | wanted | {"iban": None, "lines": []}
