"""The earlier reductions in the paper's Tables 1 and 2. Their learners take losses of norm at most 1."""

import math
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.decide.learner import Feedback, Learner, Move, Setting, Turn
from rueless.decide.options import FEEDBACKS
from rueless.decide.projection.cutting import Ellipsoid
from rueless.decide.published.assumptions import KnownConstants, LossBound, Normalised, contradiction
from rueless.decide.published.exploring import ExplorationPlan, Explorer
from rueless.decide.published.spanner import MOST_DIMENSIONS, Spanner
from rueless.decide.solving.mixture import Mixture
from rueless.decide.solving.solver import Solver


@dataclass(frozen=True, kw_only=True)
class _EarlierReduction(Explorer):
    """The base of `Kkl` and `Garber`, which runs their learners directly under full feedback, or else by exploring."""

    feedbacks = FEEDBACKS
    _most_items: ClassVar[float] = math.inf

    @abstractmethod
    def _learner(self, game: KnownConstants) -> Learner: ...

    def start(self, setting: Setting, solver: Solver) -> Learner:
        game = self._game(setting)
        if setting.feedback == "full":
            self._check_size(game.dim, self._most_items)
            return self._guarded(Normalised(self._learner(game), LossBound(self.loss_bound)))
        spanner = self._generated(game, setting, solver, MOST_DIMENSIONS + 1)
        self._check_size(len(spanner.points), MOST_DIMENSIONS)
        return self._exploring(game, spanner, may_grow=True)

    def plan_exploration(self, game: KnownConstants, spanner: Spanner) -> ExplorationPlan:
        explorations = math.ceil(game.horizon ** (2 / 3))
        longest = float(np.linalg.norm(spanner.duals, axis=1).max())
        return ExplorationPlan(
            self._learner(replace(game, horizon=explorations)), explorations / game.horizon, 1 / longest
        )


@dataclass(frozen=True, kw_only=True)
class Kkl(_EarlierReduction):
    """Kakade, Kalai and Ligett (2009): gradient steps, each projected by many tiny moves towards the oracle.

    Given ``loss_bound``, α-regret is at most (α + 2)LR√T, at up to 4(α + 2)²T solver calls *a round*. Under
    total feedback it explores a generated spanner, for regret O(T^(2/3)). For payoffs, read α as 1.

    Args:
        loss_bound: L, as in `MirrorFixed`.
    """

    name = "kkl"

    def _learner(self, game: KnownConstants) -> Learner:
        return _KklLearner(game, np.zeros(game.dim))


@dataclass(frozen=True, kw_only=True)
class Garber(_EarlierReduction):
    """Garber (2017): gradient steps, each moved against separators until the ellipsoid method decomposes it.

    Given ``loss_bound``, α-regret is at most 4αLR√T, at Õ(d²√T) solver calls a round on average, for d up to
    50. Under total feedback it explores a generated spanner, for regret O(T^(2/3)).

    Args:
        loss_bound: L, as in `MirrorFixed`.
    """

    name = "garber"
    _most_items = Ellipsoid.most_items

    def _learner(self, game: KnownConstants) -> Learner:
        return _GarberLearner(game, np.zeros(game.dim))


@dataclass(frozen=True, eq=False)
class _GradientLearner(Learner):
    """Gradient descent whose ``mixture`` dominates its ``point``. Losses wait in ``pending`` until the next ask."""

    game: KnownConstants
    pending: Floats
    point: Floats | None = None
    mixture: Mixture | None = None

    @abstractmethod
    def _stepped(self, solver: Solver, turn: Turn) -> tuple[Floats, Mixture]: ...

    def propose(self, solver: Solver, turn: Turn) -> Move:
        if self.mixture is not None and not self.pending.any():
            return Move(self, self.mixture)
        point, mixture = self._stepped(solver, turn)
        return Move(replace(self, pending=np.zeros(point.size), point=point, mixture=mixture), mixture)

    def learn(self, feedback: Feedback) -> Self:
        return replace(self, pending=self.pending + feedback.itemised)


class _KklLearner(_GradientLearner):
    """The gradient step and approximate projection of `Kkl`."""

    def _stepped(self, solver: Solver, turn: Turn) -> tuple[Floats, Mixture]:
        oracle, horizon, radius = self.game.oracle(solver), self.game.horizon, self.game.radius
        if self.point is None or self.mixture is None:
            first, solution = oracle.answer(self.pending if self.pending.any() else np.ones(self.game.dim))
            return first, Mixture([solution])
        ratio = max(self.game.ratio, 1.0)
        tolerance, share = (ratio + 1) * radius**2 / horizon, (ratio + 1) / (4 * (ratio + 2) ** 2 * horizon)
        point, target = self.point, self.point - (ratio + 1) * radius / math.sqrt(horizon) * self.pending
        solutions = []
        while True:
            vector, solution = oracle.answer(point - target)
            if (point - target) @ (point - vector) <= tolerance:
                break
            point = point + share * (vector - point)
            solutions.append(solution)
        # Each move replaces the played solution with probability ``share``.
        survival = (1 - share) ** np.arange(len(solutions), -1, -1)
        weights = np.append(survival[0] * self.mixture.probabilities, share * survival[1:])
        return point, Mixture([*self.mixture.points, *solutions], weights)


class _GarberLearner(_GradientLearner):
    """The gradient step and ellipsoid decomposition of `Garber`."""

    def _stepped(self, solver: Solver, turn: Turn) -> tuple[Floats, Mixture]:
        game, oracle, reach = self.game, self.game.oracle(solver), self.game.comparator_radius
        # Both the learning rate and the margin ε.
        stride = reach / math.sqrt(game.horizon)
        point = (0.0 if self.point is None else self.point) - stride * self.pending
        point = point * reach / max(float(np.linalg.norm(point)), reach)
        # Each move takes ε² off the squared distance to every comparator, which starts at 4T·ε² or less.
        for _ in range(4 * game.horizon + 1):
            found = Ellipsoid().separate_or_decompose(
                point, oracle, margin=stride, radius=game.extended_radius, random=turn.random
            )
            if found.separator is None:
                return point, oracle.mixture(found.vectors, found.probabilities)
            point = point + stride * found.separator
        raise contradiction()
