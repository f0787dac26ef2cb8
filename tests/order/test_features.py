import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rueless
from rueless.order.features.encoding import features_of

TABLE = {"size": [1.0, None, 3.0, 8.0], "colour": ["red", "Blue", " blue", None], "name": ["a", "b", "c", "d"]}


@pytest.mark.parametrize("form", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_text_and_missing_cells(form):
    features = features_of(form(TABLE))
    assert features.matrix.tolist() == [[1, 1, 0, 0], [3, 0, 1, 0], [3, 0, 1, 0], [8, 0, 0, 1]]
    notes = " ".join(features.notes)
    assert "1 missing cell filled" in notes
    assert "'name' is text whose values nearly all differ" in notes


def test_predictions_stay_finite_past_a_missing_cell():
    points = np.random.default_rng(0).normal(size=(12, 2))
    labels, points[3, 1] = points.sum(axis=1), np.nan
    replay = rueless.replay_order(points, labels, policies=["given"])
    assert np.isfinite(replay.policies["given"].predictions[1:]).all()
    assert "1 missing cell" in replay.notes[0]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"size": ["1", "2", "three", "4"]}, "row 2, column 'size': 'three'"),
        ([[1.0], [np.inf]], "row 1"),
        ([1, 2, 3], "reshape"),
        ([[1, 2], [3]], "differ in length"),
        (np.empty((0, 2)), "no rows"),
        ({"name": ["a", "b", "c"]}, "No column is left"),
    ],
)
def test_bad_pools_are_refused(table, message):
    with pytest.raises(rueless.InputError, match=message):
        rueless.plan(table)
