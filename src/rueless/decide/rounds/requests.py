"""Checking a round's request and its closed items."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from rueless.core.arrays import Ints
from rueless.core.checks import without_point
from rueless.core.edge_names import edge_name, has_directions, item_key
from rueless.core.errors import InputError
from rueless.core.notes import Note
from rueless.core.wording import check_unicode, choices, quoted
from rueless.decide.solving.oracle import Oracle

_DEEPEST = 20


def checked_request(request: Any) -> dict[str, Any] | None:
    """A request as plain JSON data, with one spelling for equal values. None if it asks for nothing."""
    if request is None:
        return None
    if not hasattr(request, "items") or hasattr(request, "columns"):
        raise InputError(f"A request is a mapping, such as {{'from': 'a', 'to': 'b'}}, not {quoted(request)}.")
    checked = {key: value for key, value in _plain(dict(request.items()), _DEEPEST).items() if value is not None}
    if "closed" in checked:
        raise InputError(
            Note("The closed items are no part of the request.", flags="Give them beside it, as closed= or --closed.")
        )
    return checked or None


def _plain(value: Any, depth: int) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if depth < 0:
        raise InputError(f"A request may be nested at most {_DEEPEST} levels deep.")
    if isinstance(value, Mapping):
        return {_plain(str(key), depth): _plain(value[key], depth - 1) for key in sorted(value, key=str)}
    if isinstance(value, list | tuple | range | set | frozenset):
        ordered = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return [_plain(each, depth - 1) for each in ordered]
    if isinstance(value, str):
        check_unicode(value)
        return str(value)
    if isinstance(value, float) and math.isfinite(value):
        return int(value) if value.is_integer() and abs(value) < 2**53 else float(value)
    if value is None or type(value) in (bool, int):
        return value
    raise InputError(
        f"A request holds text, finite numbers, lists and mappings, and {quoted(value)} is none of those. For a limit "
        "that does not exist, give None."
    )


def closed_positions(oracle: Oracle, closed: Any) -> Ints | None:
    """The closed items' positions, from names, pairs of nodes, flags or, where items have no names, positions."""
    if closed is None:
        return None
    if isinstance(closed, np.ndarray) and closed.dtype == bool and closed.shape == (oracle.dim,):
        positions = np.flatnonzero(closed)
    elif isinstance(closed, Mapping) or not isinstance(closed, Iterable):
        raise InputError(f"closed must be a list of items, not {quoted(closed)}.")
    elif (given := [closed] if isinstance(closed, str) else list(closed)) and all(
        isinstance(each, bool | np.bool_) for each in given
    ):
        if len(given) != oracle.dim or hasattr(closed, "keys"):
            raise InputError(f"Give closed as a list of items, or as a plain array of {oracle.dim:,} flags.")
        positions = np.flatnonzero(given)
    else:
        positions = np.unique(positions_of(oracle.items or tuple(map(str, range(oracle.dim))), given, " to close"))
    return positions if positions.size else None


def positions_of(names: Sequence[str], given: Iterable[Any], purpose: str = "") -> Ints:
    """Where each given item stands among the names. A pair of nodes names the edge between them."""
    exact, alike, found = {name: place for place, name in enumerate(names)}, dict[str, int](), []
    for each in given:
        name = str(each)
        if name not in exact:
            if isinstance(each, tuple | list) and len(each) == 2:
                name = edge_name(each[0], each[1], has_directions(names))
            alike = alike or {item_key(item): place for item, place in exact.items()}
        if (place := exact.get(name, alike.get(item_key(without_point(name))) if alike else None)) is None:
            is_position = isinstance(each, Integral) and not names[0].isdecimal()
            hint = "Give an item by its name." if is_position else choices(name, names)
            raise InputError(f"There is no item {quoted(name)}{purpose}. {hint}")
        found.append(place)
    return np.array(found, dtype=np.intp)
