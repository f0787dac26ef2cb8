"""Solvers that record their answers and play them back, so that a run can be rebuilt without its real solver."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.evolve import evolve
from rueless.core.json_values import as_json
from rueless.decide.solving.mixture import Point
from rueless.decide.solving.oracle import Oracle, loss_sign
from rueless.decide.solving.solver import Solver, SolverUsage
from rueless.decide.solving.variant import Variant

# A fingerprint of the weights, then the answer's used items, their amounts, the solver's own answer and its ratio.
Call = tuple[Floats | None, np.ndarray, Floats, object, float | None]


def call_of(point: Point, fingerprint: Floats | None = None) -> Call:
    return fingerprint, point.used, point.amounts, as_json(point.answer), point.ratio


def point_of(oracle: Oracle, call: Call) -> Point:
    return Point(oracle.dim, *call[1:])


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
        self._record.append(call_of(super()._answer(losses), _fingerprint(self._sign * losses)))
        return point_of(self._oracle, self._record[-1])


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
        ratios = [self._before.ratio, *(call[4] for call in self._record)]
        known = [ratio for ratio in ratios if ratio is not None]
        worst = (max if self._sign > 0 else min)(known) if known == ratios else None
        return evolve(self.tally, calls=self._before.calls + len(self._record), ratio=worst)

    def _answer(self, losses: Floats) -> Point:
        fingerprint = _fingerprint(loss_sign(self._oracle) * losses)
        for place, call in enumerate(self._unused):
            # Another machine may round the same weights differently.
            if (np.abs(fingerprint - np.asarray(call[0])) <= 1e-7 * fingerprint[0]).all():
                return point_of(self._oracle, self._unused.pop(place))
        self.gave_stand_in = True
        known = (point_of(self._oracle, call) for call in (*self._record, self._played) if call is not None)
        return min(known, key=lambda point: point.dot(losses))


def _fingerprint(weights: Floats) -> Floats:
    return np.array([np.abs(weights).sum(), weights @ _probe(weights.size)])


@lru_cache(maxsize=1)
def _probe(dim: int) -> Floats:
    return np.sin(np.arange(1.0, dim + 1) ** 2)
