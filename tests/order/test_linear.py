import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, WhiteKernel

import rueless
from rueless.models import Linear


def test_the_textbook_case():
    model = Linear(intercept=False, prior_variance=1, noise_variance=1)
    pick = rueless.Orderer([[1], [4]], model=model, labels=[1, None]).ask()
    assert (pick.prediction, pick.std) == pytest.approx((2, 3))


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("shape", [(200, 90), (300, 4), (12, 40)])
def test_a_line_predicts_as_scikit_learn_does(intercept, shape):
    random = np.random.default_rng(0)
    points, labels = random.normal(2, size=shape), random.normal(5, size=shape[0])
    model = Linear(intercept=intercept, prior_variance=0.5, noise_variance=0.3)
    run = rueless.replay_order(points, labels, model=model, policies=["given"]).policies["given"]
    reference = GaussianProcessRegressor(0.5 * DotProduct(3e3 * intercept + 1e-9) + WhiteKernel(0.3), optimizer=None)
    for step in (1, 5, shape[0] - 1):
        mean, std = reference.fit(points[:step], labels[:step]).predict(points[[step]], return_std=True)
        assert (run.predictions[step], run.stds[step]) == pytest.approx((mean[0], std[0]), abs=1e-3)


def test_80_000_zero_rows_do_no_harm():
    points = np.vstack([np.zeros((80_000, 2)), np.tile([[1, 0], [0, 1], [1, 1]], (5, 1))])
    run = rueless.replay_order(points, points @ [2, 3], model="linear", policies=["given"]).policies["given"]
    assert np.isfinite([run.predictions[1:], run.stds[1:]]).all()
    assert run.predictions[-3:] == pytest.approx([2, 3, 5], abs=0.01)


def test_greedy_in_blocks_is_near_greedy_one_by_one():
    points = np.random.default_rng(0).normal(size=(400, 5))

    def variances(order, rows):
        covariance = np.linalg.inv(np.eye(5) + points[order].T @ points[order] / 0.1)
        return (points[rows] @ covariance * points[rows]).sum(axis=1)

    exact = []
    while rest := sorted(set(range(400)) - set(exact)):
        exact.append(rest[variances(exact, rest).argmin()])
    model = Linear(intercept=False, prior_variance=1, noise_variance=0.1)
    ours, best = (
        sum(variances(order[:step], [order[step]])[0] for step in range(400))
        for order in (rueless.plan(points, model=model, policy="greedy"), exact)
    )
    assert ours == pytest.approx(best, rel=0.02)


def test_half_a_prior_is_refused():
    with pytest.raises(rueless.InputError, match="both"):
        Linear(prior_variance=1)
