"""The learned forecaster, beside the simple rules, plain LightGBM and foresight."""

import gc
import tracemalloc
from statistics import median

import numpy as np

import rueless
from benchmarks.datasets import HISTORIES, features, history
from benchmarks.plain_lightgbm import PlainLightGbm
from benchmarks.regimes import simple_rules
from benchmarks.timing import apart, seconds

_OPENING = 60


def auto(oracle, costs, **options):
    return rueless.replay_decisions(oracle, costs, policies=["auto"], **options).policies["auto"]


def forecasters(data):
    """Expected cost over the best rule's or, for payoffs and profits, the share of foresight's."""
    for name in HISTORIES:
        oracle, costs = history(data, name)
        rules = rueless.replay_decisions(oracle, costs, policies=simple_rules(costs.period))
        is_gain = oracle.sense == "max" or rules.foresight < 0
        totals = [each.expected for each in rules.policies.values()]
        best = max(totals) if oracle.sense == "max" else min(totals)
        unit, quick = rules.foresight if is_gain else best, auto(oracle, costs, forecaster="quick")
        for given in dict.fromkeys([None, features(data, name)]):
            replay = rueless.replay_decisions(oracle, costs, policies=["auto", PlainLightGbm()], features=given)
            ours, theirs = replay.policies.values()
            yield {
                "costs": name + ", with features" * bool(given),
                "better is": "more" if is_gain else "less",
                "best rule": best / unit,
                "quick": quick.expected / unit,
                "plain LightGBM": theirs.expected / unit,
                "auto": ours.expected / unit,
                "foresight": rules.foresight / unit,
                "first 60 rounds, over quick": ours.by_round[:_OPENING].sum() / quick.by_round[:_OPENING].sum(),
                "calls a round": ours.solver_calls / replay.rounds,
            }


def noise_features(data):
    """The total with ten features of pure noise, five of them by item, over the total without. Three seeds each."""
    for name in ("seattle12", "seattle30", "electricity", "energy_values", "prices_de", "prices_pjm"):
        oracle, costs = history(data, name)
        totals = []
        for seed in range(3):
            random, shape = np.random.default_rng(seed), costs.costs.shape
            noise = {f"noise {number}": random.normal(size=shape if number < 5 else shape[0]) for number in range(10)}
            totals.append([auto(oracle, costs, features=each, seed=seed).expected for each in (noise, None)])
        noisy, clean = np.transpose(totals)
        better = "more" if oracle.sense == "max" or clean[0] < 0 else "less"
        yield {"costs": name, "better is": better, "mean": noisy.sum() / clean.sum(), "each": (noisy / clean).round(3)}


def partly_seen_features(data):
    """The cost of the four cheapest hours under partial feedback, with the features over that without."""
    for name in ("prices_de", "prices_pjm"):
        costs = history(data, name)[1]
        oracle = rueless.problems.Choose(costs.items, k=4).oracle()

        def ratio(feedback, name=name, oracle=oracle, costs=costs):
            given = (features(data, name), None)
            return np.divide(*(auto(oracle, costs, feedback=feedback, features=each).expected for each in given))

        yield {"costs": name, **{feedback: ratio(feedback) for feedback in ("full", "used", "total")}}


def rounds_timed(items, forecaster, rounds, feature_count=0):
    """The seconds of each ask and of each tell, on costs that wander."""
    random, oracle = np.random.default_rng(0), rueless.Oracle(_cheapest, dim=items, ratio=1)
    decider, costs, times = rueless.Decider(oracle, forecaster=forecaster), random.random(items), []
    for _ in range(rounds):
        known = {f"feature {number}": random.normal(size=items) for number in range(feature_count)}
        costs, asked = np.abs(0.9 * costs + 0.1 * random.normal(size=items) + 0.05), []
        times.append(seconds(lambda known=known, asked=asked: asked.append(decider.ask(features=known))))
        times.append(seconds(decider.tell, asked[0], costs))
    return times, decider.notes


def _cheapest(weights):
    vector = np.zeros(weights.size)
    vector[weights.argmin()] = 1
    return vector


def pauses():
    """The longest ask or tell of auto, in rounds of quick."""
    for items, rounds in ((3, 12_000), (24, 2_000), (200, 600), (2_000, 300)):
        quick, times = 2 * np.mean(rounds_timed(items, "quick", 400)[0][200:]), rounds_timed(items, "auto", rounds)[0]
        yield {
            "items": items,
            "ms a round, quick": 1e3 * quick,
            "ms a round, auto": 2e3 * np.mean(times),
            "longest, ms": 1e3 * max(times),
            "longest, in rounds of quick": max(times) / quick,
        }


def million_items():
    """Twelve rounds of 1,000,000 items."""
    for count in (0, 3):
        (times, notes), megabytes = apart(rounds_timed, 1_000_000, "auto", 12, count)
        yield {"features": count, "seconds a round": 2 * median(times), "MB": megabytes, "says so": bool(notes)}


def long_run():
    """Six items whose costs follow a feature, in a way that is reversed after round 50,000."""
    random = np.random.default_rng(0)
    decider, paid = rueless.Decider(rueless.problems.Choose(range(6)).oracle()), []
    tracemalloc.start()
    for round in range(1, 53_001):
        load = random.normal(size=6)
        mean = 10 + (np.abs(load) if round <= 50_000 else 2 - np.abs(load))
        decision = decider.ask(features={"load": load})
        decider.tell(decision, mean + 0.5 * random.normal(size=6))
        paid = [*paid[-249:], (decision.mixture.mean @ mean - mean.min(), mean.mean() - mean.min())]
        if round in (10_000, 25_000, 50_000, 50_250, 50_500, 51_000, 52_000, 53_000):
            gc.collect()
            yield {
                "round": round,
                "excess cost in the last 250, over random play's": np.divide(*np.sum(paid, axis=0)),
                "MB held": tracemalloc.get_traced_memory()[0] / 1e6,
            }
    tracemalloc.stop()


BENCHMARKS = [forecasters, noise_features, partly_seen_features, pauses, million_items, long_run]
