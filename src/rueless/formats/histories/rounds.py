"""The round column of a history: which rows belong together, in what order, and with what period."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from rueless.core.arrays import TEXT, Flags, Floats, Ints, Texts
from rueless.core.checks import folded
from rueless.core.notes import Note
from rueless.core.times import DAY, HOUR, iso_moment, seconds_since_1970
from rueless.core.wording import counted, quoted
from rueless.core.zones import Zone
from rueless.formats.blocks import BlockMatrix
from rueless.formats.histories.clocks import in_local_time
from rueless.formats.histories.history import CostHistory, Origin
from rueless.formats.tables.dates import Dates, looks_like_date
from rueless.formats.tables.table import Table

ROUND_NAMES = ("round", "time", "date", "day", "week", "timestamp")

_SHEET_DAY_OF_1970 = 25_569
_CLOCK = re.compile(r"\d\d?:\d\d.*")
_INDEX_NAME = re.compile(r"(Unnamed: [\d.]+|index|level_0)?")
_NUMBERED = re.compile(r"(\D*)(\d{1,15})(\D*)")


@dataclass(frozen=True, eq=False)
class RoundLabels:
    """Each row's round: its label as written, and a number that sorts, unless the labels are just words.

    ``are_ranks`` says that the numbers give the order alone, since the labels have more digits than a float.
    ``zone`` is the one in which the dates are local.
    """

    columns: tuple[int, ...]
    labels: Texts
    values: Floats | None
    dates: Dates | None = None
    are_ranks: bool = False
    zone: Zone = field(default_factory=Zone)

    def identities(self) -> Floats | Texts:
        """For each row, a value that is equal for two spellings of one round."""
        if self.values is None or self.are_ranks:
            return np.array([*map(folded, self.labels.tolist())], dtype=TEXT)
        return self.values


def history_of(
    table: Table,
    stamps: RoundLabels | None,
    rows: Ints,
    *,
    items: Sequence[str],
    costs: BlockMatrix,
    lines: BlockMatrix,
) -> CostHistory:
    """Put a history together. ``rows`` has the position of each round among the ``stamps``."""
    origin, period = Origin(table.source, table.unit, lines), None
    if stamps is not None:
        dates = stamps.dates and stamps.dates.among(rows)
        labels, keys = stamps.labels[rows], stamps.identities()[rows]
        origin = replace(origin, labels=labels, keys=keys, dates=dates, zone=zone_of(stamps, rows))
        period = _period(stamps, rows)
    return CostHistory(costs, tuple(items), period=period, notes=tuple(table.notes), origin=origin)


def round_columns(table: Table, named: str | None, taken: set[int]) -> tuple[int, ...]:
    """The column that the user named, or else one with a usual name, or a day's and a clock's. There may be none."""
    if named is not None:
        return () if folded(named) == "none" else (table.find(named, "--column round"),)
    columns = [column for column in table.named(*ROUND_NAMES) if column not in taken]
    columns = [column for column in columns if not table.is_frame_index(column)] or columns
    if len(columns) <= 1:
        return tuple(columns) or _lone_dates(table, taken)
    days = [column for column in columns if looks_like_date(table.cell(0, column))]
    clocks = [column for column in columns if _CLOCK.fullmatch(table.cell(0, column))]
    if len(columns) == 2 and len(days) == len(clocks) == 1:
        return days[0], clocks[0]
    raise table.error(
        Note(
            f"both {table.title(columns[0])} and {table.title(columns[1])} could name the round.",
            flags="Choose with --column round=NAME",
        )
    )


def numbers_rows(table: Table, column: int) -> bool:
    """Whether it holds the row numbers of a data frame. They come first, with no name or one that pandas gave."""
    if table.is_frame_index(column):
        return True
    if table.names[column] == "index" and (table.texts(column) == np.arange(table.size).astype(TEXT)).all():
        return True
    is_leading = all(map(_INDEX_NAME.fullmatch, islice(table.names, column + 1)))
    return is_leading and all(np.strings.isdecimal(piece.texts(column)).all() for piece in table.pieces())


def stamps_in(table: Table, columns: tuple[int, ...], stored_zone: str | None = None) -> RoundLabels:
    """Read each row's round from one column, or from a day's and a clock's.

    ``stored_zone`` is for an excerpt of a table, which no longer knows the zone stored with its column.
    """
    stamps = _stamps(table, columns[0]) if len(columns) == 1 else _day_and_clock(table, *columns)
    if stamps.dates is None:
        return stamps
    dates, zone = in_local_time(table, stamps.dates, stored_zone or table.stored_zone(columns[0]))
    return replace(stamps, dates=dates, zone=zone)


def zone_of(stamps: RoundLabels, rows: Ints) -> Zone:
    """The stamps' zone or, where they have none, those whose clock changes the local times of these rows show."""
    if stamps.zone.names or stamps.dates is None or stamps.dates.has_offsets:
        return stamps.zone
    return Zone.with_changes(stamps.dates.local[rows])


def rows_in_order(table: Table, stamps: RoundLabels) -> Ints:
    """The rows of a wide table, oldest first."""
    rows = np.arange(table.size)
    if stamps.values is None:
        table.notes.append("The rounds are neither numbers nor dates, so they are taken in the file's order.")
        return rows
    _, first, inverse = np.unique(stamps.values, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(first[inverse] != rows)
    column = stamps.columns[0]
    if repeats.size:
        if (in_order := _through_clock_changes(table, stamps, first[inverse] != rows)) is not None:
            return in_order
        row = int(repeats[0])
        raise table.error(
            Note(
                f"round {quoted(stamps.labels[row])} is also on {table.line(first[inverse[row]])}. Give each round "
                "one row with its own label.",
                flags="If each row holds one item's cost, pass --column item=NAME --column cost=NAME",
            ),
            row,
            column,
        )
    falls = np.flatnonzero(np.diff(stamps.values) < 0)
    restarts = falls.size == 1 and rows.size > 2 and stamps.values[-1] < stamps.values[0]
    if restarts and stamps.dates is None:
        raise table.error(
            "the rounds start again from a lower number, so their order is unclear. Sort the rows, and number "
            "or date them straight through",
            int(falls[0]) + 1,
            column,
        )
    if falls.size:
        table.notes.append(f"The rows were sorted by {table.title(column)}, oldest first.")
    return first


def _period(stamps: RoundLabels, rows: Ints) -> int | None:
    """Rounds in a day, a week or a year, where the times are regular and cover two such cycles."""
    if stamps.dates is None or rows.size < 3:
        return None
    steps = np.diff(stamps.dates.seconds[rows])
    step = float(np.median(steps))
    # Clock changes and the months' lengths make regular steps differ a little.
    regular = np.abs(steps - step) <= 0.11 * step
    days = round(step / DAY)
    if 0 < step < 0.9 * DAY:
        per_day = round(DAY / step)
        period = per_day if per_day > 1 and abs(per_day * step - DAY) < 0.01 * DAY else None
        weekend = np.zeros_like(regular)
    else:
        weekend = (np.round(steps / DAY) == 3) & (days == 1)
        period = {1: 5 if weekend.mean() > 0.15 else 7, 7: 52, 30: 12, 31: 12, 91: 4, 92: 4}.get(days)
    gaps = int(np.count_nonzero(~regular & ~(weekend & (period == 5))))
    if period is None or rows.size < 2 * period or gaps > 0.1 * steps.size:
        return None
    return period


def _stamps(table: Table, column: int) -> RoundLabels:
    labels = table.texts(column)
    blank = table.reading.missing.among(labels)
    if blank.any():
        raise table.error(
            "the round is missing. Fill it in, or delete the row if it holds units, a total or a note",
            int(blank.argmax()),
            column,
        )
    if dates := table.dates(column):
        return RoundLabels((column,), labels, values=dates.seconds, dates=dates)
    numbers = table.numbers(column)
    if numbers is not None and numbers.max() >= 2**53 and np.strings.isdecimal(labels).all():
        _, ranks = np.unique(np.array([*map(int, labels.tolist())], dtype=object), return_inverse=True)
        return RoundLabels((column,), labels, ranks.astype(np.float64), are_ranks=True)
    if numbers is not None:
        dates = _numbers_as_dates(folded(table.names[column]), labels, numbers)
        return RoundLabels((column,), labels, values=numbers, dates=dates)
    parts = [_NUMBERED.fullmatch(label) for label in labels.tolist()]
    if len({part and (folded(part[1]), folded(part[3])) for part in parts}) == 1 and parts[0]:
        return RoundLabels((column,), labels, np.array([float(part[2]) for part in parts if part]))
    return RoundLabels((column,), labels, None)


def _numbers_as_dates(name: str, labels: Texts, numbers: Floats) -> Dates | None:
    """Read numbers that are dates: 20240131, a spreadsheet's day number, or (milli)seconds since 1970."""
    if name == "round":
        return None
    if name != "week" and numbers.min() > 30_000 and numbers.max() < 70_000:
        return _zoneless(np.round((numbers - _SHEET_DAY_OF_1970) * DAY))
    for unit in (1, 1000):
        if 5e8 * unit < numbers.min() and numbers.max() < 4e9 * unit:
            return Dates(numbers / unit, has_offsets=True, local=numbers / unit)
    if not (numbers.min() > 19_000_000 and numbers.max() < 22_000_000):
        return None
    days = [iso_moment(label) for label in labels.tolist()]
    return _zoneless(np.array([seconds_since_1970(day) for day in days if day])) if all(days) else None


def _zoneless(seconds: Floats) -> Dates:
    return Dates(seconds, has_offsets=False, local=seconds)


def _day_and_clock(table: Table, day: int, clock: int) -> RoundLabels:
    days = _stamps(table, day)
    clocks = table.dates(clock, on_day="1970-01-01")
    if days.dates is None or clocks is None:
        raise table.error(
            Note("the dates and times cannot be joined.", flags="Choose one with --column round=NAME"), column=clock
        )
    seconds = days.dates.seconds + clocks.seconds
    labels = np.strings.add(np.strings.add(days.labels, " "), table.texts(clock))
    dates = days.dates._replace(seconds=seconds, has_offsets=clocks.has_offsets, local=days.dates.local + clocks.local)
    return RoundLabels((day, clock), labels, values=seconds, dates=dates)


def _lone_dates(table: Table, taken: set[int]) -> tuple[int, ...]:
    """A lone column of dates can be no item's costs, so it is the rounds whatever its name."""
    dated = [
        column for column in range(len(table.names)) if column not in taken and looks_like_date(table.cell(0, column))
    ]
    if len(dated) > 1:
        raise table.error(
            Note(
                f"both {table.title(dated[0])} and {table.title(dated[1])} hold dates.",
                flags="Choose the round with --column round=NAME",
            )
        )
    if dated:
        table.notes.append(f"The dates in {table.title(dated[0])} are taken as the rounds.")
    return tuple(dated)


def _through_clock_changes(table: Table, stamps: RoundLabels, is_again: Flags) -> Ints | None:
    """The rows, oldest first, if the local times that come again do so where the clocks went back."""
    if stamps.dates is None or stamps.dates.has_offsets:
        return None
    local, again = stamps.dates.local, stamps.dates.local[is_again]
    zone = stamps.zone if stamps.zone.names else Zone.with_changes(local)
    if np.unique(again).size < again.size or not zone.repeats(again).all():
        return None
    table.notes.append(f"Kept {counted(again.size, 'repeated time')}, as when clocks go back.")
    if np.median(np.diff(local)) < 0:
        is_again = np.isin(local, again) & ~is_again
    # The second pass through an hour follows the whole of the first.
    return np.lexsort((local, is_again, local // HOUR))
