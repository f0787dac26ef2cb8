"""A deciding run's course so far, in the form of a replay, beside the simple rules."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rueless.core.errors import InputError
from rueless.core.notes import Conclusion
from rueless.core.wording import amount, counted
from rueless.decide.alerts.watch import alert_note
from rueless.decide.solving.oracle import loss_sign
from rueless.replay.decision_results import DecisionReplay, result_of
from rueless.replay.trace import Trace
from rueless.runs.deciding.alerts import alerts_of
from rueless.runs.deciding.asks import DecidingAsks
from rueless.runs.deciding.learner import RunLearner, apply
from rueless.runs.deciding.notes import notes_on_overrides, status_notes
from rueless.runs.deciding.rivals import Rivals
from rueless.runs.deciding.rounds import Rounds
from rueless.runs.views import NOTHING_YET, Proposal


def review_decisions(asks: DecidingAsks, learner: RunLearner) -> DecisionReplay:
    """Within a transaction. The simple rules are asked and told at the same moments as the run was."""
    rounds, engine = asks.rounds, learner.catch_up()
    name, oracle, is_full = rounds.setup.policy_name, rounds.oracle, rounds.feedback == "full"
    if not (summary := engine.summary(may_solve=rounds.solver.is_at_hand)).rounds:
        raise InputError(NOTHING_YET)
    compared, notes, counts = Rivals(asks), status_notes(rounds, engine), asks.counts()
    compared.catch_up()
    rivals, paid, told = compared.engines, compared.charges, compared.told
    trace = _retraced(rounds, learner)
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
        conclusion = Conclusion("There is nothing to compare with.", f"The run comes to {total}; {why}.")
    if (versus := summary.versus_current) is not None:
        if rivals:
            notes.insert(0, f"It was also compared with the simple rules. {conclusion}")
        conclusion = versus.conclusion
    notes = [*map(alert_note, alerts_of(asks, engine)), *notes, *notes_on_overrides(summary)]
    decided = summary.realized - loss_sign(oracle) * (summary.override_cost or 0.0)
    if amount(decided) != amount(expected := results[name].expected):
        notes.append(
            f"Some decisions were drawn at random. They came to {amount(decided)}. Without the luck of the "
            f"draw that would be {amount(expected)}, which is the total that is compared here."
        )
    if engine.state.observed:
        notes.append(f"It also learnt from {counted(engine.state.observed, 'past round')}.")
    if counts.skipped:
        notes.append(f"{counted(counts.skipped, 'round')} had to be skipped, and so count nowhere here.")
    if counts.open:
        notes.append(f"{counted(counts.open, 'decision')} still waiting for costs, and not counted.")
    return DecisionReplay(
        rounds=len(told),
        items=oracle.dim,
        missing=rounds.gaps(),
        period=rounds.setup.options.period,
        hindsight=summary.hindsight,
        policies=results,
        notes=tuple(notes),
        advice=advice,
        conclusion=conclusion,
        oracle=oracle,
        names=rounds.names,
        saving=saving.share if saving else None,
        saving_interval=saving.interval if saving else None,
        feedback=rounds.feedback,
        savings=engine.state.comparison.savings_so_far(engine.setting),
        versus_current=versus,
        find_next=partial(_open_decision, asks.pending()),
    )


def _open_decision(pending: list[Proposal]) -> dict[str, Any] | None:
    if not pending:
        return None
    proposal = pending[-1]
    items, forecast = proposal.items or {}, proposal.forecast
    expected = None if forecast is None else sum(forecast[name] * each for name, each in items.items())
    return {"solution": proposal.solution, "items": items, "expected": expected, "request": proposal.request}


def _retraced(rounds: Rounds, learner: RunLearner) -> Trace:
    engine, trace = learner.new_engine(), Trace(rounds.oracle.dim, learner.catch_up().asks.issued)
    for entry in rounds.journal.since(1):
        apply(rounds, entry, engine)
        if entry.kind == "ask" and rounds.timeline.replacement(entry.subject) is None:
            told, decided = rounds.told(entry.subject), entry.record.ask
            mean = decided.mean if rounds.feedback == "full" else rounds.played(entry).dense()
            trace.note(mean if told else np.zeros(0), engine.state)
            if told and not told.played and not np.isin(decided.decision.used, told.filled).any():
                trace.note_range(decided.interval, rounds.paid(entry, told))
    trace.keep_stage(engine.state)
    return trace
