"""DIMACS: shortest paths (``p sp``), and the plain graphs of colouring (``p edge``) and of PACE (``p td``)."""

from dataclasses import replace

from rueless.core.wording import quoted
from rueless.formats.instances.instance import Instance
from rueless.formats.instances.lines import EdgeLines, TextLines

# The word that starts an edge's line.
_MARKS = {"sp": ["a"], "edge": ["e"], "col": ["e"], "td": [], "tw": []}


def read_dimacs(lines: TextLines) -> Instance:
    body = (words for words in lines if words[0][0].lower() != "c")
    header = [word.lower() for word in next(body, [])]
    if len(header) != 4 or header[0] != "p" or header[1] not in _MARKS:
        raise lines.error(f"after its comments, a DIMACS graph has 'p sp NODES ARCS', not {quoted(' '.join(header))}")
    edges, count = EdgeLines(lines, lines.size(header[2], "nodes")), lines.size(header[3], "edges")
    mark, has_arcs = _MARKS[header[1]], header[1] == "sp"
    for words in body:
        if mark and words[0].lower() != mark[0]:
            raise lines.error(f"each line here starts with 'c' or {mark[0]!r}, not {quoted(words[0])}")
        edges.add(words[len(mark) :], has_cost=has_arcs or (bool(mark) and len(words) > 3))
    graph = edges.graph(count, directed=has_arcs)
    if not has_arcs and (once := replace(graph, directed=True).undirected()):
        return Instance("DIMACS", {"edges": once}, notes=["Every edge is listed both ways, and is taken once."])
    return Instance("DIMACS", {"edges": graph})
