"""One prediction of a class from a pool's text, its other columns and another model's guesses."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import scipy

from rueless.core.arrays import Floats, Ints
from rueless.order.classes.sources import SOURCES, ScoreSources
from rueless.order.features.encoding import Features
from rueless.order.features.guesses import Guesses
from rueless.order.model import LazyPredictor
from rueless.order.text.ridge import widened

# What speaks for a class beside the sources of scores, with the weight that each starts at and how far that may move.
_IS_GUESS, _GUESS_ODDS, _AFTER_GUESS, _FREQUENCY, _IS_NEW = range(SOURCES, SOURCES + 5)
_PRIOR = np.array([7.0, 7.0, 3.0, 2.0, 0.3, 0.0, 0.0, 0.0])
_SPREAD = np.array([5.0, 6.0, 5.0, 2.0, 0.5, 1.0, 0.5, 2.0])
# Two places come before the classes: for a guess that has not been told as a label yet, and for any other new class.
_UNTOLD_GUESS, _NEW, _FIRST = 0, 1, 2
_CASE_CELLS, _FEWEST_CASES, _MOST_CASES, _LONGEST_STRETCH = 40_000, 400, 1_000, 256
_BLOCK = 1_024


class _Cases(NamedTuple):
    """Some labelled rows to fit the weights on: what `_evidence` gave before their labels, and each label's place."""

    evidence: Floats
    barred: Floats
    places: Ints


class StackedClasses(LazyPredictor):
    """Predicts a class from several sources: the text, the other columns, the graph and any guesses.

    It weighs them by a conditional logit, which is fitted on predictions made before their labels were told. So a
    source counts as far as it has proved right, and the chances are calibrated. The weights change only at set
    numbers of labels, which makes the state the same however the labels are batched.
    """

    def __init__(self, features: Features) -> None:
        super().__init__()
        self._sources = ScoreSources(features)
        self._guesses = features.guesses or Guesses.none(len(features))
        self._columns: dict[float, int] = {}
        self._count, self._due, self._weights = 0, 4, _PRIOR.copy()
        # How often each class followed each guess: so far, and as of the last fit.
        self._pairs = Counter[tuple[float, int]]()
        self._followed: dict[float, Floats] = {}
        self._frequencies = np.zeros(0)
        self._cases: list[_Cases] = []

    def extend(self, features: Features) -> bool:
        self._sources.extend(features)
        self._guesses = Guesses.none(len(features))
        return True

    def likeliest(self, row: int) -> list[float]:
        self._catch_up()
        classes, rows = list(self._columns), np.array([row])
        evidence = self._evidence(rows, self._sources.predict(rows), np.array([len(classes)]))[0]
        return [classes[column] for column in np.argsort(-evidence[0, _FIRST:] @ self._weights, kind="stable")]

    def memo(self) -> Any:
        self._catch_up()
        # A memo names no class, and the guesses' numbers may have changed by the time that it is used.
        if not np.isnan(self._guesses.numbers).all() or (sources := self._sources.memo()) is None:
            return None
        state = {"count": self._count, "due": self._due, "weights": self._weights, "frequencies": self._frequencies}
        followed = list(self._followed.items())
        return {**state, "sources": sources, "followed": followed, "cases": list(map(tuple, self._cases))}

    def resume(self, rows: Ints, labels: Floats, memo: Any) -> int:
        rows, columns = rows[: memo["count"]], self._numbered(labels[: memo["count"]])
        self._sources.resume(rows, np.eye(len(self._columns))[columns], memo["sources"])
        self._count_pairs(rows, columns)
        self._due, self._weights, self._frequencies = memo["due"], memo["weights"], memo["frequencies"]
        self._followed, self._cases = dict(memo["followed"]), [_Cases(*each) for each in memo["cases"]]
        return rows.size

    def _numbered(self, labels: Floats) -> Ints:
        """Classes take their columns as they are told, so that a tie cannot turn on a label yet to come."""
        return np.array([self._columns.setdefault(each, len(self._columns)) for each in labels.tolist()])

    def _count_pairs(self, rows: Ints, columns: Ints) -> None:
        self._count += rows.size
        guesses = np.nan_to_num(self._guesses.numbers[rows], nan=-1)
        self._pairs.update(zip(guesses.tolist(), columns.tolist(), strict=True))

    def _predicted(self, rows: Ints) -> Floats:
        found = []
        for block in np.split(rows, range(_BLOCK, rows.size, _BLOCK)):
            scores = self._sources.predict(block)
            found.append(self._judged(block, *self._evidence(block, scores, np.full(block.size, len(self._columns)))))
        return np.concatenate(found)

    def _learnt(self, rows: Ints, labels: Floats) -> Floats:
        found = []
        for start in range(0, rows.size, 8 * _BLOCK):
            block, before = rows[start : start + 8 * _BLOCK], len(self._columns)
            columns = self._numbered(told := labels[start : start + block.size])
            known = np.maximum.accumulate(np.append(before, columns[:-1] + 1))
            scores = self._sources.learn(block, np.eye(len(self._columns))[columns])
            done = 0
            while done < block.size:
                part = slice(done, done := min(done + self._due - self._count, block.size))
                evidence, barred = self._evidence(block[part], scores[:, part], known[part])
                found.append(self._judged(block[part], evidence, barred))
                is_guessed = self._guesses.numbers[block[part]] == told[part]
                places = np.where(
                    columns[part] < known[part], _FIRST + columns[part], np.where(is_guessed, _UNTOLD_GUESS, _NEW)
                )
                self._record(block[part], columns[part], _Cases(evidence, barred, places))
        return np.concatenate(found)[:, :2]

    def _evidence(self, rows: Ints, scores: Floats, known: Ints) -> tuple[Floats, Floats]:
        """What speaks for each class, by row, place and source; then −∞ for the places that a row cannot have, or 0."""
        width, guesses = scores.shape[2], self._guesses.numbers[rows]
        evidence = np.zeros((rows.size, _FIRST + width, _PRIOR.size))
        evidence[:, _FIRST:, :SOURCES], evidence[:, _NEW, _IS_NEW] = scores.transpose(1, 2, 0), 1.0
        evidence[:, _FIRST : _FIRST + self._frequencies.size, _FREQUENCY] = self._frequencies
        barred = np.where(np.arange(_FIRST + width) < _FIRST + known[:, None], 0.0, -np.inf)
        barred[:, _UNTOLD_GUESS] = -np.inf
        for case in np.flatnonzero(~np.isnan(guesses)).tolist():
            column = self._columns.get(float(guesses[case]), int(width))
            place = _FIRST + column if column < known[case] else _UNTOLD_GUESS
            barred[case, place], evidence[case, place, _IS_GUESS] = 0.0, 1.0
            evidence[case, place, _GUESS_ODDS] = np.nan_to_num(
                scipy.special.logit(np.clip(self._guesses.confidence[rows[case]], 0.01, 0.99))
            )
            followed = self._followed.get(guesses[case], self._frequencies[:0])
            evidence[case, _FIRST : _FIRST + followed.size, _AFTER_GUESS] = followed
        return evidence, barred

    def _judged(self, rows: Ints, evidence: Floats, barred: Floats) -> Floats:
        """Each row's class, its chance, and the log of its odds against the second best."""
        odds = evidence @ self._weights + barred
        chances, cases = scipy.special.softmax(odds, axis=1), np.arange(rows.size)
        unnamed, odds[:, _NEW] = odds[:, _NEW].copy(), -np.inf
        best = (odds >= odds.max(axis=1, keepdims=True) - 1e-9).argmax(axis=1)
        top, odds[cases, best] = odds[cases, best], -np.inf
        classes = np.where(
            best == _UNTOLD_GUESS, self._guesses.numbers[rows], np.array([0, np.nan, *self._columns])[best]
        )
        lead = np.maximum(top - np.maximum(odds.max(axis=1), unnamed), -30.0)
        return np.column_stack([classes, np.where(np.isnan(classes), np.nan, chances[cases, best]), lead])

    def _record(self, rows: Ints, columns: Ints, cases: _Cases) -> None:
        self._cases.append(cases)
        self._count_pairs(rows, columns)
        if self._count < self._due:
            return
        self._due += min(max(4, self._count // 10), _LONGEST_STRETCH)
        classes = 1 + max(column for _, column in self._pairs)
        counts = {guess: np.zeros(classes) for guess, _ in self._pairs}
        for (guess, column), count in self._pairs.items():
            counts[guess][column] = count
        self._followed = {guess: np.log((each + 1) / (each.mean() + 1)) for guess, each in counts.items()}
        totals = np.sum(list(counts.values()), axis=0)
        self._frequencies = np.log((totals + 1) / (totals.mean() + 1))
        self._refit(_FIRST + classes)

    def _refit(self, width: int) -> None:
        """A few damped Newton steps from the last weights, on the latest cases."""
        most = min(max(_CASE_CELLS // width, _FEWEST_CASES), _MOST_CASES)
        evidence = np.concatenate([widened(each.evidence, width)[:, :width] for each in self._cases])[-most:]
        barred = np.concatenate([widened(each.barred, width, -np.inf)[:, :width] for each in self._cases])[-most:]
        places = np.concatenate([each.places for each in self._cases])[-most:]
        self._cases, seen = [_Cases(evidence, barred, places)], evidence[np.arange(places.size), places].sum(axis=0)
        flat = evidence.reshape(-1, _PRIOR.size)
        for _ in range(3):
            chances = scipy.special.softmax(evidence @ self._weights + barred, axis=1)
            means = (chances[:, None] @ evidence)[:, 0]
            curvature = (flat.T * chances.ravel()) @ flat - means.T @ means + np.diag(_SPREAD**-2.0)
            slope = seen - means.sum(axis=0) - (self._weights - _PRIOR) / _SPREAD**2
            step = np.linalg.solve(curvature, slope)
            self._weights = self._weights + step / max(1.0, 2 * float(np.abs(step / _SPREAD).max()))
