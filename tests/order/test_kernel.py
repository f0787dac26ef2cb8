import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import DotProduct, Matern, WhiteKernel

import rueless
from benchmarks.regimes import noisy_sphere
from rueless.order.gaussian import ensemble, neighbours, pivoting, posterior
from rueless.order.gaussian.covariance import covariance
from rueless.order.gaussian.process import fitted
from rueless.order.gaussian.relevance import negative_log_likelihood
from rueless.order.geometry import PoolProgress

POINTS = np.random.default_rng(0).normal(size=(25, 3))
LABELS = np.sin(POINTS).sum(axis=1)


def reference(rows, mean_variance, sharpness, noise):
    kernel = DotProduct(mean_variance**0.5) + Matern((2 / sharpness) ** 0.5, nu=1.5) + WhiteKernel(noise)
    return GaussianProcessRegressor(kernel, optimizer=None, alpha=0).fit(POINTS[rows], LABELS[rows])


def test_a_process_predicts_as_scikit_learn_does():
    _, means, variances = fitted(covariance(POINTS, POINTS, 4.0), 0.1, LABELS[:, None])
    for step in (1, 2, 10, 24):
        mean, std = reference(slice(step), 1e7, 4.0, 0.1).predict(POINTS[[step]], return_std=True)
        assert (means[step, 0], variances[step]) == pytest.approx((mean[0], std[0] ** 2), abs=1e-4)


def test_the_plan_follows_scikit_learns_variances_across_panels(monkeypatch):
    monkeypatch.setattr(pivoting, "_PANEL", 7)
    order = posterior.KernelGeometry(POINTS, PoolProgress.of(np.arange(25) >= 3, np.ones(25))).complete()
    order = np.append(np.arange(3), order + 3)
    for step in range(3, 25):
        assert reference(order[:step], 10, 1.0, 0.05).predict(POINTS[order[step:]], return_std=True)[1].argmin() == 0


def test_the_likelihood_gradient_matches_finite_differences():
    logs, data = np.array([0.5, -1.0, -2.0]), (POINTS, np.column_stack([LABELS, LABELS**2]), np.array([0, 1, 1]))
    numeric = approx_fprime(logs, lambda at: negative_log_likelihood(at, *data)[0], 1e-7)
    assert negative_log_likelihood(logs, *data)[1] == pytest.approx(numeric, abs=1e-4)


def auto(points, labels):
    return rueless.replay_order(points, labels, policies=["auto"]).policies["auto"]


def test_slight_noise_does_not_ruin_the_default():
    assert 299 * np.median([auto(*noisy_sphere(seed)).loss for seed in range(3)]) < 1


def test_the_order_of_the_columns_does_not_matter():
    assert np.array_equal(auto(POINTS, LABELS).predictions, auto(POINTS[:, ::-1], LABELS).predictions, equal_nan=True)


def wavy(rows):
    random = np.random.default_rng(0)
    points = random.normal(size=(rows, 3))
    return points, np.sin(2 * points).sum(axis=1) + 0.1 * random.normal(size=rows)


@pytest.mark.slow
def test_there_is_no_cliff_where_the_exact_processes_end(monkeypatch):
    def late_loss():
        return rueless.replay_order(*wavy(1400), policies=["given"]).policies["given"].errors[0, 1024:].mean()

    scalable = late_loss()
    monkeypatch.setattr(ensemble, "EXACT_LABELS", 2048)
    assert scalable < 1.15 * late_loss()


@pytest.mark.parametrize("model", ["kernel", "classes"])
def test_past_the_exact_processes_a_replay_is_still_the_live_loop(model):
    points, labels = wavy(1200)
    labels = labels if model == "kernel" else np.where(np.arange(1200) == 1150, 9, labels > 0)
    replayed = rueless.replay_order(points, labels, model=model, policies=["given"]).policies["given"]
    orderer = rueless.Orderer(points, model=model, policy="given", labels=[*labels[:1010], *[None] * 190])
    while orderer.remaining:
        pick = orderer.ask()
        orderer.tell(pick, labels[pick.row])
        assert pick.prediction == pytest.approx(replayed.predictions[pick.row], abs=1e-3)


def test_a_pool_planned_in_parts_still_goes_from_easy_to_hard(monkeypatch):
    points = wavy(600)[0]
    whole = np.argsort(rueless.plan(points, policy="greedy"))
    monkeypatch.setattr(posterior, "MOST_AT_ONCE", 100)
    monkeypatch.setattr(posterior, "_PART", 200)
    assert np.corrcoef(whole, np.argsort(rueless.plan(points, policy="greedy")))[0, 1] > 0.8


def test_cells_find_the_nearest_of_the_earlier_points():
    points = wavy(300)[0]
    distances, cells = cdist(points, points[:20]), neighbours.NeighbourIndex(20, 300, 3)
    cells.add(points, distances)
    found = cells.nearest(points, distances, np.arange(300), 5)
    for row in (5, 100, 299):
        assert found[row].tolist() == cdist(points[[row]], points[:row])[0].argsort()[:5].tolist()
