"""One round's costs, or a hint, from a file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rueless.core.arrays import TEXT, Floats
from rueless.core.edge_names import has_directions, item_key
from rueless.core.errors import InputError
from rueless.core.wording import choices, quoted
from rueless.formats.histories.history import CostHistory
from rueless.formats.histories.reader import costs_from
from rueless.formats.histories.rounds import ROUND_NAMES
from rueless.formats.tables.grid import TextTable
from rueless.formats.tables.table import Table
from rueless.formats.tables.writer import unused_name
from rueless.replay.inputs import by_number, item_positions
from rueless.runs.deciding.calendar import Moment

if TYPE_CHECKING:
    from rueless.runs.deciding.run import DecidingRun


def told_in(table: Table, run: "DecidingRun", proposal: str | None, key: str | None) -> dict[str, float]:
    """The costs of an ask's round, by name."""
    if run.feedback == "total":
        raise InputError("This run learns from each decision's total alone. Give it as --value.")
    with run.transaction(writes=False):
        moment = run.timeline.moment_of(ask := run.journal.about(run.subject_of(proposal, key))[0])
    return one_round(table, run, moment, ask.key)


def one_round(table: Table, run: "DecidingRun", moment: Moment | None, key: str | None) -> dict[str, float]:
    """The costs in one wide row or in a table of items, by name. A dated table must hold the round at ``moment``."""
    roles = {role for role, _ in table.reading.columns}
    is_long = bool(
        {"item", "source"} & roles or table.named("item") or (table.named("source") and table.named("target"))
    )
    has_rounds = "round" in roles or (not set(table.names) <= set(run.names) and _has_rounds(table))
    if not has_rounds:
        table = _with_round(table) if is_long else table
        table.reading = replace(
            table.reading, columns=[*table.reading.columns, ("round", table.names[0] if is_long else "none")]
        )
    history = costs_from(table, directed=has_directions(run.names))
    with run.transaction(writes=False):
        costs = history.blocks.row(_row_of(history, run, moment, key, is_labelled=has_rounds))
    is_by_place = not is_long and not any(map(str.isdecimal, history.items))
    if run.nameless.items is None and len(history.items) == run.oracle.dim and (is_by_place or by_number(history)):
        return dict(zip(run.names, costs[item_positions(history, run.nameless)].tolist(), strict=True))
    return by_name(dict(zip(history.items, costs.tolist(), strict=True)), run.names, table)


def _row_of(
    history: CostHistory, run: "DecidingRun", moment: Moment | None, key: str | None, *, is_labelled: bool
) -> int:
    dates, count, source = history.origin.dates, len(history.rounds), history.origin.source
    if dates and moment:
        if (rows := np.flatnonzero(run.timeline.rows_of(moment, key, dates))).size == 1:
            return int(rows[0])
        dated = quoted(history.rounds[0]) + (f" to {quoted(history.rounds[-1])}" if count > 1 else "")
        raise InputError(
            f"{source} is dated {dated}, but this round is that of {moment.spelt()}. Give that round's file, or "
            "correct the date."
        )
    if count > 1:
        raise InputError(f"{source}: this holds {count:,} rounds, and one is wanted. 'rueless add' takes past rounds.")
    label = history.rounds[0]
    is_other_number = is_labelled and key and key.isdecimal() and label != key and run.journal.keyed(label)
    if is_other_number or (dates and run.timeline.at(Moment.among(dates, 0))):
        raise InputError(
            f"{source} is for {quoted(label)}, which is another of the run's rounds. Give this round's file, or "
            "correct its round."
        )
    return 0


def fees_in(table: Table, names: Sequence[str]) -> Floats:
    """The switching costs in one wide row or in a table of items. Every item needs one."""
    if not table.named("cost") and (fee := table.named("fee", "switch_cost", "switch cost")):
        table.reading = replace(table.reading, columns=[("cost", table.names[fee[0]])])
    is_long = bool(table.named("item") or (table.named("source") and table.named("target")))
    table = _with_round(table) if is_long else table
    table.reading = replace(
        table.reading, columns=[*table.reading.columns, ("round", table.names[0] if is_long else "none")]
    )
    history = costs_from(table, directed=has_directions(names))
    if len(history.rounds) != 1:
        raise table.error("give the switching costs as one row with a column for each item, or as an item,cost table")
    given = by_name(dict(zip(history.items, history.costs[0].tolist(), strict=True)), names, table)
    fees = np.array(list(given.values()))
    if np.isnan(fees).any():
        raise table.error(f"there is no fee for {quoted(names[int(np.isnan(fees).argmax())])}. Give 0 if it has none")
    return fees


def by_name(costs: dict[str, float], names: Sequence[str], table: Table) -> dict[str, float]:
    """The costs under the run's own spelling of each name and in its order, with NaN for those left out."""
    exact, alike = (
        {name: place for place, name in enumerate(names)},
        {item_key(name): place for place, name in enumerate(names)},
    )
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


def _has_rounds(table: Table) -> bool:
    return bool(table.named(*ROUND_NAMES)) or table.dates(0) is not None


def _with_round(table: Table) -> Table:
    cells = np.stack([np.full(table.size, "1", TEXT), *map(table.texts, range(len(table.names)))], axis=1)
    return TextTable.made_from(table, [unused_name("round", table.names, "_"), *table.names], cells, table.lines)
