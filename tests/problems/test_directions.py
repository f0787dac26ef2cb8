"""The two directions of a pair of nodes are never merged into the cheaper one."""

from itertools import pairwise, permutations

import networkx as nx
import numpy as np
import pytest

import rueless
from rueless import problems

DISTANCES = np.array([[0, 0, 9, 4], [9, 0, 2, 9], [1, 9, 0, 9], [9, 3, 6, 0]])
WAYS = list(permutations(range(4), 2))
TRIPLES = [(a, b, DISTANCES[a, b]) for a, b in WAYS]


def length(stops):
    return sum(DISTANCES[way] for way in pairwise(stops))


def directed_view():
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(TRIPLES)
    return graph.edges


@pytest.mark.parametrize("edges", [TRIPLES, np.array(TRIPLES), {way: DISTANCES[way] for way in WAYS}, directed_view()])
def test_a_matrix_with_a_free_edge_is_solved_as_the_list_that_its_refusal_asks_for(edges):
    with pytest.raises(rueless.InputError, match=r"\(a, b, cost\)"):
        problems.Tour(DISTANCES)
    tour = problems.Tour(edges)
    found = tour.solve()
    best = min(length([0, *stops, 0]) for stops in permutations(range(1, 4)))
    assert found.vector @ tour.weights == length([*found.answer, found.answer[0]]) == best == 10
    assert problems.Path(edges, source=1, target=0).solve().answer == [1, 2, 0]


@pytest.mark.parametrize("problem", [problems.SpanningTree, problems.Matching, problems.MaxCut])
def test_a_problem_without_directions_refuses_them(problem):
    with pytest.raises(rueless.InputError, match="one cost"):
        problem(TRIPLES)


@pytest.mark.parametrize("edges", [[("a", "b", 1), ("b", "a", 5), ("b", "c", 1), ("c", "a", 1)], WAYS])
def test_a_list_that_may_or_may_not_have_directions_is_refused(edges):
    with pytest.raises(rueless.InputError, match="directed=True"):
        problems.RoundTrip(edges)
    assert all("->" in item for item in problems.RoundTrip(edges, directed=True).items)


def test_parallel_edges_and_equal_directions_stay_undirected():
    assert problems.Path([("a", "b", 3), ("a", "b", 1)], source="b", target="a").solve().vector.tolist() == [0, 1]
    assert len(problems.SpanningTree([("a", "b", 3), ("b", "a", 3), ("b", "c", 1)]).solve().answer) == 2
    assert len(problems.VertexCover(WAYS).solve().answer) == 3
