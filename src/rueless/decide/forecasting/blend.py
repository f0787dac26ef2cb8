"""A forecast of each item's loss: one non-negative blend of simple estimates, shared by all items."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs

from rueless.core.arrays import Floats, in_cache
from rueless.core.evolve import evolve
from rueless.decide.forecasting.forecaster import Forecaster, Prediction
from rueless.decide.forecasting.running_means import RunningMeans, SeasonalMeans
from rueless.decide.geometry.cones import cone_weights
from rueless.decide.learner import Feedback, Setting, Turn

_MEMORIES = (0.0, 0.5, 0.8, 0.95, 0.99, 1.0)
_SEASONAL_MEMORIES = (1.0, 0.7)
_FIRST_GUESS = _MEMORIES.index(0.5)
_FIT_MEMORY = 0.995
# An error past this many typical ones counts by its size, not its square.
_OUTLIER = 2.0


@dataclass(frozen=True, eq=False)
class Estimates:
    """The running means and, with a period, the seasonal means with and without the latest surprise."""

    means: RunningMeans
    seasons: SeasonalMeans | None
    surprise: Floats

    @classmethod
    def empty(cls, dim: int, period: int | None) -> Self:
        if period is None:
            return cls(RunningMeans.empty(_MEMORIES, dim), None, np.zeros((0, dim)))
        seasons = SeasonalMeans(period, RunningMeans.empty(_SEASONAL_MEMORIES, dim), {})
        return cls(RunningMeans.empty(_MEMORIES, dim), seasons, np.zeros((len(_SEASONAL_MEMORIES), dim)))

    @property
    def count(self) -> int:
        return len(_MEMORIES) + 2 * len(self.surprise)

    def at(self, round: int) -> Floats:
        """One estimate a row."""
        if self.seasons is None:
            return self.means.values
        seasonal = self.seasons.at(round)
        if seasonal is None:
            latest = self.means.values[0]
            return np.vstack([self.means.values, np.tile(latest, (2 * len(self.surprise), 1))])
        return np.vstack([self.means.values, seasonal, seasonal + self.surprise])

    def plus(self, round: int, losses: Floats) -> Self:
        means = self.means.plus(round, losses)
        if self.seasons is None:
            return evolve(self, means=means)
        surprise = self.surprise
        if round == means.latest:
            usual = self.seasons.at(round)
            surprise = np.zeros_like(surprise) if usual is None else losses - usual
        return evolve(self, means=means, seasons=self.seasons.plus(round, losses), surprise=surprise)


@dataclass(frozen=True, eq=False)
class Blend:
    """Non-negative weights for several estimates, fitted by least squares in which old rounds fade."""

    gram: Floats
    moments: Floats
    weights: Floats
    typical_error: float = 0.0

    @classmethod
    def unfitted(cls, count: int, *, first: int = _FIRST_GUESS) -> Self:
        """It starts with all its weight on the estimate ``first``."""
        return cls(np.zeros((count, count)), np.zeros(count), np.eye(count)[first])

    def refitted(self, estimates: Floats, losses: Floats, importance: Floats) -> Self:
        """Add one round, in which each item's error counts by its ``importance``."""
        errors = self.weights @ estimates
        np.abs(np.subtract(errors, losses, out=errors), out=errors)
        # Weights fitted to a jump in scale can overshoot so far that the square overflows.
        np.minimum(errors, 1e140, out=errors)
        size = math.sqrt((importance * errors) @ errors / importance.sum())
        typical = self.typical_error
        typical = 0.95 * typical + 0.05 * min(size, 3 * typical) if typical > 0 else size
        if typical > 0:
            np.divide(_OUTLIER * typical, np.maximum(errors, _OUTLIER * typical, out=errors), out=errors)
            importance = np.multiply(errors, importance, out=errors)
        gram, moments, total = _FIT_MEMORY * self.gram, _FIT_MEMORY * self.moments, importance.sum()
        for part in in_cache(losses.size, 2 * moments.size):
            weighted = estimates[:, part] * (importance[part] / total)
            gram += weighted @ estimates[:, part].T
            moments += weighted @ losses[part]
        return evolve(self, gram=gram, moments=moments, typical_error=typical).solved()

    def solved(self) -> Self:
        count = self.moments.size
        sizes = np.sqrt(self.gram.diagonal())
        listed = sizes.tolist()
        if max(listed) < 1e-140:
            return self
        # Each estimate is scaled by its own size, since a hint may come in any unit.
        if min(listed) <= 1e-140:
            sizes = np.where(sizes > 1e-140, sizes, max(listed))
        # The estimates are nearly collinear, and equal at first; the ridge makes the fit unique.
        (scaled := self.gram / (sizes[:, None] * sizes)).flat[:: count + 1] += 1e-9
        root = dpotrf(scaled)[0]
        weights = cone_weights(root.T, dtrtrs(root, self.moments / sizes, trans=1)[0]) / sizes
        return evolve(self, weights=weights) if np.count_nonzero(weights) else self


@dataclass(frozen=True, eq=False)
class BlendedMeans(Forecaster):
    """Forecasts each item's loss as a blend of its running and seasonal means."""

    estimates: Estimates
    blend: Blend

    @classmethod
    def start(cls, setting: Setting) -> Self:
        estimates = Estimates.empty(setting.dim, setting.period)
        return cls(estimates, Blend.unfitted(estimates.count))

    def predict(self, turn: Turn) -> Prediction | None:
        if self.estimates.means.latest is None:
            return None
        estimates = self.estimates.at(turn.round)
        return Prediction(self.blend.weights @ estimates, estimates=estimates)

    def update(self, feedback: Feedback, prediction: Prediction | None, importance: Floats | None = None) -> Self:
        losses, blend = feedback.itemised, self.blend
        if prediction is not None and prediction.estimates is not None and importance is not None:
            # A late round is fitted on the estimates of its own ask, so the blend learns to see that far.
            blend = blend.refitted(prediction.estimates, losses, importance)
        return evolve(self, estimates=self.estimates.plus(feedback.round, losses), blend=blend)
