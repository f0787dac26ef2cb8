"""Every row's label or guess."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rueless.core.arrays import Flags, Floats
from rueless.order.engine import OrderingEngine
from rueless.order.labels import ClassNames, Labels


@dataclass(frozen=True, eq=False)
class Predictions:
    """One entry for each row of the pool, by position.

    Attributes:
        values: The label where one was told, and otherwise the guess. It is NaN where there is no guess yet.
        told: Whether the value is a label.
        std: For amounts, the standard deviation of a guess's error, and 0 for a label. None for classes.
        confidence: For classes, the estimated chance that a guess is right, and 1 for a label. None for amounts.
    """

    values: np.ndarray[Any, Any]
    told: Flags
    std: Floats | None
    confidence: Floats | None


def predictions_of(engine: OrderingEngine, kind: Labels) -> Predictions:
    size, (rows, guessed) = len(engine.features), engine.guesses()
    numbers, spreads, told = (
        np.empty(size),
        np.full(size, float(isinstance(kind, ClassNames))),
        np.ones(size, dtype=bool),
    )
    numbers[list(engine.told)] = list(engine.told.values())
    (numbers[rows], spreads[rows]), told[rows] = guessed.T, False
    if isinstance(kind, ClassNames):
        return Predictions(np.fromiter(map(kind.label, numbers), object), told, None, spreads)
    return Predictions(numbers, told, spreads, None)
