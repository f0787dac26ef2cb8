"""Kernel ridge regression on the rows' texts, alone or together with their other columns."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from rueless.core.arrays import Floats, Ints
from rueless.order.features.text import TextKernel

# It is exact for so many labels. Each further lot gets a ridge of its own, and the latest few are averaged.
LOT = 4_096
_MOST_FULL_LOTS = 3
_BLOCK = 1_024
# The weights of the terms of the joint kernel.
_LEVEL, _LINEAR, _SMOOTH, _INTERACTION = 1.0, 2.0, 1.0, 0.3


@dataclass(frozen=True, eq=False)
class JointKernel:
    """How alike two rows are by their free text and their other columns: the effect of each, and their interaction.

    Fitted apart, each would take the other's effect for noise. ``points`` have a mean square norm of 1.
    """

    text: TextKernel
    points: Floats

    @property
    def noise(self) -> float:
        return self.text.noise

    def between(self, rows: Ints, others: Ints) -> Floats:
        ours, theirs = self.points[rows], self.points[others]
        products = ours @ theirs.T
        near = np.exp(products - 0.5 * (_squares(ours)[:, None] + _squares(theirs)))
        return _combined(self.text.between(rows, others), products, near)

    def variances(self, rows: Ints) -> Floats:
        return _combined(self.text.variances(rows), _squares(self.points[rows]), 1.0)


def _squares(points: Floats) -> Floats:
    return np.asarray((points**2).sum(axis=1))


def _combined(texts: Floats, products: Floats, near: Floats | float) -> Floats:
    return _LEVEL + _LINEAR * products + _SMOOTH * near + texts * (1 + _INTERACTION * near)


class Kernel(Protocol):
    """How alike any two rows of a pool are. ``noise`` is the ridge that suits it."""

    @property
    def noise(self) -> float: ...

    def between(self, rows: Ints, others: Ints) -> Floats: ...

    def variances(self, rows: Ints) -> Floats: ...


class _FullLot(NamedTuple):
    rows: Ints
    weights: Floats


class TextRidge:
    """Learns labels by kernel ridge regression, in lots of at most `LOT` labels whose predictions are averaged.

    Targets have a row for each label and any number of columns. A column that is new was 0 for earlier labels.

    Attributes:
        rows: Those of the present lot.
        count: The number of labels in all the lots so far.
    """

    def __init__(self, kernel: Kernel) -> None:
        self._kernel, self._full = kernel, list[_FullLot]()
        self.rows, self.count = np.empty(0, dtype=np.intp), 0
        self._factor, self._whitened = np.zeros((0, 0)), np.zeros((0, 0))

    def learn(self, rows: Ints, targets: Floats) -> Floats:
        """Returns each row's prediction from the labels before it."""
        found, done, self.count = np.empty(targets.shape), 0, self.count + rows.size
        self._whitened = widened(self._whitened, targets.shape[1])
        while done < rows.size:
            count = self.rows.size
            block = slice(done, done := min(done + min(LOT - count, _BLOCK), rows.size))
            shares = self.share(count + np.arange(done - block.start))[:, None]
            found[block] = (1 - shares) * self.earlier(rows[block]) + shares * self._extend(rows[block], targets[block])
            if self.rows.size == LOT:
                weights = solve_triangular(self._factor, self._whitened, lower=True, trans=1, check_finite=False)
                self._full = [*self._full, _FullLot(self.rows, weights)][-_MOST_FULL_LOTS:]
                self.rows, self._whitened = self.rows[:0], self._whitened[:0]
        return found

    def memo(self) -> dict[str, Any]:
        """What `resume` needs. The present lot's factor is large, and is worked out again."""
        return {
            "count": self.count,
            "full": list(map(tuple, self._full)),
            "rows": self.rows,
            "whitened": self._whitened,
        }

    def resume(self, memo: dict[str, Any]) -> None:
        self.learn(memo["rows"], np.zeros((memo["rows"].size, 1)))
        self.count, self._full, self._whitened = (
            memo["count"],
            [_FullLot(*each) for each in memo["full"]],
            memo["whitened"],
        )

    def predict(self, rows: Ints) -> Floats:
        share = self.share(np.array(self.rows.size))
        return np.asarray((1 - share) * self.earlier(rows) + share * self.present(rows)[1])

    def present(self, rows: Ints) -> tuple[Floats, Floats]:
        """These rows' covariances with the present lot, whitened, and its predictions of them."""
        if not (count := self.rows.size):
            return np.empty((0, rows.size)), np.zeros((rows.size, self._whitened.shape[1]))
        # The factor lies in a larger square, whose rest is the identity, so it need not be copied.
        padded = np.zeros((len(self._factor), rows.size), order="F")
        padded[:count] = self._kernel.between(rows, self.rows).T
        explained = solve_triangular(self._factor, padded, lower=True, overwrite_b=True, check_finite=False)[:count]
        return explained, explained.T @ self._whitened

    def earlier(self, rows: Ints) -> Floats:
        """The mean prediction of the full lots."""
        found = np.zeros((rows.size, self._whitened.shape[1]))
        for lot in self._full:
            found[:, : lot.weights.shape[1]] += self._kernel.between(rows, lot.rows) @ lot.weights / len(self._full)
        return found

    def share(self, counts: Ints) -> Floats:
        """The weight of the present lot, when it has so many labels."""
        return np.asarray(counts / (counts + LOT * len(self._full)) if self._full else np.ones(counts.shape))

    def _extend(self, rows: Ints, targets: Floats) -> Floats:
        count, total, (explained, means) = self.rows.size, self.rows.size + rows.size, self.present(rows)
        among = self._kernel.between(rows, rows)
        np.fill_diagonal(among, self._kernel.variances(rows) + self._kernel.noise)
        corner = cholesky(among - explained.T @ explained, lower=True, check_finite=False)
        whitened = solve_triangular(corner, targets - means, lower=True, check_finite=False)
        if not count or total > len(self._factor):
            grown = np.eye(min(total + 256, LOT), order="F")
            grown[:count, :count] = self._factor[:count, :count]
            self._factor = grown
        self._factor[count:total, :count], self._factor[count:total, count:total] = explained.T, corner
        self.rows, self._whitened = np.append(self.rows, rows), np.vstack([self._whitened, whitened])
        return np.asarray(means + np.tril(corner, -1) @ whitened)


def widened(scores: Floats, width: int, fill: float = 0.0) -> Floats:
    """The array with at least so many columns, to make room for new classes."""
    if width <= scores.shape[1]:
        return scores
    wider = np.full((len(scores), width, *scores.shape[2:]), fill, order="F" if np.isfortran(scores) else "C")
    wider[:, : scores.shape[1]] = scores
    return wider
