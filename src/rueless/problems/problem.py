"""What every problem provides, and the solver through which a `Decider` calls it."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.checks import name_key, whole_number
from rueless.core.errors import InputError, UnsolvableError
from rueless.core.notes import led_by
from rueless.core.wording import choices, counted, listed, quoted
from rueless.decide.rounds.costs import cost_vector, first_fault
from rueless.decide.solving.mixture import Point
from rueless.decide.solving.oracle import Oracle, Solution, item_names
from rueless.decide.solving.variant import FlexibleSolver, Posed, ReadAnswer, Request, Variant, posed, prohibitive
from rueless.decide.widening import new_names, renamed
from rueless.problems.graph import Graph
from rueless.problems.graph_input import as_graph

MAX_EFFORT = 1_000
# Another solver may give an amount of 0 or 1 this inexactly.
_ROUNDING = 1e-6


class Problem(ABC):
    """Named items, a solver for them, and what that solver promises.

    Attributes:
        items: The items' names.
        weights: The costs that came with the graph or file, or None.
        ratio: The ratio that holds for all weights, or None. An answer may carry a better one of its own.
        notes: What was skipped or assumed in reading it, in sentences.
        request_keys: What a round's request may hold, and the constructor's argument that each key replaces.
    """

    request_keys: ClassVar[dict[str, str]] = {}
    ratio: float | None = None
    radius: float | None = None
    sense = "min"
    domain = "nonnegative"
    weights: Floats | None = None
    notes: tuple[str, ...] = ()

    # The user's own objects, for answers.
    _labels: list[Any]
    # Items that are only numbered are matched to a history by position.
    is_named = True

    # The constructor's arguments, from which a live run makes the problem again. None where it cannot be stored.
    arguments: dict[str, Any] | None = None

    def forget(self) -> None:  # noqa: B027
        """Drop whatever earlier calls left that could settle a tie."""

    @cached_property
    def items(self) -> tuple[str, ...]:
        return item_names(self._labels)

    def solve(self, weights: Any = None) -> Solution:
        """A good solution for one weight an item, or a mapping by name; by default for its own ``weights``."""
        weights = self.weights if weights is None else weights
        if weights is None:
            raise InputError("This problem came without costs. Pass solve() one weight for each item.")
        # Millions of names take longer to spell than the problem to solve, so they wait until they are needed.
        nameless = Oracle(self._solve, dim=self.dim, domain=self.domain)
        is_vector = isinstance(weights, np.ndarray) and weights.shape == (self.dim,) and weights.dtype == float
        if not is_vector or first_fault(nameless, weights):
            weights = cost_vector(Oracle(self._solve, items=self.items, domain=self.domain), weights)
        found = self._solve(np.array(weights))
        return Solution(found.vector, answer=found.answer, ratio=found.ratio or self.ratio)

    def oracle(self) -> Oracle:
        """The problem as `Decider` and `replay_decisions` take it."""
        return Oracle(
            ProblemSolver(self, solve=self._solve, restricted=self._restricted, extended=self._extended),
            dim=self.dim,
            items=self.items if self.is_named else None,
            ratio=self.ratio,
            sense=self.sense,
            domain=self.domain,
            radius=self.radius,
        )

    def carried_over(self, before: Request, request: Request, override: Point | None) -> dict[str, Any]:
        """As in `FlexibleSolver`."""
        return {}

    def read_answer(self, given: list[Any] | dict[Any, Any]) -> ReadAnswer | None:
        """The items of an answer in this problem's own form. None for one that simply names its items."""
        return None

    def answer_for(self, vector: Floats) -> Any:
        """The answer that has this vector. It raises `InputError` if the problem does not allow the vector."""
        return None

    @abstractmethod
    def _solve(self, weights: Floats) -> Solution:
        """A good solution for weights that are finite and within the domain. Equal weights must give equal answers."""

    def _restricted(self, changes: dict[str, Any], is_open: Flags) -> "tuple[Problem, Ints] | None":
        """The problem of one round, with its request and only open items, and the positions of those items.

        With None, the closed items get a prohibitive weight instead.
        """
        return None

    def _extended(self, items: Any) -> "Problem":
        """The same problem with more items."""
        raise InputError(
            f"The problem {type(self).__name__} cannot take new items. Start it with all of them, and close each until "
            "it exists."
        )

    def _remade(self, **changes: Any) -> Self:
        return type(self)(**{**(self.arguments or {}), **changes})

    def _copy(self, **attributes: Any) -> Self:
        changed = copy.copy(self)
        vars(changed).update(attributes)
        return changed

    def _labels_at(self, items: Ints) -> list[Any]:
        return [self._labels[item] for item in items.tolist()]

    @cached_property
    def dim(self) -> int:
        return len(self.items)

    def _label(self, items: Iterable[object]) -> None:
        if isinstance(items, str) or not isinstance(items, Iterable):
            raise InputError(f"items must be a list of names, not {quoted(items)}.")
        self._labels = list(items)
        self.items = item_names(self._labels)
        if not self.items:
            raise InputError("There are no items. Give at least one.")

    def _chosen(self, vector: Floats) -> Flags:
        """Which items a vector uses, where each may be used only once."""
        if (wrong := np.flatnonzero((np.abs(vector) > _ROUNDING) & (np.abs(vector - 1) > _ROUNDING))).size:
            name, amount = quoted(self.items[wrong[0]]), vector[wrong[0]]
            raise InputError(f"Its amount of {name} is {amount:g}, but an item can only be used once, or not at all.")
        return vector > 0.5

    def _selection(self, chosen: Flags, ratio: float | None = None) -> Solution:
        answer = [self._labels[item] for item in np.flatnonzero(chosen).tolist()]
        return Solution(chosen.astype(float), answer=answer, ratio=ratio)


@dataclass(eq=False)
class ProblemSolver(FlexibleSolver):
    """A problem's solver, as its oracle holds it. For a request or closed items, it solves a smaller problem.

    Attributes:
        solve: The problem's `Problem._solve`.
        restricted: Its `Problem._restricted`.
        extended: Its `Problem._extended`.
        earlier: The oracle from before the latest items were added.
        places: Each of the oracle's items among the problem's, where the problem keeps another order.
    """

    problem: Problem
    solve: Callable[[Floats], Solution]
    restricted: Callable[[dict[str, Any], Flags], tuple[Problem, Ints] | None]
    extended: Callable[[Any], Problem]
    earlier: Oracle | None = None
    places: Ints | None = None

    def __post_init__(self) -> None:
        self.__qualname__ = type(self.problem).__name__

    def __call__(self, weights: Floats) -> Solution:
        return self.solve(weights)

    def posed(self, oracle: Oracle, variant: Variant) -> Posed:
        if self.earlier is not None and variant.dim < oracle.dim:
            return posed(self.earlier, variant)
        whole = Posed(self.solve, oracle.dim, oracle.ratio, oracle.radius, answer_for=self.problem.answer_for)
        if variant.is_plain and self.places is None:
            return whole
        is_open = np.ones(oracle.dim, dtype=bool)
        if variant.closed is not None:
            is_open[variant.closed] = False
        ours = np.arange(oracle.dim) if self.places is None else np.argsort(self.places)
        arguments = self._arguments(variant.request or {})
        try:
            found = self.restricted(arguments, is_open[ours])
        except InputError as error:
            closed = "" if variant.closed is None else f", with {counted(variant.closed.size, 'item')} closed"
            raise UnsolvableError(led_by(f"This round cannot be decided{closed}. ", error)) from None
        if found is None:
            return whole._replace(solve=partial(self._avoiding, oracle, variant))
        part, items = found
        answer_for = partial(_answer_within, part, ours[items], oracle.items or self.problem.items)
        return Posed(partial(_within, part, ours[items]), oracle.dim, part.ratio, part.radius, answer_for=answer_for)

    def with_items(self, oracle: Oracle, items: Any) -> Oracle:
        grown, problem = renamed(oracle, new_names(oracle, items)), self.extended(items)
        place = {name: position for position, name in enumerate(problem.items)}
        places, solver = np.array([place[name] for name in grown.items or ()]), problem.oracle().solve
        assert isinstance(solver, ProblemSolver)
        grown.solve = replace(solver, earlier=oracle, places=None if (np.diff(places) == 1).all() else places)
        grown.ratio, grown.radius = problem.ratio, problem.radius
        return grown

    def carried_over(self, before: Request, request: Request, override: Point | None) -> dict[str, Any]:
        return self.problem.carried_over(before, request, override)

    def read_answer(self, given: list[Any] | dict[Any, Any]) -> ReadAnswer | None:
        return self.problem.read_answer(given)

    def numbering(self) -> tuple[str, ...]:
        return self.problem.items

    def _arguments(self, request: dict[str, Any]) -> dict[str, Any]:
        keys = self.problem.request_keys
        if unknown := [key for key in request if key not in keys]:
            takes = f"It takes {listed(keys)}" if keys else "It takes only closed items"
            raise UnsolvableError(f"The problem {self.__qualname__} has no request key {quoted(unknown[0])}. {takes}.")
        return {keys[key]: value for key, value in request.items()}

    def _avoiding(self, oracle: Oracle, variant: Variant, weights: Floats) -> Solution:
        found = self.solve(prohibitive(oracle, variant, weights))
        if variant.closed is not None and np.asarray(found.vector)[variant.closed].any():
            raise UnsolvableError("No solution was found that avoids the closed items. Open some of them.")
        return found


def _within(part: Problem, items: Ints, weights: Floats) -> Solution:
    """Solve a problem on some of the items, and give its vector over all of them."""
    found, vector = part.solve(weights[items]), np.zeros(weights.size)
    vector[items] = found.vector
    return replace(found, vector=vector)


def _answer_within(part: Problem, items: Ints, names: Sequence[str], vector: Floats) -> Any:
    if (outside := np.setdiff1d(np.flatnonzero(vector), items)).size:
        raise InputError(f"It uses {quoted(names[outside[0]])}, which has no part in what this round asks for.")
    return part.answer_for(vector[items])


def problem_behind(oracle: Oracle) -> Problem | None:
    """The problem whose solver this is, also where the user wrote ``Oracle(problem.solve, ...)``."""
    owner = getattr(oracle.solve, "problem", None) or getattr(oracle.solve, "__self__", None)
    return owner if isinstance(owner, Problem) else None


class GraphProblem(Problem):
    """A problem whose items are a graph's edges."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.weights = graph, graph.weights

    @cached_property
    def items(self) -> tuple[str, ...]:
        return self.graph.items

    @cached_property
    def dim(self) -> int:
        return self.graph.tails.size

    def _restricted(self, changes: dict[str, Any], is_open: Flags) -> tuple[Problem, Ints] | None:
        edges = np.flatnonzero(is_open)
        return self._remade(edges=self.graph.among(edges), **changes), edges

    def _extended(self, items: Any) -> Problem:
        more = as_graph([str(item) for item in items])
        if more.directed != self.graph.directed:
            form = "a->b" if self.graph.directed else "a--b"
            raise InputError(f"Write the new edge {quoted(more.items[0])} as the others are written, as {form}.")
        return self._remade(edges=self.graph.joined(more))

    def _using(self, edges: Ints, answer: Any = None, ratio: float | None = None) -> Solution:
        """The solution that uses each edge as often as it is listed. The answer is by default the edges' names."""
        answer = self.graph.named(np.sort(edges)) if answer is None else answer
        return Solution(np.bincount(edges, minlength=self.dim).astype(float), answer=answer, ratio=ratio)

    def _read_route(self, given: list[Any] | dict[Any, Any], *, is_circuit: bool) -> ReadAnswer | None:
        """A list of stops. A circuit goes back to its first, whether or not that is given again."""
        if (stops := self.graph.nodes_listed(given)) is None:
            return None
        if is_circuit and stops[0] != stops[-1]:
            stops = np.append(stops, stops[0])
        return ReadAnswer(list(self.graph.named(self.graph.edges_along(stops))), self._nodes(stops))

    def _nodes(self, numbers: Iterable[int]) -> list[Any]:
        return [self.graph.nodes[number] for number in numbers]


def checked_search(effort: int, seed: int = 0) -> tuple[int, int]:
    """The effort and the seed of a local search."""
    # The compiled generator takes 32 bits.
    return whole_number("effort", effort, least=0, most=MAX_EFFORT), whole_number("seed", seed, least=0) % 2**32


def unit_free(weights: Floats) -> Floats:
    """Weights of size at most 1, cut to 36 bits: so a search takes the same turns in any unit of cost."""
    fractions, exponents = np.frexp(weights / (np.abs(weights).max(initial=0.0) or 1.0))
    return np.asarray(np.ldexp(np.rint(fractions * 2**36), exponents - 36))


def certified(objective: float, bound: float, proven: float | None = None, *, sense: str = "min") -> float | None:
    """The better of a proven ratio and the one shown by a bound on the optimum. Nine digits are trusted."""
    gap = objective - bound if sense == "min" else bound - objective
    if gap <= 1e-9 * abs(objective):
        return 1.0
    if min(objective, bound) <= 1e-100 * max(objective, bound, 0.0):
        return proven
    better = min if sense == "min" else max
    return float(better(objective / bound, proven or objective / bound))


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
