"""The policy ``forecast`` under partial feedback, where an item must be played for its cost to be seen."""

from dataclasses import dataclass
from typing import Self, cast

import numpy as np

from rueless.core.arrays import Flags, Floats
from rueless.core.evolve import evolve
from rueless.decide.forecasting.forecaster import Forecaster
from rueless.decide.forecasting.hints import hinted_forecaster, opening
from rueless.decide.forecasting.prediction import Prediction
from rueless.decide.geometry.cones import Cone
from rueless.decide.learner import Feedback, Learner, Move, Setting, Turn
from rueless.decide.policies.recovery import Recovering
from rueless.decide.policies.switching import Switching
from rueless.decide.rounds.wild_costs import losses_by_item
from rueless.decide.solving.mixture import Mixture
from rueless.decide.solving.solver import Solver
from rueless.decide.widening import Widening, padded, widened

_PROHIBITIVE = 1000.0


@dataclass(frozen=True, eq=False)
class OptimisticForecast(Learner, Widening):
    """Solves on a forecast that favours the items of which little is known.

    Attributes:
        was_idle: Whether the last solution told was empty, and so showed nothing.
        surcharge: What to add to the forecast before solving. `ProhibitiveCosts` sets it for each round.
    """

    cone: Cone
    forecaster: Forecaster
    switching: Switching
    was_idle: bool = False
    surcharge: Floats | float = 0.0

    @classmethod
    def start(cls, setting: Setting) -> Self:
        return cls(setting.cone, hinted_forecaster(setting), Switching.start(setting))

    def predict(self, turn: Turn) -> Prediction | None:
        return self.forecaster.predict(turn)

    def propose(self, solver: Solver, turn: Turn) -> Move:
        if (prediction := self.forecaster.predict(turn)) is None:
            first = solver.eager() if self.was_idle else opening(solver, self.cone, turn.hint)
            return Move(evolve(self, switching=self.switching.holding(first, turn)), Mixture([first]))
        weights = prediction.mean if prediction.optimistic is None else prediction.optimistic
        switching, played, _ = self.switching.decided(solver, turn, weights + self.surcharge)
        return Move(evolve(self, switching=switching), Mixture([played]), prediction)

    def widened(self, setting: Setting) -> Self:
        return evolve(self, forecaster=widened(self.forecaster, setting), switching=self.switching.widened(setting))

    def learn(self, feedback: Feedback) -> Self:
        was_idle = feedback.played is not None and not feedback.played.used.size
        return evolve(self, forecaster=self.forecaster.update(feedback, feedback.memo), was_idle=was_idle)


@dataclass(frozen=True, eq=False)
class ProhibitiveCosts(Learner, Widening):
    """Avoids an item whose first cost is over 1,000 times the others', such as 1e6 typed for "unavailable".

    The rule for wild costs cannot do this, since it judges an item by its own earlier costs. Such a cost is kept from
    the forecaster, whose estimates it would swamp, and is added to the weights on which the solver is called. This
    stands outside `Recovering`, which would take the cost's absence for calm and try the item again. An item opens when
    it is seen in range, or when the range rises to meet it.

    Attributes:
        closed: Each closed item's loss, and 0 for the others.
        ordinary: The items that have been seen in range.
        peak: The largest loss in range.
    """

    learner: Recovering
    closed: Floats
    ordinary: Flags
    peak: float = 0.0

    @classmethod
    def start(cls, setting: Setting) -> Self:
        learner = Recovering.around(OptimisticForecast.start(setting))
        return cls(learner, closed=np.zeros(setting.dim), ordinary=np.zeros(setting.dim, dtype=bool))

    def predict(self, turn: Turn) -> Prediction | None:
        return self.learner.predict(turn)

    def propose(self, solver: Solver, turn: Turn) -> Move:
        optimistic = cast(OptimisticForecast, self.learner.learner)
        move = evolve(self.learner, learner=evolve(optimistic, surcharge=self.closed)).propose(solver, turn)
        return move._replace(learner=evolve(self, learner=cast(Recovering, move.learner)))

    def learn(self, feedback: Feedback) -> Self:
        losses = self._by_item(feedback)
        seen, sizes = ~np.isnan(losses), np.abs(losses)
        ordinary, peak = self.ordinary, self.peak
        if 0 < sizes[seen].max(initial=0.0) < peak / _PROHIBITIVE:
            # What passed for the range was itself wild.
            ordinary, peak = np.zeros_like(ordinary), 0.0
        peak = max(peak, sizes[seen & (ordinary | (losses < 0))].max(initial=0.0))
        for size in np.sort(sizes[seen & (sizes > peak)]).tolist():
            if peak and size > _PROHIBITIVE * peak:
                break
            peak = size
        is_closed = sizes > peak
        closed = np.where(seen, np.where(is_closed, losses, 0.0), self.closed)
        closed[closed <= _PROHIBITIVE * peak] = 0.0
        learner = self.learner
        if feedback.losses is not None:
            learner = learner.learn(evolve(feedback, losses=np.where(is_closed, np.nan, losses)))
        elif not is_closed.any():
            learner = learner.learn(feedback)
        return evolve(self, learner=learner, closed=closed, ordinary=ordinary | (seen & ~is_closed), peak=peak)

    def widened(self, setting: Setting) -> Self:
        closed, ordinary = padded(self.closed, setting.dim, 0.0), padded(self.ordinary, setting.dim, False)
        return evolve(self, learner=widened(self.learner, setting), closed=closed, ordinary=ordinary)

    def _by_item(self, feedback: Feedback) -> Floats:
        """Each item's loss. A prohibitive total is blamed on the played item that has never been seen in range."""
        losses = losses_by_item(feedback, self.closed.size)
        suspects = (losses > _PROHIBITIVE * self.peak) & ~self.ordinary
        if feedback.losses is not None or not self.peak or not suspects.any():
            return losses
        # With several suspects, the total shows nothing of any one item.
        return np.where(suspects, losses, np.nan) if suspects.sum() == 1 else np.full(losses.size, np.nan)
