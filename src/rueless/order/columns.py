"""A user's array or data frame, as named columns of numbers or of text."""

import re
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from rueless.core.arrays import TEXT, Floats, Texts
from rueless.core.cells import BadCell, Notation, as_numbers, is_missing, within_range
from rueless.core.errors import InputError
from rueless.core.wording import listed, quoted

MAX_CELLS = 200_000_000
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?")


class Column(NamedTuple):
    """Numbers with NaN for missing cells, or trimmed text."""

    name: str
    values: Floats | Texts


def columns_of(table: Any) -> list[Column]:
    if isinstance(table, list) and table and isinstance(table[0], Column):
        return table
    if hasattr(table, "tocsr"):
        check_cells(*table.shape)
        table = table.toarray()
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
        check_cells(*frame.shape)
        return [_from_series(frame.get_column(name)) for name in frame.columns]
    array = as_array(table, "X")
    if array.ndim != 2:
        mend = " For one feature, pass X.reshape(-1, 1), and for one row [X]." if array.ndim == 1 else ""
        raise InputError(
            f"X must be a data frame or an array of rows and columns, but this {type(table).__name__} "
            f"has shape {array.shape}.{mend}"
        )
    check_cells(*array.shape)
    return [_typed(str(position), array[:, position]) for position in range(array.shape[1])]


def appended(columns: list[Column], table: Any) -> list[Column]:
    """The columns with more rows below. They are matched by name or, where either side has none, by position."""
    more, names = columns_of(table), [column.name for column in columns]
    by_name = {column.name: column for column in more}
    positions = list(map(str, range(len(columns))))
    if len(more) == len(columns) and positions in (names, list(by_name)) and set(names) != set(by_name):
        by_name = dict(zip(names, more, strict=True))
    if missing := [name for name in names if name not in by_name]:
        raise InputError(f"The new rows lack the {'columns' if missing[1:] else 'column'} {listed(missing)}.")
    if extra := by_name.keys() - set(names):
        raise InputError(f"The new rows have a column that the pool has not: {listed(sorted(extra))}. Leave it out.")
    return [_joined(column, by_name[column.name].values) for column in columns]


def check_cells(rows: int, width: int) -> None:
    if rows * width > MAX_CELLS:
        raise InputError(
            f"{rows:,} rows by {width:,} features, with one for each category, is past the limit of "
            f"{MAX_CELLS:,} cells. Drop the text columns that have the most values, or split the pool."
        )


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


def _joined(column: Column, more: Floats | Texts) -> Column:
    name, values = column
    if values.dtype.kind == "f" and more.dtype.kind != "f" and not np.isnan(values).all():
        more = _typed(name, more).values
        if more.dtype.kind != "f":
            word = next(text for text in more.tolist() if not is_missing(text))
            raise InputError(f"Column {quoted(name)} holds numbers, but in the new rows it has {quoted(word)}.")
    if values.dtype.kind == more.dtype.kind:
        return Column(name, np.concatenate([values, more]))
    # A few categories, seen alone, can all look like numbers. They take the spelling that the column has.
    words, numbers = (more, values) if values.dtype.kind == "f" else (values, more)
    spellings = {float(text): text for text in set(words.tolist()) if _PLAIN_NUMBER.fullmatch(text)}
    texts = np.array(["" if np.isnan(each) else spellings.get(each, f"{each:.15g}") for each in numbers], dtype=TEXT)
    return Column(name, np.concatenate([texts, words] if numbers is values else [words, texts]))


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
