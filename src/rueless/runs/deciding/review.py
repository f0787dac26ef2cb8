"""A deciding run's course so far, in the form of a replay, beside the simple rules."""

from dataclasses import replace
from typing import Any

import numpy as np

from rueless.core.errors import InputError
from rueless.core.wording import amount, counted, quoted
from rueless.decide.engine import DecidingEngine
from rueless.decide.fees import Fees
from rueless.decide.oracle import loss_sign
from rueless.decide.recorded import point_of
from rueless.replay.charges import Charges
from rueless.replay.decisions import DecisionReplay, result_of, simple_rules
from rueless.replay.evidence import Gaps, supported_verdict
from rueless.replay.trace import Trace
from rueless.runs.deciding.entries import as_given, inputs_of
from rueless.runs.deciding.run import DecidingRun
from rueless.runs.live import NOTHING_YET


def review_decisions(run: DecidingRun) -> DecisionReplay:
    """The simple rules are asked and told at the same moments as the run was."""
    name, oracle, period = run.setup["policy"]["name"], run.oracle, run.setup["options"]["period"]
    is_full = run.feedback == "full"
    rules = simple_rules(period) if is_full and run.solver.is_at_hand else []
    rivals = {
        rule: DecidingEngine(run.solver.first, policy=rule, period=period, switch_cost=run.setup.get("switch_cost"))
        for rule in rules
        if rule != name
    }
    paid = {each: Charges() for each in (name, *rivals)}
    with run.solver_lock, run.transaction(writes=False):
        (figures, notes), summary = run.figures(), run.caught_up().summary(may_solve=run.solver.is_at_hand)
        if not summary.rounds:
            raise InputError(NOTHING_YET)
        trace, told = _retraced(run, list(rivals.values()), list(paid.values()))
    results = {name: replace(result_of(oracle, paid[name], summary.hindsight, summary), trace=trace)}
    for rule, rival in rivals.items():
        result = result_of(oracle, paid[rule], summary.hindsight)
        own = rival.summary(may_solve=False)
        results[rule] = replace(result, solver_calls=own.solver_calls, switches=own.switches, fees=own.fees)
    if rivals:
        sign, ids = loss_sign(oracle), list(map(run.id_of, told))
        bounded = {name} if summary.bound is not None else set()
        (advice, conclusion, *_), more = supported_verdict(
            paid, sign, bounded, None, Gaps(), lambda round, item: f"{quoted(run.names[item])} in {ids[round]}"
        )
        notes += more
    else:
        advice = "cannot_tell"
        why = (
            "give the solver to compare it with other policies"
            if is_full
            else "what other decisions would have come to is not known"
        )
        conclusion = f"The run comes to {amount(summary.realized)} over {counted(len(told), 'round')}; {why}."
    notes += [f"It also learnt from {counted(figures['observed'], 'past round')}."] * bool(figures["observed"])
    return DecisionReplay(
        len(told),
        oracle.dim,
        0,
        period,
        summary.hindsight,
        results,
        tuple(notes),
        advice,
        conclusion,
        oracle,
        run.names,
    )


def _retraced(run: DecidingRun, rivals: list[DecidingEngine], paid: list[Charges]) -> tuple[Trace, dict[int, Any]]:
    """Go through the journal, and charge the run and then each rival. Returns the run's trace, and each ask's costs."""
    engine, trace, told, means = run.new_engine(), Trace(run.oracle.dim, run.caught_up().asks.issued), {}, {}
    for entry in run.journal.since(1):
        run.apply(entry, engine)
        if entry.kind == "ask":
            is_full, sign = run.feedback == "full", loss_sign(run.oracle)
            ours, fees = (
                point_of(engine.oracle, entry.data["mean" if is_full else "played"]).dense(),
                Fees(*entry.data.get("fees", ())),
            )
            given = as_given(replace(inputs_of(entry, run.date_format), hint=None, features=None), ours.size)
            theirs = [rival.ask(given)[1] for rival in rivals]
            means[entry.subject] = [(ours, sign * (fees.expected if is_full else fees.realized))]
            means[entry.subject] += [(ask.mixture.mean, sign * ask.fees.expected) for ask in theirs]
            for rival in rivals if entry.data.get("is_same_date") else ():
                rival.count_as_observed()
            trace.note(ours, engine.state)
            continue
        for rival in rivals:
            run.apply(entry, rival)
        if entry.kind in ("tell", "skip") and (costs := run.held(entry.subject)) is not None:
            told[entry.subject] = costs
            for charges, (mean, fee) in zip(paid, means.pop(entry.subject), strict=True):
                due, amounts = (np.nan_to_num(costs), mean) if np.ndim(costs) else np.array([[costs], [1.0]])
                charges.add(due, amounts, fee=fee)
    trace.keep_stage(engine.state)
    return trace, told
