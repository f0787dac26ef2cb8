"""Replaying a cost history."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rueless.core.catalogue import POLICIES
from rueless.core.checks import whole_number
from rueless.core.errors import InputError
from rueless.core.options import shows_options
from rueless.core.wording import counted, quoted
from rueless.decide.engine import DecidingEngine
from rueless.decide.learner import Policy
from rueless.decide.options import NOT_OF_REPLAYS, DecidingOptions
from rueless.decide.solving.oracle import Oracle, checked_oracle, loss_sign, solver_name
from rueless.decide.solving.solver import Solver, SolverUsage, broken_promise
from rueless.formats.blocks import Part, rows_of
from rueless.formats.histories.gaps import charged_rounds, payable
from rueless.formats.histories.history import check_first_round, place
from rueless.formats.histories.totals import totals_for
from rueless.parallel.jobs import JobSet, Progress
from rueless.problems.problem import problem_behind
from rueless.replay.charges import Charges
from rueless.replay.comparison import Hints, simple_rules
from rueless.replay.decision_results import DecisionReplay, DecisionResult, result_of
from rueless.replay.evidence import supported_verdict
from rueless.replay.going_live import GoingLive, going_live, next_decision
from rueless.replay.inputs import as_history, current_costs, hinted_costs, item_positions, lined_up
from rueless.replay.known import KnownBefore, known_before
from rueless.replay.lineup import lineup
from rueless.replay.player import Player
from rueless.replay.variants import best_fixed, requests_of, usual_solution, with_closures, within_reach
from rueless.replay.verdicts import CURRENT


class Played(NamedTuple):
    """One job's result, what each round cost it, and its engine's notes."""

    result: DecisionResult
    charges: Charges
    notes: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class _Rounds:
    """The history as every job needs it. ``hindsight`` is the total of the best fixed solution."""

    costs: list[Part]
    count: int
    has_gaps: bool
    delay: int
    hindsight: float | None


@shows_options(DecidingOptions, NOT_OF_REPLAYS)
def replay_decisions(
    oracle: Oracle,
    costs: Any,
    *,
    policies: Iterable[str | Policy] | None = None,
    delay: int = 0,
    features: Any = None,
    requests: Any = None,
    closed: Any = None,
    hints: Any = None,
    current: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> DecisionReplay:
    """Run policies through a history, each deciding a round before it is told that round's costs.

    Args:
        oracle: The solver, as an `Oracle` or from a problem's ``oracle()``.
        costs: The result of `read_costs`, a path or data frame for it to read, or an array with one row
            a round. Named items are matched by name. A missing cost is charged at its last known value.
        policies: By default ``auto``, ``last``, ``average``, ``ewma`` and, with a period or with times,
            ``seasonal``; under total feedback, ``auto`` alone. Each has the history's length as its horizon.
        delay: The number of later rounds that are decided before a round is told.
        features: What was known before each round. It is a path or data frame with a round column, an item column if
            it is by item, and a column for each feature. Or it is a dict that gives each feature's name an array, with
            one value a round or shaped like the costs. Or it is a list of those.
        requests: Each round's request, as in `Decider.ask`. It is a list with one for each round, or a path or data
            frame with a round column and a column for each key.
        closed: The items that each round may not use. It is a list of items for each round, flags shaped like the
            costs, or a path or data frame of ``round,item``. ``"until-seen"`` closes each item until its first cost.
            An infinite cost also closes its item.
        hints: A forecast of each round's costs, made before that round and shaped like the costs, for the
            policies that take hints. They are then also compared with solving on the hints alone.
        current: How much of each item was really used in each round, shaped like the costs.
        progress: Called with the steps done and the steps in all.
        **options: Any of the options of deciding but ``policy`` and ``horizon``. Whatever
            the ``feedback``, the results are taken on all the costs. ``current`` pays the ``switch_cost`` too.

    Example:
        >>> oracle = rueless.problems.Choose(["bus", "train"]).oracle()
        >>> replay_decisions(oracle, [[3, 1], [3, 1], [3, 1]]).policies["last"].realized
        5.0
    """
    tables = {"features": features, "requests": requests, "closed": closed, "hints": hints, "current": current}
    work = divided_decisions(oracle, costs, policies=policies, delay=delay, **tables, **options)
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
    policies: Iterable[str | Policy] | None = None,
    delay: int = 0,
    features: Any = None,
    requests: Any = None,
    closed: Any = None,
    hints: Any = None,
    current: Any = None,
    **given_options: Any,
) -> JobSet[DecisionReplay]:
    """`replay_decisions` as jobs: one a policy, one for foresight, and one for the next decision.

    Every refusal comes before the first round.
    """
    options = DecidingOptions.of(given_options, NOT_OF_REPLAYS)
    given, sign = as_history(costs, checked_oracle(oracle)), loss_sign(oracle)
    totals_for(given, "full")
    rounds, period = len(given.blocks), options.period or given.period
    if policies is None:
        dated_rounds = 0 if given.origin.dates is None else rounds
        policies = ["auto", *simple_rules(options.feedback, period=period, dated_rounds=dated_rounds)]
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
    if period != options.period:
        notes.append(f"The times suggest a cycle of {period:,} rounds, which is used as the period.")
    delay = whole_number("The delay, which must leave a round to learn from,", delay, least=0, most=max(rounds - 2, 0))
    known, more = known_before(history, oracle, features)
    requests, asking = requests_of(history, oracle, requests)
    known = known._replace(requests=requests, closed=is_closed.parts if is_closed else None)
    notes += [*more, *asking]
    if hints is not None:
        if not any(policy.takes_hints for policy in chosen.values()):
            raise InputError("None of these policies takes hints. Add 'auto' or 'forecast'.")
        hinted, more = hinted_costs(hints, history, oracle)
        known, chosen = known._replace(hints=hinted.parts), chosen | {Hints.name: Hints()}
        notes += more
    for_history = replace(options, period=period, horizon=rounds)
    engines = [DecidingEngine(oracle, replace(for_history, policy=policy)) for policy in chosen.values()]
    if known.has_variants:
        for engine in engines:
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
            solution=solution,
            fees=None if fees is None else fees[columns],
            sign=sign,
            closed=is_closed and is_closed.with_columns(columns),
        )
        first = "first round" if not delay else f"first {1 + delay} rounds"
        notes += [f"The comparison leaves out the {first}, in which a policy can only guess.", *more]
    hindsight, names = None if fixed is None else float(fixed.sum()), oracle.items or charged.items
    # A start only learns from the history, so there the hour that a clock change skips is always closed.
    past = charged if reachable is given else lined_up(with_closures(given, oracle, closed)[0], oracle)
    tables = {"features": known.features or None, "hints": hints, "closed": closed}

    def plan_for(policy: Policy) -> GoingLive:
        used = tables if policy.takes_hints or policy is subject else {"closed": closed}
        return going_live(oracle, past, known, names, options=replace(options, policy=policy), tables=used)

    planned = plan_for(subject)
    decide_next = partial(next_decision, oracle, past, known.for_policy(subject), names)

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
        if verdict.suits_used_feedback and options.feedback == "full" and "used" in subject.feedbacks:
            live, following = replace(planned, options=planned.options | {"feedback": "used"}), None
        find_next = partial(decide_next, live) if following is None else following.copy
        if verdict.advice == "prefer_rule" and verdict.rival and verdict.rival in POLICIES:
            live = plan_for(winner := chosen[verdict.rival])
            find_next = partial(next_decision, oracle, past, known.for_policy(winner), names, live)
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
            find_next=find_next,
            going_live=live,
            feedback=options.feedback,
        )

    def name_cell(round: int, item: int) -> str:
        return f"{quoted(names[item])} at {place(charged, round, item)}"

    past_rounds = _Rounds(
        costs=charged.blocks.parts, count=rounds, has_gaps=history.missing > 0, delay=delay, hindsight=hindsight
    )
    jobs = [partial(_played, past_rounds, engine, known.for_policy(engine.policy)) for engine in engines]
    foresee = partial(_foreseen, past_rounds, oracle, known)
    return JobSet([*jobs, foresee, partial(decide_next, planned)], join)


def _unheard(done: int, rounds: int) -> None:
    """The progress of a job on a worker goes nowhere."""


def _played(rounds: _Rounds, engine: DecidingEngine, known: KnownBefore, progress: Progress = _unheard) -> Played:
    # So that a policy does the same after another as it does alone on a worker.
    if problem := problem_behind(engine.oracle):
        problem.forget()
    player, costs = Player(engine, rounds.delay, rounds.count), charged_rounds(rows_of(rounds.costs), rounds.has_gaps)
    player.play_all(costs, known.by_round(), lambda done: progress(done, rounds.count))
    result = result_of(engine.oracle, player.charges, rounds.hindsight, engine.summary())
    return Played(replace(result, seconds=player.seconds, trace=player.trace), player.charges, engine.notes())


def _foreseen(rounds: _Rounds, oracle: Oracle, known: KnownBefore, progress: Progress = _unheard) -> Played:
    if problem := problem_behind(oracle):
        problem.forget()
    charges, sign, costs = Charges(), loss_sign(oracle), charged_rounds(rows_of(rounds.costs), False)
    for (charged, _), variant in zip(costs, known.variants(oracle.dim), strict=False):
        due = charged if variant.closed is None else payable(charged)
        charges.add(due, Solver(oracle, SolverUsage(), None, variant)(sign * due).dense())
        progress(len(charges), rounds.count)
    return Played(result_of(oracle, charges, None), charges)
