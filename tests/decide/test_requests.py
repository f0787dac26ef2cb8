"""Requests, closed items, switching costs and new items, each against an independent account."""

import itertools
import pickle
import sys
from collections import Counter

import highspy
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rueless
from rueless import problems

NODES = list("abcde")
EDGES = [f"{one}--{other}" for one, other in itertools.combinations(NODES, 2)]
SETS = {"s": "abc", "t": "cde", "u": "ae", "v": "bd", "w": "abcde"}
SITES, LINKS = ["P", "Q", "R"], [f"{site}--{each}" for site in "PQR" for each in "xyz"]
SIZES = dict(zip(NODES, [3, 1, 4, 2, 2], strict=True))
SERVING = [("auto", "total"), ("forecast", "total"), ("mirror", "full"), ("perturbed", "full")]
SERVING += itertools.product(["auto", "forecast", "last", "average", "ewma", "seasonal"], ["full", "used"])


def model():
    highs = highspy.Highs()
    highs.silent()
    highs.addConstr(sum(highs.addIntegral(0, 3, 1, name=name) for name in "wxyz") >= 2, name="demand")
    return highs


def graph(used):
    return nx.MultiGraph([name.split("--") for name, amount in used.items() for _ in range(int(amount))])


def is_cut(used):
    sides = (set(side) for size in range(5) for side in itertools.combinations(NODES, size))
    return any(set(used) == {edge for edge in EDGES if (edge[0] in side) != (edge[-1] in side)} for side in sides)


def is_schedule(used, request):
    charge = request["start"] + np.cumsum([used.get(slot, 0) for slot in NODES])
    return charge.min() > -1e-9 and charge.max() < 2 + 1e-9 and abs(charge[-1] - request["end"]) < 1e-9


def some(random, names, least):
    return random.choice(list(names), random.integers(least, len(names)), replace=False).tolist()


# Each problem, a random request for it, and whether the amounts used meet a request.
CASES = {
    "choose": (
        lambda: problems.Choose(NODES),
        lambda random: {"k": random.integers(1, 4)},
        lambda used, request: sum(used.values()) == request["k"],
    ),
    "path": (
        lambda: problems.Path(EDGES),
        lambda random: dict(zip(["from", "to"], some(random, NODES, 2), strict=False)),
        lambda used, request: {node for node, ends in graph(used).degree if ends != 2} == set(request.values()),
    ),
    "round-trip": (
        lambda: problems.RoundTrip(EDGES),
        lambda random: {"stops": some(random, NODES, 2)},
        lambda used, request: nx.is_eulerian(graph(used)) and set(request["stops"]) <= set(graph(used)),
    ),
    "tour": (
        lambda: problems.Tour(EDGES),
        lambda random: {"stops": some(random, NODES, 4)},
        lambda used, request: (
            nx.is_connected(graph(used)) and dict(graph(used).degree) == dict.fromkeys(request["stops"], 2)
        ),
    ),
    "steiner": (
        lambda: problems.Steiner(EDGES),
        lambda random: {"terminals": some(random, NODES, 2)},
        lambda used, request: nx.is_tree(graph(used)) and set(request["terminals"]) <= set(graph(used)),
    ),
    "spanning-tree": (
        lambda: problems.SpanningTree(EDGES),
        None,
        lambda used, _: nx.is_tree(graph(used)) and len(used) == 4,
    ),
    "matching": (lambda: problems.Matching(EDGES), None, lambda used, _: len(graph(used)) == 4 == 2 * len(used)),
    "max-cut": (lambda: problems.MaxCut(EDGES, domain="nonnegative"), None, lambda used, _: is_cut(used)),
    "sparsest-cut": (lambda: problems.SparsestCut(EDGES), None, lambda used, _: used and is_cut(used)),
    "vertex-cover": (lambda: problems.VertexCover(EDGES), None, lambda used, _: len(used) >= 4),
    "set-cover": (
        lambda: problems.SetCover(SETS),
        lambda random: {"elements": some(random, NODES, 1)},
        lambda used, request: set(request["elements"]) <= set("".join(map(SETS.get, used))),
    ),
    "facility": (
        lambda: problems.Facility(SITES, LINKS),
        lambda random: {"customers": some(random, "xyz", 1)},
        lambda used, request: (
            sorted(each[-1] for each in used if each[1:] and each[0] in used) == sorted(request["customers"])
        ),
    ),
    "knapsack": (
        lambda: problems.Knapsack(SIZES, capacity=3),
        lambda random: {"capacity": random.integers(12)},
        lambda used, request: sum(map(SIZES.get, used)) <= request["capacity"],
    ),
    "battery": (
        lambda: problems.Battery(NODES, capacity=2, power=1),
        lambda random: {"start": random.uniform(0, 2), "end": random.integers(3)},
        is_schedule,
    ),
    "milp": (
        lambda: problems.Milp(model()),
        lambda random: {"bounds": {"x": [0, random.integers(3)]}, "rows": {"demand": [random.integers(1, 7), None]}},
        lambda used, request: (
            used.get("x", 0) <= request["bounds"]["x"][1] and sum(used.values()) >= request["rows"]["demand"][0]
        ),
    ),
}


def tell(decider, decision, costs, feedback, closed=()):
    seen = decision.vector != 0 if feedback == "used" else ~np.isin(range(len(costs)), closed)
    decider.tell(decision, costs @ decision.vector if feedback == "total" else np.where(seen, costs, np.nan))


def test_the_cases_cover_every_problem_that_has_items_to_choose():
    assert set(rueless.core.catalogue.PROBLEMS) - set(CASES) == {"matrix"}


@pytest.mark.parametrize("name", CASES)
@settings(max_examples=2)
@given(seed=st.integers(0, 2**32), fee=st.sampled_from([None, 0.5]), calls=st.sampled_from([None, 1]))
def test_every_solution_in_a_mixture_meets_its_request_and_avoids_the_closed(name, seed, fee, calls):
    (make, request_of, is_met), random = CASES[name], np.random.default_rng(seed)
    oracle = make().oracle()
    variants = [
        (request_of and request_of(random), random.integers(oracle.dim, size=number % 2)) for number in range(3)
    ]
    for policy, feedback in SERVING:
        options = {"policy": policy, "feedback": feedback, "switch_cost": fee, "max_calls": calls}
        decider, untold = rueless.Decider(oracle, period=2, **options), []
        for number in random.integers(3, size=10):
            request, closed = variants[number]
            decision = decider.ask(request=request, closed=[oracle.items[item] for item in closed])
            for vector in [decision.vector, *decision.mixture.vectors]:
                assert not vector[closed].any()
                assert is_met({item: each for item, each in zip(oracle.items, vector, strict=True) if each}, request)
            untold.append((decision, random.exponential(size=oracle.dim), feedback, closed))
            while untold and random.random() < 0.7:
                tell(decider, *untold.pop(random.integers(len(untold))))


@pytest.mark.parametrize("policy", ["mirror-fixed", "continuous-weights", "barycentric", "kkl", "garber"])
def test_a_published_policy_says_that_it_cannot_serve_a_request(policy):
    oracle, feedback = (
        problems.Choose(list("ab"), domain="nonnegative").oracle(),
        "used" if policy == "barycentric" else "full",
    )
    with pytest.raises(rueless.InputError, match="cannot serve a round with a request"):
        rueless.Decider(oracle, policy=policy, feedback=feedback, horizon=1000).ask(closed=["a"])


def choices(dim, k, closed):
    picks = itertools.combinations(sorted(set(range(dim)) - set(closed)), k)
    return np.array([np.isin(range(dim), pick) for pick in picks], dtype=float)


def worst_allowed(weights, request):
    solutions = choices(len(weights), request["k"], map(int, request.get("closed", [])))
    costs = solutions @ weights
    return solutions[np.where(costs <= 1.5 * costs.min(), costs, -1).argmax()]


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from(["auto", "mirror"]), st.sampled_from([None, 0.1, 2.0]), st.booleans())
def test_the_bound_holds_against_the_best_solution_for_each_request(seed, policy, fee, grows):
    random, dim = np.random.default_rng(seed), 6
    oracle = rueless.Oracle(worst_allowed, items=range(dim), ratio=1.5, radius=3**0.5, takes_request=True)
    decider = rueless.Decider(oracle, policy=policy, switch_cost=fee, forecaster="quick", seed=seed)
    sums, expected, realized, held = {}, 0.0, 0.0, None
    for round in range(80):
        if grows and round == 40:
            decider.add_items(["6"])
            dim, held = 7, np.append(held, 0)
        k, closed = [(1, ()), (2, (0,)), (3, ()), (2, (1, 2))][random.integers(4)]
        decision = decider.ask(request={"k": k}, closed=closed)
        costs = random.random(dim) * 0.2 + (decision.mixture.mean >= np.quantile(decision.mixture.mean, 0.7))
        tell(decider, decision, costs, "full", closed)
        vectors = np.array([decision.vector, *decision.mixture.vectors])
        paid = vectors @ costs + (0 if held is None or fee is None else fee * np.maximum(vectors - held, 0).sum(axis=1))
        realized, expected, held = realized + paid[0], expected + paid[1:] @ decision.mixture.probabilities, vectors[0]
        sums[dim, k, closed] = sums.get((dim, k, closed), 0) + costs
    summary, optimum = decider.summary(), sum((choices(*key) @ total).min() for key, total in sums.items())
    assert (summary.realized, summary.expected) == pytest.approx((realized, expected))
    assert optimum - 1e-9 <= summary.hindsight <= 1.5 * optimum + 1e-9
    assert expected - 1.5 * optimum <= summary.bound + 1e-9


def jammed(policy, rounds):
    edges = [f"{one}--{other}" for one, other in itertools.combinations(range(12), 2)]
    decider, random = (
        rueless.Decider(problems.Steiner(edges, effort=0).oracle(), policy=policy),
        np.random.default_rng(0),
    )
    for round in range(rounds):
        decision = decider.ask(request={"terminals": [(3 * (round % 4) + each) % 12 for each in range(4)]})
        costs = random.uniform(0.09, 0.11, len(edges))
        costs[np.argsort(-decision.mixture.mean)[:3]] += 1
        decider.tell(decision, costs)
    return decider.summary()


def test_with_four_requests_and_jammed_costs_auto_costs_under_half_of_the_best_rule():
    ours = jammed("auto", 1000)
    assert ours.expected < 0.5 * min(jammed(rule, 1000).expected for rule in ("last", "average", "ewma"))
    # Over six seeds the bound is 1.24 to 1.26 times the cost, as it adds up those of four short runs.
    assert ours.ratio_regret <= ours.bound < 1.3 * ours.expected
    # Four times the rounds should double it, as √T does. Over the same seeds it grows 1.90 to 1.95 times.
    assert ours.bound < 2.1 * jammed("auto", 250).bound


def test_with_every_request_new_there_is_no_bound_and_memory_stays_bounded():
    oracle = problems.Battery(NODES, capacity=2, power=1).oracle()
    decider, random, sizes = rueless.Decider(oracle, forecaster="quick"), np.random.default_rng(0), {}
    for round in range(1, 601):
        decider.tell(decider.ask(request={"start": random.random()}), random.random(5))
        if round in (50, 350, 600):
            sizes[round], summary = len(pickle.dumps(decider)), decider.summary()
            assert (summary.bound, summary.hindsight, summary.solver_calls) == (None, None, round)
            assert "request" in summary.why_no_bound
    # The errors of the last 300 rounds are kept.
    assert sizes[600] < 1.05 * sizes[350]


@pytest.mark.parametrize(
    ("name", "asked", "cause"),
    [
        ("path", {"request": {"form": "a"}}, "no request key 'form'. It takes 'from'"),
        ("path", {"request": {"from": "a", "to": "z"}}, "no node 'z'"),
        ("path", {"request": {"from": "a"}}, "needs its end"),
        ("path", {"request": {"from": "a", "to": "b"}, "closed": EDGES[:4]}, "'b' cannot be reached from 'a'"),
        ("path", {"closed": ["a--z"]}, "no item 'a--z' to close"),
        ("round-trip", {"request": {"stops": "a"}}, "at least two different nodes"),
        ("choose", {"request": {"k": 5}, "closed": ["a"]}, "with 1 item closed"),
        ("choose", {"closed": NODES}, "Every item is closed"),
        ("choose", {"request": {"closed": ["a"]}}, "beside it"),
        ("choose", {"request": {"k": np.nan}}, "finite numbers"),
        ("choose", {"request": [1]}, "is a mapping"),
        ("set-cover", {"closed": ["s", "u", "w"]}, "No set covers element 'a'"),
        ("facility", {"closed": SITES}, "No open site can serve"),
        ("vertex-cover", {"closed": ["a", "b"]}, "Both ends of the edge 'a--b'"),
        ("max-cut", {"closed": EDGES[:4]}, "cannot be cut"),
        ("battery", {"request": {"start": 3}}, "from 0 to the capacity"),
        ("milp", {"request": {"rows": {"demand": [13, None]}}}, "infeasible"),
        ("milp", {"request": {"bounds": {"v": 1}}}, "no variable 'v'"),
        ("milp", {"request": {"bounds": {"x": [1, 2]}}, "closed": ["x"]}, "do not allow 0"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused_and_opens_no_round(name, asked, cause):
    decider = rueless.Decider(CASES[name][0]().oracle())
    with pytest.raises(rueless.InputError, match=cause):
        decider.ask(**asked)
    assert decider.ask(request=CASES[name][1] and CASES[name][1](np.random.default_rng(0))).id == "d1"


def test_a_solver_that_takes_no_request_is_steered_away_from_closed_items():
    cheapest = rueless.Decider(rueless.Oracle(lambda weights: np.eye(3)[weights.argmin()], items=list("abc")))
    cheapest.observe([1, 2, 3])
    assert cheapest.ask(closed=["a"]).vector.tolist() == [0, 1, 0]
    with pytest.raises(rueless.InputError, match="takes no request"):
        cheapest.ask(request={"k": 1})
    with pytest.raises(rueless.SolverError, match="used the closed item 'a'"):
        rueless.Decider(rueless.Oracle(lambda weights: [1, 0, 0], items=list("abc"))).ask(closed=["a"])


def test_a_program_gets_the_request_only_in_rounds_that_have_one_and_learns_of_new_items():
    script = """
import json, sys
items = json.loads(input())["items"]
for line in sys.stdin:
    answer = [items, json.loads(line).get("request")]
    print(json.dumps({"vector": [0] * (len(items) - 1) + [1], "answer": answer}), flush=True)
"""
    with problems.Program([sys.executable, "-c", script], items=list("ab")) as program:
        decider = rueless.Decider(program.oracle(), policy="last")
        assert decider.ask().solution == [["a", "b"], None]
        decider.add_items(["c"])
        assert decider.ask(request={"x": 1}, closed=["a"]).solution == [["a", "b", "c"], {"x": 1, "closed": ["a"]}]


def test_keeping_the_last_draw_leaves_each_mixture_as_it_was_on_average():
    from rueless.decide.fees import Holding
    from rueless.decide.solving.mixture import Point

    points = [Point(4, np.array([item]), np.ones(1), None, 1.0) for item in range(4)]
    before, now = rueless.Mixture(points[:3], [0.5, 0.3, 0.2]), rueless.Mixture(points[1:], [0.1, 0.5, 0.4])
    kept = np.array([Holding(point, before).kept_in(now).mean for point in points[:3]])
    assert before.probabilities @ kept == pytest.approx(now.mean)
    assert before.probabilities @ kept.diagonal() == pytest.approx(np.minimum(before.mean, now.mean).sum())


@pytest.mark.parametrize("feedback", ["full", "used"])
@pytest.mark.parametrize("sense", ["min", "max"])
def test_with_a_fee_it_ignores_noise_and_still_follows_a_lasting_change(feedback, sense):
    random, sign = np.random.default_rng(0), 1 if sense == "min" else -1
    means = np.repeat([[10, 10, 14], [20, 20, 10]], 200, axis=0)
    costs, oracle = sign * (means + random.normal(size=means.shape)), problems.Choose(list("abc"), sense=sense).oracle()
    ours = rueless.replay_decisions(oracle, costs, policies=["auto"], feedback=feedback, switch_cost=20).policies[
        "auto"
    ]
    assert ours.fees == 20 * ours.switches <= 300
    assert sign * ours.realized < 4000 + 500


@pytest.mark.parametrize(("policy", "feedback"), [each for each in SERVING if each[0] != "perturbed"])
def test_a_new_item_that_is_best_is_found(policy, feedback):
    options = {"policy": policy, "feedback": feedback, "period": 3}
    decider, random = rueless.Decider(problems.Choose(list("abc")).oracle(), **options), np.random.default_rng(0)
    for _ in range(80):
        tell(decider, decider.ask(), random.normal([10, 14, 18]), feedback)
    late = decider.ask()
    decider.add_items(["d"])
    decider.tell(late, late.vector @ [10, 14, 18] if feedback == "total" else [10, 14, 18])
    played = Counter()
    for round in range(100):
        decision = decider.ask()
        if round == 0 and policy == "auto":
            assert 10 <= decision.forecast[3] <= 18
        tell(decider, decision, random.normal([10, 14, 18, 3]), feedback)
        played.update(decision.solution)
    assert played["d"] > 50


@pytest.mark.parametrize(
    ("name", "items", "costs"),
    [
        ("path", ["a--f", "f--b"], [0, 0]),
        ("knapsack", {"f": 1}, [99]),
        ("set-cover", {"x": "abcde"}, [0]),
        ("facility", ["S", "S--x", "S--y", "S--z"], [0, 0, 0, 0]),
    ],
)
def test_a_problem_takes_new_items_after_its_own(name, items, costs):
    oracle, request = CASES[name][0]().oracle(), {"from": "a", "to": "b"} if name == "path" else None
    decider = rueless.Decider(oracle)
    decider.tell(decider.ask(request=request), [5] * oracle.dim)
    decider.add_items(items)
    for _ in range(3):
        decider.tell(decision := decider.ask(request=request), [5] * oracle.dim + costs)
    assert decision.vector[oracle.dim :].all()
    assert decider.summary().ratio_regret <= decider.summary().bound
    with pytest.raises(rueless.InputError, match="already"):
        decider.add_items(items)


def test_closed_items_need_no_cost_but_open_ones_do():
    decider = rueless.Decider(problems.Choose(list("abc")).oracle(), policy="average")
    decider.observe([1, 5, 9])
    decision = decider.ask(closed=["a"])
    with pytest.raises(rueless.InputError, match="'c' is missing"):
        decider.tell(decision, {"b": 7})
    decider.tell(decision, {"b": 7, "c": 9})
    decider.observe([3, 6, 9])
    assert decider.ask().forecast == pytest.approx([2, 6, 9])


def test_a_closed_item_loses_to_an_open_one_that_pays_nothing():
    def best_two(payoffs):
        return np.isin(range(4), np.argsort(-payoffs, kind="stable")[:2])

    decider = rueless.Decider(rueless.Oracle(best_two, items=[*"abcd"], sense="max", ratio=1))
    decider.observe([5, 4, 0, 0])
    assert decider.ask(closed=["a"]).vector.tolist() == [0, 1, 1, 0]


def test_an_undirected_edge_may_be_told_either_way_round():
    decider = rueless.Decider(rueless.problems.Path(["a--b"], source="a", target="b").oracle())
    decider.tell(decider.ask(features={"queue": {"b--a": 2}}), {"b--a": 7})
    assert decider.summary().realized == 7


def test_the_next_decision_keeps_the_last_rounds_closures():
    oracle, closed = rueless.problems.Choose([*"ab"]).oracle(), [[]] * 10 + [["b"]] * 10
    found = rueless.replay_decisions(oracle, [[5, 1]] * 20, closed=closed).next
    assert (found["items"], found["closed"]) == ({"a": 1}, ["b"])


def test_what_was_played_is_checked_against_the_requests_and_closures():
    costs = {"c": [1.0] * 12, "a": [2.0] * 12, "b": [3.0] * 12}
    oracle, rounds = rueless.problems.Choose([*"abc"]).oracle(), {"requests": [{"k": 2}] * 12, "closed": [["c"]] * 12}

    def notes(played):
        return " ".join(rueless.replay_decisions(oracle, pd.DataFrame(costs), current=[played] * 12, **rounds).notes)

    assert "closed item in 12 rounds" in notes([1, 1, 0])
    assert "adds up to 1" in notes([0, 1, 0])
    assert "unfair" not in notes([0, 1, 1])
