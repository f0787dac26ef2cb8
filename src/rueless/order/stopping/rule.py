"""When to stop, and what has then been promised."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from rueless.core.arrays import Flags, Floats
from rueless.core.checks import positive_number, whole_number
from rueless.core.errors import InputError

STOP_OPTIONS = ("max_error", "confidence", "tolerance", "budget")


@dataclass(frozen=True)
class Assurance:
    """The promise that, with probability ``confidence``, at most the share ``max_error`` of ``rows`` rows is wrong.

    The probability is over rueless's own random draws. The promise assumes only that the labels told are true.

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


@dataclass(frozen=True)
class StopRule:
    """The options of `Orderer` that end the work early."""

    max_error: float | None
    confidence: float
    tolerance: float | None
    budget: int | None
    blind_audit: bool = True

    @property
    def hides_guesses(self) -> bool:
        """The promise takes labels as true, so a guess that a labeller repeats unread would make it false.

        That holds before the audit as much as in it, since the audit does not check the labels.
        """
        return self.blind_audit and self.max_error is not None

    def allowed(self, rows: int) -> int:
        """How many rows may end wrong."""
        return math.floor((self.max_error or 0.0) * rows * (1 + 1e-12))

    def are_wrong(self, guesses: Floats, truths: Floats) -> Flags:
        """A missing guess is wrong."""
        return np.asarray(~(np.abs(guesses - truths) <= (self.tolerance or 0.0)))


def stop_rule(
    is_classes: bool,
    max_error: Any = None,
    confidence: Any = 0.95,
    tolerance: Any = None,
    budget: Any = None,
    blind_audit: Any = True,
) -> StopRule | None:
    for name, share, example in (("max_error", max_error, "0.05 for 5%"), ("confidence", confidence, "0.95 for 95%")):
        if (share is not None or name == "confidence") and not (isinstance(share, Real) and 0 < float(share) < 1):
            raise InputError(f"{name} must be a share above 0 and below 1, such as {example}, not {share!r}.")
    if tolerance is not None and is_classes:
        raise InputError("A tolerance is for amounts. A class is either right or wrong, so leave it out.")
    if max_error is None and budget is None:
        if tolerance is not None or confidence != 0.95:
            raise InputError("A tolerance or a confidence belongs to a limit on errors. Give max_error too.")
        return None
    if max_error is not None and tolerance is None and not is_classes:
        raise InputError(
            "For amounts, max_error needs a tolerance: how far a guess may be from the truth and still be right. If "
            "the labels are classes, use the model 'classes'."
        )
    return StopRule(
        None if max_error is None else float(max_error),
        float(confidence),
        None if tolerance is None else positive_number("tolerance", tolerance),
        None if budget is None else whole_number("budget", budget, least=1),
        bool(blind_audit),
    )
