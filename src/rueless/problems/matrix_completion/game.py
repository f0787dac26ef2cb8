"""Matrix completion, one cell a round."""

import numbers

import numpy as np

from rueless.core.checks import LARGEST_NUMBER, one_of, positive_number, whole_number
from rueless.core.errors import InputError
from rueless.decide.decider import Decider, Decision
from rueless.decide.policies.mirror import Mirror
from rueless.problems.matrix_completion.estimators import RowColumnOffsets, TraceNormFit
from rueless.problems.matrix_completion.trace_ball import Matrix, checked_shape

POLICIES = ("auto", "offsets", "column-mean", "frank-wolfe", "mirror")
NEED_A_RADIUS = POLICIES[3:]
# Each solution is a dense matrix, so few are kept.
_MIRROR = Mirror(capacity=8, calls=1)


class MatrixGame:
    """Predicts any cell of a table from the cells told so far. Rows and columns count from 0.

    Args:
        policy: ``"auto"`` learns row and column offsets, then a matrix of small trace norm on what they leave, which it
            trusts as far as it has predicted well. It has no guarantee. ``"mirror"`` is the paper's game: a `Decider`
            on `Matrix`, told the slope of the absolute error, whose bound limits that error's regret against every
            matrix within the radius. The baselines are ``"offsets"``, ``"column-mean"`` and ``"frank-wolfe"``,
            which is the ball without offsets.
        radius: The largest trace norm. ``"auto"`` needs none.

    Example:
        >>> game = MatrixGame(2, 2)
        >>> game.tell(0, 0, 4.0)
        >>> game.predict(1, 1)
        4.0
    """

    def __init__(self, rows: int, columns: int, *, policy: str = "auto", radius: float | None = None) -> None:
        self._shape, self._policy = checked_shape(rows, columns), one_of("policy for a matrix", policy, POLICIES)
        if radius is None and policy in NEED_A_RADIUS:
            raise InputError(f"The policy {policy!r} needs a radius: the largest trace norm. Give one, or use 'auto'.")
        radius = None if radius is None else positive_number("radius", radius)
        self._offsets, self._ball = RowColumnOffsets(self._shape), TraceNormFit(self._shape, radius)
        self._agreement, self._strength, self._range, self._steps = 0.0, 0.0, (np.inf, -np.inf), 0
        self._decider: Decider | None = None
        self._decision: Decision | None = None
        if policy == "mirror" and radius is not None:
            self._decider = Decider(Matrix(rows, columns, radius=radius).oracle(), policy=_MIRROR)

    def predict(self, row: int, column: int) -> float:
        """0 while nothing is known."""
        cell, offsets = self._cell(row, column), self._offsets
        if self._decider is not None:
            self._decision = self._decision or self._decider.ask()
            return float(self._decision.mixture.mean.reshape(self._shape)[cell])
        if self._policy == "frank-wolfe" or not offsets.count:
            return float(self._ball.matrix[cell])
        if self._policy == "column-mean" and (seen := offsets.seen[:, column]).any():
            return float(offsets.values[seen, column].mean())
        trust = np.clip(self._agreement / (self._strength + 10 * offsets.noise or 1.0), 0, 2)
        return float(np.clip(offsets.at(*cell) + trust * self._ball.matrix[cell], *self._range))

    def tell(self, row: int, column: int, value: float) -> None:
        cell, offsets, ball = self._cell(row, column), self._offsets, self._ball
        if not (isinstance(value, numbers.Real) and abs(value := float(value)) <= LARGEST_NUMBER):
            raise InputError(f"A cell's value must be a finite number, not {value!r}.")
        if self._decider is not None:
            slopes = np.zeros(self._shape)
            slopes[cell] = np.sign(self.predict(*cell) - value)
            self._decider.tell(self._decision or self._decider.ask(), slopes.ravel())
            self._decision = None
            return
        self._agreement = 0.999 * self._agreement + ball.matrix[cell] * (value - offsets.at(*cell))
        self._strength = 0.999 * self._strength + ball.matrix[cell] ** 2
        self._range = min(self._range[0], value), max(self._range[1], value)
        offsets.learn(*cell, value)
        if self._policy in ("auto", "frank-wolfe") and ball.is_due(offsets.count):
            ball.step(offsets.residuals() if self._policy == "auto" else offsets.values, offsets.seen, offsets.noise)
            self._steps += 1

    @property
    def bound(self) -> float | None:
        """Under ``"mirror"``, a limit on the summed absolute error beyond that of any matrix within the radius."""
        return None if self._decider is None else self._decider.summary().bound

    @property
    def solver_calls(self) -> int:
        return self._steps if self._decider is None else self._decider.summary().solver_calls

    def _cell(self, row: int, column: int) -> tuple[int, int]:
        rows, columns = self._shape
        row = whole_number("row", row, least=0, most=rows - 1)
        return row, whole_number("column", column, least=0, most=columns - 1)
