"""Starting from a hint under used feedback, and starting again when a feature's effect reverses."""

import numpy as np

import rueless
from benchmarks.datasets import HISTORIES, history
from benchmarks.regimes import simple_rules
from rueless.replay.player import revealed


def _paid(costs, hints, count):
    decider, paid = (
        rueless.Decider(rueless.problems.Choose(range(costs.shape[1]), k=count).oracle(), feedback="used"),
        [],
    )
    for told, hint in zip(costs, hints, strict=True):
        decision = decider.ask(hint=hint)
        decider.tell(decision, revealed("used", told, decision.vector))
        paid.append(told @ decision.vector)
    return np.array(paid)


def _by_shrunk_ratios(costs, hints, count):
    """Each item's ratio of cost to hint, shrunk by one round's worth towards the ratio that all items share."""
    sums, counts, paid = np.zeros(costs.shape[1]), np.zeros(costs.shape[1]), []
    for told, hint in zip(costs, hints, strict=True):
        common = (sums[counts > 0] / counts[counts > 0]).mean() if counts.any() else 1.0
        chosen = np.argsort(hint * (sums + common) / (counts + 1))[:count]
        sums[chosen] += told[chosen] / hint[chosen]
        counts[chosen] += 1
        paid.append(told[chosen].sum())
    return np.array(paid)


def exact_hint(seed, is_steady):
    """Cost over the optimum in the first 20 rounds, in choosing 10 of 300."""
    random = np.random.default_rng(seed)
    costs = random.uniform(1, 10, 300) * random.lognormal(0, 0.0 if is_steady else 0.3, (20, 300))
    return _paid(costs, costs, 10).sum() / np.sort(costs)[:, :10].sum()


def rough_hint(seed, lengths=(5, 50), noise=0.1):
    """In choosing 8 of 400: cost over the hint's alone in 50 rounds, and over the shrunk ratios' in 300."""
    random = np.random.default_rng(seed)
    hints = np.tile(random.uniform(*lengths, 400), (300, 1))
    costs = hints * random.uniform(0.2, 5) * random.lognormal(0, 0.25, 400) * random.lognormal(0, noise, hints.shape)
    ours, alone = _paid(costs, hints, 8), costs[:50, np.argsort(hints[0])[:8]].sum()
    return ours[:50].sum() / alone, ours.sum() / _by_shrunk_ratios(costs, hints, 8).sum()


def hinted_start():
    """Used feedback, by the mean of 20 seeds. A rough hint is right up to an unknown factor and 25% an item."""
    for is_steady in (True, False):
        name = f"exact, on {'steady' if is_steady else 'changing'} costs: over the optimum"
        yield {"hint": name, "at first": np.mean([exact_hint(seed, is_steady) for seed in range(20)]), "later": ""}
    for lengths, noise in (((5, 50), 0.1), ((10, 20), 0.1), ((10, 20), 0.3), ((1, 100), 0.1)):
        first, later = np.mean([rough_hint(seed, lengths, noise) for seed in range(20)], axis=0)
        name = f"rough, from {lengths[0]} to {lengths[1]}, {noise:.0%} noise: over the hint, then over shrunk ratios"
        yield {"hint": name, "at first": first, "later": later}


def _over_best_rule(oracle, costs, period):
    policies, sign = ["auto", *simple_rules(period)], 1 if oracle.sense == "min" else -1
    replay = rueless.replay_decisions(oracle, costs, policies=policies, feedback="used", period=period)
    ours, *rules = (sign * each.expected for each in replay.policies.values())
    return 1 + (ours - min(rules)) / abs(min(rules))


def used_beside_rules(data):
    """Used feedback: the cost of auto over the best simple rule's. Of six items, the best one is chosen."""
    for name in HISTORIES:
        oracle, told = history(data, name)
        six, costs = rueless.problems.Choose(range(6), sense=oracle.sense).oracle(), told.filled()[:2000]
        sets = (np.random.default_rng(seed).choice(oracle.dim, 6, replace=False) for seed in range(10))
        yield {
            "costs": name,
            "its own problem": _over_best_rule(oracle, told, told.period),
            "ten sets of six items": np.mean([_over_best_rule(six, costs[:, each], told.period) for each in sets]),
        }


def rounds_to_recover(seed, effect, feedback="full", before=1000):
    """After the reversal, the rounds until the next 20 cost no more than 1.1 times a fresh learner's."""
    random, oracle = np.random.default_rng(seed), rueless.problems.Choose(range(6)).oracle()
    deciders, paid = [rueless.Decider(oracle, feedback=feedback, seed=seed)], []
    for round in range(before + 300):
        if round == before:
            deciders.append(rueless.Decider(oracle, feedback=feedback, seed=seed))
        load = random.normal(size=6)
        mean = 10 + (1 if round < before else -1) * 2 * effect(load)
        costs, decisions = mean + 0.5 * random.normal(size=6), [each.ask(features={"load": load}) for each in deciders]
        for decider, decision in zip(deciders, decisions, strict=True):
            decider.tell(decision, revealed(feedback, costs, decision.vector))
        if round >= before:
            paid.append([each.mixture.mean @ mean for each in decisions])
    ours, fresh = (np.convolve(each, np.ones(20), "valid") for each in np.transpose(paid))
    return int(np.flatnonzero(ours > 1.1 * fresh).max(initial=-1)) + 1


def reversal():
    """Six items whose costs follow a feature, in a way that is reversed after 1,000 rounds. Five seeds."""
    for feedback in ("full", "used"):
        for name, effect in (("linear", np.positive), ("by its size", np.abs)):
            rounds = [rounds_to_recover(seed, effect, feedback) for seed in range(5)]
            yield {"feedback": feedback, "effect": name, "median rounds": np.median(rounds), "most": max(rounds)}


BENCHMARKS = [hinted_start, used_beside_rules, reversal]
