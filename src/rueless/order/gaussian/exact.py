"""Twenty exact Gaussian processes, for the first labels."""

from collections.abc import Iterator

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.threads import one_blas_thread
from rueless.order.gaussian.covariance import Sharpness, covariance
from rueless.order.gaussian.process import Extension, GaussianProcess, fitted
from rueless.order.gaussian.relevance import Relevance, is_fit_due

# Each sharpness with its noise variances. One more member, the last, fits its own.
_FIXED: dict[float | None, tuple[float, ...]] = {
    **dict.fromkeys((1 / 16, 1.0, 16.0, 256.0), (1e-4, 0.01, 0.1, 1.0)),
    None: (1e-4, 0.01, 1.0),
}
# More rows than this are predicted to choose among them, and are not about to be learnt.
_MOST_ASKED = 256


class ExactProcesses:
    """Gaussian processes of several sharpnesses and noises, for a `Committee` to combine.

    The methods return moments: each member's means, one for each column of the labels, and its variance.
    """

    members = sum(map(len, _FIXED.values())) + 1

    def __init__(self, points: Floats, groups: Ints) -> None:
        self.relevance = Relevance.unfitted(groups)
        self._points = points
        self._rows: list[int] = []
        self._labels = np.empty((0, 0))
        self._processes: list[GaussianProcess] = []
        self._latest: tuple[list[int], list[Extension]] | None = None

    def begin(self, rows: Ints, labels: Floats, fit: Relevance | None = None) -> tuple[Floats, Floats]:
        """Learn the first labels. The fitted member predicts with ``fit``, or else with the latest fit before each."""
        points, size = self._points[rows], len(rows)
        means, variances = np.empty((size, self.members, labels.shape[1])), np.empty((size, self.members))
        for sharpness, noises in _FIXED.items():
            matrix = covariance(points, points, sharpness)
            for member, noise in enumerate(noises, start=len(self._processes)):
                process, means[:, member], variances[:, member] = fitted(matrix, noise, labels)
                self._processes.append(process)
        self.relevance = fit or self.relevance
        starts = [0] if fit else [0, *filter(is_fit_due, range(size + 1))]
        for start, stop in zip(starts, [*starts[1:], size], strict=True):
            if start:
                self._refit(points[:start], labels[:start])
            matrix = covariance(points[:stop], points[:stop], self.relevance.sharpness)
            process, mean, variance = fitted(matrix, self.relevance.noise, labels[:stop])
            means[start:stop, -1], variances[start:stop, -1] = mean[start:], variance[start:]
        self._processes.append(process)
        self._rows, self._labels = rows.tolist(), labels
        return means, variances

    def moments(self, rows: Ints) -> tuple[Floats, Floats]:
        if rows.size <= _MOST_ASKED:
            found = [each[:2] for each in self._extensions(rows)]
        else:
            found = [process.survey(rows, *given) for process, *given in self._against_known(rows)]
        means, variances = zip(*found, strict=True)
        return np.stack(means, 1), np.stack(variances, 1)

    def add(self, rows: Ints, labels: Floats) -> tuple[Floats, Floats]:
        """Learn more labels, and return the moments from just before each."""
        means, variances = np.empty((len(rows), self.members, labels.shape[1])), np.empty((len(rows), self.members))
        done = 0
        while done < len(rows):
            next_fit = 1 << len(self._rows).bit_length()
            block = slice(done, done := min(done + next_fit - len(self._rows), len(rows)))
            points, extensions = self._points[rows[block]], self._extensions(rows[block])
            for sharpness, members in self._kernels():
                among = covariance(points, points, sharpness)
                for member in members:
                    moments = self._processes[member].add(extensions[member], among, labels[block])
                    means[block, member], variances[block, member] = moments
            self._rows, self._latest = [*self._rows, *rows[block].tolist()], None
            self._labels = np.vstack([self._labels, labels[block]])
            if is_fit_due(len(self._rows)):
                self._refit(points := self._points[self._rows], self._labels)
                matrix = covariance(points, points, self.relevance.sharpness)
                self._processes[-1] = fitted(matrix, self.relevance.noise, self._labels)[0]
        return means, variances

    def extend(self, points: Floats) -> None:
        self._points = points

    def widen(self, more: int) -> None:
        """Add columns in which all labels so far were 0."""
        self._labels, self._latest = np.pad(self._labels, ((0, 0), (0, more))), None
        for process in self._processes:
            process.labels = np.pad(process.labels, ((0, 0), (0, more)))

    @property
    def told(self) -> tuple[Ints, Floats]:
        return np.array(self._rows), self._labels

    def _kernels(self) -> Iterator[tuple[Sharpness, range]]:
        """Each sharpness, and the members that have it."""
        first = 0
        for sharpness, noises in _FIXED.items():
            yield sharpness, range(first, first + len(noises))
            first += len(noises)
        yield self.relevance.sharpness, range(first, self.members)

    def _extensions(self, rows: Ints) -> list[Extension]:
        """Each member's predictions of the rows. The latest are kept, since rows are mostly added next."""
        if self._latest is None or self._latest[0] != rows.tolist():
            self._latest = rows.tolist(), [process.extension(*given) for process, *given in self._against_known(rows)]
        return self._latest[1]

    def _against_known(self, rows: Ints) -> Iterator[tuple[GaussianProcess, Floats, Floats]]:
        """Each member, with the rows' covariances with the labelled ones and their own variances."""
        points, known = self._points[rows], self._points[self._rows]
        for sharpness, members in self._kernels():
            covariances = covariance(points, known, sharpness)
            priors = (points**2).sum(axis=1) + (0.0 if sharpness is None else 1.0)
            yield from ((self._processes[member], covariances, priors) for member in members)

    def _refit(self, points: Floats, labels: Floats) -> None:
        with one_blas_thread():
            self.relevance = self.relevance.refitted(points, labels)
