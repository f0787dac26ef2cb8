"""The comparison with the user's own rule, as it stands after each tell."""

import math
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.evolve import evolve
from rueless.decide.asks import OpenAsk, Sides
from rueless.decide.fees import fee_between
from rueless.decide.learner import Feedback, Setting
from rueless.decide.versus.estimates import Calibration, by_items, by_totals
from rueless.decide.versus.hedge import RuleHedge
from rueless.decide.versus.result import LEVEL, VersusCurrent
from rueless.decide.versus.sequence import UNBOUNDED, Savings, squared_margin

# Under partial feedback, a side's noise is unknown until it has been played so often where the two differed.
_LEAST_PLAYED = 5
# Two rules that have never differed may yet do so.
_LEAST_ALIKE = 30
_RECENT = 40
_UNIT_MEMORY = 0.8
_MOST_AHEAD, _MOST_POINTS = 100_000, 64


class SavingSoFar(NamedTuple):
    """The amount saved in so many rounds, and the ends of its interval."""

    rounds: int
    amount: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Comparison:
    """What the rounds that came with the user's own decision have shown.

    Attributes:
        followed: How many of the compared rounds were decided by the user's rule.
        tried: How often the policy's decision, and how often the rule's, was played where the two differed.
        own: Under full feedback, what the policy's own decisions would have saved.
        recent: The latest of those or, under partial feedback, of the estimates.
        overridden: How many rounds were overridden, and ``left_out`` how many were not compared for any reason.
        course: The saving after some of the rounds, evenly spaced.
        unit: A fading mean of the loss of one unit played. It serves as the forecast where the policy made none.
    """

    hedge: RuleHedge = field(default_factory=RuleHedge)
    savings: Savings = field(default_factory=Savings)
    calibration: Calibration = field(default_factory=Calibration)
    followed: int = 0
    tried: tuple[int, int] = (0, 0)
    own: Savings = field(default_factory=Savings)
    recent: tuple[float, ...] = ()
    overridden: int = 0
    left_out: int = 0
    unit: float | None = None
    course: tuple[SavingSoFar, ...] = ()

    def told(self, ask: OpenAsk, feedback: Feedback, setting: Setting, *, is_fair: bool) -> Self:
        """The comparison after a tell. A round is not fair if its costs were known beforehand, or are stand-ins."""
        if (sides := ask.sides) is None:
            return self
        # Whoever buys 60 litres from the supplier that was chosen has followed the decision, which is for one.
        quantity = 1.0 if ask.override is None else ask.override.times(ask.drawn)
        if quantity and quantity != 1:
            feedback = evolve(feedback, total=feedback.total / quantity)
        is_overridden = quantity is None
        if setting.feedback == "full":
            comparison = self._observed(ask, sides, feedback.itemised, setting.fees, is_fair=is_fair)
        elif not sides.assignment.chance:
            return self
        elif is_overridden or not is_fair:
            # An override is not drawn at random, and hides what the decision would have cost.
            comparison = evolve(self, left_out=self.left_out + 1)
        else:
            comparison = self._estimated(ask, sides, feedback, setting)
        comparison = evolve(comparison, overridden=self.overridden + int(is_overridden))
        rounds = comparison.savings.rounds
        if rounds > self.savings.rounds and not rounds % (step := 1 << (rounds // _MOST_POINTS).bit_length()):
            kept = tuple(each for each in comparison.savings_so_far(setting) if not each.rounds % step)
            comparison = evolve(comparison, course=kept)
        return comparison

    def savings_so_far(self, setting: Setting) -> list[SavingSoFar]:
        """The `course`, up to the latest round."""
        if (now := self.result(setting)) is None:
            return []
        earlier = [each for each in self.course if each.rounds < now.rounds]
        return [*earlier, SavingSoFar(now.rounds, now.amount, *now.amount_interval)]

    def result(self, setting: Setting) -> VersusCurrent | None:
        if not self.savings.rounds:
            return None
        is_full, first = setting.feedback == "full", self._first_interval(setting)
        savings = self.savings if is_full else self._calibrated(setting.trial)
        # Under full feedback, a better rule is followed, so that only the policy's own decisions show how much better.
        own = self.own if is_full else savings
        # In a trial, the draw makes each round's error independent of the earlier ones.
        interval, amounts = _intervals(savings, savings.persistence if is_full else 1.0, first)
        own_interval, own_amounts = _intervals(own, persistence := own.persistence if is_full else 1.0, first)
        verdict = "level" if max(map(abs, own_interval)) <= LEVEL else "open"
        if amounts[0] > 0 or own_amounts[1] < 0:
            verdict = "better" if amounts[0] > 0 else "worse"
        saved, base = (savings.rounds * savings.means).tolist()
        return VersusCurrent(
            saving=saved / abs(base) if base else None,
            interval=interval,
            rounds=savings.rounds,
            amount=saved,
            amount_interval=amounts,
            followed=self.followed,
            overridden=self.overridden,
            left_out=self.left_out,
            verdict=verdict,
            rounds_needed=_rounds_needed(own, first, persistence) if verdict == "open" else 0,
            own_saving=own.rounds * float(own.means[0]) if is_full else None,
        )

    def is_behind(self, setting: Setting) -> bool:
        """Whether the verdict is against rueless, and the latest rounds do not say otherwise."""
        return sum(self.recent) < 0 and (result := self.result(setting)) is not None and result.verdict == "worse"

    def _observed(self, ask: OpenAsk, sides: Sides, losses: Floats, fees: Floats | None, *, is_fair: bool) -> Self:
        own_fee, current_fee = ask.fees_apart(fees)
        base = sides.current.dot(losses) + current_fee
        excess = _beyond(float(losses @ sides.own_mixture.mean) + own_fee, base)
        hedge = self.hedge if sides.assignment.is_blind else self.hedge.after(excess, sides.assignment.chance)
        if not is_fair:
            return evolve(self, hedge=hedge, left_out=self.left_out + 1)
        decided = ask.drawn.dot(losses) + fee_between(ask.previous and ask.previous.decision, ask.drawn, fees).realized
        own = 0.0 if sides.assignment.is_blind else -excess
        comparison = self._plus(sides, _beyond(base, decided), base)
        return evolve(comparison, hedge=hedge, own=self.own.plus(own, base), recent=(*self.recent[1 - _RECENT :], own))

    def _estimated(self, ask: OpenAsk, sides: Sides, feedback: Feedback, setting: Setting) -> Self:
        unit = self.unit
        if units := float(np.abs(ask.drawn.amounts).sum()):
            latest = feedback.total / units
            unit = latest if unit is None else _UNIT_MEMORY * unit + (1 - _UNIT_MEMORY) * latest
        # Only the very first round has no earlier one to go by.
        usual = (unit or 0.0) if self.unit is None else self.unit
        forecast = np.full(setting.dim, usual) if ask.expected is None else ask.expected.losses
        if feedback.losses is None:
            estimate = by_totals(sides, feedback.total, forecast)
        else:
            estimate = by_items(sides, feedback.losses, forecast)
        own, base = (estimate.losses + ask.fees_apart(setting.fees)).tolist()
        comparison = self._plus(sides, _beyond(base, own), base, *estimate.controls.flat)
        recent = (*self.recent[1 - _RECENT :], comparison.savings.last)
        return evolve(comparison, calibration=self.calibration.plus(estimate), recent=recent, unit=unit)

    def _calibrated(self, trial: float) -> Savings:
        """The savings as they would have been estimated with each side's forecasts calibrated on all its rounds."""
        own, current = self.calibration.slopes(self.savings.rounds)
        factors = np.array([[1, 0, *-own, *current], [0, 1, 0, 0, *current]])
        inflation = 1.0
        for count, chance in zip(self.tried, (1 - trial, trial), strict=True):
            if count >= _LEAST_PLAYED:
                # Two slopes were fitted to these rounds, and a side that came up too rarely is known less well.
                shortfall = max(chance * sum(self.tried) / count, 1.0)
                inflation = max(inflation, shortfall**2 * count / (count - 2))
        return self.savings.combined(factors, inflation)

    def _plus(self, sides: Sides, saving: float, base: float, *terms: float) -> Self:
        is_current, (own, current) = sides.assignment.is_current, self.tried
        if not sides.agree:
            own, current = (own, current + 1) if is_current else (own + 1, current)
        followed = self.followed + int(is_current)
        return evolve(self, savings=self.savings.plus(saving, base, *terms), followed=followed, tried=(own, current))

    def _first_interval(self, setting: Setting) -> float:
        """About how many rounds it takes until both sides have been tried often enough for an interval."""
        rounds, chances = self.savings.rounds, (1 - setting.trial, setting.trial)
        if not any(self.tried):
            return _LEAST_ALIKE
        if setting.feedback == "full":
            return 0.0
        waits = [(_LEAST_PLAYED - count) / chance for count, chance in zip(self.tried, chances, strict=True)]
        return rounds + max(waits) * rounds / sum(self.tried)


def _intervals(savings: Savings, persistence: float, first: float) -> tuple[tuple[float, float], tuple[float, float]]:
    """For the share and for the amount. There are none before the ``first`` round that may have one."""
    if savings.rounds < first:
        return UNBOUNDED, UNBOUNDED
    return savings.share_interval(persistence), savings.total_interval(persistence)


def _rounds_needed(savings: Savings, first: float, persistence: float) -> int | None:
    """How many more rounds like those so far would bring a verdict. None if no likely number would."""
    saving, base = np.abs(savings.means).tolist()
    margin, least = max(saving, LEVEL * base - saving), max(math.ceil(first) - savings.rounds, 1)

    def is_enough(more: int) -> bool:
        factor = squared_margin(savings.rounds + more, persistence)
        return math.isfinite(factor) and factor * savings.variance <= margin**2

    more = least + bisect_left(range(least, _MOST_AHEAD + 1), True, key=is_enough)
    return int(float(f"{more:.2g}")) if more <= _MOST_AHEAD else None


def _beyond(loss: float, other: float) -> float:
    """Equal decisions must tie exactly, however their sums were rounded."""
    return loss - other if abs(loss - other) > 1e-12 * max(abs(loss), abs(other)) else 0.0
