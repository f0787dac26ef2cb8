"""What ordering may gain on a pool, judged without labels."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.errors import InputError
from rueless.core.seeds import generator
from rueless.order.features.encoding import features_of
from rueless.order.features.per_row import check_aligned, checked_flags
from rueless.order.geometry import PoolProgress
from rueless.order.model import Model
from rueless.order.options import OrderingOptions
from rueless.order.orderer import new_engine
from rueless.order.planner import Planner

MOST_ROWS = 2_000
_DRAWS = 8


@dataclass(frozen=True)
class GainEstimate:
    """Both figures hold for labels drawn from the model that plans. Real labels can gain more, or less.

    Attributes:
        expected: Random order's expected squared error over the policy's.
        bound: The same for the best order, at most. It is infinite where nothing limits it.
        rows: How many rows were judged: those to predict, or a sample of 2,000.
    """

    expected: float
    bound: float
    rows: int


def estimate_gain(
    X: Any,
    *,
    model: str | Model = "auto",
    policy: str | Planner = "auto",
    seed: int = 0,
    known: Any = None,
    weights: Any = None,
) -> GainEstimate:
    """Estimate the gain from ordering before any label is known. The arguments are those of `plan`.

    The rows' variances have the same product in every order, so their sum is at least n times their geometric mean.

    Example:
        >>> estimate = estimate_gain(np.random.default_rng(0).normal(size=(100, 2)))
        >>> 1 < estimate.expected < estimate.bound
        True
    """
    check_aligned(X, known=known, weights=weights)
    work = new_engine(features_of(X), weights, OrderingOptions(model=model, policy=policy, seed=seed))
    if work.model.follows_labels:
        raise InputError(f"Under the model '{work.model.name}' the gain turns on the labels. Replay some to see it.")
    outlook = PoolProgress.of(~checked_flags(known, len(work.features), "known"), work.weights)
    if outlook.waiting.size < 2:
        return GainEstimate(1.0, 1.0, outlook.waiting.size)
    sample = np.sort(generator(seed, 0, 1).permutation(outlook.waiting.size)[:MOST_ROWS])
    outlook = replace(outlook, waiting=outlook.waiting[sample], scales=outlook.scales[sample])
    geometry = work.model.geometry(work.features, outlook)
    # A first row that has nothing to go by is not charged.
    first = int(not outlook.known.size and np.isnan(work.predictor.predict(0)[0]))
    ours = geometry.variances_along(work.planner.order(geometry, generator(seed, 0)))
    draws = range(1, 1 + _DRAWS * (25 if work.model.is_exact else 1 + 200 // sample.size))
    random = np.mean(
        [geometry.variances_along(generator(seed, run).permutation(sample.size))[first:].sum() for run in draws]
    )
    least = _least_total(ours, geometry.start().variances, first)
    if not random:
        return GainEstimate(1.0, 1.0, sample.size)
    return GainEstimate(float(random / ours[first:].sum()), float(random / least) if least else np.inf, sample.size)


def _least_total(along: Floats, at_first: Floats, first: int) -> float:
    """Below the charged variances' sum in every order."""
    if not along.all():
        # The product is 0, but some row that is not zero must come first.
        return float(at_first[at_first > 0].min(initial=np.inf))
    charged = along.size - first
    return float(charged * np.exp((np.log(along).sum() - first * np.log(at_first.max())) / charged))
