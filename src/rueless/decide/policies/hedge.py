"""Hedging between several learners, by AdaHedge (de Rooij, van Erven, Grünwald and Koolen, 2014)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import add, mul
from typing import Any, NamedTuple, Self

from rueless.core.arrays import Floats
from rueless.core.evolve import evolve
from rueless.decide.bound.certificate import Certificate
from rueless.decide.fees import switching_fee
from rueless.decide.forecasting.prediction import Prediction, forecast_in
from rueless.decide.learner import Feedback, Learner, Move, Setting, Turn
from rueless.decide.solving.mixture import blend
from rueless.decide.solving.solver import Solver
from rueless.decide.solving.variant import remembering
from rueless.decide.widening import Widening, padded, widened

# A learner below this share is left out of the mixture.
_NEGLIGIBLE = 1e-9
# Below this share, a learner that can rest is all but left out, and a new answer for it would change next to nothing.
_RESTING = 1e-4
_ROTATION = 5


class _Memo(NamedTuple):
    """One round's trust in each learner, and each one's mean solution, own memo and switching fee."""

    trust: Sequence[float]
    means: tuple[Floats, ...]
    memos: tuple[Any, ...]
    fees: Sequence[float]


forecast_in.register(_Memo, lambda memo: forecast_in(memo.memos[0]))


@dataclass(frozen=True, eq=False)
class Hedge(Learner, Widening):
    """Plays the mixture of its learners' mixtures, trusting each by its expected loss so far.

    Attributes:
        prior: The trust in each learner at the start.
        deficits: Each learner's total loss beyond the leader's.
        gap: The summed mixability gap Δ. The learning rate is ln(learners)/Δ, so it has no unit to tune.
        asks: How often each recent variant has been asked.
        means: With a switching cost, each learner's latest mean solution. It is charged the fee on the change in that.
        trusts_only_first: Only fresh answers may be played. The other learners mix old ones, so they rest.
    """

    learners: tuple[Learner, ...]
    prior: Sequence[float]
    deficits: Sequence[float]
    means: tuple[Floats, ...] = ()
    gap: float = 0.0
    asks: dict[str, int] = field(default_factory=dict)
    trusts_only_first: bool = False

    def propose(self, solver: Solver, turn: Turn) -> Move:
        trust = self.trust_in_parts()
        learners, mixtures, memos, _ = zip(*self._moves(solver, turn, trust), strict=True)
        asks = remembering(self.asks, turn.variant, self.asks.get(turn.variant, 0) + 1)
        hedge = evolve(self, learners=learners, asks=asks, trusts_only_first=solver.needs_fresh)
        means, fees = tuple(mixture.mean for mixture in mixtures), [0.0] * len(learners)
        if turn.fees is not None:
            hedge, changes = evolve(hedge, means=means), zip(self.means or means, means, strict=True)
            fees = [float(switching_fee(before, after, turn.fees)) for before, after in changes]
        if hedge.trusts_only_first:
            trust = hedge.trust_in_parts()
        return Move(hedge, blend(mixtures, trust), _Memo(trust, means, memos, fees))

    def learn(self, feedback: Feedback) -> Self:
        memo: _Memo | None = feedback.memo
        if memo is None:
            return evolve(self, learners=tuple(each.learn(feedback) for each in self.learners))
        learners = tuple(
            each.learn(evolve(feedback, memo=own)) for each, own in zip(self.learners, memo.memos, strict=True)
        )
        losses = [float(feedback.itemised @ mean) + fee for mean, fee in zip(memo.means, memo.fees, strict=True)]
        # Equal decisions must tie exactly: at the start the rate is infinite, and would magnify rounding.
        rounding = 1e-12 * max(map(abs, losses))
        behind = [loss if loss > rounding else 0.0 for loss in _beyond_least(losses)]
        deficits = _beyond_least(list(map(add, self.deficits, behind)))
        gap = self.gap + self._mixability_gap(memo.trust, behind)
        return evolve(self, learners=learners, deficits=deficits, gap=gap)

    def predict(self, turn: Turn) -> Prediction | None:
        return self.learners[0].predict(turn)

    def widened(self, setting: Setting) -> Self:
        learners = tuple(widened(each, setting) for each in self.learners)
        means = tuple(padded(mean, setting.dim, 0.0) for mean in self.means)
        return evolve(self, learners=learners, means=means)

    def trust_in_parts(self) -> list[float]:
        if self.trusts_only_first:
            return [1.0] + [0.0] * (len(self.learners) - 1)
        weights = list(map(mul, self.prior, map(self._discount, self.deficits)))
        weights = [weight if weight >= _NEGLIGIBLE * sum(weights) else 0.0 for weight in weights]
        return [weight / sum(weights) for weight in weights]

    def regret_certificate(self) -> Certificate | None:
        """The first certificate that a learner has. Any serves, since the bound counts what was really played."""
        return next(filter(None, (each.regret_certificate() for each in self.learners)), None)

    def with_new_certificate(self) -> Self:
        return evolve(self, learners=tuple(each.with_new_certificate() for each in self.learners))

    def _moves(self, solver: Solver, turn: Turn, trust: Sequence[float]) -> list[Move]:
        """Each learner's move, with the round's solver calls shared out among them.

        Under a cap, each learner gets one call while they last: the most trusted first, but now and then last.

        A resting learner gets calls only on those rare turns.
        """
        is_rare_turn = self.asks.get(turn.variant, 0) % _ROTATION == _ROTATION - 1 and not self.trusts_only_first
        order = list(range(len(self.learners)))
        if solver.calls_left < len(order):
            order.sort(key=lambda position: -trust[position], reverse=is_rare_turn)
        moves: dict[int, Move] = {}
        for position in order:
            learner, calls = self.learners[position], solver.calls_left
            if learner.can_rest and trust[position] < _RESTING and not is_rare_turn:
                solver.calls_left = 0
                moves[position], solver.calls_left = learner.propose(solver, turn), calls
                continue
            reserved = min(len(order) - len(moves), max(calls, 1)) - 1
            solver.calls_left -= reserved
            moves[position] = learner.propose(solver, turn)
            solver.calls_left += reserved
        return [moves[position] for position in sorted(moves)]

    def _discount(self, deficit: float) -> float:
        """exp(−rate·deficit), also where the rate is infinite."""
        if self.gap == 0:
            return float(deficit == 0)
        return math.exp(-math.log(len(self.learners)) * min(deficit, 500 * self.gap) / self.gap)

    def _mixability_gap(self, trust: Sequence[float], losses: list[float]) -> float:
        losses = _beyond_least([loss for share, loss in zip(trust, losses, strict=True) if share])
        trust = [share for share in trust if share]
        mix_loss = (
            -math.log(sum(map(mul, trust, map(self._discount, losses)))) * self.gap / math.log(len(self.learners))
        )
        return max(0.0, float(sum(map(mul, trust, losses)) - mix_loss))


def _beyond_least(values: list[float]) -> list[float]:
    return [value - min(values) for value in values]
