"""Forecast, then solve, where only what is played is seen: so the forecast errs towards what is still unknown."""

from dataclasses import dataclass
from typing import Self

from rueless.core.evolve import evolve
from rueless.decide.forecasting.forecaster import Forecaster
from rueless.decide.forecasting.hints import hinted_forecaster, opening
from rueless.decide.geometry.cones import Cone
from rueless.decide.learner import Feedback, Learner, Move, Setting, Turn
from rueless.decide.policies.switching import Switching
from rueless.decide.solving.mixture import Mixture
from rueless.decide.solving.solver import Solver
from rueless.decide.widening import Widening, widened


@dataclass(frozen=True, eq=False)
class OptimisticForecast(Learner, Widening):
    """Solves on a forecast that favours the items of which little is known.

    ``was_idle`` says that the last solution told was empty, and so showed nothing.
    """

    cone: Cone
    forecaster: Forecaster
    switching: Switching
    was_idle: bool = False

    @classmethod
    def start(cls, setting: Setting) -> Self:
        return cls(setting.cone, hinted_forecaster(setting), Switching.start(setting))

    def propose(self, solver: Solver, turn: Turn) -> Move:
        if (prediction := self.forecaster.predict(turn)) is None:
            first = solver.eager() if self.was_idle else opening(solver, self.cone, turn.hint)
            return Move(evolve(self, switching=self.switching.holding(first, turn)), Mixture([first]))
        weights = prediction.mean if prediction.optimistic is None else prediction.optimistic
        weights = weights + turn._surcharge  # noqa: SLF001 (Turn is public, and this field is not)
        switching, played, _ = self.switching.decided(solver, turn, weights)
        return Move(evolve(self, switching=switching), Mixture([played]), prediction)

    def widened(self, setting: Setting) -> Self:
        return evolve(self, forecaster=widened(self.forecaster, setting), switching=self.switching.widened(setting))

    def learn(self, feedback: Feedback) -> Self:
        was_idle = feedback.played is not None and not feedback.played.used.size
        return evolve(self, forecaster=self.forecaster.update(feedback, feedback.memo), was_idle=was_idle)
