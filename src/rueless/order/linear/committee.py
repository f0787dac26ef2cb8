"""A committee of Bayesian lines, learning label by label or in blocks."""

import math
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.compiled import compiled_sums
from rueless.core.threads import one_blas_thread
from rueless.order.gaussian.committee import Committee, judge
from rueless.order.linear.filters import condition, condition_on_block, moments
from rueless.order.model import Predictor

# Noise variances, where the line itself has a variance of about 1.
_NOISES = (1e-6, 1e-3, 0.05, 1.0, 20.0)
_REACH = 2.0
_BLOCK = 128
# Up to so many columns, a replay is quicker label by label than in blocks.
_WIDEST_STEPPED = 80
# Ctrl-C cannot stop compiled code, so one call takes no more labels than this.
_STRETCH = 4_096


class _Lines(NamedTuple):
    """The lines' beliefs, as `filters` keeps them, for the compiled steps to change in place."""

    means: Floats
    roots: Floats
    noises: Floats
    spreads: Floats
    found: Floats


# The lines, and the sums and the state of their committee.
_Held = tuple[_Lines, Floats, Floats]


class RidgeCommittee(Predictor):
    """Predicts with Bayesian lines of several noise levels, weighted by their recent errors, or with one of ``noise``.

    A flat prior on the intercept amounts to measuring each row and label from the means of those before it. The
    differences then have 1 + 1/count times the noise, and are independent.
    """

    def __init__(self, points: Floats, intercept: bool, noise: float | None) -> None:
        self._points, self._intercept, self._is_textbook = points, intercept, noise is not None
        noises = np.array(_NOISES if noise is None else [noise], dtype=float)
        members, width, self._latest = noises.size, points.shape[1], -1
        self._lines = _Lines(
            means=np.zeros((members, width)),
            roots=np.tile(np.eye(width), (members, 1, 1)),
            noises=noises,
            spreads=np.empty((members, width)),
            found=np.empty((2, members)),
        )
        self._count, self._centre, self._level, self._origin = 0, np.zeros(width), 0.0, 0.0
        self._committee = Committee(members, 0.0, _REACH)

    def predict(self, row: int) -> tuple[float, float]:
        if self._intercept and not self._count:
            return math.nan, math.nan
        mean, deviation = self._step(row, math.nan)
        return self._origin + mean, deviation

    def learn(self, row: int, label: float) -> None:
        if self._intercept and not self._count:
            self._origin, self._committee = label, Committee(self._lines.noises.size, label, _REACH)
            self._centre[:] = self._points[row]
        else:
            self._step(row, label - self._origin)
        self._count, self._latest = self._count + 1, -1
        if self._intercept:
            self._level += (label - self._origin - self._level) / self._count

    def replay(self, rows: Ints, labels: Floats) -> Floats:
        steps = [super().replay(rows[:1], labels[:1])]
        if self._centre.size <= _WIDEST_STEPPED:
            stretches = (slice(start, start + _STRETCH) for start in range(1, rows.size, _STRETCH))
            return np.concatenate([*steps, *(self._stepped(rows[each], labels[each]) for each in stretches)])
        with one_blas_thread():
            for start in range(1, rows.size, _BLOCK):
                steps.append(self._block(self._points[rows[start : start + _BLOCK]], labels[start : start + _BLOCK]))
        return np.concatenate(steps)

    @property
    def _held(self) -> _Held:
        return self._lines, self._committee.sums, self._committee.state

    def _stepped(self, rows: Ints, labels: Floats) -> Floats:
        count, verdicts = self._count if self._intercept else 0, np.empty((rows.size, 4))
        self._level = _steps(
            self._held, self._points, rows.copy(), labels - self._origin, self._centre, self._level, count, verdicts
        )
        self._count, self._latest = self._count + rows.size, -1
        return np.add(verdicts[:, 2:] if self._is_textbook else verdicts[:, :2], [self._origin, 0.0])

    def _step(self, row: int, label: float) -> tuple[float, float]:
        place = self._points[row], self._centre, self._level, self._count if self._intercept else 0
        is_found, self._latest = self._latest == row, row
        verdict = _step(self._held, *place, is_found, label)
        return verdict[2:] if self._is_textbook else verdict[:2]

    def _block(self, points: Floats, labels: Floats) -> Floats:
        table, counts = np.column_stack([points, labels - self._origin]), self._count + np.arange(len(points) + 1)
        centres, widenings = np.zeros((len(table) + 1, table.shape[1])), np.ones((len(table), 1))
        if self._intercept:
            centres = np.cumsum([self._count * np.append(self._centre, self._level), *table], axis=0) / counts[:, None]
            widenings = np.sqrt(1 + 1 / counts[:-1, None])
        differences = (table - centres[:-1]) / widenings
        found = [
            condition_on_block(mean, root, differences[:, :-1], differences[:, -1], noise=noise)
            for mean, root, noise in zip(self._lines.means, self._lines.roots, self._lines.noises, strict=True)
        ]
        means, variances = np.transpose(found, (1, 2, 0))
        means, variances = centres[:-1, -1:] + widenings * means, widenings**2 * variances
        self._count, self._latest = int(counts[-1]), -1
        self._centre[:], self._level = centres[-1, :-1], float(centres[-1, -1])
        verdicts = self._committee.verdicts(means[:, :, None], variances, table[:, -1:])
        return (np.column_stack([means, np.sqrt(variances)]) if self._is_textbook else verdicts) + [self._origin, 0.0]


@compiled_sums
def _step(
    held: _Held, row: Floats, centre: Floats, level: float, count: int, is_found: bool, label: float
) -> tuple[float, float, float, float]:
    """The committee's mean and deviation at a row, and the first line's. Then it learns the label, unless that is NaN.

    ``count`` is 0 without an intercept. ``is_found`` says that the row's moments are at hand.
    """
    lines, sums, state = held
    found, noises = lines.found, lines.noises
    widening, members = math.sqrt(1 + 1 / count) if count else 1.0, noises.size
    if not is_found:
        point = np.empty(row.size)
        for column in range(row.size):
            point[column] = (row[column] - centre[column]) / widening
        moments(lines.means, lines.roots, point, lines.spreads, found)
    guesses, variances, verdict = np.empty((1, members, 1)), np.empty((1, members)), np.empty((1, 2))
    for member in range(members):
        guesses[0, member, 0] = level + widening * found[0, member]
        variances[0, member] = widening**2 * (found[1, member] + noises[member])
    labels = np.empty((0 if math.isnan(label) else 1, 1))
    if labels.size:
        labels[0, 0] = label
        condition(lines.means, lines.roots, lines.spreads, found, (label - level) / widening, noises)
        if count:
            for column in range(row.size):
                centre[column] += (row[column] - centre[column]) / (count + 1)
    judge(sums, state, guesses, variances, labels, verdict)
    return verdict[0, 0], verdict[0, 1], guesses[0, 0, 0], math.sqrt(variances[0, 0])


@compiled_sums
def _steps(
    held: _Held, points: Floats, rows: Ints, labels: Floats, centre: Floats, level: float, count: int, verdicts: Floats
) -> float:
    """`_step` for each row in turn. Returns the labels' new mean."""
    for step in range(rows.size):
        verdict = _step(held, points[rows[step]], centre, level, count, False, labels[step])
        for part in range(4):
            verdicts[step, part] = verdict[part]
        if count:
            count += 1
            level += (labels[step] - level) / count
    return level
