"""Ridge regression from normal equations in which old rounds fade."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg.lapack import dposv

from rueless.core.arrays import Floats
from rueless.core.evolve import evolve
from rueless.decide.forecasting.columns import Columns, Names, united

_LONGEST_WAIT = 24


@dataclass(frozen=True, eq=False)
class FadingRidge:
    """Several targets on the same inputs, fitted once for each strength of the penalty.

    Attributes:
        memory: The weight of each round relative to the one after it.
        gram: The inputs' weighted products, and ``moments`` their products with the targets, one column a target.
        mass: The fading count of rounds.
        weights: For each strength, the coefficients: one row for each of the first so many names.
    """

    memory: float
    names: Names
    gram: Floats
    moments: Floats
    weights: Floats
    mass: float = 0.0
    rounds: int = 0

    @classmethod
    def unfitted(cls, memory: float, targets: int, strengths: int) -> Self:
        moments, weights = np.zeros((0, targets)), np.zeros((strengths, 0, targets))
        return cls(memory, names=(), gram=np.zeros((0, 0)), moments=moments, weights=weights)

    def predict(self, inputs: Columns) -> Floats:
        """The predictions, indexed by strength, case and target. An absent input counts as 0."""
        return inputs.lined_up(self.names[: self.weights.shape[1]], 0.0).T @ self.weights

    def plus(self, inputs: Columns, targets: Floats, importance: Floats) -> Self:
        """Add one round of cases. ``targets`` has a row for each case."""
        names, gram, moments = united(self.names, inputs.names), self.gram, self.moments
        if new := len(names) - len(self.names):
            gram, moments = np.pad(gram, (0, new)), np.pad(moments, ((0, new), (0, 0)))
        values = inputs.lined_up(names, 0.0)
        weighted = values * importance
        gram, moments = self.memory * gram + weighted @ values.T, self.memory * moments + weighted @ targets
        mass = self.memory * self.mass + 1
        return evolve(self, names=names, gram=gram, moments=moments, mass=mass, rounds=self.rounds + 1)

    @property
    def is_due(self) -> bool:
        """Whether to solve again now. That is the dear part, so it is done more rarely as rounds add up."""
        return self.rounds % min(1 + self.rounds // 40, _LONGEST_WAIT) == 0

    def solved(self, penalties: Floats) -> Self:
        """Fit the weights, once for each row of ``penalties``.

        A penalty counts in rounds' worth of its input's own mean square.
        """
        sizes = np.sqrt(self.gram.diagonal() / self.mass)
        # An input that is only rounding noise must not be blown up to the size of the others.
        sizes = np.maximum(sizes, 1e-4 * sizes.max(initial=0.0) + 1e-100)[:, None]
        gram, moments = self.gram / (sizes * sizes.T), self.moments / sizes
        weights = [dposv(gram + np.diag(np.broadcast_to(each, len(gram))), moments)[1] / sizes for each in penalties]
        return evolve(self, weights=np.array(weights))
