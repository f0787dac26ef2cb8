"""A deciding run's asks, and the costs that answer them: checking that those fit their round, and storing them."""

import math
from datetime import date
from typing import Any

import numpy as np

from rueless.core.arrays import Ints
from rueless.core.errors import InputError
from rueless.core.wording import listed, quoted
from rueless.decide.rounds.costs import is_by_position, round_costs, total_cost
from rueless.decide.solving.variant import closed_among
from rueless.runs.asks import NO_GAPS_TO_FILL, Asks
from rueless.runs.deciding.filling import refilled, with_stand_ins
from rueless.runs.deciding.records import ASK_PREFIX, AskedRound, Costs
from rueless.runs.deciding.rounds import NO_ITEMS, Rounds
from rueless.runs.deciding.timeline import RoundEntry
from rueless.runs.store.entries import Entry
from rueless.runs.views import Answer, Proposal


class DecidingAsks(Asks):
    prefix = ASK_PREFIX

    def __init__(self, rounds: Rounds) -> None:
        super().__init__(rounds.journal)
        self.rounds = rounds

    def asked_as(self, key: str | None, time: Any = None) -> list[Entry[AskedRound]]:
        """A round is known by its key and, unless that is a name of the user's own, by its time."""
        entries, timeline = super().asked_as(key), self.rounds.timeline
        is_named = key is not None and timeline.calendar.time_in(key) is None
        if entries or is_named or (moment := timeline.calendar.moment_of(key, time)) is None:
            return entries
        return [entry for entry in timeline.at(moment, key if time is None else str(time)) if entry.kind == "ask"]

    def proposal_of(self, ask: Entry[AskedRound]) -> Proposal:
        rounds, decided = self.rounds, ask.record.ask
        played, closed, costs = decided.played.point(decided.dim), decided.inputs.closed, decided.forecast
        return Proposal(
            id=self.id_of(ask.subject),
            key=ask.key,
            solution=played.dense().tolist() if played.answer is None else played.answer,
            items=dict(zip(rounds.named(played.used), played.amounts.tolist(), strict=True)),
            vector=played.dense(),
            forecast=None if costs is None else dict(zip(rounds.names, costs.tolist(), strict=False)),
            request=decided.inputs.request,
            closed=None if closed is None else rounds.named(closed),
        )

    def checked(self, subject: int, answer: Answer) -> Any:
        """The total, or a cost for each item that the ask had, with NaN for those that were not given."""
        rounds, ask, value = self.rounds, self.rounds.ask(subject), answer.value
        oracle, timeline, decided = rounds.oracle, rounds.timeline, ask.record.ask
        if rounds.feedback == "total":
            if answer.fills_gaps:
                raise InputError(NO_GAPS_TO_FILL)
            return total_cost(oracle, value, decided.played.point(oracle.dim))
        if isinstance(value, int | float):
            raise InputError("This run learns from each item's own cost, not from a total. Give them as --costs FILE.")
        self.check_is_named(value, "costs")
        # A row of a data frame carries its date as its name.
        day = getattr(value, "name", None)
        if isinstance(day, date) and not timeline.is_within(ask, timeline.calendar.moment_of(None, day)):
            raise InputError(f"These costs are dated {quoted(str(day))}, which is not this round. Give its own.")
        needed = None if rounds.feedback == "full" else decided.played.used
        if answer.fills_gaps:
            needed = NO_ITEMS
        costs = round_costs(oracle, value, needed, decided.variant)[: decided.dim]
        if answer.fills_gaps and np.isnan(costs).all():
            raise InputError("No cost was given. If none will ever be known, skip the round.")
        return costs

    def check_is_named(self, values: Any, what: str) -> None:
        """A bare list could be in the user's order of items or in the run's, so it is refused where those differ."""
        if (theirs := self.rounds.setup.layout.item_order) and is_by_position(oracle := self.rounds.oracle, values):
            raise InputError(
                f"Give the {what} by name. A bare list could be in your order of items, {listed(theirs, most=4)}, or "
                f"in the run's, {listed(oracle.items or (), most=4)}."
            )

    def as_told(self, subject: int) -> Any:
        return None if (told := self.rounds.told(subject)) is None else told.given

    def is_same(self, one: Any, other: Any) -> bool:
        return np.array_equal(one, other, equal_nan=True)

    def shown_value(self, subject: int) -> Any:
        return None if (told := self.rounds.told(subject)) is None else self.by_name(told.costs)

    def by_name(self, costs: Any) -> Any:
        """Costs by item as a mapping, without those that are not known. A total stays as it is."""
        if not np.ndim(costs):
            return costs
        named = zip(self.rounds.names, costs.tolist(), strict=False)
        return {name: cost for name, cost in named if not math.isnan(cost)}

    def store(self, subject: int, value: Any) -> None:
        """Costs get their stand-ins here, and so do the later rounds whose stand-ins they change."""
        ask = self.rounds.ask(subject)
        costs, filled_before = self.with_gaps_filled(ask, value), self.rounds.filled_items(ask)
        self.append_outcome(subject, costs)
        self.rounds.count_gaps(costs.filled.size - filled_before.size)
        self.refill_after(ask)

    def refill_after(self, changed: RoundEntry) -> None:
        for subject, costs in list(refilled(self.rounds, changed)):
            self.append_outcome(subject, costs)

    def with_gaps_filled(self, ask: Entry[AskedRound], told: Any) -> Costs:
        """Checked costs, with a stand-in for each that is missing."""
        if not np.ndim(told):
            return Costs(costs=told, filled=NO_ITEMS)
        wanted = self._wanted(ask)
        gaps = wanted[np.isnan(told[wanted])]
        return with_stand_ins(told, gaps, self.rounds.last_known(self.rounds.timeline.before(ask), gaps))

    def _wanted(self, ask: Entry[AskedRound]) -> Ints:
        """The items whose costs the tell of this ask must give."""
        decided, dim = ask.record.ask, self.rounds.oracle.dim
        if self.rounds.feedback != "full":
            return decided.played.used
        return np.setdiff1d(np.arange(dim), closed_among(dim, decided.variant))
