import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, Matern, WhiteKernel

import rueless
from benchmarks.regimes import noisy_sphere
from rueless.order.gaussian import posterior
from rueless.order.gaussian.covariance import covariance
from rueless.order.gaussian.process import one_step_ahead
from rueless.order.gaussian.relevance import improbability

POINTS = np.random.default_rng(0).normal(size=(25, 3))
LABELS = np.sin(POINTS).sum(axis=1)


def reference(rows, mean_variance, sharpness, noise):
    kernel = DotProduct(mean_variance**0.5) + Matern((2 / sharpness) ** 0.5, nu=1.5) + WhiteKernel(noise)
    return GaussianProcessRegressor(kernel, optimizer=None, alpha=0).fit(POINTS[rows], LABELS[rows])


def test_a_process_predicts_as_scikit_learn_does():
    means, variances = one_step_ahead(covariance(POINTS, POINTS, 4.0), 0.1, LABELS)
    for step in (1, 2, 10, 24):
        mean, std = reference(slice(step), 1e7, 4.0, 0.1).predict(POINTS[[step]], return_std=True)
        assert (means[step], variances[step]) == pytest.approx((mean[0], std[0] ** 2), abs=1e-4)


def test_the_plan_follows_scikit_learns_variances_across_panels(monkeypatch):
    monkeypatch.setattr(posterior, "_PANEL", 7)
    order = posterior.Posterior(POINTS).complete()
    for step in range(1, 25):
        assert reference(order[:step], 10, 1.0, 0.05).predict(POINTS[order[step:]], return_std=True)[1].argmin() == 0


def test_the_likelihood_gradient_matches_finite_differences():
    logs, data = np.array([0.5, -1.0, -2.0]), (POINTS, LABELS, np.array([0, 1, 1]))
    numeric = approx_fprime(logs, lambda at: improbability(at, *data)[0], 1e-7)
    assert improbability(logs, *data)[1] == pytest.approx(numeric, abs=1e-4)


def auto(points, labels):
    return rueless.replay_order(points, labels, policies=["auto"]).policies["auto"]


def test_constant_labels():
    run = auto(np.arange(1.0, 6)[:, None], [7] * 5)
    assert run.predictions[run.order[1:]].tolist() == [7] * 4
    assert np.isfinite(run.stds[run.order[1:]]).all()


def test_unscaled_features():
    run = auto(np.arange(100.0, 200)[:, None], np.random.default_rng(0).uniform(10, 12, 100))
    assert np.nanmax(np.abs(run.predictions - 11)) < 1.2
    assert np.nanmean(run.predictions) == pytest.approx(11, abs=0.2)


def test_slight_noise_does_not_ruin_the_default():
    assert 299 * np.median([auto(*noisy_sphere(seed)).loss for seed in range(3)]) < 1


def test_the_order_of_the_columns_does_not_matter():
    assert np.array_equal(auto(POINTS, LABELS).predictions, auto(POINTS[:, ::-1], LABELS).predictions, equal_nan=True)


def test_a_pool_past_the_limit_is_refused():
    with pytest.raises(rueless.InputError, match="at most 5,000"):
        rueless.plan(np.zeros((5001, 1)))
