"""What the user really played, or forecast, lined up with a cost history."""

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.errors import InputError
from rueless.core.wording import counted, listed, quoted
from rueless.formats.costs import history_from
from rueless.formats.history import CostHistory, place
from rueless.formats.table import Table
from rueless.problems.edge_names import has_directions, item_key


def amounts_played(table: Table, history: CostHistory) -> tuple[Floats, list[str]]:
    """How much of each of the history's items was used in each of its rounds, and notes.

    An empty cell, and an item that the table leaves out, is 0.
    """
    played = history_from(table, directed=has_directions(history.items), holds_amounts=True)
    amounts, notes = _aligned(played, history, may_skip_rounds=False)
    amounts = np.nan_to_num(amounts)
    if idle := int(np.count_nonzero(~amounts.any(axis=1))):
        notes.append(f"Nothing was played in {counted(idle, 'round')}, which therefore cost nothing.")
    return amounts, [f"{table.source}: {note}" for note in notes]


def costs_hinted(table: Table, history: CostHistory) -> tuple[Floats, list[str]]:
    """The forecast of each of the history's costs, NaN where there is none, and notes."""
    forecasts, notes = _aligned(
        history_from(table, directed=has_directions(history.items)), history, may_skip_rounds=True
    )
    silent = np.isnan(forecasts).all(axis=1)
    if silent.all():
        raise table.error(
            "no round of the costs has a hint here. Fill in the cells, and label the rounds as the costs do"
        )
    if silent.any():
        notes.append(f"There is no hint for {counted(int(silent.sum()), 'round')}.")
    return forecasts, [f"{table.source}: {note}" for note in notes]


def _aligned(other: CostHistory, history: CostHistory, *, may_skip_rounds: bool) -> tuple[Floats, list[str]]:
    columns, rows = _columns(other, history), np.array(_rows(other, history, may_skip_rounds))
    values = np.full(history.costs.shape, np.nan)
    values[np.ix_(np.flatnonzero(rows >= 0), np.array(columns))] = other.costs[rows[rows >= 0]]
    extra = len(other.rounds) - int(np.count_nonzero(rows >= 0))
    return values, [*other.notes, *[f"Left out {counted(extra, 'round')} without costs."] * bool(extra)]


def _columns(other: CostHistory, history: CostHistory) -> list[int]:
    exact = {item: column for column, item in enumerate(history.items)}
    alike = {item_key(item): column for column, item in enumerate(history.items)}
    columns = [exact.get(item, alike.get(item_key(item), -1)) for item in other.items]
    source = other._origin.source
    if unknown := [item for item, column in zip(other.items, columns, strict=True) if column < 0]:
        raise InputError(f"{source}: the costs have no item {listed(unknown)}. Name the items as the costs do.")
    if len(set(columns)) < len(columns):
        twice = next(column for column in columns if columns.count(column) > 1)
        raise InputError(f"{source}: two columns name the item {quoted(history.items[twice])}. Join them.")
    return columns


def _rows(other: CostHistory, history: CostHistory, may_skip_rounds: bool) -> list[int]:
    """By the rounds' labels where both files have them, and by position where either has none. -1 for no row."""
    ours, theirs, source = history._origin.keys, other._origin.keys, other._origin.source
    if ours is None or theirs is None or ours == theirs:
        if len(other.rounds) != len(history.rounds):
            raise InputError(
                f"{source}: it has {counted(len(other.rounds), 'round')}, and the costs have "
                f"{len(history.rounds):,}. Give it a row for every round."
            )
        return list(range(len(history.rounds)))
    row_of = {key: row for row, key in enumerate(theirs)}
    if len(row_of) < len(theirs) or len(set(ours)) < len(ours):
        raise InputError(f"{source}: round labels repeat, so both files must list the same rounds in one order.")
    for round, key in enumerate(ours):
        if key not in row_of and not may_skip_rounds:
            raise InputError(
                f"{source}: there is no round {quoted(history.rounds[round])}, which has costs at "
                f"{place(history, round)}. Give what was played in every round."
            )
    return [row_of.get(key, -1) for key in ours]
