"""The kernel of a row's free text and its other columns together."""

from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.order.features.text import TextKernel

_LEVEL, _LINEAR, _SMOOTH, _INTERACTION = 1.0, 2.0, 1.0, 0.3


@dataclass(frozen=True, eq=False)
class JointKernel:
    """A sum of the text's effect, the columns' effect and their interaction.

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
