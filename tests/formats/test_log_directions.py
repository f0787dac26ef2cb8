"""The two directions of a pair in a raw log."""

import numpy as np
import pandas as pd
import pytest

import rueless


def log(there, back):
    days = pd.date_range("2026-01-01", periods=len(there))
    ways = [("a", "b", there), ("b", "a", back), ("b", "c", 4.0), ("c", "b", 4.0)]
    return pd.concat(pd.DataFrame({"time": days, "source": a, "target": b, "cost": costs}) for a, b, costs in ways)


def test_directions_that_always_differ_are_refused_until_they_are_directed():
    with pytest.raises(rueless.InputError, match=r"'a' to 'b' costs 1 .* 'b' to 'a' costs 9\. Pass --directed"):
        rueless.read_costs(table := log([1] * 3, [9] * 3), every="day")
    assert rueless.read_costs(table, every="day", directed=True).costs[0].tolist() == [1, 9, 4, 4]


def test_a_difference_shows_through_noise():
    rng = np.random.default_rng(0)
    with pytest.raises(rueless.InputError, match="--directed"):
        rueless.read_costs(log(rng.normal(10, 3, 40), rng.normal(16, 3, 40)), every="week")


def test_noise_rounding_and_a_slight_difference_are_averaged():
    rng = np.random.default_rng(0)
    noisy = [rng.lognormal(2, 0.5, (2, size)) for size in (1, 2, 3, 10, 100)]
    for there, back in [*noisy, ([5] * 3, [6] * 3), ([0] * 3, [0] * 3), rng.normal([[10], [11]], 3, (2, 1000))]:
        costs = rueless.read_costs(log(there, back), every="day").costs
        assert costs[:, 0] == pytest.approx(np.add(there, back) / 2)
