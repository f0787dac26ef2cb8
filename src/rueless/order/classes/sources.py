"""The scores that a pool's text, its other columns and its neighbour graph each give to every class."""

from typing import Any

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.order.features.encoding import Features
from rueless.order.gaussian.ensemble import Ensemble
from rueless.order.text.ridge import LOT, TextRidge, widened

TEXT, TABLE, GRAPH = range(SOURCES := 3)


class ScoreSources:
    """Targets have a column for each class. Scores run over the sources, rows and classes, and are 0 for no source."""

    def __init__(self, features: Features) -> None:
        self._text = TextRidge(features.text) if features.text else None
        self._table = Ensemble(*features.moderated, 0.0, features.basis) if features.matrix.size else None
        self._paths = features.graph
        self._graph, self._width = TextRidge(self._paths), 0

    def extend(self, features: Features) -> None:
        assert self._table is not None
        self._table.extend(features.moderated[0])
        self._paths.extend(features.moderated[0])

    def predict(self, rows: Ints) -> Floats:
        scores = np.zeros((SOURCES, rows.size, self._width))
        if self._width and self._text is not None:
            scores[TEXT] = self._text.predict(rows)
        if self._width and self._table is not None:
            scores[TABLE] = self._table.verdicts(rows)[:, :-1]
        if self._width:
            scores[GRAPH] = widened(self._graph.predict(rows), self._width)
        return scores

    def memo(self) -> Any:
        return [each and each.memo() for each in (self._table, self._text, self._graph)] if self._width else None

    def resume(self, rows: Ints, targets: Floats, memo: Any) -> None:
        (table, text, graph), self._width = memo, targets.shape[1]
        if self._table is not None:
            self._table.resume(rows, targets, table)
        if self._text is not None:
            self._text.resume(text)
        self._graph.resume(graph)

    def learn(self, rows: Ints, targets: Floats) -> Floats:
        """Returns each row's scores from the labels before it."""
        scores, self._width = np.zeros((SOURCES, *targets.shape)), targets.shape[1]
        if self._text is not None:
            scores[TEXT] = self._text.learn(rows, targets)
        if self._table is not None:
            scores[TABLE] = np.nan_to_num(self._table.learn(rows, targets)[:, :-1])
        # The graph learns from one lot of labels. By then the other sources have caught up with it.
        room = LOT - self._graph.count
        scores[GRAPH, :room] = self._graph.learn(rows[:room], targets[:room])
        if room < rows.size:
            scores[GRAPH, room:] = self._graph.predict(rows[room:])
        return scores
