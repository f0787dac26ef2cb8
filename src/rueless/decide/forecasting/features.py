"""The user's features, turned into the inputs of a regression."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from rueless.core.arrays import Flags, Floats
from rueless.core.evolve import evolve
from rueless.decide.forecasting.columns import Columns, joined
from rueless.decide.forecasting.running_means import MeansWithGaps, RunningMeans, SeasonalMeans
from rueless.decide.rounds.calendar import Phase
from rueless.decide.rounds.feature_watch import MAX_CATEGORIES
from rueless.decide.rounds.inputs import Feature

_MEMORIES = (0.0, 0.8, 0.99)
_SEASONAL_MEMORY = 0.8
_SPREAD_MEMORY = 0.997
_MOST_DEPARTURE = 20.0
_NEAR = 5.0


class FeatureInputs(NamedTuple):
    """One round's features, with a column for each item and NaN where a value is missing.

    Attributes:
        numbers: The numeric features as they were given.
        departures: How far each is from its latest, recent, usual and seasonal values, in units of its usual spread.
        categories: 1 where an item has the category and 0 elsewhere, for each category that has been learnt.
    """

    numbers: Columns
    departures: Columns
    categories: Columns

    def as_costs(self, sign: int, forecast: Floats, scales: Floats | float) -> Columns:
        """The distance from the forecast, over ``scales``, of each feature that may itself forecast the costs."""
        distances = (sign * self.numbers.values - forecast) / scales
        is_near = (np.abs(distances) < _NEAR).mean(axis=1) > 0.5
        names = tuple(f"{name} as a cost" for name in self.numbers.names)
        clipped = np.clip(distances, -_MOST_DEPARTURE, _MOST_DEPARTURE)
        return Columns(names, clipped).where(is_near & ~_is_shared(self.numbers.values))

    def standings(self) -> Columns:
        """How far each item's feature lies from the other items' in this round, in standard deviations."""
        numbers = np.ma.masked_invalid(self.numbers.values)
        standings = (numbers - numbers.mean(axis=1, keepdims=True)) / numbers.std(axis=1, keepdims=True)
        names = tuple(f"{name} standing" for name in self.numbers.names)
        return Columns(names, standings.filled(np.nan)).where(~_is_shared(self.numbers.values))

    def shared(self) -> Columns:
        """The departures and categories that are the same for all items, with one column."""
        both = joined([self.departures, self.categories])
        return both.holding(both.values[:, :1]).where(_is_shared(both.values))


def is_users(name: str) -> bool:
    """Whether an input is made from one of the user's features, whose name in quotes then begins its own."""
    return name[0] in "'\""


def _is_shared(values: Floats) -> Flags:
    return np.asarray((values == values[:, :1]).all(axis=1))


class _Past(NamedTuple):
    """One numeric feature's running and seasonal means, and the fading sum and count of its squared departures."""

    means: RunningMeans
    seasons: SeasonalMeans
    squares: float = 0.0
    mass: float = 0.0

    @classmethod
    def empty(cls, size: int) -> "_Past":
        blank = MeansWithGaps.empty([_SEASONAL_MEMORY], size)
        return cls(MeansWithGaps.empty(_MEMORIES, size), SeasonalMeans(blank, {}))

    def departures(self, values: Floats, phases: tuple[Phase, ...]) -> Floats:
        usual = self.means.values
        if phases:
            seasonal = self.seasons.at(phases[0])
            usual = np.concatenate([usual, usual[:1] if seasonal is None else seasonal])
        spread = np.sqrt(self.squares / self.mass) if self.squares else np.inf
        departures = np.clip(values - usual, -_MOST_DEPARTURE * spread, _MOST_DEPARTURE * spread) / spread
        # A feature that has not moved departs from its means by rounding alone.
        return np.asarray(np.round(departures, 9))

    def plus(self, round: int, values: Floats, phases: tuple[Phase, ...]) -> "_Past":
        squares, mass = self.squares, self.mass
        departures = np.abs(values - self.means.values[-1])
        if (moved := departures[departures > 1e-9 * np.abs(values) + 1e-140]).size:
            # One wild value must not shrink all later departures to nothing.
            square = min(float(moved @ moved) / moved.size, 100 * squares / mass if mass else np.inf)
            squares, mass = _SPREAD_MEMORY * squares + square, _SPREAD_MEMORY * mass + 1
        seasons = self.seasons.plus(phases[0], values) if phases else self.seasons
        return _Past(means=self.means.plus(round, values), seasons=seasons, squares=squares, mass=mass)


@dataclass(frozen=True, eq=False)
class FeatureHistory:
    """Each feature's past, as of the rounds whose losses have been learnt."""

    dim: int
    pasts: dict[tuple[str, int], _Past] = field(default_factory=dict)
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def inputs(self, features: Mapping[str, Feature], phases: tuple[Phase, ...]) -> FeatureInputs:
        numbers: dict[str, Floats] = {}
        departures: dict[str, Floats] = {}
        categories: dict[str, Floats] = {}
        for name, value in sorted(features.items()):
            if isinstance(value, str | tuple):
                cells = np.array(value, dtype=object, ndmin=1)
                categories |= {f"{name!r} is {each!r}": cells == each for each in self.categories.get(name, ())}
            else:
                numbers[repr(name)] = values = np.atleast_1d(value)
                past = self.pasts.get((name, values.size))
                moves = past.departures(values, phases) if past else ()
                departures |= {f"{name!r} departure {number}": row for number, row in enumerate(moves)}
        return FeatureInputs(self._columns(numbers), self._columns(departures), self._columns(categories))

    def plus(self, round: int, features: Mapping[str, Feature] | None, phases: tuple[Phase, ...]) -> Self:
        if not features:
            return self
        pasts, categories = dict(self.pasts), dict(self.categories)
        for name, value in features.items():
            if isinstance(value, str | tuple):
                seen = dict.fromkeys((*categories.get(name, ()), *((value,) if isinstance(value, str) else value)))
                categories[name] = tuple(filter(None, seen))[:MAX_CATEGORIES]
            else:
                values = np.atleast_1d(value)
                past = pasts.get((name, values.size)) or _Past.empty(values.size)
                pasts[name, values.size] = past.plus(round, values, phases)
        return evolve(self, pasts=pasts, categories=categories)

    def widened(self, dim: int) -> Self:
        """The history for more items. It forgets the means of a feature by item, which are soon learnt again."""
        return evolve(self, dim=dim, pasts={key: past for key, past in self.pasts.items() if key[1] == 1})

    def _columns(self, rows: dict[str, Floats]) -> Columns:
        values = np.empty((len(rows), self.dim))
        for place, row in enumerate(rows.values()):
            values[place] = row
        return Columns(tuple(rows), values)
