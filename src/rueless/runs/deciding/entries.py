"""A deciding run's rounds as its journal holds them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.round import RoundInputs
from rueless.decide.variant import Variant
from rueless.decide.widening import padded
from rueless.formats.tables.dates import looks_like_date
from rueless.runs.deciding.repeats import time_in
from rueless.runs.store.journal import OUTCOMES, Entry, Journal


def observed_entry(costs: Floats, inputs: RoundInputs) -> dict[str, Any]:
    return {"costs": costs, **inputs.given()}


def variant_in(ask: Entry, first_dim: int) -> Variant:
    return Variant(ask.data.get("dim", first_dim), ask.data.get("request"), ask.data.get("closed"))


def as_given(inputs: RoundInputs, dim: int) -> RoundInputs:
    """Checked inputs hold the positions of the closed items, which a user would give as flags."""
    return inputs if inputs.closed is None else replace(inputs, closed=np.isin(np.arange(dim), inputs.closed))


def observed_costs(entry: Entry) -> Floats:
    """Format 1 held the costs alone."""
    costs: Floats = entry.data["costs"] if isinstance(entry.data, dict) else entry.data
    return costs


def own_time(ask: Entry) -> str | None:
    """The time that an ask was given, unless its key is a date."""
    return None if looks_like_date(ask.key or "") else ask.data.get("time")


def told_costs(journal: Journal, subject: int) -> Any:
    """An ask's costs or their total, after any correction. None if it is open or skipped."""
    last = journal.about(subject)[-1]
    return last.data if last.kind in OUTCOMES else None


def costs_in(journal: Journal, entry: Entry) -> Any:
    """Those of the round that an entry is about."""
    return observed_costs(entry) if entry.kind == "observe" else told_costs(journal, entry.subject)


def widened_costs(costs: Any, dim: int) -> Any:
    """With NaN for the items that were added after these costs."""
    return padded(costs, dim, np.nan) if np.ndim(costs) else costs


def latest_costs(journal: Journal, dim: int) -> Iterator[Floats]:
    """Those of each round that was told or added by item, newest first."""
    for entry in journal.newest_first():
        if entry.kind in ("tell", "observe") and np.ndim(costs := costs_in(journal, entry)):
            yield widened_costs(costs, dim)


def inputs_of(entry: Entry, date_format: str | None) -> RoundInputs:
    """What was known before an ask or an observed round. Format 1 held no time, but its key may be a date."""
    data = entry.data if isinstance(entry.data, dict) else {}
    inputs, is_format_1 = RoundInputs.stored_in(data), data.keys().isdisjoint(("costs", "forecast"))
    return replace(inputs, time=time_in(entry.key, date_format)) if is_format_1 else inputs
