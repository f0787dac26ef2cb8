"""Algorithm 2, the extended oracle and spanners, against brute force on small sets."""

import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import rueless
from rueless import research
from rueless.decide.projection.extended_oracle import ExtendedOracle
from rueless.decide.solving.oracle import loss_cone
from rueless.decide.solving.solver import Solver, SolverUsage
from rueless.reproduce.settings import worst_solver

QUADRATIC = research.Quadratic(np.eye(4) + 0.5 * np.tri(4, k=-1))
PAIRS = {
    "orthant": (research.Euclidean(), "nonnegative"),
    "semidefinite": (research.Euclidean(), research.Semidefinite()),
    "Lorentz": (research.Euclidean(), research.Lorentz()),
    "entropy": (research.Entropy(), "nonnegative"),
    "quadratic": (QUADRATIC, QUADRATIC.cone),
}
seeds, ratios = st.integers(0, 10**6), st.sampled_from([1.0, 1.5])


def hostile(solutions, ratio, sense="min", domain="nonnegative"):
    ratio, radius = ratio if sense == "min" else 1 / ratio, np.linalg.norm(solutions, axis=1).max()
    solve = worst_solver(solutions, ratio, sense)
    return rueless.Oracle(solve, dim=solutions.shape[1], ratio=ratio, sense=sense, domain=domain, radius=radius)


@pytest.mark.parametrize("method", [research.CentreOfGravity(), research.Ellipsoid()])
@pytest.mark.parametrize("pair", PAIRS)
@settings(max_examples=20)
@given(seeds, ratios, st.sampled_from([0.1, 1e-3]), st.sampled_from(["min", "max"]))
def test_both_conditions_of_definition_3_3_and_the_limit_of_theorem_3_4(method, pair, seed, ratio, tolerance, sense):
    (geometry, domain), random = PAIRS[pair], np.random.default_rng(seed)
    sense, solutions = "min" if pair == "entropy" else sense, random.random((random.integers(1, 9), 4))
    # In the dual cone, as a ratio needs: no weight in the cone may make a solution's total negative.
    if pair == "quadratic":
        solutions = solutions @ QUADRATIC.matrix.T
    elif domain != "nonnegative":
        solutions = np.array([domain.project(solution) for solution in solutions])
    oracle = hostile(solutions, ratio, sense, domain)
    target = random.uniform(0.01, 0.5 if sense == "min" else 2, 4)
    found = research.project(oracle, target, tolerance=tolerance, geometry=geometry, projection=method, seed=seed)

    before = np.array([geometry.divergence(rival, target) for rival in oracle.ratio * solutions])
    after = np.array([geometry.divergence(rival, found.point) for rival in oracle.ratio * solutions])
    assert (after <= before + 1e-9).all()

    assert all(vector in solutions.tolist() for vector in found.vectors.tolist())
    assert found.probabilities.min() >= 0
    assert found.probabilities.sum() == pytest.approx(1)
    assert np.linalg.norm(found.probabilities @ found.vectors + found.shift - found.point) <= tolerance
    losses = np.array([loss_cone(oracle).project(loss) for loss in random.normal(size=(100, 4))])
    assert (losses @ found.shift).min() >= -1e-9

    radius = max(oracle.ratio, 1) * oracle.radius
    width = 4 * radius + 2 * math.sqrt(2 * before.min() / geometry.convexity(radius))
    pace = 5 * 4 if isinstance(method, research.CentreOfGravity) else 2 * 4 * 5
    assert len(found.vectors) <= math.ceil(pace * math.log(width / tolerance))


@pytest.mark.parametrize("method", [research.CentreOfGravity(), research.Ellipsoid()])
@given(seeds)
def test_a_point_is_separated_or_decomposed(method, seed):
    random = np.random.default_rng(seed)
    dim = random.integers(1, 5)
    solutions, point = random.normal(size=(12, dim)), 0.7 * random.normal(size=dim)
    found = method.separate_or_decompose(
        point, lambda w: solutions[(solutions @ w).argmin()], margin=1e-3, radius=5, random=random
    )
    if found.separator is None:
        assert np.linalg.norm(found.probabilities @ found.vectors - point) <= 3e-3
    else:
        assert ((solutions - point) @ found.separator).min() >= 1e-3
        assert not linprog(np.zeros(12), A_eq=np.vstack([solutions.T, np.ones(12)]), b_eq=[*point, 1]).success


@given(seeds, ratios, st.sampled_from(["min", "max"]))
def test_the_extended_oracle_beats_every_comparator_and_is_dominated_by_a_solution(seed, ratio, sense):
    random, sign = np.random.default_rng(seed), 1 if sense == "min" else -1
    solutions, weights = random.random((6, 4)), random.normal(size=4)
    oracle = hostile(solutions, ratio, sense)
    vector, solution = research.extended_oracle(oracle, weights)
    assert sign * weights @ vector <= (sign * oracle.ratio * solutions @ weights).min() + 1e-9
    assert solution.tolist() in solutions.tolist()
    assert (sign * (vector - solution)).min() >= 0
    assert np.linalg.norm(vector) <= (1 + max(oracle.ratio, 1)) * oracle.radius


@given(seeds, ratios, st.sampled_from(["min", "max"]))
def test_so_does_the_extended_oracle_within_a_span(seed, ratio, sense):
    random = np.random.default_rng(seed)
    solutions, weights = random.random((6, 3)) @ (random.random((3, 6)) ** 4), random.normal(size=3)
    oracle, basis = hostile(solutions, ratio, sense), np.linalg.svd(solutions)[2][:3]
    extended = ExtendedOracle(Solver(oracle, SolverUsage()), loss_cone(oracle), oracle.ratio * oracle.radius, basis)
    vector, solution = extended.answer(weights)
    assert weights @ vector <= (oracle.ratio * solutions @ basis.T @ weights).min() + 1e-7
    assert (loss_cone(oracle).sign * (vector @ basis - solution.dense())).min() >= -1e-7


def test_a_built_spanner_gives_every_spanning_tree():
    edges = list(combinations(range(4), 2))
    spanner = research.build_spanner(rueless.problems.Steiner(edges, terminals=range(4)).oracle())
    triples = [triple for triple in combinations(edges, 3) if len(set(sum(triple, ()))) == 4]
    trees = np.array([[edge in triple for edge in edges] for triple in triples], dtype=float)
    assert len(trees) == 16
    assert np.abs(np.linalg.solve(spanner.vectors.T, trees.T)).max() == pytest.approx(spanner.beta)
    assert spanner.beta <= 1.01
