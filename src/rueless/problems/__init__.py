"""Problems that come with a solver. Pass ``problem.oracle()`` to a `Decider` or a replay."""

from rueless.problems.choose import Choose
from rueless.problems.problem import Problem
from rueless.problems.round_trip import RoundTrip
from rueless.problems.steiner import Steiner

__all__ = ["Choose", "Problem", "RoundTrip", "Steiner"]
