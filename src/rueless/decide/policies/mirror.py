"""Algorithm 1 of the paper, with steps that need neither the horizon nor the scale of the costs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.checks import whole_number
from rueless.core.evolve import evolve
from rueless.decide.bound.certificate import Certificate
from rueless.decide.geometry.cones import Cone, Orthant
from rueless.decide.learner import Feedback, Learner, Move, Policy, Setting, Turn
from rueless.decide.policies.recovery import Recovering
from rueless.decide.projection.corrective import ActiveSet, CorrectiveProjection
from rueless.decide.solving.mixture import Mixture, Point
from rueless.decide.solving.solver import Solver
from rueless.decide.solving.variant import most_variants, remembering
from rueless.decide.widening import Widening, padded

# The summed slack may reach this share of the summed stability terms.
_SLACK_SHARE = 0.25


@dataclass(frozen=True, kw_only=True)
class Mirror(Policy):
    """Online mirror descent through the solver. It assumes nothing of the costs, and reports a bound.

    It steps to y = x − f/h, with h = sqrt(Σ f²) / (the largest solution entry) item by item, and projects
    y to the next x, which a mixture of solutions dominates. It competes with the best *fixed* solution,
    so on costs that drift it loses to a forecast: prefer ``auto``, which holds both.

    Args:
        capacity: The most solutions kept for mixing.
        calls: The most solver calls in one projection. One is usual; the bound stays true under any cap.
    """

    name = "mirror"
    takes_requests = True
    capacity: int = 200
    calls: int = 10

    def __post_init__(self) -> None:
        whole_number("capacity", self.capacity, least=2)
        whole_number("calls", self.calls, least=1)

    def start(self, setting: Setting, solver: Solver) -> Learner:
        return Recovering.around(mirror_descent(setting, self))


def mirror_descent(setting: Setting, options: Mirror) -> Learner:
    projection = CorrectiveProjection(options.capacity, options.calls)
    return _ByVariant(_Unstarted(setting.cone, projection, np.zeros(setting.dim)), {}, {})


@dataclass(frozen=True, eq=False)
class _ByVariant(Learner, Widening):
    """Runs one mirror descent for each recent request with its closed items, on those rounds alone.

    Their bounds add up.

    ``retired`` holds the certificates of the variants from before items were added, which cannot come again.
    """

    can_rest = True

    unstarted: "_Unstarted"
    descents: dict[str, Learner]
    retired: dict[str, Certificate]

    def propose(self, solver: Solver, turn: Turn) -> Move:
        with solver.of_directions():
            descent, mixture, *_ = self.descents.get(turn.variant, self.unstarted).propose(solver, turn)
        descents = remembering(self.descents, turn.variant, descent, most_variants(self.unstarted.history.size))
        return Move(evolve(self, descents=descents), mixture)

    def learn(self, feedback: Feedback) -> Self:
        descents = self.descents
        if (descent := descents.get(feedback.variant)) is not None:
            descents = {**descents, feedback.variant: descent.learn(feedback)}
        return evolve(self, unstarted=self.unstarted.learn(feedback), descents=descents)

    def regret_certificate(self) -> Certificate | None:
        others = self._certificates()
        return evolve(others.pop("", Certificate()), others=others) if others else None

    def with_new_certificate(self) -> Self:
        return evolve(
            self, descents={key: each.with_new_certificate() for key, each in self.descents.items()}, retired={}
        )

    def widened(self, setting: Setting) -> Self:
        unstarted = evolve(self.unstarted, history=padded(self.unstarted.history, setting.dim))
        retired = dict(list(self._certificates().items())[-most_variants(setting.dim) :])
        return evolve(self, unstarted=unstarted, descents={}, retired=retired)

    def _certificates(self) -> dict[str, Certificate]:
        return self.retired | {
            key: found for key, each in self.descents.items() if (found := each.regret_certificate())
        }


@dataclass(frozen=True, eq=False)
class _Unstarted(Learner):
    """Mirror descent before its first ask. History only chooses the starting point, which costs the bound nothing."""

    cone: Cone
    projection: CorrectiveProjection
    history: Floats

    def learn(self, feedback: Feedback) -> Self:
        return evolve(self, history=self.history + feedback.itemised)

    def propose(self, solver: Solver, turn: Turn) -> Move:
        # Any known solution serves as a start. A request may never come again, so it is not worth a call.
        first = solver.latest if solver.calls_left < 1 or turn.variant else None
        first = first or (solver(self.history) if self.history.any() else solver.uninformed())
        zeros = np.zeros(first.dim)
        descent = _Descent(
            cone=self.cone,
            projection=self.projection,
            point=first.dense(),
            mixture=Mixture([first]),
            pool=ActiveSet((first,), np.ones(1)),
            reach=_reach(first),
            squares=zeros,
            pending=zeros,
            account=Certificate(),
        )
        return Move(descent, descent.mixture)


@dataclass(frozen=True, eq=False)
class _Descent(Learner):
    """Mirror descent under way. Losses wait in ``pending`` until the next ask, so each step ends in a projection."""

    can_rest = True

    cone: Cone
    projection: CorrectiveProjection
    point: Floats
    mixture: Mixture
    pool: ActiveSet
    reach: float
    squares: Floats
    pending: Floats
    account: Certificate

    def learn(self, feedback: Feedback) -> Self:
        return evolve(self, pending=self.pending + feedback.itemised)

    def propose(self, solver: Solver, turn: Turn) -> Move:
        descent = self
        if descent.reach == 0 and descent.can_step() and solver.calls_left >= 1:
            descent = descent._probed(solver)
        if descent.can_step() and solver.calls_left >= 1:
            descent = descent.stepped().projected(solver)
        return Move(descent, descent.mixture)

    def regret_certificate(self) -> Certificate:
        # The last step needs no projection: its distance to z is dropped from the bound.
        return self.stepped().account if self.can_step() else self.account

    def with_new_certificate(self) -> Self:
        return evolve(self, account=Certificate(), pending=np.zeros_like(self.pending))

    def can_step(self) -> bool:
        return bool(self.pending @ self.pending > 1e-290)

    def stepped(self) -> Self:
        squares = self.squares + self.pending**2
        if isinstance(self.cone, Orthant):
            # The floor is for items without a loss so far. One prohibitive cost must not raise it for all.
            metric = np.sqrt(squares + min(1e-6 * squares.max(), squares[squares > 0].min()))
        else:
            metric = np.full(squares.size, np.sqrt(squares.mean()))
        metric /= self.reach or 1.0
        return evolve(
            self,
            point=self.point - self.pending / metric,
            squares=squares,
            pending=np.zeros_like(squares),
            account=self.account.after_step(self.point, self.pending, metric),
        )

    def projected(self, solver: Solver) -> Self:
        account = self.account
        allowance = _SLACK_SHARE * account.stability - account.slack
        found = self.projection.project(
            self.point, solver, metric=np.asarray(account.metric), cone=self.cone, pool=self.pool, allowance=allowance
        )
        return evolve(
            self,
            point=found.point,
            mixture=found.mixture,
            pool=found.pool,
            reach=max(self.reach, _reach(found.pool.points[-1])),
            account=account.after_projection(found.slack, found.answered, found.ratio),
        )

    def _probed(self, solver: Solver) -> Self:
        """Look for a solution that is not empty, since the length of a step is taken from the solutions known.

        If the solver answers these losses with it again, no solution gained on them: they need no step.
        """
        found = solver(self.pending)
        if not found.used.size:
            account = evolve(self.account, learnt=self.account.learnt + self.pending)
            return evolve(self, pending=np.zeros(found.dim), account=account)
        return evolve(self, pool=self.pool.plus(found, self.projection.capacity), reach=_reach(found))


def _reach(point: Point) -> float:
    return float(np.abs(point.amounts).max(initial=0.0))
