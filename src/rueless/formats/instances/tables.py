"""Instances as tables: edges, items, sets and knapsacks."""

import re
from dataclasses import replace

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.checks import folded
from rueless.core.wording import counted, listed, quoted
from rueless.formats.histories.reader import costs_from
from rueless.formats.histories.rounds import ROUND_NAMES
from rueless.formats.histories.spelling import names_in
from rueless.formats.instances.instance import Instance
from rueless.formats.tables.table import Table
from rueless.problems.graph_input import as_graph

_AMOUNT = re.compile(r"\W*\d")
_LIST = re.compile(r"[,;|]|\d \d")
# Each role's usual names, the likeliest first.
_NAMES = {
    "source": ("source", "from"),
    "target": ("target", "to"),
    "cost": ("cost", "weight", "length", "distance", "value"),
    "item": ("item", "name"),
    "set": ("set", "item"),
    "element": ("element",),
    "value": ("value", "profit"),
    "size": ("size", "weight"),
    "apart": ("apart",),
    "round": (),
}


def column_for(table: Table, role: str) -> int | None:
    if named := table.reading.roles(list(_NAMES)).get(role):
        return table.find(named[-1], f"--column {role}")
    return next((column for name in _NAMES[role] for column in table.named(name)), None)


def columns_for(table: Table, *roles: str) -> tuple[int, ...]:
    found = [column_for(table, role) for role in roles]
    if None in found:
        role = roles[found.index(None)]
        raise table.error(
            f"this needs the columns {', '.join(roles)}, and has {listed(table.names)}. "
            f"Name the one for {role} with --column {role}=NAME"
        )
    return tuple(column for column in found if column is not None)


def read_edges(table: Table, *, directed: bool, has_costs: bool = True) -> Instance:
    """``source,target,cost``; a square table of distances; or one round of costs whose items are edges."""
    if None in (column_for(table, "source"), column_for(table, "target")):
        if _is_square(table):
            return _square(table, directed)
        if any("--" in name or "->" in name for name in (*table.names, *table.texts(column_for(table, "item") or 0))):
            return Instance("a table", {"edges": as_graph(one_round(table), directed=directed)}, notes=table.notes)
    ends = columns_for(table, "source", "target")
    costs = _costs(table, ends, "cost") if has_costs else np.ones(table.size)
    rows: dict[tuple[str, ...], dict[float, int]] = {}
    triples, repeats = [], 0
    pairs = names_in(table, ends)
    for row, (pair, cost) in enumerate(zip(pairs, costs.tolist(), strict=True)):
        back = {} if directed or pair[0] == pair[1] else rows.get(pair[::-1], {})
        if back and cost not in back and pair not in rows:
            other = next(iter(back.values()))
            raise table.error(
                f"{' to '.join(map(quoted, pair))} is {cost:g}, but the way back is {costs[other]:g} on "
                f"{table.line(other)}. Pass --directed if each direction has its own cost",
                row,
            )
        if cost in back or cost in rows.get(pair, {}):
            repeats += 1
        else:
            rows.setdefault(pair, {})[cost] = row
            triples.append((*pair, cost))
    if repeats:
        table.notes.append(f"Left out {counted(repeats, 'row')} that gave an edge again, at the same cost.")
    return Instance("a table", {"edges": as_graph(triples, directed=directed)}, notes=table.notes)


def one_round(table: Table) -> dict[str, float]:
    """``item,cost``, or one wide row."""
    item = column_for(table, "item")
    if item is not None:
        return dict(zip(_distinct(table, item), _costs(table, (item,), "cost").tolist(), strict=True))
    if table.size > 1:
        raise table.error(
            "this is no format that the problem takes. As a table it is one wide row, or the columns item and cost: "
            "name them with --column item=NAME or, if this is a history, use 'rueless decide replay'"
        )
    history = costs_from(table, directed=False)
    return dict(zip(history.items, history.costs[0].tolist(), strict=True))


def read_sets(table: Table) -> Instance:
    """``set,element``, and perhaps the set's cost on each of its rows."""
    columns = columns_for(table, "set", "element")
    sets: dict[str, list[str]] = {}
    firsts: dict[str, int] = {}
    costs = _costs(table, columns, "cost")
    for row, ((name,), (element,)) in enumerate(zip(*(names_in(table, (each,)) for each in columns), strict=True)):
        sets.setdefault(name, []).append(element)
        if costs[row] != costs[first := firsts.setdefault(name, row)]:
            raise table.error(f"set {quoted(name)} has another cost on {table.line(first)}. Give it one", row)
    if len(sets) == table.size and (lists := [name for name, (each,) in sets.items() if _LIST.search(each)]):
        cause = f"{quoted(sets[lists[0]][0])} looks like a list. Give each element of a set its own row"
        raise table.error(cause, firsts[lists[0]], columns[1])
    weights = costs[list(firsts.values())]
    return Instance(f"a table, {counted(len(sets), 'set')}", {"sets": sets}, weights=weights, notes=table.notes)


def read_sizes(table: Table) -> Instance:
    """``size``, and perhaps ``item`` and ``value``."""
    (size,), item = columns_for(table, "size"), column_for(table, "item")
    names = range(1, table.size + 1) if item is None else _distinct(table, item)
    sizes = dict(zip(names, _numbers(table, size).tolist(), strict=True))
    values = _costs(table, (size,) if item is None else (item, size), "value")
    summary = f"a table, {counted(len(sizes), 'item')}"
    return Instance(summary, {"sizes": sizes}, weights=values, notes=table.notes, is_named=item is not None)


def _costs(table: Table, keys: tuple[int, ...], role: str) -> Floats:
    """Each row's cost or value. They are all 1 where there is no column of numbers that could hold them."""
    stamps = [column for column in table.named(*ROUND_NAMES) if column != column_for(table, role)]
    if column_for(table, role) is not None and any(_repeats_keys(table, keys, column) for column in stamps):
        raise table.error("it has several rounds, so it is a history. Use 'rueless decide replay', or keep one round")
    others = [column for column in range(len(table.names)) if column not in keys and not table.is_frame_index(column)]
    cells = (cell for column in others for cell in table.texts(column).tolist())
    if column_for(table, role) is None and not any(_AMOUNT.match(cell) for cell in cells):
        rest = f" Columns not used: {listed(table.names[other] for other in others)}." if others else ""
        table.notes.append(f"There is no {role} column, so each counts 1.{rest}")
        return np.ones(table.size)
    (column,) = columns_for(table, role)
    if unused := [table.names[other] for other in others if other != column]:
        table.notes.append(f"The {role}s are those in {table.title(column)}. Columns not used: {listed(unused)}.")
    return _numbers(table, column)


def _repeats_keys(table: Table, keys: tuple[int, ...], stamp: int) -> bool:
    names = list(zip(*(table.texts(column).tolist() for column in keys), strict=True))
    return len({*zip(names, table.texts(stamp).tolist(), strict=True)}) > len({*names})


def _numbers(table: Table, column: int) -> Floats:
    values = table.required_numbers(column, "Give a number")
    if (is_missing := np.isnan(values)).any():
        raise table.error("the number is missing. Fill it in, or delete the row", int(is_missing.argmax()), column)
    return values


def _distinct(table: Table, column: int) -> list[str]:
    firsts: dict[str, int] = {}
    for row, (name,) in enumerate(names_in(table, (column,))):
        if firsts.setdefault(name, row) != row:
            raise table.error(f"{quoted(name)} is also on {table.line(firsts[name])}. Keep one of the rows", row)
    return list(firsts)


def _is_square(table: Table) -> bool:
    return sorted(map(folded, table.texts(0).tolist())) == sorted(map(folded, table.names[1:]))


def _square(table: Table, directed: bool) -> Instance:
    """A square table of costs. A row is where an edge starts, and an empty cell is no edge."""
    nodes, triples = _distinct(table, 0), []
    for target in nodes:
        costs = table.required_numbers(table.named(folded(target))[-1])
        triples += [
            (source, target, cost)
            for source, cost in zip(nodes, costs, strict=True)
            if source != target and not np.isnan(cost)
        ]
    graph = as_graph(triples, nodes=nodes, directed=True)
    if zeros := sum(cost == 0 for _, _, cost in triples):
        table.notes.append(
            f"{counted(zeros, 'cell')} of 0 taken as edges that cost nothing. For no edge, empty the cell."
        )
    if not directed and np.unique(replace(graph, directed=False).pair_keys()).size == len(triples):
        table.notes.append("Each pair has one cell, taken for both ways. If not, pass --directed.")
        return Instance("a square table", {"edges": replace(graph, directed=False)}, notes=table.notes)
    return Instance("a square table", {"edges": graph if directed else graph.undirected() or graph}, notes=table.notes)
