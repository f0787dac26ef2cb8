"""Each problem's answers are feasible, and within its ratio of brute force."""

from collections import Counter
from itertools import combinations, pairwise, permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rueless import InputError
from rueless.problems import Choose, RoundTrip, Steiner

seeds = st.integers(0, 10**6)


def random_graph(seed, directed=False):
    """Connected, with ties, zeros and tiny weights."""
    random = np.random.default_rng(seed)
    nodes = [str(node) for node in random.permutation(random.integers(2, 8))]
    graph = nx.cycle_graph(nodes, nx.DiGraph) if directed else nx.path_graph(nodes)
    graph.add_edges_from(pair for pair in permutations(nodes, 2) if random.random() < 0.3)
    count = len(graph.edges)
    weights = random.choice([0, 1e-9, 1, 5], count) if seed % 2 else random.exponential(size=count)
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=True)), "weight")
    return graph, weights


@given(seeds, st.booleans())
def test_round_trip(seed, directed):
    graph, weights = random_graph(seed, directed)
    problem = RoundTrip(graph.edges, directed=directed)
    found = problem.solve(weights)
    key = tuple if directed else frozenset
    walked = Counter(map(key, pairwise(found.answer)))
    assert found.answer[0] == found.answer[-1]
    assert set(found.answer) == set(graph)
    assert found.vector.tolist() == [walked[key(edge)] for edge in graph.edges]
    assert found.vector.sum() == len(found.answer) - 1
    assert directed or np.linalg.norm(found.vector) <= problem.radius
    distance, (first, *rest) = nx.floyd_warshall(graph), graph
    best = min(sum(distance[a][b] for a, b in pairwise([first, *order, first])) for order in permutations(rest))
    assert weights @ found.vector <= problem.ratio * best * (1 + 1e-6)


@given(seeds, st.integers(2, 7))
def test_steiner(seed, count):
    graph, weights = random_graph(seed)
    terminals, others = sorted(graph)[:count], sorted(graph)[count:]
    problem = Steiner(graph.edges, terminals=terminals)
    found = problem.solve(weights)
    tree = nx.Graph(edge for edge, used in zip(graph.edges, found.vector, strict=True) if used)
    assert nx.is_tree(tree)
    assert {node for node, degree in tree.degree if degree == 1} <= set(terminals) <= set(tree)
    assert found.answer == [item for item, used in zip(problem.items, found.vector, strict=True) if used]
    parts = (graph.subgraph([*terminals, *more]) for size in range(6) for more in combinations(others, size))
    best = min(nx.minimum_spanning_tree(part).size("weight") for part in parts if nx.is_connected(part))
    assert weights @ found.vector <= problem.ratio * best * (1 + 1e-9)


@given(st.lists(st.integers(-3, 3), min_size=3, max_size=6), st.integers(1, 3), st.sampled_from([min, max]))
def test_choose(weights, k, best):
    vector = Choose(range(len(weights)), k=k, sense=best.__name__).solve(np.array(weights)).vector
    assert sorted(vector) == [0] * (len(weights) - k) + [1] * k
    assert vector @ weights == best(map(sum, combinations(weights, k)))


def test_a_lone_node_matters_only_as_a_terminal():
    assert Steiner(["A--B", "B--C"], nodes=["D"], terminals=[*"ABC"]).solve(np.ones(2)).vector.sum() == 2
    with pytest.raises(InputError, match="'D' cannot be reached"):
        Steiner(["A--B", "B--C"], nodes=["D"], terminals=[*"ABCD"])


def test_a_free_hub_makes_the_round_trip_free():
    weights = np.array([1, 1, 1, 0, 0, 0])
    assert RoundTrip(["a--b", "b--c", "a--c", "a--h", "b--h", "c--h"]).solve(weights).vector @ weights == 0


def test_a_round_trip_walks_cheap_edges_twice():
    assert RoundTrip(["0--1", "1--2", "0--2"]).solve(np.array([1, 1, 3])).vector.tolist() == [2, 2, 0]


def test_a_tiny_weight_is_still_an_edge():
    weights = np.array([1e-9, 5, 5])
    assert Steiner(["a--b", "b--c", "a--c"], terminals=[*"abc"]).solve(weights).vector @ weights == pytest.approx(5)


def test_two_nodes_go_there_and_back():
    assert RoundTrip(["a->b", "b->a"]).solve(np.array([1, 2])).answer == ["a", "b", "a"]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        (["a--b", "c--d"], "no walk leads from 'a' to 'c'"),
        (["a->b"], "and back"),
        (["a--b", "b--a"], "join the same nodes"),
        (["a--b", "b->c"], "one form"),
        (["a--b", "bus"], "'bus' is not an edge"),
        (list(pairwise(range(2001))), "2 to 2,000 nodes"),
    ],
)
def test_bad_graphs_are_refused(edges, message):
    with pytest.raises(InputError, match=message):
        RoundTrip(edges)
