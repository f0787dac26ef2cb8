"""The forecaster that a practitioner would write, as a policy to compare with."""

from dataclasses import dataclass, replace
from typing import Any

import lightgbm
import numpy as np

import rueless
from rueless.policies import Learner, Move, Policy

_LAGS, _AVERAGED, _FIRST_FIT, _GROWTH = 3, 10, 8, 1.2


class PlainLightGbm(Policy):
    """LightGBM with its default settings, refitted on the whole history each time that it has grown by a fifth.

    Its inputs are three lags, a moving average and the item, with the phase, the seasonal lag and the features where
    there are any. Until its first fit it solves on the latest costs.
    """

    name = "plain LightGBM"

    def start(self, setting, solver):
        return _Learner(setting)


@dataclass(frozen=True)
class _Learner(Learner):
    setting: Any
    losses: tuple = ()
    cases: tuple = ()
    model: Any = None
    due: float = _FIRST_FIT

    def propose(self, solver, turn):
        if not self.losses:
            return Move(self, rueless.Mixture([solver.uninformed()]))
        inputs = self._inputs(turn)
        forecast = self.losses[-1] if self.model is None else self.model.predict(inputs, num_threads=1)
        return Move(self, rueless.Mixture([solver(self.setting.cone.project(forecast))]), inputs)

    def learn(self, feedback):
        cases = self.cases if feedback.memo is None else (*self.cases, (feedback.memo, feedback.losses))
        learner = replace(self, losses=(*self.losses, feedback.losses), cases=cases)
        if len(cases) < self.due:
            return learner
        data = lightgbm.Dataset(*map(np.concatenate, zip(*cases, strict=True)))
        model = lightgbm.train({"verbosity": -1, "num_threads": 1, "deterministic": True}, data)
        return replace(learner, model=model, due=_GROWTH * len(cases))

    def _inputs(self, turn):
        dim, period = self.setting.dim, self.setting.period

        def lag(rounds):
            return self.losses[-rounds] if len(self.losses) >= rounds else np.nan

        columns = [*map(lag, range(1, _LAGS + 1)), np.mean(self.losses[-_AVERAGED:], axis=0), np.arange(dim)]
        columns += [turn.round % period, lag(period)] if period else []
        columns += (turn.inputs.features or {}).values()
        return np.column_stack(np.broadcast_arrays(*columns))
