"""The spanning problem, its hardness, and the gain from ordering."""

import math
from fractions import Fraction
from functools import partial
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rueless
from rueless import research
from rueless.reproduce.settings import sphere

PENDANT = [("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")]
graphs = st.lists(st.sampled_from(list(combinations(range(6), 2))), min_size=1, max_size=7, unique=True)


def pools(rows, width):
    return st.lists(st.tuples(*[st.integers(-2, 2)] * width), min_size=2, max_size=rows)


def cost_by_least_squares(points):
    points = np.array(points, dtype=float)
    return sum(((x - x @ np.linalg.pinv(points[:row], 1e-9) @ points[:row]) ** 2).sum() for row, x in enumerate(points))


def exact_solver(points, k):
    return research.solve_ssp_exactly(points, k=k)


def touched(edges):
    return len({vertex for edge in edges for vertex in edge})


def fewest_touched(edges, k):
    return min(map(touched, combinations(edges, k)))


def within(edges, vertices):
    return sum(set(edge) <= set(vertices) for edge in edges)


@settings(max_examples=30)
@given(pools(5, 3), st.data())
def test_every_exact_solver_equals_brute_force(points, data):
    k = data.draw(st.integers(1, len(points)))
    least = min(map(cost_by_least_squares, permutations(points, k)))
    for order in (
        research.solve_ssp(points, k=k, policy="optimal"),
        research.solve_ssp(points, k=k, policy=rueless.policies.Beam(width=200)),
        research.solve_ssp_exactly(points, k=k),
    ):
        assert len(set(order)) == k
        assert research.spanning_cost(points, order) == pytest.approx(least, abs=1e-9)
        assert research.exact_spanning_cost([points[row] for row in order]) == pytest.approx(least, abs=1e-9)


def test_the_beam_finds_the_optimum_of_nearly_all_small_pools():
    found = 0
    for seed in range(20):
        points = sphere(np.random.default_rng(seed), 16, 3 + seed % 6)
        beam, best = (
            research.spanning_cost(points, research.solve_ssp(points, policy=each)) for each in ("beam", "auto")
        )
        assert beam >= best - 1e-9
        found += beam <= best + 1e-9
    assert found >= 19


def test_optimal_refuses_a_pool_that_would_take_too_long():
    with pytest.raises(rueless.InputError, match="at most 22 rows"):
        rueless.plan(np.eye(23), policy="optimal")


@given(graphs)
def test_edges_cost_from_one_to_two_times_the_vertices_they_touch(edges):
    assert touched(edges) <= research.exact_spanning_cost(research.edge_vectors(edges)) <= 2 * touched(edges)


@given(graphs, st.data())
def test_lemma_3_8_packs_within_twice_the_solvers_ratio(edges, data):
    k, vectors = data.draw(st.integers(1, len(edges))), research.edge_vectors(edges)
    answer = data.draw(st.permutations(range(len(edges))))[:k]
    cost, least = (
        research.exact_spanning_cost([vectors[row] for row in each]) for each in (answer, exact_solver(vectors, k))
    )
    packed = research.pack_edges(edges, k, solver=lambda points, k: answer)
    assert touched(packed) <= 2 * cost / least * fewest_touched(edges, k)


@settings(max_examples=25)
@given(pools(3, 1) | pools(2, 2), st.integers(1, 2), st.data())
def test_lemma_3_9_keeps_within_four_times_the_solvers_ratio(points, k, data):
    """The lemma is for unit vectors. These may be zero, so a hundredth stands for what ε adds."""
    lifted = research.lift(points, k)
    best, drawn = research.solve_ssp_exactly(lifted), data.draw(st.permutations(range(len(lifted))))
    least = research.exact_spanning_cost([points[row] for row in exact_solver(points, k)])
    for order in (best, drawn):
        ratio = Fraction(*(research.exact_spanning_cost([lifted[row] for row in each]) for each in (order, best)))
        rows = research.k_ssp_through_ssp(points, k, solver=lambda _, order=order: order)
        assert research.exact_spanning_cost([points[row] for row in rows]) <= 4 * ratio * (least + Fraction(1, 100))


@given(graphs, st.data())
def test_lemma_3_10_finds_a_dense_subgraph_from_any_packer(edges, data):
    k, shuffled = data.draw(st.integers(2, touched(edges))), data.draw(st.permutations(edges))
    most = max(within(edges, vertices) for vertices in combinations(range(6), k))
    ratio = max(Fraction(touched(shuffled[:j]), fewest_touched(edges, j)) for j in range(1, len(edges) + 1))
    found = research.densest_subgraph(edges, k, packer=lambda _, j: shuffled[:j])
    assert len(found) == k
    assert within(edges, found) >= most * (k - 1) / (ratio * (ratio * k - 1))
    assert within(edges, found) >= most / ratio**2
    best = research.densest_subgraph(edges, k, packer=lambda edges, j: min(combinations(edges, j), key=touched))
    assert within(edges, best) == most


def test_the_whole_chain_finds_the_triangle():
    costs = []

    def solver(points, k):
        rows = research.k_ssp_through_ssp(points, k)
        costs.append(research.exact_spanning_cost([points[row] for row in rows]))
        return rows

    assert research.densest_subgraph(PENDANT, 3, packer=partial(research.pack_edges, solver=solver)) == set("abc")
    research.pack_edges(PENDANT, 4, solver=solver)
    assert costs == [2, Fraction(7, 2), Fraction(7, 2), Fraction(29, 6)]


def test_the_gain_for_a_prior_a_target_and_the_worst_case():
    """Two unit rows at 60°. In either order the cost is 1 + 3/4; only the share of each direction differs."""
    points, options = [[1, 0], [0.5, 0.75**0.5]], {"policy": "given", "runs": 400}
    assert research.gain_from_ordering(points, **options).gain == pytest.approx(1)
    fixed = research.gain_from_ordering(points, [0, 1], **options)
    assert fixed.loss == pytest.approx(3 / 4)
    assert fixed.low < (3 / 4 + (3 / 4 + 3 / 16)) / 2 / (3 / 4) < fixed.high < fixed.low + 0.04
    worst = research.gain_from_ordering(points, worst=True, **options)
    assert worst.loss == pytest.approx(1)
    assert worst.random_loss == pytest.approx(7 / 8 + math.cos(math.pi / 3) / 8, abs=0.01)
