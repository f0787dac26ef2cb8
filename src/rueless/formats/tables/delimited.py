"""CSV, TSV and their kin."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from rueless.core.errors import InputError
from rueless.core.notes import Note
from rueless.core.text_size import TextBudget, long_cell
from rueless.core.wording import quoted
from rueless.decide.solving.oracle import MAX_ITEMS
from rueless.formats.tables.grid import Row, TextTable, check_cells, grid_from, within_budget
from rueless.formats.tables.table import MAX_CELLS, ReadOptions
from rueless.formats.text import could_hold, count_marks, is_gzipped, text_lines

# Of separators that fit equally well, the one least likely to be part of a value comes first.
_SEPARATORS = "\t;|,"
_SAMPLE_LINES, _SAMPLE_TEXT = 60, 10_000_000
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_QUOTED = re.compile(r'"[^"]*"')
_POINTED = re.compile(r"[-+]?\d*\.\d+(?:[eE][-+]?\d+)?")


def read_delimited(path: Path, reading: ReadOptions) -> TextTable:
    lines = text_lines(path, reading.encoding)
    sample = _sample(path, lines)
    separator = max(_SEPARATORS, key=lambda each: _regular_rows(sample, each))
    # Under a header of one word, spaces belong to the texts of a single column.
    has_names = len(next((line for line in sample if line.strip()), "").split()) > 1
    if has_names and not _regular_rows(sample, separator) and 2 * _regular_rows(sample, " ") > len(sample):
        separator = " "
    _check_size(path, sample, separator, reading)
    rows = _rows(path, chain(sample, lines), separator)
    if is_gzipped(path):
        rows = within_budget(rows, TextBudget(path, path.stat().st_size))
    grid = grid_from(str(path), rows, reading, separator=separator)
    if separator == ";" and reading.notation.decimal is None and reading.notation.thousands is None:
        _refuse_doubtful_points(grid)
    return grid


def _sample(path: Path, lines: Iterator[str]) -> list[str]:
    sample: list[str] = []
    for line in lines:
        sample.append(line)
        if max(map(line.count, _SEPARATORS)) > MAX_ITEMS:
            raise InputError(f"{path}, line {len(sample)}: this is past the limit of {MAX_ITEMS:,} columns. Split it.")
        if len(sample) == _SAMPLE_LINES or (len(sample) > 1 and sum(map(len, sample)) > _SAMPLE_TEXT):
            break
    return sample


def _check_size(path: Path, sample: list[str], separator: str, reading: ReadOptions) -> None:
    """Refuse too large a table by counting its separators, which is quick. Runs of spaces would mislead the count."""
    if separator != " " and (reading.check_shape is not None or could_hold(path, MAX_CELLS)):
        check_cells(path, cells := count_marks(path, f"{separator}\n".encode(), MAX_CELLS))
        if reading.check_shape is not None and sample:
            bodies = (_QUOTED.sub("x", line).rstrip(f"{separator}\r\n ") for line in sample[len(sample) // 2 :])
            width = min(body.count(separator) for body in bodies) + 1
            reading.check_shape(cells // max(line.count(separator) + 1 for line in sample) - 1, width)


def _regular_rows(lines: list[str], separator: str) -> int:
    """How many lines the separator cuts into the same number of fields, two or more."""
    widths: Counter[int] = Counter()
    try:
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            ends_in_separator = len(cells) > 2 and not cells[-1].strip()
            widths[len(cells) - 1 if ends_in_separator else len(cells)] += 1
    except csv.Error:
        return 0
    return max((count for width, count in widths.items() if width > 1), default=0)


def _rows(path: Path, lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        if "limit" in str(error):
            mend = "Shorten it or, if a quote opens here and is never closed, close it"
            raise long_cell(f"{path}, line {start}", mend) from None
        raise InputError(
            f"{path}, line {start}: a field's quotes do not pair up ({error}). Close the quote right before "
            'the separator, and write a quote inside a field as "".'
        ) from None


def _refuse_doubtful_points(grid: TextTable) -> None:
    """Where fields end in semicolons, 1.234 often means 1234. Any other number with a point settles it."""
    doubtful = None
    for row, cells in enumerate(chain.from_iterable(grid.cells)):
        for column, cell in enumerate(cells.tolist()):
            if _THOUSANDS_OR_DECIMAL.fullmatch(cell.strip()):
                doubtful = doubtful or (cell, row, column)
            elif _POINTED.fullmatch(cell.strip()):
                return
    if doubtful:
        cell, row, column = doubtful
        raise grid.error(
            Note(
                f"the point in {quoted(cell)} could mark decimals or thousands.",
                flags="Pass --decimal '.' or --thousands '.'",
            ),
            row,
            column,
        )
