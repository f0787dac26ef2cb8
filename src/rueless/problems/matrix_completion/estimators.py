"""Estimates of a table from the cells seen so far. Each is changed in place."""

import math

import numpy as np

from rueless.core.arrays import Flags, Floats
from rueless.problems.matrix_completion.trace_ball import top_direction

# A step passes over the whole table, so it waits until the cells seen have grown by this share.
_GROWTH = 0.002
_PRICE = 0.4


class RowColumnOffsets:
    """A mean, plus an offset for the row and one for the column, each shrunk as far as its kind has shown no spread."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.values, self.seen = np.zeros(shape), np.zeros(shape, dtype=bool)
        self.count, self._total, self._squares = 0, 0.0, 0.0
        self._offsets = [np.zeros(size) for size in shape]
        self._counts = [np.zeros(size) for size in shape]
        self._sums = [np.zeros(size) for size in shape]

    @property
    def noise(self) -> float:
        """The variance of the errors so far."""
        return self._squares / max(self.count - 1, 1)

    def at(self, row: int, column: int) -> float:
        return self._total / max(self.count, 1) + float(self._offsets[0][row] + self._offsets[1][column])

    def residuals(self) -> Floats:
        fitted = self._total / max(self.count, 1) + self._offsets[0][:, None] + self._offsets[1]
        return np.where(self.seen, self.values - fitted, 0.0)

    def learn(self, row: int, column: int, value: float) -> None:
        """Take in one cell. A cell told again takes its new value."""
        is_new = not self.seen[row, column]
        if self.count and is_new:
            self._squares += (value - self.at(row, column)) ** 2
        self._total += value - self.values[row, column]
        self.values[row, column], self.seen[row, column] = value, True
        self.count += is_new
        for axis, line in enumerate((row, column)):
            counts, sums = self._counts[axis], self._sums[axis]
            counts[line] += is_new
            sums[line] = self.seen.take(line, axis) @ (self.values.take(line, axis) - self._offsets[1 - axis])
            excess = sums - counts * self._total / self.count
            # Of the lines' squared means, what noise does not explain is the offsets' own variance.
            explained = (excess**2 / np.maximum(counts, 1)).sum() - self.noise * np.count_nonzero(counts)
            spread = (max(explained, 0.0) + 2 * self.noise) / (self.count + 10)
            self._offsets[axis] = excess / (counts + (self.noise / spread if spread else 1.0))


class TraceNormFit:
    """Frank-Wolfe on the squared error of the cells seen, within a ball of the trace norm: one solver call a step."""

    def __init__(self, shape: tuple[int, int], radius: float | None) -> None:
        self.matrix, self._radius = np.zeros(shape), radius
        self._norm, self._due = 0.0, 0.0

    def is_due(self, count: int) -> bool:
        return count >= self._due

    def step(self, targets: Floats, seen: Flags, noise: float) -> None:
        """Move the matrix towards the ``targets`` in the cells that were seen.

        Without a radius, the norm has a price: a share of the top singular value that pure ``noise`` would have.
        """
        count, held = int(np.count_nonzero(seen)), self.matrix * seen
        self._due = count * (1 + _GROWTH)
        direction = top_direction(targets - held)
        if self._radius is not None:
            move = self._radius * direction * seen - held
            share = float(np.clip(np.vdot(targets - held, move) / (np.vdot(move, move) or 1.0), 0, 1))
            self.matrix += share * (self._radius * direction - self.matrix)
            return
        price = _PRICE * math.sqrt(noise) * sum(math.sqrt(count / size) for size in seen.shape)
        fresh = direction * seen
        added = max(0.0, float(np.vdot(targets - held, fresh) - price) / float(np.vdot(fresh, fresh) or 1.0))
        self.matrix, self._norm, held = self.matrix + added * direction, self._norm + added, held + added * fresh
        kept = max(0.0, float(np.vdot(targets, held) - price * self._norm) / float(np.vdot(held, held) or 1.0))
        self.matrix, self._norm = kept * self.matrix, kept * self._norm
