"""A new ask, in three steps, so that the solver can work while no transaction is open."""

from dataclasses import replace

from rueless.decide.rounds.inputs import RoundInputs
from rueless.runs.deciding.calendar import with_moment
from rueless.runs.deciding.learner import RunLearner
from rueless.runs.deciding.records import AskedRound
from rueless.runs.deciding.rounds import Rounds
from rueless.runs.deciding.zones import check_keeps_its_day
from rueless.runs.store.entries import Entry


class DraftAsk:
    """Make it within a transaction, then `solve` it, and then `store` it within another if it `is_current`."""

    def __init__(self, rounds: Rounds, learner: RunLearner, count: int, key: str | None, inputs: RoundInputs) -> None:
        timeline, calendar = rounds.timeline, rounds.timeline.calendar
        self._rounds, self._learner, self._count, self._key = rounds, learner, count, key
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
        for _ in range(self._count):
            ask = self._engine.record(self._inputs)
            self._asked.append(
                AskedRound(ask=ask, latest=self._latest, observed=self._observed, is_same_date=self._is_same_date)
            )
        if self._is_same_date:
            self._engine.count_as_observed()

    @property
    def is_current(self) -> bool:
        return self._rounds.journal.head() == self._head

    def store(self) -> list[Entry[AskedRound]]:
        journal, first = self._rounds.journal, self._engine.asks.issued - self._count + 1
        entries = [journal.append("ask", each, number, self._key) for number, each in enumerate(self._asked, first)]
        self._rounds.timeline.note_key(self._key or "")
        self._learner.adopt(self._engine)
        self._learner.save()
        return entries
