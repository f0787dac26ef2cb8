"""The forecaster for ``used`` feedback, where only the played items' losses are seen."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.decide.forecasting.forecaster import Forecaster
from rueless.decide.forecasting.kalman import FilterScores, likeliest
from rueless.decide.forecasting.prediction import Prediction
from rueless.decide.geometry.cones import Orthant
from rueless.decide.learner import Feedback, Setting, Turn
from rueless.decide.rounds.calendar import Phase
from rueless.decide.widening import Widening, padded

# Variances are relative to that of the lasting part. The first filter is the one trusted at the start.
_PASSING_ROUNDS = (20.0, 4.0, 150.0)
_PASSING_AND_NOISE = ((0.5, 1.0), (0.05, 0.02), (0.05, 0.3), (0.03, 3.0), (0.5, 0.1), (3.0, 0.3), (3.0, 3.0))
_SEASONAL = (0.0, 0.3)
_OPTIMISM = 0.5
# Added to the age of the run, so that its first rounds do not fade at once.
_YOUTH = 50.0
# Past this many items only the first few filters run, to bound the memory.
_MOST_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class ItemKalman(Forecaster, Widening):
    """Kalman filters that take a loss as a common level, the item's lasting, passing and seasonal parts, and noise.

    Arrays have one row a filter and one column an item.

    Attributes:
        shapes: Each filter's passing time, and its passing, noise and seasonal variances.
        parts: As each item was last seen: the lasting and passing means, their variances and their covariance.
        seasons: For each phase seen, the seasonal means and variances.
        first: Each item's first loss, less the level; NaN until it is seen.
    """

    is_cost: bool
    shapes: Floats
    fit: FilterScores
    levels: Floats
    parts: Floats
    seasons: dict[tuple[int, int] | None, Floats]
    seen_at: Floats
    first: Floats

    @classmethod
    def start(cls, setting: Setting) -> Self:
        return cls.unseen(setting.dim, is_cost=setting.cone == Orthant(1), has_cycle=setting.period is not None)

    @classmethod
    def unseen(cls, dim: int, *, is_cost: bool, has_cycle: bool) -> Self:
        choices = product(_PASSING_AND_NOISE, _PASSING_ROUNDS, _SEASONAL if has_cycle else (0.0,))
        rows = [(rounds, *variances, seasonal) for variances, rounds, seasonal in choices]
        shapes = np.array(rows[: max(_MOST_CELLS // dim, 1)]).T[:, :, None]
        count = shapes.shape[1]
        parts = np.zeros((5, count, dim))
        parts[2], parts[3] = 1.0, shapes[1]
        never = np.full(dim, np.nan)
        fit = FilterScores.unscaled(count)
        return cls(
            is_cost=is_cost,
            shapes=shapes,
            fit=fit,
            levels=np.zeros((count, 1)),
            parts=parts,
            seasons={},
            seen_at=np.zeros(dim),
            first=never,
        )

    def predict(self, turn: Turn) -> Prediction | None:
        unseen = np.isnan(self.first)
        if unseen.all():
            return None
        best = likeliest(self.fit.scores)
        lasting, passing, *variances = _aged(self.parts[:, best], self.shapes[:, best], turn.round, self.seen_at)
        seasonal, seasonal_variance = self._season(turn.phases)[:, best]
        mean = self.levels[best] + lasting + passing + seasonal
        variance = np.maximum(variances[0] + variances[1] + 2 * variances[2] + seasonal_variance, 0.0)
        caution = np.sqrt(np.log(2 + turn.round))
        optimistic = self._lowered(mean, _OPTIMISM * caution * np.sqrt(self.fit.scales[best] * variance))
        if unseen.any():
            firsts = self.levels[best] + self.first[~unseen]
            margin = caution * (_spread(firsts) / np.sqrt(firsts.size))
            worth = self._lowered(np.array(_worth_a_try(firsts, turn.round)), margin)
            optimistic = np.where(unseen, np.minimum(optimistic, worth), optimistic)
        return Prediction(mean, optimistic)

    def update(self, feedback: Feedback, prediction: Prediction | None) -> Self:
        # Without a period, the first round shows by its time that the calendar has cycles to offer.
        if feedback.phases and not self.seasons:
            return self.unseen(self.first.size, is_cost=self.is_cost, has_cycle=True).filtered(feedback)
        return self.filtered(feedback)

    def widened(self, setting: Setting) -> Self:
        dim, (_, passing, _, seasonal) = setting.dim, self.shapes
        zero = np.zeros_like(passing)
        return replace(
            self,
            parts=padded(self.parts, dim, [zero, zero, zero + 1, passing, zero]),
            seasons={place: padded(season, dim, [zero, seasonal]) for place, season in self.seasons.items()},
            seen_at=padded(self.seen_at, dim, 0.0),
            first=padded(self.first, dim, np.nan),
        )

    def filtered(self, feedback: Feedback) -> Self:
        items = np.flatnonzero(~np.isnan(feedback.itemised))
        if not items.size:
            return self
        losses, is_new = feedback.itemised[items], np.isnan(self.first[items])
        noise, size, levels = self.shapes[2], float(np.abs(losses).max()), self.levels
        if np.isnan(self.first).all():
            levels = levels + losses.mean()

        lasting, passing, lasting_variance, passing_variance, both = _aged(
            self.parts[:, :, items], self.shapes, feedback.round, self.seen_at[items]
        )
        season = self._season(feedback.phases).copy()
        errors = losses - (levels + lasting + passing + season[0][:, items])
        variances = lasting_variance + passing_variance + 2 * both + season[1][:, items] + noise
        # The share of the errors that all items have in common goes to the level. One known item cannot show that
        # share: its ups and downs would move every other item too, and poor ones would be tried for ever.
        telling = np.where(is_new, 1.0, 1 - 1 / items.size)
        certainty = 1 + np.count_nonzero(~np.isnan(self.first)) + (1 / variances).sum(axis=1, keepdims=True)
        shift = (telling * errors / variances).sum(axis=1, keepdims=True) / certainty
        fit = self.fit.guessing(size).after(errors, variances, size)
        errors, levels = errors - shift, levels + shift

        gains = np.array([lasting_variance + both, passing_variance + both, season[1][:, items]]) / variances
        parts = self.parts.copy()
        parts[:, :, items] = (
            lasting + gains[0] * errors,
            passing + gains[1] * errors,
            lasting_variance - gains[0] ** 2 * variances,
            passing_variance - gains[1] ** 2 * variances,
            both - gains[0] * gains[1] * variances,
        )
        season[0][:, items] += gains[2] * errors
        season[1][:, items] *= 1 - gains[2]
        first = _with(self.first, items[is_new], losses[is_new] - levels[likeliest(fit.scores)])
        seen_at = _with(self.seen_at, items, np.maximum(self.seen_at[items], feedback.round))
        seasons = {**self.seasons, _place(feedback.phases): season}
        return replace(self, fit=fit, levels=levels, parts=parts, seasons=seasons, seen_at=seen_at, first=first)

    def _lowered(self, mean: Floats, bonus: Floats) -> Floats:
        if not self.is_cost:
            return mean - bonus
        # Costs have long upper tails. Subtracting the bonus would make every doubtful item free.
        positive = np.maximum(mean, 0.0)
        return positive * (positive / np.maximum(positive + bonus, 1e-300))

    def _season(self, phases: tuple[Phase, ...]) -> Floats:
        if (season := self.seasons.get(_place(phases))) is None:
            season = np.zeros((2, *self.parts.shape[1:]))
            season[1] = self.shapes[3]
        return season


def _place(phases: tuple[Phase, ...]) -> tuple[int, int] | None:
    return phases[0].place if phases else None


def _aged(parts: Floats, shapes: Floats, round: int, seen_at: Floats) -> tuple[Floats, ...]:
    """The items' means and variances in this round, from those in the rounds when they were last seen.

    While an item is unseen, each part falls back to 0, and its variance rises to that of an unknown item.

    The lasting part fades with the growth of the run, so that a poor item is tried again, ever more rarely.
    """
    ages = np.maximum(round - seen_at, 0.0)
    slow, fast = np.sqrt((seen_at + _YOUTH) / (seen_at + ages + _YOUTH)), np.exp(-ages / shapes[0])
    lasting, passing = 1 + slow**2 * (parts[2] - 1), shapes[1] + fast**2 * (parts[3] - shapes[1])
    return slow * parts[0], fast * parts[1], lasting, passing, slow * fast * parts[4]


def _worth_a_try(firsts: Floats, rounds: int) -> float:
    """The loss at which one try of an unknown item just pays, were there as many rounds to come as have gone.

    It is an expectile of the items' first losses, as a Gittins index is.
    """
    worth = float(firsts.mean())
    for _ in range(8):
        worth = float(np.average(firsts, weights=np.where(firsts < worth, 1.0 + rounds, 1.0)))
    return worth


def _spread(losses: Floats) -> float:
    """The standard deviation or, where the losses differ only by rounding, their size."""
    spread, size = float(losses.std()), abs(float(losses.mean()))
    return spread if spread > 1e-9 * size else size


def _with(array: Floats, positions: Ints, values: Floats) -> Floats:
    changed = array.copy()
    changed[positions] = values
    return changed
