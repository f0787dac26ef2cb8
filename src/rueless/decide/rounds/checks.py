"""Checking what an ask is given."""

import math
from collections.abc import Collection, Iterable
from datetime import date, datetime, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.checks import LARGEST_NUMBER, name_key, without_point
from rueless.core.errors import InputError
from rueless.core.times import iso_moment
from rueless.core.wording import check_unicode, quoted
from rueless.decide.rounds.costs import hint_vector, in_item_order
from rueless.decide.rounds.feature_watch import FeatureWatch
from rueless.decide.rounds.inputs import Feature, RoundInputs
from rueless.decide.rounds.requests import checked_request, closed_positions
from rueless.decide.solving.oracle import Oracle

MAX_FEATURES = 100


def checked_inputs(oracle: Oracle, given: RoundInputs, watch: FeatureWatch) -> RoundInputs:
    """Check what an ask was given, and return it as plain data with the items in the oracle's order.

    Features and their categories get the spelling that they had in the earlier rounds, which ``watch`` has seen.
    """
    if not given.given():
        return given
    return RoundInputs(
        hint=None if given.hint is None else hint_vector(oracle, given.hint),
        time=None if given.time is None else checked_moment(given.time).isoformat(),
        features=None if given.features is None else _checked_features(oracle, given.features, watch),
        request=checked_request(given.request),
        closed=closed_positions(oracle, given.closed),
    )


def checked_moment(time: object) -> datetime:
    """A date, a datetime or ISO 8601 text, as a datetime."""
    moment = time.astype("M8[us]").item() if isinstance(time, np.datetime64) else time
    text = moment.isoformat() if isinstance(moment, date) else moment
    if isinstance(text, str) and (parsed := iso_moment(text.strip())):
        if not 1 < parsed.year < 9999:
            raise InputError(f"The date {quoted(time)} is out of range. For a round without a date, use a word.")
        return parsed
    raise InputError(
        f"The time {quoted(time)} is not a date. Give a date, a datetime, or text such as 2026-03-04 or "
        "2026-03-04T08:00+01:00."
    )


def _checked_features(oracle: Oracle, features: Any, watch: FeatureWatch) -> dict[str, Feature] | None:
    if not hasattr(features, "items") or hasattr(features, "columns"):
        raise InputError(
            "features must give each feature's name and its value, as in {'rain': 4.0, 'load': [3, 1, 2]}, not be "
            f"a {type(features).__name__}."
        )
    checked: dict[str, Feature] = {}
    spellings = feature_names([name for name, _ in features.items() if isinstance(name, str)], watch)
    for given, value in features.items():
        if not isinstance(given, str) or not given.strip() or (name := spellings[given]) in checked:
            raise InputError(f"Each feature needs a name of its own, as text, and {quoted(given)} is not one.")
        check_unicode(name)
        try:
            value = _feature(oracle, value, watch.are_categories.get(name))
        except InputError as error:
            raise InputError(f"The feature {quoted(name)} cannot be used. {error}") from None
        checked[name] = _with_known_categories(value, watch.categories.get(name, ()))
    if len(checked.keys() | watch.are_categories.keys()) > MAX_FEATURES:
        raise InputError(
            f"A run takes at most {MAX_FEATURES} features. A feature that differs from item to item is one feature, "
            "with a value for each item."
        )
    return checked or None


def feature_names(given: Collection[str], watch: FeatureWatch) -> dict[str, str]:
    """The run's own name for each of a round's features. Two that one round has side by side stay two."""
    known = {name_key(name): name for name in watch.sizes if name not in given}
    return {name: name if name in watch.sizes else known.pop(name_key(name), name) for name in given}


def _with_known_categories(value: Feature, known: Iterable[str]) -> Feature:
    """Letter case and spacing do not count in a category, as they do not in an item's name."""
    if not isinstance(value, str | tuple):
        return value
    first = {name_key(word): word for word in sorted(known)}
    if isinstance(value, str):
        return first.get(name_key(value), value)
    spellings = {word: word and first.setdefault(name_key(word), word) for word in dict.fromkeys(value)}
    return tuple(map(spellings.__getitem__, value))


def _feature(oracle: Oracle, value: Any, is_category: bool | None) -> Feature:
    values = in_item_order(oracle, value, is_partial=True)
    if not (isinstance(values, list | tuple) or np.ndim(values)):
        cell = _cell(values[()] if isinstance(values, np.ndarray) else values)
        if isinstance(cell, str) and is_category is False:
            raise InputError(f"It has been a number so far, and is now {quoted(cell)}. Give a number, or None.")
        return (_category(cell) or math.nan) if is_category else cell
    if len(values) != oracle.dim:
        raise InputError(
            f"It has {len(values):,} values. Give one for the whole round, or one for each of the {oracle.dim:,} items."
        )
    return checked_values(values, is_category)


def checked_values(values: Any, is_category: bool | None = None) -> Floats | tuple[str | None, ...]:
    """Several values of one feature, as numbers with NaN or as categories with None where they are missing."""
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "biuf" and not is_category:
        _cell(np.fmax.reduce(np.abs(numbers := values.astype(np.float64))))
        return numbers
    cells = [_cell(each) for each in values]
    words = [cell for cell in cells if isinstance(cell, str)]
    if not (words or is_category):
        return np.array(cells, dtype=np.float64)
    if not is_category and (is_category is False or any(type(cell) is float and cell == cell for cell in cells)):
        raise InputError(f"It has the word {quoted(words[0])} among numbers. Give a number in its place, or None.")
    return tuple(map(_category, cells))


def _cell(value: Any) -> float | str:
    """A number or a category. NaN stands for a missing value of either kind."""
    if isinstance(value, str):
        check_unicode(value)
        return str(value.strip()) or math.nan
    if value is None or value is np.ma.masked or type(value).__name__ in ("NAType", "NaTType"):
        return math.nan
    if isinstance(value, timedelta | np.timedelta64):
        return float(value / (timedelta(seconds=1) if isinstance(value, timedelta) else np.timedelta64(1, "s")))
    if not isinstance(value, Real | Decimal | np.bool_):
        raise InputError(f"It holds {quoted(value)}, which is neither a number nor a category as text.")
    if value == value and not -LARGEST_NUMBER <= value <= LARGEST_NUMBER:  # type: ignore[operator]
        raise InputError(f"It holds {quoted(value)}. Give a finite number, or None where it is not known.")
    return float(value)


def _category(cell: float | str) -> str | None:
    return cell if isinstance(cell, str) else None if math.isnan(cell) else without_point(str(cell))
