"""Whether items can be closed unasked, as the hour that a clock change skips is."""

import numpy as np

from rueless.core.arrays import Ints
from rueless.core.errors import InputError, SolverError
from rueless.decide.learner import Policy
from rueless.decide.solving.oracle import Oracle, loss_cone, loss_sign
from rueless.decide.solving.solver import Solver, SolverUsage
from rueless.decide.solving.variant import Variant


def can_close(oracle: Oracle, policy: Policy, items: Ints) -> bool:
    """Whether the policy serves such a round, and the solver avoids these items even at the least or the most cost.

    It takes up to three solver calls, which are not counted.
    """
    if not policy.takes_requests:
        return False
    solver = Solver(oracle, SolverUsage(), variant=Variant(oracle.dim, closed=items))
    try:
        for extreme in (-100.0, 0.0, 100.0):
            losses = np.full(oracle.dim, float(loss_sign(oracle)))
            losses[items] = extreme
            solver(loss_cone(oracle).project(losses))
    except (InputError, SolverError):
        return False
    return True
