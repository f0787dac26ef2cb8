"""The slots that do not exist in a round, because the clocks go forward."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from rueless.core.arrays import Ints
from rueless.core.slots import skipped_slots, slot_starts
from rueless.core.zones import Zone, known_zone
from rueless.decide.rounds.checks import checked_moment
from rueless.decide.rounds.inputs import RoundInputs
from rueless.decide.solving.oracle import Oracle


def skipped_in(oracle: Oracle, time: Any, zone: Zone | None) -> Ints:
    """The items that do not exist in the round at this time. Without a ``zone``, it goes by that of the time."""
    if time is not None:
        moment, items = checked_moment(time), oracle.items or ()
        if (zone or moment.tzinfo) and slot_starts(items) is not None:
            return skipped_slots(zone or _zone_of(time, moment), moment.replace(tzinfo=UTC).timestamp(), items)
    return np.empty(0, dtype=np.intp)


def with_closed(inputs: RoundInputs, items: Ints) -> RoundInputs:
    """The same checked inputs, with these items closed too."""
    if not items.size:
        return inputs
    return replace(inputs, closed=items if inputs.closed is None else np.union1d(inputs.closed, items))


def _zone_of(time: object, moment: datetime) -> Zone:
    """The zone that a time names, or else those that have its offset."""
    if name := known_zone(str(getattr(time, "tzinfo", None))):
        return Zone((name,))
    offset = moment.utcoffset() or timedelta()
    return Zone.with_offsets(np.array([moment.timestamp()]), np.array([offset.total_seconds()]))
