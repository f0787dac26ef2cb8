"""Why an approximate solver needs the paper, and its two applications."""

from itertools import combinations

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.seeds import generator
from rueless.decide.decider import Decider
from rueless.decide.solving.oracle import Oracle
from rueless.problems import CutGame, Matrix
from rueless.replay.decisions import replay_decisions
from rueless.replay.matrix_completion import replay_completion
from rueless.report.page import Chart, Series
from rueless.reproduce.finding import Finding
from rueless.reproduce.settings import cover_trap, greedy_cover

_COVER_RATIO = 1.5
_CUT_RATIO = 0.878


def cost_over_optimum(policy: str, rounds: int, seed: int) -> Floats:
    """The policy's cost so far over the best fixed cover's, after each round of `cover_trap`."""
    costs = cover_trap(rounds)
    replay = replay_decisions(Oracle(greedy_cover, dim=3, ratio=_COVER_RATIO), costs, policies=[policy], seed=seed)
    totals = np.cumsum(costs, axis=0)
    optimum = np.minimum(totals[:, 0] + totals[:, 1], totals[:, 2])
    return np.asarray(np.cumsum(replay.policies[policy].by_round) / np.maximum(optimum, 1))


def perturbed(large: bool, seed: int) -> Finding:
    rounds = 101_376 if large else 12_672
    found = {policy: cost_over_optimum(policy, rounds, seed) for policy in ("mirror", "perturbed")}
    series = [
        *(Series.along(*each) for each in found.items()),
        Series("the solver's ratio", [1, rounds], [_COVER_RATIO] * 2, form="guide"),
    ]
    ours, theirs = found["mirror"][-1], found["perturbed"][-1]
    return Finding(
        claim="The perturbed leader fails with an approximate solver, and mirror descent does not.",
        holds=ours <= _COVER_RATIO < theirs,
        verdict=f"After {rounds:,} rounds with greedy set cover, of ratio {_COVER_RATIO}, the perturbed leader has "
        f"cost {theirs:.2f} times the best fixed cover, and mirror {ours:.2f} times.",
        charts=[Chart("Cost over the best fixed cover's", "round", "ratio", series, y_range=(-0.1, 3))],
    )


def max_cut(large: bool, seed: int) -> Finding:
    nodes, rounds = (16, 4_000) if large else (8, 500)
    random, pairs = generator(seed), list(combinations(range(nodes), 2))
    game, asked = CutGame(pairs), random.choice(pairs, rounds)
    truths = (asked.sum(axis=1) % 2 == 1) == (random.random(rounds) < 0.9)
    payoffs = [game.payoffs(a, b, apart=apart) for (a, b), apart in zip(asked.tolist(), truths.tolist(), strict=True)]
    sides = np.arange(2 ** (nodes - 1))[:, None] >> np.arange(nodes) & 1
    best = max(np.count_nonzero((side[asked[:, 0]] != side[asked[:, 1]]) == truths) for side in sides)
    results = replay_decisions(game.oracle(), payoffs, policies=["auto", "mirror", "last"], seed=seed).policies
    series = [Series.along(name, np.cumsum(each.by_round) / np.arange(1, rounds + 1)) for name, each in results.items()]
    series.append(Series("0.878 of the best cut", [1, rounds], [_CUT_RATIO * best / rounds] * 2, form="guide"))
    shares = {name: each.expected / best for name, each in results.items()}
    allowance = (results["mirror"].bound or 0.0) / best
    return Finding(
        claim="Online max-cut: a learner is right about 0.878 times as often as the best cut, less a vanishing share.",
        holds=bool(shares["mirror"] >= _CUT_RATIO - allowance),
        verdict=f"On {nodes} nodes, with one truth in ten flipped, mirror is right {shares['mirror']:.3f} times as "
        f"often as the best of all cuts, and auto {shares['auto']:.3f} times. After {rounds:,} rounds the share "
        f"allowed for learning is {allowance:.3f}.",
        charts=[Chart("Share of pairs predicted rightly", "round", "share so far", series, y_range=(0, 1.02))],
    )


def completion(large: bool, seed: int) -> Finding:
    def table(side: int) -> Floats:
        """Of rank one, with entries ±1, so its trace norm is its side."""
        return np.asarray(np.outer(*generator(seed, side).choice([-1.0, 1.0], (2, side))))

    side, rounds = (7, 20_000) if large else (4, 1_000)
    decider = Decider(Matrix(side, side, radius=side).oracle(), policy="mirror", seed=seed)
    truth, errors = table(side).ravel(), []
    stages, bounds = np.geomspace(16, rounds, 9).round().astype(int).tolist(), []
    for cell in generator(seed).integers(truth.size, size=rounds).tolist():
        decision = decider.ask()
        miss = decision.mixture.mean[cell] - truth[cell]
        errors.append(abs(miss))
        decider.tell(decision, np.sign(miss) * (np.arange(truth.size) == cell))
        if len(errors) in stages:
            bounds.append((decider.summary().bound or 0.0) / len(errors))
    means = np.array([np.mean(errors[:stage]) for stage in stages])
    sides = [6, 9, 14, 20, 30, 45] if large else [6, 9, 14, 20]
    policies = ["mirror", "auto", "offsets"]
    passes = [
        replay_completion(table(each), policies, radius=each, seed=seed, progress=lambda *_: None) for each in sides
    ]
    once = {name: [each[name].errors.mean() for each in passes] for name in policies}
    verdict = (
        f"After {rounds:,} cells drawn from a table of side {side}, mirror's mean error is {means[-1]:.2f}, and its "
        f"bound {bounds[-1]:.2f}. But where each cell of a table of side {sides[-1]} comes once, it has "
        f"{once['mirror'][-1]:.2f}, guessing 0 has 1, and auto has {once['auto'][-1]:.2f}. The Euclidean bound needs "
        "more rounds than the radius squared, which here is the number of cells."
    )
    repeated = [Series("mirror", stages, means, form="marked"), Series("its bound", stages, bounds, form="guide")]
    by_side = [Series(name, sides, each, form="marked") for name, each in once.items()]
    return Finding(
        claim="Matrix completion: with a top singular vector for a solver, the mean regret vanishes.",
        holds=bool((means <= bounds).all() and bounds[-1] < bounds[0] / 3),
        verdict=verdict,
        charts=[
            Chart("Cells drawn again and again", "round", "mean absolute error", repeated, logs="xy"),
            Chart("Each cell once", "side of the table", "mean absolute error", by_side),
        ],
    )
