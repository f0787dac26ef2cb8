"""When to stop, and what has then been promised."""

import math
from dataclasses import dataclass

import numpy as np

from rueless.core.arrays import Flags, Floats
from rueless.core.errors import InputError
from rueless.order.options import OrderingOptions


@dataclass(frozen=True)
class Assurance:
    """The promise that, with probability ``confidence``, at most the share ``max_error`` of ``rows`` rows is wrong.

    The probability is over rueless's own random draws. The promise assumes only that the labels told are true or, with
    ``recheck``, that a label is true once two answers agree on it, or an answer and a frozen guess, or once a
    correction has settled it.

    Attributes:
        labels: How many rows have their label. The others keep the guesses that were audited.
        audited: How many rows were drawn at random to check those guesses. It is 0 if so few rows lack a label that
            the promise would hold even were every guess wrong.
        errors_found: How many of the audited guesses were wrong.
        rows: How many rows it covers: those that came without a label since the promise before it.
    """

    max_error: float
    confidence: float
    labels: int
    audited: int
    errors_found: int
    rows: int = 0


@dataclass(frozen=True, kw_only=True)
class StopRule:
    """The options that end the work early, once they are known to suit the labels."""

    max_error: float | None
    confidence: float
    tolerance: float | None
    budget: int | None
    rechecks: bool = False

    def allowed(self, rows: int) -> int:
        """How many rows may end wrong."""
        return math.floor((self.max_error or 0.0) * rows * (1 + 1e-12))

    def are_wrong(self, guesses: Floats, truths: Floats) -> Flags:
        """A missing guess is wrong."""
        return np.asarray(~(np.abs(guesses - truths) <= (self.tolerance or 0.0)))


def stop_rule(options: OrderingOptions, *, is_classes: bool) -> StopRule | None:
    if not options.stops_early or options.find is not None:
        return None
    if options.tolerance is not None and is_classes:
        raise InputError("A tolerance is for amounts. A class is either right or wrong, so leave it out.")
    if options.max_error is not None and options.tolerance is None and not is_classes:
        raise InputError(
            "For amounts, max_error needs a tolerance: how far a guess may be from the truth and still be right. If "
            "the labels are classes, use the model 'classes'."
        )
    return StopRule(
        max_error=options.max_error,
        confidence=options.confidence,
        tolerance=options.tolerance,
        budget=options.budget,
        rechecks=options.recheck and options.max_error is not None,
    )
