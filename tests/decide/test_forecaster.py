"""The learned forecaster, and the features that it takes."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

import rueless
from rueless.decide.forecasting import sample
from rueless.decide.forecasting.columns import Columns, numbered
from rueless.decide.forecasting.ridge import FadingRidge
from rueless.decide.forecasting.stack import Stack

DIM = 12
ORACLE = rueless.problems.Choose([f"item {number}" for number in range(DIM)], k=2).oracle()


def driven(rounds, effect=lambda load: load, seed=0):
    """Costs that follow a feature by item, and that feature."""
    random = np.random.default_rng(seed)
    load = random.normal(size=(rounds, DIM))
    return 10 + effect(load) + 0.7 * random.normal(size=load.shape), load


def auto(costs, oracle=ORACLE, **options):
    return rueless.replay_decisions(oracle, costs, policies=["auto"], **options).policies["auto"]


@pytest.mark.parametrize("feedback", ["full", "used", "total"])
def test_a_feature_in_any_unit_lowers_the_cost(feedback):
    costs, load = driven(300)
    ours = auto(costs, feedback=feedback, features={"load": 5e4 + 1e3 * load}).by_round[150:].mean()
    best = np.take_along_axis(costs, load.argsort(axis=1)[:, :2], axis=1).sum(axis=1)[150:].mean()
    assert ours - best < 0.3 * (20 - best)


@pytest.mark.parametrize("forecaster", ["auto", KNeighborsRegressor(20)])
def test_the_trees_or_a_regressor_find_what_no_line_fits(forecaster):
    costs, load = driven(200, lambda load: 3 * np.abs(load))
    ours, linear = (auto(costs, features={"load": load}, forecaster=each) for each in (forecaster, Ridge()))
    assert ours.by_round[100:].mean() < linear.by_round[100:].mean() - 0.5
    assert ours.ratio_regret <= ours.bound


@pytest.mark.parametrize("feedback", ["full", "used"])
@pytest.mark.parametrize("spelt", [float, lambda is_wet: "wet" if is_wet else "dry"])
def test_a_feature_of_the_whole_round_may_affect_one_item(spelt, feedback):
    random = np.random.default_rng(0)
    rain = random.random(200) < 0.4
    costs = np.column_stack([10 + 30 * rain, np.full(200, 25)]) + random.normal(size=(200, 2))
    oracle = rueless.problems.Choose(["bike", "bus"]).oracle()
    ours = auto(costs, oracle, features={"rain": list(map(spelt, rain))}, feedback=feedback)
    assert ours.by_round[100:].sum() < 1.05 * costs[100:].min(axis=1).sum()


@pytest.mark.parametrize("sense", ["min", "max"])
def test_a_decision_carries_its_forecast_in_the_users_units(sense):
    oracle = rueless.problems.Choose(range(DIM), sense=sense).oracle()
    (costs, load), decider, forecasts = driven(150), rueless.Decider(oracle), []
    for row, known in zip(costs, load, strict=True):
        decider.tell(decision := decider.ask(features={"load": known}), row)
        forecasts.append(decision.forecast)
    assert forecasts[0] is None
    assert np.sqrt(np.mean((np.array(forecasts[100:]) - 10 - load[100:]) ** 2)) < 0.3
    for policy, expected in (("last", [3.0] * DIM), ("mirror", None)):
        (decider := rueless.Decider(oracle, policy=policy)).observe([3] * DIM)
        np.testing.assert_equal(decider.ask().forecast, expected)


def played(costs, features, delays, feedback):
    """Each round's forecast and mixture, with each tell as late as ``delays`` say."""
    decider, due, found = rueless.Decider(ORACLE, feedback=feedback), {}, []
    for round, row in enumerate(costs):
        known = {name: values[round] for name, values in features.items()}
        decision = decider.ask(time=date(2026, 1, 1) + timedelta(round), features=known)
        found.append((decision.forecast, decision.mixture.mean))
        told = row if feedback == "full" else np.where(decision.vector, row, np.nan)
        due.setdefault(round + delays[round], []).append((decision, told))
        for each in due.pop(round, ()):
            decider.tell(*each)
    return found


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.integers(1, 55), st.sampled_from([0, 4]), st.sampled_from(["full", "used"]))
def test_nothing_that_comes_later_changes_an_earlier_decision(seed, cut, most_delay, feedback):
    random = np.random.default_rng(seed)
    (costs, load), (other_costs, other_load) = driven(60, seed=seed), driven(60, seed=seed + 1)
    delays, weather = random.integers(most_delay + 1, size=60), random.choice(["sun", "rain", "snow"], (2, 60))
    is_untold, is_later = np.arange(60) + delays >= cut, np.arange(60) > cut
    changed = {"load": np.where(is_later[:, None], other_load, load), "sky": np.where(is_later, *weather)}
    ours = played(costs, {"load": load, "sky": weather[1]}, delays, feedback)
    theirs = played(np.where(is_untold[:, None], 3 * other_costs, costs), changed, delays, feedback)
    np.testing.assert_equal(ours[: cut + 1], theirs[: cut + 1])
    assert not np.array_equal(ours[-1][0], theirs[-1][0])


def test_changing_an_array_after_the_ask_changes_nothing():
    (costs, load), shared = driven(40), np.empty(DIM)
    reusing, copying = rueless.Decider(ORACLE), rueless.Decider(ORACLE)
    for row, known in zip(costs, load, strict=True):
        shared[:] = known
        decision, shared[:] = reusing.ask(features={"load": shared}), row
        reusing.tell(decision, row)
        copying.tell(other := copying.ask(features={"load": known}), row)
        np.testing.assert_equal(decision.forecast, other.forecast)


@pytest.mark.parametrize(
    "leak", [lambda costs: costs, lambda costs: -np.log(costs), lambda costs: costs[:, 3], lambda costs: costs.round(1)]
)
def test_a_feature_that_gives_the_cost_away_draws_a_note(leak):
    costs, load = driven(80)
    replay = rueless.replay_decisions(ORACLE, costs, features={"load": load, "paid": leak(costs)}, policies=["auto"])
    (note,) = [note for note in replay.notes if "same round's cost" in note]
    assert "'paid'" in note
    decider = rueless.Decider(ORACLE)
    with pytest.warns(rueless.RuelessWarning, match="'paid'") as caught:
        [decider.observe(row, features={"paid": each}) for row, each in zip(costs, leak(costs), strict=True)]
    assert len(caught) == 1


def test_features_may_be_missing_and_may_come_later():
    (costs, load), decider = driven(120), rueless.Decider(ORACLE)
    for round, row in enumerate(costs):
        known = {"load": dict(zip(ORACLE.items[1:], load[round, 1:], strict=True))} if round >= 40 else {}
        known |= {"sky": None if round % 2 else "sun"} if round < 10 else {}
        decider.tell(decision := decider.ask(features=known), row)
    assert np.corrcoef(decision.forecast[1:], load[-1, 1:])[0, 1] > 0.9
    assert decider.notes == ["The features lack 195 values, in 'sky', 'load'. The forecast does without them."]


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ([1, 2], "name and its value"),
        (pd.DataFrame({"load": [1.0]}), "name and its value"),
        ({3: 1.0}, "name of its own"),
        ({"load": [1, 2]}, "It has 2 values"),
        ({"load": {"item 99": 1}}, "unknown"),
        ({"load": "high"}, "has been a number so far"),
        ({"new": [*range(DIM - 1), "n/a"]}, "'n/a' among numbers"),
        ({"new": np.inf}, "finite"),
        ({"new": np.full(DIM, np.inf)}, "finite"),
        ({"new": 10**400}, "finite"),
        ({"new": np.ones((DIM, 2))}, "neither a number nor a category"),
        ({"new": date(2026, 1, 1)}, "neither a number nor a category"),
        ({f"feature {number}": 1 for number in range(100)}, "at most 100"),
    ],
)
def test_bad_features_are_refused_and_open_no_round(features, message):
    decider = rueless.Decider(ORACLE)
    decider.observe(np.ones(DIM), features={"load": 1.0})
    with pytest.raises(rueless.InputError, match=message):
        decider.ask(features=features)
    assert (decider.ask(features={"load": 2, "new": "word"}).id, decider.notes) == ("d1", [])


@pytest.mark.parametrize("forecaster", ["trees", Ridge, object()])
def test_an_unknown_forecaster_is_refused(forecaster):
    with pytest.raises(rueless.InputError, match="forecaster"):
        rueless.Decider(ORACLE, forecaster=forecaster)


def test_features_that_nothing_uses_draw_a_note():
    costs, load = driven(12)
    assert "not used" in rueless.replay_decisions(ORACLE, costs, features={"load": load}, forecaster="quick").notes[-1]


@pytest.mark.filterwarnings("ignore::rueless.RuelessWarning")
@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from(["full", "used", "total"]))
def test_the_forecast_stays_finite_on_costs_and_features_of_any_size(seed, feedback):
    random = np.random.default_rng(seed)

    def wild():
        values = random.choice([0, 1, random.normal()], (50, DIM)) + random.integers(2) * random.normal(size=(50, DIM))
        values *= 10.0 ** random.choice([-200, -20, 0, 0, 90], random.choice([(1, 1), (50, 1), (1, DIM)]))
        return np.repeat(values[::25], 25, axis=0) if random.random() < 0.2 else values

    decider = rueless.Decider(ORACLE, feedback=feedback, period=3)
    has_seen_a_cost = False
    for row, load, heat in zip(wild(), wild(), wild(), strict=True):
        decision = decider.ask(features={"load": load, "heat": heat[0]})
        if has_seen_a_cost:
            assert decision.forecast.shape == (DIM,)
            assert np.isfinite(decision.forecast).all()
        else:
            assert decision.forecast is None
        decider.tell(decision, row @ decision.vector if feedback == "total" else row)
        has_seen_a_cost = True


def test_very_many_items_take_a_cheaper_path_that_still_uses_features():
    random, oracle = np.random.default_rng(0), rueless.problems.Choose(range(10_001)).oracle()
    load = random.normal(size=(15, 10_001))
    costs = 10 + load + random.normal(size=load.shape)
    replay = rueless.replay_decisions(oracle, costs, features={"load": load}, policies=["forecast"])
    assert replay.policies["forecast"].by_round[8:].mean() < 8
    assert "cheaper method" in replay.notes[-1]


def test_the_fading_ridge_is_a_weighted_ridge():
    random, ridge = np.random.default_rng(0), FadingRidge.unfitted(0.9, 2, 1)
    inputs, targets, importance = random.normal(size=(8, 3, 5)), random.normal(size=(8, 5, 2)), random.random((8, 5))
    for each, target, weights in zip(inputs, targets, importance, strict=True):
        ridge = ridge.plus(numbered("input", each), target, weights)
    fading = 0.9 ** np.arange(7, -1, -1)
    cases, weights = np.concatenate(inputs, axis=1).T, (importance * fading[:, None]).ravel()
    sizes = np.sqrt(weights @ cases**2 / fading.sum())
    theirs = Ridge(2.0, fit_intercept=False).fit(cases / sizes, np.concatenate(targets), weights)
    ours = ridge.solved(np.array([[2.0]])).predict(numbered("input", cases.T))[0]
    np.testing.assert_allclose(ours, theirs.predict(cases / sizes))


def test_the_stack_finds_the_best_weights_that_add_up_to_one(monkeypatch):
    monkeypatch.setattr("rueless.decide.forecasting.stack._PRIOR_ROUNDS", 0.0)
    random = np.random.default_rng(0)
    errors = random.normal(size=(5, 5)) @ random.normal(size=(5, 40)) + 3 * random.normal(size=40)
    adds_up = {"type": "eq", "fun": lambda weights: weights.sum() - 1}
    best = minimize(lambda w: np.mean((w @ errors) ** 2), np.full(5, 0.2), bounds=[(0, 1)] * 5, constraints=adds_up)
    np.testing.assert_allclose(Stack.unfitted(5).plus(errors, np.ones(40)).weights, best.x, atol=1e-3)


def test_the_sample_is_bounded_and_keeps_the_weighted_mean(monkeypatch):
    monkeypatch.setattr(sample, "_MOST_CASES", 2_000)
    monkeypatch.setattr(sample, "_LIFETIME", 100)
    random, cases = np.random.default_rng(0), sample.CaseSample(0)
    weights = random.exponential(size=(600, 50))
    targets = np.log(weights) + np.arange(600)[:, None] / 100
    for target, weight in zip(targets, weights, strict=True):
        cases = cases.plus(Columns(("input",), target[None]), target, weight)
        assert cases.size <= 2_500
    _, kept, kept_weights = cases.merged().training_set()
    expected = np.average(targets, weights=weights * np.exp(np.arange(600) / 100)[:, None])
    assert np.average(kept, weights=kept_weights) == pytest.approx(expected, abs=0.08)
