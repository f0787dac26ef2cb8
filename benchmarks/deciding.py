"""Deciding with full feedback."""

from itertools import product

import rueless
from benchmarks.datasets import HISTORIES, history
from benchmarks.duels import duel
from benchmarks.regimes import complete_steiner, jammed, simple_rules, steady_costs


def beside_best_rule(name, results, rounds, sense="min"):
    rules = {rule: result.expected for rule, result in results.items() if rule not in ("auto", "mirror")}
    best = (min if sense == "min" else max)(rules, key=rules.get)
    return {
        "costs": name,
        "best rule": best,
        **{policy: results[policy].expected / rules[best] for policy in ("last", "average", "mirror", "auto")},
        "calls a round": results["auto"].solver_calls / rounds,
    }


def replayed(name, oracle, costs, period=None):
    replay = rueless.replay_decisions(oracle, costs, policies=["auto", "mirror", *simple_rules(period)], period=period)
    return beside_best_rule(name, replay.policies, replay.rounds, oracle.sense)


def histories(data):
    """Expected cost, or payoff, over the best rule's, on real histories."""
    for name in [name for name, each in HISTORIES.items() if each.problem != "battery"]:
        oracle, costs = history(data, name)
        yield replayed(name, oracle, costs, costs.period)


def regimes():
    """Expected cost over the best rule's, on 1,000 generated rounds."""
    oracle = complete_steiner()
    for seed in range(3):
        yield replayed(f"steady, seed {seed}", oracle, steady_costs(oracle.dim, seed=seed))
    for seed in range(3):
        results = {str(policy): jammed(oracle, policy, seed=seed) for policy in ["auto", "mirror", *simple_rules()]}
        yield beside_best_rule(f"jammed, seed {seed}", results, 1000)


def bound():
    """Regret against brute force beside the reported bound, with hostile solvers and costs."""
    for sense, policy in product(("min", "max"), ("mirror", "auto")):
        games = product(range(100), (0, 25), (0.0, 2.0))
        outcomes = [duel(seed, sense=sense, policy=policy, delay=late, observing=more) for seed, late, more in games]
        yield {
            "sense": sense,
            "policy": policy,
            "games": len(outcomes),
            "past the bound": sum(not outcome.is_within_bound for outcome in outcomes),
            "largest regret/bound": max(true / said.bound for true, said, _ in outcomes if said.bound > 0),
        }


BENCHMARKS = [histories, regimes, bound]
