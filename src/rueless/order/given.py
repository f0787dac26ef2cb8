"""The values that a user gives beside a table of rows."""

from dataclasses import dataclass, replace
from typing import Any

from rueless.order.features.per_row import check_aligned
from rueless.order.marks import without_guesses


@dataclass(frozen=True, kw_only=True, eq=False)
class RowValues:
    """Each is None, or has one value for each row, in any form that `Orderer` takes."""

    labels: Any = None
    weights: Any = None
    keys: Any = None
    guesses: Any = None
    guess_confidence: Any = None


def aligned(X: Any, given: RowValues) -> tuple[Any, RowValues]:
    """The table and its values, checked to line up, and without the guesses of an earlier output of rueless."""
    check_aligned(X, **vars(given))
    X, labels = without_guesses(X, given.labels)
    return X, replace(given, labels=labels)
