"""A history with one row for each item in each round. It is read piece by piece, in any order of rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import TEXT, Floats, Ints, Texts
from rueless.core.notes import Note
from rueless.core.wording import counted, quoted
from rueless.formats.blocks import BlockMatrix, block_height
from rueless.formats.histories.clocks import with_repeated_hour_averaged
from rueless.formats.histories.directions import check_directions_agree
from rueless.formats.histories.history import CostHistory
from rueless.formats.histories.log import gathered, gathering_note, means_by
from rueless.formats.histories.prices import PriceColumns
from rueless.formats.histories.rounds import RoundLabels, history_of, stamps_in
from rueless.formats.histories.spelling import item_named, names_in
from rueless.formats.spill import SpilledMatrix, SpillFile
from rueless.formats.tables.grid import TextTable
from rueless.formats.tables.table import MAX_CELLS, Table

# In place of an item's position, for a row from a node to itself, and for one without a name.
_LOOP, _BLANK = -1, -2


class _DistinctRows:
    """Numbers the rows that differ in some columns, as they are first met."""

    def __init__(self, table: Table, columns: tuple[int, ...]) -> None:
        self._table, self._columns = table, columns
        self._numbers: dict[object, int] = {}
        self._cells, self._lines = list[Texts](), list[Ints]()

    def numbered(self, piece: Table) -> Ints:
        texts, numbers, known = [piece.texts(column) for column in self._columns], self._numbers, len(self._numbers)
        keys = zip(*(each.tolist() for each in texts), strict=True) if texts[1:] else texts[0].tolist()
        found = np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.intp)
        met, firsts = np.unique(found, return_index=True)
        self._cells.append(np.stack([each[firsts[met >= known]] for each in texts], axis=1))
        self._lines.append(piece.lines[firsts[met >= known]])
        return found

    def closed(self) -> Table:
        """Each such row once, at its first line."""
        self._numbers.clear()
        return _excerpt(self._table, self._columns, np.concatenate(self._cells), np.concatenate(self._lines))


class _LongLayout(NamedTuple):
    """For each distinct round cell its label and round, and for each distinct item cell its name and item."""

    labels: Texts
    round_of: Ints
    names: list[tuple[str, ...]]
    item_of: Ints


def long_history(
    table: Table,
    rounds: tuple[int, ...],
    keys: tuple[int, ...],
    prices: PriceColumns | None,
    *,
    directed: bool,
    holds_amounts: bool,
    also_used: tuple[int, ...] = (),
) -> CostHistory:
    """Read a long table. ``keys`` is the item column, or the source and target columns.

    Without ``prices``, each row counts 1. In a log, and in a table of purchases, an item may have several rows in a
    round. Their costs are averaged, and their amounts are added up. ``also_used`` are columns that the caller reads.
    """
    round_cells, item_cells = _DistinctRows(table, rounds), _DistinctRows(table, keys)
    has_amounts = prices is not None and prices.amount is not None
    entries = BlockMatrix(5 if has_amounts else 4, _entries(table, round_cells, item_cells, prices))
    stamps = stamps_in(round_cells.closed(), tuple(range(len(rounds))), table.stored_zone(rounds[0]))
    if is_log := table.reading.every is not None:
        stamps = gathered(table, stamps)
    names = names_in(item_cells.closed(), tuple(range(len(keys))), may_be_blank=is_log)
    items, item_of = _items(names, directed)
    for mark, cause in ((_BLANK, "with a blank name"), (_LOOP, "from a node to itself")):
        if (item_of == mark).any():
            count = sum(int(np.count_nonzero(item_of[block[:, 1].astype(np.intp)] == mark)) for block in entries)
            table.notes.append(f"Left out {counted(count, 'row')} {cause}.")
    if not items:
        raise table.error("no row names an item, or an edge between two different nodes. Check the columns")
    if len(keys) == 2 and (is_log or has_amounts) and not (directed or holds_amounts):
        check_directions_agree(table, names, item_of, ((each[:, 1].astype(np.intp), each[:, 3]) for each in entries))
    firsts, round_of = _rounds(table, stamps)
    if is_log:
        table.notes.append(gathering_note(table, firsts.size))
    if firsts.size * len(items) > MAX_CELLS:
        raise table.error(
            f"{firsts.size:,} rounds of {len(items):,} items are past the limit of {MAX_CELLS:,} costs. "
            "Check that the rows of one round share one label"
        )
    layout = _LongLayout(labels=stamps.labels, round_of=round_of, names=names, item_of=item_of)
    height = block_height(len(items))
    costs, lines = BlockMatrix(len(items)), BlockMatrix(len(items))
    for start, some in zip(range(0, firsts.size, height), _by_block(entries, layout, height), strict=True):
        shape = min(height, firsts.size - start), len(items)
        round_cell, item_cell, line = some[:, :3].T.astype(np.intp)
        cells = (round_of[round_cell] - start) * len(items) + item_of[item_cell]
        values = some[:, 3]
        if holds_amounts and (is_log or has_amounts or prices is None):
            values = np.bincount(cells, values)[cells]
        elif is_log or has_amounts:
            weights = np.abs(np.nan_to_num(some[:, 4])) if has_amounts else None
            values = means_by(cells, values, shape[0] * shape[1], weights)[cells]
        elif _conflicts(values, cells).size:
            if stamps.dates is not None:
                starts = stamps.dates.local[firsts[start : start + height]]
                values = with_repeated_hour_averaged(
                    table, stamps.zone, starts=starts, items=items, cells=cells, costs=values
                )
            _refuse_conflicts(table, layout, entries=some, values=values, cells=cells)
        for blocks, blank, found in ((costs, np.nan, values), (lines, np.int32(-1), line)):
            block = np.full(shape, blank)
            block.flat[cells] = found
            blocks.append(block)
    used = (*rounds, *keys, *also_used, *(prices.columns if prices else ()))
    table.note_unused(column for column in range(len(table.names)) if column not in used)
    history = history_of(table, stamps, firsts, items=items, costs=costs, lines=lines)
    return replace(history, origin=replace(history.origin, has_amounts=has_amounts))


def _entries(
    table: Table, rounds: _DistinctRows, items: _DistinctRows, prices: PriceColumns | None
) -> Iterator[Floats]:
    """Each row as numbers: its round cell, its item cell, its line, its cost and, if there is one, its amount."""
    examples, lines = list[list[str]](), []
    for piece in table.pieces():
        values = [np.ones(piece.size) if prices is None else prices.unit_costs(piece)]
        if prices is not None:
            # One cost of each piece, read together, shows a change of unit between pieces.
            row = int(np.isfinite(values[0]).argmax())
            examples.append([piece.cell(row, prices.value)])
            lines.append(piece.lines[row])
            if prices.amount is not None:
                values.append(prices.amounts(piece))
        table.note_once(piece.notes)
        yield np.column_stack([rounds.numbered(piece), items.numbered(piece), piece.lines, *values])
    if prices is not None and isinstance(table, TextTable):
        PriceColumns(0).unit_costs(_excerpt(table, (prices.value,), np.array(examples, dtype=TEXT), np.array(lines)))


def _excerpt(table: Table, columns: tuple[int, ...], cells: Texts, lines: Ints) -> Table:
    return TextTable.made_from(table, [table.names[column] for column in columns], cells, lines)


def _by_block(entries: BlockMatrix, layout: _LongLayout, height: int) -> Iterator[Floats]:
    """The entries that hold a cost, for each block of so many rounds in turn."""
    spill = SpillFile()
    shares = [list[Floats | SpilledMatrix]() for _ in range(layout.round_of.max() // height + 1)]
    for some in entries:
        some = some[(layout.item_of[some[:, 1].astype(np.intp)] >= 0) & ~np.isnan(some[:, 3])]
        blocks = layout.round_of[some[:, 0].astype(np.intp)] // height
        for block in np.unique(blocks).tolist():
            shares[block].append(spill.keep(some[blocks == block].T))
    for share in shares:
        yield np.hstack([np.empty((entries.width, 0)), *map(np.asarray, share)]).T


def _items(names: list[tuple[str, ...]], directed: bool) -> tuple[list[str], Ints]:
    """The items as first met, and each name's item, or a negative mark for a name that is none."""
    items: list[str] = []
    numbers: dict[tuple[str, ...], int] = {}
    for name in dict.fromkeys(names):
        if not all(name):
            numbers[name] = _BLANK
        elif len(name) == 2 and name[0] == name[1]:
            numbers[name] = _LOOP
        elif not directed and name[::-1] in numbers:
            numbers[name] = numbers[name[::-1]]
        else:
            numbers[name] = len(items)
            items.append(item_named(name, directed))
    return items, np.array([numbers[name] for name in names], dtype=np.intp)


def _rounds(table: Table, stamps: RoundLabels) -> tuple[Ints, Ints]:
    """The position of each round's first label, oldest round first, and each label's round."""
    values = stamps.values
    if values is None:
        table.notes.append("The rounds are neither numbers nor dates, so they are taken as first met.")
        numbers: dict[object, int] = {}
        values = np.array([numbers.setdefault(key, len(numbers)) for key in stamps.identities()], dtype=float)
    _, firsts, round_of = np.unique(values, return_index=True, return_inverse=True)
    return firsts, round_of


def _conflicts(values: Floats, cells: Ints) -> Ints:
    """The positions whose value differs from the first one for the same cell."""
    _, first, inverse = np.unique(cells, return_index=True, return_inverse=True)
    return np.flatnonzero(values != values[first[inverse]])


def _refuse_conflicts(table: Table, layout: _LongLayout, *, entries: Floats, values: Floats, cells: Ints) -> None:
    """An item may be given twice in a round only at one cost."""
    if not (conflicts := _conflicts(values, cells)).size:
        return
    pair = [conflicts[0], (cells == cells[conflicts[0]]).argmax()]
    (stamp, item, line), (_, other_item, other_line) = entries[pair, :3].astype(np.intp).tolist()
    name, other = (" to ".join(map(quoted, layout.names[each])) for each in (item, other_item))
    cause = (
        f"in round {quoted(layout.labels[stamp])}, {name} is {values[pair[0]]:g}, but {other} is "
        f"{values[pair[1]]:g} on {table.unit} {other_line}."
    )
    if name == other:
        raise table.error(f"{cause} Keep one of the rows", line=line)
    raise table.error(
        Note(cause, flags="Pass --directed if each direction has its own cost"),
        line=line,
    )
