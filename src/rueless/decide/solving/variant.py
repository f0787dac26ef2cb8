"""The problem as one round's request and closed items make it, and how that is put to a solver."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.checks import LARGEST_NUMBER
from rueless.core.errors import InputError, UnsolvableError
from rueless.decide.geometry.cones import Cone
from rueless.decide.solving.mixture import Point
from rueless.decide.solving.oracle import Oracle, loss_sign, solver_name, weight_cone

MOST_VARIANTS = 100
_MOST_CELLS = 5_000_000
# Times the sum of the open items' weights. Much more would drown those in a solver's tolerances.
_PROHIBITIVE = 1e3
_LEAST_PAYOFF = 1e-9

Kept = TypeVar("Kept")
Request = dict[str, Any] | None


@dataclass(frozen=True, eq=False)
class Variant:
    """Says which solutions a round allows. Only rounds of one variant may share solutions.

    Attributes:
        dim: The number of items that existed in the round. Those added later are closed in it.
        closed: The positions of the closed items, in order.
        is_grown: Whether items had been added since the run began.
        forecast: In a call to a solver that takes one, the expected costs. It is no part of the key.
    """

    dim: int
    request: dict[str, Any] | None = None
    closed: Ints | None = None
    is_grown: bool = False
    forecast: Floats | None = None

    @cached_property
    def key(self) -> str:
        """Text that is equal for equal variants, and empty for the problem as it was first stated."""
        if self.is_plain and not self.is_grown:
            return ""
        text = json.dumps([self.dim, self.request, [] if self.closed is None else self.closed.tolist()], sort_keys=True)
        return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()

    @property
    def is_plain(self) -> bool:
        return self.request is None and self.closed is None


class Posed(NamedTuple):
    """A solver for one variant, which takes the weights alone, with the ratio and the radius that it promises there.

    A built-in problem also has ``answer_for``. It turns a vector into the problem's own form of answer, and raises
    `InputError` for one that the variant does not allow.
    """

    solve: Callable[[Floats], Any]
    dim: int
    ratio: float | None
    radius: float | None
    answer_for: Callable[[Floats], Any] | None = None


class ReadAnswer(NamedTuple):
    """An answer in a problem's own form: its items, as a list or with their amounts, and the answer as we spell it."""

    items: list[Any] | dict[Any, Any]
    answer: Any


class FlexibleSolver(ABC):
    """A solver of ours, which knows how a request, closed items and new items change its problem."""

    @abstractmethod
    def posed(self, oracle: Oracle, variant: Variant) -> Posed:
        """The solver for this variant. It raises `InputError` for a variant that has no solution."""

    @abstractmethod
    def with_items(self, oracle: Oracle, items: Any) -> Oracle:
        """The oracle with more items, which come after its own."""

    def carried_over(self, before: Request, request: Request, override: Point | None) -> dict[str, Any]:
        """What must change in a round's request, for it to follow on from a round that had the request ``before``.

        ``override`` is what was played in that round, if that was not its decision.
        """
        return {}

    def read_answer(self, given: list[Any] | dict[Any, Any]) -> ReadAnswer | None:
        """None unless this is in the problem's own form of answer, such as a route's stops, and not just its items."""
        return None

    def numbering(self) -> tuple[str, ...] | None:
        """What the problem's answers call the items, where the oracle has no names for them."""
        return None


def carried_over(oracle: Oracle, before: Request, request: Request, override: Point | None = None) -> dict[str, Any]:
    return oracle.solve.carried_over(before, request, override) if isinstance(oracle.solve, FlexibleSolver) else {}


def posed(oracle: Oracle, variant: Variant) -> Posed:
    """The oracle's solver as a function of the weights alone, for a round with this request and these closed items."""
    if isinstance(oracle.solve, FlexibleSolver):
        return oracle.solve.posed(oracle, variant)
    if variant.request is not None and not oracle.takes_request:
        raise InputError(
            f"The solver {solver_name(oracle)} takes no request. Give it a second argument named request and, in "
            "Python, make its Oracle with takes_request=True."
        )
    if isinstance(oracle.domain, Cone) and not oracle.takes_request and closed_among(oracle.dim, variant).size:
        raise InputError("A solver whose domain is a cone must take a request, to be told of closed items.")
    return Posed(partial(_own_answer, oracle, variant), oracle.dim, oracle.ratio, oracle.radius)


def forecast_for(oracle: Oracle, variant: Variant, weights: Floats) -> Floats:
    """A fresh copy for the solver. Outside an ask, the weights are a round's real or mean costs, and so serve."""
    forecast = weights if variant.forecast is None else variant.forecast
    return np.pad(forecast, (0, oracle.dim - forecast.size))


def closed_among(dim: int, variant: Variant) -> Ints:
    """The positions of the items that this variant may not use: those closed, and those added since."""
    later = np.arange(variant.dim, dim)
    return later if variant.closed is None else np.append(variant.closed, later)


def request_for(oracle: Oracle, variant: Variant) -> dict[str, Any]:
    """A fresh copy of the request, with any closed items under the key ``closed``."""
    request: dict[str, Any] = json.loads(json.dumps(variant.request or {}))
    if closed := closed_among(oracle.dim, variant).tolist():
        request["closed"] = [oracle.items[item] for item in closed] if oracle.items else closed
    return request


def prohibitive(oracle: Oracle, variant: Variant, weights: Floats) -> Floats:
    """The weights, with one on each closed item that is as bad as the solver's domain allows."""
    weights, closed = np.pad(weights, (0, oracle.dim - weights.size)), closed_among(oracle.dim, variant)
    weights[closed] = 0.0
    weights[closed] = loss_sign(oracle) * min(_PROHIBITIVE * np.abs(weights).sum() or 1.0, LARGEST_NUMBER)
    weights = weight_cone(oracle).project(weights)
    if closed.size and not weights[closed].any():
        # Where no payoff may be negative, an open item that pays nothing must not tie with a closed one.
        weights = np.maximum(weights, _LEAST_PAYOFF * (weights.max() or 1.0))
        weights[closed] = 0.0
    return weights


def most_variants(dim: int) -> int:
    return max(2, min(MOST_VARIANTS, _MOST_CELLS // dim))


def remembering(kept: dict[str, Kept], key: str, value: Kept, most: int = MOST_VARIANTS) -> dict[str, Kept]:
    """A copy of the dict with this value as its newest, and without its oldest if there are too many."""
    others = [pair for pair in kept.items() if pair[0] != key]
    return dict([*others, (key, value)][-most:])


def _own_answer(oracle: Oracle, variant: Variant, weights: Floats) -> Any:
    more = {"forecast": forecast_for(oracle, variant, weights)} if oracle.takes_forecast else {}
    if not oracle.takes_request:
        has_closed = variant.closed is not None or variant.dim < oracle.dim
        return oracle.solve(prohibitive(oracle, variant, weights) if has_closed else weights, **more)
    try:
        return oracle.solve(np.pad(weights, (0, oracle.dim - weights.size)), request_for(oracle, variant), **more)
    except InputError as refusal:
        raise UnsolvableError(f"The solver {solver_name(oracle)} refused the request: {refusal}") from refusal
