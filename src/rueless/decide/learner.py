"""What a deciding policy must provide."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from rueless.core.arrays import Floats
from rueless.decide.certificate import Certificate
from rueless.decide.geometry.cones import Orthant
from rueless.decide.mixture import Mixture
from rueless.decide.solver import Solver


@dataclass(frozen=True)
class Setting:
    """What a policy knows before the first round."""

    dim: int
    cone: Orthant
    period: int | None


@dataclass(frozen=True, eq=False)
class Feedback:
    """One round's losses. Rounds may arrive late and in any order.

    ``played`` is False for a round that nobody asked about. ``memo`` is what the learner attached to
    its move in that round.
    """

    round: int
    losses: Floats
    played: bool
    memo: Any = None


class Move(NamedTuple):
    learner: "Learner"
    mixture: Mixture
    memo: Any = None


class Learner(ABC):
    """A policy's state: plain data that is never changed in place.

    Each method returns the next state, so a failure part way leaves the old one whole. Only `propose`
    may call the solver, so a tell cannot fail on the solver's account.
    """

    @abstractmethod
    def propose(self, solver: Solver, round: int) -> Move: ...

    @abstractmethod
    def learn(self, feedback: Feedback) -> "Learner": ...

    def certificate(self) -> Certificate | None:
        """The terms of the regret bound, for a learner that has one."""
        return None


class Policy(ABC):
    """A way to decide, with its options. One object can start any number of runs."""

    name: ClassVar[str]

    @abstractmethod
    def start(self, setting: Setting) -> Learner: ...
