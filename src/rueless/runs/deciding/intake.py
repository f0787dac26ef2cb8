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
from rueless.decide.rounds.costs import total_cost
from rueless.decide.solving.mixture import Point
from rueless.formats.histories.history import (
    CostHistory,
    check_first_round,
    has_gaps_to_fill,
    label,
    place,
    with_constants,
)
from rueless.formats.histories.totals import totals_for
from rueless.formats.tables.dates import looks_like_date
from rueless.replay.inputs import as_history, hinted_costs, lined_up
from rueless.replay.known import known_before
from rueless.runs.asks import checked_key
from rueless.runs.deciding.asks import DecidingAsks
from rueless.runs.deciding.calendar import Moment, with_moment
from rueless.runs.deciding.filling import with_stand_ins
from rueless.runs.deciding.learner import RunLearner
from rueless.runs.deciding.records import Costs, PastRound
from rueless.runs.deciding.rounds import NO_ITEMS, Rounds
from rueless.runs.deciding.zones import check_keeps_its_day, on_the_clock, zone_for_tables
from rueless.runs.live import warn
from rueless.runs.store.entries import Entry

# A table without a round column is compared with this many times as many of the run's latest rounds.
_LOOK_BACK = 20


def add_history(asks: DecidingAsks, learner: RunLearner, costs: Any, *, features: Any, hints: Any = None) -> int:
    """Store the rounds that are new, within a transaction, and return how many there are."""
    rounds, timeline = asks.rounds, asks.rounds.timeline
    given = on_the_clock(as_history(costs, rounds.solver.nameless), zone_for_tables(timeline))
    if timeline.calendar.zone is None and given.origin.zone.names:
        timeline.store_zone(given.origin.zone, is_named=False)
    engine, nameless, given = learner.catch_up(), rounds.solver.nameless, _with_unlisted_items(given, rounds)
    history, known = lined_up(given, nameless, rounds.oracle), known_before(given, nameless, features)[0]
    if hints is not None:
        known = known._replace(hints=hinted_costs(hints, given, nameless)[0].parts)
    intake, latest, stored, gaps = _Intake.of(history, rounds), timeline.latest(), [], 0
    for round, (new, inputs) in enumerate(zip(intake.new_costs(), known.by_round(), strict=False)):
        if new is None:
            continue
        moment, closed = intake.moments[round], np.isnan(new.costs) if rounds.feedback == "full" else None
        inputs = engine.checked(replace(inputs, time=moment and moment.spelt(), closed=closed))
        latest, gaps = with_moment(latest, moment), gaps + new.filled.size
        record = PastRound(costs=new.costs, filled=new.filled, played=new.played, inputs=inputs, latest=latest)
        stored.append(rounds.journal.append("observe", record, key=_key(history, round, moment)))
    rounds.count_gaps(gaps)
    if stored:
        asks.refill_after(stored[0])
    learner.save()
    return len(stored)


@dataclass(frozen=True, kw_only=True, eq=False)
class _Intake:
    """A history beside the run's rounds. ``costs`` has NaN for a closed item too, and ``moments`` each row's time."""

    history: CostHistory
    rounds: Rounds
    costs: Floats
    moments: list[Moment | None]

    @classmethod
    def of(cls, history: CostHistory, rounds: Rounds) -> "_Intake":
        costs, dates = np.where(np.isinf(history.costs), np.nan, history.costs), history.origin.dates
        moments = [Moment.among(dates, round) if dates else None for round in range(len(costs))]
        check_keeps_its_day(rounds.timeline, list(filter(None, moments)))
        return cls(history=history, rounds=rounds, costs=costs, moments=moments)

    def new_costs(self) -> Iterator[Costs | None]:
        """For each of the history's rounds, what the run has yet to learn of it, if anything."""
        history = self.history
        if (totals := _checked_totals(history, self.rounds)) is not None:
            yield from self._new_totals(totals)
            return
        if history.origin.keys is None:
            self._check_is_no_repeat()
        if self.rounds.feedback == "full" and has_gaps_to_fill(history):
            whole = self._filled()
        else:
            whole = (Costs(costs=each, filled=NO_ITEMS) for each in self.costs)
        for round, (held, costs) in enumerate(zip(self._held(), whole, strict=True)):
            if held and history.origin.is_log:
                yield self._rest_of_round(round, held)
            elif any(self.rounds.agrees(self.costs[round], each) for each in held):
                yield None
            elif held and history.origin.dates:
                # A date stands for one round, but a number may start again in each file.
                raise _conflict(history, round, held[0])
            else:
                yield costs

    def _new_totals(self, totals: list[Costs | None]) -> Iterator[Costs | None]:
        for round, (held, total) in enumerate(zip(self._held(), totals, strict=True)):
            if total is None or any(self.rounds.agrees(total.costs, each) for each in held):
                yield None
            elif held and self.history.origin.dates:
                raise _conflict(self.history, round, held[0])
            else:
                yield total

    def _held(self) -> list[list[Entry[Any]]]:
        """For each of the history's rounds, the run's rounds that have its time or its label."""
        history, moments = self.history, list(filter(None, self.moments))
        spelling = None if any(moment.local % DAY for moment in moments) else label(history, 0)
        by_time = self.rounds.timeline.at_each(moments, spelling) if moments else [[] for _ in self.moments]
        if history.origin.keys is None:
            return by_time
        return [
            entries or ([] if looks_like_date(name) else self.rounds.timeline.standing(self.rounds.journal.keyed(name)))
            for name, entries in zip(history.rounds, by_time, strict=True)
        ]

    def _filled(self) -> Iterator[Costs]:
        """Each round with its stand-ins. An item's last known cost may be the history's or the run's."""
        rounds, is_gap = self.rounds, np.isnan(self.history.costs)
        times = [moment.local if moment else math.inf for moment in self.moments]
        between = deque(rounds.timeline.since(times[0]))
        before = islice(rounds.timeline.newest_first(), len(between), None)
        if np.isnan(known := rounds.last_known(before, np.flatnonzero(is_gap.any(axis=0)))).all():
            check_first_round(self.history)
        for costs, gaps, time in zip(self.costs, map(np.flatnonzero, is_gap), times, strict=True):
            while between and between[0].position < time:
                theirs = rounds.given_costs(between.popleft().entry)
                known = known if theirs is None else np.where(np.isnan(theirs), known, theirs)
            yield with_stand_ins(costs, gaps, known)
            known = np.where(np.isnan(costs), known, costs)

    def _rest_of_round(self, round: int, earlier: list[Entry[Any]]) -> Costs | None:
        """A log may end partway through a round. The next one then brings the items that had no cost yet."""
        held = [costs for costs in map(self.rounds.whole_costs, earlier) if costs is not None]
        if len(held) < len(earlier):
            raise _conflict(self.history, round, earlier[0])
        known, costs = np.fmax.reduce(held), self.costs[round]
        if differing := int(np.count_nonzero(np.abs(known - costs) > 0)):
            warn(
                f"The run had learnt round {quoted(self.history.rounds[round])} already. For "
                f"{counted(differing, 'item')} the log now gives another cost in that round, which is not learnt."
            )
        rest = np.where(np.isnan(known), costs, np.nan)
        return None if np.isnan(rest).all() else Costs(costs=rest, filled=NO_ITEMS)

    def _check_is_no_repeat(self) -> None:
        """Without a round column, nothing shows whether rows like the run's own rounds are new or are sent again.

        Costs may stay the same by nature, so it takes two different rows to raise the doubt.
        """
        columns, count = ~np.isnan(self.costs[0]), len(self.costs)
        theirs = [row[columns].tobytes() for row in self.costs]
        if len(set(theirs)) == 1:
            return
        given = (self.rounds.given_costs(each.entry) for each in self.rounds.timeline.newest_first())
        ours = [*islice((row[columns].tobytes() for row in given if row is not None), _LOOK_BACK * count)][::-1]
        for start, first in enumerate(ours):
            if (
                first == theirs[0]
                and (some := ours[start : start + count]) == theirs[: len(some)]
                and len(set(some)) > 1
            ):
                raise InputError(
                    f"{self.history.origin.source} has no round column, and begins with {counted(len(some), 'round')} "
                    "whose costs the run has learnt already. Leave out those that it has. If they are all new, give "
                    "the table a column of dates or of round numbers."
                )


def _checked_totals(history: CostHistory, rounds: Rounds) -> list[Costs | None] | None:
    """For a log of totals alone, each round's total with what it was paid for, or None for a round without one."""
    if (totals := totals_for(history, rounds.feedback, is_usual=rounds.setup.layout.has_round_totals)) is None:
        return None
    checked: list[Costs | None] = []
    for round, (total, amounts) in enumerate(totals):
        if math.isnan(total):
            checked.append(None)
            continue
        played = Point.of(np.array([amounts.get(item, 0.0) for item in history.items]))
        try:
            checked.append(Costs(costs=total_cost(rounds.oracle, total, played), filled=NO_ITEMS, played=played))
        except InputError as error:
            raise InputError(f"{place(history, round)}: {error}") from None
    return checked


def _with_unlisted_items(history: CostHistory, rounds: Rounds) -> CostHistory:
    """Rounds from before an item was added need no column for it. Nor need a log name what was never bought."""
    names, held = rounds.oracle.items or (), set(map(item_key, history.items))
    is_log = rounds.feedback != "full" and rounds.solver.nameless.items is not None
    absent = {
        name: np.inf if position >= rounds.solver.first.dim else np.nan
        for position, name in enumerate(names)
        if (is_log or position >= rounds.solver.first.dim) and item_key(name) not in held
    }
    return with_constants(history, absent) if absent else history


def _key(history: CostHistory, round: int, moment: Moment | None) -> str | None:
    """A round's label. A date is spelt as in ISO 8601, however the file spelt it."""
    if history.origin.keys is None:
        return None
    return moment.spelt() if moment and looks_like_date(history.rounds[round]) else checked_key(history.rounds[round])


def _conflict(history: CostHistory, round: int, held: Entry[Any]) -> InputError:
    name, mend = quoted(history.rounds[round]), "Leave it out" if held.kind == "observe" else "Use tell for it"
    return InputError(f"{place(history, round)}: the run has round {name}, without these costs. {mend}.")
