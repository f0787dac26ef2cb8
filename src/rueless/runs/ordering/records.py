"""The records in an ordering run's journal."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from rueless.core.arrays import Floats
from rueless.formats.pools import ColumnRoles
from rueless.order.features.columns import Column, is_embedding
from rueless.order.features.reading import TextReading
from rueless.order.labels import ClassNames, Labels
from rueless.order.options import OrderingOptions
from rueless.order.stopping.cohort import Stage
from rueless.runs.layout import Layout


@dataclass(frozen=True, kw_only=True, eq=False)
class OrderingSetup:
    """A ``start``: what is settled when the run begins.

    Attributes:
        options: Their model and their policy are each a `StoredPart`.
        roles: The parts that the first table's columns played. None if the rows came from Python.
        keeps_zeros: Whether 01 and 1 are two classes.
        has_index_keys: Whether the rows' keys come from the index of a data frame.
    """

    job: ClassVar[str] = "order"

    identity: str
    options: OrderingOptions
    layout: Layout
    roles: ColumnRoles | None
    text: TextReading
    keeps_zeros: bool = True
    has_index_keys: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class RowBatch:
    """A ``rows``: the rows that came together, at the start or in one add.

    Attributes:
        names: Every column of the user's table, to be shown and exported.
        cells: Each of those columns as text, with any embedding abridged.
        columns: The features.
        labels: Those in hand, and None for the rest.
        is_as_written: False if the numbers among its features have lost their leading zeros.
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

    @property
    def is_unlabelled(self) -> bool:
        return self.guesses is None and all(label is None for label in self.labels)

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

    def only(self, rows: list[int]) -> Self:
        def some(values: list[Any]) -> list[Any]:
            return [values[row] for row in rows]

        return replace(
            self,
            cells=list(map(some, self.cells)),
            columns=[Column(name, values[rows]) for name, values in self.columns],
            labels=some(self.labels),
            weights=self.weights[rows],
            keys=self.keys and some(self.keys),
            guesses=self.guesses and some(self.guesses),
            guess_confidence=None if self.guess_confidence is None else self.guess_confidence[rows],
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    """A ``plan``: the order of the rows that were waiting. It is stored because it depends on when it was made."""

    order: np.ndarray[Any, Any]


@dataclass(frozen=True, kw_only=True)
class AskedRow:
    """An ``ask``: what the run made of the row then. A hidden guess is kept, to be scored, but is never shown.

    ``turn`` counts the row's asks from 1, and ``by`` is the labeller to whom it went.
    """

    prediction: Any
    spread: float | None
    is_audit: bool
    is_hidden: bool
    by: str | None = None
    turn: int = 1


@dataclass(frozen=True, kw_only=True)
class Label:
    """A ``tell`` or a ``correct``, with its labeller and the turn of the ask that it answers."""

    value: Any
    by: str | None = None
    turn: int = 1


@dataclass(frozen=True, kw_only=True)
class Comment:
    """A ``comment``: what a labeller had to say of a row."""

    row: int
    text: str
    by: str | None


@dataclass(frozen=True, kw_only=True)
class AddedClasses:
    """A ``classes``: more that a label may have."""

    classes: list[Any]


@dataclass(frozen=True, kw_only=True, eq=False)
class NamedStage:
    """A ``stage`` of a run that stops early. A correction may renumber the classes, so their names come with it."""

    stage: Stage
    classes: list[Any] | None

    @classmethod
    def of(cls, stage: Stage, kind: Labels) -> Self:
        return cls(stage=stage, classes=kind.names if isinstance(kind, ClassNames) else None)

    def numbered_by(self, kind: Labels) -> Stage:
        if self.classes is None or not isinstance(kind, ClassNames):
            return self.stage
        predictions = self.stage.predictions.copy()
        predictions[:, 0] = kind.renumbered(predictions[:, 0], self.classes)
        return self.stage._replace(predictions=predictions)
