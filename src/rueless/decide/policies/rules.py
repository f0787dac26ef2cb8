"""The rules that people use today: estimate the costs, then solve. None has a guarantee."""

import numbers
from dataclasses import dataclass, replace
from typing import Self

from rueless.core.errors import InputError
from rueless.decide.averages import Means, Seasons
from rueless.decide.learner import Feedback, Learner, Move, Policy, Setting
from rueless.decide.mixture import Mixture
from rueless.decide.solver import Solver


@dataclass(frozen=True)
class Last(Policy):
    """Solve on the latest round's costs."""

    name = "last"

    def start(self, setting: Setting) -> Learner:
        return _Rule(Means.empty([0.0], setting.dim))


@dataclass(frozen=True)
class Average(Policy):
    """Solve on the mean of all costs so far."""

    name = "average"

    def start(self, setting: Setting) -> Learner:
        return _Rule(Means.empty([1.0], setting.dim))


@dataclass(frozen=True, kw_only=True)
class Ewma(Policy):
    """Solve on a moving average.

    Args:
        memory: The weight of each round relative to the one after it, from 0 (``last``) to 1 (``average``).
    """

    name = "ewma"
    memory: float = 0.8

    def __post_init__(self) -> None:
        if not (isinstance(self.memory, numbers.Real) and 0 <= self.memory <= 1):
            raise InputError(f"memory must be a number from 0 to 1, not {self.memory!r}.")

    def start(self, setting: Setting) -> Learner:
        return _Rule(Means.empty([self.memory], setting.dim))


@dataclass(frozen=True)
class Seasonal(Policy):
    """Solve on the mean of the rounds at this phase of the period; on the latest while there are none."""

    name = "seasonal"

    def start(self, setting: Setting) -> Learner:
        if setting.period is None:
            raise InputError(
                "The policy 'seasonal' needs a period: the number of rounds in a cycle, such as 24 for "
                "hourly rounds. Give one, or use 'ewma'."
            )
        return _Rule(Means.empty([0.0], setting.dim), Seasons(setting.period, (1.0,), {}))


@dataclass(frozen=True, eq=False)
class _Rule(Learner):
    means: Means
    seasons: Seasons | None = None

    def propose(self, solver: Solver, round: int) -> Move:
        if self.means.latest is None:
            return Move(self, Mixture([solver.uninformed()]))
        seasonal = None if self.seasons is None else self.seasons.at(round)
        estimate = self.means.values if seasonal is None else seasonal
        return Move(self, Mixture([solver(estimate[0])]))

    def learn(self, feedback: Feedback) -> Self:
        means = self.means.plus(feedback.round, feedback.losses)
        seasons = self.seasons and self.seasons.plus(feedback.round, feedback.losses)
        return replace(self, means=means, seasons=seasons)
