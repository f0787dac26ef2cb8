"""A built-in problem as plain data: its name, and what its constructor takes."""

from typing import Any

from scipy.sparse import csr_array

from rueless.core.catalogue import PROBLEMS
from rueless.core.errors import InputError
from rueless.decide.solving.oracle import Oracle
from rueless.problems.by_name import build
from rueless.problems.graph import Graph
from rueless.problems.highs import model_from, model_parts
from rueless.problems.problem import Problem, problem_behind
from rueless.runs.deciding.setup import Argument, Recipe
from rueless.runs.store.codec import NotPlain, pack, unpack

_GRAPH = ("nodes", "tails", "heads", "directed", "names", "places")


def recipe_of(oracle: Oracle) -> Recipe | None:
    """None for the user's own solver, and for a problem that plain data cannot make again."""
    problem = problem_behind(oracle)
    name = next((name for name, kind in PROBLEMS.items() if type(problem) is kind), None)
    if name is None or problem is None or (arguments := problem.arguments) is None:
        return None
    try:
        plain = {key: _plain(key, each) for key, each in arguments.items()}
        recipe: Recipe = unpack(pack(Recipe(name=name, arguments=plain)))
        return recipe if problem_of(recipe).items == problem.items else None
    except (NotPlain, InputError):
        return None


def problem_of(recipe: Recipe) -> Problem:
    return build(recipe.name, {key: _made(each) for key, each in recipe.arguments.items()})


def _plain(key: str, value: Any) -> Argument:
    if isinstance(value, Graph):
        return Argument("graph", {name: getattr(value, name) for name in _GRAPH})
    if key == "model":
        return Argument("model", model_parts(value))
    if isinstance(value, csr_array):
        return Argument("sparse", {name: getattr(value, name) for name in ("data", "indices", "indptr", "shape")})
    return Argument("plain", value)


def _made(argument: Argument) -> Any:
    form, value = argument.form, argument.value
    if form == "graph":
        return Graph(**value)
    if form == "sparse":
        return csr_array((value["data"], value["indices"], value["indptr"]), shape=value["shape"])
    return model_from(value) if form == "model" else value
