"""Replaying a cost history."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rueless.core.arrays import Floats, read_only
from rueless.core.wording import counted
from rueless.decide.decider import Decider, checked_oracle
from rueless.decide.learner import Policy
from rueless.decide.oracle import Oracle, loss_sign
from rueless.decide.policies import POLICIES
from rueless.replay.inputs import as_history, charged_costs, current_costs
from rueless.replay.lineup import Progress, lineup
from rueless.replay.verdicts import CURRENT, deciding_verdict


@dataclass(frozen=True, eq=False)
class DecisionResult:
    """How one policy did. The totals are those of `Summary`.

    Attributes:
        by_round: Each round's share of ``expected``.
        seconds: The time of its asks and tells, ``solver_seconds`` included.
    """

    realized: float
    expected: float
    regret: float | None
    ratio_regret: float | None
    bound: float | None
    solver_calls: int
    seconds: float
    solver_seconds: float
    by_round: Floats = field(repr=False)


@dataclass(frozen=True, eq=False)
class DecisionReplay:
    """What each policy would have cost.

    Attributes:
        rounds: The number of rounds.
        items: The number of items.
        missing: The number of costs that were filled in.
        period: The period that the policies were given.
        hindsight: The total of the solver's answer on the summed costs.
        policies: The results by name, with ``"current"`` for what was really played.
        notes: What was skipped, filled in or assumed, in sentences.
        conclusion: What to make of it, in one sentence.
    """

    rounds: int
    items: int
    missing: int
    period: int | None
    hindsight: float
    policies: dict[str, DecisionResult]
    notes: tuple[str, ...]
    conclusion: str


def replay_decisions(
    oracle: Oracle,
    costs: Any,
    *,
    policies: Iterable[str | Policy] | None = None,
    feedback: str = "full",
    period: int | None = None,
    current: Any = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> DecisionReplay:
    """Run policies through a history, each deciding a round before it is told that round's costs.

    Args:
        oracle: The solver, as an `Oracle` or from a problem's ``oracle()``.
        costs: The result of `read_costs`, a path or data frame for it to read, or an array with one row
            a round. Named items are matched by name. A missing cost is charged at its last known value.
        policies: By default ``auto``, ``last``, ``average``, ``ewma`` and, with a period, ``seasonal``.
        feedback: What each tell reveals, as in `Decider`.
        period: The rounds in a cycle of the costs. By default the history's own, if it has regular times.
        current: How much of each item was really used in each round, shaped like the costs.
        seed: The same seed gives the same result.
        progress: Called with the steps done and the steps in all.

    Example:
        >>> oracle = rueless.problems.Choose(["bus", "train"]).oracle()
        >>> replay_decisions(oracle, [[3, 1], [3, 1], [3, 1]]).policies["last"].realized
        5.0
    """
    history = as_history(costs, checked_oracle(oracle))
    charged = charged_costs(history, oracle)
    notes = list(history.notes)
    if history.missing:
        notes.append(
            f"{counted(history.missing, 'missing cost')} charged at the item's last known cost or, "
            "before there is one, at that round's median."
        )
    if period is None and history.period is not None:
        period = history.period
        notes.append(f"The times suggest a cycle of {period:,} rounds, which is used as the period.")
    if policies is None:
        policies = ["auto", "last", "average", "ewma", *["seasonal"] * (period is not None)]
    # Every refusal comes before the first round.
    deciders = {
        name: Decider(oracle, policy=policy, feedback=feedback, period=period, seed=seed)
        for name, policy in lineup(policies, Policy, POLICIES).items()
    }
    played = None
    if current is not None:
        played, more = current_costs(current, history)
        notes += more

    by_round = {name: np.empty(len(charged)) for name in deciders}
    seconds = dict.fromkeys(deciders, 0.0)
    for round, told in enumerate(charged):
        for name, decider in deciders.items():
            started = time.perf_counter()
            decision = decider.ask()
            decider.tell(decision, told)
            seconds[name] += time.perf_counter() - started
            by_round[name][round] = told @ decision.mixture.mean
        if progress is not None:
            progress(round + 1, len(charged))

    results, hindsight = {}, 0.0
    for name, decider in deciders.items():
        summary = decider.summary()
        hindsight = summary.hindsight or 0.0
        results[name] = DecisionResult(
            realized=summary.realized,
            expected=summary.expected,
            regret=summary.regret,
            ratio_regret=summary.ratio_regret,
            bound=summary.bound,
            solver_calls=summary.solver_calls,
            seconds=seconds[name],
            solver_seconds=summary.solver_seconds,
            by_round=read_only(by_round[name]),
        )
    if played is not None:
        total = float(played.sum())
        regret = loss_sign(oracle) * (total - hindsight)
        results[CURRENT] = DecisionResult(total, total, regret, None, None, 0, 0.0, 0.0, read_only(played))
    conclusion = deciding_verdict(
        {name: result.by_round for name, result in results.items()},
        loss_sign(oracle),
        bounded={name for name, result in results.items() if result.bound is not None},
    )
    return DecisionReplay(
        len(charged), oracle.dim, history.missing, period, hindsight, results, tuple(notes), conclusion
    )
