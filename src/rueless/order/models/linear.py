"""Bayesian straight lines."""

import math
from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.checks import instance_of, positive_number
from rueless.core.errors import InputError
from rueless.order.features.encoding import Features
from rueless.order.geometry import Geometry, PoolProgress
from rueless.order.linear.committee import RidgeCommittee
from rueless.order.linear.filters import narrowest
from rueless.order.linear.ridge import RidgeGeometry
from rueless.order.model import Model, Predictor
from rueless.order.screening.noisy import NoisyScreen
from rueless.order.screening.screen import Screen

# Where the line itself has a variance of about 1.
_PLANNING_NOISE = 0.1
# Comparing a label with a prediction takes longer than learning it, and a line is soon too steady to need that.
_WATCHED = 64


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

    def geometry(self, features: Features, outlook: PoolProgress) -> Geometry:
        points = self._points(features)
        level = math.sqrt(10 * ((points**2).sum(axis=1).mean() or 1.0)) if self.intercept else 0.0
        return RidgeGeometry(points, outlook, self.noise_variance or _PLANNING_NOISE, level)

    def start(self, features: Features, policy: str) -> Predictor:
        return RidgeCommittee(self._points(features), self.intercept, self.noise_variance)

    def screen(self, features: Features) -> Screen:
        return NoisyScreen(features, _WATCHED)

    def _points(self, features: Features) -> Floats:
        """The rows, scaled so that the weights have unit prior variance."""
        features = features.flattened
        if self.prior_variance is not None:
            points = features.matrix * math.sqrt(self.prior_variance)
            return narrowest(points - points.mean(axis=0) if self.intercept else points)
        if self.intercept:
            return narrowest(features.standardised[0])
        sizes = np.sqrt((features.matrix**2).mean(axis=0))
        return narrowest(features.matrix[:, sizes > 0] / (sizes[sizes > 0] * math.sqrt(np.count_nonzero(sizes))))
