"""A forecast of each item's loss: one non-negative blend of simple estimates, shared by all items."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtrs

from rueless.core.arrays import Floats, in_cache
from rueless.core.evolve import evolve
from rueless.decide.forecasting.forecaster import Forecaster
from rueless.decide.forecasting.prediction import Prediction
from rueless.decide.forecasting.running_means import RunningMeans, SeasonalMeans
from rueless.decide.geometry.cones import cone_weights
from rueless.decide.learner import Feedback, Setting, Turn
from rueless.decide.rounds.calendar import Phase
from rueless.decide.widening import Widening, padded

_MEMORIES = (0.0, 0.5, 0.8, 0.95, 0.99, 1.0)
_SEASONAL_MEMORIES = (1.0, 0.7)
# Rows of the estimates. The seasonal one is there only where the costs have a cycle.
LATEST, RECENT, SLOW, AVERAGE, SEASONAL = *map(_MEMORIES.index, (0.0, 0.5, 0.95, 1.0)), len(_MEMORIES)
_FIT_MEMORY = 0.995
# An error past this many typical ones counts by its size, not its square.
_OUTLIER = 2.0


@dataclass(frozen=True, eq=False)
class Estimates:
    """The running means and, for each cycle, the seasonal means with and without the latest surprise.

    Attributes:
        cycles: For each cycle that has been met, its seasonal means and the latest round's departure from them.
    """

    means: RunningMeans
    cycles: tuple[tuple[SeasonalMeans, Floats], ...] = ()

    @property
    def count(self) -> int:
        return len(_MEMORIES) + 2 * len(_SEASONAL_MEMORIES) * len(self.cycles)

    def at(self, phases: tuple[Phase, ...]) -> Floats:
        """One estimate a row. The latest round stands in for a season that has not been seen."""
        if not self.cycles:
            return self.means.values
        rows = [self.means.values]
        for (seasons, surprise), phase in zip(self.cycles, (*phases, None, None), strict=False):
            if phase is None or (seasonal := seasons.at(phase)) is None:
                rows.append(np.tile(self.means.values[0], (2 * len(surprise), 1)))
            else:
                rows += [seasonal, seasonal + surprise]
        return np.concatenate(rows)

    def widened(self, dim: int) -> Self:
        cycles = tuple((seasons.widened(dim), padded(surprise, dim)) for seasons, surprise in self.cycles)
        return evolve(self, means=self.means.widened(dim), cycles=cycles)

    def plus(self, feedback: Feedback) -> Self:
        round, losses, first_seen = feedback.round, feedback.itemised, feedback.first_seen
        means, cycles = self.means.plus(round, losses, feedback.guessed), list(self.cycles)
        for position, phase in enumerate(feedback.phases):
            if position == len(cycles):
                blank = RunningMeans.empty(_SEASONAL_MEMORIES, losses.size)
                cycles.append((SeasonalMeans(blank, {}), blank.values))
            seasons, surprise = cycles[position]
            if first_seen is not None:
                seasons = seasons.starting_at(losses, first_seen)
            if round == means.latest:
                usual = seasons.at(phase)
                surprise = seasons.blank.values if usual is None else losses - usual
            cycles[position] = seasons.plus(phase, losses, feedback.guessed), surprise
        return evolve(self, means=means, cycles=tuple(cycles))


@dataclass(frozen=True, eq=False)
class Blend:
    """Non-negative weights for several estimates, fitted by least squares in which old rounds fade."""

    gram: Floats
    moments: Floats
    weights: Floats
    typical_error: float = 0.0

    @classmethod
    def unfitted(cls, count: int, *, first: int = RECENT) -> Self:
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
        sizes = np.sqrt(self.gram.diagonal())
        listed = sizes.tolist()
        if max(listed) < 1e-140:
            return self
        # Each estimate is scaled by its own size, since a hint may come in any unit.
        if min(listed) <= 1e-140:
            sizes = np.where(sizes > 1e-140, sizes, max(listed))
        # The estimates are nearly collinear, and equal at first; the ridge makes the fit unique.
        scaled = self.gram / (sizes[:, None] * sizes)
        scaled.flat[:: len(scaled) + 1] += 1e-9
        root = dpotrf(scaled)[0]
        weights = cone_weights(root.T, dtrtrs(root, self.moments / sizes, trans=1)[0]) / sizes
        return evolve(self, weights=weights) if np.count_nonzero(weights) else self


@dataclass(frozen=True, eq=False)
class BlendedMeans(Forecaster, Widening):
    """Forecasts each item's loss as a blend of its running and seasonal means."""

    estimates: Estimates
    blend: Blend

    @classmethod
    def start(cls, setting: Setting) -> Self:
        estimates = Estimates(RunningMeans.empty(_MEMORIES, setting.dim))
        return cls(estimates, Blend.unfitted(estimates.count))

    def predict(self, turn: Turn) -> Prediction | None:
        if self.estimates.means.latest is None:
            return None
        estimates = self.estimates.at(turn.phases)
        return Prediction(self.blend.weights @ estimates, estimates=estimates)

    def update(self, feedback: Feedback, prediction: Prediction | None) -> Self:
        losses, importance, blend = feedback.itemised, feedback.importance, self.blend
        asked = None if prediction is None else prediction.estimates
        if asked is not None and importance is not None and len(asked) == self.estimates.count:
            # A late round is fitted on the estimates of its own ask, so the blend learns to see that far.
            blend = blend.refitted(asked, losses, importance)
        estimates = self.estimates.plus(feedback)
        if estimates.count > self.estimates.count:
            blend = Blend.unfitted(estimates.count)
        return evolve(self, estimates=estimates, blend=blend)

    def widened(self, setting: Setting) -> Self:
        return evolve(self, estimates=self.estimates.widened(setting.dim))
