import random
from collections import Counter

import pytest

from extraction.errors import InputError
from extraction.scoring.sample import bounds, trust
from extraction.scoring.sample.bounds import Step
from extraction.scoring.sample.planning import Sample
from tests.simulation.sampling import World, walk


def step(exposure, series=1, **tallies):
    return Step(series, exposure, **{name: Counter(lots) for name, lots in tallies.items()})


def test_all_series_together_take_no_more_than_the_risk():
    assert 0.0499 < sum(bounds.risk_of(series) for series in range(1, 10_000)) <= 0.05


def test_the_wrong_answers_are_taken_to_be_the_least_exposed():
    sample = Sample([step({1: 0.1, 2: 0.01})])
    assert [sample.most_wrong(pile) for pile in ({1: 1000}, {2: 1000}, {1: 1000, 2: 100, 3: 7})] == [
        42,
        423,
        139,
    ]


def test_an_unanswered_check_costs_no_less_than_a_wrong_one():
    wrong, waiting, missed = (
        Sample([step({1: 0.1}, **{name: {1: 2}})]).most_wrong({1: 1000})
        for name in ("wrong", "waiting", "missed")
    )
    assert wrong + 2 == waiting == missed


def test_a_failed_trial_does_not_spoil_what_was_shown_before_or_in_another_series():
    steps = [step({1: 0.1}), step({2: 0.1}, wrong={2: 30}), step({3: 0.2}, series=2)]
    assert [Sample(steps).most_wrong(pile) for pile in ({1: 1000}, {1: 1000, 3: 1000})] == [42, 75]


@pytest.mark.parametrize("later", [{"wrong": {1: 20}}, {"corrected": {1: 60}}])
def test_later_knowledge_counts_against_a_bound(later):
    assert (
        Sample([step({1: 0.1}), step({1: 0.1} if "wrong" in later else {}, **later)]).most_wrong({1: 1000})
        > 100
    )


def test_a_step_survives_the_trail():
    own = step({1: 0.25}, right={1: 3}, missed={1: 1})
    assert Step.from_json(own.as_json()) == own


@pytest.mark.parametrize(("limit", "most"), [(0.05, 100), (0.02, 240)])
@pytest.mark.parametrize("size", [250, 500, 1000, 20_000])
def test_a_flawless_source_earns_its_limit_and_one_at_twice_that_does_not(limit, most, size):
    flawless, poor = World(random.Random(0), limit), World(random.Random(0), limit)
    flawless.bring(size, 0, "waiting")
    poor.bring(size, 2 * limit, "waiting")
    assert (flawless.try_the_source() <= most, poor.try_the_source()) == (True, None)


def test_a_band_is_not_trusted_on_the_strength_of_a_pile_from_which_people_took_its_answers():
    sample, evidence = Sample([step({1: 0.1, 2: 0.1}, right={1: 300, 2: 2})]), trust.Evidence()
    evidence.unseen[0.99][1], evidence.unseen[0.6][2] = 3000, 20
    evidence.batches = [
        trust.Tally(Counter({0.99: 300, 0.6: 700}), Counter({0.6: 400}), Counter({0.99: 3000, 0.6: 20}))
    ]
    assert trust.earned(evidence, sample, 0.05) == 0.99


@pytest.mark.parametrize(
    ("undecided", "wrong", "threshold"), [(0, 10, 0.7), (0, 90, 0.99), (5000, 90, 0.7), (0, 300, 0.99)]
)
def test_held_out_answers_earn_a_threshold_by_the_share_that_each_band_has(undecided, wrong, threshold):
    held_out = trust.Tally(Counter({0.99: 1000, 0.7: 200}), Counter({0.7: wrong}), Counter({0.99: undecided}))
    assert trust.earned(trust.Evidence(held_out=held_out), Sample([]), 0.05) == threshold


def test_a_long_clean_record_does_not_hide_a_fresh_change():
    assert trust.turn_in([n % 40 == 0 for n in range(5000)], 0.05) is None
    assert trust.turn_in([False] * 5000 + [n % 3 == 0 for n in range(30)], 0.05) == (5, 13)


@pytest.mark.parametrize("target", [(0, 0.95), (2, 0.95), (0.02, 95), (float("nan"), 0.95)])
def test_a_target_must_be_a_share(target):
    with pytest.raises(InputError, match="is a share"):
        bounds.check_target(*target)


@pytest.mark.slow
def test_few_walks_near_the_limit_ever_show_a_false_statement_and_clean_ones_end_with_a_number():
    assert sum(walk(seed)[0] for seed in range(40)) <= 4
    assert sum(walk(seed, clean=True)[2] for seed in range(20)) >= 15
