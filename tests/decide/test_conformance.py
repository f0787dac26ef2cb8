"""What every deciding policy must do."""

import dataclasses
from itertools import combinations

import numpy as np
import pytest

import rueless
from rueless.decide.policies import POLICIES

SOLUTIONS = np.array([np.isin(range(5), pair) for pair in combinations(range(5), 2)], dtype=float)
COSTS = np.random.default_rng(0).exponential([1, 1.2, 1.4, 1.6, 1.8], size=(30, 5))

pytestmark = pytest.mark.parametrize("policy", POLICIES)


def cheapest(weights):
    return SOLUTIONS[(SOLUTIONS @ weights).argmin()]


def start(policy, solve=cheapest, seed=0, **promises):
    return rueless.Decider(rueless.Oracle(solve, dim=5, ratio=1, **promises), policy=policy, period=4, seed=seed)


def play(decider, costs):
    """Each round's drawn vector and mean, side by side."""
    played = []
    for told in costs:
        decision = decider.ask()
        decider.tell(decision, told)
        played.append(np.append(decision.vector, decision.mixture.mean))
    return np.array(played)


def test_decisions_are_drawn_from_a_mixture_of_solutions(policy):
    decider = start(policy)
    for costs in COSTS:
        decision = decider.ask()
        mixture = decision.mixture
        assert all(vector.tolist() in SOLUTIONS.tolist() for vector in mixture.vectors)
        assert decision.vector.tolist() in mixture.vectors.tolist()
        assert (mixture.probabilities > 0).all()
        assert mixture.probabilities.sum() == pytest.approx(1)
        assert mixture.mean == pytest.approx(mixture.probabilities @ mixture.vectors)
        decider.tell(decision.id, costs)


def test_summary_adds_up(policy):
    calls = []
    decider = start(policy, lambda weights: calls.append(1) or cheapest(weights))
    played = play(decider, COSTS)
    asked = len(calls)
    summary = decider.summary()
    assert (summary.rounds, summary.solver_calls) == (30, asked)
    assert summary.realized == pytest.approx((played[:, :5] * COSTS).sum())
    assert summary.expected == pytest.approx((played[:, 5:] * COSTS).sum())
    assert summary.hindsight == pytest.approx((SOLUTIONS @ COSTS.sum(axis=0)).min())
    assert summary.regret == pytest.approx(summary.expected - summary.hindsight)
    assert decider.summary() == summary


def test_same_seed_same_run(policy):
    assert np.array_equal(play(start(policy, seed=3), COSTS), play(start(policy, seed=3), COSTS))


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_unit_of_cost_changes_no_mixture(policy, unit):
    assert play(start(policy), unit * COSTS) == pytest.approx(play(start(policy), COSTS), abs=1e-6)


def test_zero_costs(policy):
    decider = start(policy)
    assert np.isfinite(play(decider, np.zeros((10, 5)))).all()
    assert decider.summary().regret == 0


@pytest.mark.parametrize("sense", ["min", "max"])
@pytest.mark.parametrize("domain", ["nonnegative", "any"])
def test_learns_a_plain_winner_and_keeps_the_solver_in_its_domain(policy, sense, domain):
    sign, seen = (1 if sense == "min" else -1), []
    decider = start(policy, lambda w: seen.append(w) or cheapest(sign * w), sense=sense, domain=domain)
    costs = np.array([3, 3, 3, 1, 1] if sense == "min" else [1, 1, 1, 3, 3]) - 2.0 * (domain == "any")
    played = play(decider, np.tile(costs, (120, 1)))
    assert played[-40:, 8:].mean() > 0.8
    assert domain == "any" or np.min(seen) >= 0


@pytest.mark.parametrize("bad", [[1, 2], [1, 2, 3, 4, np.inf], [1, 2, 3, 4, -1], [1, 2, 3, 4, "x"], None, 3.0])
def test_a_refused_tell_changes_nothing(policy, bad):
    decider, untouched = start(policy), start(policy)
    play(decider, COSTS[:6])
    decision = decider.ask()
    with pytest.raises(rueless.InputError):
        decider.tell(decision, bad)
    with pytest.raises(rueless.InputError):
        decider.observe(bad)
    decider.tell(decision, COSTS[6])
    assert np.array_equal(play(decider, COSTS[7:]), play(untouched, COSTS)[7:])
    assert decider.summary() == untouched.summary()


@pytest.mark.parametrize("fault", [lambda w: 1 / 0, lambda w: w * np.nan, lambda w: [1, 1], lambda w: None])
def test_a_failing_solver_is_named_and_changes_nothing(policy, fault):
    failures = iter(np.random.default_rng(1).random(10**5) < 0.15)

    def flaky(weights):
        return fault(weights) if next(failures) else cheapest(weights)

    decider, played, messages = start(policy, flaky), [], []
    while len(played) < 15:
        try:
            played.append(play(decider, [COSTS[len(played)]])[0])
        except rueless.SolverError as error:
            messages.append(str(error))
    assert messages
    assert all("flaky" in message for message in messages)
    assert np.array_equal(played, play(start(policy), COSTS[:15]))


def test_tells_may_come_late_and_in_any_order(policy):
    decider = start(policy)
    decider.observe(COSTS[0])
    expected = 0.0
    for batch in COSTS.reshape(6, 5, 5):
        decisions = [decider.ask() for _ in batch]
        for position in (3, 0, 4, 2, 1):
            decider.tell(decisions[position], batch[position])
            expected += batch[position] @ decisions[position].mixture.mean
    assert decider.summary().rounds == 30
    assert decider.summary().expected == pytest.approx(expected)


def test_arrays_that_the_caller_or_the_solver_changes_are_not_the_learners(policy):
    shared = np.zeros(5)

    def careless(weights):
        shared[:] = cheapest(weights)
        weights[:] = -1
        return shared

    decider, buffer, means = start(policy, careless), np.zeros(5), []
    for costs in COSTS:
        decision = decider.ask()
        means.append(decision.mixture.mean)
        decision.vector[:], buffer[:] = 7, costs
        decider.tell(decision, buffer)
    assert np.array_equal(means, play(start(policy), COSTS)[:, 5:])


def test_state_is_plain_data(policy):
    def leaves(value):
        if dataclasses.is_dataclass(value):
            value = [getattr(value, field.name) for field in dataclasses.fields(value)]
        elif isinstance(value, rueless.Mixture):
            value = [value.points, value.probabilities]
        elif isinstance(value, dict):
            value = list(value.items())
        return [leaf for each in value for leaf in leaves(each)] if isinstance(value, list | tuple) else [value]

    decider = start(policy)
    play(decider, COSTS)
    assert all(isinstance(leaf, np.ndarray | float | int | str | None) for leaf in leaves(decider._state))
