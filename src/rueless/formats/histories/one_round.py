"""A table that gives one number for each item: as one wide row, or as a row for each item."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rueless.core.arrays import TEXT, Floats
from rueless.core.edge_names import has_directions, item_key
from rueless.core.wording import choices, quoted
from rueless.formats.histories.reader import costs_from
from rueless.formats.tables.grid import TextTable
from rueless.formats.tables.table import Table
from rueless.formats.tables.writer import unused_name


def has_row_for_each_item(table: Table) -> bool:
    roles = {role for role, _ in table.reading.columns}
    return bool({"item", "source"} & roles or table.named("item") or (table.named("source") and table.named("target")))


def as_one_round(table: Table) -> Table:
    """A table without a round column, in the form of a history."""
    round_column = "none"
    if has_row_for_each_item(table):
        round_column = unused_name("round", table.names, "_")
        cells = np.stack([np.full(table.size, "1", TEXT), *map(table.texts, range(len(table.names)))], axis=1)
        table = TextTable.made_from(table, [round_column, *table.names], cells, table.lines)
    table.reading = replace(table.reading, columns=[*table.reading.columns, ("round", round_column)])
    return table


def fees_in(table: Table, names: Sequence[str]) -> Floats:
    """The switching costs in one wide row or in a table of items. Every item needs one."""
    if not table.named("cost") and (fee := table.named("fee", "switch_cost", "switch cost")):
        table.reading = replace(table.reading, columns=[("cost", table.names[fee[0]])])
    history = costs_from(as_one_round(table), directed=has_directions(names))
    if len(history.rounds) != 1:
        raise table.error("give the switching costs as one row with a column for each item, or as an item,cost table")
    given = by_name(dict(zip(history.items, history.costs[0].tolist(), strict=True)), names, table)
    fees = np.array(list(given.values()))
    if np.isnan(fees).any():
        raise table.error(f"there is no fee for {quoted(names[int(np.isnan(fees).argmax())])}. Give 0 if it has none")
    return fees


def by_name(costs: dict[str, float], names: Sequence[str], table: Table) -> dict[str, float]:
    """The costs under the run's own spelling of each name and in its order, with NaN for those left out."""
    exact = {name: place for place, name in enumerate(names)}
    alike = {item_key(name): place for place, name in enumerate(names)}
    vector = np.full(len(names), np.nan)
    for name, cost in costs.items():
        # A sheet guards a name that looks like a formula with an apostrophe.
        place = exact.get(name, exact.get(name.removeprefix("'"), alike.get(item_key(name))))
        if place is None:
            raise table.error(f"{quoted(name)} is no item of this run. {choices(name, names)}")
        if not np.isnan(vector[place]):
            raise table.error(f"{quoted(name)} stands twice. Keep one")
        vector[place] = cost
    return dict(zip(names, vector.tolist(), strict=True))
