"""A live deciding run: the engine, kept in step with a journal of asks, costs and past rounds."""

import json
import threading
import uuid
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.catalogue import POLICIES
from rueless.core.errors import InputError, StorageError
from rueless.core.json_values import as_json
from rueless.core.notices import announced_if_slow, logger, progress_notices
from rueless.core.wording import counted, listed, quoted
from rueless.decide.costs import item_vector, round_costs, total_cost
from rueless.decide.engine import DecidingEngine
from rueless.decide.inputs import checked_time
from rueless.decide.learner import Policy
from rueless.decide.mixture import Point
from rueless.decide.oracle import Oracle, loss_sign, solver_name
from rueless.decide.recorded import Call, PlaybackSolver, RecordingSolver, point_of
from rueless.decide.requests import checked_request, closed_positions
from rueless.decide.round import RoundInputs
from rueless.decide.solver import broken_promise
from rueless.decide.variant import Variant, closed_among
from rueless.decide.widening import with_items
from rueless.formats.tables.table import Table
from rueless.runs.deciding.entries import (
    as_given,
    inputs_of,
    latest_costs,
    observed_costs,
    told_costs,
    variant_in,
    widened_costs,
)
from rueless.runs.deciding.export import rounds_table
from rueless.runs.deciding.intake import HistoryIntake, warn
from rueless.runs.deciding.repeats import agree, date_key, time_in, time_key
from rueless.runs.deciding.solver import PROMISES, RunSolver
from rueless.runs.live import LiveRun, Proposal, Status
from rueless.runs.store.codec import NotPlain, pack, unpack
from rueless.runs.store.journal import Entry, Journal
from rueless.runs.store.parts import described, rebuilt

# Entries between snapshots while the run is open, and the fewest that are worth one when it closes.
_SNAPSHOT_EVERY, _SNAPSHOT_AT_CLOSE = 200, 4
_STATE_PACKAGE = "rueless.decide"
# How often an ask starts again because the run changed while the solver worked. Then it makes the others wait.
_ATTEMPTS = 5
_SOLVER_PATIENCE = 3.0
# A gap in a tell is filled from so many of the latest rounds.
_GAP_ROUNDS = 20
_OPTIONS = ("feedback", "period", "horizon", "max_calls", "seed")
# The entries that add items are found by this key, which no user can give.
_ITEMS_KEY = "\titems"


def start(
    path: Path,
    oracle: Oracle,
    *,
    history: Any = None,
    features: Any = None,
    policy: Any = "auto",
    _layout: Any = None,
    **options: Any,
) -> dict[str, Any]:
    """Make the file. Returns what must be given again to open it."""
    from rueless.problems.problem import problem_behind
    from rueless.runs.store.recipes import recipe_of

    if features is not None and history is None:
        raise InputError("These features belong to past rounds. Give their costs as the history, or leave them out.")
    calls: list[Call] = []
    engine = DecidingEngine(oracle, policy=policy, start_solver=partial(RecordingSolver, record=calls), **options)
    forecaster = engine.setting.forecaster
    setup = {
        "job": "decide",
        "id": uuid.uuid4().hex,
        "oracle": {name: getattr(oracle, name) for name in PROMISES},
        "domain": oracle.domain if isinstance(oracle.domain, str) else None,
        "solver": solver_name(oracle),
        "problem": recipe_of(oracle),
        # An instance that only numbers its items may count from 1, as its answers do.
        "numbering": None if oracle.items else getattr(problem_behind(oracle), "items", None),
        "layout": _layout or {},
        "policy": described("policy", policy, Policy, POLICIES),
        "options": {name: getattr(engine.setting, name) for name in _OPTIONS},
        # None stands for a regressor of the user's own.
        "forecaster": forecaster if isinstance(forecaster, str) else None,
        "calls": calls,
        "takes_request": oracle.takes_request,
        "switch_cost": engine.setting.fees,
    }

    given = {"solver": oracle, "policy": policy, "forecaster": forecaster}

    def fill(journal: Journal) -> None:
        journal.append("start", setup)
        if history is not None:
            (run := DecidingRun(journal, setup, policy=policy, forecaster=forecaster, solver=oracle)).observe(
                history, features
            )
            run.save(_SNAPSHOT_AT_CLOSE)

    Journal.create(path, fill)
    return given


class DecidingRun(LiveRun):
    """A run of the deciding job. Only an ask and the regret need the solver."""

    job: Literal["decide"] = "decide"
    prefix = "ask-"

    def __init__(
        self, journal: Journal, setup: dict[str, Any], *, solver: Any = None, policy: Any = None, forecaster: Any = None
    ) -> None:
        super().__init__(journal, setup)
        self._policy, self.feedback = policy, setup["options"]["feedback"]
        self.date_format: str | None = setup["layout"].get("date_format")
        stored = setup.get("forecaster", "auto")
        if forecaster is not None and stored != (forecaster if isinstance(forecaster, str) else None):
            raise InputError("A run keeps the forecaster with which it began. Give that one, or leave out forecaster=.")
        self._forecaster = stored or forecaster
        self.solver = RunSolver(setup, solver)
        # The solver serves one thread at a time. This lock is taken before a transaction, never within one.
        self.solver_lock, self._warming = threading.RLock(), threading.Lock()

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
        with self.transaction():
            return self.observe(data, features)

    def status(self) -> Status:
        # An ask may hang, but warming up ends.
        with self._warming:
            pass
        is_free = self.solver_lock.acquire(timeout=_SOLVER_PATIENCE)
        try:
            with self.transaction(writes=False):
                (told, skipped, pending), engine = self.journal.standing(), self.caught_up().fork()
                gaps = self.gaps()
            return Status(
                self.job, told, skipped, list(map(self.id_of, pending)), *self._figures_of(engine, is_free, gaps)
            )
        finally:
            if is_free:
                self.solver_lock.release()

    def close(self) -> None:
        try:
            if self._has_written or self._seq - self._saved >= _SNAPSHOT_EVERY:
                with suppress(StorageError), self.transaction(waits=False):
                    self.save(_SNAPSHOT_AT_CLOSE)
        finally:
            self._forget()
            super().close()

    def add_items(self, items: Any) -> int:
        items = as_json(dict(items) if hasattr(items, "keys") else items if isinstance(items, str) else list(items))
        with self.transaction():
            if (
                isinstance(items, list)
                and items
                and not (items := [each for each in items if str(each) not in self.names])
            ):
                return 0
            with_items(self.solver.real() if self.solver.is_at_hand else self.nameless, items)
            self.caught_up().fork().add_items(items)
            self.journal.append("items", items, key=_ITEMS_KEY)
            self._look()
            self.save()
        return len(items)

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

    def _forget(self) -> None:
        self._engine: DecidingEngine | None = None
        self._seq, self._saved, self._has_written = 1, 1, False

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
            engine.observe(observed_costs(entry), as_given(inputs_of(entry, self.date_format), engine.oracle.dim))
        elif entry.kind == "items":
            engine.add_items(entry.data)
        elif entry.kind in ("tell", "skip") and (costs := self.held(entry.subject)) is not None:
            engine.tell(f"d{entry.subject}", costs, is_news=self.observed_before(entry.subject, costs) is None)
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
        if inputs.time is None and count == 1:
            inputs = replace(inputs, time=time_in(key, self.date_format))
        with announced_if_slow("Still waiting for the solver.", after=_SOLVER_PATIENCE), self.solver_lock:
            for _ in range(_ATTEMPTS):
                with self.transaction(writes=False):
                    if entries := self._asked_as(key, inputs):
                        return list(map(self.proposal_of, entries))
                    engine, head, marks = self.caught_up().fork(), self._seq, self._marks(count, key, inputs)
                asks = self._solved(engine, count, inputs, marks)
                with self.transaction():
                    if self.journal.head() == head:
                        return list(map(self.proposal_of, self._stored(engine, asks, key)))
                logger.info("The run changed while the solver worked, so the ask starts again.")
            return super()._new_proposals(count, key, inputs)

    def _ask(self, count: int, key: str | None, inputs: RoundInputs) -> list[Entry]:
        engine = self.caught_up()
        return self._stored(engine, self._solved(engine, count, inputs, self._marks(count, key, inputs)), key)

    def _asked_as(self, key: str | None, inputs: RoundInputs | None = None) -> list[Entry]:
        entries = super()._asked_as(key)
        if entries and inputs is not None:
            asked = variant_in(entries[0], self.solver.first.dim)
            again = Variant(asked.dim, checked_request(inputs.request), closed_positions(self.oracle, inputs.closed))
            if again.key != asked.key:
                closed = "nothing" if asked.closed is None else listed(self._named(asked.closed))
                request = (
                    f"the request {json.dumps(asked.request, ensure_ascii=False)}" if asked.request else "no request"
                )
                raise InputError(
                    f"The key {quoted(key)} was asked with {request}, and with {closed} closed. "
                    "Give the same again, or use a new key for a new round."
                )
            if inputs.features and not entries[0].data.get("features"):
                warn(f"The key {quoted(key)} was asked without features. That decision stands, so these are not used.")
        return entries

    def _marks(self, count: int, key: str | None, inputs: RoundInputs) -> dict[str, Any]:
        """What an ask's entry says of an added round that has its key or its time."""
        date = (key and date_key(key, self.date_format)) or (
            inputs.time is not None and time_key(checked_time(inputs.time))
        )
        if count == 1 and (name := date or key):
            for entry in reversed(self.journal.keyed(name)):
                if entry.kind == "observe":
                    return {"observed": entry.seq, "is_same_date": bool(date)}
        return {}

    def _solved(
        self, engine: DecidingEngine, count: int, inputs: RoundInputs, marks: dict[str, Any]
    ) -> list[dict[str, Any]]:
        asks = [engine.record(inputs) | {"dim": engine.oracle.dim} | marks for _ in range(count)]
        if marks.get("is_same_date"):
            engine.count_as_observed()
        return asks

    def _stored(self, engine: DecidingEngine, asks: list[dict[str, Any]], key: str | None) -> list[Entry]:
        numbers = range(engine.asks.issued - len(asks) + 1, engine.asks.issued + 1)
        entries = [self.journal.append("ask", ask, number, key) for number, ask in zip(numbers, asks, strict=True)]
        self._engine, self._seq = engine, entries[-1].seq
        self.save()
        return entries

    def _tell(self, subject: int, value: Any, correct: bool) -> None:
        super()._tell(subject, value, correct)
        if (observed := self.observed_before(subject, value)) is not None:
            differs = np.ndim(value) and not self._agree(value, observed)
            warn(
                f"The run had learnt round {quoted(observed.key)} from a history, and does not learn it twice. These "
                f"costs count only in the totals{', although they differ from those in the history' * bool(differs)}."
            )

    def observe(self, costs: Any, features: Any = None) -> int:
        are_categories, head = self.caught_up().state.features.are_categories, self.journal.head()
        gaps = HistoryIntake(self.journal, self.solver, self.feedback).append(costs, features, are_categories)
        added = self.journal.head() - head
        self.count_gaps(gaps)
        self.save()
        return added

    def _agree(self, costs: Any, observed: Entry) -> bool:
        return agree(*(widened_costs(each, self.oracle.dim) for each in (costs, observed_costs(observed))))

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

    def checked(self, subject: int, value: Any) -> Floats | float:
        if self.feedback != "total" and isinstance(value, int | float):
            raise InputError("This run learns from each item's own cost, not from a total. Give them as --costs FILE.")
        if isinstance(value, list | tuple) and "item_order" in self.setup["layout"]:
            warn(
                f"A list of costs is read in the run's own order of items, {listed(self.names)}, which is not that of "
                "your history. Give the costs by name to be safe."
            )
        ask = self.journal.about(subject)[0]
        played, variant = point_of(self.oracle, ask.data["played"]), variant_in(ask, self.solver.first.dim)
        if self.feedback == "total":
            return total_cost(self.oracle, value, played)
        return round_costs(self.oracle, value, None if self.feedback == "full" else played.used, variant)[: variant.dim]

    def without_gaps(self, subject: int, value: Any) -> tuple[Any, list[str]]:
        """A gap takes the item's last known cost or, before there is one, the median of the round's costs."""
        if self.feedback == "total":
            return super().without_gaps(subject, value)
        costs, wanted = item_vector(self.oracle, value, is_partial=True), self.wanted(subject)
        if not (is_given := np.isfinite(costs)).any():
            raise InputError("No cost was given. If none will ever be known, skip the round.")
        gaps, median = wanted[np.isnan(costs[wanted])], np.median(costs[is_given])
        for known in islice(latest_costs(self.journal, self.oracle.dim), _GAP_ROUNDS if gaps.size else 0):
            costs[gaps] = np.where(np.isnan(costs[gaps]), known[gaps], costs[gaps])
        costs[gaps] = np.nan_to_num(costs[gaps], nan=median)
        return costs, self._named(gaps)

    def wanted(self, subject: int) -> Ints:
        """The items whose costs the tell of this ask must give."""
        ask = self.journal.about(subject)[0]
        if self.feedback != "full":
            return point_of(self.oracle, ask.data["played"]).used
        closed = closed_among(self.oracle.dim, variant_in(ask, self.solver.first.dim))
        return np.setdiff1d(np.arange(self.oracle.dim), closed)

    def held(self, subject: int) -> Any:
        return told_costs(self.journal, subject)

    def is_same(self, one: Any, other: Any) -> bool:
        return np.array_equal(one, other, equal_nan=True)

    def figures(self) -> tuple[dict[str, Any], list[str]]:
        return self._figures_of(self.caught_up(), True, self.gaps())

    def _figures_of(self, engine: DecidingEngine, is_solver_free: bool, gaps: int) -> tuple[dict[str, Any], list[str]]:
        state, notes = engine.state, engine.notes()
        if not self.solver.is_at_hand:
            notes.append("Give the solver to see the regret.")
        elif not is_solver_free:
            notes.append("The regret is left out, because the solver is busy with an ask.")
        if gaps:
            notes.append(
                f"{counted(gaps, 'missing cost')} had to be filled in, mostly with the item's last known cost."
            )
        if state.asks_for_observed:
            notes.append(
                f"{counted(state.asks_for_observed, 'ask')} had the date of a round that the run had learnt from a "
                "history. Such a round is learnt once, but its costs were known when it was decided."
            )
        if state.account.usage.broke_promise:
            notes.append(broken_promise(self.setup["solver"]))
        summary = engine.summary(may_solve=is_solver_free and self.solver.is_at_hand)
        if state.account.is_full and (reason := state.account.why_no_hindsight()):
            notes.append(reason)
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
