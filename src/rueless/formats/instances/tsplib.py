"""TSPLIB's instances and tours."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.errors import InputError
from rueless.core.wording import counted, quoted
from rueless.decide.solving.oracle import MAX_ITEMS
from rueless.formats.instances.distances import DISTANCES, LAYOUTS, as_matrix, entries
from rueless.formats.instances.instance import Instance
from rueless.formats.instances.lines import TextLines
from rueless.problems.graph import Graph
from rueless.problems.tour import MAX_NODES

OPENINGS = ("name", "type", "comment", "dimension", "edge_weight_type", "edge_weight_format", "node_coord_type")
_KEYWORD = re.compile(r"([A-Za-z_]+) ?[:=]? ?(.*)")
_TYPES = ("TSP", "ATSP", "HCP", "CVRP", "TOUR")
_HARMLESS = ("DISPLAY_DATA_SECTION", "TOUR_SECTION", "DEMAND_SECTION", "DEPOT_SECTION")


@dataclass
class _TsplibFile:
    """The header and the sections of a TSPLIB file, as far as they have been read."""

    lines: TextLines
    header: dict[str, str] = field(default_factory=dict)
    size: int = 0
    points: dict[int, list[float]] = field(default_factory=dict)
    matrix: Floats | None = None
    lists: dict[str, list[list[int]]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def value(self, keyword: str, known: tuple[str, ...], default: str = "") -> str:
        value = self.header.get(keyword, default)
        if value not in known:
            cause = f"{keyword} {quoted(value)} is not read" if value else f"the header has no {keyword}"
            raise InputError(f"{self.lines.path}: {cause}. Give one of {', '.join(known)}.")
        return value


def read_tsplib(lines: TextLines) -> Instance:
    file = _parsed(lines)
    kind = file.value("TYPE", _TYPES, "TSP")
    if lines.ends_mid_line:
        file.notes.append("The file ends on a digit, without EOF. Check that it is not cut short.")
    if kind == "TOUR":
        raise InputError(f"{lines.path}: this is a tour, not an instance. Give its instance, and this file as --tour.")
    if kind == "CVRP":
        file.notes.append("The demands and the vehicles' capacity are left out.")
    rule = "edges" if kind == "HCP" else file.value("EDGE_WEIGHT_TYPE", (*DISTANCES, "EXPLICIT"))
    graph = _graph(file, rule, directed=kind == "ATSP")
    if rule in DISTANCES and np.median(np.asarray(graph.weights)) < 5:
        file.notes.append("TSPLIB rounds distances to whole numbers, and these are small. Scale the coordinates up.")
    fixed = _pairs(file, "FIXED_EDGES_SECTION", "EDGE_LIST")
    if fixed:
        file.notes.append(f"It has {counted(len(fixed), 'fixed edge')}, which only the problem 'tour' must take.")
    return Instance(f"TSPLIB {kind}, {rule}", {"edges": graph, "fixed": fixed}, notes=file.notes)


def read_tour(lines: TextLines) -> list[int]:
    """The first tour of the file."""
    tours = _parsed(lines).lists.get("TOUR_SECTION")
    if not tours:
        raise InputError(f"{lines.path}: there is no TOUR_SECTION with nodes in it.")
    return tours[0]


def _parsed(lines: TextLines) -> _TsplibFile:
    file = _TsplibFile(lines)
    for words in lines:
        if not (match := _KEYWORD.fullmatch(" ".join(words))):
            raise lines.error(
                f"{quoted(' '.join(words))} stands where a keyword should. Check DIMENSION and EDGE_WEIGHT_FORMAT "
                "against the numbers above it"
            )
        keyword, rest = match[1].upper(), match[2].split()
        if keyword == "EOF":
            break
        if keyword.endswith("_SECTION") or keyword == "FIXED_EDGES":
            lines.put_back(rest)
            _read_section(file, keyword.removesuffix("_SECTION") + "_SECTION")
        elif keyword == "DIMENSION":
            if (size := lines.size(match[2], "nodes", MAX_NODES)) != (file.size or size):
                raise lines.error(f"DIMENSION was already given as {file.size:,}. Keep one instance in a file")
            file.size = size
        else:
            file.header[keyword] = "".join(rest[:1]).upper()
    return file


def _read_section(file: _TsplibFile, name: str) -> None:
    lines = file.lines
    if not file.size and name != "TOUR_SECTION":
        raise lines.error(f"{name} comes before any DIMENSION. Add the number of nodes, as 'DIMENSION: 52'")
    if name == "EDGE_WEIGHT_SECTION":
        layout = file.value("EDGE_WEIGHT_FORMAT", LAYOUTS)
        file.matrix = as_matrix(layout, file.size, lines.numbers(entries(layout, file.size), f"weights of a {layout}"))
    elif name == "NODE_COORD_SECTION":
        for words in takewhile(lambda words: words != ["-1"], _rows(lines)):
            node, axes = lines.whole(words[0], "a node", 0, MAX_ITEMS), len(words) - 1
            if axes != DISTANCES.get(file.header.get("EDGE_WEIGHT_TYPE", ""), (axes,))[0]:
                raise lines.error(f"node {node} has the wrong number of coordinates, {axes}. Is the file cut short?")
            if node in file.points:
                raise lines.error(f"node {node} is listed twice. Give each node its own number")
            file.points[node] = [*map(lines.real, words[1:])]
        lines.check_count(file.size, len(file.points), "nodes")
    elif name in ("EDGE_DATA_SECTION", "FIXED_EDGES_SECTION", "TOUR_SECTION"):
        groups: list[list[int]] = [[]]
        for node in (lines.whole(word, "a node", -1, MAX_ITEMS) for words in _rows(lines) for word in words):
            if node < 0:
                groups.append([])
            else:
                groups[-1].append(node)
        if (groups[-1] or len(groups) == 1) and name != "TOUR_SECTION":
            raise lines.error(f"{name} does not end in -1. Check that the file is not cut short")
        file.lists[name] = [group for group in groups if group]
    else:
        if name not in _HARMLESS:
            file.notes.append(f"Skipped the section {quoted(name)}.")
        for _ in _rows(lines):
            pass


def _rows(lines: TextLines) -> Iterator[list[str]]:
    while lines.peek() and not lines.peek()[0].isalpha():
        yield next(lines)


def _pairs(file: _TsplibFile, section: str, layout: str) -> list[tuple[int, int]]:
    groups = file.lists.get(section, [])
    if layout == "ADJ_LIST":
        return [(node, other) for node, *others in groups for other in others]
    ends = [node for group in groups for node in group]
    if len(ends) % 2:
        raise InputError(f"{file.lines.path}: an edge of {section} has only one end. Complete it.")
    return list(zip(ends[::2], ends[1::2], strict=True))


def _graph(file: _TsplibFile, rule: str, *, directed: bool) -> Graph:
    size, path = file.size, file.lines.path
    needed = {"edges": "EDGE_DATA_SECTION", "EXPLICIT": "EDGE_WEIGHT_SECTION"}.get(rule, "NODE_COORD_SECTION")
    if not {"edges": needed in file.lists, "EXPLICIT": file.matrix is not None}.get(rule, bool(file.points)):
        raise InputError(f"{path}: there is no {needed}. Check that the file is not cut short.")
    if size * (size - 1) // (1 if directed else 2) > MAX_ITEMS:
        raise InputError(f"{path}: the arcs between {size:,} nodes are past the limit of {MAX_ITEMS:,} items.")
    names = sorted(file.points) or range(1, size + 1)
    nodes = range(names[0], names[0] + size) if names[-1] - names[0] == size - 1 else names
    if "EDGE_DATA_SECTION" in file.lists:
        pairs = _pairs(file, "EDGE_DATA_SECTION", file.value("EDGE_DATA_FORMAT", ("EDGE_LIST", "ADJ_LIST")))
        if strangers := {node for pair in pairs for node in pair}.difference(nodes):
            raise InputError(f"{path}: EDGE_DATA_SECTION names node {min(strangers)}, which does not exist.")
        ends = np.searchsorted(nodes, pairs).reshape(-1, 2)
        tails, heads = np.unique(ends if directed else np.sort(ends), axis=0).T
    else:
        tails, heads = np.nonzero(~np.eye(size, dtype=bool)) if directed else np.triu_indices(size, 1)
    graph = Graph(nodes, tails, heads, directed=directed, weights=np.ones(tails.size))
    if rule in DISTANCES:
        (axes, distance), points = DISTANCES[rule], [file.points[node] for node in nodes]
        if {*map(len, points)} != {axes}:
            raise InputError(f"{path}: under {rule}, each node has {axes} coordinates.")
        places = np.array(points)
        weights = distance(places.T[:, tails], places.T[:, heads])
        # GEO gives the latitude first.
        return replace(graph, weights=weights, places=places[:, [1, 0] if rule == "GEO" else [0, 1]])
    if file.matrix is None:
        return graph
    if not directed and (uneven := np.argwhere(file.matrix != file.matrix.T)).size:
        a, b = (nodes[end] for end in uneven[0])
        raise InputError(f"{path}: the weight from {a} to {b} differs from the one back. Write 'TYPE: ATSP'.")
    return replace(graph, weights=file.matrix[tails, heads])
