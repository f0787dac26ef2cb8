"""The time zone of a history, and the slots that its clock changes skip."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.errors import InputError
from rueless.core.notes import Note
from rueless.core.slots import SPANS, slot_starts, slot_times
from rueless.core.times import DAY, HOUR, spelt_time
from rueless.core.wording import listed
from rueless.core.zones import ASK_FOR_ZONE, Zone
from rueless.formats.blocks import BlockMatrix
from rueless.formats.histories.history import CostHistory
from rueless.formats.tables.dates import Dates
from rueless.formats.tables.table import Table


def on_one_clock(ours: Dates, theirs: Dates) -> tuple[Floats, Floats]:
    """Two files' times in comparable form: as instants, or as local times where only one of them has offsets."""
    return (ours.seconds, theirs.seconds) if ours.has_offsets == theirs.has_offsets else (ours.local, theirs.local)


def in_local_time(table: Table, dates: Dates, stored: str | None) -> tuple[Dates, Zone]:
    """The dates on the clock of the zone that the table is read in, and that zone.

    Where none is given, it is the zone that the file has ``stored`` with the column, or those that fit the dates.
    """
    zone = table.reading.zone
    if not dates.has_offsets:
        return dates, zone or Zone()
    offsets = dates.offsets
    if zone is None or not zone.names:
        if not offsets.any() and (hidden := _behind_utc(table, dates.seconds)):
            zone = hidden
        elif zone is None or offsets.any():
            return dates, Zone((stored,)) if stored else Zone.with_offsets(dates.seconds, offsets)
    try:
        return dates._replace(local=zone.local_times(dates.seconds, offsets)), zone
    except InputError as error:
        raise table.error(error) from None


def follow(table: Table, history: CostHistory) -> None:
    """Have a table that goes with a history read on the history's clock, and cut into its slots."""
    origin = history.origin
    if origin.dates is not None:
        end = origin.dates.seconds[-1] + SPANS[origin.slots or "day"]
        zone = origin.zone.during(origin.dates.seconds[0], end)
        table.reading = replace(table.reading, zone=zone, slot_names=history.items if origin.slots else ())


def with_skipped_closed(history: CostHistory) -> CostHistory:
    """Where the items are times of day, those that did not exist in a round are closed in it."""
    origin, zone = history.origin, history.origin.zone
    if origin.dates is None or (slots := slot_starts(history.items)) is None:
        return history
    times = slot_times(origin.dates.local, slots)
    if not zone.names and history.missing and np.unique(times[:, 0]).size == len(times):
        zone = Zone.with_changes(times[~np.isnan(history.costs)])
    is_skipped = zone.skips(times)
    if len(zone.names) > 1:
        # A cost shows that the hour existed in the zone that is the true one.
        is_skipped &= np.isnan(history.costs)
    if not is_skipped.any():
        return history
    days = _days_of(times[is_skipped])
    note = f"The clocks went forward on {days}, a day of 23 hours. The hour that did not exist is closed."
    blocks = BlockMatrix.of(np.where(is_skipped, np.inf, history.costs))
    return replace(history, blocks=blocks, notes=(*history.notes, note), origin=replace(origin, zone=zone))


def with_repeated_hour_averaged(
    table: Table, zone: Zone, *, starts: Floats, items: Sequence[str], cells: Ints, costs: Floats
) -> Floats:
    """Where the items are times of day, one that comes twice as the clocks go back has the mean of its two costs.

    ``cells`` has each cost's place among the rounds, which begin at ``starts``, and the items.
    """
    if (slots := slot_starts(items)) is None:
        return costs
    times = slot_times(starts, slots).flat[cells]
    is_twice = (zone if zone.names else Zone.with_changes(times)).repeats(times) & (np.bincount(cells)[cells] == 2)
    note_repeated_hour(table, times[is_twice])
    return np.where(is_twice, np.bincount(cells, costs)[cells] / 2, costs)


def note_repeated_hour(table: Table, local: Floats) -> None:
    if local.size:
        table.notes.append(
            f"The clocks went back on {_days_of(local)}, a day of 25 hours. The hour that came twice has the mean of "
            "its two costs."
        )


def _days_of(local: Floats) -> str:
    return listed([spelt_time(day) for day in np.unique(local // DAY * DAY)])


def _behind_utc(table: Table, instants: Floats) -> Zone | None:
    """The zone of rounds that begin at local midnight, which in UTC moves by an hour when the clocks change."""
    clocks = np.unique(instants % DAY)
    if clocks.size != 2 or clocks[1] - clocks[0] not in (HOUR, DAY - HOUR):
        return None
    # The offsets that make each time a midnight, from 10 hours behind UTC to 13 ahead.
    zone = Zone.with_offsets(instants, (10 * HOUR - instants) % DAY - 10 * HOUR)
    if zone.names:
        table.notes.append(
            f"The times are in UTC, and each is a midnight in {zone.names[0]}, so the rounds are that zone's days."
        )
        return zone
    steps = np.diff(np.unique(instants))
    moves = np.count_nonzero(steps % DAY)
    if clocks[1] - clocks[0] > HOUR and steps.min() > HOUR and moves <= 2 * (1 + steps.sum() // (365 * DAY)):
        raise table.error(
            Note(
                "the rounds move across midnight in UTC, as when clocks change, so their days are unclear.",
                flags=ASK_FOR_ZONE,
            )
        )
    return None
