"""Adding a history of costs to a deciding run, without learning any round twice."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from rueless.core.arrays import Floats
from rueless.core.edge_names import item_key
from rueless.core.errors import InputError
from rueless.core.times import DAY
from rueless.core.wording import counted, quoted
from rueless.decide.engine import DecidingEngine
from rueless.formats.histories.history import (
    CostHistory,
    check_first_round,
    has_gaps_to_fill,
    label,
    place,
    with_constants,
)
from rueless.formats.tables.dates import looks_like_date
from rueless.runs.deciding.calendar import Moment
from rueless.runs.deciding.entries import costs_in, given_costs, widened_costs
from rueless.runs.deciding.filling import count_gaps, with_stand_ins
from rueless.runs.deciding.repeats import agree, rounds_repeated
from rueless.runs.deciding.solver import RunSolver
from rueless.runs.deciding.timeline import Timeline, last_known, with_moment
from rueless.runs.deciding.zones import check_keeps_its_day
from rueless.runs.live import checked_key, warn
from rueless.runs.store.journal import Entry, Journal

# An unlabelled table is compared with this many times as many of the run's latest rounds.
_LOOK_BACK = 20


@dataclass(frozen=True)
class HistoryIntake:
    """Writes past rounds into a run's journal, within the run's transaction."""

    journal: Journal
    timeline: Timeline
    solver: RunSolver
    engine: DecidingEngine

    def append(self, history: CostHistory, features: Any, hints: Any, *, is_list: bool) -> list[Entry]:
        """Store the rounds that are new, and return their entries."""
        from rueless.replay.inputs import hinted_costs, lined_up
        from rueless.replay.known import known_before

        nameless, is_full = self.solver.nameless, self.engine.setting.feedback == "full"
        given = self._with_added_items(history)
        history, known = lined_up(given, nameless, self.solver.oracle), known_before(given, nameless, features)[0]
        if hints is not None:
            known = known._replace(hints=hinted_costs(hints, given, nameless)[0].parts)
        rounds, dates = np.where(np.isinf(history.costs), np.nan, history.costs), history.origin.dates
        moments = [Moment.among(dates, round) if dates else None for round in range(len(rounds))]
        check_keeps_its_day(self.timeline, list(filter(None, moments)))
        # A program that adds each round as a list may well meet the same costs again.
        is_one_round = len(rounds) == 1 and is_list
        repeated = self._repeated(rounds) if history.origin.keys is None and not is_one_round else 0
        held, latest, stored, count = self._held(history, moments), self.timeline.latest(), list[Entry](), 0
        contents = self._filled(history, rounds, moments) if is_full and has_gaps_to_fill(history) else None
        for round, (costs, moment, inputs) in enumerate(zip(rounds, moments, known.by_round(), strict=False)):
            content = next(contents) if contents else {"costs": costs}
            if history.origin.is_log and held[round]:
                content = {"costs": self._rest_of_round(history, round, costs, held[round])}
                if np.isnan(content["costs"]).all():
                    continue
            elif round < repeated or not self._is_new(history, round, costs, held[round]):
                continue
            closed = np.isnan(content["costs"]) if is_full else None
            inputs = self.engine.checked(replace(inputs, time=moment and moment.spelt(), closed=closed))
            content |= {**inputs.given(), "latest": (latest := with_moment(latest, moment))}
            stored.append(self.journal.append("observe", content, key=_key(history, round, moment)))
            count += len(content.get("filled", ()))
        count_gaps(self.journal, count)
        return stored

    def _held(self, history: CostHistory, moments: list[Moment | None]) -> list[list[Entry]]:
        """For each of the history's rounds, the run's rounds that have its time or its label."""
        spelling = None if any(moment and moment.local % DAY for moment in moments) else label(history, 0)
        by_time = self.timeline.at_each(list(filter(None, moments)), spelling) if moments[0] else [[]] * len(moments)
        if history.origin.keys is None:
            return by_time
        return [
            entries or ([] if looks_like_date(name) else self.journal.keyed(name))
            for name, entries in zip(history.rounds, by_time, strict=True)
        ]

    def _filled(self, history: CostHistory, rounds: Floats, moments: list[Moment | None]) -> Iterator[dict[str, Any]]:
        """Each round with its stand-ins. An item's last known cost may be the history's or the run's."""
        journal, dim, is_gap = self.journal, rounds.shape[1], np.isnan(history.costs)
        times = [moment.local if moment else math.inf for moment in moments]
        between = deque(self.timeline.since(times[0]))
        before = islice(self.timeline.newest_first(), len(between), None)
        if np.isnan(known := last_known(journal, before, np.flatnonzero(is_gap.any(axis=0)), dim)).all():
            check_first_round(history)
        for costs, gaps, time in zip(rounds, map(np.flatnonzero, is_gap), times, strict=True):
            while between and between[0].position < time:
                theirs = given_costs(journal, between.popleft().entry, dim)
                known = known if theirs is None else np.where(np.isnan(theirs), known, theirs)
            yield with_stand_ins(costs, gaps, known) if gaps.size else {"costs": costs}
            known = np.where(np.isnan(costs), known, costs)

    def _rest_of_round(self, history: CostHistory, round: int, costs: Floats, earlier: list[Entry]) -> Floats:
        """A log may end partway through a round. The next one then brings the items that had no cost yet."""
        held = [widened_costs(costs_in(self.journal, each), costs.size) for each in earlier]
        if not all(isinstance(each, np.ndarray) for each in held):
            raise _conflict(history, round, earlier[0])
        known = np.fmax.reduce(held)
        if differing := int(np.count_nonzero(np.abs(known - costs) > 0)):
            warn(
                f"The run had learnt round {quoted(history.rounds[round])} already. For {counted(differing, 'item')} "
                "the log now gives another cost in that round, which is not learnt."
            )
        return np.where(np.isnan(known), costs, np.nan)

    def _with_added_items(self, history: CostHistory) -> CostHistory:
        """Rounds from before an item was added need no column for it."""
        added = (self.solver.oracle.items or ())[self.solver.first.dim :]
        held = set(map(item_key, history.items)) if added else set()
        absent = [name for name in added if item_key(name) not in held]
        return with_constants(history, dict.fromkeys(absent, np.inf)) if absent else history

    def _repeated(self, rounds: Floats) -> int:
        given = (given_costs(self.journal, each.entry, rounds.shape[1]) for each in self.timeline.newest_first())
        latest = list(islice(filter(np.ndim, given), _LOOK_BACK * len(rounds)))[::-1]
        # A run of an earlier release may hold a stand-in for a gap at the table's start, without a mark.
        columns = ~np.isnan(rounds[0])
        if repeated := rounds_repeated(rounds, latest, columns) if columns.any() else 0:
            warn(
                f"The table has no round column, and begins with {counted(repeated, 'round')} whose costs the run has "
                "learnt already. It does not learn them twice. If they are new, give the table a column of dates."
            )
        return repeated

    def _is_new(self, history: CostHistory, round: int, costs: Floats, earlier: list[Entry]) -> bool:
        """A date stands for one round. A number may start again in each file."""
        if any(agree(widened_costs(costs_in(self.journal, each), costs.size), costs) for each in earlier):
            return False
        if earlier and history.origin.dates:
            raise _conflict(history, round, earlier[0])
        return True


def _key(history: CostHistory, round: int, moment: Moment | None) -> str | None:
    """A round's label. A date is spelt as in ISO 8601, however the file spelt it."""
    if history.origin.keys is None:
        return None
    return moment.spelt() if moment and looks_like_date(history.rounds[round]) else checked_key(history.rounds[round])


def _conflict(history: CostHistory, round: int, held: Entry) -> InputError:
    name, mend = quoted(history.rounds[round]), "Leave it out" if held.kind == "observe" else "Use tell for it"
    return InputError(f"{place(history, round)}: the run has round {name}, without these costs. {mend}.")
