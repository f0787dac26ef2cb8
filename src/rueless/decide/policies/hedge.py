"""AdaHedge (de Rooij, van Erven, Grünwald and Koolen, 2014) over learners."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.records import replace
from rueless.decide.certificate import Certificate
from rueless.decide.learner import Feedback, Learner, Move, Turn
from rueless.decide.mixture import blend
from rueless.decide.solver import Solver

# A learner below this share is left out of the mixture.
_NEGLIGIBLE = 1e-9
# Below this share, a learner that can rest is all but left out, and a new answer for it would change next to nothing.
_RESTING = 1e-4
_ROTATION = 5


class _Memo(NamedTuple):
    trust: Floats
    means: tuple[Floats, ...]
    memos: tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Hedge(Learner):
    """Plays the mixture of its learners' mixtures, trusting each by its expected loss so far.

    Attributes:
        prior: The trust in each learner at the start.
        deficits: Each learner's total loss beyond the leader's.
        gap: The summed mixability gap Δ. The learning rate is ln(learners)/Δ, so it has no unit to tune.
    """

    learners: tuple[Learner, ...]
    prior: Floats
    deficits: Floats
    gap: float = 0.0
    asks: int = 0

    @classmethod
    def over(cls, learners: Sequence[Learner], prior: Sequence[float]) -> Self:
        return cls(tuple(learners), np.array(prior), np.zeros(len(learners)))

    def propose(self, solver: Solver, turn: Turn) -> Move:
        trust = self._trust()
        learners, mixtures, memos, _ = zip(*self._moves(solver, turn, trust), strict=True)
        memo = _Memo(trust, tuple(mixture.mean for mixture in mixtures), memos)
        return Move(replace(self, learners=learners, asks=self.asks + 1), blend(mixtures, trust), memo)

    def learn(self, feedback: Feedback) -> Self:
        memo: _Memo | None = feedback.memo
        if memo is None:
            return replace(self, learners=tuple(each.learn(feedback) for each in self.learners))
        learners = tuple(
            each.learn(replace(feedback, memo=own)) for each, own in zip(self.learners, memo.memos, strict=True)
        )
        losses = np.array([feedback.itemised @ mean for mean in memo.means])
        # Equal decisions must tie exactly: at the start the rate is infinite, and would magnify rounding.
        behind = losses - losses.min()
        behind[behind <= 1e-12 * np.abs(losses).max()] = 0.0
        deficits = self.deficits + behind
        gap = self.gap + self._mixability_gap(memo.trust, behind)
        return replace(self, learners=learners, deficits=deficits - deficits.min(), gap=gap)

    def _trust(self) -> Floats:
        trust = self.prior * self._discounts(self.deficits)
        trust[trust < _NEGLIGIBLE * trust.sum()] = 0.0
        return np.asarray(trust / trust.sum())

    def _certificate(self) -> Certificate | None:
        """Any one learner's serves, since its lag is taken on the mixture really played."""
        return next(filter(None, (each._certificate() for each in self.learners)), None)

    def _with_new_certificate(self) -> Self:
        return replace(self, learners=tuple(each._with_new_certificate() for each in self.learners))

    def _moves(self, solver: Solver, turn: Turn, trust: Floats) -> list[Move]:
        """Under a cap, each learner gets one call while they last: the most trusted first, but now and then last.

        A resting learner gets calls only on those rare turns.
        """
        is_rare_turn = self.asks % _ROTATION == _ROTATION - 1
        order = list(range(len(self.learners)))
        if solver.calls_left < len(order):
            order.sort(key=lambda position: -trust[position], reverse=is_rare_turn)
        moves: dict[int, Move] = {}
        for position in order:
            learner, calls = self.learners[position], solver.calls_left
            if learner._can_rest and trust[position] < _RESTING and not is_rare_turn:
                solver.calls_left = 0
                moves[position], solver.calls_left = learner.propose(solver, turn), calls
                continue
            reserved = min(len(order) - len(moves), max(calls, 1)) - 1
            solver.calls_left -= reserved
            moves[position] = learner.propose(solver, turn)
            solver.calls_left += reserved
        return [moves[position] for position in sorted(moves)]

    def _discounts(self, deficits: Floats) -> Floats:
        """exp(−rate·deficit), also where the rate is infinite."""
        if self.gap == 0:
            return np.where(deficits == 0, 1.0, 0.0)
        return np.exp(-math.log(len(self.learners)) * np.minimum(deficits, 500 * self.gap) / self.gap)

    def _mixability_gap(self, trust: Floats, losses: Floats) -> float:
        trusted = trust > 0
        if np.count_nonzero(trusted) == 1:
            return 0.0
        trust, losses = trust[trusted], losses[trusted] - losses[trusted].min()
        mix_loss = -np.log(trust @ self._discounts(losses)) * self.gap / np.log(len(self.learners))
        return max(0.0, float(trust @ losses - mix_loss))
