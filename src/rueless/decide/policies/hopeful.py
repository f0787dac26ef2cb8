"""Forecast, then solve, where only what is played is seen: so the forecast errs towards what is still unknown."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.beliefs.belief import Belief
from rueless.decide.beliefs.by_item import ItemBelief
from rueless.decide.beliefs.by_total import TotalBelief
from rueless.decide.geometry.cones import Cone
from rueless.decide.hints import Credit, opening
from rueless.decide.learner import Feedback, Learner, Move, Setting, Turn
from rueless.decide.mixture import Mixture
from rueless.decide.solver import Solver


class _Memo(NamedTuple):
    mean: Floats
    departure: Floats


@dataclass(frozen=True, eq=False)
class Hopeful(Learner):
    cone: Cone
    belief: Belief
    credit: Credit = field(default_factory=Credit)

    @classmethod
    def start(cls, setting: Setting) -> Self:
        return cls(
            setting.cone, ItemBelief.start(setting) if setting.feedback == "used" else TotalBelief.start(setting.dim)
        )

    def propose(self, solver: Solver, turn: Turn) -> Move:
        outlook = self.belief.outlook(turn)
        if outlook is None:
            return Move(self, Mixture([opening(solver, self.cone, turn.hint)]))
        mean, weights = outlook
        memo = None
        if turn.hint is not None:
            memo = _Memo(mean, np.nan_to_num(turn.hint - mean))
            # What the hint explains needs no exploring.
            doubt = np.where(np.isnan(turn.hint), 1.0, self.credit.doubt)
            weights = mean + self.credit.share * memo.departure + doubt * (weights - mean)
        return Move(self, Mixture([solver(self.cone.project(weights))]), memo)

    def learn(self, feedback: Feedback) -> Self:
        memo: _Memo | None = feedback.memo
        credit, played = self.credit, feedback.played
        if memo is not None and feedback.losses is not None:
            credit = credit.after(memo.departure, feedback.losses - memo.mean)
        elif memo is not None and played is not None:
            credit = credit.after(
                np.array([played.dot(memo.departure)]), np.array([feedback.total - played.dot(memo.mean)])
            )
        return replace(self, belief=self.belief.after(feedback), credit=credit)
