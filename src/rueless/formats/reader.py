"""Opening a table, whatever its format."""

import os
from pathlib import Path
from typing import Any

from rueless.core.errors import InputError
from rueless.formats.delimited import read_delimited
from rueless.formats.table import MAX_BYTES, Reading, Table

_OTHER_FORMATS = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".jsonl", ".gz", ".zip", ".feather", ".pdf")


def read_table(source: Any, reading: Reading) -> Table:
    """A data frame, or a file by its ending: Parquet, a workbook, and otherwise delimited text."""
    if not isinstance(source, str | os.PathLike):
        from rueless.formats.arrow import read_frame

        return read_frame(source, reading)
    path = Path(source)
    suffix = path.suffix.lower()
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: the file is past the limit of {MAX_BYTES:,} bytes. Split it.")
        if suffix in _OTHER_FORMATS:
            raise InputError(f"{path}: {suffix} files are not read. Save the table as CSV, TSV, Parquet or xlsx.")
        # Each library is loaded only for its own format.
        if suffix in (".parquet", ".pq"):
            from rueless.formats.arrow import read_parquet

            return read_parquet(path, reading)
        if suffix in (".xlsx", ".xlsm"):
            from rueless.formats.excel import read_excel

            return read_excel(path, reading)
        return read_delimited(path, reading)
    except OSError as error:
        raise InputError(f"{path}: cannot read the file: {error.strerror}. Check the path.") from error
