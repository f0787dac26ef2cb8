"""The model for labels that name a class."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.order.classes.confidence import ConfidenceCalibration, best_and_lead
from rueless.order.classes.margin import LargestMargin
from rueless.order.classes.stack import StackedClasses
from rueless.order.features.encoding import Features
from rueless.order.gaussian.ensemble import Ensemble
from rueless.order.gaussian.posterior import KernelGeometry
from rueless.order.geometry import Geometry, PoolProgress
from rueless.order.labels import ClassNames, Labels
from rueless.order.model import LazyPredictor, Model, Predictor
from rueless.order.pickers import Picker
from rueless.order.text.surest import SurestText

_BLOCK = 8_192


@dataclass(frozen=True)
class Classes(Model):
    """Predict words or whole numbers, and count mistakes. The classes need not be known in advance.

    The processes of ``kernel`` score each class. Under ``auto`` the next row is the one whose labelled neighbours
    leave least doubt. Free text is scored by kernel ridge regression, and then decides the order. Any guesses count as
    far as they have proved right.
    """

    name = "classes"
    follows_labels = takes_guesses = is_gaussian = True

    def geometry(self, features: Features, outlook: PoolProgress) -> Geometry:
        return KernelGeometry(features.moderated[0], outlook)

    def start(self, features: Features, policy: str) -> Predictor:
        return StackedClasses(features) if features.text or features.guesses else _ClassPredictor(features)

    def labels(self) -> Labels:
        return ClassNames()

    def picker(self, features: Features, weights: Floats, policy: str, random: np.random.Generator) -> Picker | None:
        if policy != "auto":
            return None
        return SurestText(features.text, weights) if features.text else LargestMargin(features.moderated[0], weights)


class _ClassPredictor(LazyPredictor):
    """Predicts the class that the Gaussian processes score highest.

    Classes take their columns as they are told, so that a tie cannot turn on a label yet to come.
    """

    def __init__(self, features: Features) -> None:
        super().__init__()
        self._ensemble, self._confidence = Ensemble(*features.moderated, 0.0), ConfidenceCalibration()
        self._columns: dict[float, int] = {}

    def _predicted(self, rows: Ints) -> Floats:
        if not self._columns:
            return np.full((rows.size, 3), np.nan)
        best, leads = best_and_lead(self._ensemble.verdicts(rows)[:, :-1])
        chances = self._confidence.chances(leads)
        return np.column_stack([np.array(list(self._columns))[best], chances, leads])

    def _learnt(self, rows: Ints, labels: Floats) -> Floats:
        steps = np.full((rows.size, 2), np.nan)
        for start in range(0, rows.size, _BLOCK):
            block, first = slice(start, start + _BLOCK), int(not self._columns)
            columns = self._numbered(labels[block])
            verdicts = self._ensemble.learn(rows[block], np.eye(len(self._columns))[columns])
            best, leads = best_and_lead(verdicts[first:, :-1])
            steps[block][first:, 0] = np.array(list(self._columns))[best]
            steps[block][first:, 1] = self._confidence.chances(leads, best == columns[first:])
        return steps

    def memo(self) -> Any:
        self._catch_up()
        return {**self._ensemble.memo(), "confidence": self._confidence.state} if self._columns else None

    def resume(self, rows: Ints, labels: Floats, memo: Any) -> int:
        columns, self._confidence.state = self._numbered(labels[: memo["count"]]), memo["confidence"]
        self._ensemble.resume(rows[: columns.size], np.eye(len(self._columns))[columns], memo)
        return columns.size

    def _numbered(self, labels: Floats) -> Ints:
        return np.array([self._columns.setdefault(each, len(self._columns)) for each in labels.tolist()])
