"""What a forecaster of costs must provide, under every kind of feedback."""

from abc import ABC, abstractmethod
from typing import Self

from rueless.decide.forecasting.prediction import Prediction
from rueless.decide.learner import Feedback, Turn


class Forecaster(ABC):
    """Predicts each round's losses from earlier rounds. It is plain data, and never changes in place."""

    @abstractmethod
    def predict(self, turn: Turn) -> Prediction | None:
        """The forecast for this round, or None while nothing is known."""

    @abstractmethod
    def update(self, feedback: Feedback, prediction: Prediction | None) -> Self:
        """The forecaster after one more round. Rounds may come late and in any order.

        Args:
            feedback: What the round revealed.
            prediction: What this forecaster predicted for it at the time, if it did.
        """
