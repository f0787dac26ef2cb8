"""Under partial feedback: items that are closed, by a prohibitive cost from the first time that they are seen."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rueless.core.arrays import Flags, Floats
from rueless.decide.learner import Feedback, Learner, Move, Setting, Turn
from rueless.decide.solving.solver import Solver
from rueless.decide.widening import Widening, padded, widened

_PROHIBITIVE = 1000.0


@dataclass(frozen=True, eq=False)
class ProhibitiveCosts(Learner, Widening):
    """Wraps a learner, keeps prohibitive costs from it, and adds them to the weights on which it solves.

    They would swamp its estimates, and a recovery would take their absence for calm and try the item again.
    An item opens when it is seen in range, or when the range rises to meet it.

    Attributes:
        closed: Each closed item's loss, and 0 for the others.
        ordinary: The items that have been seen in range.
        peak: The largest loss in range.
    """

    learner: Learner
    closed: Floats
    ordinary: Flags
    peak: float = 0.0

    @classmethod
    def around(cls, learner: Learner, dim: int) -> Self:
        return cls(learner, np.zeros(dim), np.zeros(dim, dtype=bool))

    def propose(self, solver: Solver, turn: Turn) -> Move:
        move = self.learner.propose(solver, replace(turn, _surcharge=self.closed))
        return move._replace(learner=replace(self, learner=move.learner))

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
            learner = learner.learn(replace(feedback, losses=np.where(is_closed, np.nan, losses)))
        elif not is_closed.any():
            learner = learner.learn(feedback)
        return replace(self, learner=learner, closed=closed, ordinary=ordinary | (seen & ~is_closed), peak=peak)

    def widened(self, setting: Setting) -> Self:
        closed, ordinary = padded(self.closed, setting.dim, 0.0), padded(self.ordinary, setting.dim, False)
        return replace(self, learner=widened(self.learner, setting), closed=closed, ordinary=ordinary)

    def _by_item(self, feedback: Feedback) -> Floats:
        """A total is shared among the played items or, if it is prohibitive, laid on the only stranger among them."""
        if feedback.played is None or feedback.losses is not None:
            return feedback.itemised
        losses, used = np.full(self.closed.size, np.nan), feedback.played.used
        share, strangers = feedback.total / (np.abs(feedback.played.amounts).sum() or 1.0), used[~self.ordinary[used]]
        if not share > _PROHIBITIVE * self.peak > 0:
            losses[used] = share
        elif strangers.size <= 1:
            losses[strangers if strangers.size else used] = share
        return losses
