import random
from dataclasses import replace

import pytest
from scipy.stats import binom

from benchmarks.guarantee import WORLDS, review
from extraction.errors import InputError
from extraction.scoring.certificate.error_bounds import Tally
from extraction.scoring.certificate.guarantee import certify, contradicted, shortfall, trade_off
from extraction.scoring.weights import Case, Evidence


def clean(count, per_document=1, low=0.5, high=1.0, wrong=False, chance=1.0, name="d"):
    rng = random.Random(count)
    return [Case((name, i // per_document), rng.uniform(low, high), wrong, chance) for i in range(count)]


def test_independent_decisions_get_the_exact_binomial_tail():
    cases = [Case(i, 0.9, i < 4) for i in range(300)]
    assert Tally.of(Evidence.of(cases), 0.9).p_value(0.03) == pytest.approx(binom.cdf(4, 300, 0.03))


def test_149_clean_decisions_certify_two_percent_and_148_do_not():
    assert certify(clean(149), 0.02).coverage == 1
    assert certify(clean(148), 0.02) is None


@pytest.mark.parametrize(("count", "per_document"), [(200, 1), (300, 1), (600, 3), (2000, 10), (5000, 1)])
def test_a_fully_reviewed_clean_project_certifies_all_of_its_scores(count, per_document):
    cases = clean(count, per_document)
    assert certify(cases, 0.02).threshold == min(case.score for case in cases)


def test_many_spans_in_a_few_documents_certify_nothing():
    assert certify(clean(2000, per_document=100), 0.02) is None


def test_the_threshold_stops_where_the_errors_begin():
    cases = clean(1000, low=0.8) + clean(1000, high=0.8, wrong=True, name="bad")
    assert 0.79 < certify(cases, 0.02).threshold < 0.81


def test_clean_low_scores_say_nothing_of_high_ones_that_nobody_checked():
    cases = clean(1000, high=0.9) + clean(1000, low=0.9, wrong=None, chance=0.02, name="high")
    assert certify(cases, 0.02) is None


def test_the_unreached_end_of_a_queue_is_not_vouched_for():
    cases = [c if c.score > 0.7 else replace(c, wrong=None) for c in clean(1000)]
    certificate = certify(cases, 0.02)
    assert certificate.threshold > 0.69
    assert certificate.release is None


def test_waiting_spans_are_released_when_a_random_part_of_them_was_clean():
    cases = [c if i % 2 else replace(c, wrong=None) for i, c in enumerate(clean(1000))]
    certificate = certify(cases, 0.02)
    assert certificate.release == certificate.threshold


@pytest.mark.parametrize("per_document", [1, 4])
@pytest.mark.parametrize("reviewed", [0, 40])
def test_deciding_the_sample_that_was_asked_for_is_enough(per_document, reviewed):
    cases = clean(4000, per_document, wrong=None)
    cases[:reviewed] = [replace(c, wrong=False) for c in cases[:reviewed]]
    asked = shortfall(cases, 0.02)
    assert asked.sample == asked.decisions_needed < 500
    open_ones = [i for i, c in enumerate(cases) if c.wrong is None and c.score >= asked.floor]
    for i in random.Random(0).sample(open_ones, asked.sample):
        cases[i] = replace(cases[i], wrong=False)
    assert certify(cases, 0.02)


def test_a_small_project_is_told_that_it_needs_more_documents():
    asked = shortfall(clean(30, wrong=None), 0.02)
    assert asked.sample == 30
    assert asked.decisions_needed >= 149
    assert shortfall([], 0.02).decisions_needed >= 149


def test_a_target_below_the_error_seen_is_not_promising():
    cases = [replace(c, wrong=i % 4 == 0) for i, c in enumerate(clean(1000))]
    assert not shortfall(cases, 0.02).promising


def test_spot_checks_contradict_a_promise_only_beyond_chance():
    assert not contradicted([Case(i, 1, i < 3, 0.1) for i in range(100)], 0.02)
    assert contradicted([Case(i, 1, i < 9, 0.1) for i in range(100)], 0.02)
    assert contradicted([Case(i, 1, True, 0.1) for i in range(3)], 0.02)


def test_the_trade_off_runs_from_little_coverage_to_all():
    points = trade_off(clean(500, low=0.8) + clean(500, high=0.8, wrong=True, name="bad"))
    assert (points[0].error, points[-1].error, points[-1].coverage) == (0, 0.5, 1)
    assert all(point.upper > point.error for point in points)


@pytest.mark.parametrize("target", [(0, 0.95), (2, 0.95), (0.02, 95), (float("nan"), 0.95)])
def test_a_target_must_be_a_share(target):
    with pytest.raises(InputError, match="is a share"):
        certify([], *target)


@pytest.mark.parametrize("name", ["errors at the top", "5.2% of documents"])
def test_a_world_in_which_no_threshold_is_safe_is_rarely_certified(name):
    import numpy as np

    world = next(w for w in WORLDS if w.name.startswith(name))
    found = [certify(review(world, np.random.default_rng(seed)), world.max_error) for seed in range(20)]
    assert sum(map(bool, found)) <= 2
