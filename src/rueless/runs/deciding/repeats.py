"""Recognising a round that a deciding run has learnt already: by its date, its label or its costs."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from rueless.core.arrays import TEXT, Flags, Floats
from rueless.core.cells import NO_MARKERS, BadCell
from rueless.formats.histories.history import CostHistory
from rueless.formats.tables.dates import Dates, as_dates, looks_like_date, spelt_time
from rueless.runs.live import checked_key


def round_key(history: CostHistory, round: int) -> str | None:
    """A round's label. A date is spelt as in ISO 8601, however the file spelt it."""
    if history.origin.keys is None:
        return None
    seconds = history.origin.keys[round]
    if looks_like_date(history.rounds[round]) and isinstance(seconds, float):
        return spelt_time(seconds)
    return checked_key(history.rounds[round])


def date_key(key: str, date_format: str | None) -> str | None:
    """An ask's key as `round_key` would spell it, or None if it is no date."""
    return spelt_time(dates.seconds[0]) if (dates := date_in(key, date_format)) else None


def time_in(key: str | None, date_format: str | None) -> str | None:
    """The local time that a key stands for. None if it is no date, or a stand-in such as 9999-12-31."""
    time = spelt_time(dates.local[0]) if (dates := date_in(key, date_format)) else ""
    return None if time[:4] in ("", "0001", "9999") else time


def date_in(key: str | None, date_format: str | None) -> Dates | None:
    with suppress(BadCell):
        if key is not None and looks_like_date(key):
            return as_dates(np.array([key], TEXT), date_format, NO_MARKERS)
    return None


def time_key(time: str) -> str:
    """An ISO 8601 time as `round_key` would spell it."""
    moment = datetime.fromisoformat(time)
    return spelt_time(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def other_spellings(keys: Iterable[str]) -> dict[str, list[str]]:
    """The keys that are ISO 8601 times, such as "2026-03-04 08:00", listed under the spelling of `round_key`."""
    spellings: dict[str, list[str]] = {}
    for key in filter(looks_like_date, keys):
        with suppress(ValueError):
            spellings.setdefault(time_key(key), []).append(key)
    return spellings


def agree(held: Floats | float | None, costs: Floats) -> bool:
    """Whether these are costs by item, and equal wherever both are known."""
    return isinstance(held, np.ndarray) and bool(((held == costs) | np.isnan(held + costs)).all())


def rounds_repeated(table: Floats, latest: Sequence[Floats], columns: Flags) -> int:
    """How many of an unlabelled table's first rows repeat the run's ``latest`` rounds, in these columns.

    Either the whole table is among those rounds, or it begins with the last of them, as a growing file does. Costs may
    also stay the same by nature. So rows that are all alike count only if they are the whole table, and came last.
    """
    ours, theirs = ([hash(row[columns].tobytes()) for row in rows] for rows in (latest, table))
    # Knuth, Morris and Pratt: the longest start of the table that ends at each place.
    sequence, matched = [*theirs, None, *ours], [0]
    for each in sequence[1:]:
        length = matched[-1]
        while length and each != sequence[length]:
            length = matched[length - 1]
        matched.append(length + (each == sequence[length]))
    length = len(theirs) if len(theirs) in matched else matched[-1]
    return length if len(set(theirs[:length])) > 1 or matched[-1] == len(theirs) else 0
