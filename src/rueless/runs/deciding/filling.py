"""A live run's missing costs. What stands in for them is marked, and follows the costs that were really given."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.decide.rounds.gaps import filled_in
from rueless.runs.deciding.records import Costs
from rueless.runs.deciding.rounds import Rounds
from rueless.runs.deciding.timeline import RoundEntry


def with_stand_ins(costs: Floats, gaps: Ints, known: Floats) -> Costs:
    """One round's costs with these gaps filled, given each item's last known cost before that round."""
    whole = costs.copy()
    if gaps.size:
        whole[gaps] = filled_in(costs[None], known[: costs.size])[0][0, gaps]
    return Costs(costs=whole, filled=gaps)


def refilled(rounds: Rounds, changed: RoundEntry) -> Iterator[tuple[int, Costs]]:
    """The asks after a round that has changed whose stand-ins are now out of date, each with its new costs."""
    entries = [each.entry for each in rounds.timeline.after(changed)]
    gaps = [rounds.filled_items(entry) for entry in entries if entry.kind == "ask"]
    if not any(each.size for each in gaps):
        return
    known = rounds.last_known(rounds.timeline.before(entries[0]), np.concatenate(gaps))
    for entry in entries:
        if (given := rounds.given_costs(entry)) is None:
            continue
        if entry.kind == "ask" and (held := rounds.told(entry.subject)) and held.filled.size:
            now = with_stand_ins(held.given, held.filled, known)
            if (now.costs[held.filled] != held.costs[held.filled]).any():
                yield entry.subject, replace(now, played=held.played)
        known = np.where(np.isnan(given), known, given)
