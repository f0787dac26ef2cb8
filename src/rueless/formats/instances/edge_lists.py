"""Graphs as a header and then a line for each edge: DIMACS and Gset."""

from dataclasses import replace

from rueless.core.wording import quoted
from rueless.formats.instances.instance import Instance
from rueless.formats.instances.lines import EdgeLines, TextLines

# The word that starts an edge's line.
_MARKS = {"sp": "a", "edge": "e", "col": "e", "td": None, "tw": None}


def read_dimacs(lines: TextLines) -> Instance:
    """Shortest paths (``p sp``), and the plain graphs of colouring (``p edge``) and of PACE (``p td``)."""
    body = (words for words in lines if words[0][0].lower() != "c")
    header = [word.lower() for word in next(body, [])]
    if len(header) != 4 or header[0] != "p" or header[1] not in _MARKS:
        raise lines.error(f"after its comments, a DIMACS graph has 'p sp NODES ARCS', not {quoted(' '.join(header))}")
    edges, count = EdgeLines(lines, lines.size(header[2], "nodes")), lines.size(header[3], "edges")
    mark, has_arcs = _MARKS[header[1]], header[1] == "sp"
    for words in body:
        if mark is None:
            edges.add(words, has_cost=False)
        elif words[0].lower() == mark:
            edges.add(words[1:], has_cost=has_arcs or len(words) > 3)
        else:
            raise lines.error(f"each line here starts with 'c' or {mark!r}, not {quoted(words[0])}")
    graph = edges.graph(count, directed=has_arcs)
    if not has_arcs and (once := replace(graph, directed=True).undirected()):
        return Instance("DIMACS", {"edges": once}, notes=["Every edge is listed both ways, and is taken once."])
    return Instance("DIMACS", {"edges": graph})


def read_gset(lines: TextLines) -> Instance:
    """A line "nodes edges", and then "a b weight" for each edge."""
    header = next(lines)
    if len(header) != 2:
        raise lines.error(
            "a Gset file starts with two numbers, its nodes and its edges. Above a list of edges, add the line "
            "'source target cost'; above coordinates, a TSPLIB header"
        )
    edges, count = EdgeLines(lines, lines.size(header[0], "nodes")), lines.size(header[1], "edges")
    lines.put_back(first := next(lines, []))
    has_costs = len(first) != 2 or count == 1
    for words in lines:
        edges.add(words, has_cost=has_costs)
    notes = [] if has_costs else ["There are no weights, so each counts 1."]
    return Instance("Gset", {"edges": edges.graph(count)}, notes=notes)
