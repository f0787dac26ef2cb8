"""Every row's label or guess, and the labels that may be slips."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from rueless.core.arrays import Flags, Floats
from rueless.order.engine import OrderingEngine
from rueless.order.finding.search import SOUGHT
from rueless.order.labels import ClassNames, Labels
from rueless.order.suspects import Suspect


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
        disputed: Whether the row's labels disagree, with no majority. The value is then the first of them.
        chance: Under ``find``, the estimated chance that the row is of the class sought; 1 or 0 for a label.
    """

    values: np.ndarray[Any, Any]
    told: Flags
    std: Floats | None
    confidence: Floats | None
    set_aside: Flags
    disputed: Flags
    chance: Floats | None = None


def predictions_of(engine: OrderingEngine, kind: Labels, hidden: Collection[int]) -> Predictions:
    """Each row's label or guess. The guesses of the ``hidden`` rows are left blank until they are promised."""
    size, (rows, guessed) = len(engine.features), engine.guesses()
    numbers, told = np.empty(size), np.ones(size, dtype=bool)
    spreads = np.ones(size) if isinstance(kind, ClassNames) else np.zeros(size)
    numbers[list(engine.told)] = list(engine.told.values())
    (numbers[rows], spreads[rows]), told[rows] = guessed.T, False
    if engine.stopper is not None:
        withheld = [row for cohort in engine.stopper.unproven for row in hidden if row in cohort.span and not told[row]]
        numbers[withheld] = spreads[withheld] = np.nan
    chance = None
    if engine.search is not None:
        chance = np.where(told, numbers == SOUGHT, engine.search.chances())
        withheld = [row for row in hidden if not told[row]] if not engine.search.is_proven else []
        numbers[withheld] = spreads[withheld] = chance[withheld] = np.nan
    set_aside = np.isin(np.arange(size), [each.row for each in engine.screen.wild()])
    marks = {"told": told, "set_aside": set_aside, "disputed": np.isin(np.arange(size), list(engine.team.disputed))}
    if isinstance(kind, ClassNames):
        values = np.fromiter(map(kind.label, numbers), object)
        return Predictions(values=values, std=None, confidence=spreads, chance=chance, **marks)
    return Predictions(values=numbers, std=spreads, confidence=None, **marks)


def suspects_of(engine: OrderingEngine, kind: Labels) -> list[Suspect]:
    """The told labels, the likeliest slip first."""
    named = kind.label if isinstance(kind, ClassNames) else float
    ranked = sorted(engine.slip_chances().items(), key=lambda each: (-each[1][1], each[0]))
    return [Suspect(row, named(engine.told[row]), named(guess), score) for row, (guess, score) in ranked]
