"""The rules that a policy is compared with, in a replay and in a live run alike.

Whatever the policy is told, such as the times or the user's hints, one of the rules may use too. Otherwise the worth of
that knowledge would pass for the policy's own.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rueless.core.evolve import evolve
from rueless.decide.forecasting.hints import opening
from rueless.decide.forecasting.running_means import MeansWithGaps, RunningMeans
from rueless.decide.geometry.cones import Cone
from rueless.decide.learner import Feedback, Learner, Move, Policy, Setting, Turn
from rueless.decide.options import FEEDBACKS
from rueless.decide.policies.rules import Average, Ewma, Last, Seasonal
from rueless.decide.policies.switching import Switching
from rueless.decide.solving.mixture import Mixture
from rueless.decide.solving.solver import Solver
from rueless.decide.widening import Widening
from rueless.replay.verdicts import FEWEST_ROUNDS


def simple_rules(feedback: str, *, period: int | None, dated_rounds: int) -> list[Policy]:
    """The policies that a user might write themselves. A total alone teaches them nothing."""
    if feedback == "total":
        return []
    rules: list[Policy] = [Last(), Average(), Ewma()]
    if period is not None or dated_rounds >= FEWEST_ROUNDS:
        rules.append(_SeasonalByCalendar())
    return rules


@dataclass(frozen=True)
class _SeasonalByCalendar(Seasonal):
    """Rounds that have times get their cycle from the calendar, as under ``auto``, and so need no period."""

    def start(self, setting: Setting, solver: Solver) -> Learner:
        return super().start(replace(setting, period=setting.period or 1), solver)


@dataclass(frozen=True)
class Hints(Policy):
    """Solve on the user's hint and, for the items that it leaves out, on a moving average."""

    name = "hints"
    feedbacks = FEEDBACKS
    takes_hints = takes_requests = True

    def start(self, setting: Setting, solver: Solver) -> Learner:
        return _HintLearner(setting.cone, MeansWithGaps.empty([Ewma().memory], setting.dim), Switching.start(setting))


@dataclass(frozen=True, eq=False)
class _HintLearner(Learner, Widening):
    cone: Cone
    means: RunningMeans
    switching: Switching

    def propose(self, solver: Solver, turn: Turn) -> Move:
        estimate = self.means.values[0]
        if turn.hint is not None:
            estimate = np.where(np.isnan(turn.hint), estimate, turn.hint)
        if np.isnan(estimate).any():
            played = opening(solver, self.cone, estimate)
            switching, trial = self.switching.holding(played, turn), None
        else:
            switching, played, trial = self.switching.decided(solver, turn, estimate)
        return Move(evolve(self, switching=switching), Mixture([played]), trial)

    def learn(self, feedback: Feedback) -> Self:
        if feedback.losses is None:
            return self
        switching = self.switching.learnt(feedback.memo, feedback.losses)
        means = self.means.plus(feedback.round, feedback.losses, feedback.guessed)
        return evolve(self, means=means, switching=switching)

    def widened(self, setting: Setting) -> Self:
        switching = self.switching.widened(setting)
        return evolve(self, means=self.means.widened(setting.dim), switching=switching)
