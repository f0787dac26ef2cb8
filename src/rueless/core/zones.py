"""Time zones: which ones fit a history, and what their clocks show.

Instants are seconds since 1970 in UTC. A local time is counted in the same way, as if its clock were UTC's.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from rueless.core.arrays import Flags, Floats, Ints
from rueless.core.checks import folded
from rueless.core.errors import InputError
from rueless.core.notes import Note
from rueless.core.times import DAY, HOUR, spelt_time
from rueless.core.wording import choices, quoted

ASK_FOR_ZONE = "Name the time zone of your days with --zone, such as --zone Europe/Berlin or --zone UTC."
# Of zones whose clocks agree, one of these is kept if there is one, since people know them.
_FAMILIAR = ("Europe/Berlin", "Europe/London", "America/New_York", "America/Chicago", "America/Los_Angeles")
_DECADE = 3653 * DAY
_FIRST_INSTANT, _LAST_INSTANT = (datetime(year, 1, 1, tzinfo=UTC).timestamp() for year in (2, 9999))
# No zone changes its clocks twice within a fortnight.
_PROBES_IN_A_YEAR = 27


class _Change(NamedTuple):
    """The instant at which a zone's offset from UTC changes, and the offsets on either side."""

    instant: int
    before: int
    after: int

    @property
    def hour(self) -> tuple[int, int]:
        """The start and the end of the local times that it skips, or makes come twice."""
        return self.instant + min(self.before, self.after), self.instant + max(self.before, self.after)


@dataclass(frozen=True)
class Zone:
    """The IANA time zones that fit a history. There are none if its times are local and show no clock change."""

    names: tuple[str, ...] = ()

    @classmethod
    def named(cls, name: str) -> Self:
        if (found := known_zone(str(name))) is None:
            raise InputError(
                f"--zone takes a name such as Europe/Berlin, not {quoted(name)}. {choices(name, _regions())}"
            )
        return cls((found,))

    @classmethod
    def with_offsets(cls, instants: Floats, offsets: Floats) -> Self:
        """The zones that had these offsets from UTC at these instants."""
        if not offsets.any():
            return cls(("UTC",))
        likely = (name for name in _regions() if _offset(name, instants[0]) == offsets[0])
        return cls._lasting([name for name in likely if (_offsets(name, instants) == offsets).all()], instants)

    @classmethod
    def with_changes(cls, local: Floats) -> Self:
        """The zones whose clock changes best explain the hours that a series of local times skips or repeats."""
        times, counts = np.unique(local, return_counts=True)
        steps = np.diff(times)
        if not steps.size or (step := float(np.median(steps))) > HOUR:
            return cls()
        is_jump = (steps > step) & (steps <= step + HOUR)
        signs = np.concatenate([times[:-1][is_jump] + step, times[counts > 1]])
        if not signs.size:
            return cls()
        years, scores = _years(signs), {}
        for name in _regions():
            changes = [change for year in years for change in _changes(name, year)]
            scores[name] = sum(_is_shown(change, times, counts, step) for change in changes)
        possible = {name: score for name, score in scores.items() if score and not cls((name,)).skips(times).any()}
        best = max(possible.values(), default=0)
        return cls._lasting([name for name, score in possible.items() if score == best], times)

    @classmethod
    def _lasting(cls, names: Sequence[str], times: Floats) -> Self:
        """One of each group of zones that agree for the last years of these times and for years to come."""
        first = max(times.min(), times.max() - _DECADE)
        return cls(Zone(tuple(names)).during(first, times.max() + _DECADE).names)

    def during(self, first: float, last: float) -> "Zone":
        """One of each group of these zones that agree from one instant to another."""
        if len(self.names) < 2:
            return self
        years, kept = _years(np.array([first, last])), dict[object, str]()
        for name in self.names:
            changes = (change for year in range(years[0], years[-1] + 1) for change in _changes(name, year))
            clock = _offset(name, first), *(change for change in changes if first < change.instant <= last)
            kept.setdefault(clock, name)
        return Zone(tuple(kept.values()))

    def shares_clock(self, other: "Zone", when: float) -> bool:
        """Whether a zone of each shows the same times as the other throughout the year that begins then."""
        days = when + DAY * np.arange(366.0)
        ours, theirs = ({tuple(_offsets(name, days)) for name in zone.names} for zone in (self, other))
        return not ours.isdisjoint(theirs)

    def local_times(self, instants: Floats, offsets: Floats) -> Floats:
        """What this zone's clocks showed at instants that were written with these offsets.

        Raises:
            InputError: That depends on a zone which is not known exactly.
        """
        if not self.names:
            # An offset is taken to be the local one, and midnight in UTC stands for a date.
            if not offsets.any() and (instants % DAY).any():
                raise InputError(Note("These times are in UTC, but the costs have local times.", flags=ASK_FOR_ZONE))
            return instants + offsets
        if self.names == ("UTC",) and _are_days_in_london(instants, offsets):
            return instants + offsets
        ours = np.array([_offsets(name, instants) for name in self.names])
        if (ours == offsets).all(axis=1).any():
            return instants + offsets
        if (differs := (ours != ours[0]).any(axis=0)).any():
            moment = spelt_time(instants[differs][0])
            raise InputError(
                Note(f"The costs fit several time zones, whose clocks differ at {moment} UTC.", flags=ASK_FOR_ZONE)
            )
        return np.asarray(instants + ours[0])

    def local_time(self, moment: datetime) -> datetime:
        """As `local_times`, for one moment. One without an offset is local already."""
        if (offset := moment.utcoffset()) is None:
            return moment
        instant = moment.timestamp()
        (local,) = self.local_times(np.array([instant]), np.array([offset.total_seconds()]))
        return moment.astimezone(timezone(timedelta(seconds=round(local - instant))))

    def skips(self, local: Floats) -> Flags:
        """Which local times do not exist in one of the likely zones, since its clocks went forward."""
        return self._touched(local, forward=True)

    def repeats(self, local: Floats) -> Flags:
        """Which local times come twice in one of the likely zones, since its clocks went back."""
        return self._touched(local, forward=False)

    def _touched(self, local: Floats, *, forward: bool) -> Flags:
        years, is_touched = _years(local), np.zeros(local.shape, dtype=bool)
        # Every Berlin January fits Morocco too, whose clocks change around Ramadan.
        names = [name for name in self.names if name not in ("Africa/Casablanca", "Africa/El_Aaiun")] or self.names
        for change in {change for name in names for year in years for change in _changes(name, year)}:
            if (change.after > change.before) == forward:
                low, high = change.hour
                is_touched |= (low <= local) & (local < high)
        return is_touched


def known_zone(name: str) -> str | None:
    """A zone's name as IANA spells it, or None if there is no such zone."""
    return _spellings().get(folded(name))


@cache
def _spellings() -> dict[str, str]:
    return {folded(name): name for name in available_timezones()}


@cache
def _regions() -> tuple[str, ...]:
    """The zones that a history may come from. Antarctica's would only add clock changes that nobody else has."""
    names = (name for name in _spellings().values() if "/" in name and not name.startswith("Antarctica/"))
    return tuple(sorted(names, key=lambda name: (name not in _FAMILIAR, name)))


def _are_days_in_london(instants: Floats, offsets: Floats) -> bool:
    """Whether these are midnights in London. Its winter looks like UTC, in which its summer days would begin early."""
    return not ((instants + offsets) % DAY).any() and bool((_offsets("Europe/London", instants) == offsets).all())


def _is_shown(change: _Change, times: Floats, counts: Ints, step: float) -> bool:
    """Whether a series repeats a time at this change, or lacks exactly the times that it skips."""
    low, high = change.hour
    start, stop = times.searchsorted([low, high])
    if change.after < change.before:
        return bool((counts[start:stop] > 1).any())
    return bool(0 < start == stop < times.size and times[stop] - times[start - 1] == step + high - low)


def _years(times: Floats) -> list[int]:
    """The years in which the times fall, as far as Python can count them."""
    days = np.unique(times // DAY).astype("M8[D]")
    years: list[int] = np.unique((days.astype("M8[Y]").astype(int) + 1970).clip(2, 9998)).tolist()
    return years


def _new_year(year: int) -> int:
    return int(datetime(year, 1, 1, tzinfo=UTC).timestamp())


@cache
def _rules(name: str) -> ZoneInfo:
    """Cached here, since `ZoneInfo` itself keeps only the last few zones."""
    return ZoneInfo(name)


def _offset(name: str, instant: float) -> int:
    within_range = min(max(instant, _FIRST_INSTANT), _LAST_INSTANT)
    return int((datetime.fromtimestamp(within_range, _rules(name)).utcoffset() or timedelta()).total_seconds())


def _offsets(name: str, instants: Floats) -> Floats:
    years = _years(instants)
    starts = [(_new_year(year), _offset(name, _new_year(year))) for year in years]
    changes = [(change.instant, change.after) for year in years for change in _changes(name, year)]
    since, offsets = np.array(sorted(starts + changes), dtype=float).T
    return np.asarray(offsets[(since.searchsorted(instants, "right") - 1).clip(0)])


@cache
def _changes(name: str, year: int) -> tuple[_Change, ...]:
    """A zone's clock changes in a year. `zoneinfo` does not list them, so they are found by bisection."""
    probes = np.linspace(_new_year(year), _new_year(year + 1), _PROBES_IN_A_YEAR + 1, dtype=np.int64).tolist()
    changes = []
    for (start, before), (stop, after) in pairwise((probe, _offset(name, probe)) for probe in probes):
        if before != after:
            seconds = bisect_left(range(start, stop), True, key=partial(_differs, name, before))
            changes.append(_Change(start + seconds, before, after))
    return tuple(changes)


def _differs(name: str, offset: int, instant: int) -> bool:
    return _offset(name, instant) != offset
