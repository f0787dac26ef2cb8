"""A bounded sample of past cases, which leans to the weighty and the recent ones."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.evolve import evolve
from rueless.core.seeds import generator
from rueless.decide.forecasting.columns import Columns, Names, united

_MOST_CASES = 25_000
_MOST_CELLS = 1_000_000
# A case's weight falls by a factor of e in so many rounds.
_LIFETIME = 2_000
_MOST_BATCHES = 64


class Cases(NamedTuple):
    """Inputs with a column for each case, and each case's target. Weights and priorities are logarithms."""

    inputs: Columns
    targets: Floats
    weights: Floats
    priorities: Floats


@dataclass(frozen=True, eq=False)
class CaseSample:
    """Priority sampling (Duffield, Lund and Thorup, 2007), under which weighted sums stay unbiased.

    A case's priority is its weight over a uniform random number. Those of the highest priority are kept.

    Attributes:
        threshold: The highest priority that has been turned away.
    """

    seed: int
    batches: tuple[Cases, ...] = ()
    size: int = 0
    rounds: int = 0
    threshold: float = -1e300

    def plus(self, inputs: Columns, targets: Floats, weights: Floats) -> Self:
        """Add one round's cases. Their ``weights`` are positive."""
        weights = np.log(weights) + self.rounds / _LIFETIME
        priorities = weights + generator(self.seed, self.rounds, 2).standard_exponential(weights.size)
        kept = np.flatnonzero(priorities > self.threshold)
        batches = (*self.batches, _among(Cases(inputs, targets, weights, priorities), kept))
        sample = evolve(self, batches=batches, size=self.size + kept.size, rounds=self.rounds + 1)
        return sample.merged() if len(batches) > _MOST_BATCHES or sample.size > 1.25 * _room(inputs.names) else sample

    def merged(self) -> Self:
        """The same sample as one batch, within its bounds."""
        names: Names = ()
        for batch in self.batches:
            names = united(names, batch.inputs.names)
        inputs = np.concatenate([batch.inputs.lined_up(names, np.nan) for batch in self.batches], axis=1)
        cases = Cases(
            inputs=Columns(names, inputs),
            targets=np.concatenate([batch.targets for batch in self.batches]),
            weights=np.concatenate([batch.weights for batch in self.batches]),
            priorities=np.concatenate([batch.priorities for batch in self.batches]),
        )
        threshold = self.threshold
        if (excess := self.size - _room(names)) > 0:
            threshold = float(np.partition(cases.priorities, excess - 1)[excess - 1])
            cases = _among(cases, np.flatnonzero(cases.priorities > threshold))
        return evolve(self, batches=(cases,), size=cases.targets.size, threshold=threshold)

    def training_set(self) -> tuple[Columns, Floats, Floats]:
        """The inputs, the targets and weights of mean 1, from a sample that has been merged."""
        (cases,) = self.batches
        weights = np.maximum(cases.weights, self.threshold)
        weights = np.exp(weights - weights.max())
        return cases.inputs, cases.targets, weights / weights.mean()


def _room(names: Names) -> int:
    return min(_MOST_CASES, _MOST_CELLS // len(names))


def _among(cases: Cases, kept: np.ndarray) -> Cases:
    inputs = Columns(cases.inputs.names, cases.inputs.values.take(kept, axis=1))
    return Cases(inputs, targets=cases.targets[kept], weights=cases.weights[kept], priorities=cases.priorities[kept])
