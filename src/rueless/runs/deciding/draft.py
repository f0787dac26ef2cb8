"""A new ask, in three steps, so that the solver can work while no transaction is open."""

from contextlib import suppress
from dataclasses import replace

from rueless.core.errors import InputError
from rueless.decide.rounds.inputs import RoundInputs
from rueless.decide.rounds.solutions import checked_current
from rueless.runs.deciding.calendar import with_moment
from rueless.runs.deciding.learner import RunLearner, engine_id
from rueless.runs.deciding.records import AskedRound, Withdrawn
from rueless.runs.deciding.rounds import Rounds
from rueless.runs.deciding.zones import check_keeps_its_day
from rueless.runs.store.entries import Entry


class DraftAsk:
    """Make it within a transaction, then `solve` it, and then `store` it within another if it `is_up_to_date`.

    ``earlier`` is the ask whose round it decides again, if it does. That round keeps its key and its time.
    """

    def __init__(
        self,
        rounds: Rounds,
        learner: RunLearner,
        count: int,
        key: str | None,
        inputs: RoundInputs,
        earlier: Entry[AskedRound] | None = None,
    ) -> None:
        timeline, calendar = rounds.timeline, rounds.timeline.calendar
        if earlier is not None:
            key, inputs = earlier.key, replace(inputs, time=earlier.record.inputs.time or inputs.time)
        self._rounds, self._learner, self._count, self._key, self._earlier = rounds, learner, count, key, earlier
        self._engine, self._head = learner.catch_up().fork(), rounds.journal.head()
        self._engine.zone = calendar.zone
        self._inputs = replace(inputs, time=calendar.time_of(key, inputs.time))
        moment = calendar.moment_of(key, inputs.time)
        check_keeps_its_day(timeline, [moment] if moment else [])
        self._latest = with_moment(timeline.latest(), moment)
        # A history may have brought this very round already.
        dated = [] if moment is None else timeline.at(moment)
        alike = dated or (rounds.journal.keyed(key) if key else [])
        self._observed = max((each.seq for each in alike if each.kind == "observe" and count == 1), default=None)
        self._is_same_date = self._observed is not None and bool(dated)
        self._asked: list[AskedRound] = []

    def solve(self) -> None:
        replaces = None if self._earlier is None else self._earlier.subject
        inputs = self._inputs if self._earlier is None else self._with_earlier_current(self._earlier)
        for _ in range(self._count):
            asked = AskedRound(
                ask=self._engine.record(inputs, replacing=None if replaces is None else engine_id(replaces)),
                latest=self._latest,
                observed=self._observed,
                is_same_date=self._is_same_date,
                replaces=replaces,
            )
            self._asked.append(asked)
        if self._asked[-1].repeats_a_past_round:
            self._engine.count_as_observed()

    @property
    def is_up_to_date(self) -> bool:
        return self._rounds.journal.head() == self._head

    def store(self) -> list[Entry[AskedRound]]:
        journal, first = self._rounds.journal, self._engine.asks.issued - self._count + 1
        entries = [journal.append("ask", each, number, self._key) for number, each in enumerate(self._asked, first)]
        if self._earlier is not None:
            journal.append("withdraw", Withdrawn(by=first), self._earlier.subject)
        self._rounds.timeline.note_key(self._key or "")
        self._learner.adopt(self._engine)
        self._learner.save()
        return entries

    def _with_earlier_current(self, earlier: Entry[AskedRound]) -> RoundInputs:
        """The round stays in the trial, unless the user's earlier decision is no longer allowed and they give none."""
        inputs, current = self._inputs, earlier.record.inputs.current
        if inputs.current is None and current is not None:
            with suppress(InputError):
                checked = self._engine.checked(inputs)
                checked_current(self._engine.oracle, current, self._engine.variant_of(checked))
                return replace(inputs, current=current)
        return inputs
