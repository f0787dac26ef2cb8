"""A sharpness for each column, and the noise, fitted by marginal likelihood."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy
from scipy.linalg import lapack

from rueless.core.arrays import Floats, Ints, evenly_spaced
from rueless.order.gaussian.covariance import scaled_distances, with_noise

_FIRST_FIT = 8
_MOST_LABELS = 256
# The lead, in log likelihood for each label, that keeps a fit. That of classes says less about their mistakes.
_LEAD, _LEAD_OF_CLASSES = -0.1, 0.2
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
    """How much each column matters to a process. ``logs`` has each group's log sharpness, then the log noise."""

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
        """The most probable values, starting from these, on evenly spaced labels. All their columns share them."""
        points, labels = _sample(points, labels, _MOST_LABELS)
        if not labels.size:
            return self
        found = scipy.optimize.minimize(
            negative_log_likelihood,
            self.logs,
            args=(points, labels, self.groups),
            jac=True,
            method="L-BFGS-B",
            bounds=[*[_LOG_SHARPNESS_RANGE] * (self.logs.size - 1), _LOG_NOISE_RANGE],
            options={"maxiter": 40, "ftol": 1e-6},
        )
        return replace(self, logs=found.x)

    def tempered(self, points: Floats, labels: Floats) -> Self:
        """Drawn halfway to one sharpness for all columns, where labels that were not fitted call for it.

        The fit is partly noise, and a few sparse labels miss the columns that matter at short range. A committee of
        exact processes can outvote it, but the scalable members all share one metric.
        """
        even = Relevance.unfitted(np.zeros_like(self.groups)).refitted(points, labels).logs
        cautious = np.append(np.maximum((self.logs[:-1] + even[0]) / 2, even[0] - 0.5), even[-1])
        unfitted = np.delete(np.arange(len(labels)), evenly_spaced(len(labels), _MOST_LABELS))
        points, labels = _sample(points[unfitted], labels[unfitted], 2 * _MOST_LABELS)
        if not labels.size:
            return self
        ours, theirs = (_misfit(logs, points, labels, self.groups)[0] for logs in (self.logs, cautious))
        lead = _LEAD if labels.shape[1] == 1 else _LEAD_OF_CLASSES
        return self if theirs - ours > lead * len(labels) else replace(self, logs=cautious)


def _sample(points: Floats, labels: Floats, most: int) -> tuple[Floats, Floats]:
    """Evenly spaced rows, with the columns of their labels that vary, standardised together."""
    sample = evenly_spaced(len(labels), most)
    labels = labels[sample][:, np.ptp(labels[sample], axis=0) > 0]
    if labels.size:
        labels = labels - labels.mean(axis=0)
        labels /= np.abs(labels).max()
        labels /= labels.std()
    return points[sample], labels


def negative_log_likelihood(logs: Floats, points: Floats, labels: Floats, groups: Ints) -> tuple[float, Floats]:
    """The negative log posterior and its gradient."""
    value, gradient = _misfit(logs, points, labels, groups)
    spreads = np.append(np.full(logs.size - 1, _SHARPNESS_SPREAD), _NOISE_SPREAD)
    surprises = (logs - Relevance.unfitted(groups).logs) / spreads
    return float(value + 0.5 * surprises @ surprises), gradient + surprises / spreads


def _misfit(logs: Floats, points: Floats, labels: Floats, groups: Ints) -> tuple[float, Floats]:
    """The negative log likelihood and its gradient, with the mean integrated and the scale profiled out."""
    sharpness, noise, freedom = np.exp(logs[groups]), np.exp(logs[-1]), len(labels) - 1
    distances = scaled_distances(points, points, sharpness)
    decay = np.exp(-distances)
    factor, _ = lapack.dpotrf(with_noise(points @ points.T + (1 + distances) * decay, noise), lower=1)
    triangle, _ = lapack.dpotri(factor, lower=1)
    inverse = triangle + np.tril(triangle, -1).T
    sums = inverse.sum(axis=1)
    inverse -= np.outer(sums, sums / sums.sum())
    dual = inverse @ labels
    misfit = np.vdot(labels, dual)
    value = 0.5 * freedom * np.log(misfit) + np.log(factor.diagonal()).sum() + 0.5 * np.log(sums.sum())

    # The derivative by K, times that of K by log g, which is −0.75·g·(z − z′)²·exp(−r).
    by_entry = 0.5 * (inverse - dual @ (dual.T * (freedom / misfit)))
    by_pair = by_entry * decay
    by_column = -1.5 * sharpness * (by_pair.sum(axis=1) @ points**2 - ((by_pair @ points) * points).sum(axis=0))
    return value, np.append(np.bincount(groups, by_column, logs.size - 1), noise * by_entry.trace())
