"""Each check passes what is right, and catches the fault that it is for."""

from dataclasses import dataclass

import numpy as np
import pytest

import rueless
from rueless.policies import Learner, Move, Policy
from rueless.reproduce.settings import greedy_cover
from rueless.testing import check_policy, check_solver


def is_cover(vector):
    return vector[2] or vector[:2].all()


def cheapest(weights):
    return np.eye(3)[weights.argmin()]


def test_honest_solvers_pass_and_are_told_how_much_was_checked():
    assert "all 5 solutions" in check_solver(rueless.Oracle(greedy_cover, dim=3, ratio=1.5), solutions=is_cover)
    assert "each other" in check_solver(rueless.problems.RoundTrip(["a--b", "b--c", "c--d", "a--c", "b--d"]).oracle())
    assert "all 3" in check_solver(rueless.problems.Choose(range(3), sense="max").oracle(), solutions=np.eye(3))
    assert "not checked" in check_solver(rueless.Oracle(cheapest, dim=3))


@pytest.mark.parametrize(
    ("solve", "promises", "solutions", "message"),
    [
        (greedy_cover, {"ratio": 1.2}, is_cover, "ratio 1.2 does not hold"),
        (greedy_cover, {"ratio": 1}, None, "ratio 1 does not hold"),
        (cheapest, {"ratio": 0.9, "sense": "max"}, None, "does not hold"),
        (lambda w: cheapest(abs(w)), {"ratio": 1, "domain": "any"}, np.eye(3), "does not hold"),
        (lambda w: cheapest(w.round(6)), {"ratio": 1}, np.eye(3), "does not hold"),
        (cheapest, {}, is_cover, "not among the solutions"),
        (cheapest, {"radius": 1}, [*np.eye(3), [1, 1, 1]], "radius"),
        (lambda w: [1, 0], {}, None, "must return 3 numbers"),
        (lambda w: cheapest(w) * (1 / float(w.sum())), {}, None, r"ZeroDivisionError.*\[0, 0, 0\]"),
    ],
)
def test_a_broken_promise_is_caught(solve, promises, solutions, message):
    with pytest.raises(AssertionError, match=message):
        check_solver(rueless.Oracle(solve, dim=3, **promises), solutions=solutions)


@dataclass
class Leader(Policy, Learner):
    name = "leader"
    fault: str = ""
    losses: object = 0.0
    asks: int = 0

    def start(self, setting, solver):
        return Leader(self.fault, np.zeros(setting.dim))

    def propose(self, solver, turn):
        weights = self.losses
        if self.fault == "in place":
            self.asks += 1
            weights = np.roll(weights, self.asks)
        if self.fault == "unseeded":
            weights = weights * np.random.default_rng().exponential(size=3)
        if self.fault == "greedy":
            solver(2 * weights)
        if self.fault == "unguarded" and turn.round:
            weights = weights / abs(weights).sum()
        return Move(self, rueless.Mixture([solver(weights - 1 if self.fault == "negative" else weights)]))

    def learn(self, feedback):
        if self.fault == "learns in place":
            self.losses += feedback.losses
        return Leader(self.fault, self.losses + feedback.losses, self.asks)


def test_a_sound_policy_of_the_users_own_passes():
    assert check_policy(Leader()) is None


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("in place", "changed in place"),
        ("learns in place", "changed in place"),
        ("unseeded", "two runs differ"),
        ("greedy", "max_calls"),
        ("unguarded", "zero, tiny or huge"),
        ("negative", "outside the domain"),
    ],
)
def test_a_faulty_policy_is_caught(fault, message):
    with pytest.raises(AssertionError, match=message):
        check_policy(Leader(fault))
