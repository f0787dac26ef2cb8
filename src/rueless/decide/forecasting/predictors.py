"""The inputs from which the learned forecaster's models predict one round.

Every model predicts how far an item's loss will lie from the base forecast, in units of that item's scale. So the
inputs that are losses are measured in the same way, and one model can serve all items in any unit of cost.
"""

from typing import NamedTuple

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.forecasting.blend import LATEST, RECENT, SEASONAL, SLOW
from rueless.decide.forecasting.columns import Columns, joined, named, numbered
from rueless.decide.forecasting.features import FeatureInputs
from rueless.decide.forecasting.recent import Edges, RecentLosses
from rueless.decide.rounds.calendar import Phase

MOST_SCALES = 20.0
# Up to so many items, each is also regressed on all the others.
_MOST_CROSSED = 70
_HARMONICS = 2 * np.pi * np.arange(1, 4)


class Base(NamedTuple):
    """The forecast that the models correct, and the units in which they do so.

    Attributes:
        estimates: The running and seasonal means behind ``mean``.
        scales: The usual size of each item's change from one round to the next.
        unit: That of all items, over a long time.
        ranks: The share of the items that are forecast to be cheaper than each.
    """

    mean: Floats
    estimates: Floats
    scales: Floats
    unit: float
    ranks: Floats

    def in_scales(self, differences: Floats) -> Floats:
        return np.asarray(np.clip(differences / self.scales, -MOST_SCALES, MOST_SCALES))


class Predictors(NamedTuple):
    """One round's inputs.

    Attributes:
        past: What earlier losses suggest, in scales from the base.
        linear: Those and the features, for one linear model of all items.
        shared: What is the same for all items, with one column.
        context: What only the trees can use, such as an item's rank or a feature as it was given.
    """

    past: Columns
    linear: Columns
    shared: Columns
    context: Columns

    def with_features(self, given: FeatureInputs, base: Base, sign: int) -> "Predictors":
        as_costs = given.as_costs(sign, base.mean, base.scales)
        effects = joined([given.departures, given.categories])
        linear = joined([as_costs, effects.holding(effects.values * (base.unit / base.scales))])
        return self._replace(
            linear=joined([self.linear, linear.holding(np.nan_to_num(linear.values))]),
            shared=joined([self.shared, given.shared()]),
            context=joined([self.context, given.numbers, as_costs, effects]),
        )

    def across_items(self, base: Base, recent: RecentLosses, pooled: Floats) -> Columns:
        """The inputs of each item's own regression. All items have the same ones, so they share one Gram matrix."""
        if pooled.size > _MOST_CROSSED:
            return self.shared
        levels = self.past.values[[LATEST, SLOW, SEASONAL if len(base.estimates) > SEASONAL else RECENT]] - pooled
        changes = base.in_scales(recent.window[:, 0] - recent.window[:, 1])
        return joined([self.shared, numbered("item", np.arcsinh(np.append(levels, changes))[:, None])])

    def for_trees(self, forecasts: Columns) -> Columns:
        cases = joined([self.past, self.context, forecasts])
        return cases.holding(np.clip(cases.values, -1e30, 1e30).astype(np.float32))


def predictors(base: Base, recent: RecentLosses, edges: Edges | None, phases: tuple[Phase, ...]) -> Predictors:
    dim, (before, spacing) = base.mean.size, recent.steps()
    surprise = float(base.in_scales(recent.surprise).mean())
    middle = np.full(dim, base.mean[np.abs(base.ranks - 0.5).argmin()])
    others = named({"before the last change": before, "median item": middle})
    levels = joined([numbered("estimate", base.estimates), recent.levels(), others])
    moves = [named({"surprise": recent.surprise, "surprise of all": surprise * base.scales})]
    if edges is not None:
        moves += _neighbours(base, recent, edges)
    past = joined([levels.holding(levels.values - base.mean), *moves])
    past = past.holding(base.in_scales(past.values))
    shares = np.array([phase.share for phase in phases])
    angles = np.outer(shares, _HARMONICS).ravel()
    shared = [
        named({"constant": np.ones(1), "surprise of all": np.arcsinh([surprise])}),
        numbered("sine", np.sin(angles)[:, None]),
        numbered("cosine", np.cos(angles)[:, None]),
    ]
    sizes = {"base": base.mean / base.unit, "scale": base.scales / base.unit}
    context = [
        named({**sizes, "rank": base.ranks, "item": np.arange(dim, dtype=float)}),
        numbered("size of changes", recent.changes.values / base.scales),
        numbered("phase", np.repeat(shares[:, None], dim, axis=1)),
        spacing,
    ]
    linear = joined([past, named({"constant": np.ones(dim)})])
    return Predictors(past, linear, shared=joined(shared), context=joined(context))


def ranks_of(losses: Floats) -> Floats:
    """For each loss, the share that are smaller. Near ties share a rank, so the unit of cost decides nothing."""
    ordered = np.sort(losses)
    return np.asarray(np.searchsorted(ordered, losses - 1e-9 * np.abs(losses)) / losses.size)


def _neighbours(base: Base, recent: RecentLosses, edges: Edges) -> list[Columns]:
    """Inputs from each edge's neighbours, since trouble at a node shows on all its edges and on the way back."""
    latest, slow = recent.window[:, 0], base.estimates[SLOW]
    moves = np.array([recent.surprise, latest - recent.window[:, 1], latest - slow, recent.changes.values[0]])
    found = [numbered("ends", edges.at_ends(moves)), numbered("level of ends", edges.at_ends(latest[None]) - base.mean)]
    if (back := edges.opposite) is not None:
        levels = np.array([latest[back], base.mean[back], slow[back]]) - base.mean
        found.append(numbered("way back", np.vstack([levels, recent.surprise[back]])))
    return found
