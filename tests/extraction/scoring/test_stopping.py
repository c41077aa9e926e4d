import numpy as np
import pytest

from benchmarks.inspections import inspect, worlds
from extraction.scoring.certificate.stopping import Answer, StoppingRule


@pytest.mark.parametrize("limit", [0.02, 0.1])
def test_over_1000_runs_a_bad_pile_rarely_passes_and_a_good_one_mostly_does(limit):
    for name, pile in worlds(limit):
        passed, _ = inspect(pile, limit, 1000)
        if pile.mean() > limit:
            assert passed <= 0.05, name
        elif pile.mean() <= limit / 4:
            assert passed >= 0.9, name


def test_a_flawless_pile_of_any_size_passes_2_percent_within_220_checks():
    assert all(inspect(np.zeros(size, dtype=bool), 0.02, 1) <= (1, 220) for size in (1, 50, 400, 10**6))


def test_a_missing_answer_never_hastens_a_pass():
    rule = StoppingRule.fresh(5000, 0.05, 0.04)
    needed = rule.passes_at[0]
    assert rule.standing([Answer.RIGHT] * needed).state == "passed"
    assert rule.standing([Answer.WAITING] + [Answer.RIGHT] * needed).state == "open"
