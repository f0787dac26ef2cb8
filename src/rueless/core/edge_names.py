"""How an edge is written as an item."""

from collections.abc import Iterable, Sequence

from rueless.core.checks import name_key
from rueless.core.slots import clock_key


def edge_name(source: object, target: object, directed: bool) -> str:
    return f"{source}->{target}" if directed else f"{source}--{target}"


def split_edge(name: str) -> tuple[str, str, bool] | None:
    """The two ends of ``a--b`` or ``a->b``, and whether it is directed. None for any other name."""
    for mark in ("->", "--"):
        ends = [end.strip() for end in name.split(mark)]
        if len(ends) == 2 and all(ends) and not ends[0].endswith(("-", "<")):
            return ends[0], ends[1], mark == "->"
    return None


def has_directions(items: Iterable[str]) -> bool:
    return any(edge[2] for edge in map(split_edge, items) if edge)


def item_key(name: str) -> str:
    """Equal for two spellings of one item, such as ``A--b`` and ``b -- a``, or ``8:00`` and ``08:00:00``."""
    edge = split_edge(name)
    if edge is None:
        return clock_key(name)
    ends = [name_key(edge[0]), name_key(edge[1])]
    source, target = ends if edge[2] else sorted(ends)
    return edge_name(source, target, edge[2])


def item_positions(names: Iterable[str], items: Sequence[str]) -> list[int]:
    """Where each name stands among the items, as it is spelt or else by its `item_key`. -1 where it does not."""
    exact = {item: position for position, item in enumerate(items)}
    alike = {item_key(item): position for item, position in exact.items()}
    return [exact.get(name, alike.get(item_key(name), -1)) for name in names]
