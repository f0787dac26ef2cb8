"""Running means of the losses, which stay right when rounds arrive late or out of order."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rueless.core.arrays import Flags, Floats, in_cache
from rueless.core.evolve import evolve
from rueless.decide.rounds.calendar import Phase
from rueless.decide.widening import padded

# The weight of a guessed loss. It counts only where next to nothing else is known.
_GUESS = 1e-9


@dataclass(frozen=True, eq=False)
class RunningMeans:
    """One mean for each memory m, in which a round of age a has weight m^a.

    Memory 0 is the latest round and memory 1 the plain average. ``masses`` has one entry for each memory or, once
    some item has gone unseen, one for each memory and item.
    """

    memories: Floats
    masses: Floats
    values: Floats
    latest: int | None = None

    @classmethod
    def empty(cls, memories: Sequence[float], dim: int) -> Self:
        return cls(np.array(memories, dtype=float), np.zeros(len(memories)), np.zeros((len(memories), dim)))

    def plus(self, round: int, losses: Floats, guessed: Flags | None = None) -> Self:
        before = round if self.latest is None else self.latest
        latest = max(before, round)
        weights = self.memories ** (latest - round)
        if guessed is not None or self.masses.ndim == 2:
            weights = weights[:, None] * (1.0 if guessed is None else np.where(guessed, _GUESS, 1.0))
            masses = self._by_item() * self.memories[:, None] ** (latest - before) + weights
            share = weights / np.maximum(masses, 1e-300)
            return evolve(self, masses=masses, values=(1 - share) * self.values + share * losses, latest=latest)
        masses = self.masses * self.memories ** (latest - before) + weights
        share = (weights / masses)[:, None]
        values = np.empty_like(self.values)
        for part in in_cache(losses.size, 2 * share.size):
            # This form keeps a mean of one sign within that sign, and memory 0 exact.
            np.add((1 - share) * self.values[:, part], share * losses[part], out=values[:, part])
        return evolve(self, masses=masses, values=values, latest=latest)

    def widened(self, dim: int) -> Self:
        return evolve(self, masses=padded(self._by_item(), dim, 0.0), values=padded(self.values, dim))

    def _by_item(self) -> Floats:
        return np.broadcast_to(self.masses.reshape(self.memories.size, -1), self.values.shape)


class MeansWithGaps(RunningMeans):
    """Running means for rounds with gaps. An item's mean ages only when it is seen, and is NaN until then."""

    @classmethod
    def empty(cls, memories: Sequence[float], dim: int) -> Self:
        shape = len(memories), dim
        return cls(np.array(memories, dtype=float), np.zeros(shape), np.full(shape, np.nan))

    def widened(self, dim: int) -> Self:
        return evolve(self, masses=padded(self.masses, dim, 0.0), values=padded(self.values, dim, np.nan))

    def plus(self, round: int, losses: Floats, guessed: Flags | None = None) -> Self:
        seen = ~np.isnan(losses)
        masses = np.where(seen, self.masses * self.memories[:, None] + 1, self.masses)
        share = 1 / np.maximum(masses, 1.0)
        values = np.where(seen, (1 - share) * np.nan_to_num(self.values) + share * losses, self.values)
        return evolve(self, masses=masses, values=values, latest=max(round, self.latest or 0))


@dataclass(frozen=True, eq=False)
class SeasonalMeans:
    """`RunningMeans` for each place in a cycle, aged by whole cycles. A place takes memory once it is seen."""

    blank: RunningMeans
    places: dict[tuple[int, int], RunningMeans]

    def at(self, phase: Phase) -> Floats | None:
        means = self.places.get(phase.place)
        return None if means is None else means.values

    def plus(self, phase: Phase, losses: Floats, guessed: Flags | None = None) -> Self:
        means = self.places.get(phase.place, self.blank)
        return evolve(self, places={**self.places, phase.place: means.plus(phase.lap, losses, guessed)})

    def widened(self, dim: int) -> Self:
        places = {place: means.widened(dim) for place, means in self.places.items()}
        return evolve(self, blank=self.blank.widened(dim), places=places)

    def starting_at(self, losses: Floats, items: Flags) -> Self:
        """The means with these items' first real losses in every place, where only guesses had stood."""
        places = {key: evolve(each, values=np.where(items, losses, each.values)) for key, each in self.places.items()}
        return evolve(self, places=places)
