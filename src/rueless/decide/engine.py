"""The engine of the deciding job, which `Decider`, the replays and the live runs all drive."""

import copy
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from rueless.core.arrays import Floats, Ints, read_only
from rueless.core.catalogue import POLICIES
from rueless.core.checks import one_of, resolve, whole_number
from rueless.core.errors import RuelessError, RuelessWarning
from rueless.core.evolve import evolve
from rueless.core.ledger import Ledger
from rueless.core.seeds import generator
from rueless.decide.accounting import Account, Summary
from rueless.decide.calendar import Calendar, Phase
from rueless.decide.certified import certificate_of, with_new_certificate
from rueless.decide.costs import cost_vector, total_cost
from rueless.decide.feature_watch import FeatureWatch
from rueless.decide.forecasting.choice import checked_forecaster, forecaster_notes
from rueless.decide.forecasting.forecaster import forecast_in
from rueless.decide.inputs import checked_inputs
from rueless.decide.learner import FEEDBACKS, Feedback, Learner, Policy, Setting, Turn, refusal
from rueless.decide.mixture import Mixture, Point, draw
from rueless.decide.oracle import Oracle, checked_oracle, loss_cone, loss_sign, solver_name
from rueless.decide.recorded import Call, PlaybackSolver, RecordingSolver, call_of, point_of
from rueless.decide.round import NO_INPUTS, RoundInputs
from rueless.decide.solver import Solver, SolverUsage, broken_promise


class OpenAsk(NamedTuple):
    """What an ask leaves for its tell. ``is_proposed`` is false where the learner had no part in it."""

    round: int
    inputs: RoundInputs
    drawn: Point
    mixture: Mixture
    memo: Any = None
    is_proposed: bool = True
    phases: tuple[Phase, ...] = ()


@dataclass(frozen=True, eq=False)
class EngineState:
    """All that the engine knows, apart from its open asks.

    Attributes:
        next_round: Counts asks and observed rounds.
        asks_for_observed: The asks for a round that had been observed already. They do not move the count on.
    """

    learner: Learner
    account: Account
    calendar: Calendar
    features: FeatureWatch
    next_round: int = 0
    asks_for_observed: int = 0


class DecidingEngine:
    """Applies the events of a deciding run: an ask, a tell, a skip and an observed round.

    An event that fails changes nothing. The options are those of `Decider`, and ``start_solver`` makes the solver for
    the calls that a policy may make before the first round.
    """

    def __init__(
        self,
        oracle: Oracle,
        *,
        policy: str | Policy = "auto",
        feedback: str = "full",
        forecaster: Any = "auto",
        period: int | None = None,
        horizon: int | None = None,
        max_calls: int | None = None,
        seed: int = 0,
        start_solver: Callable[[Oracle, SolverUsage], Solver] = Solver,
    ) -> None:
        self.oracle = checked_oracle(oracle)
        self.policy: Policy = resolve("policy", policy, Policy, POLICIES)
        self.setting = Setting(
            dim=oracle.dim,
            cone=loss_cone(oracle),
            ratio=oracle.ratio,
            radius=oracle.radius,
            feedback=one_of("feedback", feedback, FEEDBACKS),
            forecaster=checked_forecaster(forecaster),
            items=oracle.items,
            sense=oracle.sense,
            period=None if period is None else whole_number("period", period, least=1),
            horizon=None if horizon is None else whole_number("horizon", horizon, least=1, most=10**12),
            max_calls=None if max_calls is None else whole_number("max_calls", max_calls, least=1),
            seed=whole_number("seed", seed, least=0),
        )
        if feedback not in self.policy.feedbacks:
            raise refusal(self.policy, f"cannot learn from {feedback} feedback", "Use 'auto'")
        solver = start_solver(oracle, SolverUsage())
        learner = self.policy.start(self.setting, solver)
        account = Account(solver.tally, np.zeros(oracle.dim) if feedback == "full" else None)
        self.state = EngineState(learner, account, Calendar.start(self.setting.period, oracle.dim), FeatureWatch())
        self.asks = Ledger[OpenAsk]("d")

    @property
    def observed(self) -> int:
        """How many rounds were learnt without an ask."""
        return self.state.next_round - self.asks.issued + self.state.asks_for_observed

    def ask(self, inputs: RoundInputs = NO_INPUTS, make_solver: Callable[..., Solver] = Solver) -> tuple[str, OpenAsk]:
        """Decide the next round. Returns the ask's id, and the ask."""
        before = self.state.account
        solver = make_solver(self.oracle, before.usage, self.setting.max_calls)
        inputs = self._checked(inputs)
        calendar, phases = self.state.calendar.placed(self.state.next_round, inputs.time)
        learner, ask = self._proposal(self._with_valid_certificate(), inputs, phases, solver)
        if solver.tally.broke_promise and not before.usage.broke_promise:
            warnings.warn(broken_promise(solver_name(self.oracle)), RuelessWarning, stacklevel=3)
        return self._opened(ask, learner, calendar, before.certified_from_here(), solver.tally), ask

    def record(self, inputs: RoundInputs) -> dict[str, Any]:
        """Ask, and return the plain data from which `repeat` can do so again without the solver."""
        calls: list[Call] = []
        restarts = self.state.account.is_stale
        _, ask = self.ask(inputs, partial(RecordingSolver, record=calls))
        used = np.flatnonzero(ask.mixture.mean)
        flags = {"broke_promise": self.state.account.usage.broke_promise, "restarts_certificate": restarts}
        return {
            "hint": None,
            **ask.inputs.given(),
            "calls": calls,
            "forecast": self.forecast_of(ask),
            "played": call_of(ask.drawn),
            "mean": (None, used, ask.mixture.mean[used], None, None),
            **{name: True for name, is_set in flags.items() if is_set},
        }

    def repeat(self, recorded: Mapping[str, Any], inputs: RoundInputs) -> tuple[str, OpenAsk]:
        """Make a recorded ask again. Whatever the learner proposes now, what was played stays as it was."""
        learner, account = self.state.learner, self.state.account
        if recorded.get("restarts_certificate"):
            learner, account = with_new_certificate(learner), evolve(account, is_stale=True).certified_from_here()
        played, mean = point_of(self.oracle, recorded["played"]), point_of(self.oracle, recorded["mean"])
        calls = {"record": recorded["calls"], "played": recorded["played"]}
        solver = PlaybackSolver(self.oracle, account.usage, self.setting.max_calls, **calls)
        calendar, phases = self.state.calendar.placed(self.state.next_round, inputs.time)
        try:
            learner, ask = self._proposal(learner, inputs, phases, solver)
        except RuelessError:
            # A published policy may give up on stand-in answers.
            ask = OpenAsk(self.state.next_round, inputs, played, Mixture([mean]), is_proposed=False, phases=phases)
        if ask.drawn.key != played.key or not np.allclose(ask.mixture.mean, mean.dense(), atol=1e-6):
            ask = ask._replace(drawn=played, mixture=Mixture([mean]))
        account = evolve(account, is_stale=account.is_stale or solver.gave_stand_in)
        usage = evolve(solver.real_usage(), broke_promise=solver.tally.broke_promise or "broke_promise" in recorded)
        return self._opened(ask, learner, calendar, account, usage), ask

    def count_as_observed(self) -> None:
        """Note that the latest ask was for a round that had been observed, so that it does not move the cycle on."""
        state = self.state
        self.state = evolve(state, next_round=state.next_round - 1, asks_for_observed=state.asks_for_observed + 1)

    def tell(self, key: str, costs: Any, *, is_news: bool = True) -> None:
        """Charge an open ask with its costs, and learn from them unless the learner has had them before."""
        ask, state = self.asks.find(key)[1], self.state
        if self.setting.feedback == "total":
            losses, total = None, loss_sign(self.oracle) * total_cost(self.oracle, costs, ask.drawn)
        else:
            losses = self._losses(costs, ask.drawn.used)
            total = ask.drawn.dot(losses)
        if is_news and ask.is_proposed:
            state = _taught(
                state, Feedback(ask.round, losses, ask.drawn, ask.mixture, total, ask.memo, ask.inputs, ask.phases)
            )
        elif is_news and losses is not None:
            state = _taught(state, Feedback(ask.round, losses, inputs=ask.inputs, phases=ask.phases))
        self.state = evolve(state, account=state.account.charged(losses, total, ask.mixture.mean))
        self.asks.close(key)

    def skip(self, key: str) -> None:
        """Close an ask whose costs will never be known."""
        self.asks.close(self.asks.find(key)[0])

    def observe(self, costs: Any, inputs: RoundInputs = NO_INPUTS) -> None:
        """Learn from a round that nobody asked about."""
        state, losses = self.state, self._losses(costs, np.empty(0, dtype=np.intp))
        inputs = self._checked(inputs)
        calendar, phases = state.calendar.placed(state.next_round, inputs.time)
        state = evolve(state, calendar=calendar, features=state.features.given(inputs.features))
        feedback = Feedback(state.next_round, losses, inputs=inputs, phases=phases)
        self.state = evolve(_taught(state, feedback), next_round=state.next_round + 1)

    def forecast_of(self, ask: OpenAsk) -> Floats | None:
        """The costs that the policy expected when it decided, if it forecasts any."""
        losses = forecast_in(ask.memo)
        return None if losses is None else loss_sign(self.oracle) * self.setting.cone.project(losses) + 0.0

    def notes(self) -> list[str]:
        """What the user should know about the forecaster and the features, in sentences."""
        features, policy = self.state.features, self.policy
        if (
            features.sizes
            and policy.name in POLICIES
            and (not policy.takes_hints or self.setting.forecaster == "quick")
        ):
            return [
                "The features were not used. That takes the policy 'auto' or 'forecast', and the forecaster 'auto'."
            ]
        return [*(forecaster_notes(self.setting) if policy.takes_hints else []), *features.notes()]

    def summary(self, *, may_solve: bool = True) -> Summary:
        """The account of the rounds told. Without the solver there is no hindsight, regret or bound."""
        return self.state.account.summary(self.oracle, certificate_of(self.state.learner), may_solve=may_solve)

    def fork(self) -> Self:
        """A copy that can go on without changing this engine."""
        fork = copy.copy(self)
        fork.asks = replace(self.asks, open=dict(self.asks.open))
        return fork

    def snapshot(self) -> tuple[Any, ...]:
        """The whole state. For the built-in policies it is plain data: numbers, text, arrays and records of those."""
        return self.state, self.asks.issued, dict(self.asks.open)

    def restore(self, snapshot: tuple[Any, ...]) -> None:
        self.state, self.asks.issued, self.asks.open = snapshot[0], snapshot[1], dict(snapshot[2])

    def _with_valid_certificate(self) -> Learner:
        return with_new_certificate(self.state.learner) if self.state.account.is_stale else self.state.learner

    def _checked(self, inputs: RoundInputs) -> RoundInputs:
        return checked_inputs(self.oracle, inputs, self.state.features.are_categories)

    def _proposal(
        self, learner: Learner, inputs: RoundInputs, phases: tuple[Phase, ...], solver: Solver
    ) -> tuple[Learner, OpenAsk]:
        round, seed, hint = self.state.next_round, self.setting.seed, inputs.hint
        if hint is not None:
            if not self.policy.takes_hints:
                raise refusal(self.policy, "takes no hint", "Use 'auto' or 'forecast'")
            hint = loss_sign(self.oracle) * hint
        learner, mixture, memo, drawn = learner.propose(solver, Turn(round, hint, seed, 0.0, inputs, phases))
        solver.check_promise(mixture.points)
        if solver.tally.broke_promise:
            mixture = _only_fresh(mixture, solver, self.state.account.losses)
            drawn = drawn if drawn is not None and solver.is_fresh(drawn) else None
        if drawn is None:
            drawn = mixture.points[0] if len(mixture.points) == 1 else draw(mixture, generator(seed, round))
        return learner, OpenAsk(round, inputs, drawn, mixture, memo, phases=phases)

    def _opened(self, ask: OpenAsk, learner: Learner, calendar: Calendar, account: Account, usage: SolverUsage) -> str:
        state, account = self.state, evolve(account, usage=usage)
        features = state.features.given(ask.inputs.features)
        self.state = EngineState(learner, account, calendar, features, ask.round + 1, state.asks_for_observed)
        return self.asks.add(ask)

    def _losses(self, costs: Any, played: Ints) -> Floats:
        vector = cost_vector(self.oracle, costs, needed=None if self.setting.feedback == "full" else played)
        return read_only(vector if self.oracle.sense == "min" else np.negative(vector, out=vector))


def _taught(state: EngineState, feedback: Feedback) -> EngineState:
    features = state.features.told(feedback.inputs.features, feedback.losses)
    return evolve(state, learner=state.learner.learn(feedback), features=features)


def _only_fresh(mixture: Mixture, solver: Solver, past_losses: Floats | None) -> Mixture:
    """The mixture without the solutions of earlier rounds, which the solver may no longer allow."""
    weights = mixture.probabilities * [solver.is_fresh(point) for point in mixture.points]
    if weights.any():
        return Mixture(mixture.points, weights)
    return Mixture([solver.latest or (solver.uninformed() if past_losses is None else solver(past_losses))])
