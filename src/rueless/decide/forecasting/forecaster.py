"""What a forecaster of costs must provide, under every kind of feedback."""

from abc import ABC, abstractmethod
from functools import singledispatch
from typing import Any, NamedTuple, Self

from rueless.core.arrays import Floats
from rueless.decide.learner import Feedback, Turn


class Prediction(NamedTuple):
    """A forecast of one round's losses.

    Attributes:
        mean: Each item's expected loss.
        optimistic: Under partial feedback, the mean lowered by what is still unknown, so that solving on it explores.
        rivals: Other forecasts, each of which takes the mean's place while it has led to better decisions.
        estimates: The plain means behind the forecast, one a row. They are rivals too.
        memo: Whatever else the forecaster will need when it learns this round's losses.
        margin: By how many standard errors a rival must lead to take over.
    """

    mean: Floats
    optimistic: Floats | None = None
    rivals: tuple[Floats, ...] = ()
    estimates: Floats | None = None
    memo: Any = None
    margin: float = 1.0


@singledispatch
def forecast_in(memo: object) -> Floats | None:
    """The losses that a learner expected when it left this memo. Each kind of memo that holds them registers here."""
    return memo.mean if isinstance(memo, Prediction) else None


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
