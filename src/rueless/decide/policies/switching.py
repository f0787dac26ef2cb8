"""Deciding where a change costs a fee, by spreading the fee over the rounds for which the change will last."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.evolve import evolve
from rueless.decide.fees import switching_fee
from rueless.decide.forecasting.lookahead import Lookahead
from rueless.decide.geometry.cones import Cone
from rueless.decide.learner import Setting, Turn
from rueless.decide.solving.mixture import Point
from rueless.decide.solving.solver import Solver
from rueless.decide.widening import padded

_SPANS = np.array([1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0])
_KNOWN = 64
# Past this many items, nothing is kept to learn the span from.
_MOST_SCORED_ITEMS = 10_000
_SCORE_MEMORY = 0.9995
# Every so many rounds, another span gets a solver call, so that it has solutions of its own to be scored on.
_ROTATION = 5


class Trial(NamedTuple):
    """What each span would have played in a round and paid in fees, and the inputs of its forecast."""

    amounts: Floats
    fees: Floats
    forecast: Floats
    inputs: Floats | None


@dataclass(frozen=True, eq=False)
class Switching:
    """Turns a learner's forecast into a decision that allows for the switching cost, if there is one.

    A span is the number of rounds for which a change is expected to last. It adds fee / span to the weight of each item
    that is not held, and solves on the forecast for that span. Without fees it just solves on the forecast.

    Under full feedback each span is played on paper, among remembered solutions, and the one that has cost least is
    followed. Otherwise the span is the time for which the present decision has lasted, as in the ski rental problem.

    Attributes:
        held: The latest decision. ``variant`` is that of its round, and ``age`` the rounds for which it has stood.
        known: Recent solutions for ``request``, newest first, one a row.
        on_paper: What each span holds, one a row.
        scores: Each span's fading total of losses and fees.
    """

    cone: Cone
    is_scored: bool
    scores: Floats
    held: Point | None = None
    variant: str = ""
    age: int = 0
    request: object = None
    known: Floats | None = None
    on_paper: Floats | None = None
    lookahead: Lookahead | None = None

    @classmethod
    def start(cls, setting: Setting) -> Self:
        is_scored = setting.feedback == "full" and setting.dim <= _MOST_SCORED_ITEMS
        return cls(setting.cone, is_scored, scores=np.zeros(_SPANS.size))

    def decided(
        self, solver: Solver, turn: Turn, forecast: Floats, estimates: Floats | None = None
    ) -> tuple[Self, Point, Trial | None]:
        """The next state, the solution to play, and the trial to pass to `learnt` when the losses are known.

        ``estimates`` are plain means, one a row, from which to look further ahead than ``forecast`` does.
        """
        if (fees := turn.fees) is None or self.held is None:
            first = solver(self.cone.project(forecast))
            return self.holding(first, turn), first, None
        inputs = None if estimates is None or not self.is_scored else estimates - forecast
        forecasts = np.tile(forecast, (_SPANS.size if self.is_scored else 1, 1))
        if inputs is not None and self.lookahead is not None and self.lookahead.traces.shape[1:] == inputs.shape:
            forecasts = self.lookahead.predict(forecast, inputs)
        leader = self._leader()
        span, weights = (self.age, forecast) if leader is None else (_SPANS[leader], forecasts[leader])
        is_ours = turn.held is None or turn.held.key == self.held.key
        held = (turn.held or self.held).dense()
        is_allowed = is_ours and turn.variant == self.variant and not solver.needs_fresh
        fresh = self._answer(solver, weights, fees / span, held) if solver.calls_left >= 1 else solver.latest
        played = fresh or self.held
        # The solver was told the fee only roughly, unless all amounts are 0 or 1.
        fee = switching_fee(held, played.dense(), fees)
        if is_allowed and self.held.dot(weights) <= played.dot(weights) + fee / span:
            solver.check_promise([self.held])
            played = played if solver.needs_fresh else self.held
        switching = self.holding(played, turn)
        if not self.is_scored:
            return switching, played, None
        found = [held, (fresh or played).dense()]
        if turn.round % _ROTATION == 1 and solver.calls_left >= 1 and self.on_paper is not None:
            other = turn.round // _ROTATION % _SPANS.size
            found.append(self._answer(solver, forecasts[other], fees / _SPANS[other], self.on_paper[other]).dense())
        known, amounts, paid = self._played_on_paper(found, forecasts, fees, turn)
        switching = evolve(switching, known=known, on_paper=amounts, request=turn.inputs.request)
        return switching, played, Trial(amounts=amounts, fees=paid, forecast=forecast, inputs=inputs)

    def holding(self, played: Point, turn: Turn) -> Self:
        """The state after a round in which this solution was played."""
        if turn.fees is None:
            return self
        is_kept = self.held is not None and self.held.key == played.key
        return evolve(self, held=played, variant=turn.variant, age=self.age + 1 if is_kept else 1)

    def learnt(self, trial: Trial | None, losses: Floats, importance: Floats | None = None) -> Self:
        """The state after the losses of a round, by which each span is scored on what it would have played."""
        if trial is None:
            return self
        costs, lookahead = trial.amounts @ losses + trial.fees, self.lookahead
        if trial.inputs is not None and importance is not None:
            if lookahead is None or lookahead.traces.shape[1:] != trial.inputs.shape:
                lookahead = Lookahead.unfitted(_SPANS, trial.inputs.shape)
            lookahead = lookahead.plus(trial.forecast, trial.inputs, losses, importance)
        return evolve(self, scores=_SCORE_MEMORY * self.scores + (costs - costs.min()), lookahead=lookahead)

    def widened(self, setting: Setting) -> Self:
        dim, lookahead = setting.dim, self.lookahead
        known, on_paper = (None if each is None else padded(each, dim, 0.0) for each in (self.known, self.on_paper))
        lookahead = lookahead and evolve(lookahead, traces=padded(lookahead.traces, dim, 0.0))
        held = self.held and self.held.widened(dim)
        return evolve(self, held=held, known=known, on_paper=on_paper, lookahead=lookahead)

    def _leader(self) -> int | None:
        """The span that has cost least, or the middle one of those that tie. None while all tie."""
        best = np.flatnonzero(self.scores <= self.scores.min() + 1e-9 * self.scores.max())
        return None if best.size == _SPANS.size else int(best[best.size // 2])

    def _answer(self, solver: Solver, forecast: Floats, fees_a_round: Floats, held: Floats) -> Point:
        return solver(self.cone.project(forecast + np.where(held > 0, 0.0, fees_a_round)))

    def _played_on_paper(
        self, found: list[Floats], forecasts: Floats, fees: Floats, turn: Turn
    ) -> tuple[Floats, Floats, Floats]:
        """The solutions to remember, and the one that each span picks among them, with its fee."""
        holds = np.tile(found[0], (_SPANS.size, 1)) if self.on_paper is None else self.on_paper
        rows = found[1:]
        if self.known is not None and self.request == turn.inputs.request:
            rows += [*holds, *self.known]
        known = np.array(list({row.tobytes(): row for row in rows}.values())[:_KNOWN])
        usable = known if turn.inputs.closed is None else known[~known[:, turn.inputs.closed].any(axis=1)]
        paid = np.array([switching_fee(held, usable, fees) for held in holds])
        picks = (forecasts @ usable.T + paid / _SPANS[:, None]).argmin(axis=1)
        return known, usable[picks], paid[np.arange(_SPANS.size), picks]
