"""What every ordering model and policy must do."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier

import rueless
from rueless.core.catalogue import MODELS, PLANNERS
from rueless.models import Estimator

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(16, 3))
# Under tags a prediction is a list, so that model has tests of its own.
MODELS = {
    **{name: name for name in MODELS if name not in ("auto", "tags")},
    "regressor": Estimator(LinearRegression(), least_labels=3),
}
MODELS["classifier"] = Estimator(KNeighborsClassifier(1), least_labels=3)
AWKWARD = {
    "one row": np.ones((1, 3)),
    "identical rows": np.ones((6, 2)),
    "zero rows": np.zeros((5, 2)),
    "a constant column": np.column_stack([X[:9], np.full(9, 4.0)]),
    "more columns than rows": RANDOM.normal(size=(4, 30)),
    "duplicates": np.tile(X[:4], (3, 1)),
    "tiny": 1e-9 * X[:9],
    "huge": 1e9 * X[:9],
}


@pytest.fixture(params=MODELS)
def model(request):
    return MODELS[request.param]


def is_of_classes(model):
    return model in ("classes", MODELS["classifier"])


def labels_for(model, points=X):
    line = points @ np.resize([1, -2, 0.5], points.shape[1])
    return np.digitize(line, [-1, 1]) if is_of_classes(model) else np.maximum(line, 0) if model == "relu" else line


def work(orderer, labels, steps=None):
    """Each step's row, prediction, and deviation or confidence."""
    picks = []
    for _ in range(orderer.remaining if steps is None else steps):
        picks.append(orderer.ask())
        orderer.tell(picks[-1], labels[picks[-1].row])
    return np.array([(pick.row, pick.prediction, pick.confidence if pick.std is None else pick.std) for pick in picks])


@pytest.mark.parametrize("policy", PLANNERS)
def test_plan_orderer_and_replay_agree(model, policy):
    options, labels = {"model": model, "seed": 3}, labels_for(model)
    rows, predictions, spreads = work(rueless.Orderer(X, policy=policy, **options), labels).T
    replayed = rueless.replay_order(X, labels, policies=[policy], **options).policies[policy]
    assert sorted(rows) == list(range(16))
    assert rows.tolist() == replayed.order.tolist()
    assert replayed.predictions[replayed.order].tolist() == pytest.approx(predictions, abs=1e-5, nan_ok=True)
    found = replayed.confidences if is_of_classes(model) else replayed.stds
    assert found[replayed.order] == pytest.approx(spreads, abs=1e-5, nan_ok=True)
    if policy not in ("auto", "partition") or not (is_of_classes(model) or model == "relu"):
        assert rows.tolist() == rueless.plan(X, policy=policy, **options).tolist()


@pytest.mark.parametrize(
    "policy", [pytest.param(name, marks=[pytest.mark.slow] * (name != "auto")) for name in PLANNERS]
)
@pytest.mark.parametrize("pool", AWKWARD)
def test_awkward_pools(model, policy, pool):
    points = AWKWARD[pool]
    steps = work(rueless.Orderer(points, model=model, policy=policy), labels_for(model, points))
    assert sorted(steps[:, 0]) == list(range(len(points)))
    assert np.isfinite(steps[1:]).all()


@pytest.mark.parametrize(("policy", "batch"), [*((name, 1) for name in PLANNERS), ("auto", 3)])
def test_labels_not_yet_told_change_no_pick_and_no_prediction(model, policy, batch):
    def replayed(labels):
        run = rueless.replay_order(X, labels, model=model, policies=[policy], batch=batch, in_hand=1).policies[policy]
        rows = run.order[: 10 + batch]
        return run.order, [*rows, *run.predictions[rows], *(run.confidences if run.stds is None else run.stds)[rows]]

    labels = labels_for(model)
    order, before = replayed(labels)
    labels[order[10:]] = np.arange(50, 56)
    assert replayed(labels)[1] == pytest.approx(before, nan_ok=True)


@pytest.mark.parametrize("bad", ["wrong kind", np.nan, np.inf, [1, 2], None])
def test_a_refused_tell_changes_nothing(model, bad):
    orderer, labels = rueless.Orderer(X, model=model), labels_for(model)
    work(orderer, labels, 2)
    pick, message = orderer.ask(), "label|class"
    if bad == "wrong kind":
        bad, message = (2.5, "'auto'") if is_of_classes(model) else ("red", "'classes'")
    with pytest.raises(rueless.InputError, match=message):
        orderer.tell(pick, bad)
    orderer.tell(pick.id, labels[pick.row])
    assert np.array_equal(work(orderer, labels), work(rueless.Orderer(X, model=model), labels)[3:])


def test_labels_told_one_by_one_as_a_batch_or_in_hand_give_one_model(model):
    labels = labels_for(model)
    single, batched = (rueless.Orderer(X, model=model, policy="given") for _ in range(2))
    for pick in batched.ask_batch(10):
        batched.tell(pick, labels[pick.row])
    held = rueless.Orderer(X, model=model, policy="given", labels=[*labels[:10], *[None] * 6])
    expected = work(single, labels)[10:]
    assert work(batched, labels) == pytest.approx(expected, abs=1e-6)
    assert work(held, labels) == pytest.approx(expected, abs=1e-5)


def test_rows_added_later_are_as_if_there_from_the_start(model):
    labels = labels_for(model)
    grown, whole = (rueless.Orderer(rows, model=model, policy="given") for rows in (X[:9], X))
    work(grown, labels, 5)
    pick = grown.ask()
    assert grown.add(X[9:]) == range(9, 16)
    grown.tell(pick, labels[pick.row])
    assert work(grown, labels) == pytest.approx(work(whole, labels)[6:], abs=1e-5)


@pytest.mark.parametrize("told", [0, 2])
def test_open_asks_are_different_rows(model, told):
    points = np.array([[3, 3], [7, 7]] * 5)
    orderer = rueless.Orderer(points, model=model)
    work(orderer, labels_for(model, points), told)
    assert len({pick.row for pick in [*orderer.ask_batch(6), orderer.ask()]}) == 7
    assert len(orderer.ask_batch(6)) == 3 - told


def test_an_empty_pool_says_so(model):
    orderer = rueless.Orderer(X[:1], model=model)
    orderer.ask()
    assert orderer.ask_batch(2) == []
    with pytest.raises(rueless.InputError, match="have been asked for"):
        orderer.ask()


@pytest.mark.parametrize("name", ["kernel", "linear", "noiseless", "relu"])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_predictions_follow_the_unit_of_the_labels(name, unit):
    scaled, plain = (work(rueless.Orderer(X, model=name), each * labels_for(name))[1:, 1] for each in (unit, 1))
    assert scaled / unit == pytest.approx(plain, abs=1e-4)


@pytest.mark.parametrize("name", ["kernel", "linear", "noiseless", "classes"])
def test_a_heavy_row_comes_later(name):
    weights = np.ones(16)
    weights[first := rueless.Orderer(X, model=name).ask().row] = 1e4
    assert work(rueless.Orderer(X, model=name, weights=weights), labels_for(name))[:, 0].tolist().index(first) >= 3


@pytest.mark.parametrize("name", ["kernel", "linear"])
class TestScaledModels:
    def test_constant_labels(self, name):
        steps = work(rueless.Orderer(np.arange(1.0, 6)[:, None], model=name), [7] * 5)[1:]
        assert steps[:, 1].tolist() == [7] * 4
        assert np.isfinite(steps).all()

    def test_unscaled_features(self, name):
        orderer = rueless.Orderer(np.arange(100.0, 200)[:, None], model=name)
        predictions = work(orderer, np.random.default_rng(0).uniform(10, 12, 100))[1:, 1]
        assert np.abs(predictions - 11).max() < 1.5
        assert predictions.mean() == pytest.approx(11, abs=0.2)

    def test_halfway_between_two_labels(self, name):
        pick = rueless.Orderer([[0], [1], [0.5]], model=name, labels=[0, 1, None]).ask()
        assert pick.prediction == pytest.approx(0.5, abs=0.05)
        assert pick.interval == pytest.approx(norm.interval(0.9, pick.prediction, pick.std))

    @pytest.mark.parametrize("noise", ["normal", "heavy tails", "uneven"])
    def test_intervals_hold_nine_labels_in_ten(self, name, noise):
        random = np.random.default_rng(1)
        points = random.normal(size=(400, 2))
        errors = random.standard_t(2 if noise == "heavy tails" else 1e6, 400)
        labels = points[:, 0] + errors * (np.exp(points[:, 1]) if noise == "uneven" else 1)
        run = rueless.replay_order(points, labels, model=name, policies=["auto"]).policies["auto"]
        inside = (np.abs(run.predictions - labels) <= 1.645 * run.stds)[run.order[1:]].mean()
        assert 0.86 < inside == pytest.approx(run.coverage)
        assert inside < 0.94
