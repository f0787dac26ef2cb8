"""Rounds that differ: requests, closed items and switching costs."""

import numpy as np

import rueless
from benchmarks.datasets import history
from benchmarks.regimes import simple_rules

_FEES = (5, 30, 150)


def requests(data):
    """Cost over the best rule's on the 30-node Seattle history, by the mean of five seeds."""
    costs = history(data, "seattle30")[1]
    edges, (rounds, dim) = costs.items, costs.costs.shape
    nodes = sorted({end for edge in edges for end in edge.split("--")})
    path = rueless.problems.Path(edges, source=nodes[0], target=nodes[1]).oracle()
    trip = rueless.problems.RoundTrip(edges, effort=0).oracle()
    for name, oracle in (("random ends, a tenth closed", path), ("round trip, 10 random stops", trip)):
        found = []
        for seed in range(5):
            random = np.random.default_rng(seed)
            picks = [random.choice(nodes, 10, replace=False).tolist() for _ in range(rounds)]
            given = {"requests": [{"stops": each} for each in picks]}
            if oracle is path:
                given = {"requests": [{"from": each[0], "to": each[1]} for each in picks]}
                given["closed"] = random.random((rounds, dim)) < 0.1
            policies = ["auto", *simple_rules(costs.period)]
            ours, *rules = rueless.replay_decisions(oracle, costs, policies=policies, **given).policies.values()
            fixed = rueless.replay_decisions(oracle, costs, policies=["auto"]).policies["auto"]
            best = min(each.expected for each in rules)
            found.append([ours.expected / best, ours.solver_calls / rounds, ours.seconds / fixed.seconds])
        cost, calls, time = np.mean(found, axis=0)
        yield {"rounds": name, "auto": cost, "calls a round": calls, "time, over a fixed request's": time}


def switching(data):
    """The cheapest 3 of 22 electricity prices: cost with fees over that of the best rule at its best fixed span."""
    oracle, costs = history(data, "electricity")
    for fee in _FEES:
        ours, *rules = rueless.replay_decisions(oracle, costs, switch_cost=fee).policies.values()
        best, name = min(
            (_spread(estimates, costs.filled(), fee, span), f"{name}, span {span}")
            for name, estimates in _estimates(costs.filled(), costs.period)
            for span in 2 ** np.arange(9)
        )
        yield {
            "fee": fee,
            "best afterwards": name,
            "auto": ours.expected / best,
            "the replay's best rule": min(each.expected for each in rules) / best,
            "switches": ours.switches,
            "calls a round": ours.solver_calls / len(ours.by_round),
        }


def _estimates(costs, period):
    """Each simple rule's estimate before each round but the first."""
    for memory in (0.0, 0.5, 0.8, 0.95, 1.0):
        sums, mass, rows = 0.0, 0.0, []
        for row in costs[:-1]:
            sums, mass = memory * sums + row, memory * mass + 1
            rows.append(sums / mass)
        yield f"memory {memory}", rows
    seasons = [costs[at % period : at : period] if at >= period else costs[at - 1 : at] for at in range(1, len(costs))]
    yield "seasonal", [each.mean(axis=0) for each in seasons]


def _spread(estimates, costs, fee, span):
    held = np.arange(costs.shape[1]) < 3
    total = costs[0] @ held
    for estimate, row in zip(estimates, costs[1:], strict=True):
        chosen = np.argsort(estimate + fee / span * ~held, kind="stable")[:3]
        total += row[chosen].sum() + fee * np.count_nonzero(~held[chosen])
        held = np.bincount(chosen, minlength=held.size) > 0
    return total


BENCHMARKS = [requests, switching]
