"""A decider that can be brought back from a journal without its solver.

Each ask records what the solver answered. Going through the journal again, the learner puts the same questions and
gets those answers. After a correction, or under a later release, it may put others. It then gets the best of that
round's answers, and still learns every cost, but the proof of its bound no longer covers what was played.
"""

import copy
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.errors import RuelessError
from rueless.decide.accounting import Summary, summarise
from rueless.decide.decider import Decider, Ticket
from rueless.decide.learner import Feedback
from rueless.decide.mixture import Mixture, Point
from rueless.decide.oracle import Oracle, Solution, loss_sign
from rueless.decide.solver import Solver, SolverUsage
from rueless.runs.store.codec import NotPlain, as_json, pack, unpack

# A mark of the weights, then the answer's used items, their amounts, the solver's own answer and its ratio.
Call = tuple[Floats, Any, Floats, Any, float | None]


class Tape:
    """Stands in for the solver. It records calls while it has one, and otherwise plays them back."""

    def __init__(self, oracle: Oracle, name: str) -> None:
        self.__qualname__, self._oracle, self.has_strayed = name, oracle, False
        self._probe = np.sin(np.arange(1.0, oracle.dim + 1) ** 2)
        self.load([])

    def load(self, calls: list[Call], solve: Callable[[Floats], Any] | None = None, played: Call | None = None) -> None:
        self.calls, self._solve, self._played, self.place = calls, solve, played, 0

    def __call__(self, weights: Floats) -> Solution:
        mark = np.array([np.abs(weights).sum(), weights @ self._probe])
        if self._solve is not None:
            point = Solver(self._oracle, SolverUsage()).checked(self._solve(weights))
            self.calls.append((mark, point.used, point.amounts, as_json(point.answer), point.ratio))
        # Another machine may round the same question differently.
        if self.place < len(self.calls) and (np.abs(self.calls[self.place][0] - mark) <= 1e-7 * mark[0]).all():
            call = self.calls[self.place]
        else:
            self.has_strayed, known = True, self.calls + [self._played] * (self._played is not None)
            call = min(known, key=lambda call: loss_sign(self._oracle) * weights[call[1]] @ call[2])  # type: ignore[assignment, index]
        self.place += 1
        return Solution(point_of(self._oracle, call).dense(), answer=call[3], ratio=call[4])


class Recalled(Decider):
    """Asks count from 1. ``calls`` are those that the policy made at its start; with ``solve``, it makes them."""

    def __init__(self, oracle: Oracle, name: str, calls: list[Call], solve: Any = None, **options: Any) -> None:
        self._tape, taped = Tape(oracle, name), copy.copy(oracle)
        self._tape.load(calls, solve)
        self._unproposed: set[int] = set()
        self.asks_for_observed, self._is_repeating = 0, False
        taped.solve = self._tape
        super().__init__(taped, **options)

    @property
    def asks(self) -> int:
        return self._ledger.issued

    @property
    def observed(self) -> int:
        return self._state.next_round - self.asks + self.asks_for_observed

    @property
    def has_strayed(self) -> bool:
        return self._tape.has_strayed

    @property
    def broke_promise(self) -> bool:
        return self._state.tally.broke_promise

    def fork(self) -> Self:
        """A copy that can go on without changing this one."""
        fork = copy.copy(self)
        fork._tape, fork._oracle, fork._unproposed = copy.copy(self._tape), copy.copy(self._oracle), {*self._unproposed}
        fork._oracle.solve, fork._ledger = fork._tape, replace(self._ledger, open=dict(self._ledger.open))
        return fork

    def count_as_observed(self) -> None:
        """The latest ask was for a round that had been observed, so it does not move the cycle on."""
        self._state = replace(self._state, next_round=self._state.next_round - 1)
        self.asks_for_observed += 1

    def record(self, solve: Callable[[Floats], Any], hint: Floats | None) -> dict[str, Any]:
        """Ask, and return what the journal must hold of it."""
        self._tape.load([], solve)
        self._is_repeating = False
        _, drawn, mixture, _ = self._ledger.open[self.ask(hint=hint).id]
        used = np.flatnonzero(mixture.mean)
        played = (None, drawn.used, drawn.amounts, as_json(drawn.answer), drawn.ratio)
        return {
            "hint": hint,
            "calls": self._tape.calls,
            "played": played,
            "mean": (None, used, mixture.mean[used], None, None),
            **({"broke_promise": True} if self.broke_promise else {}),
        }

    def repeat(self, ask: dict[str, Any]) -> None:
        """Whatever the learner proposes now, the ask stays as it was recorded."""
        played, mean = (point_of(self._oracle, ask[part]) for part in ("played", "mean"))
        recorded = Ticket(self._state.next_round, played, Mixture([mean]), None)
        self._tape.load(ask["calls"], played=ask["played"])
        self._is_repeating, was_broken = True, self.broke_promise
        try:
            ticket = self._ledger.open[key := self.ask(hint=ask["hint"]).id]
        except RuelessError:
            # A published policy may give up on answers that break the solver's promise.
            self._ledger.add(recorded)
            self._unproposed.add(self.asks)
            self._state, self._tape.has_strayed = replace(self._state, next_round=recorded.round + 1), True
            return
        if self.has_strayed:
            # A stand-in for an answer says nothing of the solver.
            tally = replace(self._state.tally, broke_promise=was_broken or "broke_promise" in ask)
            self._state = replace(self._state, tally=tally)
        if ticket.drawn.key != played.key or not np.allclose(ticket.mixture.mean, mean.dense(), atol=1e-6):
            self._ledger.open[key], self._tape.has_strayed = recorded._replace(memo=ticket.memo), True

    def settle(self, number: int, costs: Any, *, is_news: bool = True) -> None:
        """``costs`` is None for a skip. They are charged in any case, and learnt from if they are news."""
        key, ticket = self._ledger.find(f"d{number}")
        if costs is not None and is_news and number not in self._unproposed:
            return self.tell(key, costs)
        if costs is not None:
            state, signed = self._state, loss_sign(self._oracle) * costs
            losses, total = (signed, ticket.drawn.dot(signed)) if np.ndim(costs) else (None, signed)
            learner = state.learner
            if losses is not None and is_news:
                learner = learner.learn(Feedback(ticket.round, losses))
            self._state = replace(state, learner=learner, totals=state.totals.plus(losses, total, ticket.mixture.mean))
        self._unproposed.discard(number)
        return self._ledger.close(key)

    def account(self, oracle: Oracle | None) -> Summary:
        """Without the solver there is no hindsight."""
        state = self._state
        certificate = None if self.has_strayed else state.learner._certificate()
        if oracle is not None:
            return summarise(oracle, state.totals, state.tally, certificate)
        summary = summarise(self._oracle, replace(state.totals, rounds=0), state.tally, None)
        return replace(summary, rounds=state.totals.rounds)

    def snapshot(self) -> bytes | None:
        """None where the state holds objects of the user's own."""
        try:
            asks = self.asks, self.asks_for_observed, self._ledger.open, self._unproposed
            return pack((self._state, self.has_strayed, asks), _state_classes())
        except NotPlain:
            return None

    def restore(self, snapshot: bytes) -> None:
        self._state, self._tape.has_strayed, asks = unpack(snapshot, _state_classes())
        self._ledger.issued, self.asks_for_observed, self._ledger.open, self._unproposed = asks

    def _warn(self, message: str) -> None:
        if not self._is_repeating:
            super()._warn(message)


def point_of(oracle: Oracle, call: Call) -> Point:
    return Point(oracle.dim, *call[1:])


@cache
def _state_classes() -> dict[str, type]:
    """The classes of the package `decide`. A snapshot can name no others."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("rueless.decide.")]
    kinds = (each for module in modules for each in vars(module).values() if isinstance(each, type))
    return {
        f"{kind.__module__}.{kind.__name__}": kind for kind in kinds if kind.__module__.startswith("rueless.decide.")
    }
