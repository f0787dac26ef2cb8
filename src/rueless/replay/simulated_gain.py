"""The gain from ordering of Definition 1.4, by simulation."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from rueless.core.arrays import Floats, real_array
from rueless.core.checks import one_of, whole_number
from rueless.core.errors import InputError
from rueless.core.seeds import generator
from rueless.order.features.encoding import features_of
from rueless.order.options import OrderingOptions
from rueless.order.orderer import new_engine, plan
from rueless.order.planner import Planner
from rueless.order.spanning.solve import checked_points
from rueless.order.spanning.span import spanned

_CANDIDATES = 8


@dataclass(frozen=True)
class Gain:
    """Random order's expected total loss over the policy's, with a 95% interval for the sampling of runs."""

    gain: float
    low: float
    high: float
    loss: float
    random_loss: float


def gain_from_ordering(
    points: ArrayLike,
    targets: ArrayLike | None = None,
    *,
    worst: bool = False,
    model: str = "noiseless",
    policy: str | Planner = "auto",
    warm_angle: float | None = None,
    runs: int = 50,
    seed: int = 0,
) -> Gain:
    """The gain on labels w·x, or max(0, w·x) under ``relu``.

    The baseline is the model's Bayesian learner in random order, which under ``noiseless`` and the uniform prior is the
    best that there is (Lemma 3.2).

    Args:
        points: The pool.
        targets: One w, or rows that are equally likely. By default w is uniform on the unit sphere.
        worst: Charge each side its own worst target: among the rows, or on the sphere. Under ``relu`` eight drawn
            targets stand for the sphere. Half of the runs find it and the other half measure it, so that luck does
            not count as harm.
        model: ``noiseless`` or ``relu``.
        policy: The order to judge.
        warm_angle: Under ``relu``, start from one labelled example at this angle to w, in radians.
        runs: For each side.
        seed: The same seed gives the same result.

    Example:
        >>> circle = [(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, np.pi, 50, endpoint=False)]
        >>> round(gain_from_ordering(circle, runs=400, policy="greedy").gain, 1)
        1.5
    """
    pool, runs = checked_points("points", points), whole_number("runs", runs, least=4)
    model, seed = one_of("model", model, ["noiseless", "relu"]), whole_number("seed", seed, least=0)
    if warm_angle is not None and not (model == "relu" and 0 <= warm_angle < math.pi / 2):
        raise InputError("warm_angle is for the model 'relu', and must be at least 0 and under π/2.")
    given = None if targets is None else checked_points("targets", np.atleast_2d(real_array("targets", targets)))
    if given is not None and given.shape[1] != pool.shape[1]:
        raise InputError(f"A target has {given.shape[1]} entries, but a point has {pool.shape[1]}.")
    seeds = generator(seed).integers(2**32, size=runs).tolist()
    if model == "noiseless":
        ours, random = (_linear_losses(pool, given, worst, each, seeds) for each in (policy, "random"))
    else:
        ours, random = (_relu_losses(pool, given, worst, each, seeds, warm_angle) for each in (policy, "random"))
    loss, random_loss = float(ours.mean()), float(random.mean())
    if not (loss and random_loss):
        gain = 1.0 if loss == random_loss else 0.0 if loss else math.inf
        return Gain(gain, gain, gain, loss, random_loss)
    # Runs are paired by seed. The interval is for the log of the ratio, to first order.
    error = (random / random_loss - ours / loss).std(ddof=1) / math.sqrt(ours.size)
    factor = math.exp(stdtrit(ours.size - 1, 0.975) * error)
    return Gain(random_loss / loss, random_loss / loss / factor, random_loss / loss * factor, loss, random_loss)


def _linear_losses(
    pool: Floats, targets: Floats | None, worst: bool, policy: str | Planner, seeds: list[int]
) -> Floats:
    """A run loses ‖Rw‖², where R holds the parts of the points that lie outside the span of those before."""
    features, residuals = features_of(pool), []
    for seed in seeds:
        basis, squares = spanned(pool[plan(features, model="noiseless", policy=policy, seed=seed)])
        residuals.append(basis * np.sqrt(squares[squares > 0])[:, None])
    if targets is None and not worst:
        return np.array([(each**2).sum() / pool.shape[1] for each in residuals])
    if targets is None:
        stacked = np.concatenate(residuals[::2])
        targets, residuals, worst = np.linalg.eigh(stacked.T @ stacked)[1].T[-1:], residuals[1::2], False
    return _over_targets(np.array([((each @ targets.T) ** 2).sum(axis=0) for each in residuals]), worst)


def _relu_losses(
    pool: Floats, targets: Floats | None, worst: bool, policy: str | Planner, seeds: list[int], angle: float | None
) -> Floats:
    if targets is None:
        targets = generator(seeds[0], 1).normal(size=(_CANDIDATES if worst else len(seeds), pool.shape[1]))
        targets /= np.linalg.norm(targets, axis=1, keepdims=True)
        tried = [targets if worst else targets[[run]] for run in range(len(seeds))]
    else:
        tried = [targets if worst else generator(seed, 1).choice(targets, 1) for seed in seeds]
    losses = [[_relu_loss(pool, w, policy, seed, angle) for w in each] for seed, each in zip(seeds, tried, strict=True)]
    return _over_targets(np.array(losses), worst)


def _relu_loss(pool: Floats, target: Floats, policy: str | Planner, seed: int, angle: float | None) -> float:
    if angle is not None:
        basis = spanned(np.array([target, generator(seed, 2).normal(size=target.size)]))[0]
        pool = np.vstack([[math.cos(angle), math.sin(angle)][: len(basis)] @ basis, pool])
    labels = np.maximum(pool @ target, 0.0)
    work = new_engine(features_of(pool), None, OrderingOptions(model="relu", policy=policy, seed=seed))
    if angle is not None:
        work.learn(0, labels[0])
    order, steps = work.replay(labels)
    return float(((steps[:, 0] - labels[order]) ** 2).sum())


def _over_targets(losses: Floats, worst: bool) -> Floats:
    """From a row for each run and a column for each target."""
    return np.asarray(losses[1::2, losses[::2].mean(axis=0).argmax()] if worst else losses.mean(axis=1))
