import random

import pytest
from nervaluate import Evaluator

from extraction.scoring.metrics.agreement import Vote, agreement
from extraction.scoring.metrics.comparison import compare
from extraction.scoring.metrics.estimates import ratio, weighted_share
from extraction.scoring.metrics.matches import match
from extraction.scoring.metrics.scores import mark, score
from extraction.spans import Document, Span


def report(text, gold, predicted, **fields):
    return score([mark(Document(text, spans=tuple(gold), **fields), predicted)])


@pytest.mark.parametrize(
    ("predicted", "kinds"),
    [
        (Span(4, 12, "ORG"), ["exact"]),
        (Span(0, 12, "ORG"), ["start"]),
        (Span(4, 8, "ORG"), ["end"]),
        (Span(0, 8, "ORG"), ["both"]),
        (Span(4, 12, "ORG", parts=((4, 6), (9, 12))), ["both"]),
        (Span(4, 12, "PER"), ["label"]),
        (Span(12, 15, "ORG"), ["missed", "spurious"]),
    ],
)
def test_each_error_is_named(predicted, kinds):
    assert [m.kind for m in match([Span(4, 12, "ORG")], [predicted])] == kinds


def test_one_gold_span_pays_for_one_prediction():
    found = report("Acme Ltd", [Span(0, 8, "ORG")], [Span(0, 4, "ORG"), Span(0, 8, "ORG"), Span(0, 8, "ORG")])
    assert found["exact"]["precision"] == found["overlap"]["precision"] == pytest.approx(1 / 3)
    assert found["errors"]["spurious"] == 2


def test_a_greedy_pair_does_not_cost_another_its_match():
    matches = match([Span(0, 10, "A"), Span(10, 20, "A")], [Span(2, 11, "A"), Span(0, 2, "A")])
    assert all(m.found for m in matches)


def test_a_span_in_the_gap_of_a_discontinuous_one_does_not_overlap_it():
    gold = Span(0, 20, "A", parts=((0, 4), (16, 20)))
    assert {m.kind for m in match([gold], [Span(6, 10, "A")])} == {"missed", "spurious"}


def test_a_chain_of_thousands_of_overlaps_is_matched():
    gold, predicted = ([Span(4 * i + shift, 4 * i + shift + 4, "A") for i in range(3000)] for shift in (0, 1))
    assert sum(m.found for m in match(gold, predicted)) == 3000


@pytest.mark.parametrize("label", ["MONEY", "PRICE"])
def test_a_full_stop_changes_the_edge_and_not_the_value(label):
    found = report("Pay $1,200.", [Span(4, 10, label)], [Span(4, 11, label)])
    assert (found["exact"]["f1"], found["overlap"]["f1"]) == (0, 1)
    assert (found["start_accuracy"], found["end_accuracy"], found["value_accuracy"]) == (1, 0, 1)


def test_a_cut_number_has_another_value():
    assert report("Pay $1,200.", [Span(4, 10, "MONEY")], [Span(4, 6, "MONEY")])["value_accuracy"] == 0


def test_given_values_are_compared_although_the_text_is_the_same():
    gold, predicted = Span(0, 10, "DATE", value="2027-04-03"), Span(0, 10, "DATE", value="2027-03-04")
    assert report("03/04/2027", [gold], [predicted])["value_accuracy"] == 0


def test_there_is_no_score_without_data():
    found = report("Acme", [Span(0, 4, "ORG")], [])
    assert (found["exact"]["precision"], found["exact"]["recall"], found["start_accuracy"]) == (None, 0, None)


def test_unread_text_is_unknown_and_a_rejected_span_is_wrong():
    spans = [Span(0, 4, "ORG"), Span(5, 9, "ORG"), Span(10, 14, "ORG")]
    found = report("Acme Bolt Core", spans[:1], spans, rejected=(spans[1],), complete=False)
    assert (found["exact"]["precision"], found["unjudged"]) == (0.5, 1)


def test_scores_agree_with_nervaluate():
    rng = random.Random(1)

    def spans():
        starts = [20 * slot + rng.choice([0, 0, 0, 3]) for slot in range(6) if rng.random() < 0.8]
        return [Span(a, a // 20 * 20 + rng.choice([9, 9, 12]), rng.choice("AAAB")) for a in starts]

    gold, predicted = ([spans() for _ in range(80)] for _ in range(2))
    ours = score(mark(Document("x" * 120, spans=tuple(g)), p) for g, p in zip(gold, predicted, strict=True))
    plain = [
        [[{"label": s.label, "start": s.start, "end": s.end - 1} for s in d] for d in f]
        for f in (gold, predicted)
    ]
    theirs = Evaluator(*plain, tags=["A", "B"], loader="dict").evaluate()["overall"]
    for kind, scheme in (("exact", "strict"), ("overlap", "ent_type")):
        for name in ("precision", "recall", "f1"):
            assert ours[kind][name] == pytest.approx(getattr(theirs[scheme], name))


def test_errors_that_share_documents_widen_the_interval():
    spread, clustered = ratio([9] * 50, [10] * 50), ratio([10] * 45 + [0] * 5, [10] * 50)
    assert spread.value == clustered.value == 0.9
    assert clustered.high - clustered.low > 2.5 * (spread.high - spread.low)


def test_a_spot_check_stands_for_the_spans_that_were_not_checked():
    reviewed = [(f"low-{i}", i < 50, 1.0) for i in range(100)]
    spot_checks = [(f"high-{i}", False, 50.0) for i in range(18)]
    estimate = weighted_share(reviewed + spot_checks)
    assert estimate.value == 0.05
    assert estimate.high > 0.2


def test_a_comparison_lists_what_got_better_and_worse():
    gold = Document("Acme Ltd and Bolt", spans=(Span(0, 8, "ORG"), Span(13, 17, "ORG")))
    before = mark(gold, [Span(0, 4, "ORG"), Span(9, 12, "ORG"), Span(13, 17, "ORG")])
    found = compare([before], [mark(gold, [Span(0, 8, "ORG")])])
    assert [(c.before.kind, c.after and c.after.kind) for c in found.better] == [
        ("end", "exact"),
        ("spurious", None),
    ]
    assert [(c.before.kind, c.after.kind) for c in found.worse] == [("exact", "missed")]
    assert found.gain.value == pytest.approx(2 / 3 - 2 / 5)


def test_agreement_is_measured_on_shared_spans():
    first = [Vote(i, i, "reviewer-a", "accepted" if i < 10 else "rejected") for i in range(30)]
    second = [Vote(i, i, "reviewer-b", "accepted" if i < 12 else "rejected") for i in range(20)]
    (pair,) = agreement(first + second)
    assert (pair.same.value, pair.same.count, pair.kappa) == (0.9, 20, pytest.approx(0.8))
