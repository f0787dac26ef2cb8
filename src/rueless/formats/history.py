"""A cost history in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.errors import InputError
from rueless.core.wording import quoted


@dataclass(frozen=True, eq=False)
class Origin:
    """Where a history came from.

    Attributes:
        lines: The file's line for each round (one column) or for each cost, -1 where there is none.
        keys: For each round, a value that is equal for two spellings of it. None without a round column.
    """

    source: str
    unit: str
    lines: Ints
    keys: list[object] | None


@dataclass(frozen=True, eq=False)
class CostHistory:
    """What each item cost in each round, oldest round first.

    Attributes:
        costs: One row a round and one column an item, with NaN for a missing cost.
        items: The items' names.
        rounds: The rounds' labels.
        period: The rounds in a day, week or year, where the labels are regular times.
        notes: What was skipped or assumed, in sentences.
    """

    costs: Floats = field(repr=False)
    items: tuple[str, ...] = field(repr=False)
    rounds: tuple[str, ...] = field(repr=False)
    period: int | None
    notes: tuple[str, ...]
    _origin: Origin = field(repr=False)

    def __repr__(self) -> str:
        return f"CostHistory(rounds={len(self.rounds)}, items={len(self.items)}, period={self.period})"

    @property
    def missing(self) -> int:
        """The number of missing costs."""
        return int(np.count_nonzero(np.isnan(self.costs)))

    def filled(self) -> Floats:
        """The costs as a replay charges them, with nothing taken from a later round.

        A missing cost is the item's last known one or, until there is one, that round's median.
        """
        if not self.missing:
            return self.costs
        if np.isnan(self.costs[0]).all():
            raise InputError(f"{place(self, 0)}: the first round has no cost at all. Start at a later one.")
        filled, known = self.costs.copy(), np.full(len(self.items), np.nan)
        median = np.nan
        for costs in filled:
            seen = ~np.isnan(costs)
            known[seen] = costs[seen]
            unknown = np.isnan(known)
            if unknown.any() and seen.any():
                median = float(np.median(costs[seen]))
            costs[:] = np.where(unknown, median, known)
        return filled


def with_items(history: CostHistory, positions: Sequence[int]) -> CostHistory:
    """The same history with its items in another order."""
    if list(positions) == list(range(len(history.items))):
        return history
    lines = history._origin.lines
    origin = replace(history._origin, lines=lines if lines.shape[1] == 1 else lines[:, positions])
    items = tuple(history.items[position] for position in positions)
    return replace(history, costs=history.costs.take(positions, axis=1), items=items, _origin=origin)


def with_constants(history: CostHistory, costs: Mapping[str, float]) -> CostHistory:
    """The same history with more items, each at one cost throughout."""
    lines, more = history._origin.lines, np.tile(list(costs.values()), (len(history.rounds), 1))
    lines = lines if lines.shape[1] == 1 else np.hstack([lines, np.full(more.shape, -1)])
    origin = replace(history._origin, lines=lines)
    return replace(history, costs=np.hstack([history.costs, more]), items=(*history.items, *costs), _origin=origin)


def place(history: CostHistory, round: int, item: int = 0) -> str:
    origin = history._origin
    line = origin.lines[round, min(item, origin.lines.shape[1] - 1)]
    where = f"{origin.unit} {line}" if line >= 0 else f"round {quoted(history.rounds[round])}"
    return f"{origin.source}, {where}"
