"""Finding the table in rows of text, as a delimited file or a sheet holds them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice
from statistics import median_low
from typing import Self

import numpy as np

from rueless.core.arrays import TEXT, Ints, Texts
from rueless.core.cells import MissingMarkers, NumberNotation, looks_like_number
from rueless.core.errors import InputError
from rueless.core.text_size import MAX_CELL_TEXT, TextBudget, long_cell
from rueless.core.times import is_clock, is_duration
from rueless.core.wording import counted, quoted
from rueless.formats.blocks import BlockMatrix, block_height
from rueless.formats.tables.dates import looks_like_date
from rueless.formats.tables.table import MAX_CELLS, ReadOptions, Table

Row = tuple[int, list[str]]

_SAMPLE_ROWS = 60
_CHUNK_CELLS = 50_000
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)


class UnknownValue(InputError):
    """The value of a cell cannot be known, as that of a formula which was never calculated."""


class TextTable(Table):
    """A table whose cells are text, untrimmed as a delimited file or a sheet has them. A sheet has no ``separator``."""

    def __init__(
        self,
        source: str,
        names: Sequence[str],
        *,
        cells: BlockMatrix,
        lines: BlockMatrix,
        reading: ReadOptions,
        separator: str | None,
    ) -> None:
        super().__init__(source, names, size=len(cells), unit=_unit(separator), reading=reading)
        self.cells, self._lines, self.separator = cells, lines, separator

    @classmethod
    def of(
        cls, source: str, names: Sequence[str], cells: Texts, lines: Ints, reading: ReadOptions, separator: str | None
    ) -> Self:
        """From a matrix of text in memory, and each row's line."""
        blocks, numbers = BlockMatrix.of(cells, len(cells)), BlockMatrix.of(lines[:, None], len(cells))
        return cls(source, names, cells=blocks, lines=numbers, reading=reading, separator=separator)

    @classmethod
    def made_from(cls, table: Table, names: Sequence[str], cells: Texts, lines: Ints) -> Self:
        """Some of a table's texts, sharing its notes. Typed numbers are spelt plainly, whatever the flags say."""
        reading = table.reading if isinstance(table, TextTable) else replace(table.reading, notation=NumberNotation())
        grid = cls.of(table.source, names, cells, lines, reading=reading, separator=getattr(table, "separator", None))
        grid.notes = table.notes
        return grid

    @cached_property
    def lines(self) -> Ints:
        return self._lines.column(0)

    @cached_property
    def _top(self) -> Texts:
        return self.cells.row(0)

    def as_written(self, column: int) -> Texts:
        if column in self.unreadable:
            raise InputError(self.unreadable[column])
        return self.cells.column(column)

    def cell(self, row: int, column: int) -> str:
        return str(np.strings.strip((self.cells.row(row) if row else self._top)[column]))

    def pieces(self) -> Iterator[Table]:
        for cells, lines in zip(self.cells, self._lines, strict=True):
            piece = self.of(self.source, self.names, cells, lines[:, 0], reading=self.reading, separator=self.separator)
            piece.unreadable = self.unreadable
            yield piece


def grid_from(
    source: str,
    rows: Iterable[Row],
    reading: ReadOptions,
    *,
    separator: str | None = None,
    faults: Mapping[tuple[int, int], str] | None = None,
) -> TextTable:
    """Find the table in the rows. Empty rows, titles above the header, a totals row and blank columns are skipped.

    ``faults`` has a refusal for each cell whose value is unknown, by line and by column from 0. It is raised when the
    cell's column is read, or at once if the cell is in no row and column of the table, and was not skipped.
    """
    unit = _unit(separator)
    filled = ((line, cells) for line, cells in rows if "".join(cells).strip())
    sample = list(islice(filled, _SAMPLE_ROWS))
    if not sample:
        raise InputError(f"{source}: the file is empty. Check that the export finished.")
    top = _header_position([[cell.strip() for cell in cells] for _, cells in sample], reading.missing)
    if top is None:
        raise InputError(
            f"{source}, {unit} {sample[0][0]}: there is no header; the table starts with data. "
            f"Add a first {unit} that names every column, in words."
        )
    names = [" ".join(cell.split()) for cell in sample[top][1]]
    cells, lines = _body(source, names, chain(sample[top + 1 :], filled), separator)
    notes, skipped = [], {line for line, _ in sample[:top]}
    if top:
        first = next(cell for cell in sample[0][1] if cell.strip())
        notes.append(f"Skipped {counted(top, unit)} above the header, starting {quoted(first.strip())}.")
    if _ends_in_total(cells):
        skipped.add(totals_line := int(lines.row(len(lines) - 1)[0]))
        notes.append(f"Skipped the totals on {unit} {totals_line}.")
        cells, lines = cells.with_rows(0, len(cells) - 1), lines.with_rows(0, len(lines) - 1)
    kept = [
        column for column, name in enumerate(names) if name or not cells or np.strings.strip(cells.column(column)).any()
    ]
    if len(kept) < len(names):
        names, cells = [names[column] for column in kept], cells.with_columns(kept)
    grid = TextTable(source, names, cells=cells, lines=lines, reading=reading, separator=separator)
    grid.notes += notes
    if faults:
        body, places = set(grid.lines.tolist()), {column: at for at, column in enumerate(kept)}
        for (line, column), fault in faults.items():
            if line in body and column in places:
                grid.unreadable.setdefault(places[column], fault)
            elif line not in skipped:
                raise UnknownValue(fault)
    return grid


def within_budget(rows: Iterable[Row], budget: TextBudget) -> Iterator[Row]:
    """The same rows, which are refused once a cell or all their text is past its limit."""
    for row in rows:
        budget.spend(size := len("".join(row[1])), len(row[1]))
        if size > MAX_CELL_TEXT and max(map(len, row[1])) > MAX_CELL_TEXT:
            raise long_cell(f"{budget.source}, row {row[0]}")
        yield row


def _unit(separator: str | None) -> str:
    return "row" if separator is None else "line"


def _header_position(rows: list[list[str]], missing: MissingMarkers) -> int | None:
    """The first row as full as the data, or the one before it, since a header may leave a column unnamed."""
    counts = [sum(map(bool, row)) for row in rows]
    usual = median_low(counts[len(rows) // 2 :])
    full = next(position for position, count in enumerate(counts) if count >= usual)
    if _is_header(rows[full], rows[full + 1 :], missing):
        return full
    if full and 2 * counts[full - 1] >= usual and _is_header(rows[full - 1], rows[full:], missing):
        return full - 1
    return None


def _is_header(row: list[str], below: list[list[str]], missing: MissingMarkers) -> bool:
    """A header has a word above a column of values, only words, times of day above numbers, or names that count up."""
    if any(_heads_values(cell, _column(below, at), missing) for at, cell in enumerate(row)):
        return True
    values = [cell for cell in row if _is_value(cell)]
    if not values:
        return not any(cell not in missing and cell in _column(below, at) for at, cell in enumerate(row))
    if below and all(map(is_clock, values)) and not any(":" in cell for cells in below for cell in cells):
        return len(values) > 1
    first = 0 if row[0] or values[0] == "0" else 1
    return len(values) > 1 and values == [str(first + at) for at in range(len(values))]


def _heads_values(cell: str, column: list[str], missing: MissingMarkers) -> bool:
    present = [text for text in column if text not in missing]
    return cell not in missing and not _is_value(cell) and 2 * sum(map(_is_value, present)) > len(present)


def _column(rows: Sequence[list[str]], position: int) -> list[str]:
    return [row[position] for row in rows if position < len(row)]


def _is_value(cell: str) -> bool:
    return looks_like_number(cell) or looks_like_date(cell) or is_duration(cell)


def _body(source: str, names: list[str], rows: Iterator[Row], separator: str | None) -> tuple[BlockMatrix, BlockMatrix]:
    width = len(names)
    cells, lines = BlockMatrix(width), BlockMatrix(1)
    while True:
        # Text takes four times the room until it is in an array, so a block is filled in chunks.
        some, chunks, numbers = islice(rows, block_height(width)), list[Texts](), list[int]()
        while chunk := list(islice(some, max(1, _CHUNK_CELLS // width))):
            numbers += [line for line, _ in chunk]
            check_cells(source, (len(cells) + len(numbers)) * width)
            fitted = [
                row[1] if len(row[1]) == width and names[-1] else _fitted(source, names, row, separator)
                for row in chunk
            ]
            chunks.append(np.array(fitted, dtype=TEXT))
        if not chunks:
            return cells, lines
        cells.append(np.concatenate(chunks))
        lines.append(np.array(numbers, dtype=np.intp)[:, None])


def check_cells(source: object, cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"{source}: the table is past the limit of {MAX_CELLS:,} cells. Split it.")


def _fitted(source: str, names: list[str], row: Row, separator: str | None) -> list[str]:
    """A row of the header's width. Only a sheet may leave out empty cells: in text, it means damage."""
    line, cells = row
    width = max(position for position, name in enumerate(names, start=1) if name)
    place = f"{source}, {_unit(separator)} {line}"
    if beyond := [cell for cell in cells[width:] if cell.strip()]:
        mend = "" if separator is None else f", or put quotes around values that hold {quoted(separator)}"
        raise InputError(
            f"{place}: {quoted(beyond[0])} stands beyond the header's {counted(width, 'column')}. "
            f"Name its column or delete it{mend}."
        )
    if len(cells) < width and separator is not None:
        raise InputError(
            f"{place}: the line that starts {quoted(cells[0])} has {counted(len(cells), 'field')}, but the header "
            f"has {width:,}. Delete it if it is a note; complete it if the file was cut short."
        )
    return (cells + [""] * len(names))[: len(names)]


def _ends_in_total(cells: BlockMatrix) -> bool:
    """The last row says "Total" where no other row does, and has nothing else but numbers."""
    if len(cells) < 3:
        return False
    last = [cell.strip() for cell in cells.row(len(cells) - 1).tolist()]
    words = [column for column, cell in enumerate(last) if cell and not (looks_like_number(cell) or is_duration(cell))]
    if len(words) != 1 or not _TOTAL.fullmatch(last[words[0]]):
        return False
    return sum(np.count_nonzero(np.strings.strip(block) == last[words[0]]) for block in cells.with_columns(words)) == 1
