"""Forecast, then solve, where only what is played is seen: so the forecast errs towards what is still unknown."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.forecasting.hints import HintTrust, opening
from rueless.decide.forecasting.kalman import Belief
from rueless.decide.forecasting.kalman_items import ItemKalman
from rueless.decide.forecasting.kalman_totals import TotalKalman
from rueless.decide.geometry.cones import Cone
from rueless.decide.learner import Feedback, Learner, Move, Setting, Turn
from rueless.decide.mixture import Mixture
from rueless.decide.solver import Solver


class _Memo(NamedTuple):
    mean: Floats
    hint: Floats


@dataclass(frozen=True, eq=False)
class OptimisticForecast(Learner):
    """``was_idle`` says that the last solution told was empty, and so showed nothing."""

    cone: Cone
    belief: Belief
    credit: HintTrust = field(default_factory=HintTrust)
    was_idle: bool = False

    @classmethod
    def start(cls, setting: Setting) -> Self:
        belief = ItemKalman.start(setting) if setting.feedback == "used" else TotalKalman.start(setting.dim)
        return cls(setting.cone, belief)

    def propose(self, solver: Solver, turn: Turn) -> Move:
        outlook = self.belief.outlook(turn)
        if outlook is None:
            return Move(self, Mixture([solver.eager() if self.was_idle else opening(solver, self.cone, turn.hint)]))
        mean, weights = outlook
        memo = None
        if turn.hint is not None:
            memo, credit = _Memo(mean, turn.hint), self.credit
            # What the hint explains needs no exploring.
            hinted = mean + credit.share * (turn.hint - credit.bias - mean) + credit.doubt * (weights - mean)
            weights = np.where(np.isnan(turn.hint), weights, hinted)
        return Move(self, Mixture([solver(self.cone.project(weights + turn._surcharge))]), memo)

    def learn(self, feedback: Feedback) -> Self:
        memo: _Memo | None = feedback.memo
        credit, played = self.credit, feedback.played
        if memo is not None and played is not None:
            departures, hinted = np.nan_to_num(memo.hint - memo.mean), 1.0 - np.isnan(memo.hint)
            if feedback.losses is not None:
                credit = credit.after(departures, feedback.losses - memo.mean, hinted)
            else:
                sums = played.dot(departures), feedback.total - played.dot(memo.mean), played.dot(hinted)
                credit = credit.after(*np.array(sums)[:, None])
        was_idle = played is not None and not played.used.size
        return replace(self, belief=self.belief.after(feedback), credit=credit, was_idle=was_idle)
