"""Checks on what users give for each row of a pool."""

from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_pandas_series

from rueless.core.arrays import Flags, Floats
from rueless.core.cells import USUAL_MARKERS, BadCell, NumberNotation, as_numbers, within_range
from rueless.core.errors import InputError
from rueless.core.times import as_durations, seconds_of
from rueless.core.wording import quoted
from rueless.order.features.columns import as_array, as_text


def one_for_each_row(given: Any, rows: int, name: str) -> np.ndarray[Any, Any]:
    # numpy would turn a list of words and NaN into text, and one of bools and NaN into numbers.
    values = as_array(np.array(given, dtype=object) if isinstance(given, list | tuple) else given, name)
    if values.shape not in ((rows,), (rows, 1)):
        raise InputError(f"{name} must hold one value for each of the {rows:,} rows, but has shape {values.shape}.")
    return values.ravel()


def check_aligned(X: Any, **given: Any) -> None:
    """Refuse a series with the index of X in another order, which pandas and numpy would match differently."""
    rows = X.index if is_pandas_dataframe(X) else None
    for name, series in given.items():
        if rows is None or not (is_pandas_series(series) or is_pandas_dataframe(series)) or series.index.equals(rows):
            continue
        if len(series) == len(rows) and series.index.isin(rows).all():
            raise InputError(
                f"{name} has the index of X in another order. Pass {name}.loc[X.index] to match them by index, "
                f"or {name}.to_numpy() to match them by position."
            )


def column_of_numbers(given: Any, rows: int, name: str, mend: str) -> Floats:
    values = one_for_each_row(given, rows, name)
    try:
        if values.dtype.kind in "biuf":
            return within_range(values.astype(float))
        if values.dtype.kind == "m":
            return seconds_of(values)
        cells = np.fromiter((int(each) if isinstance(each, bool | np.bool_) else each for each in values), object)
        found = as_numbers(texts := as_text(cells, name), NumberNotation())
    except BadCell as bad:
        raise InputError(
            f"{name}, row {bad.position}: {quoted(values[bad.position])} is not a plain, finite number."
        ) from None
    if found is None and (found := as_durations(texts)) is None:
        word = next(text for text in texts.tolist() if text not in USUAL_MARKERS)
        raise InputError(f"{name} holds text, such as {quoted(word)}. {mend}.")
    return found


def checked_weights(given: Any, rows: int) -> Floats:
    if given is None:
        return np.ones(rows)
    weights = column_of_numbers(given, rows, "weights", "Give each row a number")
    if (bad := np.flatnonzero(~(weights >= 0))).size:
        raise InputError(f"weights, row {bad[0]}: a weight must be a number of at least 0, not {weights[bad[0]]:g}.")
    return weights


def checked_flags(given: Any, rows: int, name: str) -> Flags:
    if given is None:
        return np.zeros(rows, dtype=bool)
    flags = one_for_each_row(as_array(given, name), rows, name)
    if flags.dtype.kind != "b":
        raise InputError(f"{name} must be True or False for each row.")
    return flags
