"""The ask and tell loop of the deciding job."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.checks import one_of, resolve, whole_number
from rueless.core.errors import InputError
from rueless.core.ledger import Ledger
from rueless.core.seeds import generator
from rueless.decide.costs import cost_vector
from rueless.decide.geometry.cones import Orthant
from rueless.decide.learner import Feedback, Learner, Policy, Setting
from rueless.decide.mixture import Mixture, Point, draw
from rueless.decide.oracle import Oracle, loss_sign
from rueless.decide.policies import POLICIES
from rueless.decide.solver import Solver, Tally
from rueless.decide.summary import Summary, Totals, summarise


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


class _Ticket(NamedTuple):
    round: int
    drawn: Point
    mean: Floats
    memo: Any


@dataclass(frozen=True, eq=False)
class _State:
    learner: Learner
    totals: Totals
    tally: Tally
    next_round: int = 0


class Decider:
    """Says what to play each round, before its costs are known.

    Args:
        oracle: The solver, as an `Oracle` or from a problem's ``oracle()``.
        policy: A name, or an object from `rueless.policies`.
        feedback: What a tell reveals. ``"full"`` is every item's cost.
        period: The number of rounds in a cycle of the costs, such as 24 for hourly prices. Every ask and
            every `observe` is one round.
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
        seed: int = 0,
    ) -> None:
        self._oracle = checked_oracle(oracle)
        self._seed = whole_number("seed", seed, least=0)
        one_of("feedback", feedback, ("full",))
        period = None if period is None else whole_number("period", period, least=1)
        cone = Orthant(loss_sign(oracle) if oracle.domain == "nonnegative" else 0)
        learner = resolve("policy", policy, Policy, POLICIES).start(Setting(oracle.dim, cone, period))
        self._state = _State(learner, Totals(np.zeros(oracle.dim)), Tally())
        self._ledger = Ledger[_Ticket]("d")

    def ask(self) -> Decision:
        """The next round's decision. If the solver fails, nothing has changed and you may ask again."""
        state = self._state
        solver = Solver(self._oracle, state.tally)
        learner, mixture, memo = state.learner.propose(solver, state.next_round)
        drawn = draw(mixture, generator(self._seed, state.next_round))
        key = self._ledger.add(_Ticket(state.next_round, drawn, mixture.mean, memo))
        self._state = _State(learner, state.totals, solver.tally, state.next_round + 1)
        return Decision(key, drawn.dense(), drawn.dense() if drawn.answer is None else drawn.answer, mixture)

    def tell(self, decision: Decision | str, costs: Any) -> None:
        """Give a decision's round its costs: a vector, or a mapping or series by item name."""
        key, ticket = self._ledger.find(decision)
        losses = self._losses(costs)
        state = self._state
        learner = state.learner.learn(Feedback(ticket.round, losses, played=True, memo=ticket.memo))
        self._state = replace(state, learner=learner, totals=state.totals.plus(losses, ticket.drawn, ticket.mean))
        self._ledger.close(key)

    def observe(self, costs: Any) -> None:
        """Learn from a round that nobody asked about, such as past history. It is not charged."""
        state = self._state
        learner = state.learner.learn(Feedback(state.next_round, self._losses(costs), played=False))
        self._state = replace(state, learner=learner, next_round=state.next_round + 1)

    def summary(self) -> Summary:
        """The rounds told so far. It calls the solver once, for ``hindsight``, and does not count that."""
        state = self._state
        return summarise(self._oracle, state.totals, state.tally, state.learner.certificate())

    def _losses(self, costs: Any) -> Floats:
        return loss_sign(self._oracle) * cost_vector(self._oracle, costs)


def checked_oracle(oracle: object) -> Oracle:
    if not isinstance(oracle, Oracle):
        raise InputError(
            f"Expected an Oracle, not a {type(oracle).__name__}. Pass problem.oracle(), or wrap your "
            "function: rueless.Oracle(solve, dim=...)."
        )
    return oracle
