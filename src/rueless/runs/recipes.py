"""A built-in problem as plain data: its name, and what its constructor takes."""

from collections.abc import Iterator
from inspect import signature
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from rueless.core.errors import InputError
from rueless.decide.oracle import Oracle
from rueless.problems.catalogue import PROBLEMS
from rueless.problems.graph import Graph
from rueless.problems.graph_input import as_graph
from rueless.problems.problem import GraphProblem, Problem
from rueless.runs.codec import NotPlain, pack, unpack

_GRAPH = ("nodes", "tails", "heads", "directed", "names", "places")
_MODEL = ("num_col_", "num_row_", "col_cost_", "col_lower_", "col_upper_", "row_lower_", "row_upper_", "offset_")
_MATRIX = ("num_col_", "num_row_", "start_", "index_", "value_")


def recipe_of(oracle: Oracle) -> dict[str, Any] | None:
    """None for the user's own solver, and for a problem that plain data cannot make again."""
    problem = getattr(oracle.solve, "__self__", None)
    name = next((name for name, kind in PROBLEMS.items() if type(problem) is kind), None)
    if name is None or not isinstance(problem, Problem):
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
        model = value.getLp()
        return "model", {
            "model": {name: np.array(getattr(model, name)) for name in _MODEL},
            "matrix": {name: np.array(getattr(model.a_matrix_, name)) for name in _MATRIX},
            "kinds": (int(model.sense_), int(model.a_matrix_.format_), list(map(int, model.integrality_))),
            "names": list(model.col_names_),
        }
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
    return _model(value) if form == "model" else value


def _model(parts: dict[str, Any]) -> Any:
    import highspy

    model, solver, (sense, layout, kinds) = highspy.HighsLp(), highspy.Highs(), parts["kinds"]
    for name in _MODEL:
        setattr(model, name, parts["model"][name].tolist())
    for name in _MATRIX:
        setattr(model.a_matrix_, name, parts["matrix"][name].tolist())
    model.sense_, model.a_matrix_.format_ = highspy.ObjSense(sense), highspy.MatrixFormat(layout)
    model.integrality_, model.col_names_ = list(map(highspy.HighsVarType, kinds)), parts["names"]
    solver.setOptionValue("output_flag", False)
    solver.passModel(model)
    return solver
