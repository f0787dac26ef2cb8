"""A live run's calendar: how its keys and times are read, and which times are those of one round."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from rueless.core.arrays import TEXT
from rueless.core.cells import NO_MARKERS, BadCell
from rueless.core.errors import InputError
from rueless.core.slots import SPANS, cut
from rueless.core.times import DAY, spelt_time
from rueless.core.wording import quoted
from rueless.core.zones import Zone
from rueless.decide.rounds.checks import checked_moment
from rueless.formats.histories.log import seconds_in
from rueless.formats.tables.dates import Dates, as_dates, puts_day_first
from rueless.runs.layout import Layout

_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/](\d\d?)[-/]\d\d")
_COMPACT = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d")


class Moment(NamedTuple):
    """When a round takes place, in seconds since 1970: by the local clock and, where the offset is known, in UTC."""

    local: float
    instant: float | None = None

    @classmethod
    def among(cls, dates: Dates, row: int) -> Self:
        return cls(float(dates.local[row]), float(dates.seconds[row]) if dates.has_offsets else None)

    @classmethod
    def at(cls, time: object) -> Self:
        """From a date, a datetime or ISO 8601 text."""
        moment = checked_moment(time)
        return cls(moment.replace(tzinfo=UTC).timestamp(), moment.timestamp() if moment.tzinfo else None)

    def spelt(self) -> str:
        """As in ISO 8601, and as a plain date where it is midnight without an offset."""
        if self.instant is None:
            return spelt_time(self.local)
        offset = timezone(timedelta(seconds=round(self.local - self.instant)))
        return datetime.fromtimestamp(self.instant, offset).isoformat()

    def as_dates(self) -> Dates:
        local = np.array([self.local])
        return Dates(local if self.instant is None else np.array([self.instant]), self.instant is not None, local)

    def since(self, other: Self) -> float:
        if self.instant is None or other.instant is None:
            return self.local - other.local
        return self.instant - other.instant


@dataclass(frozen=True, kw_only=True)
class RunCalendar:
    """What a run's start has shown of its times.

    Attributes:
        date_format: The format of its first table's dates, if one was given.
        is_day_first: Whether 04/01/2027 is in January. None if nothing has shown it.
        span: The seconds in a round, where the rounds were cut from a series or gathered from a log.
        zone: The time zones that fit it, if any are known.
        is_zone_named: Whether the user named the zone. Otherwise it was found from the times.
    """

    date_format: str | None = None
    is_day_first: bool | None = None
    span: int | None = None
    zone: Zone | None = None
    is_zone_named: bool = False

    @classmethod
    def of(cls, layout: Layout) -> Self:
        span = SPANS.get(layout.slots or "") or seconds_in(layout.every or "") or None
        date_format, is_day_first = layout.date_format, layout.is_day_first
        if (by_format := puts_day_first(date_format or "")) is not None:
            is_day_first = by_format
        return cls(date_format=date_format, is_day_first=is_day_first, span=span)

    def shown_by(self, keys: Iterable[str]) -> Self:
        """With the order of day and month, if it is not known yet and a key such as 13/01/2027 shows it."""
        if self.is_day_first is not None:
            return self
        for found in filter(None, map(_DAY_AND_MONTH.match, keys)):
            if max(int(found[1]), int(found[2])) > 12 and self.time_in(found.string):
                return replace(self, is_day_first=int(found[1]) > 12)
        return self

    def time_in(self, text: str | None) -> str | None:
        """The time that a key stands for, as ISO 8601 text. None if it is no date, or could be either of two."""
        readings = self._readings(text)
        return readings[0] if len(readings) == 1 else None

    def time_of(self, key: str | None, time: Any) -> Any:
        """An ask's time by the run's clock, in a form that the engine reads. A key that is a date serves as one."""
        text = key if time is None else time
        if len(readings := self._readings(text.strip()) if isinstance(text, str) else []) > 1:
            raise InputError(
                f"{quoted(text)} could have the day or the month first. Write it as {readings[0]} or as {readings[1]}."
            )
        time = readings[0] if readings else time
        if time is None or self.zone is None:
            return time
        return self.zone.local_time(checked_moment(time)).isoformat()

    def moment_of(self, key: str | None, time: Any) -> Moment | None:
        time = self.time_of(key, time)
        return None if time is None else Moment.at(time)

    def stored_round(self, key: str | None, time: str | None) -> Moment | None:
        """When the round takes place that was stored with this key and this checked time."""
        time = time or self.time_in(key)
        return None if time is None else self.round_at(Moment.at(time))

    def round_at(self, moment: Moment) -> Moment:
        """Where rounds have a span, every time within it names the round."""
        if self.span is None:
            return moment
        within = float(cut(np.array([moment.local]), "week")[1][0]) % self.span
        is_by_clock = self.span >= DAY or moment.instant is None
        return Moment(round(moment.local) - within, None if is_by_clock else round(moment.instant or 0.0) - within)

    def _readings(self, text: str | None) -> list[str]:
        if text is None or not any(map(str.isdigit, text)):
            return []
        if self.date_format is None and _COMPACT.fullmatch(text):
            text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
        found = [_read(text, self.date_format, None)] if self.date_format else []
        if not any(found):
            orders = (True, False) if self.is_day_first is None else (self.is_day_first,)
            found = [_read(text, None, is_day_first) for is_day_first in orders]
        return [time for time in dict.fromkeys(found) if time]


def with_moment(latest: float, moment: Moment | None) -> float:
    return latest if moment is None else max(latest, moment.local)


@lru_cache(maxsize=64)
def _read(text: str, date_format: str | None, is_day_first: bool | None) -> str | None:
    with suppress(BadCell, ValueError, OverflowError):
        if dates := as_dates(np.array([text], TEXT), date_format, NO_MARKERS, is_day_first):
            return Moment.among(dates, 0).spelt()
    return None
