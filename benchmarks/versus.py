"""Running beside the user's own rule: what following it costs, and how well the saving is estimated."""

from collections import deque
from itertools import product

import numpy as np
from scipy.special import stdtrit

import rueless
from benchmarks.datasets import HISTORIES, history
from rueless.decide.solving.solver import Solver, SolverUsage
from rueless.decide.solving.variant import Variant
from rueless.decide.versus.sequence import squared_margin
from rueless.replay.player import revealed

SCENES = ("steady", "drifting", "late tells", "equal rules", "overrides")


def _requests(name, oracle, rounds):
    """A random request or set of closed items for each round, as far as the history's problem takes one."""
    random, problem = np.random.default_rng(0), HISTORIES[name].problem
    nodes = sorted({end for edge in oracle.items or () for end in edge.replace("->", "--").split("--")})
    for _ in range(rounds):
        some = random.permutation(nodes).tolist()
        yield {
            "round-trip": lambda some=some: {"request": {"stops": some[:10]}},
            "steiner": lambda some=some: {"request": {"terminals": some[:12]}},
            "path": lambda some=some: {"request": {"from": some[0], "to": some[1]}},
            "choose": lambda: {"request": {"k": int(random.integers(2, 7))}},
            "knapsack": lambda: {"request": {"capacity": int(random.integers(40, 160))}},
            "battery": lambda: {"request": {"start": (charge := int(random.integers(3))), "end": 2 + charge % 2}},
            "set-cover": lambda: {"request": {"elements": (1 + random.permutation(oracle.dim)[:100]).tolist()}},
            "max-cut": lambda: {"closed": random.choice(oracle.dim, 3, replace=False)},
        }[problem]()


def _solved(oracle, costs, request=None, closed=None):
    variant = Variant(oracle.dim, request, None if closed is None else np.sort(closed))
    return Solver(oracle, SolverUsage(), variant=variant)(costs if oracle.sense == "min" else -costs).dense()


def _total(oracle, costs, rounds, rule, period):
    decider = rueless.Decider(oracle, period=period)
    decider.observe(costs[0])
    for told, round, current in zip(costs[1:], rounds, rule, strict=True):
        closed = None if "closed" not in round else np.isin(range(oracle.dim), round["closed"])
        decider.tell(decider.ask(request=round.get("request"), closed=closed, current=current), told)
    return decider.summary().realized


def following(data, names=HISTORIES):
    """Full feedback, up to 1,000 rounds. The informed rule solves on the mean of the true and the last costs."""
    for name, has_requests in product(names, (False, True)):
        oracle, told = history(data, name)
        costs, sign = told.filled()[:1001], 1 if oracle.sense == "min" else -1
        rounds = list(_requests(name, oracle, len(costs) - 1)) if has_requests else [{}] * (len(costs) - 1)
        informed, last = (
            np.array([_solved(oracle, each, **round) for each, round in zip(weights, rounds, strict=True)])
            for weights in ((costs[1:] + costs[:-1]) / 2, costs[:-1])
        )
        alone, beside_informed, beside_last = (
            _total(oracle, costs, rounds, rule, told.period) for rule in ([None] * len(rounds), informed, last)
        )
        of_informed, of_last = ((costs[1:] * rule).sum() for rule in (informed, last))
        yield {
            "costs": name,
            "daily requests": "yes" if has_requests else "no",
            "dearer than the informed rule": sign * (beside_informed - of_informed) / abs(of_informed),
            "saving against the last costs, alone": sign * (of_last - alone) / abs(of_last),
            "share of it kept": (of_last - beside_last) / (of_last - alone),
        }


def trial_rounds(oracle, costs, rule, feedback, seed, *, delay=0, overrides=0.0):
    """After each tell: the comparison, the true saving and cost of the rule so far, and the round's source and cost."""
    decider, random = rueless.Decider(oracle, feedback=feedback, seed=seed), np.random.default_rng(seed)
    untold, sign, saved, base = deque(), 1 if oracle.sense == "min" else -1, 0.0, 0.0
    for round, current in enumerate(rule):
        decision = decider.ask(current=current)
        # The truth needs the policy's own decision, which a user is not shown when their rule is drawn.
        untold.append((decision, decider._engine.asks.find(decision)[1].own.dense(), current, costs[round]))
        if len(untold) > delay:
            decision, own, current, told = untold.popleft()
            played = random.permutation(current) if random.random() < overrides else decision.vector
            decider.tell(decision, revealed(feedback, told, played), played=played)
            if (played == decision.vector).all():
                saved, base = saved + sign * told @ (current - own), base + told @ current
                yield decider.summary().versus_current, saved, base, decision.source, told @ played


def simulated_trial(scene, feedback, seed, rounds):
    """Whether the interval held the true saving in every round, and whether a fixed-sample interval did.

    Two of six items are chosen. The user's rule always takes the first two or, among equal rules, any two.
    """
    random = np.random.default_rng([seed, 1])
    levels = np.full(6, 10.0) if scene == "equal rules" else random.uniform(7, 13, 6)
    drift = np.cumsum(random.normal(0, 0.03, (rounds, 6)), axis=0) if scene == "drifting" else 0.0
    costs = levels * np.exp(drift + random.normal(0, random.uniform(0.05, 0.4), (rounds, 6)))
    rule = np.tile([1.0, 1, 0, 0, 0, 0], (rounds, 1))
    if scene == "equal rules":
        rule = random.permuted(rule, axis=1)
    given = {"delay": 5 * (scene == "late tells"), "overrides": 0.2 * (scene == "overrides")}
    holds = fixed_holds = True
    for versus, saved, base, *_ in trial_rounds(
        rueless.problems.Choose(range(6), k=2).oracle(), costs, rule, feedback, seed, **given
    ):
        holds &= versus.interval[0] - 1e-9 <= saved / base <= versus.interval[1] + 1e-9
        if np.isfinite(versus.interval[0]):
            spread = (versus.amount_interval[1] - versus.amount) / np.sqrt(squared_margin(versus.rounds))
            margin = stdtrit(versus.rounds - 1, 0.975) * spread / np.sqrt(versus.rounds - 1)
            fixed_holds &= abs(versus.amount - saved) <= margin + 1e-9
    return holds, fixed_holds, np.isfinite(versus.interval[0])


def trial_coverage():
    """The share of 1,000 simulated trials of 300 rounds in which the 95% interval held the true saving throughout."""
    for feedback in ("used", "total"):
        found = np.array([[simulated_trial(each, feedback, seed, 300) for seed in range(200)] for each in SCENES])
        for scene, runs in (*zip(SCENES, found, strict=True), ("all", found.reshape(-1, 3))):
            names = "held", "a fixed-sample interval held", "ended with an interval"
            yield {"feedback": feedback, "costs": scene, **dict(zip(names, runs.mean(axis=0), strict=True))}


def _rules(oracle, costs):
    """For each round, the decision by a moving average of all past costs, and by their mean over 50 early rounds."""
    average, moving = costs[0], []
    for each in costs:
        moving.append(_solved(oracle, average))
        average = 0.8 * average + 0.2 * each
    return {"moving average": moving, "fixed": [_solved(oracle, costs[:50].mean(axis=0))] * len(costs)}


def trial_error(data):
    """Used feedback, 40 trials of 200 rounds on each. Root mean squared errors, as shares of the rule's cost."""
    for name in ("electricity", "energy_values", "prices_de", "prices_pjm", "seattle12", "seattle30", "seattle60"):
        oracle, told = history(data, name)
        costs, sign = told.filled()[:1200], 1 if oracle.sense == "min" else -1
        for kind, rule in _rules(oracle, costs).items():
            errors, held = [], []
            for seed in range(100, 140):
                start = int(np.random.default_rng(seed).integers(50, len(costs) - 200))
                rounds = list(trial_rounds(oracle, costs[start:], rule[start : start + 200], "used", seed))
                versus, saved, base, *_ = rounds[-1]
                theirs, ours = (
                    np.mean([each[4] for each in rounds if each[3] == side]) for side in ("current", "rueless")
                )
                errors.append((np.array([versus.amount, sign * 200 * (theirs - ours)]) - saved) / abs(base))
                held.append(
                    all(each.interval[0] <= sum / abs(of) <= each.interval[1] for each, sum, of, *_ in rounds if of)
                )
            ours, plain = np.sqrt(np.mean(np.square(errors), axis=0))
            yield {
                "costs": name,
                "rule": kind,
                "error": ours,
                "of the groups' means": plain,
                "ratio": ours / plain,
                "interval held": np.mean(held),
            }


BENCHMARKS = [following, trial_coverage, trial_error]
