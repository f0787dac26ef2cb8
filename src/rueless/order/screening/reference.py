"""What the other labels lead one to expect of a label.

The model's own interval will not do for this: a wild label that it has learnt already has spoilt it. So a few small
Gaussian processes predict each label from all the others (Rasmussen and Williams, 2006, section 5.4.2).
"""

import math

import numpy as np
import scipy
from scipy.linalg import lapack

from rueless.core.arrays import Flags, Floats, Ints
from rueless.order.gaussian.covariance import covariance, with_noise

# Whether each process stretches the columns by their relevance, then its sharpness and its noise variance.
_PROCESSES = ((False, 1.0, 0.3), (True, 1 / 16, 1e-6), (True, 1 / 16, 1e-3), (True, 1.0, 0.01))
_LEAST_RELEVANCE = 0.1
# Wide enough to stand for a flat prior on the mean.
_MEAN_VARIANCE = 100.0
# Real errors have longer tails than normal ones, however many labels are known.
_MOST_FREEDOM = 15
_LARGEST = 1e100


class LeaveOneOutModel:
    """Predicts each trusted label from the other trusted ones, and each of the rest from all the trusted ones.

    Every process is fitted to the labels on two scales: as they are, and on one like the logarithm, where a long tail
    is ordinary. The fits are weighted by their marginal likelihoods, in which the label that is judged has no part.
    Arrays run over the processes, the scales and the labels.

    Attributes:
        guesses: Each label's prediction.
        unit: A size that is small among the trusted labels.
    """

    def __init__(self, points: Floats, labels: Floats, is_trusted: Flags) -> None:
        count, stretches = int(is_trusted.sum()), (1.0, _relevances(points[is_trusted], labels[is_trusted]))
        sizes = np.sort(np.abs(labels[is_trusted & (labels != 0)]))
        self.unit = max(float(sizes[sizes.size // 4]) / 2, 1e-300) if sizes.size else 1.0
        scaled = self._scaled(labels[is_trusted])
        levels = scaled.mean(axis=1, keepdims=True)
        centred, log_slopes = scaled - levels, np.outer([0, -0.5], np.log1p(scaled[0] ** 2))
        # The prior on the mean takes up one label's slope, as it does one degree of freedom.
        log_slope = log_slopes.mean(axis=1, keepdims=True) * (count - 1)

        matrices = np.empty((len(_PROCESSES), labels.size, labels.size))
        for matrix, (is_stretched, sharpness, noise) in zip(matrices, _PROCESSES, strict=True):
            seen = points * stretches[is_stretched]
            matrix[:] = with_noise(covariance(seen, seen, sharpness) + _MEAN_VARIANCE, noise)
        roots = np.array([_inverse_root(matrix) for matrix in matrices[:, is_trusted][:, :, is_trusted]])
        log_determinants = -2 * np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1)[:, None, None]
        duals, precisions = centred @ roots.mT @ roots, (roots**2).sum(axis=1)[:, None]
        totals = (duals * centred).sum(axis=2, keepdims=True)

        means, misfits, evidence = np.empty((3, len(_PROCESSES), 2, labels.size))
        variances = np.empty((len(_PROCESSES), 1, labels.size))
        means[..., is_trusted], variances[..., is_trusted] = scaled - duals / precisions, 1 / precisions
        misfits[..., is_trusted] = totals - duals**2 / precisions
        evidence[..., is_trusted] = (log_slope - log_slopes) - 0.5 * (log_determinants + np.log(precisions))

        across, own = matrices[:, is_trusted][:, :, ~is_trusted], matrices.diagonal(axis1=1, axis2=2)[:, ~is_trusted]
        means[..., ~is_trusted], misfits[..., ~is_trusted] = levels + duals @ across, totals
        variances[:, 0, ~is_trusted] = np.maximum(own - ((roots @ across) ** 2).sum(axis=1), 1e-9)
        evidence[..., ~is_trusted] = log_slope - 0.5 * log_determinants

        # A row that is repeated with its label is no further evidence of how well new rows are predicted.
        distinct = len({row.tobytes() for row in np.column_stack([points, labels])[is_trusted]})
        self._freedom = np.maximum(distinct - 1 - is_trusted, 1)
        misfits = np.maximum(misfits, 1e-12 * (totals + 1))
        evidence -= 0.5 * self._freedom * np.log(misfits)
        weights = np.exp(evidence - evidence.max(axis=(0, 1)))
        self._weights = weights / weights.sum(axis=(0, 1))
        self._means, self._deviations = means, np.sqrt(variances * misfits / self._freedom)
        self.guesses = (self._weights * [[1], [0]] * means).sum(axis=(0, 1))
        self.guesses += (self._weights[:, 1] * np.sinh(np.clip(means[:, 1], -200, 200))).sum(axis=0)
        self.guesses *= self.unit

        process, scale = np.unravel_index(self._weights.sum(axis=2).argmax(), (len(_PROCESSES), 2))
        is_stretched, self._sharpness, _ = _PROCESSES[process]
        self._is_curved, self._stretch = bool(scale), stretches[is_stretched]
        self._known = points[is_trusted] * self._stretch
        self._duals, self._slopes = duals[process, scale], duals[process, scale] @ self._known
        self._level = float(levels[scale, 0] + _MEAN_VARIANCE * self._duals.sum())
        self._usual = float(np.median(self._deviations[process, scale]))

    def chances(self, values: Floats, places: Ints) -> Floats:
        """The chance of a label at least as far from its prediction as each value is."""
        scores = np.abs(self._scaled(values) - self._means[..., places]) / self._deviations[..., places]
        tails = 2 * scipy.special.stdtr(np.minimum(self._freedom[places], _MOST_FREEDOM), -scores)
        return np.asarray((self._weights[..., places] * tails).sum(axis=(0, 1)))

    def glance(self, point: Floats, label: float) -> tuple[float, float]:
        """A new row's prediction by the likeliest fit alone, and the label's distance from it in usual deviations."""
        offsets = self._known - (point := point * self._stretch)
        distances = np.sqrt(1.5 * self._sharpness * np.vecdot(offsets, offsets))
        mean = self._level + float(point @ self._slopes + ((1 + distances) * np.exp(-distances)) @ self._duals)
        if self._is_curved:
            guess = self.unit * math.sinh(min(max(mean, -200), 200))
            return guess, abs(math.asinh(label / self.unit) - mean) / self._usual
        return self.unit * mean, abs(label / self.unit - mean) / self._usual

    def _scaled(self, values: Floats) -> Floats:
        limit = _LARGEST * self.unit
        plain = np.clip(values, -limit, limit) / self.unit
        return np.array([plain, np.arcsinh(plain)])


def _relevances(points: Floats, labels: Floats) -> Floats:
    """The size of each column's slope in a ridge regression of the labels' ranks, which one wild label barely moves."""
    ordered, points = np.sort(labels), points - points.mean(axis=0)
    ranks = np.searchsorted(ordered, labels, "left") + np.searchsorted(ordered, labels, "right") - labels.size
    slopes = np.abs(np.linalg.solve(with_noise(points @ points.T, 0.1), ranks) @ points)
    return np.asarray(np.hypot(slopes * math.sqrt(slopes.size / (slopes @ slopes + 1e-9)), _LEAST_RELEVANCE))


def _inverse_root(matrix: Floats) -> Floats:
    """The inverse of the lower Cholesky factor."""
    return np.asarray(lapack.dtrtri(lapack.dpotrf(matrix, lower=1)[0], lower=1)[0])
