"""Hints under ``used`` feedback: each cost is taken to be its hint times a ratio, which is learnt.

An item that has not been seen then costs its hint times the ratio that the others share, and exploring need only cover
the spread of the ratios. Without this, every unseen item would look as cheap as those that were played.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from rueless.core.arrays import Flags, Floats
from rueless.core.evolve import evolve
from rueless.decide.forecasting.forecaster import Forecaster
from rueless.decide.forecasting.kalman_items import ItemKalman
from rueless.decide.forecasting.prediction import Prediction
from rueless.decide.learner import Feedback, Setting, Turn
from rueless.decide.widening import Widening, padded, widened

_MEMORY = 0.99
# The start's share counts as much as so many squared errors.
_PRIOR_WEIGHT = 4.0
# How far ratios are taken to differ while they have not been seen to. It shrinks with each round in which they do not.
_GUESSED_SPREAD = 0.1
# Where the hints have one sign, the scale is logarithmic down to this share of their mean.
_LOG_FLOOR = 0.01
_MOST_LOG, _MOST_ERROR = 300.0, 30.0


class LogScale(NamedTuple):
    """A logarithm for large values that is straight near 0, so that it also serves where costs change sign."""

    unit: float

    def of(self, values: Floats) -> Floats:
        return np.arcsinh(values / self.unit)

    def back(self, logs: Floats) -> Floats:
        return self.unit * np.sinh(np.clip(logs, -_MOST_LOG, _MOST_LOG))


@dataclass(frozen=True)
class Share:
    """How far to go from our own forecast to the hinted one, by a regression that starts at ``prior``.

    The other fields are fading sums: of the squared distances between the two, of their products with our own errors,
    of our squared errors, and of the observations.
    """

    prior: float
    distances: float = 0.0
    agreement: float = 0.0
    errors: float = 0.0
    count: float = 0.0

    @property
    def value(self) -> float:
        if not self.distances:
            return self.prior
        left = max(self.errors - self.agreement**2 / self.distances, 0.0) / max(self.count - 1, 1e-3)
        weight = _PRIOR_WEIGHT * (left if self.count > 1 else self.errors)
        return min(max((self.agreement + weight * self.prior) / (self.distances + weight), 0.0), 1.0)

    def after(self, distances: Floats, errors: Floats) -> Self:
        if not errors.size:
            return self
        return replace(
            self,
            distances=_MEMORY * self.distances + float(distances @ distances),
            agreement=_MEMORY * self.agreement + float(distances @ errors),
            errors=_MEMORY * self.errors + float(errors @ errors),
            count=_MEMORY * self.count + errors.size,
        )


class _Start(NamedTuple):
    """The scales of the losses and of the hints, as the first round with both showed them."""

    losses: LogScale
    hints: LogScale


class _AtAsk(NamedTuple):
    """Our own prediction, the hint, and the mean that the hint led to, with which items were new."""

    own: Prediction
    hint: Floats | None
    hinted: Floats | None = None
    is_new: Flags | None = None


@dataclass(frozen=True, eq=False)
class HintRatios(Forecaster, Widening):
    """Follows the hinted forecast at first, and our own as far as that proves better.

    Attributes:
        ratios: Forecasts the logarithm of each cost over its hint.
        on_new: The share for items that have never been seen, and ``on_seen`` that for the others. They are learnt
            apart, since the items in use say little of the rest.
    """

    own: Forecaster
    is_seen: Flags
    start: _Start | None = None
    ratios: ItemKalman | None = None
    on_new: Share = Share(1.0)
    on_seen: Share = Share(1.0)
    rounds: int = 0

    @classmethod
    def around(cls, own: Forecaster, setting: Setting) -> Self:
        return cls(own, np.zeros(setting.dim, dtype=bool))

    def predict(self, turn: Turn) -> Prediction | None:
        if (own := self.own.predict(turn)) is None:
            return None
        ratios = None if turn.hint is None or self.ratios is None else self.ratios.predict(turn)
        if ratios is None or turn.hint is None or self.ratios is None or self.start is None:
            return own._replace(memo=_AtAsk(own, turn.hint))
        optimistic = ratios.optimistic if self.ratios.fit.mass else None
        if optimistic is None:
            optimistic = ratios.mean - ~self.is_seen * _GUESSED_SPREAD / self.rounds
        ours = np.array([own.mean, own.mean if own.optimistic is None else own.optimistic])
        hinted = self.start.losses.back(self.start.hints.of(turn.hint) + np.array([ratios.mean, optimistic]))
        shares = np.where(self.is_seen, self.on_seen.value, self.on_new.value)
        mean, optimistic = np.where(np.isnan(turn.hint), ours, (1 - shares) * ours + shares * hinted)
        return Prediction(mean, optimistic, memo=_AtAsk(own, turn.hint, hinted[0], ~self.is_seen))

    def update(self, feedback: Feedback, prediction: Prediction | None) -> Self:
        asked: _AtAsk | None = prediction.memo if prediction else None
        losses, hint = feedback.itemised, feedback.hint
        own = self.own.update(feedback, asked.own if asked else None)
        updated = evolve(self, own=own, is_seen=self.is_seen | ~np.isnan(losses))
        if hint is None or not (is_paired := ~np.isnan(losses + hint)).any():
            return updated
        if (start := self.start or _start(losses[is_paired], hint, is_paired)) is None:
            return updated
        logs, on_new, on_seen = start.losses.of(losses), self.on_new, self.on_seen
        if self.start is None:
            # What was learnt before the first hint must be beaten before the hints are followed.
            on_seen = Share(float(not self.is_seen.any()))
        if asked is not None and asked.hinted is not None and asked.is_new is not None:
            # Judged by logarithms, a forecast that overlooks rare high costs would win.
            sizes = np.abs(asked.hinted) + np.abs(asked.own.mean) + start.losses.unit
            distances = (asked.hinted - asked.own.mean) / sizes
            errors = np.clip(losses - asked.own.mean, -_MOST_ERROR * sizes, _MOST_ERROR * sizes) / sizes
            new, seen = is_paired & asked.is_new, is_paired & ~asked.is_new
            on_new, on_seen = on_new.after(distances[new], errors[new]), on_seen.after(distances[seen], errors[seen])
        ratios = self.ratios or ItemKalman.unseen(losses.size, is_cost=False, has_cycle=False)
        ratios = ratios.update(evolve(feedback, losses=logs - start.hints.of(hint)), None)
        return evolve(updated, start=start, ratios=ratios, on_new=on_new, on_seen=on_seen, rounds=self.rounds + 1)

    def widened(self, setting: Setting) -> Self:
        ratios, is_seen = self.ratios and self.ratios.widened(setting), padded(self.is_seen, setting.dim, False)
        return evolve(self, own=widened(self.own, setting), ratios=ratios, is_seen=is_seen)


def _start(losses: Floats, hint: Floats, is_paired: Flags) -> _Start | None:
    """None while the losses or their hints are all 0."""
    sizes = float(np.abs(losses).sum()), float(np.abs(hint[is_paired]).sum())
    if min(sizes) < 1e-140:
        return None
    has_one_sign = np.nanmin(hint) >= 0 or np.nanmax(hint) <= 0
    unit = float(np.nanmedian(np.abs(hint[hint != 0]))) * (_LOG_FLOOR if has_one_sign else 1.0)
    return _Start(LogScale(unit * (sizes[0] / sizes[1])), LogScale(unit))
