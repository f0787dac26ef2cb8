"""Tables with typed columns: Parquet files and data frames."""

import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from narwhals.dependencies import is_pandas_dataframe

from rueless.core.arrays import TEXT, Floats, Ints, Texts
from rueless.core.cells import within_range
from rueless.core.errors import InputError
from rueless.core.text_size import TextBudget, check_series
from rueless.core.times import seconds_of, spelt_duration
from rueless.core.wording import encodable, quoted
from rueless.core.zones import known_zone
from rueless.formats.blocks import block_height
from rueless.formats.tables.dates import Dates
from rueless.formats.tables.parquet_text import check_text
from rueless.formats.tables.schemas import has_its_range, is_unnamed_index, numbers_the_rows, with_named_range
from rueless.formats.tables.table import IN_SECONDS, MAX_CELLS, ReadOptions, Table

_MOST_CELLS_AT_ONCE = 4_000_000
_FEWEST_ROWS_BY_COLUMN = 4_096
_TEXTS_AT_ONCE = 65_536
_NUMERIC_KINDS = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_duration
_LIST_KINDS = pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list
_NANOSECONDS_IN = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


class ArrowTable(Table):
    """A table that Arrow holds. Messages number its rows from ``first``, since it may be a piece of a larger one."""

    def __init__(self, source: str, data: Any, reading: ReadOptions, *, first: int = 1) -> None:
        self._data, self._first = data, first
        names = ["" if is_unnamed_index(name) else name.strip() for name in data.schema.names]
        super().__init__(source, names, size=data.num_rows, unit="row", reading=reading)

    @property
    def data(self) -> Any:
        return self._data

    @cached_property
    def lines(self) -> Ints:
        return np.arange(self._first, self._first + self.size)

    def as_written(self, column: int) -> Texts:
        return _texts(self._column(column))

    def cell(self, row: int, column: int) -> str:
        values = self._data.column(column) if row < self._data.num_rows else self._column(column)
        return str(_texts(values.slice(row, 1))[0]).strip()

    def pieces(self) -> Iterator[Table]:
        first = self._first
        for batch in self._batches(block_height(len(self.names))):
            if batch.num_rows:
                yield ArrowTable(self.source, with_named_range(pa.table(batch), first - 1), self.reading, first=first)
            first += batch.num_rows

    def is_numeric(self, column: int) -> bool:
        kind = self._data.field(column).type
        return any(is_kind(kind) for is_kind in _NUMERIC_KINDS)

    def lists(self, column: int) -> Sequence[object] | None:
        if not any(is_kind(self._data.field(column).type) for is_kind in _LIST_KINDS):
            return None
        return list(self._column(column).to_numpy())

    def stored_zone(self, column: int) -> str | None:
        kind = self._data.field(column).type
        return known_zone(kind.tz) if pa.types.is_timestamp(kind) and kind.tz else None

    def in_ticks(self) -> Table:
        units = {each.type.unit for each in self._data.schema if pa.types.is_duration(each.type)}
        if not units:
            return self
        if len(units) > 1:
            raise self.error("its durations differ in unit. Give plain numbers, in the unit of the run's earlier ones")
        fields = [each.with_type(pa.int64()) if pa.types.is_duration(each.type) else each for each in self._data.schema]
        table = ArrowTable(self.source, self.data.cast(pa.schema(fields)), self.reading)
        table.notes.append(
            f"Durations are counted in the file's unit, {units.pop()}, as they were when this run began."
        )
        return table

    def is_frame_index(self, column: int) -> bool:
        return numbers_the_rows(self._data.field(column))

    def dates(self, column: int, *, on_day: str | None = None) -> Dates | None:
        # Spelling out every number would take far longer than reading it.
        if self.is_numeric(column) and self.reading.date_format is None:
            return None
        return super().dates(column, on_day=on_day)

    def _numbers(self, column: int) -> Floats | None:
        if pa.types.is_duration(self._data.field(column).type):
            self.note_once([IN_SECONDS])
            return seconds_of(self._column(column).to_numpy())
        if not self.is_numeric(column):
            return super()._numbers(column)
        stored = self._column(column).cast(pa.float64(), safe=False).to_numpy()
        numbers = self.reading.missing.without_sentinels(stored, self.reading.notation)
        if numbers is not stored:
            self.note_markers(f"{each:.15g}" for each in np.unique(stored[np.isnan(numbers) & ~np.isnan(stored)]))
        return within_range(numbers)

    def _column(self, column: int) -> Any:
        return self._data.column(column)

    def _batches(self, height: int) -> Iterable[Any]:
        return list(self._data.to_batches(height))


class _TallParquet(ArrowTable):
    """A Parquet file too large to load. It holds only its first row, and reads a column or a piece when wanted."""

    def __init__(self, path: Path, reading: ReadOptions) -> None:
        # Opening takes time for every column, so the file stays open.
        self._path, self._parquet = path, _opened(file := path.open("rb"))
        weakref.finalize(self, file.close)
        top = pa.table(next(self._parquet.iter_batches(1, use_threads=False)))
        super().__init__(str(path), with_named_range(top), reading)
        self.size, self._stored = self._parquet.metadata.num_rows, top.num_columns

    @property
    def data(self) -> Any:
        with _explained(self._path):
            return with_named_range(_read(self._parquet))

    def _column(self, column: int) -> Any:
        with _explained(self._path):
            name = self._data.field(column).name
            if column < self._stored:
                return _read(self._parquet, columns=[name], use_threads=False).column(name)
            blank = pa.table([pa.nulls(self.size)], names=[""], metadata=self._data.schema.metadata)
            return with_named_range(blank).column(name)

    def _batches(self, height: int) -> Iterable[Any]:
        with _explained(self._path):
            for group in range(self._parquet.num_row_groups):
                yield from self._parquet.iter_batches(height, [group], use_threads=False)


def _texts(values: Any) -> Texts:
    if pa.types.is_duration(values.type):
        ticks, unit = values.cast(pa.int64()).to_pylist(), _NANOSECONDS_IN[values.type.unit]
        return np.array(["" if each is None else spelt_duration(each * unit) for each in ticks], dtype=TEXT)
    if values.type in (pa.float32(), pa.float64()):
        # A NaN is a gap, whatever the markers are.
        values = pc.if_else(pc.is_nan(values), None, values)
    try:
        parts = (
            values.slice(at, _TEXTS_AT_ONCE).cast(pa.large_string()) for at in range(0, len(values), _TEXTS_AT_ONCE)
        )
        return np.concatenate([np.array(part.fill_null("").to_pylist(), dtype=TEXT) for part in parts])
    except pa.ArrowException:
        return np.array(["" if value is None else str(value) for value in values.to_pylist()], dtype=TEXT)


@contextmanager
def parquet_file(path: Path) -> Iterator[Any]:
    with path.open("rb") as file, _explained(path):
        yield _opened(file)


def _opened(file: Any) -> Any:
    # Without a buffer, pyarrow reads each column of a row group whole. Times in nanoseconds overflow in 2262.
    return pyarrow.parquet.ParquetFile(file, buffer_size=2**16, pre_buffer=False, coerce_int96_timestamp_unit="us")


def _read(parquet: Any, **options: Any) -> Any:
    """Read one row group at a time, since pyarrow before 27 cannot read lists of categories from several at once."""
    groups = [parquet.read_row_group(group, **options) for group in range(parquet.num_row_groups)]
    return pa.concat_tables(groups or [parquet.schema_arrow.empty_table()])


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path}: this is no readable Parquet file ({error}). Export it again.") from error


def read_parquet(path: Path, reading: ReadOptions) -> ArrowTable:
    with parquet_file(path) as parquet:
        rows = parquet.metadata.num_rows
        if (cells := rows * parquet.metadata.num_columns) > MAX_CELLS:
            raise InputError(
                f"{path}: its {cells:,} cells are past the limit of {MAX_CELLS:,}. Split it. "
                "'rueless order plan' takes a folder of any size."
            )
        if reading.check_shape is not None:
            reading.check_shape(rows, len(parquet.schema_arrow))
        check_text(path, parquet.metadata, range(parquet.num_row_groups), TextBudget(path, path.stat().st_size))
        if cells <= _MOST_CELLS_AT_ONCE or rows < _FEWEST_ROWS_BY_COLUMN:
            return ArrowTable(str(path), with_named_range(_read(parquet)), reading)
        return _TallParquet(path, reading)


def _encodable(frame: Any) -> Any:
    """The frame with lone surrogates escaped. A pandas column of objects may hold half an emoji, and Arrow cannot."""
    if not is_pandas_dataframe(frame):
        return frame
    frame = frame.copy(deep=False)
    for column in np.flatnonzero(frame.dtypes == np.dtype(object)).tolist():
        cells = frame.iloc[:, column]
        if any(isinstance(cell, str) and encodable(cell) != cell for cell in cells):
            frame.isetitem(column, [encodable(cell) if isinstance(cell, str) else cell for cell in cells])
    return frame


def read_frame(frame: Any, reading: ReadOptions) -> ArrowTable:
    try:
        collected = nw.from_native(_encodable(frame)).lazy().collect()
        for series in collected.iter_columns():
            check_series(f"The data frame, column {quoted(series.name)}", series)
        data = collected.to_arrow()
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError, pa.ArrowException) as error:
        raise InputError(f"Expected a path, or a data frame whose columns each have one type: {error}") from error
    return ArrowTable("The data frame", with_named_range(data) if has_its_range(data) else data, reading)
