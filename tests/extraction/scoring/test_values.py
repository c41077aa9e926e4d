"""Scoring records and fields by value, in the library and by `evaluate --fields`."""

import json

import pytest

from extraction.errors import InputError
from extraction.scoring.metrics.fields import score_fields
from extraction.spans import Document, FieldValue
from reviewapp.cli import main
from tests.evaluation.prompts import ACME, BOLT, CORA, RECORD, REGRESSIONS, WORSE, lines

WAITS = {"status": "needs_review"}


def record(given, evidence=None):
    return Document("", record=given, evidence=evidence)


def fields(given):
    return Document("", fields={name: tuple(map(FieldValue, own)) for name, own in given.items()})


def counts(gold, found):
    """Right, wrong, invented and missed."""
    gold, found = (one if isinstance(one, Document) else record(one) for one in (gold, found))
    scores = score_fields([(gold, found)])
    return tuple(scores[kind] for kind in ("right", "wrong", "invented", "missed"))


@pytest.mark.parametrize(
    ("expected", "found", "is_right"),
    [
        (1.5, 150, False),
        (1.234, 1234, False),
        ("1.234", "1234", False),
        (1234, "1.234", False),
        (-5, 5, False),
        (12, 12.0, True),
        (0, "0.00", True),
        ("1,234.50", 1234.5, True),
        (False, 0, False),
        (True, 1, False),
        (False, True, False),
        (False, "false", True),
        ("yes", "true", True),
        ("AA+", "AA-", False),
        ("C", "C++", False),
        ("<5", ">5", False),
        ("★", "★★", False),
        ("2027-05-03", "3 May 2027", True),
        ("3 May 2027", "2027-05-03", True),
        ("2027-05-03", "2027-03-05", False),
        ("2 years", "P24M", True),
        ("$1,200", "1200 USD", True),
        ("€150", "$150", False),
        ("Acme, Inc.", "ACME INC", True),
        (650.25, "6.5025E+2", True),
        ("2027-05-03T10:00:00Z", "2027-05-03T18:00:00Z", False),
        ("2027-05-03T10:00:00+02:00", "2027-05-03T10:00:00-02:00", False),
        ("2027-05-03T10:00:00Z", "2027-05-03", False),
        ("3 May 2027 at 10 am", "3 May 2027 at 10 pm", False),
        ("2027-05-03T23:00:00Z", "2027-05-04T01:00:00+02:00", True),
        ("2027-05-03T14:30:00", "3 May 2027 at 2:30 pm", True),
        ("2027-05-03 00:00:00", "3 May 2027", True),
        ("1/2 tablet", "12 tablet", False),
        ("1/2 tablet", "1-2 tablet", False),
        ("1-2 days", "12 days", False),
        ("1-2 days", "1 – 2 Days", True),
        ("INV-1-23", "INV-12-3", False),
        ("INV-2027-001-23", "INV-2027-0012-3", False),
        ("INV-1-23", "inv 1 23", True),
        ("192.168.1.11", "192.168.11.1", False),
        ("03/05/2027", "03-05-2027", True),
        ("(555) 123-4567", "555 1234567", True),
        ("1,200 units", "1200 Units", True),
        ("GB82 WEST 1234 5698 7654 32", "GB82WEST12345698765432", True),
        ("a.b@x.com", "ab@x.com", False),
        ("a.b@x.com", "a_b@x.com", False),
        ("a.b@x.com", "A.B@x. com.", True),
    ],
)
def test_a_value_is_compared_by_its_meaning_alone_and_in_a_list(expected, found, is_right):
    assert counts({"a": expected}, {"a": found}) == (is_right, not is_right, 0, 0)
    assert counts({"a": [expected, "x"]}, {"a": ["x", found]}) == (1 + is_right, not is_right, 0, 0)


def test_a_quote_counts_only_if_it_can_mean_the_value():
    def quoting(value, quote):
        return counts({"a": quote}, record({"a": value}, {"/a": {"quote": quote}}))[0]

    assert quoting("2027-05-03", "3/5/2027") == 1
    assert quoting("Texas", "Ohio") == quoting("2027-05-04", "3 May 2027") == 0


@pytest.mark.parametrize("value", [False, 0])
def test_no_and_zero_are_values(value):
    assert counts({"a": value}, {"a": None}) == counts({"a": value}, {}) == (0, 0, 0, 1)
    assert counts({"a": None}, {"a": value}) == (0, 0, 1, 0)


def test_rows_are_paired_by_their_best_match_and_scored_by_column():
    gold, found = {"parties": [ACME, BOLT]}, {"parties": [CORA, BOLT | {"role": "tenant"}, ACME]}
    labels = score_fields([(record(gold), record(found))])["labels"]
    assert {name: (row["right"], row["wrong"], row["invented"]) for name, row in labels.items()} == {
        "parties[].name": (2, 0, 1),
        "parties[].role": (1, 1, 1),
    }
    assert counts(found, gold) == (3, 1, 0, 2)


def test_the_best_pairing_is_not_the_greedy_one():
    gold = [{"a": 1, "b": 1, "c": 1, "d": 0, "e": 0}, {"a": 1, "b": 1, "c": 2, "d": 2, "e": 2}]
    found = [{"a": 1, "b": 1, "c": 1, "d": 3, "e": 3}, {"a": 4, "b": 4, "c": 4, "d": 0, "e": 0}]
    assert counts({"rows": gold}, {"rows": found}) == (4, 6, 0, 0)


def test_a_long_table_with_tables_in_its_rows_is_paired_in_any_order():
    rows = [{"unit": "kg", "parts": [{"n": n}, {"n": n + 0.5}]} for n in range(1000)]
    assert counts({"rows": rows}, {"rows": rows[:0:-1]}) == (2997, 0, 0, 3)


def test_what_the_gold_does_not_know_is_not_scored():
    found = {"law": "Ohio", "rent": {"net": 1, "tax": 2}, "uses": ["a", "b"], "parties": [ACME, CORA], "x": 1}
    gold = {"law": None, "rent": None, "uses": ["a"], "parties": [ACME | {"role": None}]}
    unknown = dict.fromkeys(("/law", "/rent/net", "/uses", "/parties", "/parties/0/role"), WAITS)
    assert counts(record(gold, unknown | {"/rent/tax": {"status": "verified"}}), found) == (2, 0, 1, 0)
    assert counts(gold, found) == (2, 0, 7, 0)
    assert counts({"parties": []}, found) == (0, 0, 4, 0)


def test_a_partly_reviewed_row_that_shares_nothing_is_known_by_its_place():
    gold = record({"rows": [{"item": None, "n": 1}]}, {"/rows": WAITS, "/rows/0/item": WAITS})
    assert counts(gold, {"rows": [{"item": "bolts", "n": 2}]}) == (0, 1, 0, 0)


def test_a_count_of_one_is_a_number():
    scores = score_fields([(record({"a": 1}), record({"a": 1}))])
    assert json.dumps([scores["labels"]["a"]["gold"], scores["predicted"]]) == "[1, 1]"


def test_a_found_null_that_waits_is_still_missed():
    assert counts({"law": "Ohio"}, record({"law": None}, {"/law": WAITS})) == (0, 0, 0, 1)


def test_fields_serve_for_a_record_on_either_side():
    whole = {"capped": False, "rent": {"net": 1.5}, "sums": [2, 2], "parties": [ACME]}
    cells = {"capped": ["false"], "rent.net": ["1.5"], "sums[0]": ["2"], "sums[4]": ["2"], "sums": []}
    cells |= {"parties[3].name": ["Acme Ltd"], "parties[3].role": ["tenant"]}
    assert counts(whole, fields(cells)) == counts(fields(cells), whole) == (6, 0, 0, 0)
    more = whole | {"parties": [CORA, ACME]}
    assert (counts(fields(cells), more)[2], counts(fields(cells | {"parties": []}), more)[2]) == (0, 2)


def test_a_record_nested_without_end_is_refused():
    deep = 1
    for _ in range(60):
        deep = {"a": deep}
    with pytest.raises(InputError, match="nested more than 50"):
        counts(deep, {})


@pytest.fixture
def evaluate(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bare = [{"id": line["id"], "record": line["record"]} for line in lines()]
    for name, own in (("gold", bare), ("old", lines()), ("new", lines(*REGRESSIONS))):
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in own))

    def call(words):
        return main(["evaluate", *words.split()]), *capsys.readouterr()

    return call


def test_a_baseline_lists_all_six_regressions(evaluate):
    status, out, err = evaluate("gold.jsonl new.jsonl --fields --json --baseline old.jsonl")
    scores = json.loads(out)["fields"]
    assert (status, err, scores["worse"], scores["better"]) == (0, "", WORSE, [])
    assert [scores[kind] for kind in ("gold", "right", "wrong", "invented", "missed")] == [78, 73, 4, 2, 1]
    law = scores["labels"]["law"]
    assert (law["baseline"]["f1"], law["gain"]["value"]) == (1, pytest.approx(-1 / 6))
    # Student's interval for the six differences, of which one is -1.
    assert (law["gain"]["low"], law["gain"]["high"]) == pytest.approx((-0.595, 0.262), abs=0.001)
    back = json.loads(evaluate("gold.jsonl old.jsonl --fields --json --baseline new.jsonl")[1])["fields"]
    assert back["better"] == [case | {"before": case["after"], "after": case["before"]} for case in WORSE]


def test_the_text_form_has_the_fields_and_the_cases(evaluate):
    out = evaluate("gold.jsonl new.jsonl --fields --errors --baseline old.jsonl")[1]
    assert 'wrong-value /law: expected "Ohio", before "Ohio", after "Texas"' in out
    assert "missed    missed /rent/tax: expected 20.2, found null" in out
    assert ("7 worse" in out, "gold spans" in out) == (True, False)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--fields --fail-under 0.99", 1, "fields.f1 is 0.9299"),
        ("--fields --fail-under signed:1 --fail-under fields.recall=0.9", 0, ""),
        ("--fields --baseline old.jsonl --max-drop capped:0.1", 1, "fields.f1 of capped fell from 1.0000"),
        ("--fields --labels uses,signed --fail-under 1", 0, ""),
        ("--fields --labels parties --fail-under 0.99", 1, "fields.f1 is 0.9200"),
        ("--fields --fail-under other:1", 2, "no field 'other'"),
        ("--fields --fail-under overlap.f1=1", 2, "Fields have no overlap.f1"),
        ("", 2, "Add --fields"),
    ],
)
def test_gates_are_on_values(evaluate, options, status, message):
    found, _, err = evaluate(f"gold.jsonl new.jsonl {options}")
    assert (found, message in err) == (status, True), err


def test_a_table_of_known_values_scores_records_against_a_baseline(evaluate, tmp_path):
    rows = "".join(f"{id},no,{RECORD['rent']['net']}0,Bolt plc | Acme Ltd\n" for id in REGRESSIONS)
    (tmp_path / "known.csv").write_text("id,Capped,rent.net,parties[].name\n" + rows)
    scores = json.loads(evaluate("known.csv new.jsonl --fields --json --baseline old.jsonl")[1])["fields"]
    assert scores["baseline"]["f1"] == 1
    assert [(case["path"], case["after"]) for case in scores["worse"]] == [
        ("/capped", True),
        ("/parties/2/name", "Cora Inc"),
    ]
