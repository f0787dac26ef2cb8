"""AdaHedge (de Rooij, van Erven, Grünwald and Koolen, 2014) over learners."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.certificate import Certificate
from rueless.decide.learner import Feedback, Learner, Move
from rueless.decide.mixture import blend
from rueless.decide.solver import Solver

# A learner below this share is left out of the mixture.
_NEGLIGIBLE = 1e-9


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

    @classmethod
    def over(cls, learners: Sequence[Learner], prior: Sequence[float]) -> Self:
        return cls(tuple(learners), np.array(prior), np.zeros(len(learners)))

    def propose(self, solver: Solver, round: int) -> Move:
        learners, mixtures, memos = zip(*(each.propose(solver, round) for each in self.learners), strict=True)
        trust = self.prior * self._discounts(self.deficits)
        trust[trust < _NEGLIGIBLE * trust.sum()] = 0.0
        trust /= trust.sum()
        memo = _Memo(trust, tuple(mixture.mean for mixture in mixtures), memos)
        return Move(replace(self, learners=learners), blend(mixtures, trust), memo)

    def learn(self, feedback: Feedback) -> Self:
        memo: _Memo | None = feedback.memo
        if memo is None:
            return replace(self, learners=tuple(each.learn(feedback) for each in self.learners))
        learners = tuple(
            each.learn(replace(feedback, memo=own)) for each, own in zip(self.learners, memo.memos, strict=True)
        )
        losses = np.array([feedback.losses @ mean for mean in memo.means])
        # Equal decisions must tie exactly: at the start the rate is infinite, and would magnify rounding.
        behind = losses - losses.min()
        behind[behind <= 1e-12 * np.abs(losses).max()] = 0.0
        deficits = self.deficits + behind
        gap = self.gap + self._mixability_gap(memo.trust, behind)
        return replace(self, learners=learners, deficits=deficits - deficits.min(), gap=gap)

    def certificate(self) -> Certificate | None:
        """Any one learner's serves, since its lag is taken on the mixture really played."""
        return next(filter(None, (each.certificate() for each in self.learners)), None)

    def _discounts(self, deficits: Floats) -> Floats:
        """exp(−rate·deficit), also where the rate is infinite."""
        if self.gap == 0:
            return np.where(deficits == 0, 1.0, 0.0)
        return np.exp(-math.log(len(self.learners)) * np.minimum(deficits, 500 * self.gap) / self.gap)

    def _mixability_gap(self, trust: Floats, losses: Floats) -> float:
        trusted = trust > 0
        trust, losses = trust[trusted], losses[trusted] - losses[trusted].min()
        mix_loss = -np.log(trust @ self._discounts(losses)) * self.gap / np.log(len(self.learners))
        return max(0.0, float(trust @ losses - mix_loss))
