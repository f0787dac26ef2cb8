"""The slots that do not exist in a round, because the clocks go forward."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np

from rueless.core.slots import skipped_slots, slot_starts
from rueless.core.zones import Zone, known_zone
from rueless.decide.inputs import checked_time
from rueless.decide.oracle import Oracle
from rueless.decide.requests import closed_positions
from rueless.decide.round import RoundInputs


def with_skipped_closed(oracle: Oracle, inputs: RoundInputs, zone: Zone | None = None) -> RoundInputs:
    """An ask's inputs with such slots closed. Without a ``zone``, it goes by that of the ask's time."""
    if inputs.time is None:
        return inputs
    moment, items = datetime.fromisoformat(checked_time(inputs.time)), oracle.items or ()
    if (zone is None and moment.tzinfo is None) or slot_starts(items) is None:
        return inputs
    zone = zone or _zone_of(inputs.time, moment)
    if not (skipped := skipped_slots(zone, moment.replace(tzinfo=UTC).timestamp(), items)).size:
        return inputs
    is_closed = np.isin(np.arange(oracle.dim), skipped)
    if (closed := closed_positions(oracle, inputs.closed)) is not None:
        is_closed[closed] = True
    return replace(inputs, closed=is_closed)


def _zone_of(time: object, moment: datetime) -> Zone:
    """The zone that a time names, or else those that have its offset."""
    if name := known_zone(str(getattr(time, "tzinfo", None))):
        return Zone((name,))
    offset = moment.utcoffset() or timedelta()
    return Zone.with_offsets(np.array([moment.timestamp()]), np.array([offset.total_seconds()]))
