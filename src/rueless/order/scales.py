"""Predicting positive amounts as they are and by their logarithms, and following each way as far as it does better."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import scipy

from rueless.core.arrays import Floats, Ints
from rueless.order.amounts import StackedAmounts
from rueless.order.features.encoding import Features
from rueless.order.gaussian.committee import Z90
from rueless.order.model import LazyPredictor

# Until the largest label is so many times the least, the two scales are too alike to be worth twice the work.
_WIDE = 6.0
_MEMORY, _PRIOR_LABELS, _PACE = 0.985, 30.0, 0.03
_MOST_LOG_DEVIATION, _MOST_STRETCH, _MOST_BEYOND = 2.0, 2.0, 1.3


@dataclass
class _Record:
    """How the two scales have fared. The sums fade.

    Attributes:
        distances: The squared distances between the two predictions, relative to the largest label.
        agreement: Their products with the plain prediction's errors, and ``mass`` their count.
        lead: By how much the logarithm's deviations have made the errors likelier.
        stretch: Multiplies the deviation, so that nine intervals in ten hold their label.
    """

    low: float = math.inf
    high: float = 0.0
    distances: float = 0.0
    agreement: float = 0.0
    mass: float = 0.0
    lead: float = 0.0
    stretch: float = 1.0

    def mixed(self, plain: Any, logged: Any) -> tuple[Any, Any]:
        """The mean and the deviation, from those of each scale. Each may be an array."""
        share, prior = 0.5, _PRIOR_LABELS / max(self.mass, 1.0)
        if self.distances > 1e-200:
            share = min(max((self.agreement / self.distances + 0.5 * prior) / (1 + prior), 0.0), 1.0)
        trust = scipy.special.expit(self.lead / 3)
        mean = np.maximum(plain[0] + share * (logged[0] - plain[0]), logged[0] / 2)
        return mean, self.stretch * plain[1] ** (1 - trust) * logged[1] ** trust

    def learn(self, label: float, plain: Floats, logged: Floats, step: Floats) -> None:
        error, fading = abs(label - step[0]), _MEMORY * (self.high / (high := max(self.high, label))) ** 2
        distance = (logged[0] - plain[0]) / high
        self.distances = fading * self.distances + distance**2
        self.agreement = fading * self.agreement + distance * (label - plain[0]) / high
        # Laplace's law, with its tail cut, so that one miss does not decide.
        surprises = [
            math.log(each) + 1.25 * min(error, 5 * each) / each for each in (plain[1] + 1e-300, logged[1] + 1e-300)
        ]
        self.mass, self.lead = _MEMORY * self.mass + 1, _MEMORY * self.lead + surprises[0] - surprises[1]
        self.stretch = min(self.stretch * math.exp(_PACE * (float(error > Z90 * step[1]) - 0.1)), _MOST_STRETCH)


class TwoScales(LazyPredictor):
    """`StackedAmounts` on the labels and, while they are all positive and far apart, another on their logarithms.

    While every label is positive, so is each prediction, and its deviation is held to where the 90% interval reaches 0.
    Twice the mean of a lognormal amount is above its 88th percentile, whatever its spread, so that costs little.
    """

    def __init__(self, features: Features) -> None:
        super().__init__()
        self._features, self._plain, self._record = features, StackedAmounts(features), _Record()
        self._logged: StackedAmounts | None = None
        self._rows, self._labels = np.empty(0, dtype=np.intp), np.empty(0)

    def extend(self, features: Features) -> bool:
        self._features = features
        return all(each.extend(features) for each in (self._plain, self._logged) if each is not None)

    def memo(self) -> Any:
        self._catch_up()
        plain = self._plain.memo()
        return plain and {
            "plain": plain,
            "logged": self._logged and self._logged.memo(),
            "record": asdict(self._record),
        }

    def resume(self, rows: Ints, labels: Floats, memo: Any) -> int:
        count, self._record = self._plain.resume(rows, labels, memo["plain"]), _Record(**memo["record"])
        self._rows, self._labels = rows[:count], labels[:count]
        if memo["logged"] is not None:
            self._logged = self._of_logarithms()
            self._logged.resume(self._rows, np.log(self._labels), memo["logged"])
        return count

    def _predicted(self, rows: Ints) -> Floats:
        found = self._plain.predict_all(rows)
        if self._logged is not None:
            found[:, 0], found[:, 1] = self._record.mixed(found.T, self._unlogged(self._logged.predict_all(rows)).T)
            found[:, 2] = -np.log(found[:, 1] + 1e-300)
        if self._rows.size:
            found[:, :2] = _kept_positive(found[:, :2], np.full(rows.size, self._record.low))
        return found

    def _learnt(self, rows: Ints, labels: Floats) -> Floats:
        steps, record, count = self._plain.replay(rows, labels), self._record, self._rows.size
        self._rows, self._labels = np.append(self._rows, rows), np.append(self._labels, labels)
        # Each is from before its step, and the last from after all of them.
        lows = np.minimum.accumulate(np.append(record.low, labels))
        highs = np.maximum.accumulate(np.append(record.high, labels))
        if (both := np.flatnonzero((lows > 0) & (highs >= _WIDE * lows))).size:
            if self._logged is None:
                self._logged, known = self._of_logarithms(), count + int(both[0])
                self._logged.learn_all(self._rows[:known], np.log(self._labels[:known]))
            places = both[both < rows.size]
            # A label that is not positive ends this scale, so only the prediction before it counts.
            logs = np.log(np.where(labels[places] > 0, labels[places], 1.0))
            logged = self._logged.replay(rows[places], logs) if places.size else np.empty((0, 2))
            for place, theirs in zip(places.tolist(), logged, strict=True):
                record.low, record.high, plain = float(lows[place]), float(highs[place]), steps[place].copy()
                steps[place] = record.mixed(plain, theirs := self._unlogged(theirs))
                record.learn(float(labels[place]), plain, theirs, _kept_positive(steps[place], lows[place]))
        record.low, record.high = float(lows[-1]), float(highs[-1])
        self._logged = self._logged if record.low > 0 else None
        return _kept_positive(steps, lows[:-1])

    def _unlogged(self, steps: Floats) -> Floats:
        """The median, and the deviation of an equally wide interval."""
        median = np.exp(np.minimum(steps[..., 0], math.log(_MOST_BEYOND * self._record.high)))
        return np.stack([median, median * np.sinh(Z90 * np.minimum(steps[..., 1], _MOST_LOG_DEVIATION)) / Z90], axis=-1)

    def _of_logarithms(self) -> StackedAmounts:
        if (guesses := self._features.guesses) is None:
            return StackedAmounts(self._features)
        logs = np.log(np.where(guesses.numbers > 0, guesses.numbers, np.nan))
        return StackedAmounts(replace(self._features, guesses=guesses._replace(numbers=logs)))


def _kept_positive(steps: Floats, lows: Any) -> Floats:
    """``lows`` is the least label before each step."""
    is_positive = (lows > 0) & (lows < math.inf)
    means = np.where(is_positive, np.maximum(steps[..., 0], lows / 4), steps[..., 0])
    return np.stack([means, np.where(is_positive, np.minimum(steps[..., 1], 0.9999 * means / Z90), steps[..., 1])], -1)
