"""Predicting a row's whole set of tags from the scores of each."""

from dataclasses import replace

import numpy as np
import scipy

from rueless.core.arrays import Floats, Ints
from rueless.order.classes.sources import SOURCES, ScoreSources
from rueless.order.features.encoding import Features
from rueless.order.model import LazyPredictor
from rueless.order.tags import MOST_TAGS, set_number, tags_in
from rueless.order.text.ridge import widened

# The weights are those of the sources, then one for each size of set.
_PRIOR = np.append([7.0, 7.0, 2.0], -3.0 * np.arange(MOST_TAGS + 1))
_SPREAD = np.append(np.full(SOURCES, 5.0), np.full(MOST_TAGS + 1, 6.0))
_CASES, _BLOCK, _PAIRING = 300, 1_024, 0.3


class TagSetPredictor(LazyPredictor):
    """Takes the log of a set's chance for the weighted sum of its tags' scores, plus a weight for its size.

    So it learns how many tags rows have, which a threshold on each tag cannot. The weights are fitted on scores from
    before their labels were told, at set numbers of labels.
    """

    def __init__(self, features: Features) -> None:
        super().__init__()
        # Each tag comes from its own part of a text, so its words add up, and their pairs say less than for one class.
        features = replace(features, text=replace(features.text, pairing=_PAIRING)) if features.text else features
        self._sources, self._weights, self._count, self._due = ScoreSources(features), _PRIOR, 0, 1
        self._columns: dict[int, int] = {}
        self._scores, self._targets = np.zeros((0, 1, SOURCES)), np.zeros((0, 1))
        self._largest = self._known = 0

    def likeliest(self, row: int) -> list[float]:
        self._catch_up()
        odds, tags = self._weights[:SOURCES] @ self._sources.predict(np.array([row]))[:, 0], list(self._columns)
        return [tags[column] for column in np.argsort(-odds[: len(tags)], kind="stable")]

    def _predicted(self, rows: Ints) -> Floats:
        blocks = np.split(rows, range(_BLOCK, rows.size, _BLOCK))
        return np.concatenate([self._judged(self._sources.predict(block).transpose(1, 2, 0)) for block in blocks])

    def _learnt(self, rows: Ints, labels: Floats) -> Floats:
        # Each tag takes its column as it is told, so that a tie cannot turn on a label yet to come.
        sets = [
            [self._columns.setdefault(tag, len(self._columns)) for tag in tags_in(each)] for each in labels.tolist()
        ]
        targets, steps, done = np.zeros((rows.size, max(len(self._columns), 1))), np.empty((rows.size, 2)), 0
        for place, columns in enumerate(sets):
            targets[place, columns] = 1.0
        scores = self._sources.learn(rows, targets).transpose(1, 2, 0)
        while done < rows.size:
            part = slice(done, done := min(done + self._due - self._count, rows.size))
            steps[part] = self._judged(scores[part])[:, :2]
            self._scores = np.concatenate([widened(self._scores, targets.shape[1]), scores[part]])[-_CASES:]
            self._targets = np.concatenate([widened(self._targets, targets.shape[1]), targets[part]])[-_CASES:]
            self._count += done - part.start
            if self._count == self._due:
                self._refit()
        return steps

    def _judged(self, scores: Floats) -> Floats:
        """Each row's likeliest set, its chance, and the log of its odds. Only the tags known at the last fit count."""
        if not self._largest:
            return np.full((len(scores), 3), (set_number([]), 0.5, 0.0) if self._count else np.nan)
        odds = scores[:, : self._known] @ self._weights[:SOURCES]
        ranked = np.argsort(-odds.round(9), axis=1, kind="stable")[:, : self._largest]
        by_size = self._weights[SOURCES:][: self._largest + 1]
        best = np.cumsum(np.column_stack([np.zeros(len(odds)), np.take_along_axis(odds, ranked, 1)]), axis=1) + by_size
        chances = np.exp(best.max(axis=1) - scipy.special.logsumexp(_log_sums(odds, self._largest) + by_size, axis=1))
        tags, sizes = np.array(list(self._columns))[ranked].tolist(), best.argmax(axis=1).tolist()
        numbers = [set_number(each[:size]) for each, size in zip(tags, sizes, strict=True)]
        return np.column_stack([numbers, chances, np.log((chances + 1e-9) / (1 + 1e-9 - np.minimum(chances, 1)))])

    def _refit(self) -> None:
        self._due += min(max(1, self._count // 10), 512)
        sizes = self._targets.sum(axis=1).astype(np.intp)
        self._largest = max(self._largest, int(sizes.max()))
        self._known = max(self._known, int(np.flatnonzero(self._targets.any(axis=0)).max(initial=-1)) + 1)
        scores, largest = self._scores[:, : self._known], self._largest
        seen = np.einsum("rc,rcs->s", self._targets[:, : self._known], scores)
        seen = np.append(seen, np.bincount(sizes, minlength=MOST_TAGS + 1))

        def log_total(weights: Floats) -> tuple[float, Floats]:
            by_size = _log_sums(scores @ weights[:SOURCES], largest) + weights[SOURCES:][: largest + 1]
            totals = scipy.special.logsumexp(by_size, axis=1, keepdims=True)
            return float(totals.sum()), np.exp(by_size - totals).sum(axis=0)

        def loss(weights: Floats) -> tuple[float, Floats]:
            (total, counts), expected = log_total(weights), np.zeros(weights.size)
            expected[SOURCES:][: largest + 1] = counts
            for source in np.flatnonzero(scores.any(axis=(0, 1))):
                expected[source] = (log_total(weights + 1e-5 * np.eye(weights.size)[source])[0] - total) / 1e-5
            apart = (weights - _PRIOR) / _SPREAD
            return total - seen @ weights + apart @ apart / 2, expected - seen + apart / _SPREAD

        if largest:
            found = scipy.optimize.minimize(loss, self._weights, jac=True, method="BFGS", options={"maxiter": 15})
            self._weights = found.x.round(4)


def _log_sums(odds: Floats, largest: int) -> Floats:
    """For each row and each size of set from 0, the log of the sum over all such sets of exp(their summed odds)."""
    top = odds.max(axis=1, keepdims=True)
    factors, sums = np.exp(np.maximum(odds - top, -80.0)), [np.ones(len(odds))]
    # The sums over the sets among the tags before each.
    before = np.ones(odds.shape)
    for _ in range(largest):
        running = np.cumsum(before * factors, axis=1)
        sums.append(running[:, -1])
        before = np.column_stack([np.zeros(len(odds)), running[:, :-1]])
    return np.asarray(np.log(np.column_stack(sums) + 1e-300) + top * np.arange(largest + 1))
