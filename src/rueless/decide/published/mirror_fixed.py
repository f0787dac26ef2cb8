"""Algorithm 1 of the paper: online mirror descent over a projection-and-decomposition oracle."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.checks import instance_of, positive_number
from rueless.core.errors import InputError
from rueless.decide.bound.certificate import Certificate, MapCertificate
from rueless.decide.geometry.cones import Cone
from rueless.decide.geometry.maps import Euclidean, MirrorMap
from rueless.decide.learner import Feedback, Learner, Move, Setting, Turn, refusal
from rueless.decide.projection.cutting import CentreOfGravity, Projection, Task
from rueless.decide.published.assumptions import KnownConstants, LossBound, PublishedPolicy, unit_free
from rueless.decide.solving.mixture import Mixture
from rueless.decide.solving.solver import Solver


@dataclass(frozen=True)
class Step:
    """What a step rule may use to choose η.

    Attributes:
        number: Counts the steps, from 1. A round of zero losses takes none.
        horizon: T.
        loss_bound: L, which is at least this step's norm.
        rise: A, by how much the mirror map rises over the comparators.
        convexity: μ.
    """

    number: int
    horizon: int
    loss_bound: float
    rise: float
    convexity: float


def published_rate(step: Step) -> float:
    """η = sqrt(2μA/T)/L, from Theorem 3.1. Under the Euclidean map that is Corollary 3.2's αR/(L√T)."""
    return math.sqrt(2 * step.convexity * step.rise / step.horizon) / step.loss_bound


@dataclass(frozen=True, kw_only=True)
class MirrorFixed(PublishedPolicy):
    """Algorithm 1 as published. Given ``loss_bound``, regret is at most L·sqrt(2AT/μ) + LR (Theorem 3.1).

    That R covers the comparators too, so for costs it is α times the oracle's radius.

    It needs a horizon, a ratio, a radius, and a geometry that suits the oracle's domain. The reported bound
    holds for every step rule, and for every projection that meets the first condition of Definition 3.3.

    Args:
        geometry: The mirror map.
        projection: Algorithm 2 by `CentreOfGravity` or `Ellipsoid`, or your own `Projection`.
        step: The learning rate η, or a function from a `Step` to it. By default Theorem 3.1's.
        tolerance: The projection's ε. By default R/T.
        loss_bound: L, a limit on the Euclidean norm of a round's costs. A round past it is scaled down to it.
            By default the largest norm so far stands in, which the theorem does not cover.

    Example:
        >>> oracle = rueless.Oracle(lambda weights: np.eye(3)[weights.argmin()], dim=3, ratio=1, radius=1)
        >>> policy = MirrorFixed(geometry=rueless.research.Entropy(), loss_bound=1)
        >>> rueless.Decider(oracle, policy=policy, horizon=100).ask().vector.sum()
        np.float64(1.0)
    """

    name = "mirror-fixed"
    geometry: MirrorMap = field(default_factory=Euclidean)
    projection: Projection = field(default_factory=CentreOfGravity)
    step: float | Callable[[Step], float] | None = None
    tolerance: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        instance_of("geometry", self.geometry, MirrorMap)
        instance_of("projection", self.projection, Projection)
        if self.step is not None and not callable(self.step):
            positive_number("step", self.step)
        if self.tolerance is not None:
            positive_number("tolerance", self.tolerance)

    def start(self, setting: Setting, solver: Solver) -> Learner:
        game = self._game(setting, takes_cap=True)
        self._check_size(game.dim, self.projection.most_items, "'mirror', which has no such limit")
        if not self.geometry.suits(game.cone, game.dim):
            raise refusal(
                self,
                f"has no guarantee on this oracle's domain under {type(self.geometry).__name__}, as the two lack the "
                "paper's PNIP property",
                "If no cost is negative, set the domain to 'nonnegative'; or use 'mirror', which takes any",
            )
        return self._guarded(Descent.start(self, game, game.cone, game.outer_radius))


@dataclass(frozen=True, eq=False)
class Descent(Learner):
    """The state of Algorithm 1 between rounds.

    ``point`` is x while there is a ``mixture``. While there is none it is y, which waits for its projection.

    ``cone`` holds the losses, in the game's coordinates, and ``radius`` covers the oracle's vectors.
    """

    parts: MirrorFixed
    game: KnownConstants
    cone: Cone
    radius: float
    point: Floats
    scale: LossBound
    account: MapCertificate
    mixture: Mixture | None = None
    steps: int = 0

    @classmethod
    def start(cls, parts: MirrorFixed, game: KnownConstants, cone: Cone, radius: float) -> Self:
        return cls(
            parts=parts,
            game=game,
            cone=cone,
            radius=radius,
            point=parts.geometry.with_gradient(np.zeros(game.dim)),
            scale=LossBound(parts.loss_bound),
            account=MapCertificate(geometry=parts.geometry),
        )

    def propose(self, solver: Solver, turn: Turn) -> Move:
        if self.mixture is not None:
            return Move(self, self.mixture)
        parts, oracle = self.parts, self.game.oracle(solver)
        task = Task(
            solve=oracle,
            cone=self.cone,
            geometry=parts.geometry,
            tolerance=parts.tolerance or self.game.outer_radius / self.game.horizon,
            radius=self.radius,
            calls=solver.calls_left,
            random=turn.random,
        )
        projected = parts.projection.project(self.point.copy(), task)
        # A solution outside the map's domain would make the bound false; the map refuses it.
        for vector in projected.vectors:
            parts.geometry.value(vector)
        try:
            mixture = oracle.mixture(projected.vectors, projected.probabilities)
        except KeyError:
            raise InputError("A projection must return vectors just as task.solve gave them in that call.") from None
        return Move(replace(self, point=projected.point, mixture=mixture), mixture)

    def learn(self, feedback: Feedback) -> Self:
        geometry = self.parts.geometry
        if not (norm := float(np.linalg.norm(feedback.itemised))):
            return self
        scale = self.scale.after(norm)
        rate = self._rate(scale.value)
        gradient = geometry.gradient(self.point)
        point = geometry.with_gradient(gradient - unit_free(rate * feedback.itemised))
        # The account takes the step as made, which a map may have cut short.
        account = self.account.after_mirror_step(self.point, (gradient - geometry.gradient(point)) / rate, rate, point)
        return replace(self, point=point, scale=scale, account=account, mixture=None, steps=self.steps + 1)

    def _rate(self, loss_bound: float) -> float:
        game, geometry, rule = self.game, self.parts.geometry, self.parts.step or published_rate
        if not callable(rule):
            return rule * (self.parts.loss_bound or loss_bound) / loss_bound
        rise, convexity = geometry.rise(game.comparator_radius, game.dim), geometry.convexity(game.outer_radius)
        step = Step(number=self.steps + 1, horizon=game.horizon, loss_bound=loss_bound, rise=rise, convexity=convexity)
        return positive_number("The step rule's learning rate", rule(step))

    def regret_certificate(self) -> Certificate:
        return self.account

    def with_new_certificate(self) -> Self:
        return replace(self, account=MapCertificate(geometry=self.parts.geometry))
