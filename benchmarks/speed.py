"""Speed, as ratios to a peer or to a limit of the machine."""

import subprocess
import sys
from itertools import combinations
from statistics import median

import numpy as np
import rustworkx
from scipy.linalg import cholesky
from scipy.sparse import csgraph

import rueless
from benchmarks.datasets import history
from benchmarks.regimes import spanning_cost
from benchmarks.timing import apart, in_turns, seconds, timed
from rueless.reproduce.settings import sphere


def plain_christofides(weights, size):
    """A tour on shortest-path distances, as one would write it with these two libraries."""
    matrix = np.zeros((size, size))
    matrix[np.triu_indices(size, 1)] = weights
    distances = csgraph.shortest_path(matrix, directed=False)
    links = np.transpose(csgraph.minimum_spanning_tree(distances).nonzero())
    odd = np.flatnonzero(np.bincount(links.ravel()) % 2)
    scores = np.rint((1 - distances[np.ix_(odd, odd)] / distances.max()) * 1e9).astype(int).tolist()
    graph = rustworkx.PyGraph()
    graph.extend_from_weighted_edge_list([(a, b, scores[a][b]) for a, b in combinations(range(odd.size), 2)])
    pairs = odd[list(map(list, rustworkx.max_weight_matching(graph, max_cardinality=True, weight_fn=int)))]
    exits = [[] for _ in range(size)]
    for a, b in [*links.tolist(), *pairs.tolist()]:
        exits[a].append(b)
        exits[b].append(a)
    trail, walk = [0], []
    while trail:
        if exits[trail[-1]]:
            trail.append(exits[trail[-1]].pop())
            exits[trail[-1]].remove(trail[-2])
        else:
            walk.append(trail.pop())
    return list(dict.fromkeys(walk))


def own_time(data, forecaster):
    oracle, costs = history(data, "seattle30")
    rounds, calls = costs.filled(), []

    def ours():
        result = rueless.replay_decisions(oracle, costs, policies=["auto"], forecaster=forecaster).policies["auto"]
        calls.append(result.solver_calls / len(rounds))
        return (result.seconds - result.solver_seconds) / len(rounds)

    def theirs():
        return 2 * sum(seconds(plain_christofides, weights, 30) for weights in rounds) / len(rounds)

    return *in_turns(ours, theirs), f"{calls[0]:.2f} solver calls a round"


def graph_solver(problem, neighbours):
    import networkx as nx

    places, graph = np.random.default_rng(0).random((100, 2)), nx.Graph()
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    for node, row in enumerate(distances):
        graph.add_weighted_edges_from((node, near, row[near]) for near in row.argsort()[1 : neighbours + 1].tolist())
    terminals, peers = list(range(0, 100, 5)), nx.approximation
    if problem == "steiner":
        ours, theirs = rueless.problems.Steiner(graph, terminals=terminals, effort=0), peers.steiner_tree
    else:
        ours, terminals = rueless.problems.RoundTrip(graph, effort=0), "weight"
        theirs = peers.christofides if neighbours == 99 else peers.traveling_salesman_problem
    solve = ours.oracle().solve

    def often():
        return median(seconds(solve, ours.weights) for _ in range(10))

    return *in_turns(often, lambda: median(seconds(theirs, graph, terminals) for _ in range(3)), 9), ""


def many_items():
    def rounds_of(items):
        def ten_cheapest(weights):
            vector = np.zeros(items)
            vector[weights.argpartition(10)[:10]] = 1
            return vector

        random, decider = np.random.default_rng(0), rueless.Decider(rueless.Oracle(ten_cheapest, dim=items, ratio=1))
        means = random.uniform(0.2, 1, items)

        def play(costs):
            decider.tell(decider.ask(), costs)

        return lambda: sum(seconds(play, means * random.uniform(0.5, 1.5, items)) for _ in range(10)) / 10

    return *in_turns(rounds_of(1_000_000), rounds_of(100_000)), ""


def noiseless_plan():
    points, gains = sphere(np.random.default_rng(0), 1_000_000, 64), []

    def plan():
        # Each turn has other rows first, and so another plan.
        pool = np.roll(points, 100_000 * len(gains), axis=0)
        taken, order = timed(rueless.plan, pool, model="noiseless")
        gains.append(32.5 / spanning_cost(pool, order[:64]))
        return taken

    def one_pass():
        return median(seconds(np.matmul, points, points[0]) for _ in range(5))

    return *in_turns(plan, one_pass), f"gain {min(gains):.2f} to {max(gains):.2f}"


def kernel_plan():
    points = np.random.default_rng(0).normal(size=(5_000, 10))
    matrix = points @ points.T + np.eye(len(points))

    def factor():
        return seconds(cholesky, matrix.T, lower=True, check_finite=False)

    return *in_turns(lambda: seconds(rueless.plan, points, model="kernel"), factor), ""


def linear_step(columns):
    from river.linear_model import BayesianLinearRegression

    random = np.random.default_rng(0)
    points = random.normal(size=(3_000, columns))
    labels = (points @ random.normal(size=columns) + random.normal(size=len(points))).tolist()
    rows = [dict(enumerate(point)) for point in points.tolist()]

    def work_through(orderer):
        while orderer.remaining:
            pick = orderer.ask()
            orderer.tell(pick, labels[pick.row])

    def ours():
        orderer = rueless.Orderer(points, model="linear")
        orderer.ask()
        return seconds(work_through, orderer) / (len(points) - 1)

    def theirs(model):
        for row, label in zip(rows, labels, strict=True):
            model.predict_one(row)
            model.learn_one(row, label)

    return *in_turns(ours, lambda: seconds(theirs, BayesianLinearRegression()) / len(points)), ""


def next_row(model):
    from skactiveml import classifier, pool

    points = np.random.default_rng(0).normal(size=(10_000, 10))
    labels = points[:, :3].argmax(axis=1) if model == "classes" else np.sin(points).sum(axis=1)
    if model == "classes":
        strategy, options = pool.UncertaintySampling(), {"clf": classifier.ParzenWindowClassifier(classes=[0, 1, 2])}
    else:
        strategy, options = pool.GreedySamplingX(), {}
    orderer, told, ours, theirs = rueless.Orderer(points, model=model), np.full(labels.size, np.nan), [], []

    for _ in range(5):
        for _ in range(60):
            taken, pick = timed(orderer.ask)
            ours.append(taken)
            orderer.tell(pick, labels[pick.row])
            told[pick.row] = labels[pick.row]
        theirs.append(seconds(strategy.query, points, told, **options))
    return median(ours), median(theirs), f"the first ask takes {ours[0]:.1f} s"


def help_text():
    def run(*arguments):
        return lambda: seconds(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)

    return *in_turns(run("-m", "rueless", "--help"), run("-c", "pass")), ""


_CHRISTOFIDES, _RIVER = "Two plain Christofides calls", "river's BayesianLinearRegression"


def speed(data):
    """Medians of alternating runs. Each line has its own process, whose peak memory includes the peer's."""
    for work, beside, target, *measure in [
        ("auto's own time a round, Seattle 30", _CHRISTOFIDES, 4, own_time, data, "auto"),
        ("The same with the forecaster quick", _CHRISTOFIDES, 0.25, own_time, data, "quick"),
        ("round-trip, 100 nodes, complete", "networkx", 0.1, graph_solver, "round-trip", 99),
        ("round-trip, 100 nodes, sparse", "networkx", 0.1, graph_solver, "round-trip", 6),
        ("steiner, 100 nodes, complete", "networkx", 0.1, graph_solver, "steiner", 99),
        ("steiner, 100 nodes, sparse", "networkx", 0.1, graph_solver, "steiner", 6),
        ("A round of 1,000,000 items", "100,000 items", 12, many_items),
        ("plan, noiseless, 1,000,000 by 64", "One matrix-vector pass", 12, noiseless_plan),
        ("plan, kernel, 5,000 rows", "scipy's Cholesky", 2, kernel_plan),
        ("linear ask and tell, 10 columns", _RIVER, 1, linear_step, 10),
        ("linear ask and tell, 100 columns", _RIVER, 1, linear_step, 100),
        ("The next of 10,000 rows, auto", "scikit-activeml's GreedySamplingX", 0.02, next_row, "auto"),
        ("The next of 10,000 rows, classes", "scikit-activeml's UncertaintySampling", 0.02, next_row, "classes"),
        ("rueless --help", "Starting Python", "300 ms", help_text),
    ]:
        (ours, theirs, remark), peak = apart(*measure)
        yield {
            "work": work,
            "ms": 1e3 * ours,
            "beside": beside,
            "its ms": 1e3 * theirs,
            "ratio": ours / theirs,
            "at most": target,
            "MB": peak,
            "remark": remark,
        }


BENCHMARKS = [speed]
