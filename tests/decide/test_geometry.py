"""Cones, mirror maps and sampling, each against something independent."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, minimize
from scipy.special import kl_div

from rueless.decide.geometry.cones import Orthant
from rueless.decide.geometry.sampling import HitAndRun
from rueless.research import Cone, Entropy, Euclidean, Lorentz, Quadratic, Semidefinite, Simplicial

MATRIX = np.eye(4) + 0.4 * np.tri(4, k=-1)
CONES = [Orthant(1), Lorentz(), Semidefinite(), Simplicial(MATRIX), -Lorentz(), -Simplicial(MATRIX)]
MAPS = [Euclidean(), Entropy(), Quadratic(MATRIX)]
seeds = st.integers(0, 10**6)


@given(seeds, st.sampled_from(CONES))
def test_a_projection_splits_a_vector_as_moreau_says(seed, cone):
    vector, *others = np.random.default_rng(seed).normal(size=(30, 4))
    nearest, members = cone.project(vector), np.array([cone.project(other) for other in others])
    assert cone.contains(members).all()
    assert cone.contains(np.array(others)).tolist() == Cone.contains(cone, np.array(others)).tolist()
    assert (nearest - vector) @ nearest == pytest.approx(0, abs=1e-9)
    assert (members @ (nearest - vector)).min() > -1e-9


@given(seeds, st.sampled_from(MAPS))
def test_a_map_agrees_with_its_gradient_and_its_constants(seed, geometry):
    point, other = np.random.default_rng(seed).uniform(0.05, 1, size=(2, 4))
    least = geometry.with_gradient(np.zeros(4))
    assert geometry.gradient(point) == pytest.approx(approx_fprime(point, geometry.value), abs=1e-5)
    assert geometry.with_gradient(geometry.gradient(point)) == pytest.approx(point)
    assert geometry.divergence(point, other) >= geometry.convexity(2) / 2 * ((point - other) ** 2).sum() - 1e-12
    assert geometry.divergence(point, least) <= geometry.rise(np.linalg.norm(point), 4) + 1e-12
    assert Entropy().divergence(point, other) == pytest.approx(kl_div(point, other).sum())


@pytest.mark.parametrize("geometry", MAPS)
def test_the_nearest_point_of_a_halfspace(geometry):
    point, normal = np.array([0.2, 0.5, 0.1, 0.3]), np.array([1, 0.5, 2, 0])
    limit = {"type": "ineq", "fun": lambda z: normal @ z - 2}
    found = minimize(geometry.divergence, point, (point,), constraints=limit, bounds=[(1e-6, 9)] * 4, tol=1e-12)
    assert geometry.onto_halfspace(point, normal, 2) == pytest.approx(found.x, abs=1e-4)
    assert geometry.onto_halfspace(point, normal, 0.1) == pytest.approx(point)


@pytest.mark.parametrize("cone", [Orthant(0), Orthant(1), Lorentz(), Simplicial(np.eye(4) - 0.2 * np.tri(4, k=-1))])
@pytest.mark.parametrize("tilt", [None, np.array([3.0, -2, 0, 1])])
def test_walkers_find_the_mean_that_rejection_sampling_does(cone, tilt):
    random, normal = np.random.default_rng(0), np.array([1.0, -1, 0, 0])
    points = random.uniform(-1, 1, size=(100_000, 4))
    points = points[(np.linalg.norm(points, axis=1) < 1) & (points @ normal > 0.1)]
    points = points[cone.contains(points)]
    crowd = HitAndRun.within(cone, 4, 1.0, 1000).walked(random)[0].cut(normal, 0.1, points[0])
    mean = crowd.walked(random, tilt)[0].walked(random, tilt)[1]
    weights = None if tilt is None else np.exp(-points @ tilt)
    assert mean == pytest.approx(np.average(points, axis=0, weights=weights), abs=0.04)


def test_a_cut_that_loses_every_walker_restarts_them_from_an_edge():
    random = np.random.default_rng(0)
    crowd = HitAndRun.within(Orthant(1), 3, 1.0, 50).walked(random)[0]
    crowd, mean = crowd.cut(np.array([1e-4, -1, -1]), 0.0, np.array([0.5, 0, 0])).walked(random)
    assert (crowd.walkers > 0).all()
    assert (crowd.walkers @ [1e-4, -1, -1] > 0).all()
    assert mean[1:].min() > 1e-6
