"""Classes, rows added later, labels given unasked, the user's own model, and the estimate of the gain."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.neighbors import KNeighborsRegressor

import rueless
from rueless.models import Estimator, Linear

POINTS = np.random.default_rng(0).normal(size=(60, 2))


def test_a_class_first_seen_late_is_then_predicted():
    points = np.vstack([POINTS, POINTS[:10] + 20])
    labels = [*np.where(POINTS[:, 0] > 0, "east", "west"), *["far"] * 10]
    run = rueless.replay_order(points, labels, model="classes", policies=["given"]).policies["given"]
    assert "far" not in run.predictions[:61]
    assert run.predictions[62:].tolist() == ["far"] * 8


def test_confidence_is_about_the_share_that_is_right():
    random = np.random.default_rng(0)
    points = random.normal(size=(600, 2))
    labels = points[:, 0] + 0.5 * random.normal(size=600) > 0
    run = rueless.replay_order(points, labels, model="classes", policies=["auto"]).policies["auto"]
    for rows in (run.confidences >= 0.85, run.confidences < 0.85):
        assert run.confidences[rows].mean() == pytest.approx((run.predictions == labels)[rows].mean(), abs=0.06)


@pytest.mark.parametrize("spellings", [("Red", " red", "RED"), (3, 3.0, "3"), (True, np.True_, "true")])
def test_spellings_of_a_class_are_one_class_and_the_first_comes_back(spellings):
    pick = rueless.Orderer([[0], [1], [2], [2.1]], model="classes", labels=[*spellings, None]).ask()
    assert (pick.prediction, type(pick.prediction), pick.std) == (spellings[0], type(spellings[0]), None)


def test_too_many_classes_are_refused():
    with pytest.raises(rueless.InputError, match=r"row 300: .*more than 300 classes"):
        rueless.Orderer(np.zeros((400, 1)), model="classes", labels=range(400))


def test_added_rows_are_matched_by_name_and_may_bring_categories_and_labels():
    whole = pd.DataFrame({"x": [1, 2, 3, 4, 5, np.nan], "size": ["S", "1.0", "S", "S", "1.0", "XL"]})
    labels = [1, 5, 2, 3, None, None]
    grown = rueless.Orderer(whole[:4], policy="given", labels=labels[:4])
    grown.add({"size": [1], "x": [5]})
    grown.add(whole[5:])
    assert grown.ask_batch(2) == rueless.Orderer(whole, policy="given", labels=labels).ask_batch(2)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ({"x": [1]}, {}, "lack the column 'z'"),
        ({"x": [1], "z": [1], "y": [1]}, {}, "has not: 'y'"),
        ({"x": [1], "z": ["big"]}, {}, "'z' holds numbers"),
        ({"x": [1], "z": [1]}, {"labels": ["red"]}, "'classes'"),
        ({"x": [1], "z": [1]}, {"weights": [-1]}, "at least 0"),
    ],
)
def test_refused_rows_are_not_added(rows, options, message):
    orderer = rueless.Orderer({"x": [1, 2], "z": [3, 5]})
    with pytest.raises(rueless.InputError, match=message):
        orderer.add(rows, **options)
    assert orderer.add([[1, 1]]) == range(2, 3)


def test_an_observed_row_teaches_and_is_not_picked():
    orderer = rueless.Orderer(POINTS[:3], policy="given")
    orderer.ask()
    orderer.observe(1, 4.0)
    for row, message in [(0, "has been asked for"), (1, "already"), (3, "from 0 to 2")]:
        with pytest.raises(rueless.InputError, match=message):
            orderer.observe(row, 1.0)
    pick = orderer.ask()
    assert (pick.row, pick.prediction, orderer.remaining) == (2, 4.0, 0)


def test_a_first_batch_is_spread_over_the_pool():
    rows = [pick.row for pick in rueless.Orderer(np.arange(100)[:, None]).ask_batch(10)]
    assert np.ptp(rows) > 60


def test_a_sparse_matrix_is_read_as_its_array():
    assert rueless.plan(csr_array(POINTS)).tolist() == rueless.plan(POINTS).tolist()


def test_the_users_estimator_makes_the_predictions():
    labels, estimator = POINTS[:, 0] ** 2, KNeighborsRegressor(3)
    model = Estimator(estimator, least_labels=3, growth=0)
    run = rueless.replay_order(POINTS, labels, model=model, policies=["given"]).policies["given"]
    assert not hasattr(estimator, "n_samples_fit_")
    assert run.predictions[40] == pytest.approx(estimator.fit(POINTS[:40], labels[:40]).predict(POINTS[[40]])[0])


def test_an_estimator_that_fails_is_named_and_loses_nothing():
    orderer = rueless.Orderer(POINTS, model=Estimator(KNeighborsRegressor(5), least_labels=1))
    orderer.tell(orderer.ask(), 1.0)
    with pytest.raises(rueless.RuelessError, match=r"KNeighborsRegressor failed.*least_labels"):
        orderer.ask()
    assert orderer.remaining == 59


@pytest.mark.slow
def test_the_estimate_is_the_gain_on_labels_drawn_from_the_model():
    points, random = POINTS[:12], np.random.default_rng(1)
    model = Linear(intercept=False, prior_variance=1, noise_variance=0.05)
    estimate, losses = rueless.estimate_gain(points, model=model), []
    for order in [rueless.plan(points, model=model)] * 600 + [random.permutation(12) for _ in range(600)]:
        labels = points[order] @ random.normal(size=2) + 0.05**0.5 * random.normal(size=12)
        losses.append(
            rueless.replay_order(points[order], labels, model=model, policies=["given"]).policies["given"].loss
        )
    assert estimate.expected == pytest.approx(sum(losses[600:]) / sum(losses[:600]), rel=0.12)


@pytest.mark.parametrize("model", ["kernel", "linear", "noiseless"])
def test_not_even_the_optimal_order_passes_the_bound(model):
    usual, best = (rueless.estimate_gain(POINTS[:12], model=model, policy=each) for each in ("auto", "optimal"))
    assert best.expected <= usual.bound == pytest.approx(best.bound)


def test_a_series_in_another_order_than_its_frame_is_refused():
    frame = pd.DataFrame({"x": [1.0, 2.0, 3.0], "y": [2.0, 4.0, 6.0]})
    labels = frame.pop("y")[::-1]
    for use in (
        lambda y: rueless.replay_order(frame, y, model="noiseless"),
        lambda y: rueless.Orderer(frame, labels=y),
    ):
        with pytest.raises(rueless.InputError, match="another order"):
            use(labels)
        use(labels.loc[frame.index])
