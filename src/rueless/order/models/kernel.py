"""A committee of Gaussian processes, for labels that are noisy, nonlinear or both."""

from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.errors import InputError
from rueless.core.threads import one_blas_thread
from rueless.order.features import Features
from rueless.order.gaussian.committee import Committee
from rueless.order.gaussian.covariance import covariance
from rueless.order.gaussian.posterior import Posterior
from rueless.order.gaussian.process import Extension, Process, one_step_ahead
from rueless.order.gaussian.relevance import Relevance, is_fit_due
from rueless.order.geometry import Geometry
from rueless.order.model import Model, Predictor

MAX_ROWS = 5_000

# Each sharpness with its noise variances. One more member, the last, fits its own.
_FIXED_MEMBERS: dict[float | None, tuple[float, ...]] = {
    **dict.fromkeys((1 / 16, 1.0, 16.0, 256.0), (1e-4, 0.01, 0.1, 1.0)),
    None: (1e-4, 0.01, 1.0),
}


@dataclass(frozen=True)
class Kernel(Model):
    """Twenty Gaussian processes, from straight lines to near neighbours, weighted by their recent errors.

    It scales the features itself and has nothing to tune. It predicts NaN until one label is known, and
    stays within the range of the labels seen, widened by half on each side. Time grows with the cube of
    the rows and memory with their square, so it takes at most 5,000.
    """

    name = "kernel"

    def geometry(self, features: Features) -> Geometry:
        return Posterior(_points(features)[0])

    def start(self, features: Features) -> Predictor:
        return _Processes(*_points(features))

    def replay(self, features: Features, order: Ints, labels: Floats) -> tuple[Floats, Floats]:
        points, groups = _points(features)
        origin = float(labels[order[0]])
        points, labels = points[order], labels[order] - origin
        members = []
        for sharpness, noises in _FIXED_MEMBERS.items():
            matrix = covariance(points, points, sharpness)
            members += [one_step_ahead(matrix, noise, labels) for noise in noises]
        members.append(_fitted_member(points, labels, groups))
        means, variances = np.array(members).transpose(1, 2, 0)

        committee = Committee.of(len(members))
        verdicts = np.full((order.size, 2), np.nan)
        for step in range(1, order.size):
            verdicts[step] = committee.verdict(means[step], variances[step], origin)
            committee = committee.scored(means[step], variances[step], labels[step])
        return verdicts[:, 0], verdicts[:, 1]


def _points(features: Features) -> tuple[Floats, Ints]:
    if len(features) > MAX_ROWS:
        raise InputError(
            f"The pool has {len(features):,} rows, and the models 'auto' and 'kernel' take at most {MAX_ROWS:,}. "
            "Split it into smaller pools, or replay a random sample."
        )
    return features.standardised()


def _fitted_member(points: Floats, labels: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """Each stretch between two fits is predicted with the fit made before it."""
    relevance = Relevance.unfitted(groups)
    means, variances = np.empty(labels.size), np.empty(labels.size)
    starts = [0, *filter(is_fit_due, range(labels.size))]
    for start, stop in zip(starts, [*starts[1:], labels.size], strict=True):
        if start:
            with one_blas_thread():
                relevance = relevance.refitted(points[:start], labels[:start])
        matrix = covariance(points[:stop], points[:stop], relevance.sharpness)
        mean, variance = one_step_ahead(matrix, relevance.noise, labels[:stop])
        means[start:stop], variances[start:stop] = mean[start:], variance[start:]
    return means, variances


class _Processes(Predictor):
    """Each label is scored against the prediction from all labels told before it.

    So the model depends on the order of the tells alone, and not on when the asks were made.
    """

    def __init__(self, points: Floats, groups: Ints) -> None:
        self.points = points
        self.rows: list[int] = []
        self.labels: list[float] = []
        self.relevance = Relevance.unfitted(groups)
        self.fixed = [[Process(noise) for noise in noises] for noises in _FIXED_MEMBERS.values()]
        self.fitted = Process(self.relevance.noise)
        self.committee = Committee.of(sum(map(len, self.fixed)) + 1)
        self.last_predicted: tuple[int, list[Extension]] | None = None

    def predict(self, row: int) -> tuple[float, float]:
        if not self.rows:
            return np.nan, np.nan
        return self.committee.verdict(*_moments(self._extensions(row)), self.labels[0])

    def learn(self, row: int, label: float) -> None:
        extensions = self._extensions(row)
        self.last_predicted = None
        self.rows.append(row)
        self.labels.append(label)
        shifted = label - self.labels[0]
        if len(self.rows) > 1:
            self.committee = self.committee.scored(*_moments(extensions), shifted)
        processes = [process for family in self.fixed for process in family]
        for process, extension in zip([*processes, self.fitted], extensions, strict=True):
            process.add(extension, shifted)
        if is_fit_due(len(self.rows)):
            self._refit()

    def _extensions(self, row: int) -> list[Extension]:
        if self.last_predicted is None or self.last_predicted[0] != row:
            points = self.points[[*self.rows, row]]
            families = [
                *zip(_FIXED_MEMBERS, self.fixed, strict=True),
                (self.relevance.sharpness, [self.fitted]),
            ]
            extensions = []
            for sharpness, processes in families:
                covariances = covariance(points[-1:], points, sharpness)[0]
                extensions += [process.extension(covariances) for process in processes]
            self.last_predicted = row, extensions
        return self.last_predicted[1]

    def _refit(self) -> None:
        points, labels = self.points[self.rows], np.array(self.labels) - self.labels[0]
        with one_blas_thread():
            self.relevance = self.relevance.refitted(points, labels)
        matrix = covariance(points, points, self.relevance.sharpness)
        self.fitted = Process.given(matrix, self.relevance.noise, labels)


def _moments(extensions: list[Extension]) -> tuple[Floats, Floats]:
    return np.array([each.mean for each in extensions]), np.array([each.variance for each in extensions])
