"""Ordering."""

from itertools import product

import numpy as np
import pandas as pd

import rueless
from benchmarks.datasets import CLASSES, POOLS, pool
from benchmarks.regimes import noisy_sphere, spanning_cost
from rueless.reproduce.settings import sphere
from rueless.research import gain_from_ordering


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


def small_pools():
    """The share of 120 pools of 16 to 18 spherical points, in 3 to 10 dimensions, whose optimum a policy finds."""
    found = {"greedy": 0, "beam": 0, "auto": 0}
    for seed in range(120):
        points = sphere(np.random.default_rng(seed), 16 + seed % 3, 3 + seed % 8)
        least = spanning_cost(points, rueless.plan(points, model="noiseless", policy="optimal"))
        for policy in found:
            found[policy] += (
                spanning_cost(points, rueless.plan(points, model="noiseless", policy=policy)) < least + 1e-9
            )
    yield {policy: count / 120 for policy, count in found.items()}


def rectified():
    """Summed loss of the model relu on 1,000 spherical points in 20 dimensions: 4 pools with 50 unit targets each."""
    pools = [sphere(np.random.default_rng(seed), 1000, 20) for seed in range(4)]
    for start, angle in [("cold", None), ("warm, at 60°", np.pi / 3)]:
        for policy in ("auto", "partition"):
            options = {"model": "relu", "policy": policy, "warm_angle": angle}
            gains = [gain_from_ordering(points, seed=seed, **options) for seed, points in enumerate(pools)]
            loss, random = np.mean([(each.loss, each.random_loss) for each in gains], axis=0)
            yield {"start": start, "policy": policy, "loss": loss, "random order": random, "gain": random / loss}


def pools(data):
    """Mean squared error over the labels' variance, the 90% intervals' coverage, and the gain estimated unlabelled."""
    for name, each in POOLS.items():
        features, labels = pool(data, name)
        replay, line = rueless.replay_order(features, labels), rueless.replay_order(features, labels, model="linear")
        losses = {policy: result.loss / replay.baseline for policy, result in replay.policies.items()}
        yield {
            "pool": name,
            **losses,
            "gain": replay.gain,
            "estimated": rueless.estimate_gain(features).expected,
            "coverage": replay.policies["auto"].coverage,
            "auto/reference": losses["auto"] / each.reference if each.reference else "",
            "linear": line.policies["auto"].loss / line.baseline,
            "its gain": line.gain,
        }


def later_errors(features, labels, order, place, factor, model="auto"):
    """Each step's squared error against the true labels, when the label at one place is told times a factor."""
    told = labels.astype(float)
    told[order[place]] *= factor
    run = rueless.replay_order(features, told, model=model, policies=["auto"]).policies["auto"]
    return ((run.predictions - labels) ** 2)[order]


def wild_labels(data):
    """One of the first 50 labels times 10, 100 or -1000: the worst ratio of the later error to the clean run's.

    The second column counts every row after the wild one. It leaves out the first two places, where the next
    prediction has too few labels to go by. Larger pools are tried at fewer places.
    """
    for name in POOLS:
        features, labels = pool(data, name)
        places = range(50) if labels.size < 1_000 else [0, 1, 2, 3, 5, 10, 20, 30, 40, 49]
        places = places if labels.size < 10_000 else [0, 1, 30]
        order = rueless.plan(features)
        clean, after_fifty, after_it = later_errors(features, labels, order, 0, 1), [], []
        for place, factor in product(places, (10, 100, -1000)):
            errors = later_errors(features, labels, order, place, factor)
            after_fifty.append(errors[50:].sum() / clean[50:].sum())
            after_it += [errors[place + 1 :].sum() / clean[place + 1 :].sum()] * (place > 1)
        yield {
            "pool": name,
            "after the 50th": max(after_fifty),
            "after the wild one": max(after_it),
            "places": len(places),
        }


def classes(data):
    """Mistakes of the model classes."""
    for name in CLASSES:
        replay = rueless.replay_order(*pool(data, name), model="classes")
        yield {"pool": name, **{policy: each.loss * (replay.rows - 1) for policy, each in replay.policies.items()}}


def against_river(data):
    """The loss of river's stock models on scaled features in random order, in the units of `pools` and `classes`."""
    from river import forest, linear_model, naive_bayes, neighbors, tree

    rivals = {
        "diamonds": [
            linear_model.BayesianLinearRegression(),
            neighbors.KNNRegressor(),
            tree.HoeffdingTreeRegressor(),
            forest.ARFRegressor(seed=0),
            forest.AMFRegressor(seed=0),
        ],
        "letter": [
            naive_bayes.GaussianNB(),
            neighbors.KNNClassifier(),
            tree.HoeffdingTreeClassifier(),
            forest.ARFClassifier(seed=0),
            forest.AMFClassifier(seed=0),
        ],
    }
    for name, models in rivals.items():
        frame, labels = pool(data, name)
        frame, order = pd.get_dummies(frame, dtype=float), np.random.default_rng(0).permutation(labels.size)
        rows, labels = ((frame - frame.mean()) / frame.std()).iloc[order].to_dict("records"), labels[order]
        truths = (labels - labels.mean()) / labels.std() if name == "diamonds" else labels
        for model in models:
            loss = 0.0
            for step, (row, truth) in enumerate(zip(rows, truths.tolist(), strict=True)):
                if step:
                    guess = model.predict_one(row)
                    loss += (guess - truth) ** 2 / (labels.size - 1) if name == "diamonds" else guess != truth
                model.learn_one(row, truth)
            yield {"pool": name, "model": type(model).__name__, "loss": loss}


BENCHMARKS = [spheres, noise, small_pools, rectified, pools, wild_labels, classes, against_river]
