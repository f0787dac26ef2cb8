"""The ask and tell loop of the ordering job."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rueless.core.arrays import Ints
from rueless.core.checks import whole_number
from rueless.core.errors import InputError, RuelessWarning
from rueless.core.ledger import Ledger
from rueless.core.notices import logger
from rueless.core.options import shows_options
from rueless.order.choice import chosen_model, with_model
from rueless.order.engine import OrderingEngine
from rueless.order.features.appending import appended
from rueless.order.features.columns import Column, columns_of
from rueless.order.features.encoding import Features, features_of
from rueless.order.features.frames import own_frame, row_keys, stacked
from rueless.order.features.guesses import Guesses, checked_guesses
from rueless.order.features.per_row import check_aligned, checked_flags, checked_weights
from rueless.order.features.reading import text_reading
from rueless.order.gaussian.committee import Z90
from rueless.order.given import RowValues, aligned
from rueless.order.labels import ClassNames
from rueless.order.marks import without_guesses
from rueless.order.model import Model
from rueless.order.options import OrderingOptions
from rueless.order.planner import Planner
from rueless.order.predictions import Predictions, predictions_of
from rueless.order.screening.notes import new_wild_notes, wild_notes
from rueless.order.stopping.rule import Assurance


@dataclass(frozen=True)
class Pick:
    """The row to do next.

    Attributes:
        id: Names this ask in `Orderer.tell`.
        row: The row's position in X, from 0.
        prediction: Its predicted label. NaN until one label is known, except under ``noiseless`` and ``relu``. It is
            also NaN, like ``std`` and ``confidence``, where ``max_error`` hides the guesses.
        std: The standard deviation of that prediction's error, label noise included. None for a class.
        confidence: The chance that a predicted class is right. None for a number.
        row_key: The row's index label if X is a pandas table, and otherwise its position.
    """

    id: str
    row: int
    prediction: Any
    std: float | None
    confidence: float | None = None
    row_key: Any = None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The range that should hold the label nine times in ten. None for a class."""
        if self.std is None:
            return None
        return self.prediction - Z90 * self.std, self.prediction + Z90 * self.std


@shows_options(OrderingOptions)
class Orderer:
    """Picks the next row of a pool and predicts it, so that the total error is small.

    Args:
        X: An array or a data frame. Text columns and missing cells are allowed.
        labels: The labels in hand: one for each row, and None or NaN for the rows to predict.
        weights: What each row's error counts for. Heavy rows come later, when more is known.
        guesses: Another model's answer for each row. It is used as far as it proves right.
        guess_confidence: The chance, from 0 to 1, that the other model gave each of its classes.
        **options: Any of the options of ordering, such as ``model`` or ``max_error``.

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
        labels: Any = None,
        weights: Any = None,
        guesses: Any = None,
        guess_confidence: Any = None,
        **options: Any,
    ) -> None:
        given = RowValues(labels=labels, weights=weights, guesses=guesses, guess_confidence=guess_confidence)
        X, given = aligned(X, given)
        chosen = with_model(OrderingOptions.of(options, beside=("labels", "weights", "guesses", "guess_confidence")))
        self._labels, self._ledger = chosen.model.labels(), Ledger[int]("p")
        self._columns = [Column(name, values.copy()) for name, values in columns_of(X)]
        size = len(self._columns[0].values) if self._columns else 0
        numbers = None if given.labels is None else self._labels.numbers(given.labels, size, "labels")
        guessed = checked_guesses(self._labels, guesses, guess_confidence, size)
        self._reading = text_reading(self._columns, chosen.embed)
        features = replace(
            self._reading.encode(self._columns),
            guesses=guessed,
            frame=own_frame(X) if chosen.model.takes_frame else None,
        )
        self._engine = new_engine(_noted(features), weights, chosen)
        self._keys, self._named = [(0, row_keys(X, 0, size))], set[int]()
        if numbers is not None:
            self._engine.hold(np.arange(size), numbers)
            self._warn()

    @property
    def remaining(self) -> int:
        """The rows that have no label and have not been asked for, as far as the budget goes.

        0 once there is a promise.
        """
        return self._engine.to_ask()

    @property
    def assurance(self) -> Assurance | None:
        """The promise that ``max_error`` asked for, once it has been made. After `add`, it is the new rows'."""
        return self._engine.stopper.assurance() if self._engine.stopper else None

    def predict(self) -> Predictions:
        """Every row's label or guess. Once there is a promise, the guesses are those that it is about."""
        hidden = self._ledger.open.values() if self._engine.options.hides_guesses else ()
        return predictions_of(self._engine, self._labels, hidden)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out, filled in, merged or set aside. The notes on X also go to the logger ``rueless``."""
        return (*self._engine.features.notes, *self._labels.notes, *wild_notes(self._engine.screen.wild()))

    def ask(self) -> Pick:
        """The next row, predicted from the labels told so far. Several asks may be open at once."""
        engine = self._engine
        if engine.remaining and not self.remaining:
            why = "The promise has been made" if self.assurance else "The budget has been spent"
            raise InputError(f"{why}, so no more labels are needed. predict() gives every row's label or guess.")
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
        self._learn(row, number)

    def observe(self, row: int, label: Any) -> None:
        """Give the label of a row that nobody asked about. It will not be picked."""
        row = whole_number("row", row, least=0, most=len(self._engine.features) - 1)
        if row in self._engine.told:
            raise InputError(f"Row {row} has its label already.")
        if not self._engine.is_waiting[row]:
            raise InputError(f"Row {row} has been asked for. Give its label to tell, with that pick.")
        self._learn(row, self._labels.number(label))

    def add(
        self, X: Any, *, labels: Any = None, weights: Any = None, guesses: Any = None, guess_confidence: Any = None
    ) -> range:
        """Add rows with the same columns, and return their positions. Open asks stay open.

        The next ask plans again and refits, so add rows together where you can. A promise that has been made stands,
        with its values, and the new rows get their own.
        """
        given = RowValues(labels=labels, weights=weights, guesses=guesses, guess_confidence=guess_confidence)
        X, given = aligned(X, given)
        old, columns, labels = self._engine, appended(self._columns, X), given.labels
        rows = range(len(old.features), len(columns[0].values))
        guessed = checked_guesses(self._labels, guesses, guess_confidence, len(rows))
        if guessed or old.features.guesses:
            guessed = Guesses(
                *np.hstack([old.features.guesses or Guesses.none(rows.start), guessed or Guesses.none(len(rows))])
            )
        frame = stacked(old.features.frame, own_frame(X) if old.model.takes_frame else None, columns)
        features = replace(self._reading.encode(columns, old.features), guesses=guessed, frame=frame)
        all_weights = np.append(old.weights, checked_weights(weights, len(rows)))
        numbers = np.full(len(rows), math.nan) if labels is None else self._labels.numbers(labels, len(rows), "labels")
        engine = OrderingEngine(_noted(features, old.features.notes), all_weights, old.options)
        engine.resume(old.told, old.asked)
        old.close_cohort()
        if engine.stopper and old.stopper:
            engine.stopper.resume(old.stopper.stages, old.stopper.promised)
            engine.stopper.leave_out(np.flatnonzero(old.stopper.is_in_hand))
        engine.hold(np.array(rows), numbers)
        self._columns, self._engine = columns, engine
        self._keys.append((rows.start, row_keys(X, rows.start, len(rows))))
        self._warn()
        return rows

    def _learn(self, row: int, number: float) -> None:
        self._engine.learn(row, number)
        self._engine.freeze_promises()
        self._warn()

    def _warn(self) -> None:
        if (screen := self._engine.screen).aside:
            for note in new_wild_notes(screen.wild(), self._named):
                warnings.warn(note, RuelessWarning, stacklevel=3)

    def _picked(self, row: int, number: float, spread: float) -> Pick:
        key = next(keys[row - start] for start, keys in reversed(self._keys) if row >= start)
        key = key.item() if isinstance(key, np.generic) else key
        if self._engine.options.hides_guesses:
            number = spread = math.nan
        id = self._ledger.add(row)
        if isinstance(self._labels, ClassNames):
            return Pick(id, row, prediction=self._labels.label(number), std=None, confidence=spread, row_key=key)
        return Pick(id, row, prediction=number, std=spread, row_key=key)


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
    features = X if isinstance(X, Features) else _noted(features_of(without_guesses(X, None)[0]))
    engine = new_engine(features, weights, OrderingOptions(model=model, policy=policy, seed=seed))
    first = np.flatnonzero(checked_flags(known, len(features), "known"))
    engine.resume({}, first.tolist())
    return np.concatenate([first, engine.plan.order]) if first.size else engine.plan.order


def new_engine(features: Features, weights: Any, options: OrderingOptions) -> OrderingEngine:
    """An engine for a pool that its model can take, with the weights as a user gave them."""
    chosen_model(options.model).check(*features.matrix.shape)
    return OrderingEngine(features, checked_weights(weights, len(features)), options)


def _noted(features: Features, said: Iterable[str] = ()) -> Features:
    for note in features.notes:
        if note not in said:
            logger.warning("%s", note)
    return features
