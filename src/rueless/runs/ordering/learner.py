"""An ordering run's engine, kept in step with the journal. What the engine settles is written back to it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from rueless.core.catalogue import PLANNERS
from rueless.order.choice import screen_for
from rueless.order.engine import Memo, OrderingEngine
from rueless.order.features.encoding import Features, among, basis_after
from rueless.order.features.frames import frame_of
from rueless.order.features.guesses import Guesses, checked_guesses
from rueless.order.labels import ClassNames
from rueless.order.options import OrderingOptions
from rueless.order.pickers import PlannedOrder
from rueless.order.planner import Planner
from rueless.order.predictions import Predictions, predictions_of, suspects_of
from rueless.order.screening.screen import Screen, WildLabel
from rueless.order.stopping.cohort import Stage
from rueless.order.stopping.stopper import Promised
from rueless.order.suspects import Suspect
from rueless.runs.ordering.asks import OrderingAsks
from rueless.runs.ordering.records import AskedRow, NamedStage, Plan
from rueless.runs.store.codec import pack, unpack
from rueless.runs.store.entries import Entry
from rueless.runs.store.parts import rebuilt
from rueless.runs.store.spares import PoolCache

# The fewest labels between snapshots, and the rows that are worked through in warming up.
_SNAPSHOT_EVERY, _REHEARSED = 4, 80
_MEMO_PACKAGE = "rueless.order"


class RunLearner:
    """Its methods are called within a transaction. ``policy`` is the user's own, if it is given."""

    def __init__(self, asks: OrderingAsks, policy: Any) -> None:
        self._asks, self._journal, self._setup, self._policy = asks, asks.journal, asks.setup, policy
        self.forget()

    def forget(self) -> None:
        # The pool's size, and its features but for the guesses, which depend on how the classes are numbered.
        self._encoded: tuple[int, Features] | None = None
        self._drop_engine()

    def _drop_engine(self) -> None:
        self._engine: OrderingEngine | None = None
        self._screen: Screen | None = None
        # The last entry that the engine has taken in, and how many labels it had at the newest snapshot.
        self._seq, self._saved = 1, 0

    def catch_up(self) -> OrderingEngine:
        """Bring the engine up to the journal's last entry, and return it."""
        self._follow_journal()
        if self._engine is None:
            policy = rebuilt("policy", self._setup.options.policy, self._policy, Planner, PLANNERS)
            self._engine = self._new_engine(policy)
        return self._engine

    def engine_for_guesses(self) -> OrderingEngine:
        """As `catch_up`. But guesses and the promise need no policy, so the user's own does not have to be given."""
        if self._policy is not None or self._setup.options.policy.name in PLANNERS:
            return self.catch_up()
        self._follow_journal()
        return self._new_engine("auto")

    def options_with(self, policy: Any) -> OrderingOptions:
        return replace(self._setup.options, model=self._asks.model, policy=policy)

    def features(self) -> Features:
        pool, kind, guesses = self._asks.pool, self._asks.numbering(), None
        if self._encoded is None or self._encoded[0] != pool.size:
            first_rows = basis_after(len(batch.labels) for batch in pool.batches)
            features = self._setup.text.features(pool.columns, pool.sentences, first_rows)
            self._encoded = pool.size, features.cached_in(PoolCache(self._journal.spares, pool.rows_seq))
        features = self._encoded[1]
        if any(batch.guesses is not None for batch in pool.batches):
            by_batch = [
                checked_guesses(kind, batch.guesses, batch.guess_confidence, len(batch.labels))
                or Guesses.none(len(batch.labels))
                for batch in pool.batches
            ]
            guesses = Guesses(*np.hstack(by_batch))
        return replace(
            features, guesses=guesses, frame=frame_of(pool.columns) if self._asks.model.takes_frame else None
        )

    def find_wild(self) -> list[WildLabel]:
        """The labels that are set aside. It builds no engine, since a tell may come without the user's own policy."""
        self._follow_journal()
        labels = self._asks.pool.labels
        if self._asks.is_of_classes or not labels:
            return []
        if self._engine is not None:
            return self._engine.screen.wild()
        if self._screen is None:
            self._screen = screen_for(self.options_with("auto"), self.features(), self._asks.pool.team.confirmed)
        for row, label in islice(labels.items(), len(self._screen), None):
            self._screen.tell(row, label)
        return self._screen.wild()

    def predict(self) -> Predictions:
        engine, pool = self.engine_for_guesses(), self._asks.pool
        # A skipped row may still be told, so its guess stays hidden too.
        hidden = [row for row, ask in pool.asks.items() if ask.is_hidden and row not in pool.labels]
        return predictions_of(engine, self._asks.numbering(), hidden)

    def suspects(self) -> list[Suspect]:
        return suspects_of(self.engine_for_guesses(), self._asks.numbering())

    def prepare(self) -> OrderingEngine:
        """Do the slow part of an ask, which needs no write."""
        engine = self.catch_up()
        engine.prepare()
        return engine

    def store_plan(self) -> OrderingEngine:
        """Store the plan if there is none yet."""
        engine = self.prepare()
        if engine.remaining and self._asks.pool.plan is None and engine.follows_plan:
            self._journal.append("plan", Plan(order=engine.plan.order.astype("<u4")))
        self._follow_journal()
        return engine

    def ask(self, count: int, key: str | None, by: str | None, row: int | None) -> list[Entry[AskedRow]]:
        """With a ``row``, only that one is asked for."""
        engine, kind, entries = self.store_plan(), self._asks.numbering(), []
        stages = len(self._asks.pool.stages)
        for subject, turn, number, spread in engine.ask(count, by) if row is None else [engine.ask_row(row, by)]:
            self._store_stages(engine)
            prediction = kind.label(number) if isinstance(kind, ClassNames) else float(number)
            asked = AskedRow(
                prediction=None if math.isnan(number) else prediction,
                spread=None if math.isnan(number) else spread,
                is_audit=engine.staging is not None and engine.staging.is_auditing(subject),
                is_hidden=engine.options.hides_guesses or turn > 1,
                by=by,
                turn=turn,
            )
            entries.append(self._journal.append("ask", asked, subject, key))
        self._follow_journal()
        # A run that stops early puts its model to work only for a new stage.
        if engine.staging is None or len(self._asks.pool.stages) > stages:
            self.keep_snapshot()
        return entries

    def keep_snapshot(self) -> None:
        """If one is due."""
        if (engine := self._engine) and len(engine.told) >= self._saved + max(_SNAPSHOT_EVERY, self._saved // 32):
            if (memo := engine.memo()) is not None:
                self._journal.spares.keep_snapshot(self._seq, pack(memo, _MEMO_PACKAGE))
            self._saved = len(engine.told)

    def store_promises(self, *, closes: bool = False) -> None:
        """Record any promise that the labels now complete. With ``closes``, rows added later get their own."""
        if self._setup.options.max_error is None:
            return
        engine = self.engine_for_guesses()
        if closes:
            engine.close_cohort()
        engine.freeze_promises()
        self._store_stages(engine)
        if engine.stopper is not None and engine.stopper.promised != self._asks.pool.promised:
            self._journal.append("promised", engine.stopper.promised)
            self._follow_journal()

    def _store_stages(self, engine: OrderingEngine) -> None:
        if engine.staging is not None and (new := engine.staging.stages[len(self._asks.pool.stages) :]):
            for stage in new:
                self._journal.append(
                    "stage", NamedStage.of(stage, self._asks.numbering()) if isinstance(stage, Stage) else stage
                )
            self._asks.catch_up()

    def _take_stages(self, engine: OrderingEngine) -> None:
        """Give the engine the stored stages that it lacks."""
        for stage in self._asks.pool.stages[len(engine.staging.stages) :] if engine.staging else ():
            if engine.stopper is not None and isinstance(stage, NamedStage):
                engine.stopper.add_stage(stage.numbered_by(self._asks.numbering()))
            elif engine.search is not None and not isinstance(stage, NamedStage):
                engine.search.add_stage(stage)

    def _follow_journal(self) -> None:
        """Give the engine, if there is one, the entries that it has not had."""
        pool = self._asks.catch_up()
        if self._asks.rebuilt_at > self._seq:
            self._drop_engine()
        if pool.rows_seq > self._seq and not (self._engine and self._engine.extend(self.features(), pool.weights)):
            self._drop_engine()
        first, self._seq = self._seq + 1, self._asks.seq
        if (engine := self._engine) is None:
            return
        for entry in map(self._journal.entry, range(first, self._seq + 1)):
            if entry.kind == "tell":
                engine.learn(entry.subject, self._asks.numbering().number(pool.labels[entry.subject]))
            elif entry.kind == "ask":
                engine.take(entry.subject)
            elif entry.kind == "plan" and pool.plan is not None:
                engine.plan = PlannedOrder(pool.plan)
        self._take_stages(engine)

    def _new_engine(self, policy: Any) -> OrderingEngine:
        pool, kind = self._asks.pool, self._asks.numbering()
        engine = OrderingEngine(self.features(), pool.weights, self.options_with(policy), team=pool.team)
        engine.memos = self._stored_memos
        engine.resume({row: kind.number(label) for row, label in pool.labels.items()}, pool.in_hand)
        if pool.plan is not None:
            engine.plan = PlannedOrder(pool.plan)
        self._take_stages(engine)
        if (stopper := engine.stopper) is not None:
            stopper.resume(stopper.stages, pool.promised or Promised())
            if pool.promised is None and self._setup.options.max_error is not None:
                from rueless.runs.store.upgrade import unrecorded_promise

                stopper.resume(
                    stopper.stages, unrecorded_promise(stopper, [len(batch.labels) for batch in pool.batches])
                )
        return engine

    def _stored_memos(self) -> Iterator[Memo]:
        return (unpack(each.packed, _MEMO_PACKAGE) for each in self._journal.spares.snapshots(self._seq))


def rehearse(engine: OrderingEngine) -> None:
    """Work through a few of the rows with made-up labels, in an engine that is thrown away, to compile its code."""
    if engine.remaining and engine.model.takes_guesses:
        few = among(engine.features, np.arange(min(len(engine.features), _REHEARSED)))
        trial = OrderingEngine(few, np.ones(len(few)), OrderingOptions(model=engine.model))
        while trial.remaining:
            for row, *_ in list(trial.ask(1 + len(trial.told) // 4)):
                trial.learn(row, float(row % 3))
