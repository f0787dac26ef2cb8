"""The totals, the regret and the regret bound of a deciding run."""

from dataclasses import dataclass, field
from typing import Any, Self

from rueless.core.arrays import Floats
from rueless.core.evolve import evolve
from rueless.decide.certificate import Certificate
from rueless.decide.oracle import Oracle, loss_sign
from rueless.decide.solver import Solver, SolverUsage


@dataclass(frozen=True)
class Summary:
    """Totals over the rounds told, in your own units. What cannot be known is None.

    Under partial feedback the items not played have no known cost, which leaves only ``realized``.
    For either sense, a smaller regret is better, and a negative one beats every fixed solution compared.

    Attributes:
        rounds: The asks that have been told. Observed rounds count nowhere here.
        realized: What the drawn decisions cost.
        expected: What their mixtures cost on average.
        hindsight: The solver's answer on the summed costs: a fixed solution, not a proven optimum.
        regret: How much worse ``expected`` is than ``hindsight``.
        ratio_regret: How much worse ``expected`` is than ``ratio`` times ``hindsight``.
        bound: A proven limit on ``ratio_regret``. Given a radius, it also holds against the true optimum.
            For an improper oracle it limits the regret against the comparison set.
        ratio: The worst ratio of any solver call.
        solver_calls: The calls that the policy has made, in asks and at its start.
        solver_seconds: The time that they took.
    """

    rounds: int
    realized: float
    expected: float | None
    hindsight: float | None
    regret: float | None
    ratio_regret: float | None
    bound: float | None
    ratio: float | None
    solver_calls: int
    solver_seconds: float = field(compare=False)


@dataclass(frozen=True, eq=False)
class Account:
    """The running totals of a deciding run, as losses, from which its regret and bound follow.

    Attributes:
        losses: Each item's summed loss. None where rounds do not reveal them all.
        is_stale: The learner's certificate rests on a stand-in for a solver's answer, and so proves nothing.
        uncertified: The part of ``losses`` that was charged before the learner's certificate began anew.
    """

    usage: SolverUsage
    losses: Floats | None
    rounds: int = 0
    realized: float = 0.0
    expected: float = 0.0
    is_stale: bool = False
    uncertified: Floats | None = None

    def charged(self, losses: Floats | None, realized: float, mean: Floats) -> Self:
        """The account with one more round, in which a mixture with this ``mean`` was played."""
        totals: dict[str, Any] = {"rounds": self.rounds + 1, "realized": self.realized + realized}
        if self.losses is not None and losses is not None:
            totals |= {"losses": self.losses + losses, "expected": self.expected + float(losses @ mean)}
        return evolve(self, **totals)

    def certified_from_here(self) -> Self:
        """The account once a stale certificate has been replaced by a new one."""
        return evolve(self, is_stale=False, uncertified=self.losses) if self.is_stale else self

    def summary(self, oracle: Oracle, certificate: Certificate | None, *, may_solve: bool = True) -> Summary:
        sign, ratio = loss_sign(oracle), self.usage.ratio if self.usage.calls else oracle.ratio
        expected = None if self.losses is None else sign * self.expected + 0.0
        hindsight = bound = None
        if may_solve and self.rounds and self.losses is not None:
            rival = (solver := Solver(oracle, self.usage))(self.losses)
            hindsight = sign * rival.dot(self.losses) + 0.0
            if ratio is not None and (certificate := self._whole_certificate(certificate, oracle, solver)):
                bound = certificate.bound(self.expected, self.losses, ratio, oracle.radius, rival.dense())
        regret, ratio_regret = regrets(oracle, expected, hindsight, ratio)
        return Summary(
            rounds=self.rounds,
            realized=sign * self.realized + 0.0,
            expected=expected,
            hindsight=hindsight,
            regret=regret,
            ratio_regret=ratio_regret,
            bound=bound,
            ratio=ratio,
            solver_calls=self.usage.calls,
            solver_seconds=self.usage.seconds,
        )

    def _whole_certificate(self, learners: Certificate | None, oracle: Oracle, solver: Solver) -> Certificate | None:
        """One that covers every round told, or None if nothing can be proven."""
        # An improper oracle's answer may be no comparator, so only the radius can stand for them.
        if learners is None or self.usage.broke_promise or (oracle.improper and oracle.radius is None):
            return None
        if not (learners.restates_calls or self.usage.ratio == 1 or not self.usage.went_negative):
            return None
        if (uncertified := self.losses if self.is_stale else self.uncertified) is None:
            return learners
        if (earlier := Certificate.in_hindsight(uncertified, solver(uncertified))) is None:
            return None
        return earlier if self.is_stale else learners + earlier


def regrets(
    oracle: Oracle, expected: float | None, hindsight: float | None, ratio: float | None
) -> tuple[float | None, float | None]:
    """`Summary.regret` and `Summary.ratio_regret`, from totals in the user's units."""
    if expected is None or hindsight is None:
        return None, None
    sign, has_ratio = loss_sign(oracle), ratio is not None and not oracle.improper
    return sign * (expected - hindsight) + 0.0, sign * (
        expected - (ratio or 1) * hindsight
    ) + 0.0 if has_ratio else None
