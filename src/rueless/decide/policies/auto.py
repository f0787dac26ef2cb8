"""The default policy."""

from dataclasses import dataclass

from rueless.decide.learner import Learner, Policy, Setting
from rueless.decide.policies.forecast import Forecast
from rueless.decide.policies.hedge import Hedge
from rueless.decide.policies.mirror import Mirror


@dataclass(frozen=True)
class Auto(Policy):
    """A hedge between `Forecast`, which wins on ordinary costs, and `Mirror`, whose bound it keeps."""

    name = "auto"

    def start(self, setting: Setting) -> Learner:
        # The prior spares short runs the price of trying mirror, and slows a needed switch only by a constant.
        return Hedge.over([Forecast().start(setting), Mirror().start(setting)], prior=[0.95, 0.05])
