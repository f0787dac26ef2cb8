"""A forecast's recent errors, each divided by the size of error that was expected of it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rueless.core.arrays import Floats
from rueless.core.evolve import evolve
from rueless.decide.widening import padded

# A 90% range has a twentieth of the errors beyond each end, so fewer than this cannot show its ends.
LEAST_ERRORS = 20
TAIL = 0.05
_MOST_ROUNDS, _MOST_CELLS = 300, 3_000_000
MOST_ITEMS = _MOST_CELLS // (LEAST_ERRORS + 10)
# Of the fast and of the slow mean of each item's errors.
_MEMORIES = np.array([[0.8], [0.98]])
# The scale's shares of the fast mean, the slow one, and the slow one times the latest round's surge.
_FAST, _SLOW, _SURGING = 0.25, 0.4, 0.35
_MOST_SURGE, _MOST_OWN_SHARE = 10.0, 0.5
_BASE_HEIGHT, _MOST_HEIGHT = 0.3, 30.0
# An item's own errors are joined by so many of the usual item's, which matters only while it has had few.
_PRIOR_ERRORS = 0.5


@dataclass(frozen=True, eq=False)
class ErrorRecord:
    """Scaled errors are alike from round to round even where the errors are not, so their quantiles give a range.

    Attributes:
        sums: The fast and the slow fading sum of the size of each item's errors, and ``masses`` their fading counts.
        levels: The slow fading sum of the size of each item's forecasts.
        surge: How much larger than usual the latest round's errors were.
        newcomers: The fading sum and count of the errors on items that had had none before.
        scaled: The latest rounds' scaled errors, with NaN for an item that had none.
    """

    sums: Floats
    masses: Floats
    levels: Floats
    surge: float = 1.0
    newcomers: tuple[float, float] = (0.0, 0.0)
    scaled: tuple[NDArray[np.float32], ...] = ()

    @classmethod
    def empty(cls, dim: int) -> Self:
        return cls(np.zeros((2, dim)), np.zeros((2, dim)), np.zeros(dim))

    @property
    def is_ready(self) -> bool:
        return len(self.scaled) >= LEAST_ERRORS

    def scales(self, forecast: Floats) -> Floats | None:
        """The size of error to expect of each item. None before the first error."""
        size, count = self.newcomers
        if not count:
            return None
        prior = _PRIOR_ERRORS * 0.5 ** self.masses[1]
        fast, slow = (self.sums + prior * (size / count)) / (self.masses + prior)
        # A cost that is forecast to be higher than usual also errs more.
        heights = np.divide(np.abs(forecast) * self.masses[1], self.levels, np.ones(fast.size), where=self.levels > 0)
        growth = np.sqrt((np.minimum(heights, _MOST_HEIGHT) + _BASE_HEIGHT) / (1 + _BASE_HEIGHT))
        return np.asarray(growth * (_FAST * fast + (_SLOW + _SURGING * self.surge) * slow))

    def plus(self, errors: Floats, forecast: Floats, scales: Floats | None) -> Self:
        """``errors`` has NaN for an item that was not seen, and ``scales`` are those from when it was forecast."""
        if not (is_seen := ~np.isnan(errors)).any():
            return self
        sizes, is_new = np.where(is_seen, np.abs(errors), 0.0), is_seen & (self.masses[1] == 0)
        memories, record = np.where(is_seen, _MEMORIES, 1.0), self
        if is_new.any():
            size, count = self.newcomers
            record = evolve(self, newcomers=(0.9 * size + float(sizes[is_new].mean()), 0.9 * count + 1))
        if scales is not None:
            # A cost that has never moved has no scale, and its first move is beyond any range.
            floors = np.maximum(scales, 1e-6 * sizes + 1e-300)
            rows = min(_MOST_ROUNDS, _MOST_CELLS // errors.size)
            record = evolve(record, scaled=(*self.scaled[1 - rows :], (errors / floors).astype(np.float32)))
        if (is_known := is_seen & (self.sums[1] > 0)).any():
            usual = self.sums[1, is_known] / self.masses[1, is_known]
            record = evolve(record, surge=float(np.minimum(sizes[is_known] / usual, _MOST_SURGE).mean()))
        levels = memories[1] * self.levels + is_seen * np.abs(forecast)
        return evolve(record, sums=memories * self.sums + sizes, masses=memories * self.masses + is_seen, levels=levels)

    def ends(self) -> Floats:
        """The low and the high end of each item's range, in scales. They go by all errors, and by its own."""
        scaled = np.array(self.scaled)
        own, pooled = central_range(scaled), central_range(scaled.reshape(-1, 1))
        # The ends of a few errors are mostly luck.
        share = _MOST_OWN_SHARE * np.count_nonzero(~np.isnan(scaled), axis=0) / _MOST_ROUNDS
        return np.where(np.isnan(own), pooled, pooled + share * (own - pooled))

    def scenarios(self, count: int, random: np.random.Generator) -> Floats:
        """Past rounds' scaled errors, each round as often as the others. An item that had none gets another's."""
        scaled = np.array(self.scaled, dtype=np.float64)
        rows = scaled[np.resize(random.permutation(len(scaled)), count)]
        is_missing = np.isnan(rows)
        rows[is_missing] = random.choice(scaled[~np.isnan(scaled)], int(is_missing.sum()))
        return np.asarray(rows)

    def widened(self, dim: int) -> Self:
        scaled = tuple(padded(each, dim, np.nan) for each in self.scaled)
        sums, masses, levels = (padded(each, dim, 0.0) for each in (self.sums, self.masses, self.levels))
        return evolve(self, sums=sums, masses=masses, levels=levels, scaled=scaled)


def central_range(values: NDArray[Any], tail: float = TAIL) -> Floats:
    """For each column, the ends beyond each of which one more such value lies with this chance. NaN for too few."""
    ordered, counts, columns = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0), np.arange(values.shape[1])
    places = np.maximum(np.minimum(np.array([[tail], [1 - tail]]) * (counts + 1), counts) - 1, 0)
    below, above = ordered[places.astype(np.intp), columns], ordered[np.ceil(places).astype(np.intp), columns]
    return np.where(counts >= LEAST_ERRORS, below + places % 1 * (above - below), np.nan)
