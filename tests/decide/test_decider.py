import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_array

import rueless
from rueless.problems import Choose


def modes(**options):
    return rueless.Decider(Choose(["bus", "train", "bike"]).oracle(), **options)


@pytest.mark.parametrize("form", [dict, pd.Series, lambda costs: next(pd.DataFrame([costs]).itertuples(index=False))])
def test_costs_are_matched_by_name(form):
    decider = modes(policy="last")
    decider.observe(form({"bike": 1, "bus": 5, "train": 3}))
    assert decider.ask().solution == ["bike"]


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ({"bus": 1, "train": 2}, "without a cost: 'bike'"),
        ({"bus": 1, "train": 2, "bike": 3, "tram": 4}, "unknown to the solver: 'tram'"),
        ([1, np.inf, 2], "item 'train' is inf"),
        ([1, 2, np.nan], "item 'bike' is missing"),
        (np.ma.array([1.0, 2, 3], mask=[1, 0, 0]), "item 'bus' is missing"),
        ([1, 2, 3j], "real numbers"),
        ([1, 2, "x"], "real numbers"),
        ([1, 2], "Expected 3 costs"),
        (3.0, "one number"),
        (pd.DataFrame(np.eye(3)), "one round at a time"),
    ],
)
def test_bad_costs_are_refused_by_name(costs, message):
    with pytest.raises(rueless.InputError, match=message):
        modes().observe(costs)


def test_an_ask_is_told_once():
    decider = modes()
    decision = decider.ask()
    decider.tell(decision, [1, 2, 3])
    with pytest.raises(rueless.InputError, match="told already"):
        decider.tell(decision, [1, 2, 3])
    with pytest.raises(rueless.InputError, match="No ask has the id"):
        decider.tell("d9", [1, 2, 3])


def test_another_deciders_decision_is_refused():
    one, other = modes(), modes()
    other.observe([9, 9, 1])
    other.ask()
    with pytest.raises(rueless.InputError, match="another Decider"):
        other.tell(one.ask(), [1, 2, 3])


def test_history_is_learnt_from_but_not_charged():
    decider = modes()
    for _ in range(5):
        decider.observe([9, 9, 1])
    assert (decider.summary().rounds, decider.summary().hindsight) == (0, None)
    assert decider.ask().mixture.mean.tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dim": None}, "how many items"),
        ({"dim": 10**9}, "10,000,000"),
        ({"dim": None, "items": ["a", "a"]}, "repeat: 'a'"),
        ({"ratio": 0.5}, "at least 1"),
        ({"ratio": 2, "sense": "max"}, "Did you mean 0.5"),
        ({"sense": "maximum"}, "Choose from 'min', 'max'"),
        ({"radius": np.nan}, "positive, finite"),
    ],
)
def test_bad_oracles_are_refused(options, message):
    with pytest.raises(rueless.InputError, match=message):
        rueless.Oracle(np.sign, **{"dim": 2, **options})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"policy": "miror"}, "Did you mean 'mirror'"),
        ({"policy": "seasonal"}, "needs a period"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(rueless.InputError, match=message):
        modes(**options)


@pytest.mark.parametrize("fault", [lambda w: 1 / 0, lambda w: w * np.nan, lambda w: [1, 1], lambda w: None])
def test_a_failing_solver_is_named_and_the_learner_goes_on(fault):
    faults = [fault]

    def flaky(weights):
        return faults.pop()(weights) if faults else np.eye(3)[weights.argmin()]

    decider = rueless.Decider(rueless.Oracle(flaky, dim=3))
    with pytest.raises(rueless.SolverError, match="flaky"):
        decider.ask()
    assert decider.ask().vector.tolist() == [1, 0, 0]


def test_a_negative_cost_is_refused_where_the_solver_takes_none():
    with pytest.raises(rueless.InputError, match="item 1 is -1"):
        rueless.Decider(rueless.Oracle(np.ones_like, dim=2)).observe([1, -1])


def test_a_solution_past_the_radius_is_refused():
    with pytest.raises(rueless.SolverError, match="past the stated radius"):
        rueless.Decider(rueless.Oracle(np.ones_like, dim=4, radius=1)).ask()


def test_draws_follow_the_mixture():
    decider, drawn, expected = modes(policy="mirror"), np.zeros(3), np.zeros(3)
    for _ in range(1500):
        decision = decider.ask()
        drawn += decision.vector
        expected += decision.mixture.mean
        decider.tell(decision, decision.mixture.mean * [1, 2, 4])
    assert expected.min() > 150
    assert drawn == pytest.approx(expected, abs=60)


@pytest.mark.parametrize("rounds", [2_000, pytest.param(20_000, marks=pytest.mark.slow)])
def test_probabilities_stay_finite_through_many_lopsided_rounds(rounds):
    decider = rueless.Decider(Choose(["dear", "free"]).oracle())
    costs = np.array([1.0, 0.0])
    for _ in range(rounds):
        decision = decider.ask()
        decider.tell(decision, costs)
    assert decision.mixture.probabilities.sum() == pytest.approx(1)
    assert decision.mixture.mean == pytest.approx([0, 1])
    assert decider.summary().regret < 3


@pytest.mark.parametrize("shape", [(4,), (1, 4), (4, 1)])
def test_a_solver_may_answer_with_a_sparse_vector(shape):
    def solve(weights):
        return coo_array(([1, 1, 0], [[weights.argmin()] * 2 + [3]]), shape=(4,)).reshape(shape)

    decider = rueless.Decider(rueless.Oracle(solve, dim=4))
    decider.observe([3, 1, 2, 4])
    assert decider.ask().vector.tolist() == [0, 2, 0, 0]
    with pytest.raises(rueless.SolverError, match="5 numbers"):
        rueless.Decider(rueless.Oracle(solve, dim=5)).ask()
