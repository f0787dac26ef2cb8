"""The scores that a pool's text and its other columns each give to every class."""

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.order.features.encoding import Features
from rueless.order.gaussian.ensemble import Ensemble
from rueless.order.text.ridge import TextRidge

TEXT, TABLE = range(SOURCES := 2)


class ScoreSources:
    """Targets have a column for each class. Scores run over the sources, rows and classes, and are 0 for no source."""

    def __init__(self, features: Features) -> None:
        self._text = TextRidge(features.text) if features.text else None
        self._table = Ensemble(*features.moderated, 0.0) if features.matrix.size else None
        self._width = 0

    def predict(self, rows: Ints) -> Floats:
        scores = np.zeros((SOURCES, rows.size, self._width))
        if self._width and self._text is not None:
            scores[TEXT] = self._text.predict(rows)
        if self._width and self._table is not None:
            scores[TABLE] = self._table.verdicts(rows)[:, :-1]
        return scores

    def learn(self, rows: Ints, targets: Floats) -> Floats:
        """Returns each row's scores from the labels before it."""
        scores, self._width = np.zeros((SOURCES, *targets.shape)), targets.shape[1]
        if self._text is not None:
            scores[TEXT] = self._text.learn(rows, targets)
        if self._table is not None:
            scores[TABLE] = np.nan_to_num(self._table.learn(rows, targets)[:, :-1])
        return scores
