"""The engine of the deciding job, which `Decider`, the replays and the live runs all drive."""

import copy
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from rueless.core.arrays import Floats, Ints, read_only
from rueless.core.catalogue import POLICIES
from rueless.core.checks import resolve
from rueless.core.errors import InputError, RuelessError, RuelessWarning
from rueless.core.evolve import evolve
from rueless.core.seeds import generator
from rueless.core.zones import Zone
from rueless.decide.alerts.watch import Alert
from rueless.decide.asks import AskBook, Assignment, OpenAsk, Previous, number_of
from rueless.decide.bound.accounting import Account, Summary
from rueless.decide.fees import Fees, checked_fees, fees_of
from rueless.decide.forecasting.choice import forecaster_notes
from rueless.decide.forecasting.prediction import forecast_in
from rueless.decide.learner import Feedback, Learner, Policy, Setting, Turn, refusal
from rueless.decide.options import DecidingOptions
from rueless.decide.outlook.outlook import Basis, Outlook, outlook_of
from rueless.decide.outlook.prospect import Prospect, prospect_of
from rueless.decide.outlook.record import Expectation
from rueless.decide.oversight import Oversight
from rueless.decide.rounds.calendar import Calendar
from rueless.decide.rounds.checks import checked_inputs
from rueless.decide.rounds.clock import skipped_in, with_closed
from rueless.decide.rounds.costs import is_total, round_costs, total_cost
from rueless.decide.rounds.feature_watch import FeatureWatch
from rueless.decide.rounds.gaps import with_gaps_filled
from rueless.decide.rounds.inputs import NO_INPUTS, RoundInputs
from rueless.decide.rounds.requests import checked_request
from rueless.decide.rounds.solutions import checked_current, override_of, solution_given
from rueless.decide.rounds.wild_costs import CostWatch, doubt_note
from rueless.decide.solving.closing import can_close
from rueless.decide.solving.mixture import Mixture, Point, draw
from rueless.decide.solving.oracle import Oracle, checked_oracle, loss_cone, loss_sign, solver_name
from rueless.decide.solving.recorded import Call, PlaybackSolver, RecordedAsk, RecordingSolver
from rueless.decide.solving.solver import Solver, SolverUsage, broken_promise
from rueless.decide.solving.variant import Variant, carried_over
from rueless.decide.versus.assignment import assigned
from rueless.decide.versus.comparison import Comparison
from rueless.decide.widening import held_items, padded, widened, with_items


@dataclass(frozen=True, eq=False)
class EngineState:
    """All that the engine knows, apart from its open asks.

    Attributes:
        next_round: Counts asks and observed rounds.
        observed: How many rounds were learnt without an ask.
        asks_for_observed: The asks for a round that had been observed already. They do not move the count on.
        known: Under full feedback, each item's last known loss.
        added: What was given each time that items were added.
    """

    learner: Learner
    account: Account
    calendar: Calendar
    features: FeatureWatch
    costs: CostWatch
    comparison: Comparison
    oversight: Oversight
    next_round: int = 0
    observed: int = 0
    asks_for_observed: int = 0
    known: Floats | None = None
    added: tuple[Any, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Snapshot:
    """An engine's whole state. For the built-in policies it is plain data: numbers, text, arrays and records."""

    state: EngineState
    asks: AskBook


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
            comparison=Comparison(),
            oversight=Oversight.start(self.setting),
        )
        self.asks = AskBook()
        self.zone: Zone | None = None

    @property
    def reads_features(self) -> bool:
        """A policy of the user's own may."""
        return self.policy.name not in POLICIES or (self.policy.takes_hints and self.setting.forecaster != "quick")

    def ask(
        self,
        inputs: RoundInputs = NO_INPUTS,
        make_solver: Callable[..., Solver] = Solver,
        *,
        replacing: str | None = None,
    ) -> tuple[str, OpenAsk]:
        """Decide the next round, or decide the round of an untold ask again. Returns the new ask's id, and the ask."""
        skipped, current = skipped_in(self.oracle, inputs.time, self.zone), inputs.current
        before, inputs = self.state.account, self.checked(inputs)
        if skipped.size and can_close(self.oracle, self.policy, skipped):
            inputs = with_closed(inputs, skipped)
        previous = self._previous(replacing)
        if previous and (carried := carried_over(self.oracle, previous.request, inputs.request, previous.override)):
            # What the request itself says, such as a battery's real charge, is believed.
            inputs = replace(inputs, request=checked_request(carried | (inputs.request or {})))
        variant = self.variant_of(inputs)
        if not variant.is_plain:
            self.check_takes_requests()
        if variant.closed is not None and variant.closed.size == variant.dim:
            raise InputError("Every item is closed, so there is nothing to decide. Open at least one.")
        if current is not None:
            inputs = replace(inputs, current=checked_current(self.oracle, current, variant))
        calendar, turn = self._turn(inputs, replacing)
        if self.oracle.takes_forecast:
            variant = replace(variant, forecast=self._forecast_for_solver(turn))
        solver = make_solver(self.oracle, before.usage, self.setting.max_calls, variant)
        learner, ask = self._proposal(self._with_valid_certificate(), turn, previous, solver)
        if current is not None:
            ask = ask.beside_current(self._assignment(ask, replacing))
        ask = ask._replace(fees=fees_of(previous and previous.played, ask.drawn, ask.mixture, self.setting.fees))
        if solver.tally.broke_promise and not before.usage.broke_promise:
            warnings.warn(broken_promise(solver_name(self.oracle)), RuelessWarning, stacklevel=3)
        account = evolve(before.certified_from_here(), usage=solver.tally)
        return self._opened(ask, replacing, learner=learner, calendar=calendar, account=account), ask

    def checked(self, inputs: RoundInputs) -> RoundInputs:
        """The inputs as the plain data that an ask or an observed round would go by."""
        return checked_inputs(self.oracle, inputs, self.state.features)

    def variant_of(self, inputs: RoundInputs) -> Variant:
        return Variant(self.oracle.dim, inputs.request, inputs.closed, bool(self.state.added))

    def check_takes_requests(self) -> None:
        if not self.policy.takes_requests:
            raise refusal(self.policy, "cannot serve a round with a request or closed items", "Use 'auto'")

    def record(self, inputs: RoundInputs, *, replacing: str | None = None) -> RecordedAsk:
        """Ask, and return the plain data from which `repeat` can do so again without the solver."""
        calls: list[Call] = []
        restarts = self.state.account.is_stale
        _, ask = self.ask(inputs, partial(RecordingSolver, record=calls), replacing=replacing)
        current, (interval, runner_up) = ask.inputs.current, self.prospect_of(ask)
        return RecordedAsk(
            inputs=replace(ask.inputs, current=current and current.as_plain_data()),
            asked_for=checked_request(inputs.request),
            dim=self.oracle.dim,
            calls=calls,
            own=Call.of(ask.own),
            own_mean=Call.of(Point.of(ask.own_mixture.mean)),
            assignment=ask.sides and ask.sides.assignment,
            forecast=self.forecast_of(ask),
            interval=interval,
            runner_up=runner_up and runner_up._replace(point=runner_up.point.as_plain_data()),
            fees=None if self.setting.fees is None else ask.fees,
            broke_promise=self.state.account.usage.broke_promise,
            restarts_certificate=restarts,
        )

    def repeat(self, recorded: RecordedAsk, *, replacing: str | None = None) -> tuple[str, OpenAsk]:
        """Make a recorded ask again. Whatever the learner proposes now, the decision stays as it was."""
        learner, account, inputs = self.state.learner, self.state.account, recorded.inputs
        if recorded.restarts_certificate:
            learner, account = learner.with_new_certificate(), evolve(account, is_stale=True).certified_from_here()
        own, mean = recorded.own.point(self.oracle.dim), recorded.own_mean.point(self.oracle.dim)
        solver = PlaybackSolver(
            self.oracle, account.usage, self.setting.max_calls, record=recorded.calls, played=recorded.own
        )
        (calendar, turn), previous = self._turn(inputs, replacing), self._previous(replacing)
        try:
            learner, ask = self._proposal(learner, turn, previous, solver)
        except RuelessError:
            # A published policy may give up on stand-in answers.
            ask = self._ask_for(turn, previous, own, Mixture([mean]))._replace(is_proposed=False)
        if ask.drawn.key != own.key or not np.allclose(ask.mixture.mean, mean.dense(), atol=1e-6):
            ask = ask._replace(drawn=own, mixture=Mixture([mean]), proposed=None)
        if recorded.assignment is not None:
            ask = ask.beside_current(recorded.assignment)
        ask = ask._replace(fees=recorded.fees or Fees())
        usage = evolve(solver.real_usage(), broke_promise=solver.tally.broke_promise or recorded.broke_promise)
        account = evolve(account, is_stale=account.is_stale or solver.gave_stand_in, usage=usage)
        return self._opened(ask, replacing, learner=learner, calendar=calendar, account=account), ask

    def count_as_observed(self) -> None:
        """Note that the latest ask was for a round that had been observed, so that it does not move the cycle on."""
        state = self.state
        self.state = evolve(state, next_round=state.next_round - 1, asks_for_observed=state.asks_for_observed + 1)

    def tell(
        self, key: str, costs: Any, *, played: Any = None, is_news: bool = True, filled: Ints | None = None
    ) -> None:
        """Charge an open ask with its costs, and learn from them unless the learner has had them before.

        ``played`` is what was really done, if it may not be the decision. ``filled`` are the items whose costs are only
        stand-ins.
        """
        ask, state = self.asks.find(key)[1], self.state
        if (override := override_of(self.oracle, played, ask.drawn, ask.variant)) is not None:
            ask = ask._replace(override=override)
        if self.setting.feedback == "total":
            losses, total = None, loss_sign(self.oracle) * total_cost(self.oracle, costs, ask.played)
        else:
            losses = self._losses(costs, ask.played.used, ask.variant)
            total = ask.played.dot(losses)
        told = Feedback(ask.round, losses, total=total, inputs=ask.inputs, phases=ask.phases, variant=ask.variant.key)
        if ask.inputs.hint is not None:
            told = evolve(told, hint=loss_sign(self.oracle) * ask.inputs.hint)
        if ask.is_proposed:
            is_imposed = ask.played.key != ask.own.key
            mixture = Mixture([ask.played]) if is_imposed else ask.own_mixture
            told = evolve(told, played=ask.played, mixture=mixture, memo=ask.memo, is_imposed=is_imposed)
        told, known = self._whole(told)
        if is_news and (ask.is_proposed or losses is not None):
            state = self._taught(state, told, known, key, filled)
            lag = self.asks.issued - number_of(key)
            oversight = state.oversight.told(told, ask.expected, self.oracle.dim, filled=filled, lag=lag)
            state = evolve(state, oversight=oversight)
        is_fair = is_news and not ask.rests_on(filled)
        self.state = evolve(
            state,
            account=state.account.charged(ask, told.losses, total, self.setting.fees),
            comparison=state.comparison.told(ask, told, self.setting, is_fair=is_fair),
        )
        self.asks.told(key, ask)

    def skip(self, key: str) -> None:
        """Close an ask whose costs will never be known."""
        self.asks.skip(key)

    def observe(
        self, costs: Any, inputs: RoundInputs = NO_INPUTS, *, played: Any = None, filled: Ints | None = None
    ) -> None:
        """Learn from a round that nobody asked about. Given what was ``played``, the costs may be just its total."""
        state, inputs = self.state, self.checked(inputs)
        calendar, phases = state.calendar.placed(state.next_round, inputs.time)
        state = evolve(state, calendar=calendar, features=state.features.given(inputs.features))
        hint = None if inputs.hint is None else loss_sign(self.oracle) * inputs.hint
        variant = self.variant_of(NO_INPUTS)
        feedback = Feedback(state.next_round, None, inputs=inputs, phases=phases, variant=variant.key, hint=hint)
        point = None if played is None else solution_given(self.oracle, played)
        if is_total(costs) and (point is not None or self.setting.feedback == "total"):
            if point is None or self.setting.feedback != "total":
                raise InputError("A past round's total needs what was played, and a run whose feedback is 'total'.")
            total = loss_sign(self.oracle) * total_cost(self.oracle, costs, point)
            feedback = evolve(feedback, played=point, total=total, is_imposed=True)
        else:
            needed = np.empty(0, dtype=np.intp) if point is None else point.used
            feedback = evolve(feedback, losses=self._losses(costs, needed, self.variant_of(inputs)))
        expected = None
        # Under total feedback, a forecast after each itemised round would take long, and no range would come of it.
        if self.setting.feedback != "total" or feedback.played is not None:
            feedback = evolve(feedback, prediction=state.learner.predict(feedback.as_turn()))
            expected = self._expectation(feedback.prediction)
        feedback, known = self._whole(feedback)
        oversight = state.oversight.told(feedback, expected, self.oracle.dim, filled=filled, lag=None)
        state = evolve(self._taught(state, feedback, known, None, filled), oversight=oversight)
        self.state = evolve(state, next_round=state.next_round + 1, observed=state.observed + 1)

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
            oversight=state.oversight.widened(dim),
            known=None if state.known is None else padded(state.known, dim, np.nan),
            added=(*state.added, items),
        )
        self.oracle, self.setting = oracle, setting
        self.asks.open = {key: ask.widened(dim) for key, ask in self.asks.open.items()}

    def forecast_of(self, ask: OpenAsk) -> Floats | None:
        """The costs that the policy expected when it decided, if it forecasts any."""
        return None if ask.expected is None else loss_sign(self.oracle) * ask.expected.losses + 0.0

    def go_without_oversight(self) -> None:
        """Give no ranges and no alerts from now on, which halves the time of a simple rule."""
        self.state = evolve(self.state, oversight=evolve(self.state.oversight, is_on=False))

    def interval_of(self, ask: OpenAsk) -> tuple[float, float] | None:
        """That of `prospect_of`, without the work of finding a runner-up."""
        return prospect_of(ask, self.setting, self.state.oversight.record, None).interval

    def prospect_of(self, ask: OpenAsk) -> Prospect:
        """What to expect of the latest ask's decision."""
        oversight, is_fickle = (
            self.state.oversight,
            self.oracle.takes_forecast or self.state.account.usage.broke_promise,
        )
        return prospect_of(ask, self.setting, oversight.record, None if is_fickle else oversight.solutions)

    def predict(self, inputs: RoundInputs = NO_INPUTS) -> Outlook:
        """What to expect of the next round, if it had these inputs. Nothing changes."""
        turn = self._turn(self.checked(inputs), None)[1]
        self._check_takes_hint(turn)
        expected = self._expectation(self.state.learner.predict(turn))
        return outlook_of(Basis(self.setting, turn.round, expected, self.state.oversight.record.items))

    def alerts(self) -> list[Alert]:
        waited = self.asks.issued - min(map(number_of, self.asks.open), default=self.asks.issued)
        return list(self.state.oversight.alerts(self.setting, self.state.comparison, waited))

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
        doubts, is_heeded = self.state.costs.doubts, self.policy.doubts_wild_costs
        return [(each.ask, doubt_note(each, self.oracle, is_heeded)) for each in doubts if ask in (None, each.ask)]

    def summary(self, *, may_solve: bool = True) -> Summary:
        """The account of the rounds told. Without the solver there is no hindsight, regret or bound."""
        summary = self.state.account.summary(self.oracle, self.state.learner.regret_certificate(), may_solve=may_solve)
        return replace(summary, versus_current=self.state.comparison.result(self.setting))

    def fork(self) -> Self:
        """A copy that can go on without changing this engine."""
        fork = copy.copy(self)
        fork.asks = self.asks.copy()
        return fork

    def snapshot(self) -> Snapshot:
        return Snapshot(state=self.state, asks=self.asks.copy())

    def restore(self, snapshot: Snapshot) -> None:
        """Go on from a later state of this run."""
        for items in snapshot.state.added[len(self.state.added) :]:
            self.oracle = with_items(self.oracle, items)
            self.setting = self._setting_for(self.oracle)
        self.state, self.asks = snapshot.state, snapshot.asks.copy()

    def _setting_for(self, oracle: Oracle) -> Setting:
        fees = None if self.setting.fees is None else padded(self.setting.fees, oracle.dim)
        return replace(self.setting, dim=oracle.dim, items=oracle.items, radius=oracle.radius, switch_cost=fees)

    def _with_valid_certificate(self) -> Learner:
        return self.state.learner.with_new_certificate() if self.state.account.is_stale else self.state.learner

    def _previous(self, replacing: str | None) -> Previous | None:
        if replacing is None:
            return self.asks.latest
        # The policy takes its last proposal for what is held, and that is being withdrawn.
        previous = self.asks.untold(replacing).previous
        return previous and previous.imposing()

    def _turn(self, inputs: RoundInputs, replacing: str | None) -> tuple[Calendar, Turn]:
        """What the learner is told of the round, and the calendar with that round in it."""
        round = self.state.next_round if replacing is None else self.asks.untold(replacing).round
        calendar, phases = self.state.calendar.placed(round, inputs.time)
        previous = self._previous(replacing)
        # The first round pays no fee, also when it is decided again.
        pays = self.setting.charges_fees and (previous is not None or replacing is None)
        return calendar, Turn(
            round,
            None if inputs.hint is None else loss_sign(self.oracle) * inputs.hint,
            self.setting.seed,
            inputs=inputs,
            phases=phases,
            variant=self.variant_of(inputs).key,
            fees=self.setting.fees if pays else None,
            held=previous.imposed.widened(self.oracle.dim) if pays and previous and previous.imposed else None,
        )

    def _proposal(
        self, learner: Learner, turn: Turn, previous: Previous | None, solver: Solver
    ) -> tuple[Learner, OpenAsk]:
        """The next learner, and the ask as the policy alone would decide it."""
        self._check_takes_hint(turn)
        solver.round_size = self.state.oversight.size
        with solver.of_directions() if self.policy.solves_on_directions else nullcontext():
            learner, proposed, memo, drawn = learner.propose(solver, turn)
        solver.check_promise(proposed.points)
        if solver.needs_fresh:
            past = (self.state.account.totals or {}).get(turn.variant)
            proposed = solver.only_fresh(proposed, past and past.losses / past.rounds)
            drawn = drawn if drawn is not None and solver.is_fresh(drawn) else None
        mixture = proposed
        if drawn is None and previous is not None and self.setting.fees is not None:
            mixture = previous.own.kept_in(proposed)
        if drawn is None:
            is_certain = len(mixture.points) == 1
            drawn = mixture.points[0] if is_certain else draw(mixture, generator(self.setting.seed, turn.round))
        ask = self._ask_for(turn, previous, drawn, mixture)
        return learner, ask._replace(memo=memo, proposed=proposed, expected=self._expectation(memo))

    def _check_takes_hint(self, turn: Turn) -> None:
        if turn.hint is not None and not self.policy.takes_hints:
            raise refusal(self.policy, "takes no hint", "Use 'auto' or 'forecast'")

    def _expectation(self, memo: Any) -> Expectation | None:
        losses = forecast_in(memo)
        return None if losses is None else self.state.oversight.record.expecting(self.setting.cone.project(losses))

    def _forecast_for_solver(self, turn: Turn) -> Floats:
        """The policy's forecast. Failing that, each item's hint, its last known cost, or 0."""
        if (losses := forecast_in(self.state.learner.predict(turn))) is None:
            losses = np.zeros(self.oracle.dim)
            for better in (self.state.known, turn.hint):
                losses = losses if better is None else np.where(np.isnan(better), losses, better)
        return loss_sign(self.oracle) * self.setting.cone.project(losses) + 0.0

    def _ask_for(self, turn: Turn, previous: Previous | None, drawn: Point, mixture: Mixture) -> OpenAsk:
        variant = self.variant_of(turn.inputs)
        return OpenAsk(turn.round, turn.inputs, variant, drawn, mixture, phases=turn.phases, previous=previous)

    def _assignment(self, ask: OpenAsk, replacing: str | None) -> Assignment:
        """A round that is decided again keeps its draw, or else one could ask until the wanted side came up."""
        if replacing is not None and (sides := self.asks.untold(replacing).sides) is not None:
            return sides.assignment
        knows_costs = bool(self.state.account.rounds or self.state.observed)
        return assigned(ask, self.setting, self.state.comparison.hedge, knows_costs=knows_costs)

    def _opened(
        self, ask: OpenAsk, replacing: str | None, *, learner: Learner, calendar: Calendar, account: Account
    ) -> str:
        state, next_round = self.state, ask.round + 1
        if replacing is not None:
            withdrawn, next_round = self.asks.untold(replacing), state.next_round
            account = account.decided_again(withdrawn, ask.drawn, self.setting.fees)
            ask = ask._replace(following=withdrawn.following)
        solutions = state.oversight.solutions.plus(ask.variant.key, ask.own_mixture.points, self.oracle.dim)
        self.state = evolve(
            state,
            learner=learner,
            account=account,
            calendar=calendar,
            features=state.features.given(ask.inputs.features),
            oversight=evolve(state.oversight, solutions=solutions),
            next_round=next_round,
        )
        return self.asks.opened(ask, replacing)

    def _losses(self, costs: Any, played: Ints, variant: Variant) -> Floats:
        vector = round_costs(self.oracle, costs, played, variant, is_full=self.setting.feedback == "full")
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
