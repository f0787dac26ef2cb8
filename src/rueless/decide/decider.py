"""The ask and tell loop of the deciding job."""

import warnings
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rueless.core.arrays import Floats, Ints, read_only
from rueless.core.checks import one_of, resolve, whole_number
from rueless.core.errors import InputError, RuelessWarning
from rueless.core.evolve import evolve
from rueless.core.ledger import Ledger
from rueless.core.seeds import generator
from rueless.decide.accounting import Summary, Totals, summarise
from rueless.decide.costs import cost_vector, hint_vector, total_cost
from rueless.decide.learner import FEEDBACKS, Feedback, Learner, Policy, Setting, Turn, refusal
from rueless.decide.mixture import Mixture, Point, draw
from rueless.decide.oracle import Oracle, checked_oracle, loss_cone, loss_sign, solver_name
from rueless.decide.policies import POLICIES
from rueless.decide.solver import Solver, SolverUsage, broken_promise


@dataclass(frozen=True, eq=False)
class Decision:
    """What to play in one round.

    Attributes:
        id: Names this ask in `Decider.tell`.
        vector: How much of each item to use.
        solution: The solver's own answer, or the vector where it gave none.
        mixture: The distribution from which the solution was drawn.
    """

    id: str
    vector: Floats = field(repr=False)
    solution: Any
    mixture: Mixture


class Ticket(NamedTuple):
    round: int
    drawn: Point
    mixture: Mixture
    memo: Any


@dataclass(frozen=True, eq=False)
class _State:
    learner: Learner
    totals: Totals
    tally: SolverUsage
    next_round: int = 0


class Decider:
    """Says what to play each round, before its costs are known.

    Args:
        oracle: The solver, as an `Oracle` or from a problem's ``oracle()``.
        policy: A name, or an object from `rueless.policies`.
        feedback: What a tell reveals: every item's cost (``"full"``), the played items' (``"used"``), or
            just their ``"total"``.
        period: The number of rounds in a cycle of the costs, such as 24 for hourly prices. Every ask and
            every `observe` is one round.
        horizon: The number of rounds planned. Only the published policies need it.
        max_calls: The most solver calls that one ask may make.
        seed: The same seed gives the same run.

    Example:
        >>> decider = Decider(rueless.problems.Choose(["bus", "train", "bike"]).oracle())
        >>> decider.tell(decider.ask(), {"bus": 40, "train": 25, "bike": 30})
        >>> decider.summary().rounds
        1
    """

    def __init__(
        self,
        oracle: Oracle,
        *,
        policy: str | Policy = "auto",
        feedback: str = "full",
        period: int | None = None,
        horizon: int | None = None,
        max_calls: int | None = None,
        seed: int = 0,
    ) -> None:
        self._oracle = checked_oracle(oracle)
        self._policy = resolve("policy", policy, Policy, POLICIES)
        self._setting = Setting(
            dim=oracle.dim,
            cone=loss_cone(oracle),
            ratio=oracle.ratio,
            radius=oracle.radius,
            feedback=one_of("feedback", feedback, FEEDBACKS),
            period=None if period is None else whole_number("period", period, least=1),
            horizon=None if horizon is None else whole_number("horizon", horizon, least=1, most=10**12),
            max_calls=None if max_calls is None else whole_number("max_calls", max_calls, least=1),
            seed=whole_number("seed", seed, least=0),
        )
        if feedback not in self._policy.feedbacks:
            raise refusal(self._policy, f"cannot learn from {feedback} feedback", "Use 'auto'")
        solver = Solver(oracle, SolverUsage())
        learner = self._policy.start(self._setting, solver)
        self._state = _State(learner, Totals(np.zeros(oracle.dim) if feedback == "full" else None), solver.tally)
        self._ledger = Ledger[Ticket]("d")

    def ask(self, *, hint: Any = None) -> Decision:
        """The next round's decision. If the solver fails, nothing has changed and you may ask again.

        Args:
            hint: Your own forecast of this round's costs, shaped like them; it may leave items out. It is
                trusted as far as earlier hints have earned.
        """
        state, setting = self._state, self._setting
        if hint is not None:
            if not self._policy.takes_hints:
                raise refusal(self._policy, "takes no hint", "Use 'auto' or 'forecast'")
            hint = loss_sign(self._oracle) * hint_vector(self._oracle, hint)
        solver = Solver(self._oracle, state.tally, setting.max_calls)
        learner, mixture, memo, drawn = state.learner.propose(solver, Turn(state.next_round, hint, setting.seed))
        solver.check_promise(mixture.points)
        if solver.tally.broke_promise:
            mixture = _only_fresh(mixture, solver, state.totals.losses)
            drawn = drawn if drawn is not None and solver.is_fresh(drawn) else None
            if not state.tally.broke_promise:
                self._warn(broken_promise(solver_name(self._oracle)))
        if drawn is None:
            is_certain = len(mixture.points) == 1
            drawn = mixture.points[0] if is_certain else draw(mixture, generator(setting.seed, state.next_round))
        key = self._ledger.add(Ticket(state.next_round, drawn, mixture, memo))
        self._state = _State(learner, state.totals, solver.tally, state.next_round + 1)
        return Decision(key, drawn.dense(), drawn.dense() if drawn.answer is None else drawn.answer, mixture)

    def tell(self, decision: Decision | str, costs: Any) -> None:
        """Give a decision's round its costs: a vector, or a mapping or series by item name.

        Under ``"used"`` feedback, items that were not played are NaN or left out; any that you do know are
        learnt from. Under ``"total"`` feedback, ``costs`` is one number.
        """
        key, (round, drawn, mixture, memo) = self._ledger.find(decision)
        theirs = decision.mixture if isinstance(decision, Decision) else mixture
        if theirs is not mixture and not np.array_equal(theirs.mean, mixture.mean):
            raise InputError("This decision came from another Decider. Tell the one that was asked.")
        if self._setting.feedback == "total":
            losses, total = None, loss_sign(self._oracle) * total_cost(self._oracle, costs, drawn)
        else:
            losses = self._losses(costs, drawn.used)
            total = drawn.dot(losses)
        state = self._state
        learner = state.learner.learn(Feedback(round, losses, drawn, mixture, total, memo))
        self._state = evolve(state, learner=learner, totals=state.totals.plus(losses, total, mixture.mean))
        self._ledger.close(key)

    def observe(self, costs: Any) -> None:
        """Learn from a round that nobody asked about, such as past history. It is not charged.

        It takes costs item by item under every feedback. Under partial feedback some may be missing.
        """
        state = self._state
        learner = state.learner.learn(Feedback(state.next_round, self._losses(costs, np.empty(0, dtype=np.intp))))
        self._state = evolve(state, learner=learner, next_round=state.next_round + 1)

    def summary(self) -> Summary:
        """The rounds told so far. For ``hindsight`` it calls the solver once, and does not count that."""
        state = self._state
        return summarise(self._oracle, state.totals, state.tally, state.learner._certificate())

    def _warn(self, message: str) -> None:
        warnings.warn(message, RuelessWarning, stacklevel=3)

    def _losses(self, costs: Any, played: Ints) -> Floats:
        needed = None if self._setting.feedback == "full" else played
        vector = cost_vector(self._oracle, costs, needed=needed)
        return read_only(vector if self._oracle.sense == "min" else np.negative(vector, out=vector))


def _only_fresh(mixture: Mixture, solver: Solver, past_losses: Floats | None) -> Mixture:
    """The mixture without the solutions of earlier rounds, which the solver may no longer allow."""
    weights = mixture.probabilities * [solver.is_fresh(point) for point in mixture.points]
    if weights.any():
        return Mixture(mixture.points, weights)
    return Mixture([solver.latest or (solver.uninformed() if past_losses is None else solver(past_losses))])
