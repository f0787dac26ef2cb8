"""An ordering run's asks, and the labels that answer them: finding their rows, checking them, and storing them."""

import re
from functools import cached_property
from typing import Any

from rueless.core.catalogue import MODELS
from rueless.core.cells import NO_MARKERS, MissingMarkers
from rueless.core.checks import whole_number
from rueless.core.errors import InputError
from rueless.core.json_values import as_json
from rueless.core.wording import quoted
from rueless.formats.pools import ColumnRoles
from rueless.order.choice import as_model, prepared
from rueless.order.labels import ClassNames, Labels
from rueless.order.model import Model
from rueless.order.options import NO_LIST_OF_CLASSES, checked_classes
from rueless.order.team import Team, Vote
from rueless.runs.asks import Asks
from rueless.runs.ordering.pool import LivePool
from rueless.runs.ordering.records import AddedClasses, AskedRow, OrderingSetup
from rueless.runs.store.entries import Entry
from rueless.runs.store.journal import Journal, Tally
from rueless.runs.store.parts import rebuilt
from rueless.runs.views import Proposal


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
        team = Team(self.setup.options.recheck, self.setup.options.tolerance, self._gap)
        self.pool, self.seq, self.rebuilt_at = LivePool(team), 1, 1
        self._numbering: Labels | None = None

    def catch_up(self) -> LivePool:
        """Bring the pool up to the journal's last entry, and return it."""
        for entry in self.journal.since(self.seq):
            was_told = entry.kind == "tell" and entry.subject in self.pool.labels
            before = self.learnt_of(entry.subject) if was_told else None
            self.pool.take_in(entry)
            self.seq = entry.seq
            is_changed = before is not None and before != self.learnt_of(entry.subject)
            has_labels = entry.kind == "rows" and not entry.record.is_unlabelled
            if entry.kind in ("correct", "promised", "classes") or is_changed or has_labels:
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
        """The run's kind of label, with no class met but those allowed. A stored label needs no markers."""
        if not isinstance(kind := self.model.labels(), ClassNames):
            return kind
        return prepared(
            type(kind)(missing, keeps_zeros=self.setup.keeps_zeros), self.setup.options, self.pool.added_classes
        )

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
        """A row may also be named by its own key, and one with a label by its id, though it was never asked."""
        pool, proposal = self.pool, _without_turn(proposal)[0]
        if proposal is None and key is not None and (row := pool.rows_by_key.get(key)) is not None:
            if [ask.subject for ask in self.asked_as(key)] in ([], [row]):
                return row
            # An index gives way to the keys of asks, unless the row itself went out under this one.
            if not self.setup.has_index_keys or ((ask := self.ask_of(row)) and not ask.key):
                raise InputError(f"{quoted(key)} is the key of one row, and of an ask for another. Give the id.")
        if key is None and isinstance(proposal, str):
            if not proposal.startswith(self.prefix) and proposal in pool.rows_by_key:
                return pool.rows_by_key[proposal]
            if (found := re.fullmatch(rf"{self.prefix}(\d{{1,17}})", proposal)) and int(found[1]) in pool.labels:
                return int(found[1])
        return super().subject_of(proposal, key)

    def turn_of(self, row: int, proposal: object, key: str | None, by: str | None = None) -> int:
        """Which of the row's asks an id or a key names."""
        if key is not None and len(asks := self.asked_as(key)) == 1:
            return int(asks[0].record.turn)
        if key is not None or not str(getattr(proposal, "id", proposal)).strip().lower().startswith(self.prefix):
            return self.pool.team.turn_for(row, by)
        if (turn := _without_turn(proposal)[1]) > 1 and turn not in self.pool.team.asked.get(row, ()):
            raise InputError(f"No ask has the id {quoted(self.ask_id(row, turn))}.")
        return turn

    def ask_id(self, row: int, turn: int) -> str:
        return self.id_of(row) if turn == 1 else f"{self.id_of(row)}-{turn}"

    def ask_named(self, proposal: object, key: str | None) -> Entry[AskedRow] | None:
        turn = self.turn_of(row := self.subject_of(proposal, key), proposal, key)
        return next((each for each in self.journal.about(row) if each.kind == "ask" and each.record.turn == turn), None)

    def asked_before(self, key: str | None, by: object, row: object) -> list[Entry[AskedRow]]:
        """What this labeller was given under the key, or the open ask that they have for this row."""
        name = self.pool.team.known_as(by)
        entries = self.asked_as(key)
        if row is not None:
            subject = self.row_named(row)
            entries = [each for each in entries if each.subject == subject]
            entries += [self.pool.latest_asks[subject]] if subject in self.pool.team.holds and not entries else []
        return [each for each in entries if each.record.by == name]

    def row_named(self, name: object) -> int:
        """By its position, its key or its id, whether or not it has been asked for."""
        if isinstance(name, str):
            if (row := self.pool.rows_by_key.get(name.strip())) is not None:
                return row
            number = name.strip().removeprefix(self.prefix)
            if not number.isdecimal() or len(number) > 17 or (self.pool.keys and number == name.strip()):
                raise InputError(f"No row has the key {quoted(name)}. Give its key or its id, such as row-0.")
            name = int(number)
        return whole_number("row", name, least=0, most=self.pool.size - 1)

    def tally(self) -> Tally:
        return Tally(told=self.pool.tells, skipped=self.pool.given_up, pending=list(self.pool.team.holds))

    def pending(self) -> list[Proposal]:
        return [self.proposal_of(self.pool.latest_asks[row]) for row in self.pool.team.holds]

    def pending_ids(self) -> list[str]:
        return [self.ask_id(*each) for each in self.pool.team.holds.items()]

    def skip(self, proposal: Proposal | str) -> None:
        """An ask that has gone to another labeller meanwhile needs no skipping."""
        turn, team = self.turn_of(row := self.subject_of(proposal, None), proposal, None), self.pool.team
        if team.holds.get(row) == turn:
            self.journal.append("skip", None, row)
            self.catch_up()
        elif team.earlier(row, Vote(None, turn=turn)) and (row not in self.pool.in_hand or row in self.pool.answered):
            raise InputError(f"{self.id_of(row)} has been told, so it cannot be skipped. A value can be corrected.")
        elif turn not in team.asked.get(row, ()):
            raise InputError(f"{quoted(proposal)} has not been asked for, so it cannot be skipped.")

    def proposal_of(self, ask: Entry[AskedRow]) -> Proposal:
        pool, row, asked = self.pool, ask.subject, ask.record
        prediction, spread = (None, None) if asked.is_hidden else (asked.prediction, asked.spread)
        hidden = (self.roles.guess, self.roles.guess_confidence) if asked.is_hidden else ()
        return Proposal(
            id=self.ask_id(row, asked.turn),
            key=pool.keys[row] if pool.keys and not (self.setup.has_index_keys and ask.key) else ask.key,
            row=row,
            values={name: cell for name, cell in pool.values(row, self.roles.target).items() if name not in hidden},
            prediction=prediction,
            std=None if self.is_of_classes else spread,
            confidence=spread if self.is_of_classes else None,
            is_audit=asked.is_audit or None,
            by=asked.by,
        )

    def add_classes(self, classes: Any) -> int:
        if self.setup.options.classes is None or not isinstance(kind := self.new_labels(), ClassNames):
            raise InputError(NO_LIST_OF_CLASSES)
        if added := kind.allow(checked_classes("classes", classes)):
            self.journal.append("classes", AddedClasses(classes=as_json(kind.names[-added:])))
            self.catch_up()
        return added

    def as_told(self, subject: int) -> Any:
        return self.pool.labels.get(subject)

    def is_same(self, one: Any, other: Any) -> bool:
        return not self._gap(one, other)

    def _gap(self, one: Any, other: Any) -> float:
        return self._plain_labels.gap(one, other)

    @cached_property
    def _plain_labels(self) -> Labels:
        return self.new_labels()

    def learnt_of(self, row: int | None) -> tuple[Any, bool] | None:
        """What the model goes by for a row. If that changes, it has to learn again."""
        if row not in self.pool.labels:
            return None
        return self.pool.labels[row], not self.is_of_classes and row in self.pool.team.confirmed


def _without_turn(proposal: object) -> tuple[object, int]:
    """An id such as row-12-2 as row-12, and the turn."""
    found = re.fullmatch(r"(row-\d{1,17})-(\d{1,9})", str(getattr(proposal, "id", proposal)).strip().lower())
    return (found[1], int(found[2])) if found else (proposal, 1)
