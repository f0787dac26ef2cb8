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
from rueless.core.vectors import Vectors, abridged_vectors, as_vectors, spelt_vectors
from rueless.core.wording import counted, encodable, listed, quoted

MAX_CELLS = 200_000_000
_PLAIN_NUMBER = re.compile(r"[+-]?(0|[1-9]\d*)(\.\d*)?")
_DIGITS = re.compile(r"(-?[0-9]{1,100})?")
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
    if not all(map(_DIGITS.fullmatch, distinct := set(digits))) or all(
        str(int(each)) == each for each in distinct - {""}
    ):
        return numbers
    values = settled(written := np.array(digits, dtype=np.bytes_))
    return written if values.dtype.kind == "f" else values


def settled(values: NDArray[Any]) -> Floats | Texts:
    """Digits are categories if two of them differ only in leading zeros, and otherwise numbers."""
    if not is_digits(values):
        return values
    distinct = set(values.tolist()) - {b""}
    return values.astype(TEXT) if len(set(map(int, distinct))) < len(distinct) else as_amounts(values)


def as_amounts(values: NDArray[Any]) -> Floats:
    return (np.where(values == b"", b"nan", values) if is_digits(values) else values).astype(np.float64)


def columns_of(table: Any, untimed: Collection[str] = (), missing: MissingMarkers = USUAL_MARKERS) -> list[Column]:
    """The columns named in ``untimed`` stay text, even where all their cells are dates, durations or lists."""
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
    return [_typed(str(position), array[:, position], untimed, missing) for position in range(array.shape[1])]


def appended(columns: list[Column], table: Any) -> list[Column]:
    """The columns with more rows below. They are matched by name or, where either side has none, by position."""
    names = [column.name for column in columns]
    more = columns_of(table, [name for name, values in columns if values.dtype == TEXT])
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
    """Words beside numbers are more likely the cells of one row, unless there is a phrase among them."""
    words = [cell for cell in cells if isinstance(cell, str) and not (cell in USUAL_MARKERS or looks_like_number(cell))]
    has_numbers = any(isinstance(cell, int | float) and cell == cell for cell in cells)
    return any(" " in word for word in words) or (bool(words) and not has_numbers)


def _from_dict(name: str, values: Any, untimed: Collection[str], missing: MissingMarkers) -> Column:
    has_lists = isinstance(values, list | tuple) and not {list, tuple, np.ndarray}.isdisjoint(map(type, values))
    array = np.fromiter(values, object) if has_lists else as_array(values, "X")
    if array.ndim == 1 and not has_lists:
        return _typed(name, array, untimed, missing)
    if array.ndim and (vectors := _vectors(name, list(array))) is not None:
        return Column(name, vectors)
    raise InputError(_ONE_A_ROW)


def _joined_vectors(name: str, values: NDArray[Any], more: NDArray[Any]) -> Column:
    """New rows may have no vector at all, and so may the pool."""
    if values.dtype == TEXT and (values != "").any():
        return Column(name, np.concatenate([values, np.array(spelt_vectors(more), dtype=TEXT)]))
    shape = (values if is_embedding(values) else more).shape[1:]
    parts = [np.full((len(each), *shape), np.nan, np.float32) if _is_empty(each) else each for each in (values, more)]
    if parts[0].shape[1:] != parts[1].shape[1:]:
        ours, theirs = (
            f"lists of {counted(each.shape[1], 'number')}" if is_embedding(each) else "single values" for each in parts
        )
        raise InputError(
            f"Column {quoted(name)} holds {ours}, but in the new rows it has {theirs}. "
            "Make the new ones in the same way as the pool's."
        )
    return Column(name, np.concatenate(parts))


def _is_empty(values: NDArray[Any]) -> bool:
    return bool(np.isnan(values).all()) if values.dtype.kind == "f" else not any(values.tolist())


def _joined(column: Column, more: NDArray[Any]) -> Column:
    name, values = column
    if is_embedding(values) or is_embedding(more):
        return _joined_vectors(name, values, more)
    if values.dtype != TEXT and more.dtype == TEXT and (is_digits(values) or not np.isnan(values).all()):
        more = _as_amounts_or_digits(name, more)
    if values.dtype.kind == more.dtype.kind:
        return Column(name, np.concatenate([values, more]))
    if TEXT not in (values.dtype, more.dtype):
        cells = np.concatenate([_spelt(each, {}) for each in (values, more)])
        numbers = np.concatenate([as_amounts(each) for each in (values, more)])
        return Column(name, with_leading_zeros(numbers, cells))
    # A few categories, seen alone, can all look like numbers. They take the spelling that the column has.
    words = values if values.dtype == TEXT else more
    spellings = {float(text): text for text in set(words.tolist()) if _PLAIN_NUMBER.fullmatch(text)}
    return Column(name, np.concatenate([_spelt(each, spellings) for each in (values, more)]))


def _as_amounts_or_digits(name: str, cells: Texts) -> NDArray[Any]:
    """New rows of a column of numbers, which came as text."""
    if (values := _typed(name, cells, (), USUAL_MARKERS).values).dtype != TEXT:
        return values
    if word := next((text for text in values.tolist() if not _DIGITS.fullmatch(text)), None):
        raise InputError(f"Column {quoted(name)} holds numbers, but in the new rows it has {quoted(word)}.")
    return np.array(values.tolist(), dtype=np.bytes_)


def _spelt(values: NDArray[Any], spellings: dict[float, str]) -> Texts:
    if values.dtype.kind != "f":
        return values.astype(TEXT)
    texts = ["" if np.isnan(each) else spellings.get(each, repr(each).removesuffix(".0")) for each in values.tolist()]
    return np.array(texts, dtype=TEXT)


def _from_series(series: nw.Series[Any], untimed: Collection[str], missing: MissingMarkers) -> Column:
    name, dtype = str(series.name), series.dtype
    if dtype.is_integer() and not series.implementation.is_polars():
        # Arrow, also within pandas, refuses a cast that rounds a large integer.
        return _typed(name, series.to_numpy(), untimed, missing)
    if dtype.is_numeric():
        return _typed(name, series.cast(nw.Float64).to_numpy(), untimed, missing)
    if dtype in (nw.Date, nw.Datetime, nw.Duration):
        return _typed(name, np.asarray(series.to_arrow()), untimed, missing)
    if dtype.is_nested():
        if (vectors := _vectors(name, list(series.to_arrow().to_numpy(zero_copy_only=False)))) is not None:
            return Column(name, vectors)
        if series.is_null().all():
            return Column(name, np.full(len(series), np.nan))
        raise InputError(
            f"Column {quoted(name)} holds records, or lists of other things than numbers. "
            "Give each of their parts its own column."
        )
    check_series(place := f"X, column {quoted(name)}", series)
    cells = np.where(series.is_null().to_numpy(), None, series.to_numpy())  # type: ignore[call-overload]
    if dtype in (nw.Categorical, nw.Enum):
        return Column(name, missing.blanked(as_text(cells, place)))
    return _typed(name, cells, untimed, missing)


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


def _typed(name: str, values: np.ndarray[Any, Any], untimed: Collection[str], missing: MissingMarkers) -> Column:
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
