"""How often a replay's advice is right."""

from collections import Counter

import numpy as np

import rueless

_ORACLE = rueless.problems.Choose(range(6), k=2).oracle()


def advice():
    """200 histories in which every item has the same mean, and 50 in which an unannounced cycle holds a gain."""
    for name, histories, rounds, swing in (("no true gain", 200, 120, 0.0), ("a gain near 10%", 50, 500, 0.1)):
        found = []
        for seed in range(histories):
            cycle = swing * (-1) ** np.add.outer(range(rounds), range(6))
            costs = 1 + cycle + np.random.default_rng(seed).uniform(-0.3, 0.3, (rounds, 6))
            found.append(rueless.replay_decisions(_ORACLE, costs, seed=seed))
        counts = Counter(each.advice for each in found)
        yield {
            "histories": name,
            "mean saving": np.mean([each.saving for each in found]),
            **{word: counts[word] / histories for word in ("adopt", "no_gain", "cannot_tell")},
        }


BENCHMARKS = [advice]
