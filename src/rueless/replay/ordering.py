"""Replaying a pool whose labels are known."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rueless.core.arrays import Floats, Ints, read_only
from rueless.core.checks import resolve, whole_number
from rueless.core.errors import InputError, RuelessWarning
from rueless.core.seeds import generator
from rueless.order.features import features_of
from rueless.order.labels import checked_labels
from rueless.order.model import Model
from rueless.order.models import MODELS
from rueless.order.planner import Planner
from rueless.order.planners import PLANNERS
from rueless.replay.lineup import Progress, lineup
from rueless.replay.verdicts import ordering_verdict


@dataclass(frozen=True, eq=False)
class OrderResult:
    """How one policy did. A policy that draws its order is run several times; the arrays are its first run.

    Attributes:
        loss: The mean squared error per charged row, averaged over the runs.
        loss_se: The standard error of that average, and 0 for a single run.
        runs: The number of runs.
        order: The rows, first to last.
        predictions: Each row's prediction, by its position in X; NaN for a row that is not charged.
        stds: Their standard deviations.
    """

    loss: float
    loss_se: float
    runs: int
    order: Ints = field(repr=False)
    predictions: Floats = field(repr=False)
    stds: Floats = field(repr=False)


@dataclass(frozen=True, eq=False)
class OrderReplay:
    """What each order would have lost.

    Attributes:
        rows: The number of rows.
        variance: The labels' variance: about the loss of always predicting their mean.
        policies: The results by name.
        gain: The loss of ``random`` over that of ``auto``, where both ran and the second is not 0.
        notes: What was left out, filled in or contradicted, in sentences.
        conclusion: What to make of it, in one sentence.
    """

    rows: int
    variance: float
    policies: dict[str, OrderResult]
    gain: float | None
    notes: tuple[str, ...]
    conclusion: str


def replay_order(
    X: Any,
    y: Any,
    *,
    model: str | Model = "auto",
    policies: Iterable[str | Planner] | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> OrderReplay:
    """Work through a pool in each policy's order, predicting every row from the labels before it.

    Args:
        X: An array or a data frame, as for `Orderer`.
        y: Each row's label, by position.
        model: The model that makes the predictions under every policy.
        policies: By default ``auto``, ``random``, ``given`` and ``centroid``.
        seed: The same seed gives the same result.
        progress: Called with the steps done and the steps in all.

    Example:
        >>> X = np.random.default_rng(0).normal(size=(200, 5))
        >>> replay_order(X, X.sum(axis=1), model="noiseless").rows
        200
    """
    chosen = resolve("model", model, Model, MODELS)
    planners = lineup(("auto", "random", "given", "centroid") if policies is None else policies, Planner, PLANNERS)
    seed = whole_number("seed", seed, least=0)
    features = features_of(X)
    labels = checked_labels(y, len(features))
    if labels.size < 2:
        raise InputError("A replay needs at least two rows.")
    geometry = chosen.geometry(features)
    draws = 20 if labels.size <= 500 or geometry.is_exact else 10 if labels.size <= 2000 else 4
    runs = {name: draws if planner.is_random else 1 for name, planner in planners.items()}

    results: dict[str, OrderResult] = {}
    done = 0
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RuelessWarning)
        for name, planner in planners.items():
            losses = np.empty(runs[name])
            # Run 0, which is kept, has the order that `plan` gives for this seed.
            for run in reversed(range(runs[name])):
                order = planner.order(geometry, generator(seed, run))
                predictions, stds = np.empty((2, labels.size))
                predictions[order], stds[order] = chosen.replay(features, order, labels)
                losses[run] = np.nanmean((predictions - labels) ** 2)
                done += 1
                if progress is not None:
                    progress(done, sum(runs.values()))
            results[name] = OrderResult(
                float(losses.mean()),
                _standard_error(losses),
                losses.size,
                read_only(order),
                read_only(predictions),
                read_only(stds),
            )

    notes = (*features.notes, *dict.fromkeys(str(warning.message) for warning in caught))
    gain = None
    if "auto" in results and "random" in results and results["auto"].loss > 0:
        gain = results["random"].loss / results["auto"].loss
    conclusion = ordering_verdict({name: (each.loss, each.loss_se) for name, each in results.items()}, labels.size)
    return OrderReplay(labels.size, float(labels.var()), results, gain, notes, conclusion)


def _standard_error(losses: Floats) -> float:
    # Scaled first, since the square of a squared error may overflow.
    scale = losses.max()
    return float((losses / scale).std(ddof=1) / np.sqrt(losses.size) * scale) if losses.size > 1 and scale else 0.0
