"""Faults in the feed of costs: it has stuck, or it has changed its units."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.evolve import evolve
from rueless.decide.widening import padded

# Two repeats may be a weekend.
_LEAST_REPEATS = 3
# Repeats are taken for a fault once their chance, by how often the cost has repeated before, is less than this.
_UNLIKELY = 2e-4
# One item among many is called stuck only if it has changed every time, and at least so often.
_ALWAYS_CHANGED, _LEAST_REPEATS_ALONE = 60, 4
# A change of units is at least this factor, and this many times any swing that the run has had.
_LEAST_FACTOR, _BEYOND_SWINGS = 7.0, 3.0
# The costs of a few items may jump together by nature. One item is judged by itself only if it has been steady.
_FEW_ITEMS, _LEAST_FACTOR_OF_FEW = 4, 40.0
_LEAST_FACTOR_ALONE, _STEADY_FACTOR, _STEADY_ROUNDS = 400.0, 3.0, 10
_LEAST_ROUNDS, _LEAST_SHIFTED = 5, 3
# After so many rounds, the new units are the usual ones.
_SETTLED = 30
_USUAL_MEMORY = 0.9


@dataclass(frozen=True, eq=False)
class Repeats:
    """How often each item's cost has been the same as when it was last seen.

    Attributes:
        streaks: How many times in a row it has now. ``repeats`` and ``changes`` count the times before that.
        rounds: In how many rounds in a row no cost has changed.
        is_stuck: Whether those are too many to be chance.
        still: The earlier rounds in which no cost changed, and ``moving`` those in which one did.
    """

    last: Floats
    streaks: Ints
    repeats: Ints
    changes: Ints
    rounds: int = 0
    is_stuck: bool = False
    still: int = 0
    moving: int = 0

    @classmethod
    def start(cls, dim: int) -> Self:
        none = np.zeros(dim, dtype=np.intp)
        return cls(np.full(dim, np.nan), streaks=none, repeats=none, changes=none)

    def plus(self, losses: Floats) -> Self:
        is_same, is_seen = losses == self.last, ~np.isnan(losses)
        has_changed = is_seen & ~is_same & ~np.isnan(self.last)
        rounds, is_stuck = 0, False
        if is_same.any() and not has_changed.any():
            chance = ((self.repeats[is_same] + 1) / (self.repeats[is_same] + self.changes[is_same] + 2)).min()
            # Each cost may often repeat, and yet all of them seldom at once. A few of them are not believed so soon.
            chance = (min if is_same.all() else max)(chance, (self.still + 1) / (self.still + self.moving + 2))
            rounds = self.rounds + 1
            is_stuck = bool(rounds >= _LEAST_REPEATS and self.changes[is_same].any() and chance**rounds < _UNLIKELY)
        return type(self)(
            last=np.where(is_seen, losses, self.last),
            streaks=np.where(has_changed, 0, self.streaks + is_same),
            repeats=self.repeats + has_changed * self.streaks,
            changes=self.changes + has_changed,
            rounds=rounds,
            is_stuck=is_stuck,
            still=self.still + (0 if rounds else self.rounds),
            moving=self.moving + bool(has_changed.any()),
        )

    def stuck_items(self) -> Ints:
        suspects = np.flatnonzero(self.streaks >= _LEAST_REPEATS_ALONE)
        return np.asarray(suspects[(self.repeats[suspects] == 0) & (self.changes[suspects] >= _ALWAYS_CHANGED)])

    def widened(self, dim: int) -> Self:
        streaks, repeats, changes = (padded(each, dim, 0) for each in (self.streaks, self.repeats, self.changes))
        return evolve(self, last=padded(self.last, dim, np.nan), streaks=streaks, repeats=repeats, changes=changes)


@dataclass(frozen=True, eq=False)
class Units:
    """How large the costs are beside each item's usual one. Sizes are logarithms.

    Attributes:
        usual: Each item's fading mean size, or NaN. It stands still while the item or the whole round is far from it.
        steady: For how many of its costs each item has stayed near that, or -1 once it has strayed.
        shift: The latest round's size beyond the usual, by the median item.
        swing: The largest shift that has lasted for two rounds, and was no change of units.
        shifted: In how many rounds in a row the shift has been a change of units, and ``apart`` the same by item.
    """

    usual: Floats
    steady: Ints
    apart: Ints
    rounds: int = 0
    shift: float = 0.0
    swing: float = 0.0
    shifted: int = 0

    @classmethod
    def start(cls, dim: int) -> Self:
        return cls(np.full(dim, np.nan), steady=np.zeros(dim, dtype=np.intp), apart=np.zeros(dim, dtype=np.intp))

    @property
    def factor(self) -> float | None:
        """By which all the costs seem to have been multiplied, if they do."""
        return math.exp(self.shift) if self.shifted >= _LEAST_SHIFTED else None

    def changed_items(self) -> Ints:
        return np.flatnonzero(self.apart >= _LEAST_SHIFTED)

    def plus(self, losses: Floats) -> Self:
        if not (seen := np.flatnonzero(np.abs(losses) > 0)).size:
            return self
        sizes, before = np.log(np.abs(losses[seen])), self.usual[seen]
        if (is_new := np.isnan(before)).any():
            # A change of units sends a learner to items that it has not seen, which are judged by the others.
            before = np.where(is_new, np.nanmean(self.usual) if self.rounds else sizes, before)
        moves = sizes - before
        shift = float(np.partition(moves, moves.size // 2)[moves.size // 2])
        least = _LEAST_FACTOR_OF_FEW if moves.size < _FEW_ITEMS else _LEAST_FACTOR
        if self.rounds >= _LEAST_ROUNDS and abs(shift) > max(math.log(least), self.swing + math.log(_BEYOND_SWINGS)):
            if (shifted := self.shifted + 1 if shift * self.shift > 0 else 1) < _SETTLED:
                return evolve(self, shift=shift, shifted=shifted)
            return evolve(self, usual=self.usual + shift, shift=0.0, shifted=0)
        swing = self.swing if self.shifted else max(self.swing, min(abs(shift), abs(self.shift)))
        usual, steady, apart = self.usual.copy(), self.steady.copy(), self.apart.copy()
        is_apart = (np.abs(moves) > math.log(_LEAST_FACTOR_ALONE)) & (steady[seen] >= _STEADY_ROUNDS)
        apart[seen] = is_apart * (apart[seen] + 1) % _SETTLED
        is_reset = is_new | (is_apart & (apart[seen] == 0))
        usual[seen] = np.where(is_reset, sizes, before + ~is_apart * (1 - _USUAL_MEMORY) * moves)
        has_strayed = (steady[seen] < 0) | (~is_new & ~is_apart & (np.abs(moves) > math.log(_STEADY_FACTOR)))
        steady[seen] = np.where(has_strayed, -1, steady[seen] + 1)
        return type(self)(usual, steady, apart, rounds=self.rounds + 1, shift=shift, swing=swing)

    def widened(self, dim: int) -> Self:
        steady, apart = padded(self.steady, dim, 0), padded(self.apart, dim, 0)
        return evolve(self, usual=padded(self.usual, dim, np.nan), steady=steady, apart=apart)
