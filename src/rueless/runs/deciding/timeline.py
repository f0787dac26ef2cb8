"""A deciding run's rounds in the order of their times. A round is known by its time, however that was spelt."""

import heapq
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile, islice, pairwise, takewhile
from typing import Any, NamedTuple

import numpy as np

from rueless.core.arrays import Flags
from rueless.core.times import DAY
from rueless.core.zones import Zone
from rueless.formats.tables.dates import Dates
from rueless.runs.deciding.calendar import Moment, RunCalendar
from rueless.runs.deciding.records import ZONE_KEY, AskedRound, PastRound, RunZone
from rueless.runs.store.entries import Entry
from rueless.runs.store.journal import Journal

RoundEntry = Entry[AskedRound] | Entry[PastRound]

# Without a zone, an instant may be stored by another clock. It is sought this much earlier, among so many rounds.
_SLACK, _MOST_SOUGHT = 2 * DAY, 50
ROUNDS_SEEN, _LEAST_GAPS = 9, 3
_WEEK_KEY, _MONTH_KEY = re.compile(r"\d{4}-?W\d\d", re.IGNORECASE), re.compile(r"(\d{4}[-/]\d\d|\w+[-/ ]\d{4})")


class Round(NamedTuple):
    """An ask or an observed round. One without a time has the ``position`` of the latest time before it."""

    position: float
    seq: int
    moment: Moment | None
    journal: Journal

    @property
    def entry(self) -> RoundEntry:
        return self.journal.entry(self.seq)


class _Dated(NamedTuple):
    """A round's own time, and the latest local time of any round up to its entry."""

    moment: Moment | None
    latest: float


class Timeline:
    """Its methods are called within a transaction.

    Each round's entry holds ``latest``, the latest time of any round up to it. So a search for today's round reads only
    the last few entries.
    """

    def __init__(self, journal: Journal, calendar: RunCalendar) -> None:
        self._journal, self.calendar = journal, calendar
        self._dated: dict[int, _Dated | None] = {}
        self._has_read_keys = False

    def catch_up(self) -> None:
        """Bring the calendar up to date with the journal."""
        zones: list[Entry[RunZone]] = self._journal.keyed(ZONE_KEY)
        zone, is_named = (Zone(zones[-1].record.names), zones[-1].record.is_named) if zones else (None, False)
        self.calendar = replace(self.calendar, zone=zone, is_zone_named=is_named)
        if self.calendar.is_day_first is None and not self._has_read_keys:
            self.calendar, self._has_read_keys = self.calendar.shown_by(self._journal.keys()), True

    def forget(self) -> None:
        """Drop what has been read, since entries were rolled back or are now read in another way."""
        self._dated.clear()

    def note_key(self, key: str) -> None:
        if (calendar := self.calendar.shown_by([key])) != self.calendar:
            self.calendar = calendar
            self.forget()

    def store_zone(self, zone: Zone, *, is_named: bool) -> None:
        self._journal.append("zone", RunZone(names=zone.names, is_named=is_named), key=ZONE_KEY)
        self.catch_up()

    def moment_of(self, entry: RoundEntry) -> Moment | None:
        return self.calendar.stored_round(None if entry.record.is_key_a_name else entry.key, entry.record.inputs.time)

    def latest(self) -> float:
        """The latest local time of any round, or minus infinity."""
        last = next(filter(None, map(self._dated_at, range(self._journal.head(), 1, -1))), None)
        return -math.inf if last is None else last.latest

    def newest_first(self) -> Iterator[Round]:
        waiting: list[tuple[float, int, Round]] = []
        for seq in range(self._journal.head(), 1, -1):
            if dated := self._dated_at(seq):
                moment, latest = dated
                round = Round(latest if moment is None else moment.local, seq, moment, self._journal)
                heapq.heappush(waiting, (-round.position, -seq, round))
                while waiting and -waiting[0][0] >= latest:
                    yield heapq.heappop(waiting)[-1]
        yield from (each[-1] for each in sorted(waiting))

    def since(self, local: float) -> list[Round]:
        """Oldest first."""
        return list(takewhile(lambda round: round.position >= local, self.newest_first()))[::-1]

    def before(self, entry: RoundEntry) -> Iterator[Round]:
        """Newest first."""
        return islice(dropwhile(lambda round: round.seq != entry.seq, self.newest_first()), 1, None)

    def after(self, entry: RoundEntry) -> list[Round]:
        """Oldest first."""
        return list(takewhile(lambda round: round.seq != entry.seq, self.newest_first()))[::-1]

    def at(self, moment: Moment, text: str | None = None) -> list[Entry[Any]]:
        return self.at_each([moment], text)[0]

    def at_each(self, moments: Sequence[Moment], text: str | None = None) -> list[list[Entry[Any]]]:
        """For each time, the entries of the rounds that have it, in the journal's order.

        Where there is one round a day, a plain date is also the round at any time of that day. ``text`` is how the
        first of the times was written.
        """
        moments, step = [self.calendar.round_at(each) for each in moments], self.calendar.span or self.usual_step()
        may_be_daily, first = not self.calendar.span and (step or DAY) > 0.8 * DAY, min(each.local for each in moments)
        by_time: dict[tuple[str, float], list[tuple[Round, Moment]]] = {}
        for round in self._near(first - first % DAY if may_be_daily else first, moments[0]):
            if round.moment is not None:
                for place in _places(round.moment, may_be_daily):
                    by_time.setdefault(place, []).append((round, round.moment))

        def is_whole_day(moment: Moment, spelling: str | None) -> bool:
            return may_be_daily and not moment.local % DAY and (step is not None or _is_plain_date(spelling))

        def rounds_at(ours: Moment) -> Iterator[RoundEntry]:
            for round, theirs in (each for place in _places(ours, may_be_daily) for each in by_time.get(place, ())):
                key = entry.key if (entry := round.entry).kind == "ask" else None
                if ours.since(theirs) == 0 or is_whole_day(ours, text) or is_whole_day(theirs, key):
                    yield entry

        return [self.standing(_in_order(rounds_at(each))) for each in moments]

    def standing(self, entries: Iterable[Entry[Any]]) -> list[Entry[Any]]:
        """Without the asks whose rounds were decided again."""
        return [each for each in entries if each.kind != "ask" or self.replacement(each.subject) is None]

    def replacement(self, subject: int) -> int | None:
        """The ask that has taken this one's place, if any has."""
        last = self._journal.about(subject)[-1]
        return int(last.record.by) if last.kind == "withdraw" else None

    def last_ask_for(self, subject: int) -> int:
        """The ask that counts for this one's round."""
        while (later := self.replacement(subject)) is not None:
            subject = later
        return subject

    def _near(self, first: float, sought: Moment) -> Iterator[Round]:
        """The rounds from this local time on, and a few earlier ones if one of those could be the same instant."""
        more = _MOST_SOUGHT if sought.instant is not None and self.calendar.zone is None else 0
        for round in self.newest_first():
            if round.position < first:
                more -= 1
            if more < 0 or round.position < first - _SLACK:
                return
            yield round

    def rows_of(self, start: Moment, key: str | None, dates: Dates) -> Flags:
        """Which of a file's times are those of the round that has this start and key.

        They are the round's own time or, failing that, the only time that lies within the round.
        """
        start, length = self.calendar.round_at(start), self.calendar.span or self._length(key)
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

    def is_within(self, ask: RoundEntry, moment: Moment | None) -> bool:
        """False only if the ask has a time, and this one lies outside its round."""
        start = self.moment_of(ask)
        return moment is None or start is None or bool(self.rows_of(start, ask.key, moment.as_dates()).any())

    def _length(self, key: str | None) -> float:
        """That of the week or month that a key names, or else the usual time from one round to the next."""
        if key and _WEEK_KEY.fullmatch(key):
            return 7 * DAY
        if key and _MONTH_KEY.fullmatch(key) and (time := self.calendar.time_in(key)):
            month = np.datetime64(time, "M")
            return float(((month + 1).astype("M8[s]") - month.astype("M8[s]")).astype(int))
        return self.usual_step() or DAY

    def usual_step(self) -> float | None:
        """The time from one round to the next, once a few rounds have shown it."""
        latest = [round.position for round in islice(self.newest_first(), ROUNDS_SEEN) if round.moment]
        gaps = [later - earlier for later, earlier in pairwise(latest) if later != earlier]
        return sorted(gaps)[len(gaps) // 3] if len(gaps) >= _LEAST_GAPS else None

    def _dated_at(self, seq: int) -> _Dated | None:
        """None for an entry that is no round."""
        if seq not in self._dated:
            entry = self._journal.entry(seq)
            is_round = entry.kind in ("ask", "observe")
            self._dated[seq] = _Dated(self.moment_of(entry), entry.record.latest) if is_round else None
        return self._dated[seq]


def _in_order(entries: Iterator[RoundEntry]) -> list[Entry[Any]]:
    by_seq: dict[int, Entry[Any]] = {entry.seq: entry for entry in entries}
    return [by_seq[seq] for seq in sorted(by_seq)]


def _places(moment: Moment, is_by_day: bool) -> list[tuple[str, float]]:
    """Two times that may be those of one round have one of these in common."""
    local = ("local", moment.local // DAY if is_by_day else moment.local)
    return [local] if moment.instant is None else [local, ("instant", moment.instant)]


def _is_plain_date(text: str | None) -> bool:
    return text is not None and ":" not in text
