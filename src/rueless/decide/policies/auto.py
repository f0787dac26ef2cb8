"""The default deciding policy."""

from dataclasses import dataclass

from rueless.decide.learner import Learner, Policy, Setting
from rueless.decide.options import FEEDBACKS
from rueless.decide.policies.forecast import Forecast, ForecastThenSolve
from rueless.decide.policies.hedge import Hedge
from rueless.decide.policies.mirror import Mirror, mirror_descent
from rueless.decide.policies.recovery import Recovering
from rueless.decide.solving.solver import Solver


@dataclass(frozen=True)
class Auto(Policy):
    """The default policy, which mixes `Forecast` and `Mirror` by how well each has done.

    The forecast wins on ordinary costs, and mirror descent gives the regret bound.

    Under partial feedback, and with a solver that takes the forecast, it is `Forecast` alone, and has no guarantee.
    """

    name = "auto"
    feedbacks = FEEDBACKS
    takes_hints = takes_requests = doubts_wild_costs = True

    def start(self, setting: Setting, solver: Solver) -> Learner:
        if setting.feedback != "full" or solver.needs_fresh:
            return Forecast().start(setting, solver)
        # The prior spares short runs the price of trying mirror, and slows a needed switch only by a constant.
        learners = ForecastThenSolve.start(setting), mirror_descent(setting, Mirror())
        return Recovering.around(Hedge(learners, prior=(0.95, 0.05), deficits=(0.0, 0.0)))
