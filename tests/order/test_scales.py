"""Amounts on a log scale, and the user's own vectors."""

import numpy as np
import pandas as pd
import pytest

import rueless
from benchmarks.labelling import worked_through
from rueless.order.features.encoding import features_of
from rueless.order.scales import TwoScales

X = np.random.default_rng(0).normal(size=(250, 3))
PRICES = np.exp(X @ [0.9, 0.5, 0] + 0.15 * np.random.default_rng(1).normal(size=250))


def test_prices_are_learnt_as_well_as_their_logarithms_with_no_negative_end():
    ours, logged = (worked_through(rueless.Orderer(X), each)[20:] for each in (PRICES, np.log(PRICES)))
    truths = PRICES[[pick.row for pick in ours]]
    errors = [
        np.abs(np.log([pick.prediction for pick in ours] / truths)),
        np.abs([pick.prediction for pick in logged] - np.log(truths)),
    ]
    assert errors[0].mean() < 1.15 * errors[1].mean()
    low, high = np.transpose([pick.interval for pick in ours])
    assert low.min() > 0
    assert ((low <= truths) & (truths <= high))[truths > np.quantile(PRICES, 0.75)].mean() > 0.8


@pytest.mark.parametrize("odd", [5.0, 0.0, -3.0])
@pytest.mark.parametrize("cuts", [[1, 2, 3, 4, 5, 6, 7, 8], [30, 31], [29, 50]])
def test_the_state_is_the_same_however_the_labels_are_batched_and_from_a_memo(odd, cuts):
    features, rows = features_of(X), np.arange(60)
    labels, whole, pieces = np.where(rows == 30, odd, PRICES[:60]), TwoScales(features), TwoScales(features)
    steps = [pieces.replay(part, labels[part]) for part in np.split(rows, cuts)]
    assert np.concatenate(steps) == pytest.approx(whole.replay(rows, labels), nan_ok=True, rel=1e-5)
    (resumed := TwoScales(features)).resume(rows, labels, pieces.memo())
    assert resumed.predict_all(rows + 60) == pytest.approx(whole.predict_all(rows + 60), rel=1e-5)
    assert whole.predict(60) == pytest.approx(whole.replay(np.array([60]), PRICES[60:61])[0])


TEXTS = [f"ticket number {row} says little" for row in range(60)]
CLASSES = np.random.default_rng(2).integers(3, size=60)
VECTORS = 7 * np.eye(3)[CLASSES] + np.random.default_rng(3).normal(size=(60, 3))
KNOWN = [*CLASSES[:20].tolist(), *[None] * 20]


def embed(texts):
    return VECTORS[[TEXTS.index(text) for text in texts]]


@pytest.mark.parametrize("is_function", [False, True])
@pytest.mark.parametrize("is_live", [False, True])
def test_ones_own_vectors_decide_the_guesses_of_the_first_rows_and_of_added_ones(is_function, is_live, tmp_path):
    options = {"model": "classes", "labels": KNOWN, "embed": embed if is_function else VECTORS[:40]}
    learner = (
        rueless.start_run(tmp_path / "a.run", TEXTS[:40], **options)
        if is_live
        else rueless.Orderer(TEXTS[:40], **options)
    )
    if not is_function:
        for bad, cause in ((None, "new rows too"), (VECTORS, "each of the 20 rows"), (VECTORS[40:, :2], "3 numbers")):
            with pytest.raises(rueless.InputError, match=cause):
                learner.add(TEXTS[40:], embed=bad)
    learner.add(TEXTS[40:], embed=None if is_function else VECTORS[40:])
    assert learner.predict().values.tolist() == CLASSES.tolist()
    if is_live:
        learner.close()


def test_a_file_of_vectors_serves_a_table_without_text(tmp_path, command, write, exported):
    np.save(vectors := tmp_path / "vectors.npy", VECTORS[:40])
    table = write(
        "image,kind\n" + "".join(f"{row}.png,{'' if each is None else each}\n" for row, each in enumerate(KNOWN))
    )
    command(
        "order", "start", run := tmp_path / "a.run", table, "--target", "kind", "--model", "classes", "--embed", vectors
    )
    assert exported(run).value.tolist() == CLASSES[:40].tolist()


def test_a_frame_of_vectors_in_another_order_is_refused():
    with pytest.raises(rueless.InputError, match="embed"):
        rueless.Orderer(pd.DataFrame({"text": TEXTS}), model="classes", embed=pd.DataFrame(VECTORS)[::-1])
