"""Ranges, scenarios, the runner-up, and what a solver is shown."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rueless
from benchmarks.datasets import history
from benchmarks.sureness import range_figures
from rueless.decide.outlook.errors import central_range
from rueless.problems import Choose
from rueless.replay.player import revealed

MEANS, SPREADS = np.array([10.0, 11, 12, 13, 30]), np.array([0.4, 1, 2, 0.7, 5])


def steady(rounds, shared=0.0):
    random = np.random.default_rng(0)
    noise = np.sqrt(1 - shared) * random.normal(size=(rounds, 5)) + np.sqrt(shared) * random.normal(size=(rounds, 1))
    return MEANS + SPREADS * noise


def taught(costs, sense="min", **options):
    decider = rueless.Decider(Choose([*"abcde"], k=2, sense=sense).oracle(), forecaster="quick", **options)
    for told in costs:
        decider.observe(told)
    return decider


@pytest.mark.parametrize("sense", ["min", "max"])
def test_a_range_is_near_the_true_one_for_each_item_and_for_the_decision(sense):
    decider = taught(steady(600), sense)
    widths = []
    for told in steady(700)[600:]:
        outlook = decider.predict()
        widths.append([outlook.high - MEANS, MEANS - outlook.low])
        decider.observe(told)
    assert np.mean(widths, axis=0) / SPREADS == pytest.approx(np.full((2, 5), 1.645), rel=0.2)
    decision = decider.ask()
    low, high = decision.interval
    assert low < decision.vector @ MEANS < high
    # One round's scales are a noisy estimate.
    assert high - low == pytest.approx(3.29 * np.linalg.norm(decision.vector * SPREADS), rel=0.4)


@pytest.mark.parametrize("feedback", ["full", "used", "total"])
def test_nine_totals_in_ten_lie_in_the_decisions_range(feedback):
    found = range_figures(Choose(range(5), k=2).oracle(), steady(500, shared=0.5), feedback)
    assert 0.86 < found["totals held"] < 0.94
    assert found["alerts"] == ""


@pytest.mark.parametrize("shared", [0.0, 0.9])
def test_scenarios_move_together_as_the_costs_do(shared):
    outlook = taught(steady(400, shared)).predict()
    scenarios = outlook.scenarios(300)
    assert np.corrcoef(scenarios.T)[np.triu_indices(5, 1)].mean() == pytest.approx(shared, abs=0.08)
    assert np.array_equal(scenarios, outlook.scenarios(300))


def test_a_range_is_absent_until_there_are_errors_to_take_it_from():
    assert taught([]).predict().mean is None
    early = taught(steady(15))
    outlook = early.predict()
    assert (outlook.low, outlook.high, early.ask().interval) == (None, None, None)
    assert outlook.mean == pytest.approx(MEANS, rel=0.25)
    with pytest.raises(rueless.InputError, match="errors in 20 rounds"):
        outlook.scenarios(10)
    assert taught(steady(25)).predict().low is not None
    assert taught(steady(25), policy="mirror").ask().interval is None


def test_predicting_opens_no_round_calls_no_solver_and_agrees_with_the_ask():
    decider, twin = taught(steady(30)), taught(steady(30))
    outlook = decider.predict(hint={"a": 50})
    assert decider.summary().solver_calls == 0
    ours, theirs = decider.ask(hint={"a": 50}), twin.ask(hint={"a": 50})
    assert (ours.id, ours.interval) == (theirs.id, theirs.interval)
    assert np.array_equal(outlook.mean, ours.forecast)


def test_costs_that_cannot_be_negative_have_no_negative_range_or_scenario():
    decider = rueless.Decider(Choose([*"ab"], domain="nonnegative").oracle(), forecaster="quick")
    for told in np.random.default_rng(0).lognormal(0, 2, (80, 2)):
        decider.observe(told)
    outlook = decider.predict()
    assert min(outlook.low.min(), outlook.scenarios(80).min(), decider.ask().interval[0]) >= 0


@given(st.integers(20, 200), st.integers(0, 100))
def test_the_ends_are_the_quantiles_that_leave_a_twentieth_beyond_each(count, seed):
    values = np.random.default_rng(seed).normal(size=(count, 1))
    padded = np.vstack([values, [[np.nan]] * 3])
    assert central_range(padded) == pytest.approx(np.quantile(values, [0.05, 0.95], axis=0, method="weibull"))


def test_the_runner_up_is_the_best_other_answer_so_far_and_takes_no_call():
    answers = []

    def solve(weights):
        answers.append(np.isin(range(5), np.argsort(weights)[:2]))
        return answers[-1]

    decider, named = rueless.Decider(rueless.Oracle(solve, items=[*"abcde"], ratio=1), policy="last"), 0
    for round, told in enumerate(steady(20)):
        decision = decider.ask()
        assert len(answers) == round + 1
        others = [each @ decision.forecast for each in answers if round and (each != decision.vector).any()]
        if others:
            other, named = decision.runner_up, named + 1
            assert other.extra == pytest.approx(min(others) - decision.vector @ decision.forecast)
            assert list(other.items) == list(itertools.compress("abcde", other.solution))
        else:
            assert decision.runner_up is None
        decider.tell(decision, told)
    assert named > 10
    assert "a" not in getattr(decider.ask(closed=["a"]).runner_up, "items", ())


@pytest.mark.parametrize("policy", ["auto", "mirror", "forecast", "average", "perturbed", "mirror-fixed"])
@pytest.mark.parametrize("unit", [1e-4, 1e4])
def test_a_solver_sees_weights_on_the_scale_of_one_round(policy, unit):
    seen, costs = [], unit * np.random.default_rng(0).uniform(1, 2, (80, 4))

    def solve(weights):
        seen.append(np.abs(weights).max())
        return np.eye(4)[weights.argmin()]

    decider = rueless.Decider(rueless.Oracle(solve, dim=4, ratio=1, radius=1), policy=policy, horizon=80)
    decider.tell(decider.ask(), costs[0])
    seen.clear()
    for told in costs[1:]:
        decider.tell(decider.ask(), told)
    decider.summary()
    assert 0.1 * unit < np.median(seen) <= max(seen) < 2.5 * unit


@pytest.mark.parametrize("feedback", ["full", "used", "total"])
def test_a_solver_that_takes_the_forecast_gets_it_in_real_units_and_only_its_fresh_answer_is_played(feedback):
    calls = []

    def solve(weights, forecast):
        calls.append((forecast.copy(), np.eye(5)[len(calls) % 5]))
        return calls[-1][1]

    oracle = rueless.Oracle(solve, dim=5, ratio=1, radius=1, sense="max", takes_forecast=True)
    decider = rueless.Decider(oracle, feedback=feedback, forecaster="quick")
    for round, told in enumerate(steady(40)):
        decision = decider.ask(hint=MEANS)
        assert np.array_equal(calls[-1][0], decision.forecast if round else MEANS)
        assert np.array_equal(calls[-1][1], decision.vector)
        decider.tell(decision, revealed(feedback, told, decision.vector))
    assert calls[-1][0] == pytest.approx(MEANS, rel=0.3)
    assert decider.summary().bound is None


@pytest.mark.slow
@pytest.mark.parametrize(("name", "most"), [("prices_de", 0.66), ("seattle12", 0.92)])
def test_the_ranges_hold_on_real_costs(data, name, most):
    oracle, told = history(data, name)
    found = range_figures(oracle, told.filled(), "full", told.period)
    assert 0.87 < found["items held"] < 0.93 > found["totals held"] > 0.87
    assert found["interval score"] < most
