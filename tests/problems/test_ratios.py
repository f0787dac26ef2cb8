"""Each problem's answers are feasible, and within every claimed ratio of brute force.

A case is a problem and a list of all its solutions, made here without any of the solver's code.
"""

from collections import Counter
from itertools import combinations, pairwise, permutations, product
from unittest import mock

import highspy
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rueless import problems
from rueless.core.catalogue import PROBLEMS

seeds = st.integers(0, 10**6)
efforts = st.integers(0, 1)


def random_edges(random, *, directed=False, closed=False, most=6):
    """Connected; perhaps a bare chain, perhaps with a loop or parallel edges."""
    nodes = random.permutation(random.integers(2, most + 1)).tolist()
    edges = list(pairwise(nodes + nodes[:1] * (directed or closed)))
    density = random.choice([0, 0.3, 1 if len(nodes) < 6 else 0.4])
    pairs = (permutations if directed else combinations)(nodes, 2)
    edges += [pair for pair in pairs if pair not in edges and random.random() < density]
    return edges[:10] + [(0, 0)] * (random.random() < 0.2) + edges[:1] * (random.random() < 0.3), sorted(nodes)


def random_weights(random, count, is_signed=False):
    kinds = [random.choice([0, 1e-9, 1, 5], count), random.exponential(size=count), random.integers(0, 2, count)]
    weights = [*kinds, np.zeros(count)][random.choice(4, p=[0.3, 0.45, 0.2, 0.05])].astype(float)
    return weights * random.choice([-1, 1], count) if is_signed else weights


def subsets(count, keep):
    return [vector for vector in product((0, 1), repeat=count) if keep(np.flatnonzero(vector).tolist())]


def subgraph(edges, chosen, nodes=()):
    graph = nx.MultiGraph([edges[edge] for edge in chosen])
    graph.add_nodes_from(nodes)
    return graph


def walks(edges, orders, directed):
    """The vectors of all ways to walk each order of nodes."""
    key = tuple if directed else frozenset
    for order in orders:
        ways = [[number for number, edge in enumerate(edges) if key(edge) == key(step)] for step in pairwise(order)]
        yield from (np.bincount(chosen, minlength=len(edges)) for chosen in product(*ways))


def cuts(edges, nodes):
    for sides in product((False, True), repeat=len(nodes)):
        yield np.array([sides[a] != sides[b] for a, b in edges]), sum(sides) * (len(nodes) - sum(sides))


def sense(random):
    return str(random.choice(["min", "max"]))


def choose(random, effort):
    k = int(random.integers(1, 5))
    return problems.Choose(range(4), k=k, sense=sense(random)), subsets(4, lambda chosen: len(chosen) == k)


def path(random, effort):
    edges, nodes = random_edges(random, directed=(directed := random.random() < 0.5))
    orders = ([0, *via, 1] for size in range(5) for via in permutations(nodes[2:], size))
    return problems.Path(edges, source=0, target=1, directed=directed), walks(edges, orders, directed)


def spanning_tree(random, effort):
    edges, nodes = random_edges(random)
    trees = subsets(len(edges), lambda chosen: len(chosen) < len(nodes) and nx.is_tree(subgraph(edges, chosen, nodes)))
    return problems.SpanningTree(edges, sense=sense(random)), trees


def matching(random, effort):
    edges, problem_sense = random_edges(random)[0][random.integers(2) :] or [(0, 1)], sense(random)
    edges += [(7, 8)] * int(random.integers(len({*sum(edges, ())}) < 2, 2))
    found = subsets(len(edges), lambda chosen: len({end for edge in chosen for end in edges[edge]}) == 2 * len(chosen))
    largest = [vector for vector in found if sum(vector) == max(map(sum, found))]
    return problems.Matching(edges, sense=problem_sense), largest if problem_sense == "min" else found


def tour(random, effort):
    edges, nodes = random_edges(random, directed=(directed := random.random() < 0.5), closed=True)
    orders = ([0, *rest, 0] for rest in permutations(nodes[1:]))
    return problems.Tour(edges, directed=directed, effort=effort), walks(edges, orders, directed)


def tour_with_fixed_edges(random, effort):
    edges, nodes = random_edges(random, directed=(directed := random.random() < 0.5), closed=True)
    fixed, key = [edge for edge in edges[: len(nodes)] if random.random() < 0.4], tuple if directed else frozenset
    orders = ([0, *rest, 0] for rest in permutations(nodes[1:]))
    orders = [order for order in orders if {*map(key, fixed)} <= {*map(key, pairwise(order))}]
    return problems.Tour(edges, fixed=fixed * 2, directed=directed, effort=effort), walks(edges, orders, directed)


def steiner(random, effort):
    edges, nodes = random_edges(random)
    terminals = nodes[: random.integers(2, 7)]

    def is_lean_tree(chosen):
        if len(chosen) >= len(nodes) or not nx.is_tree(tree := subgraph(edges, chosen, terminals)):
            return False
        return all(degree > 1 or node in terminals for node, degree in tree.degree)

    return problems.Steiner(edges, terminals=terminals, effort=effort), subsets(len(edges), is_lean_tree)


def set_cover(random, effort):
    sets = [{0}, *(set(np.flatnonzero(random.random(8) < 0.4).tolist()) for _ in range(random.integers(9)))]
    covers = subsets(len(sets), lambda chosen: set().union(*(sets[each] for each in chosen)) == set().union(*sets))
    return problems.SetCover(sets, effort=effort), covers


def vertex_cover(random, effort):
    edges, nodes = random_edges(random)
    covers = subsets(len(nodes), lambda chosen: all(a in chosen or b in chosen for a, b in edges))
    return problems.VertexCover(edges, effort=effort), covers


def facility(random, effort):
    sites = [*"ABCD"][: random.integers(1, 5)]
    options = [random.permutation(sites)[: random.integers(1, 5)].tolist() for _ in range(random.integers(1, 5))]
    links = [(site, customer) for customer, allowed in enumerate(options) for site in allowed]
    plans = (
        [site in served_by for site in sites] + [served_by[customer] == site for site, customer in links]
        for served_by in product(*options)
    )
    return problems.Facility(sites, links, effort=effort), plans


def knapsack(random, effort):
    sizes, capacity = random.integers(0, 9, random.integers(1, 10)) / random.choice([1, 4]), random.integers(0, 15)
    packings = subsets(sizes.size, lambda chosen: sizes[chosen].sum() <= capacity)
    return problems.Knapsack(sizes, capacity=capacity, effort=effort), packings


def max_cut(random, effort):
    edges, nodes = random_edges(random)
    problem = problems.MaxCut(edges, domain=str(random.choice(["any", "nonnegative"])), effort=effort)
    return problem, (vector for vector, _ in cuts(edges, nodes))


def sparsest_cut(random, effort):
    edges, nodes = random_edges(random)
    if random.random() < 0.2:
        edges, nodes = [*edges, (len(nodes), len(nodes) + 1)], range(len(nodes) + 2)
    return problems.SparsestCut(edges, effort=effort), (vector / pairs for vector, pairs in cuts(edges, nodes) if pairs)


def cut_game(random, effort):
    pairs = list(combinations(nodes := range(random.integers(2, 6)), 2))
    vectors = (np.column_stack([apart, ~apart]).ravel() for apart, _ in cuts(pairs, nodes))
    return problems.CutGame(pairs, effort=effort), vectors


def milp(random, effort):
    points = np.array(list(product(range(3), repeat=4)))
    rows = random.integers(-3, 6, (3, 4))
    limits, model = rows @ points[random.integers(len(points))] + random.integers(0, 3, 3), highspy.Highs()
    model.silent()
    amounts = model.addIntegrals(4, lb=0, ub=2)
    for row, limit in zip(rows.tolist(), limits.tolist(), strict=True):
        model.addConstr(sum(factor * amount for factor, amount in zip(row, amounts, strict=True)) <= limit)
    problem = problems.Milp(model, sense=sense(random), domain="any", gap=0.3 * (1 - effort))
    return problem, points[(points @ rows.T <= limits).all(axis=1)]


def battery(random, effort):
    """In units of a half, every plan that an optimum needs moves by whole numbers."""
    slots, capacity, power = random.integers(1, 6), random.integers(1, 8), random.integers(1, 4)
    efficiency, start = random.choice([1, 0.9, 0.5]), random.integers(capacity + 1)
    end = np.clip(random.integers(capacity + 1), start - slots * power, start + slots * power)
    rises = np.array(list(product(range(-power, power + 1), repeat=slots)))
    charges = start + rises.cumsum(axis=1)
    rises = rises[((charges >= 0) & (charges <= capacity)).all(axis=1) & (charges[:, -1] == end)] / 2
    sizes = {"capacity": capacity / 2, "power": power / 2, "start": start / 2, "end": end / 2}
    return problems.Battery(slots, efficiency=efficiency, **sizes), np.where(rises < 0, efficiency * rises, rises)


CASES = [battery, choose, path, spanning_tree, matching, tour, steiner, set_cover, vertex_cover, facility, knapsack]
CASES += [max_cut, sparsest_cut, cut_game, milp, tour_with_fixed_edges]
SEARCHING = [tour, steiner, set_cover, vertex_cover, facility, knapsack, max_cut, sparsest_cut, cut_game]


def assert_within_claims(problem, found, weights, best):
    sign, rounding = 1 if problem.sense == "min" else -1, 1e-8 * abs(best) + 1e-14 * np.abs(weights).sum()
    for ratio in {problem.ratio, found.ratio} - {None}:
        assert sign * (weights @ found.vector - ratio * best) <= rounding
    assert problem.radius is None or np.linalg.norm(found.vector) <= problem.radius * (1 + 1e-9)


def test_every_problem_is_checked_here():
    assert {case.__name__.replace("_", "-") for case in CASES} >= PROBLEMS.keys() - {"round-trip", "matrix"}


@pytest.mark.parametrize("case", CASES)
@given(seeds, efforts)
def test_answers_are_feasible_and_within_their_ratio(case, seed, effort):
    problem, solutions = case(random := np.random.default_rng(seed), effort)
    solutions = np.array(list(solutions), dtype=float)
    for _ in range(5):
        weights = random_weights(random, len(problem.items), problem.domain == "any" and random.random() < 0.5)
        found, values = problem.solve(weights), solutions @ weights
        assert np.isclose(solutions, found.vector).all(axis=1).any()
        assert_within_claims(problem, found, weights, values.min() if problem.sense == "min" else values.max())


@pytest.mark.parametrize("case", SEARCHING)
@given(seeds)
def test_effort_only_improves_and_the_unit_of_cost_plays_no_part(case, seed):
    plain, searching = (case(np.random.default_rng(seed), effort)[0] for effort in (0, 1))
    weights = random_weights(np.random.default_rng(seed), len(plain.items))
    found, sign = searching.solve(weights).vector, 1 if plain.sense == "min" else -1
    assert sign * weights @ (found - plain.solve(weights).vector) <= 1e-9 * weights.sum()
    for unit in (1e-9, 1e9):
        assert searching.solve(unit * weights).vector.tolist() == found.tolist()


@given(seeds, efforts, st.booleans())
def test_round_trip(seed, effort, directed):
    edges, nodes = random_edges(random := np.random.default_rng(seed), directed=directed)
    problem, weights = problems.RoundTrip(edges, directed=directed, effort=effort), random_weights(random, len(edges))
    found, key = problem.solve(weights), tuple if directed else frozenset
    assert found.answer[0] == found.answer[-1]
    assert set(found.answer) == set(nodes)
    used = Counter(key(edge) for edge, uses in zip(edges, found.vector, strict=True) for _ in range(int(uses)))
    assert used == Counter(map(key, pairwise(found.answer)))
    graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
    graph.add_weighted_edges_from((*edge, weight) for edge, weight in zip(edges, weights, strict=True))
    distance = nx.floyd_warshall(graph)
    best = min(sum(distance[a][b] for a, b in pairwise([0, *order, 0])) for order in permutations(nodes[1:]))
    assert_within_claims(problem, found, weights, best)


@given(seeds)
def test_an_assignment_too_large_for_a_table(seed):
    with mock.patch("rueless.problems.matching._MOST_TABLE_CELLS", 0):
        problem, solutions = matching(random := np.random.default_rng(seed), 0)
        weights = random_weights(random, len(problem.items), is_signed=True)
        found, values = problem.solve(weights).vector, np.array(solutions) @ weights
    assert tuple(found) in solutions
    assert weights @ found == pytest.approx(values.min() if problem.sense == "min" else values.max(), abs=1e-9)


def test_a_matrix_with_a_repeated_largest_singular_value():
    weights = (np.eye(13) - 1 / 13).ravel()
    assert weights @ problems.Matrix(13, 13, radius=1).solve(weights).vector == pytest.approx(-1)


@given(seeds, st.integers(1, 4), st.integers(1, 4))
def test_matrix(seed, rows, columns):
    weights = random_weights(np.random.default_rng(seed), rows * columns, is_signed=True)
    found = (problem := problems.Matrix(rows, columns, radius=3)).solve(weights)
    assert np.linalg.norm(found.answer, "nuc") <= 3 + 1e-9
    assert_within_claims(problem, found, weights, -3 * np.linalg.norm(weights.reshape(rows, columns), 2))


@given(seeds)
def test_a_tour_of_points_in_the_plane_has_christofides_ratio_without_search(seed):
    points = np.random.default_rng(seed).random((12, 2))
    edges = [(a, b, np.linalg.norm(points[a] - points[b])) for a, b in combinations(range(12), 2)]
    assert problems.Tour(edges, effort=0).solve().ratio <= 1.5


def test_a_cut_of_signed_weights_claims_no_ratio():
    problem = problems.MaxCut(["a--b", "b--c", "a--c"])
    assert (problem.ratio, problem.solve([3, 2, -1]).ratio) == (None, None)
    assert problem.solve([3, 2, 1]).ratio > 0.878
