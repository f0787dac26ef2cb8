"""What the engine keeps beside its learner, to say how sure a forecast is and to notice when a run goes wrong."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from rueless.core.arrays import Ints
from rueless.core.evolve import evolve
from rueless.core.wording import counted
from rueless.decide.alerts.decline import is_clear_loss
from rueless.decide.alerts.watch import Alert, Watch
from rueless.decide.learner import Feedback, Setting
from rueless.decide.outlook.record import Expectation, TrackRecord
from rueless.decide.outlook.runner_up import KnownSolutions
from rueless.decide.rounds.wild_costs import losses_by_item
from rueless.decide.solving.solver import RoundSize
from rueless.decide.versus.comparison import Comparison


@dataclass(frozen=True, eq=False)
class Oversight:
    """``size`` is that of the latest round's costs that were not all 0.

    Unless ``is_on``, only that is kept. Nobody reads the ranges or the alerts of a baseline.
    """

    record: TrackRecord
    watch: Watch
    solutions: KnownSolutions = field(default_factory=KnownSolutions)
    size: RoundSize | None = None
    is_on: bool = True

    @classmethod
    def start(cls, setting: Setting) -> Self:
        return cls(TrackRecord.start(setting), Watch.start(setting.dim))

    def told(
        self, feedback: Feedback, expected: Expectation | None, dim: int, *, filled: Ints | None, lag: int | None
    ) -> Self:
        """``filled`` are the items whose costs are stand-ins, and ``lag`` is how many asks had followed this one."""
        losses, record, error = losses_by_item(feedback, dim), self.record, None
        if filled is not None and filled.size:
            losses = losses.copy()
            losses[filled] = np.nan
        is_seen = ~np.isnan(losses)
        if not (sizes := np.abs(losses[is_seen])).size:
            return self
        size = RoundSize(float(sizes.max()), float(sizes.mean())) if sizes.any() else self.size
        if not self.is_on:
            return evolve(self, size=size)
        if expected is not None:
            errors = None if feedback.losses is None else losses - expected.losses
            record = record.told(expected, feedback, errors)
            if errors is not None:
                error = float(np.abs(errors[is_seen]).mean())
            elif (played := feedback.played) is not None:
                error = abs(feedback.total - played.dot(expected.losses)) / float(np.abs(played.amounts).sum())
        return evolve(
            self, record=record, watch=self.watch.told(losses, error, feedback.inputs.features, lag), size=size
        )

    def alerts(self, setting: Setting, comparison: Comparison, waited: int) -> Iterator[Alert]:
        """``waited`` is how many asks have followed the oldest open one."""
        yield from self.watch.alerts(setting.items)
        if waited > self.watch.longest_wait:
            message = f"An ask is still waiting for its costs, though {counted(waited, 'ask')} came after it."
            yield Alert(code="overdue", message=f"{message} Tell it or, if they will never come, skip it.")
        if is_clear_loss(comparison.recent) or comparison.is_behind(setting):
            message = "Rueless's own decisions do clearly worse than your rule's."
            yield Alert(code="behind_current", message=f"{message} Find out what your rule knows, or go back to it.")

    def widened(self, dim: int) -> Self:
        return evolve(self, record=self.record.widened(dim), watch=self.watch.widened(dim), solutions=KnownSolutions())
