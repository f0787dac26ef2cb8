"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from openpyxl.utils.cell import get_column_letter

from rueless.core.cells import looks_like_number
from rueless.core.checks import folded
from rueless.core.errors import InputError
from rueless.core.notes import Note
from rueless.core.text_size import TextBudget
from rueless.core.times import spelt_duration
from rueless.core.wording import choices, counted, listed, quoted
from rueless.formats.tables.grid import Row, TextTable, UnknownValue, grid_from, within_budget
from rueless.formats.tables.table import MAX_BYTES, ReadOptions
from rueless.formats.tables.workbook import Place, Workbook, unescaped

_RECALCULATE = "Open the workbook in a spreadsheet program, let it recalculate, and save it."


def read_excel(path: Path, reading: ReadOptions) -> TextTable:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path}: unpacked, it is past the limit of {MAX_BYTES:,} bytes. Split it.")
        with warnings.catch_warnings(), path.open("rb") as file:
            # openpyxl warns of styles and extensions that it drops, which hold no data.
            warnings.simplefilter("ignore")
            (workbook := Workbook(path, file)).read()
            with closing(workbook.wb) as book:
                sheet, *others = _sheets(path, book, reading)
                grid = _grid(path, workbook, sheet, reading)
                if others:
                    grid.notes.append(f"Skipped sheets without a table: {listed(each.title for each in others)}.")
                return grid
    except (InputError, PermissionError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error.__cause__, InputError):
            # openpyxl wraps what is raised while it loads.
            raise error.__cause__ from None
        # A damaged workbook fails with whatever the zip and XML parsers raise.
        raise InputError(
            f"{path}: this is no readable workbook ({error}). Save it again as .xlsx, without a password."
        ) from error


def _grid(path: Path, workbook: Workbook, sheet: Any, reading: ReadOptions) -> TextTable:
    source, formulas = f"{path}, sheet {quoted(sheet.title)}", workbook.formulas(sheet.title)
    faults = {
        (row, column - 1): f"{source}, cell {_name((row, column))}: this formula was never calculated. {_RECALCULATE}"
        for row, column in sorted(formulas.uncalculated)
    }
    try:
        grid = grid_from(source, _rows(path, sheet, reading), reading, faults=faults)
    except InputError as error:
        if not faults or isinstance(error, UnknownValue):
            raise
        raise InputError(f"{error} The cause may be this: {next(iter(faults.values()))}") from None
    if formulas.doubtful:
        grid.notes.append(
            f"The workbook asks to be recalculated, and holds 0 for {counted(len(formulas.doubtful), 'formula')}, "
            f"the first in cell {_name(formulas.doubtful[0])}. If that is wrong: {_RECALCULATE}"
        )
    return grid


def _name(place: Place) -> str:
    return f"{get_column_letter(place[1])}{place[0]}"


def _sheets(path: Path, book: Any, reading: ReadOptions) -> list[Any]:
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
        if sheet.sheet_state == "visible" and any(any(cells) for _, cells in _rows(path, sheet, reading))
    ]
    tables = [sheet for sheet in used if _holds_table(path, sheet, reading)] or used or book.worksheets[:1]
    if len(tables) > 1:
        raise InputError(
            Note(
                f"{path}: the sheets {listed(sheet.title for sheet in tables)} all hold data.",
                flags="Choose one with --sheet.",
            )
        )
    return [*tables, *(sheet for sheet in used if sheet not in tables)]


def _holds_table(path: Path, sheet: Any, reading: ReadOptions) -> bool:
    """Whether two rows have a number beside another cell."""
    rows = (cells for _, cells in _rows(path, sheet, reading) if sum(map(bool, cells)) > 1)
    return len(list(islice((cells for cells in rows if any(map(looks_like_number, cells))), 2))) == 2


def _rows(path: Path, sheet: Any, reading: ReadOptions) -> Iterator[Row]:
    # Some programs declare a wrong size, which would silently cut the table.
    sheet.reset_dimensions()
    point = reading.notation.point
    rows = ([_text(value, point) for value in values] for values in sheet.iter_rows(values_only=True))
    return within_budget(enumerate(rows, start=1), TextBudget(path, path.stat().st_size))


def _text(value: object, point: str) -> str:
    """A typed cell as text that reads back as the same value."""
    if value is None:
        return ""
    if isinstance(value, str):
        return unescaped(value)
    if isinstance(value, timedelta):
        return spelt_duration(value // timedelta(microseconds=1) * 1_000)
    if isinstance(value, float):
        return repr(value).replace(".", point)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)
