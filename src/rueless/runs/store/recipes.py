"""A built-in problem as plain data: its name, and what its constructor takes."""

from collections.abc import Iterator
from inspect import signature
from typing import Any

from scipy.sparse import csr_array

from rueless.core.errors import InputError
from rueless.decide.oracle import Oracle
from rueless.problems.catalogue import PROBLEMS
from rueless.problems.graph import Graph
from rueless.problems.graph_input import as_graph
from rueless.problems.highs import model_from, model_parts
from rueless.problems.problem import GraphProblem, Problem
from rueless.runs.store.codec import NotPlain, pack, unpack

_GRAPH = ("nodes", "tails", "heads", "directed", "names", "places")


def recipe_of(oracle: Oracle) -> dict[str, Any] | None:
    """None for the user's own solver, and for a problem that plain data cannot make again."""
    problem = getattr(oracle.solve, "__self__", None)
    name = next((name for name, kind in PROBLEMS.items() if type(problem) is kind), None)
    if name is None or not isinstance(problem, Problem) or problem._given is None:
        return None
    arguments = signature(PROBLEMS[name]).bind(*problem._given[0], **problem._given[1]).arguments
    if isinstance(problem, GraphProblem):
        arguments["edges"] = problem._graph
    try:
        recipe = unpack(pack({"name": name, "arguments": {key: _plain(key, each) for key, each in arguments.items()}}))
        return dict(recipe) if problem_of(recipe).items == problem.items else None
    except (NotPlain, InputError):
        return None


def problem_of(recipe: dict[str, Any]) -> Problem:
    return PROBLEMS[recipe["name"]](**{key: _argument(*each) for key, each in recipe["arguments"].items()})


def _plain(key: str, value: Any) -> tuple[str, Any]:
    if isinstance(value, Iterator):
        raise NotPlain("a spent iterator")
    if key in ("edges", "links"):
        graph = as_graph(value)
        return "graph", {name: getattr(graph, name) for name in _GRAPH}
    if key == "model":
        return "model", model_parts(value)
    if hasattr(value, "tocsr"):
        matrix = value.tocsr()
        return "sparse", (matrix.data, matrix.indices, matrix.indptr, matrix.shape)
    if hasattr(value, "keys"):
        return "plain", dict(value.items())
    is_listable = hasattr(value, "__iter__") and not isinstance(value, str | range | tuple | set | frozenset)
    return "plain", list(value) if is_listable else value


def _argument(form: str, value: Any) -> Any:
    if form == "graph":
        return Graph(**value)
    if form == "sparse":
        return csr_array(value[:3], shape=value[3])
    return model_from(value) if form == "model" else value
