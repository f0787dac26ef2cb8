"""The rules that people use today: estimate the costs, then solve. None has a guarantee.

Under ``used`` feedback they update only the items that they saw, and try an unseen item first. They spread a
switching cost over the coming rounds just as ``auto`` does.
"""

import numbers
from dataclasses import dataclass
from typing import Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.errors import InputError
from rueless.core.evolve import evolve
from rueless.decide.forecasting.prediction import Prediction
from rueless.decide.forecasting.running_means import MeansWithGaps, RunningMeans, SeasonalMeans
from rueless.decide.learner import Feedback, Learner, Move, Policy, Setting, Turn
from rueless.decide.policies.switching import Switching
from rueless.decide.solving.mixture import Mixture
from rueless.decide.solving.solver import Solver
from rueless.decide.widening import Widening


class _SimpleRule(Policy):
    feedbacks = ("full", "used")
    takes_requests = True


@dataclass(frozen=True)
class Last(_SimpleRule):
    """Solve on the latest round's costs."""

    name = "last"

    def start(self, setting: Setting, solver: Solver) -> Learner:
        return _RuleLearner.start(setting, memory=0.0)


@dataclass(frozen=True)
class Average(_SimpleRule):
    """Solve on the mean of all costs so far."""

    name = "average"

    def start(self, setting: Setting, solver: Solver) -> Learner:
        return _RuleLearner.start(setting, memory=1.0)


@dataclass(frozen=True, kw_only=True)
class Ewma(_SimpleRule):
    """Solve on a moving average.

    Args:
        memory: The weight of each round relative to the one after it, from 0 (``last``) to 1 (``average``).
    """

    name = "ewma"
    memory: float = 0.8

    def __post_init__(self) -> None:
        if not (isinstance(self.memory, numbers.Real) and 0 <= self.memory <= 1):
            raise InputError(f"memory must be a number from 0 to 1, not {self.memory!r}.")

    def start(self, setting: Setting, solver: Solver) -> Learner:
        return _RuleLearner.start(setting, memory=self.memory)


@dataclass(frozen=True)
class Seasonal(_SimpleRule):
    """Solve on the mean of the rounds at this phase of the period; on the latest while there are none."""

    name = "seasonal"

    def start(self, setting: Setting, solver: Solver) -> Learner:
        if setting.period is None:
            raise InputError(
                "The policy 'seasonal' needs a period: the number of rounds in a cycle, such as 24 for "
                "hourly rounds. Give one, or use 'ewma'."
            )
        return _RuleLearner.start(setting, memory=0.0, seasons=SeasonalMeans(_means(1.0, setting), {}))


def _means(memory: float, setting: Setting) -> RunningMeans:
    return (RunningMeans if setting.feedback == "full" else MeansWithGaps).empty([memory], setting.dim)


@dataclass(frozen=True, eq=False)
class _RuleLearner(Learner, Widening):
    """Solves on each item's running mean or, where ``seasons`` has one for the round, on its seasonal mean."""

    means: RunningMeans
    seasons: SeasonalMeans | None
    switching: Switching

    @classmethod
    def start(cls, setting: Setting, *, memory: float, seasons: SeasonalMeans | None = None) -> Self:
        return cls(_means(memory, setting), seasons, Switching.start(setting))

    def predict(self, turn: Turn) -> Prediction | None:
        estimate = self._estimate(turn)
        return None if self.means.latest is None or np.isnan(estimate).any() else Prediction(estimate)

    def _estimate(self, turn: Turn) -> Floats:
        estimate = self.means.values[0]
        if self.seasons and turn.phases and (seasonal := self.seasons.at(turn.phases[0])) is not None:
            estimate = np.where(np.isnan(seasonal[0]), estimate, seasonal[0])
        return np.asarray(estimate)

    def propose(self, solver: Solver, turn: Turn) -> Move:
        unseen = np.isnan(estimate := self._estimate(turn))
        if self.means.latest is None or unseen.all():
            first = solver.uninformed() if self.means.latest is None else solver.eager()
            return Move(evolve(self, switching=self.switching.holding(first, turn)), Mixture([first]))
        if unseen.any():
            known = estimate[~unseen]
            estimate = np.where(unseen, known.min() - (np.abs(known).max() or 1.0), estimate)
        switching, played, trial = self.switching.decided(solver, turn, estimate)
        memo = None if unseen.any() else Prediction(estimate, memo=trial)
        return Move(evolve(self, switching=switching), Mixture([played]), memo)

    def learn(self, feedback: Feedback) -> Self:
        losses, seasons, switching = feedback.itemised, self.seasons, self.switching
        if seasons and feedback.first_seen is not None:
            seasons = seasons.starting_at(losses, feedback.first_seen)
        if seasons and feedback.phases:
            seasons = seasons.plus(feedback.phases[0], losses, feedback.guessed)
        if feedback.memo:
            switching = switching.learnt(feedback.memo.memo, losses)
        means = self.means.plus(feedback.round, losses, feedback.guessed)
        return evolve(self, means=means, seasons=seasons, switching=switching)

    def widened(self, setting: Setting) -> Self:
        seasons = self.seasons and self.seasons.widened(setting.dim)
        switching = self.switching.widened(setting)
        return evolve(self, means=self.means.widened(setting.dim), seasons=seasons, switching=switching)
