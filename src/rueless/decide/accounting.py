"""The account of a deciding run."""

from dataclasses import dataclass, field

from rueless.core.arrays import Floats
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
class Totals:
    """``losses`` is None where rounds do not reveal them all."""

    losses: Floats | None
    rounds: int = 0
    realized: float = 0.0
    expected: float = 0.0

    def plus(self, losses: Floats | None, realized: float, mean: Floats) -> "Totals":
        if self.losses is None or losses is None:
            return Totals(None, self.rounds + 1, self.realized + realized)
        expected = self.expected + float(losses @ mean)
        return Totals(self.losses + losses, self.rounds + 1, self.realized + realized, expected)


def summarise(oracle: Oracle, totals: Totals, tally: SolverUsage, certificate: Certificate | None) -> Summary:
    sign = loss_sign(oracle)
    ratio = tally.ratio if tally.calls else oracle.ratio
    hindsight = regret = ratio_regret = bound = None
    if totals.rounds and totals.losses is not None:
        rival = Solver(oracle, tally)(totals.losses)
        rival_loss = rival.dot(totals.losses)
        hindsight, regret = sign * rival_loss + 0.0, totals.expected - rival_loss
        if ratio is not None and not oracle.improper:
            ratio_regret = totals.expected - ratio * rival_loss
        if ratio is not None and certificate is not None and _covers(certificate, oracle, tally):
            bound = certificate.bound(totals.expected, totals.losses, ratio, oracle.radius, rival.dense())
    return Summary(
        rounds=totals.rounds,
        realized=sign * totals.realized + 0.0,
        expected=None if totals.losses is None else sign * totals.expected + 0.0,
        hindsight=hindsight,
        regret=regret,
        ratio_regret=ratio_regret,
        bound=bound,
        ratio=ratio,
        solver_calls=tally.calls,
        solver_seconds=tally.seconds,
    )


def _covers(certificate: Certificate, oracle: Oracle, tally: SolverUsage) -> bool:
    # An improper oracle's answer may be no comparator, so only the radius can stand for them.
    if tally.broke_promise or (oracle.improper and oracle.radius is None):
        return False
    return certificate.restates_calls or tally.ratio == 1 or not tally.went_negative
