"""Deciding as it happens in practice: partial and late feedback, hints, caps, and wild costs."""

from itertools import product

import numpy as np

import rueless
from benchmarks.datasets import PARTLY_TOLD, history
from benchmarks.regimes import complete_steiner, jammed, simple_rules, steady_costs


def used(data):
    """Only the played items' costs are told. Cost over that of the solver's fixed solution in hindsight."""
    steady = complete_steiner()
    cases = {name: history(data, name) for name in PARTLY_TOLD}
    cases |= {f"steady, seed {seed}": (steady, steady_costs(steady.dim, seed=seed)) for seed in range(3)}
    for name, (oracle, costs) in cases.items():
        policies = ["auto", *simple_rules(getattr(costs, "period", None))]
        replay = rueless.replay_decisions(oracle, costs, policies=policies, feedback="used")
        auto, *rules = (result.expected / replay.hindsight for result in replay.policies.values())
        yield {"costs": name, "auto": auto, "best rule": min(rules), "worst rule": max(rules)}


def small_steiner(seed, rounds=3000):
    """Cost over hindsight in each round, under total feedback."""
    random, oracle = np.random.default_rng(seed), complete_steiner(nodes=12, every=3)
    costs = random.uniform(0.1, 1, oracle.dim) * random.uniform(0.5, 1.5, (rounds, oracle.dim))
    replay = rueless.replay_decisions(oracle, costs, feedback="total", seed=seed)
    return replay.policies["auto"].by_round / (replay.hindsight / rounds)


def total():
    """Only totals are told, on a Steiner tree through 4 of 12 nodes. The cost of auto over hindsight, in 10 seeds."""
    runs = np.array([small_steiner(seed) for seed in range(10)])
    for start, stop in ((0, 3000), (0, 100), (100, 300), (300, 1000), (1000, 3000)):
        shares = runs[:, start:stop].mean(axis=1)
        yield {"rounds": f"{start + 1} to {stop}", "mean": shares.mean(), "worst": shares.max()}


def total_histories(data):
    """Only totals are told. Cost over hindsight, beside that of the solver's answers to random weights."""
    for name in PARTLY_TOLD:
        oracle, costs = history(data, name)
        replay, random = rueless.replay_decisions(oracle, costs, feedback="total"), np.random.default_rng(0)
        blind = sum(told @ oracle.solve(random.random(oracle.dim)).vector for told in costs.filled())
        yield {
            "costs": name,
            "auto": replay.policies["auto"].expected / replay.hindsight,
            "random": blind / replay.hindsight,
        }


def late(data):
    """Every round is told 5 rounds late. The cost of auto over the best rule's under the same delay."""
    for name, cap in [
        ("seattle30", None),
        ("seattle30", 2),
        ("seattle30", 1),
        ("seattle60", None),
        ("electricity", None),
    ]:
        oracle, costs = history(data, name)
        policies = ["auto", *simple_rules(costs.period)]
        replay = rueless.replay_decisions(oracle, costs, policies=policies, delay=5, max_calls=cap)
        auto, *rules = replay.policies.values()
        yield {
            "costs": name,
            "max_calls": cap,
            "auto/best rule": auto.expected / min(rule.expected for rule in rules),
            "ratio regret": round(auto.ratio_regret),
            "bound": round(auto.bound),
        }


def capped():
    """The cost of auto in the jammed regime, over that of last."""
    oracle = complete_steiner()
    last = jammed(oracle, "last").expected
    for cap in (None, 2, 1):
        summary = jammed(oracle, "auto", max_calls=cap)
        yield {"max_calls": cap, "auto/last": summary.expected / last, "bound": round(summary.bound)}


def hints_for(costs, random):
    yield "the costs, with 20% noise", costs * random.lognormal(0, 0.2, costs.shape)
    yield "another item's costs", costs[:, random.permutation(costs.shape[1])]
    yield "the costs upside down", costs.max(axis=1, keepdims=True) - costs
    yield "noise, times 1e9", 1e9 * random.random(costs.shape)


def hints(data):
    """The cost of auto on the 30-node Seattle history with a hint, over its cost without."""
    oracle, costs = history(data, "seattle30")

    def cost(feedback, hints=None):
        replay = rueless.replay_decisions(oracle, costs, policies=["auto"], feedback=feedback, hints=hints)
        return replay.policies["auto"].expected

    plain = {feedback: cost(feedback) for feedback in ("full", "used", "total")}
    for name, hinted in hints_for(costs.filled(), np.random.default_rng(0)):
        yield {"hint": name, **{feedback: cost(feedback, hinted) / without for feedback, without in plain.items()}}


SPELLS = {
    "all times 1e9": lambda costs: 1e9 * costs,
    "all times 100": lambda costs: 100 * costs,
    "all times 1e-9": lambda costs: 1e-9 * costs,
    "all zero": lambda costs: 0 * costs,
    "the best item at 1e12": lambda costs: costs + 1e12 * np.eye(4)[0],
}


def after_spell(policy, feedback, spell, start=60, rounds=400):
    """Cost over the best item's in the last quarter. The spell lasts 20 rounds, and then another item is best."""
    means = np.where(np.arange(rounds)[:, None] < start + 20, [1, 2, 3, 3], [3, 3, 1, 2])
    costs = means * np.random.default_rng(0).uniform(0.8, 1.2, means.shape)
    if spell is not None:
        costs[start : start + 20] = SPELLS[spell](costs[start : start + 20])
    oracle = rueless.Oracle(lambda weights: np.eye(4)[weights.argmin()], dim=4, ratio=1, radius=1)
    (result,) = rueless.replay_decisions(oracle, costs, policies=[policy], feedback=feedback).policies.values()
    return float(result.by_round[-rounds // 4 :].mean())


def wild():
    """Cost over the best item's, long after 20 rounds of wild costs. The worse of a spell at the start and later."""
    full = [
        "auto",
        "forecast",
        "mirror",
        "mirror-fixed",
        "continuous-weights",
        "garber",
        "ewma",
        "average",
        "perturbed",
    ]
    for policy, feedback in [*product(full, ["full"]), ("auto", "used"), ("auto", "total"), ("barycentric", "total")]:
        shares = {
            spell or "no spell": max(after_spell(policy, feedback, spell, at) for at in (0, 60))
            for spell in (None, *SPELLS)
        }
        yield {"policy": policy, "feedback": feedback, **shares}


BENCHMARKS = [used, total, total_histories, late, capped, hints, wild]
