import pytest
from scipy.stats import binom

from extraction.scoring.metrics.error_bounds import Tally
from extraction.scoring.metrics.trade_offs import trade_off
from extraction.scoring.weights import Case, Evidence


def test_independent_decisions_get_the_exact_binomial_tail():
    cases = [Case(i, 0.9, i < 4) for i in range(300)]
    assert Tally.of(Evidence.of(cases), 0.9).p_value(0.03) == pytest.approx(binom.cdf(4, 300, 0.03))


def test_the_trade_off_runs_from_little_coverage_to_all():
    points = trade_off([Case(i, i / 1000, i < 500) for i in range(1000)])
    assert (points[0].error, points[-1].error, points[-1].coverage) == (0, 0.5, 1)
    assert all(point.upper > point.error for point in points)
