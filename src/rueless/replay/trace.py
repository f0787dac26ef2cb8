"""What a report wants to know of a decider's rounds, beyond their costs."""

from array import array
from typing import Self

import numpy as np

from rueless.core.arrays import Floats, evenly_spaced
from rueless.decide.accounting import Summary, Totals, summarise
from rueless.decide.certificate import Certificate
from rueless.decide.decider import Decider
from rueless.decide.oracle import Oracle
from rueless.decide.solver import SolverUsage

_MOST_STAGES = 24
_MOST_CELLS = 4_000_000


class Trace:
    """Attributes:
    usage: Each item's amount, summed over the rounds' mixtures.
    calls: The solver calls by the end of each round.
    caution: After each round, the hedge's trust in ``mirror``. Empty without a hedge.
    broke_promise: Whether the solver was caught breaking its promise.
    """

    def __init__(self, decider: Decider, rounds: int) -> None:
        dim = decider._setting.dim
        self.usage, self.calls, self.caution = np.zeros(dim), array("d"), array("d")
        self._decider, self._due = (
            decider,
            set(evenly_spaced(rounds, min(_MOST_STAGES, 2 + _MOST_CELLS // dim)).tolist()),
        )
        self.broke_promise = False
        self._stages: list[tuple[Totals, SolverUsage, Certificate]] = []

    def note(self, mean: Floats) -> None:
        state = self._decider._state
        if len(self.calls) in self._due:
            self._keep_stage()
        self.usage += mean
        self.calls.append(state.tally.calls)
        self.broke_promise = state.tally.broke_promise
        if (trust := state.learner._trust()) is not None:
            self.caution.append(trust[-1])

    def closed(self) -> Self:
        self._keep_stage()
        del self._decider
        return self

    def summaries(self, oracle: Oracle) -> list[Summary]:
        """Those along the way that have a bound. Each takes a solver call."""
        summaries = (summarise(oracle, *stage) for stage in self._stages)
        return [summary for summary in summaries if summary.bound is not None]

    def _keep_stage(self) -> None:
        state = self._decider._state
        if (certificate := state.learner._certificate()) is not None:
            self._stages.append((state.totals, state.tally, certificate))
