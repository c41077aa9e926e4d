from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.guarantee import WORLDS, certificates
from extraction.errors import InputError
from extraction.scoring.certificate.error_bounds import Tally
from extraction.scoring.certificate.plan import propose
from extraction.scoring.certificate.stock import Stock
from extraction.scoring.certificate.trade_offs import contradicted, trade_off
from extraction.scoring.weights import Case, Evidence


def part(documents, spans=1, low=0.5, high=1.0, answer="right", batch=0):
    return documents, spans, low, high, answer, batch


def stock(*parts):
    """Each part is some documents that are alike. `answer` is right, wrong or None."""
    rng, rows, document = np.random.default_rng(0), [], 0
    for documents, spans, low, high, answer, batch in parts:
        for document in range(document + 1, document + 1 + documents):  # noqa: B020
            for score in rng.uniform(low, high, spans):
                marks = (answer == "right", answer == "wrong", False)
                rows.append((len(rows), document, batch, 60 * spans, score, score, *marks))
    return Stock(*map(np.array, zip(*rows, strict=True)))


def certificate(*parts, max_error=0.02):
    return propose(stock(*parts), max_error).certificate


def decide(spans, keys):
    asked = np.isin(spans.key, keys)
    return replace(spans, right=spans.right | asked, drawn=spans.drawn | asked)


@pytest.mark.parametrize(("documents", "spans"), [(200, 1), (200, 3), (200, 10), (5000, 1)])
def test_a_clean_project_that_was_decided_in_full_certifies_all_of_its_scores(documents, spans):
    found = certificate(part(documents, spans))
    assert (found.coverage, found.decisions) == (1, documents * spans)


def test_too_few_documents_certify_nothing_however_many_spans_they_hold():
    assert certificate(part(148)) is None
    assert certificate(part(40, 100)) is None


@pytest.mark.parametrize("answer", ["right", "wrong", None])
def test_one_long_document_neither_undoes_a_certificate_nor_is_covered_by_it(answer):
    found = certificate(part(300), part(1, 20, answer=answer))
    assert found.decisions == 300
    assert found.reach.covered(60, [0.9]) == [True]
    assert found.reach.covered(60, [0.6, 0.9]) == [False, True]
    assert not any(found.reach.covered(60, [0.9] * 20) + found.reach.covered(900, [0.9]))


def test_the_reach_of_routing_is_the_reach_that_was_tested():
    spans = stock(*(part(20, size) for size in (1, 1, 2, 3, 5)), part(1, 7), part(1, 40))
    reach = spans.reach()
    routed = [
        covered
        for first, size in zip(*spans.documents(), strict=True)
        for covered in reach.covered(spans.length[first], spans.raw[first : first + size].tolist())
    ]
    assert 0 < sum(routed) < len(spans) - 40
    assert spans.key[routed].tolist() == spans.within(reach).key.tolist()


def test_the_threshold_stops_where_the_errors_begin():
    found = certificate(part(1000, low=0.8), part(1000, high=0.8, answer="wrong"))
    assert 0.79 < found.threshold < 0.81


def test_clean_low_scores_say_nothing_of_high_ones_that_nobody_checked():
    assert certificate(part(1000, high=0.9), part(1000, low=0.9, answer=None)) is None


def test_a_queue_that_was_left_unfinished_is_no_evidence():
    assert certificate(part(600), part(400, answer=None)) is None


def test_a_later_import_takes_no_evidence_away_until_it_looks_worse():
    earlier, later = part(300), part(3000, answer=None, batch=1)
    assert certificate(earlier, later).release is not None
    assert certificate(earlier, later, part(10, answer="wrong", batch=1)) is None


def test_what_is_left_after_people_took_the_best_is_not_released():
    found = certificate(part(3000), part(5, answer=None))
    assert (found.coverage, found.release) == (1, None)


@pytest.mark.parametrize("spans", [1, 4])
@pytest.mark.parametrize("reviewed", [0, 40])
def test_deciding_the_sample_that_was_asked_for_is_enough(spans, reviewed):
    pile = stock(part(reviewed, spans), part(1000, spans, answer=None))
    asked = propose(pile, 0.02).shortfall
    assert len(asked.checks) == asked.decisions_needed < 220
    found = propose(decide(pile, asked.checks), 0.02, draws=[asked.draw]).certificate
    assert (found.coverage, found.release) == (1, found.threshold)


def test_a_recorded_sample_stays_evidence_when_documents_are_added():
    asked = propose(stock(part(1000, answer=None)), 0.02).shortfall
    grown = decide(stock(part(1000, answer=None), part(5000, answer=None, batch=1)), asked.checks)
    assert propose(grown, 0.02, draws=[asked.draw]).certificate


def test_a_small_project_is_told_that_it_needs_more_documents():
    asked = propose(stock(part(30, answer=None)), 0.02).shortfall
    assert len(asked.checks) == 30
    assert asked.decisions_needed >= 149


def test_a_target_below_the_error_seen_is_not_promising():
    assert not propose(stock(part(750), part(250, answer="wrong")), 0.02).shortfall.promising


@pytest.mark.parametrize("name", ["the same, in samples", "5.1% of documents"])
def test_trying_again_and_again_certifies_an_unsafe_world_no_more_often_than_stated(name):
    world = replace(next(w for w in WORLDS if w.name.startswith(name)), documents=240)
    passes = [any(certificates(world, np.random.default_rng(seed))) for seed in range(200)]
    assert 0 < np.mean(passes) <= 0.05


def test_independent_decisions_get_the_exact_binomial_tail():
    cases = [Case(i, 0.9, i < 4) for i in range(300)]
    assert Tally.of(Evidence.of(cases), 0.9).p_value(0.03) == pytest.approx(binom.cdf(4, 300, 0.03))


def test_spot_checks_contradict_a_promise_only_beyond_chance():
    assert not contradicted([Case(i, 1, i < 3, 0.1) for i in range(100)], 0.02)
    assert contradicted([Case(i, 1, i < 9, 0.1) for i in range(100)], 0.02)
    assert contradicted([Case(i, 1, True, 0.1) for i in range(3)], 0.02)


def test_the_trade_off_runs_from_little_coverage_to_all():
    points = trade_off([Case(i, i / 1000, i < 500) for i in range(1000)])
    assert (points[0].error, points[-1].error, points[-1].coverage) == (0, 0.5, 1)
    assert all(point.upper > point.error for point in points)


@pytest.mark.parametrize("target", [(0, 0.95), (2, 0.95), (0.02, 95), (float("nan"), 0.95)])
def test_a_target_must_be_a_share(target):
    with pytest.raises(InputError, match="is a share"):
        propose(stock(part(1)), *target)
