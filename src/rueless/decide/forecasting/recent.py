"""What each item's own past, and its neighbours', says of its next loss."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.edge_names import split_edge
from rueless.core.evolve import evolve
from rueless.decide.forecasting.columns import Columns, named
from rueless.decide.forecasting.running_means import RunningMeans
from rueless.decide.widening import padded

_WINDOW = 32
_CHANGE_MEMORIES = (0.7, 0.97)
# An item that swings this many times as much as the median item, such as a closed road, sets no scale for the others.
_WILD_SWING = 30.0
_LEVELS = ("lag 2", "lag 3", "lag 4", "median of 5", "median of 32", "least of 8", "most of 8")


@dataclass(frozen=True, eq=False)
class RecentLosses:
    """The latest rounds' losses, and how much they have been changing.

    Attributes:
        window: One row an item, newest round first. The first round fills the places of those before it.
        changes: Running means of the size of each item's change from one round to the next.
        surprise: The latest losses, less their forecast.
    """

    window: Floats
    changes: RunningMeans
    surprise: Floats
    latest: int | None = None
    seen: int = 0

    @classmethod
    def empty(cls, dim: int) -> Self:
        return cls(np.zeros((dim, 0)), RunningMeans.empty(_CHANGE_MEMORIES, dim), np.zeros(dim))

    def plus(self, round: int, losses: Floats, forecast: Floats | None, first_seen: Flags | None = None) -> Self:
        """Add one round. One that is older than the latest says little of the present, and is passed over."""
        if self.latest is None:
            return evolve(self, window=np.repeat(losses[:, None], _WINDOW, axis=1), latest=round, seen=1)
        if round < self.latest:
            return self
        window = np.concatenate([losses[:, None], self.window[:, :-1]], axis=1)
        moves, surprise = np.abs(losses - window[:, 1]), losses - (window[:, 1] if forecast is None else forecast)
        if first_seen is not None:
            # Only guesses stood in these items' places.
            window[first_seen], surprise[first_seen] = losses[first_seen, None], 0.0
            moves[first_seen] = np.median(self.changes.values[1])
        changes = self.changes.plus(self.seen, moves)
        return evolve(self, window=window, changes=changes, surprise=surprise, latest=round, seen=self.seen + 1)

    def widened(self, dim: int) -> Self:
        changes = evolve(self.changes, values=padded(self.changes.values, dim))
        return evolve(self, window=padded(self.window.T, dim).T, changes=changes, surprise=padded(self.surprise, dim))

    def scales(self) -> tuple[Floats, float]:
        """The usual size of each item's change, and that of all items. It is 0 only if nothing has changed yet."""
        sizes = self.changes.values[1]
        moving = np.sort(sizes[sizes > 1e-9 * np.abs(self.window[:, 0]) + 1e-140])
        if not moving.size:
            return sizes, 0.0
        common = float(np.minimum(moving, _WILD_SWING * moving[(moving.size - 1) // 2]).sum() / sizes.size)
        return sizes + 0.25 * common, common

    def levels(self) -> Columns:
        """Estimates of each item's loss that running means do not give."""
        window, seen = self.window, min(self.seen, _WINDOW)
        five, eight, whole = (np.sort(window[:, :count]) for count in (5, 8, seen))
        rows = [*window[:, 1:4].T, five[:, 2], whole[:, seen // 2], eight[:, 0], eight[:, -1]]
        return Columns(_LEVELS, np.array(rows))

    def steps(self) -> tuple[Floats, Columns]:
        """For costs that stay put and then jump: the loss before the last change, and how changes have been spaced."""
        window = self.window
        differs = np.abs(window[:, 1:] - window[:, :-1]) > 1e-9 * np.abs(window[:, 1:])
        count = np.count_nonzero(differs, axis=1)
        held = np.where(count, differs.argmax(axis=1), _WINDOW - 2)
        return window[np.arange(len(window)), held + 1], named({"rounds held": held, "changes": count})


class Edges(NamedTuple):
    """The graph that the items' names describe. An item that is no edge is a loop on a node of its own.

    Attributes:
        ends: The two nodes of each item. Among arcs, a node has one number as a source and another as a target.
        opposite: For each arc the one that runs the other way, or itself. None without such pairs.
    """

    ends: Ints
    degrees: Floats
    opposite: Ints | None

    @classmethod
    def among(cls, items: tuple[str, ...] | None) -> "Edges | None":
        edges = [split_edge(item) for item in items or ()]
        if 2 * sum(map(bool, edges)) <= len(edges):
            return None
        nodes: dict[object, int] = {}
        pairs = [((edge[0], False), edge[1:]) if edge else (item, item) for item, edge in enumerate(edges)]
        ends = np.array([[nodes.setdefault(end, len(nodes)) for end in pair] for pair in pairs]).T
        places = {edge: item for item, edge in enumerate(edges)}
        opposite = [places.get((edge[1], edge[0], True), item) if edge else item for item, edge in enumerate(edges)]
        has_pairs = opposite != list(range(len(edges)))
        return cls(ends, np.bincount(ends.ravel()).astype(float), np.array(opposite) if has_pairs else None)

    def at_ends(self, values: Floats) -> Floats:
        """For each row of values, its mean over the edges at each end of an item: the higher, then the lower."""
        both, twice = self.ends.ravel(), np.concatenate([values, values], axis=1)
        means = np.array([np.bincount(both, row) for row in twice]) / self.degrees
        one, other = means[:, self.ends[0]], means[:, self.ends[1]]
        return np.concatenate([np.maximum(one, other), np.minimum(one, other)])
