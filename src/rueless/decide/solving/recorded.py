"""Solvers that record their answers and play them back, so that a run can be rebuilt without its real solver."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.evolve import evolve
from rueless.core.json_values import as_json
from rueless.decide.asks import Assignment, Sides
from rueless.decide.fees import Fees
from rueless.decide.outlook.runner_up import Alternative
from rueless.decide.rounds.inputs import RoundInputs
from rueless.decide.solving.mixture import Mixture, Point
from rueless.decide.solving.oracle import Oracle, loss_sign
from rueless.decide.solving.solver import Solver, SolverUsage
from rueless.decide.solving.variant import Variant


@dataclass(frozen=True, kw_only=True, eq=False)
class Call:
    """One answer of the solver, as plain data. The first four attributes are those of `Point`.

    Attributes:
        fingerprint: Two numbers by which to know the weights that it answered.
    """

    used: Ints
    amounts: Floats
    answer: Any = None
    ratio: float | None = None
    fingerprint: Floats | None = None

    @classmethod
    def of(cls, point: Point, fingerprint: Floats | None = None) -> Self:
        answer = as_json(point.answer)
        return cls(used=point.used, amounts=point.amounts, answer=answer, ratio=point.ratio, fingerprint=fingerprint)

    def point(self, dim: int) -> Point:
        return Point(dim, self.used, self.amounts, self.answer, self.ratio)


@dataclass(frozen=True, kw_only=True, eq=False)
class RecordedAsk:
    """All that the engine needs to make an ask again without the solver.

    Attributes:
        inputs: What the round was decided on.
        asked_for: The request as the user gave it, before the previous round's state was carried into it.
        dim: The number of items at the time.
        own: The policy's own draw, and ``own_mean`` the mean of its mixture.
        assignment: The draw between the policy and the user's own rule, if the ask had that rule's decision.
        forecast: The cost that the policy expected of each item.
        interval: The range of the decision's total, and ``runner_up`` the best other solution that was known.
        fees: What the switch to this decision cost. None without a switching cost.
        broke_promise: Whether the solver had been caught breaking the promise of its ratio.
        restarts_certificate: Whether the learner's certificate began anew with this ask.
    """

    inputs: RoundInputs
    asked_for: dict[str, Any] | None = None
    dim: int
    calls: list[Call]
    own: Call
    own_mean: Call
    assignment: Assignment | None = None
    forecast: Floats | None = None
    interval: tuple[float, float] | None = None
    runner_up: Alternative | None = None
    fees: Fees | None = None
    broke_promise: bool = False
    restarts_certificate: bool = False

    @property
    def variant(self) -> Variant:
        return Variant(self.dim, self.inputs.request, self.inputs.closed)

    @property
    def decision(self) -> Point:
        return self.own.point(self.dim) if (sides := self._sides()) is None else sides.drawn

    @property
    def mean(self) -> Floats:
        """That of the mixture from which the decision was drawn."""
        return self.own_mean.point(self.dim).dense() if (sides := self._sides()) is None else sides.mixture.mean

    def _sides(self) -> Sides | None:
        if self.assignment is None:
            return None
        mixture = Mixture([self.own_mean.point(self.dim)])
        return Sides(self.own.point(self.dim), mixture, self.inputs.current, self.assignment)


class RecordingSolver(Solver):
    """Calls the real solver, and appends each call to ``record``."""

    def __init__(
        self,
        oracle: Oracle,
        usage: SolverUsage,
        calls: int | None = None,
        variant: Variant | None = None,
        *,
        record: list[Call],
    ) -> None:
        super().__init__(oracle, usage, calls, variant)
        self._record = record

    def _answer(self, losses: Floats) -> Point:
        self._record.append(Call.of(super()._answer(losses), _fingerprint(self._sign * losses)))
        return self._record[-1].point(self._oracle.dim)


class PlaybackSolver(Solver):
    """Answers from the calls that were recorded in one round.

    After a correction, or under a later release, the learner may ask about other weights. It then gets a stand-in:
    the best of that round's answers and of the solution that was ``played``. No proof can rest on a stand-in.
    """

    def __init__(
        self,
        oracle: Oracle,
        usage: SolverUsage,
        calls: int | None = None,
        *,
        record: Sequence[Call],
        played: Call | None = None,
    ) -> None:
        super().__init__(oracle, usage, calls)
        self._record, self._unused, self._played, self._before = record, list(record), played, usage
        self.gave_stand_in = False

    def check_promise(self, remembered: Sequence[Point]) -> None:
        if not self.gave_stand_in:
            super().check_promise(remembered)

    def real_usage(self) -> SolverUsage:
        """What the real solver had done by the end of that round, whatever the learner has asked now."""
        ratios = [self._before.ratio, *(call.ratio for call in self._record)]
        known = [ratio for ratio in ratios if ratio is not None]
        worst = (max if self._sign > 0 else min)(known) if known == ratios else None
        return evolve(self.tally, calls=self._before.calls + len(self._record), ratio=worst)

    def _answer(self, losses: Floats) -> Point:
        fingerprint = _fingerprint(loss_sign(self._oracle) * losses)
        for place, call in enumerate(self._unused):
            # Another machine may round the same weights differently.
            if (np.abs(fingerprint - np.asarray(call.fingerprint)) <= 1e-7 * fingerprint[0]).all():
                return self._unused.pop(place).point(self._oracle.dim)
        self.gave_stand_in = True
        known = (call.point(self._oracle.dim) for call in (*self._record, self._played) if call is not None)
        return min(known, key=lambda point: point.dot(losses))


def _fingerprint(weights: Floats) -> Floats:
    return np.array([np.abs(weights).sum(), weights @ _probe(weights.size)])


@lru_cache(maxsize=1)
def _probe(dim: int) -> Floats:
    return np.sin(np.arange(1.0, dim + 1) ** 2)
