"""Graphs as users hold them, and small ones on which other tools fail."""

from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest
import rustworkx
from scipy import sparse

from rueless import InputError
from rueless.problems import Facility, Knapsack, Path, RoundTrip, SetCover, SpanningTree, Steiner, Tour

TRIPLES = [(0, 1, 1.0), (1, 2, 1.0), (0, 2, 3.0)]
DISTANCES = np.array([[0, 1, 3], [1, 0, 1], [3, 1, 0]])


def objective(problem):
    return problem.weights @ problem.solve().vector


def in_rustworkx(triples):
    graph = rustworkx.PyGraph()
    graph.extend_from_weighted_edge_list(triples)
    return graph


@pytest.mark.parametrize(
    "edges",
    [
        TRIPLES,
        {"0--1": 1, "1--2": 1, "0--2": 3},
        {(a, b): cost for a, b, cost in TRIPLES},
        nx.Graph([(a, b, {"weight": cost}) for a, b, cost in TRIPLES]),
        nx.MultiGraph([(a, b, {"weight": cost}) for a, b, cost in [(0, 1, 9), *TRIPLES]]).edges,
        in_rustworkx(TRIPLES),
        DISTANCES,
        sparse.csr_array(DISTANCES),
        sparse.coo_matrix(np.triu(DISTANCES)),
    ],
    ids=lambda edges: type(edges).__name__,
)
def test_a_tour_takes_the_dear_edge_and_a_round_trip_the_cheap_ones_twice(edges):
    assert (objective(Tour(edges)), objective(RoundTrip(edges))) == (5, 4)
    assert sorted(RoundTrip(edges).solve().vector)[-3:] == [0, 2, 2]


def test_a_lone_node_matters_only_as_a_terminal():
    assert objective(Steiner({"A--B": 1, "B--C": 1}, nodes=["D"], terminals=[*"ABC"])) == 2
    with pytest.raises(InputError, match="'D' cannot be reached"):
        Steiner(["A--B", "B--C"], nodes=["D"], terminals=[*"ABCD"])


def test_a_free_hub_makes_the_round_trip_free_but_not_the_tour():
    edges = {"a--b": 1, "b--c": 1, "a--c": 1, "a--h": 0, "b--h": 0, "c--h": 0}
    assert (objective(Tour(edges)), objective(RoundTrip(edges))) == (2, 0)


def test_a_tiny_weight_is_still_an_edge():
    edges = {"a--b": 1e-9, "b--c": 5, "a--c": 5}
    assert objective(SpanningTree(edges)) == pytest.approx(5)
    assert objective(Steiner(edges, terminals=[*"abc"])) == pytest.approx(5)


def test_two_nodes_go_there_and_back():
    edges = {"a->b": 1, "b->a": 2}
    assert RoundTrip(edges).solve().answer == ["a", "b", "a"]
    assert Tour(edges).solve().vector.tolist() == [1, 1]


def test_a_tour_takes_its_fixed_edges():
    edges = [(a, b, b - a) for a, b in combinations(range(6), 2)]
    found = (problem := Tour(edges, fixed=[(0, 4), (1, 5)])).solve()
    assert {"0--4", "1--5"} <= {item for item, used in zip(problem.items, found.vector, strict=True) if used}


def test_answers_hold_the_users_own_nodes():
    grid = nx.grid_2d_graph(2, 3)
    assert Path(grid, source=(0, 0), target=(0, 2)).solve(np.ones(7)).answer == [(0, 0), (0, 1), (0, 2)]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: RoundTrip(["a--b", "c--d"]), "no walk leads from 'a' to 'c'"),
        (lambda: RoundTrip(["a->b"]), "and back"),
        (lambda: RoundTrip(["a--b", "b--a"]), "join the same nodes"),
        (lambda: RoundTrip(["a--b", "b->c"]), "one form"),
        (lambda: RoundTrip(["a--b", "bus"]), "'bus' is not an edge"),
        (lambda: RoundTrip(list(pairwise(range(2001)))), "2 to 2,000 nodes"),
        (lambda: RoundTrip(np.eye(4, k=1)), "a free edge or none"),
        (lambda: Tour(["a--b", "b--c"]), "'a' has only one neighbour"),
        (lambda: Tour(nx.petersen_graph()), "No tour was found"),
        (lambda: Path(["a->b"], source="b", target="a"), "'a' cannot be reached"),
        (lambda: SpanningTree(["a->b"]), "needs undirected edges"),
        (lambda: SpanningTree(["a--b"]).solve(), "came without costs"),
        (lambda: Path({"a--b": -1}, source="a", target="b").solve(), "'a--b'"),
        (lambda: SetCover({"x": "ab"}, elements="abc"), "No set covers element 'c'"),
        (lambda: Facility(["A"], ["A--x", "x--y"]), "'x--y' must join one site to one customer"),
        (lambda: Knapsack({"tent": -1}, capacity=3), "'tent' has size -1"),
    ],
)
def test_what_has_no_solution_or_no_meaning_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
