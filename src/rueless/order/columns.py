"""A user's array or data frame, as named columns of numbers or of text."""

from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from rueless.core.arrays import TEXT, Floats, Texts
from rueless.core.cells import BadCell, Notation, as_numbers, within_range
from rueless.core.errors import InputError
from rueless.core.wording import quoted


class Column(NamedTuple):
    """Numbers with NaN for missing cells, or trimmed text."""

    name: str
    values: Floats | Texts


def columns_of(table: Any) -> list[Column]:
    if isinstance(table, dict):
        columns = [_typed(str(name), as_array(values, "X")) for name, values in table.items()]
        if len({column.values.shape for column in columns}) > 1 or any(c.values.ndim != 1 for c in columns):
            raise InputError("Each column of X must be a list with one value a row, all of one length.")
        return columns
    try:
        frame = nw.from_native(table, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"Each column of X needs its own name. {error}") from error
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, nw.DataFrame):
        return [_from_series(frame.get_column(name)) for name in frame.columns]
    array = as_array(table, "X")
    if array.ndim != 2:
        mend = " For one feature, pass X.reshape(-1, 1)." if array.ndim == 1 else ""
        raise InputError(
            f"X must be a data frame or a dense array of rows and columns, but this {type(table).__name__} "
            f"has shape {array.shape}.{mend}"
        )
    return [_typed(str(position), array[:, position]) for position in range(array.shape[1])]


def as_array(values: Any, name: str) -> np.ndarray[Any, Any]:
    if np.ma.isMaskedArray(values):
        return np.where(np.ma.getmaskarray(values), None, values)  # type: ignore[call-overload, no-any-return]
    try:
        return np.asarray(values)
    except ValueError as error:
        raise InputError(f"The rows of {name} differ in length. Write a missing cell as None or NaN.") from error


def as_text(values: np.ndarray[Any, Any]) -> Texts:
    cells = ["" if value is None else str(value).strip() for value in values.ravel().tolist()]
    return np.array(cells, dtype=TEXT).reshape(values.shape)


def _from_series(series: nw.Series[Any]) -> Column:
    name, dtype = str(series.name), series.dtype
    if dtype.is_numeric():
        return _typed(name, series.cast(nw.Float64).to_numpy())
    if dtype in (nw.Date, nw.Datetime):
        return _typed(name, series.dt.timestamp("ms").cast(nw.Float64).to_numpy() / 1e3)
    if dtype == nw.Duration:
        return _typed(name, series.dt.total_milliseconds().cast(nw.Float64).to_numpy() / 1e3)
    if dtype.is_nested():
        raise InputError(f"Column {quoted(name)} holds lists or records. Give each of their parts its own column.")
    cells = as_text(np.where(series.is_null().to_numpy(), None, series.to_numpy()))  # type: ignore[call-overload]
    return Column(name, cells) if dtype in (nw.Categorical, nw.Enum) else _typed(name, cells)


def _typed(name: str, values: np.ndarray[Any, Any]) -> Column:
    if values.dtype.kind == "c":
        raise InputError(f"Column {quoted(name)} holds complex numbers. Give real ones.")
    try:
        if values.dtype.kind in "biuf":
            return Column(name, within_range(values.astype(np.float64, copy=False)))
        if values.dtype.kind in "mM":
            origin = np.zeros((), values.dtype)
            return Column(name, (values - origin) / np.timedelta64(1, "s"))
        cells = as_text(values)
        numbers = as_numbers(cells, Notation())
    except BadCell as bad:
        cause = bad.cause
        if values.dtype.kind not in "biuf":
            cause = (
                f"{quoted(values[bad.position])} is not a plain, finite number, though most of the column is. "
                "Correct the cell or, if these are categories, give the column a categorical type"
            )
        raise InputError(f"X, row {bad.position}, column {quoted(name)}: {cause}.") from None
    return Column(name, cells if numbers is None else numbers)
