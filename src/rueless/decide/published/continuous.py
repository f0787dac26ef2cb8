"""Algorithm 6 of the paper: multiplicative weights over a continuous body that is cut down to the comparators."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.geometry.cones import Orthant
from rueless.decide.geometry.sampling import HitAndRun
from rueless.decide.learner import Feedback, Learner, Move, Setting, Turn
from rueless.decide.projection.cutting import CentreOfGravity
from rueless.decide.published.assumptions import KnownConstants, LossBound, Normalised, PublishedPolicy, contradiction
from rueless.decide.solving.solver import Solver

_MOST_ITEMS = 16
_WALKERS = 256


@dataclass(frozen=True, kw_only=True)
class ContinuousWeights(PublishedPolicy):
    """Play the mean of the density ∝ exp(−η Σ f·x), for losses of any sign.

    With exact means, regret is at most 2LR·sqrt(2dT·ln 2T) + 3LR, at O(d log T) calls a round on average; R
    becomes (1 + α)R unless the solver takes any sign. Here the means are sampled, so no bound is reported,
    and d is at most 16.

    Args:
        loss_bound: L, as in `MirrorFixed`.
    """

    name = "continuous-weights"

    def start(self, setting: Setting, solver: Solver) -> Learner:
        game = self._game(setting)
        self._check_size(game.dim, _MOST_ITEMS, "'mirror', which also takes losses of any sign")
        radius = game.outer_radius if game.cone == Orthant(0) else game.extended_radius
        crowd = HitAndRun.within(Orthant(0), game.dim, 2 * radius, _WALKERS)
        learner = _WeightsLearner(game, radius, crowd, losses=np.zeros(game.dim))
        return self._guarded(Normalised(learner, LossBound(self.loss_bound)))


@dataclass(frozen=True, eq=False)
class _WeightsLearner(Learner):
    """The state of `ContinuousWeights`: the summed losses, and walkers that sample the body."""

    game: KnownConstants
    radius: float
    crowd: HitAndRun
    losses: Floats

    def propose(self, solver: Solver, turn: Turn) -> Move:
        horizon, oracle, crowd = self.game.horizon, self.game.oracle(solver), self.crowd
        rate = math.sqrt(self.game.dim * math.log(2 * horizon) / (2 * horizon)) / self.radius
        margin = self.radius / horizon
        # The body keeps a ball of the margin's radius about each comparator, which limits the cuts.
        for _ in range(math.ceil(20 * self.game.dim * math.log(4 * horizon))):
            crowd, mean = crowd.walked(turn.random, rate * self.losses)
            found = CentreOfGravity().separate_or_decompose(
                mean, oracle, margin=margin, radius=self.radius, random=turn.random
            )
            if found.separator is None:
                return Move(replace(self, crowd=crowd), oracle.mixture(found.vectors, found.probabilities))
            crowd = crowd.cut(found.separator, float(found.separator @ mean), mean)
        raise contradiction()

    def learn(self, feedback: Feedback) -> Self:
        return replace(self, losses=self.losses + feedback.itemised)
