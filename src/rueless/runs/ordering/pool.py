"""An ordering run's rows and labels, as its journal gives them."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rueless.core.arrays import TEXT, Floats, Ints
from rueless.core.checks import without_point
from rueless.core.vectors import spelt_vectors
from rueless.order.features.appending import appended
from rueless.order.features.columns import Column, as_amounts, is_embedding
from rueless.order.features.sentence_model import Sentences
from rueless.order.finding.search import SearchStage
from rueless.order.stopping.stopper import Promised
from rueless.order.team import Guess, Team, Vote
from rueless.runs.ordering.records import AskedRow, Comment, Label, NamedStage, RowBatch
from rueless.runs.store.entries import OUTCOMES, Entry


@dataclass
class LivePool:
    """The rows, labels, asks and plan of a live ordering run, built up from its journal.

    Attributes:
        batches: The rows, in the batches in which they came. ``rows_seq`` is the entry of the latest.
        labels: Those that stand, by row, in the order in which they were first told.
        asks: Each row's first, in the order of the asks. ``latest_asks`` has each row's last.
        tells: How many answers have been told, which leaves out labels in hand until they are corrected.
        plan: The order recorded since rows were last added, if one was.
        stages: In a run that stops early, each stage as it was stored.
        promised: How its promises divide the pool. None until the journal has recorded that.
        answered: The rows that were told, skipped or corrected, in the order in which that last happened.
    """

    team: Team
    batches: list[RowBatch] = field(default_factory=list)
    rows_seq: int = 0
    size: int = 0
    cells: dict[str, list[str]] = field(default_factory=dict)
    keys: list[str] = field(default_factory=list)
    rows_by_key: dict[str, int] = field(default_factory=dict)
    labels: dict[int, Any] = field(default_factory=dict)
    in_hand: set[int] = field(default_factory=set)
    asks: dict[int, AskedRow] = field(default_factory=dict)
    latest_asks: dict[int, Entry[AskedRow]] = field(default_factory=dict)
    comments: dict[int, list[Comment]] = field(default_factory=dict)
    added_classes: list[Any] = field(default_factory=list)
    tells: int = 0
    skipped: set[int] = field(default_factory=set)
    plan: Ints | None = None
    stages: list[NamedStage | SearchStage] = field(default_factory=list)
    promised: Promised | None = None
    answered: dict[int, None] = field(default_factory=dict)
    _columns: list[Column] = field(default_factory=list)
    _joined: int = 0

    @property
    def columns(self) -> list[Column]:
        """The features of all batches together. They are joined when they are first wanted."""
        if not self._joined:
            self._columns, self._joined = self.batches[0].columns, 1
        for batch in self.batches[self._joined :]:
            keeps_zeros = self.batches[0].is_as_written
            more = _read_like(self._columns, batch, keeps_zeros) if batch.is_as_written else batch.columns
            self._columns, self._joined = appended(self._columns, more), self._joined + 1
        return self._columns

    @property
    def weights(self) -> Floats:
        return np.concatenate([batch.weights for batch in self.batches])

    @property
    def sentences(self) -> Sentences | None:
        has_sentences = bool(self.batches) and self.batches[0].sentences is not None
        return np.vstack([batch.sentences for batch in self.batches]) if has_sentences else None

    @property
    def unasked(self) -> int:
        """The number of rows that have no label and have not been asked for."""
        return self.size - len(self.labels.keys() | self.asks.keys())

    @property
    def given_up(self) -> int:
        """The number of skipped rows that have no label."""
        return len(self.skipped - self.labels.keys() - self.open_rows)

    @property
    def open_rows(self) -> set[int]:
        """Those that have been asked for, and neither told nor skipped."""
        return set(self.team.holds)

    def take_in(self, entry: Entry[Any]) -> None:
        if entry.kind == "correct" and entry.subject in self.in_hand and entry.subject not in self.answered:
            self.tells += 1
        if entry.kind in OUTCOMES:
            self.answered.pop(entry.subject, None)
            self.answered[entry.subject] = None
        if entry.kind == "rows":
            self._extend(entry.record)
            self.rows_seq = entry.seq
        elif entry.kind == "plan":
            self.plan = entry.record.order.astype(np.intp)
        elif entry.kind == "ask":
            self._take_ask(entry)
        elif entry.kind == "promised":
            self.promised = entry.record
        elif entry.kind == "stage":
            self.stages.append(entry.record)
        elif entry.kind == "skip":
            self.skipped.add(entry.subject)
            self.team.skip(entry.subject)
        elif entry.kind in ("tell", "correct"):
            self._take_label(entry)
        elif entry.kind == "comment":
            self.comments.setdefault(entry.record.row, []).append(entry.record)
        elif entry.kind == "classes":
            self.added_classes += entry.record.classes

    def _take_ask(self, entry: Entry[AskedRow]) -> None:
        row, ask = entry.subject, entry.record
        self.asks.setdefault(row, ask)
        self.latest_asks[row] = entry
        self.team.hold(
            row, ask.by, ask.turn, None if ask.prediction is None else Guess(ask.prediction, ask.spread, ask.is_audit)
        )

    def _take_label(self, entry: Entry[Label]) -> None:
        """The first label of a row that was skipped may be stored as a correction."""
        row, vote = entry.subject, Vote(entry.record.value, entry.record.by, entry.record.turn)
        if entry.kind == "correct" and row in self.labels:
            self.team.correct(row, vote)
        else:
            self.tells += 1
            self.team.vote(row, vote)
        self.labels[row] = self.team.label(row)

    def values(self, row: int, without: str | None) -> dict[str, Any]:
        """A row's cells, with the numbers among its features as numbers."""
        found: dict[str, Any] = {name: cells[row] for name, cells in self.cells.items() if name != without}
        for name, values in self.columns:
            is_number = values.dtype.kind == "f" and not is_embedding(values)
            if name in found and is_number and not any(mark in found[name][1:] for mark in "-/:"):
                found[name] = _plain_number(float(values[row]))
        return found

    def changed_cells(self, held: int, batch: RowBatch, row: int, without: str | None = None) -> list[str]:
        """The columns in which a row of the batch differs from one that the pool holds."""
        return [
            name
            for name, cells in zip(batch.names, batch.cells, strict=True)
            if name != without and name in self.cells and self.cells[name][held].strip() != cells[row].strip()
        ]

    def whole_cells(self) -> dict[str, list[str]]:
        """The cells, with every embedding written out in full."""
        cells, start = {name: list(each) for name, each in self.cells.items()}, 0
        for batch in self.batches:
            for name, values in batch.columns:
                if is_embedding(values) and name in cells:
                    cells[name][start : start + len(values)] = spelt_vectors(values)
            start += len(batch.labels)
        return cells

    def _extend(self, batch: RowBatch) -> None:
        start, given = self.size, dict(zip(batch.names, batch.cells, strict=True))
        self.batches.append(batch)
        self.size, self.plan = start + len(batch.labels), None
        for name in dict.fromkeys([*self.cells, *given]):
            self.cells.setdefault(name, [""] * start).extend(given.get(name, [""] * len(batch.labels)))
        self.keys += batch.keys or []
        self.rows_by_key.update((key, row) for row, key in enumerate(batch.keys or [], start))
        # A data frame may hand back the key 7 as 7.0.
        for row, key in enumerate(batch.keys or [], start):
            self.rows_by_key.setdefault(f"{key}.0" if key.isdecimal() else without_point(key), row)
        held = {row: label for row, label in enumerate(batch.labels, start) if label is not None}
        self.labels.update(held)
        self.in_hand.update(held)
        for row, label in held.items():
            self.team.vote(row, Vote(label))


def _plain_number(number: float) -> int | float | None:
    if math.isnan(number):
        return None
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def _read_like(columns: list[Column], batch: RowBatch, keeps_zeros: bool) -> list[Column]:
    """New rows, read as the pool's were. Text stays text, though these few cells may all look like numbers or dates."""
    kinds, cells, found = dict(columns), dict(zip(batch.names, batch.cells, strict=True)), []
    for name, values in batch.columns:
        if name in kinds and kinds[name].dtype == TEXT:
            is_retyped = values.dtype.kind == "f" and not is_embedding(values) and name in cells
            texts = np.where(np.isnan(values), "", np.array(cells[name], TEXT)) if is_retyped else values
            found.append(Column(name, texts))
        elif not keeps_zeros and values.dtype.kind != "f" and all(each.isdigit() for each in values.tolist() if each):
            found.append(Column(name, as_amounts(np.array(values.tolist(), np.bytes_))))
        else:
            found.append(Column(name, values))
    return found
