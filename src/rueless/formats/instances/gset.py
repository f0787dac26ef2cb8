"""Gset: "nodes edges", then "a b weight" for each edge."""

from rueless.formats.instances.instance import Instance
from rueless.formats.instances.lines import EdgeLines, Lines


def read_gset(lines: Lines) -> Instance:
    header = next(lines)
    if len(header) != 2:
        raise lines.error(
            "a Gset file starts with two numbers, its nodes and its edges. If this is a list of edges, add a "
            "first line: source target cost"
        )
    edges, count = EdgeLines(lines, lines.size(header[0], "nodes")), lines.size(header[1], "edges")
    for words in lines:
        edges.add(words)
    return Instance("Gset", {"edges": edges.graph(count)})
