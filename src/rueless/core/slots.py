"""Items that are times of the day or of the week: their names, their order, and which a clock change skips."""

import re
from collections.abc import Sequence

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.checks import folded, name_key
from rueless.core.errors import InputError
from rueless.core.times import DAY, HOUR
from rueless.core.wording import quoted
from rueless.core.zones import Zone

SPANS = {"day": DAY, "week": 7 * DAY}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# 1970 began on a Thursday.
_FIRST_MONDAY = 4 * DAY
_TIME = re.compile(
    r"""(?P<hour>\d\d?) (?:(?P<mark>[:.h])(?P<minute>[0-5]\d) (?::(?P<second>[0-5]\d)(?:\.0+)?)?)?
    \ ?(?:(?P<half>[ap])\.?\ ?m\.?|(?P<unit>h|hrs?|uhr))?""",
    re.VERBOSE,
)
_WEEKDAY = re.compile(r"([a-z]{3,9})\.?(?:[-,_ ]+(.*))?")
_UNTIL = re.compile(r" ?(?:[-\N{EN DASH}]|\bto\b) ?")
_HOUR_NUMBER = re.compile(r"(?:h|he|hr|hour|hour ending)[-_ ]?(\d\d?)")
_NUMBERED_SLOT = re.compile(r"(h|he|hr|hour|slot|period|interval)?[-_ ]?\d{1,4}")
_SLOTS_IN_A_DAY = (24, 48, 96)
_NUMBER = re.compile(r"\d{1,9}")


def cut(local: Floats, span: str) -> tuple[Floats, Floats]:
    """For each local time, when its day or week began, and the seconds since then."""
    within = np.round(local - _FIRST_MONDAY) % SPANS[span]
    return np.round(local) - within, within


def slot_name(within: float, span: str) -> str:
    """Such as ``08:30`` or, within a week, ``Tue 08:30``."""
    day, seconds = divmod(int(within), DAY)
    return _clock(seconds) if span == "day" else f"{_WEEKDAYS[day][:3].title()} {_clock(seconds)}"


def clock_key(name: str) -> str:
    """As `name_key`, and also equal for two spellings of one time, such as ``0:00``, ``00:00:00`` and ``12:00 AM``."""
    time = _TIME.fullmatch(key := name_key(name))
    if time is None or not (time["mark"] == ":" or time["half"]):
        return key
    return _clock(_seconds(time, time["half"]))


def _clock(seconds: int) -> str:
    return f"{seconds // HOUR:02}:{seconds // 60 % 60:02}:{seconds % 60:02}".removesuffix(":00")


def slot_starts(items: Sequence[str]) -> Floats | None:
    """When each item begins, in seconds since midnight or since Monday. None unless all the items are such times."""
    starts = []
    for item in items:
        if (start := _start(folded(item))) is None:
            return _numbered_hours(items)
        starts.append(start)
    times = np.array(starts, dtype=float)
    if times.size > 1 and times.max() == DAY and times.min() > 0 and any(item.startswith("24") for item in items):
        # A day that runs to 24:00 names each slot by its end.
        return np.asarray(times - np.diff(np.sort(times)).min())
    return times if times.size else None


def slot_times(starts: Floats, slots: Floats) -> Floats:
    """The local time of each slot, with a row for each round that begins at one of ``starts``."""
    return np.add.outer(cut(starts, "week" if slots.max() >= DAY else "day")[0], slots)


def skipped_slots(zone: Zone, start: float, items: Sequence[str]) -> Ints:
    """The positions of the items that do not exist in the round that begins at the local time ``start``."""
    if not zone.names or (slots := slot_starts(items)) is None:
        return np.empty(0, dtype=np.intp)
    return np.flatnonzero(zone.skips(slot_times(np.array([start]), slots)))


def are_slots(items: Sequence[str]) -> bool:
    """Whether the items are evidently times, or numbered parts of a day such as ``slot 7``."""
    parts = (_NUMBERED_SLOT.fullmatch(folded(item)) for item in items)
    is_numbered = all(part and (part[1] or len(items) in _SLOTS_IN_A_DAY) for part in parts)
    return is_numbered or slot_starts(items) is not None


def _is_overnight(starts: Floats) -> bool:
    """Whether the slots, in this order, are a part of the day that runs through midnight, such as 22:00 to 06:00."""
    if starts.size < 3:
        return False
    span = SPANS["week" if starts.max() >= DAY else "day"]
    steps = (np.roll(starts, -1) - starts) % span
    return bool(starts[-1] < starts[0] and steps.sum() == span and steps[-1] > max(steps[:-1].max(), span / 6))


def in_order_of_time(slots: Sequence[str], *, is_listed: bool = True) -> list[str]:
    """Times go by the clock, and names that differ only in their numbers by those, so that h10 follows h9.

    Other names stay as they are. ``is_listed`` says that someone chose the order, as in a header. A part of the day
    that runs through midnight then stays as it is too.
    """
    if (starts := slot_starts(slots)) is not None:
        order = range(len(slots)) if is_listed and _is_overnight(starts) else np.argsort(starts, kind="stable")
        return [slots[position] for position in order]
    _refuse_stray_name(slots)
    if len({_NUMBER.sub("0", name_key(slot)) for slot in slots}) > 1:
        return list(slots)
    return sorted(slots, key=lambda slot: [int(number) for number in _NUMBER.findall(slot)])


def _refuse_stray_name(slots: Sequence[str]) -> None:
    """One name such as ``Average`` must not leave the times around it out of order."""
    starts = {slot: _start(folded(slot)) for slot in slots}
    times = [start for start in starts.values() if start is not None]
    if 2 * len(times) > len(slots) and times != sorted(times):
        stray = next(slot for slot, start in starts.items() if start is None)
        raise InputError(
            f"Most slots are times, but {quoted(stray)} is none, so their order is unclear. Rename or delete it."
        )


def _start(name: str) -> int | None:
    """Of a name such as ``14:00``, ``2 pm``, ``14:00-15:00`` or ``tue 14:00``."""
    if name in ("midnight", "noon"):
        return 0 if name == "midnight" else 12 * HOUR
    if dated := _WEEKDAY.fullmatch(name):
        day = next((day for day, word in enumerate(_WEEKDAYS) if word.startswith(dated[1])), None)
        within = _start(dated[2]) if dated[2] and day is not None else None
        return None if day is None or within is None else day * DAY + within
    ends = [_TIME.fullmatch(part) for part in _UNTIL.split(name)]
    first, last = ends[0], ends[-1]
    if first is None or last is None or len(ends) > 2:
        return None
    # Without one of these, it is just a number.
    if not (last["mark"] in (":", "h") or last["half"] or last["unit"]):
        return None
    seconds = _seconds(first, first["half"] or last["half"])
    if last["half"] and not first["half"] and seconds > _seconds(last, last["half"]):
        # As in 11-12 pm, which begins before noon.
        seconds = (seconds + 12 * HOUR) % DAY
    return seconds if seconds <= DAY else None


def _seconds(time: re.Match[str], half: str | None) -> int:
    hour = int(time["hour"]) % 12 + (12 if half == "p" else 0) if half else int(time["hour"])
    return hour * HOUR + int(time["minute"] or 0) * 60 + int(time["second"] or 0)


def _numbered_hours(items: Sequence[str]) -> Floats | None:
    """A whole day's hours, as ``h00`` to ``h23`` or ``hour 1`` to ``hour 24``."""
    if len(items) != 24:
        return None
    hours = [int(found[1]) for item in items if (found := _HOUR_NUMBER.fullmatch(folded(item)))]
    if sorted(hours) not in (list(range(24)), list(range(1, 25))):
        return None
    return np.array([(hour - min(hours)) * HOUR for hour in hours], dtype=float)
