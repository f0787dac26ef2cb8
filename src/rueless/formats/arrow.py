"""Tables with typed columns: Parquet files and data frames."""

from pathlib import Path
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pyarrow as pa
import pyarrow.parquet

from rueless.core.arrays import TEXT, Floats, Texts
from rueless.core.cells import within_range
from rueless.core.errors import InputError
from rueless.formats.table import MAX_CELLS, Reading, Table


class ArrowTable(Table):
    def __init__(self, source: str, data: Any, reading: Reading) -> None:
        names = ["" if name.startswith("__index_level_") else name.strip() for name in data.column_names]
        super().__init__(source, names, np.arange(1, data.num_rows + 1), "row", reading)
        self.data = data

    def texts(self, column: int) -> Texts:
        values = self.data.column(column)
        try:
            cells = values.cast(pa.large_string()).fill_null("").to_pylist()
        except pa.ArrowException:
            cells = ["" if value is None else str(value) for value in values.to_pylist()]
        trimmed: Texts = np.strings.strip(np.array(cells, dtype=TEXT))
        return trimmed

    def is_numeric(self, column: int) -> bool:
        kind = self.data.column(column).type
        return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))

    def _numbers(self, column: int) -> Floats | None:
        if not self.is_numeric(column):
            return super()._numbers(column)
        return within_range(self.data.column(column).cast(pa.float64(), safe=False).to_numpy())


def read_parquet(path: Path, reading: Reading) -> ArrowTable:
    with path.open("rb") as file:
        try:
            parquet = pyarrow.parquet.ParquetFile(file)
            cells = parquet.metadata.num_rows * parquet.metadata.num_columns
            if cells > MAX_CELLS:
                raise InputError(f"{path}: its {cells:,} cells are past the limit of {MAX_CELLS:,}. Split it.")
            data = parquet.read()
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path}: this is no readable Parquet file ({error}). Export it again.") from error
    return ArrowTable(str(path), data, reading)


def read_frame(frame: Any, reading: Reading) -> ArrowTable:
    try:
        data = nw.from_native(frame).lazy().collect().to_arrow()
    except (TypeError, ValueError, pa.ArrowException) as error:
        raise InputError(f"Expected a path, or a data frame whose columns each have one type: {error}") from error
    return ArrowTable("The data frame", data, reading)
