"""An ordering run's asks, and the labels that answer them: finding their rows, checking them, and storing them."""

import re
from functools import cached_property
from typing import Any

from rueless.core.catalogue import MODELS
from rueless.core.cells import NO_MARKERS, MissingMarkers
from rueless.core.errors import InputError
from rueless.core.json_values import as_json
from rueless.core.wording import quoted
from rueless.formats.pools import ColumnRoles
from rueless.order.choice import as_model
from rueless.order.labels import ClassNames, Labels
from rueless.order.model import Model
from rueless.runs.asks import NO_GAPS_TO_FILL, Asks
from rueless.runs.ordering.pool import LivePool
from rueless.runs.ordering.records import AskedRow, Label, OrderingSetup
from rueless.runs.store.entries import Entry
from rueless.runs.store.journal import Journal
from rueless.runs.store.parts import rebuilt
from rueless.runs.views import Answer, Proposal


class OrderingAsks(Asks):
    """It holds the pool in memory. Whoever writes to the journal calls `catch_up` before reading the pool again.

    Attributes:
        seq: The last entry that the pool has taken in.
        rebuilt_at: The last one after which the classes are numbered anew, and the model is built anew.
    """

    prefix = "row-"

    def __init__(self, journal: Journal, setup: OrderingSetup, model: Any) -> None:
        """``model`` is the user's own, if it is given."""
        super().__init__(journal)
        self.setup, self.roles, self._given_model = setup, setup.roles or ColumnRoles(), as_model(model)
        self.forget()

    def forget(self) -> None:
        self.pool, self.seq, self.rebuilt_at = LivePool(), 1, 1
        self._numbering: Labels | None = None

    def catch_up(self) -> LivePool:
        """Bring the pool up to the journal's last entry, and return it."""
        for entry in self.journal.since(self.seq):
            self.pool.take_in(entry)
            self.seq = entry.seq
            if entry.kind in ("rows", "correct", "promised"):
                self._numbering, self.rebuilt_at = None, entry.seq
            elif entry.kind == "tell" and self._numbering is not None:
                self._numbering.number(entry.record.value)
        return self.pool

    @cached_property
    def model(self) -> Model:
        model: Model = rebuilt("model", self.setup.options.model, self._given_model, Model, MODELS)
        return model

    @cached_property
    def is_of_classes(self) -> bool:
        return isinstance(self.model.labels(), ClassNames)

    def new_labels(self, missing: MissingMarkers = NO_MARKERS) -> Labels:
        """The run's kind of label, with no class met yet. A stored label has been checked, so no marker applies."""
        return ClassNames(missing, keeps_zeros=self.setup.keeps_zeros) if self.is_of_classes else self.model.labels()

    def numbering(self) -> Labels:
        """The run's kind of label, with its classes numbered as the engine knows them."""
        if self._numbering is None:
            self._numbering = self.new_labels()
            if self.is_of_classes:
                for label in dict.fromkeys(self.pool.labels.values()):
                    self._numbering.number(label)
        return self._numbering

    def row_name(self, row: int) -> str:
        which = f"key {quoted(self.pool.keys[row])}" if self.pool.keys else f"row {row + 1:,} of the pool"
        return f"{self.id_of(row)} ({which})"

    def subject_of(self, proposal: object, key: str | None) -> int:
        """A row may also be named by its own key, and a label in hand by its row's id, though it was never asked."""
        pool = self.pool
        if proposal is None and key is not None and (row := pool.rows_by_key.get(key)) is not None:
            if [ask.subject for ask in self.asked_as(key)] in ([], [row]):
                return row
            # An index gives way to the keys of asks, unless the row itself went out under this one.
            if not self.setup.has_index_keys or ((ask := self.ask_of(row)) and not ask.key):
                raise InputError(f"{quoted(key)} is the key of one row, and of an ask for another. Give the id.")
        if key is None and isinstance(proposal, str):
            if not proposal.startswith(self.prefix) and proposal in pool.rows_by_key:
                return pool.rows_by_key[proposal]
            if (found := re.fullmatch(rf"{self.prefix}(\d{{1,17}})", proposal)) and int(found[1]) in pool.in_hand:
                return int(found[1])
        return super().subject_of(proposal, key)

    def proposal_of(self, ask: Entry[AskedRow]) -> Proposal:
        pool, row = self.pool, ask.subject
        asked = pool.asks[row]
        prediction, spread = (None, None) if asked.is_hidden else (asked.prediction, asked.spread)
        hidden = (self.roles.guess, self.roles.guess_confidence) if asked.is_hidden else ()
        return Proposal(
            id=self.id_of(row),
            key=pool.keys[row] if pool.keys and not (self.setup.has_index_keys and ask.key) else ask.key,
            row=row,
            values={name: cell for name, cell in pool.values(row, self.roles.target).items() if name not in hidden},
            prediction=prediction,
            std=None if self.is_of_classes else spread,
            confidence=spread if self.is_of_classes else None,
            is_audit=asked.is_audit or None,
        )

    def checked(self, subject: int, answer: Answer) -> Any:
        if answer.fills_gaps:
            raise InputError(NO_GAPS_TO_FILL)
        if answer.played is not None:
            raise InputError("What was played is for a deciding run, and this run orders rows. Leave it out.")
        number = self.new_labels(self.setup.layout.markers()).number(answer.value)
        if not self.is_of_classes:
            return number
        label = str(answer.value) if isinstance(answer.value, str) else as_json(answer.value)
        # Numbering a new class registers it, and refuses one that would be one too many.
        self.numbering().number(label)
        return label

    def as_told(self, subject: int) -> Any:
        return self.pool.labels.get(subject)

    def is_same(self, one: Any, other: Any) -> bool:
        kind = self.new_labels()
        return kind.number(one) == kind.number(other)

    def store(self, subject: int, value: Any) -> None:
        self.append_outcome(subject, Label(value=value))
        self.catch_up()
