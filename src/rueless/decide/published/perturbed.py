"""Follow the perturbed leader (Kalai and Vempala, 2005)."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.geometry.cones import Orthant
from rueless.decide.learner import Feedback, Learner, Move, Policy, Setting, Turn
from rueless.decide.solving.mixture import Mixture
from rueless.decide.solving.solver import Solver


@dataclass(frozen=True)
class Perturbed(Policy):
    """Solve on the summed costs plus noise from U(0, √T) times the largest cost so far.

    Without a horizon, T is the rounds so far. It has O(√T) regret with an exact solver, and no guarantee with
    an approximate one. Its mixture shows only the solution for the noise that was drawn.
    """

    name = "perturbed"
    takes_requests = solves_on_directions = True

    def start(self, setting: Setting, solver: Solver) -> Learner:
        return _PerturbedLeader(setting, np.zeros(setting.dim))


@dataclass(frozen=True, eq=False)
class _PerturbedLeader(Learner):
    """The state of `Perturbed`: the summed losses, and the largest so far, which scales the noise."""

    setting: Setting
    losses: Floats
    largest: float = 0.0

    def propose(self, solver: Solver, turn: Turn) -> Move:
        cone = self.setting.cone
        width = math.sqrt(self.setting.horizon or turn.round + 1) * (self.largest or 1.0)
        noise = turn.random.uniform(0, width, self.losses.size) * (-1 if cone == Orthant(-1) else 1)
        return Move(self, Mixture([solver(cone.project(self.losses + noise))]))

    def learn(self, feedback: Feedback) -> Self:
        largest = max(self.largest, float(np.abs(feedback.itemised).max()))
        return replace(self, losses=self.losses + feedback.itemised, largest=largest)
