"""A solution that the user gives: what their own rule would do, or what was really played."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from rueless.core.arrays import Floats, real_array
from rueless.core.checks import LARGEST_NUMBER
from rueless.core.errors import InputError
from rueless.core.json_values import as_json
from rueless.core.notes import led_by
from rueless.core.wording import counted, quoted
from rueless.decide.rounds.requests import positions_of
from rueless.decide.solving.mixture import Point
from rueless.decide.solving.oracle import Oracle, Solution
from rueless.decide.solving.variant import FlexibleSolver, Variant, posed

_FORMS = "Give a list of items, their amounts by name, or a vector with an amount for each item"


def checked_current(oracle: Oracle, given: Any, variant: Variant) -> Point:
    """The decision of the user's own rule. It may be played, so it must be one that the round allows."""
    # A request that cannot be met is no fault of the rule's.
    posed(oracle, variant)
    try:
        return _allowed(oracle, _read(oracle, given, variant), variant)
    except InputError as error:
        raise InputError(led_by("Your own rule's decision, current, cannot be used. ", error)) from None


def override_of(oracle: Oracle, given: Any, decision: Point, variant: Variant) -> Point | None:
    """What was really played, unless that was the decision. It has happened, so it need not have been allowed."""
    # Only this way can the answer of the user's own solver be known, since its form is theirs.
    is_answer = decision.answer is not None and not isinstance(given, Point) and _are_equal(given, decision.answer)
    if given is None or is_answer:
        return None
    try:
        played = _read(oracle, given, variant)
    except InputError as error:
        raise InputError(led_by("What was played cannot be read. ", error)) from None
    return None if played.is_like(decision) else played


def solution_given(oracle: Oracle, given: Any) -> Point:
    """What was played in a round that nobody asked about."""
    return _read(oracle, given, Variant(oracle.dim))


def _are_equal(given: Any, answer: Any) -> bool:
    return bool(as_json(given) == as_json(answer))


def _read(oracle: Oracle, given: Any, variant: Variant) -> Point:
    if isinstance(given, Point):
        return given.widened(oracle.dim)
    if isinstance(given, Solution) or hasattr(given, "solution"):
        return Point.of(_vector(oracle, given.vector, variant), getattr(given, "answer", None))
    if hasattr(given, "toarray"):
        return Point.of(_vector(oracle, given.toarray(), variant))
    if hasattr(given, "columns"):
        raise InputError("This is a table. Give one round's row of it.")
    if hasattr(given, "keys") and not _is_bare_series(oracle, given):
        return _by_name(oracle, dict(given.items()))
    if not isinstance(given, Iterable | Integral):
        raise InputError(f"{_FORMS}, not {quoted(given)}.")
    if isinstance(given, np.ndarray) and given.ndim != 1:
        return Point.of(_vector(oracle, given, variant))
    values = [given] if isinstance(given, str | Integral) else list(given)
    if not values or not all(isinstance(each, Real | np.bool_) for each in values):
        return _by_name(oracle, values)
    return _numbers(oracle, values, variant)


def _is_bare_series(oracle: Oracle, given: Any) -> bool:
    """One whose labels only count from 0, like a column of names taken from a table."""
    labels = list(map(str, getattr(given, "index", [None])))
    return labels == list(map(str, range(len(labels)))) and set(labels).isdisjoint(oracle.items or ())


def _numbers(oracle: Oracle, values: list[Any], variant: Variant) -> Point:
    """Numbers are a vector, unless they are whole ones that name items or nodes."""
    are_whole = all(isinstance(each, Integral) and not isinstance(each, bool) for each in values)
    could_be_names, named = are_whole and _own_names(oracle) is not None, None
    if could_be_names and len(values) not in (oracle.dim, variant.dim):
        try:
            return _by_name(oracle, values)
        except InputError as error:
            raise InputError(f"{error} If this is a vector, it needs {counted(oracle.dim, 'number')}.") from None
    # A list of names repeats none but, in a circuit, its first.
    if could_be_names and len(set(values[1:])) == len(values) - 1:
        with suppress(InputError):
            named = _by_name(oracle, values)
    vector = Point.of(_vector(oracle, values, variant))
    if named is None or named.is_like(vector):
        return vector
    if len(allowed := [each for each in (vector, named) if _is_allowed(oracle, each, variant)]) != 1:
        raise InputError(f"{quoted(values)} could be a vector or a list of names. Give the amounts by name.")
    return allowed[0]


def _vector(oracle: Oracle, given: Any, variant: Variant) -> Floats:
    vector = real_array("A vector", given).ravel()
    if vector.size not in (oracle.dim, variant.dim):
        raise InputError(f"It has {counted(vector.size, 'number')}, and there are {oracle.dim:,} items. {_FORMS}.")
    if not (is_finite := np.abs(vector) <= LARGEST_NUMBER).all():
        name = quoted(_names(oracle)[int(is_finite.argmin())])
        raise InputError(f"The amount of {name} is {vector[~is_finite][0]:g}. Give a finite one, or 0 for none.")
    return np.pad(vector, (0, oracle.dim - vector.size))


def _by_name(oracle: Oracle, given: dict[Any, Any] | list[Any]) -> Point:
    """Amounts by name, a list that names an item once for each unit, or a built-in problem's own form of answer."""
    answer = None
    if isinstance(oracle.solve, FlexibleSolver) and (read := oracle.solve.read_answer(given)) is not None:
        given, answer = read
    positions, vector = positions_of(_names(oracle), given), np.zeros(oracle.dim)
    if isinstance(given, dict):
        if twice := [position for position, count in Counter(positions).items() if count > 1]:
            raise InputError(f"The item {quoted(_names(oracle)[twice[0]])} is named twice. Give it one amount.")
        if wrong := [name for name, each in given.items() if isinstance(each, str) or np.ndim(each) or each is None]:
            raise InputError(f"The amount of {quoted(wrong[0])} must be a number, not {quoted(given[wrong[0]])}.")
    np.add.at(vector, positions, real_array("The amounts", list(given.values())) if isinstance(given, dict) else 1.0)
    return Point.of(_vector(oracle, vector, Variant(oracle.dim)), answer)


def _own_names(oracle: Oracle) -> tuple[str, ...] | None:
    return oracle.items or (oracle.solve.numbering() if isinstance(oracle.solve, FlexibleSolver) else None)


def _names(oracle: Oracle) -> tuple[str, ...]:
    return _own_names(oracle) or tuple(map(str, range(oracle.dim)))


def _allowed(oracle: Oracle, point: Point, variant: Variant) -> Point:
    """The point with its answer, if the round allows it. Only a built-in problem knows more than its closed items."""
    if variant.closed is not None and (closed := np.intersect1d(point.used, variant.closed)).size:
        raise InputError(f"It uses {quoted(_names(oracle)[closed[0]])}, which is closed in this round.")
    if (answer_for := posed(oracle, variant).answer_for) is None:
        return point
    answer = answer_for(point.dense()[: variant.dim])
    return replace(point, answer=answer) if point.answer is None else point


def _is_allowed(oracle: Oracle, point: Point, variant: Variant) -> bool:
    with suppress(InputError):
        _allowed(oracle, point, variant)
        return True
    return False
