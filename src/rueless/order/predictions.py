"""Every row's label or guess."""

from collections.abc import Collection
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
        values: The label where one was told, and otherwise the guess. It is NaN where there is no guess yet, and
            for an open ask whose guess is hidden.
        told: Whether the value is a label.
        std: For amounts, the standard deviation of a guess's error, and 0 for a label. None for classes.
        confidence: For classes, the estimated chance that a guess is right, and 1 for a label. None for amounts.
        set_aside: Whether the value is a label that was set aside as wild.
    """

    values: np.ndarray[Any, Any]
    told: Flags
    std: Floats | None
    confidence: Floats | None
    set_aside: Flags


def predictions_of(engine: OrderingEngine, kind: Labels, hidden: Collection[int]) -> Predictions:
    """Each row's label or guess. The guesses of the ``hidden`` rows are left blank until they are promised."""
    size, (rows, guessed) = len(engine.features), engine.guesses()
    numbers, told = np.empty(size), np.ones(size, dtype=bool)
    spreads = np.ones(size) if isinstance(kind, ClassNames) else np.zeros(size)
    numbers[list(engine.told)] = list(engine.told.values())
    (numbers[rows], spreads[rows]), told[rows] = guessed.T, False
    if engine.stopper is not None:
        withheld = [row for cohort in engine.stopper.unproven for row in hidden if row in cohort.span]
        numbers[withheld] = spreads[withheld] = np.nan
    set_aside = np.isin(np.arange(size), [each.row for each in engine.screen.wild()])
    if isinstance(kind, ClassNames):
        values = np.fromiter(map(kind.label, numbers), object)
        return Predictions(values=values, told=told, std=None, confidence=spreads, set_aside=set_aside)
    return Predictions(values=numbers, told=told, std=spreads, confidence=None, set_aside=set_aside)
