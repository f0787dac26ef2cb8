"""Bayesian straight lines."""

import math
from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.checks import instance_of, positive_number
from rueless.core.compiled import compiled_sums
from rueless.core.errors import InputError
from rueless.core.threads import one_blas_thread
from rueless.order.features import Features
from rueless.order.gaussian.committee import Committee, judge
from rueless.order.geometry import Geometry, Outlook
from rueless.order.linear.filters import condition, condition_on_block, moments, narrowest
from rueless.order.linear.ridge import Ridge
from rueless.order.model import Model, Predictor

# Noise variances, where the line itself has a variance of about 1.
_NOISES = (1e-6, 1e-3, 0.05, 1.0, 20.0)
_PLANNING_NOISE = 0.1
_REACH = 2.0
_BLOCK = 128


@dataclass(frozen=True, kw_only=True)
class Linear(Model):
    """Ridge regression. A label takes the same time however many came before it.

    By default it scales the features, and weighs five strengths of ridge by their recent errors. Given both
    variances, it is the one textbook Bayesian line on X as it is.

    Args:
        intercept: Whether the line has one. Its prior is flat, so the first prediction is NaN.
        prior_variance: That of each weight.
        noise_variance: That of a label about the line.

    Example:
        >>> import rueless
        >>> model = Linear(intercept=False, prior_variance=1, noise_variance=1)
        >>> pick = rueless.Orderer([[1], [4]], model=model, labels=[1, None]).ask()
        >>> round(pick.prediction, 9), round(pick.std, 9)
        (2.0, 3.0)
    """

    name = "linear"
    most_features = 3_000
    intercept: bool = True
    prior_variance: float | None = None
    noise_variance: float | None = None

    def __post_init__(self) -> None:
        instance_of("intercept", self.intercept, bool)
        if (self.prior_variance is None) != (self.noise_variance is None):
            raise InputError("Give both prior_variance and noise_variance, or neither to have them learnt.")
        if self.prior_variance is not None:
            positive_number("prior_variance", self.prior_variance)
            positive_number("noise_variance", self.noise_variance)

    def geometry(self, features: Features, outlook: Outlook) -> Geometry:
        points = self._points(features)
        level = self.intercept * math.sqrt(10 * ((points**2).sum(axis=1).mean() or 1.0))
        return Ridge(points, outlook, self.noise_variance or _PLANNING_NOISE, level)

    def start(self, features: Features, policy: str) -> Predictor:
        return _Lines(self._points(features), self.intercept, self.noise_variance)

    def _points(self, features: Features) -> Floats:
        """Scaled so that the weights have unit prior variance."""
        if self.prior_variance is not None:
            points = features.matrix * math.sqrt(self.prior_variance)
            return narrowest(points - points.mean(axis=0) if self.intercept else points)
        if self.intercept:
            return narrowest(features.standardised[0])
        sizes = np.sqrt((features.matrix**2).mean(axis=0))
        return narrowest(features.matrix[:, sizes > 0] / (sizes[sizes > 0] * math.sqrt(np.count_nonzero(sizes))))


class _Lines(Predictor):
    """A flat prior on the intercept amounts to measuring each row and label from the means of those before it.

    The differences then have 1 + 1/count times the noise, and are independent.
    """

    def __init__(self, points: Floats, intercept: bool, noise: float | None) -> None:
        self._points, self._intercept, self._is_textbook = points, intercept, noise is not None
        self._noises = np.array(_NOISES if noise is None else [noise], dtype=float)
        members, width = self._noises.size, points.shape[1]
        self._means, self._roots = np.zeros((members, width)), np.tile(np.eye(width), (members, 1, 1))
        self._spreads, self._found, self._latest = np.empty((members, width)), np.empty((2, members)), -1
        self._count, self._centre, self._level, self._origin = 0, np.zeros(width), 0.0, 0.0
        self._committee = Committee(members, 0.0, _REACH)

    def predict(self, row: int) -> tuple[float, float]:
        if self._intercept and not self._count:
            return math.nan, math.nan
        mean, deviation = self._step(row, math.nan)
        return self._origin + mean, deviation

    def learn(self, row: int, label: float) -> None:
        if self._intercept and not self._count:
            self._origin, self._committee = label, Committee(self._noises.size, label, _REACH)
            self._centre[:] = self._points[row]
        else:
            self._step(row, label - self._origin)
        self._count, self._latest = self._count + 1, -1
        if self._intercept:
            self._level += (label - self._origin - self._level) / self._count

    def replay(self, rows: Ints, labels: Floats) -> Floats:
        steps = [super().replay(rows[:1], labels[:1])]
        with one_blas_thread():
            for start in range(1, rows.size, _BLOCK):
                steps.append(self._block(self._points[rows[start : start + _BLOCK]], labels[start : start + _BLOCK]))
        return np.concatenate(steps)

    def _step(self, row: int, label: float) -> tuple[float, float]:
        beliefs = self._means, self._roots, self._spreads, self._found, self._noises
        place = self._points[row], self._centre, self._level, self._count if self._intercept else 0
        is_found, self._latest = self._latest == row, row
        verdict = _step(*beliefs, self._committee.sums, self._committee.state, *place, is_found, label)
        return verdict[2:] if self._is_textbook else verdict[:2]

    def _block(self, points: Floats, labels: Floats) -> Floats:
        table, counts = np.column_stack([points, labels - self._origin]), self._count + np.arange(len(points) + 1)
        centres, widenings = np.zeros((len(table) + 1, table.shape[1])), np.ones((len(table), 1))
        if self._intercept:
            centres = np.cumsum([self._count * np.append(self._centre, self._level), *table], axis=0) / counts[:, None]
            widenings = np.sqrt(1 + 1 / counts[:-1, None])
        differences = (table - centres[:-1]) / widenings
        found = [
            condition_on_block(mean, root, differences[:, :-1], differences[:, -1], noise)
            for mean, root, noise in zip(self._means, self._roots, self._noises, strict=True)
        ]
        means, variances = np.transpose(found, (1, 2, 0))
        means, variances = centres[:-1, -1:] + widenings * means, widenings**2 * variances
        self._count, self._latest = int(counts[-1]), -1
        self._centre[:], self._level = centres[-1, :-1], float(centres[-1, -1])
        verdicts = self._committee.verdicts(means[:, :, None], variances, table[:, -1:])
        return (np.column_stack([means, np.sqrt(variances)]) if self._is_textbook else verdicts) + [self._origin, 0.0]


@compiled_sums
def _step(
    means: Floats,
    roots: Floats,
    spreads: Floats,
    found: Floats,
    noises: Floats,
    sums: Floats,
    state: Floats,
    row: Floats,
    centre: Floats,
    level: float,
    count: int,
    is_found: bool,
    label: float,
) -> tuple[float, float, float, float]:
    """The committee's mean and deviation at a row, and the first line's. Then it learns the label, unless that is NaN.

    ``count`` is 0 without an intercept. ``is_found`` says that the row's moments are at hand.
    """
    widening, members = math.sqrt(1 + 1 / count) if count else 1.0, noises.size
    if not is_found:
        point = np.empty(row.size)
        for column in range(row.size):
            point[column] = (row[column] - centre[column]) / widening
        moments(means, roots, point, spreads, found)
    guesses, variances, verdict = np.empty((1, members, 1)), np.empty((1, members)), np.empty((1, 2))
    for member in range(members):
        guesses[0, member, 0] = level + widening * found[0, member]
        variances[0, member] = widening**2 * (found[1, member] + noises[member])
    labels = np.empty((0 if math.isnan(label) else 1, 1))
    if labels.size:
        labels[0, 0] = label
        condition(means, roots, spreads, found, (label - level) / widening, noises)
        for column in range(row.size if count else 0):
            centre[column] += (row[column] - centre[column]) / (count + 1)
    judge(sums, state, guesses, variances, labels, verdict)
    return verdict[0, 0], verdict[0, 1], guesses[0, 0, 0], math.sqrt(variances[0, 0])
