"""A deciding run's asks, and the costs that answer them: checking that those fit their round, and storing them."""

import math
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from rueless.core.errors import InputError
from rueless.core.wording import listed, quoted
from rueless.decide.asks import source_of
from rueless.decide.rounds.costs import is_by_position, round_costs, total_cost
from rueless.decide.rounds.solutions import override_of
from rueless.decide.solving.mixture import Point
from rueless.decide.solving.variant import closed_among
from rueless.runs.asks import NO_GAPS_TO_FILL, NO_LABELLERS, Asks, answered_twice, checked_key, placed
from rueless.runs.deciding.filling import refilled, with_stand_ins
from rueless.runs.deciding.records import ASK_PREFIX, ITEMS_KEY, AskedRound, Costs
from rueless.runs.deciding.rounds import NO_ITEMS, Rounds
from rueless.runs.deciding.timeline import RoundEntry
from rueless.runs.store.entries import Entry
from rueless.runs.views import Answer, Proposal


class Outcome(NamedTuple):
    """What a tell says: the total or the costs, with NaN for those not given, and any override of the decision."""

    costs: Any
    played: Point | None


class DecidingAsks(Asks):
    prefix = ASK_PREFIX

    def __init__(self, rounds: Rounds) -> None:
        super().__init__(rounds.journal)
        self.rounds = rounds

    def asked_as(self, key: str | None, time: Any = None) -> list[Entry[AskedRound]]:
        """A round is known by its key and, unless that is a name of the user's own, by its time."""
        timeline = self.rounds.timeline
        entries = timeline.standing(super().asked_as(key))
        is_named = key is not None and timeline.calendar.time_in(key) is None
        if entries or is_named or (moment := timeline.calendar.moment_of(key, time)) is None:
            return entries
        return [entry for entry in timeline.at(moment, key if time is None else str(time)) if entry.kind == "ask"]

    def subject_of(self, proposal: object, key: str | None) -> int:
        subject = super().subject_of(proposal, key)
        if (last := self.rounds.timeline.last_ask_for(subject)) != subject:
            raise InputError(
                f"The round of {self.id_of(subject)} was decided again, as {self.id_of(last)}. Use that id. If the "
                "earlier decision was carried out, tell it as what was played."
            )
        return subject

    def tell(self, answers: Iterable[Answer], *, correct: bool) -> dict[int, bool]:
        """Store the answers that are new. Returns the subject of each answer, and whether it was."""
        given, is_new = dict[int, Any](), dict[int, bool]()
        for answer in answers:
            with placed(answer):
                if answer.by is not None or answer.comment is not None:
                    raise InputError(NO_LABELLERS)
                subject = self.subject_of(answer.proposal, checked_key(answer.key))
                value = self.checked(subject, answer)
                if subject not in given:
                    given[subject] = value
                    is_new[subject] = self._tell(subject, value, correct=correct, seen=answer.revision)
                elif not self.is_same(given[subject], value):
                    raise answered_twice(self.id_of(subject))
        return is_new

    def skip(self, proposal: Proposal | str) -> None:
        subject = self.subject_of(proposal, None)
        kinds = {entry.kind for entry in self.journal.about(subject)}
        if kinds & {"tell", "correct"}:
            raise InputError(f"{self.id_of(subject)} has been told, so it cannot be skipped. A value can be corrected.")
        if "ask" not in kinds:
            raise InputError(f"{quoted(proposal)} has not been asked for, so it cannot be skipped.")
        if "skip" not in kinds:
            self.journal.append("skip", None, subject)

    def pending(self) -> list[Proposal]:
        return [self.proposal_of(self.journal.about(subject)[0]) for subject in self.journal.tally().pending]

    def holds(self, answer: Answer) -> bool:
        told = self.as_told(subject := self.subject_of(answer.proposal, checked_key(answer.key)))
        return told is not None and self.is_same(told, self.checked(subject, answer))

    def append_outcome(self, subject: int, record: Any) -> None:
        """Write a value into the journal: as a tell or, if the ask has had an answer, as a correction."""
        self.journal.append("correct" if self.outcomes(subject) else "tell", record, subject)

    def _tell(self, subject: int, value: Any, *, correct: bool, seen: int | None) -> bool:
        if (held := self.as_told(subject)) is not None:
            if self.is_same(held, value):
                return False
            self.check_may_replace(subject, correct=correct, seen=seen, was=self.described(held, value))
        self.store(subject, value)
        return True

    def proposal_of(self, ask: Entry[AskedRound]) -> Proposal:
        rounds, decided = self.rounds, ask.record.ask
        decision, inputs, costs, other = decided.decision, decided.inputs, decided.forecast, decided.runner_up
        return Proposal(
            id=self.id_of(ask.subject),
            key=ask.key,
            solution=_solution(decision),
            items=rounds.amounts(decision),
            vector=decision.vector,
            forecast=None if costs is None else dict(zip(rounds.names, costs.tolist(), strict=False)),
            request=inputs.request,
            closed=None if inputs.closed is None else rounds.named(inputs.closed),
            source=source_of(decided.assignment is not None and decided.assignment.is_current),
            interval=decided.interval,
            runner_up=other and other.shown(rounds.names, _solution(other.point)),
            current=None if inputs.current is None else rounds.amounts(inputs.current),
        )

    def checked(self, subject: int, answer: Answer) -> Outcome:
        """What an answer leaves out, of the costs and of what was played, stays as it was told before."""
        ask, held = self.rounds.ask(subject), self.as_told(subject)
        override, decided = held and held.played, ask.record.ask
        if answer.played is not None:
            self.check_solution_is_named(answer.played, "played")
            override = override_of(self.rounds.oracle, answer.played, decided.decision, decided.variant)
            override = override and replace(override, answer=None)
        if answer.value is None and answer.played is not None:
            if (told := self.rounds.told(subject)) is None:
                raise InputError("Give the round's costs together with what was played.")
            value = self.by_name(told.given)
            answer = replace(answer, value=value, fills_gaps=answer.fills_gaps or bool(told.filled.size))
        return Outcome(self._checked_costs(ask, answer, override or decided.decision), override)

    def _checked_costs(self, ask: Entry[AskedRound], answer: Answer, played: Point) -> Any:
        rounds, value, decided = self.rounds, answer.value, ask.record.ask
        oracle, timeline, dim = rounds.oracle, rounds.timeline, self._items_known(ask, played)
        if rounds.feedback == "total":
            if answer.fills_gaps:
                raise InputError(NO_GAPS_TO_FILL)
            return total_cost(oracle, value, played)
        if isinstance(value, int | float):
            raise InputError("This run learns from each item's own cost, not from a total. Give them as --costs FILE.")
        self.check_is_named(value, "costs")
        # A row of a data frame carries its date as its name.
        day = getattr(value, "name", None)
        if isinstance(day, date) and not timeline.is_within(ask, timeline.calendar.moment_of(None, day)):
            raise InputError(f"These costs are dated {quoted(str(day))}, which is not this round. Give its own.")
        if not answer.fills_gaps:
            return round_costs(oracle, value, played.used, decided.variant, is_full=rounds.feedback == "full")[:dim]
        costs = round_costs(oracle, value, NO_ITEMS, decided.variant, is_full=False)[:dim]
        if np.isnan(costs).all():
            raise InputError("No cost was given. If none will ever be known, skip the round.")
        return costs

    def _items_known(self, ask: Entry[AskedRound], played: Point) -> int:
        """How many items the round's costs cover: those of the ask, unless what was played has been added since."""
        if played.used.max(initial=0) < ask.record.ask.dim:
            return ask.record.ask.dim
        # A correction is learnt in the place of the first answer, when there may have been fewer items.
        answered = [*(entry.seq for entry in self.journal.about(ask.subject)[1:]), math.inf][0]
        later = sum(len(entry.record.items) for entry in self.journal.keyed(ITEMS_KEY) if entry.seq > answered)
        if (dim := self.rounds.oracle.dim - later) <= played.used.max():
            name = quoted(self.rounds.names[played.used.max()])
            raise InputError(f"{name} was added after this round was first answered, so it cannot be played in it.")
        return dim

    def check_solution_is_named(self, solution: Any, what: str) -> None:
        is_list = isinstance(solution, list | tuple | np.ndarray) and len(solution) == self.rounds.oracle.dim
        if is_list and isinstance(solution[0], Real | np.bool_):
            self.check_is_named(solution, f"amounts of {what}")

    def check_is_named(self, values: Any, what: str) -> None:
        """A bare list could be in the user's order of items or in the run's, so it is refused where those differ."""
        if (theirs := self.rounds.setup.layout.item_order) and is_by_position(oracle := self.rounds.oracle, values):
            raise InputError(
                f"Give the {what} by name. A bare list could be in your order of items, {listed(theirs, most=4)}, or "
                f"in the run's, {listed(oracle.items or (), most=4)}."
            )

    def as_told(self, subject: int) -> Outcome | None:
        return None if (told := self.rounds.told(subject)) is None else Outcome(told.given, told.played)

    def is_same(self, one: Outcome, other: Outcome) -> bool:
        is_same_play = (one.played and one.played.key) == (other.played and other.played.key)
        return is_same_play and np.array_equal(one.costs, other.costs, equal_nan=True)

    def described(self, held: Outcome, other: Outcome) -> str:
        if np.array_equal(held.costs, other.costs, equal_nan=True):
            return "something else as played"
        return "other costs" if np.ndim(held.costs) else f"the value {quoted(held.costs)}"

    def shown_value(self, subject: int) -> Any:
        return None if (told := self.rounds.told(subject)) is None else self.by_name(told.costs)

    def by_name(self, costs: Any) -> Any:
        """Costs by item as a mapping, without those that are not known. A total stays as it is."""
        if not np.ndim(costs):
            return costs
        named = zip(self.rounds.names, costs.tolist(), strict=False)
        return {name: cost for name, cost in named if not math.isnan(cost)}

    def store(self, subject: int, value: Outcome) -> None:
        """Costs get their stand-ins here, and so do the later rounds whose stand-ins they change."""
        ask = self.rounds.ask(subject)
        costs, filled_before = self.with_gaps_filled(ask, value), self.rounds.filled_items(ask)
        self.append_outcome(subject, costs)
        self.rounds.count_gaps(costs.filled.size - filled_before.size)
        self.refill_after(ask)

    def refill_after(self, changed: RoundEntry) -> None:
        for subject, costs in list(refilled(self.rounds, changed)):
            self.append_outcome(subject, costs)

    def with_gaps_filled(self, ask: Entry[AskedRound], told: Outcome) -> Costs:
        """Checked costs, with a stand-in for each that is missing."""
        if not np.ndim(told.costs):
            return Costs(costs=told.costs, filled=NO_ITEMS, played=told.played)
        decided, dim = ask.record.ask, self.rounds.oracle.dim
        wanted = (told.played or decided.decision).used
        if self.rounds.feedback == "full":
            wanted = np.union1d(wanted, np.setdiff1d(np.arange(dim), closed_among(dim, decided.variant)))
        gaps = wanted[np.isnan(told.costs[wanted])]
        known = self.rounds.last_known(self.rounds.timeline.before(ask), gaps)
        return replace(with_stand_ins(told.costs, gaps, known), played=told.played)


def _solution(point: Point) -> Any:
    return point.dense().tolist() if point.answer is None else point.answer
