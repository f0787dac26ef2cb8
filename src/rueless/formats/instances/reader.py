"""Reading a problem from its file."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rueless.core.cells import NumberNotation, looks_like_number
from rueless.core.errors import InputError
from rueless.core.wording import choices, counted, quoted
from rueless.formats.histories.reader import costs_from
from rueless.formats.instances import tables
from rueless.formats.instances.edge_lists import read_dimacs, read_gset
from rueless.formats.instances.instance import Instance
from rueless.formats.instances.lines import TextLines
from rueless.formats.instances.orlib import read_cover, read_facility
from rueless.formats.instances.pisinger import TITLE, read_knapsack
from rueless.formats.instances.stp import MAGIC, read_stp
from rueless.formats.instances.tsplib import OPENINGS, read_tsplib
from rueless.formats.tables.reader import TABLE_SUFFIXES, read_table
from rueless.formats.tables.table import ReadOptions, Table
from rueless.formats.text import opening, plain_suffix
from rueless.problems import Problem
from rueless.problems.by_name import build, from_names, made_of, parameters
from rueless.problems.graph import Graph

_Reader = Callable[[TextLines], Instance]
# These formats are bare numbers, so only the problem tells them apart.
_NUMERIC: dict[str, _Reader] = {"edges": read_gset, "sets": read_cover, "sites": read_facility, "sizes": read_knapsack}


def read_instance(
    source: Any,
    /,
    *,
    problem: str,
    directed: bool = False,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    **options: Any,
) -> Problem:
    """Read a problem, with the file's own costs as its ``weights``.

    Args:
        source: A data frame, or the path of a TSPLIB, SteinLib, PACE, DIMACS, Gset, OR-Library, Pisinger, MPS or LP
            file, or of a table. A text file may be gzipped.
        problem: Its name, such as ``"tour"``.
        options: For the problem's class, such as ``effort=`` or ``terminals=``. They replace the file's.

    The other arguments are those of `read_costs`.
    """
    if unknown := options.keys() - (known := [*parameters(problem)][1:]):
        raise InputError(
            f"The problem {problem!r} has no option {quoted(min(unknown))}. {choices(min(unknown), known)}"
        )
    notation = NumberNotation(decimal, thousands)
    reading = ReadOptions(sheet=sheet, encoding=encoding, notation=notation, columns=[*(columns or {}).items()])
    return problem_from(instance_in(source, problem, reading, directed=directed), problem, options, source)


def problem_from(instance: Instance, name: str, options: Mapping[str, Any], source: object) -> Problem:
    try:
        problem = build(name, {**instance.arguments, **options})
    except InputError as error:
        raise InputError(f"{source}: {error}" if isinstance(source, str | os.PathLike) else str(error)) from None
    if isinstance(instance.weights, dict):
        problem.weights = np.array([instance.weights[item] for item in problem.items])
    elif instance.weights is not None:
        problem.weights = instance.weights
    problem.notes = tuple(instance.notes)
    problem.is_named &= instance.is_named
    return problem


def instance_in(source: Any, name: str, reading: ReadOptions, *, directed: bool) -> Instance:
    parts, instance = made_of(name), None
    if isinstance(source, str | os.PathLike):
        with opening(path := Path(source)):
            instance = _from_text(path, name, reading.encoding)
    elif parts == "model":
        raise InputError("A model is read from the path of an MPS or LP file.")
    instance = instance or _from_table(read_table(source, reading), name, directed)
    return _with_graph_for(instance, name, directed) if parts == "edges" else instance


def _from_text(path: Path, name: str, encoding: str | None) -> Instance | None:
    """Read a file in the format that its ending and its first words show. None if it is a table."""
    parts, suffix = made_of(name), plain_suffix(path)
    if parts == "model":
        from rueless.formats.instances.models import read_model

        return read_model(path, encoding)
    if suffix in (".lp", ".mps"):
        raise InputError(f"{path}: this is a model. Use the problem 'milp'.")
    if suffix in TABLE_SUFFIXES and (parts, suffix) != ("sizes", ".csv"):
        return None
    lines = TextLines(path, encoding)
    lines.put_back(words := next(lines, []))
    first = "".join(words[:1]).lower()
    if parts == "sizes" and (first.startswith(TITLE) or suffix == ".csv"):
        return read_knapsack(lines) if first.startswith(TITLE) else None
    reader: _Reader | None = None
    if first in (MAGIC, "section"):
        reader = read_stp
    elif re.fullmatch(r"p|c([-=*].*)?", first):
        reader = read_dimacs
    elif first.partition(":")[0] in OPENINGS and (":" in " ".join(words) or suffix in (".tsp", ".atsp")):
        reader = read_tsplib
    elif words and all(map(looks_like_number, words)) and parts in _NUMERIC:
        return _NUMERIC[parts](lines)
    if reader is not None and parts != "edges":
        raise InputError(f"{path}: this file holds a graph, and the problem {name!r} takes none. Check --problem.")
    return reader and reader(lines)


def _from_table(table: Table, name: str, directed: bool) -> Instance:
    match made_of(name):
        case "edges":
            return tables.read_edges(table, directed=directed, has_costs=name != "vertex-cover")
        case "sets":
            return tables.read_sets(table)
        case "sizes":
            return tables.read_sizes(table)
        case "rows":
            cells = costs_from(table, directed=False)
            rows, columns = cells.costs.shape
            summary = f"a table, {counted(rows, 'row')} by {counted(columns, 'column')}"
            return Instance(
                summary, {"rows": rows, "columns": columns}, weights=cells.costs.ravel(), notes=[*cells.notes]
            )
    costs = tables.one_round(table)
    try:
        arguments = from_names(name, [*costs]) or {}
    except InputError as error:
        raise table.error(str(error)) from None
    return Instance(f"a table, {counted(len(costs), 'item')}", arguments, weights=costs, notes=table.notes)


def _with_graph_for(instance: Instance, name: str, directed: bool) -> Instance:
    graph: Graph = instance.arguments["edges"]
    notes, takes_arcs = list(instance.notes), "directed" in parameters(name) or name == "vertex-cover"
    if graph.directed and not takes_arcs and (folded := graph.undirected()):
        graph = folded
        notes.append("Every arc has an opposite at the same cost, so each two are taken as one edge.")
    if graph.has_parallels:
        notes.append("Some edges join the same two nodes. Each is its own item, and the second is named 'a--b (2)'.")
    sizes = [counted(graph.size, "node"), counted(graph.tails.size, "arc" if graph.directed else "edge")]
    if name == "steiner" and "terminals" in instance.arguments:
        sizes.append(counted(len(instance.arguments["terminals"]), "terminal"))
    arguments = {**instance.arguments, "edges": graph, "directed": directed}
    return replace(instance, summary=", ".join([instance.summary, *sizes]), arguments=arguments, notes=notes)
