"""A deciding run's rounds as its journal holds them."""

from dataclasses import replace
from typing import Any

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.round import RoundInputs
from rueless.decide.variant import Variant
from rueless.runs.deciding.repeats import time_in
from rueless.runs.store.journal import Entry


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


def inputs_of(entry: Entry, date_format: str | None) -> RoundInputs:
    """What was known before an ask or an observed round. Format 1 held no time, but its key may be a date."""
    data = entry.data if isinstance(entry.data, dict) else {}
    inputs, is_format_1 = RoundInputs.stored_in(data), data.keys().isdisjoint(("costs", "forecast"))
    return replace(inputs, time=time_in(entry.key, date_format)) if is_format_1 else inputs
