"""Opening a table, whatever its format."""

import os
from pathlib import Path
from typing import Any

from rueless.core.errors import InputError
from rueless.formats.tables.delimited import read_delimited
from rueless.formats.tables.table import NoRows, ReadOptions, Table
from rueless.formats.text import opening, plain_suffix

_OTHER_FORMATS = (".xls", ".xlsb", ".ods", ".numbers", ".json", ".zip", ".feather", ".pdf")
PARQUET, _WORKBOOK, _JSON_LINES = (".parquet", ".pq"), (".xlsx", ".xlsm"), (".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", *PARQUET, *_WORKBOOK, *_JSON_LINES, ".ris", *_OTHER_FORMATS)


def is_workbook(path: str) -> bool:
    return plain_suffix(Path(path)) in _WORKBOOK


def read_list(source: Any, reading: ReadOptions) -> Table | None:
    """A table that may rightly list nothing, as one of closed items. None if it has only its header."""
    try:
        return read_table(source, reading)
    except NoRows:
        return None


def read_table(source: Any, reading: ReadOptions) -> Table:
    """A data frame, or a file by its ending: Parquet, a workbook, JSON Lines, RIS, and otherwise delimited text."""
    if not isinstance(source, str | os.PathLike):
        from rueless.formats.tables.arrow import read_frame

        return read_frame(source, reading)
    path = Path(source)
    suffix = plain_suffix(path)
    with opening(path):
        if suffix in _OTHER_FORMATS:
            raise InputError(
                f"{path}: {suffix} files are not read. Save the table as CSV, TSV, JSON Lines, Parquet or xlsx."
            )
        if suffix in PARQUET + _WORKBOOK and suffix != path.suffix.lower():
            raise InputError(f"{path}: only text files may be gzipped. Unpack it.")
        # Each library is loaded only for its own format.
        if suffix in PARQUET:
            from rueless.formats.tables.arrow import read_parquet

            return read_parquet(path, reading)
        if suffix in _WORKBOOK:
            from rueless.formats.tables.excel import read_excel

            return read_excel(path, reading)
        if suffix in _JSON_LINES:
            from rueless.formats.tables.json_lines import read_json_lines

            return read_json_lines(path, reading)
        if suffix == ".ris":
            from rueless.formats.tables.ris import read_ris

            return read_ris(path, reading)
        return read_delimited(path, reading)
