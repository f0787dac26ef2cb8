"""Durations and moments as seconds. Every unit and spelling of one value gives the very same number."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rueless.core.arrays import Floats, Texts
from rueless.core.cells import USUAL_MARKERS, MissingMarkers

HOUR, DAY = 3600, 86_400
_NANOSECONDS = 10**9
_SECONDS = r"(?P<seconds>\d{1,12})(?:\.(?P<fraction>\d{1,9}))?"
_CLOCK = rf"(?P<hours>\d{{1,9}}):(?P<minutes>[0-5]\d):(?=[0-5]\d(?!\d)){_SECONDS}"
# Durations as pandas and Python print them, where only the days carry a sign; as a clock shows them; and as in
# ISO 8601. Neither numpy nor the standard library reads any of these.
_WITH_DAYS = re.compile(rf"(?P<days>-?\d{{1,9}}) days?(?:,? \+?{_CLOCK})?")
_BARE_CLOCK = re.compile(rf"-?{_CLOCK}")
_PERIOD = re.compile(
    rf"-?P(?=T?\d)(?:(?P<days>\d{{1,9}})D)?"
    rf"(?:T(?=\d)(?:(?P<hours>\d{{1,9}})H)?(?:(?P<minutes>\d{{1,9}})M)?(?:{_SECONDS}S)?)?"
)
_END_OF_DAY = re.compile(r"(?<=[ T])24(?=:00(?::00(?:\.0+)?)?(?![:.\d]))")
# ISO 8601 also allows 20260131, which in a column of features is a number.
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:.*)?")


def seconds_of(values: NDArray[Any]) -> Floats:
    """numpy's durations, or its moments since 1970 to the microsecond. NaN where missing."""
    if values.dtype.kind == "M":
        return np.asarray((values.astype("M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s"))
    # The whole seconds are set apart, since a count of nanoseconds may have more digits than a float.
    size, second = np.abs(values), np.timedelta64(1, "s")
    with np.errstate(invalid="ignore"):
        whole, rest = np.divmod(size, second)
        seconds: Floats = np.where(values < np.timedelta64(0, "s"), -1, 1) * (whole + rest / second)
    return seconds


def spelt_duration(nanoseconds: int) -> str:
    """As pandas writes one, such as ``0 days 00:10:30``."""
    whole, fraction = divmod(nanoseconds, _NANOSECONDS)
    days, rest = divmod(whole, DAY)
    clock = f"{rest // 3600:02}:{rest // 60 % 60:02}:{rest % 60:02}"
    sign = "+" if days < 0 else ""
    decimals = f".{fraction:09}".rstrip("0") if fraction else ""
    return f"{days} days {sign}{clock}{decimals}"


def iso_moment(text: str) -> datetime | None:
    """Read a date, perhaps with a time, as in ISO 8601. None for any other text."""
    return _moment(text.upper(), datetime.fromisoformat)


def formatted_moment(text: str, form: str) -> datetime | None:
    """Read a date in a format of `datetime.strptime`. None for any other text."""
    return _moment(text, lambda each: datetime.strptime(each, form))


def seconds_since_1970(moment: datetime) -> float:
    """A moment without an offset is counted as if it were in UTC."""
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _moment(text: str, parse: Callable[[str], datetime]) -> datetime | None:
    """None if ``parse`` cannot read the text. The time 24:00, which Python refuses, is the next day's midnight."""
    try:
        if "24:00" in text and _END_OF_DAY.search(text):
            return parse(_END_OF_DAY.sub("00", text)) + timedelta(days=1)
        return parse(text)
    except (ValueError, OverflowError, re.error):
        return None


def spelt_time(seconds: float) -> str:
    """As in ISO 8601, without the clock if it is midnight."""
    return str(np.datetime64(int(seconds), "s")).removesuffix("T00:00:00")


def is_clock(cell: str) -> bool:
    """Whether the cell is like ``08:30:00``, which may be a duration or a time of day."""
    return _BARE_CLOCK.fullmatch(cell) is not None


def is_duration(cell: str) -> bool:
    """Whether the cell is a duration with a clock in it. ``P1D`` or ``2 days`` could be a name."""
    return ":" in cell and _duration(cell) is not None


def as_durations(cells: Texts, missing: MissingMarkers = USUAL_MARKERS) -> Floats | None:
    """Seconds, NaN where missing. None unless every other cell is a duration or a clock's time."""
    return _column_of(_duration, cells, missing)


def as_iso_moments(cells: Texts, missing: MissingMarkers) -> Floats | None:
    """Seconds since 1970, NaN where missing. None unless every other cell is a date as in ISO 8601."""
    return _column_of(_iso_seconds, cells, missing)


def _column_of(read: Callable[[str], float | None], cells: Texts, missing: MissingMarkers) -> Floats | None:
    seconds = np.full(cells.size, np.nan)
    for row, cell in enumerate(cells):
        if cell not in missing:
            if (value := read(cell)) is None:
                return None
            seconds[row] = value
    return seconds


def _iso_seconds(cell: str) -> float | None:
    moment = iso_moment(cell) if _ISO_DAY.fullmatch(cell) else None
    return None if moment is None else seconds_since_1970(moment)


def _duration(cell: str) -> float | None:
    if not (found := _WITH_DAYS.fullmatch(cell) or _BARE_CLOCK.fullmatch(cell) or _PERIOD.fullmatch(cell)):
        return None
    parts = found.groupdict("")
    units = {"days": DAY, "hours": HOUR, "minutes": 60, "seconds": 1}
    whole = sum(int(parts.get(name) or 0) * seconds for name, seconds in units.items())
    total = whole * _NANOSECONDS + int(parts["fraction"].ljust(9, "0"))
    whole, rest = divmod(abs(total), _NANOSECONDS)
    return (-1 if total < 0 or cell[0] == "-" else 1) * (whole + rest / _NANOSECONDS)
