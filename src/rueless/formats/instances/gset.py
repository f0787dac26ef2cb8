"""Gset: "nodes edges", then "a b weight" for each edge."""

from rueless.formats.instances.instance import Instance
from rueless.formats.instances.lines import EdgeLines, TextLines


def read_gset(lines: TextLines) -> Instance:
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
    return Instance(
        "Gset", {"edges": edges.graph(count)}, notes=["There are no weights, so each counts 1."] * (not has_costs)
    )
