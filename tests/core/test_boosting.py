"""Trees predict through LightGBM's C interface as they do through its package."""

import numpy as np
import pytest

from rueless.core.boosting import load_lightgbm, predict_with_trees
from rueless.core.errors import RuelessError


def test_the_predictions_are_those_of_the_package_for_any_layout_of_the_cases():
    lightgbm, cases = load_lightgbm(), np.random.default_rng(0).normal(size=(200, 3))
    trees = lightgbm.train({"verbosity": -1}, lightgbm.Dataset(cases, cases[:, 0] * cases[:, 1]), 20)
    cases[::7, 1] = np.nan
    for each in (cases, np.asfortranarray(cases, np.float32), cases[::3]):
        assert np.array_equal(predict_with_trees(trees.model_to_string(), each), trees.predict(each))
    assert predict_with_trees(trees.model_to_string(), cases[:0]).size == 0
    with pytest.raises(RuelessError, match="number of features"):
        predict_with_trees(trees.model_to_string(), cases[:, :2])
