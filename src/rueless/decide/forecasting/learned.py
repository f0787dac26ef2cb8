"""The forecaster ``auto``: ridge regressions and boosted trees, which correct a blend of running means."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.evolve import evolve
from rueless.decide.forecasting import quick
from rueless.decide.forecasting.blend import AVERAGE, BlendedMeans
from rueless.decide.forecasting.choice import MOST_LEARNED_ITEMS
from rueless.decide.forecasting.columns import Columns, named
from rueless.decide.forecasting.corrected import CorrectedByFeatures
from rueless.decide.forecasting.features import FeatureHistory
from rueless.decide.forecasting.forecaster import Forecaster
from rueless.decide.forecasting.prediction import Prediction
from rueless.decide.forecasting.predictors import MOST_SCALES, Base, predictors, ranks_of
from rueless.decide.forecasting.recent import Edges, RecentLosses
from rueless.decide.forecasting.reversal import ReversalWatch
from rueless.decide.forecasting.ridge import FadingRidge
from rueless.decide.forecasting.stack import Stack
from rueless.decide.forecasting.trees import Trees
from rueless.decide.learner import Feedback, Setting, Turn
from rueless.decide.widening import Widening, padded

_POOLED_MEMORY, _BY_ITEM_MEMORY, _UNIT_ROUNDS = 0.997, 0.999, 1_000
# The penalties of each item's own ridge, in rounds for each of its inputs.
_STRENGTHS = np.array([[0.3], [3.0], [30.0]])
# In the ridges, an error of more than so many scales counts by its size, not its square.
_OUTLIER = 4.0
# An item's errors count by its scale, but at most so many times as much as the usual item's.
_MOST_WEIGHT = 5.0
# A plain mean must lead by so many standard errors to take over. With less, luck often gave it the lead for good.
_MARGIN = 2.0


def start(setting: Setting) -> Forecaster:
    if setting.feedback != "full" or setting.dim > MOST_LEARNED_ITEMS:
        return CorrectedByFeatures.around(quick.start(setting), setting)
    return Learned.start(setting)


class _AtAsk(NamedTuple):
    """Each model's inputs as they stood at the ask, so that a late tell is fitted on those, and its forecast."""

    base: Base
    pooled: Columns
    by_item: Columns
    trees: Columns
    forecasts: Floats


@dataclass(frozen=True, eq=False)
class Learned(Forecaster, Widening):
    """Forecasts by a weighted mean of ridge regressions and boosted trees, each of which corrects a base forecast.

    No model is best on all costs: trees win on latencies, and linear models on prices.

    Attributes:
        sign: 1 for costs and -1 for payoffs.
        means: Gives the base forecast, which every model corrects.
        pooled: One ridge for all items, on each item's own past and features.
        by_item: A ridge for each item, on what is known of the whole round. It corrects the pooled one.
        unit: The long-run mean of the items' common scale; 0 until a loss has changed.
    """

    sign: int
    edges: Edges | None
    means: BlendedMeans
    recent: RecentLosses
    features: FeatureHistory
    pooled: FadingRidge
    by_item: FadingRidge
    trees: Trees
    stack: Stack
    unit: float = 0.0
    reversal: ReversalWatch = field(default_factory=ReversalWatch)

    @classmethod
    def start(cls, setting: Setting) -> Self:
        return cls(
            sign=1 if setting.sense == "min" else -1,
            edges=Edges.among(setting.items),
            means=BlendedMeans.start(setting),
            recent=RecentLosses.empty(setting.dim),
            features=FeatureHistory(setting.dim),
            pooled=FadingRidge.unfitted(_POOLED_MEMORY, 1, 1),
            by_item=FadingRidge.unfitted(_BY_ITEM_MEMORY, setting.dim, len(_STRENGTHS)),
            trees=Trees.unfitted(None if isinstance(setting.forecaster, str) else setting.forecaster, setting.seed),
            stack=Stack.unfitted(4 + len(_STRENGTHS)),
        )

    def predict(self, turn: Turn) -> Prediction | None:
        if (blended := self.means.predict(turn)) is None or blended.estimates is None:
            return None
        mean, asked, scales = blended.mean, None, self.recent.scales()[0]
        if self.unit:
            # Costs that have stood still for long would otherwise leave no scale to divide by.
            scales = np.maximum(scales, 1e-6 * self.unit)
            asked = self._forecasts(Base(mean, blended.estimates, scales, self.unit, ranks=ranks_of(mean)), turn)
            mean = mean + scales * (self.stack.weights @ asked.forecasts)
        return blended._replace(mean=mean, rivals=(blended.mean,), memo=(blended, asked), margin=_MARGIN)

    def update(self, feedback: Feedback, prediction: Prediction | None) -> Self:
        losses, (blended, asked) = feedback.itemised, prediction.memo if prediction else (None, None)
        recent = self.recent.plus(feedback.round, losses, blended and blended.mean, feedback.first_seen)
        common, unit, importance = recent.scales()[1], self.unit, feedback.importance
        learned = self if asked is None or importance is None else self._fitted(asked, losses, importance)
        if asked is not None and prediction is not None and feedback.inputs.features:
            plain, corrected = (asked.base.in_scales(losses - each) for each in (asked.base.mean, prediction.mean))
            reversal = self.reversal.after(plain, corrected)
            learned = self._unlearnt() if reversal.has_reversed else evolve(learned, reversal=reversal)
        return evolve(
            learned,
            means=self.means.update(feedback, blended),
            recent=recent,
            features=self.features.plus(feedback.round, feedback.inputs.features, feedback.phases),
            unit=unit + (min(common, 10 * unit) - unit) / min(recent.seen, _UNIT_ROUNDS) if unit > 1e-140 else common,
        )

    def widened(self, setting: Setting) -> Self:
        dim, by_item = setting.dim, self.by_item
        return evolve(
            self,
            edges=Edges.among(setting.items),
            means=self.means.widened(setting),
            recent=self.recent.widened(dim),
            features=self.features.widened(dim),
            by_item=evolve(
                by_item, moments=padded(by_item.moments, dim, 0.0), weights=padded(by_item.weights, dim, 0.0)
            ),
        )

    def _unlearnt(self) -> Self:
        """With all its models as they were at the start. Old cases would outweigh the new for hundreds of rounds."""
        return evolve(
            self,
            pooled=FadingRidge.unfitted(_POOLED_MEMORY, 1, 1),
            by_item=FadingRidge.unfitted(_BY_ITEM_MEMORY, self.features.dim, len(_STRENGTHS)),
            trees=Trees.unfitted(self.trees.regressor, self.trees.sample.seed),
            stack=Stack.unfitted(self.stack.weights.size),
            reversal=ReversalWatch(),
        )

    def _forecasts(self, base: Base, turn: Turn) -> _AtAsk:
        inputs = predictors(base, self.recent, self.edges, turn.phases)
        if turn.inputs.features:
            inputs = inputs.with_features(self.features.inputs(turn.inputs.features, turn.phases), base, self.sign)
        pooled = np.clip(self.pooled.predict(inputs.linear)[0, :, 0], -MOST_SCALES, MOST_SCALES)
        across = inputs.across_items(base, self.recent, pooled)
        by_item = pooled + np.clip(self.by_item.predict(across)[:, 0], -MOST_SCALES, MOST_SCALES)
        cases = inputs.for_trees(named({"pooled ridge": pooled, "own ridge": by_item[1]}))
        forecasts = [np.zeros(pooled.size), pooled, *by_item, self.trees.predict(cases), inputs.past.values[AVERAGE]]
        return _AtAsk(base, pooled=inputs.linear, by_item=across, trees=cases, forecasts=np.array(forecasts))

    def _fitted(self, asked: _AtAsk, losses: Floats, importance: Floats) -> Self:
        base = asked.base
        targets, sizes = base.in_scales(losses - base.mean), np.minimum(base.scales / base.unit, _MOST_WEIGHT)
        # In a graph, few edges are ever in question: the cheap ones, and those lately played.
        relevance = 1.0 if self.edges is None else 0.05 + np.exp(-5 * base.ranks)
        weights, left = sizes * (relevance + importance), targets - asked.forecasts[1]
        damped = weights * _OUTLIER / np.maximum(np.abs(left), _OUTLIER)
        pooled = self.pooled.plus(asked.pooled, targets[:, None], damped / losses.size)
        by_item = self.by_item.plus(asked.by_item, np.clip(left, -_OUTLIER, _OUTLIER)[None], np.ones(1))
        errors, shares = (asked.forecasts - targets) * sizes, importance / (sizes * importance.sum())
        if self.edges is None:
            # An error that all items share seldom changes a decision.
            errors -= (errors @ shares / shares.sum())[:, None]
        return evolve(
            self,
            pooled=pooled.solved(np.array([[1 + 100 / losses.size]])) if pooled.is_due else pooled,
            by_item=by_item.solved(_STRENGTHS * len(by_item.names)) if by_item.is_due else by_item,
            trees=self.trees.plus(asked.trees, targets, weights),
            stack=self.stack.plus(errors, shares),
        )
