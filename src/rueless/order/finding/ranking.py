"""Scoring each row by how much it is like the sought rows that have been found."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve

from rueless.core.arrays import Flags, Floats, Ints, evenly_spaced
from rueless.order.features.encoding import Features
from rueless.order.gaussian.covariance import scaled_distances

# It learns from at most so many labels: the found rows first, and then the latest others.
_MOST_LABELS = 2_500
# All the found rows together weigh so many times as much as the others. A sought row that is unlike those found must
# not sink to the end for being near rows that were not sought.
_WEIGHT, _RIDGE = 30.0, 1.0
_LANDMARKS, _SHARPNESS, _BLOCK = 500, 1.5, 4_096
# Beside text, each of these weights of the other columns is tried.
_TABLE_WEIGHTS = (0.0, 0.03, 0.5)
_GUESS_SIZE = 0.5


class Ranking:
    """Ridge regression of whether a row is sought. A score is near 1 for a row like those found."""

    def __init__(self, features: Features, sought: float) -> None:
        self._features, self._sought = features, sought
        self._rows, self._grams = np.empty(0, np.intp), list[Floats]()

    def scores(self, rows: Ints, is_sought: Flags) -> Floats:
        """Of all the pool's rows, from these labels. Before one of each kind is known, only guesses count."""
        if is_sought.all() or not is_sought.any():
            return self._guessed
        kept = np.sort(np.argsort(is_sought, kind="stable")[-_MOST_LABELS:])
        kept = kept if not is_sought[kept].all() else np.append(kept[1:], np.flatnonzero(~is_sought)[-1])
        grams, targets = self._grams_of(rows := rows[kept]), is_sought[kept].astype(float)
        weights = np.where(targets, _WEIGHT / targets.sum(), 1 / (1 - targets).sum())
        level, noises = np.average(targets, weights=weights), _RIDGE * weights.mean() / weights

        def fit(table: float) -> tuple[float, float, Floats]:
            """With the error of each label's prediction from the others, where there is a choice to make."""
            factor = cho_factor(grams[0] + table * grams[-1] + np.diag(noises) + 1.0, check_finite=False)
            duals = cho_solve(factor, targets - level, check_finite=False)
            if not grams[1:]:
                return 0.0, table, duals
            return float(weights @ (duals / cho_solve(factor, np.eye(rows.size)).diagonal()) ** 2), table, duals

        _, table, duals = min(map(fit, _TABLE_WEIGHTS if grams[1:] else [0.0]), key=lambda each: each[0])
        parts = zip((1.0, table), self._parts, strict=False)
        return np.asarray(level + duals.sum() + sum(size * (part @ (duals @ part[rows])) for size, part in parts))

    def _grams_of(self, rows: Ints) -> list[Floats]:
        """Each part's products among these rows. Those of the last call's rows are kept."""
        _, places, before = np.intersect1d(rows, self._rows, assume_unique=True, return_indices=True)
        new, grams = np.setdiff1d(np.arange(rows.size), places), []
        for number, part in enumerate(self._parts):
            gram, products = np.empty((rows.size, rows.size)), part[rows] @ part[rows[new]].T
            if places.size:
                gram[np.ix_(places, places)] = self._grams[number][np.ix_(before, before)]
            gram[:, new] = products if isinstance(products, np.ndarray) else products.toarray()
            gram[new] = gram[:, new].T
            grams.append(gram)
        self._rows, self._grams = rows, grams
        return grams

    @cached_property
    def _guessed(self) -> Floats:
        """Another model's chance that each row is sought, or 0."""
        if (guesses := self._features.guesses) is None:
            return np.zeros(len(self._features))
        sure = np.nan_to_num(guesses.confidence, nan=1.0)
        return np.where(guesses.numbers == self._sought, sure, (1 - sure) / 2)

    @cached_property
    def _parts(self) -> list[Any]:
        """The rows as vectors: by their text, their other columns, or first the one and then the other."""
        features, size, parts = self._features, len(self._features), list[Any]()
        if (text := features.text) is not None:
            parts.append(_by_landmarks(text.between, size) if text.shares_read.any() else text.word_vectors)
        if features.matrix.size:
            points = features.moderated[0]
            parts.append(_by_landmarks(lambda rows, others: _alike(points[rows], points[others]), size))
        if features.guesses is not None:
            join: Any = sparse.hstack if sparse.issparse(parts[0]) else np.hstack
            parts[0] = join([parts[0], _GUESS_SIZE * self._guessed[:, None]])
        return [part if isinstance(part, np.ndarray) else sparse.csr_array(part, dtype=float) for part in parts]


def _alike(points: Floats, others: Floats) -> Floats:
    return np.asarray(np.exp(-scaled_distances(points, others, _SHARPNESS)))


def _by_landmarks(kernel: Any, size: int) -> Floats:
    """Vectors whose products are near the kernel (Nyström's method)."""
    landmarks = evenly_spaced(size, _LANDMARKS)
    values, vectors = np.linalg.eigh(kernel(landmarks, landmarks))
    axes = vectors[:, values > 1e-6] / np.sqrt(values[values > 1e-6])
    return np.concatenate(
        [kernel(block, landmarks) @ axes for block in np.split(np.arange(size), range(_BLOCK, size, _BLOCK))]
    )
