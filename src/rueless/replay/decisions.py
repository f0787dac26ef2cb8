"""Replaying a cost history."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from rueless.core.arrays import Floats, read_only
from rueless.core.catalogue import POLICIES
from rueless.core.checks import whole_number
from rueless.core.errors import InputError
from rueless.core.wording import counted, quoted
from rueless.decide.bound.accounting import Summary, regrets
from rueless.decide.engine import DecidingEngine
from rueless.decide.learner import Policy
from rueless.decide.solving.oracle import Oracle, checked_oracle, loss_sign, solver_name
from rueless.decide.solving.solver import Solver, SolverUsage, broken_promise
from rueless.formats.blocks import Part, rows_of
from rueless.formats.histories.gaps import charged_rounds, payable
from rueless.formats.histories.history import check_first_round, place
from rueless.parallel.jobs import JobSet, Progress
from rueless.problems.problem import problem_behind
from rueless.replay.charges import Charges
from rueless.replay.comparison import Hints, simple_rules
from rueless.replay.evidence import supported_verdict
from rueless.replay.going_live import GoingLive, going_live, next_decision
from rueless.replay.inputs import as_history, current_costs, hinted_costs, item_positions, lined_up
from rueless.replay.known import KnownBefore, known_before
from rueless.replay.lineup import lineup
from rueless.replay.player import Player
from rueless.replay.tabular import Tabular
from rueless.replay.trace import Trace
from rueless.replay.variants import best_fixed, requests_of, usual_solution, with_closures, within_reach
from rueless.replay.verdicts import CURRENT


@dataclass(frozen=True, eq=False)
class DecisionResult:
    """How one policy did. The totals are those of `Summary`.

    Attributes:
        by_round: Each round's share of ``expected``.
        seconds: The time of its asks and tells, ``solver_seconds`` included.
    """

    realized: float
    expected: float
    regret: float | None
    ratio_regret: float | None
    bound: float | None
    solver_calls: int
    seconds: float
    solver_seconds: float
    by_round: Floats = field(repr=False)
    trace: Trace | None = field(default=None, repr=False)
    switches: int | None = None
    fees: float | None = None


class Played(NamedTuple):
    """One job's result, what each round cost it, and its engine's notes."""

    result: DecisionResult
    charges: Charges
    notes: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class DecisionReplay(Tabular):
    """What each policy would have cost.

    Attributes:
        rounds: The number of rounds.
        items: The number of items.
        missing: The number of costs that were filled in.
        period: The period that the policies were given.
        hindsight: The total of the solver's answer on the summed costs.
        policies: The results by name, with ``"current"`` for what was really played, and ``"hints"`` for solving on the
            hints alone.
        notes: What was skipped, filled in or assumed, in sentences.
        advice: ``"adopt"`` if ``auto`` (or else the first policy) is clearly better, and ``"no_gain"`` if a gain of
            1% is ruled out.
            ``"keep_current"`` if what was really played is clearly better, and ``"prefer_rule"`` if another policy is.
            ``"cannot_tell"`` if the history cannot support any of these.
        conclusion: The advice and its reason, in words.
        foresight: The total of the solver's answers on each round's own costs, as if they had been known beforehand.
            It pays no fees for switching.
        saving: The share that ``auto`` (or else the first policy) saved against the best other policy, or gained if
            the totals are payoffs. It is negative for a loss, and None if nothing can be compared.
        saving_interval: Its 95% interval.
    """

    rounds: int
    items: int
    missing: int
    period: int | None
    hindsight: float | None
    policies: dict[str, DecisionResult]
    notes: tuple[str, ...]
    advice: str
    conclusion: str
    oracle: Oracle = field(repr=False)
    names: tuple[str, ...] = field(repr=False)
    foresight: float | None = None
    saving: float | None = None
    saving_interval: tuple[float, float] | None = None
    find_next: Callable[[], dict[str, Any] | None] = field(repr=False, kw_only=True)
    going_live: GoingLive | None = field(default=None, repr=False)

    @property
    def is_live(self) -> bool:
        """Whether this is the course of a live run, and no replay."""
        return self.going_live is None

    @cached_property
    def next(self) -> dict[str, Any] | None:
        """The first decision of a live run that starts from this history, as ``solution``, ``items`` and ``expected``.

        It is made on first use, with the last round's ``request`` and ``closed`` items, and with no features or hint.
        """
        return self.find_next()

    def _steps(self) -> dict[str, Any]:
        return {"round": np.arange(self.rounds), **{name: each.by_round for name, each in self.policies.items()}}


def replay_decisions(
    oracle: Oracle,
    costs: Any,
    *,
    policies: Iterable[str | Policy] | None = None,
    feedback: str = "full",
    forecaster: Any = "auto",
    period: int | None = None,
    max_calls: int | None = None,
    delay: int = 0,
    features: Any = None,
    requests: Any = None,
    closed: Any = None,
    switch_cost: Any = None,
    hints: Any = None,
    current: Any = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> DecisionReplay:
    """Run policies through a history, each deciding a round before it is told that round's costs.

    Args:
        oracle: The solver, as an `Oracle` or from a problem's ``oracle()``.
        costs: The result of `read_costs`, a path or data frame for it to read, or an array with one row
            a round. Named items are matched by name. A missing cost is charged at its last known value.
        policies: By default ``auto``, ``last``, ``average``, ``ewma`` and, with a period or with times,
            ``seasonal``; under total feedback, ``auto`` alone. Each has the history's length as its horizon.
        feedback: What each tell reveals, as in `Decider`. The results are still taken on all the costs.
        forecaster: How ``auto`` and ``forecast`` predict each round's costs, as in `Decider`.
        period: The rounds in a cycle of the costs. By default the history's own, if it has regular times.
        max_calls: The most solver calls that one ask may make.
        delay: The number of later rounds that are decided before a round is told.
        features: What was known before each round. It is a path or data frame with a round column, an item column if
            it is by item, and a column for each feature. Or it is a dict that gives each feature's name an array, with
            one value a round or shaped like the costs. Or it is a list of those.
        requests: Each round's request, as in `Decider.ask`. It is a list with one for each round, or a path or data
            frame with a round column and a column for each key.
        closed: The items that each round may not use. It is a list of items for each round, flags shaped like the
            costs, or a path or data frame of ``round,item``. ``"until-seen"`` closes each item until its first cost.
            An infinite cost also closes its item.
        switch_cost: As in `Decider`. Every policy pays it, and so does ``current``.
        hints: A forecast of each round's costs, made before that round and shaped like the costs, for the
            policies that take hints. They are then also compared with solving on the hints alone.
        current: How much of each item was really used in each round, shaped like the costs.
        seed: The same seed gives the same result.
        progress: Called with the steps done and the steps in all.

    Example:
        >>> oracle = rueless.problems.Choose(["bus", "train"]).oracle()
        >>> replay_decisions(oracle, [[3, 1], [3, 1], [3, 1]]).policies["last"].realized
        5.0
    """
    work = divided_decisions(
        oracle,
        costs,
        policies=policies,
        feedback=feedback,
        forecaster=forecaster,
        period=period,
        max_calls=max_calls,
        delay=delay,
        features=features,
        requests=requests,
        closed=closed,
        switch_cost=switch_cost,
        hints=hints,
        current=current,
        seed=seed,
    )
    # The last job, the next decision, waits until it is wanted.
    jobs, results = work.jobs[:-1], list[Played]()

    def note(done: int, rounds: int) -> None:
        if progress is not None:
            progress(len(results) * rounds + done, len(jobs) * rounds)

    results.extend(job(note) for job in jobs)
    return work.join([*results, None])


def divided_decisions(
    oracle: Oracle,
    costs: Any,
    *,
    policies: Iterable[str | Policy] | None,
    delay: int,
    features: Any,
    requests: Any,
    closed: Any,
    hints: Any,
    current: Any,
    **options: Any,
) -> JobSet[DecisionReplay]:
    """One job a policy, one for foresight, and one for the next decision. Every refusal comes before the first round.

    ``options`` are the arguments of `replay_decisions` that a `Decider` takes too.
    """
    given, sign = as_history(costs, checked_oracle(oracle)), loss_sign(oracle)
    rounds, period = len(given.blocks), given.period if options["period"] is None else options["period"]
    if policies is None:
        dated_rounds = 0 if given.origin.dates is None else rounds
        policies = ["auto", *simple_rules(options["feedback"], period=period, dated_rounds=dated_rounds)]
    chosen = lineup(policies, Policy, POLICIES)
    subject = chosen.get("auto", next(iter(chosen.values())))
    reachable = within_reach(given, oracle, chosen.values())
    history, is_closed, closing = with_closures(reachable, oracle, closed)
    charged, notes = lined_up(history, oracle), [*history.notes, *closing]
    check_first_round(charged)
    if history.missing:
        notes.append(
            f"{counted(history.missing, 'missing cost')} charged at the item's last known cost or, "
            "before there is one, at that round's median."
        )
    if period != options["period"]:
        notes.append(f"The times suggest a cycle of {period:,} rounds, which is used as the period.")
    delay = whole_number("The delay, which must leave a round to learn from,", delay, least=0, most=max(rounds - 2, 0))
    (known, more), (requests, asking) = known_before(history, oracle, features), requests_of(history, oracle, requests)
    known = known._replace(requests=requests, closed=is_closed.parts if is_closed else None)
    notes += [*more, *asking]
    if hints is not None:
        if not any(policy.takes_hints for policy in chosen.values()):
            raise InputError("None of these policies takes hints. Add 'auto' or 'forecast'.")
        hinted, more = hinted_costs(hints, history, oracle)
        known, chosen = known._replace(hints=hinted.parts), chosen | {Hints.name: Hints()}
        notes += more
    settings: dict[str, Any] = options | {"period": period, "horizon": rounds}
    engines = [DecidingEngine(oracle, policy=policy, **settings) for policy in chosen.values()]
    for engine in engines if known.has_variants else ():
        engine.check_takes_requests()
    variants = partial(known.variants, oracle.dim) if known.has_variants else None
    fixed, solution, unbounded = best_fixed(charged, oracle, variants)
    notes += unbounded
    played, is_log_of_played = None, False
    if current is not None:
        fees, columns = engines[0].setting.fees, np.argsort(item_positions(history, oracle)).tolist()
        solution = solution if variants is None else usual_solution(charged, oracle, variants())
        played, is_log_of_played, more = current_costs(
            current,
            history,
            solution,
            None if fees is None else fees[columns],
            sign,
            is_closed and is_closed.with_columns(columns),
        )
        first = "first round" if not delay else f"first {1 + delay} rounds"
        notes += [f"The comparison leaves out the {first}, in which a policy can only guess.", *more]
    hindsight, names = None if fixed is None else float(fixed.sum()), oracle.items or charged.items
    # A start only learns from the history, so there the hour that a clock change skips is always closed.
    past = charged if reachable is given else lined_up(with_closures(given, oracle, closed)[0], oracle)
    tables = {"features": known.features or None, "hints": hints, "closed": closed}
    planned = going_live(oracle, past, known, names, policy=subject, options=options, tables=tables)
    decide_next = partial(next_decision, oracle, past, known if subject.takes_hints else known.without_hints(), names)

    def join(found: list[Any]) -> DecisionReplay:
        *by_policy, foreseen, following = found
        by_name: dict[str, Played] = dict(zip(chosen, by_policy, strict=True))
        results = {name: each.result for name, each in by_name.items()}
        charges = {name: each.charges for name, each in by_name.items()}
        forecasting = [name for name, policy in chosen.items() if policy.takes_hints] or list(chosen)
        if played is not None:
            results[CURRENT], charges[CURRENT] = result_of(oracle, played, hindsight), played
        verdict, more = supported_verdict(charges, sign, name_cell, blind=1 + delay, is_log_of_played=is_log_of_played)
        if any(result.trace and result.trace.broke_promise for result in results.values()):
            more.append(broken_promise(solver_name(oracle)))
        live = planned
        if verdict.suits_used_feedback and options["feedback"] == "full" and "used" in subject.feedbacks:
            live, following = replace(planned, options=planned.options | {"feedback": "used"}), None
        return DecisionReplay(
            rounds=rounds,
            items=oracle.dim,
            missing=history.missing,
            period=period,
            hindsight=hindsight,
            policies=results,
            notes=(*notes, *more, *by_name[forecasting[0]].notes),
            advice=verdict.advice,
            conclusion=verdict.conclusion,
            oracle=oracle,
            names=names,
            foresight=foreseen.result.expected,
            saving=verdict.saving.share if verdict.saving else None,
            saving_interval=verdict.saving.interval if verdict.saving else None,
            find_next=partial(decide_next, live) if following is None else following.copy,
            going_live=live,
        )

    def name_cell(round: int, item: int) -> str:
        return f"{quoted(names[item])} at {place(charged, round, item)}"

    job = partial(_played, charged.blocks.parts, history.missing > 0, rounds, delay, hindsight)
    jobs = [partial(job, engine, known if engine.policy.takes_hints else known.without_hints()) for engine in engines]
    foresee = partial(_foreseen, charged.blocks.parts, rounds, oracle, known)
    return JobSet([*jobs, foresee, partial(decide_next, planned)], join)


def _played(
    costs: list[Part],
    has_gaps: bool,
    rounds: int,
    delay: int,
    hindsight: float | None,
    engine: DecidingEngine,
    known: KnownBefore,
    progress: Progress = lambda done, rounds: None,
) -> Played:
    # So that a policy does the same after another as it does alone on a worker.
    if problem := problem_behind(engine.oracle):
        problem.forget()
    player = Player(engine, delay, rounds)
    player.play_all(charged_rounds(rows_of(costs), has_gaps), known.by_round(), lambda done: progress(done, rounds))
    result = result_of(engine.oracle, player.charges, hindsight, engine.summary())
    return Played(replace(result, seconds=player.seconds, trace=player.trace), player.charges, engine.notes())


def _foreseen(
    costs: list[Part], rounds: int, oracle: Oracle, known: KnownBefore, progress: Progress = lambda done, rounds: None
) -> Played:
    if problem := problem_behind(oracle):
        problem.forget()
    charges, sign = Charges(), loss_sign(oracle)
    for (charged, _), variant in zip(charged_rounds(rows_of(costs), False), known.variants(oracle.dim), strict=False):
        due = charged if variant.closed is None else payable(charged)
        charges.add(due, Solver(oracle, SolverUsage(), None, variant)(sign * due).dense())
        progress(len(charges), rounds)
    return Played(result_of(oracle, charges, None), charges)


def result_of(oracle: Oracle, charges: Charges, hindsight: float | None, own: Summary | None = None) -> DecisionResult:
    """How a policy did on all the costs. ``own`` is its own account, of the costs that it was told."""
    total = float((by_round := read_only(charges.by_round)).sum())
    regret, ratio_regret = regrets(oracle, total, hindsight, own.ratio if own else None)
    if own is None:
        switching = (None, None) if charges.fees is None else (charges.fees.switches, charges.fees.realized)
        return DecisionResult(total, total, regret, None, None, 0, 0.0, 0.0, by_round, None, *switching)
    ratio_regret = ratio_regret if own.ratio_regret is None else own.ratio_regret
    work = own.solver_calls, 0.0, own.solver_seconds
    return DecisionResult(
        own.realized, total, regret, ratio_regret, own.bound, *work, by_round, None, own.switches, own.fees
    )
