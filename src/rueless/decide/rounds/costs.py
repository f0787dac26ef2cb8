"""One round's costs, from whatever the user holds them in."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.checks import LARGEST_NUMBER, without_point
from rueless.core.errors import InputError
from rueless.core.times import seconds_of
from rueless.core.wording import counted, listed, quoted
from rueless.decide.geometry.cones import Cone, Orthant
from rueless.decide.solving.mixture import Point
from rueless.decide.solving.oracle import Oracle, weight_cone
from rueless.decide.solving.variant import Variant, closed_among


def cost_vector(oracle: Oracle, costs: Any, *, may_be_missing: bool = False, closed: Ints | None = None) -> Floats:
    """One round's costs as a new vector in the oracle's order, or an error that names the item at fault.

    A cost that may be missing is then NaN. That of a ``closed`` item always may, and may also be given as infinite.
    """
    checked = vector = item_vector(oracle, costs, is_partial=may_be_missing or closed is not None)
    if closed is not None:
        gaps = closed[~np.isfinite(vector[closed])]
        vector[gaps] = np.nan
        checked = vector.copy()
        checked[gaps] = 0.0
    if fault := first_fault(oracle, checked, may_be_missing=may_be_missing):
        raise InputError(fault.message)
    return vector


def round_costs(oracle: Oracle, costs: Any, played: Ints, variant: Variant, *, is_full: bool) -> Floats:
    """As `cost_vector`, for a round that may have closed items, or may have been asked before items were added.

    The ``played`` items need a cost, even if they were closed. If ``is_full``, so does every open item.
    """
    if variant.dim < oracle.dim and not hasattr(costs, "keys") and np.shape(costs) == (variant.dim,):
        costs = [*costs, *[np.nan] * (oracle.dim - variant.dim)]
    closed = closed_among(oracle.dim, variant)
    vector = cost_vector(oracle, costs, may_be_missing=not is_full, closed=closed if closed.size else None)
    if (unseen := played[np.isnan(vector[played])]).size:
        raise InputError(
            f"Item {_name(oracle, unseen[0])} was played, but its cost is missing. Give every played item's cost, "
            "or leave the ask open until it is known. If something else was done, give that as played."
        )
    return vector


def is_total(costs: Any) -> bool:
    """Whether this is one number, and not a cost for each item."""
    return not hasattr(costs, "keys") and not isinstance(costs, list | tuple) and np.ndim(costs) == 0


def hint_vector(oracle: Oracle, hint: Any) -> Floats:
    """A hint as a vector in the oracle's order. It may leave items out, and may stray outside the domain."""
    try:
        vector = item_vector(oracle, hint, is_partial=True)
    except InputError as error:
        raise InputError(f"The hint is shaped like a round's costs. {error}") from None
    if (beyond := np.flatnonzero(np.abs(vector) > LARGEST_NUMBER)).size:
        raise InputError(f"The hint for item {_name(oracle, beyond[0])} is {vector[beyond[0]]:g}. Give a finite one.")
    return vector


def total_cost(oracle: Oracle, total: Any, played: Point) -> float:
    value = np.asarray(_in_seconds(total))
    if value.shape or not (value.dtype.kind in "iuf" or isinstance(total, Decimal)):
        raise InputError(f"Under total feedback, tell takes one number: what the decision cost. Got {quoted(total)}.")
    if not abs(float(value)) <= LARGEST_NUMBER:
        raise InputError(f"The total is {total}. Give a finite one, or leave the ask open until it is known.")
    if value < 0 and weight_cone(oracle) == Orthant(1) and (played.amounts > 0).all():
        raise InputError(f"The total is {total}, but no cost may be negative in this solver's domain. Correct it.")
    return float(value)


def item_vector(oracle: Oracle, costs: Any, *, is_partial: bool) -> Floats:
    """A number for each item, in the oracle's order. If ``is_partial``, a mapping may leave items out."""
    if type(costs) is np.ndarray and costs.shape == (oracle.dim,) and costs.dtype.kind == "f":
        return costs.astype(np.float64)
    if len(getattr(costs, "shape", ())) == 2 and hasattr(costs, "columns"):
        raise InputError("This is a table. Pass one round at a time, such as one of its rows.")
    costs = in_item_order(oracle, costs, is_partial=is_partial)
    try:
        if np.iscomplexobj(costs):
            raise TypeError("they are complex")
        vector = np.ma.filled(costs.astype(float), np.nan) if np.ma.isMaskedArray(costs) else costs
        vector = np.array(_in_seconds(vector), dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Costs must be real numbers, one for each item: {error}.") from error
    if vector.shape != (oracle.dim,):
        got = "one number" if vector.ndim == 0 else f"shape {vector.shape}"
        message = f"Expected {counted(oracle.dim, 'cost')}, one for each item, but got {got}."
        if is_partial:
            message += " Mark those not seen with NaN, or give a dict by name."
        if vector.ndim == 0:
            message += " For a total alone, use feedback 'total'."
        raise InputError(message)
    return vector


def is_by_position(oracle: Oracle, values: Any) -> bool:
    """Whether these are one value for each item, with nothing but their order to say whose each is."""
    if hasattr(values, "keys"):
        return hasattr(values, "index") and _is_numbered(oracle, [str(name) for name in values.index])
    return not _is_record(oracle, values) and (isinstance(values, list | tuple) or np.ndim(values) > 0)


def _is_record(oracle: Oracle, values: Any) -> bool:
    return hasattr(values, "_asdict") and not set(values._fields).isdisjoint(oracle.items or ())


def _is_numbered(oracle: Oracle, labels: list[str]) -> bool:
    """A series made from a bare list has the labels 0, 1, 2 and so on, which name nothing."""
    return labels == [str(position) for position in range(len(labels))] and set(labels).isdisjoint(oracle.items or ())


def in_item_order(oracle: Oracle, costs: Any, *, is_partial: bool) -> Any:
    """The values of a mapping or a series, as a list in the oracle's order. Anything else is left as it is."""
    if _is_record(oracle, costs):
        costs = costs._asdict()
    if hasattr(costs, "keys"):
        labelled = list((costs.astype(float) if _is_nullable(costs) else costs).items())
        if known := set(oracle.items or ()):
            labelled = [(name if name in known else _as_item(name, known), cost) for name, cost in labelled]
        if is_partial and not (hasattr(costs, "index") and len(labelled) == oracle.dim):
            given = {str(name) for name, _ in labelled}
            labelled += [(name, np.nan) for name in oracle.items or map(str, range(oracle.dim)) if name not in given]
        positions = _positions(oracle, costs, [str(name) for name, _ in labelled])
        costs = [labelled[position][1] for position in positions]
    return costs


def _in_seconds(costs: Any) -> Any:
    """numpy would count a duration in its own unit, which may differ from one to the next."""
    if isinstance(costs, list | tuple) and not {int, float}.issuperset(map(type, costs)):
        return [_in_seconds(cost) for cost in costs]
    if isinstance(costs, timedelta):
        return costs / timedelta(seconds=1)
    return seconds_of(values) if (values := np.asarray(costs)).dtype.kind == "m" else costs


def _as_item(name: object, items: set[str]) -> object:
    """A pair of nodes names the edge between them, as in networkx. So does b--a for a--b, and 1.0 names the item 1."""
    if isinstance(name, str) and (reverse := "--".join(name.split("--")[::-1])) in items:
        return reverse
    if isinstance(name, float) and str(name) not in items:
        return without_point(str(name))
    if not isinstance(name, tuple) or len(name) != 2:
        return name
    spellings = (f"{name[0]}->{name[1]}", f"{name[0]}--{name[1]}", f"{name[1]}--{name[0]}")
    return next((spelling for spelling in spellings if spelling in items), name)


def _is_nullable(series: Any) -> bool:
    """A pandas series of numbers whose gaps are ``pd.NA``, which float() refuses."""
    dtype = getattr(series, "dtype", None)
    return hasattr(dtype, "na_value") and getattr(dtype, "kind", "O") in "iuf"


class BadCost(NamedTuple):
    """A cost that cannot be used: where it stands, and a sentence that says why."""

    round: int
    item: int
    message: str


def first_fault(
    oracle: Oracle, costs: Floats, *, may_be_missing: bool = False, may_be_closed: bool = False
) -> BadCost | None:
    """The first cost that the oracle cannot take, in one round's costs or in many rounds'."""
    if may_be_closed:
        costs = np.where(costs == np.inf, np.nan, costs)
    cone = weight_cone(oracle)
    sign = cone.sign if isinstance(cone, Orthant) else None
    least = 0.0 if sign == 1 else -LARGEST_NUMBER
    fine = (costs >= least) & (costs <= LARGEST_NUMBER)
    if may_be_missing:
        fine |= np.isnan(costs)
    if np.count_nonzero(fine) == fine.size:
        return None if sign in (0, 1) else _outside(cone, costs.reshape(-1, oracle.dim))
    row, position = divmod(int(fine.argmin()), oracle.dim)
    value = costs.flat[row * oracle.dim + position]
    if np.isnan(value):
        cause = "is missing. Full feedback takes every item's cost: give its last known one, or use feedback 'used'"
        cause += ". A live run can also fill it in, with --fill-gaps"
    elif abs(value) > LARGEST_NUMBER:
        cause = f"is {value:g}. Give a finite cost, at most {LARGEST_NUMBER:g} in size"
        if value == np.inf:
            cause += ". An item is closed by naming it in the round's ask"
    else:
        cause = (
            f"is {value:g}, but this solver takes no negative weight. Correct the cost or, if the "
            "solver is your own and takes any sign, set its domain to 'any'"
        )
    return BadCost(row, position, f"The cost of item {_name(oracle, position)} {cause}.")


def _outside(cone: Cone, rounds: Floats) -> BadCost | None:
    whole = np.flatnonzero(~np.isnan(rounds).any(axis=1))
    outside = whole[~cone.contains(rounds[whole])] if whole.size else whole
    message = f"These costs lie outside the solver's domain, the cone {type(cone).__name__}. Correct them."
    return BadCost(int(outside[0]), 0, message) if outside.size else None


def _name(oracle: Oracle, position: int) -> str:
    return str(position) if oracle.items is None else quoted(oracle.items[position])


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
        if is_series and _is_numbered(oracle, names):
            return range(len(names))
        return match_items(oracle.items, names)
    if set(names) == set(numbered):
        return match_items(numbered, names)
    if is_series:
        return range(len(names))
    raise InputError("These costs have names, but the items have none. Give the Oracle items=, or pass a list.")
