"""Picking the text whose class is surest."""

import numpy as np

from rueless.core.arrays import Flags, Floats
from rueless.core.seeds import generator
from rueless.order.features.text import TextKernel
from rueless.order.geometry import least, relative_weights
from rueless.order.pickers import Picker
from rueless.order.text.ridge import LOT, TextRidge, widened

# For more labels than this since the last pick, starting afresh is quicker than updating.
_MOST_UPDATES = 128


class SurestText(Picker):
    """Picks the row whose class is surest, as judged by kernel ridge regression on the texts labelled so far.

    Sureness is (0.1 + best score − second best)/variance. A large pool is split at random into parts, which are
    finished one by one, so a pick takes the same time in any pool.
    """

    def __init__(self, kernel: TextKernel, weights: Floats) -> None:
        size = weights.size
        self._kernel, self._ridge, self._learnt = kernel, TextRidge(kernel), 0
        self._parts = [np.sort(part) for part in np.array_split(generator(0).permutation(size), -(-size // LOT))]
        self._lightness = 1 / relative_weights(weights)
        self._told: list[tuple[int, int]] = []
        self._columns: dict[float, int] = {}
        self._places: dict[int, int] = {}
        self._done = 0

    def learn(self, row: int, label: float) -> None:
        self._told.append((row, self._columns.setdefault(label, len(self._columns))))

    def pick(self, is_waiting: Flags) -> int:
        while not is_waiting[self._parts[0]].any():
            self._parts, self._places = self._parts[1:], {}
        news = self._told[self._done :]
        if (
            not self._places
            or len(news) > _MOST_UPDATES
            or self._done // LOT != len(self._told) // LOT
            or any(row not in self._places for row, _ in news)
        ):
            self._start_afresh()
        for row, column in self._told[self._done :]:
            self._update(self._places[row], column)
        places = np.flatnonzero(is_waiting[self._rows])
        scores = self._scores[places]
        if (share := self._ridge.share(np.array(self._done % LOT))) < 1:
            scores = share * scores + (1 - share) * widened(self._earlier, scores.shape[1])[places]
        best = scores.argmax(axis=1)
        lead = scores[np.arange(places.size), best]
        scores[np.arange(places.size), best] = -np.inf
        sureness = (0.1 + lead - scores.max(axis=1)) / self._variances[places] * self._lightness[self._rows[places]]
        return int(self._rows[places[least(-sureness)]])

    def _start_afresh(self) -> None:
        rows, columns = np.array(self._told[self._learnt :], dtype=np.intp).reshape(-1, 2).T
        self._ridge.learn(rows, np.eye(max(len(self._columns), 2))[columns])
        self._done = self._learnt = len(self._told)
        self._rows = np.setdiff1d(self._parts[0], [row for row, _ in self._told])
        self._places = {row: place for place, row in enumerate(self._rows.tolist())}
        (explained, self._scores), self._earlier = self._ridge.present(self._rows), self._ridge.earlier(self._rows)
        self._among: Floats | None = None
        # np.empty takes no memory until it is written.
        self._explained = np.empty((LOT, self._rows.size))
        self._explained[: len(explained)] = explained
        self._variances = 1 + self._kernel.noise - (explained**2).sum(axis=0)

    def _update(self, place: int, column: int) -> None:
        # A command that asks once never comes here.
        if self._among is None:
            self._among = self._kernel.between(self._rows, self._rows)
        known, pivot = self._explained[: self._done % LOT], np.sqrt(self._variances[place])
        self._explained[len(known)] = along = (self._among[place] - known[:, place] @ known) / pivot
        self._scores = widened(self._scores, column + 1)
        surprise = (np.arange(self._scores.shape[1]) == column) - self._scores[place]
        self._scores += along[:, None] * (surprise / pivot)
        self._variances = np.maximum(self._variances - along**2, self._kernel.noise)
        self._done += 1
