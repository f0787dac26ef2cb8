"""What a replay of a cost history finds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from rueless.core.arrays import Floats, read_only
from rueless.core.notes import Conclusion
from rueless.decide.bound.accounting import Summary, regrets
from rueless.decide.solving.oracle import Oracle
from rueless.decide.versus.comparison import SavingSoFar
from rueless.decide.versus.result import VersusCurrent
from rueless.replay.charges import Charges
from rueless.replay.going_live import GoingLive
from rueless.replay.tabular import Tabular
from rueless.replay.trace import Trace


@dataclass(frozen=True, kw_only=True, eq=False)
class DecisionResult:
    """How one policy did. The totals are those of `Summary`.

    Attributes:
        by_round: Each round's share of ``expected``.
        seconds: The time of its asks and tells, ``solver_seconds`` included.
    """

    realized: float
    expected: float
    regret: float | None
    ratio_regret: float | None = None
    bound: float | None = None
    solver_calls: int = 0
    seconds: float = 0.0
    solver_seconds: float = 0.0
    by_round: Floats = field(repr=False)
    trace: Trace | None = field(default=None, repr=False)
    switches: int | None = None
    fees: float | None = None


@dataclass(frozen=True, eq=False)
class DecisionReplay(Tabular):
    """What each policy would have cost.

    Attributes:
        rounds: The number of rounds.
        items: The number of items.
        missing: The number of costs that were filled in.
        period: The period that the policies were given.
        hindsight: The total of the solver's answer on the summed costs.
        policies: The results by name, with ``"current"`` for what was really played, and ``"hints"`` for solving on the
            hints alone.
        notes: What was skipped, filled in or assumed, in sentences.
        advice: ``"adopt"`` if ``auto`` (or else the first policy) is clearly better, and ``"no_gain"`` if a gain of
            1% is ruled out. ``"keep_current"`` if what was really played is clearly better, and ``"prefer_rule"`` if
            another policy is. ``"cannot_tell"`` if the history cannot support any of these.
        conclusion: The advice and its reason, in words.
        foresight: The total of the solver's answers on each round's own costs, as if they had been known beforehand.
            It pays no fees for switching.
        saving: The share that ``auto`` (or else the first policy) saved against the best other policy, or gained if
            the totals are payoffs. It is negative for a loss, and None if nothing can be compared.
        saving_interval: Its 95% interval.
    """

    rounds: int
    items: int
    missing: int
    period: int | None
    hindsight: float | None
    policies: dict[str, DecisionResult]
    notes: tuple[str, ...]
    advice: str
    conclusion: Conclusion
    oracle: Oracle = field(repr=False)
    names: tuple[str, ...] = field(repr=False)
    foresight: float | None = None
    saving: float | None = None
    saving_interval: tuple[float, float] | None = None
    find_next: Callable[[], dict[str, Any] | None] = field(repr=False, kw_only=True)
    going_live: GoingLive | None = field(default=None, repr=False)
    feedback: str = field(default="full", repr=False)
    # In a live run that has been compared with the user's own rule.
    versus_current: VersusCurrent | None = field(default=None, repr=False)
    savings: Sequence[SavingSoFar] = field(default=(), repr=False)

    @property
    def is_live(self) -> bool:
        """Whether this is the course of a live run, and no replay."""
        return self.going_live is None

    @cached_property
    def next(self) -> dict[str, Any] | None:
        """The first decision of a live run that starts from this history, as ``solution``, ``items`` and ``expected``.

        It is made on first use, with the last round's ``request`` and ``closed`` items, and with no features or hint.
        """
        return self.find_next()

    def _steps(self) -> dict[str, Any]:
        return {"round": np.arange(self.rounds), **{name: each.by_round for name, each in self.policies.items()}}


def result_of(oracle: Oracle, charges: Charges, hindsight: float | None, own: Summary | None = None) -> DecisionResult:
    """How a policy did on all the costs. ``own`` is its own account, of the costs that it was told."""
    by_round, fees = read_only(charges.by_round), charges.fees
    total = float(by_round.sum())
    regret, ratio_regret = regrets(oracle, total, hindsight, own.ratio if own else None)
    result = DecisionResult(realized=total, expected=total, regret=regret, by_round=by_round)
    if own is None:
        return result if fees is None else replace(result, switches=fees.switches, fees=fees.realized)
    return replace(
        result,
        realized=own.realized,
        ratio_regret=ratio_regret if own.ratio_regret is None else own.ratio_regret,
        bound=own.bound,
        solver_calls=own.solver_calls,
        solver_seconds=own.solver_seconds,
        switches=own.switches,
        fees=own.fees,
    )
