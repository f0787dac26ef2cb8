"""A user's array or data frame, as named columns of numbers or of text."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple, TypeGuard

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from rueless.core.arrays import TEXT, Floats, Texts
from rueless.core.cells import (
    USUAL_MARKERS,
    BadCell,
    MissingMarkers,
    NumberNotation,
    as_numbers,
    looks_like_number,
    within_range,
)
from rueless.core.checks import without_point
from rueless.core.errors import InputError
from rueless.core.text_size import check_objects, check_series
from rueless.core.times import as_durations, as_iso_moments, seconds_of, spelt_duration
from rueless.core.vectors import Vectors, abridged_vectors, as_vectors
from rueless.core.wording import encodable, quoted

MAX_CELLS = 200_000_000
DIGITS = re.compile(r"(-?[0-9]{1,100})?")
_INFINITY = re.compile(r"[-+−]?(inf|infinity|∞)", re.IGNORECASE)
_ONE_A_ROW = "Each column of X must be a list with one value a row, all of one length."

# Whole numbers as they were written, some with leading zeros. They may be months, or codes that later rows tell apart.
Digits = NDArray[np.bytes_]


class Column(NamedTuple):
    """Numbers, or a row of them for each cell, with NaN where missing; or trimmed text or digits, empty there."""

    name: str
    values: Floats | Vectors | Texts | Digits


def is_digits(values: NDArray[Any]) -> bool:
    return values.dtype.kind == "S"


def is_embedding(values: NDArray[Any]) -> TypeGuard[Vectors]:
    return values.ndim == 2


def abridged_embeddings(columns: list[Column]) -> dict[str, list[str]]:
    """The cells of each embedding as a labeller is shown them, by the column's name."""
    return {name: abridged_vectors(values) for name, values in columns if is_embedding(values)}


def check_finite(words: Texts) -> None:
    """Refuse an infinity that alone keeps a column of numbers, durations or dates from being read as such."""
    infinite = [word for word in set(words.tolist()) if _INFINITY.fullmatch(word)]
    if not infinite:
        return
    is_infinite = np.isin(words, np.array(infinite, dtype=TEXT))
    others = np.where(is_infinite, "", words)
    is_numbers = all(map(looks_like_number, filter(None, others.tolist())))
    if is_numbers or _as_seconds(others, USUAL_MARKERS) is not None:
        within_range(np.where(is_infinite, np.inf, 0.0))


def with_leading_zeros(numbers: Floats, cells: Texts) -> Floats | Texts | Digits:
    """A column that reads as numbers. It is text if that would merge two codes, as 01 and 1."""
    if not (np.strings.startswith(cells, "0") & (numbers % 1 == 0) & (np.strings.str_len(cells) > 1)).any():
        return numbers
    digits = [without_point(cell) for cell in np.where(np.isnan(numbers), "", cells).tolist()]
    if not all(map(DIGITS.fullmatch, distinct := set(digits))) or all(
        str(int(each)) == each for each in distinct - {""}
    ):
        return numbers
    values = settled(written := np.array(digits, dtype=np.bytes_))
    return written if values.dtype.kind == "f" else values


def settled(values: NDArray[Any]) -> Floats | Texts:
    """The column as numbers or text. `Digits` become text if two differ only in leading zeros, and else numbers."""
    if not is_digits(values):
        return values
    distinct = set(values.tolist()) - {b""}
    return values.astype(TEXT) if len(set(map(int, distinct))) < len(distinct) else as_amounts(values)


def as_amounts(values: NDArray[Any]) -> Floats:
    return (np.where(values == b"", b"nan", values) if is_digits(values) else values).astype(np.float64)


def columns_of(table: Any, untimed: Collection[str] = (), missing: MissingMarkers = USUAL_MARKERS) -> list[Column]:
    """Read X as columns. Those named in ``untimed`` stay text, even if they hold dates, durations or lists."""
    if isinstance(table, list) and table and isinstance(table[0], Column):
        return table
    if hasattr(table, "tocsr"):
        check_cells(*table.shape)
        table = table.toarray()
    if isinstance(table, dict):
        columns = [_from_dict(str(name), values, untimed, missing) for name, values in table.items()]
        if len({len(column.values) for column in columns}) > 1:
            raise InputError(_ONE_A_ROW)
        return columns
    try:
        frame = nw.from_native(table, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"Each column of X needs its own name. {error}") from error
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, nw.DataFrame):
        check_cells(*frame.shape)
        return [_from_series(frame.get_column(name), untimed, missing) for name in frame.columns]
    array = as_array(table, "X")
    if array.ndim == 1 and array.dtype.kind == "O" and (vectors := _vectors("embedding", list(array))) is not None:
        return [Column("embedding", vectors)]
    if array.ndim == 1 and array.dtype.kind in "OUT" and _are_texts(array.tolist()):
        return [Column("text", missing.blanked(as_text(array, "X")))]
    if array.ndim != 2:
        mend = " For one feature, pass X.reshape(-1, 1), and for one row [X]." if array.ndim == 1 else ""
        raise InputError(
            f"X must be a data frame or an array of rows and columns, but this {type(table).__name__} "
            f"has shape {array.shape}.{mend}"
        )
    check_cells(*array.shape)
    return [typed_column(str(position), array[:, position], untimed, missing) for position in range(array.shape[1])]


def check_cells(rows: int, width: int) -> None:
    if rows * width > MAX_CELLS:
        raise InputError(
            f"{rows:,} rows by {width:,} features, with one for each category, is past the limit of "
            f"{MAX_CELLS:,} cells. Drop the text columns that have the most values, or split the pool."
        )


def as_array(values: Any, name: str) -> np.ndarray[Any, Any]:
    if np.ma.isMaskedArray(values):
        return np.where(np.ma.getmaskarray(values), None, values)  # type: ignore[call-overload, no-any-return]
    if isinstance(series := nw.from_native(values, pass_through=True, series_only=True), nw.Series):
        check_series(name, series)
    try:
        # numpy would give every cell of a list of texts the room of the longest.
        if isinstance(values, list | tuple) and str in set(map(type, (held := np.array(values, dtype=object)).flat)):
            return held
        return np.asarray(values)
    except ValueError as error:
        raise InputError(f"The rows of {name} differ in length. Write a missing cell as None or NaN.") from error


def as_text(values: np.ndarray[Any, Any], name: str) -> Texts:
    check_objects(name, objects := values.ravel().tolist())
    cells = [_text(value) for value in objects]
    return np.array(cells, dtype=TEXT).reshape(values.shape)


def _text(value: object) -> str:
    if isinstance(value, np.timedelta64) and not np.isnat(value):
        return spelt_duration(int(value.astype("m8[ns]").astype(np.int64)))
    text = "" if value is None else encodable(str(value).strip())
    return "" if text == "NaT" and not isinstance(value, str) else text


def _are_texts(cells: list[Any]) -> bool:
    """Whether a flat list is a column of texts. Words beside numbers are one row, unless one is a phrase."""
    words = [cell for cell in cells if isinstance(cell, str) and not (cell in USUAL_MARKERS or looks_like_number(cell))]
    has_numbers = any(isinstance(cell, int | float) and cell == cell for cell in cells)
    return any(" " in word for word in words) or (bool(words) and not has_numbers)


def _from_dict(name: str, values: Any, untimed: Collection[str], missing: MissingMarkers) -> Column:
    has_lists = isinstance(values, list | tuple) and not {list, tuple, np.ndarray}.isdisjoint(map(type, values))
    array = np.fromiter(values, object) if has_lists else as_array(values, "X")
    if array.ndim == 1 and not has_lists:
        return typed_column(name, array, untimed, missing)
    if array.ndim and (vectors := _vectors(name, list(array))) is not None:
        return Column(name, vectors)
    raise InputError(_ONE_A_ROW)


def _from_series(series: nw.Series[Any], untimed: Collection[str], missing: MissingMarkers) -> Column:
    name, dtype = str(series.name), series.dtype
    if dtype.is_integer() and not series.implementation.is_polars():
        # Arrow, also within pandas, refuses a cast that rounds a large integer.
        return typed_column(name, series.to_numpy(), untimed, missing)
    if dtype.is_numeric():
        return typed_column(name, series.cast(nw.Float64).to_numpy(), untimed, missing)
    if dtype in (nw.Date, nw.Datetime, nw.Duration):
        return typed_column(name, np.asarray(series.to_arrow()), untimed, missing)
    if dtype.is_nested():
        if (vectors := _vectors(name, list(series.to_arrow().to_numpy(zero_copy_only=False)))) is not None:
            return Column(name, vectors)
        if series.is_null().all():
            return Column(name, np.full(len(series), np.nan))
        raise InputError(
            f"Column {quoted(name)} holds records, or lists that are no embedding. "
            "Give each of their parts its own column."
        )
    check_series(place := f"X, column {quoted(name)}", series)
    cells = np.where(series.is_null().to_numpy(), None, series.to_numpy())  # type: ignore[call-overload]
    if dtype in (nw.Categorical, nw.Enum):
        return Column(name, missing.blanked(as_text(cells, place)))
    return typed_column(name, cells, untimed, missing)


def _vectors(name: str, cells: list[Any]) -> Vectors | None:
    try:
        return as_vectors(cells)
    except BadCell as bad:
        raise _refusal(name, bad.position, bad.cause) from None


def _refusal(name: str, row: int, cause: str) -> InputError:
    return InputError(f"X, row {row}, column {quoted(name)}: {cause}.")


def _as_seconds(cells: Texts, missing: MissingMarkers) -> Floats | None:
    durations = as_durations(cells, missing)
    return as_iso_moments(cells, missing) if durations is None else durations


def typed_column(name: str, values: np.ndarray[Any, Any], untimed: Collection[str], missing: MissingMarkers) -> Column:
    if values.dtype.kind == "c":
        raise InputError(f"Column {quoted(name)} holds complex numbers. Give real ones.")
    if values.dtype.kind in "OUT" and name not in untimed and (vectors := _vectors(name, values.tolist())) is not None:
        return Column(name, vectors)
    try:
        if values.dtype.kind in "biuf":
            return Column(
                name, within_range(missing.without_sentinels(values.astype(np.float64, copy=False), NumberNotation()))
            )
        if values.dtype.kind in "mM":
            return Column(name, seconds_of(values))
        cells = as_text(values, f"X, column {quoted(name)}")
        if (numbers := as_numbers(cells, NumberNotation(), missing)) is None and name not in untimed:
            check_finite(missing.blanked(cells))
    except BadCell as bad:
        cause = bad.cause
        if values.dtype.kind not in "biuf":
            cause = (
                f"{quoted(values[bad.position])} is not a plain, finite number, though most of the column is. "
                "Correct the cell or, if these are categories, give the column a categorical type"
            )
        raise _refusal(name, bad.position, cause) from None
    if numbers is not None:
        return Column(name, with_leading_zeros(numbers, cells))
    if name not in untimed and (seconds := _as_seconds(cells, missing)) is not None:
        return Column(name, seconds)
    return Column(name, missing.blanked(cells))
