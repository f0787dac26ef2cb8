"""Fitting the user's own estimator, whichever way it learns and whatever form it wants its rows in."""

import copy
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from rueless.core.arrays import Floats
from rueless.order.features.encoding import Features
from rueless.order.features.frames import rows_of


def way_to_learn(estimator: Any) -> str | None:
    """The name of the method by which the estimator learns, or None if the object is no estimator."""
    for learn, predict in (("fit", "predict"), ("partial_fit", "predict"), ("learn_one", "predict_one")):
        if not isinstance(estimator, type) and hasattr(estimator, learn) and hasattr(estimator, predict):
            return learn
    return None


class Fitting:
    """A copy of the estimator, fitted to the first so many labels.

    Where the pool is a table, a river model is first given its rows, and any other model an array. If that fails, it
    is given the other form from then on.
    """

    def __init__(self, estimator: Any, features: Features, wants_frame: bool) -> None:
        self._estimator, self._features, self._way = estimator, features, way_to_learn(estimator)
        self._gets_frame = features.frame is not None and (wants_frame or self._way == "learn_one")
        self._may_change_form = features.frame is not None and not wants_frame
        self._fitted: Any = None
        self.count = self._classes = 0

    def fit(self, rows: list[int], labels: Floats, classes: int) -> None:
        """Fit to these labels, which begin with those of the last fit. ``classes`` is 0 for amounts."""
        # partial_fit must be told every class at its first call.
        is_continued = self._way == "learn_one" or (self._way == "partial_fit" and classes == self._classes)
        done = self.count if is_continued and self.count < len(rows) else 0
        fitted, self.count = self._fitted if done else copy.deepcopy(self._estimator), 0
        try:
            self._teach(fitted, rows[done:], labels[done:], classes)
        except Exception:
            if not self._may_change_form or self._fitted is not None:
                raise
            self._gets_frame, self._may_change_form = not self._gets_frame, False
            self._teach(fitted := copy.deepcopy(self._estimator), rows, labels, classes)
        self._fitted, self.count, self._classes = fitted, len(rows), classes

    def predict(self, rows: list[int], *, gives_chances: bool) -> Any:
        if self._way != "learn_one":
            return (self._fitted.predict_proba if gives_chances else self._fitted.predict)(self._inputs(rows))
        return [self._fitted.predict_one(record) for record in self._records(rows)]

    def _teach(self, fitted: Any, rows: list[int], labels: Floats, classes: int) -> None:
        if self._way == "fit":
            fitted.fit(self._inputs(rows), labels)
        elif self._way == "learn_one":
            for record, label in zip(self._records(rows), labels.tolist(), strict=True):
                fitted.learn_one(record, label)
        else:
            known = {"classes": np.arange(classes)} if classes else {}
            for step, row in enumerate(rows):
                fitted.partial_fit(self._inputs([row]), labels[step : step + 1], **known)

    def _inputs(self, rows: list[int]) -> Any:
        return rows_of(self._features.frame, rows) if self._gets_frame else self._features.flattened.matrix[rows]

    def _records(self, rows: list[int]) -> list[Any]:
        """The rows as river takes them: a dict each, without the missing cells."""
        inputs = self._inputs(rows)
        if not self._gets_frame:
            return [dict(enumerate(row)) for row in inputs.tolist()]
        if isinstance(inputs, list):
            return inputs
        records = nw.from_native(inputs).rows(named=True)
        return [
            {name: cell for name, cell in each.items() if cell is not None and str(cell) not in ("nan", "<NA>")}
            for each in records
        ]
