"""A history with one row for each item in each round."""

import re

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.wording import counted, listed, quoted
from rueless.formats.history import CostHistory, Origin
from rueless.formats.rounds import Stamps, period_of
from rueless.formats.spelling import one_spelling
from rueless.formats.table import MAX_CELLS, Table
from rueless.problems.edge_names import edge_name

_WHOLE = re.compile(r"\d+\.0")


def long_history(
    table: Table, stamps: Stamps, keys: tuple[int, ...], cost: int | None, *, directed: bool
) -> CostHistory:
    """``keys`` is the item column, or the source and target columns. Without ``cost``, each row counts 1."""
    values = np.ones(table.lines.size) if cost is None else table.numbers(cost)
    if values is None:
        raise table.not_numbers(cost or 0)
    names = names_in(table, keys)
    items, item_of = _items(table, names, directed)
    firsts, round_of = _rounds(table, stamps)
    if firsts.size * len(items) > MAX_CELLS:
        raise table.error(
            f"{firsts.size:,} rounds of {len(items):,} items are past the limit of {MAX_CELLS:,} costs. "
            "Check that the rows of one round share one label"
        )
    rows = np.flatnonzero((item_of >= 0) & ~np.isnan(values))
    cells = round_of[rows] * len(items) + item_of[rows]
    if cost is None:
        values[rows] = np.bincount(cells)[cells]
    _refuse_conflicts(table, stamps, names, values, rows, cells)
    costs, lines = np.full((firsts.size, len(items)), np.nan), np.full((firsts.size, len(items)), -1)
    costs.flat[cells], lines.flat[cells] = values[rows], table.lines[rows]
    if unused := [name for column, name in enumerate(table.names) if column not in (*stamps.columns, *keys, cost)]:
        table.notes.append(f"Columns not used: {listed(unused)}.")
    period, in_file = period_of(stamps, firsts, table.notes), stamps.identities()
    origin = Origin(table.source, table.unit, lines, [in_file[row] for row in firsts])
    labels = tuple(stamps.labels[firsts].tolist())
    return CostHistory(costs, tuple(items), labels, period, tuple(table.notes), origin)


def names_in(table: Table, keys: tuple[int, ...]) -> list[tuple[str, ...]]:
    columns: list[list[str]] = [table.texts(column).tolist() for column in keys]
    for column, names in zip(keys, columns, strict=True):
        if "" in names:
            raise table.error("the name is missing. Fill it in, or delete the row", names.index(""), column)
    # A column with a gap in it comes out of a data frame as 2.0, beside another's 2.
    columns = [[name[:-2] for name in each] if all(map(_WHOLE.fullmatch, each)) else each for each in columns]
    spelling = one_spelling((name for names in columns for name in names), table.notes)
    return list(zip(*(map(spelling.__getitem__, names) for names in columns), strict=True))


def _items(table: Table, names: list[tuple[str, ...]], directed: bool) -> tuple[list[str], Ints]:
    """The items as first met, and each row's item; -1 for an edge from a node to itself."""
    items: list[str] = []
    numbers: dict[tuple[str, ...], int] = {}
    for name in dict.fromkeys(names):
        if len(name) == 2 and name[0] == name[1]:
            numbers[name] = -1
        elif not directed and name[::-1] in numbers:
            numbers[name] = numbers[name[::-1]]
        else:
            numbers[name] = len(items)
            items.append(name[0] if len(name) == 1 else edge_name(name[0], name[1], directed))
    item_of = np.array([numbers[name] for name in names], dtype=np.intp)
    if loops := int(np.count_nonzero(item_of < 0)):
        table.notes.append(f"Left out {counted(loops, 'row')} from a node to itself.")
    return items, item_of


def _rounds(table: Table, stamps: Stamps) -> tuple[Ints, Ints]:
    """The first row of each round, oldest first, and each row's round."""
    values = stamps.values
    if values is None:
        table.notes.append("The rounds are neither numbers nor dates, so they are taken as first met.")
        numbers: dict[object, int] = {}
        values = np.array([numbers.setdefault(key, len(numbers)) for key in stamps.identities()], dtype=float)
    _, firsts, round_of = np.unique(values, return_index=True, return_inverse=True)
    return firsts, round_of


def _refuse_conflicts(
    table: Table, stamps: Stamps, names: list[tuple[str, ...]], values: Floats, rows: Ints, cells: Ints
) -> None:
    """An item may be given twice in a round only at one cost."""
    _, first, inverse = np.unique(cells, return_index=True, return_inverse=True)
    earlier = rows[first[inverse]]
    conflicts = np.flatnonzero(values[rows] != values[earlier])
    if not conflicts.size:
        return
    row, other = int(rows[conflicts[0]]), int(earlier[conflicts[0]])
    mend = "Keep one of the rows"
    if names[row] != names[other]:
        mend = "Pass --directed if each direction has its own cost"
    raise table.error(
        f"in round {quoted(stamps.labels[row])}, {' to '.join(map(quoted, names[row]))} is {values[row]:g}, but "
        f"{' to '.join(map(quoted, names[other]))} is {values[other]:g} on {table.line(other)}. {mend}",
        row,
    )
