"""A table from any format, which can name the place of each of its cells."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from rueless.core.arrays import Floats, Ints, Texts
from rueless.core.cells import BadCell, Notation, as_numbers, is_missing, looks_like_number
from rueless.core.checks import folded
from rueless.core.errors import InputError
from rueless.core.wording import choices, quoted
from rueless.formats.dates import Dates, as_dates

MAX_BYTES = 1_000_000_000
MAX_CELLS = 200_000_000


@dataclass(frozen=True)
class Reading:
    """What the user has said about a file. ``columns`` pairs a role with a column's name.

    ``check_shape`` may refuse so many rows and columns before they are read. It is not called for a workbook.
    """

    sheet: str | None = None
    encoding: str | None = None
    notation: Notation = field(default_factory=Notation)
    date_format: str | None = None
    columns: Sequence[tuple[str, str]] = ()
    check_shape: Callable[[int, int], None] | None = None

    def roles(self, known: Sequence[str]) -> Mapping[str, list[str]]:
        named: dict[str, list[str]] = {}
        for role, name in self.columns:
            if folded(role) not in known:
                raise InputError(f"--column has no role {quoted(role)} here. {choices(role, known)}")
            named.setdefault(folded(role), []).append(name)
        return named


class Table(ABC):
    """Named columns of equal length.

    Attributes:
        source: The file, as messages call it.
        names: The columns' names, trimmed. A column without one has ``""``.
        size: The number of rows.
        unit: Whether `lines` are lines or rows.
        notes: What was skipped or assumed, in sentences.
    """

    def __init__(self, source: str, names: Sequence[str], size: int, unit: str, reading: Reading) -> None:
        self.source, self.size, self.unit, self.reading = source, size, unit, reading
        self.names = tuple(names)
        self.notes: list[str] = []
        if not size:
            raise self.error("there is a header, but no rows below it. Check that the export finished")
        first_at: dict[str, int] = {}
        for column, name in enumerate(self.names):
            if name and first_at.setdefault(name, column) != column:
                raise self.error(
                    f"columns {first_at[name] + 1} and {column + 1} are both named {quoted(name)}. Rename or delete one"
                )

    @abstractmethod
    def texts(self, column: int) -> Texts:
        """The cells as trimmed text."""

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

    def is_frame_index(self, column: int) -> bool:
        """Whether it holds the row numbers that a data frame saved along with its columns."""
        return False

    def numbers(self, column: int) -> Floats | None:
        """The cells as numbers, NaN where missing, or None for a column of words.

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

    def not_numbers(self, column: int, mend: str = "Give a number, or empty the cell if it is unknown") -> InputError:
        """The error for a column of words where numbers are needed."""
        cells = enumerate(self.texts(column).tolist())
        row, word = next((row, cell) for row, cell in cells if not is_missing(cell) and not looks_like_number(cell))
        return self.error(f"{quoted(word)} is not a number. {mend}", row, column)

    def dates(self, column: int, *, on_day: str | None = None) -> Dates | None:
        """The cells as moments in time, or None where they are something else. Clock times need a day."""
        try:
            if on_day is not None:
                return as_dates(np.strings.add(f"{on_day} ", self.texts(column)), None)
            return as_dates(self.texts(column), self.reading.date_format)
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

    def error(self, cause: str, row: int | None = None, column: int | None = None, *, line: int = 0) -> InputError:
        place = [self.source]
        place += [f"{self.unit} {line}"] * bool(line) if row is None else [self.line(row)]
        place += [] if column is None else [self.title(column)]
        return InputError(f"{', '.join(place)}: {cause.removesuffix('.')}.")

    def _numbers(self, column: int) -> Floats | None:
        return as_numbers(self.texts(column), self.reading.notation)
