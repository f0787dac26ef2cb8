"""The built-in solvers, and the two games."""

import json
import tempfile
from itertools import combinations, groupby

import numpy as np

import rueless
from benchmarks.commands import measured
from benchmarks.datasets import published


def instances(data):
    """Objective over the published value, and the slowest command. A cold run has nothing compiled beforehand."""
    for name, files in groupby(published(data), key=lambda each: each[1]):
        plain, shares, ratios, costs = [], [], [], []
        for file, _, value in files:
            line = ["decide", "solve", file, "--problem", name, "--json"]
            with tempfile.TemporaryDirectory() as empty:
                _, cold, megabytes = measured(*line, NUMBA_CACHE_DIR=empty)
                printed, warm, _ = measured(*line, NUMBA_CACHE_DIR=empty)
            costs.append((cold, warm, megabytes))
            shares.append(json.loads(printed)["objective"] / value)
            ratios.append(json.loads(printed)["ratio"] or 1)
            problem = rueless.read_instance(file, problem=name, effort=0)
            plain.append(problem.weights @ problem.solve().vector / value)
        worst = max if problem.sense == "min" else min
        yield {
            "problem": name,
            "files": len(shares),
            "mean at effort 0": np.mean(plain),
            "mean": np.mean(shares),
            "worst": worst(shares),
            "worst certified ratio": float(worst(ratios)),
            **dict(zip(("cold seconds", "warm seconds", "MB"), np.max(costs, axis=0), strict=True)),
        }


def jester(data):
    """Mean absolute error over the 6,000 ratings, in three orders."""
    line = ["decide", "replay", data / "costs/jester_ratings.csv", "--problem", "matrix", "--json"]
    with_radius = ["--radius", "600", "--policy", "frank-wolfe", "--policy", "mirror"]
    for seed in "012":
        runs = (json.loads(measured(*line, "--seed", seed, *flags)[0])["policies"] for flags in ([], with_radius))
        yield {"seed": seed, **{name: each["mean_absolute_error"] for run in runs for name, each in run.items()}}


def cut_game():
    """Right predictions over those of the best cut found, on 2,000 pairs of 20 nodes. One truth in ten is flipped."""
    pairs = list(combinations(range(20), 2))
    game, random = rueless.problems.CutGame(pairs), np.random.default_rng(0)
    rounds = random.choice(pairs, 2000).tolist()
    payoffs = [game.payoffs(a, b, apart=((a - b) % 2 == 1) == (random.random() < 0.9)) for a, b in rounds]
    replay = rueless.replay_decisions(game.oracle(), payoffs, policies=["auto", "mirror", "average", "last"])
    yield {name: result.expected / replay.hindsight for name, result in replay.policies.items()}


BENCHMARKS = [instances, jester, cut_game]
