"""Building a problem from its name. What it is made of, and its options, are read off its signature."""

from collections.abc import Mapping, Sequence
from inspect import Parameter, signature
from typing import Any

from rueless.core.catalogue import PROBLEMS
from rueless.core.checks import folded, one_of
from rueless.core.edge_names import item_key, split_edge
from rueless.core.errors import InputError
from rueless.core.slots import in_order_of_time
from rueless.problems.problem import Problem

_WANTED = {
    "capacity": "a capacity, as --capacity 100",
    "power": "the most that its charge changes in one slot, as --power 1",
    "radius": "the largest trace norm, as --radius 100",
}


def parameters(name: str) -> Mapping[str, Parameter]:
    return signature(PROBLEMS[one_of("problem", name, list(PROBLEMS))]).parameters


def made_of(name: str) -> str:
    """The problem's first argument: items, edges, sets, sites, sizes, slots, model or rows."""
    return next(iter(parameters(name)))


def build(name: str, arguments: Mapping[str, Any]) -> Problem:
    """Arguments that the problem has no use for, such as a file's terminals for a path, are left out."""
    for key, parameter in parameters(name).items():
        if parameter.default is Parameter.empty and key not in arguments:
            raise InputError(f"The problem {name!r} needs {_WANTED[key]}.")
    problem: Problem = PROBLEMS[name](**{key: value for key, value in arguments.items() if key in parameters(name)})
    return problem


def from_names(name: str, items: Sequence[str]) -> dict[str, Any] | None:
    """The arguments, where the items' names alone describe the problem."""
    if made_of(name) == "slots":
        return {"slots": in_order_of_time(items)}
    # Ties go to the first item, and must not depend on how a file's columns are arranged.
    items, parts = sorted(items, key=lambda item: (item_key(item), folded(item), item)), made_of(name)
    if parts == "sites":
        links = [item for item in items if split_edge(item)]
        sites = [item for item in items if not split_edge(item)]
        if not (sites and links):
            raise InputError(
                "The problem 'facility' needs an item for opening each site, as 'A', and one for each customer that "
                "it may serve, as 'A--x'."
            )
        return {"sites": sites, "links": links}
    return {parts: items} if parts in ("items", "edges") and name != "vertex-cover" else None
