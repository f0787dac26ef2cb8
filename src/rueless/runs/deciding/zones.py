"""A deciding run's time zone: settling it, and keeping later times to it."""

from dataclasses import replace
from itertools import islice

import numpy as np

from rueless.core.errors import InputError
from rueless.core.notes import Note
from rueless.core.slots import slot_starts
from rueless.core.times import DAY, HOUR
from rueless.core.wording import listed
from rueless.core.zones import ASK_FOR_ZONE, Zone
from rueless.formats.histories.history import CostHistory
from rueless.runs.deciding.calendar import Moment
from rueless.runs.deciding.timeline import ROUNDS_SEEN, Timeline


def zone_for_tables(timeline: Timeline) -> Zone | None:
    """The run's zone; one without names if its times are local; or None, which reads a table by its own clock."""
    calendar = timeline.calendar
    if calendar.zone or (last := next(timeline.newest_first(), None)) is None or last.moment is None:
        return calendar.zone
    is_local = last.moment.instant is None and (calendar.span or not last.entry.record.may_be_utc)
    return Zone() if is_local else None


def check_fits(timeline: Timeline, zone: Zone) -> None:
    """A run has one calendar. So its zone can be settled later, but not in a way that moves a stored round."""
    ours, moments = timeline.calendar.zone, [round.moment for round in timeline.newest_first() if round.moment]
    if ours is None or not moments or ours.shares_clock(zone, moments[0].local):
        return
    instants = np.array([each.local if each.instant is None else each.instant for each in moments])
    if ours.names != ("UTC",) or (zone.local_times(instants, np.zeros(instants.size)) != instants).any():
        raise InputError(
            f"This run's days are those of {listed(ours.names)}, and cannot become those of {listed(zone.names)}. "
            "Leave out the zone, since times with an offset are converted, or start a new run in that zone."
        )


def check_keeps_its_day(timeline: Timeline, moments: list[Moment]) -> None:
    """Daily rounds at London's midnight, written in UTC, move to another day when the clocks change."""
    if timeline.calendar.is_zone_named or timeline.calendar.zone != Zone(("UTC",)):
        return
    usual = {round.position % DAY for round in islice(timeline.newest_first(), ROUNDS_SEEN) if round.moment}
    clocks = usual | {each.local % DAY for each in moments if each.instant is not None}
    if len(usual) == 1 and clocks == {0, DAY - HOUR} and (timeline.usual_step() or DAY) >= DAY:
        raise InputError(
            Note(
                "The rounds move across midnight in UTC, as when clocks change, so their days are unclear.",
                flags=ASK_FOR_ZONE,
            )
        )


def zone_notes(timeline: Timeline, items: tuple[str, ...]) -> list[str]:
    """Where the items are times of day, what is still unknown of the day on which the clocks skip one."""
    zone = timeline.calendar.zone
    if (zone and len(zone.names) == 1) or timeline.latest() == -np.inf or slot_starts(items) is None:
        return []
    if zone is None:
        return [
            Note("The run does not know on which day your clocks skip an hour.", flags="To tell it, pass --zone once.")
        ]
    return [
        Note(
            f"The times fit {listed(zone.names)}, so an hour that any of their clocks skips is closed.",
            flags="To name your own time zone, pass --zone once.",
        )
    ]


def on_the_clock(history: CostHistory, zone: Zone | None) -> CostHistory:
    """With the local times of a run's zone, for a history that may have been read in another."""
    origin, dates = history.origin, history.origin.dates
    if zone is None or dates is None or not origin.zone.names:
        return history
    if not (origin.slots or origin.is_log):
        local = zone.local_times(dates.seconds, dates.offsets) if dates.has_offsets else dates.local
        return replace(history, origin=replace(origin, dates=dates._replace(local=local)))
    if zone.shares_clock(origin.zone, float(dates.local[-1])) if zone.names else origin.zone.names != ("UTC",):
        return history
    raise InputError(
        f"{origin.source} was cut into the days of {listed(origin.zone.names)}, which may not be this run's. Add the "
        "file itself, or name the run's time zone as zone=, both to read_costs and to open_run."
    )
