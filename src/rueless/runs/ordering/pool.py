"""An ordering run's rows and labels, as its journal gives them."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from rueless.core.arrays import TEXT, Floats, Ints
from rueless.core.cells import USUAL_MARKERS
from rueless.core.checks import without_point
from rueless.order.features.appending import appended
from rueless.order.features.columns import Column, as_amounts, is_embedding
from rueless.order.stopping.stopper import Promised
from rueless.runs.store.journal import OUTCOMES, Entry


@dataclass(frozen=True, eq=False)
class RowBatch:
    """One lot of rows.

    Attributes:
        names: Every column of the user's table, to be shown and exported.
        cells: Each of those columns as text, with any embedding abridged.
        columns: The features.
        labels: Those in hand, and None for the rest.
        is_as_written: False for rows stored by release 0.1, whose numbers have lost their leading zeros, and whose
            text still holds the markers of missing cells.
        guesses: Another model's answers, with None where there is none, and ``guess_confidence`` its chances.
        sentences: The sentence vectors, in a run that has a sentence model.
    """

    names: list[str]
    cells: list[list[str]]
    columns: list[Column]
    labels: list[Any]
    weights: Floats
    keys: list[str] | None
    is_as_written: bool = True
    guesses: list[Any] | None = None
    guess_confidence: Floats | None = None
    sentences: Any = None

    def stored(self) -> dict[str, Any]:
        columns = [(name, values if values.dtype.kind == "f" else values.tolist()) for name, values in self.columns]
        return {**vars(self), "columns": columns}

    @classmethod
    def restored(cls, data: dict[str, Any]) -> Self:
        is_as_written = data.get("is_as_written", False)

        def values(stored: Any) -> Any:
            if type(stored) is not list:
                return stored
            if stored and isinstance(stored[0], bytes):
                return np.array(stored, np.bytes_)
            return np.array(stored, TEXT) if is_as_written else USUAL_MARKERS.blanked(np.array(stored, TEXT))

        columns = [Column(name, values(each)) for name, each in data["columns"]]
        return cls(**{**data, "columns": columns, "is_as_written": is_as_written})

    def repeats(self, earlier: "RowBatch") -> bool:
        """Whether it is the same table sent again. A single row may well come twice, so it never is."""
        if len(self.labels) < 2 or (self.cells, self.labels) != (earlier.cells, earlier.labels):
            return False
        # The cells show only the start of an embedding.
        theirs = dict(earlier.columns)
        return all(
            np.array_equal(values, theirs.get(name, ()), equal_nan=True)
            for name, values in self.columns
            if is_embedding(values)
        )

    def only(self, rows: list[int]) -> "RowBatch":
        def some(values: list[Any]) -> list[Any]:
            return [values[row] for row in rows]

        columns = [Column(name, values[rows]) for name, values in self.columns]
        keys = self.keys and some(self.keys)
        lot = RowBatch(self.names, list(map(some, self.cells)), columns, some(self.labels), self.weights[rows], keys)
        confidence = None if self.guess_confidence is None else self.guess_confidence[rows]
        return replace(lot, guesses=self.guesses and some(self.guesses), guess_confidence=confidence)


class Asked(NamedTuple):
    """What the run made of a row when it asked for it. A hidden guess is kept, to be scored, but is never shown."""

    prediction: Any
    spread: float | None
    is_audit: bool
    is_hidden: bool


@dataclass
class LivePool:
    """The rows, labels, asks and plan of a live ordering run, built up from its journal.

    Attributes:
        labels: By row, in the order in which they were first told.
        asks: By row, in the order of the asks.
        plan: The order recorded since rows were last added, if one was.
        stages: In a run that stops early, each stage as it was stored.
        promised: How its promises divide the pool. None until this release has written to a run with a limit.
        answered: The rows that were told, skipped or corrected, in the order in which that last happened.
    """

    lots: list[RowBatch] = field(default_factory=list)
    size: int = 0
    cells: dict[str, list[str]] = field(default_factory=dict)
    keys: list[str] = field(default_factory=list)
    rows_by_key: dict[str, int] = field(default_factory=dict)
    labels: dict[int, Any] = field(default_factory=dict)
    in_hand: set[int] = field(default_factory=set)
    asks: dict[int, Asked] = field(default_factory=dict)
    skipped: set[int] = field(default_factory=set)
    plan: Ints | None = None
    stages: list[dict[str, Any]] = field(default_factory=list)
    promised: Promised | None = None
    answered: dict[int, None] = field(default_factory=dict)

    @cached_property
    def columns(self) -> list[Column]:
        columns = self.lots[0].columns
        for lot in self.lots[1:]:
            more = _read_like(columns, lot, self.lots[0].is_as_written) if lot.is_as_written else lot.columns
            columns = appended(columns, more)
        return columns

    @property
    def weights(self) -> Floats:
        return np.concatenate([lot.weights for lot in self.lots])

    @property
    def given_up(self) -> int:
        """The number of skipped rows that have no label."""
        return len(self.skipped - self.labels.keys())

    @property
    def open_rows(self) -> set[int]:
        """Those that have been asked for, and neither told nor skipped."""
        return self.asks.keys() - self.labels.keys() - self.skipped

    def take_in(self, entry: Entry) -> None:
        if entry.kind in OUTCOMES:
            self.answered.pop(entry.subject, None)
            self.answered[entry.subject] = None
        if entry.kind == "rows":
            self._extend(RowBatch.restored(entry.data))
        elif entry.kind == "plan":
            self.plan = entry.data.astype(np.intp)
        elif entry.kind == "ask":
            self.asks[entry.subject] = self._asked(entry.data)
        elif entry.kind == "promised":
            self.promised = Promised(**entry.data)
        elif entry.kind == "stage":
            self.stages.append(entry.data)
        elif entry.kind == "skip":
            self.skipped.add(entry.subject)
        else:
            self.labels[entry.subject] = entry.data

    def values(self, row: int, without: str | None) -> dict[str, Any]:
        """A row's cells, with the numbers among its features as numbers."""
        found: dict[str, Any] = {name: cells[row] for name, cells in self.cells.items() if name != without}
        for name, values in self.columns:
            is_number = values.dtype.kind == "f" and not is_embedding(values)
            if name in found and is_number and not any(mark in found[name][1:] for mark in "-/:"):
                number = float(values[row])
                found[name] = (
                    None
                    if math.isnan(number)
                    else int(number)
                    if number.is_integer() and abs(number) < 1e15
                    else number
                )
        return found

    def changed_cells(self, held: int, lot: RowBatch, row: int, without: str | None = None) -> list[str]:
        """The columns in which a row of the lot differs from one that the pool holds."""
        return [
            name
            for name, cells in zip(lot.names, lot.cells, strict=True)
            if name != without and name in self.cells and self.cells[name][held].strip() != cells[row].strip()
        ]

    def _asked(self, data: Any) -> Asked:
        if isinstance(data, dict):
            return Asked(**data)
        # Earlier releases stored a pair, and no guess if they hid it.
        prediction, spread = data
        is_audit = bool(self.stages) and self.stages[-1]["risk"] is not None
        return Asked(prediction, spread, is_audit=is_audit, is_hidden=is_audit and prediction is None)

    def _extend(self, lot: RowBatch) -> None:
        start, given = self.size, dict(zip(lot.names, lot.cells, strict=True))
        self.lots.append(lot)
        self.size, self.plan = start + len(lot.labels), None
        vars(self).pop("columns", None)
        for name in dict.fromkeys([*self.cells, *given]):
            self.cells.setdefault(name, [""] * start).extend(given.get(name, [""] * len(lot.labels)))
        self.keys += lot.keys or []
        self.rows_by_key.update((key, row) for row, key in enumerate(lot.keys or [], start))
        # A data frame may hand back the key 7 as 7.0.
        for row, key in enumerate(lot.keys or [], start):
            self.rows_by_key.setdefault(f"{key}.0" if key.isdecimal() else without_point(key), row)
        held = {row: label for row, label in enumerate(lot.labels, start) if label is not None}
        self.labels.update(held)
        self.in_hand.update(held)


def _read_like(columns: list[Column], lot: RowBatch, keeps_zeros: bool) -> list[Column]:
    """New rows, read as the pool's were. Text stays text, though these few cells may all look like numbers or dates."""
    kinds, cells, found = dict(columns), dict(zip(lot.names, lot.cells, strict=True)), []
    for name, values in lot.columns:
        if name in kinds and kinds[name].dtype == TEXT:
            is_retyped = values.dtype.kind == "f" and not is_embedding(values) and name in cells
            texts = np.where(np.isnan(values), "", np.array(cells[name], TEXT)) if is_retyped else values
            found.append(Column(name, texts))
        elif not keeps_zeros and values.dtype.kind != "f" and all(each.isdigit() for each in values.tolist() if each):
            found.append(Column(name, as_amounts(np.array(values.tolist(), np.bytes_))))
        else:
            found.append(Column(name, values))
    return found
