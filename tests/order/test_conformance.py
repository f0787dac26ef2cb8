"""What every ordering model and policy must do."""

import numpy as np
import pytest

import rueless
from rueless.order.models import MODELS
from rueless.order.planners import PLANNERS

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(40, 3))
LABELS = X @ [1, -2, 0.5]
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

pytestmark = pytest.mark.parametrize("model", MODELS)


def work(orderer, labels, steps=None):
    """Each step's row, prediction and deviation."""
    picks = []
    for _ in range(orderer.remaining if steps is None else steps):
        picks.append(orderer.ask())
        orderer.tell(picks[-1], labels[picks[-1].row])
    return np.array([(pick.row, pick.prediction, pick.std) for pick in picks])


@pytest.mark.parametrize("policy", PLANNERS)
def test_plan_orderer_and_replay_agree(model, policy):
    options = {"model": model, "seed": 3}
    order = rueless.plan(X, policy=policy, **options)
    rows, predictions, stds = work(rueless.Orderer(X, policy=policy, **options), LABELS).T
    replayed = rueless.replay_order(X, LABELS, policies=[policy], **options).policies[policy]
    assert sorted(order) == list(range(40))
    assert rows.tolist() == order.tolist() == replayed.order.tolist()
    assert replayed.predictions[order] == pytest.approx(predictions, abs=1e-5, nan_ok=True)
    assert replayed.stds[order] == pytest.approx(stds, abs=1e-5, nan_ok=True)


@pytest.mark.parametrize("policy", PLANNERS)
@pytest.mark.parametrize("pool", AWKWARD)
def test_awkward_pools(model, policy, pool):
    points = AWKWARD[pool]
    steps = work(rueless.Orderer(points, model=model, policy=policy), points.sum(axis=1))
    assert sorted(steps[:, 0]) == list(range(len(points)))
    assert np.isfinite(steps[1:]).all()


@pytest.mark.filterwarnings("ignore::rueless.RuelessWarning")
def test_a_replay_predicts_without_later_labels(model):
    order = rueless.plan(X, model=model)
    changed = LABELS.copy()
    changed[order[20:]] += 100
    before, after = (
        rueless.replay_order(X, labels, model=model, policies=["auto"]).policies["auto"].predictions[order[1:21]]
        for labels in (LABELS, changed)
    )
    assert after == pytest.approx(before)


@pytest.mark.parametrize(
    ("bad", "message"), [("red", "'classes'"), (np.nan, "finite"), (np.inf, "finite"), ([1, 2], "one"), (None, "one")]
)
def test_a_refused_tell_changes_nothing(model, bad, message):
    orderer = rueless.Orderer(X, model=model)
    work(orderer, LABELS, 2)
    pick = orderer.ask()
    with pytest.raises(rueless.InputError, match=message):
        orderer.tell(pick, bad)
    orderer.tell(pick.id, LABELS[pick.row])
    assert np.array_equal(work(orderer, LABELS), work(rueless.Orderer(X, model=model), LABELS)[3:])


def test_labels_told_one_by_one_or_as_a_batch_give_one_model(model):
    batched = rueless.Orderer(X, model=model)
    for pick in [batched.ask() for _ in range(20)]:
        batched.tell(pick, LABELS[pick.row])
    assert work(batched, LABELS) == pytest.approx(work(rueless.Orderer(X, model=model), LABELS)[20:])


def test_open_asks_are_different_rows(model):
    orderer = rueless.Orderer([[3, 3], [7, 7]] * 5, model=model)
    assert len({orderer.ask().row for _ in range(6)}) == 6


def test_an_empty_pool_says_so(model):
    orderer = rueless.Orderer(X[:1], model=model)
    orderer.ask()
    with pytest.raises(rueless.InputError, match="have been asked for"):
        orderer.ask()


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_predictions_follow_the_unit_of_the_labels(model, unit):
    scaled, plain = (work(rueless.Orderer(X, model=model), each * LABELS)[1:, 1] for each in (unit, 1))
    assert scaled / unit == pytest.approx(plain, abs=1e-4)
