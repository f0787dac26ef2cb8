"""Replaying a cost history."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rueless.core.arrays import Floats, read_only
from rueless.core.checks import whole_number
from rueless.core.errors import InputError
from rueless.core.wording import counted
from rueless.decide.decider import Decider
from rueless.decide.learner import Policy
from rueless.decide.oracle import Oracle, checked_oracle, loss_sign
from rueless.decide.policies import POLICIES
from rueless.decide.solver import Solver, Tally
from rueless.formats.history import CostHistory
from rueless.replay.inputs import as_history, charged_costs, current_costs, hinted_costs, item_positions
from rueless.replay.lineup import Progress, lineup
from rueless.replay.player import Player
from rueless.replay.tabular import Tabular
from rueless.replay.trace import Trace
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
    _trace: Trace | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class DecisionReplay(Tabular):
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
    hindsight: float | None
    policies: dict[str, DecisionResult]
    notes: tuple[str, ...]
    conclusion: str
    _oracle: Oracle = field(repr=False)
    _names: tuple[str, ...] = field(repr=False)

    def _steps(self) -> dict[str, Any]:
        return {"round": np.arange(self.rounds), **{name: each.by_round for name, each in self.policies.items()}}


def replay_decisions(
    oracle: Oracle,
    costs: Any,
    *,
    policies: Iterable[str | Policy] | None = None,
    feedback: str = "full",
    period: int | None = None,
    max_calls: int | None = None,
    delay: int = 0,
    hints: Any = None,
    current: Any = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> DecisionReplay:
    """Run policies through a history, each deciding a round before it is told that round's costs.

    Args:
        oracle: The solver, as an `Oracle` or from a problem's ``oracle()``.
        costs: The result of `read_costs`, a path or data frame for it to read, or an array with one row
            a round. Named items are matched by name. A missing cost is charged at its last known value.
        policies: By default ``auto``, ``last``, ``average``, ``ewma`` and, with a period, ``seasonal``;
            under total feedback, ``auto`` alone. Each is given the history's length as its horizon.
        feedback: What each tell reveals, as in `Decider`. The results are still taken on all the costs.
        period: The rounds in a cycle of the costs. By default the history's own, if it has regular times.
        max_calls: The most solver calls that one ask may make.
        delay: The number of later rounds that are decided before a round is told.
        hints: A forecast of each round's costs, made before that round and shaped like the costs, for the
            policies that take hints.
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
        rules = ["last", "average", "ewma", *["seasonal"] * (period is not None)]
        policies = ["auto"] if feedback == "total" else ["auto", *rules]
    delay = whole_number(
        "The delay, which must leave a round to learn from,", delay, least=0, most=max(len(charged) - 2, 0)
    )
    # Every refusal comes before the first round.
    chosen = lineup(policies, Policy, POLICIES)
    options: dict[str, Any] = {"period": period, "horizon": len(charged), "max_calls": max_calls, "seed": seed}
    players = {
        name: Player(
            Decider(oracle, policy=policy, feedback=feedback, **options),
            feedback,
            policy.takes_hints,
            delay,
            len(charged),
        )
        for name, policy in chosen.items()
    }
    sign = loss_sign(oracle)
    best_fixed = Solver(oracle, Tally())(sign * charged.sum(axis=0)).dense()
    played = hinted = None
    if current is not None:
        played, more = current_costs(current, history, best_fixed)
        notes += more
    if hints is not None:
        if not any(policy.takes_hints for policy in chosen.values()):
            raise InputError("None of these policies takes hints. Add 'auto' or 'forecast'.")
        hinted, more = hinted_costs(hints, history, oracle)
        notes += more

    for round, told in enumerate(charged):
        for player in players.values():
            player.play(told, None if hinted is None else hinted[round])
        if progress is not None:
            progress(round + 1, len(charged))

    fixed = charged @ best_fixed
    hindsight = float(fixed.sum())
    results = {name: _result(player, oracle, hindsight) for name, player in players.items()}
    if played is not None:
        total = float(played.sum())
        regret = sign * (total - hindsight)
        results[CURRENT] = DecisionResult(total, total, regret, None, None, 0, 0.0, 0.0, read_only(played))
    conclusion = deciding_verdict(
        {name: result.by_round for name, result in results.items()},
        sign,
        bounded={name for name, result in results.items() if result.bound is not None},
        fixed=fixed,
    )
    return DecisionReplay(
        len(charged),
        oracle.dim,
        history.missing,
        period,
        hindsight,
        results,
        tuple(notes),
        conclusion,
        oracle,
        oracle.items or _column_names(history, oracle),
    )


def _column_names(history: CostHistory, oracle: Oracle) -> tuple[str, ...]:
    return tuple(history.items[position] for position in item_positions(history, oracle))


def _result(player: Player, oracle: Oracle, hindsight: float) -> DecisionResult:
    summary, by_round = player.finish(), np.array(player.expected)
    sign, expected = loss_sign(oracle), float(by_round.sum())
    ratio_regret = summary.ratio_regret
    if ratio_regret is None and summary.ratio is not None and not oracle.improper:
        ratio_regret = sign * (expected - summary.ratio * hindsight)
    return DecisionResult(
        realized=summary.realized,
        expected=expected,
        regret=sign * (expected - hindsight),
        ratio_regret=ratio_regret,
        bound=summary.bound,
        solver_calls=summary.solver_calls,
        seconds=player.seconds,
        solver_seconds=summary.solver_seconds,
        by_round=read_only(by_round),
        _trace=player.trace.closed(),
    )
