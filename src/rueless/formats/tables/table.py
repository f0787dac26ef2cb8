"""A table from any format, which can name the place of each of its cells."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Floats, Ints, Texts
from rueless.core.cells import (
    NO_MARKERS,
    USUAL_MARKERS,
    BadCell,
    MissingMarkers,
    NumberNotation,
    as_numbers,
    looks_like_number,
)
from rueless.core.checks import folded
from rueless.core.errors import InputError
from rueless.core.notes import Note, reworded
from rueless.core.times import as_durations, is_duration
from rueless.core.wording import choices, listed, quoted
from rueless.core.zones import Zone
from rueless.formats.tables.dates import Dates, as_dates

MAX_BYTES = 1_000_000_000
MAX_CELLS = 200_000_000
_CLOSED = ("closed", "inf", "+inf", "infinity", "+infinity", "∞")
IN_SECONDS = "Durations are counted in seconds."
_GIVE_A_NUMBER = "Give a number, or empty the cell if it is unknown"


class NoRows(InputError):
    """A table has only its header."""


@dataclass(frozen=True)
class ReadOptions:
    """What the user has said about a file.

    Attributes:
        columns: Pairs of a role and the name of the column that has it.
        check_shape: May refuse so many rows and columns before they are read. It is not called for a workbook.
        slots: The span, a day or a week, into whose time slots a series of costs is cut.
        every: The span of the rounds into which a raw log is gathered.
        is_day_first: Settles dates that could have the day or the month first.
        zone: The time zone on whose clock the rounds are read. None takes the file's own clock.
        slot_names: The slots of the history that a series goes with, where there is one.
    """

    sheet: str | None = None
    encoding: str | None = None
    notation: NumberNotation = field(default_factory=NumberNotation)
    date_format: str | None = None
    columns: Sequence[tuple[str, str]] = ()
    check_shape: Callable[[int, int], None] | None = None
    missing: MissingMarkers = USUAL_MARKERS
    slots: str | None = None
    every: str | None = None
    is_day_first: bool | None = None
    zone: Zone | None = None
    slot_names: Sequence[str] = ()

    def roles(self, known: Sequence[str]) -> Mapping[str, list[str]]:
        named: dict[str, list[str]] = {}
        for role, name in self.columns:
            if folded(role) not in known:
                raise InputError(f"--column has no role {quoted(role)} here. {choices(role, known)}")
            named.setdefault(folded(role), []).append(name)
        return named


class Choices(NamedTuple):
    """What a spreadsheet offers in a drop-down list, in each cell of one column."""

    column: int
    texts: list[str]
    may_be_several: bool


class Table(ABC):
    """Named columns of equal length.

    Attributes:
        source: The file, as messages call it.
        names: The columns' names, trimmed. A column without one has ``""``.
        size: The number of rows.
        unit: Whether `lines` are lines or rows.
        notes: What was skipped or assumed, in sentences.
        text_columns: Those in which a spreadsheet must keep what people type as text, such as a class 01.
        unreadable: The refusal for each column that cannot be read, as one with a formula that has no result.
    """

    def __init__(self, source: str, names: Sequence[str], *, size: int, unit: str, reading: ReadOptions) -> None:
        self.source, self.size, self.unit, self.reading = source, size, unit, reading
        self.names = tuple(names)
        self.notes: list[str] = []
        self.text_columns: list[int] = []
        self.choices: Choices | None = None
        self.unreadable: dict[int, str] = {}
        if not size:
            raise NoRows(f"{source}: there is a header, but no rows below it. Check that the export finished.")
        first_at: dict[str, int] = {}
        for column, name in enumerate(self.names):
            if name and first_at.setdefault(name, column) != column:
                raise self.error(
                    f"columns {first_at[name] + 1} and {column + 1} are both named {quoted(name)}. Rename or delete one"
                )

    def texts(self, column: int) -> Texts:
        """The cells as trimmed text."""
        return np.strings.strip(self.as_written(column))

    @abstractmethod
    def as_written(self, column: int) -> Texts:
        """The cells as text, untrimmed."""

    @property
    @abstractmethod
    def lines(self) -> Ints:
        """Where in the file each row stands."""

    @abstractmethod
    def cell(self, row: int, column: int) -> str:
        """One of `texts`."""

    @abstractmethod
    def pieces(self) -> Iterator["Table"]:
        """The rows in stretches that take little memory."""

    def is_numeric(self, column: int) -> bool:
        """Whether the file stores it as numbers, and not as text."""
        return False

    def lists(self, column: int) -> Sequence[object] | None:
        """The cells, where the file stores each as a list."""
        return None

    def stored_zone(self, column: int) -> str | None:
        """The time zone that the file stores with a column of times, if any."""
        return None

    def in_ticks(self) -> "Table":
        """With stored durations as counts of their own unit, and not as seconds."""
        return self

    def is_frame_index(self, column: int) -> bool:
        """Whether it holds the row numbers that a data frame saved along with its columns."""
        return False

    def note_once(self, notes: Iterable[str]) -> None:
        self.notes += [note for note in dict.fromkeys(notes) if note not in self.notes]

    def note_markers(self, cells: Iterable[str]) -> None:
        """Name the markers among cells that were taken as missing."""
        self.note_once(marker_note(cell) for cell in dict.fromkeys(cells) if cell)

    def note_unused(self, columns: Iterable[int]) -> None:
        if names := [self.names[column] for column in columns if self.names[column]]:
            self.notes.append(f"Columns not used: {listed(names)}.")

    def words(self, column: int) -> Texts:
        """The cells as trimmed text, empty where missing."""
        words = self.reading.missing.blanked(texts := self.texts(column))
        if words is not texts:
            self.note_markers(texts[words == ""].tolist())
        return words

    def numbers(self, column: int) -> Floats | None:
        """The cells as numbers, NaN where missing, or None for a column of words. Durations are in seconds.

        Raises:
            InputError: The column is mostly numbers, and one cell is not.
        """
        try:
            return self._numbers(column)
        except BadCell as bad:
            cause = bad.cause
            if bad.is_word and bad.position == 0:
                cause += f". If this {self.unit} holds units or a second header, delete it"
            raise self.error(cause, bad.position, column) from None

    def required_numbers(self, column: int, mend: str = _GIVE_A_NUMBER) -> Floats:
        """As `numbers`, but a column of words is refused, with ``mend`` as the advice."""
        if (numbers := self.numbers(column)) is None:
            raise self.not_numbers(column, mend)
        return numbers

    def costs(self, column: int) -> Floats | None:
        """As `numbers`, with infinity where a cell says that its item was closed."""
        refusal = None
        try:
            if (numbers := self.numbers(column)) is not None:
                return numbers
        except InputError as error:
            refusal = error
        texts, missing = self.texts(column), self.reading.missing
        is_closed = np.isin(np.strings.lower(texts), _CLOSED) & ~missing.among(texts)
        if not is_closed.any():
            if refusal:
                raise refusal
            return None
        notation = NumberNotation() if self.is_numeric(column) else self.reading.notation
        with self.placing_errors(column):
            numbers = self._parsed(np.where(is_closed, "", texts), notation)
        return None if numbers is None else np.where(is_closed, np.inf, numbers)

    def not_numbers(self, column: int, mend: str = _GIVE_A_NUMBER) -> InputError:
        """The error for a column of words where numbers are needed."""
        cells = enumerate(self.texts(column).tolist())
        words = [(row, cell) for row, cell in cells if cell not in self.reading.missing and not looks_like_number(cell)]
        row, word = next((each for each in words if not is_duration(each[1])), words[0])
        return self.error(f"{quoted(word)} is not a number. {mend}", row, column)

    def dates(self, column: int, *, on_day: str | None = None) -> Dates | None:
        """The cells as moments in time, or None where they are something else. Clock times need a day."""
        with self.placing_errors(column):
            if on_day is not None:
                return as_dates(np.strings.add(f"{on_day} ", self.texts(column)), None, NO_MARKERS)
            texts = self.texts(column)
            if dates := as_dates(texts, self.reading.date_format, self.reading.missing, self.reading.is_day_first):
                self.note_markers(texts[np.isnan(dates.seconds)].tolist())
            return dates

    @contextmanager
    def placing_errors(self, column: int) -> Iterator[None]:
        """Turn a `BadCell` of this column into an error that names the file, the line and the column."""
        try:
            yield
        except BadCell as bad:
            raise self.error(bad.cause, bad.position, column) from None

    def find(self, name: str, flag: str) -> int:
        """The column of that name or, failing that, the only one that differs just in letter case."""
        if name in self.names:
            return self.names.index(name)
        alike = self.named(folded(name))
        if len(alike) != 1:
            known = [name for name in self.names if name]
            raise self.error(f"{flag} names {quoted(name)}, but there is no such column. {choices(name, known)}")
        return alike[0]

    def named(self, *names: str) -> list[int]:
        return [column for column, name in enumerate(self.names) if folded(name) in names]

    def title(self, column: int) -> str:
        return f"column {quoted(self.names[column])}" if self.names[column] else f"unnamed column {column + 1}"

    def line(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    def error(
        self, cause: str | InputError, row: int | None = None, column: int | None = None, *, line: int = 0
    ) -> InputError:
        place = [self.source]
        if row is not None:
            place.append(self.line(row))
        elif line:
            place.append(f"{self.unit} {line}")
        if column is not None:
            place.append(self.title(column))
        return InputError(reworded(cause, lambda text: f"{', '.join(place)}: {text.removesuffix('.')}."))

    def _numbers(self, column: int) -> Floats | None:
        return self._parsed(self.texts(column), self.reading.notation)

    def _parsed(self, texts: Texts, notation: NumberNotation) -> Floats | None:
        missing = self.reading.missing
        numbers = as_numbers(texts, notation, missing)
        if numbers is None and (numbers := as_durations(texts, missing)) is not None:
            self.note_once([IN_SECONDS])
        if numbers is not None:
            self.note_markers(texts[np.isnan(numbers)].tolist())
        return numbers


def marker_note(marker: str) -> str:
    return Note(
        f"Cells that hold {quoted(marker)} are taken as missing.",
        flags="To keep them, give --missing with only the texts that mean missing, or --missing '' if none does.",
    )
