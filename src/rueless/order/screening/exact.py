"""The screen for labels that are exactly linear in the rows."""

import math

import numpy as np
from scipy.linalg import svd

from rueless.core.arrays import Floats
from rueless.order.screening.screen import Screen

_MOST_LABELS = 4_096
_MOST_WILD = 5
# Relative to the size of the labels: a smaller residual is rounding.
_CONTRADICTION = 1e-6
# So many labels beyond those that fix the line must agree with it. With fewer, they may agree by necessity.
_SPARE = 3


class ExactScreen(Screen):
    """Sets a label aside only on proof: the others fit one line exactly, and it does not. Size alone is no evidence.

    Under ``is_rectified`` a label is max(0, w·x), so only the positive ones lie on the line.
    """

    def __init__(self, points: Floats, *, is_rectified: bool) -> None:
        super().__init__()
        self._points, self._is_rectified = points, is_rectified
        self._due = min(points.shape[1], 8) + _SPARE + 1

    def _look(self) -> None:
        """Judge the latest labels. That is due when they have doubled in number, or one is twice as large as any."""
        places = np.arange(max(len(self) - _MOST_LABELS, 0), len(self))
        rows, labels = self._told_at(places.tolist())
        is_open = ~np.isin(places, list(self.aside)) & ((labels > 0) | (not self._is_rectified))
        wild = _contradicting(self._points[rows[is_open]], labels[is_open])
        self._settle(found := places[is_open][wild].tolist(), found)
        size = 2 * float(np.abs(np.delete(labels[is_open], wild)).max(initial=0.0))
        self._high = size if self._high == math.inf else max(self._high, size)
        self._low = -self._high
        if len(self) >= self._due:
            self._due = 2 * len(self) if len(self) < _MOST_LABELS else math.inf


def _contradicting(points: Floats, labels: Floats) -> list[int]:
    """A few labels without which the rest are exactly linear, or none if there are no such few."""
    kept, wild = np.flatnonzero(lengths := np.linalg.norm(points, axis=1)), list[int]()
    while kept.size > _SPARE and len(wild) <= _MOST_WILD:
        basis, spreads, _ = svd(points[kept] / lengths[kept, None], full_matrices=False, check_finite=False)
        basis, values = basis[:, spreads > 1e-10 * spreads[0]], labels[kept] / lengths[kept]
        if kept.size < basis.shape[1] + _SPARE:
            break
        residuals = values - basis @ (values @ basis)
        if np.abs(residuals).max() <= _CONTRADICTION * np.abs(values).max():
            return wild
        # How much of the squared residual would go with each label.
        shares = (residuals / np.abs(residuals).max()) ** 2 / np.maximum(1 - np.vecdot(basis, basis), 1e-10)
        second, worst = np.argsort(shares)[-2:]
        if shares[second] > (1 - 1e-6) * shares[worst]:
            # Either may be the wrong one.
            break
        wild.append(int(kept[worst]))
        kept = np.delete(kept, worst)
    return []
