"""Calling the user's solver: turning losses into its weights, checking its answers, and counting its calls."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array

from rueless.core.arrays import Floats, Ints
from rueless.core.checks import LARGEST_NUMBER
from rueless.core.errors import BuiltInSolverError, InputError, RuelessError, SolverError
from rueless.core.evolve import evolve
from rueless.core.wording import quoted
from rueless.decide.solving.mixture import Mixture, Point, side_by_side
from rueless.decide.solving.oracle import (
    Oracle,
    Solution,
    checked_ratio,
    loss_cone,
    loss_sign,
    solver_name,
    weight_cone,
)
from rueless.decide.solving.variant import Posed, Variant, closed_among, posed

# Relative. MILP solvers stop at a gap of 1e-4 by default, and others round their weights.
_TOLERANCE = 1e-3


@dataclass(frozen=True)
class SolverUsage:
    """What the solver has done.

    Attributes:
        ratio: The worst so far, and None once a call had none.
        went_negative: Whether an exact call had an objective below 0, where ratio 1 implies no other.
        objective: That of the latest call.
        broke_promise: Whether an earlier answer has beaten a later one by more than the ratio allows.
    """

    calls: int = 0
    seconds: float = 0.0
    ratio: float | None = 1.0
    went_negative: bool = False
    objective: float = 0.0
    broke_promise: bool = False


class RoundSize(NamedTuple):
    """The largest and the mean size of a recent round's costs."""

    largest: float
    mean: float

    def factor_for(self, weights: Floats) -> float:
        """What brings these weights to that scale. It is a power of two, so that no rounding can change the answer."""
        sizes = np.abs(weights)
        if not (self.largest and sizes.any()):
            return 1.0
        log = min(
            math.log2(self.largest) - math.log2(sizes.max()), math.log2(self.mean) - math.log2(sizes.sum() / sizes.size)
        )
        return 2.0 ** min(max(math.floor(log), -1000), 1000)


class Solver:
    """An oracle as policies see it during one ask: it takes losses and returns the point of least loss.

    Attributes:
        calls_left: What ``max_calls`` still allows in this round, or infinity. One more is an error.
        round_size: That of a recent round, once one has been told.
    """

    def __init__(
        self, oracle: Oracle, tally: SolverUsage, calls: int | None = None, variant: Variant | None = None
    ) -> None:
        self.tally = tally
        self.calls_left = math.inf if calls is None else calls
        self._oracle, self._variant = oracle, variant or Variant(oracle.dim)
        self._sign = loss_sign(oracle)
        self._last: tuple[Floats, Point] | None = None
        self._answers: set[bytes] = set()
        self._earlier_objective, self._are_directions = 0.0, False
        self.round_size: RoundSize | None = None

    @property
    def needs_fresh(self) -> bool:
        """Whether an answer from an earlier round may be one that the solver no longer allows."""
        return self.tally.broke_promise or self._oracle.takes_forecast

    @contextmanager
    def of_directions(self) -> Iterator[None]:
        """Within this, only the direction of the losses counts, so the solver gets them on the scale of one round."""
        before, self._are_directions = self._are_directions, True
        try:
            yield
        finally:
            self._are_directions = before

    def __call__(self, losses: Floats) -> Point:
        if self._last is not None and np.array_equal(self._last[0], losses):
            return self._last[1]
        if self.calls_left < 1:
            raise RuelessError("The policy called the solver more often than max_calls allows.")
        started = time.perf_counter()
        point = self._answer(losses)
        self._count(point, self._sign * point.dot(losses), time.perf_counter() - started)
        self.calls_left -= 1
        self._last = losses.copy(), point
        self._answers.add(point.key)
        return point

    @cached_property
    def _posed(self) -> Posed:
        return posed(self._oracle, self._variant)

    @property
    def latest(self) -> Point | None:
        """This round's latest answer."""
        return self._last and self._last[1]

    def is_fresh(self, point: Point) -> bool:
        """Whether the solver has given this solution in this round."""
        return point.key in self._answers

    def only_fresh(self, mixture: Mixture, past_losses: Floats | None) -> Mixture:
        """The mixture without the solutions of earlier rounds, which the solver may no longer allow."""
        weights = mixture.probabilities * [self.is_fresh(point) for point in mixture.points]
        if weights.any():
            return Mixture(mixture.points, weights)
        return Mixture([self.latest or (self.uninformed() if past_losses is None else self(past_losses))])

    def check_promise(self, remembered: Sequence[Point]) -> None:
        """Note in the tally if one of these solutions beats the latest answer by more than its ratio allows."""
        if self._last is None or self._oracle.improper or self.needs_fresh:
            return
        losses, fresh = self._last
        if fresh.ratio is None or not (others := [point for point in remembered if point is not fresh]):
            return
        used, amounts, starts = side_by_side(others)
        owners = np.repeat(np.arange(len(others)), np.diff(starts))
        best = float(np.bincount(owners, losses[used] * amounts, len(others)).min())
        # Where the sign makes the ratio impossible to keep, it is read the lenient way round.
        excess = fresh.dot(losses) - max(best * fresh.ratio, best / fresh.ratio)
        # A projection may ask about weights that are mere rounding beside those of the call before.
        size = max(float(np.abs(losses[fresh.used]) @ np.abs(fresh.amounts)), abs(best), abs(self._earlier_objective))
        if excess > _TOLERANCE * size:
            self.tally = evolve(self.tally, broke_promise=True)

    def uninformed(self) -> Point:
        """The solution for equal weights, played while nothing is known."""
        return self(self._sign * weight_cone(self._oracle).interior(self._oracle.dim))

    def _answer(self, losses: Floats) -> Point:
        # A fresh array, which the solver may change or keep. Adding 0 turns -0.0 into 0.0.
        weights = 0.0 + losses if self._sign > 0 else 0.0 - losses
        if self._are_directions and self.round_size is not None:
            weights *= self.round_size.factor_for(weights)
        solve = self._posed.solve
        try:
            reply = solve(weights)
        except BuiltInSolverError:
            raise
        except (Exception, SystemExit) as error:
            raise self._failure(f"raised {type(error).__name__}: {error}") from error
        point = self.checked(reply)
        closed = closed_among(point.dim, self._variant)
        if closed.size and (used := np.intersect1d(point.used, closed)).size:
            name = self._oracle.items[used[0]] if self._oracle.items else int(used[0])
            raise self._failure(
                f"used the closed item {quoted(name)}. Either no solution avoids the closed items, or the solver "
                "must be changed to avoid them"
            )
        return point if point.dim == self._variant.dim else replace(point, dim=self._variant.dim)

    def _count(self, point: Point, objective: float, seconds: float) -> None:
        worse = max if self._sign > 0 else min
        tally, so_far = self.tally, self.tally.ratio
        ratio = None if so_far is None or point.ratio is None else worse(so_far, point.ratio)
        went_negative = tally.went_negative or (point.ratio == 1 and objective < 0)
        self._earlier_objective = tally.objective
        self.tally = evolve(
            tally,
            calls=tally.calls + 1,
            seconds=tally.seconds + seconds,
            ratio=ratio,
            went_negative=went_negative,
            objective=objective,
        )

    def eager(self) -> Point:
        """The solution if every item paid to use, as far as the domain allows: for when nothing else gets seen."""
        return self(loss_cone(self._oracle).project(np.full(self._oracle.dim, -1.0)))

    def checked(self, reply: ArrayLike | Solution) -> Point:
        """Check a solver's reply, or a solution that the user gave beforehand, and return it as a point."""
        oracle, solution = self._posed, reply if isinstance(reply, Solution) else Solution(reply)
        used, amounts = self._entries(solution.vector)
        norm = math.sqrt(np.vdot(amounts, amounts))
        if not norm <= LARGEST_NUMBER and not (is_usable := np.abs(amounts) <= LARGEST_NUMBER).all():
            raise self._misshapen(f"{amounts[is_usable.argmin()]} at position {used[is_usable.argmin()]}")
        if oracle.radius is not None and norm > oracle.radius * (1 + 1e-6):
            raise self._failure(
                f"returned a solution of norm {norm:.7g}, past the stated radius {oracle.radius:.7g}. "
                "Raise the radius, or leave it out"
            )
        try:
            ratio = oracle.ratio if solution.ratio is None else checked_ratio(solution.ratio, self._oracle.sense)
        except InputError as error:
            raise self._failure(f"returned a ratio that cannot hold. {error}") from error
        return Point(oracle.dim, used, amounts, solution.answer, ratio)

    def _entries(self, given: Any) -> tuple[Ints, Floats]:
        """The positions and values that are not 0, from a vector that is dense or one of scipy's sparse ones."""
        dim = self._posed.dim
        if hasattr(given, "tocoo"):
            if given.shape not in ((dim,), (1, dim), (dim, 1)):
                raise self._misshapen(f"an array of shape {given.shape}")
            entries = coo_array(given, dtype=np.float64, copy=True).reshape((dim,))
            entries.sum_duplicates()
            entries.eliminate_zeros()
            return entries.coords[0].astype(np.intp), entries.data
        try:
            vector = np.asarray(given, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise self._misshapen(quoted(given)) from error
        if vector.shape != (dim,):
            raise self._misshapen(quoted(given) if vector.ndim == 0 else f"an array of shape {vector.shape}")
        used = (vector != 0).nonzero()[0]
        return used, vector[used]

    def _misshapen(self, got: str) -> SolverError:
        return self._failure(
            f"returned {got}. It must return {self._posed.dim:,} numbers: how much of each item the solution uses"
        )

    def _failure(self, what: str) -> SolverError:
        ending = "" if what.endswith((".", "?", "!")) else "."
        return SolverError(f"The solver {solver_name(self._oracle)} {what}{ending}")


def broken_promise(name: str) -> str:
    return (
        f"The solver {name} has broken its promise: one of its earlier answers beat a new one by more than its ratio "
        "allows. Either it has stopped allowing that answer, or it is less exact than stated. From then on only its "
        "fresh answers are played, and no bound is reported."
    )
