"""What a deciding run says of a tell, and of where it stands."""

from itertools import islice
from typing import Any

import numpy as np

from rueless.core.wording import counted, quoted
from rueless.decide.engine import DecidingEngine, EngineState
from rueless.decide.rounds.wild_costs import is_jump
from rueless.decide.solving.solver import broken_promise
from rueless.runs.deciding.timeline import ROUNDS_SEEN, Timeline, last_known
from rueless.runs.store.journal import Entry, Journal


def learnt_before(observed: Entry, *, differs: bool) -> str:
    although = ", although they differ from those in the history" if differs else ""
    return (
        f"The run had learnt round {quoted(observed.key)} from a history, and does not learn it twice. These costs "
        f"count only in the totals{although}."
    )


def could_be_wild(journal: Journal, timeline: Timeline, subject: int, costs: Any) -> bool:
    """A quick look at the journal alone. Only the engine can say that they are."""
    if not np.ndim(costs):
        return True
    before, told = islice(timeline.before(journal.about(subject)[0]), ROUNDS_SEEN), np.flatnonzero(~np.isnan(costs))
    last = last_known(journal, before, told, costs.size)[told]
    return bool((is_jump(costs[told], last) | np.isnan(last)).any())


def doubts_of(engine: DecidingEngine, ask: str | None = None) -> list[str]:
    """A sentence for each recent wild cost that nothing has borne out, or only for those of one ask."""
    return [
        f"{text} It came with a past round."
        if key is None
        else f"{text} If it is a slip, tell ask-{key.removeprefix('d')} again with --correct."
        for key, text in engine.doubts(ask)
    ]


def standing_notes(state: EngineState, gaps: int, solver_name: str) -> list[str]:
    notes = []
    if gaps:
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
        notes.append(broken_promise(solver_name))
    if state.account.is_full and (reason := state.account.why_no_hindsight()):
        notes.append(reason)
    return notes
