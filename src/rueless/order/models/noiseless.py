"""The paper's model: labels are exactly linear in the rows."""

import warnings
from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.errors import RuelessWarning
from rueless.order.features import Features
from rueless.order.geometry import Geometry
from rueless.order.model import Model, Predictor
from rueless.order.span import Span, residual

# Relative to the size of the terms in the prediction.
_CONTRADICTION = 1e-6


@dataclass(frozen=True)
class Noiseless(Model):
    """Predict w·x with the shortest w that fits every label so far (Lemma 3.2).

    X is taken as it is, with no scaling and no intercept, and the first prediction is 0. Use it only
    where labels are exactly linear: a good order makes the fit ill-conditioned, so that noise of 1e-5
    can ruin it. It warns, once, when a label contradicts it.
    """

    name = "noiseless"

    def geometry(self, features: Features) -> Geometry:
        return Span(features.matrix)

    def start(self, features: Features) -> Predictor:
        return _ExactFit(features.matrix)

    def replay(self, features: Features, order: Ints, labels: Floats) -> tuple[Floats, Floats]:
        fit = _ExactFit(features.matrix)
        predictions, deviations = np.zeros(order.size), np.zeros(order.size)
        for step, row in enumerate(order.tolist()):
            if len(fit.basis) == fit.weights.size:
                # The span is everything, so no later label can change the fit.
                rest = order[step:]
                predictions[step:] = (features.matrix @ fit.weights)[rest]
                worst = int(rest[np.abs(predictions[step:] - labels[rest]).argmax()])
                fit.learn(worst, labels[worst])
                break
            predictions[step], deviations[step] = fit.predict(row)
            fit.learn(row, labels[row])
        return predictions, deviations


class _ExactFit(Predictor):
    def __init__(self, points: Floats) -> None:
        self.points = points
        self.basis = np.empty((0, points.shape[1]))
        self.weights = np.zeros(points.shape[1])
        self.has_warned = False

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
        elif not self.has_warned:
            if abs(error) <= _CONTRADICTION * np.linalg.norm(point) * np.linalg.norm(self.weights):
                return
            warnings.warn(
                "The labels contradict the model 'noiseless', which needs them exactly linear in the "
                "features, so its predictions may be far off. Use the model 'auto' or 'kernel'.",
                RuelessWarning,
                stacklevel=3,
            )
            self.has_warned = True
