"""The regret bound of mirror descent, summed as the run goes. ``docs/bound.md`` derives it."""

from dataclasses import dataclass, field, fields
from typing import ClassVar, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.evolve import evolve
from rueless.decide.geometry.maps import MirrorMap
from rueless.decide.solving.mixture import Point


@dataclass(frozen=True, eq=False, kw_only=True)
class Certificate:
    """The running sums that prove a bound on regret.

    For every z in α·K, with h the metric, the losses g that were stepped on satisfy

        Σ g·x − Σ g·z ≤ ½A − B·z + ½ Σ h·z² + stability + slack.

    Attributes:
        metric: h.
        pull: B, the sum of Δh·x over steps.
        learnt: Σ g.
        offset: ½A, half the sum of Δh·x² over steps and items.
        stability: The sum of ½ g²/h.
        slack: By how much the projections may have moved away from z, each at its own call's ratio.
        stepped_loss: Σ g·x, at the points stepped from.
        answered: Σ w·v over the projections' solver calls.
        floor: The same, each divided by its call's ratio: at most Σ w·z for every solution z.
        others: The certificates of the rounds with a request or closed items, by the key of their variant.
    """

    # Whether each call counts at its own ratio, or is taken to hold at the worst one.
    restates_calls: ClassVar[bool] = True

    metric: Floats | float = 0.0
    pull: Floats | float = 0.0
    learnt: Floats | float = 0.0
    offset: float = 0.0
    stability: float = 0.0
    slack: float = 0.0
    stepped_loss: float = 0.0
    answered: float = 0.0
    floor: float = 0.0
    others: dict[str, "Certificate"] = field(default_factory=dict)

    @classmethod
    def in_hindsight(cls, losses: Floats, answer: Point) -> Self | None:
        """The certificate of rounds that are over, from the solver's answer on their summed losses.

        That answer shows how little any solution can have lost, whatever was played. It takes the answer's ratio.
        """
        if answer.ratio is None:
            return None
        rounding = 1e-9 * float(np.abs(losses[answer.used]) @ np.abs(answer.amounts))
        return cls(learnt=losses, floor=answer.dot(losses) / answer.ratio, slack=rounding)

    def after_step(self, point: Floats, losses: Floats, metric: Floats) -> Self:
        shift = (metric - self.metric) * point
        stability = 0.5 * float(losses @ (losses / metric))
        return self._stepped(point, losses, metric, pull=shift, offset=0.5 * float(shift @ point), stability=stability)

    def after_projection(self, slack: float, answered: float, ratio: float | None) -> Self:
        return evolve(
            self,
            slack=self.slack + slack,
            answered=self.answered + answered,
            floor=self.floor + answered / (ratio or 1.0),
        )

    def __add__(self, other: Self) -> Self:
        """The certificate of two stretches of a run."""
        names = [each.name for each in fields(Certificate) if each.name != "others"]
        others = {key: self.of(key) + other.of(key) for key in {**self.others, **other.others}}
        return evolve(self, others=others, **{name: getattr(self, name) + getattr(other, name) for name in names})

    def of(self, variant: str) -> "Certificate":
        """The certificate of one variant's rounds. An empty one is true of any rounds, though it proves little."""
        return self.others.get(variant, Certificate()) if variant else self

    def lag(self, expected: float) -> float:
        """What the mixtures really played lost beyond the points stepped from: late tells, and the hedge."""
        return expected - self.stepped_loss

    def unplayed(self, charged: Floats) -> Floats:
        """The losses that were stepped on but not charged, such as observed rounds', less the reverse."""
        return self.learnt - charged

    def bound(
        self, expected: float, charged: Floats, *, ratio: float, radius: float | None, hindsight: Floats
    ) -> float:
        """A limit on ``expected`` less ``ratio`` times a solution's loss on the ``charged`` losses.

        It holds for every solution if ``radius`` is known, and otherwise for ``hindsight``.
        """
        pull = self.pull - self.unplayed(charged)
        if radius is None:
            distance = self._height(ratio * hindsight) - ratio * float(pull @ hindsight)
        else:
            distance = self._most_height(ratio * radius, charged.size) + ratio * radius * float(np.linalg.norm(pull))
        # Restates each call's slack at the worst ratio; zero where all calls had the same one.
        slack = self.slack + self.answered - ratio * self.floor
        return float(self.offset + distance + self.stability + slack + self.lag(expected))

    def _stepped(
        self, point: Floats, losses: Floats, metric: Floats | float, *, pull: Floats, offset: float, stability: float
    ) -> Self:
        return evolve(
            self,
            metric=metric,
            pull=self.pull + pull,
            learnt=self.learnt + losses,
            offset=self.offset + offset,
            stability=self.stability + stability,
            stepped_loss=self.stepped_loss + float(losses @ point),
        )

    def _height(self, point: Floats) -> float:
        return 0.5 * float((self.metric * point) @ point)

    def _most_height(self, radius: float, dim: int) -> float:
        return 0.5 * radius**2 * float(np.max(self.metric))


@dataclass(frozen=True, eq=False, kw_only=True)
class MapCertificate(Certificate):
    """The certificate of `MirrorFixed`, under any mirror map φ and with 1/η as the metric.

    With a fixed η it is Theorem 3.1's first form.
    """

    restates_calls = False

    geometry: MirrorMap

    def after_mirror_step(self, point: Floats, losses: Floats, rate: float, stepped: Floats) -> Self:
        growth, gradient = 1 / rate - float(self.metric), self.geometry.gradient(point)
        offset = growth * (float(gradient @ point) - self._rise(point))
        stability = self.geometry.divergence(point, stepped) / rate
        return self._stepped(point, losses, 1 / rate, pull=growth * gradient, offset=offset, stability=stability)

    def _rise(self, point: Floats) -> float:
        return self.geometry.value(point) - self.geometry.value(self.geometry.with_gradient(np.zeros(point.size)))

    def _height(self, point: Floats) -> float:
        return float(self.metric) * self._rise(point)

    def _most_height(self, radius: float, dim: int) -> float:
        return float(self.metric) * self.geometry.rise(radius, dim)
