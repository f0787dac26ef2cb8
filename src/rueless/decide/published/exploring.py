"""Learning from totals alone: now and then play a spanner's solution, and estimate the losses from its total."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from rueless.core.errors import InputError
from rueless.core.seeds import generator
from rueless.decide.geometry.cones import Orthant
from rueless.decide.learner import Feedback, Learner, Move, Setting, Turn, refusal
from rueless.decide.projection.extended_oracle import OutsideSpan
from rueless.decide.published.assumptions import KnownConstants, LossBound, PublishedPolicy, unit_free
from rueless.decide.published.spanner import MOST_DIMENSIONS, Spanner, generated_spanner
from rueless.decide.solving.mixture import Mixture, blend, draw
from rueless.decide.solving.solver import Solver


class ExplorationPlan(NamedTuple):
    """The full-feedback learner, and the chance to explore.

    Exploring q_i feeds the learner ``gain`` × (the total over its limit) × M⁻ᵀe_i.
    """

    learner: Learner
    chance: float
    gain: float


@dataclass(frozen=True, kw_only=True)
class Explorer(PublishedPolicy):
    """A published policy that serves total feedback through a spanner."""

    @abstractmethod
    def plan_exploration(self, game: KnownConstants, spanner: Spanner) -> ExplorationPlan:
        """Choose the inner learner and how often to explore. ``game`` is in the coordinates of the spanner's span."""

    def _generated(self, game: KnownConstants, setting: Setting, solver: Solver, most: int) -> Spanner:
        return generated_spanner(solver, game.cone, game.dim, random=generator(setting.seed), most=most)

    def _exploring(self, game: KnownConstants, spanner: Spanner, *, may_grow: bool) -> Learner:
        if game.cone != Orthant(0) and game.cone.rays(game.dim) is None:
            raise refusal(self, "cannot learn from total feedback in a curved cone", "Use 'auto'")
        limit = self.loss_bound and self.loss_bound * game.radius
        plan = self.plan_exploration(_within(game, spanner), spanner)
        learner = _Exploring(self, game, spanner, may_grow=may_grow, plan=plan, scale=LossBound(limit))
        return self._guarded(learner)


def _within(game: KnownConstants, spanner: Spanner) -> KnownConstants:
    return replace(game, dim=len(spanner.points), basis=spanner.basis)


class _Memo(NamedTuple):
    """Which of the spanner's solutions a round explored, and how many the spanner then had."""

    spanner_size: int
    explored: int


@dataclass(frozen=True, eq=False)
class _Exploring(Learner):
    """Now and then plays a spanner's solution, and teaches a full-feedback learner the losses estimated from it."""

    policy: Explorer
    game: KnownConstants
    spanner: Spanner
    may_grow: bool
    plan: ExplorationPlan
    scale: LossBound

    def propose(self, solver: Solver, turn: Turn) -> Move:
        points, chance = self.spanner.points, self.plan.chance
        try:
            learner, exploit, *_ = self.plan.learner.propose(solver, turn)
        except OutsideSpan as outside:
            return self._grown(outside).propose(solver, turn)
        mixture = blend([exploit, Mixture(points)], [1 - chance, chance])
        moved = replace(self, plan=self.plan._replace(learner=learner))
        if turn.random.random() >= chance:
            return Move(moved, mixture, drawn=draw(exploit, turn.random))
        explored = int(turn.random.integers(len(points)))
        return Move(moved, mixture, memo=_Memo(len(points), explored), drawn=points[explored])

    def learn(self, feedback: Feedback) -> Self:
        count = len(self.spanner.points)
        if feedback.played is None:
            # A round seen in full gives the estimate's expectation.
            totals, share = self.spanner.vectors @ feedback.itemised, self.plan.chance / count
            if np.isnan(totals).any():
                raise refusal(self.policy, "needs every cost of an observed round", "Fill the gaps, or use 'auto'")
        elif feedback.memo is not None and not feedback.is_imposed and feedback.memo.spanner_size == count:
            totals, share = feedback.total * np.eye(count)[feedback.memo.explored], 1.0
        else:
            return self
        if not totals.any():
            return self
        scale = self.scale.after(float(np.abs(totals).max()))
        estimate = share * self.plan.gain * unit_free(totals / scale.value) @ self.spanner.duals
        learner = self.plan.learner.learn(Feedback(feedback.round, estimate))
        return replace(self, plan=self.plan._replace(learner=learner), scale=scale)

    def _grown(self, outside: OutsideSpan) -> Self:
        """Start again with a spanner that also spans this solution. That can happen at most d times."""
        if not self.may_grow:
            raise InputError(
                "The solver returned a solution outside the span of the spanner. Complete the spanner, or leave "
                "it out to have one built."
            )
        spanner = Spanner.among([*self.spanner.measured_on, outside.point])
        if not len(self.spanner.points) < len(spanner.points) <= MOST_DIMENSIONS:
            raise refusal(self.policy, "cannot span this solver's solutions", "Use 'auto'")
        plan = self.policy.plan_exploration(_within(self.game, spanner), spanner)
        return replace(self, spanner=spanner, plan=plan)
