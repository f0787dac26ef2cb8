"""A live run's missing costs. What stands in for them is marked, and follows the costs that were really given."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.decide.rounds.gaps import filled_in
from rueless.runs.deciding.entries import costs_in, filled_items, given_costs
from rueless.runs.deciding.timeline import Round, Timeline, last_known
from rueless.runs.store.journal import Journal

# The entries that count filled gaps are found by this key, which no user can give.
_GAPS_KEY = "\tgaps"


def with_stand_ins(costs: Floats, gaps: Ints, known: Floats) -> dict[str, Any]:
    """One round's costs as an entry holds them, given each item's last known cost before that round."""
    whole = costs.copy()
    whole[gaps] = filled_in(costs[None], known[: costs.size])[0][0, gaps]
    return {"costs": whole, "filled": gaps}


def refilled(journal: Journal, timeline: Timeline, rounds: list[Round], dim: int) -> Iterator[tuple[int, Any]]:
    """The asks among these consecutive rounds whose stand-ins are out of date, each with its new costs."""
    entries = [each.entry for each in rounds]
    gaps_of = {entry.seq: filled_items(journal, entry) for entry in entries if entry.kind == "ask"}
    if not any(gaps.size for gaps in gaps_of.values()):
        return
    known = last_known(journal, timeline.before(entries[0]), np.concatenate([*gaps_of.values()]), dim)
    for entry in entries:
        if np.ndim(given := given_costs(journal, entry, dim)):
            if entry.seq in gaps_of and (gaps := gaps_of[entry.seq]).size:
                held = costs_in(journal, entry)
                outcome = with_stand_ins(given[: held.size], gaps, known)
                if (outcome["costs"][gaps] != held[gaps]).any():
                    yield entry.subject, outcome
            known = np.where(np.isnan(given), known, given)


def count_gaps(journal: Journal, change: int) -> None:
    if change:
        journal.append("gaps", change, key=_GAPS_KEY)


def gaps_in(journal: Journal) -> int:
    """How many of the run's costs are stand-ins."""
    return sum(entry.data for entry in journal.keyed(_GAPS_KEY))
