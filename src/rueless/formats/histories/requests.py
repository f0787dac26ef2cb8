"""Tables of each round's request, and of its closed items."""

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from rueless.core.arrays import Ints
from rueless.core.cells import looks_like_number
from rueless.core.checks import folded
from rueless.core.wording import listed, quoted
from rueless.formats.histories.by_round import RoundTable, repeated
from rueless.formats.histories.clocks import follow
from rueless.formats.histories.history import CostHistory
from rueless.formats.tables.table import Table

_CODE = re.compile(r"0\d.*|\d{16,}")
_REMARKS = re.compile(
    r"(?:[\w']+[ /])*(?:remark|note|comment|memo|description|reason|bemerkung(?:en)?|kommentar)s?"
    r"(?: ?[(\[:].*| - .*|[ .]?\d+)?"
)
_FLAGS = {"true", "false", "yes", "no", "y", "n", "x", "open", "closed", ""}
# The keys of the built-in problems whose values are names, and so stay text however they look.
_NAMES = ("from", "to", "stops", "terminals", "elements", "customers")


def requests_in(table: Table, history: CostHistory, keys: Mapping[str, str]) -> list[dict[str, Any] | None]:
    """Each round's request. ``keys`` are those that the problem is known to take."""
    follow(table, history)
    rows = RoundTable(table, None)
    remarks = [column for column in rows.columns if _REMARKS.fullmatch(folded(table.names[column]))]
    if remarks:
        table.notes.append(f"Left out as remarks: {listed(table.names[column] for column in remarks)}.")
    if not (columns := [column for column in rows.columns if column not in remarks]):
        raise table.error(f"no column holds a part of a request; the columns are {listed(table.names)}. Add one")
    rounds = rows.rounds_among(history)
    kept = np.flatnonzero(rounds >= 0)
    if (twice := repeated(rounds[kept])).size:
        row = int(kept[twice[0]])
        first = table.line(int((rounds == rounds[row]).argmax()))
        raise table.error(f"this row has the same round as {first}. Give each round one request", row)
    requests: list[dict[str, Any] | None] = [None] * len(history.blocks)
    for column in columns:
        key, _, part = table.names[column].partition(".")
        if folded(key) not in keys:
            key, part = table.names[column], ""
        key = folded(key) if folded(key) in keys else key
        values = _values(table, column, are_names=key in keys and key in _NAMES)
        for row in kept.tolist():
            if values[row] is not None:
                requests[rounds[row]] = request = requests[rounds[row]] or {}
                if key in request and not (part and isinstance(request[key], dict)):
                    raise table.error(f"an earlier column gives {quoted(key)} too. Keep one of them", row, column)
                request[key] = {**request.get(key, {}), part: values[row]} if part else values[row]
    return requests


def closures_in(table: Table, history: CostHistory) -> tuple[Ints, Ints]:
    """The round and the item of each closure."""
    follow(table, history)
    rows = RoundTable(table, history.items, history.origin.slots)
    if rows.item_of is None:
        raise table.error("a table of closed items needs a round column, and an item column or source and target")
    for column in rows.columns:
        cells = {folded(cell) for cell in table.words(column).tolist()}
        if len(cells) > 1 and all(cell in _FLAGS or looks_like_number(cell) for cell in cells):
            raise table.error(
                "every row of this table closes its item, but this column may say otherwise. Keep only the rows of "
                "closed items, and delete the column",
                column=column,
            )
    table.note_unused(rows.columns)
    rounds = rows.rounds_among(history, is_sparse=True)
    is_kept = (rounds >= 0) & (rows.item_of >= 0)
    return rounds[is_kept], rows.item_of[is_kept]


def _values(table: Table, column: int, *, are_names: bool) -> list[Any]:
    """A column's cells as a request holds them, with None for an empty one. If any cell is a list, all are."""
    cells: list[str] = table.words(column).tolist()
    if any(cell.startswith(("{", "[")) for cell in cells):
        return [_from_json(table, cell, row, column) for row, cell in enumerate(cells)]
    if any(";" in cell for cell in cells):
        parts = [[part.strip() for part in cell.split(";")] for cell in cells]
        if are_names or not all(_is_number(part) or not part for each in parts for part in each):
            return [[part for part in each if part] or None for each in parts]
        # An empty place among numbers is a limit that does not exist.
        numbers = [[_number(table, part, row, column) for part in each] for row, each in enumerate(parts)]
        return [None if not cell else each for cell, each in zip(cells, numbers, strict=True)]
    if are_names or any(map(_CODE.fullmatch, cells)) or (found := table.numbers(column)) is None:
        return [cell or None for cell in cells]
    return [None if np.isnan(number) else number for number in found.tolist()]


def _is_number(cell: str) -> bool:
    return looks_like_number(cell) and not _CODE.fullmatch(cell)


def _number(table: Table, cell: str, row: int, column: int) -> float | None:
    number = table.reading.notation.number(cell)
    if cell and number is None:
        raise table.error(f"{quoted(cell)} cannot be read as a number. Check --decimal and --thousands", row, column)
    return number


def _from_json(table: Table, cell: str, row: int, column: int) -> Any:
    try:
        return json.loads(cell) if cell else None
    except (ValueError, RecursionError):
        raise table.error(f'{quoted(cell)} is not JSON. Write a list as a;b;c, or as ["a", "b"]', row, column) from None
