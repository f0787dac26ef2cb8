"""A deciding run's course so far, in the form of a replay, beside the simple rules."""

from dataclasses import replace
from functools import partial
from typing import Any

from rueless.core.errors import InputError
from rueless.core.wording import amount, counted
from rueless.decide.solving.recorded import point_of
from rueless.replay.decisions import DecisionReplay, result_of
from rueless.replay.trace import Trace
from rueless.runs.deciding.rivals import Rivals
from rueless.runs.deciding.run import DecidingRun
from rueless.runs.live import NOTHING_YET, Proposal


def review_decisions(run: DecidingRun) -> DecisionReplay:
    """The simple rules are asked and told at the same moments as the run was."""
    name, oracle, period = run.setup["policy"]["name"], run.oracle, run.setup["options"]["period"]
    is_full = run.feedback == "full"
    (compared := Rivals(run)).catch_up()
    rivals, paid, told = compared.engines, compared.charges, compared.told
    with run.solver_lock, run.transaction(writes=False):
        (figures, notes), summary = run.figures(), run.caught_up().summary(may_solve=run.solver.is_at_hand)
        if not summary.rounds:
            raise InputError(NOTHING_YET)
        trace, gaps, (_, skipped, pending) = _retraced(run), run.gaps(), run.journal.standing()
    results = {name: replace(result_of(oracle, paid[name], summary.hindsight, summary), trace=trace)}
    for rule, rival in rivals.items():
        result = result_of(oracle, paid[rule], summary.hindsight)
        own = rival.summary(may_solve=False)
        results[rule] = replace(result, solver_calls=own.solver_calls, switches=own.switches, fees=own.fees)
    if rivals:
        verdict, more = compared.verdict()
        advice, conclusion, saving = verdict.advice, verdict.conclusion, verdict.saving
        notes += more
    else:
        advice, saving = "cannot_tell", None
        why = (
            "give the solver to compare it with other policies"
            if is_full
            else "what other decisions would have come to is not known"
        )
        total = f"{amount(summary.realized)} over {counted(len(told), 'round')}"
        conclusion = f"There is nothing to compare with. The run comes to {total}; {why}."
    if amount(summary.realized) != amount(expected := results[name].expected):
        notes.append(
            f"Some decisions were drawn at random. They came to {amount(summary.realized)}. Without the luck of the "
            "draw "
            f"that would be {amount(expected)}, which is the total that is compared here."
        )
    notes += [f"It also learnt from {counted(figures['observed'], 'past round')}."] * bool(figures["observed"])
    notes += [f"{counted(skipped, 'round')} had to be skipped, and so count nowhere here."] * bool(skipped)
    notes += [f"{counted(len(pending), 'decision')} still waiting for costs, and not counted."] * bool(pending)
    return DecisionReplay(
        rounds=len(told),
        items=oracle.dim,
        missing=gaps,
        period=period,
        hindsight=summary.hindsight,
        policies=results,
        notes=tuple(notes),
        advice=advice,
        conclusion=conclusion,
        oracle=oracle,
        names=run.names,
        saving=saving.share if saving else None,
        saving_interval=saving.interval if saving else None,
        find_next=partial(_open_decision, run.pending()),
    )


def _open_decision(pending: list[Proposal]) -> dict[str, Any] | None:
    if not pending:
        return None
    proposal = pending[-1]
    items, forecast = proposal.items or {}, proposal.forecast
    expected = None if forecast is None else sum(forecast[name] * each for name, each in items.items())
    return {"solution": proposal.solution, "items": items, "expected": expected, "request": proposal.request}


def _retraced(run: DecidingRun) -> Trace:
    engine, trace = run.new_engine(), Trace(run.oracle.dim, run.caught_up().asks.issued)
    for entry in run.journal.since(1):
        run.apply(entry, engine)
        if entry.kind == "ask":
            trace.note(
                point_of(run.oracle, entry.data["mean" if run.feedback == "full" else "played"]).dense(), engine.state
            )
    trace.keep_stage(engine.state)
    return trace
