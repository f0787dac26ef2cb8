"""Another model's answer for each row."""

from typing import Any, NamedTuple

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.errors import InputError
from rueless.order.features.per_row import column_of_numbers
from rueless.order.labels import ClassNames, Labels


class Guesses(NamedTuple):
    """Each row's guess, as its label's number, and the chance that its maker gave it. Either is NaN where missing."""

    numbers: Floats
    confidence: Floats

    @classmethod
    def none(cls, rows: int) -> "Guesses":
        return cls(np.full(rows, np.nan), np.full(rows, np.nan))


def checked_guesses(kind: Labels, guesses: Any, confidence: Any, rows: int) -> Guesses | None:
    if guesses is None:
        if confidence is not None:
            raise InputError("A confidence belongs to a guess. Give the guesses too, or leave the confidence out.")
        return None
    if confidence is None:
        return Guesses(kind.guessed_numbers(guesses, rows), np.full(rows, np.nan))
    if not isinstance(kind, ClassNames):
        raise InputError("A guess's confidence is the chance that its class is right. For amounts, leave it out.")
    chances = column_of_numbers(confidence, rows, "guess_confidence", "Give each row a chance from 0 to 1")
    if (bad := np.flatnonzero((chances < 0) | (chances > 1))).size:
        raise InputError(f"guess_confidence, row {bad[0]}: give a chance from 0 to 1, not {chances[bad[0]]:g}.")
    return Guesses(kind.guessed_numbers(guesses, rows), chances)
