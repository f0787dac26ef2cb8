import numpy as np
import pytest

import rueless
from rueless.replay.verdicts import ordering_verdict

POINTS = np.random.default_rng(0).normal(size=(30, 2))
LABELS = (POINTS**2).sum(axis=1)


def test_loss_is_per_charged_row_and_gain_is_over_random_order():
    replay = rueless.replay_order(POINTS, LABELS)
    auto, random = replay.policies["auto"], replay.policies["random"]
    assert auto.loss == pytest.approx(((auto.predictions - LABELS)[auto.order[1:]] ** 2).sum() / 29)
    assert replay.gain == random.loss / auto.loss
    assert 0 < random.loss_se < random.loss


@pytest.mark.parametrize(
    ("labels", "message"),
    [(LABELS[1:], "each of the 30 rows"), (["a", "b"] * 15, "'classes'"), ([np.nan] * 30, "row 0")],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(rueless.InputError, match=message):
        rueless.replay_order(POINTS, labels)


@pytest.mark.parametrize(
    ("auto", "given", "start"),
    [(5, 9, "Work through"), (9.5, 10, "Work in any order"), (15, 12, "Prefer a random"), (5, 2, "Keep the file's")],
)
def test_the_conclusion_follows_the_losses(auto, given, start):
    advice = ordering_verdict({"auto": (auto, 0), "random": (10, 0.5), "given": (given, 0)}, 100)
    assert advice.conclusion.startswith(start)


def test_weights_and_labels_in_hand_decide_what_is_charged():
    weights = np.arange(30.0)
    run = rueless.replay_order(POINTS, LABELS, policies=["auto"], weights=weights, in_hand=10).policies["auto"]
    rows = run.order[10:]
    assert np.isnan(run.predictions[run.order[:10]]).all()
    assert run.loss == pytest.approx(np.average((run.predictions - LABELS)[rows] ** 2, weights=weights[rows]))


def test_the_loss_of_classes_is_the_share_of_mistakes():
    names = np.where(POINTS[:, 0] > 0, "east", "west")
    run = rueless.replay_order(POINTS, names, model="classes", policies=["auto"]).policies["auto"]
    assert 0 < run.loss == pytest.approx((run.predictions != names)[run.order[1:]].mean())
