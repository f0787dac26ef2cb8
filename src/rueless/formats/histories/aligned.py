"""What the user really played, or forecast, lined up with a cost history."""

from dataclasses import replace

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.checks import folded
from rueless.core.edge_names import has_directions, item_positions
from rueless.core.errors import InputError
from rueless.core.wording import counted, listed, quoted
from rueless.formats.blocks import BlockMatrix
from rueless.formats.histories.clocks import follow, on_one_clock
from rueless.formats.histories.history import CostHistory, label, place
from rueless.formats.histories.reader import checked_amounts, history_from
from rueless.formats.tables.table import Table

_PURCHASES = ("amount", "total")


def amounts_played(table: Table, history: CostHistory) -> tuple[BlockMatrix, list[str]]:
    """How much of each of the history's items was used in each of its rounds, and notes.

    An empty cell, and an item that the table leaves out, is 0.
    """
    follow(table, history)
    played = checked_amounts(table, history_from(table, directed=has_directions(history.items), holds_amounts=True))
    amounts, notes = _aligned(played, history, 0.0, may_skip_rounds=False)
    if idle := sum(int(np.count_nonzero(~block.any(axis=1))) for block in amounts):
        notes.append(f"Nothing was played in {counted(idle, 'round')}, which therefore cost nothing.")
    return amounts, [f"{table.source}: {note}" for note in notes]


def costs_hinted(table: Table, history: CostHistory) -> tuple[BlockMatrix, list[str]]:
    """The forecast of each of the history's costs, NaN where there is none, and notes."""
    follow(table, history)
    # A forecast is for one unit, though the costs that the flags describe may be totals.
    if not all(table.named(folded(name)) for role, name in table.reading.columns if folded(role) in _PURCHASES):
        columns = [(role, name) for role, name in table.reading.columns if folded(role) not in _PURCHASES]
        table.reading = replace(table.reading, columns=columns)
    hints = history_from(table, directed=has_directions(history.items))
    forecasts, notes = _aligned(hints, history, np.nan, may_skip_rounds=True)
    silent = sum(int(np.count_nonzero(np.isnan(block).all(axis=1))) for block in forecasts)
    if silent == len(forecasts):
        raise table.error(
            "no round of the costs has a hint here. Fill in the cells, and label the rounds as the costs do"
        )
    if silent:
        notes.append(f"There is no hint for {counted(silent, 'round')}.")
    return forecasts, [f"{table.source}: {note}" for note in notes]


def _aligned(
    other: CostHistory, history: CostHistory, blank: float, *, may_skip_rounds: bool
) -> tuple[BlockMatrix, list[str]]:
    theirs = {ours: column for column, ours in enumerate(_columns(other, history))}
    rows, width = _rows(other, history, may_skip_rounds), len(history.items)

    def column(item: int) -> Floats:
        values = other.blocks.column(theirs[item])[rows] if item in theirs else np.full(rows.size, blank)
        return np.where((rows < 0) | ~np.isfinite(values), blank, values)

    extra = len(other.blocks) - int(np.count_nonzero(rows >= 0))
    notes = list(other.notes)
    if extra:
        notes.append(f"Left out {counted(extra, 'round')} without costs.")
    return BlockMatrix.of_columns(map(column, range(width)), rows.size, width), notes


def _columns(other: CostHistory, history: CostHistory) -> list[int]:
    """Where each of the other file's items stands among the history's."""
    columns, source = item_positions(other.items, history.items), other.origin.source
    if unknown := [item for item, column in zip(other.items, columns, strict=True) if column < 0]:
        raise InputError(f"{source}: the costs have no item {listed(unknown)}. Name the items as the costs do.")
    if len(set(columns)) < len(columns):
        twice = next(column for column in columns if columns.count(column) > 1)
        raise InputError(f"{source}: two columns name the item {quoted(history.items[twice])}. Join them.")
    return columns


def _rows(other: CostHistory, history: CostHistory, may_skip_rounds: bool) -> Ints:
    """The other file's row for each round, or -1. They match by label where both have labels, or else by position."""
    ours, theirs, source = history.origin.keys, other.origin.keys, other.origin.source
    if history.origin.dates and other.origin.dates:
        ours, theirs = on_one_clock(history.origin.dates, other.origin.dates)
    if ours is None or theirs is None or (ours.dtype == theirs.dtype and np.array_equal(ours, theirs)):
        if len(other.blocks) != len(history.blocks):
            raise InputError(
                f"{source}: it has {counted(len(other.blocks), 'round')}, and the costs have "
                f"{len(history.blocks):,}. Give it a row for every round."
            )
        return np.arange(len(history.blocks))
    row_of = {key: row for row, key in enumerate(theirs.tolist())}
    if len(row_of) < theirs.size or np.unique(ours).size < ours.size:
        raise InputError(f"{source}: round labels repeat, so both files must list the same rounds in one order.")
    rows = np.fromiter((row_of.get(key, -1) for key in ours), np.intp)
    if rows.min() < 0 and not may_skip_rounds:
        round = int(rows.argmin())
        raise InputError(
            f"{source}: there is no round {quoted(label(history, round))}, which has costs at "
            f"{place(history, round)}. Give what was played in every round."
        )
    return rows
