"""The user's own forecasts, trusted as far as they have earned."""

import math
from dataclasses import astuple, dataclass, replace
from typing import Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.checks import LARGEST_NUMBER
from rueless.decide.forecasting.blend import Blend
from rueless.decide.forecasting.running_means import RunningMeans
from rueless.decide.geometry.cones import Cone
from rueless.decide.mixture import Point
from rueless.decide.solver import Solver

_ERROR_MEMORIES = (0.0, 0.95)
_CREDIT_MEMORY = 0.99


@dataclass(frozen=True, eq=False)
class Hints:
    """A second blend: of our own forecast, the hint, and the hint moved by its latest and its usual error."""

    blend: Blend
    errors: RunningMeans

    @classmethod
    def untried(cls, dim: int) -> Self:
        return cls(Blend.unfitted(2 + len(_ERROR_MEMORIES), first=0), RunningMeans.empty(_ERROR_MEMORIES, dim))

    def estimates(self, forecast: Floats, hint: Floats) -> Floats:
        """One estimate a row. Where the hint is silent, each is the forecast."""
        forecast = np.clip(forecast, -LARGEST_NUMBER, LARGEST_NUMBER)
        return np.where(np.isnan(hint), forecast, np.vstack([forecast, hint, hint + self.errors.values]))

    def refitted(self, round: int, estimates: Floats, losses: Floats, importance: Floats) -> Self:
        blend = self.blend.refitted(estimates, losses, importance)
        return replace(self, blend=blend, errors=self.errors.plus(round, losses - estimates[1]))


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
