"""The user's own model."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from rueless.core.arrays import Floats, Ints
from rueless.core.checks import LARGEST_NUMBER, whole_number
from rueless.core.errors import InputError, RuelessError
from rueless.order.classes.confidence import ConfidenceCalibration, best_and_lead
from rueless.order.classes.margin import LargestMargin
from rueless.order.features.encoding import Features
from rueless.order.gaussian.committee import Committee
from rueless.order.gaussian.posterior import KernelGeometry
from rueless.order.geometry import Geometry, PoolProgress
from rueless.order.labels import ClassNames, Labels, Numbers
from rueless.order.model import Model, Predictor
from rueless.order.models.fitting import Fitting, way_to_learn
from rueless.order.pickers import Picker
from rueless.order.screening.noisy import NoisyScreen
from rueless.order.screening.screen import Screen

# Without probabilities, every prediction is given this lead, so its confidence follows the recent share that was right.
_LEAD = 0.25


@dataclass(frozen=True, eq=False)
class Estimator(Model):
    """Your own model makes the predictions, in the order that ``kernel`` or ``classes`` would take.

    Args:
        estimator: Anything with ``fit(X, y)`` and ``predict(X)``, such as a scikit-learn pipeline. A model that
            has only ``partial_fit``, or river's ``learn_one``, is taught one row at a time. It is a
            classifier if its scikit-learn tags say so or, where they do not say, if it has ``predict_proba``. A
            classifier is given each class as a number from 0. X is the pool as an array, with missing cells filled
            and a column for each category. If fitting on that fails, as when a pipeline picks columns by name, X is
            your own data frame. Copies are fitted, never the object itself.
        frame: Give it your own data frame from the start, even if it could take the array.
        least_labels: Until so many are known, predict their mean or their commonest class.
        growth: Fit afresh whenever the labels have grown by this share. With 0, after every label.

    Example:
        >>> import rueless
        >>> from sklearn.linear_model import LinearRegression
        >>> model = Estimator(LinearRegression(), least_labels=2)
        >>> round(rueless.Orderer([[0], [1], [5]], model=model, labels=[0, 2, None]).ask().prediction, 9)
        10.0
    """

    name = "estimator"
    takes_frame = True
    estimator: Any
    _: KW_ONLY
    least_labels: int = 10
    growth: float = 0.02
    frame: bool = False

    def __post_init__(self) -> None:
        if way_to_learn(self.estimator) is None:
            raise InputError(
                "estimator must be an object with the methods fit(X, y) and predict(X). It may have partial_fit in "
                "place of fit, or learn_one and predict_one."
            )
        whole_number("least_labels", self.least_labels, least=1)
        if not (isinstance(self.growth, int | float) and 0 <= self.growth <= 1):
            raise InputError(f"growth must be a number from 0 to 1, not {self.growth!r}.")

    @property
    def follows_labels(self) -> bool:
        try:
            kind = self.estimator.__sklearn_tags__().estimator_type
        except AttributeError:
            kind = None
        # Estimators written for scikit-learn before 1.6 have this attribute in place of tags.
        kind = kind or getattr(self.estimator, "_estimator_type", None)
        if way_to_learn(self.estimator) == "learn_one":
            # A river pipeline has every method, so its last step must say what it is.
            last = [*getattr(self.estimator, "steps", {None: self.estimator}).values()][-1]
            return hasattr(last, "predict_proba_one")
        return kind == "classifier" or (kind != "regressor" and hasattr(self.estimator, "predict_proba"))

    def geometry(self, features: Features, outlook: PoolProgress) -> Geometry:
        return KernelGeometry(features.standardised[0], outlook)

    def start(self, features: Features, policy: str) -> Predictor:
        return _Refitted(self, features, self.follows_labels)

    def labels(self) -> Labels:
        return ClassNames() if self.follows_labels else Numbers()

    def screen(self, features: Features) -> Screen:
        return Screen() if self.follows_labels else NoisyScreen(features)

    def picker(self, features: Features, weights: Floats, policy: str, random: np.random.Generator) -> Picker | None:
        return LargestMargin(features, weights) if policy == "auto" and self.follows_labels else None


class _Refitted(Predictor):
    """Predicts with the user's estimator, which is fitted again as the labels grow.

    It runs only when a prediction is wanted, so that its failure cannot lose a label. A number's deviation comes from
    the errors on the labels so far, each predicted before it was fitted. So does the confidence of a classifier that
    gives no probabilities.
    """

    def __init__(self, model: Estimator, features: Features, classifies: bool) -> None:
        self._model, self._classifies = model, classifies
        self._rows: list[int] = []
        self._labels: list[float] = []
        self._scored, self._committee = 1, Committee(1, 0.0, LARGEST_NUMBER)
        self._fit = Fitting(model.estimator, features, model.frame)
        self._growth = model.growth if way_to_learn(model.estimator) == "fit" else 0.0
        self._gives_chances = classifies and hasattr(model.estimator, "predict_proba")
        self._confidence = ConfidenceCalibration()

    def predict(self, row: int) -> tuple[float, float]:
        if not self._rows:
            return math.nan, math.nan
        if self._gives_chances:
            return tuple(self._guesses([row], len(self._rows))[0].tolist())
        self._score()
        mean = self._guesses([row], len(self._rows))[0, 0]
        if self._classifies:
            return float(mean), float(self._confidence.chances(np.full(1, _LEAD))[0])
        means = np.full((1, 1, 1), mean - self._labels[0])
        return float(mean), float(self._committee.verdicts(means, np.ones((1, 1)), np.empty((0, 1)))[0, 1])

    def predict_all(self, rows: Ints) -> Floats:
        if not self._rows:
            return np.full((rows.size, 3), np.nan)
        spread = self.predict(int(rows[0]))[1]
        numbers, chances = self._guesses(rows.tolist(), len(self._rows)).T
        return np.column_stack([numbers, chances if self._gives_chances else np.full(rows.size, spread), chances])

    def learn(self, row: int, label: float) -> None:
        if not self._rows:
            self._committee = Committee(1, label, LARGEST_NUMBER)
        self._rows.append(row)
        self._labels.append(label)

    def learn_all(self, rows: Ints, labels: Floats) -> None:
        for row, label in zip(rows.tolist(), labels.tolist(), strict=True):
            self.learn(row, label)

    def replay(self, rows: Ints, labels: Floats) -> Floats:
        self.learn_all(rows, labels)
        return np.concatenate([np.full((1, 2), np.nan), *self._score()])[-rows.size :]

    def _score(self) -> list[Floats]:
        steps = []
        while (start := self._scored) < len(self._rows):
            stop = min(self._stretch(start)[1], len(self._rows))
            steps.append(self._guesses(self._rows[start:stop], start))
            if not self._classifies:
                means, labels = steps[-1][:, :1] - self._labels[0], np.array(self._labels[start:stop]) - self._labels[0]
                steps[-1][:, 1] = self._committee.verdicts(means[:, None], np.ones(means.shape), labels[:, None])[:, 1]
            elif not self._gives_chances:
                were_right = steps[-1][:, 0] == self._labels[start:stop]
                steps[-1][:, 1] = self._confidence.chances(np.full(stop - start, _LEAD), were_right)
            self._scored = stop
        return steps

    def _stretch(self, count: int) -> tuple[int, int]:
        """How many labels the fit has that serves when so many are known, and how many the next will have."""
        start = self._fit.count if 0 < self._fit.count <= count else 1
        while True:
            stop = start + 1
            if start >= self._model.least_labels:
                stop += int(self._growth * start)
            if stop > count:
                return start, stop
            start = stop

    def _guesses(self, rows: list[int], count: int) -> Floats:
        """Each row's prediction and, for a class, its confidence."""
        count = self._stretch(count)[0]
        labels, classes = np.array(self._labels[:count]), list(dict.fromkeys(self._labels[:count]))
        if self._classifies:
            numbers = {label: number for number, label in enumerate(classes)}
            labels = np.array([numbers[label] for label in self._labels[:count]])
        if count >= self._model.least_labels and not (self._classifies and len(classes) == 1):
            found = self._answers(rows, labels, len(classes) if self._classifies else 1)
        else:
            found = np.tile(np.bincount(labels) / (count + 1) if self._classifies else labels.mean(), (len(rows), 1))
        if self._classifies:
            return np.column_stack([np.array(classes)[best_and_lead(found)[0]], found.max(axis=1)])
        return np.column_stack([found, np.zeros(len(rows))])

    def _answers(self, rows: list[int], labels: Floats, width: int) -> Floats:
        name = type(self._model.estimator).__name__
        try:
            if self._fit.count != labels.size:
                self._fit.fit(self._rows[: labels.size], labels, classes=width if self._classifies else 0)
            found = np.asarray(self._fit.predict(rows, gives_chances=self._gives_chances), dtype=float)
            found = found.reshape(len(rows), width if self._gives_chances else 1)
        except Exception as error:
            raise RuelessError(
                f"The estimator {name} failed with {labels.size:,} labels. If it needs more, raise least_labels. "
                f"It said: {type(error).__name__}: {error}"
            ) from error
        if not (np.abs(found) <= LARGEST_NUMBER).all():
            raise RuelessError(f"The estimator {name} predicted something other than a finite number.")
        if self._classifies and not self._gives_chances:
            found = (found == np.arange(width)).astype(float)
            if not found.any(axis=1).all():
                raise RuelessError(f"The classifier {name} predicted something other than a class that it was given.")
        return found
