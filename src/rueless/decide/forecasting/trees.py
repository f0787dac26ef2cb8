"""Boosted trees, or the user's own regressor in their place, refitted now and then on a sample of past cases."""

import copy
import inspect
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.boosting import load_library, load_lightgbm, predict_with_trees
from rueless.core.errors import InputError
from rueless.core.evolve import evolve
from rueless.decide.forecasting.columns import Columns, Names
from rueless.decide.forecasting.features import is_users
from rueless.decide.forecasting.predictors import MOST_SCALES
from rueless.decide.forecasting.sample import CaseSample

_TREES = 100
_SETTINGS = {
    "objective": "l2",
    "learning_rate": 0.08,
    "num_leaves": 15,
    "min_data_in_leaf": 50,
    "feature_fraction": 0.5,
    "max_bin": 63,
    # With these, the same cases give the same trees.
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}
# A split on one of the user's features counts for this share of its gain, so that useless ones are seldom split on.
_USERS_GAIN = 0.5
_LEAST_CASES, _LEAST_ROUNDS = 300, 12
# The trees are refitted when the rounds have grown by this share, and at least once in so many rounds.
_GROWTH, _LONGEST_WAIT = 0.2, 400


class _Fit(NamedTuple):
    """LightGBM's model as text, or a fitted copy of the user's regressor, and the inputs that it was fitted on.

    Attributes:
        stand_ins: What takes the place of each input where it is missing.
    """

    model: Any
    names: Names
    stand_ins: Floats

    def predict(self, inputs: Columns) -> Floats:
        cases = _cases(inputs.lined_up(self.names, np.nan), self.stand_ins)
        if isinstance(self.model, str):
            return predict_with_trees(self.model, cases)
        found = np.asarray(self.model.predict(cases.astype(np.float64)), dtype=np.float64).ravel()
        if found.size != len(cases) or not np.isfinite(found).all():
            raise InputError("The forecaster's predict must return one finite number for each row that it is given.")
        return np.clip(found, -MOST_SCALES, MOST_SCALES)


@dataclass(frozen=True, eq=False)
class Trees:
    """One model for all items. It predicts by the mean of its last two fits, which errs less than either.

    Attributes:
        regressor: The user's own, unfitted, or None for LightGBM.
        due: The number of rounds at which it is next fitted.
    """

    regressor: Any
    sample: CaseSample
    fits: tuple[_Fit, ...] = ()
    due: float = _LEAST_ROUNDS

    @classmethod
    def unfitted(cls, regressor: Any, seed: int) -> Self:
        if regressor is None:
            # Loading may fail, which should not happen in the middle of a run.
            load_library()
        return cls(regressor, CaseSample(seed))

    def predict(self, inputs: Columns) -> Floats:
        """One prediction for each case. All are 0 until the first fit."""
        return sum((fit.predict(inputs) / len(self.fits) for fit in self.fits), np.zeros(inputs.values.shape[1]))

    def plus(self, inputs: Columns, targets: Floats, weights: Floats) -> Self:
        sample = self.sample.plus(inputs, targets, weights)
        if sample.rounds < self.due or sample.size < _LEAST_CASES:
            return evolve(self, sample=sample)
        sample = sample.merged()
        inputs, targets, weights = sample.training_set()
        fit = self._fitted(inputs, targets, weights)
        due = sample.rounds + min(_GROWTH * sample.rounds, _LONGEST_WAIT)
        return evolve(self, sample=sample, fits=(fit, *self.fits[:1]), due=due)

    def _fitted(self, inputs: Columns, targets: Floats, weights: Floats) -> _Fit:
        stand_ins = _usual_values(inputs)
        if self.regressor is None:
            gains = [_USERS_GAIN if is_users(name) else 1.0 for name in inputs.names]
            lightgbm, settings = load_lightgbm(), {**_SETTINGS, "seed": self.sample.rounds, "feature_contri": gains}
            data = lightgbm.Dataset(inputs.values.T, targets, weight=weights)
            trees = lightgbm.train(settings, data, _TREES, keep_training_booster=True).model_to_string()
            # LightGBM learns where a gap belongs only in the inputs that had one. In the others it reads a gap as 0.
            return _Fit(trees, inputs.names, np.where(np.isnan(inputs.values).any(axis=1), np.nan, stand_ins))
        model = copy.deepcopy(self.regressor)
        weighting = {"sample_weight": weights} if "sample_weight" in inspect.signature(model.fit).parameters else {}
        # Most regressors refuse NaN.
        model.fit(_cases(inputs.values, stand_ins).astype(np.float64), targets, **weighting)
        return _Fit(model, inputs.names, stand_ins)


def _usual_values(inputs: Columns) -> Floats:
    """What stands in for each input where it is missing: the median for a user's feature, and 0 for our own."""
    usual = np.zeros(len(inputs.names), inputs.values.dtype)
    for row, (name, values) in enumerate(zip(inputs.names, inputs.values, strict=True)):
        if is_users(name) and (known := values[~np.isnan(values)]).size:
            usual[row] = np.median(known)
    return usual


def _cases(values: Floats, stand_ins: Floats) -> Floats:
    """The inputs as regressors take them: one row a case, with the stand-ins in place of NaN."""
    return np.where(np.isnan(values.T), stand_ins, values.T)
