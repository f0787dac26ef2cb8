"""How a user describes a solver."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rueless.core.checks import one_of, positive_number, whole_number
from rueless.core.errors import InputError
from rueless.core.wording import listed
from rueless.decide.geometry.cones import Cone, Orthant

MAX_ITEMS = 10_000_000
_DOMAINS = {"nonnegative": Orthant(1), "any": Orthant(0)}


@dataclass(frozen=True, eq=False)
class Solution:
    """A solver's answer, where a bare vector says too little.

    Args:
        vector: How much of each item the solution uses. It may be one of scipy's sparse arrays.
        answer: Your own form of the solution. It comes back as ``Decision.solution``.
        ratio: The ratio that holds for this call, where it differs from the oracle's.
    """

    vector: ArrayLike
    _: KW_ONLY
    answer: Any = None
    ratio: float | None = None


class Oracle:
    """A solver, exact or approximate, and what it promises.

    Args:
        solve: Takes one weight per item. Returns the vector of a solution whose total weight is
            least (for ``sense="max"``, most) or nearly so, or a `Solution`.
        dim: The number of items. Not needed beside ``items``.
        items: The items' names. Costs given as a mapping or a labelled series are matched to them.
        ratio: The solver's objective is never worse than this times the optimum: 1 if exact, more
            when minimising, less when maximising. Without it everything runs, but no bound is reported.
        sense: ``"min"`` for costs, ``"max"`` for payoffs.
        domain: ``"nonnegative"``, ``"any"``, or a cone from `rueless.research`. The solver sees no weight
            outside it.
        radius: The largest Euclidean norm of a solution. With it, the reported bound also holds
            against the true optimum.
        improper: In place of a ratio: the answer is at least as good as every point of a comparison set
            that the solver need not return from. ``radius`` must then cover that set too, and the bound
            limits the regret against it.
        takes_request: Call ``solve(weights, request)``, where ``request`` is a dict of what the round asks for. Any
            closed items are listed under its key ``"closed"``. To refuse a request, raise `InputError`.
        takes_forecast: Also pass ``forecast=``, each item's expected cost in your own units, for a constraint such as
            the length of a shift. The weights may be lower, to explore. Until a cost is known, the forecast is the hint
            or else 0. Only fresh answers are then played, and no bound is reported.

    Example:
        >>> cheapest = Oracle(lambda weights: np.eye(3)[weights.argmin()], dim=3, ratio=1)
    """

    def __init__(
        self,
        solve: Callable[..., ArrayLike | Solution],
        *,
        dim: int | None = None,
        items: Iterable[object] | None = None,
        ratio: float | None = None,
        sense: str = "min",
        domain: str | Cone = "nonnegative",
        radius: float | None = None,
        improper: bool = False,
        takes_request: bool = False,
        takes_forecast: bool = False,
    ) -> None:
        if not callable(solve):
            raise InputError(f"solve must be a function of the weights, not a {type(solve).__name__}.")
        self.solve, self.takes_request, self.takes_forecast = solve, bool(takes_request), bool(takes_forecast)
        self.items = None if items is None else item_names(items)
        if self.items is None and dim is None:
            raise InputError("Say how many items there are: give dim=, or their names as items=.")
        if self.items is not None and dim is not None and dim != len(self.items):
            raise InputError(f"dim is {dim}, but items has {len(self.items)} names. Give only one of them.")
        size = dim if self.items is None else len(self.items)
        self.dim = whole_number("The number of items", size, least=1, most=MAX_ITEMS)
        self.sense = one_of("sense", sense, ("min", "max"))
        self.domain = domain if isinstance(domain, Cone) else one_of("domain", domain, list(_DOMAINS))
        if isinstance(domain, Cone) and (size := np.size(domain.interior(self.dim))) != self.dim:
            raise InputError(f"The domain is a cone in {size:,} dimensions, but there are {self.dim:,} items.")
        self.improper = bool(improper)
        if improper and ratio not in (None, 1):
            raise InputError("An improper oracle has no ratio. Scale its comparison set instead.")
        ratio = 1 if improper else ratio
        self.ratio = None if ratio is None else checked_ratio(ratio, self.sense)
        self.radius = None if radius is None else positive_number("radius", radius)

    def __repr__(self) -> str:
        return (
            f"Oracle({solver_name(self)}, dim={self.dim}, ratio={self.ratio}, "
            f"sense={self.sense!r}, domain={self.domain!r}, radius={self.radius})"
        )


def item_names(items: Iterable[object]) -> tuple[str, ...]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise InputError(f"items must be a list of names, not {items!r}.")
    names = tuple(str(item) for item in items)
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise InputError(f"Each item needs its own name, but these repeat: {listed(repeated)}.")
    return names


def checked_ratio(ratio: object, sense: str) -> float:
    value = positive_number("ratio", ratio)
    if sense == "min" and value < 1:
        raise InputError(f"A minimising solver's ratio is at least 1, not {value:g}. Did you mean sense 'max'?")
    if sense == "max" and value > 1:
        raise InputError(f"A maximising solver's ratio is at most 1, not {value:g}. Did you mean {1 / value:g}?")
    return value


def solver_name(oracle: Oracle) -> str:
    return getattr(oracle.solve, "__qualname__", type(oracle.solve).__name__)


def weight_cone(oracle: Oracle) -> Cone:
    return oracle.domain if isinstance(oracle.domain, Cone) else _DOMAINS[oracle.domain]


def loss_cone(oracle: Oracle) -> Cone:
    return weight_cone(oracle) if oracle.sense == "min" else -weight_cone(oracle)


def checked_oracle(oracle: object) -> Oracle:
    if not isinstance(oracle, Oracle):
        raise InputError(
            f"Expected an Oracle, not a {type(oracle).__name__}. Pass problem.oracle(), or wrap your "
            "function: rueless.Oracle(solve, dim=...)."
        )
    return oracle


def loss_sign(oracle: Oracle) -> int:
    """Multiplies the user's numbers into losses, and back."""
    return 1 if oracle.sense == "min" else -1
