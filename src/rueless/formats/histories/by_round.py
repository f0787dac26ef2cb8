"""A table whose rows belong to the rounds, and perhaps to the items, of a cost history."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.checks import folded
from rueless.core.edge_names import has_directions, item_positions
from rueless.core.notes import Note
from rueless.core.slots import cut, slot_name
from rueless.core.wording import choices, counted, listed, quoted
from rueless.formats.histories.clocks import on_one_clock
from rueless.formats.histories.history import CostHistory, label
from rueless.formats.histories.rounds import RoundLabels, numbers_rows, round_columns, stamps_in
from rueless.formats.histories.spelling import item_named, names_in
from rueless.formats.tables.table import Table


class RoundTable:
    """A table with a round column, perhaps an item column, and other columns.

    Args:
        items: The names that its items must be among. None for a table that is never by item.
        slots: The span into which the costs were cut, if they were. A series is then cut likewise.

    Attributes:
        stamps: Each row's round, or None for a table without a round column.
        item_of: Each row's item, or None for a table without an item column.
        columns: The other columns.
    """

    def __init__(self, table: Table, items: Sequence[str] | None, slots: str | None = None) -> None:
        self._table, self._items = table, items or ()
        # The flags that name columns serve the costs too, whose columns this table need not have.
        roles = {folded(role): found[0] for role, name in table.reading.columns if (found := table.named(folded(name)))}
        roles = {role: found[0] for role in ("item", "source", "target") if (found := table.named(role))} | roles
        keys: tuple[int, ...] = (roles["item"],) if "item" in roles else ()
        if not keys and "source" in roles and "target" in roles:
            keys = roles["source"], roles["target"]
        keys = keys if items else ()
        rounds = (roles["round"],) if "round" in roles else _round_columns(table, set(keys))
        self.stamps = stamps_in(table, rounds) if rounds else None
        self.item_of = self._items_in(names_in(table, keys), keys[0]) if keys else None
        self._series: RoundLabels | None = None
        if slots and not keys and self.stamps and (dates := self.stamps.dates):
            starts, within = cut(dates.local, slots)
            if within.any():
                self.item_of = self._items_in([(slot_name(each, slots),) for each in within], rounds[0])
                self._series = self.stamps
                self.stamps = RoundLabels(rounds, self.stamps.labels, values=starts, dates=dates.at(starts))
        others = [column for column in range(len(table.names)) if column not in (*keys, *rounds)]
        self.columns = [column for column in others if not (numbers_rows(table, column) or self._is_blank(column))]
        if named := [table.names[column] for column in others if table.names[column] and column not in self.columns]:
            table.notes.append(f"Left out as row numbers: {listed(named)}.")

    def rounds_among(self, history: CostHistory, *, is_sparse: bool = False) -> Ints:
        """Each row's round in the history, or -1 for one that it has left out, or that lies outside its time.

        ``is_sparse`` is for a table that may rightly have no row for any of the history's rounds.
        """
        table, stamps, origin, count = self._table, self.stamps, history.origin, len(history.blocks)
        if stamps is None or origin.keys is None:
            return self._rounds_by_position(count)
        keys, their_keys = origin.keys, stamps.identities()
        if stamps.dates and origin.dates:
            keys, their_keys = on_one_clock(origin.dates, stamps.dates)
        ours = keys.tolist()
        places = dict.fromkeys(origin.left_out, -1) | {key: round for round, key in reversed(list(enumerate(ours)))}
        rounds = np.array([places.get(key, -2) for key in their_keys.tolist()], dtype=np.intp)
        if stamps.dates and origin.dates and (is_sparse or rounds.max() >= 0):
            self._pass_over(rounds, their_keys, (their_keys < keys.min()) | (their_keys > keys.max()))
        # Numbers that lack the first round may be the costs' own rounds, counted from 1 and not from 0.
        elif keys.dtype == their_keys.dtype == float and (is_sparse or 0 in rounds):
            self._pass_over(rounds, their_keys, their_keys > keys.max())
        if rounds.min() == -2:
            row = int(rounds.argmin())
            raise table.error(
                f"the costs have no round {quoted(stamps.labels[row])}; theirs go from "
                f"{quoted(label(history, 0))} to {quoted(label(history, count - 1))}. Correct the row, or delete it",
                row,
                stamps.columns[0],
            )
        # When the clocks go back, a time's second row belongs to its second round.
        for round in [round for round, key in enumerate(ours) if places[key] != round]:
            rows = np.flatnonzero(rounds == places[ours[round]])
            rounds[rows[repeated(np.zeros(rows.size) if self.item_of is None else self.item_of[rows])]] = round
        return rounds

    def _pass_over(self, rounds: Ints, keys: Floats, is_outside: Flags) -> None:
        if count := np.unique(keys[is_outside & (rounds == -2)]).size:
            self._table.notes.append(f"Passed over {counted(count, 'round')} outside the time that the costs cover.")
        rounds[is_outside] = -1

    def _rounds_by_position(self, count: int) -> Ints:
        table, stamps = self._table, self.stamps
        if stamps is None and self.item_of is not None:
            raise table.error(Note("a table by item needs a round column.", flags="Name it with --column round=NAME"))
        keys: list[Any] = list(range(table.size)) if stamps is None else stamps.identities().tolist()
        distinct = dict.fromkeys(keys) if stamps and stamps.values is None else sorted(set(keys))
        if len(distinct) != count:
            raise table.error(
                f"it has {len(distinct):,} rounds, and the costs have {count:,}. Give it a row for every round, or "
                "give both a round column"
            )
        places = {key: round for round, key in enumerate(distinct)}
        return np.array([places[key] for key in keys], dtype=np.intp)

    def _items_in(self, names: list[tuple[str, ...]], column: int) -> Ints:
        """Each row's item, or -1 for an edge from a node to itself."""
        is_directed = has_directions(self._items)
        spelt = {name: item_named(name, is_directed) for name in dict.fromkeys(names)}
        places = dict(zip(spelt, item_positions(spelt.values(), self._items), strict=True))
        for name, item in spelt.items():
            if places[name] < 0 and name != (name[0], name[0]):
                cause = f"the costs have no item {quoted(item)}. {choices(item, self._items)}"
                raise self._table.error(cause, names.index(name), column)
        return np.array([places[name] for name in names], dtype=np.intp)

    def _is_blank(self, column: int) -> bool:
        table = self._table
        if not table.names[column] and (table.texts(column) != "").any():
            raise table.error("these values have no name. Name the column, or delete it", column=column)
        return not table.names[column]


def _round_columns(table: Table, taken: set[int]) -> tuple[int, ...]:
    """As `round_columns`, but beside a column that names the round more exactly, a day or a week is a feature."""
    for exact, rough in (
        (("round", "timestamp"), ("date", "time", "day", "week")),
        (("date", "time"), ("day", "week")),
    ):
        if any(not table.is_frame_index(column) for column in table.named(*exact)):
            return round_columns(table, None, taken | set(table.named(*rough)))
    return round_columns(table, None, taken)


def repeated(cells: Ints | Floats) -> Ints:
    """The positions of the values that came before."""
    return np.setdiff1d(np.arange(cells.size), np.unique(cells, return_index=True)[1])
