"""The paper's model: labels are exactly linear in the rows."""

import warnings
from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.errors import RuelessWarning
from rueless.order.features.encoding import Features
from rueless.order.geometry import Geometry, PoolProgress
from rueless.order.model import Model, Predictor
from rueless.order.screening.exact import ExactScreen
from rueless.order.screening.screen import Screen
from rueless.order.spanning.span import SpanGeometry, residual, squared_distances

# Relative to the size of the terms in the prediction.
_CONTRADICTION = 1e-6
_LONGEST_STRETCH = 1_024


@dataclass(frozen=True)
class Noiseless(Model):
    """Predict w·x with the shortest w that fits every label so far (Lemma 3.2).

    X is taken as it is, with no scaling and no intercept, and the first prediction is 0. Use it only
    where labels are exactly linear: a good order makes the fit ill-conditioned, so that noise of 1e-5
    can ruin it. It warns, once, when a label contradicts it.
    """

    name = "noiseless"
    is_exact = True

    def geometry(self, features: Features, outlook: PoolProgress) -> Geometry:
        return SpanGeometry(features, outlook)

    def start(self, features: Features, policy: str) -> Predictor:
        return ExactFit(features.matrix, "'noiseless', which needs them exactly linear in the features")

    def screen(self, features: Features) -> Screen:
        return ExactScreen(features.matrix, is_rectified=False)


class ExactFit(Predictor):
    """Keeps the shortest weights that fit every label exactly, and warns once if a label contradicts them.

    ``model`` names the model and what it needs, for that warning. With None there is no warning.
    """

    def __init__(self, points: Floats, model: str | None) -> None:
        self.points, self._model = points, model
        self.basis = np.empty((0, points.shape[1]))
        self.weights = np.zeros(points.shape[1])
        self.has_warned = model is None

    def predict(self, row: int) -> tuple[float, float]:
        point = self.points[row]
        # The target's variance along a new direction: as along those seen or, at first, that of a unit vector.
        variance = self.weights @ self.weights / len(self.basis) if self.weights.any() else 1 / point.size
        return float(point @ self.weights), float(np.linalg.norm(residual(self.basis, point)) * variance**0.5)

    def learn(self, row: int, label: float) -> None:
        point = self.points[row]
        error = label - point @ self.weights
        rest = residual(self.basis, point)
        if rest.any():
            self.weights = self.weights + error / (rest @ rest) * rest
            self.basis = np.vstack([self.basis, rest / np.linalg.norm(rest)])
        elif abs(error) > self.rounding(row):
            self.contradict()

    def replay(self, rows: Ints, labels: Floats) -> Floats:
        steps, step, reach = np.zeros((rows.size, 2)), 0, 1
        while step < rows.size:
            # Rows in the span cannot change the fit, so a stretch of them is predicted together.
            points = self.points[rows[step : step + reach]]
            outside = np.flatnonzero(squared_distances(self.basis, points))
            if count := int(outside[0]) if outside.size else len(points):
                steps[step : step + count, 0] = predictions = points[:count] @ self.weights
                if (np.abs(predictions - labels[step : step + count]) > self.rounding(rows[step : step + count])).any():
                    self.contradict()
            else:
                steps[step] = self.predict(int(rows[step]))
                self.learn(int(rows[step]), labels[step])
            step, reach = step + (count or 1), min(2 * count + 1, _LONGEST_STRETCH)
        return steps

    def rounding(self, rows: int | Ints) -> Floats:
        """An error up to this contradicts nothing."""
        return np.asarray(_CONTRADICTION * np.linalg.norm(self.points[rows], axis=-1) * np.linalg.norm(self.weights))

    def contradict(self) -> None:
        if not self.has_warned:
            self.has_warned, mend = True, "so its predictions may be far off. Use the model 'auto' or 'kernel'"
            warnings.warn(f"The labels contradict the model {self._model}, {mend}.", RuelessWarning, stacklevel=4)
