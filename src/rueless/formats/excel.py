"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from rueless.core.cells import looks_like_number
from rueless.core.checks import folded
from rueless.core.errors import InputError
from rueless.core.wording import choices, listed, quoted
from rueless.formats.grid import Grid, Row, grid_from
from rueless.formats.table import MAX_BYTES, Reading


def read_excel(path: Path, reading: Reading) -> Grid:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path}: unpacked, it is past the limit of {MAX_BYTES:,} bytes. Split it.")
        with warnings.catch_warnings(), path.open("rb") as file:
            # openpyxl warns of styles and extensions that it drops, which hold no data.
            warnings.simplefilter("ignore")
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                sheet, *others = _sheets(path, book, reading)
                grid = grid_from(f"{path}, sheet {quoted(sheet.title)}", _rows(sheet, reading), reading, None)
                if others:
                    grid.notes.append(f"Skipped sheets without a table: {listed(each.title for each in others)}.")
                return grid
    except (InputError, PermissionError, MemoryError):
        raise
    except Exception as error:
        # A damaged workbook fails with whatever the zip and XML parsers raise.
        raise InputError(
            f"{path}: this is no readable workbook ({error}). Save it again as .xlsx, without a password."
        ) from error


def _sheets(path: Path, book: Any, reading: Reading) -> list[Any]:
    """The sheet to read, then any that were passed over as holding only remarks."""
    if reading.sheet is not None:
        for sheet in book.worksheets:
            if folded(sheet.title) == folded(reading.sheet):
                return [sheet]
        titles = [sheet.title for sheet in book.worksheets]
        raise InputError(f"{path}: there is no sheet {quoted(reading.sheet)}. {choices(reading.sheet, titles)}")
    used = [
        sheet
        for sheet in book.worksheets
        if sheet.sheet_state == "visible" and any(any(cells) for _, cells in _rows(sheet, reading))
    ]
    tables = [sheet for sheet in used if _holds_table(sheet, reading)] or used or book.worksheets[:1]
    if len(tables) > 1:
        raise InputError(
            f"{path}: the sheets {listed(sheet.title for sheet in tables)} all hold data. Choose one with --sheet."
        )
    return [*tables, *(sheet for sheet in used if sheet not in tables)]


def _holds_table(sheet: Any, reading: Reading) -> bool:
    """Two rows have a number beside another cell."""
    rows = (cells for _, cells in _rows(sheet, reading) if sum(map(bool, cells)) > 1)
    return len(list(islice((cells for cells in rows if any(map(looks_like_number, cells))), 2))) == 2


def _rows(sheet: Any, reading: Reading) -> Iterator[Row]:
    # Some programs declare a wrong size, which would silently cut the table.
    sheet.reset_dimensions()
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        yield number, [_text(value, reading.notation.point) for value in values]


def _text(value: object, point: str) -> str:
    """A typed cell as text that reads back as the same value."""
    if value is None:
        return ""
    if isinstance(value, float):
        return repr(value).replace(".", point)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)
