"""Ordering."""

from statistics import geometric_mean

import numpy as np

import rueless
from benchmarks.datasets import POOLS, pool_loss
from benchmarks.regimes import noisy_sphere, spanning_cost, sphere


def spheres():
    """The model noiseless on 30 pools of 1,000 points in 10 dimensions, with 20 unit targets each.

    Gain is random order's expected spanning cost, (d + 1)/2, over the policy's mean one.
    """
    for policy in ("random", "partition", "greedy", "beam", "auto"):
        costs, losses = [], []
        for seed in range(30):
            random = np.random.default_rng(seed)
            points = sphere(random, 1000, 10)
            for run, target in enumerate(sphere(random, 20, 10)):
                if run == 0 or policy in ("random", "partition"):
                    ordered = points[rueless.plan(points, model="noiseless", policy=policy, seed=run)]
                replay = rueless.replay_order(ordered, ordered @ target, model="noiseless", policies=["given"])
                costs.append(spanning_cost(ordered, np.arange(10)))
                losses.append(1000 * replay.policies["given"].loss)
        yield {
            "policy": policy,
            "gain": 5.5 / np.mean(costs),
            "spanning cost/d": np.mean(costs) / 10,
            "measured loss": np.mean(losses),
            "its standard error": np.std(losses) / len(losses) ** 0.5,
        }


def noise():
    """Median summed loss after the first row, on 30 pools of 300 spherical points with label noise 1e-5."""
    for model, policy in [("auto", "auto"), ("auto", "given"), ("noiseless", "auto"), ("noiseless", "given")]:
        losses = []
        for points, labels in map(noisy_sphere, range(30)):
            run = rueless.replay_order(points, labels, model=model, policies=[policy]).policies[policy]
            losses.append(((run.predictions - labels)[run.order[1:]] ** 2).sum())
        yield {"model": model, "order": policy.replace("given", "random"), "loss": np.median(losses)}


def pools(data):
    """Mean squared error over the labels' variance."""
    shares = []
    for name, pool in POOLS.items():
        losses = pool_loss(data, name, None)
        shares.append(losses["auto"] / pool.reference)
        yield {"pool": name, **losses, "gain": losses["random"] / losses["auto"], "auto/reference": shares[-1]}
    yield {"pool": "geometric mean", **dict.fromkeys([*losses, "gain"], ""), "auto/reference": geometric_mean(shares)}


BENCHMARKS = [spheres, noise, pools]
