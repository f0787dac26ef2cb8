"""What the published algorithms assume known, and what stands in for L where it is not."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.checks import positive_number
from rueless.core.errors import SolverError
from rueless.decide.geometry.cones import Cone
from rueless.decide.learner import Feedback, Learner, Move, Policy, Setting, Turn, refusal
from rueless.decide.policies.recovery import Recovering
from rueless.decide.projection.extended_oracle import ExtendedOracle
from rueless.decide.solving.solver import Solver


@dataclass(frozen=True, eq=False)
class KnownConstants:
    """The constants of the problem that a published algorithm assumes known.

    ``basis``, where there is one, holds orthonormal rows in whose coordinates the learner works.
    """

    dim: int
    cone: Cone
    horizon: int
    ratio: float
    radius: float
    basis: Floats | None = None

    @property
    def comparator_radius(self) -> float:
        return self.ratio * self.radius

    @property
    def outer_radius(self) -> float:
        """The theorems' R, which covers both the solutions and the comparators."""
        return max(self.ratio, 1.0) * self.radius

    @property
    def extended_radius(self) -> float:
        """A radius that covers the extended oracle's vectors too."""
        return self.radius + self.outer_radius

    def oracle(self, solver: Solver) -> ExtendedOracle:
        return ExtendedOracle(solver, self.cone, radius=self.comparator_radius, basis=self.basis)


@dataclass(frozen=True)
class LossBound:
    """The limit L on the norm of a round's losses: the user's ``bound``, or else the largest norm so far.

    It is never below the latest round's own norm.
    """

    bound: float | None
    value: float = 0.0

    def after(self, norm: float) -> Self:
        return replace(self, value=max(norm, self.bound or self.value))


@dataclass(frozen=True, kw_only=True)
class PublishedPolicy(Policy):
    """The base of the published policies, which checks that the setting gives the constants that they assume known."""

    solves_on_directions = True
    loss_bound: float | None = None

    def __post_init__(self) -> None:
        if self.loss_bound is not None:
            positive_number("loss_bound", self.loss_bound)

    def _game(self, setting: Setting, *, takes_cap: bool = False) -> KnownConstants:
        instead = "'mirror'" if setting.feedback == "full" else "'auto'"
        if setting.ratio is None:
            raise refusal(self, "needs the solver's ratio", f"Give the oracle one, or use {instead}")
        if setting.radius is None:
            raise refusal(self, "needs the largest norm of a solution", f"Give the oracle a radius, or use {instead}")
        if setting.horizon is None:
            raise refusal(self, "needs the number of rounds", f"Give a horizon, or use {instead}")
        if setting.max_calls is not None and not takes_cap:
            raise refusal(self, "cannot keep to max_calls", f"Leave that out, or use {instead}")
        return KnownConstants(setting.dim, setting.cone, setting.horizon, setting.ratio, setting.radius)

    def _check_size(self, dim: int, most: float, instead: str = "'auto'") -> None:
        if dim > most:
            raise refusal(self, f"searches at most {most} dimensions, and this problem has {dim:,}", f"Use {instead}")

    def _guarded(self, learner: Learner) -> Learner:
        """The learner, made to recover from wild spells unless it has a bound: the largest norm never falls."""
        return learner if self.loss_bound else Recovering.around(learner)


@dataclass(frozen=True, eq=False)
class Normalised(Learner):
    """Divides the losses by L, for a learner whose parameters take L = 1."""

    learner: Learner
    scale: LossBound

    def propose(self, solver: Solver, turn: Turn) -> Move:
        move = self.learner.propose(solver, turn)
        return move._replace(learner=replace(self, learner=move.learner))

    def learn(self, feedback: Feedback) -> Self:
        if not (norm := float(np.linalg.norm(feedback.itemised))):
            return self
        scale = self.scale.after(norm)
        learner = self.learner.learn(Feedback(feedback.round, unit_free(feedback.itemised / scale.value)))
        return replace(self, learner=learner, scale=scale)


def contradiction() -> SolverError:
    return SolverError(
        "The solver's answers contradict each other: no solution fits them all. Check its sense, ratio and radius "
        "with rueless.testing.check_solver."
    )


def unit_free(values: Floats) -> Floats:
    """Drops the last digits, which depend on the unit of cost, and which a random walk would magnify."""
    fractions, exponents = np.frexp(values)
    return np.ldexp(fractions.astype(np.float32).astype(np.float64), exponents)
