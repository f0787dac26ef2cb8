"""A history with one row a round and one column an item."""

from collections.abc import Iterator

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.cells import looks_like_number
from rueless.core.checks import folded
from rueless.core.edge_names import edge_name, split_edge
from rueless.core.notes import Note
from rueless.core.times import as_durations, is_clock, is_duration
from rueless.core.wording import listed
from rueless.formats.blocks import BlockMatrix
from rueless.formats.histories.history import CostHistory
from rueless.formats.histories.log import gathered, gathering_note, means_by
from rueless.formats.histories.prices import is_priced_by_row
from rueless.formats.histories.rounds import ROUND_NAMES, RoundLabels, history_of, numbers_rows, rows_in_order
from rueless.formats.histories.spelling import one_spelling
from rueless.formats.tables.table import Table

_SUMMARIES = ("total", "sum", "grand total", "average", "mean")


def wide_history(
    table: Table, stamps: RoundLabels | None, *, is_settled: bool, without: int | None = None
) -> CostHistory:
    """Read a wide table. ``is_settled`` says that the user has named the round column, or said that there is none.

    ``without`` is a column that has another role.
    """
    round_of = None
    if table.reading.every is None:
        rows = np.arange(table.size) if stamps is None else rows_in_order(table, stamps)
    else:
        stamps = gathered(table, stamps)
        _, rows, round_of = np.unique(stamps.identities(), return_index=True, return_inverse=True)
        table.notes.append(gathering_note(table, rows.size))
    found = list[int]()
    if stamps is None and not is_settled:
        _refuse_falling_index(table)

    def columns() -> Iterator[Floats]:
        for column, values in _item_columns(table, stamps, without):
            if stamps is None and not is_settled:
                _refuse_hidden_rounds(table, column, values)
            if not table.names[column]:
                raise table.error("these numbers have no name. Name the item, or delete the column", column=column)
            found.append(column)
            yield values[rows] if round_of is None else means_by(round_of, values, rows.size)

    costs = BlockMatrix.of_columns(columns(), rows.size, len(table.names))
    items = _with_one_spelling([table.names[column] for column in found], table.notes)
    return history_of(table, stamps, rows, items=items, costs=costs, lines=BlockMatrix.of(table.lines[rows, None]))


def _item_columns(table: Table, stamps: RoundLabels | None, without: int | None) -> Iterator[tuple[int, Floats]]:
    left_out, rounds = [], () if stamps is None else stamps.columns
    clocks, taken = _times_of_day(table, rounds), {*rounds, without} - {None}
    for column, name in enumerate(table.names):
        if column in taken:
            continue
        is_index = numbers_rows(table, column) and (stamps is not None or bool(name))
        is_label = is_index or column in clocks or (stamps is not None and folded(name) in ROUND_NAMES)
        values = None if is_label or folded(name) in _SUMMARIES else _costs(table, column)
        if values is None or (stamps is not None and not name and (values[1:] == values[:-1] + 1).all()):
            left_out.append(name or table.title(column))
        else:
            yield column, values
    if len(left_out) + len(taken) == len(table.names):
        raise table.error(
            f"no column holds costs; the columns are {listed(table.names)}. A history has a round column, "
            "then a column of numbers for each item"
        )
    if left_out and is_priced_by_row(table):
        raise table.error(
            Note(
                f"this looks like a log with a row for each purchase, and the item under one of {listed(left_out)}.",
                flags="Name that column with --column item=NAME",
            )
        )
    if left_out:
        table.notes.append(f"Left out, since they hold no item's costs: {listed(left_out)}.")


def _times_of_day(table: Table, rounds: tuple[int, ...]) -> set[int]:
    """The columns that hold times of day, and so are no items.

    Beside costs that are plain numbers, ``08:30:00`` says when, and not how long. That is not so for a column that
    goes past 24 hours, or stays under one.
    """
    others = (column for column in range(len(table.names)) if column not in rounds and column not in table.unreadable)
    firsts = {column: table.cell(0, column) for column in others}
    for column, cell in firsts.items():
        if cell in table.reading.missing:
            firsts[column] = next((each for each in table.texts(column) if each not in table.reading.missing), "")
    has_plain = any(looks_like_number(cell) and not table.is_frame_index(column) for column, cell in firsts.items())
    clocks = {
        column: as_durations(table.texts(column), table.reading.missing)
        for column, cell in firsts.items()
        if has_plain and is_clock(cell)
    }
    longest = {column: 3_600 if seconds is None else np.nanmax(seconds) for column, seconds in clocks.items()}
    if short := [table.names[column] for column, seconds in longest.items() if seconds < 3_600]:
        table.notes.append(
            f"Taken as items whose costs are durations: {listed(short)}. Delete such a column if it holds times of day."
        )
    return {column for column, seconds in longest.items() if 3_600 <= seconds < 86_400}


def _costs(table: Table, column: int) -> Floats | None:
    """A column's costs, or None for remarks. An edge, or a column with any number in it, is never remarks."""
    values = table.costs(column)
    if values is None:
        has_number = any(looks_like_number(cell) or is_duration(cell) for cell in set(table.texts(column).tolist()))
        if has_number or split_edge(table.names[column]):
            raise table.not_numbers(column)
    return values


def _refuse_falling_index(table: Table) -> None:
    for column, name in enumerate(table.names):
        is_index = name and table.size > 1 and numbers_rows(table, column)
        if is_index and int(table.cell(1, column)) < int(table.cell(0, column)):
            raise table.error(
                Note(
                    "this index counts down, so the rows may be newest first.",
                    flags=f"Pass --column round={name} "
                    "if it is the round, or --column round=none to take the rows as they stand",
                ),
                column=column,
            )


def _refuse_hidden_rounds(table: Table, column: int, values: Floats) -> None:
    """Refuse a first column that always rises, or any that counts by one, since it may be rounds or costs."""
    steps = np.diff(np.where(np.isinf(values), np.nan, values))
    rises = column == 0 and steps.size and (steps > 0).all()
    counts = steps.size >= 4 and abs(steps[0]) == 1 and (steps == steps[0]).all()
    if rises or counts:
        mend = f"Pass --column round={table.names[column]}" if table.names[column] else "Name it 'round'"
        raise table.error(
            Note(
                f"it {'only rises' if rises else 'counts by one'}, so it may be the round and not an item's cost.",
                flags=f"{mend} if it is the round, or pass --column round=none if it is a cost",
            ),
            column=column,
        )


def _with_one_spelling(items: list[str], notes: list[str]) -> list[str]:
    """Spell each node one way: ``A--b`` and ``a--c`` share one, unless some edge shows that A and a are two."""
    edges = {item: edge for item in items if (edge := split_edge(item))}
    found: list[str] = []
    spelling = one_spelling((end for edge in edges.values() for end in edge[:2]), found)
    if not found:
        return items
    renamed = {item: (spelling[tail], spelling[head], arrow) for item, (tail, head, arrow) in edges.items()}
    if len(set(renamed.values())) < len(edges) or any(tail == head for tail, head, _ in renamed.values()):
        return items
    notes += found
    return [edge_name(*renamed[item]) if item in edges else item for item in items]
