"""A committee of Gaussian processes, for labels that are noisy, nonlinear or both."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.order.features.encoding import Features
from rueless.order.gaussian.ensemble import Ensemble
from rueless.order.gaussian.posterior import KernelGeometry
from rueless.order.geometry import Geometry, PoolProgress
from rueless.order.model import Model, Predictor
from rueless.order.screening.noisy import NoisyScreen
from rueless.order.screening.screen import Screen


@dataclass(frozen=True)
class Kernel(Model):
    """Gaussian processes, from straight lines to near neighbours, weighted by their recent errors.

    It scales the features itself and has nothing to tune. It predicts NaN until one label is known, and
    stays within the range of the labels seen, widened by half on each side. The processes are exact for the first
    1,024 labels. After that they are low-rank and local, and each label takes the same time.
    """

    name = "kernel"

    def geometry(self, features: Features, outlook: PoolProgress) -> Geometry:
        return KernelGeometry(features.standardised[0], outlook)

    def start(self, features: Features, policy: str) -> Predictor:
        return _KernelPredictor(features)

    def screen(self, features: Features) -> Screen:
        return NoisyScreen(features)


class _KernelPredictor(Predictor):
    """Predicts a numeric label, with its deviation, from an `Ensemble` of Gaussian processes."""

    def __init__(self, features: Features) -> None:
        self._features, self._origin = features, np.nan
        self._ensemble: Ensemble | None = None

    def predict(self, row: int) -> tuple[float, float]:
        mean, deviation = (np.nan, np.nan) if self._ensemble is None else self._ensemble.verdict(row).tolist()
        return self._origin + mean, deviation

    def learn(self, row: int, label: float) -> None:
        self.replay(np.array([row]), np.array([label]))

    def memo(self) -> Any:
        return self._ensemble and self._ensemble.memo()

    def resume(self, rows: Ints, labels: Floats, memo: Any) -> int:
        self._origin, count = float(labels[0]), memo["count"]
        self._ensemble = Ensemble(*self._features.standardised, self._origin)
        self._ensemble.resume(rows[:count], labels[:count, None] - self._origin, memo)
        return int(count)

    def replay(self, rows: Ints, labels: Floats) -> Floats:
        if self._ensemble is None:
            self._origin = float(labels[0])
            self._ensemble = Ensemble(*self._features.standardised, self._origin)
        return np.add(self._ensemble.learn(rows, labels[:, None] - self._origin), [self._origin, 0.0])
