"""What an ordering model must provide."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.order.features import Features
from rueless.order.geometry import Geometry


class Predictor(ABC):
    """A model's state on one pool. It changes in place, and only in `learn`."""

    @abstractmethod
    def predict(self, row: int) -> tuple[float, float]:
        """The prediction and its standard deviation, label noise included."""

    @abstractmethod
    def learn(self, row: int, label: float) -> None: ...


class Model(ABC):
    """A way to predict, with its options. One object can serve any number of pools."""

    name: ClassVar[str]

    @abstractmethod
    def geometry(self, features: Features) -> Geometry:
        """The model's uncertainty as planners see it, without labels."""

    @abstractmethod
    def start(self, features: Features) -> Predictor: ...

    def replay(self, features: Features, order: Ints, labels: Floats) -> tuple[Floats, Floats]:
        """The prediction and deviation at each step of ``order``, each from the labels before it alone.

        A model may compute the same numbers a faster way.
        """
        predictor = self.start(features)
        steps = np.empty((order.size, 2))
        for step, row in enumerate(order.tolist()):
            steps[step] = predictor.predict(row)
            predictor.learn(row, labels[row])
        return steps[:, 0], steps[:, 1]
