"""One series of times and costs, cut into a round a day or a week, with an item for each time slot."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import TEXT, Flags, Floats, Ints
from rueless.core.checks import one_of
from rueless.core.notes import Note
from rueless.core.slots import SPANS, cut, slot_name, slot_starts
from rueless.core.times import DAY, HOUR, spelt_time
from rueless.core.wording import counted, listed, quoted
from rueless.core.zones import ASK_FOR_ZONE, Zone
from rueless.formats.blocks import BlockMatrix
from rueless.formats.histories.clocks import note_repeated_hour
from rueless.formats.histories.history import CostHistory
from rueless.formats.histories.log import means_by
from rueless.formats.histories.prices import PriceColumns
from rueless.formats.histories.rounds import RoundLabels, history_of, numbers_rows, rows_in_order, stamps_in, zone_of
from rueless.formats.tables.dates import Dates
from rueless.formats.tables.table import MAX_CELLS, Table

# A price holds over a gap of this length. The second is for a feed that lists a price only when it changes.
_SHORT_GAP, _SHORT_GAP_BETWEEN_CHANGES = 3 * HOUR, 8 * HOUR


class _Series(NamedTuple):
    """Each local time once and in order, with its cost and its row of the table."""

    dates: Dates
    costs: Floats
    rows: Ints
    zone: Zone

    @property
    def times(self) -> Floats:
        return self.dates.local

    def short_gap(self, slots: Floats, step: float, span: str) -> float:
        """The longest gap over which a price holds. It is longer for a feed that lists a price only when it changes.

        A break that every day has, and so holds no slot, is no sign of such a feed.
        """
        starts, within = cut(self.times, span)
        places = starts // SPANS[span] * slots.size + slots.searchsorted(within)
        gaps = np.count_nonzero((np.diff(self.times) > max(step, HOUR)) & (np.diff(places) > 1))
        has_many_gaps = gaps >= max(3, np.ptp(self.times) / DAY / 4)
        lists_changes = has_many_gaps and (np.diff(self.costs) != 0).all()
        return _SHORT_GAP_BETWEEN_CHANGES if lists_changes else _SHORT_GAP

    def holding(self, times: Floats, longest: float) -> tuple[Ints, Flags]:
        """For each of the times, the series' latest position by then, and whether the price there still holds."""
        steps = np.diff(self.times)
        lasts = np.where(steps <= longest, steps, 0.0)
        # Nothing follows the last price, so it lasts as long as the shortest of those just before it.
        lasts = np.append(lasts, lasts[-4:].min() if lasts.size else 0.0)
        latest = (self.times.searchsorted(times, "right") - 1).clip(0)
        return latest, (times > self.times[latest]) & (times < (self.times + lasts)[latest])


def slotted_history(
    table: Table, rounds: tuple[int, ...], prices: PriceColumns | None, *, holds_amounts: bool
) -> CostHistory:
    """Cut a series into rounds. A price holds until the next one over a short gap, but an amount played does not."""
    span = one_of("--slots", table.reading.slots, list(SPANS))
    series = _series(table, rounds, prices)
    days, (slots, step) = np.unique(cut(series.times, span)[0]), _slots(table, series, span)
    parts = _parts_of_known_slots(table, series, slots, step=step, span=span)
    slots = parts.ravel()
    if days.size * slots.size > MAX_CELLS:
        raise table.error(f"{days.size:,} rounds of {slots.size:,} slots are past the limit of {MAX_CELLS:,} costs")
    times = np.add.outer(days, slots)
    latest, is_held = series.holding(times, step + series.short_gap(slots, step, span))
    is_skipped = series.zone.skips(times)
    is_held &= ~is_skipped
    if holds_amounts or not step:
        is_held[:] = False
    is_given = is_held | (series.times[latest] == times)
    if not table.reading.slot_names:
        _refuse_rare_slots(table, series, slots, is_given=is_given, span=span)
    is_outside = ((times < series.times[0]) | (times > series.times[-1])) & ~is_given & ~is_skipped
    is_whole = ~is_outside.any(axis=1) | (days.size == 1)
    if not is_whole.any():
        raise table.error(f"the series covers no whole {span}. Give a longer one")
    labels = np.array([spelt_time(day) for day in days], dtype=TEXT)
    if not is_whole.all():
        table.notes.append(f"Left out {listed(labels[~is_whole].tolist())}, of which the series covers only a part.")
    if is_outside[-1, -1] and (days.size == 1 or times[-1, -1] - series.times[-1] <= _SHORT_GAP_BETWEEN_CHANGES):
        table.notes.append(_early_end(series, slot_name(slots[-1], span), span))
    if held := int(np.count_nonzero(is_held[is_whole])):
        table.notes.append(f"A price holds until the next one over a short gap, which fills {counted(held, 'slot')}.")
    costs = np.where(is_given, series.costs[latest], np.nan)[is_whole]
    lines = np.where(is_given, table.lines[series.rows[latest]], -1)[is_whole]
    if (count := parts.shape[1]) > 1:
        costs = costs.reshape(-1, *parts.shape).sum(axis=2) / (1 if holds_amounts else count)
        lines, slots = lines[:, ::count], parts[:, 0]
        table.notes.append(f"Each slot has the {'sum' if holds_amounts else 'mean'} of its {count} shorter ones.")
    rows, items = np.flatnonzero(is_whole), [slot_name(each, span) for each in slots]
    table.notes.append(f"The series was cut into {counted(rows.size, span)} of {counted(slots.size, 'slot')}.")
    stamps = RoundLabels(rounds, labels, values=days, dates=series.dates.at(days), zone=series.zone)
    history = history_of(table, stamps, rows, items=items, costs=BlockMatrix.of(costs), lines=BlockMatrix.of(lines))
    return replace(history, origin=replace(history.origin, left_out=tuple(days[~is_whole].tolist()), slots=span))


def _series(table: Table, rounds: tuple[int, ...], prices: PriceColumns | None) -> _Series:
    stamps = stamps_in(table, rounds) if rounds else None
    if stamps is None or stamps.dates is None:
        raise table.error(
            Note("a series needs a column of dates with their times.", flags="Name it with --column round=NAME")
        )
    if stamps.dates.has_offsets and not stamps.zone.names and np.ptp(stamps.dates.offsets):
        raise table.error(Note("the times' offsets from UTC are those of no one time zone.", flags=ASK_FOR_ZONE))
    costs = (prices or _lone_series(table, rounds)).unit_costs(table)
    rows = rows_in_order(table, stamps)
    times, first, inverse = np.unique(np.round(stamps.dates.local[rows]), return_index=True, return_inverse=True)
    note_repeated_hour(table, times[np.bincount(inverse) > 1])
    zone = zone_of(stamps, rows[~np.isnan(costs[rows])])
    means = means_by(inverse, costs[rows], times.size)
    return _Series(dates=stamps.dates.at(times), costs=means, rows=rows[first], zone=zone)


def _lone_series(table: Table, rounds: tuple[int, ...]) -> PriceColumns:
    others = [column for column in range(len(table.names)) if column not in rounds and not numbers_rows(table, column)]
    if len(others) > 1:
        others = [column for column in others if table.numbers(column) is not None]
    if len(others) != 1:
        raise table.error(
            Note(
                f"only one series of costs can be cut into slots, and this table has {listed(table.names)}.",
                flags="Name the one to use with --column cost=NAME",
            )
        )
    return PriceColumns(others[0])


def _slots(table: Table, series: _Series, span: str) -> tuple[Floats, float]:
    """When each slot begins, and the step from one to the next, which is 0 where they are irregular."""
    seen, known = np.unique(cut(series.times, span)[1]), slot_starts(table.reading.slot_names)
    slots = seen if known is None else np.union1d(seen, known)
    if slots.size == 1:
        raise table.error(
            Note(f"there is only one time in each {span}, so it cannot be cut into slots.", flags="Leave out --slots")
        )
    steps = np.diff(slots, append=slots[0] + SPANS[span])
    step = float(steps.min())
    # A stray time makes a short step too, but only once or twice.
    is_usual = 2 * max(np.count_nonzero(steps == step), np.count_nonzero(np.diff(series.times) == step)) >= slots.size
    if not is_usual or (steps % step).any():
        return slots, 0.0
    if known is None and np.ptp(series.times) <= SPANS[span]:
        # No other round is there to list a slot that a lone one has left out, or that its clocks skipped.
        all_slots = np.arange(slots[0] % step, SPANS[span], step)
        if span == "week":
            all_slots = all_slots[np.isin(all_slots % DAY, slots % DAY)]
        if steps.max() - step <= series.short_gap(all_slots, step, span):
            return all_slots, step
    return slots, step


def _parts_of_known_slots(table: Table, series: _Series, slots: Floats, *, step: float, span: str) -> Floats:
    """A row for each item, with the starts of its parts. It has several where the series is finer than its history."""
    known = slot_starts(table.reading.slot_names)
    if known is not None and step in np.diff(series.times):
        known = np.unique(known)
        length = np.diff(known, append=known[0] + SPANS[span]).min()
        parts: Floats = np.add.outer(known, np.arange(0, length, step))
        if np.isin(slots, parts).all():
            return parts
    return slots[:, None]


def _early_end(series: _Series, last_slot: str, span: str) -> str:
    """The note on a series that ends early. Only the user can tell a file that was cut off from prices that repeat."""
    end = slot_name(cut(series.times[-1:], span)[1][0], span)
    return (
        f"The series ends at {end}, before its {span} does. If its feed leaves out a price that equals the one before, "
        f"add a row for {last_slot} with the last price. Otherwise the file may be cut off."
    )


def _refuse_rare_slots(table: Table, series: _Series, slots: Floats, *, is_given: Flags, span: str) -> None:
    counts, within = is_given.sum(axis=0), cut(series.times, span)[1]
    is_rare = np.isin(within, slots[2 * counts < counts.max() - 1])
    if is_rare.any():
        raise table.error(
            f"few {span}s have a cost at {quoted(slot_name(within[is_rare][0], span))}. Give every {span} the same "
            "slots, by rounding the times or by averaging the shorter slots",
            int(series.rows[is_rare][0]),
        )
