"""What a report wants to know of a policy's rounds, beyond their costs."""

from array import array

import numpy as np

from rueless.core.arrays import Floats, evenly_spaced
from rueless.decide.bound.accounting import Account, Summary
from rueless.decide.bound.certificate import Certificate
from rueless.decide.engine import EngineState
from rueless.decide.solving.oracle import Oracle

_MOST_STAGES = 24
_MOST_CELLS = 4_000_000


class Trace:
    """A record of one policy's rounds, for a report's charts.

    Attributes:
        usage: Each item's amount, summed over the rounds' mixtures.
        calls: The solver calls by the end of each round.
        caution: After each round, the hedge's trust in ``mirror``. Empty without a hedge.
        broke_promise: Whether the solver was caught breaking its promise.
        misses: The forecasts' summed squared errors on the items used, then of the latest cost's, and their count.
        ranges: How many decisions had a range, and how many of their totals lay within it.
        features: The names of the features that were given, and ``cycles`` how many cycles of time were followed.
    """

    def __init__(self, dim: int, rounds: int) -> None:
        self.usage, self.calls, self.caution, self.broke_promise = np.zeros(dim), array("d"), array("d"), False
        self._due = set(evenly_spaced(rounds, min(_MOST_STAGES, 2 + _MOST_CELLS // dim)).tolist())
        self.misses, self.features, self.cycles = np.zeros(3), tuple[str, ...](), 0
        self.ranges = np.zeros(2, dtype=int)
        self._stages: list[tuple[Account, Certificate]] = []

    def note(self, mean: Floats, state: EngineState) -> None:
        if len(self.calls) in self._due:
            self.keep_stage(state)
        self.usage[: mean.size] += mean
        self.calls.append(state.account.usage.calls)
        self.broke_promise = state.account.usage.broke_promise
        if (trust := state.learner.trust_in_parts()) is not None:
            self.caution.append(trust[-1])

    def note_forecast(self, forecast: Floats, latest: Floats, costs: Floats) -> None:
        """Each holds the same items."""
        if np.isfinite(errors := np.square([forecast - costs, latest - costs]).sum(axis=1)).all():
            self.misses += [*errors, costs.size]

    def note_range(self, interval: tuple[float, float] | None, total: float) -> None:
        if interval is not None:
            rounding = 1e-9 * abs(total)
            self.ranges += 1, interval[0] - rounding <= total <= interval[1] + rounding

    def keep_stage(self, state: EngineState) -> None:
        self.features = tuple(state.features.sizes)
        if not state.account.why_no_hindsight() and (certificate := state.learner.regret_certificate()) is not None:
            self._stages.append((state.account, certificate))

    def summaries(self, oracle: Oracle) -> list[Summary]:
        """Those along the way that have a bound. Each takes a solver call for each request."""
        calls = max((len(account.totals or ()) for account, _ in self._stages), default=1)
        stages = self._stages[::-1][:: 1 + calls // 8][::-1]
        summaries = (account.summary(oracle, certificate) for account, certificate in stages)
        return [summary for summary in summaries if summary.bound is not None]
