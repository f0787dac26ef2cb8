"""A live ordering run: the engine, kept in step with a journal of rows, asks and labels."""

import math
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np

from rueless.core.catalogue import MODELS, PLANNERS
from rueless.core.checks import whole_number
from rueless.core.errors import InputError
from rueless.core.json_values import as_json
from rueless.core.wording import quoted
from rueless.decide.rounds.inputs import RoundInputs
from rueless.formats.tables.table import Table
from rueless.order.choice import as_model, chosen_model
from rueless.order.engine import OrderingEngine
from rueless.order.features.appending import appended
from rueless.order.features.encoding import Features, among
from rueless.order.features.guesses import checked_guesses
from rueless.order.features.per_row import check_aligned
from rueless.order.features.reading import text_reading
from rueless.order.gaussian.committee import Z90
from rueless.order.labels import ClassNames, Labels
from rueless.order.marks import without_guesses
from rueless.order.model import Model
from rueless.order.pickers import PlannedOrder
from rueless.order.planner import Planner
from rueless.order.predictions import Predictions, predictions_of
from rueless.order.screening.notes import warn_of, wild_notes
from rueless.order.screening.screen import Screen, WildLabel
from rueless.order.stopping.rule import Assurance, StopRule, stop_rule
from rueless.order.stopping.stopper import Promised
from rueless.order.stopping.wording import standing_of
from rueless.runs.live import Answer, LiveRun, Proposal, warn
from rueless.runs.ordering.earlier_promises import promised_earlier
from rueless.runs.ordering.export import results_table
from rueless.runs.ordering.features import pool_features, stored_reading, stored_sentences
from rueless.runs.ordering.intake import index_keys, index_keys_for, invented_keys, more_rows_in, rows_of
from rueless.runs.ordering.labels import run_labels
from rueless.runs.ordering.pool import Asked, LivePool, RowBatch
from rueless.runs.ordering.stages import restored_stage, stored_stage
from rueless.runs.sheets import missing_in
from rueless.runs.store.codec import pack, unpack
from rueless.runs.store.journal import Entry, Journal
from rueless.runs.store.parts import described, rebuilt

_SNAPSHOT_EVERY, _REHEARSED = 4, 80
_MEND = "If it is a slip, tell the right label with --correct."


def start(
    path: Path,
    X: Any,
    *,
    model: Any = "auto",
    policy: Any = "auto",
    seed: int = 0,
    labels: Any = None,
    weights: Any = None,
    keys: Any = None,
    guesses: Any = None,
    guess_confidence: Any = None,
    embed: Any = None,
    _layout: dict[str, Any] | None = None,
    **stop: Any,
) -> dict[str, Any]:
    """Make the file. Returns what must be given again to open it. ``_layout`` says how the table was read."""
    model = as_model(model)
    check_aligned(X, labels=labels)
    X, labels = without_guesses(X, labels)
    own_keys = index_keys(X) if keys is None else None
    rule = stop_rule(isinstance(chosen_model(model).labels(), ClassNames), **stop)
    setup = {
        "job": "order",
        "id": uuid.uuid4().hex,
        "model": described("model", model, Model, MODELS),
        "policy": described("policy", policy, Planner, PLANNERS),
        "seed": whole_number("seed", seed, least=0),
        "layout": _layout or {},
        "keeps_zeros": True,
        "has_index_keys": own_keys is not None,
        "stop": rule and vars(rule),
        "text": vars(text_reading(X.columns if isinstance(X, RowBatch) else X, embed)),
    }

    wild: list[WildLabel] = []
    names: dict[int, str] = {}

    def fill(journal: Journal) -> None:
        journal.append("start", setup)
        if rule is not None and rule.max_error is not None:
            journal.append("promised", Promised()._asdict())
        run = OrderingRun(journal, setup, model=model, policy=policy)
        run.add_rows(X, labels, weights, own_keys or keys, guesses, guess_confidence)
        wild.extend(run.ready().screen.wild())
        names.update((each.row, run.row_name(each.row)) for each in wild)

    Journal.create(path, fill)
    warn_of(wild, set(), names.__getitem__, _MEND)
    return {"model": model, "policy": policy}


class OrderingRun(LiveRun):
    """A run of the ordering job. Its file holds the rows, the plan and the labels, from which the model is rebuilt."""

    job: Literal["order"] = "order"
    prefix = "row-"
    _screen: Screen | None

    def __init__(self, journal: Journal, setup: dict[str, Any], *, model: Any = None, policy: Any = None) -> None:
        super().__init__(journal, setup)
        self._given, self._target = (as_model(model), policy), setup["layout"].get("target")
        self.rule = StopRule(**setup["stop"]) if setup.get("stop") else None
        self._has_index_keys: bool = setup.get("has_index_keys", False)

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
        if features is not None:
            raise InputError("Separate features are for a deciding run. A pool's features are its own columns.")
        with self._warning_of_wild_labels(), self.transaction():
            said = self._text_notes()
            added = self.add_rows(data, labels, weights, keys, guesses, guess_confidence)
            notes = [note for note in self._text_notes() if note not in said] if added else []
        for note in notes:
            warn(note)
        return added

    def _text_notes(self) -> list[str]:
        """They say what part of the pool's free text is not read."""
        return stored_reading(self.setup).notes(self.pool.columns, stored_sentences(self.pool))

    @contextmanager
    def transaction(self, *, writes: bool = True, waits: bool = True) -> Iterator[None]:
        """A write records any promise that it completes. The first one records what an earlier release had promised."""
        with super().transaction(writes=writes, waits=waits):
            has_promises = writes and self._has_limit
            if has_promises and self.pool.promised is None:
                self._store_promises(self._for_reading())
            yield
            if has_promises:
                self._store_promises(self._for_reading())

    @property
    def _has_limit(self) -> bool:
        return self.rule is not None and self.rule.max_error is not None

    @property
    def hides_guesses(self) -> bool:
        return self.rule is not None and self.rule.hides_guesses

    def tell_all(self, answers: Iterable[Answer], correct: bool) -> int:
        with self._warning_of_wild_labels():
            return super().tell_all(answers, correct)

    @contextmanager
    def _warning_of_wild_labels(self) -> Iterator[None]:
        """Name those that the block brings to light, once it has stored them: a warning may be raised as an error."""
        with self._lock:
            with self.transaction(writes=False):
                before = {each for each in self.wild() if not each.is_tentative}
            yield
            with self.transaction(writes=False):
                wild = self.wild()
                named = {each.row for each in before if self._live.labels[each.row] == each.label}
            warn_of(wild, named, self.row_name, _MEND)

    def wild(self) -> list[WildLabel]:
        """The labels that are set aside. A tell or a status may come without the user's own policy, so without work."""
        pool = self.pool
        if self.is_of_classes or not pool.labels:
            return []
        if self._engine is not None:
            return self._engine.screen.wild()
        if self._screen is None:
            self._screen = self.model.screen(self.features())
        for row, label in islice(pool.labels.items(), len(self._screen), None):
            self._screen.tell(row, label)
        return self._screen.wild()

    def row_name(self, row: int) -> str:
        return (
            f"{self.id_of(row)} (key {quoted(self._live.keys[row])})"
            if self._live.keys
            else f"{self.id_of(row)} (row {row + 1:,} of the pool)"
        )

    @cached_property
    def model(self) -> Model:
        model: Model = rebuilt("model", self.setup["model"], self._given[0], Model, MODELS)
        return model

    @cached_property
    def is_of_classes(self) -> bool:
        return isinstance(self.model.labels(), ClassNames)

    def _forget(self) -> None:
        self._live, self._seq, self._saved = LivePool(), 1, 0
        self._engine: OrderingEngine | None = None
        self._kind: Labels | None = None
        self._screen = None

    @property
    def pool(self) -> LivePool:
        """Up to date with the journal, as is the learner if there is one."""
        for entry in self.journal.since(self._seq):
            self._live.take_in(entry)
            self._seq = entry.seq
            if entry.kind in ("rows", "correct", "promised"):
                self._engine, self._kind, self._screen, self._saved = None, None, None, 0
            elif entry.kind == "tell" and self._kind is not None:
                number = self._kind.number(entry.data)
                if self._engine is not None:
                    self._engine.learn(entry.subject, number)
            elif entry.kind == "ask" and self._engine is not None:
                self._engine.resume({}, [entry.subject])
            elif entry.kind == "stage" and self._engine is not None and self._kind is not None:
                if (stopper := self._engine.stopper) and len(stopper.stages) < len(self._live.stages):
                    stopper.add_stage(restored_stage(entry.data, self._kind))
            elif entry.kind == "plan" and self._engine is not None and self._live.plan is not None:
                self._engine.plan = PlannedOrder(self._live.plan)
        return self._live

    @property
    def known_pool(self) -> LivePool:
        """As of the last look at the journal."""
        return self._live

    @property
    def labels(self) -> Labels:
        pool = self.pool
        if self._kind is None:
            self._kind = run_labels(self.model, self.setup)
            if self.is_of_classes:
                for label in dict.fromkeys(pool.labels.values()):
                    self._kind.number(label)
        return self._kind

    def known_classes(self) -> set[Any]:
        """Those among the labels, and among another model's guesses."""
        guessed = (guess for lot in self.pool.lots for guess in lot.guesses or ())
        return {*self.pool.labels.values(), *guessed} - {None}

    def features(self) -> Features:
        return pool_features(self.pool, self.setup, self.model, self.labels)

    def _caught_up(self) -> OrderingEngine:
        if self.pool and self._engine is None:
            self._engine = self._new_engine(rebuilt("policy", self.setup["policy"], self._given[1], Planner, PLANNERS))
        assert self._engine is not None
        return self._engine

    def _new_engine(self, planner: Planner) -> OrderingEngine:
        pool, kind = self.pool, self.labels
        engine = OrderingEngine(self.features(), pool.weights, self.model, planner, self.setup["seed"], 0, self.rule)
        engine.resume({row: kind.number(label) for row, label in pool.labels.items()}, pool.asks)
        if pool.plan is not None:
            engine.plan = PlannedOrder(pool.plan)
        if (stopper := engine.stopper) is not None:
            stopper.leave_out(pool.in_hand)
            stopper.resume([restored_stage(stage, kind) for stage in pool.stages], pool.promised or Promised())
            if pool.promised is None:
                stopper.resume(stopper.stages, promised_earlier(stopper, pool))
        return engine

    def _for_reading(self) -> OrderingEngine:
        """Guesses and the promise need no policy, so the user's own does not have to be given."""
        is_own = self._given[1] is None and self.setup["policy"]["name"] not in PLANNERS
        return self._new_engine(PLANNERS["auto"]()) if is_own else self._caught_up()

    def predict(self) -> Predictions:
        with self.transaction(writes=False):
            return self._predictions()

    def _predictions(self) -> Predictions:
        (engine := self._for_reading()).prepare(self._memo)
        # A skipped row may still be told, so its guess stays hidden too.
        hidden = [row for row, ask in self._live.asks.items() if ask.is_hidden and row not in self._live.labels]
        return predictions_of(engine, self.labels, hidden)

    def assurance(self) -> Assurance | None:
        with self.transaction(writes=False):
            return stopper.assurance() if self.rule and (stopper := self._for_reading().stopper) else None

    def _memo(self) -> Any:
        return (snapshot := self.journal.snapshot()) and unpack(snapshot[1])

    def _prepare(self) -> None:
        self._caught_up().prepare(self._memo)

    def ready(self) -> OrderingEngine:
        """The plan joins the journal, since it depends on when it was made, and a snapshot is saved if one is due."""
        self._prepare()
        engine = self._caught_up()
        if engine.remaining and self._live.plan is None and engine.follows_plan:
            self.journal.append("plan", engine.plan.order.astype("<u4"))
        if engine.remaining and len(engine.told) >= self._saved + _SNAPSHOT_EVERY:
            if (memo := engine.memo()) is not None:
                self.journal.save_snapshot(self._seq, pack(memo))
            self._saved = len(engine.told)
        return engine

    def _ask(self, count: int, key: str | None, inputs: RoundInputs) -> list[Entry]:
        for name in inputs.given():
            raise InputError(f"The {name} of an ask is for a deciding run, and this run orders rows. Leave it out.")
        engine, kind, entries, stored = self.ready(), self.labels, [], len(self._live.stages)
        for row, number, spread in engine.ask(count, self._live.given_up):
            stored = self._store_stages(engine, kind, stored)
            prediction = kind.label(number) if isinstance(kind, ClassNames) else float(number)
            asked = Asked(
                prediction=None if math.isnan(number) else prediction,
                spread=None if math.isnan(number) else spread,
                is_audit=engine.stopper is not None and engine.stopper.is_auditing(row),
                is_hidden=self.hides_guesses,
            )
            entries.append(self.journal.append("ask", asked._asdict(), row, key))
        return entries

    def _store_stages(self, engine: OrderingEngine, kind: Labels, stored: int) -> int:
        """Store the stages after the first so many, and return how many there are."""
        stages = engine.stopper.stages if engine.stopper else []
        for stage in stages[stored:]:
            self.journal.append("stage", stored_stage(stage, kind))
        return len(stages)

    def _store_promises(self, engine: OrderingEngine) -> None:
        engine.freeze_promises()
        self._store_stages(engine, self.labels, len(self.pool.stages))
        if engine.stopper is not None and engine.stopper.promised != self._live.promised:
            self.journal.append("promised", engine.stopper.promised._asdict())

    def add_rows(self, data: Any, labels: Any, weights: Any, keys: Any, guesses: Any, confidence: Any) -> int:
        pool = self.pool
        names = list(pool.cells) if pool.lots and not self.setup["layout"] else None
        kind, missing = run_labels(self.model, self.setup, are_stored=False), missing_in(self.setup["layout"])
        lot = (
            data
            if isinstance(data, RowBatch)
            else rows_of(data, labels, weights, keys, kind, names, missing, guesses, confidence)
        )
        if self._has_index_keys and not lot.keys:
            lot = replace(lot, keys=index_keys_for(data, lot, pool))
        if not lot.keys and any(map(lot.repeats, pool.lots)):
            return 0
        if self._has_index_keys and not lot.keys:
            lot = replace(lot, keys=invented_keys(pool, len(lot.labels)))
        if pool.lots and bool(pool.keys) != bool(lot.keys):
            raise InputError("Either all of a pool's rows have keys, or none has. Give keys= exactly if the start did.")
        if lot.keys and pool.lots:
            lot = lot.only([row for row, key in enumerate(lot.keys) if self._is_new(lot, row, key)])
        if lot.labels:
            self.labels.numbers(lot.labels, len(lot.labels), "labels")
            columns = appended(pool.columns, lot.columns) if pool.lots else lot.columns
            reading = stored_reading(self.setup)
            self.model.check(*reading.features(columns, None).matrix.shape)
            if checked_guesses(self.labels, lot.guesses, lot.guess_confidence, len(lot.labels)):
                self.model.check_takes_guesses()
            lot = replace(lot, sentences=reading.added_sentences(columns, stored_sentences(pool)))
            if self._has_limit and pool.lots:
                (engine := self._for_reading()).close_cohort()
                self._store_promises(engine)
            self.journal.drop_snapshots(0)
            self.journal.append("rows", lot.stored())
            if self.setup["policy"]["name"] == "optimal":
                # It alone refuses a pool for its size, which must not be found out after the rows are stored.
                self.ready()
        return len(lot.labels)

    def rows_in(self, table: Table) -> RowBatch:
        """More rows for the pool, read as its first table was."""
        with self.transaction(writes=False):
            return more_rows_in(table, self.pool, self.setup["layout"], run_labels(self.model, self.setup))

    def _is_new(self, lot: RowBatch, row: int, key: str) -> bool:
        pool = self._live
        if (held := pool.rows_by_key.get(key)) is None:
            return True
        if changed := pool.changed_cells(held, lot, row, without=self._target):
            raise InputError(
                f"The pool has the key {quoted(key)} already, with another {quoted(changed[0])}. Give it a new key."
            )
        label = lot.labels[row]
        if label is not None and not (held in pool.labels and self.is_same(pool.labels[held], label)):
            raise InputError(f"The pool has the key {quoted(key)} already, without this label. Use tell for labels.")
        return False

    def subject_of(self, proposal: object, key: str | None) -> int:
        if proposal is None and key is not None and (row := self.pool.rows_by_key.get(key)) is not None:
            if [ask.subject for ask in self._asked_as(key)] in ([], [row]):
                return row
            # An index gives way to the keys of asks, unless the row itself went out under this one.
            if not self._has_index_keys or any(not each.key for each in self.journal.about(row) if each.kind == "ask"):
                raise InputError(f"{quoted(key)} is the key of one row, and of an ask for another. Give the id.")
        if (
            key is None
            and isinstance(proposal, str)
            and not proposal.startswith(self.prefix)
            and proposal in self.pool.rows_by_key
        ):
            return self._live.rows_by_key[proposal]
        # A label in hand was never asked for, but it can be corrected.
        found = re.fullmatch(rf"{self.prefix}(\d{{1,17}})", proposal) if isinstance(proposal, str) else None
        if key is None and found and int(found[1]) in self.pool.in_hand:
            return int(found[1])
        return super().subject_of(proposal, key)

    def proposal_of(self, ask: Entry) -> Proposal:
        pool, row = self.pool, ask.subject
        asked = pool.asks[row]
        prediction, spread = (None, None) if asked.is_hidden else (asked.prediction, asked.spread)
        hidden = [self.setup["layout"].get(role) for role in ("guess", "guess_confidence")] if asked.is_hidden else []
        return Proposal(
            id=self.id_of(row),
            key=pool.keys[row] if pool.keys and not (self._has_index_keys and ask.key) else ask.key,
            row=row,
            values={name: cell for name, cell in pool.values(row, self._target).items() if name not in hidden},
            prediction=prediction,
            std=None if self.is_of_classes else spread,
            confidence=spread if self.is_of_classes else None,
            is_audit=asked.is_audit or None,
        )

    def checked(self, subject: int, value: Any) -> Any:
        number = run_labels(self.model, self.setup, are_stored=False).number(value)
        if not self.is_of_classes:
            return number
        self.labels.number(value := str(value) if isinstance(value, str) else as_json(value))
        return value

    def held(self, subject: int) -> Any:
        return self.pool.labels.get(subject)

    def is_same(self, one: Any, other: Any) -> bool:
        kind = run_labels(self.model, self.setup)
        return kind.number(one) == kind.number(other)

    def scored(self) -> list[tuple[int, float, float | None]]:
        """Each row that was predicted and told: its error or mistake, and its spread. Wild labels are left out."""
        pool = self.pool
        rows = pool.labels.keys() - {each.row for each in self.wild()}
        told = [
            (row, ask.prediction, ask.spread, pool.labels[row])
            for row, ask in pool.asks.items()
            if ask.prediction is not None and row in rows
        ]
        if self.is_of_classes:
            # An earlier release took some classifiers for regressors, and their runs hold predictions between classes.
            told = [each for each in told if not isinstance(each[1], float) or each[1].is_integer()]
            number = lru_cache(None, typed=True)(run_labels(self.model, self.setup).number)
            return [(row, float(number(guess) != number(label)), spread) for row, guess, spread, label in told]
        return [(row, guess - label, spread) for row, guess, spread, label in told]

    def figures(self) -> tuple[dict[str, Any], list[str]]:
        pool, (rows, misses, spreads) = self.pool, np.array(self.scored(), dtype=float).reshape(-1, 3).T
        weights = pool.weights[rows.astype(np.intp)]
        stopping, notes = self.stopping()
        return {
            "rows": pool.size,
            "in_hand": len(pool.in_hand),
            "remaining": pool.size - len(pool.labels.keys() | pool.asks.keys()),
            "loss": float(np.average(misses**2, weights=weights)) if weights.any() else None,
            "coverage": float((np.abs(misses) <= Z90 * spreads).mean())
            if rows.size and not self.is_of_classes
            else None,
            **stopping,
        }, [
            *notes,
            *self.labels.notes,
            *wild_notes(self.wild(), self.row_name, f"It does not count in the loss. {_MEND}"),
        ]

    def stopping(self) -> tuple[dict[str, Any], list[str]]:
        if self.rule is None or (stopper := (engine := self._for_reading()).stopper) is None:
            return {}, []
        remaining, promise = engine.to_ask(self._live.given_up), stopper.assurance()
        figures = {"remaining": remaining, "labels_needed": stopper.needed(), "assurance": promise and vars(promise)}
        pool = self._live
        shown = sum(
            not ask.is_hidden and ask.prediction is not None for row, ask in pool.asks.items() if row in pool.labels
        )
        return figures, [
            standing_of(stopper, to_ask=remaining, open_asks=len(pool.open_rows), skipped=pool.given_up, shown=shown)
        ]

    def warm_up(self) -> None:
        """A few of the rows are worked through with made-up labels, in an engine that is thrown away."""
        with self.transaction(writes=False):
            self._prepare()
            engine = self._caught_up()
            if engine.remaining and engine.told:
                engine.predict_all(np.array([engine.is_waiting.argmax() if engine.stopper else engine.next_row()]))
        if engine.remaining and self.model.takes_guesses:
            few = among(engine.features, np.arange(min(len(engine.features), _REHEARSED)))
            trial = OrderingEngine(few, np.ones(len(few)), self.model, PLANNERS["auto"](), 0)
            while trial.remaining:
                for row, _, _ in list(trial.ask(1 + len(trial.told) // 4)):
                    trial.learn(row, float(row % 3))

    def _exported(self) -> Table:
        return results_table(self.pool, self._predictions(), self.setup["layout"])
