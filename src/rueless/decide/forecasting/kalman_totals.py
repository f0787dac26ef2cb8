"""The forecaster for ``total`` feedback, where only the sum of the played items' losses is seen."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky

from rueless.core.arrays import Floats
from rueless.core.threads import one_blas_thread
from rueless.decide.forecasting.forecaster import Forecaster
from rueless.decide.forecasting.kalman import FilterScores, likeliest
from rueless.decide.forecasting.prediction import Prediction
from rueless.decide.learner import Feedback, Setting, Turn
from rueless.decide.solving.mixture import Point
from rueless.decide.widening import Widening

# Each filter's memory a round, and its noise variance relative to that of an item's own part.
_MEMORIES, _NOISES = np.array(list(product((1.0, 0.999, 0.99), (0.3, 0.03, 3.0)))).T
# Every memory also fades as the run grows, so that a poor item is tried again, ever more rarely.
_FADING = 0.05
_LEVEL_VARIANCE = 25.0
# Items are expected to differ by about this share of a typical loss.
_USUAL_SPREAD = 0.5
_LEAST_SPREAD = 0.5
# Rounds an item after which the draws have half their full variance.
_PATIENCE = 2.0
# Past this many items the covariances between them are dropped, which learns more slowly.
MOST_JOINT_ITEMS = 500


@dataclass(frozen=True, eq=False)
class TotalKalman(Forecaster, Widening):
    """Kalman filters that take a loss as a common level plus the item's own part, both drifting, and totals as noisy.

    Arrays have one row a filter. The state is each item's own part and, last, the level.

    Attributes:
        covariances: One matrix a filter, or past `MOST_JOINT_ITEMS` only its diagonal.
        typical: The fading sums of the losses per unit played, in size, and of their count.
        extremes: The least and greatest of those losses, and about how far items must differ to explain them.
        history: The fading sums and counts of observed losses that wait to be taken in together.
    """

    fit: FilterScores
    means: Floats
    covariances: Floats
    typical: Floats
    extremes: tuple[float, float, float] = (np.inf, -np.inf, 0.0)
    history: Floats | None = None
    is_blank: bool = True

    @classmethod
    def start(cls, dim: int) -> Self:
        variances = np.append(np.ones(dim), _LEVEL_VARIANCE)
        prior, count = np.diag(variances) if dim <= MOST_JOINT_ITEMS else variances, _NOISES.size
        return cls(
            fit=FilterScores.unscaled(count),
            means=np.zeros((count, dim + 1)),
            covariances=np.array([prior] * count),
            typical=np.zeros(2),
        )

    def predict(self, turn: Turn) -> Prediction | None:
        """The mean losses, and a random draw about them on which to solve (Thompson sampling).

        The draw is narrowed while the rounds are few beside the items, since exploring cannot pay then.
        """
        if self.is_blank:
            return None
        filters = self.with_history()
        # Repeating one solution says nothing of how items differ, and must not end the exploring.
        typical = filters.typical[0] / filters.typical[1]
        usual = _USUAL_SPREAD * (max(typical, float(np.abs(filters.means[:, -1]).max())) or 1.0)
        # Nor must an offset that all items share pass for a difference between them.
        usual = min(usual, filters.extremes[2] + usual * 0.7 ** min(filters.typical[1], 60))
        spreads = np.sqrt(filters.fit.scales)
        # The square of a tiny loss is rounded to 0.
        logs = np.log(np.maximum([*spreads, usual], 1e-300))
        best = likeliest(filters.fit.scores + 8 * (logs[:-1] - logs[-1]) ** 2)
        spread = max(spreads[best], _LEAST_SPREAD * usual)
        covariance, draw = filters.covariances[best], turn.random.normal(size=self.means.shape[1:])
        if covariance.ndim == 1:
            draw = np.sqrt(covariance) * draw
        else:
            with one_blas_thread():
                draw = draw @ cholesky(covariance + 1e-9 * np.eye(draw.size), check_finite=False)
        mean = _losses(filters.means[best])
        daring = 1 / np.sqrt(1 + _PATIENCE * mean.size / (1 + turn.round))
        return Prediction(mean, mean + daring * spread * _losses(draw))

    def update(self, feedback: Feedback, prediction: Prediction | None) -> Self:
        if feedback.played is None:
            return self._observing(feedback.itemised)
        if not feedback.played.used.size:
            return self
        units = float(np.abs(feedback.played.amounts).sum())
        filters = self._sized(np.array([feedback.total / units]), feedback.played.used.size)
        return filters.with_history().drifted(feedback.round).measured(feedback.played, feedback.total)

    def widened(self, setting: Setting) -> Self:
        known, fresh = self.with_history(), self.start(setting.dim)
        kept, covariances = np.append(np.arange(self.means.shape[1] - 1), setting.dim), known.covariances
        fresh.means[:, kept] = known.means
        if fresh.covariances.ndim == 3:
            fresh.covariances[:, kept[:, None], kept] = covariances
        else:
            fresh.covariances[:, kept] = covariances if covariances.ndim == 2 else covariances.diagonal(0, 1, 2)
        return replace(known, means=fresh.means, covariances=fresh.covariances)

    def _sized(self, losses: Floats, items: float) -> Self:
        """The filters after noting the size of these ``losses``, each a mean per unit over about so many ``items``."""
        size, (least, greatest, _) = float(np.abs(losses).mean()), self.extremes
        least, greatest = min(least, float(losses.min())), max(greatest, float(losses.max()))
        means = self.means.copy()
        if self.is_blank:
            means[:, -1] = losses.mean()
        return replace(
            self,
            fit=self.fit.guessing(_USUAL_SPREAD * size),
            means=means,
            typical=0.998 * self.typical + [size, 1.0],
            extremes=(least, greatest, 0.5 * (greatest - least) * items**0.5),
            is_blank=False,
        )

    def drifted(self, round: int) -> Self:
        """The filters one round later: own parts fall back to 0, their variances rise to 1, and the level wanders."""
        count, size = self.means.shape
        memories = _MEMORIES[:, None] * (1 - _FADING / (round + 50))
        decay, renewal = np.column_stack([np.tile(memories, size - 1), np.ones(count)]), 1 - memories**2
        if self.covariances.ndim == 2:
            covariances = decay**2 * self.covariances + renewal
        else:
            covariances = self.covariances * decay[:, :, None]
            covariances *= decay[:, None, :]
            covariances[:, np.arange(size), np.arange(size)] += renewal
        return replace(self, means=decay * self.means, covariances=covariances)

    def measured(self, played: Point, total: float) -> Self:
        norm = float(np.linalg.norm(played.amounts))
        entries, row = np.append(played.used, played.dim), np.append(played.amounts, played.amounts.sum()) / norm
        if self.covariances.ndim == 2:
            along = np.zeros_like(self.means)
            along[:, entries] = self.covariances[:, entries] * row
        else:
            along = row @ self.covariances[:, entries]
        variances = along[:, entries] @ row + _NOISES
        errors = total / norm - self.means[:, entries] @ row
        reach = along / np.sqrt(variances)[:, None]
        settled = reach**2 if self.covariances.ndim == 2 else reach[:, :, None] * reach[:, None, :]
        fit = self.fit.after(errors[:, None], variances[:, None], abs(total) / norm)
        means = self.means + along * (errors / variances)[:, None]
        return replace(self, fit=fit, means=means, covariances=self.covariances - settled)

    def _observing(self, losses: Floats) -> Self:
        seen = ~np.isnan(losses)
        if not seen.any():
            return self
        history = np.array([np.where(seen, losses, 0.0), seen])[:, None] + np.zeros((_NOISES.size, 1))
        if self.history is not None:
            history += _MEMORIES[:, None] * self.history
        return replace(self._sized(losses[seen], 1), history=history)

    def with_history(self) -> Self:
        if self.history is None:
            return self
        means, covariances = self.means.copy(), self.covariances.copy()
        for mean, covariance, sums, counts, noise in zip(means, covariances, *self.history, _NOISES, strict=True):
            items = np.flatnonzero(counts > 1e-6)
            errors, noises = sums[items] / counts[items] - _losses(mean)[items], noise / counts[items]
            if covariance.ndim == 1:
                variances = covariance[items] + noises
                covariance[-1] = 1 / (1 / covariance[-1] + (1 / variances).sum())
                shift = covariance[-1] * (errors / variances).sum()
                mean[-1] += shift
                mean[items] += covariance[items] / variances * (errors - shift)
                covariance[items] *= noises / variances
            else:
                along = covariance[items] + covariance[-1]
                gains = cho_solve(cho_factor(along[:, items] + along[:, -1:] + np.diag(noises)), along)
                mean += errors @ gains
                covariance -= along.T @ gains
        return replace(self, means=means, covariances=covariances, history=None)


def _losses(state: Floats) -> Floats:
    return np.asarray(state[:-1] + state[-1])
