"""A deciding run's export, read as a history of costs."""

import json
from dataclasses import replace

import numpy as np

from rueless.core.arrays import Texts
from rueless.core.wording import quoted
from rueless.formats.tables.grid import TextTable
from rueless.formats.tables.table import Table

# The run's own columns, before and after the items. The later ones appear only where a round has them.
LEADING = ("id", "key", "asked", "status", "played", "total")
_FORECAST = ("forecast", "low", "high")
TRAILING = ("request", "closed", "fee", "time", "filled", "decision", "current", "decided_by", *_FORECAST)
# An own column gets this in front where an item has its name.
OWN_PREFIX = "run_"


def is_export(table: Table) -> bool:
    return tuple(map(_plain, table.names[: len(LEADING)])) == LEADING


def costs_exported(table: Table) -> Table:
    """A wide table of the rounds that were told. A cost that the run filled in is missing again."""
    own = {name: column for column, name in enumerate(LEADING)}
    end = len(table.names)
    if tuple(map(_plain, table.names[-len(_FORECAST) :])) == _FORECAST:
        end -= len(_FORECAST)
    for name in reversed(TRAILING[: -len(_FORECAST)]):
        if _plain(table.names[end - 1]) == name and (name == "fee" or not _holds_costs(table, end - 1)):
            end -= 1
            own[name] = end
    items = table.names[len(LEADING) : end]
    rows = np.flatnonzero(~np.isin(table.texts(own["status"]), ("pending", "skipped")))
    if not (items and rows.size):
        raise table.error("this export of a run has no costs yet. Export the run again after a tell")
    cells = np.stack([table.texts(column) for column in range(len(LEADING), end)], axis=1)
    for name, mark in (("filled", ""), ("closed", "closed")):
        if name in own:
            _mark(table, own[name], items=items, cells=cells, mark=mark)
    labels = [own[name] for name in ("key", "time") if name in own and (table.texts(own[name])[rows] != "").all()][:1]
    cells = np.column_stack([*map(table.texts, labels), cells])[rows]
    names = [table.names[column] for column in labels]
    table.notes.append("This is a run's export, so only its items' costs are read, and none that the run filled in.")
    costs = TextTable.made_from(table, [*names, *items], cells, table.lines[rows])
    costs.reading = replace(costs.reading, columns=[("round", names[0] if names else "none")], slots=None, every=None)
    return costs


def _plain(name: str) -> str:
    return name.rpartition(OWN_PREFIX)[2]


def _holds_costs(table: Table, column: int) -> bool:
    return table.dates(column) is None and table.costs(column) is not None


def _mark(table: Table, column: int, *, items: tuple[str, ...], cells: Texts, mark: str) -> None:
    """Write the mark over the costs of the items that a column lists in each row."""
    # A text file guards a name that looks like a formula with an apostrophe.
    places = {name: place for place, item in enumerate(items) for name in (item.removeprefix("'"), item)}
    for row, cell in enumerate(table.texts(column).tolist()):
        try:
            cells[row, [places[name] for name in json.loads(cell or "[]")]] = mark
        except (ValueError, KeyError, TypeError, RecursionError):
            raise table.error(f"{quoted(cell)} is no list of these items. Export the run again", row, column) from None
