"""The reported bound against brute force, and proof that this check can fail."""

from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rueless
from benchmarks.duels import duel
from rueless.decide.bound.certificate import Certificate
from rueless.decide.projection.corrective import CorrectiveProjection
from rueless.reproduce.settings import worst_solver

SENSES = ["min", "max"]
POLICIES = ["auto", "mirror", rueless.policies.Mirror(capacity=2, calls=1)]
FIXED = [
    rueless.policies.MirrorFixed(projection=rueless.research.Ellipsoid(), **options)
    for options in ({}, {"loss_bound": 1}, {"step": lambda step: 3 / (step.loss_bound * (1 + step.number % 4))})
]
games = {
    "seed": st.integers(0, 10**6),
    "policy": st.sampled_from(POLICIES),
    "rounds": st.sampled_from([1, 3, 20, 80]),
    "delay": st.sampled_from([0, 1, 25]),
    "observing": st.sampled_from([0.0, 0.3, 2.0]),
    "max_calls": st.sampled_from([None, 1, 2]),
    "wildness": st.sampled_from([1.0, 1.0, 100.0, 1e6]),
}


@pytest.mark.parametrize("sense", SENSES)
@given(**games)
def test_bound_holds_against_the_true_optimum(sense, **game):
    assert duel(sense=sense, **game).is_within_bound


@pytest.mark.parametrize("sense", SENSES)
@given(**games)
def test_bound_without_a_radius_holds_against_hindsight(sense, **game):
    _, summary, scale = duel(sense=sense, has_radius=False, **game)
    assert summary.ratio_regret <= summary.bound + 1e-9 * scale


@pytest.mark.parametrize("sense", SENSES)
@settings(max_examples=25)
@given(**{**games, "policy": st.sampled_from(FIXED), "rounds": st.sampled_from([1, 3, 30])})
def test_bound_of_the_published_algorithm_holds_for_any_step_rule(sense, **game):
    assert duel(sense=sense, may_be_signed=False, **game).is_within_bound


def leave_out_the_lag(monkeypatch):
    monkeypatch.setattr(Certificate, "lag", lambda self, expected: 0.0)
    return {"delay": 25}


def leave_observed_rounds_uncorrected(monkeypatch):
    monkeypatch.setattr(Certificate, "unplayed", lambda self, charged: 0 * charged)
    return {"observing": 2.0}


def step_without_the_solver(monkeypatch):
    project = CorrectiveProjection.project

    def blind(self, target, solver, *, pool, allowance, **geometry):
        stale = Mock(return_value=pool.points[0], calls_left=1)
        return project(self, target, stale, pool=pool, allowance=0, **geometry)._replace(slack=0.0, answered=0.0)

    monkeypatch.setattr(CorrectiveProjection, "project", blind)
    return {}


@pytest.mark.parametrize("sense", SENSES)
@pytest.mark.parametrize("shortcut", [leave_out_the_lag, leave_observed_rounds_uncorrected, step_without_the_solver])
def test_each_shortcut_breaks_the_bound(shortcut, sense, monkeypatch):
    with monkeypatch.context() as patch:
        game = {"sense": sense, "rounds": 120, **shortcut(patch)}
        broken = next((seed for seed in range(60) if not duel(seed, **game).is_within_bound), None)
    assert broken is not None
    assert duel(broken, **game).is_within_bound


@pytest.mark.parametrize("policy", ["mirror", "auto"])
@pytest.mark.slow
def test_bound_grows_like_the_square_root_of_the_rounds(policy):
    decider = rueless.Decider(rueless.problems.Choose(range(4)).oracle(), policy=policy)
    bounds = []
    for round in range(1, 1601):
        decision = decider.ask()
        decider.tell(decision, np.eye(4)[decision.mixture.mean.argmax()])
        if round in (100, 1600):
            bounds.append(decider.summary().bound)
    assert bounds[1] < 5.5 * bounds[0]
    assert bounds[1] < 0.15 * 1600


def test_bound_uses_the_worst_ratio_seen():
    ratios = iter([1.0, 1.7])
    oracle = rueless.Oracle(lambda w: rueless.Solution(np.eye(2)[w.argmin()], ratio=next(ratios, 1.2)), dim=2)
    summary = rueless.replay_decisions(oracle, [[2, 1]] * 9, policies=["mirror"]).policies["mirror"]
    assert summary.ratio_regret == pytest.approx(summary.expected - 1.7 * 9)
    assert summary.ratio_regret <= summary.bound


def test_without_a_ratio_everything_runs_and_nothing_is_claimed():
    decider = rueless.Decider(rueless.Oracle(lambda w: np.eye(2)[w.argmin()], dim=2))
    decider.tell(decider.ask(), [2, 1])
    summary = decider.summary()
    assert (summary.regret, summary.ratio_regret, summary.bound) == (1, None, None)


def exact(solutions, **promises):
    solutions = np.array(solutions, dtype=float)
    radius = np.linalg.norm(solutions, axis=1).max()
    return rueless.Oracle(worst_solver(solutions, 1, "min"), dim=solutions.shape[1], ratio=1, radius=radius, **promises)


def only(oracle, costs, policy):
    (result,) = rueless.replay_decisions(oracle, costs, policies=[policy]).policies.values()
    return result


@pytest.mark.parametrize("costs", [[2000, 1000], [1e4, 2e4], [1e50, 1]])
def test_bound_holds_where_the_entropy_map_cuts_a_step_short(costs):
    result = only(exact(np.eye(2)), [costs], rueless.policies.MirrorFixed(geometry=rueless.research.Entropy(), step=1))
    assert result.ratio_regret <= result.bound


def test_a_tiny_first_solution_does_not_freeze_the_steps():
    result = only(exact([[1e-6, 0], [1, 1]], domain="any"), [[-1, -1]] * 300, "mirror")
    assert result.regret <= result.bound < 100


def test_observed_rounds_do_not_starve_a_learner_of_calls():
    decider = rueless.Decider(exact(np.eye(3)), max_calls=1)
    for _ in range(600):
        decision = decider.ask()
        decider.tell(decision, np.eye(3)[0] + np.eye(3)[decision.mixture.mean.argmax()])
        for _ in range(4):
            decider.observe(np.zeros(3))
    assert decider.summary().bound < 100


def test_no_bound_is_claimed_where_an_exact_call_does_not_imply_the_worst_ratio():
    solve = exact([[-1, 1], [1, 1]]).solve
    oracle = rueless.Oracle(
        lambda w: rueless.Solution(solve(w), ratio=1 + int(w @ solve(w) > 0)), dim=2, ratio=2, radius=2
    )
    costs = [[0, 1]] * 20 + [[1, 0]] * 180
    assert only(oracle, costs, "mirror-fixed").bound is None
    assert only(oracle, costs, "mirror").ratio_regret <= only(oracle, costs, "mirror").bound
