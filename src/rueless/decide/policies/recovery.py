"""Recovery from a spell of costs that are wildly out of range."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from rueless.core.evolve import evolve
from rueless.decide.bound.certificate import Certificate
from rueless.decide.forecasting.prediction import Prediction, forecast_in
from rueless.decide.learner import Feedback, Learner, Move, Setting, Turn
from rueless.decide.solving.solver import Solver
from rueless.decide.widening import Widening, widened

# A round is wild at this many times the largest loss before it.
_JUMP = 30.0
# With no such jump to go back to, only a fall by this factor is worth a fresh start at once.
_FALL = 1000.0
_PATIENCE = 8


class _Checkpoint(NamedTuple):
    learner: Learner
    peak: float
    round: int


class _Memo(NamedTuple):
    recoveries: int
    memo: Any


forecast_in.register(_Memo, lambda memo: forecast_in(memo.memo))


@dataclass(frozen=True, eq=False)
class Recovering(Learner, Widening):
    """Wraps a learner, and returns it to its state before a spell of wild losses once that spell is over.

    Every learner here sums losses or their squares, so a wild spell would otherwise drown all that follows.
    Each recovery waits four times as long as the last. So spikes that keep coming are learnt from, there are
    O(log T) recoveries, and the bound, which adds up over the stretches, grows by a factor of O(√log T) at most.

    Attributes:
        fresh: The learner before its first round.
        peak: The largest loss that ``learner`` has seen.
        shelved: The learner before the wild spell.
        calm: How many rounds in a row have been back in range; ``recent`` holds the last few.
        closed: The certificate of the stretches before the last recovery.
    """

    learner: Learner
    fresh: Learner
    peak: float = 0.0
    shelved: _Checkpoint | None = None
    calm: int = 0
    recent: tuple[Feedback, ...] = ()
    recoveries: int = 0
    closed: Certificate | None = None

    @classmethod
    def around(cls, learner: Learner) -> Self:
        return cls(learner, learner)

    def predict(self, turn: Turn) -> Prediction | None:
        return self.learner.predict(turn)

    def propose(self, solver: Solver, turn: Turn) -> Move:
        move = self.learner.propose(solver, turn)
        return move._replace(learner=evolve(self, learner=move.learner), memo=_Memo(self.recoveries, move.memo))

    def learn(self, feedback: Feedback) -> Self:
        memo: _Memo | None = feedback.memo
        # What an abandoned learner noted would carry the wild spell along.
        told = evolve(feedback, memo=memo.memo if memo and memo.recoveries == self.recoveries else None)
        size = _size(feedback)
        learner = self.learner.learn(told)
        if size == 0:
            return evolve(self, learner=learner)
        shelved = self.shelved
        # A spell may grow wilder still. But a range that has lasted is the one to go back to.
        if size > _JUMP * self.peak > 0 and (shelved is None or feedback.round > 2 * shelved.round + _PATIENCE):
            shelved = _Checkpoint(self.learner, self.peak, feedback.round)
        usual = shelved.peak * _JUMP**0.5 if shelved else 0.0
        if size >= max(usual, self.peak / _JUMP):
            return evolve(self, learner=learner, peak=max(self.peak, size), shelved=shelved, calm=0, recent=())
        recent = (*self.recent, evolve(feedback, memo=None, prediction=None))[-_PATIENCE:]
        waiting = evolve(self, learner=learner, calm=self.calm + 1, recent=recent)
        # A milder fall may be a quiet season, so it must last for half the run before history is given up.
        is_plain = max(map(_size, recent)) < max(usual, self.peak / _FALL) or 2 * waiting.calm > feedback.round
        return waiting.recovered() if is_plain and waiting.calm >= _PATIENCE * 4**self.recoveries else waiting

    def widened(self, setting: Setting) -> Self:
        shelved = self.shelved and self.shelved._replace(learner=widened(self.shelved.learner, setting))
        learner, fresh = widened(self.learner, setting), widened(self.fresh, setting)
        return evolve(self, learner=learner, fresh=fresh, shelved=shelved, calm=0, recent=())

    def trust_in_parts(self) -> list[float] | None:
        return self.learner.trust_in_parts()

    def regret_certificate(self) -> Certificate | None:
        current = self.learner.regret_certificate()
        return current + self.closed if current and self.closed else current or self.closed

    def with_new_certificate(self) -> Self:
        return evolve(self, learner=self.learner.with_new_certificate(), closed=None)

    def recovered(self) -> Self:
        """Go back to the learner from before the spell, or to a fresh one, and teach it the rounds since."""
        largest = max(map(_size, self.recent))
        learner, peak = self.fresh, 0.0
        if self.shelved and self.shelved.peak / _FALL < largest < self.shelved.peak * _JUMP:
            learner, peak, _ = self.shelved
        learner = learner.with_new_certificate()
        for feedback in self.recent:
            learner = learner.learn(feedback)
        return type(self)(
            learner, self.fresh, max(peak, largest), recoveries=self.recoveries + 1, closed=self.regret_certificate()
        )


def _size(feedback: Feedback) -> float:
    if feedback.losses is None:
        return abs(feedback.total)
    return float(max(np.fmax.reduce(feedback.losses, initial=0.0), -np.fmin.reduce(feedback.losses, initial=0.0)))
