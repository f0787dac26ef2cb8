"""The ordering paper's gains, and what noise does to its fit."""

import math

import numpy as np

from rueless.core.seeds import generator
from rueless.order.orderer import plan
from rueless.replay.ordering import replay_order
from rueless.report.page import Chart, Series
from rueless.reproduce.finding import Finding, exponent
from rueless.reproduce.settings import sphere
from rueless.research import gain_from_ordering, spanning_cost

_MOST_EXACT = 16


def gain(large: bool, seed: int) -> Finding:
    def measured(policy: str, rows: int, dim: int) -> float:
        """Random order's expected spanning cost on the sphere is (d + 1)/2."""
        pools = (sphere(generator(seed, rows, dim, draw), rows, dim) for draw in range(100 if large else 12))
        costs = [spanning_cost(pool, plan(pool, model="noiseless", policy=policy, seed=seed)[:dim]) for pool in pools]
        return (dim + 1) / 2 / float(np.mean(costs))

    sizes, dims = [8, 12, 16, 64, 256, 1_024, 4_096], [2, 4, 8, 16, 32]
    if large:
        sizes, dims = [*sizes, 65_536], [*dims, 64]
    settings = [
        ("Gain in 6 dimensions", "points", sizes, [(n, 6) for n in sizes]),
        ("Gain on 1,024 points", "dimension", dims, [(1_024, d) for d in dims]),
    ]
    charts, shares, optimal_shares = [], [], []
    for title, label, x, shapes in settings:
        ours = np.array([measured("partition", *shape) for shape in shapes])
        rate = [min(d, n ** (2 / d)) for n, d in shapes]
        series = [
            Series("Algorithm 1", x, ours, form="marked"),
            Series("beam", x, [measured("beam", *shape) for shape in shapes], form="marked"),
        ]
        if best := [measured("optimal", *shape) for shape in shapes if shape[0] <= _MOST_EXACT]:
            series.append(Series("the optimum", x[: len(best)], best, form="marked"))
            optimal_shares += list(ours[: len(best)] / best)
        series += [
            Series("min(d, n^(2/d))", x, rate, form="guide"),
            Series("the most possible", x, [(d + 1) / 2 for _, d in shapes], form="guide"),
        ]
        charts.append(Chart(title, label, "gain", series, logs="xy"))
        shares += list(ours / rate)
    verdict = (
        f"Algorithm 1 gains from {min(shares):.2f} to {max(shares):.2f} times that rate, and at least "
        f"{min(optimal_shares):.2f} of the optimum where that is known. It must fall below the rate on large pools: "
        "the first point always costs 1, so no gain passes (d + 1)/2."
    )
    claim = "Algorithm 1 gains a constant share of min(d, n^(2/d)); we ask for a third."
    return Finding(claim, holds=min(shares) >= 1 / 3, verdict=verdict, charts=charts)


def relu(large: bool, seed: int) -> Finding:
    sizes = [50, 200, 800, 3_200] if large else [50, 200, 800]
    dim, charts, found = 8, [], {}
    for start, angle in (("cold", None), ("warm", math.pi / 3)):
        series = []
        for name, policy in (("Bayesian", "auto"), ("Algorithm 2", "partition")):
            pools = (sphere(generator(seed, rows), rows, dim) for rows in sizes)
            gains = [
                gain_from_ordering(
                    pool, model="relu", policy=policy, warm_angle=angle, runs=300 if large else 30, seed=seed
                )
                for pool in pools
            ]
            found[start, name] = gains
            band = [each.low for each in gains], [each.high for each in gains]
            series.append(Series(name, sizes, [each.gain for each in gains], form="marked", band=band))
        caption = "Bands are 95% intervals."
        charts.append(Chart(f"Gain from a {start} start", "points", "gain", series, caption=caption, logs="xy"))
    cold, warm = (found[start, "Algorithm 2"] for start in ("cold", "warm"))
    growth = exponent(sizes, [each.gain for each in warm])
    verdict = (
        f"On {sizes[-1]:,} points in {dim} dimensions Algorithm 2 gains {cold[-1].gain:.1f} cold and "
        f"{warm[-1].gain:.1f} warm, where its gain grows as n^{growth:.2f}. The Bayesian learner, which also learns "
        f"from zeros, gains {found['cold', 'Bayesian'][-1].gain:.1f} and {found['warm', 'Bayesian'][-1].gain:.1f}. The "
        "baseline is that learner in random order."
    )
    claim = "ReLU: Algorithm 2 gains from ordering, and more from a warm start."
    return Finding(claim, holds=warm[-1].gain > cold[-1].gain > 1 and growth > 0, verdict=verdict, charts=charts)


def noise(large: bool, seed: int) -> Finding:
    levels, rows = [1e-12, 1e-9, 1e-7, 1e-5, 1e-3, 1e-1], 300
    setups = {
        "the default": ("auto", "auto"),
        "exact fit, ordered": ("noiseless", "auto"),
        "exact fit, at random": ("noiseless", "given"),
    }
    losses = np.empty((len(setups), len(levels), 31 if large else 5))
    for level, draw in np.ndindex(losses.shape[1:]):
        random = generator(seed, draw)
        points = sphere(random, rows, 10)
        labels = points @ sphere(random, 1, 10)[0] + levels[level] * random.normal(size=rows)
        for place, (model, policy) in enumerate(setups.values()):
            result = replay_order(points, labels, model=model, policies=[policy]).policies[policy]
            losses[place, level, draw] = result.errors[0, 1:].sum()
    ours, exact, _ = medians = np.median(losses, axis=2)
    broken = [level for level, theirs, own in zip(levels, exact, ours, strict=True) if theirs > 2 * own]
    verdict = (
        f"With next to no noise the exact fit loses {exact[0]:.2f} and the default {ours[0]:.2f}. At noise "
        f"{levels[3]:g} they lose {exact[3]:.3g} and {ours[3]:.2f}. A good order takes rows that nearly lie in the "
        "span, which makes the exact fit ill-conditioned."
    )
    series = [Series(name, levels, each, form="marked") for name, each in zip(setups, medians, strict=True)]
    chart = Chart(
        "Median loss after the first row", "deviation of the noise", "summed squared error", series, logs="xy"
    )
    return Finding(
        claim="Our claim: slight noise ruins the paper's exact fit, and not the default.",
        holds=bool(broken) and broken[0] <= 1e-3 and ours[4] < 2 * ours[0],
        verdict=verdict,
        charts=[chart],
    )
