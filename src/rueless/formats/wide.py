"""A history with one row a round and one column an item."""

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.cells import looks_like_number
from rueless.core.checks import folded
from rueless.core.wording import listed
from rueless.formats.history import CostHistory, Origin
from rueless.formats.rounds import ROUND_NAMES, Stamps, period_of, rows_in_order
from rueless.formats.spelling import one_spelling
from rueless.formats.table import Table
from rueless.problems.edge_names import edge_name, split_edge

_SUMMARIES = ("total", "sum", "grand total", "average", "mean")


def wide_history(table: Table, stamps: Stamps | None, *, is_settled: bool) -> CostHistory:
    """``is_settled`` says that the user has named the round column, or said that there is none."""
    rows = np.arange(table.lines.size) if stamps is None else rows_in_order(table, stamps)
    found = _item_columns(table, stamps)
    if stamps is None and not is_settled:
        _refuse_hidden_rounds(table, found)
    for column in found:
        if not table.names[column]:
            raise table.error("these numbers have no name. Name the item, or delete the column", None, column)
    costs = np.empty((rows.size, len(found)))
    for position, values in enumerate(found.values()):
        costs[:, position] = values[rows]
    items = _with_one_spelling([table.names[column] for column in found], table.notes)
    if stamps is None:
        labels, keys, period = [str(row + 1) for row in rows], None, None
    else:
        in_file = stamps.identities()
        labels, keys = stamps.labels[rows].tolist(), [in_file[row] for row in rows]
        period = period_of(stamps, rows, table.notes)
    origin = Origin(table.source, table.unit, table.lines[rows, None], keys)
    return CostHistory(costs, tuple(items), tuple(labels), period, tuple(table.notes), origin)


def _item_columns(table: Table, stamps: Stamps | None) -> dict[int, Floats]:
    found: dict[int, Floats] = {}
    left_out = []
    for column, name in enumerate(table.names):
        if stamps is not None and column in stamps.columns:
            continue
        is_label = stamps is not None and folded(name) in ROUND_NAMES
        values = None if is_label or folded(name) in _SUMMARIES else _costs(table, column)
        if values is None or (stamps is not None and not name and (np.diff(values) == 1).all()):
            left_out.append(name or table.title(column))
        else:
            found[column] = values
    if not found:
        raise table.error(
            f"no column holds costs; the columns are {listed(table.names)}. A history has a round column, "
            "then a column of numbers for each item"
        )
    if left_out:
        table.notes.append(f"Left out as no item's costs: {listed(left_out)}.")
    return found


def _costs(table: Table, column: int) -> Floats | None:
    """None for remarks. An edge, or a column with any number in it, is an item however many words it has."""
    values = table.numbers(column)
    if values is None:
        has_number = any(map(looks_like_number, set(table.texts(column).tolist())))
        if has_number or split_edge(table.names[column]):
            raise table.not_numbers(column)
    return values


def _refuse_hidden_rounds(table: Table, found: dict[int, Floats]) -> None:
    """A first column that always rises, or any that counts by one, may be rounds or costs."""
    for column, values in found.items():
        steps = np.diff(values)
        rises = column == 0 and steps.size and (steps > 0).all()
        counts = steps.size >= 4 and abs(steps[0]) == 1 and (steps == steps[0]).all()
        if rises or counts:
            mend = f"Pass --column round={table.names[column]}" if table.names[column] else "Name it 'round'"
            raise table.error(
                f"it {'only rises' if rises else 'counts by one'}, so it may be the round and not an item's cost. "
                f"{mend} if it is the round, or pass --column round=none if it is a cost",
                None,
                column,
            )


def _with_one_spelling(items: list[str], notes: list[str]) -> list[str]:
    """``A--b`` and ``a--c`` share a node, unless some edge shows that A and a are two."""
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
