"""A live deciding run: the engine, kept in step with a journal of asks, costs and past rounds."""

import threading
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from rueless.core.arrays import Ints
from rueless.core.catalogue import POLICIES
from rueless.core.errors import InputError, StorageError
from rueless.core.json_values import as_json
from rueless.core.notices import announced_if_slow, logger, progress_notices
from rueless.core.wording import quoted
from rueless.core.zones import Zone
from rueless.decide.engine import DecidingEngine
from rueless.decide.learner import Policy
from rueless.decide.rounds.inputs import NO_INPUTS, RoundInputs
from rueless.decide.solving.mixture import Point
from rueless.decide.solving.oracle import Oracle, loss_sign
from rueless.decide.solving.recorded import PlaybackSolver, point_of
from rueless.decide.widening import with_items
from rueless.formats.histories.history import CostHistory
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions, Table
from rueless.runs.deciding.asking import check_is_repeat, notes_on_features
from rueless.runs.deciding.entries import (
    as_given,
    costs_in,
    filled_items,
    given_costs,
    inputs_of,
    told_costs,
    variant_in,
    widened_costs,
)
from rueless.runs.deciding.export import rounds_table
from rueless.runs.deciding.filling import count_gaps, gaps_in, refilled
from rueless.runs.deciding.intake import HistoryIntake
from rueless.runs.deciding.notes import could_be_wild, doubts_of, learnt_before, standing_notes
from rueless.runs.deciding.repeats import agree
from rueless.runs.deciding.solver import RunSolver
from rueless.runs.deciding.tables import cut_as_first
from rueless.runs.deciding.timeline import Round, Timeline, with_moment
from rueless.runs.deciding.told import ToldCosts
from rueless.runs.deciding.zones import check_fits, check_keeps_its_day, on_the_clock, zone_for_tables, zone_notes
from rueless.runs.live import LiveRun, Note, Proposal, Status, warn
from rueless.runs.store.codec import NotPlain, pack, unpack
from rueless.runs.store.journal import Entry, Journal
from rueless.runs.store.parts import rebuilt

# Entries between snapshots while the run is open, and the fewest that are worth one when it closes.
_SNAPSHOT_EVERY, SNAPSHOT_AT_CLOSE = 200, 4
_STATE_PACKAGE = "rueless.decide"
# How often an ask starts again because the run changed while the solver worked. Then it makes the others wait.
_ATTEMPTS = 5
_SOLVER_PATIENCE = 3.0
# The entries that add items are found by this key, which no user can give.
_ITEMS_KEY = "\titems"


class DecidingRun(LiveRun):
    """A run of the deciding job. Only an ask and the regret need the solver."""

    job: Literal["decide"] = "decide"
    prefix = "ask-"

    def __init__(
        self, journal: Journal, setup: dict[str, Any], *, solver: Any = None, policy: Any = None, forecaster: Any = None
    ) -> None:
        self.timeline = Timeline(journal, setup["layout"])
        super().__init__(journal, setup)
        self._policy, self.feedback = policy, setup["options"]["feedback"]
        self.date_format: str | None = setup["layout"].get("date_format")
        stored = setup.get("forecaster", "auto")
        if forecaster is not None and stored != (forecaster if isinstance(forecaster, str) else None):
            raise InputError("A run keeps the forecaster with which it began. Give that one, or leave out forecaster=.")
        self._forecaster = stored or forecaster
        self.solver = RunSolver(setup, solver)
        self.costs = ToldCosts(
            journal=journal,
            timeline=self.timeline,
            solver=self.solver,
            feedback=self.feedback,
            own_order=setup["layout"].get("item_order"),
        )
        # The solver serves one thread at a time. This lock is taken before a transaction, never within one.
        self.solver_lock, self._warming = threading.RLock(), threading.Lock()

    def ask(self, count: int, key: object = None, inputs: RoundInputs = NO_INPUTS, note: Note = warn) -> list[Proposal]:
        self.costs.check_is_named(inputs.hint, "hint")
        for name, value in inputs.features.items() if hasattr(inputs.features, "items") else ():
            self.costs.check_is_named(value, f"values of {quoted(name)}")
        closed = inputs.closed
        if isinstance(closed, list | tuple | np.ndarray) and len(closed) and isinstance(closed[0], bool | np.bool_):
            self.costs.check_is_named(closed, "closed items")
        return super().ask(count, key, inputs, note)

    def add(
        self,
        data: Any,
        *,
        labels: Any = None,
        weights: Any = None,
        keys: Any = None,
        features: Any = None,
        guesses: Any = None,
        guess_confidence: Any = None,
    ) -> int:
        if any(each is not None for each in (labels, weights, keys, guesses, guess_confidence)):
            raise InputError(
                "labels, weights, keys and guesses are for the rows of a pool. This run takes rounds of costs."
            )
        from rueless.replay.inputs import is_table

        self.costs.check_is_named(
            data[0] if isinstance(data, list | tuple | np.ndarray) and len(data) else None, "costs"
        )
        if not isinstance(data, Table) and is_table(data):
            data = self.as_costs(read_table(data, ReadOptions()))
        with self.transaction():
            doubts = doubts_of(self.caught_up())
            added, now = self.observe(data, features), doubts_of(self.caught_up())
        for doubt in now:
            if doubt not in doubts:
                warn(doubt)
        return added

    def status(self) -> Status:
        # An ask may hang, but warming up ends.
        with self._warming:
            pass
        is_free = self.solver_lock.acquire(timeout=_SOLVER_PATIENCE)
        try:
            with self.transaction(writes=False):
                (told, skipped, pending), engine = self.journal.standing(), self.caught_up().fork()
                gaps, on_zone = self.gaps(), zone_notes(self.timeline, self.names)
            figures, notes = self._figures_of(engine, is_free, gaps)
            return Status(self.job, told, skipped, list(map(self.id_of, pending)), figures, notes + on_zone)
        finally:
            if is_free:
                self.solver_lock.release()

    def close(self) -> None:
        try:
            if self._has_written or self._seq - self._saved >= _SNAPSHOT_EVERY:
                with suppress(StorageError), self.transaction(waits=False):
                    self.save(SNAPSHOT_AT_CLOSE)
        finally:
            self._forget()
            super().close()

    def add_items(self, items: Any) -> int:
        items = as_json(dict(items) if hasattr(items, "keys") else items if isinstance(items, str) else list(items))
        with self.transaction():
            if items and not (items := self.solver.not_held(items)):
                return 0
            with_items(self.solver.real() if self.solver.is_at_hand else self.nameless, items)
            self.caught_up().fork().add_items(items)
            self.journal.append("items", items, key=_ITEMS_KEY)
            self._look()
            self.save()
        return len(items)

    def by_calendar(self, table: Table) -> Table:
        """Have a table's times read as the run's own are."""
        with self.transaction(writes=False):
            zone = zone_for_tables(self.timeline)
        slots = self.names if self.setup["layout"].get("slots") else ()
        table.reading = replace(
            table.reading, zone=zone, slot_names=slots, is_day_first=self.timeline.calendar.is_day_first
        )
        return table

    def as_costs(self, table: Table) -> Table:
        return cut_as_first(self.by_calendar(table), self.setup["layout"], self.names)

    def set_zone(self, name: str) -> None:
        zone = Zone.named(name)
        with self.transaction(writes=False):
            if (self.timeline.calendar.zone, self.timeline.calendar.is_zone_named) == (zone, True):
                return
        with self.transaction():
            check_fits(self.timeline, zone)
            self.timeline.store_zone(zone, is_named=True)

    @property
    def oracle(self) -> Oracle:
        return self.solver.oracle

    @property
    def nameless(self) -> Oracle:
        return self.solver.nameless

    @property
    def names(self) -> tuple[str, ...]:
        return self.oracle.items or self._numbers

    @cached_property
    def _numbers(self) -> tuple[str, ...]:
        return tuple(map(str, range(self.oracle.dim)))

    def _look(self) -> None:
        self.solver.catch_up([entry.data for entry in self.journal.keyed(_ITEMS_KEY)])
        self.timeline.look()

    def _forget(self) -> None:
        self._engine: DecidingEngine | None = None
        self._seq, self._saved, self._has_written = 1, 1, False
        self.timeline.forget()

    def _prepare(self) -> None:
        if not self.solver.is_at_hand:
            self.solver.refuse()
        self.caught_up()

    def new_engine(self) -> DecidingEngine:
        """The engine as it stood at the start."""
        policy = rebuilt("policy", self.setup["policy"], self._policy, Policy, POLICIES)
        start_solver = partial(PlaybackSolver, record=self.setup["calls"])
        if self._forecaster is None:
            raise InputError("This run has your own regressor. Give it again: open_run(path, forecaster=...).")
        options = {
            **self.setup["options"],
            "forecaster": self._forecaster,
            "switch_cost": self.setup.get("switch_cost"),
        }
        return DecidingEngine(self.solver.first, policy=policy, start_solver=start_solver, **options)

    def caught_up(self) -> DecidingEngine:
        """The engine after the journal's last entry."""
        is_fresh = self._engine is None
        if self._engine is None:
            self._engine = self.new_engine()
            if snapshot := self.journal.snapshot():
                self._seq = self._saved = snapshot[0]
                self._engine.restore(unpack(snapshot[1], _STATE_PACKAGE))
        engine, first, head = self._engine, self._seq, self.journal.head()
        note = progress_notices("Bringing the learner up to date with the run's entries")
        for entry in self.journal.since(first) if first < head else ():
            if entry.kind == "correct" and not is_fresh:
                break
            self.apply(entry, engine)
            self._seq = entry.seq
            note(entry.seq - first, head - first)
        else:
            return engine
        self._forget()
        return self.caught_up()

    def apply(self, entry: Entry, engine: DecidingEngine) -> None:
        """Give the engine one entry. A correction takes the place of the tell or skip that it mends."""
        if entry.kind == "ask":
            engine.repeat(ask := entry.data, inputs_of(entry, self.date_format))
            if ask.get("is_same_date"):
                engine.count_as_observed()
        elif entry.kind == "observe":
            inputs = as_given(inputs_of(entry, self.date_format), engine.oracle.dim)
            engine.observe(costs_in(self.journal, entry), inputs, filled=filled_items(self.journal, entry))
        elif entry.kind == "items":
            engine.add_items(entry.data)
        elif entry.kind in ("tell", "skip") and (costs := self.held(entry.subject)) is not None:
            is_news = self.observed_before(entry.subject, costs) is None
            engine.tell(f"d{entry.subject}", costs, is_news=is_news, filled=filled_items(self.journal, entry))
        elif entry.kind in ("tell", "skip"):
            engine.skip(f"d{entry.subject}")

    def observed_before(self, subject: int, costs: Any) -> Entry | None:
        """The added round that this ask's costs would repeat. A date stands for one round; a number may start again."""
        if "observed" not in (marks := self.journal.about(subject)[0].data):
            return None
        observed = self.journal.entry(marks["observed"])
        return observed if marks["is_same_date"] or self._agree(costs, observed) else None

    def save(self, least: int = _SNAPSHOT_EVERY) -> None:
        engine, self._has_written = self.caught_up(), True
        if self._seq - self._saved >= least:
            # A state that holds objects of the user's own cannot be stored, and is rebuilt from the journal.
            with suppress(NotPlain):
                self.journal.save_snapshot(self._seq, pack(engine.snapshot(), _STATE_PACKAGE))
                self._saved = self._seq

    def _new_proposals(self, count: int, key: str | None, inputs: RoundInputs) -> list[Proposal]:
        """The solver works outside any transaction, so that a slow or hung one holds up no tell."""
        with announced_if_slow("Still waiting for the solver.", after=_SOLVER_PATIENCE), self.solver_lock:
            for _ in range(_ATTEMPTS):
                with self.transaction(writes=False):
                    if entries := self._asked_as(key, inputs):
                        return list(map(self.proposal_of, entries))
                    engine, head, marks = self.caught_up().fork(), self._seq, self._marks(count, key, inputs)
                asks = self._solved(engine, count, self._dated(key, inputs), marks)
                with self.transaction():
                    if self.journal.head() == head:
                        return list(map(self.proposal_of, self._stored(engine, asks, key)))
                logger.info("The run changed while the solver worked, so the ask starts again.")
            return super()._new_proposals(count, key, inputs)

    def _ask(self, count: int, key: str | None, inputs: RoundInputs) -> list[Entry]:
        engine, marks = self.caught_up(), self._marks(count, key, inputs)
        return self._stored(engine, self._solved(engine, count, self._dated(key, inputs), marks), key)

    def _asked_as(self, key: str | None, inputs: RoundInputs | None = None) -> list[Entry]:
        """A round is known by its key and, unless that is a name of the user's own, by its time."""
        entries, time = super()._asked_as(key), None if inputs is None else inputs.time
        is_by_key, is_named = bool(entries), key is not None and self.timeline.calendar.time_in(key) is None
        if not (entries or is_named) and (moment := self.timeline.calendar.moment_of(key, time)):
            entries = [
                entry for entry in self.timeline.at(moment, key if time is None else str(time)) if entry.kind == "ask"
            ]
        if entries and inputs is not None:
            entries = [entry for entry in entries if entry.key == entries[0].key]
            if is_by_key and not self.timeline.is_within(entries[0], self.timeline.calendar.moment_of(None, time)):
                raise InputError(
                    f"The key {quoted(key)} is that of a round at another time. Use a new key for a new round."
                )
            asked = inputs_of(entries[0], self.date_format)
            asked = replace(asked, request=entries[0].data.get("asked_for", asked.request))
            check_is_repeat(key or str(time), asked, inputs, self.oracle, self.timeline.calendar.zone)
        return entries

    def _dated(self, key: str | None, inputs: RoundInputs) -> RoundInputs:
        return replace(inputs, time=self.timeline.calendar.time_of(key, inputs.time))

    def _notes_on_ask(self, inputs: RoundInputs) -> list[str]:
        previous = next(self.timeline.newest_first(), None)
        before = NO_INPUTS if previous is None else inputs_of(previous.entry, self.date_format)
        return notes_on_features(replace(inputs, time=None), self.caught_up(), before)

    def _marks(self, count: int, key: str | None, inputs: RoundInputs) -> dict[str, Any]:
        """What an ask's entry says of its place among the rounds, and of an added round that has its time or key."""
        moment = self.timeline.calendar.moment_of(key, inputs.time)
        check_keeps_its_day(self.timeline, [moment] if moment else [])
        marks = {"latest": with_moment(self.timeline.latest(), moment)}
        dated = [] if moment is None else self.timeline.at(moment)
        for entry in reversed(dated or (self.journal.keyed(key) if key else [])):
            if entry.kind == "observe" and count == 1:
                return marks | {"observed": entry.seq, "is_same_date": bool(dated)}
        return marks

    def _solved(
        self, engine: DecidingEngine, count: int, inputs: RoundInputs, marks: dict[str, Any]
    ) -> list[dict[str, Any]]:
        engine.zone = self.timeline.calendar.zone
        asks = [engine.record(inputs) | {"dim": engine.oracle.dim} | marks for _ in range(count)]
        if marks.get("is_same_date"):
            engine.count_as_observed()
        return asks

    def _stored(self, engine: DecidingEngine, asks: list[dict[str, Any]], key: str | None) -> list[Entry]:
        numbers = range(engine.asks.issued - len(asks) + 1, engine.asks.issued + 1)
        entries = [self.journal.append("ask", ask, number, key) for number, ask in zip(numbers, asks, strict=True)]
        self._engine, self._seq = engine, entries[-1].seq
        self.timeline.note_key(key or "")
        self.save()
        return entries

    def _tell(self, subject: int, value: Any, correct: bool) -> None:
        """A retry with gaps is no change if its stand-ins are the costs held, which an earlier release did not mark."""
        if not correct and (held := self.held(subject)) is not None:
            costs, filled = self.costs.whole(self.journal.about(subject)[0], value)
            if filled.size and self.is_same(held, costs):
                return
        super()._tell(subject, value, correct)

    def _store(self, subject: int, data: Any) -> None:
        """Costs get their stand-ins here, and so do the later rounds whose stand-ins they change."""
        costs, filled = self.costs.whole(ask := self.journal.about(subject)[0], data)
        more_gaps = filled.size - filled_items(self.journal, ask).size
        super()._store(subject, {"costs": costs, "filled": filled} if filled.size else costs)
        count_gaps(self.journal, more_gaps)
        self._refill(self.timeline.after(ask))

    def _refill(self, rounds: list[Round]) -> None:
        for subject, outcome in list(refilled(self.journal, self.timeline, rounds, self.oracle.dim)):
            super()._store(subject, outcome)

    def _notes_on_tell(self, subject: int) -> list[str]:
        with self.transaction(writes=False):
            costs = self.as_told(subject)
            if (observed := self.observed_before(subject, costs)) is not None:
                return [learnt_before(observed, differs=bool(np.ndim(costs)) and not self._agree(costs, observed))]
            # Most tells need not bring the learner up to date, and one that lacks the user's own policy cannot.
            if could_be_wild(self.journal, self.timeline, subject, costs):
                with suppress(InputError):
                    return doubts_of(self.caught_up(), f"d{subject}")
        return []

    def observe(self, costs: Any, features: Any = None, hints: Any = None) -> int:
        from rueless.replay.inputs import as_history, is_table

        history = on_the_clock(as_history(costs, self.nameless), zone_for_tables(self.timeline))
        if self.timeline.calendar.zone is None and history.origin.zone.names:
            self.timeline.store_zone(history.origin.zone, is_named=False)
        intake = HistoryIntake(self.journal, self.timeline, self.solver, self.caught_up())
        added = intake.append(history, features, hints, is_list=not (isinstance(costs, CostHistory) or is_table(costs)))
        if added:
            self._refill(self.timeline.after(added[0]))
        self.save()
        return len(added)

    def gaps(self) -> int:
        """How many of the costs are stand-ins for missing ones."""
        return gaps_in(self.journal)

    def _agree(self, costs: Any, observed: Entry) -> bool:
        return agree(*(widened_costs(each, self.oracle.dim) for each in (costs, costs_in(self.journal, observed))))

    def proposal_of(self, ask: Entry) -> Proposal:
        variant = variant_in(ask, self.solver.first.dim)
        played = Point(variant.dim, *ask.data["played"][1:])
        items = dict(zip(self._named(played.used), played.amounts.tolist(), strict=True))
        solution = played.dense().tolist() if played.answer is None else played.answer
        costs = ask.data.get("forecast")
        forecast = None if costs is None else dict(zip(self.names, costs.tolist(), strict=False))
        return Proposal(
            id=self.id_of(ask.subject),
            key=ask.key,
            solution=solution,
            items=items,
            vector=played.dense(),
            forecast=forecast,
            request=variant.request,
            closed=None if variant.closed is None else self._named(variant.closed),
        )

    def _named(self, items: Ints) -> list[str]:
        return [self.names[item] for item in items.tolist()]

    def checked(self, subject: int, value: Any) -> Any:
        return self.costs.checked(self.journal.about(subject)[0], value)

    def with_gaps(self, subject: int, value: Any) -> Any:
        if self.feedback == "total":
            return super().with_gaps(subject, value)
        return self.costs.checked(self.journal.about(subject)[0], value, may_have_gaps=True)

    def as_told(self, subject: int) -> Any:
        if np.ndim(held := self.held(subject)):
            return given_costs(self.journal, self.journal.about(subject)[0], held.size)
        return held

    def held(self, subject: int) -> Any:
        return told_costs(self.journal, subject)

    def is_same(self, one: Any, other: Any) -> bool:
        return np.array_equal(one, other, equal_nan=True)

    def figures(self) -> tuple[dict[str, Any], list[str]]:
        return self._figures_of(self.caught_up(), True, self.gaps())

    def _figures_of(self, engine: DecidingEngine, is_solver_free: bool, gaps: int) -> tuple[dict[str, Any], list[str]]:
        notes = [*engine.notes(), *doubts_of(engine)]
        if not self.solver.is_at_hand:
            notes.append("Give the solver to see the regret.")
        elif not is_solver_free:
            notes.append("The regret is left out, because the solver is busy with an ask.")
        notes += standing_notes(engine.state, gaps, self.setup["solver"])
        summary = engine.summary(may_solve=is_solver_free and self.solver.is_at_hand)
        return {"observed": engine.observed, **vars(summary)}, notes

    def cost_of(self, ask: Entry) -> float | None:
        costs = self.held(ask.subject)
        if costs is None:
            return None
        fee = loss_sign(self.oracle) * ask.data.get("fees", (0.0,))[0]
        return float((point_of(self.oracle, ask.data["played"]).dot(costs) if np.ndim(costs) else costs) + fee)

    def warm_up(self) -> None:
        with self._warming, self.solver_lock:
            with self.transaction(writes=False):
                engine = self.caught_up().fork()
            # The user's own solver is not called without need, and a problem may need a request.
            with suppress(InputError):
                for _ in range(2 * (self.setup["problem"] is not None)):
                    key, ask = engine.ask()
                    engine.tell(key, ask.drawn.amounts.sum() if self.feedback == "total" else np.ones(self.oracle.dim))

    def _exported(self) -> Table:
        return rounds_table(self.journal, self.names, self.proposal_of, self.cost_of)
