"""The paper's second model: a label is max(0, w·x) exactly."""

from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Flags, Floats
from rueless.order.features.encoding import Features
from rueless.order.geometry import Geometry, PoolProgress, relative_weights, without_rounding
from rueless.order.labels import Labels, Numbers
from rueless.order.linear.filters import narrowest
from rueless.order.linear.rectified import ReluPosterior
from rueless.order.model import Model, Predictor
from rueless.order.models.noiseless import ExactFit
from rueless.order.pickers import Picker, PlannedOrder
from rueless.order.screening.exact import ExactScreen
from rueless.order.screening.screen import Screen
from rueless.order.spanning.span import SpanGeometry, residual

_NEEDS = "'relu', which needs them to be exactly max(0, w·x)"
# A larger pool is ranked again only after several zeros.
_RANKED_EACH_TIME = 2_000


@dataclass(frozen=True)
class Relu(Model):
    """Learn w from labels max(0, w·x). X is taken as it is, with no intercept, and the first prediction is 0.

    It is a Bayesian learner, which learns from zeros too, and ``auto`` takes the row that is most surely a zero.
    Under ``partition`` it is the paper's Algorithm 2, which fits the positive labels alone; a positive label in hand
    is its warm start. Like ``noiseless``, it bears no noise, and warns once when a label contradicts it.
    """

    name = "relu"
    most_features = 1_000
    is_exact = True
    follows_labels = True

    def geometry(self, features: Features, outlook: PoolProgress) -> Geometry:
        return SpanGeometry(features, outlook)

    def start(self, features: Features, policy: str) -> Predictor:
        points = narrowest(features.matrix)
        return _PositivesPredictor(points) if policy == "partition" else _BayesianPredictor(points)

    def labels(self) -> Labels:
        return Numbers(negative="Under the model 'relu' every label is max(0, w·x); for other labels use 'auto'")

    def screen(self, features: Features) -> Screen:
        return ExactScreen(features.matrix, is_rectified=True)

    def picker(self, features: Features, weights: Floats, policy: str, random: np.random.Generator) -> Picker | None:
        if policy == "partition":
            return _PartitionPicker(narrowest(features.matrix), random)
        return _LikeliestZeroPicker(narrowest(features.matrix), weights, random) if policy == "auto" else None


class _PositivesPredictor(Predictor):
    """The shortest w that fits the positive labels."""

    def __init__(self, points: Floats) -> None:
        self.fit = ExactFit(points, _NEEDS)

    def predict(self, row: int) -> tuple[float, float]:
        mean, deviation = self.fit.predict(row)
        return max(mean, 0.0), deviation

    def learn(self, row: int, label: float) -> None:
        if label > 0:
            self.fit.learn(row, label)
        elif self.is_settled(row) and self.fit.points[row] @ self.fit.weights > self.fit.rounding(row):
            self.fit.contradict()

    def is_settled(self, row: int) -> bool:
        return not residual(self.fit.basis, self.fit.points[row]).any()


class _BayesianPredictor(_PositivesPredictor):
    """Predicts from the exact fit where the positive labels settle a row, and otherwise from a `ReluPosterior`."""

    def __init__(self, points: Floats) -> None:
        super().__init__(points)
        self._beliefs = ReluPosterior(points.shape[1])

    def predict(self, row: int) -> tuple[float, float]:
        return super().predict(row) if self.is_settled(row) else self._beliefs.predict(self.fit.points[row])

    def learn(self, row: int, label: float) -> None:
        if not self.is_settled(row):
            self._beliefs.learn(self.fit.points[row], label)
        super().learn(row, label)


class _PartitionPicker(Picker):
    """Algorithm 2: in each of d random parts, go by ascending w·x until a label is positive. Then do the leftovers."""

    def __init__(self, points: Floats, random: np.random.Generator) -> None:
        self._fit, self._shuffled = ExactFit(points, None), random.permutation(len(points))
        self._parts = self._shuffled * points.shape[1] // len(points)
        self._is_done = np.zeros(points.shape[1], dtype=bool)
        self._queue: PlannedOrder | None = None

    def pick(self, is_waiting: Flags) -> int:
        if self._queue is None:
            stages = np.where(self._is_done[self._parts], self._is_done.size, self._parts)
            self._queue = PlannedOrder(np.lexsort((self._shuffled, self._fit.points @ self._fit.weights, stages)))
        return self._queue.first(is_waiting)

    def learn(self, row: int, label: float) -> None:
        if label > 0:
            rank = len(self._fit.basis)
            self._fit.learn(row, label)
            if len(self._fit.basis) > rank or not self._is_done[self._parts[row]]:
                self._is_done[self._parts[row]], self._queue = True, None


class _LikeliestZeroPicker(Picker):
    """Picks the row whose label is likeliest to be 0. Rows that the positive labels settle cost nothing, and wait."""

    _queue: PlannedOrder | None

    def __init__(self, points: Floats, weights: Floats, random: np.random.Generator) -> None:
        self._fit, self._beliefs, self._lessons = ExactFit(points, None), ReluPosterior(points.shape[1]), 0
        self._shuffled, self._stride = random.permutation(len(points)), 1 + len(points) // _RANKED_EACH_TIME
        self._delays = np.log(relative_weights(weights))
        self._adopt()

    def pick(self, is_waiting: Flags) -> int:
        if self._queue is None:
            rows = self._shuffled[is_waiting[self._shuffled]]
            points = self._fit.points[rows]
            deviations = np.linalg.norm(points @ self._root.T, axis=1)
            is_open = deviations > 1e-9 * np.linalg.norm(self._root) * np.linalg.norm(points, axis=1)
            scores = np.divide(points @ self._mean, deviations, out=np.full(rows.size, 1e3), where=is_open)
            # The log of the expected loss goes about as score·|score|/2.
            scores = np.clip(scores, -1e3, 1e3)
            risks = np.arcsinh(scores * (2 + np.abs(scores)) / 2 + self._delays[rows])
            self._queue = PlannedOrder(rows[np.argsort(without_rounding(risks), kind="stable")])
        return self._queue.first(is_waiting)

    def learn(self, row: int, label: float) -> None:
        if residual(self._fit.basis, self._fit.points[row]).any():
            self._beliefs.learn(self._fit.points[row], label)
            self._lessons += 1
            if label > 0:
                self._fit.learn(row, label)
            if label > 0 or self._lessons < 64 or self._lessons % self._stride == 0:
                self._adopt()

    def _adopt(self) -> None:
        belief = self._beliefs.likeliest
        self._mean, self._root = self._beliefs.means[belief].copy(), self._beliefs.roots[belief].copy()
        self._queue = None
