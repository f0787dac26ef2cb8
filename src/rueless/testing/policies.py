"""Does a deciding policy behave as a Decider needs it to?"""

import warnings
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.catalogue import POLICIES
from rueless.core.checks import resolve
from rueless.core.errors import InputError, RuelessWarning, SolverError
from rueless.decide.decider import Decider, Decision
from rueless.decide.learner import Policy
from rueless.decide.solving.oracle import Oracle
from rueless.replay.player import revealed

_SOLUTIONS = np.array([[1.0, 1, 0], [1, 0, 1], [0, 1, 1]])
_COSTS = np.random.default_rng(0).exponential([1, 1.3, 1.6], size=(12, 3))
_HORIZON = 40


def check_policy(policy: Policy | str) -> None:
    """Play a deciding policy on a small problem, under each feedback that it declares, in each sense and domain.

    It must play only the solver's solutions, keep to the domain and to ``max_calls``, repeat itself for one
    seed, be unchanged by a refused tell or a failed call, take tells late, and survive costs that are zero,
    tiny or huge. It may refuse a setting when it starts, but not all. Whether it learns well is not checked:
    replay it for that.

    Example:
        >>> check_policy("last")
    """
    chosen = resolve("policy", policy, Policy, POLICIES)
    for feedback in chosen.feedbacks:
        refusals = []
        for sense, domain in product(("min", "max"), ("nonnegative", "any")):
            bench = _TestProblem(chosen, feedback, sense, domain)
            try:
                bench.start()
            except InputError as error:
                refusals.append(error)
                continue
            for check in _CHECKS:
                try:
                    # The checks give wild costs on purpose.
                    with warnings.catch_warnings(action="ignore", category=RuelessWarning):
                        check(bench)
                except Exception as error:
                    cause = str(error) if isinstance(error, AssertionError) else f"it raised {error!r}"
                    raise AssertionError(
                        f"The policy {chosen.name!r} fails '{check.__doc__}', with {feedback} feedback, sense "
                        f"{sense!r} and domain {domain!r}: {cause}."
                    ) from error
        _require(len(refusals) < 4, f"The policy {chosen.name!r} refuses every problem tried: {refusals[:1]}")


class _TestProblem:
    def __init__(self, policy: Policy, feedback: str, sense: str, domain: str) -> None:
        self.policy, self.feedback, self.sense, self.domain = policy, feedback, sense, domain
        self.costs = _COSTS - 1.2 if domain == "any" else _COSTS
        self.calls = 0
        self.failing_call: int | None = None
        self.least_weight = 0.0

    def solve(self, weights: Floats) -> Floats:
        self.calls += 1
        if self.calls == self.failing_call:
            raise RuntimeError("a planned failure")
        self.least_weight = min(self.least_weight, weights.min()) if np.isfinite(weights).all() else -np.inf
        totals = _SOLUTIONS @ weights
        return np.asarray(_SOLUTIONS[totals.argmin() if self.sense == "min" else totals.argmax()])

    def start(self, **options: Any) -> Decider:
        oracle = Oracle(self.solve, dim=3, ratio=1, sense=self.sense, domain=self.domain, radius=2**0.5)
        return Decider(oracle, policy=self.policy, feedback=self.feedback, period=4, horizon=_HORIZON, **options)

    def ask(self, decider: Decider) -> Decision:
        decision = decider.ask(hint=self.costs[0] if self.policy.takes_hints else None)
        mixture = decision.mixture
        vectors = mixture.vectors.tolist()
        _require(all(vector in _SOLUTIONS.tolist() for vector in vectors), "its mixture holds what is no solution")
        _require(decision.vector.tolist() in vectors, "it plays a solution from outside its mixture")
        _require(bool(np.isclose(mixture.probabilities.sum(), 1)), "its probabilities do not sum to 1")
        _require(self.least_weight > -np.inf, "it sends the solver weights that are not finite")
        _require(self.domain == "any" or self.least_weight >= 0, "it sends the solver weights outside the domain")
        return decision

    def tell(self, decider: Decider, decision: Decision, costs: Floats) -> Floats:
        decider.tell(decision, revealed(self.feedback, costs, decision.vector))
        return np.append(decision.vector, decision.mixture.mean)

    def run(self, costs: Floats, decider: Decider | None = None) -> Floats:
        decider = decider or self.start()
        return np.array([self.tell(decider, self.ask(decider), told) for told in costs])


def _plays(bench: _TestProblem) -> None:
    """propose returns a Move with a Mixture of solutions, and learn a Learner"""
    bench.run(bench.costs[:3])


def _repeats(bench: _TestProblem) -> None:
    """the same seed gives the same run"""
    _require(np.array_equal(bench.run(bench.costs), bench.run(bench.costs)), "two runs differ")


def _survives_failures(bench: _TestProblem) -> None:
    """a failed call or a refused tell changes nothing"""
    decider, played = bench.start(), []
    for round, costs in enumerate(bench.costs):
        bench.failing_call = bench.calls + 1 + round % 2
        try:
            decision = bench.ask(decider)
        except SolverError:
            decision = bench.ask(decider)
        bench.failing_call = None
        with suppress(InputError):
            decider.tell(decision, "no costs")
        played.append(bench.tell(decider, decision, costs))
    _require(np.array_equal(played, bench.run(bench.costs)), "the run differs; is its state changed in place?")


def _keeps_old_states(bench: _TestProblem) -> None:
    """learning returns a new state, and leaves the old one as it was"""
    decider = bench.start()
    first = bench.run(bench.costs[:3], decider)
    engine = decider._engine  # noqa: SLF001 (a Decider offers no way back)
    before = engine.snapshot()
    decider.observe(bench.costs[0] * [50, 1, 1])
    bench.run(bench.costs[:3] * [50, 1, 1], decider)
    engine.restore(before)
    played = np.vstack([first, bench.run(bench.costs[3:], decider)])
    _require(np.array_equal(played, bench.run(bench.costs)), "its state is changed in place")


def _takes_late_tells(bench: _TestProblem) -> None:
    """history, and tells that come late and out of order"""
    decider = bench.start()
    for batch in bench.costs.reshape(-1, 4, 3):
        decider.observe(batch[0])
        decisions = [bench.ask(decider) for _ in batch]
        for position in (2, 0, 3, 1):
            bench.tell(decider, decisions[position], batch[position])
    summary = decider.summary()
    if summary.bound is not None and summary.ratio_regret is not None:
        _require(summary.ratio_regret <= summary.bound + 1e-9, "its regret passes its bound")


def _survives_any_scale(bench: _TestProblem) -> None:
    """costs that are zero, tiny or huge"""
    bench.run(np.vstack([unit * bench.costs[:3] for unit in (0, 1e-9, 1, 1e9, 0, 1)]))


def _keeps_to_a_cap(bench: _TestProblem) -> None:
    """one solver call a round under max_calls=1"""
    try:
        decider = bench.start(max_calls=1)
    except InputError:
        return
    bench.run(bench.costs, decider)


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


_CHECKS: tuple[Callable[[_TestProblem], None], ...] = (
    _plays,
    _repeats,
    _keeps_old_states,
    _survives_failures,
    _takes_late_tells,
    _survives_any_scale,
    _keeps_to_a_cap,
)
