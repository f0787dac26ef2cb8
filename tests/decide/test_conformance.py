"""What every deciding policy must do, under each feedback that it takes."""

import dataclasses

import numpy as np
import pytest

import rueless
from rueless.core.catalogue import POLICIES
from rueless.replay.player import revealed

SOLUTIONS = 1 - np.eye(3)
COSTS = np.random.default_rng(0).exponential([1, 1.3, 1.6], size=(30, 3))
EXPLORERS = ("barycentric", "kkl", "garber")

SLOW = ("mirror-fixed", "continuous-weights", "barycentric", "kkl", "garber")
each_policy = pytest.mark.parametrize("policy", POLICIES)
each_setting = pytest.mark.parametrize(
    ("policy", "feedback"), [(name, feedback) for name, kind in POLICIES.items() for feedback in kind.feedbacks]
)


def cheapest(weights):
    return SOLUTIONS[(SOLUTIONS @ weights).argmin()]


def play(policy, feedback, costs, solve=cheapest, sense="min", horizon=40):
    """The decider, and each round's drawn vector and mean."""
    oracle = rueless.Oracle(solve, dim=3, ratio=1, radius=2**0.5, sense=sense)
    decider = rueless.Decider(oracle, policy=policy, feedback=feedback, period=4, horizon=horizon)
    drawn, means = [], []
    for told in costs:
        decision = decider.ask()
        drawn.append(decision.vector.copy())
        means.append(decision.mixture.probabilities @ decision.mixture.vectors)
        assert decision.mixture.mean == pytest.approx(means[-1])
        buffer = told.copy()
        decider.tell(decision.id, revealed(feedback, buffer, decision.vector))
        buffer[:] = 7
    return decider, np.array(drawn), np.array(means)


@pytest.mark.parametrize(
    "policy", [pytest.param(name, marks=[pytest.mark.slow] if name in SLOW else []) for name in POLICIES]
)
def test_the_public_suite(policy):
    rueless.testing.check_policy(policy)


@each_setting
def test_summary_adds_up(policy, feedback):
    calls = []
    decider, drawn, means = play(policy, feedback, COSTS, lambda weights: calls.append(1) or cheapest(weights))
    asked, summary = len(calls), decider.summary()
    assert (summary.rounds, summary.solver_calls) == (30, asked)
    assert summary.realized == pytest.approx((drawn * COSTS).sum())
    if feedback == "full":
        assert summary.expected == pytest.approx((means * COSTS).sum())
        assert summary.hindsight == pytest.approx((SOLUTIONS @ COSTS.sum(axis=0)).min())
        assert summary.regret == pytest.approx(summary.expected - summary.hindsight)
    else:
        assert summary.expected is summary.hindsight is summary.regret is summary.bound is None
    assert decider.summary() == summary


@each_setting
def test_the_unit_of_cost_changes_no_mixture(policy, feedback):
    plain, tiny, huge = (play(policy, feedback, unit * COSTS)[2] for unit in (1, 1e-9, 1e9))
    assert tiny == pytest.approx(plain, abs=1e-6)
    assert huge == pytest.approx(plain, abs=1e-6)


@each_setting
def test_zero_costs(policy, feedback):
    decider, _, means = play(policy, feedback, np.zeros((30, 3)))
    assert np.isfinite(means).all()
    assert decider.summary().realized == 0


@pytest.mark.parametrize(
    ("policy", "feedback"),
    [
        pytest.param(name, each, marks=[pytest.mark.slow] if name in SLOW else [])
        for name, policy in POLICIES.items()
        for each in policy().feedbacks
    ],
)
@pytest.mark.parametrize("sense", ["min", "max"])
def test_learns_a_plain_winner(policy, feedback, sense):
    explores = policy in EXPLORERS and feedback != "full"
    sign, rounds = (1 if sense == "min" else -1), 700 if explores else 100
    costs = np.tile([0.2, 0.2, 3] if sense == "min" else [3, 3, 0.2], (rounds, 1))
    means = play(policy, feedback, costs, lambda weights: cheapest(sign * weights), sense, rounds)[2]
    # Uniform play gives 2/3. The published rates are slow, and garber's margin is wide at this horizon.
    slow = 0.63 if policy == "garber" and explores else 0.45
    assert means[-30:, 2].mean() < (slow if explores or policy == "continuous-weights" else 0.25)


@each_setting
def test_a_solver_may_change_and_reuse_its_arrays(policy, feedback):
    shared = np.zeros(3)

    def careless(weights):
        shared[:] = cheapest(weights)
        weights[:] = -1
        return shared

    assert np.array_equal(play(policy, feedback, COSTS, careless)[2], play(policy, feedback, COSTS)[2])


@each_setting
def test_state_is_plain_data(policy, feedback):
    def leaves(value):
        if dataclasses.is_dataclass(value):
            value = [getattr(value, field.name) for field in dataclasses.fields(value)]
        elif isinstance(value, rueless.Mixture):
            value = [value.points, value.probabilities]
        elif isinstance(value, dict):
            value = list(value.items())
        return [leaf for each in value for leaf in leaves(each)] if isinstance(value, list | tuple) else [value]

    state = play(policy, feedback, COSTS)[0]._engine.state
    assert all(isinstance(leaf, np.ndarray | float | int | str | None) for leaf in leaves(state))
