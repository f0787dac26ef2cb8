"""Making room for items that are added while a run goes on."""

import copy
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from rueless.core.checks import whole_number
from rueless.core.edge_names import item_key
from rueless.core.errors import InputError
from rueless.core.wording import check_unicode, quoted
from rueless.decide.geometry.cones import Cone
from rueless.decide.solving.oracle import MAX_ITEMS, Oracle, item_names
from rueless.decide.solving.variant import FlexibleSolver

if TYPE_CHECKING:
    from rueless.decide.learner import Setting

State = TypeVar("State")


class Widening(ABC):
    """A learner or forecaster that can take more items, and keeps what it has learnt of the others."""

    @abstractmethod
    def widened(self, setting: "Setting") -> Self:
        """The same state for the items of ``setting``, of which the new ones come last."""


def widened(state: State, setting: "Setting") -> State:
    if not isinstance(state, Widening):
        raise InputError(
            "This run's policy cannot take new items. The policies auto, forecast, mirror, last, average, ewma and "
            "seasonal can."
        )
    return state.widened(setting)


def padded(values: NDArray[Any], dim: int, fill: Any = None) -> NDArray[Any]:
    """The array lengthened to ``dim`` along its last axis. By default a new entry is the median of the others."""
    more = np.empty((*values.shape[:-1], dim - values.shape[-1]), values.dtype)
    more[...] = np.median(values, axis=-1, keepdims=True) if fill is None else fill
    return np.concatenate([values, more], axis=-1)


def held_items(items: Any) -> Any:
    """New items as a dict or a list, which can be read twice. Text stays as it is, to be refused later."""
    if hasattr(items, "keys"):
        return dict(items)
    return items if isinstance(items, str) else list(items)


def with_items(oracle: Oracle, items: Any) -> Oracle:
    """A copy of the oracle that has these items too, after its own."""
    names = new_names(oracle, items)
    if isinstance(oracle.solve, FlexibleSolver):
        return oracle.solve.with_items(oracle, items)
    return renamed(oracle, names)


def new_names(oracle: Oracle, items: Any) -> tuple[str, ...]:
    """The names of the items to add, once checked against those that the oracle has."""
    if oracle.items is None or isinstance(oracle.domain, Cone):
        raise InputError("Items can be added only where they have names, and the solver's domain is not a cone.")
    names, known = item_names(items), set(map(item_key, oracle.items))
    check_unicode("".join(names))
    if not names or not all(name.strip() for name in names):
        raise InputError("Give each new item a name.")
    for name in names:
        if item_key(name) in known:
            raise InputError(f"There is an item {quoted(name)} already. Leave it out, or give it another name.")
        known.add(item_key(name))
    whole_number("The number of items", oracle.dim + len(names), least=1, most=MAX_ITEMS)
    return names


def renamed(oracle: Oracle, names: tuple[str, ...]) -> Oracle:
    """A copy of the oracle with these names added to its items, and with the same solver and promises."""
    grown = copy.copy(oracle)
    grown.items, grown.dim = (*(oracle.items or ()), *names), oracle.dim + len(names)
    return grown
