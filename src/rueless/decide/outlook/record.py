"""The track record of a run's forecasts: their errors on the items, and on the totals of what was played."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.evolve import evolve
from rueless.core.seeds import generator
from rueless.decide.learner import Feedback, Setting
from rueless.decide.outlook.errors import MOST_ITEMS, TAIL, ErrorRecord, central_range
from rueless.decide.solving.mixture import Point

# The level of the costs is in the items' scales already.
_NO_LEVEL = np.zeros(1)
_PACE, _MOST_ERROR = 0.005, 1e100


class Expectation(NamedTuple):
    """A round's forecast losses, and the sizes of error that were then expected, if any were known.

    Attributes:
        total_scale: That of a solution's total, as a multiple of its `exposure`.
    """

    losses: Floats
    scales: Floats | None
    total_scale: Floats | None

    def exposure(self, point: Point) -> float:
        """What the solution's total would err by if all its items erred the same way."""
        amounts = np.abs(point.amounts)
        return float(amounts.sum() if self.scales is None else amounts @ self.scales[point.used])


@dataclass(frozen=True, eq=False)
class TrackRecord:
    """The totals have a record of their own, since a solver tends to pick the items whose forecasts are too low.

    Attributes:
        items: None where no item's cost is told, or where there are too many to keep errors for.
        tail: The share of the totals' past errors to leave beyond each end of a range. It falls while too many ranges
            miss, as they do when errors keep growing (Gibbs and Candès, 2021).
        total_ends: The range of the totals' scaled errors, once there are enough of them.
    """

    items: ErrorRecord | None
    totals: ErrorRecord
    tail: float = TAIL
    total_ends: Floats | None = None

    @classmethod
    def start(cls, setting: Setting) -> Self:
        has_items = setting.feedback != "total" and setting.dim <= MOST_ITEMS
        return cls(ErrorRecord.empty(setting.dim) if has_items else None, ErrorRecord.empty(1))

    def expecting(self, losses: Floats) -> Expectation:
        return Expectation(
            losses, None if self.items is None else self.items.scales(losses), self.totals.scales(_NO_LEVEL)
        )

    def told(self, expected: Expectation, feedback: Feedback, errors: Floats | None) -> Self:
        """``errors`` has NaN for each item whose cost was not really told."""
        items, totals, tail, played = self.items, self.totals, self.tail, feedback.played
        if items is not None and errors is not None:
            items = items.plus(errors, expected.losses, expected.scales)
        is_whole = played is not None and (errors is None or not np.isnan(errors[played.used]).any())
        is_scaled = self.items is None or expected.scales is not None
        if played is not None and is_whole and is_scaled and (exposure := expected.exposure(played)):
            error = min(max((feedback.total - played.dot(expected.losses)) / exposure, -_MOST_ERROR), _MOST_ERROR)
            totals = totals.plus(np.array([error]), _NO_LEVEL, expected.total_scale)
            if self.total_ends is not None and expected.total_scale is not None:
                low, high = self.total_ends * expected.total_scale
                tail = min(max(tail + _PACE * (TAIL - 0.5 * (not low <= error <= high)), 0.0), 2 * TAIL)
        ends = _ends_of(totals, tail) if totals.is_ready else None
        return evolve(self, items=items, totals=totals, tail=tail, total_ends=ends)

    def range_of(self, expected: Expectation, point: Point) -> Floats | None:
        """The ends between which a solution's loss lies in 90% of rounds. None while there are too few errors."""
        if self.total_ends is not None and expected.total_scale is not None:
            spread = self.total_ends * expected.total_scale * expected.exposure(point)
        elif self.items is not None and self.items.is_ready and expected.scales is not None:
            # A history gives errors on the items, but none on the totals of decisions.
            errors = self.items.scenarios(len(self.items.scaled), generator(0))[:, point.used]
            spread = central_range(errors @ (point.amounts * expected.scales[point.used])[:, None])[:, 0]
        else:
            return None
        return np.asarray(point.dot(expected.losses) + spread)

    def widened(self, dim: int) -> Self:
        return evolve(self, items=None if self.items is None or dim > MOST_ITEMS else self.items.widened(dim))


def _ends_of(totals: ErrorRecord, tail: float) -> Floats:
    return central_range(np.concatenate(totals.scaled)[:, None], tail)[:, 0]
