"""Features for the forecasters that take none themselves: those of partial feedback, and of very many items."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.evolve import evolve
from rueless.decide.forecasting.choice import MOST_LEARNED_ITEMS
from rueless.decide.forecasting.columns import Columns, joined, named
from rueless.decide.forecasting.features import FeatureHistory
from rueless.decide.forecasting.forecaster import Forecaster
from rueless.decide.forecasting.hint_trust import HintTrust
from rueless.decide.forecasting.prediction import Prediction
from rueless.decide.forecasting.predictors import MOST_SCALES
from rueless.decide.forecasting.reversal import ReversalWatch
from rueless.decide.forecasting.ridge import FadingRidge
from rueless.decide.learner import Feedback, Setting, Turn
from rueless.decide.widening import Widening, widened

_MEMORY, _UNIT_ROUNDS = 0.998, 200
_PENALTY = np.array([[3.0]])
_OUTLIER = 4.0
# Up to so many inputs may be spent on giving each item its own response to the features of the whole round.
_MOST_BY_ITEM = 300


class _AtAsk(NamedTuple):
    inputs: Columns
    unit: float
    hint: Floats


@dataclass(frozen=True, eq=False)
class CorrectedByFeatures(Forecaster, Widening):
    """Regresses another forecaster's errors on the features, and follows the result as it would a hint.

    Attributes:
        sign: 1 for costs and -1 for payoffs.
        unit: The usual size of the other forecaster's error on one item; 0 until it has erred in a round with features.
    """

    own: Forecaster
    sign: int
    features: FeatureHistory
    ridge: FadingRidge
    trust: HintTrust
    unit: float = 0.0
    reversal: ReversalWatch = field(default_factory=ReversalWatch)

    @classmethod
    def around(cls, own: Forecaster, setting: Setting) -> Self:
        sign = 1 if setting.sense == "min" else -1
        return cls(
            own=own,
            sign=sign,
            features=FeatureHistory(setting.dim),
            ridge=FadingRidge.unfitted(_MEMORY, 1, 1),
            trust=HintTrust(),
        )

    def predict(self, turn: Turn) -> Prediction | None:
        if (own := self.own.predict(turn)) is None:
            return None
        if not (turn.inputs.features and self.unit):
            return own._replace(memo=(own, None))
        inputs = self._inputs(own.mean, turn)
        hint = own.mean + self.unit * np.clip(self.ridge.predict(inputs)[0, :, 0], -MOST_SCALES, MOST_SCALES)
        return self.trust.followed(own, hint)._replace(memo=(own, _AtAsk(inputs, self.unit, hint)))

    def update(self, feedback: Feedback, prediction: Prediction | None) -> Self:
        if prediction is None and feedback.mixture is None and feedback.inputs.features:
            prediction = self.predict(feedback.as_turn())
        own, asked = prediction.memo if prediction else (None, None)
        updated = evolve(self, own=self.own.update(feedback, own))
        if not feedback.inputs.features:
            return updated
        phases = feedback.phases if self.features.dim <= MOST_LEARNED_ITEMS else ()
        updated = evolve(updated, features=self.features.plus(feedback.round, feedback.inputs.features, phases))
        return updated if own is None else updated.fitted(own.mean, asked, feedback)

    def widened(self, setting: Setting) -> Self:
        return evolve(self, own=widened(self.own, setting), features=self.features.widened(setting.dim))

    def fitted(self, own: Floats, asked: _AtAsk | None, feedback: Feedback) -> Self:
        """Fit one more round, on the items that were seen or, under total feedback, on the mean of those played."""
        played, inputs = feedback.played, np.empty((0, own.size)) if asked is None else asked.inputs.values
        if feedback.losses is not None or played is None:
            seen = np.flatnonzero(~np.isnan(feedback.itemised))
            seen = seen[:: 1 + seen.size // MOST_LEARNED_ITEMS]
            cases, errors = inputs[:, seen], feedback.itemised[seen] - own[seen]
            corrections = 0.0 if asked is None else (asked.hint - own)[seen]
        else:
            amount = np.abs(played.amounts).sum() or 1.0
            cases = (inputs[:, played.used] @ played.amounts)[:, None] / amount
            errors = np.array([feedback.total - played.dot(own)]) / amount
            corrections = 0.0 if asked is None else played.dot(asked.hint - own) / amount
        if not errors.size or (size := float(np.abs(errors).mean())) <= 1e-9 * np.abs(own).mean() + 1e-140:
            return self
        if asked is None:
            return evolve(self, unit=self.unit or size)
        if (reversal := self.reversal.after(errors, errors - corrections)).has_reversed:
            return evolve(self, ridge=FadingRidge.unfitted(_MEMORY, 1, 1), trust=HintTrust(), reversal=ReversalWatch())
        targets = np.clip(errors / asked.unit, -MOST_SCALES, MOST_SCALES)
        weights = _OUTLIER / np.maximum(np.abs(targets), _OUTLIER) / targets.size
        ridge = self.ridge.plus(asked.inputs.holding(cases), targets[:, None], weights)
        return evolve(
            self,
            ridge=ridge.solved(_PENALTY) if ridge.is_due else ridge,
            trust=self.trust.judged(own, asked.hint, feedback),
            reversal=reversal,
            unit=self.unit + (min(size, 10 * self.unit) - self.unit) / min(1 + ridge.rounds, _UNIT_ROUNDS),
        )

    def _inputs(self, own: Floats, turn: Turn) -> Columns:
        given = self.features.inputs(turn.inputs.features, turn.phases if own.size <= MOST_LEARNED_ITEMS else ())
        # An item that has not been seen for long keeps an old forecast, which its features may belie.
        standing = np.clip((own - np.median(own)) / self.unit, -MOST_SCALES, MOST_SCALES)
        parts = [
            named({"constant": np.ones(own.size), "standing": standing}),
            given.as_costs(self.sign, own, self.unit),
            given.standings(),
            given.departures,
            given.categories,
        ]
        if len((shared := given.shared()).names) * own.size <= _MOST_BY_ITEM and shared.names:
            names = tuple(f"{name} on item {item}" for name in shared.names for item in range(own.size))
            parts.append(Columns(names, np.kron(shared.values, np.eye(own.size)).astype(float)))
        inputs = joined(parts)
        return inputs.holding(np.nan_to_num(inputs.values, copy=False))
