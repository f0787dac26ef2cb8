import numpy as np
import pytest
from scipy.stats import truncnorm

import rueless
from rueless.order.linear.rectified import ReluPosterior
from rueless.reproduce.settings import sphere
from rueless.research import gain_from_ordering


def test_a_zero_gives_the_moments_of_the_truncated_normal():
    beliefs = ReluPosterior(2)
    beliefs.means[0] = 0.7, 5.0
    beliefs.learn(np.array([3.0, 0.0]), 0.0)
    mean, variance = truncnorm.stats(-np.inf, -0.7, loc=0.7)
    assert beliefs.means[0] == pytest.approx([mean, 5])
    assert beliefs.roots[0].T @ beliefs.roots[0] == pytest.approx(np.diag([variance, 1]))


def test_algorithm_2_climbs_each_part_until_a_label_is_positive():
    random = np.random.default_rng(0)
    points, target = sphere(random, 201, 4), sphere(random, 1, 4)[0]
    points[0] += 2 * target
    labels = np.maximum(points @ target, 0)
    orderer = rueless.Orderer(points, model="relu", policy="partition", labels=[labels[0], *[None] * 200])
    positives, height = [0], -np.inf
    while len(positives) < 4:
        pick, weights = orderer.ask(), np.linalg.pinv(points[positives]) @ labels[positives]
        assert points[pick.row] @ weights >= height
        height = points[pick.row] @ weights
        assert pick.prediction == pytest.approx(max(height, 0))
        orderer.tell(pick, labels[pick.row])
        if labels[pick.row] > 0:
            positives, height = [*positives, pick.row], -np.inf
    assert 200 - 3 * 51 <= orderer.remaining < 180
    for pick in orderer.ask_batch(200):
        assert pick.prediction == pytest.approx(labels[pick.row], abs=1e-8)


@pytest.mark.slow
def test_the_bayesian_order_beats_algorithm_2_which_beats_random_order():
    points = sphere(np.random.default_rng(0), 300, 8)
    ours, theirs = (gain_from_ordering(points, model="relu", policy=each, runs=30) for each in ("auto", "partition"))
    assert ours.low > 1.5
    assert ours.gain > theirs.gain > 1
    assert gain_from_ordering(points, model="relu", warm_angle=1.0, runs=8).loss < ours.loss


def test_labels_that_contradict_the_model_warn_and_stay_finite():
    points = sphere(np.random.default_rng(0), 200, 3)
    replay = rueless.replay_order(points, np.abs(points[:, 0]) * (points[:, 1] > 0), model="relu", policies=["auto"])
    assert "contradict the model 'relu'" in replay.notes[0]
    assert np.isfinite(replay.policies["auto"].predictions).all()
