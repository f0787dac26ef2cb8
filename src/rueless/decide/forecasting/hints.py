"""The user's own forecasts, trusted as far as they have earned."""

import math
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.catalogue import FORECASTERS
from rueless.core.checks import LARGEST_NUMBER
from rueless.core.evolve import evolve
from rueless.decide.forecasting.blend import Blend
from rueless.decide.forecasting.forecaster import Forecaster, Prediction
from rueless.decide.forecasting.running_means import RunningMeans
from rueless.decide.geometry.cones import Cone
from rueless.decide.learner import Feedback, Setting, Turn
from rueless.decide.mixture import Point
from rueless.decide.solver import Solver

_ERROR_MEMORIES = (0.0, 0.95)
_CREDIT_MEMORY = 0.99


def hinted_forecaster(setting: Setting) -> Forecaster:
    """The forecaster that the user chose, made to take hints."""
    own: Forecaster = FORECASTERS[setting.forecaster](setting)
    if setting.feedback != "full":
        return PartlySeenHints(own, HintTrust())
    errors = RunningMeans.empty(_ERROR_MEMORIES, setting.dim)
    return BlendedHints(own, Blend.unfitted(2 + len(_ERROR_MEMORIES), first=0), errors)


@dataclass(frozen=True, eq=False)
class BlendedHints(Forecaster):
    """Under full feedback, blends our own forecast, the hint, and the hint moved by its latest and its usual error."""

    own: Forecaster
    blend: Blend
    errors: RunningMeans

    def predict(self, turn: Turn) -> Prediction | None:
        if (own := self.own.predict(turn)) is None:
            return None
        if turn.hint is None:
            return Prediction(own.mean, None, (own.mean, own.mean, *own.rivals), own.estimates, (own, None))
        # Where the hint is silent, each estimate is our own forecast.
        forecast = np.clip(own.mean, -LARGEST_NUMBER, LARGEST_NUMBER)
        hints = np.vstack([forecast, turn.hint, turn.hint + self.errors.values])
        hints = np.where(np.isnan(turn.hint), forecast, hints)
        return Prediction(
            self.blend.weights @ hints, None, (own.mean, hints[1], *own.rivals), own.estimates, (own, hints)
        )

    def update(self, feedback: Feedback, prediction: Prediction | None, importance: Floats | None = None) -> Self:
        own, hints = prediction.memo if prediction else (None, None)
        updated = evolve(self, own=self.own.update(feedback, own, importance))
        if hints is None or importance is None:
            return updated
        errors = self.errors.plus(feedback.round, feedback.itemised - hints[1])
        return evolve(updated, blend=self.blend.refitted(hints, feedback.itemised, importance), errors=errors)


@dataclass(frozen=True, eq=False)
class PartlySeenHints(Forecaster):
    """Under partial feedback, moves our own forecast towards the hint by the share that `HintTrust` allows."""

    own: Forecaster
    trust: "HintTrust"

    def predict(self, turn: Turn) -> Prediction | None:
        if (own := self.own.predict(turn)) is None:
            return None
        if turn.hint is None:
            return own._replace(memo=(own, None))
        trust, is_silent = self.trust, np.isnan(turn.hint)
        mean = own.mean + trust.share * (turn.hint - trust.bias - own.mean)
        optimistic = own.mean if own.optimistic is None else own.optimistic
        # What the hint explains needs no exploring.
        optimistic = np.where(is_silent, optimistic, mean + trust.doubt * (optimistic - own.mean))
        return Prediction(np.where(is_silent, own.mean, mean), optimistic, memo=(own, turn.hint))

    def update(self, feedback: Feedback, prediction: Prediction | None, importance: Floats | None = None) -> Self:
        (own, hint), trust, played = prediction.memo if prediction else (None, None), self.trust, feedback.played
        if own is not None and hint is not None and played is not None:
            departures, hinted = np.nan_to_num(hint - own.mean), 1.0 - np.isnan(hint)
            if feedback.losses is not None:
                trust = trust.after(departures, feedback.losses - own.mean, hinted)
            else:
                sums = played.dot(departures), feedback.total - played.dot(own.mean), played.dot(hinted)
                trust = trust.after(*np.array(sums)[:, None])
        return evolve(self, own=self.own.update(feedback, own), trust=trust)


@dataclass(frozen=True)
class HintTrust:
    """Under partial feedback: how far our errors have followed the hint's departures from our forecast.

    The fields are fading sums: of the products of the two, of their count, and of the hint's own errors and the
    amounts that they were measured on.
    """

    departures: float = 0.0
    agreement: float = 0.0
    errors: float = 0.0
    count: float = 0.0
    excess: float = 0.0
    amount: float = 0.0

    @property
    def bias(self) -> float:
        """By how much the hint usually overstates an item."""
        return self.excess / self.amount if self.amount else 0.0

    @property
    def share(self) -> float:
        """How much of a departure to follow: the slope by least squares, less its standard error, within [0, 1]."""
        if self.count < 3 or not self.departures:
            return 0.0
        slope = self.agreement / self.departures
        error = math.sqrt(max(self.errors / self.departures - slope**2, 0.0) / (self.count - 1))
        return min(max(slope - error, 0.0), 1.0)

    @property
    def doubt(self) -> float:
        """The size of the errors that remain, relative to those without the hint."""
        share = self.share
        remaining = self.errors - 2 * share * self.agreement + share**2 * self.departures
        return math.sqrt(max(remaining, 0.0) / self.errors) if self.errors else 1.0

    def after(self, departures: Floats, errors: Floats, amounts: Floats) -> Self:
        """Each entry is one observation, of so much of the hinted items."""
        judged = ~np.isnan(errors) & (amounts != 0)
        departures, errors, amounts = departures[judged], errors[judged], amounts[judged]
        own = (departures - errors) @ amounts, amounts @ amounts
        departures = departures - self.bias * amounts
        products = departures @ departures, departures @ errors, errors @ errors, errors.size
        # Until the bias is known, a departure may be nothing else.
        sums = *(products if self.amount else [0.0] * 4), *own
        return type(self)(*(_CREDIT_MEMORY * old + float(new) for old, new in zip(astuple(self), sums, strict=True)))


def opening(solver: Solver, cone: Cone, hint: Floats | None) -> Point:
    """The solution to play while nothing is known."""
    if hint is None or np.isnan(hint).all():
        return solver.uninformed()
    return solver(cone.project(np.where(np.isnan(hint), np.nanmean(hint), hint)))
