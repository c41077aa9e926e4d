"""Fields in the library and on the command line."""

import io
import json
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from extraction.fields.mentions import Mentions
from extraction.fields.places import locate
from extraction.formats import document_from_json, write
from extraction.known.files import KnownTable
from extraction.labels import Conventions, Label
from extraction.pipeline import Pipeline
from extraction.scoring.metrics.fields import same_value
from extraction.spans import Document
from extraction.values import read_value
from reviewapp.cli import main
from tests.contracts import agreement, prescription, table

SIGNED = Label("Signed", 'Often after "signed".', "date", field="one", required=True)


def run(document, *labels):
    return Pipeline.of(["rules"], labels, threshold=0).run(document)


def test_the_right_type_is_never_enough_and_mentions_of_one_value_count_once():
    found = run(Document("Due 1 May 2027. It was signed on 3 May 2027, that is on 2027-05-03."), SIGNED)
    [span] = found.spans
    assert (span.value, span.status, [a.text for a in span.alternatives]) == (
        "2027-05-03",
        "needs_review",
        ["1 May 2027"],
    )
    assert [(one.value, one.span) for one in found.fields["Signed"]] == [("2027-05-03", span.id)]


def test_a_missing_required_field_escalates():
    found = run(Document("No day is named."), SIGNED)
    assert (found.escalated, found.fields, [issue.kind for issue in found.issues]) == (
        True,
        {"Signed": ()},
        ["missing_field"],
    )


@pytest.mark.parametrize(
    ("second", "status"), [("3 May 2027", "auto_accepted"), ("4 May 2027", "needs_review")]
)
def test_two_proposals_compete_unless_they_have_one_value(second, status):
    spans = [{"text": quote, "label": "Signed", "confidence": 0.99} for quote in ("2027-05-03", second)]
    found = run(document_from_json({"text": f"On 2027-05-03, or {second}.", "spans": spans}), SIGNED)
    assert [span.status for span in found.spans] == [status]


@pytest.mark.parametrize(
    ("clause", "place"),
    [
        (
            "This Agreement is governed by the laws of the State of New York without regard to conflicts.",
            "New York",
        ),
        ("THIS AGREEMENT SHALL BE GOVERNED BY THE LAWS OF THE STATE OF TEXAS AND SHALL BIND ALL.", "Texas"),
        ("This Agreement is governed by the law of England and Wales.", "England and Wales"),
        ("This Agreement shall be governed by Swiss law.", "Switzerland"),
    ],
)
def test_governing_law_has_the_jurisdiction_as_its_value(clause, place):
    found = run(
        Document(f"1. Term. A year.\n\n{clause}"), Label("Governing law", value_type="clause", field="one")
    )
    assert [one.value for one in found.fields["Governing law"]] == [place]


@pytest.mark.parametrize(
    ("kind", "known", "written"),
    [
        ("date", "2001-04-18", "18th day of April, 2001"),
        ("duration", "1 year", "twelve (12) months"),
        ("money", "1200", "1,200.00"),
        ("", "Acme Inc.", "ACME, INC."),
        ("", "Smith and Sons Ltd", "Smith & Sons Limited"),
    ],
)
def test_a_known_value_is_found_however_it_is_written(kind, known, written):
    text = f"so it is the {written} here"
    places = locate(Label("x", value_type=kind, field="one"), known, Mentions(text, Conventions()))
    assert any(written in text[start:end] for start, end in places)


def test_a_bare_figure_is_money_only_in_a_field():
    euros = Conventions(currency="EUR")
    assert [read_value(kind, "12.50", euros).value for kind in ("money", "amount")] == [None, "12.50 EUR"]


def test_values_match_without_case_or_punctuation_but_a_decimal_point_counts():
    pairs = [("Acme, Inc.", "ACME INC"), ("2 years", "P2Y"), ("1.50", "150"), ("2027-05-03", "2027-03-05")]
    assert [same_value(*pair) for pair in pairs] == [True, True, False, False]


def test_a_workbook_has_real_dates_and_numbers_and_text_stays_text():
    labels = [SIGNED, Label("Total", value_type="money", field="one"), Label("=Note", field="one")]
    stated = {"Signed": "3 May 2027", "Total": "$5.50", "=Note": "=SUM(A1)"}
    document = document_from_json({"id": "@a", "text": "3 May 2027: $5.50 for =SUM(A1)", "spans": stated})
    found = run(document, *labels)
    done = [Document(document.text, "@a", spans=found.spans, fields=found.fields)]
    first, sources = openpyxl.load_workbook(io.BytesIO(b"".join(write(done, "xlsx"))))
    assert list(first.values) == [
        ("id", "Signed", "Total", "Total currency", "=Note"),
        ("@a", datetime(2027, 5, 3), 5.5, "USD", "=SUM(A1)"),
    ]
    assert not any(cell.data_type == "f" for sheet in (first, sources) for row in sheet for cell in row)
    assert (
        b"".join(write(done, "sheet")).decode().splitlines()[1]
        == '"\'@a","3 May 2027 (?)","5.50 (?)","USD","\'=SUM(A1) (?)"'
    )
    workbook = io.BytesIO(b"".join(write(done, "xlsx")))
    assert KnownTable(workbook, "again.xlsx").rows(labels)["@a"].values == {}


def test_quotes_are_grounded_on_whole_words_and_a_doubt_is_flagged():
    quotes = [{"text": quote, "label": "X"} for quote in ("$5", "fee", "ACME", "$9")]
    document = document_from_json({"text": "Acme: $50, then $5. A fee and a fee.", "spans": quotes})
    assert [(s.start, s.flags) for s in document.spans] == [
        (16, ()),
        (22, ("RIVAL_OCCURRENCE",)),
        (0, ("INEXACT_MATCH",)),
    ]
    assert (document.escalated, [issue.kind for issue in document.issues]) == (True, ["not_found"])


@pytest.fixture
def command(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(line):
        assert main(line.split()) == 0
        return capfd.readouterr()

    return call


def test_from_a_folder_and_a_table_to_a_scored_sheet(tmp_path, command):
    for name, numbers in (("old", range(45)), ("new", range(100, 110))):
        (tmp_path / name).mkdir()
        for text, row in map(agreement, numbers):
            (tmp_path / name / row["id"]).write_text(text)
        (tmp_path / f"{name}.csv").write_text(table([agreement(number)[1] for number in numbers]))
    (tmp_path / "old/c0.txt").write_text("Nothing of the kind.")
    trained = command(
        "train old --known old.csv --field start:date --field party:many --encoder none -o model"
    )
    assert (
        "Known values of start that are not in their document, and were not learned: 1, in c0.txt"
        in trained.err
    )
    (tmp_path / "found.jsonl").write_text(
        command("extract new --engine learned --option learned.model=model").out
    )
    assert json.loads(command("evaluate new.csv found.jsonl --fields --json").out)["fields"]["f1"] == 1
    command("convert found.jsonl --to xlsx -o found.xlsx")
    assert json.loads(command("evaluate found.xlsx found.jsonl --fields --json").out)["fields"]["gold"] == 30


def test_links_and_attributes_are_learned_where_the_nearest_partner_is_wrong(tmp_path, command):
    for name, numbers in (("old", range(60)), ("new", range(100, 110))):
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(prescription(n)) + "\n" for n in numbers))
    command("train old.jsonl --encoder none -o model")
    found = command("extract new.jsonl --ignore-spans --engine learned --option learned.model=model").out
    (tmp_path / "found.jsonl").write_text(found)
    assert json.loads(command("evaluate new.jsonl found.jsonl --json").out)["relations"]["f1"] == 1
    described = [[s.get("attributes") for s in json.loads(line)["spans"]] for line in found.splitlines()]
    assert described == [[s.get("attributes") for s in prescription(n)["spans"]] for n in range(100, 110)]


def test_a_stored_model_of_format_1_still_finds_its_spans_links_and_fields():
    stored = Path(__file__).parent / "engines/fixtures/model-1.zip"
    pipeline = Pipeline.of({"learned": {"model": str(stored)}})
    text, row = agreement(500)
    assert [one.value for one in pipeline.run(Document(text)).fields["start"]] == [row["start"]]
    assert len(pipeline.run(Document(prescription(500)["text"])).relations) == 2
