"""A deciding run's rounds and their costs, as its journal holds them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.decide.fees import fee_between
from rueless.decide.rounds.inputs import RoundInputs
from rueless.decide.solving.mixture import Point
from rueless.decide.solving.oracle import Oracle, loss_sign
from rueless.decide.widening import padded
from rueless.runs.deciding.calendar import RunCalendar
from rueless.runs.deciding.records import GAPS_KEY, ITEMS_KEY, AskedRound, Costs, FilledCount, PastRound
from rueless.runs.deciding.setup import DecidingSetup
from rueless.runs.deciding.solver import RunSolver
from rueless.runs.deciding.timeline import Round, Timeline
from rueless.runs.store.entries import Entry
from rueless.runs.store.journal import Journal

NO_ITEMS = np.empty(0, dtype=np.intp)


class Rounds:
    """What every part of a deciding run reads from. Its methods are called within a transaction."""

    def __init__(self, journal: Journal, setup: DecidingSetup, solver: Any) -> None:
        self.journal, self.setup, self.feedback = journal, setup, setup.options.feedback
        self.solver = RunSolver(setup, solver)
        self.timeline = Timeline(journal, RunCalendar.of(setup.layout))

    def catch_up(self) -> None:
        """Take in the items and the time zone that other processes may have added."""
        self.solver.catch_up([entry.record.items for entry in self.journal.keyed(ITEMS_KEY)])
        self.timeline.catch_up()

    @property
    def oracle(self) -> Oracle:
        return self.solver.oracle

    @property
    def names(self) -> tuple[str, ...]:
        return self.oracle.items or self._numbers

    @cached_property
    def _numbers(self) -> tuple[str, ...]:
        return tuple(map(str, range(self.oracle.dim)))

    def named(self, items: Ints) -> list[str]:
        return [self.names[item] for item in items.tolist()]

    def ask(self, subject: int) -> Entry[AskedRound]:
        return self.journal.about(subject)[0]

    def told(self, subject: int) -> Costs | None:
        """An ask's costs, after any correction. None if it is open or skipped."""
        last = self.journal.about(subject)[-1]
        return last.record if last.kind in ("tell", "correct") else None

    def costs_of(self, entry: Entry[Any]) -> Costs | None:
        """Those of the round that an entry is about."""
        return entry.record if entry.kind == "observe" else self.told(entry.subject)

    def filled_items(self, entry: Entry[Any]) -> Ints:
        return NO_ITEMS if (told := self.costs_of(entry)) is None else told.filled

    def whole_costs(self, entry: Entry[Any]) -> Floats | None:
        """A round's cost of each of today's items, with its stand-ins. None unless they were told item by item."""
        told = self.costs_of(entry)
        return padded(told.costs, self.oracle.dim, np.nan) if told and np.ndim(told.costs) else None

    def given_costs(self, entry: Entry[Any]) -> Floats | None:
        """As `whole_costs`, but with NaN for every cost that was not really given."""
        told = self.costs_of(entry)
        return padded(told.given, self.oracle.dim, np.nan) if told and np.ndim(told.costs) else None

    def last_known(self, rounds: Iterator[Round], items: Ints) -> Floats:
        """The last cost that was really given for each of these items, in rounds that come newest first, or NaN."""
        known = np.full(self.oracle.dim, np.nan)
        while np.isnan(known[items]).any() and (round := next(rounds, None)):
            if (costs := self.given_costs(round.entry)) is not None:
                known = np.where(np.isnan(known), costs, known)
        return known

    def agrees(self, costs: Any, entry: Entry[Any]) -> bool:
        """Whether these costs equal those of a round, wherever both are known."""
        if not np.ndim(costs):
            return (told := self.costs_of(entry)) is not None and np.array_equal(told.costs, costs)
        if (held := self.whole_costs(entry)) is None:
            return False
        costs = padded(costs, held.size, np.nan)
        return bool(((held == costs) | np.isnan(held + costs)).all())

    def observed_before(self, subject: int, costs: Any) -> Entry[PastRound] | None:
        """The past round that this ask's costs would repeat. A date stands for one round; a number may start again."""
        if (asked := self.ask(subject).record).observed is None:
            return None
        observed = self.journal.entry(asked.observed)
        return observed if asked.is_same_date or self.agrees(costs, observed) else None

    def played(self, ask: Entry[AskedRound]) -> Point:
        """What was really played: the decision, unless an override has been told."""
        told = self.told(ask.subject)
        return told.played if told and told.played else ask.record.ask.decision

    def fee(self, ask: Entry[AskedRound], played: Point) -> float | None:
        """What the switch to ``played`` costs, after what was really played before. None without a switching cost."""
        if (fees := self.setup.options.switch_cost) is None:
            return None
        held = None if (before := self._ask_before(ask)) is None else self.played(before)
        return fee_between(held, played, padded(fees, self.oracle.dim)).realized

    def paid(self, ask: Entry[AskedRound], told: Costs) -> float:
        """What an ask's round comes to at these costs, with its fee."""
        played = told.played or ask.record.ask.decision
        fee = loss_sign(self.oracle) * (self.fee(ask, played) or 0.0)
        return float((played.dot(told.costs) if np.ndim(told.costs) else told.costs) + fee)

    def total_of(self, ask: Entry[AskedRound]) -> float | None:
        return None if (told := self.told(ask.subject)) is None else self.paid(ask, told)

    def amounts(self, point: Point) -> dict[str, float]:
        return dict(zip(self.named(point.used), point.amounts.tolist(), strict=True))

    def _ask_before(self, ask: Entry[AskedRound]) -> Entry[AskedRound] | None:
        """That of the round before. A round that is decided again keeps the place of its first ask."""
        while ask.record.replaces is not None:
            ask = self.ask(ask.record.replaces)
        for subject in range(ask.subject - 1, 0, -1):
            if self.ask(subject).record.replaces is None:
                return self.ask(self.timeline.last_ask_for(subject))
        return None

    def gaps(self) -> int:
        """How many of the run's costs are stand-ins for missing ones."""
        return sum(entry.record.change for entry in self.journal.keyed(GAPS_KEY))

    def count_gaps(self, change: int) -> None:
        if change:
            self.journal.append("gaps", FilledCount(change=change), key=GAPS_KEY)


def as_given(inputs: RoundInputs, dim: int) -> RoundInputs:
    """Checked inputs hold the positions of the closed items, which a user would give as flags."""
    return inputs if inputs.closed is None else replace(inputs, closed=np.isin(np.arange(dim), inputs.closed))
