"""The totals, the regret and the regret bound of a deciding run."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from rueless.core.arrays import Floats
from rueless.core.evolve import evolve
from rueless.decide.asks import OpenAsk
from rueless.decide.bound.certificate import Certificate
from rueless.decide.fees import Fees, fee_between
from rueless.decide.solving.mixture import Point
from rueless.decide.solving.oracle import Oracle, loss_sign
from rueless.decide.solving.solver import Solver, SolverUsage
from rueless.decide.solving.variant import Variant, most_variants, posed
from rueless.decide.versus.result import VersusCurrent

# With more variants than this, they must repeat. Otherwise the best fixed solution for each is just foresight.
_FEW_VARIANTS = 10
_NO_RATIO = "The solver has not promised a ratio for every call, and the bound needs one."


@dataclass(frozen=True)
class Summary:
    """Totals over the rounds told, in your own units. What cannot be known is None.

    Under partial feedback the items not played have no known cost, which leaves only ``realized``.
    For either sense, a smaller regret is better, and a negative one beats every fixed solution compared.

    Attributes:
        rounds: The asks that have been told. Observed rounds count nowhere here.
        realized: What was really played cost: the drawn decisions, or the overrides in their place.
        expected: What the decisions' mixtures cost on average. It takes no account of overrides, and nor do the regret
            and the bound.
        hindsight: The solver's answer on the mean costs: a fixed solution, not a proven optimum. Where
            requests or closed items differ, it is one such solution for each combination of them, and pays no fees.
        regret: How much worse ``expected`` is than ``hindsight``.
        ratio_regret: How much worse ``expected`` is than ``ratio`` times ``hindsight``.
        bound: A proven limit on ``ratio_regret``. Given a radius, it also holds against the true optimum.
            For an improper oracle it limits the regret against the comparison set.
        ratio: The worst ratio of any solver call.
        solver_calls: The calls that the policy has made, in asks and at its start.
        solver_seconds: The time that they took.
        switches: With a switching cost, how many decisions differed from the one before.
        fees: What that cost. ``realized`` includes it, and ``expected`` includes its mean.
        why_no_bound: Where ``bound`` is None, the reason, as a sentence.
        overrides: In how many rounds something other than the decision was played.
        override_cost: Under full feedback, by how much that made ``realized`` worse. It is negative for a saving.
        versus_current: The comparison with your own rule. None until a round has been compared.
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
    switches: int | None = None
    fees: float | None = None
    why_no_bound: str | None = field(default=None, compare=False)
    overrides: int = 0
    override_cost: float | None = None
    versus_current: VersusCurrent | None = None


class VariantTotals(NamedTuple):
    """The summed losses of one variant's rounds, and what their mixtures lost before fees.

    ``uncertified`` is the part of ``losses`` that was charged before the learner's certificate began anew.
    """

    variant: Variant
    losses: Floats
    expected: float
    rounds: int
    uncertified: Floats | None = None


@dataclass(frozen=True, eq=False)
class Account:
    """The running totals of a deciding run, as losses, from which its regret and bound follow.

    Attributes:
        is_full: Whether each round reveals all losses.
        fees: The sums of what switching cost. None without a switching cost.
        totals: By the key of each variant. None once there have been too many to keep.
        is_stale: The learner's certificate rests on a stand-in for a solver's answer, and so proves nothing.
    """

    usage: SolverUsage
    is_full: bool
    fees: Fees | None = None
    rounds: int = 0
    realized: float = 0.0
    expected: float = 0.0
    totals: dict[str, VariantTotals] | None = field(default_factory=dict)
    is_stale: bool = False
    overrides: int = 0
    override_cost: float = 0.0

    def charged(self, ask: OpenAsk, losses: Floats | None, total: float, fees: Floats | None) -> Self:
        """The account with one more round, in which what was played lost this ``total``."""
        held, decided = (None, None) if ask.previous is None else (ask.previous.played, ask.previous.decision)
        paid = fee_between(held, ask.played, fees)._replace(expected=ask.fees.expected)
        changes: dict[str, Any] = {"rounds": self.rounds + 1, "realized": self.realized + total}
        if ask.override is not None:
            paid = paid.plus(ask.next_fee_changed(ask.override, fees))
            changes["overrides"] = self.overrides + 1
        if self.is_full and losses is not None:
            expected = float(losses @ ask.mixture.mean)
            changes["expected"] = self.expected + expected + paid.expected
            changes["totals"] = self._with_round(ask.variant, losses[: ask.variant.dim], expected)
            more_fees = paid.realized - fee_between(decided, ask.drawn, fees).realized
            changes["override_cost"] = self.override_cost + (total - ask.drawn.dot(losses)) + more_fees
        return evolve(self, **changes).having_paid(paid)

    def decided_again(self, withdrawn: OpenAsk, decision: Point, fees: Floats | None) -> Self:
        """The account once a round has another decision, from which the next round may have been charged its fee."""
        paid = withdrawn.next_fee_changed(decision, fees)
        more = paid.realized - withdrawn.next_fee_changed(decision, fees, on_paper=True).realized
        return evolve(self, override_cost=self.override_cost + more).having_paid(paid)

    def with_losses(self, variant: Variant, losses: Floats) -> Self:
        """The account with one more round in which nothing was played, from which to find the best fixed solutions."""
        return evolve(self, rounds=self.rounds + 1, totals=self._with_round(variant, losses, 0.0))

    def having_paid(self, fees: Fees) -> Self:
        if self.fees is None:
            return self
        return evolve(self, realized=self.realized + fees.realized, fees=self.fees.plus(fees))

    def certified_from_here(self) -> Self:
        """The account once a stale certificate has been replaced by a new one."""
        if not self.is_stale:
            return self
        totals = self.totals and {key: each._replace(uncertified=each.losses) for key, each in self.totals.items()}
        return evolve(self, is_stale=False, totals=totals)

    def why_no_hindsight(self) -> str | None:
        """Why there is no best fixed solution for each request to compare with, if there is none."""
        if not self.is_full:
            return "The costs of the items that were not played are not known, so there is no regret or bound."
        if self.totals is None:
            reason = "The rounds have had too many different requests and sets of closed items to keep totals for each."
        elif len(self.totals) > max(_FEW_VARIANTS, self.rounds / 2):
            reason = "Most rounds have had a request or a set of closed items that no earlier round had."
        else:
            return None
        return f"{reason} Regret compares with the best fixed solution for each, so there is no regret or bound."

    def best_fixed(self, oracle: Oracle) -> dict[str, Point]:
        """The solver's answer on each variant's mean losses. It takes a call for each."""
        totals = self.totals or {}
        return {
            key: Solver(oracle, self.usage, variant=each.variant)(each.losses / each.rounds)
            for key, each in totals.items()
        }

    def summary(self, oracle: Oracle, certificate: Certificate | None, *, may_solve: bool = True) -> Summary:
        sign, ratio = loss_sign(oracle), self.usage.ratio if self.usage.calls else oracle.ratio
        expected = sign * self.expected + 0.0 if self.is_full else None
        hindsight = bound = None
        why = self.why_no_hindsight() or self._why_no_proof(oracle, certificate, ratio, may_solve)
        if may_solve and self.totals and not self.why_no_hindsight():
            rivals = self.best_fixed(oracle)
            hindsight = sign * sum(rivals[key].dot(each.losses) for key, each in self.totals.items()) + 0.0
            if why is None and certificate is not None and ratio is not None:
                parts = [
                    self._bound(oracle, certificate.of(key), ratio=ratio, totals=self.totals[key], rival=rivals[key])
                    for key in rivals
                ]
                bound = None if None in parts else sum(filter(None, parts), (self.fees or Fees()).expected)
                why = _NO_RATIO if bound is None else None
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
            switches=None if self.fees is None else self.fees.switches,
            fees=None if self.fees is None else self.fees.realized,
            why_no_bound=why,
            overrides=self.overrides,
            override_cost=self.override_cost if self.is_full else None,
        )

    def _with_round(self, variant: Variant, losses: Floats, expected: float) -> dict[str, VariantTotals] | None:
        if self.totals is None:
            return None
        if (before := self.totals.get(variant.key)) is not None:
            losses, expected = before.losses + losses, before.expected + expected
        elif len(self.totals) >= most_variants(variant.dim):
            return None
        rounds, uncertified = (1, None) if before is None else (before.rounds + 1, before.uncertified)
        return {**self.totals, variant.key: VariantTotals(variant, losses, expected, rounds, uncertified)}

    def _why_no_proof(
        self, oracle: Oracle, certificate: Certificate | None, ratio: float | None, may_solve: bool
    ) -> str | None:
        if not self.rounds:
            return "No round has been told yet."
        if not may_solve:
            return "The bound needs the solver."
        if oracle.takes_forecast:
            return "The solver takes the forecast, so its solutions differ from round to round, and there is no bound."
        if certificate is None:
            return "This policy proves no bound. The policies auto and mirror do."
        if self.usage.broke_promise:
            return "The solver has broken the promise of its ratio, on which the bound rests."
        # An improper oracle's answer may be no comparator, so only the radius can stand for them.
        if oracle.improper and oracle.radius is None:
            return "An improper oracle needs a radius for a bound."
        if ratio is None or not (certificate.restates_calls or self.usage.ratio == 1 or not self.usage.went_negative):
            return _NO_RATIO
        return None

    def _bound(
        self, oracle: Oracle, certificate: Certificate, *, ratio: float, totals: VariantTotals, rival: Point
    ) -> float | None:
        """The bound on the regret of one variant's rounds, or None if it needs a ratio that the solver did not give."""
        variant = totals.variant
        if (uncertified := totals.losses if self.is_stale else totals.uncertified) is not None:
            answer = (
                rival if self.is_stale else Solver(oracle, self.usage, variant=variant)(uncertified / totals.rounds)
            )
            if (earlier := Certificate.in_hindsight(uncertified, answer)) is None:
                return None
            certificate = earlier if self.is_stale else certificate + earlier
        radius = posed(oracle, variant).radius
        return certificate.bound(totals.expected, totals.losses, ratio=ratio, radius=radius, hindsight=rival.dense())


def regrets(
    oracle: Oracle, expected: float | None, hindsight: float | None, ratio: float | None
) -> tuple[float | None, float | None]:
    """`Summary.regret` and `Summary.ratio_regret`, from totals in the user's units."""
    if expected is None or hindsight is None:
        return None, None
    sign, has_ratio = loss_sign(oracle), ratio is not None and not oracle.improper

    def beyond(total: float) -> float:
        """0 where the difference is only the rounding of long sums."""
        return sign * (expected - total) if abs(expected - total) > 1e-13 * abs(total) else 0.0

    return beyond(hindsight), beyond((ratio or 1) * hindsight) if has_ratio else None
