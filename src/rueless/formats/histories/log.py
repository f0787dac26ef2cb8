"""A raw log, whose rows are gathered into rounds by their times."""

import re
from dataclasses import replace

import numpy as np

from rueless.core.arrays import TEXT, Floats, Ints
from rueless.core.checks import folded
from rueless.core.notes import Note
from rueless.core.slots import cut
from rueless.core.times import DAY, HOUR, spelt_time
from rueless.core.wording import counted, quoted
from rueless.formats.histories.rounds import ROUND_NAMES, RoundLabels, numbers_rows
from rueless.formats.tables.table import Table

_SPAN = re.compile(r"(\d{0,4}) ?(min|minute|h|hour|d|day|w|week)s?")
_SECONDS = {"m": 60, "h": HOUR, "d": DAY, "w": 7 * DAY}


def seconds_in(every: str) -> int:
    """The length of a span such as ``day`` or ``15min``. 0 unless it is a week, or goes evenly into a day."""
    span = _SPAN.fullmatch(folded(every))
    seconds = int(span[1] or 1) * _SECONDS[span[2][0]] if span else 0
    return seconds if seconds and (DAY % seconds == 0 or seconds == _SECONDS["w"]) else 0


def gathered(table: Table, stamps: RoundLabels | None) -> RoundLabels:
    """The same rows, each labelled with the local time at which its round began."""
    every = str(table.reading.every)
    if not (seconds := seconds_in(every)):
        raise table.error(f"--every takes day, week, hour, or a part of a day such as 15min or 6h, not {quoted(every)}")
    if stamps is None or stamps.dates is None:
        raise table.error(Note("a log needs a column of dates or times.", flags="Name it with --column round=NAME"))
    monday, within = cut(stamps.dates.local, "week")
    starts = monday + within // seconds * seconds
    distinct, inverse = np.unique(starts, return_inverse=True)
    labels = np.array([spelt_time(each) for each in distinct], dtype=TEXT)[inverse]
    dates = stamps.dates.at(starts)
    if stamps.dates.has_offsets and seconds <= _SECONDS["h"]:
        # The hour that comes twice when the clocks go back is two rounds.
        dates = dates._replace(seconds=starts - stamps.dates.offsets, has_offsets=True)
    return replace(stamps, labels=labels, values=dates.seconds, dates=dates, are_ranks=False)


def means_by(groups: Ints, values: Floats, count: int, weights: Floats | None = None) -> Floats:
    """The mean of each group's finite values. Without any, it is infinite if the item was closed, and otherwise NaN.

    A group whose weights are all 0 gets its plain mean.
    """
    if weights is None:
        otherwise = np.where(np.bincount(groups[np.isinf(values)], minlength=count), np.inf, np.nan)
        weights = np.ones(values.size)
    else:
        otherwise = means_by(groups, values, count)
    is_finite = np.isfinite(values)
    groups, values, weights = groups[is_finite], values[is_finite], weights[is_finite]
    totals = np.bincount(groups, weights, count)
    return np.divide(np.bincount(groups, weights * values, count), totals, out=otherwise, where=totals > 0)


def gathering_note(table: Table, rounds: int) -> str:
    return (
        f"The log's {counted(table.size, 'row')} were gathered into {counted(rounds, 'round')}. An item with several "
        "costs in a round has their mean."
    )


def evident_roles(table: Table, named_round: str | None) -> dict[str, int]:
    """The columns by role, where a log has, beside its times, just one column of numbers and one or two of names."""
    first = next(table.pieces())
    columns = [
        column
        for column in range(len(table.names))
        if not numbers_rows(table, column) and (first.is_numeric(column) or first.dates(column) is None)
    ]
    times = table.named(*ROUND_NAMES, *([] if named_round is None else [folded(named_round)]))
    numbers = [column for column in columns if first.costs(column) is not None]
    # Where no other column holds numbers, one called time says how long, and not when.
    numeric = [column for column in numbers if column not in times] or numbers
    names = [column for column in columns if column not in numbers and column not in times]
    if len(numeric) != 1 or len(names) not in (1, 2):
        if len(numeric) == 1 or named_round is None:
            _refuse_unnamed_items(first, names)
        return {}
    roles = dict(zip(("source", "target") if names[1:] else ("item",), names, strict=True)) | {"cost": numeric[0]}
    found = ", ".join(f"{quoted(table.names[column])} as the {role}" for role, column in roles.items())
    table.note_once([Note(f"Took {found}.", flags="To choose otherwise, pass --column ROLE=NAME.")])
    return roles


def _refuse_unnamed_items(table: Table, columns: list[int]) -> None:
    """Refuse to pass over a column in which every row has one of a few names, since those may well be the items."""
    for column in columns:
        names = set(table.texts(column).tolist())
        if "" not in names and 1 < len(names) <= table.size / 2:
            raise table.error(
                Note(
                    "these names may be the log's items.",
                    flags="Say which columns to read, as --column item=NAME --column "
                    "cost=NAME. If each column of numbers is an item, name only the times, as --column round=NAME",
                ),
                column=column,
            )
