"""A deciding run's rounds in the order of their times. A round is known by its time, however that was spelt."""

import heapq
import math
import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, islice, pairwise, takewhile
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.errors import InputError
from rueless.core.times import DAY, HOUR
from rueless.core.wording import listed, quoted
from rueless.core.zones import ASK_FOR_ZONE, Zone
from rueless.formats.tables.dates import Dates
from rueless.runs.deciding.calendar import Moment, RunCalendar, have_one_clock
from rueless.runs.deciding.entries import given_costs, inputs_of
from rueless.runs.store.journal import Entry, Journal

_KINDS = ("ask", "observe")
# Two clocks never show one instant further apart than this.
_SLACK = 2 * DAY
_GAPS_SEEN, _LEAST_GAPS = 8, 3
_WEEK_KEY, _MONTH_KEY = re.compile(r"\d{4}-?W\d\d", re.IGNORECASE), re.compile(r"(\d{4}[-/]\d\d|\w+[-/ ]\d{4})")


class Round(NamedTuple):
    """An ask or an observed round. One without a time has the ``position`` of the latest time before it."""

    position: float
    entry: Entry
    moment: Moment | None


class Timeline:
    """Its methods are called within a transaction.

    Each round's entry holds ``latest``, the latest time of any round up to it. So a search for today's round reads only
    the last few entries.
    """

    def __init__(self, journal: Journal, calendar: RunCalendar) -> None:
        self._journal, self._calendar = journal, calendar
        self._latest_of: dict[int, float] = {}

    def moment_of(self, entry: Entry) -> Moment | None:
        if (time := inputs_of(entry, self._calendar.date_format).time or self._calendar.time_in(entry.key)) is None:
            return None
        moment = Moment.at(time)
        if entry.kind == "observe" and moment.instant is None and (key := self._calendar.time_in(entry.key)):
            # Before format 4, the time was local and the key was in UTC.
            moment = moment if (utc := Moment.at(key).local) == moment.local else Moment(moment.local, utc)
        return self._calendar.round_at(moment)

    def latest(self) -> float:
        """The latest local time of any round, or minus infinity."""
        last = next((entry for entry in self._journal.newest_first() if entry.kind in _KINDS), None)
        return -math.inf if last is None else self._latest_at(last)

    def zone_for_tables(self) -> Zone | None:
        """The run's zone; one without names if its times are local; or None, which reads a table by its own clock."""
        if self._calendar.zone or (last := next(self.newest_first(), None)) is None or last.moment is None:
            return self._calendar.zone
        # Before format 4, a time in UTC was stored as a local one.
        is_local = last.moment.instant is None and (self._calendar.span or _has_latest(last.entry))
        return Zone() if is_local else None

    def newest_first(self) -> Iterator[Round]:
        waiting: list[tuple[float, int, Round]] = []
        for entry in self._journal.newest_first():
            if entry.kind in _KINDS:
                latest, moment = self._latest_at(entry), self.moment_of(entry)
                round = Round(latest if moment is None else moment.local, entry, moment)
                heapq.heappush(waiting, (-round.position, -entry.seq, round))
                while waiting and -waiting[0][0] >= latest:
                    yield heapq.heappop(waiting)[-1]
        yield from (each[-1] for each in sorted(waiting))

    def since(self, local: float) -> list[Round]:
        """Oldest first."""
        return list(takewhile(lambda round: round.position >= local, self.newest_first()))[::-1]

    def before(self, entry: Entry) -> Iterator[Round]:
        """Newest first."""
        return islice(dropwhile(lambda round: round.entry.seq != entry.seq, self.newest_first()), 1, None)

    def after(self, entry: Entry) -> list[Round]:
        """Oldest first."""
        return list(takewhile(lambda round: round.entry.seq != entry.seq, self.newest_first()))[::-1]

    def at(self, moment: Moment) -> list[Entry]:
        return self.at_each([moment])[0]

    def at_each(self, moments: Sequence[Moment]) -> list[list[Entry]]:
        """For each time, the entries of the rounds that have it, in the journal's order."""
        moments = [self._calendar.round_at(each) for each in moments]
        by_clock: dict[float | None, list[tuple[Entry, Moment]]] = {}
        by_instant: dict[float | None, list[tuple[Entry, Moment]]] = {}
        for _, entry, moment in self.since(min(each.local for each in moments) - _SLACK):
            if moment is not None:
                by_clock.setdefault(moment.local, []).append((entry, moment))
                if moment.instant is not None:
                    by_instant.setdefault(moment.instant, []).append((entry, moment))
        return [
            sorted(
                {
                    entry
                    for entry, theirs in (*by_clock.get(ours.local, ()), *by_instant.get(ours.instant, ()))
                    if ours.since(theirs) == 0
                }
            )
            for ours in moments
        ]

    def rows_of(self, start: Moment, key: str | None, dates: Dates) -> Flags:
        """Which of a file's times are those of the round that has this start and key.

        They are the round's own time or, failing that, the only time that lies within the round.
        """
        start, length = self._calendar.round_at(start), self._calendar.span or self._length(key)
        later = dates.seconds - start.instant if dates.has_offsets and start.instant else dates.local - start.local
        if (is_ours := later == 0).any():
            return np.asarray(is_ours)
        if length < 0.8 * DAY and (dates.local % DAY).any():
            # A round may be asked for a little before or after its own time.
            is_ours = np.abs(later) < 0.9 * length
        else:
            days = (start.local + later) // DAY - start.local // DAY
            is_ours = (days >= 0) & (days < max(round(length / DAY), 1))
        return np.asarray(is_ours & (np.unique(later[is_ours]).size == 1))

    def check_fits(self, zone: Zone) -> None:
        """A run has one calendar. So its zone can be settled later, but not in a way that moves a stored round."""
        ours, moments = self._calendar.zone, [round.moment for round in self.newest_first() if round.moment]
        if ours is None or not moments or have_one_clock(ours, zone, moments[0].local):
            return
        instants = np.array([each.local if each.instant is None else each.instant for each in moments])
        if ours.names != ("UTC",) or (zone.local_times(instants, np.zeros(instants.size)) != instants).any():
            raise InputError(
                f"This run's days are those of {listed(ours.names)}, and cannot become those of {listed(zone.names)}. "
                "Leave out the zone, since times with an offset are converted, or start a new run in that zone."
            )

    def check_keeps_its_day(self, moments: list[Moment]) -> None:
        """Daily rounds at London's midnight, written in UTC, move to another day when the clocks change."""
        if self._calendar.is_zone_named or self._calendar.zone != Zone(("UTC",)):
            return
        usual = {round.position % DAY for round in islice(self.newest_first(), _GAPS_SEEN) if round.moment}
        clocks = usual | {each.local % DAY for each in moments if each.instant is not None}
        if len(usual) == 1 and clocks == {0, DAY - HOUR} and self._length(None) >= DAY:
            raise InputError(
                "The rounds move across midnight in UTC, as when clocks change, so their days are unclear. "
                f"{ASK_FOR_ZONE}."
            )

    def check_is_time_of(self, ask: Entry, moment: Moment | None) -> None:
        """A key that is asked again must come with a time within its round, or with none."""
        if moment and (start := self.moment_of(ask)) and not self.rows_of(start, ask.key, moment.as_dates()).any():
            raise InputError(
                f"The key {quoted(ask.key)} is that of the round of {start.spelt()}. Use a new key for a new round."
            )

    def _length(self, key: str | None) -> float:
        """That of the week or month that a key names, or else the usual time from one round to the next."""
        if key and _WEEK_KEY.fullmatch(key):
            return 7 * DAY
        if key and _MONTH_KEY.fullmatch(key) and (time := self._calendar.time_in(key)):
            month = np.datetime64(time, "M")
            return float(((month + 1).astype("M8[s]") - month.astype("M8[s]")).astype(int))
        latest = [round.position for round in islice(self.newest_first(), _GAPS_SEEN + 1) if round.moment]
        gaps = [later - earlier for later, earlier in pairwise(latest) if later != earlier]
        return sorted(gaps)[len(gaps) // 3] if len(gaps) >= _LEAST_GAPS else DAY

    def _latest_at(self, entry: Entry) -> float:
        if _has_latest(entry):
            return float(entry.data["latest"])
        # Entries from before format 4 do not hold it. They all come first.
        if entry.seq not in self._latest_of:
            latest = -math.inf
            for each in takewhile(lambda each: each.seq <= entry.seq, self._journal.since(1)):
                if each.kind in _KINDS:
                    latest = self._latest_of[each.seq] = with_moment(latest, self.moment_of(each))
        return self._latest_of[entry.seq]


def _has_latest(entry: Entry) -> bool:
    return isinstance(data := entry.data, dict) and "latest" in data


def with_moment(latest: float, moment: Moment | None) -> float:
    return latest if moment is None else max(latest, moment.local)


def last_known(journal: Journal, rounds: Iterator[Round], items: Ints, dim: int) -> Floats:
    """The last cost that was really given for each of these items, in rounds that come newest first. NaN for none."""
    known = np.full(dim, np.nan)
    while np.isnan(known[items]).any() and (round := next(rounds, None)):
        if np.ndim(costs := given_costs(journal, round.entry, dim)):
            known = np.where(np.isnan(known), costs, known)
    return known
