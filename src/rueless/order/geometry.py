"""A model's uncertainty about a pool, which is all that a planner needs to know of it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from rueless.core.arrays import Floats, Ints


class Uncertainty(ABC):
    """What stays unknown once some rows are labelled. It is never changed in place.

    Attributes:
        variances: Each row's expected squared error if it came next; infinite for rows already taken.
    """

    variances: Floats

    @abstractmethod
    def after(self, row: int) -> Self: ...


class Geometry(ABC):
    """A pool under one model.

    Attributes:
        points: The rows as the model sees them.
        depth: How many opening picks are worth a search.
        is_exact: Whether the summed variances are the true expected loss, with no model error to allow for.
    """

    points: Floats
    depth: int
    is_exact: ClassVar[bool]

    @abstractmethod
    def start(self) -> Uncertainty: ...

    @abstractmethod
    def complete(self, opening: Sequence[int] = (), *, most: bool = False) -> Ints:
        """A whole order: the opening, and then always the row of least (or ``most``) variance."""

    def by_centre(self) -> Ints:
        """The rows, nearest their mean first."""
        distances = ((self.points - self.points.mean(axis=0)) ** 2).sum(axis=1)
        return np.argsort(without_rounding(distances), kind="stable")


def least(values: Floats) -> int:
    """The first position that holds the least value, give or take rounding.

    Grids and duplicates make exact ties, which must not be settled by the order of a sum.
    """
    smallest = values.min()
    return int((values <= smallest + 1e-10 * abs(smallest)).argmax())


def greatest(variances: Floats) -> int:
    return least(np.where(np.isinf(variances), np.inf, -variances))


def without_rounding(values: Floats) -> Floats:
    """Values cut to single precision, relative to the largest, so that near ties become ties."""
    scale = np.abs(values[np.isfinite(values)]).max(initial=0.0) or 1.0
    return (values / scale).astype(np.float32).astype(np.float64)
