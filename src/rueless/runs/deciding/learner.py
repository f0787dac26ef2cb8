"""A deciding run's engine, kept in step with the journal. Snapshots spare it learning every round again."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from rueless.core.catalogue import POLICIES
from rueless.core.errors import InputError
from rueless.core.notices import progress_notices
from rueless.decide.asks import ID_PREFIX
from rueless.decide.engine import DecidingEngine
from rueless.decide.learner import Policy
from rueless.decide.solving.recorded import PlaybackSolver
from rueless.runs.deciding.records import AskedRound
from rueless.runs.deciding.rounds import Rounds, as_given
from rueless.runs.store.codec import NotPlain, pack, unpack
from rueless.runs.store.entries import OUTCOMES, Entry
from rueless.runs.store.parts import rebuilt

# Entries between snapshots while the run is open, and the fewest that are worth one when it closes.
_SNAPSHOT_EVERY, _SNAPSHOT_AT_CLOSE = 200, 4
_STATE_PACKAGE = "rueless.decide"


class RunLearner:
    """Its methods are called within a transaction. ``policy`` and ``forecaster`` are the user's own, if given."""

    def __init__(self, rounds: Rounds, *, policy: Any, forecaster: Any) -> None:
        self._rounds, self._policy = rounds, policy
        stored = None if rounds.setup.has_own_forecaster else rounds.setup.options.forecaster
        if forecaster is not None and stored != (forecaster if isinstance(forecaster, str) else None):
            raise InputError("A run keeps the forecaster with which it began. Give that one, or leave out forecaster=.")
        self._forecaster = stored or forecaster
        self.forget()

    def forget(self) -> None:
        self._engine: DecidingEngine | None = None
        # The last entries that the engine and the newest snapshot have taken in.
        self._seq = self._saved = 1
        self._has_written = False
        # Snapshots from this entry on have learnt costs that have since been corrected.
        self._stale_from = math.inf

    def new_engine(self) -> DecidingEngine:
        """The engine as it stood at the start."""
        setup = self._rounds.setup
        policy = rebuilt("policy", setup.options.policy, self._policy, Policy, POLICIES)
        if self._forecaster is None:
            raise InputError("This run has your own regressor. Give it again: open_run(path, forecaster=...).")
        options = replace(setup.options, policy=policy, forecaster=self._forecaster)
        return DecidingEngine(self._rounds.solver.first, options, partial(PlaybackSolver, record=setup.calls))

    def catch_up(self) -> DecidingEngine:
        """Bring the engine up to the journal's last entry, and return it."""
        journal = self._rounds.journal
        if self._engine is not None and self._is_stale(self._seq):
            self._engine = None
        if self._engine is None:
            self._engine, self._seq, self._saved = self.new_engine(), 1, 1
            snapshots = (each for each in journal.spares.snapshots(journal.head()) if not self._is_stale(each.seq))
            if snapshot := next(snapshots, None):
                self._seq = self._saved = snapshot.seq
                self._engine.restore(unpack(snapshot.packed, _STATE_PACKAGE))
        first, head = self._seq, journal.head()
        note = progress_notices("Bringing the learner up to date with the run's entries")
        for entry in journal.since(first):
            apply(self._rounds, entry, self._engine)
            self._seq = entry.seq
            note(entry.seq - first, head - first)
        return self._engine

    def if_at_hand(self) -> DecidingEngine | None:
        """As `catch_up`, for a tell, which may come without the user's own policy or regressor. Then it is None."""
        try:
            return self.catch_up()
        except InputError:
            return None

    def adopt(self, engine: DecidingEngine) -> None:
        """Go on with a fork of the engine that has made the journal's latest asks."""
        self._engine, self._seq = engine, self._rounds.journal.head()

    def save(self) -> None:
        """Call it after a write. It keeps a snapshot, if one is due."""
        self.catch_up()
        self._has_written = True
        self._keep_snapshot(_SNAPSHOT_EVERY)

    def close(self) -> None:
        """A process that has only read a few entries leaves the file as it is."""
        self._keep_snapshot(_SNAPSHOT_AT_CLOSE if self._has_written else _SNAPSHOT_EVERY)
        self.forget()

    def _keep_snapshot(self, least: int) -> None:
        if self._engine is not None and self._seq - self._saved >= least:
            # A state that holds objects of the user's own cannot be stored, and is rebuilt from the journal.
            with suppress(NotPlain):
                packed = pack(self._engine.snapshot(), _STATE_PACKAGE)
                self._rounds.journal.spares.keep_snapshot(self._seq, packed, self._stale_from)
                self._saved, self._stale_from = self._seq, math.inf

    def _is_stale(self, seq: int) -> bool:
        """Whether a later correction replaces an answer that a learner had taken in by this entry."""
        journal = self._rounds.journal
        for correction in (each for each in journal.since(seq) if each.kind == "correct"):
            answer = next(each for each in journal.about(correction.subject) if each.kind in OUTCOMES)
            if answer.seq <= seq:
                self._stale_from = min(self._stale_from, answer.seq)
                return True
        return False


def apply(rounds: Rounds, entry: Entry[Any], engine: DecidingEngine, *, overrides: bool = True) -> None:
    """Give an engine one entry. A correction takes the place of the tell or skip that it mends.

    Without ``overrides``, the engine's own decisions are taken to have been played.
    """
    if entry.kind == "ask":
        engine.repeat(entry.record.ask, replacing=replaced_by(entry.record))
        if entry.record.repeats_a_past_round:
            engine.count_as_observed()
    elif entry.kind == "observe":
        past = entry.record
        engine.observe(past.costs, as_given(past.inputs, engine.oracle.dim), played=past.played, filled=past.filled)
    elif entry.kind == "items":
        engine.add_items(entry.record.items)
    elif entry.kind in ("tell", "skip"):
        if (told := rounds.told(entry.subject)) is None:
            engine.skip(engine_id(entry.subject))
        else:
            is_news = rounds.observed_before(entry.subject, told.costs) is None
            engine.tell(
                engine_id(entry.subject),
                told.costs,
                played=told.played if overrides else None,
                is_news=is_news,
                filled=told.filled,
            )


def engine_id(subject: int) -> str:
    """The id by which the engine knows an ask."""
    return f"{ID_PREFIX}{subject}"


def replaced_by(asked: AskedRound) -> str | None:
    """The engine's id of the ask whose round this one decides again."""
    return None if asked.replaces is None else engine_id(asked.replaces)
