"""The user's own forecasts, trusted as far as they have earned."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.checks import LARGEST_NUMBER
from rueless.core.evolve import evolve
from rueless.decide.forecasting.blend import Blend
from rueless.decide.forecasting.choice import chosen_forecaster
from rueless.decide.forecasting.forecaster import Forecaster
from rueless.decide.forecasting.hint_trust import HintTrust
from rueless.decide.forecasting.prediction import Prediction
from rueless.decide.forecasting.ratios import HintRatios
from rueless.decide.forecasting.running_means import RunningMeans
from rueless.decide.geometry.cones import Cone
from rueless.decide.learner import Feedback, Setting, Turn
from rueless.decide.solving.mixture import Point
from rueless.decide.solving.solver import Solver
from rueless.decide.widening import Widening, widened

_ERROR_MEMORIES = (0.0, 0.95)


def hinted_forecaster(setting: Setting) -> Forecaster:
    """The forecaster that the user chose, made to take hints."""
    own = chosen_forecaster(setting)
    if setting.feedback == "used":
        return ShiftedHints(HintRatios.around(own, setting), HintTrust())
    if setting.feedback == "total":
        return ShiftedHints(own, HintTrust())
    errors = RunningMeans.empty(_ERROR_MEMORIES, setting.dim)
    return BlendedHints(own, Blend.unfitted(2 + len(_ERROR_MEMORIES), first=0), errors)


@dataclass(frozen=True, eq=False)
class BlendedHints(Forecaster, Widening):
    """Under full feedback, blends our own forecast, the hint, and the hint moved by its latest and its usual error."""

    own: Forecaster
    blend: Blend
    errors: RunningMeans

    def predict(self, turn: Turn) -> Prediction | None:
        if (own := self.own.predict(turn)) is None:
            return None
        if turn.hint is None:
            return own._replace(rivals=(own.mean, own.mean, *own.rivals), memo=(own, None))
        # Where the hint is silent, each estimate is our own forecast.
        forecast = np.clip(own.mean, -LARGEST_NUMBER, LARGEST_NUMBER)
        hints = np.vstack([forecast, turn.hint, turn.hint + self.errors.values])
        hints = np.where(np.isnan(turn.hint), forecast, hints)
        return own._replace(
            mean=self.blend.weights @ hints, rivals=(own.mean, hints[1], *own.rivals), memo=(own, hints)
        )

    def update(self, feedback: Feedback, prediction: Prediction | None) -> Self:
        own, hints = prediction.memo if prediction else (None, None)
        updated = evolve(self, own=self.own.update(feedback, own))
        if hints is None or (importance := feedback.importance) is None:
            return updated
        errors = self.errors.plus(feedback.round, feedback.itemised - hints[1])
        return evolve(updated, blend=self.blend.refitted(hints, feedback.itemised, importance), errors=errors)

    def widened(self, setting: Setting) -> Self:
        return evolve(self, own=widened(self.own, setting), errors=self.errors.widened(setting.dim))


@dataclass(frozen=True, eq=False)
class ShiftedHints(Forecaster, Widening):
    """Under partial feedback, moves our forecast towards the hint less its bias, as far as `HintTrust` allows."""

    own: Forecaster
    trust: HintTrust

    def predict(self, turn: Turn) -> Prediction | None:
        if (own := self.own.predict(turn)) is None:
            return None
        followed = own if turn.hint is None else self.trust.followed(own, turn.hint)
        return followed._replace(memo=(own, turn.hint))

    def update(self, feedback: Feedback, prediction: Prediction | None) -> Self:
        prediction = prediction or feedback.prediction
        own, hint = prediction.memo if prediction else (None, None)
        updated = evolve(self, own=self.own.update(feedback, own))
        if own is None and feedback.mixture is None and feedback.hint is not None:
            own, hint = self.own.predict(feedback.as_turn()), feedback.hint
        if own is None or hint is None:
            return updated
        return evolve(updated, trust=self.trust.judged(own.mean, hint, feedback))

    def widened(self, setting: Setting) -> Self:
        return evolve(self, own=widened(self.own, setting))


def opening(solver: Solver, cone: Cone, hint: Floats | None) -> Point:
    """The solution to play while nothing is known."""
    if hint is None or np.isnan(hint).all():
        return solver.uninformed()
    return solver(cone.project(np.where(np.isnan(hint), np.nanmean(hint), hint)))
