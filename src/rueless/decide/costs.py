"""One round's costs, from whatever the user holds them in."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.checks import LARGEST_NUMBER
from rueless.core.errors import InputError
from rueless.core.wording import counted, listed, quoted
from rueless.decide.oracle import Oracle


def cost_vector(oracle: Oracle, costs: Any) -> Floats:
    """A fresh vector in the oracle's order of items, or an error that names the item at fault."""
    if hasattr(costs, "keys"):
        labelled = list(costs.items())
        positions = _positions(oracle, costs, [str(name) for name, _ in labelled])
        costs = [labelled[position][1] for position in positions]
    try:
        if np.iscomplexobj(costs):
            raise TypeError("they are complex")
        vector = np.ma.filled(costs, np.nan) if np.ma.isMaskedArray(costs) else costs
        vector = np.array(vector, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Costs must be real numbers, one for each item: {error}.") from error
    if vector.shape != (oracle.dim,):
        got = "one number" if vector.ndim == 0 else f"shape {vector.shape}"
        raise InputError(f"Expected {counted(oracle.dim, 'cost')}, one for each item, but got {got}.")
    fault = first_fault(oracle, vector)
    if fault is not None:
        raise InputError(fault.message)
    return vector


class Fault(NamedTuple):
    round: int
    item: int
    message: str


def first_fault(oracle: Oracle, costs: Floats, *, may_be_missing: bool = False) -> Fault | None:
    """The first cost that the oracle cannot take, in one round's costs or in many rounds'."""
    least = 0.0 if oracle.domain == "nonnegative" else -LARGEST_NUMBER
    fine = (costs >= least) & (costs <= LARGEST_NUMBER)
    if may_be_missing:
        fine |= np.isnan(costs)
    if fine.all():
        return None
    row, position = divmod(int(fine.argmin()), oracle.dim)
    value = costs.flat[row * oracle.dim + position]
    item = position if oracle.items is None else quoted(oracle.items[position])
    if np.isnan(value):
        cause = "is missing. Full feedback takes every item's cost: give its last known one"
    elif abs(value) > LARGEST_NUMBER:
        cause = f"is {value:g}. Give a finite cost, at most {LARGEST_NUMBER:g} in size"
    else:
        cause = (
            f"is {value:g}, but this solver takes no negative weight. Correct the cost or, if the "
            "solver is your own and takes any sign, set its domain to 'any'"
        )
    return Fault(row, position, f"The cost of item {item} {cause}.")


def match_items(wanted: Sequence[str], given: Sequence[str]) -> list[int]:
    """Where in ``given`` each wanted name stands. Both must hold the same names, once each."""
    place = {name: position for position, name in enumerate(given)}
    known = set(wanted)
    faults = {
        "given twice": [name for name, count in Counter(given).items() if count > 1],
        "without a cost": [name for name in wanted if name not in place],
        "unknown to the solver": [name for name in given if name not in known],
    }
    found = [f"items {fault}: {listed(names, most=4)}" for fault, names in faults.items() if names]
    if found:
        raise InputError(f"Costs are matched to items by name, and there are {'; '.join(found)}.")
    return [place[name] for name in wanted]


def _positions(oracle: Oracle, costs: Any, names: list[str]) -> Sequence[int]:
    numbered = [str(position) for position in range(len(names))]
    is_series = hasattr(costs, "index")
    if oracle.items is not None:
        # A series made from a bare list has labels 0, 1, 2, ..., which name nothing.
        if is_series and names == numbered and set(names).isdisjoint(oracle.items):
            return range(len(names))
        return match_items(oracle.items, names)
    if set(names) == set(numbered):
        return match_items(numbered, names)
    if is_series:
        return range(len(names))
    raise InputError("These costs have names, but the items have none. Give the Oracle items=, or pass a list.")
