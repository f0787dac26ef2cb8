"""The ask and tell loop of the ordering job."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.checks import whole_number
from rueless.core.errors import InputError, RuelessWarning
from rueless.core.ledger import Ledger
from rueless.core.notices import logger
from rueless.core.options import shows_options
from rueless.core.wording import quoted
from rueless.order.choice import chosen_model, labels_for, with_model
from rueless.order.engine import Asked, OrderingEngine
from rueless.order.features.appending import appended
from rueless.order.features.columns import Column, columns_of
from rueless.order.features.encoding import Features, features_of
from rueless.order.features.frames import own_frame, row_keys, stacked
from rueless.order.features.guesses import Guesses, checked_guesses
from rueless.order.features.per_row import check_aligned, checked_flags, checked_weights
from rueless.order.features.reading import text_reading
from rueless.order.finding.search import RecallAssurance
from rueless.order.finding.wording import search_standing
from rueless.order.gaussian.committee import Z90
from rueless.order.given import RowValues, aligned
from rueless.order.labels import ClassNames
from rueless.order.marks import without_guesses
from rueless.order.model import Model
from rueless.order.options import NO_LIST_OF_CLASSES, OrderingOptions, checked_classes
from rueless.order.planner import Planner
from rueless.order.predictions import Predictions, predictions_of, suspects_of
from rueless.order.screening.notes import new_wild_notes, wild_notes
from rueless.order.stopping.rule import Assurance
from rueless.order.stopping.wording import small_classes, small_classes_note
from rueless.order.suspects import Suspect
from rueless.order.team import Vote


@dataclass(frozen=True)
class Pick:
    """The row to do next.

    Attributes:
        id: Names this ask in `Orderer.tell`.
        row: The row's position in X, from 0.
        prediction: Its predicted label. NaN until one label is known, except under ``noiseless`` and ``relu``. It is
            also NaN, like ``std`` and ``confidence``, where ``max_error`` hides the guesses, and for a row that
            is asked for again. Under ``tags`` it is a list.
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
        self._labels, self._ledger = labels_for(chosen), Ledger[Asked]("p")
        self._asked: dict[str, Asked] = {}
        self._columns = [Column(name, values.copy()) for name, values in columns_of(X)]
        size = len(self._columns[0].values) if self._columns else 0
        numbers = None if given.labels is None else self._labels.numbers(given.labels, size, "labels")
        guessed = checked_guesses(self._labels, guesses, guess_confidence, size)
        check_aligned(X, embed=chosen.embed)
        self._reading = text_reading(self._columns, chosen.embed, is_search=chosen.find is not None)
        features = replace(
            self._reading.encode(self._columns, chosen.embed),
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

        It includes the rows that need another answer, and is 0 once there is a promise.
        """
        return self._engine.to_ask()

    @property
    def assurance(self) -> Assurance | RecallAssurance | None:
        """The promise that ``max_error`` or ``recall`` asked for, once it is made. After `add`, it is made anew."""
        return self._engine.assurance()

    def predict(self) -> Predictions:
        """Every row's label or guess. Once there is a promise, the guesses are those that it is about."""
        hidden = self._engine.team.holds.keys() | self._engine.team.passed if self._engine.options.hides_guesses else ()
        return predictions_of(self._engine, self._labels, hidden)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out or set aside, and how a search stands. The notes on X also go to the logger ``rueless``."""
        engine, kind = self._engine, self._labels
        notes = [*engine.features.notes, *kind.notes, *wild_notes(engine.screen.wild())]
        if engine.search is not None:
            notes += search_standing(engine.search, kind, is_open=bool(self.remaining))
        return (*notes, *small_classes_note(small_classes(engine.stopper, kind)))

    def suspects(self) -> list[Suspect]:
        """The told labels, the likeliest slip first. The list is empty while there are fewer than ten to judge by."""
        return suspects_of(self._engine, self._labels)

    def ask(self, *, by: Any = None, row: int | None = None) -> Pick:
        """The next row, predicted from the labels told so far. Several asks may be open at once.

        Args:
            by: The labeller's name. A labeller is never given a row twice.
            row: Ask for this row now. If it has a label, this asks for a second opinion, without a guess.
        """
        engine, by = self._engine, self._engine.team.known_as(by)
        if row is not None:
            return self._picked(engine.ask_row(self._checked_row(row), by))
        if asked := list(engine.ask(1, by)):
            return self._picked(asked[0])
        if self.remaining:
            raise InputError(f"No row is left for {quoted(by)}. The rest need another labeller.")
        if engine.remaining:
            why = "The promise has been made" if self.assurance else "The budget has been spent"
            raise InputError(f"{why}, so no more labels are needed. predict() gives every row's label or guess.")
        raise InputError(
            f"All {len(engine.features):,} rows have been asked for or have a label. Check .remaining before you ask."
        )

    def ask_batch(self, count: int, *, by: Any = None) -> list[Pick]:
        """So many different rows, or all that remain. They suit being predicted together better than single asks do."""
        count, by = whole_number("count", count, least=1), self._engine.team.known_as(by)
        return [self._picked(each) for each in self._engine.ask(count, by)]

    def tell(self, pick: Pick | str, label: Any, *, by: Any = None, correct: bool = False) -> None:
        """Give a picked row its label. A wild one is set aside, with a `RuelessWarning` that names it.

        Args:
            pick: What an ask returned, or its id.
            label: The row's label.
            by: The labeller's name, by default that of the ask. Another labeller's answer is a second opinion.
            correct: Settle a row that has a label. Telling a wild label again in this way confirms it.
        """
        key, team = str(getattr(pick, "id", pick)), self._engine.team
        is_further = (correct or by is not None) and key in self._asked
        asked = self._asked[key] if is_further else self._ledger.find(pick)[1]
        if isinstance(pick, Pick) and pick.row != asked.row:
            raise InputError("This pick came from another Orderer. Tell the one that was asked.")
        if by is None and key in self._ledger.open:
            by = team.asked_of(asked.row, asked.turn)
        self._tell(asked.row, Vote(label, team.known_as(by), asked.turn), correct=correct, key=key)

    def observe(self, row: int, label: Any, *, by: Any = None, correct: bool = False) -> None:
        """Give the label of a row that nobody asked about. It will not be picked. The rest is as for `tell`."""
        row, engine = self._checked_row(row), self._engine
        if by is None and not correct:
            if row in engine.told:
                raise InputError(f"Row {row} has its label already.")
            if not engine.is_waiting[row]:
                raise InputError(f"Row {row} has been asked for. Give its label to tell, with that pick.")
        name = engine.team.known_as(by)
        self._tell(row, Vote(label, name, engine.team.turn_for(row, name)), correct=correct)

    def add_classes(self, classes: Iterable[Any]) -> None:
        """Allow more classes, in a pool that began with a list of them."""
        if self._engine.options.classes is None or not isinstance(self._labels, ClassNames):
            raise InputError(NO_LIST_OF_CLASSES)
        self._labels.allow(checked_classes("classes", classes))

    def add(
        self,
        X: Any,
        *,
        labels: Any = None,
        weights: Any = None,
        guesses: Any = None,
        guess_confidence: Any = None,
        embed: Any = None,
    ) -> range:
        """Add rows with the same columns, and return their positions. Open asks stay open.

        The next ask plans again. A promise that has been made stands,
        with its values, and the new rows get their own. If the pool began with an array as ``embed``, give the new
        rows' vectors too.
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
        check_aligned(X, embed=embed)
        embed = old.options.embed if embed is None and callable(old.options.embed) else embed
        features = replace(self._reading.encode(columns, embed, old.features), guesses=guessed, frame=frame)
        all_weights = np.append(old.weights, checked_weights(weights, len(rows)))
        numbers = np.full(len(rows), math.nan) if labels is None else self._labels.numbers(labels, len(rows), "labels")
        _noted(features, old.features.notes)
        engine = old if old.extend(features, all_weights) else _successor(old, features, all_weights)
        engine.hold(np.array(rows), numbers)
        self._columns, self._engine = columns, engine
        self._keys.append((rows.start, row_keys(X, rows.start, len(rows))))
        self._warn()
        return rows

    def _checked_row(self, row: object) -> int:
        return whole_number("row", row, least=0, most=len(self._engine.features) - 1)

    def _tell(self, row: int, vote: Vote, *, correct: bool, key: str | None = None) -> None:
        engine, vote = self._engine, vote._replace(value=self._labels.number(vote.value))
        effect = engine.team.effect(row, vote, correct=correct, is_wild=partial(engine.screen.is_aside, row))
        if effect == "conflict":
            raise InputError(
                f"Row {row} has another label. To replace it, pass correct=True. For a second opinion, give by=."
            )
        if key in self._ledger.open and vote.by in (None, engine.team.asked_of(row, vote.turn) or vote.by):
            self._ledger.close(key)
        if effect != "repeat":
            engine.tell(row, vote, corrects=effect == "correction")
            engine.freeze_promises()
            self._named.discard(row)
            self._warn()

    def _warn(self) -> None:
        if (screen := self._engine.screen).aside:
            for note in new_wild_notes(screen.wild(), self._named):
                warnings.warn(note, RuelessWarning, stacklevel=4)

    def _picked(self, asked: Asked) -> Pick:
        row, _, number, spread = asked
        key = next(keys[row - start] for start, keys in reversed(self._keys) if row >= start)
        key = key.item() if isinstance(key, np.generic) else key
        if self._engine.options.hides_guesses:
            number = spread = math.nan
        self._asked[id := self._ledger.add(asked)] = asked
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
    for row in first.tolist():
        engine.take(row)
    return np.concatenate([first, engine.plan.order]) if first.size else engine.plan.order


def new_engine(features: Features, weights: Any, options: OrderingOptions) -> OrderingEngine:
    """An engine for a pool that its model can take, with the weights as a user gave them."""
    chosen_model(options.model).check(*features.matrix.shape)
    return OrderingEngine(features, checked_weights(weights, len(features)), options)


def _successor(old: OrderingEngine, features: Features, weights: Floats) -> OrderingEngine:
    """An engine for the pool with more rows, which takes over the labels and the stages."""
    engine = OrderingEngine(features, weights, old.options, team=old.team)
    engine.resume(old.told, old.in_hand)
    old.close_cohort()
    if engine.stopper and old.stopper:
        engine.stopper.resume(old.stopper.stages, old.stopper.promised)
    for stage in old.search.stages if old.search else ():
        assert engine.search is not None
        engine.search.add_stage(stage)
    return engine


def _noted(features: Features, said: Iterable[str] = ()) -> Features:
    for note in features.notes:
        if note not in said:
            logger.warning("%s", note)
    return features
