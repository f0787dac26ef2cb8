"""Writing a table's rows in a new order, with every column kept and text kept as text."""

import csv
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from rueless.core.arrays import Ints, in_cache
from rueless.core.atomic_files import draft_folder
from rueless.core.cells import BadCell, looks_like_number
from rueless.core.checks import folded
from rueless.core.errors import InputError
from rueless.core.times import iso_moment
from rueless.core.vectors import as_vectors
from rueless.core.wording import counted, quoted
from rueless.formats.tables.grid import TextTable
from rueless.formats.tables.table import Table

if TYPE_CHECKING:
    from rueless.formats.tables.arrow import ArrowTable

_FORMULA_STARTS = ("=", "+", "-", "@")
# What a number type cannot hold: a leading zero or plus, an id of 16 digits or more, a unit, a duration.
_MORE_THAN_A_NUMBER = re.compile(r"-?0\d|\+|-?\d{16,}$|.*[%$€£¥₹:dP]")
# What a date type holds without loss: a day that a sheet can count, perhaps with a time in whole seconds.
_PLAIN_DATE = re.compile(r"(19|2\d)\d\d-\d\d-\d\d( (?!24)\d\d:\d\d:\d\d(\.0+)?)?")
_CONTROL = r"[\x00-\x08\x0b-\x1f\ufffe\uffff]"
# xlsxwriter misses an escape that shares an underscore with its neighbour, and may take <r>...</r> for its own markup.
_MISWRITTEN = re.compile(rf"_x[0-9A-Fa-f]{{4}}(?:_x[0-9A-Fa-f]{{4}}|{_CONTROL})|^<r>.*</r>$", re.DOTALL)
_CHOICES_TAB = "rueless_classes"
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_TEXT = 1_048_576, 16_384, 32_767
_WIDEST_PIXELS, _LONGEST_UNWRAPPED = 600, 80


def check_destination(path: Path, source: Path) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(
            f"{path}: end the name in .csv, .tsv, .jsonl, .parquet or .xlsx, to say which format to write."
        )
    check_folder(path)
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Name a file to write.")
    if path.exists() and source.exists() and path.samefile(source):
        raise InputError(f"{path}: this is the table being read. Give --out another name.")


def check_streamed_destination(path: Path, source: Path) -> None:
    check_destination(path, source)
    if path.suffix.lower() == ".xlsx":
        raise InputError(f"{path}: a plan by partition is written as .parquet, .jsonl, .csv or .tsv.")
    if path.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{path}: this is within the pool's folder, and would become part of it. Write elsewhere.")


def has_additions(path: Path) -> bool:
    """Whether it is a workbook with more than the cells of one tab: another tab, a comment, a picture or a chart."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        parts = archive.namelist()
        has_choices = "xl/workbook.xml" in parts and f'name="{_CHOICES_TAB}"'.encode() in archive.read(
            "xl/workbook.xml"
        )
    tabs = [part for part in parts if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part)]
    return len(tabs) > 1 + has_choices or any(
        re.match(r"xl/(comments|threadedComments/|media/|charts/).", part) for part in parts
    )


def check_folder(path: Path) -> None:
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}. Make it first.")


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Give a place to write to, and then move that file to ``path``, so that it appears whole or not at all."""
    with draft_folder(path.parent) as folder:
        yield (draft := folder / path.name)
        draft.replace(path)


def write_in_order(table: Table, order: Ints, path: Path) -> list[str]:
    """Write the rows in ``order`` behind a first column that counts from 1, and return notes."""
    return _write(table, order, unused_name("order", table.names, "planned_"), path)


def write_pieces(pieces: Iterable["ArrowTable"], path: Path) -> list[str]:
    """As `write_in_order`, for rows that come in order, a piece at a time."""
    pieces = iter(pieces)
    pieces = chain([first := next(pieces)], pieces)
    counter = unused_name("order", first.names, "planned_")
    with drafted(path) as draft:
        if path.suffix.lower() == ".jsonl":
            with draft.open("w", encoding="utf-8", newline="") as lines:
                done = 0
                for piece in pieces:
                    _write_records(lines, piece, np.arange(piece.size), counter, done)
                    done += piece.size
            return []
        if path.suffix.lower() != ".parquet":
            rows = chain.from_iterable(_text_rows(piece, np.arange(piece.size)) for piece in pieces)
            return _write_rows(first, rows, counter, draft)
        import pyarrow as pa
        import pyarrow.parquet

        schema, done = first.data.schema.insert(0, pa.field(counter, pa.int64())), 0
        # Measurements seldom repeat, and trying a dictionary on them takes most of the time.
        repeating = [each.name for each in first.data.schema if not pa.types.is_floating(each.type)]
        with draft.open("wb") as file, pyarrow.parquet.ParquetWriter(file, schema, use_dictionary=repeating) as writer:
            for piece in pieces:
                writer.write_table(piece.data.add_column(0, schema[0], [done + 1 + np.arange(piece.size)]))
                done += piece.size
    return []


def write_table(table: Table, path: Path) -> list[str]:
    return _write(table, np.arange(table.size), None, path)


def unused_name(name: str, names: Iterable[str], prefix: str) -> str:
    taken = set(map(folded, names))
    while folded(name) in taken:
        name = prefix + name
    return name


def _write(table: Table, order: Ints, counter: str | None, path: Path) -> list[str]:
    """``counter`` names a first column that counts the rows from 1, if there is to be one."""
    with drafted(path) as draft:
        return _WRITERS[path.suffix.lower()](table, order, counter, draft)


def _lines(table: Table, rows: Iterable[Sequence[Any]], counter: str | None) -> Iterator[Sequence[Any]]:
    """The header and then the rows, each behind its number if there is a counting column."""
    yield table.names if counter is None else [counter, *table.names]
    for number, cells in enumerate(rows, start=1):
        yield cells if counter is None else [number, *cells]


def _write_delimited(table: Table, order: Ints, counter: str | None, path: Path) -> list[str]:
    return _write_rows(table, _text_rows(table, order), counter, path)


def _text_rows(table: Table, order: Ints) -> Iterator[tuple[str, ...]]:
    columns = [table.as_written(column) for column in range(len(table.names))]
    for part in in_cache(order.size, len(columns)):
        yield from zip(*(cells[order[part]].tolist() for cells in columns), strict=True)


def _write_rows(table: Table, texts: Iterable[tuple[str, ...]], counter: str | None, path: Path) -> list[str]:
    is_semicolons = isinstance(table, TextTable) and table.separator == ";"
    separator = "\t" if path.suffix.lower() == ".tsv" else ";" if is_semicolons else ","
    guarded = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        for row in _lines(table, texts, counter):
            risky = [_would_run(str(cell)) for cell in row]
            guarded += sum(risky)
            writer.writerow("'" + cell if guard else cell for cell, guard in zip(row, risky, strict=True))
    if not guarded:
        return []
    return [
        f"Put an apostrophe before {counted(guarded, 'cell')} that a spreadsheet would run as a formula. "
        "Write .xlsx or .parquet to keep them as they are."
    ]


def _would_run(cell: str) -> bool:
    text = cell.strip()
    return len(text) > 1 and text.startswith(_FORMULA_STARTS) and not looks_like_number(text)


def _write_json_lines(table: Table, order: Ints, counter: str | None, path: Path) -> list[str]:
    with path.open("w", encoding="utf-8", newline="") as file:
        _write_records(file, table, order, counter)
    return []


def _write_records(file: IO[str], table: Table, order: Ints, counter: str | None, done: int = 0) -> None:
    """``done`` rows have been written before these."""
    columns = [_as_json(table, column) for column in range(len(table.names))]
    names = [name or table.title(column) for column, name in enumerate(table.names)]
    for number, row in enumerate(order.tolist(), start=done + 1):
        record = {name: cells[row] for name, cells in zip(names, columns, strict=True)}
        file.write(json.dumps(record if counter is None else {counter: number, **record}, ensure_ascii=False) + "\n")


def _as_json(table: Table, column: int) -> list[Any]:
    """Text stays text where it is empty, since some readers take a column's type from its first rows."""
    if (lists := _lists(table, column)) is not None:
        vectors = (None if each is None else each.tolist() for each in lists)
        return [each and [None if number != number else number for number in each] for each in vectors]
    cells = _typed(table, column)
    return cells if any(isinstance(each, int | float) for each in cells) else table.as_written(column).tolist()


def _write_parquet(table: Table, order: Ints, counter: str | None, path: Path) -> list[str]:
    import pyarrow as pa
    import pyarrow.parquet

    from rueless.formats.tables.arrow import ArrowTable
    from rueless.formats.tables.schemas import fit_to_reorder, plain

    if isinstance(table, ArrowTable):
        data = table.data
        schema = pa.schema([plain(each, keeps_categories=True) for each in data.schema])
        data = data.cast(fit_to_reorder(schema, data.schema))
    else:
        columns = [_lists(table, column) or _typed(table, column) for column in range(len(table.names))]
        data = pa.table(columns, names=table.names)
    if counter is not None:
        data = data.take(order).add_column(0, counter, [np.arange(1, order.size + 1)])
    with path.open("wb") as file:
        pyarrow.parquet.write_table(data, file)
    return []


def _write_excel(table: Table, order: Ints, counter: str | None, path: Path) -> list[str]:
    import xlsxwriter

    if order.size >= _SHEET_ROWS or len(table.names) >= _SHEET_COLUMNS:
        raise InputError(f"{path.name}: the table is larger than a sheet can be. Write .csv or .parquet.")
    columns = [_typed(table, column) for column in range(len(table.names))]
    with path.open("wb") as file, xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet("rueless")
        sheet.freeze_panes(1, 0)
        day, moment = (book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"))
        plain, text = book.add_format(), book.add_format({"num_format": "@"})
        wrapped = book.add_format({"text_wrap": True, "valign": "top"})
        for column in table.text_columns:
            place = column if counter is None else column + 1
            sheet.set_column(place, place, None, text)
        rows = ([cells[row] for cells in columns] for row in order.tolist())
        for number, values in enumerate(_lines(table, rows, counter)):
            for column, value in enumerate(values):
                if isinstance(value, str):
                    look = wrapped if len(value) > _LONGEST_UNWRAPPED else None
                    _write_text(sheet, number, column, value, plain=plain, path=path, look=look)
                elif isinstance(value, date):
                    sheet.write_datetime(number, column, value, moment if isinstance(value, datetime) else day)
                elif value is not None:
                    sheet.write_number(number, column, value)
        sheet.autofit(_WIDEST_PIXELS)
        if (choices := table.choices) is not None:
            # A list that is written into the rule itself may have only 255 characters, and no commas.
            (listed := book.add_worksheet(_CHOICES_TAB)).hide()
            for row, choice in enumerate(choices.texts):
                _write_text(listed, row, 0, choice, plain=plain, path=path)
            rule: dict[str, Any] = {"validate": "list", "source": f"={_CHOICES_TAB}!$A$1:$A${len(choices.texts)}"}
            rule |= {"error_type": "warning", "show_error": not choices.may_be_several}
            sheet.data_validation(1, choices.column, order.size, choices.column, rule)
    return []


def _write_text(sheet: Any, row: int, column: int, text: str, *, plain: Any, path: Path, look: Any = None) -> None:
    if len(text) > _SHEET_TEXT:
        raise InputError(f"{path.name}: a cell is longer than a sheet allows. Write .csv or .parquet.")
    if not _MISWRITTEN.search(text):
        sheet.write_string(row, column, text, look)
    elif re.search(_CONTROL, text):
        raise InputError(f"{path.name}: a sheet would not keep the text {quoted(text)}. Write .csv or .parquet.")
    else:
        # Cut into runs, it holds nothing that needs an escape.
        sheet.write_rich_string(row, column, plain, *filter(None, re.split("(?<=[_<])", text)))


def _lists(table: Table, column: int) -> list[Any] | None:
    """The cells of an embedding as lists of numbers, or None for any other column."""
    with suppress(BadCell):
        if (vectors := as_vectors(table.texts(column).tolist())) is not None:
            return [None if np.isnan(vector).all() else vector for vector in vectors]
    return None


def _typed(table: Table, column: int) -> list[Any]:
    """Numbers or dates where that loses nothing, and otherwise the text. An empty cell is None."""
    texts: list[str] = table.texts(column).tolist()
    try:
        numbers = table.numbers(column)
    except InputError:
        numbers = None
    if numbers is not None and not any(map(_MORE_THAN_A_NUMBER.match, texts)):
        present = ~np.isnan(numbers)
        if present.tolist() == [bool(text) for text in texts]:
            is_whole = (numbers[present] % 1 == 0).all() and (np.abs(numbers[present]) < 2**53).all()
            kind = int if is_whole else float
            return [kind(number) if text else None for number, text in zip(numbers, texts, strict=True)]
    if all(_PLAIN_DATE.fullmatch(text) and iso_moment(text) for text in texts if text):
        moments = list(map(iso_moment, texts))
        has_times = any(":" in text for text in texts)
        return moments if has_times else [moment.date() if moment else None for moment in moments]
    return [text or None for text in table.as_written(column).tolist()]


_WRITERS: dict[str, Callable[[Table, Ints, str | None, Path], list[str]]] = {
    ".csv": _write_delimited,
    ".tsv": _write_delimited,
    ".jsonl": _write_json_lines,
    ".parquet": _write_parquet,
    ".xlsx": _write_excel,
}
