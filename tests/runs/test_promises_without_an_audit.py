"""A promise that is made because few rows are left keeps its values, as an audited one does."""

import numpy as np

import rueless

RANDOM = np.random.default_rng(0)
X, NOISE = RANDOM.normal(size=(30, 2)), RANDOM.normal(size=30)
Y = X[:, 0] + NOISE
RULE = {"max_error": 0.2, "tolerance": 0.01}


def test_an_orderers_values_stay_after_late_labels():
    orderer = rueless.Orderer(X, **RULE)
    *early, late = orderer.ask_batch(25)
    for pick in early:
        orderer.tell(pick, Y[pick.row])
    before = orderer.predict()
    assert orderer.assurance.audited == 0
    orderer.tell(late, Y[late.row])
    after = orderer.predict()
    assert after.values[~after.told].tolist() == before.values[~after.told].tolist()


def test_a_runs_values_stay_after_late_labels_and_corrections(tmp_path):
    with rueless.start_run(tmp_path / "run", X, **RULE) as run:
        *early, late = run.ask_batch(25)
        for pick in early:
            run.tell(pick, Y[pick.row])
        before = run.predict()
        assert run.assurance.audited == 0
    with rueless.open_run(tmp_path / "run") as run:
        run.tell(late, Y[late.row])
        run.tell(early[0], Y[early[0].row] + 1, correct=True)
        after = run.predict()
    assert after.values[~after.told].tolist() == before.values[~after.told].tolist()
