"""The ask and tell loop of the ordering job."""

import logging
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rueless.core.arrays import Ints
from rueless.core.catalogue import MODELS, PLANNERS
from rueless.core.checks import resolve, whole_number
from rueless.core.errors import InputError
from rueless.core.ledger import Ledger
from rueless.order.engine import OrderingEngine
from rueless.order.features.columns import Column, appended, columns_of
from rueless.order.features.encoding import Features, encode, features_of
from rueless.order.features.per_row import check_aligned, checked_flags, checked_weights
from rueless.order.gaussian.committee import Z90
from rueless.order.labels import ClassNames
from rueless.order.model import Model
from rueless.order.planner import Planner
from rueless.order.screening.notes import warn_of, wild_notes

_log = logging.getLogger("rueless")


@dataclass(frozen=True)
class Pick:
    """The row to do next.

    Attributes:
        id: Names this ask in `Orderer.tell`.
        row: The row's position in X, from 0.
        prediction: Its predicted label. NaN until one label is known, except under ``noiseless`` and ``relu``.
        std: The standard deviation of that prediction's error, label noise included. None for a class.
        confidence: The chance that a predicted class is right. None for a number.
    """

    id: str
    row: int
    prediction: Any
    std: float | None
    confidence: float | None = None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The range that should hold the label nine times in ten. None for a class."""
        if self.std is None:
            return None
        return self.prediction - Z90 * self.std, self.prediction + Z90 * self.std


class Orderer:
    """Picks the next row of a pool and predicts it, so that the total error is small.

    Args:
        X: An array or a data frame. Text columns and missing cells are allowed.
        model: A name, or an object from `rueless.models`.
        policy: A name, or an object from `rueless.policies`.
        seed: The same seed gives the same run.
        labels: The labels in hand: one for each row, and None or NaN for the rows to predict.
        weights: What each row's error counts for. Heavy rows come later, when more is known.

    Example:
        >>> orderer = Orderer([[1.0], [2.0], [3.0]])
        >>> while orderer.remaining:
        ...     pick = orderer.ask()
        ...     orderer.tell(pick, 7.0)
        >>> pick.prediction
        7.0
    """

    def __init__(
        self,
        X: Any,
        *,
        model: str | Model = "auto",
        policy: str | Planner = "auto",
        seed: int = 0,
        labels: Any = None,
        weights: Any = None,
    ) -> None:
        check_aligned(X, labels=labels, weights=weights)
        self._seed = whole_number("seed", seed, least=0)
        self._columns = [Column(name, values.copy()) for name, values in columns_of(X)]
        self._engine = new_engine(_noted(encode(self._columns)), model, policy, self._seed, weights)
        self._labels, self._ledger = self._engine.model.labels(), Ledger[int]("p")
        self._named: set[int] = set()
        if labels is not None:
            self._engine.hold(np.arange(self.remaining), self._labels.numbers(labels, self.remaining, "labels"))
            self._warn()

    @property
    def remaining(self) -> int:
        """The rows that have no label and have not been asked for."""
        return self._engine.remaining

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out, filled in, merged or set aside. The notes on X also go to the logger ``rueless``."""
        return (*self._engine.features.notes, *self._labels.notes, *wild_notes(self._engine.screen.wild()))

    def ask(self) -> Pick:
        """The next row, predicted from the labels told so far. Several asks may be open at once."""
        engine = self._engine
        if not engine.remaining:
            raise InputError(
                f"All {len(engine.features):,} rows have been asked for or have a label. "
                "Check .remaining before you ask."
            )
        return self._picked(*next(engine.ask(1)))

    def ask_batch(self, count: int) -> list[Pick]:
        """So many different rows, or all that remain. They suit being predicted together better than single asks do."""
        return [self._picked(*each) for each in self._engine.ask(whole_number("count", count, least=1))]

    def tell(self, pick: Pick | str, label: Any) -> None:
        """Give a picked row its true label. A wild one is set aside, with a `RuelessWarning` that names it."""
        key, row = self._ledger.find(pick)
        if isinstance(pick, Pick) and pick.row != row:
            raise InputError("This pick came from another Orderer. Tell the one that was asked.")
        number = self._labels.number(label)
        self._ledger.close(key)
        self._engine.learn(row, number)
        self._warn()

    def observe(self, row: int, label: Any) -> None:
        """Give the label of a row that nobody asked about. It will not be picked."""
        row = whole_number("row", row, least=0, most=len(self._engine.features) - 1)
        if row in self._engine.told:
            raise InputError(f"Row {row} has its label already.")
        if not self._engine.is_waiting[row]:
            raise InputError(f"Row {row} has been asked for. Give its label to tell, with that pick.")
        self._engine.learn(row, self._labels.number(label))
        self._warn()

    def add(self, X: Any, *, labels: Any = None, weights: Any = None) -> range:
        """Add rows with the same columns, and return their positions. Open asks stay open.

        The next ask plans again and refits, so add rows together where you can.
        """
        check_aligned(X, labels=labels, weights=weights)
        old, columns = self._engine, appended(self._columns, X)
        features = encode(columns)
        rows = range(len(old.features), len(features))
        all_weights = np.append(old.weights, checked_weights(weights, len(rows)))
        numbers = np.full(len(rows), math.nan) if labels is None else self._labels.numbers(labels, len(rows), "labels")
        engine = OrderingEngine(_noted(features, old.features.notes), all_weights, old.model, old.planner, self._seed)
        engine.resume(old.told, np.flatnonzero(~old.is_waiting).tolist())
        engine.hold(np.array(rows), numbers)
        self._columns, self._engine = columns, engine
        self._warn()
        return rows

    def _warn(self) -> None:
        if (screen := self._engine.screen).aside:
            warn_of(screen.wild(), self._named)

    def _picked(self, row: int, number: float, spread: float) -> Pick:
        if isinstance(self._labels, ClassNames):
            return Pick(self._ledger.add(row), row, self._labels.label(number), None, spread)
        return Pick(self._ledger.add(row), row, number, spread)


def plan(
    X: Any,
    *,
    model: str | Model = "auto",
    policy: str | Planner = "auto",
    seed: int = 0,
    known: Any = None,
    weights: Any = None,
) -> Ints:
    """The rows' positions in the order in which an `Orderer` would pick them. It needs no labels.

    ``known`` is true for each row whose label is in hand. Those come first, and the rest are ordered in their light.
    Where a policy follows the labels, as ``auto`` does under ``classes`` and ``relu``, this is its order without them,
    which gains less.

    Example:
        >>> plan([[10.0], [0.0], [4.0], [5.0]]).tolist()
        [3, 2, 1, 0]
    """
    check_aligned(X, known=known, weights=weights)
    features = X if isinstance(X, Features) else _noted(features_of(X))
    engine = new_engine(features, model, policy, whole_number("seed", seed, least=0), weights)
    first = np.flatnonzero(checked_flags(known, len(features), "known"))
    engine.resume({}, first.tolist())
    return np.concatenate([first, engine.plan.order]) if first.size else engine.plan.order


def new_engine(
    features: Features, model: str | Model, policy: str | Planner, seed: int, weights: Any
) -> OrderingEngine:
    chosen, planner = resolve("model", model, Model, MODELS), resolve("policy", policy, Planner, PLANNERS)
    chosen.check(*features.matrix.shape)
    return OrderingEngine(features, checked_weights(weights, len(features)), chosen, planner, seed)


def _noted(features: Features, said: Iterable[str] = ()) -> Features:
    for note in features.notes:
        if note not in said:
            _log.warning("%s", note)
    return features
