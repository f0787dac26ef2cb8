"""What a deciding run says of a tell, and in its status.

A cost is called wild if it is far from all the item's earlier ones, such as 1530 typed for 15.3.
"""

import numpy as np

from rueless.core.notes import Note
from rueless.core.wording import amount, counted, quoted
from rueless.decide.asks import number_of
from rueless.decide.bound.accounting import Summary
from rueless.decide.engine import DecidingEngine
from rueless.decide.solving.oracle import loss_sign
from rueless.decide.solving.solver import broken_promise
from rueless.decide.widening import padded
from rueless.runs.deciding.asks import DecidingAsks
from rueless.runs.deciding.learner import engine_id
from rueless.runs.deciding.records import ASK_PREFIX, AskedRound, Costs
from rueless.runs.deciding.rounds import Rounds
from rueless.runs.store.entries import Entry


def notes_on_tell(asks: DecidingAsks, engine: DecidingEngine | None, subject: int) -> list[str]:
    rounds, told = asks.rounds, asks.as_told(subject)
    assert told is not None
    costs = told.costs
    if (observed := rounds.observed_before(subject, costs)) is not None:
        differs = np.ndim(costs) and not rounds.agrees(costs, observed)
        although = ", although they differ from those in the history" if differs else ""
        return [
            f"The run had learnt round {quoted(observed.key)} from a history, and does not learn it twice. These costs "
            f"count only in the totals{although}."
        ]
    return [] if engine is None else doubts_of(engine, engine_id(subject))


def doubts_before_telling(rounds: Rounds, engine: DecidingEngine, ask: Entry[AskedRound], told: Costs) -> list[str]:
    """What a person should check in costs that they are about to store."""
    dim, sign, watch = rounds.oracle.dim, loss_sign(rounds.oracle), engine.state.costs
    if not np.ndim(told.costs):
        played, shares = told.played or ask.record.ask.decision, np.full(dim, np.nan)
        shares[played.used] = sign * told.costs / (np.abs(played.amounts).sum() or 1.0)
        is_wild = played.used.size and watch.surprising(shares)[played.used].all()
        return [f"The total {amount(told.costs)} is far from the earlier ones."] if is_wild else []
    costs = padded(told.given, dim, np.nan)
    doubts = [
        f"The value {amount(costs[item])} for {quoted(rounds.names[item])} is far from the others so far."
        for item in np.flatnonzero(watch.surprising(sign * costs))[:5]
    ]
    earlier = (rounds.given_costs(each.entry) for each in rounds.timeline.before(ask))
    latest = next((each for each in earlier if each is not None), None)
    if latest is not None and np.isfinite(costs).sum() > 1 and np.array_equal(latest, costs, equal_nan=True):
        doubts.append("These are exactly the values of the round before. Check that the file is not an old one.")
    return doubts


def doubts_of(engine: DecidingEngine, ask: str | None = None) -> list[str]:
    """A sentence for each recent wild cost that nothing has borne out, or only for those of one ask."""
    return [
        f"{text} It came with a past round."
        if key is None
        else Note(text, flags=f"If it is a slip, tell {ASK_PREFIX}{number_of(key)} again with --correct.")
        for key, text in engine.doubts(ask)
    ]


def notes_on_overrides(summary: Summary) -> list[str]:
    if not summary.overrides:
        return []
    note = f"In {counted(summary.overrides, 'round')}, other items or amounts were played than were decided."
    if (cost := summary.override_cost) is None:
        return [note]
    return [f"{note} Against the decisions, that {'lost' if cost > 0 else 'saved'} {amount(abs(cost))} in all."]


def status_notes(rounds: Rounds, engine: DecidingEngine, *, is_solver_free: bool = True) -> list[str]:
    notes, state = [*engine.notes(), *doubts_of(engine)], engine.state
    if not rounds.solver.is_at_hand:
        notes.append("Give the solver to see the regret.")
    elif not is_solver_free:
        notes.append("The regret is left out, because the solver is busy with an ask.")
    if gaps := rounds.gaps():
        notes.append(
            f"{counted(gaps, 'missing cost')} had to be filled in, mostly with the item's last known cost. An export "
            "names them in its column 'filled'."
        )
    if state.asks_for_observed:
        notes.append(
            f"{counted(state.asks_for_observed, 'ask')} had the date of a round that the run had learnt from a "
            "history. Such a round is learnt once, but its costs were known when it was decided."
        )
    if state.account.usage.broke_promise:
        notes.append(broken_promise(rounds.setup.solver))
    if state.account.is_full and (reason := state.account.why_no_hindsight()):
        notes.append(reason)
    return notes
