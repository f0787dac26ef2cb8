"""A cost history. A large one stays on disk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Floats, Texts, read_only
from rueless.core.errors import InputError
from rueless.core.slots import are_slots, in_order_of_time
from rueless.core.wording import quoted
from rueless.core.zones import Zone
from rueless.formats.blocks import BlockMatrix
from rueless.formats.histories.gaps import filled
from rueless.formats.tables.dates import Dates


@dataclass(frozen=True, eq=False)
class Origin:
    """Where a history came from.

    Attributes:
        lines: The file's line for each round (one column) or for each cost, -1 where there is none.
        labels: Each round as written. None where the rounds are only counted, from ``first``.
        keys: For each round, a value that is equal for two spellings of it. None without a round column.
        dates: Each round's time, where the rounds are dates.
        left_out: The keys of the rounds that the file has and the history has not.
        slots: ``"day"`` or ``"week"``, where the rounds were cut from one series.
        every: The span of a round as it was given, where the rounds were gathered from a raw log.
        has_amounts: Whether its rows also say how much was bought.
        zone: The time zones that fit the rounds' local times.
    """

    source: str
    unit: str
    lines: BlockMatrix
    labels: Texts | None = None
    keys: Floats | Texts | None = None
    dates: Dates | None = None
    first: int = 1
    left_out: tuple[float | str, ...] = ()
    slots: str | None = None
    every: str | None = None
    has_amounts: bool = False
    zone: Zone = field(default_factory=Zone)

    @property
    def is_log(self) -> bool:
        return self.every is not None


class Purchase(NamedTuple):
    """What one round came to, or NaN, and the amounts that it was paid for."""

    total: float
    amounts: dict[str, float]


class RoundTotals(NamedTuple):
    """A log as it reads if its totals are those of whole rounds.

    Attributes:
        may_be_lines: Whether they could also be those of single lines. The history's costs are then read that way.
        is_evident: Whether it would be a great coincidence if they were.
    """

    rounds: list[Purchase]
    may_be_lines: bool
    is_evident: bool


@dataclass(frozen=True, eq=False)
class CostHistory:
    """What each item cost in each round, oldest round first.

    A large history is kept in a temporary file, from which a replay streams it. ``costs`` and `filled` load it all.

    Attributes:
        items: The items' names.
        period: The rounds in a day, week or year, where the labels are regular times.
        notes: What was skipped or assumed, in sentences.
    """

    blocks: BlockMatrix = field(repr=False)
    items: tuple[str, ...] = field(repr=False)
    period: int | None
    notes: tuple[str, ...]
    origin: Origin = field(repr=False)
    totals: RoundTotals | None = field(default=None, repr=False)

    def __repr__(self) -> str:
        return f"CostHistory(rounds={len(self.blocks)}, items={len(self.items)}, period={self.period})"

    @cached_property
    def costs(self) -> Floats:
        """One row a round and one column an item, with NaN for a missing cost and infinity for a closed item.

        To change it, take a copy.
        """
        return read_only(np.ascontiguousarray(self.blocks.whole()))

    @cached_property
    def rounds(self) -> tuple[str, ...]:
        """The rounds' labels."""
        return tuple(label(self, round) for round in range(len(self.blocks)))

    @cached_property
    def missing(self) -> int:
        """The number of missing costs."""
        return sum(int(np.count_nonzero(np.isnan(block))) for block in self.blocks)

    @cached_property
    def is_mostly_empty(self) -> bool:
        """Whether most rounds lack at least half of their costs, as in a log of what was bought.

        One or two missing costs in all are gaps, however small the history is.
        """
        sparse = sum(
            int(np.count_nonzero(np.isnan(block).sum(axis=1) >= np.isfinite(block).sum(axis=1).clip(1)))
            for block in self.blocks
        )
        return 2 * sparse > len(self.blocks) and self.missing > 2

    def filled(self) -> Floats:
        """The costs as a replay charges them, with nothing taken from a later round.

        A missing cost is the item's last known one or, until there is one, that round's median.
        """
        check_first_round(self)
        return np.concatenate(list(filled(self.blocks)))


def has_gaps_to_fill(history: CostHistory) -> bool:
    """Whether a live run fills in the missing costs. What a log or a mostly empty table lacks was not observed."""
    origin = history.origin
    return bool(history.missing) and not (origin.is_log or origin.has_amounts or history.is_mostly_empty)


def check_first_round(history: CostHistory) -> None:
    if not np.isfinite(history.blocks.row(0)).any():
        raise InputError(f"{place(history, 0)}: the first round has no cost at all. Start at a later one.")


def with_items(history: CostHistory, positions: Sequence[int]) -> CostHistory:
    """The same history with its items in another order."""
    if list(positions) == list(range(len(history.items))):
        return history
    lines = history.origin.lines
    origin = replace(history.origin, lines=lines if lines.width == 1 else lines.with_columns(positions))
    items = tuple(history.items[position] for position in positions)
    return replace(history, blocks=history.blocks.with_columns(positions), items=items, origin=origin)


def with_slots_in_order(history: CostHistory, *, is_listed: bool) -> CostHistory:
    """The same history with its items in order of time, if they are times."""
    if not are_slots(history.items):
        return history
    positions = {item: position for position, item in enumerate(history.items)}
    return with_items(history, [positions[item] for item in in_order_of_time(history.items, is_listed=is_listed)])


def with_constants(history: CostHistory, costs: Mapping[str, float]) -> CostHistory:
    """The same history with more items, each at one cost throughout."""

    def widened(blocks: BlockMatrix, more: list[float]) -> BlockMatrix:
        return BlockMatrix(
            blocks.width + len(more), (np.hstack([each, np.tile(more, (len(each), 1))]) for each in blocks)
        )

    lines = history.origin.lines
    origin = replace(history.origin, lines=lines if lines.width == 1 else widened(lines, [-1] * len(costs)))
    blocks = widened(history.blocks, list(costs.values()))
    return replace(history, blocks=blocks, items=(*history.items, *costs), origin=origin)


def from_round(history: CostHistory, start: int) -> CostHistory:
    origin, stop = history.origin, len(history.blocks)
    labels, keys = (None if each is None else each[start:] for each in (origin.labels, origin.keys))
    origin = replace(
        origin,
        lines=origin.lines.with_rows(start, stop),
        labels=labels,
        keys=keys,
        dates=origin.dates and origin.dates.among(slice(start, None)),
        first=origin.first + start,
        left_out=(*origin.left_out, *(() if origin.keys is None else origin.keys[:start].tolist())),
    )
    totals = history.totals and history.totals._replace(rounds=history.totals.rounds[start:])
    return replace(history, blocks=history.blocks.with_rows(start, stop), origin=origin, totals=totals)


def label(history: CostHistory, round: int) -> str:
    origin = history.origin
    return str(origin.first + round if origin.labels is None else origin.labels[round])


def place(history: CostHistory, round: int, item: int = 0) -> str:
    origin = history.origin
    line = origin.lines.row(round)[min(item, origin.lines.width - 1)]
    where = f"{origin.unit} {line}" if line >= 0 else f"round {quoted(label(history, round))}"
    return f"{origin.source}, {where}"
