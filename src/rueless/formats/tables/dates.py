"""Dates and times as people write them. A column is read one way throughout, and never by a guess."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Floats, Ints, Texts
from rueless.core.cells import BadCell, MissingMarkers
from rueless.core.notes import Note
from rueless.core.times import formatted_moment, iso_moment, seconds_since_1970
from rueless.core.wording import quoted

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE_LIKE = re.compile(
    rf"""(?:[a-z]{{3,9}},?\ )?
    (?: \d{{1,4}}([-/.])\d{{1,2}}\1\d{{1,4}} | (?:19|20)\d\d[-/]w?\d\d(?:-\d)? | \d\d?/(?:19|20)\d\d | \d{{8}}t\d+
      | \d\d?\.?[- ]{_MONTH}[-, ]+\d{{2,4}} | {_MONTH}[- ](?:\d\d?,?\ )?\d{{2,4}} )
    (?:,?[t ]\d.*|z)?""",
    re.IGNORECASE | re.VERBOSE,
)
_CLOCKS = (
    *("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %I:%M%p"),
    *(" %H:%M%z", " %H:%M:%S%z", " %H:%M:%S %z", " %H:%M UTC", " %H:%M:%S UTC", " %H:%M:%S GMT"),
)
_NAMED_MONTHS = ("%d {} %Y", "%d. {} %Y", "%d-{}-%Y", "%d-{}-%y", "{} %d %Y", "{} %Y", "{}-%Y", "{}-%y")
_PLAIN_DAYS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m", "%Y/%m", "%m/%Y"),
    *(
        weekday + form.format(month)
        for weekday in ("", "%a ", "%A ")
        for form in _NAMED_MONTHS
        for month in ("%b", "%B")
    ),
)
_DAY_FIRST = tuple(f"%d{mark}%m{mark}{year}" for mark in "/.-" for year in ("%Y", "%y"))
_MONTH_FIRST = tuple(f"%m{mark}%d{mark}{year}" for mark in "/-" for year in ("%Y", "%y"))


class Dates(NamedTuple):
    """Seconds since 1970, NaN where missing. Times without an offset are taken as they stand.

    Attributes:
        local: The same times as the local clock showed them.
        is_day_first: Whether they were read with the day before the month. None where that made no difference.
    """

    seconds: Floats
    has_offsets: bool
    local: Floats
    is_day_first: bool | None = None

    @property
    def offsets(self) -> Floats:
        """From UTC, in seconds."""
        return np.round(self.local - self.seconds)

    def among(self, rows: Ints | slice) -> "Dates":
        return self._replace(seconds=self.seconds[rows], local=self.local[rows])

    def at(self, local: Floats) -> "Dates":
        """Other times, by the local clock alone."""
        return self._replace(seconds=local, has_offsets=False, local=local)


class _Parser:
    """Reads a date in any of many formats. The last that fitted is tried first, since a column seldom changes it."""

    def __init__(self, days: tuple[str, ...]) -> None:
        self.formats = [day + clock for day in (*days, *_PLAIN_DAYS) for clock in _CLOCKS]

    def __call__(self, text: str) -> datetime | None:
        if moment := iso_moment(text):
            return moment
        for position, form in enumerate(self.formats):
            if moment := formatted_moment(text.replace(",", ""), form):
                self.formats.insert(0, self.formats.pop(position))
                return moment
        return None


def looks_like_date(cell: str) -> bool:
    return _DATE_LIKE.fullmatch(cell) is not None


def puts_day_first(date_format: str) -> bool | None:
    """Whether a format has the day before the month. None unless it begins with those two."""
    return order[1] == "d" if (order := re.match(r"%([dm]).%[dm]", date_format)) else None


def as_dates(
    cells: Texts, date_format: str | None, missing: MissingMarkers, is_day_first: bool | None = None
) -> Dates | None:
    """Read a column of dates. None for a column that is not mostly dates.

    ``is_day_first`` settles one that could have the day or the month first.

    Raises:
        BadCell: One cell is no date, or day and month cannot be told apart.
    """
    start = [text for text in cells[:200].tolist() if text not in missing]
    told = date_format is not None and any(formatted_moment(text, date_format) for text in start[:20])
    if not told and 2 * sum(map(looks_like_date, start)) <= len(start):
        return None
    parsers: list[Callable[[str], datetime | None]] = [_Parser(_DAY_FIRST), _Parser(_MONTH_FIRST)]
    if date_format is not None:
        parsers = [lambda text: formatted_moment(text, date_format) or iso_moment(text)]
    elif not any(parser(text) for parser in parsers for text in list(dict.fromkeys(start))[:5]):
        return None
    readings = [_until_failure(parser, cells, missing) for parser in parsers]
    # Of two readings that go equally far, the first is taken.
    best = max(readings[::-1] if is_day_first is False else readings, key=len)
    seconds, offsets = best.T
    has_offset = ~np.isnan(offsets)
    if (bad := seconds.size) < cells.size:
        how = "like those above it" if date_format is None else f"in the format {quoted(date_format)}"
        raise BadCell(
            bad,
            Note(
                f"{quoted(cells[bad])} is not a date {how}.",
                flags="Correct the cell, or give its format with --date-format",
            ),
        )
    is_date = ~np.isnan(seconds)
    is_either = len(readings[0]) == len(readings[-1])
    if date_format is not None:
        is_day_first = puts_day_first(date_format)
    elif not is_either:
        is_day_first = best is readings[0]
    elif not (differs := is_date & (readings[0][:, 0] != readings[-1][:, 0])).any():
        is_day_first = None
    elif is_day_first is None:
        bad = int(differs.argmax())
        forms = [quoted(parser.formats[0]) for parser in parsers if isinstance(parser, _Parser)]
        raise BadCell(
            bad,
            Note(
                f"{quoted(cells[bad])} could have the day or the month first.",
                flags=f"Pass --date-format {' or '.join(forms)}",
            ),
        )
    first = int(is_date.argmax())
    if (differs := is_date & (has_offset != has_offset[first])).any():
        bad = int(differs.argmax())
        raise BadCell(
            bad,
            f"only one of {quoted(cells[bad])} and {quoted(cells[first])} has a time zone. Give all times one, or none",
        )
    local = seconds + np.nan_to_num(offsets)
    return Dates(seconds.copy(), has_offsets=bool(has_offset[first]), local=local, is_day_first=is_day_first)


def _until_failure(parser: Callable[[str], datetime | None], cells: Texts, missing: MissingMarkers) -> Floats:
    """A row for each cell: its seconds, and its offset from UTC or NaN."""

    @lru_cache(maxsize=16_384)
    def read(text: str) -> tuple[float, float] | None:
        if text in missing:
            return np.nan, np.nan
        if (moment := parser(text)) is None:
            return None
        offset = np.nan if (shift := moment.utcoffset()) is None else shift.total_seconds()
        return seconds_since_1970(moment), offset

    return np.fromiter(takewhile(bool, map(read, cells)), (np.float64, 2))
