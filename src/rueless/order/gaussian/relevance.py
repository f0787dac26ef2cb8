"""A sharpness for each column, and the noise, fitted by marginal likelihood."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from rueless.core.arrays import Floats, Ints
from rueless.order.gaussian.covariance import scaled_distances, with_noise

_FIRST_FIT = 8
_MOST_LABELS = 256
_USUAL_NOISE = 0.05
_NOISE_SPREAD = 2.0
_SHARPNESS_SPREAD = 3.0
# The floor on the noise keeps every factor well defined, even among duplicate rows.
_LOG_NOISE_RANGE = (np.log(1e-7), np.log(1e3))
_LOG_SHARPNESS_RANGE = (-12.0, 10.0)


def is_fit_due(labels: int) -> bool:
    """After 8, 16, 32, ... labels."""
    return labels >= _FIRST_FIT and labels.bit_count() == 1


@dataclass(frozen=True, eq=False)
class Relevance:
    """``logs`` holds the log sharpness of each group of columns, then the log noise."""

    groups: Ints
    logs: Floats

    @classmethod
    def unfitted(cls, groups: Ints) -> Self:
        return cls(groups, np.append(np.zeros(groups.max(initial=-1) + 1), np.log(_USUAL_NOISE)))

    @property
    def sharpness(self) -> Floats:
        return np.exp(self.logs[self.groups])

    @property
    def noise(self) -> float:
        return float(np.exp(self.logs[-1]))

    def refitted(self, points: Floats, labels: Floats) -> Self:
        """The most probable values, starting from these, on evenly spaced labels."""
        sample = np.linspace(0, labels.size - 1, min(labels.size, _MOST_LABELS)).round().astype(int)
        points, labels = points[sample], labels[sample] - labels[sample].mean()
        if np.ptp(labels) == 0:
            return self
        labels = labels / np.abs(labels).max()
        found = minimize(
            improbability,
            self.logs,
            args=(points, labels / labels.std(), self.groups),
            jac=True,
            method="L-BFGS-B",
            bounds=[*[_LOG_SHARPNESS_RANGE] * (self.logs.size - 1), _LOG_NOISE_RANGE],
            options={"maxiter": 40, "ftol": 1e-6},
        )
        return replace(self, logs=found.x)


def improbability(logs: Floats, points: Floats, labels: Floats, groups: Ints) -> tuple[float, Floats]:
    """The negative log posterior and its gradient, with the mean integrated and the scale profiled out."""
    sharpness, noise, freedom = np.exp(logs[groups]), np.exp(logs[-1]), labels.size - 1
    distances = scaled_distances(points, points, sharpness)
    decay = np.exp(-distances)
    factor, _ = lapack.dpotrf(with_noise(points @ points.T + (1 + distances) * decay, noise), lower=1)
    triangle, _ = lapack.dpotri(factor, lower=1)
    inverse = triangle + np.tril(triangle, -1).T
    sums = inverse.sum(axis=1)
    inverse -= np.outer(sums, sums / sums.sum())
    dual = inverse @ labels
    misfit = labels @ dual
    value = 0.5 * freedom * np.log(misfit) + np.log(factor.diagonal()).sum() + 0.5 * np.log(sums.sum())

    # The derivative by K, times that of K by log g, which is −0.75·g·(z − z′)²·exp(−r).
    by_entry = 0.5 * (inverse - np.outer(dual, dual * (freedom / misfit)))
    by_pair = by_entry * decay
    by_column = -1.5 * sharpness * (by_pair.sum(axis=1) @ points**2 - ((by_pair @ points) * points).sum(axis=0))
    gradient = np.append(np.bincount(groups, by_column, logs.size - 1), noise * by_entry.trace())

    spreads = np.append(np.full(logs.size - 1, _SHARPNESS_SPREAD), _NOISE_SPREAD)
    surprises = (logs - Relevance.unfitted(groups).logs) / spreads
    return float(value + 0.5 * surprises @ surprises), gradient + surprises / spreads
