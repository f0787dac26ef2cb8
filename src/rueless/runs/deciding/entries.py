"""A deciding run's rounds as its journal holds them."""

from dataclasses import replace
from typing import Any

import numpy as np

from rueless.core.arrays import Ints
from rueless.decide.rounds.inputs import RoundInputs
from rueless.decide.solving.variant import Variant
from rueless.decide.widening import padded
from rueless.runs.deciding.calendar import RunCalendar
from rueless.runs.store.journal import OUTCOMES, Entry, Journal

NO_ITEMS = np.empty(0, dtype=np.intp)


def variant_in(ask: Entry, first_dim: int) -> Variant:
    return Variant(ask.data.get("dim", first_dim), ask.data.get("request"), ask.data.get("closed"))


def as_given(inputs: RoundInputs, dim: int) -> RoundInputs:
    """Checked inputs hold the positions of the closed items, which a user would give as flags."""
    return inputs if inputs.closed is None else replace(inputs, closed=np.isin(np.arange(dim), inputs.closed))


def told_costs(journal: Journal, subject: int) -> Any:
    """An ask's costs or their total, after any correction. None if it is open or skipped."""
    last = journal.about(subject)[-1]
    return _costs_of(last) if last.kind in OUTCOMES else None


def costs_in(journal: Journal, entry: Entry) -> Any:
    """Those of the round that an entry is about, with a stand-in for each that was missing."""
    return _costs_of(entry) if entry.kind == "observe" else told_costs(journal, entry.subject)


def filled_items(journal: Journal, entry: Entry) -> Ints:
    """The items whose costs are stand-ins, in the round that an entry is about."""
    entry = entry if entry.kind == "observe" else journal.about(entry.subject)[-1]
    if isinstance(data := entry.data, dict):
        return np.asarray(data.get("filled", NO_ITEMS))
    return _filled_before_format_4(journal, entry) if np.ndim(data) and entry.kind != "observe" else NO_ITEMS


def given_costs(journal: Journal, entry: Entry, dim: int) -> Any:
    """As `costs_in`, but with NaN for every cost of these many items that was not really given."""
    if np.ndim(costs := costs_in(journal, entry)):
        costs[filled_items(journal, entry)] = np.nan
        return widened_costs(costs[:dim], dim)
    return costs


def _costs_of(entry: Entry) -> Any:
    return data["costs"] if isinstance(data := entry.data, dict) else data


def _filled_before_format_4(journal: Journal, tell: Entry) -> Ints:
    """Only their number was stored, in the next entry. They were copies of the latest costs, or else the median.

    If more costs look so than were filled in, none is marked, since a real cost must never be replaced.
    """
    after = next(journal.since(tell.seq), None)
    if after is None or after.kind != "gaps" or after.data <= 0:
        return NO_ITEMS
    costs, earlier = tell.data, map(journal.entry, range(tell.seq - 1, 1, -1))
    rounds = (_costs_of(each) for each in earlier if each.kind in ("tell", "correct", "observe"))
    is_copy = costs == widened_costs(next(rounds, costs * np.nan)[: costs.size], costs.size)
    if np.count_nonzero(is_copy) < after.data:
        is_copy |= costs == np.nanmedian(costs[~is_copy])
    return np.flatnonzero(is_copy) if np.count_nonzero(is_copy) == after.data else NO_ITEMS


def widened_costs(costs: Any, dim: int) -> Any:
    """With NaN for the items that were added after these costs."""
    return padded(costs, dim, np.nan) if np.ndim(costs) else costs


def inputs_of(entry: Entry, date_format: str | None) -> RoundInputs:
    """What was known before an ask or an observed round. Format 1 held no time, but its key may be a date."""
    data = entry.data if isinstance(entry.data, dict) else {}
    inputs, is_format_1 = RoundInputs.stored_in(data), data.keys().isdisjoint(("costs", "forecast"))
    return replace(inputs, time=RunCalendar(date_format=date_format).time_in(entry.key)) if is_format_1 else inputs
