"""One series of times and costs, cut into a round a day or a week, with an item for each time slot."""

from typing import NamedTuple

import numpy as np

from rueless.core.arrays import TEXT, Flags, Floats, Ints
from rueless.core.checks import one_of
from rueless.core.wording import counted, listed, quoted
from rueless.formats.blocks import BlockMatrix
from rueless.formats.histories.history import CostHistory, Origin
from rueless.formats.histories.rounds import RoundLabels, period_of, rows_in_order, stamps_in
from rueless.formats.tables.dates import Dates, spelt_time
from rueless.formats.tables.table import MAX_CELLS, Table

_HOUR, _DAY = 3600, 86_400
_SPANS = {"day": _DAY, "week": 7 * _DAY}
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
# 1970 began on a Thursday.
_FIRST_MONDAY = 4 * _DAY


class _Series(NamedTuple):
    """The rows in order of time, with each one's local time and its cost."""

    rows: Ints
    dates: Dates
    costs: Floats


def cut(local: Floats, span: str) -> tuple[Floats, Floats]:
    """For each local time, when its day or week began, and the seconds since then."""
    within = np.round(local - _FIRST_MONDAY) % _SPANS[span]
    return np.round(local) - within, within


def slot_name(within: float, span: str) -> str:
    """Such as ``08:30`` or, within a week, ``Tue 08:30``."""
    day, seconds = divmod(int(within), _DAY)
    clock = f"{seconds // _HOUR:02}:{seconds // 60 % 60:02}" + f":{seconds % 60:02}" * bool(seconds % 60)
    return clock if span == "day" else f"{_WEEKDAYS[day]} {clock}"


def is_sunday_night(local: Floats) -> Flags:
    """Before four in the morning, which is when clocks change."""
    return np.asarray((cut(local, "week")[1] - 6 * _DAY) // (4 * _HOUR) == 0)


def slotted_history(table: Table, rounds: tuple[int, ...], cost: int | None) -> CostHistory:
    span = one_of("--slots", table.reading.slots, list(_SPANS))
    series = _series(table, rounds, cost)
    starts, within = cut(series.dates.local, span)
    (days, day_of), jumps = np.unique(starts, return_inverse=True), _jumps_forward(series.dates)
    slots = _slots(within, jumps) if days.size == 1 else np.unique(within)
    slot_of = np.searchsorted(slots, within)
    _check_slots(table, series, slots, slot_of, span)
    if days.size * slots.size > MAX_CELLS:
        raise table.error(f"{days.size:,} rounds of {slots.size:,} slots are past the limit of {MAX_CELLS:,} costs")
    shape, cells, is_known = (days.size, slots.size), day_of * slots.size + slot_of, ~np.isnan(series.costs)
    sums, counts = (
        np.bincount(cells[is_known], each, days.size * slots.size) for each in (series.costs[is_known], None)
    )
    costs, lines = np.where(counts, sums / np.maximum(counts, 1), np.nan).reshape(shape), np.full(shape, -1)
    lines.flat[cells] = table.lines[series.rows]
    labels = np.array([spelt_time(day) for day in days], dtype=TEXT)
    if (is_repeated := np.bincount(cells)[cells] > 1).any():
        table.notes.append(
            f"The clocks went back on {_days_of(series, is_repeated)}, a day of 25 hours. The hour that came twice has "
            "the mean of its two costs."
        )
    if jumps.size:
        for row in jumps.tolist():
            costs.flat[cells[row] + 1 : cells[row + 1]] = series.costs[row : row + 2].mean()
        table.notes.append(
            f"The clocks went forward on {_days_of(series, jumps)}, a day of 23 hours. The hour that "
            "did not exist has the mean of the costs just before and after it."
        )
    is_whole = np.ones(days.size, dtype=bool)
    if days.size > 1:
        is_whole[[0, -1]] = slot_of[0] == 0, slot_of[-1] == slots.size - 1
    if not is_whole.any():
        raise table.error(f"the series covers no whole {span}. Give a longer one")
    if not is_whole.all():
        table.notes.append(f"Left out {listed(labels[~is_whole].tolist())}, of which the series covers only a part.")
    left_out, days, labels = tuple(days[~is_whole].tolist()), days[is_whole], labels[is_whole]
    dates, items = Dates(days, False, days), tuple(slot_name(each, span) for each in slots)
    table.notes.append(f"The series was cut into {counted(days.size, span)} of {counted(slots.size, 'slot')}.")
    origin = Origin(table.source, table.unit, BlockMatrix.of(lines[is_whole]), labels, days, dates, 1, left_out, span)
    period = period_of(RoundLabels(rounds, labels, days, dates), np.arange(days.size))
    return CostHistory(BlockMatrix.of(costs[is_whole]), items, period, tuple(table.notes), origin)


def _slots(within: Floats, jumps: Ints) -> Floats:
    """Those of a lone round, with any that the clock skipped, which no other round is there to supply."""
    step = np.median(np.diff(within)) if jumps.size else 0.0
    return np.unique(np.concatenate([within, *(np.arange(within[row], within[row + 1], step) for row in jumps)]))


def _days_of(series: _Series, rows: Ints | Flags) -> str:
    return listed([spelt_time(day) for day in np.unique(cut(series.dates.local[rows], "day")[0])])


def _series(table: Table, rounds: tuple[int, ...], cost: int | None) -> _Series:
    stamps = stamps_in(table, rounds) if rounds else None
    if stamps is None or stamps.dates is None:
        raise table.error("--slots needs a column of dates with their times. Name it with --column round=NAME")
    others = [column for column in range(len(table.names)) if column not in rounds and not table.is_frame_index(column)]
    if cost is None and len(others) > 1:
        others = [column for column in others if table.numbers(column) is not None]
    if cost is None and len(others) != 1:
        raise table.error(
            f"--slots cuts one series of costs, and this table has {listed(table.names)}. Name the one to use with "
            "--column cost=NAME"
        )
    column = others[0] if cost is None else cost
    if (costs := table.numbers(column)) is None:
        raise table.not_numbers(column)
    rows = rows_in_order(table, stamps)
    return _Series(rows, stamps.dates.among(rows), costs[rows])


def _check_slots(table: Table, series: _Series, slots: Floats, slot_of: Ints, span: str) -> None:
    if slots.size == 1:
        raise table.error(f"there is only one time in each {span}, so it cannot be cut into slots. Leave out --slots")
    counts = np.bincount(slot_of)
    if 2 * counts[slot := int(counts.argmin())] < counts.max() - 1:
        raise table.error(
            f"few {span}s have a cost at {quoted(slot_name(slots[slot], span))}. Give every {span} the same slots, by "
            "rounding the times or by averaging the shorter slots",
            int(series.rows[(slot_of == slot).argmax()]),
        )


def _jumps_forward(dates: Dates) -> Ints:
    """The rows after which the clock skips an hour. Without offsets, that is known by when it happens."""
    steps, local = np.diff(dates.local), dates.local[:-1]
    if dates.has_offsets:
        return np.flatnonzero(steps > np.diff(dates.seconds))
    months = local.astype("M8[s]").astype("M8[M]").astype(int) % 12 + 1
    return np.flatnonzero((steps == np.median(steps) + _HOUR) & is_sunday_night(local) & np.isin(months, (3, 4, 9, 10)))
