"""The engine of the deciding job, which `Decider`, the replays and the live runs all drive."""

import copy
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from rueless.core.arrays import Floats, Ints, read_only
from rueless.core.catalogue import POLICIES
from rueless.core.checks import resolve
from rueless.core.errors import InputError, RuelessError, RuelessWarning
from rueless.core.evolve import evolve
from rueless.core.ledger import Ledger
from rueless.core.seeds import generator
from rueless.core.wording import quoted
from rueless.core.zones import Zone
from rueless.decide.bound.accounting import Account, Summary
from rueless.decide.fees import Fees, Holding, checked_fees
from rueless.decide.forecasting.choice import forecaster_notes
from rueless.decide.forecasting.forecaster import forecast_in
from rueless.decide.learner import Feedback, Learner, Policy, Setting, Turn, refusal
from rueless.decide.options import DecidingOptions
from rueless.decide.rounds.calendar import Calendar, Phase
from rueless.decide.rounds.checks import checked_inputs
from rueless.decide.rounds.clock import skipped_in, with_closed
from rueless.decide.rounds.costs import round_costs, total_cost
from rueless.decide.rounds.feature_watch import FeatureWatch
from rueless.decide.rounds.gaps import with_gaps_filled
from rueless.decide.rounds.inputs import NO_INPUTS, RoundInputs
from rueless.decide.rounds.requests import checked_request
from rueless.decide.rounds.wild_costs import CostWatch, Doubt
from rueless.decide.solving.closing import can_close
from rueless.decide.solving.mixture import Mixture, Point, draw
from rueless.decide.solving.oracle import Oracle, checked_oracle, loss_cone, loss_sign, solver_name
from rueless.decide.solving.recorded import Call, PlaybackSolver, RecordedAsk, RecordingSolver
from rueless.decide.solving.solver import Solver, SolverUsage, broken_promise
from rueless.decide.solving.variant import Variant, carried_over
from rueless.decide.widening import held_items, padded, widened, with_items

ID_PREFIX = "d"


class OpenAsk(NamedTuple):
    """What an ask leaves for its tell. ``is_proposed`` is false where the learner had no part in it.

    ``proposed`` is the learner's own mixture. With a switching cost, ``mixture`` keeps closer to the latest decision.
    """

    round: int
    inputs: RoundInputs
    variant: Variant
    drawn: Point
    mixture: Mixture
    memo: Any = None
    is_proposed: bool = True
    phases: tuple[Phase, ...] = ()
    proposed: Mixture | None = None
    fees: Fees = Fees()


@dataclass(frozen=True, eq=False)
class EngineState:
    """All that the engine knows, apart from its open asks.

    Attributes:
        next_round: Counts asks and observed rounds.
        asks_for_observed: The asks for a round that had been observed already. They do not move the count on.
        known: Under full feedback, each item's last known loss.
        holding: With a switching cost, the latest decision.
        request: That of the latest ask.
        added: What was given each time that items were added.
    """

    learner: Learner
    account: Account
    calendar: Calendar
    features: FeatureWatch
    costs: CostWatch
    next_round: int = 0
    asks_for_observed: int = 0
    known: Floats | None = None
    holding: Holding | None = None
    request: dict[str, Any] | None = None
    added: tuple[Any, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Snapshot:
    """An engine's whole state. For the built-in policies it is plain data: numbers, text, arrays and records."""

    state: EngineState
    asks_issued: int
    open_asks: dict[str, OpenAsk]


class DecidingEngine:
    """Applies the events of a deciding run: an ask, a tell, a skip, an observed round and added items.

    An event that fails changes nothing. ``start_solver`` makes the solver for the calls that a policy may make before
    the first round. A live run sets ``zone`` to its time zone.
    """

    def __init__(
        self,
        oracle: Oracle,
        options: DecidingOptions,
        start_solver: Callable[[Oracle, SolverUsage], Solver] = Solver,
    ) -> None:
        self.oracle, self.options = checked_oracle(oracle), options
        self.policy: Policy = resolve("policy", options.policy, Policy, POLICIES)
        self.setting = Setting(
            **vars(replace(options, switch_cost=checked_fees(oracle, options.switch_cost))),
            dim=oracle.dim,
            cone=loss_cone(oracle),
            ratio=oracle.ratio,
            radius=oracle.radius,
            items=oracle.items,
            sense=oracle.sense,
        )
        if options.feedback not in self.policy.feedbacks:
            raise refusal(self.policy, f"cannot learn from {options.feedback} feedback", "Use 'auto'")
        solver = start_solver(oracle, SolverUsage())
        learner = self.policy.start(self.setting, solver)
        account = Account(solver.tally, options.feedback == "full", None if self.setting.fees is None else Fees())
        calendar = Calendar.start(self.setting.period, oracle.dim)
        self.state = EngineState(
            learner=learner,
            account=account,
            calendar=calendar,
            features=FeatureWatch(),
            costs=CostWatch.start(oracle.dim),
        )
        self.asks = Ledger[OpenAsk](ID_PREFIX)
        self.zone: Zone | None = None

    @property
    def observed(self) -> int:
        """How many rounds were learnt without an ask."""
        return self.state.next_round - self.asks.issued + self.state.asks_for_observed

    @property
    def reads_features(self) -> bool:
        """A policy of the user's own may."""
        return self.policy.name not in POLICIES or (self.policy.takes_hints and self.setting.forecaster != "quick")

    def ask(self, inputs: RoundInputs = NO_INPUTS, make_solver: Callable[..., Solver] = Solver) -> tuple[str, OpenAsk]:
        """Decide the next round. Returns the ask's id, and the ask."""
        skipped = skipped_in(self.oracle, inputs.time, self.zone)
        before, inputs = self.state.account, self.checked(inputs)
        if skipped.size and can_close(self.oracle, self.policy, skipped):
            inputs = with_closed(inputs, skipped)
        if self.asks.issued and (carried := carried_over(self.oracle, self.state.request, inputs.request)):
            # What the request itself says, such as a battery's real charge, is believed.
            inputs = replace(inputs, request=checked_request(carried | (inputs.request or {})))
        variant = self.variant_of(inputs)
        if not variant.is_plain:
            self.check_takes_requests()
        if variant.closed is not None and variant.closed.size == variant.dim:
            raise InputError("Every item is closed, so there is nothing to decide. Open at least one.")
        solver = make_solver(self.oracle, before.usage, self.setting.max_calls, variant)
        calendar, phases = self.state.calendar.placed(self.state.next_round, inputs.time)
        learner, ask = self._proposal(self._with_valid_certificate(), inputs, variant, phases, solver)
        if solver.tally.broke_promise and not before.usage.broke_promise:
            warnings.warn(broken_promise(solver_name(self.oracle)), RuelessWarning, stacklevel=3)
        return self._opened(ask, learner, calendar, before.certified_from_here(), solver.tally), ask

    def checked(self, inputs: RoundInputs) -> RoundInputs:
        """The inputs as the plain data that an ask or an observed round would go by."""
        return checked_inputs(self.oracle, inputs, self.state.features)

    def variant_of(self, inputs: RoundInputs) -> Variant:
        return Variant(self.oracle.dim, inputs.request, inputs.closed, bool(self.state.added))

    def check_takes_requests(self) -> None:
        if not self.policy.takes_requests:
            raise refusal(self.policy, "cannot serve a round with a request or closed items", "Use 'auto'")

    def record(self, inputs: RoundInputs) -> RecordedAsk:
        """Ask, and return the plain data from which `repeat` can do so again without the solver."""
        calls: list[Call] = []
        restarts = self.state.account.is_stale
        _, ask = self.ask(inputs, partial(RecordingSolver, record=calls))
        used = np.flatnonzero(ask.mixture.mean)
        return RecordedAsk(
            inputs=ask.inputs,
            asked_for=checked_request(inputs.request),
            dim=self.oracle.dim,
            calls=calls,
            played=Call.of(ask.drawn),
            mean=Call(used=used, amounts=ask.mixture.mean[used]),
            forecast=self.forecast_of(ask),
            fees=None if self.setting.fees is None else ask.fees,
            broke_promise=self.state.account.usage.broke_promise,
            restarts_certificate=restarts,
        )

    def repeat(self, recorded: RecordedAsk) -> tuple[str, OpenAsk]:
        """Make a recorded ask again. Whatever the learner proposes now, what was played stays as it was."""
        learner, account, inputs = self.state.learner, self.state.account, recorded.inputs
        if recorded.restarts_certificate:
            learner, account = learner.with_new_certificate(), evolve(account, is_stale=True).certified_from_here()
        played, mean = recorded.played.point(self.oracle.dim), recorded.mean.point(self.oracle.dim)
        solver = PlaybackSolver(
            self.oracle, account.usage, self.setting.max_calls, record=recorded.calls, played=recorded.played
        )
        calendar, phases = self.state.calendar.placed(self.state.next_round, inputs.time)
        variant = self.variant_of(inputs)
        try:
            learner, ask = self._proposal(learner, inputs, variant, phases, solver)
        except RuelessError:
            # A published policy may give up on stand-in answers.
            ask = OpenAsk(
                round=self.state.next_round,
                inputs=inputs,
                variant=variant,
                drawn=played,
                mixture=Mixture([mean]),
                is_proposed=False,
                phases=phases,
            )
        if ask.drawn.key != played.key or not np.allclose(ask.mixture.mean, mean.dense(), atol=1e-6):
            ask = ask._replace(drawn=played, mixture=Mixture([mean]), proposed=None)
        ask = ask._replace(fees=recorded.fees or Fees())
        account = evolve(account, is_stale=account.is_stale or solver.gave_stand_in)
        usage = evolve(solver.real_usage(), broke_promise=solver.tally.broke_promise or recorded.broke_promise)
        return self._opened(ask, learner, calendar, account, usage), ask

    def count_as_observed(self) -> None:
        """Note that the latest ask was for a round that had been observed, so that it does not move the cycle on."""
        state = self.state
        self.state = evolve(state, next_round=state.next_round - 1, asks_for_observed=state.asks_for_observed + 1)

    def tell(self, key: str, costs: Any, *, is_news: bool = True, filled: Ints | None = None) -> None:
        """Charge an open ask with its costs, and learn from them unless the learner has had them before.

        ``filled`` are the items whose costs are only stand-ins.
        """
        ask, state = self.asks.find(key)[1], self.state
        if self.setting.feedback == "total":
            losses, total = None, loss_sign(self.oracle) * total_cost(self.oracle, costs, ask.drawn)
        else:
            losses = self._losses(costs, ask.drawn.used, ask.variant)
            total = ask.drawn.dot(losses)
        told = Feedback(ask.round, losses, inputs=ask.inputs, phases=ask.phases, variant=ask.variant.key)
        if ask.is_proposed:
            told = evolve(told, played=ask.drawn, mixture=ask.mixture, total=total, memo=ask.memo)
        told, known = self._whole(told)
        if is_news and (ask.is_proposed or losses is not None):
            state = self._taught(state, told, known, key, filled)
        account = state.account.charged(ask.variant, told.losses, total, ask.mixture.mean, ask.fees)
        self.state = evolve(state, account=account)
        self.asks.close(key)

    def skip(self, key: str) -> None:
        """Close an ask whose costs will never be known."""
        self.asks.close(self.asks.find(key)[0])

    def observe(self, costs: Any, inputs: RoundInputs = NO_INPUTS, *, filled: Ints | None = None) -> None:
        """Learn from a round that nobody asked about."""
        state, inputs = self.state, self.checked(inputs)
        losses = self._losses(costs, np.empty(0, dtype=np.intp), self.variant_of(inputs))
        calendar, phases = state.calendar.placed(state.next_round, inputs.time)
        state = evolve(state, calendar=calendar, features=state.features.given(inputs.features))
        hint = None if inputs.hint is None else loss_sign(self.oracle) * inputs.hint
        variant = self.variant_of(NO_INPUTS)
        feedback = Feedback(state.next_round, losses, inputs=inputs, phases=phases, variant=variant.key, hint=hint)
        self.state = evolve(self._taught(state, *self._whole(feedback), None, filled), next_round=state.next_round + 1)

    def add_items(self, items: Any) -> None:
        """Add items after the others. Every earlier round counts as one in which they were closed."""
        items = held_items(items)
        oracle, state = with_items(self.oracle, items), self.state
        setting, dim = self._setting_for(oracle), oracle.dim
        self.state = evolve(
            state,
            learner=widened(state.learner, setting),
            features=evolve(state.features, moves={}),
            costs=state.costs.widened(dim),
            known=None if state.known is None else padded(state.known, dim, np.nan),
            holding=state.holding and Holding(state.holding.point.widened(dim), state.holding.proposed.widened(dim)),
            added=(*state.added, items),
        )
        self.oracle, self.setting = oracle, setting
        self.asks.open = {key: _widened_ask(ask, dim) for key, ask in self.asks.open.items()}

    def forecast_of(self, ask: OpenAsk) -> Floats | None:
        """The costs that the policy expected when it decided, if it forecasts any."""
        losses = forecast_in(ask.memo)
        return None if losses is None else loss_sign(self.oracle) * self.setting.cone.project(losses) + 0.0

    def notes(self) -> list[str]:
        """What the user should know about the forecaster and the features, in sentences."""
        features, policy = self.state.features, self.policy
        if features.sizes and not self.reads_features:
            return [
                "The features were not used. That takes the policy 'auto' or 'forecast', and the forecaster 'auto'."
            ]
        return [*(forecaster_notes(self.setting) if policy.takes_hints else []), *features.notes()]

    def doubts(self, ask: str | None = None) -> list[tuple[str | None, str]]:
        """For each recent wild cost that nothing has borne out, or only for one ask's: its ask's id, and a sentence."""
        return [(each.ask, self._spelt(each)) for each in self.state.costs.doubts if ask in (None, each.ask)]

    def summary(self, *, may_solve: bool = True) -> Summary:
        """The account of the rounds told. Without the solver there is no hindsight, regret or bound."""
        return self.state.account.summary(self.oracle, self.state.learner.regret_certificate(), may_solve=may_solve)

    def fork(self) -> Self:
        """A copy that can go on without changing this engine."""
        fork = copy.copy(self)
        fork.asks = replace(self.asks, open=dict(self.asks.open))
        return fork

    def snapshot(self) -> Snapshot:
        return Snapshot(state=self.state, asks_issued=self.asks.issued, open_asks=dict(self.asks.open))

    def restore(self, snapshot: Snapshot) -> None:
        """Go on from a later state of this run."""
        for items in snapshot.state.added[len(self.state.added) :]:
            self.oracle = with_items(self.oracle, items)
            self.setting = self._setting_for(self.oracle)
        self.state, self.asks.issued, self.asks.open = snapshot.state, snapshot.asks_issued, dict(snapshot.open_asks)

    def _setting_for(self, oracle: Oracle) -> Setting:
        fees = None if self.setting.fees is None else padded(self.setting.fees, oracle.dim)
        return replace(self.setting, dim=oracle.dim, items=oracle.items, radius=oracle.radius, switch_cost=fees)

    def _with_valid_certificate(self) -> Learner:
        return self.state.learner.with_new_certificate() if self.state.account.is_stale else self.state.learner

    def _proposal(
        self, learner: Learner, inputs: RoundInputs, variant: Variant, phases: tuple[Phase, ...], solver: Solver
    ) -> tuple[Learner, OpenAsk]:
        state, seed, hint = self.state, self.setting.seed, inputs.hint
        if hint is not None:
            if not self.policy.takes_hints:
                raise refusal(self.policy, "takes no hint", "Use 'auto' or 'forecast'")
            hint = loss_sign(self.oracle) * hint
        fees = self.setting.fees if self.setting.fees is not None and self.setting.fees.any() else None
        turn = Turn(state.next_round, hint, seed, inputs=inputs, phases=phases, variant=variant.key, fees=fees)
        learner, proposed, memo, drawn = learner.propose(solver, turn)
        solver.check_promise(proposed.points)
        if solver.tally.broke_promise:
            past = (state.account.totals or {}).get(variant.key)
            proposed = _only_fresh(proposed, solver, past and past.losses)
            drawn = drawn if drawn is not None and solver.is_fresh(drawn) else None
        mixture = proposed if drawn or state.holding is None else state.holding.kept_in(proposed)
        if drawn is None:
            drawn = mixture.points[0] if len(mixture.points) == 1 else draw(mixture, generator(seed, turn.round))
        ask = OpenAsk(
            round=turn.round,
            inputs=inputs,
            variant=variant,
            drawn=drawn,
            mixture=mixture,
            memo=memo,
            phases=phases,
            proposed=proposed,
        )
        if state.holding is not None and self.setting.fees is not None:
            ask = ask._replace(fees=state.holding.fees_of(drawn, mixture, self.setting.fees))
        return learner, ask

    def _opened(self, ask: OpenAsk, learner: Learner, calendar: Calendar, account: Account, usage: SolverUsage) -> str:
        self.state = evolve(
            self.state,
            learner=learner,
            account=evolve(account, usage=usage),
            calendar=calendar,
            features=self.state.features.given(ask.inputs.features),
            next_round=ask.round + 1,
            request=ask.inputs.request,
            holding=None if self.setting.fees is None else Holding(ask.drawn, ask.proposed or Mixture([ask.drawn])),
        )
        return self.asks.add(ask)

    def _losses(self, costs: Any, played: Ints, variant: Variant) -> Floats:
        vector = round_costs(self.oracle, costs, None if self.setting.feedback == "full" else played, variant)
        return read_only(vector if self.oracle.sense == "min" else np.negative(vector, out=vector))

    def _whole(self, feedback: Feedback) -> tuple[Feedback, Floats | None]:
        return with_gaps_filled(feedback, self.state.known) if self.setting.feedback == "full" else (feedback, None)

    def _taught(
        self, state: EngineState, feedback: Feedback, known: Floats | None, ask: str | None, filled: Ints | None
    ) -> EngineState:
        features = state.features.told(feedback.inputs.features, feedback.unguessed)
        costs, tamed = state.costs.screened(feedback, ask, filled, is_full=state.account.is_full)
        learner = state.learner.learn(tamed if self.policy.doubts_wild_costs else feedback)
        return evolve(state, learner=learner, features=features, costs=costs, known=known)

    def _spelt(self, doubt: Doubt) -> str:
        given, nearest = (f"{loss_sign(self.oracle) * each + 0.0:.7g}" for each in (doubt.loss, doubt.nearest))
        what = f"The total {given}"
        if doubt.item is not None:
            name = quoted(self.oracle.items[doubt.item]) if self.oracle.items else f"item {doubt.item}"
            what = f"The value {given} for {name}"
        sentence = f"{what} is far from all its earlier ones, of which the nearest is {nearest}."
        if self.policy.doubts_wild_costs and doubt.is_tamed:
            return f"{sentence} It counts in the totals, but is learnt from only if the next one bears it out."
        return sentence


def _widened_ask(ask: OpenAsk, dim: int) -> OpenAsk:
    """What the learner noted, and what was given by item, fits the old items only."""
    features = {name: each for name, each in (ask.inputs.features or {}).items() if isinstance(each, float | str)}
    inputs = replace(ask.inputs, hint=None, features=features or None)
    return ask._replace(inputs=inputs, drawn=ask.drawn.widened(dim), mixture=ask.mixture.widened(dim), memo=None)


def _only_fresh(mixture: Mixture, solver: Solver, past_losses: Floats | None) -> Mixture:
    """The mixture without the solutions of earlier rounds, which the solver may no longer allow."""
    weights = mixture.probabilities * [solver.is_fresh(point) for point in mixture.points]
    if weights.any():
        return Mixture(mixture.points, weights)
    return Mixture([solver.latest or (solver.uninformed() if past_losses is None else solver(past_losses))])
