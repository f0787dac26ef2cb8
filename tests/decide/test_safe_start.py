"""Starting from a hint under used feedback, exploring among few items, and a feature whose effect reverses."""

import numpy as np
import pytest

import rueless
from benchmarks.safe_start import exact_hint, rough_hint, rounds_to_recover


@pytest.mark.parametrize("is_steady", [True, False])
def test_an_exact_hint_is_followed_from_the_first_round(is_steady):
    assert exact_hint(0, is_steady) < 1.03


def test_a_rough_hint_is_soon_bettered():
    first, later = np.mean([rough_hint(seed) for seed in range(4)], axis=0)
    assert (first < 0.93, later < 1.0) == (True, True)


def test_the_ups_and_downs_of_the_one_played_item_do_not_make_poor_ones_look_good():
    costs = np.random.default_rng(0).lognormal(np.log([1, 6, 8, 10, 12, 14]), 0.8, (800, 6))
    replay = rueless.replay_decisions(
        rueless.problems.Choose(range(6)).oracle(), costs, policies=["auto"], feedback="used"
    )
    assert replay.policies["auto"].by_round[100:].sum() < 1.1 * costs[100:, 0].sum()


def test_a_reversed_feature_is_soon_learnt_anew():
    assert rounds_to_recover(0, np.positive, before=400) <= 60
