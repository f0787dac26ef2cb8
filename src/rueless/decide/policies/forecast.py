"""Forecast, then solve."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.blend import Blend, Estimates
from rueless.decide.geometry.cones import Orthant
from rueless.decide.learner import Feedback, Learner, Move, Policy, Setting
from rueless.decide.mixture import Mixture, Point
from rueless.decide.solver import Solver

_REPERTOIRE = 32
_USAGE_MEMORY = 0.95


@dataclass(frozen=True)
class Forecast(Policy):
    """Solve on a fitted blend of running and seasonal means: one solver call a round, and no guarantee.

    The fit cares most for the items lately played. Recent solutions are kept, and serve twice at no cost
    in calls. One of them is played where it beats an approximate solver's new answer on the forecast. And
    each plain mean is scored by the one it would have picked, and takes over from the blend while it leads
    by more than a standard error: a forecast with smaller errors does not always decide better.
    """

    name = "forecast"

    def start(self, setting: Setting) -> Learner:
        estimates = Estimates.empty(setting.dim, setting.period)
        scores = np.zeros(1 + estimates.count)
        blend = Blend.unfitted(estimates.count)
        return _Forecaster(setting.cone, estimates, blend, (), np.zeros(setting.dim), scores, scores)


class _Memo(NamedTuple):
    estimates: Floats
    picks: tuple[Point, ...]


@dataclass(frozen=True, eq=False)
class _Forecaster(Learner):
    """The candidates are the blend, then each estimate alone.

    Attributes:
        repertoire: Recent solutions, newest first.
        usage: A fading count of the rounds in which each item was played.
        deficits: Each candidate's total loss beyond the blend's.
        variances: The summed squares of those differences.
    """

    cone: Orthant
    estimates: Estimates
    blend: Blend
    repertoire: tuple[Point, ...]
    usage: Floats
    deficits: Floats
    variances: Floats

    def propose(self, solver: Solver, round: int) -> Move:
        if self.estimates.means.latest is None:
            first = solver.uninformed()
            return Move(self._having_played(first, (first,)), Mixture([first]))
        estimates = self.estimates.at(round)
        candidates = self.cone.project(np.vstack([self.blend.weights @ estimates, estimates]))
        leader = self._leader()
        repertoire = _to_front(solver(candidates[leader]), self.repertoire)
        picks = _best_of(repertoire, candidates)
        played = picks[leader]
        return Move(self._having_played(played, repertoire), Mixture([played]), _Memo(estimates, picks))

    def learn(self, feedback: Feedback) -> Self:
        memo: _Memo | None = feedback.memo
        losses = feedback.losses
        learner = replace(self, estimates=self.estimates.plus(feedback.round, losses))
        if memo is not None:
            behind = np.array([pick.dot(losses) for pick in memo.picks])
            behind -= behind[0]
            learner = replace(learner, deficits=self.deficits + behind, variances=self.variances + behind**2)
        elif feedback.played or self.estimates.means.latest is None:
            return learner
        # A late round is fitted on the estimates of its own ask, so the blend learns to see that far.
        estimates = self.estimates.at(feedback.round) if memo is None else memo.estimates
        in_play = np.minimum(self.usage, 1.0)
        importance = in_play + (0.1 * in_play.mean() or 1.0)
        return replace(learner, blend=self.blend.refitted(estimates, losses, importance))

    def _leader(self) -> int:
        margin = np.sqrt(self.variances)
        # One lucky round is exactly one standard error, and must not win by rounding.
        scores = self.deficits + (1 + 1e-6) * margin
        return int((scores <= scores.min() + 1e-9 * abs(scores.min())).argmax())

    def _having_played(self, played: Point, repertoire: tuple[Point, ...]) -> Self:
        usage = _USAGE_MEMORY * self.usage
        usage[played.used] += 1.0
        return replace(self, repertoire=_to_front(played, repertoire)[:_REPERTOIRE], usage=usage)


def _to_front(point: Point, points: tuple[Point, ...]) -> tuple[Point, ...]:
    return (point, *(other for other in points if other.key != point.key))


def _best_of(points: tuple[Point, ...], candidates: Floats) -> tuple[Point, ...]:
    """For each row of ``candidates``, the point of least loss; of near ties, the first."""
    losses = np.array([candidates[:, point.used] @ point.amounts for point in points])
    near_best = losses <= losses.min(axis=0) + 1e-9 * np.abs(losses).max(axis=0)
    return tuple(points[position] for position in near_best.argmax(axis=0))
