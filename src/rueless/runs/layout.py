"""How a run's tables are written. It is settled by the first one, and holds for all that go out or come in later."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rueless.core.arrays import TEXT
from rueless.core.cells import (
    USUAL_MARKERS,
    BadCell,
    MissingMarkers,
    NumberNotation,
    as_numbers,
    looks_like_number,
    markers_of,
)
from rueless.core.errors import InputError
from rueless.core.times import as_durations
from rueless.core.wording import check_unicode, encodable, quoted
from rueless.formats.tables.grid import TextTable
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions, Table

NO_FLAGS = ReadOptions()


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The first four attributes are the reading flags of the start.

    Attributes:
        separator: What stands between the cells of a line.
        counts_ticks: Whether a typed column of times or durations is read in its file's own unit, and not in seconds.
        slots: In a deciding run, how a table is cut into rounds, like ``every``. Both are as in `ReadOptions`.
        is_day_first: Whether the first history's dates had the day before the month, if they showed it.
        has_round_totals: Whether the first history's totals were those of whole rounds, and not of single lines.
        columns: The role and the name of each column that ``--column`` named in the first history.
        item_order: The items as the user listed them, where a deciding run has put them in another order.
    """

    decimal: str | None = None
    thousands: str | None = None
    date_format: str | None = None
    missing: Sequence[str] | None = None
    separator: str = ","
    counts_ticks: bool = False
    slots: str | None = None
    every: str | None = None
    is_day_first: bool | None = None
    has_round_totals: bool = False
    columns: Sequence[tuple[str, str]] = ()
    item_order: list[str] | None = None

    @property
    def notation(self) -> NumberNotation:
        return NumberNotation(self.decimal, self.thousands)

    def markers(self, reading: ReadOptions = NO_FLAGS) -> MissingMarkers:
        """The texts that mean a missing cell: those that were given now or, failing that, at the start."""
        return markers_of(self.missing) if reading.missing is USUAL_MARKERS else reading.missing

    def read(self, path: str | os.PathLike[str], reading: ReadOptions = NO_FLAGS) -> Table:
        """Unless ``reading`` says otherwise, gaps are marked as in the first table and, in text, numbers and dates."""
        table = read_table(path, replace(reading, missing=self.markers(reading)))
        if self.counts_ticks:
            table = table.in_ticks()
        if isinstance(table, TextTable) and table.separator is not None:
            notation = self.notation if table.reading.notation == NumberNotation() else table.reading.notation
            date_format = reading.date_format or self.date_format
            table.reading = replace(table.reading, notation=notation, date_format=date_format)
        return table

    def table_of(self, names: list[str], rows: Sequence[Sequence[Any]]) -> TextTable:
        notation = self.notation
        cells = np.array([[text_of(cell, notation.point) for cell in row] for row in rows], dtype=TEXT)
        names, lines = list(map(encodable, names)), np.arange(len(rows)) + 2
        return TextTable.of("the run", names, cells, lines, ReadOptions(notation=notation), self.separator)

    def typed_number(self, text: str, reading: ReadOptions = NO_FLAGS, *, if_word: str = "") -> float:
        """A number as a person typed it: in the notation of ``reading`` or else plainly, or as in the first table.

        ``if_word`` is a sentence for the refusal of a word.
        """
        check_unicode(text)
        missing, cells = self.markers(reading), np.array([text.strip()], dtype=TEXT)
        notations = [self.notation, reading.notation] if reading.notation == NumberNotation() else [reading.notation]
        readings, cause = set(), f"{quoted(text)} is not a number"
        for notation in notations:
            try:
                numbers = as_numbers(cells, notation, missing)
                numbers = as_durations(cells, missing) if numbers is None else numbers
                if numbers is not None and not np.isnan(numbers[0]):
                    readings.add(float(numbers[0]))
            except BadCell as bad:
                cause = bad.cause.removesuffix(".")
        if len(readings) > 1:
            raise InputError(
                f"{quoted(text)} could be {min(readings):g} or {max(readings):g}. Leave out the thousands mark, or "
                "pass --decimal."
            )
        if readings:
            return readings.pop()
        if text.strip() in missing and looks_like_number(text):
            cause = f"{quoted(text)} means missing"
        mend = f" {if_word}" if if_word and text.isalpha() and text not in missing else ""
        raise InputError(f"{cause}.{mend} If the value will never be known, skip the ask.")


def text_of(value: Any, point: str = ".") -> str:
    """A list is a row's tags."""
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(value).removesuffix(".0").replace(".", point)
    if isinstance(value, list):
        return encodable(";".join(map(str, value))) or ";"
    return "" if value is None else encodable(str(value))
