"""A built-in problem's solver, which serves each round's request and closed items by solving a smaller problem."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Protocol

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.checks import name_key
from rueless.core.errors import InputError, UnsolvableError
from rueless.core.wording import choices, counted, listed, quoted
from rueless.decide.solving.oracle import Oracle, Solution
from rueless.decide.solving.variant import FlexibleSolver, Posed, Variant, posed, prohibitive
from rueless.decide.widening import new_names, renamed


class Stated(Protocol):
    """What is needed here of a `Problem`."""

    request_keys: ClassVar[dict[str, str]]
    ratio: float | None
    radius: float | None

    @property
    def items(self) -> tuple[str, ...]: ...

    def solve(self, weights: Any = None) -> Solution: ...

    def oracle(self) -> Oracle: ...

    def carried_over(self, before: dict[str, Any] | None, request: dict[str, Any] | None) -> dict[str, Any]: ...


@dataclass(eq=False)
class ProblemSolver(FlexibleSolver):
    """A built-in problem's solver, as its oracle holds it.

    Attributes:
        restricted: The problem's own `Problem._restricted`, as ``solve`` and ``extended`` are its own.
        earlier: The oracle from before the latest items were added.
        places: Each of the oracle's items among the problem's, where the problem keeps another order.
    """

    problem: Stated
    solve: Callable[[Floats], Solution]
    restricted: Callable[[dict[str, Any], Flags], tuple[Stated, Ints] | None]
    extended: Callable[[Any], Stated]
    earlier: Oracle | None = None
    places: Ints | None = None

    def __post_init__(self) -> None:
        self.__qualname__ = type(self.problem).__name__

    def __call__(self, weights: Floats) -> Solution:
        return self.solve(weights)

    def posed(self, oracle: Oracle, variant: Variant) -> Posed:
        if self.earlier is not None and variant.dim < oracle.dim:
            return posed(self.earlier, variant)
        if variant.is_plain and self.places is None:
            return Posed(self.solve, oracle.dim, oracle.ratio, oracle.radius)
        is_open = np.ones(oracle.dim, dtype=bool)
        is_open[[] if variant.closed is None else variant.closed] = False
        ours = np.arange(oracle.dim) if self.places is None else np.argsort(self.places)
        arguments = self._arguments(variant.request or {})
        try:
            found = self.restricted(arguments, is_open[ours])
        except InputError as error:
            closed = "" if variant.closed is None else f", with {counted(variant.closed.size, 'item')} closed"
            raise UnsolvableError(f"This round cannot be decided{closed}. {error}") from None
        if found is None:
            return Posed(partial(self._avoiding, oracle, variant), oracle.dim, oracle.ratio, oracle.radius)
        part, items = found
        return Posed(partial(_within, part, ours[items]), oracle.dim, part.ratio, part.radius)

    def with_items(self, oracle: Oracle, items: Any) -> Oracle:
        grown, problem = renamed(oracle, new_names(oracle, items)), self.extended(items)
        place = {name: position for position, name in enumerate(problem.items)}
        places, solver = np.array([place[name] for name in grown.items or ()]), problem.oracle().solve
        assert isinstance(solver, ProblemSolver)
        grown.solve = replace(solver, earlier=oracle, places=None if (np.diff(places) == 1).all() else places)
        grown.ratio, grown.radius = problem.ratio, problem.radius
        return grown

    def carried_over(self, before: dict[str, Any] | None, request: dict[str, Any] | None) -> dict[str, Any]:
        return self.problem.carried_over(before, request)

    def _arguments(self, request: dict[str, Any]) -> dict[str, Any]:
        keys = self.problem.request_keys
        for key in request.keys() - keys.keys():
            takes = f"It takes {listed(keys)}" if keys else "It takes only closed items"
            raise UnsolvableError(f"The problem {self.__qualname__} has no request key {quoted(key)}. {takes}.")
        return {keys[key]: value for key, value in request.items()}

    def _avoiding(self, oracle: Oracle, variant: Variant, weights: Floats) -> Solution:
        found = self.solve(prohibitive(oracle, variant, weights))
        if variant.closed is not None and np.asarray(found.vector)[variant.closed].any():
            raise UnsolvableError("No solution was found that avoids the closed items. Open some of them.")
        return found


def as_list(value: Any) -> list[Any]:
    """In a request, one value may stand for a list of one."""
    return value if isinstance(value, list) else [value]


def places_of(wanted: list[Any], known: Sequence[object], noun: str) -> Ints:
    """Where each name of a request stands among those that the problem knows."""
    names = [str(each) for each in known]
    exact, alike = ({key(name): place for place, name in enumerate(names)} for key in (str, name_key))
    if not wanted:
        raise InputError(f"The request names no {noun}. Name at least one.")
    for name in map(str, wanted):
        if name not in exact and name_key(name) not in alike:
            raise InputError(f"There is no {noun} {quoted(name)}. {choices(name, names)}")
    return np.array([exact.get(name, alike.get(name_key(name))) for name in map(str, wanted)], dtype=np.intp)


def _within(part: Stated, items: Ints, weights: Floats) -> Solution:
    found, vector = part.solve(weights[items]), np.zeros(weights.size)
    vector[items] = found.vector
    return replace(found, vector=vector)
