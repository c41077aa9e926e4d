import json

import pytest

from reviewapp.cli import main


def document(name, *spans, text="Pay Acme Ltd $1,200."):
    return {"id": name, "text": text, "spans": [{"start": a, "end": b, "label": c} for a, b, c in spans]}


GOLD = [document("a", (4, 12, "ORG"), (13, 19, "MONEY")), document("b", (4, 12, "ORG"))]
PREDICTED = [document("b", (4, 12, "ORG")), document("a", (4, 12, "ORG"), (13, 20, "MONEY"))]


@pytest.fixture
def evaluate(tmp_path, capsys):
    def run(gold, predicted, *options):
        for name, rows in (("gold", gold), ("predicted", predicted)):
            (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        status = main(["evaluate", str(tmp_path / "gold.jsonl"), str(tmp_path / "predicted.jsonl"), *options])
        return status, *capsys.readouterr()

    return run


def test_documents_pair_by_id(evaluate):
    status, out, _ = evaluate(GOLD, PREDICTED, "--json")
    report = json.loads(out)
    assert (status, report["exact"]["f1"], report["overlap"]["f1"]) == (0, pytest.approx(2 / 3), 1)
    assert (report["start_accuracy"], report["value_accuracy"]) == (1, 1)


def test_documents_without_ids_pair_by_text(evaluate):
    rows = [document(None, (0, 4, "ORG"), text="Acme"), document(None, (1, 5, "ORG"), text=" Bolt")]
    assert json.loads(evaluate(rows, rows[::-1], "--json")[1])["exact"]["f1"] == 1


def test_labels_narrow_the_score(evaluate):
    assert json.loads(evaluate(GOLD, PREDICTED, "--json", "--labels", "ORG")[1])["exact"]["f1"] == 1


def test_a_missing_document_counts_as_missed_and_is_reported(evaluate):
    _, out, err = evaluate(GOLD, PREDICTED[:1], "--json")
    assert json.loads(out)["errors"]["missed"] == 2
    assert "lacks 1 of the gold documents" in err


@pytest.mark.parametrize(("floor", "status"), [("0.7", 1), ("0.6", 0), ("overlap.recall=1", 0), ("85", 2)])
def test_a_score_under_the_floor_fails(evaluate, floor, status):
    assert evaluate(GOLD, PREDICTED, "--fail-under", floor)[0] == status


def test_errors_and_changes_are_listed(evaluate, tmp_path):
    _, out, _ = evaluate(GOLD, PREDICTED, "--errors", "--baseline", str(tmp_path / "gold.jsonl"))
    assert "gold MONEY 13-19 '$1,200', predicted MONEY 13-20 '$1,200.'" in out
    assert "1 worse\n  exact -> end" in out


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ([document("a", text="Another text")], "differs from the gold"),
        ([document("a"), document("a")], "used twice"),
        ([document("z")], "same ids"),
        ([document("a", (4, 99, "ORG"))], "line 1"),
    ],
)
def test_files_that_cannot_be_compared_are_refused(evaluate, predicted, message):
    status, out, err = evaluate(GOLD, predicted)
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize(
    ("floor", "status"), [("ORG:exact.f1=1", 0), ("ORG:1", 0), ("MONEY:0.5", 1), ("MONEY:overlap.f1=1", 0)]
)
def test_a_floor_can_be_for_one_label(evaluate, floor, status):
    assert evaluate(GOLD, PREDICTED, "--fail-under", floor)[0] == status


def test_a_floor_for_a_label_that_the_gold_lacks_is_refused(evaluate):
    status, _, err = evaluate(GOLD, PREDICTED, "--fail-under", "Org:0.5")
    assert status == 2
    assert "cannot support exact.f1 of Org. The labels that are scored: MONEY, ORG." in err


@pytest.mark.parametrize(
    ("predicted", "limit", "status"),
    [
        (PREDICTED, "0.3", 1),
        (PREDICTED, "0.34", 0),
        (PREDICTED, "ORG:0", 0),
        (PREDICTED, "MONEY:0.9", 1),
        (GOLD, "0", 0),
        ([], "exact.precision=0.5", 1),
    ],
)
def test_a_drop_from_the_baseline_fails(evaluate, tmp_path, predicted, limit, status):
    baseline = ["--baseline", str(tmp_path / "gold.jsonl")]
    predicted = predicted or [document("a"), document("b")]
    assert evaluate(GOLD, predicted, *baseline, "--max-drop", limit)[0] == status
    assert evaluate(GOLD, predicted, *baseline)[0] == 0


def test_a_drop_needs_a_baseline(evaluate):
    status, _, err = evaluate(GOLD, PREDICTED, "--max-drop", "0.1")
    assert (status, "needs --baseline" in err) == (2, True)


def test_partly_read_gold_says_that_it_cannot_see_junk_and_can_be_required_to(evaluate):
    gold = [GOLD[0], GOLD[1] | {"complete": False}]
    junk = [GOLD[0], document("b", (4, 12, "ORG"), (0, 3, "ORG"))]
    status, _, err = evaluate(gold, junk, "--fail-under", "1")
    assert (status, "This gold cannot support exact.f1: 1 of its 2 documents" in err) == (0, True)
    assert evaluate(gold, junk, "--min-complete", "1")[0] == 0
    status, _, err = evaluate(gold, junk, "--min-complete", "2")
    assert (status, "1 gold documents were read in full, fewer than the 2" in err) == (1, True)
    _, out, err = evaluate(gold, junk, "--complete-only", "--fail-under", "1", "--json")
    assert (json.loads(out)["documents"], err) == (1, "")


def test_documents_that_the_predictions_lack_can_be_left_out(evaluate):
    _, out, err = evaluate(GOLD, PREDICTED[:1], "--json", "--shared-only")
    assert (json.loads(out)["exact"]["f1"], "They were left out" in err) == (1, True)
