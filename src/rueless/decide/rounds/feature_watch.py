"""Keeping watch over the user's features: their kinds, their gaps, and any that gives the costs away."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.evolve import evolve
from rueless.core.wording import counted, listed, quoted
from rueless.decide.rounds.inputs import Feature

MAX_CATEGORIES = 32
_WATCHED_ITEMS = 500
# A leak is suspected where a feature has moved with the cost in all but this share of its rises, and of its falls.
_MOST_OUT_OF_STEP, _LEAST_MOVES = 0.05, 12


class _Moves(NamedTuple):
    """How one feature has moved with each watched item's loss, from one sight of both to the next.

    Attributes:
        latest: The feature's value and the loss when both were last seen.
        counts: How often the loss rose and how often it fell; then the sums, on those occasions, of the sign of the
            product of the two changes.
        rounds: The rounds in which any loss moved.
    """

    latest: Floats
    counts: Floats
    rounds: int = 0

    def after(self, values: Floats, losses: Floats) -> "_Moves":
        now = np.array([values, losses])
        signs = np.nan_to_num(np.sign(now - self.latest))
        is_seen = ~np.isnan(values + losses)
        moves = np.array([signs[1] > 0, signs[1] < 0]) & is_seen
        counts = self.counts + np.concatenate([moves, moves * signs[0] * signs[1]])
        return _Moves(np.where(is_seen, now, self.latest), counts, self.rounds + 1 if moves.any() else self.rounds)

    def is_in_step(self, is_by_item: bool) -> bool:
        """A feature by item is judged on all the items together, and one for the whole round on each by itself."""
        counts = self.counts.sum(axis=1, keepdims=True) if is_by_item else self.counts
        items = self.counts.shape[1] if is_by_item else 1
        # Items move together, so an honest forecast keeps in step for a while: real day-ahead prices do so for a few
        # days on all 24 hours, and for 49 days of 50 on one. So the fewer the rounds and items, the less may be amiss.
        if self.rounds < 8 + 48 / items:
            return False
        out_of_step = _MOST_OUT_OF_STEP * min(self.rounds / (40 + 400 / items), 1.0)
        is_in_step = np.abs(counts[2:]) >= (1 - 2 * out_of_step) * counts[:2]
        return bool((is_in_step & (counts[:2] >= _LEAST_MOVES)).all(axis=0).any())


@dataclass(frozen=True, eq=False)
class FeatureWatch:
    """What the rounds so far have shown of each feature.

    Attributes:
        are_categories: For each feature that has had a value, whether it holds categories.
        sizes: How many values each feature has in a round: one, or one for each item.
        missing: How many of its values were missing, since the round in which it first came.
        categories: The first categories of each feature, up to one more than the forecaster tells apart.
        learnt: The features of the rounds whose costs have been told.
    """

    are_categories: dict[str, bool] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)
    missing: dict[str, int] = field(default_factory=dict)
    categories: dict[str, frozenset[str]] = field(default_factory=dict)
    moves: dict[str, _Moves] = field(default_factory=dict)
    learnt: tuple[str, ...] = ()

    def given(self, features: Mapping[str, Feature] | None) -> Self:
        """The watch after an ask or an observed round that had these features."""
        if not (features or self.sizes):
            return self
        features, kinds, sizes = features or {}, dict(self.are_categories), dict(self.sizes)
        missing = {name: count if name in features else count + sizes[name] for name, count in self.missing.items()}
        categories = dict(self.categories)
        for name, value in features.items():
            if isinstance(value, str | tuple):
                cells = (value,) if isinstance(value, str) else value
                size, gaps = len(cells), cells.count(None)
                if len(known := categories.get(name, frozenset())) <= MAX_CATEGORIES:
                    categories[name] = frozenset(sorted(known.union(filter(None, cells)))[: MAX_CATEGORIES + 1])
            else:
                size, gaps = np.size(value), int(np.count_nonzero(np.isnan(value)))
            sizes[name], missing[name] = max(size, sizes.get(name, 0)), missing.get(name, 0) + gaps
            if gaps < size:
                kinds[name] = isinstance(value, str | tuple)
        return evolve(self, are_categories=kinds, sizes=sizes, missing=missing, categories=categories)

    def told(self, features: Mapping[str, Feature] | None, losses: Floats | None) -> Self:
        """The watch after the losses of a round with these features have been told."""
        if not features:
            return self
        learnt = tuple(sorted({*self.learnt, *(features.keys() & self.are_categories.keys())}))
        if losses is None:
            return evolve(self, learnt=learnt)
        watched, moves = slice(None, None, -(-losses.size // _WATCHED_ITEMS)), dict(self.moves)
        for name, value in features.items():
            if not isinstance(value, str | tuple):
                values = np.broadcast_to(value, losses.shape)[watched]
                before = moves.get(name) or _Moves(np.full((2, values.size), np.nan), np.zeros((4, values.size)))
                moves[name] = before.after(values, losses[watched])
        return evolve(self, moves=moves, learnt=learnt)

    def leaks(self) -> list[str]:
        """A sentence for each feature that seems to hold the very costs that it should help to forecast."""
        return [
            f"The feature {quoted(name)} rises and falls with the same round's cost almost without fail, so it may "
            "have been worked out from that cost. If it is not known before the decision, these results are too good "
            "to be true: leave it out, or give an earlier round's value."
            for name, moves in self.moves.items()
            if moves.is_in_step(self.sizes[name] > 1)
        ]

    def notes(self) -> list[str]:
        notes = self.leaks()
        if names := [name for name, count in self.missing.items() if count]:
            notes.append(
                f"The features lack {counted(sum(self.missing.values()), 'value')}, in {listed(names)}. The forecast "
                "does without them."
            )
        if names := [name for name, seen in self.categories.items() if len(seen) > MAX_CATEGORIES]:
            notes.append(
                f"Only the first {MAX_CATEGORIES} categories of {listed(names)} are told apart. Group them, or give "
                "numbers that describe them."
            )
        return notes
