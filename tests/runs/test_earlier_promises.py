"""Runs with a limit on errors that commit d85beb0 stored keep what they had promised."""

import gzip
import json

import numpy as np
import pytest

import rueless
from tests.runs.earlier_promises.recording import FOLDER, LABELS, POINTS, finish

RECORDED = json.loads(gzip.decompress((FOLDER / "recorded.json.gz").read_bytes()))


@pytest.fixture
def stored(tmp_path):
    def stored(name):
        (path := tmp_path / "stored.run").write_bytes(gzip.decompress((FOLDER / f"{name}.run.gz").read_bytes()))
        return path

    return stored


@pytest.mark.parametrize("name", ["in-hand", "at-once", "twice"])
def test_a_promise_keeps_its_figures_and_values_also_when_rows_are_added(stored, name):
    path, then = stored(name), RECORDED[name]
    size = len(then["values"])
    for _ in ("as it was stored", "after its first write"):
        with rueless.open_run(path) as run:
            assert vars(run.assurance) == {**then["assurance"], "rows": size}
            assert run.predict().values.tolist() == then["values"]
            assert run.ask_batch(1) == []
    with rueless.open_run(path) as run:
        run.add(POINTS[:60] + 0.01, labels=[2] * 30 + [None] * 30)
        assert run.status().figures["remaining"] == 30
    with rueless.open_run(path) as run:
        assert run.predict().values[:size].tolist() == then["values"]


def test_a_promise_that_added_rows_had_ended_is_back(stored):
    with rueless.open_run(stored("added")) as run:
        assert "The promise on the first 300 rows still stands" in run.status().notes[0]
        assert run.assurance is None
        assert all(each.row >= 300 for each in run.ask_batch(10))
        for each in run.pending():
            run.tell(each, int(LABELS[each.row]))
        finish(run)
        found = run.predict()
        assert run.assurance.rows == 200
    is_guess = ~found.told[:300]
    assert (found.values[:300] == RECORDED["added"]["values"])[is_guess].all()


def test_an_audit_goes_on_blind_and_for_the_rows_without_a_label(stored):
    with rueless.open_run(stored("mid-audit")) as run:
        (waiting,) = run.pending()
        assert [waiting.id, waiting.prediction] == RECORDED["mid-audit"]["open"]
        assert run.predict().values.tolist() == RECORDED["mid-audit"]["values"]
        following = run.ask()
        assert (following.is_audit, following.prediction) == (True, None)
        for each in (waiting, following):
            run.tell(each, int(LABELS[each.row]))
        finish(run)
        assert run.assurance.rows == 200
        assert np.sum(run.predict().values != LABELS[:300]) <= 16
        assert "assumes that you checked each" in run.status().notes[0]
