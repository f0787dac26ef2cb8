"""A missing feature is not read as 0, and only a feature that gives the costs away is called a leak."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

import rueless
from rueless.decide.rounds.feature_watch import FeatureWatch

ITEMS = 12


@pytest.mark.parametrize("is_by_item", [False, True])
@pytest.mark.parametrize(
    "options", [{}, {"forecaster": DecisionTreeRegressor(max_depth=4, random_state=0)}, {"feedback": "used"}], ids=str
)
def test_a_feature_that_is_missing_for_the_first_time_has_no_zero_point(options, is_by_item):
    random = np.random.default_rng(0)
    heat = random.integers(0, 30, (90, ITEMS if is_by_item else 1)).astype(float)
    costs = 20 + 8 * (heat > 22) * (-1) ** np.arange(ITEMS) + random.normal(size=(90, ITEMS))

    def forecasts(zero):
        decider = rueless.Decider(rueless.problems.Choose(range(ITEMS)).oracle(), policy="forecast", **options)
        for row, values in zip(costs, heat + zero, strict=True):
            decider.observe(row, features={"heat": values.squeeze()})
        some = np.where(np.arange(ITEMS) % 2, np.nan, zero + 25) if is_by_item else None
        return [decider.ask(features=each).forecast for each in (None, {"heat": some})]

    np.testing.assert_allclose(forecasts(273), forecasts(-1000), atol=1e-6)


def first_warning(features, costs):
    watch = FeatureWatch()
    for round, (values, row) in enumerate(zip(features, costs, strict=True), 1):
        watch = watch.given({"x": values}).told({"x": values}, row)
        if watch.leaks():
            return round
    return None


@pytest.mark.parametrize(
    ("costs", "features"),
    [("prices_de", "prices_de_features"), ("prices_pjm", "prices_pjm_features"), ("energy_values", "energy_features")],
)
def test_real_forecasts_are_no_leak_early_or_late_but_the_costs_themselves_are(data, costs, features):
    costs = pd.read_csv(data / f"costs/{costs}.csv", index_col=0)
    table = pd.read_csv(data / f"costs/{features}.csv", index_col=[0, 1]).unstack()
    for name in table.columns.levels[0]:
        values = table[name].loc[costs.index, costs.columns].to_numpy(float)
        assert first_warning(values, costs.to_numpy()) is None
        for start in range(0, 700, 50):
            assert first_warning(values[start : start + 20], costs.to_numpy()[start : start + 20]) is None
    costs = costs.to_numpy()
    assert first_warning(1.19 * costs + 3, costs) == 1 + np.ceil(8 + 48 / costs.shape[1])
    assert first_warning(costs.round(1), costs) is not None
    assert first_warning(costs[:, 8], costs) < 60


def test_a_good_forecast_of_costs_that_move_together_is_no_leak():
    random = np.random.default_rng(0)
    costs = 50 + 10 * random.normal(size=(200, 1)) + random.normal(size=(200, 24))
    assert first_warning(costs + 3 * random.normal(size=(200, 1)), costs) is None
    assert first_warning(costs, costs) == 11
