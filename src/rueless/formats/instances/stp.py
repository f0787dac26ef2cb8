"""SteinLib's STP format, which PACE 2018 shares."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.errors import InputError
from rueless.core.wording import quoted
from rueless.formats.instances.instance import Instance
from rueless.formats.instances.lines import EdgeLines, TextLines
from rueless.problems.graph import Graph

MAGIC = "33d32945"
_HARMLESS = ("comment", "comments", "coordinates", "tree decomposition", "drawing")
_OTHER_PROBLEMS = ("maximumdegrees", "nodeweights", "obstacles", "hopconstraint", "hoplimit", "tp", "tg")


def read_stp(lines: TextLines) -> Instance:
    arguments: dict[str, object] = {}
    graph, notes = None, []
    for words in lines:
        keyword, name = words[0].lower(), " ".join(words[1:]).lower()
        if keyword == "eof":
            break
        if keyword == MAGIC:
            continue
        if keyword != "section":
            raise lines.error(f"{quoted(words[0])} stands outside any SECTION. Move it into one, or delete it")
        if name == "graph" and graph is None:
            arguments["edges"] = graph = _graph(lines)
        elif name == "terminals" and graph is not None and "terminals" not in arguments:
            arguments["terminals"] = _terminals(lines, graph.size)
        elif name in ("graph", "terminals"):
            raise lines.error("there must be one SECTION Graph, and after it one SECTION Terminals")
        elif name == "coordinates" and graph is not None:
            arguments["edges"] = replace(graph, places=_places(lines, graph.size))
        elif name.replace(" ", "") in _OTHER_PROBLEMS:
            raise _unknown(lines, words[1], ())
        else:
            if name not in _HARMLESS:
                notes.append(f"Skipped the section {quoted(' '.join(words[1:]))}.")
            for _ in _section(lines):
                pass
    if graph is None:
        raise InputError(f"{lines.path}: there is no SECTION Graph. Check that the file is not cut short.")
    return Instance("SteinLib", arguments, notes=notes)


def _places(lines: TextLines, size: int) -> Floats | None:
    """The nodes' coordinates. They are only drawn, so a section that does not put them all in the plane is skipped."""
    given = {rest[0]: rest[1:] for keyword, rest in _section(lines) if keyword == "dd" and len(rest) == 3}
    try:
        return np.array([given[str(node)] for node in range(1, size + 1)], dtype=float)
    except (KeyError, ValueError):
        return None


def _section(lines: TextLines) -> Iterator[tuple[str, list[str]]]:
    while lines.peek().lower() not in ("section", "eof", ""):
        keyword, *rest = next(lines)
        if keyword.lower() == "end":
            return
        yield keyword.lower(), rest


def _graph(lines: TextLines) -> Graph:
    edges, count, kinds = None, None, set()
    for keyword, rest in _section(lines):
        if keyword == "nodes" and edges is None:
            edges = EdgeLines(lines, lines.size(" ".join(rest), "nodes"))
        elif keyword in ("edges", "arcs"):
            count = (count or 0) + lines.size(" ".join(rest), keyword, least=0)
        elif keyword in ("e", "a") and edges is not None:
            kinds.add(keyword)
            if len(kinds) > 1:
                raise lines.error("edges (E) and arcs (A) are mixed. Write each edge as two arcs")
            edges.add(rest)
        else:
            raise _unknown(lines, keyword, ("Nodes, once and first", "Edges", "E", "Arcs", "A"))
    if edges is None:
        raise lines.error("SECTION Graph does not say how many Nodes it has. Check that the file is not cut short")
    return edges.graph(count, directed=kinds == {"a"})


def _terminals(lines: TextLines, nodes: int) -> list[int]:
    count, found = None, dict[str, list[int]](t=[], root=[])
    for keyword, rest in _section(lines):
        if keyword == "terminals":
            count = lines.size(" ".join(rest), "terminals", least=0)
        elif keyword in found:
            found[keyword].append(lines.whole(" ".join(rest), "by the header, a terminal", 1, nodes))
        else:
            raise _unknown(lines, keyword, ("Terminals", "T", "Root"))
    if count is None and not found["t"]:
        raise lines.error("SECTION Terminals is empty. Check that the file is not cut short")
    if count is not None and count != len({*found["t"], *found["root"]}):
        lines.check_count(count, len(found["t"]), "terminals")
    return found["t"] + found["root"]


def _unknown(lines: TextLines, keyword: str, known: tuple[str, ...]) -> InputError:
    if keyword.lower() in _OTHER_PROBLEMS or not known:
        return lines.error(f"{quoted(keyword)} makes this a variant of the Steiner tree that is not solved here")
    return lines.error(f"a line of this section starts with {'; '.join(known)}; not with {quoted(keyword)}")
